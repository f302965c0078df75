//! The depth buffer, in which a pixel has a depth only if all of it is covered.
//!
//! Each polygon gives each pixel a *sum*: its winding number there, plus the hash of each of its edges that comes
//! within reach of the pixel. So a polygon that covers the pixel gives 1, and one that misses it gives 0. Two
//! polygons that share an edge run along it in opposite directions, so its two hashes cancel. If the sums of some
//! polygons add up to 1 or 2, then no edge of their joint boundary is near the pixel, and they wind round all of it.
//! However the GPU rounds their corners, one of them covers each sample there.
//!
//! A slit, a silhouette or a T-junction leaves a hash that nothing cancels, and the pixel stays open until something
//! further back covers it. The hashes have 32 bits, so about one such sum in a thousand million looks closed.

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use super::boxes::RectLanes;
use super::clip::MAX_CORNERS;
use super::outline::{DepthBound, Outline};
use super::{LANES, set_bits};

/// The buffer's greatest width in pixels.
pub(super) const WIDTH: usize = 160;
/// Its greatest height.
pub(super) const HEIGHT: usize = 120;
/// A strip is eight rows. One column of it is a vector.
const STRIPS: usize = HEIGHT / LANES;
/// A rectangle of at most this many columns and two strips is tested without a branch.
pub(super) const SMALL_WIDTH: usize = 4;
/// How many columns are rasterised together.
const GROUP: usize = 4;
/// The last group may run past the buffer's right edge.
const COLUMNS: usize = WIDTH + GROUP - 1;
/// The centre of each column or row. Loading one is quicker than converting its number.
static CENTERS: [f32; COLUMNS] = {
    let (mut centers, mut at) = ([0.0; COLUMNS], 0);
    while at < COLUMNS {
        centers[at] = at as f32 + 0.5;
        at += 1;
    }
    centers
};

/// How many pixels the buffer has. It spans the picture, whatever the picture's size and shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Resolution {
    /// Quick to fill, and enough to cull some thousands of objects.
    Coarse,
    /// Repays its cost when there is more to cull.
    #[default]
    Fine,
}

impl Resolution {
    /// The width and the height. The height is a whole number of strips.
    #[inline(always)]
    pub fn size(self) -> [usize; 2] {
        match self {
            Self::Coarse => [80, 64],
            Self::Fine => [WIDTH, HEIGHT],
        }
    }
}

/// The pixels from `left` to `right` and from `bottom` to `top`, inclusive, at one nearness.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rect {
    pub left: u8,
    pub right: u8,
    pub bottom: u8,
    pub top: u8,
    pub nearness: f32,
}

impl Rect {
    pub fn area(self) -> usize {
        usize::from(self.right - self.left + 1) * usize::from(self.top - self.bottom + 1)
    }
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Depths([f32; LANES]);

impl Depths {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

/// The polygons that cover part of each pixel, in a column of a strip.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Partial {
    sums: [i32; LANES],
    /// The least nearness among them.
    furthest: [f32; LANES],
}

/// What one edge gives the pixels of a strip, row by row.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct EdgeRows {
    /// The pixels with centres from here to `right` are within its reach.
    left: [f32; LANES],
    right: [f32; LANES],
    /// What it gives those pixels.
    within: [i32; LANES],
    /// How much more it gives the pixels to the right of them.
    beyond: [i32; LANES],
}

pub(super) struct Buffer {
    /// All of each pixel is covered by something at least this near.
    depths: Box<[[Depths; COLUMNS]; STRIPS]>,
    partial: Vec<[Partial; COLUMNS]>,
    edges: [EdgeRows; MAX_CORNERS],
    size: [usize; 2],
}

impl Default for Buffer {
    fn default() -> Self {
        Self {
            depths: Box::new([[Depths([f32::MAX; LANES]); COLUMNS]; STRIPS]),
            partial: vec![[Partial::EMPTY; COLUMNS]; STRIPS],
            edges: Default::default(),
            size: [0; 2],
        }
    }
}

