//! The root step: the flood from the eye's cell, the views of the landscape, and the blocks in them.

use std::cmp::Reverse;

use glam::Vec2;

use super::window::Window;
use super::{Flood, ScreenProjection};
use crate::visibility::{Cones, Outdoors, PlacedBlock, Rect, Room, Root, Scene, Start};
use crate::{Span, Sphere, Tables};

/// The views that cull the landscape: the whole viewport outdoors, the outside views indoors.
#[derive(Default)]
pub(crate) struct LandViews {
    vertices: Vec<Vec2>,
    polygons: Vec<Span>,
    pub cones: Cones,
}

impl LandViews {
    fn set<'a>(&mut self, screen: &ScreenProjection, views: impl Iterator<Item = &'a [Vec2]>) {
        self.vertices.clear();
        self.polygons.clear();
        self.polygons.extend(views.map(|view| Span::append(&mut self.vertices, view.iter().copied())));
        self.cones.set(screen, self.polygons.iter().map(|view| &self.vertices[view.range()]));
    }

    pub fn polygons(&self) -> impl ExactSizeIterator<Item = &[Vec2]> {
        self.polygons.iter().map(|view| &self.vertices[view.range()])
    }
}

/// What the root finds for the jobs.
#[derive(Default)]
pub(crate) struct RootViews {
    /// The flood from the eye's cell, if that is indoors.
    pub flood: Flood,
    pub land: LandViews,
    pub window: Window,
}

impl RootViews {
    // SmartBox::RenderNormalMode
    pub fn find(&mut self, scene: &Scene<'_>, start: &mut Start) {
        let screen = scene.screen;
        self.window.blocks.clear();
        let keeps_landscape = match start.root {
            Root::Outdoors => {
                self.land.set(screen, [&screen.full_view()[..]].into_iter());
                start.seen.counts.views += 1;
                start.seen.note_start(scene, None);
                true
            }
            Root::Indoors(Room { block, cell }) => {
                let placed = PlacedBlock::new(screen, &scene.tables.blocks[block]);
                start.seen.note_start(scene, Some(placed.block.cell_id(cell)));
                self.flood.root_in(scene, &placed, cell);
                self.flood.report(scene, placed.block, None, &mut start.seen);
                start.rooms.extend(self.flood.list.iter().rev().map(|&cell| Room { block, cell }));
                if self.flood.outside_views().len() == 0 {
                    return;
                }
                self.land.set(screen, self.flood.outside_views());
                placed.cells.seen_outside[cell.index()]
            }
            Root::Nowhere => return self.list_rooms_in_frustum(scene, start),
        };
        if scene.tracing {
            self.land.polygons().for_each(|view| start.seen.note_view(None, view));
        }
        if !keeps_landscape {
            return start.reach_outdoors(scene, Outdoors::Released);
        }
        start.reach_outdoors(scene, Outdoors::Seen);
        start.outdoor_views.extend(self.land.polygons().map(Rect::around));
        let is_in_window = self.window.find_blocks(scene, start.center, &self.land.cones);
        let is_focus_outdoors = match scene.tables.focus {
            Some(focus) => focus.cell().is_none_or(|cell| !cell.is_interior()),
            None => start.root == Root::Outdoors,
        };
        start.list_sky(scene, is_in_window && is_focus_outdoors, |sphere| self.land.cones.admit(sphere));
    }

    /// The window's row for the root's block, if that has buildings. A look-in there can add views to the slots of
    /// the root's flood.
    pub fn block_sharing_flood(&self, tables: &Tables, root: Root) -> Option<usize> {
        let Root::Indoors(room) = root else { return None };
        let row = self.window.blocks.iter().position(|block| block.slot == room.block)?;
        (!tables.blocks[room.block].built.buildings.is_empty()).then_some(row)
    }

    /// With no cell to flood from, lists every cell in the frustum, far to near.
    fn list_rooms_in_frustum(&mut self, scene: &Scene<'_>, start: &mut Start) {
        let (screen, blocks) = (scene.screen, &scene.tables.blocks);
        self.land.set(screen, [&screen.full_view()[..]].into_iter());
        start.outdoor_views.push(Rect::viewport(screen));
        let sphere = |room: &Room| {
            let block = &blocks[room.block];
            let sphere = block.built.cells.sphere[room.cell.index()];
            Sphere { center: sphere.center + block.id().offset_from(screen.block), ..sphere }
        };
        let all = blocks
            .iter()
            .flat_map(|block| block.built.cells.indices().map(|cell| Room { block: block.slot, cell }));
        start.rooms.extend(all.filter(|room| self.land.cones.admit(sphere(room))));
        start.rooms.sort_unstable_by_key(|room| {
            Reverse((
                sphere(room).center.distance(screen.eye).to_bits(),
                blocks[room.block].cell_id(room.cell),
            ))
        });
    }
}
