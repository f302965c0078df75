//! Taking what is hidden out of each camera's list of visible meshes.

use std::any::TypeId;

use bevy_camera::primitives::Aabb as LocalBox;
use bevy_camera::visibility::{
    DynamicSkinnedMeshBounds, NoCpuCulling, NoFrustumCulling, RenderLayers, VisibleEntities,
};
use bevy_camera::{Camera, Camera2d, Projection};
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::SystemParam;
use bevy_mesh::Mesh3d;
use bevy_mesh::morph::MeshMorphWeights;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_transform::components::GlobalTransform;
use framewalk::glam::Affine3A;
use framewalk::{Aabb, Frame};

use crate::camera::View;
use crate::engine::{Candidate, Engine, MARGIN};
use crate::openings::{Opening, Outline};
use crate::pieces::Piece;
use crate::plan::Plan;
use crate::roles::Role;
use crate::space::world_box;
use crate::surfaces::DefaultSurface;
use crate::{NeverCulled, Portal, Rooms, Surface};

/// The scratch that the cameras use in turn.
#[derive(Default)]
pub(crate) struct Culler {
    /// Holds a camera's occluders when there are no rooms for it.
    roomless: Engine,
    frame: Frame,
    candidates: Vec<Candidate>,
    /// The doorways of the shut portals that the camera sees.
    doorways: Vec<Aabb>,
}

#[derive(QueryData)]
pub(crate) struct Drawn {
    transform: &'static GlobalTransform,
    bounds: Option<&'static LocalBox>,
    surface: Option<&'static Surface>,
    piece: Option<&'static Piece>,
    is_never_culled: Has<NeverCulled>,
    skips_frustum: Has<NoFrustumCulling>,
    is_morphed: Has<MeshMorphWeights>,
    is_skinned: Has<SkinnedMesh>,
    box_follows_skin: Has<DynamicSkinnedMeshBounds>,
}

impl DrawnItem<'_, '_> {
    /// `None` if it may be drawn outside its box, or over what is in front of it.
    fn box_to_test(&self, default: Surface) -> Option<Aabb> {
        let is_exempt = self.is_never_culled
            || self.skips_frustum
            || self.is_morphed
            || self.is_skinned && !self.box_follows_skin
            || self.surface.copied().unwrap_or(default) == Surface::Overlay;
        self.bounds.filter(|_| !is_exempt).map(|bounds| world_box(bounds, self.transform))
    }
}

type Cameras<'a> = (
    &'a Camera,
    Option<&'a Projection>,
    &'a GlobalTransform,
    Option<&'a RenderLayers>,
    &'a mut VisibleEntities,
);
type IsCulled = (Without<NeverCulled>, Without<NoCpuCulling>, Without<Camera2d>);

/// The portals and the leaves that may stop a camera's view.
#[derive(SystemParam)]
pub(crate) struct Doors<'w, 's> {
    openings: Query<'w, 's, (Entity, &'static Opening), With<Portal>>,
    layers: Query<'w, 's, &'static RenderLayers>,
}

impl Doors<'_, '_> {
    /// The portals whose own doors are shut to a camera.
    fn shut_to<'a>(&'a self, view: &'a View) -> impl Iterator<Item = (Entity, &'a Outline)> {
        self.openings.iter().filter(|(_, opening)| opening.is_shut).filter_map(|(entity, opening)| {
            let outline = opening.outline.as_ref()?;
            view.is_stopped_by(outline.doorway(), self.layers.get(entity).ok()).then_some((entity, outline))
        })
    }

    /// Opens and shuts a plan's portals as a camera has them. Adds the boxes of those that leaves shut to `shut`.
    fn set_portals(&self, view: &View, plan: &mut Plan, shut: &mut Vec<Aabb>) {
        let own_doors: EntityHashSet = self.shut_to(view).map(|(entity, _)| entity).collect();
        for doorway in &mut plan.doorways.all {
            let stops = |&leaf: &Entity| view.is_stopped_by(doorway.bounds, self.layers.get(leaf).ok());
            let is_covered = doorway.shut_by().is_some_and(|leaves| leaves.iter().all(stops));
            shut.extend(is_covered.then_some(doorway.bounds));
            doorway.set_open(&mut plan.engine.world, !is_covered && !own_doors.contains(&doorway.portal));
        }
    }
}

pub(crate) fn cull(
    mut culler: Local<Culler>,
    mut rooms: ResMut<Rooms>,
    default: Res<DefaultSurface>,
    mut cameras: Query<Cameras, IsCulled>,
    meshes: Query<Drawn>,
    doors: Doors,
) {
    let Culler { roomless, frame, candidates, doorways } = &mut *culler;
    for (camera, projection, transform, layers, mut visible) in &mut cameras {
        let Some(view) = View::new(camera, projection, transform, layers) else { continue };
        let visible = visible.get_mut(TypeId::of::<Mesh3d>());

        // Only what this camera draws can hide things from it, so the occluders come from its own list.
        let mut occluders = Vec::new();
        candidates.clear();
        for (index, &entity) in visible.iter().enumerate() {
            let Ok(mesh) = meshes.get(entity) else { continue };
            candidates
                .extend(mesh.box_to_test(default.0).map(|bounds| Candidate::new(entity, index, bounds)));
            if let Some(Piece {
                role: Role::Wall | Role::Prop | Role::Leaf(_), placed: Some(placed), ..
            }) = mesh.piece
            {
                occluders.push((entity.to_bits(), &placed.mesh, placed.transform));
            }
        }
        doorways.clear();
        let plan = rooms.plan_for(&view);
        // An outline may be too large for its opening. Rooms have it trimmed, so it is an occluder only without them.
        let has_rooms = plan.as_ref().is_some_and(|plan| plan.found.room_count() > 0);
        for (entity, outline) in doors.shut_to(&view) {
            occluders.extend((!has_rooms).then_some((entity.to_bits(), &outline.mesh, Affine3A::IDENTITY)));
            doorways.push(outline.doorway());
        }
        let engine = plan.map_or(&mut *roomless, |plan| {
            doors.set_portals(&view, plan, doorways);
            &mut plan.engine
        });
        if !engine.cull(&view, occluders, frame) {
            continue;
        }
        // A shut portal may be in front of its own leaf, so what stands in a doorway is seen if the doorway is.
        doorways.retain(|&doorway| engine.sees(frame, doorway));
        engine.test(frame, candidates);
        for candidate in candidates.iter().filter(|candidate| !candidate.is_seen) {
            if !doorways.iter().any(|doorway| doorway.meets(candidate.bounds, MARGIN)) {
                visible[candidate.index] = Entity::PLACEHOLDER;
            }
        }
        // The list stays sorted, as the renderer needs.
        visible.retain(|&entity| entity != Entity::PLACEHOLDER);
    }
}
