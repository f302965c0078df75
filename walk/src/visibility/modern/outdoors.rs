//! One block of the landscape: its terrain, its buildings, its outdoor parts, and the rooms seen through its doors.

use super::flood::PortalOwner;
use super::parts::{is_too_small, select_level};
use super::{Culler, RootViews};
use crate::block::Target;
use crate::visibility::plan::BlockToCull;
use crate::visibility::{PlacedBlock, PortalOutcome, Scene, Seen, SeenBlock, SeenLandcell, SeenPart, Start};
use crate::{PortalIndex, Span, Sphere, Zone};

impl Culler {
    pub(super) fn cull_block(
        &mut self,
        scene: &Scene<'_>,
        start: &Start,
        root: &RootViews,
        to_cull: BlockToCull,
        seen: &mut Seen,
    ) {
        let BlockToCull { slot, detail, has_objects, is_land_in_view } = to_cull;
        let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[slot]);
        let (block, cones, first_part) = (placed.block, &root.outdoor_cones, seen.parts.len());
        if block.built.terrain.as_ref().is_some_and(|land| cones.admit_box(land.mesh.bounds(), placed.offset))
        {
            seen.parts.extend(SeenPart::fixed(scene.tables, block.terrain_part(), 0.0));
        }
        self.flood.begin(&placed);
        if has_objects {
            for building in 0..block.built.buildings.len() as u32 {
                self.cull_building(scene, start, root, &placed, building, seen);
            }
            if self.cones.narrow_to_block(scene, cones, &placed) {
                self.parts.cull_outdoors(scene, &root.frustum, &placed, &self.cones, seen);
            }
        }
        let landcells_in_view = if is_land_in_view { cones.landcells_in_view(scene, &placed) } else { 0 };
        let whole = SeenLandcell { turn: 0, buildings: Span::default(), parts: seen.parts_since(first_part) };
        let landcells = Span::append(&mut seen.landcells, [whole]);
        seen.blocks.push(SeenBlock { slot, detail, landcells_in_view, landcells });

        // One flood serves all the doors. What it sees through an exit is already in the views of the outdoors.
        self.flood.spread(scene, &root.frustum, &placed, seen, |_| {});
        for reached in self.flood.reached() {
            let cell = self.parts.cull_room(scene, &root.frustum, &placed, reached, &mut self.cones, seen);
            seen.cells.push(cell);
        }
    }

    /// Adds a building's shell, and gives the flood a view through each of its doors.
    fn cull_building(
        &mut self,
        scene: &Scene<'_>,
        start: &Start,
        root: &RootViews,
        placed: &PlacedBlock<'_>,
        number: u32,
        seen: &mut Seen,
    ) {
        let building = &placed.block.built.buildings[number as usize];
        if !root.outdoor_cones.admit_box(building.bounds, placed.offset) {
            return;
        }
        let portals = building.portals.rows().map(PortalIndex);
        let mut leave_out = |outcome| {
            portals.clone().for_each(|portal| seen.note_portal(scene, placed.block, portal, outcome))
        };
        let center = building.bounds.center();
        let bound = Sphere { center: center + placed.offset, radius: center.distance(building.bounds.max) };
        if is_too_small(scene, &root.frustum, bound) {
            return leave_out(PortalOutcome::BuildingTooSmall);
        }
        let Some(shell) = select_level(scene, placed.block.building_part(number)) else {
            return leave_out(PortalOutcome::BuildingDegraded);
        };
        let entry = shell.to_seen(scene, seen);
        seen.parts.push(entry);
        if root.has_all_rooms {
            return;
        }
        let owner = PortalOwner::new(placed, &building.transform, Zone::OUTDOORS);
        for (number, portal) in portals.enumerate() {
            if !building.is_open_at(shell.level, number) {
                seen.note_portal(scene, placed.block, portal, PortalOutcome::BuildingDegraded);
            } else if let Some(view) = owner.pass(scene, &root.frustum, portal, &start.outdoor_views, seen)
                && let Target::Cell(room) = placed.portals.link[portal.index()].to
            {
                seen.counts.look_ins += 1;
                self.flood.enter(room, view, seen);
            }
        }
    }
}