/// Those of `count` pixels whose centres lie from `low` to `high`. There may be none.
#[inline(always)]
fn pixel_range(low: f32, high: f32, count: usize) -> Range<usize> {
    let pixel = |at: f32| (at + 0.5).clamp(0.0, count as f32) as u16 as usize;
    pixel(low)..pixel(high)
}

impl Buffer {
    #[inline(always)]
    pub fn clear(&mut self, size @ [width, height]: [usize; 2]) {
        self.size = size;
        for (depths, partial) in self.depths.iter_mut().zip(&mut self.partial).take(height / LANES) {
            depths[..width].fill(Depths([f32::MIN; LANES]));
            // Nothing shows in the columns past the edge.
            depths[width..][..GROUP - 1].fill(Depths([f32::MAX; LANES]));
            partial[..width + GROUP - 1].fill(Partial::EMPTY);
        }
    }

    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The nearness that covers a pixel, if any does.
    pub fn nearness(&self, x: usize, y: usize) -> Option<f32> {
        Some(self.depths[y / LANES][x].0[y % LANES]).filter(|&nearness| nearness > f32::MIN)
    }

    /// Whether some pixel of the rectangle is not covered by something nearer.
    #[inline(always)]
    pub fn shows_rect<S: Simd>(&self, simd: S, rect: Rect) -> bool {
        let (bottom, top) = (i32::from(rect.bottom), i32::from(rect.top));
        let (left, right) = (usize::from(rect.left), usize::from(rect.right));
        let first_strip = usize::from(rect.bottom) / LANES;
        let mut rows = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + (first_strip * LANES) as i32;
        for strip in &self.depths[first_strip..usize::from(rect.top) / LANES + 1] {
            // The first three columns, and then all in fours from the right, which leaves at most those three.
            let columns = &strip[left..right + 1];
            let mut furthest = columns[0].load(simd).min(strip[right.min(left + 1)].load(simd));
            furthest = furthest.min(strip[right.min(left + 2)].load(simd));
            for [a, b, c, d] in columns.as_rchunks().1 {
                furthest = furthest.min(a.load(simd).min(b.load(simd)).min(c.load(simd).min(d.load(simd))));
            }
            if (furthest.simd_le(rect.nearness) & rows.simd_ge(bottom) & rows.simd_le(top)).any_true() {
                return true;
            }
            rows += LANES as i32;
        }
        false
    }

    /// The same for a rectangle of at most [`SMALL_WIDTH`] columns and two strips.
    #[inline(always)]
    pub fn shows_small_rect<S: Simd>(&self, simd: S, rect: Rect) -> bool {
        let (left, right) = (usize::from(rect.left), usize::from(rect.right));
        let columns: [usize; SMALL_WIDTH] = [left, right.min(left + 1), right.min(left + 2), right];
        let (bottom, top) = (usize::from(rect.bottom), usize::from(rect.top));
        let mut open_rows = 0;
        for (shift, row) in [(0, bottom), (LANES, top)] {
            let strip = &self.depths[row / LANES];
            let [a, b, c, d] = columns;
            let furthest = strip[a]
                .load(simd)
                .min(strip[b].load(simd))
                .min(strip[c].load(simd).min(strip[d].load(simd)));
            open_rows |= furthest.simd_le(rect.nearness).to_bitmask() << shift;
        }
        open_rows >> (bottom % LANES) & ((2 << (top - bottom)) - 1) != 0
    }

    /// Those of the `asked` bits whose rectangles show.
    #[inline(always)]
    pub fn shows_rects<S: Simd>(&self, simd: S, rects: &RectLanes, asked: u64) -> u64 {
        let mut shown = 0;
        for lane in set_bits(asked & rects.small) {
            shown |= u64::from(self.shows_small_rect(simd, rects.get(lane))) << lane;
        }
        for lane in set_bits(asked & !rects.small) {
            shown |= u64::from(self.shows_rect(simd, rects.get(lane))) << lane;
        }
        shown
    }

