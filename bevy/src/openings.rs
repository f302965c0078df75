//! Following the portals from frame to frame.

use bevy_camera::visibility::InheritedVisibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::GlobalTransform;
use framewalk::glam::{Affine3A, Vec3};
use framewalk::rooms::LEAF_REACH;
use framewalk::{Aabb, Mesh, MeshDesc};

use crate::meshes::opaque;
use crate::pieces::{Piece, Placed};
use crate::rest::{Now, Rest};
use crate::roles::Role;
use crate::space::placement;
use crate::{Door, Portal};

/// A portal in the engine's space.
#[derive(Clone)]
pub(crate) struct Outline {
    /// Its triangles, with both sides.
    pub mesh: Mesh,
    /// Of unit length, to either side.
    pub normal: Vec3,
}

impl Outline {
    /// `None` if the triangles have no area or are out of range.
    fn new(triangles: impl Iterator<Item = [Vec3; 3]>) -> Option<Self> {
        let (material, mut desc, mut largest) = (opaque(true), MeshDesc::default(), Vec3::ZERO);
        for triangle @ [a, b, c] in triangles {
            desc.push_polygon(&material, &triangle);
            let normal = (b - a).cross(c - a);
            if normal.length_squared() > largest.length_squared() {
                largest = normal;
            }
        }
        Some(Self { normal: largest.try_normalize()?, mesh: Mesh::new(&desc).ok()? })
    }

    /// The box in which a leaf may stand.
    pub fn doorway(&self) -> Aabb {
        let (Aabb { min, max }, reach) = (self.mesh.bounds(), self.normal.abs() * LEAF_REACH);
        Aabb { min: min - reach, max: max + reach }
    }
}

/// What is known of a [`Portal`].
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Opening {
    /// `None` while its meshes load, or if it has no area.
    pub outline: Option<Outline>,
    /// Whether it has a [`Door`] that is shut, and is not hidden.
    pub is_shut: bool,
    pub rest: Rest,
    transform: Affine3A,
    /// How many meshes gave it its outline.
    meshes: usize,
}

type Portals<'a> = (
    Entity,
    Ref<'a, Portal>,
    &'a mut Opening,
    &'a GlobalTransform,
    Option<&'a Door>,
    Option<&'a InheritedVisibility>,
);

pub(crate) fn follow_openings(now: Res<Now>, pieces: Query<&Piece>, mut portals: Query<Portals>) {
    if portals.is_empty() {
        return;
    }
    let mut outlines: Vec<(Entity, &Placed, bool)> = pieces
        .iter()
        .filter_map(|piece| match piece.role {
            Role::Outline(portal) => Some((portal, piece.placed.as_ref()?, piece.rest.is_new(*now))),
            _ => None,
        })
        .collect();
    outlines.sort_by_key(|&(portal, ..)| portal);

    for (entity, portal, opening, transform, door, visibility) in &mut portals {
        let (opening, transform) = (opening.into_inner(), placement(transform));
        let own = &outlines[outlines.partition_point(|&(portal, ..)| portal < entity)..];
        let own = &own[..own.iter().take_while(|&&(portal, ..)| portal == entity).count()];
        let has_changed = portal.is_changed()
            || transform != opening.transform
            || own.len() != opening.meshes
            || own.iter().any(|&(_, _, is_new)| is_new);
        if has_changed {
            let corner = |at: usize| transform.transform_point3(portal.corners[at].to_array().into());
            let fan = (2..portal.corners.len()).map(|last| [0, last - 1, last].map(corner));
            let of_meshes = own.iter().flat_map(|&(_, placed, _)| placed.triangles());
            opening.outline = Outline::new(fan.chain(of_meshes));
            (opening.transform, opening.meshes) = (transform, own.len());
        }
        opening.is_shut = door == Some(&Door::Shut) && visibility.is_none_or(|visibility| visibility.get());
        if opening.outline.is_some() {
            opening.rest.see(*now, has_changed);
        }
    }
}
