//! Telling a wall with a doorway from a leaf, when the names of both end in `-door`.

use std::iter::once;

use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::components::GlobalTransform;
use framewalk::rooms::Slab;

use crate::meshes::Meshes;
use crate::openings::Opening;
use crate::pieces::{Piece, Placed};
use crate::rest::Now;
use crate::roles::Role;
use crate::space::placement;
use crate::{Door, Surface};

/// A node that has a [`Door`] only by its name. It has its shape once its meshes have loaded, if that is hollow.
#[derive(Component, Default)]
pub(crate) struct MayBeFrame(Option<Slab>);

/// Takes the [`Door`] from each such node that frames a portal. It is then what it would be under another name.
pub(crate) fn find_frames(
    mut commands: Commands,
    (now, assets, mut meshes): (Res<Now>, Res<Assets<Mesh>>, ResMut<Meshes>),
    mut nodes: Query<(Entity, &mut MayBeFrame)>,
    children: Query<&Children>,
    pieces: Query<(&Piece, &Mesh3d, &GlobalTransform)>,
    openings: Query<&Opening>,
) {
    if nodes.is_empty() {
        return;
    }
    let new_openings: Vec<_> = openings.iter().filter(|opening| opening.rest.is_new(*now)).collect();
    for (node, mut shape) in &mut nodes {
        let is_frame = if let Some(slab) = &shape.0 {
            new_openings.iter().any(|opening| frames(slab, opening))
        } else {
            let beneath =
                once(node).chain(children.iter_descendants(node)).filter_map(|own| pieces.get(own).ok());
            let own = beneath.filter(|(piece, ..)| piece.role == Role::Leaf(node));
            // Glass counts too, or a glazed leaf would be hollow.
            let placed = own.map(|(_, mesh, transform)| {
                let mesh = meshes.get(&assets, mesh.id(), Surface::Front)?;
                Some(Placed { mesh, transform: placement(transform) })
            });
            let Some(placed) = placed.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) else {
                continue;
            };
            let triangles: Vec<_> = placed.iter().flat_map(Placed::triangles).collect();
            shape.0 = Slab::of(&triangles).filter(Slab::is_hollow);
            let Some(slab) = &shape.0 else {
                commands.entity(node).try_remove::<MayBeFrame>();
                continue;
            };
            openings.iter().any(|opening| frames(slab, opening))
        };
        if is_frame {
            commands.entity(node).try_remove::<(Door, MayBeFrame)>();
        }
    }
}

fn frames(slab: &Slab, opening: &Opening) -> bool {
    let mesh = opening.outline.as_ref().map(|outline| &outline.mesh);
    mesh.is_some_and(|mesh| slab.frames(mesh.triangles().flat_map(|(corners, _)| corners)))
}
