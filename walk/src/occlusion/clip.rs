//! Cuts a polygon to the planes of the view, so that two polygons cut their shared edge to the same bits.

use glam::Vec4;

use super::buffer::{HEIGHT, WIDTH};
use super::hash;
use super::placement::Limits;

/// The most corners of a cut polygon. One with more is taken to be seen, and hides nothing.
pub(super) const MAX_CORNERS: usize = 24;
/// How many pixels beyond the buffer a corner may be. Within that, edges are accurate to a thousandth of one.
pub(super) const GUARD_BAND: f32 = 2048.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    /// What the rows of a placement give for it.
    pub at: Vec4,
    /// The hash of the edge to the next corner.
    pub hash: i32,
}

/// A polygon being cut.
#[derive(Default)]
pub(super) struct Clipper {
    pub corners: Vec<Corner>,
    spare: Vec<Corner>,
}

impl Clipper {
    /// Cuts away what is beyond `limits` or the guard band.
    pub fn clip(&mut self, limits: Limits, orthographic: bool) {
        self.keep(|at| at.z - limits.near);
        self.keep(|at| limits.far - at.z);
        self.keep(|at| at.w - limits.clip);
        let divisor = |at: Vec4| if orthographic { 1.0 } else { at.z };
        for (axis, size) in [WIDTH, HEIGHT].into_iter().enumerate() {
            self.keep(|at| at[axis] + GUARD_BAND * divisor(at));
            self.keep(|at| (size as f32 + GUARD_BAND) * divisor(at) - at[axis]);
        }
        // Rounding may leave a new corner just short of the near plane, even at the eye.
        for corner in &mut self.corners {
            corner.at.z = corner.at.z.max(limits.near);
        }
    }

    /// Keeps the part where `distance` is not negative.
    #[inline(always)]
    fn keep(&mut self, distance: impl Fn(Vec4) -> f32) {
        if self.corners.iter().all(|corner| distance(corner.at) >= 0.0) {
            return;
        }
        // It goes from the inner end, so the edge's direction does not matter.
        let crossing = |inner: Vec4, outer: Vec4| {
            let (from, to) = (f64::from(distance(inner)), f64::from(distance(outer)));
            inner.as_dvec4().lerp(outer.as_dvec4(), from / (from - to)).as_vec4()
        };
        self.spare.clear();
        for (index, &from) in self.corners.iter().enumerate() {
            let to = self.corners.get(index + 1).unwrap_or(&self.corners[0]).at;
            match (distance(from.at) >= 0.0, distance(to) >= 0.0) {
                (true, true) => self.spare.push(from),
                // No other polygon has the new edge along the plane, so its hash cancels none.
                (true, false) => {
                    self.spare
                        .extend([from, Corner { at: crossing(from.at, to), hash: hash([from.hash as u32]) }]);
                }
                (false, true) => self.spare.push(Corner { at: crossing(to, from.at), hash: from.hash }),
                (false, false) => {}
            }
        }
        std::mem::swap(&mut self.corners, &mut self.spare);
    }
}
