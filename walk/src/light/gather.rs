//! A frame's light under modern rules: for each cell that it sees, the lamps and the sunbeams that reach it.

use std::ops::Range;

use glam::Vec3;

use super::atmosphere::SEALED_AMBIENT;
use super::flood::{Flood, Rays};
use super::{CellLamp, CellLight, Lighting, SeenPortal, to_linear};
use crate::block::Target;
use crate::tables::Reach;
use crate::visibility::{Outdoors, PassedPortal, Room, Root, Scene, SeenIn, Visibility};
use crate::{Aabb, Plane, PointLight, Recording, Span, Sphere};

/// The share of the outdoors' ambient light that a room has, if a chain of portals joins the two.
const DAYLIGHT_INDOORS: f32 = 0.5;
const NONE: u32 = u32::MAX;

/// The scratch for lighting one frame after another.
#[derive(Default)]
pub(crate) struct Gatherer {
    /// By row of the set of visible cells: its row of the frame's cells. Between frames all are `NONE`.
    cell_of: Vec<u32>,
    /// By row of the lamp table: its row of the frame's lights. Likewise.
    light_of: Vec<u32>,
    /// The rows of those two that are set.
    rooms: Vec<(Room, u32)>,
    lamps: Vec<u32>,
    portals: Vec<PassedPortal>,
    flood: Flood,
}

impl Gatherer {
    pub fn gather(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Recording) {
        framewalk_jobs::zone!("gather light");
        let (tables, lighting) = (scene.tables, &mut out.lighting);
        self.cell_of.resize(tables.blocks.cell_row_count(), NONE);
        self.light_of.resize(tables.lamps.rows.len(), NONE);
        self.add_outdoors(scene, visibility, lighting);
        for cell in visibility.results().flat_map(|seen| &seen.cells) {
            if self.cell_of[cell.row as usize] == NONE {
                self.cell_of[cell.row as usize] = 1 + self.rooms.len() as u32;
                self.rooms.push((cell.room, cell.row));
            }
        }
        self.add_rooms(scene, visibility, lighting);
        self.add_parts(scene, visibility, lighting);
        self.rooms.drain(..).for_each(|(_, row)| self.cell_of[row as usize] = NONE);
        self.lamps.drain(..).for_each(|row| self.light_of[row as usize] = NONE);
    }

    fn add_outdoors(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Lighting) {
        if visibility.outdoors() == Outdoors::Seen {
            for (block, lamps) in &scene.tables.lamps.outdoors {
                let offset = block.offset_from(scene.screen.block);
                if !lamps.list.is_empty() && visibility.may_see_outdoors(lamps.bounds, offset) {
                    for reach in
                        lamps.list.iter().filter(|reach| visibility.may_see_outdoors(reach.bounds, offset))
                    {
                        self.add_lamp(scene, reach, out);
                    }
                }
            }
        }
        let (lamps, ambient) = (0..out.lamps.len() as u32, to_linear(out.atmosphere.open_ambient()));
        let sunbeams = add_beams(out, [Span::default()], &[], Vec3::ZERO);
        out.cells.push(CellLight { cell: None, bounds: Aabb::default(), ambient, lamps, sunbeams });
    }

