#![doc = include_str!("../README.md")]

mod camera;
mod cull;
mod doorways;
mod engine;
mod frames;
mod in_room;
mod marks;
mod meshes;
mod names;
mod openings;
#[cfg(feature = "pbr")]
mod pbr;
mod pieces;
mod plan;
mod rest;
mod roles;
mod rooms;
mod space;
mod surfaces;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_asset::AssetEventSystems;
use bevy_camera::CameraUpdateSystems;
use bevy_camera::visibility::VisibilitySystems;
use bevy_ecs::prelude::*;
use bevy_transform::TransformSystems;

pub use in_room::{InRoom, RoomId};
pub use marks::{Door, NeverCulled, Occluder, Portal, Prop, Room};
pub use rooms::Rooms;
pub use surfaces::{Surface, SurfacePlugin};

/// Gives each camera portal and occlusion culling. It changes nothing but the cameras' `VisibleEntities`, and takes the
/// meshes from entities that are named as portals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FramewalkPlugin {
    /// Whether a `Name` with a suffix such as `-portal` marks its entity. Default true.
    pub read_names: bool,
}

impl Default for FramewalkPlugin {
    fn default() -> Self {
        Self { read_names: true }
    }
}

/// The plugin's systems, in `PostUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FramewalkSystems {
    /// Reads names, marks and materials, before Bevy checks visibility.
    Mark,
    /// Follows what is marked, and culls, after Bevy has checked visibility.
    Cull,
}

impl Plugin for FramewalkPlugin {
    fn build(&self, app: &mut App) {
        let sets = (
            FramewalkSystems::Mark.before(VisibilitySystems::CheckVisibility),
            FramewalkSystems::Cull
                .after(VisibilitySystems::CheckVisibility)
                .after(FramewalkSystems::Mark)
                .after(AssetEventSystems)
                .after(CameraUpdateSystems)
                .before(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible),
        );
        let mark = (
            surfaces::choose_default_surface.run_if(run_once),
            roles::assign_roles.before(TransformSystems::Propagate),
        );
        let cull = (
            rest::count_frame,
            meshes::drop_stale_meshes,
            pieces::follow_pieces,
            openings::follow_openings,
            frames::find_frames,
            rooms::follow_rooms,
            doorways::follow_leaves,
            in_room::locate,
            cull::cull,
        );
        app.register_type::<(Occluder, Prop, Portal, Door, Room, InRoom, NeverCulled, Surface)>()
            .init_resource::<Rooms>()
            .init_resource::<rest::Now>()
            .init_resource::<meshes::Meshes>()
            .configure_sets(PostUpdate, sets)
            .add_systems(PostUpdate, mark.in_set(FramewalkSystems::Mark))
            .add_systems(PostUpdate, cull.chain().in_set(FramewalkSystems::Cull));
        if self.read_names {
            let names = names::mark_by_names.before(roles::assign_roles);
            app.add_systems(PostUpdate, names.in_set(FramewalkSystems::Mark));
        }
        #[cfg(feature = "pbr")]
        app.add_plugins(SurfacePlugin::<bevy_pbr::MeshMaterial3d<bevy_pbr::StandardMaterial>>::new(
            |material| material.into(),
        ));
    }
}
