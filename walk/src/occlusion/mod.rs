//! Conservative occlusion culling: nothing is dropped that the GPU could show a sample of, at any picture size.
//!
//! When a mesh is built, [`Clusters`] merges its coplanar triangles into polygons, puts a hierarchy of boxes over
//! them and cuts a big mesh into index ranges. In a frame, a [`Culler`] walks the hierarchies of many meshes near
//! to far. It draws each polygon that it reaches into a small depth buffer, and keeps the polygon's cluster if
//! the polygon shows there.
//!
//! A pixel of that buffer takes a depth only when it is covered whole, by one polygon or by several that share
//! their edges exactly. `buffer.rs` says how that is known.

mod boxes;
mod buffer;
mod clip;
mod clusters;
mod cones;
mod culler;
mod hierarchy;
mod outline;
mod placement;
mod polygons;
mod prefetch;
mod queue;
mod rasterizer;
mod spheres;
#[cfg(test)]
mod tests;

use crate::ids::set_bits;
pub use buffer::Resolution;
pub use clusters::{Cluster, Clusters};
pub use culler::{Culler, PlacedMesh};

/// How many numbers a vector holds: the corners of a polygon, the children of a node or the rows of a strip.
const LANES: usize = 8;

/// Hashes a few words, in order. Each step is the finaliser of SplitMix64.
fn hash(words: impl IntoIterator<Item = impl Into<u64>>) -> i32 {
    let mixed = words.into_iter().fold(0, |state: u64, word| {
        let mut state = (state ^ word.into()).wrapping_add(0x9E37_79B9_7F4A_7C15);
        state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        state ^ state >> 31
    });
    // It is odd, so that no product of two hashes is zero.
    mixed as i32 | 1
}