    /// Whether the polygon reaches some pixel that is not covered by something nearer. It is drawn too if
    /// `finished` is given. Every polygon that begins nearer than that must have been drawn, so an edge that is
    /// still open there stays open, and is forgotten.
    #[inline(always)]
    pub fn rasterize<S: Simd>(&mut self, simd: S, outline: &Outline, finished: Option<f32>) -> bool {
        let rows = pixel_range(outline.min.y - outline.reach, outline.max.y + outline.reach, self.size[1]);
        let mut shows = i32x8::splat(simd, 0);
        for strip in rows.start / LANES..rows.end.div_ceil(LANES) {
            let y = f32x8::from_slice(simd, &CENTERS[strip * LANES..][..LANES]);
            let (edge_count, columns) = self.set_edges(outline, strip, y);
            let in_rows = (y.simd_gt(rows.start as f32) & y.simd_lt(rows.end as f32)).to_vector();
            let [near, far] = [StripBound::new(outline.near, y), StripBound::new(outline.far, y)];
            for first in columns.step_by(GROUP) {
                // The pixels where it is hidden are left out.
                let (mut xs, mut unhidden) = ([y; GROUP], [i32x8::splat(simd, 0); GROUP]);
                let (centers, depths) =
                    (&CENTERS[first..first + GROUP], &self.depths[strip][first..first + GROUP]);
                for column in 0..GROUP {
                    xs[column] = f32x8::splat(simd, centers[column]);
                    let nearness = near.at(xs[column]).min(near.limit);
                    unhidden[column] = nearness.simd_ge(depths[column].load(simd)).to_vector() & in_rows;
                }
                if (unhidden[0] | unhidden[1] | unhidden[2] | unhidden[3]).simd_eq(0).all_true() {
                    continue;
                }
                let mut sums = sums_at(&self.edges[..edge_count], xs);
                for column in 0..GROUP {
                    sums[column] &= unhidden[column];
                    shows |= sums[column];
                }
                if let Some(finished) = finished {
                    self.draw_group([strip, first], xs, sums, far, finished);
                }
            }
            if finished.is_none() && shows.simd_eq(0).any_false() {
                return true;
            }
        }
        shows.simd_eq(0).any_false()
    }

    /// Draws a polygon's sums into a group of columns, whose centres are at `xs`.
    #[inline(always)]
    fn draw_group<S: Simd>(
        &mut self,
        [strip, first]: [usize; 2],
        xs: [f32x8<S>; GROUP],
        sums: [i32x8<S>; GROUP],
        far: StripBound<S>,
        finished: f32,
    ) {
        let simd = xs[0].token();
        let depths = &mut self.depths[strip][first..first + GROUP];
        let partial = &mut self.partial[strip][first..first + GROUP];
        let has_edges = ((sums[0] | sums[1] | sums[2] | sums[3]) & !1).simd_ne(0).any_true();
        for column in 0..GROUP {
            let (nearness, before) = (far.at(xs[column]).max(far.limit), depths[column].load(simd));
            let mut covered = sums[column].simd_eq(1).select(before.max(nearness), before);
            if has_edges {
                covered = covered.max(partial[column].add(sums[column], nearness, finished));
            }
            covered.store_array(&mut depths[column].0);
        }
    }

