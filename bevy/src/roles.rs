//! Working out what each mesh is to the plugin, from the marks on it and on its ancestors.

use std::iter::once;

use bevy_asset::Handle;
use bevy_camera::visibility::VisibilityClass;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_mesh::{Mesh, Mesh3d};

use crate::names::{Undrawn, is_made_up};
use crate::pieces::Piece;
use crate::{Door, Occluder, Portal, Prop};

/// What a marked mesh is. The nearest mark above it decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It hides things and encloses rooms.
    Wall,
    /// It only hides things.
    Prop,
    /// It hides things, and belongs to the entity that has this [`Door`].
    Leaf(Entity),
    /// It gives its outline to the entity that has this [`Portal`].
    Outline(Entity),
}

/// The mesh of an entity that has had its [`Mesh3d`] taken away, so that it is neither drawn nor casts a shadow.
#[derive(Component)]
pub(crate) struct UndrawnMesh(pub Handle<Mesh>);

type RoleMayHaveChanged = Or<(
    Added<Occluder>,
    Added<Prop>,
    Changed<Portal>,
    Added<Door>,
    Added<Undrawn>,
    Added<Mesh3d>,
    Changed<ChildOf>,
)>;

/// The entities at and beneath which roles may have changed since the last frame.
#[derive(SystemParam)]
pub(crate) struct Changes<'w, 's> {
    changed: Query<'w, 's, Entity, RoleMayHaveChanged>,
    occluders: RemovedComponents<'w, 's, Occluder>,
    props: RemovedComponents<'w, 's, Prop>,
    portals: RemovedComponents<'w, 's, Portal>,
    doors: RemovedComponents<'w, 's, Door>,
    parents: RemovedComponents<'w, 's, ChildOf>,
}

type Marks =
    (Has<Occluder>, Has<Prop>, Option<&'static Portal>, Has<Door>, Has<Undrawn>, Option<&'static Name>);

#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    marks: Query<'w, 's, Marks>,
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
}

impl Hierarchy<'_, '_> {
    /// A mesh's role, and whether a name says that it is not drawn.
    fn role_of(&self, mesh: Entity) -> (Option<Role>, bool) {
        // A node's own meshes are itself, its children, and those of children with no name, as gltfpack leaves them.
        let mut is_own = true;
        for node in once(mesh).chain(self.parents.iter_ancestors(mesh)) {
            let Ok((is_occluder, is_prop, portal, is_door, is_undrawn, name)) = self.marks.get(node) else {
                break;
            };
            if is_own && portal.is_some_and(|portal| portal.corners.is_empty()) {
                return (Some(Role::Outline(node)), is_undrawn);
            } else if is_own && is_undrawn {
                return (None, true);
            } else if is_door {
                return (Some(Role::Leaf(node)), false);
            } else if is_prop {
                return (Some(Role::Prop), false);
            } else if is_occluder {
                return (Some(Role::Wall), false);
            }
            is_own &= node == mesh || name.is_none_or(is_made_up);
        }
        (None, false)
    }
}

/// Gives a [`Piece`] to each mesh that has a role, and takes it from each that no longer has.
pub(crate) fn assign_roles(
    mut commands: Commands,
    mut changes: Changes,
    hierarchy: Hierarchy,
    meshes: Query<(AnyOf<(&Mesh3d, &UndrawnMesh)>, Option<&Piece>)>,
) {
    let Changes { changed, occluders, props, portals, doors, parents } = &mut changes;
    let removed =
        occluders.read().chain(props.read()).chain(portals.read()).chain(doors.read()).chain(parents.read());
    let mut waiting: Vec<_> = changed.iter().chain(removed).collect();
    let mut visited = EntityHashSet::new();
    while let Some(entity) = waiting.pop() {
        if !visited.insert(entity) {
            continue;
        }
        waiting.extend(hierarchy.children.get(entity).into_iter().flatten());
        let Ok(((drawn, _), piece)) = meshes.get(entity) else { continue };
        let (role, is_undrawn) = hierarchy.role_of(entity);
        let mut entity = commands.entity(entity);
        if let Some(mesh) = drawn.filter(|_| is_undrawn) {
            entity.try_insert(UndrawnMesh(mesh.0.clone())).try_remove::<(Mesh3d, VisibilityClass)>();
        }
        if role != piece.map(|piece| piece.role) {
            match role {
                Some(role) => entity.try_insert(Piece::new(role)),
                None => entity.try_remove::<Piece>(),
            };
        }
    }
}
