//! Finding the rooms of a level from its meshes and portals alone.
//!
//! The method is that of a Quake or id Tech 4 level compiler, for triangles in place of brushes:
//!
//! 1. Rough faces are made flat and bevels sharp (`relief`). Each opaque face and each portal is then grown in its plane by a *skirt* of about 2 cm, which closes cracks.
//! 2. A binary space partition cuts the level into empty convex leaves (`bsp`).
//! 3. A flood from each side of each portal finds a closed region, which is a room, or gets out (`flood`).
//! 4. The pockets that skirts have cut off go back to the spaces beside them. What remains is solid (`spaces`).
//! 5. Wherever one space then meets another with no wall between, there is a portal (`openings`).
//!
//! So a line of sight stays in one space or crosses a portal, and a mistake in the level costs only culling. The
//! exception is a pinhole that only the relief leaves, as where four bevelled corners meet, which counts as closed.

mod bsp;
mod convex;
mod cover;
mod doors;
mod drafts;
mod flood;
mod found;
mod layout;
mod leaks;
mod openings;
mod relief;
mod scene;
mod search;
mod shape;
mod slab;
mod spaces;

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};

pub use self::doors::{LEAF_REACH, is_covered};
pub use self::found::{FoundRooms, Spaces};
pub use self::layout::Layout;
pub use self::leaks::Leak;
use self::scene::Scene;
pub use self::slab::Slab;
use crate::invalid::check_point;
pub use crate::names::without_ending;
use crate::{Aabb, Blend, Invalid, MaterialDesc, Mesh, require};

/// How often the search starts again with the detail that leaks went through.
const MAX_RETRIES: usize = 3;

/// The sides from which a triangle hides what is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    /// The one from which it runs counter-clockwise.
    Front,
    /// Both.
    Both,
}

impl Sides {
    /// Those of a material's triangles, or `None` if one can see through some of it.
    pub fn of(material: &MaterialDesc) -> Option<Self> {
        let is_opaque = material.blend == Blend::Opaque && material.clip.is_none() && !material.translucent;
        is_opaque.then_some(if material.two_sided { Self::Both } else { Self::Front })
    }
}

/// A set of triangles that a [`RoomFinder`] can place many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(usize);

/// The walls and portals of a level, from which its rooms are found. All is in one space, in metres, with Z up.
///
/// Pieces may be thick or thin, overlap, and leave cracks of 2 cm. Leave out what moves.
#[derive(Clone, Debug, Default)]
pub struct RoomFinder {
    shapes: Vec<Vec<([Vec3; 3], Sides)>>,
    placements: Vec<(ShapeId, Affine3A)>,
    portals: Vec<(String, Vec<Vec3>)>,
    names: Vec<(String, Vec3)>,
    /// By portal.
    leaves: BTreeMap<usize, Vec3>,
}

impl RoomFinder {
    /// Adds a shape of opaque triangles. It is nowhere until it is [placed](Self::place).
    pub fn add_shape(&mut self, triangles: impl IntoIterator<Item = ([Vec3; 3], Sides)>) -> ShapeId {
        self.shapes.push(triangles.into_iter().collect());
        ShapeId(self.shapes.len() - 1)
    }

    /// Adds the opaque triangles of a mesh as a shape.
    pub fn add_mesh(&mut self, mesh: &Mesh) -> ShapeId {
        self.add_shape(
            mesh.triangles().filter_map(|(corners, material)| Some((corners, Sides::of(material)?))),
        )
    }

    /// Puts a shape in the level. The transform may scale it and mirror it.
    pub fn place(&mut self, shape: ShapeId, transform: Affine3A) {
        self.placements.push((shape, transform));
    }

    /// Adds a portal, which is the convex outline of some points of a plane. It may lie anywhere in the depth of its
    /// opening, and be too large for it. Portals are numbered from 0 in the order in which they are added.
    pub fn add_portal(&mut self, name: impl Into<String>, points: &[Vec3]) {
        self.portals.push((name.into(), points.into()));
    }

    /// Gives a point in the shut leaf of a portal's door. The portal is moved towards it, as far as the sides of its
    /// opening go. Nothing then lies between the two, to be seen from one room and listed only in the other.
    pub fn set_leaf(&mut self, portal: usize, point: Vec3) {
        self.leaves.insert(portal, point);
    }

    /// Names the room that a point stands in. If that is not closed, it is reported as a [leak](FoundRooms::leaks).
    pub fn name_room(&mut self, name: impl Into<String>, point: Vec3) {
        self.names.push((name.into(), point));
    }

    /// Finds the rooms. The time grows with the faces in and near them, and hardly with the rest of the level.
    ///
    /// # Errors
    /// If a point is not finite or is out of range, a shape is another finder's, or there are too many rooms.
    pub fn find(&self) -> Result<FoundRooms, Invalid> {
        self.check()?;
        let (mut scene, mut retries) = (Scene::new(self), 0);
        loop {
            let (found, needed_detail) = search::search(self, &scene)?;
            if needed_detail.is_empty() || retries == MAX_RETRIES {
                return Ok(found);
            }
            needed_detail.into_iter().for_each(|shape| scene.keeps_detail[shape] = true);
            retries += 1;
        }
    }

    fn check(&self) -> Result<(), Invalid> {
        let mut boxes = Vec::new();
        for (number, triangles) in self.shapes.iter().enumerate() {
            let mut corners = triangles.iter().flat_map(|&(corners, _)| corners);
            boxes.push(Aabb::around(corners.clone()));
            require!(
                corners.all(Vec3::is_finite),
                format_args!("shape {number}"),
                "has a corner that is not finite; delete it"
            );
        }
        for (number, &(shape, transform)) in self.placements.iter().enumerate() {
            let item = format_args!("placement {number}");
            require!(shape.0 < boxes.len(), item, "has a shape of another finder; add the shape to this one");
            let Aabb { min, max } = boxes[shape.0].transformed(transform);
            check_point(min, item).and(check_point(max, item))?;
        }
        for (name, points) in &self.portals {
            points.iter().try_for_each(|&point| check_point(point, format_args!("portal {name:?}")))?;
        }
        self.leaves.values().try_for_each(|&point| check_point(point, "a door's leaf"))?;
        self.names.iter().try_for_each(|(name, point)| check_point(*point, format_args!("room {name:?}")))
    }
}
