//! Mipmaps for an alpha test.
//!
//! Averaged alpha drifts to one side of the threshold, so a thin hedge vanishes with distance and a thick one closes up.
//! Here a texel takes the alpha of one of the texels that it covers, and the choice is dithered so that each region keeps
//! its share of kept texels. The alphas stay a fair sample of the full image's, so they can still be multiplied by a
//! vertex's.

use std::ops::Range;

use super::MipLevel;

/// The levels of `full`, for a test that keeps `least_kept` alpha and more.
pub(super) fn masked_levels(full: MipLevel, least_kept: u8) -> Vec<MipLevel> {
    // Colour comes from the mean of what is kept.
    let mut levels = vec![full.clone()];
    for texel in levels[0].rgba.as_chunks_mut::<4>().0 {
        texel[3] = if texel[3] >= least_kept { u8::MAX } else { 0 };
    }
    while let Some(last) = levels.last().filter(|last| last.can_halve()) {
        levels.push(last.halved(0));
    }
    for number in (1..levels.len()).rev() {
        let (finer, coarser) = levels.split_at_mut(number);
        color_the_holes(&mut finer[number - 1], &coarser[0]);
    }
    // Texels that have any alpha may show, between two others or on another material, so they keep their colour.
    for (texel, given) in levels[0].rgba.as_chunks_mut::<4>().0.iter_mut().zip(full.rgba.as_chunks::<4>().0) {
        *texel = if given[3] == 0 { [texel[0], texel[1], texel[2], 0] } else { *given };
    }
    for number in 1..levels.len() {
        let (finer, coarser) = levels.split_at_mut(number);
        let (columns, rows) = (0..coarser[0].width, 0..coarser[0].height);
        let mut dither =
            Dither { from: &finer[number - 1], to: &mut coarser[0], least_kept, owed: 0.0, turn: 0 };
        dither.fill(columns, rows);
    }
    levels
}

/// Gives texels without alpha the colour of their surroundings, so that filtering draws no fringe round what is kept.
fn color_the_holes(level: &mut MipLevel, coarser: &MipLevel) {
    let (width, height) = (level.width, level.height);
    for (index, texel) in (0..).zip(level.rgba.as_chunks_mut::<4>().0).filter(|(_, texel)| texel[3] == 0) {
        let (x, y) = (index % width * coarser.width / width, index / width * coarser.height / height);
        texel[..3].copy_from_slice(&coarser.rgba[(y * coarser.width + x) as usize * 4..][..3]);
    }
}

struct Dither<'a> {
    from: &'a MipLevel,
    to: &'a mut MipLevel,
    least_kept: u8,
    /// How many more texels should have been kept so far. It stays within a half.
    owed: f32,
    turn: u32,
}

impl Dither<'_> {
    /// Goes by halves, so that what one texel owes is made up by a near one, in any direction.
    fn fill(&mut self, columns: Range<u32>, rows: Range<u32>) {
        let halves = |range: &Range<u32>| {
            let middle = range.start.midpoint(range.end);
            [range.start..middle, middle..range.end]
        };
        match (columns.len(), rows.len()) {
            (1, 1) => self.choose(columns.start, rows.start),
            (wide, high) if wide > high => {
                halves(&columns).into_iter().for_each(|half| self.fill(half, rows.clone()))
            }
            _ => halves(&rows).into_iter().for_each(|half| self.fill(columns.clone(), half)),
        }
    }

    fn choose(&mut self, x: u32, y: u32) {
        // An odd side makes a texel cover three.
        let (mut alphas, mut count) = ([0; 9], 0);
        for texel in self.from.covered_by(x, y) {
            alphas[count] = texel[3];
            count += 1;
        }
        let alphas = &mut alphas[..count];
        alphas.sort_unstable();
        let (cut, kept) = alphas.split_at(alphas.partition_point(|&alpha| alpha < self.least_kept));
        self.owed += kept.len() as f32 / count as f32;
        let is_kept = cut.is_empty() || (!kept.is_empty() && self.owed >= 0.5);
        self.owed -= f32::from(u8::from(is_kept));
        // Steps of the golden ratio take each rank equally often, in no pattern that an image is likely to share.
        self.turn = self.turn.wrapping_add(0x9E37_79B9);
        let side = if is_kept { kept } else { cut };
        let rank = (u64::from(self.turn) * side.len() as u64) >> 32;
        self.to.rgba[(y * self.to.width + x) as usize * 4 + 3] = side[rank as usize];
    }
}

#[cfg(test)]
mod tests {
    use crate::{MipLevel, Texture};

    fn masked(width: u32, height: u32, least_kept: u8, texel: impl FnMut(u32) -> [u8; 4]) -> Texture {
        let rgba = (0..width * height).flat_map(texel).collect();
        Texture::mask_from_rgba(width, height, rgba, least_kept).unwrap()
    }

    /// The share of the left or right half of a level that has `least` alpha or more.
    fn cover(level: &MipLevel, right: bool, least: u8) -> f32 {
        let texels = (0..).zip(level.rgba.as_chunks::<4>().0);
        let half: Vec<_> = texels.filter(|(at, _)| (at % level.width >= level.width / 2) == right).collect();
        half.iter().filter(|(_, texel)| texel[3] >= least).count() as f32 / half.len() as f32
    }

    #[test]
    fn each_region_keeps_its_own_cover() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, height) in [(256, 256), (200, 90)] {
            let share = |at| if at % width < width / 2 { 0.1 } else { 0.7 };
            let hedge = masked(width, height, 128, |at| [0, 0, 0, u8::from(rng.f32() < share(at)) * 255]);
            for level in hedge.levels().iter().filter(|level| level.width * level.height >= 64) {
                let covers = [false, true].map(|right| cover(level, right, 128));
                assert!((covers[0] - 0.1).abs() < 0.05 && (covers[1] - 0.7).abs() < 0.07, "{covers:?}");
            }
        }
    }

    #[test]
    fn the_cover_holds_at_the_higher_threshold_that_a_vertex_s_alpha_makes() {
        let mut rng = fastrand::Rng::with_seed(2);
        let noise = masked(256, 256, 64, |_| [0, 0, 0, rng.u8(..)]);
        for level in &noise.levels()[..4] {
            assert!((cover(level, false, 192) - 0.25).abs() < 0.05, "at {}", level.width);
        }
    }

    #[test]
    fn the_colour_of_a_hole_is_in_no_level_and_making_it_again_changes_nothing() {
        let leaf = masked(16, 16, 128, |at| if at % 37 == 0 { [0, 160, 0, 255] } else { [255, 0, 0, 0] });
        for level in leaf.levels() {
            assert!(level.rgba.as_chunks::<4>().0.iter().all(|texel| texel[..3] == [0, 160, 0]));
        }
        let again = Texture::mask_from_rgba(16, 16, leaf.levels()[0].rgba.clone(), 128).unwrap();
        assert!(again.levels() == leaf.levels());
    }
}