    /// Prepares the edges that reach a strip, whose rows have their centres at `y`. Gives how many there are, and
    /// the columns that they span.
    #[inline(always)]
    fn set_edges<S: Simd>(&mut self, outline: &Outline, strip: usize, y: f32x8<S>) -> (usize, Range<usize>) {
        let (simd, reach) = (y.token(), outline.reach);
        let (below, above) = (y - reach, y + reach);
        let first_row = CENTERS[strip * LANES];
        let mut reaching = 0;
        for at in (0..outline.count).step_by(LANES) {
            let bottom = f32x8::from_slice(simd, &outline.bottom[at..][..LANES]);
            let top = f32x8::from_slice(simd, &outline.top[at..][..LANES]);
            reaching |=
                (bottom.simd_le(first_row + 7.0 + reach) & top.simd_ge(first_row - reach)).to_bitmask() << at;
        }
        reaching &= (1 << outline.count) - 1;

        let (mut leftmost, mut rightmost) = (f32x8::splat(simd, f32::MAX), f32x8::splat(simd, f32::MIN));
        for (edge, rows) in set_bits(reaching).zip(&mut self.edges) {
            let (bottom, top, per_row) = (outline.bottom[edge], outline.top[edge], outline.per_row[edge]);
            // Where the edge enters and leaves each row.
            let enters = ((below - bottom) * per_row).max(0.0).min(1.0) * outline.run[edge] + outline.x[edge];
            let leaves = ((above - bottom) * per_row).max(0.0).min(1.0) * outline.run[edge] + outline.x[edge];
            let (left, right) = (enters.min(leaves) - reach, enters.max(leaves) + reach);
            let within = (above.simd_gt(bottom) & below.simd_lt(top)).to_vector() & outline.hash[edge];
            let winding = (y.simd_ge(bottom) & y.simd_lt(top)).to_vector() & outline.winding[edge];
            *rows = EdgeRows {
                left: left.to_array(),
                right: right.to_array(),
                within: within.to_array(),
                beyond: (winding - within).to_array(),
            };
            (leftmost, rightmost) = (leftmost.min(left), rightmost.max(right));
        }
        (
            reaching.count_ones() as usize,
            pixel_range(leftmost.reduce_min(), rightmost.reduce_max(), self.size[0]),
        )
    }
}

/// A [`DepthBound`] in the rows of one strip.
#[derive(Clone, Copy)]
struct StripBound<S: Simd> {
    at_left_edge: f32x8<S>,
    slope: f32,
    limit: f32,
}

impl<S: Simd> StripBound<S> {
    #[inline(always)]
    fn new(bound: DepthBound, y: f32x8<S>) -> Self {
        Self { at_left_edge: y * bound.slope.y + bound.base, slope: bound.slope.x, limit: bound.limit }
    }

    #[inline(always)]
    fn at(self, x: f32x8<S>) -> f32x8<S> {
        x * self.slope + self.at_left_edge
    }
}

/// A polygon's sums in the columns with their centres at `xs`.
#[inline(always)]
fn sums_at<S: Simd>(edges: &[EdgeRows], xs: [f32x8<S>; GROUP]) -> [i32x8<S>; GROUP] {
    let simd = xs[0].token();
    let mut sums = [i32x8::splat(simd, 0); GROUP];
    for edge in edges {
        let (left, right) =
            (f32x8::load_array_ref(simd, &edge.left), f32x8::load_array_ref(simd, &edge.right));
        let (within, beyond) =
            (i32x8::load_array_ref(simd, &edge.within), i32x8::load_array_ref(simd, &edge.beyond));
        for (sum, x) in sums.iter_mut().zip(xs) {
            *sum += (x.simd_gt(left).to_vector() & within) + (x.simd_gt(right).to_vector() & beyond);
        }
    }
    sums
}

/// Whether a sum is a bare winding number, with no hash in it.
#[inline(always)]
fn is_small<S: Simd>(sum: i32x8<S>) -> mask32x8<S> {
    sum.simd_gt(-3) & sum.simd_lt(3)
}

impl Partial {
    const EMPTY: Self = Self { sums: [0; LANES], furthest: [f32::MAX; LANES] };

    /// Adds a polygon to the pixels that it covers part of. Gives the nearness of each pixel that is then covered.
    #[inline(always)]
    fn add<S: Simd>(&mut self, sum: i32x8<S>, nearness: f32x8<S>, finished: f32) -> f32x8<S> {
        let simd = sum.token();
        let furthest = f32x8::load_array_ref(simd, &self.furthest);
        let (is_live, is_part) = (furthest.simd_le(finished), !is_small(sum));
        let total =
            (is_live.to_vector() & i32x8::load_array_ref(simd, &self.sums)) + (is_part.to_vector() & sum);
        let none = f32x8::splat(simd, f32::MAX);
        let furthest = is_live.select(furthest, none).min(is_part.select(nearness, none));
        let closes = is_small(total);
        total.store_array(&mut self.sums);
        closes.select(none, furthest).store_array(&mut self.furthest);
        (closes & total.simd_gt(0)).select(furthest, f32x8::splat(simd, f32::MIN))
    }
}
