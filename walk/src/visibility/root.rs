//! The cell that a frame starts in.

use glam::Vec3;

use super::{Room, Scene};
use crate::block::{Portals, Target};
use crate::geometry::EPSILON;
use crate::tables::Block;
use crate::{CellId, Landcell, Location, PortalIndex, Tables, Transform};

/// How far behind a portal of its cell the eye may be for the root to move through it, in metres. It is also
/// the widest gap between a portal and its counterpart that one can stand in.
pub const ROOT_SLACK: f32 = 0.25;
/// How many portals the root moves through, at most: enough to go round an open corner.
const MAX_HOPS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Root {
    #[default]
    Outdoors,
    Indoors(Room),
    /// In no cell, in a world without outdoors.
    Nowhere,
}

impl Root {
    /// The eye's cell if it names one that is present, else the one that contains it; or the cell behind a
    /// portal of that one which the eye has just crossed.
    // SmartBox::RenderNormalMode
    pub fn of(tables: &Tables, eye: Location) -> Self {
        // A partition is exact, so it overrules the cell that the eye names, unless that is a room with a shell.
        let named = eye.cell().filter(|&cell| !tables.is_partitioned(cell));
        if named.is_none_or(|cell| tables.interior(cell).is_none())
            && let Some((block, cell)) = tables.partitioned_room_at(eye)
        {
            return Self::Indoors(Room { block: block.slot, cell });
        }
        let found = || tables.interior(tables.interior_at(eye.block(), eye.point())?);
        let mut root = match named {
            Some(cell) if !cell.is_interior() => Self::Outdoors,
            given => match given.and_then(|cell| tables.interior(cell)).or_else(found) {
                Some((block, cell)) => Self::Indoors(Room { block: block.slot, cell }),
                None if tables.blocks.have_outdoors() => Self::Outdoors,
                None => return Self::Nowhere,
            },
        };
        let mut visited = [root; MAX_HOPS];
        for hop in 0..MAX_HOPS {
            visited[hop] = root;
            let Some(next) = root.crossed(tables, eye, |next| !visited.contains(next)) else { break };
            root = next;
        }
        root
    }

    /// Its interior cell, or the landcell under the eye.
    pub fn cell_id(self, scene: &Scene<'_>) -> Option<CellId> {
        match self {
            Self::Outdoors => Landcell::under(scene.screen.block, scene.screen.eye).id(),
            Self::Indoors(room) => Some(scene.tables.blocks[room.block].cell_id(room.cell)),
            Self::Nowhere => None,
        }
    }

    /// The first place behind a portal of this one that the eye has just crossed, of those that are new.
    fn crossed(self, tables: &Tables, eye: Location, is_new: impl FnMut(&Self) -> bool) -> Option<Self> {
        let eye_in = |block: &Block, owner: Transform| {
            owner.to_local(eye.point() - block.id().offset_from(eye.block()))
        };
        match self {
            Self::Indoors(Room { block, cell }) => {
                let block = &tables.blocks[block];
                let cells = &block.built.cells;
                let local_eye = eye_in(block, cells.transform[cell.index()]);
                cells
                    .portals_of(cell)
                    .filter_map(|portal| Self::behind(block, portal, local_eye))
                    .find(is_new)
            }
            Self::Outdoors => {
                let doorways = tables.blocks.doorways_at(Landcell::under(eye.block(), eye.point()));
                let mut crossed = doorways.filter_map(|(block, doorway)| {
                    let building = &block.built.buildings[doorway.building as usize];
                    Self::behind(block, doorway.portal, eye_in(block, building.transform))
                });
                crossed.find(is_new)
            }
            Self::Nowhere => None,
        }
    }

    /// Where a portal leads, if the eye is just behind it. The eye is in the space of the portal's owner.
    #[inline(always)]
    fn behind(block: &Block, portal: PortalIndex, local_eye: Vec3) -> Option<Self> {
        match block.built.portals.link[portal.index()].to {
            _ if !is_just_behind(&block.built.portals, portal, local_eye) => None,
            Target::Cell(cell) if block.built.cells.is_partitioned[cell.index()] => None,
            Target::Cell(cell) => Some(Self::Indoors(Room { block: block.slot, cell })),
            Target::Outside => Some(Self::Outdoors),
            Target::Missing(_) => None,
        }
    }
}

#[inline]
fn is_just_behind(portals: &Portals, portal: PortalIndex, local_eye: Vec3) -> bool {
    (-ROOT_SLACK..-EPSILON).contains(&portals.facing_plane(portal).distance(local_eye))
        && portals.is_at_opening(portal, local_eye)
}
