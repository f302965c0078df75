//! A list of views as planes in the frame's space, and the tests of spheres, boxes and land against them.

use glam::Vec3;

use super::kernels::is_square_in_view;
use super::{PlacedBlock, Scene, SphereMasks, SquareLanes};
use crate::tables::{BOUND_SLACK, PartList};
use crate::{Aabb, BLOCK_SIZE, LANDCELL_SIZE, Plane, Span, Sphere};

/// The view cone of each view of a list: the inward planes that bound it, the near plane first.
#[derive(Default)]
pub struct Cones {
    planes: Vec<Plane>,
    views: Vec<Span>,
}

impl Cones {
    pub(super) fn clear(&mut self) {
        self.planes.clear();
        self.views.clear();
    }

    /// Adds a view.
    #[inline]
    pub(super) fn push(&mut self, planes: impl IntoIterator<Item = Plane>) {
        self.views.push(Span::append(&mut self.planes, planes));
    }

    /// Takes those views and planes of `all` that can decide anything about a block's outdoor parts. Gives whether
    /// any view is left.
    pub(super) fn narrow_to_block(
        &mut self,
        scene: &Scene<'_>,
        all: &Self,
        placed: &PlacedBlock<'_>,
    ) -> bool {
        let Aabb { min, max } = scene.tables.blocks.reach[placed.block.slot.index()];
        let size = placed.offset.abs() + scene.screen.eye.abs() + min.abs().max(max.abs());
        let slack = size.element_sum() * BOUND_SLACK;
        let hull = Aabb { min: min + placed.offset - slack, max: max + placed.offset + slack };

        self.clear();
        // The plane of a very short edge has no unit normal, and so measures no metres.
        let excludes = |&plane: &Plane| hull.reach(plane) < 0.0 && plane.normal.length_squared() > 0.5;
        let holds = |plane: &Plane| hull.reach(plane.flipped()) < 0.0;
        for planes in all.iter().filter(|planes| !planes.iter().any(excludes)) {
            let start = self.planes.len();
            self.planes.extend(planes.iter().filter(|plane| !holds(plane)));
            if self.planes.len() == start {
                // With no plane at all, even the empty lanes of a list would pass.
                self.planes.push(planes[0]);
            }
            self.views.push(Span::new(start, self.planes.len()));
        }
        !self.views.is_empty()
    }

    /// Each view's planes.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Plane]> {
        self.views.iter().map(|rows| &self.planes[rows.range()])
    }

    /// For each view in order, whether a sphere passes its cone test.
    // Render::viewconeCheck
    #[inline]
    pub(super) fn passes(&self, sphere: Sphere) -> impl Iterator<Item = bool> {
        self.iter()
            .map(move |planes| planes.iter().all(|plane| plane.distance(sphere.center) >= -sphere.radius))
    }

    /// Whether a sphere passes the cone test of any view.
    #[inline]
    pub(crate) fn admit(&self, sphere: Sphere) -> bool {
        self.passes(sphere).any(|passes| passes)
    }

    /// Whether a box in the block at `offset` is outside no plane of some view.
    #[inline]
    pub(super) fn admit_box(&self, hull: Aabb, offset: Vec3) -> bool {
        let hull = Aabb { min: hull.min + offset, max: hull.max + offset };
        self.iter().any(|planes| planes.iter().all(|&plane| hull.reach(plane) >= 0.0))
    }

    /// The same for a box in a space of its own, which may be turned and scaled.
    #[inline]
    pub(super) fn admit_oriented_box(&self, hull: Aabb, to_frame: glam::Affine3A) -> bool {
        let (center, half) = (to_frame.transform_point3(hull.center()), (hull.max - hull.min) * 0.5);
        let to_local = to_frame.matrix3.transpose();
        let reaches =
            |plane: &Plane| plane.distance(center) + (to_local * plane.normal).abs().dot(half) >= 0.0;
        self.iter().any(|planes| planes.iter().all(reaches))
    }

    /// Tests the bounds of a list in the block at `offset`, and gives a mask for each eight of them.
    #[inline]
    pub(super) fn test_list<'a>(
        &self,
        scene: &Scene<'_>,
        offset: Vec3,
        list: &PartList,
        masks: &'a mut Vec<SphereMasks>,
    ) -> &'a [SphereMasks] {
        let chunks = list.bounds().len();
        if masks.len() < chunks {
            masks.resize(chunks, SphereMasks::default());
        }
        let slack = (offset.abs() + scene.screen.eye.abs()).element_sum() * BOUND_SLACK;
        scene.kernels.spheres(list.bounds(), offset, slack, self, &mut masks[..chunks]);
        &masks[..chunks]
    }

    /// A bit for each landcell of a block that is not out of every view.
    // LScape::landcell_check
    pub(super) fn landcells_in_view(&self, scene: &Scene<'_>, placed: &PlacedBlock<'_>) -> u64 {
        let z_range @ [floor, ceiling] = scene.tables.blocks.z_range[placed.block.slot.index()];
        let Vec3 { x: west, y: south, .. } = placed.offset;
        let y = std::array::from_fn(|row| south + row as f32 * LANDCELL_SIZE);
        let columns: [_; 8] = std::array::from_fn(|column| SquareLanes {
            x: [west + column as f32 * LANDCELL_SIZE; 8],
            y,
            floor: [floor; 8],
            ceiling: [ceiling; 8],
        });
        let mut in_view = [0; 8];
        for planes in self.iter() {
            if is_square_in_view(placed.offset.truncate(), BLOCK_SIZE, z_range, planes) {
                scene.kernels.squares(&columns, LANDCELL_SIZE, planes, &mut in_view);
            }
        }
        u64::from_le_bytes(in_view)
    }
}
