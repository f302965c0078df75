//! One block of the landscape: its terrain, its buildings, its outdoor parts, and the rooms seen through its doors.

use super::flood::PortalOwner;
use super::levels::select_shell_level;
use super::parts::{is_hidden_occluder, is_too_small};
use super::start::has_rays_from_eye;
use super::{Culler, Inputs};
use crate::block::Target;
use crate::visibility::lod::SelectedLod;
use crate::visibility::plan::BlockToCull;
use crate::visibility::{PlacedBlock, PortalOutcome, Rect, Seen, SeenBlock, SeenLandcell, SeenPart};
use crate::{Aabb, PortalIndex, Span, Sphere, Zone};

impl Culler {
    pub(super) fn cull_block(&mut self, inputs: &Inputs<'_>, to_cull: BlockToCull, seen: &mut Seen) {
        let (scene, root, BlockToCull { slot, detail, landcells, .. }) = (inputs.scene, inputs.root, to_cull);
        let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[slot]);
        let (block, cones, first_part) = (placed.block, &root.outdoor_cones, seen.parts.len());
        // The piece of a block that has its first landcell has its land.
        let has_land = to_cull.is_land_in_view && landcells & 1 != 0;
        if has_land && is_terrain_in_view(inputs, &placed) && is_terrain_unhidden(inputs, &placed) {
            seen.parts.extend(SeenPart::fixed(scene.tables, block.terrain_part(), 0.0));
        }
        self.flood.begin(&placed);
        if to_cull.has_objects {
            for building in block.buildings_on(landcells) {
                self.cull_building(inputs, &placed, building, seen);
            }
            // An explanation needs each part's own reason, so it takes no shortcut past a hidden block.
            if self.cones.narrow_to_block(scene, cones, &placed)
                && (scene.explaining || !inputs.hides(scene.tables.blocks.reach[slot.index()], placed.offset))
            {
                self.parts.cull_outdoors(inputs, &placed, landcells, &self.cones, seen);
            }
        }
        let landcells_in_view = if has_land { cones.landcells_in_view(scene, &placed) } else { 0 };
        let whole = SeenLandcell { turn: 0, buildings: Span::default(), parts: seen.parts_since(first_part) };
        let landcells = Span::append(&mut seen.landcells, [whole]);
        seen.blocks.push(SeenBlock { slot, detail, landcells_in_view, landcells });

        // One flood serves all the doors. What it sees through an exit is already in the views of the outdoors.
        self.flood.spread(scene, &root.frustum, &placed, seen, |_| {});
        for reached in self.flood.reached() {
            self.parts.cull_room(inputs, &placed, reached, &mut self.cones, seen);
        }
    }

    /// Adds a building's shell, and gives the flood a view through each of its doors.
    fn cull_building(&mut self, inputs: &Inputs<'_>, placed: &PlacedBlock<'_>, number: u32, seen: &mut Seen) {
        let (scene, building) = (inputs.scene, &placed.block.built.buildings[number as usize]);
        let portals = building.portals.rows().map(PortalIndex);
        let shell = match test_building(inputs, placed, number) {
            Ok(shell) => shell,
            Err(outcome) => {
                return portals.for_each(|portal| seen.note_portal(scene, placed.block, portal, outcome));
            }
        };
        if !is_hidden_occluder(inputs, shell.part) {
            let entry = shell.to_seen(scene, seen);
            seen.parts.push(entry);
        }
        if inputs.root.has_all_rooms {
            return;
        }
        let owner = PortalOwner::new(placed, &building.transform, Zone::OUTDOORS);
        for (number, portal) in portals.enumerate() {
            let outcome = match building.is_open_at(shell.level, number) {
                true => owner.narrow(&inputs.root.frustum, portal, &inputs.start.outdoor_views),
                false => Err(PortalOutcome::BuildingDegraded),
            };
            let outcome = outcome.and_then(|view| {
                if is_portal_hidden(inputs, placed, portal) { Err(PortalOutcome::Occluded) } else { Ok(view) }
            });
            if let Some(view) = owner.report(scene, portal, outcome, seen)
                && let Target::Cell(room) = placed.portals.link[portal.index()].to
            {
                seen.counts.look_ins += 1;
                self.flood.enter(room, view, seen);
            }
        }
    }
}

pub(super) fn is_terrain_in_view(inputs: &Inputs<'_>, placed: &PlacedBlock<'_>) -> bool {
    let terrain = placed.block.built.terrain.as_ref();
    terrain.is_some_and(|land| inputs.root.outdoor_cones.admit_box(land.mesh.bounds(), placed.offset))
}

fn is_terrain_unhidden(inputs: &Inputs<'_>, placed: &PlacedBlock<'_>) -> bool {
    let is_hidden = |land: &crate::block::Terrain| inputs.hides(land.mesh.bounds(), placed.offset);
    !is_hidden_occluder(inputs, placed.block.terrain_part())
        && !placed.block.built.terrain.as_ref().is_some_and(is_hidden)
}

/// A building's shell at its level of detail, or the reason why nothing of the building is seen.
pub(super) fn test_building(
    inputs: &Inputs<'_>,
    placed: &PlacedBlock<'_>,
    number: u32,
) -> Result<SelectedLod, PortalOutcome> {
    let bounds = placed.block.built.buildings[number as usize].bounds;
    if !inputs.root.outdoor_cones.admit_box(bounds, placed.offset)
        && !is_before_near_plane(inputs, bounds.moved(placed.offset))
    {
        return Err(PortalOutcome::OutOfView);
    }
    if is_too_small(inputs, Sphere::around_box(bounds.moved(placed.offset))) {
        return Err(PortalOutcome::BuildingTooSmall);
    }
    let shell = select_shell_level(inputs.scene, placed.block.building_part(number))
        .ok_or(PortalOutcome::BuildingDegraded)?;
    if is_hidden_beyond_near_plane(inputs, bounds, placed) {
        return Err(PortalOutcome::Occluded);
    }
    Ok(shell)
}

/// Whether a box of the frame's space is in view between the eye and the near plane, where portals are seen through.
fn is_before_near_plane(inputs: &Inputs<'_>, bounds: Aabb) -> bool {
    let view = inputs.scene.screen;
    let beyond = bounds.reach(view.near_plane());
    (-view.near..0.0).contains(&beyond)
        && has_rays_from_eye(view)
        && inputs.root.frustum.planes(Rect::viewport(view)).skip(1).all(|plane| bounds.reach(plane) >= 0.0)
}

fn is_portal_hidden(inputs: &Inputs<'_>, placed: &PlacedBlock<'_>, portal: PortalIndex) -> bool {
    inputs.occlusion.is_some()
        && is_hidden_beyond_near_plane(
            inputs,
            Aabb::around(placed.portals.placed_polygon(portal).iter().copied()),
            placed,
        )
}

/// Whether a box that holds portals is hidden. What the near plane cuts away is not seen, but is seen through.
fn is_hidden_beyond_near_plane(inputs: &Inputs<'_>, bounds: Aabb, placed: &PlacedBlock<'_>) -> bool {
    bounds.moved(placed.offset).reach(placed.screen.near_plane().flipped()) < 0.0
        && inputs.hides(bounds, placed.offset)
}