    fn add_rooms(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Lighting) {
        let (tables, origin) = (scene.tables, scene.screen.block);
        let ambients = [to_linear(SEALED_AMBIENT), out.cells[0].ambient * DAYLIGHT_INDOORS];
        for number in 0..self.rooms.len() {
            let (room, row) = self.rooms[number];
            let (block, first_lamp) = (&tables.blocks[room.block], out.lamps.len() as u32);
            for reach in tables.lamps.in_room(block, room.cell) {
                let offset = tables.lamps.rows[reach.lamp as usize].block.offset_from(origin);
                if visibility.may_see_in_room(row, Sphere::around_box(reach.bounds.moved(offset))) {
                    self.add_lamp(scene, reach, out);
                }
            }
            // Sunlight is followed backward, from the room to the sun, so that only rooms in view cost anything.
            let has_daylight = block.built.cells.seen_outside[room.cell.index()];
            self.flood.beams.clear();
            if let Some(toward_sun) = out.atmosphere.sun.try_normalize().filter(|_| has_daylight) {
                self.flood.run(&tables.blocks, origin, Some(room), Rays::Along(toward_sun));
            }
            let outside = self.flood.beams.iter().filter(|beam| beam.room.is_none()).map(|beam| beam.planes);
            let sunbeams = add_beams(out, outside, &self.flood.planes, Vec3::ZERO);
            out.cells.push(CellLight {
                cell: Some(block.cell_id(room.cell)),
                bounds: block.built.cells.bounds[room.cell.index()].moved(block.id().offset_from(origin)),
                ambient: ambients[usize::from(has_daylight)],
                lamps: first_lamp..out.lamps.len() as u32,
                sunbeams,
            });
        }
    }

    fn add_lamp(&mut self, scene: &Scene<'_>, reach: &Reach, out: &mut Lighting) {
        let lamp = &scene.tables.lamps.rows[reach.lamp as usize];
        let (offset, light) =
            (lamp.block.offset_from(scene.screen.block), &mut self.light_of[reach.lamp as usize]);
        if *light == NONE {
            *light = out.lights.len() as u32;
            self.lamps.push(reach.lamp);
            out.lights.push(PointLight { position: lamp.light.position + offset, ..lamp.light });
            out.ids.push(lamp.id);
        }
        let beams = add_beams(out, lamp.beams[reach.beams.range()].iter().copied(), &lamp.planes, offset);
        out.lamps.push(CellLamp { light: *light, beams, bounds: reach.bounds.moved(offset) });
    }

    /// Says which cell each part is in, and for those in several, what tells a pixel's.
    fn add_parts(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Lighting) {
        // A room that is reached but hidden has no pixel, so any cell will do for it.
        let cell_of = |row: u32| Some(self.cell_of[row as usize]).filter(|&cell| cell != NONE).unwrap_or(0);
        let blocks = &scene.tables.blocks;
        out.root = match visibility.start.root {
            _ if !visibility.starts_in_one_cell(scene) => None,
            Root::Indoors(room) if !visibility.start.rooms.is_empty() => {
                Some(cell_of(blocks[room.block].first_cell + room.cell.0))
            }
            _ => Some(0),
        };
        if self.rooms.is_empty() {
            return;
        }
        out.parts.extend(visibility.merged.parts().filter_map(|merged| match merged.seen_in {
            SeenIn::Outdoors => None,
            SeenIn::Room(row) => Some((merged.part.part, Some(cell_of(row)))),
            SeenIn::Several => Some((merged.part.part, None)),
        }));
        if out.parts.iter().all(|(_, cell)| cell.is_some()) {
            return;
        }
        PassedPortal::each_once(
            blocks,
            visibility.all_results().flat_map(|seen| &seen.portals),
            &mut self.portals,
        );
        for passed in &self.portals {
            let block = &blocks[passed.block];
            let to = match block.built.portals.link[passed.portal.index()].to {
                Target::Cell(cell) => cell_of(block.first_cell + cell.0),
                _ => 0,
            };
            let corners =
                Span::append(&mut out.corners, block.facing_polygon(passed.portal, scene.screen.block));
            out.portals.push(SeenPortal {
                to,
                corners: corners.rows(),
                view: [passed.view.min, passed.view.max],
            });
        }
    }
}

/// Copies beams into the frame's space, from one whose origin is at `offset` there. Gives their rows.
fn add_beams(
    out: &mut Lighting,
    beams: impl IntoIterator<Item = Span>,
    planes: &[Plane],
    offset: Vec3,
) -> Range<u32> {
    let moved = |plane: &Plane| Plane { d: plane.distance(-offset), ..*plane };
    let copy = |beam: Span| Span::append(&mut out.planes, planes[beam.range()].iter().map(moved)).rows();
    Span::append(&mut out.beams, beams.into_iter().map(copy)).rows()
}
