//! Turning the names of glTF nodes into marks.

use bevy_ecs::prelude::*;
use bevy_mesh::Mesh3d;
use framewalk::rooms::without_ending;

use crate::frames::MayBeFrame;
use crate::{Door, Occluder, Portal, Prop, Room};

/// A node whose own meshes only mark something, and are not drawn.
#[derive(Component)]
pub(crate) struct Undrawn;

/// Marks the entities whose names have a suffix of the level format.
pub(crate) fn mark_by_names(
    mut commands: Commands,
    named: Query<(Entity, &Name, Has<Mesh3d>, Has<Door>, Option<&ChildOf>), Changed<Name>>,
    nodes: Query<&Name, Without<Mesh3d>>,
    parents: Query<&ChildOf>,
) {
    for (entity, name, has_mesh, has_door, child_of) in &named {
        // bevy_gltf puts each primitive beneath its node, and names it after its mesh and its material.
        if has_mesh && child_of.is_some_and(|child_of| nodes.contains(child_of.parent())) {
            continue;
        }
        let mut above = parents.iter_ancestors(entity).filter_map(|node| nodes.get(node).ok());
        let mut entity = commands.entity(entity);
        let ends_in = |ending| without_ending(name, ending).is_some();
        if ends_in("-portal") {
            entity.try_insert_if_new((Portal::default(), Undrawn));
        } else if ends_in("-bound") && above.any(|name| without_ending(name, "-room").is_some()) {
            entity.try_insert_if_new(Undrawn);
        } else if ends_in("-door") && !has_door {
            entity.try_insert((Door::Shut, MayBeFrame::default()));
        } else if ends_in("-prop") {
            entity.try_insert_if_new(Prop);
        } else if ends_in("-room") {
            entity.try_insert_if_new((Room, Occluder));
        } else if ends_in("-occluder") || ends_in("-building") {
            entity.try_insert_if_new(Occluder);
        }
    }
}

/// Whether bevy_gltf made a name up, for a node that has none in the file.
pub(crate) fn is_made_up(name: &Name) -> bool {
    name.strip_prefix("GltfNode").is_some_and(|number| number.parse::<usize>().is_ok())
}
