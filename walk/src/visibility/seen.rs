//! What one job sees: flat tables whose rows name runs of each other's.

use glam::Vec2;

use super::{PartOutcome, PortalOutcome, Reason, Rect, Scene};
use crate::block::terrain::Detail;
use crate::tables::{Block, Blocks, PartFlags};
use crate::{
    BlockSlot, CellId, CellIndex, MeshId, ObjectIndex, PanelVertex, PartId, PortalIndex, Pose, Span, Tables,
    Zone,
};

/// An interior cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Room {
    pub block: BlockSlot,
    pub cell: CellIndex,
}

/// A part that passed every test, at its level of detail.
#[derive(Clone, Copy)]
pub(crate) struct SeenPart {
    pub part: PartId,
    pub mesh: MeshId,
    pub object: Option<ObjectIndex>,
    /// Its row of [`Seen::poses`], if it moves or turns.
    pub pose: Option<u32>,
    /// From the eye, in metres.
    pub distance: f32,
    pub flags: PartFlags,
    pub fading: bool,
}

impl SeenPart {
    /// A room's shell or a block's terrain, which has no ladder and no pose. `None` if it has no mesh.
    #[inline]
    pub fn fixed(tables: &Tables, part: PartId, distance: f32) -> Option<Self> {
        let lod = &tables.parts.lod[part.index()];
        Some(Self {
            part,
            mesh: lod.mesh_ref?.mesh,
            object: None,
            pose: None,
            distance,
            flags: lod.flags,
            fading: false,
        })
    }
}

/// An interior cell that a flood reached.
#[derive(Clone, Copy)]
pub(crate) struct SeenCell {
    pub room: Room,
    /// Its row of the set of visible cells.
    pub row: u32,
    /// The rectangle that holds its views.
    pub view: Rect,
    /// Its rows of [`Seen::parts`]. Under retail rules they run far to near, and its shell is not among them.
    pub parts: Span,
}

impl SeenCell {
    #[inline]
    pub fn new(block: &Block, cell: CellIndex, view: Rect, parts: Span) -> Self {
        Self { room: Room { block: block.slot, cell }, row: block.first_cell + cell.0, view, parts }
    }
}

/// A block of the landscape.
#[derive(Clone, Copy)]
pub(crate) struct SeenBlock {
    pub slot: BlockSlot,
    pub detail: Detail,
    /// A bit for each of its landcells that is in view.
    pub landcells_in_view: u64,
    /// Its rows of [`Seen::landcells`].
    pub landcells: Span,
}

/// A landcell with buildings or with parts that are seen. Retail rules list them far to near; modern rules take a
/// whole block as one.
#[derive(Clone, Copy)]
pub(crate) struct SeenLandcell {
    /// Its place in the ring order of its block.
    pub turn: u8,
    /// Its rows of [`Seen::buildings`], far to near.
    pub buildings: Span,
    /// Its rows of [`Seen::parts`].
    pub parts: Span,
}

/// A building of a landcell, under retail rules.
#[derive(Clone, Copy)]
pub(crate) struct SeenBuilding {
    /// The index of its landcell.
    pub landcell: u8,
    /// Whether its degrade level has a mesh. If not, nothing of it is seen.
    pub has_mesh: bool,
    /// Its shell's row of [`Seen::parts`], if that is in view.
    pub shell: Option<u32>,
    /// Its rows of [`Seen::look_ins`], view by view.
    pub look_ins: Span,
}

/// What one view of the outdoors sees through one portal of a building, under retail rules.
#[derive(Clone, Copy)]
pub(crate) struct LookIn {
    /// Which of the views of the outdoors.
    pub view: u32,
    /// The portal's index in its building.
    pub number: u16,
    /// The portal's outline within the view, as rows of [`Seen::outline_points`]. A boundary portal has none.
    pub outline: Option<Span>,
    /// Its rows of [`Seen::cells`], far to near.
    pub cells: Span,
}

/// A portal that a view passed through, under modern rules.
#[derive(Clone, Copy)]
pub(crate) struct PassedPortal {
    pub block: BlockSlot,
    pub portal: PortalIndex,
    pub from: Zone,
    pub to: Zone,
    /// What passed through it.
    pub view: Rect,
}

impl PassedPortal {
    /// Replaces `list` with each of `passed` once, with all that passed through it, in an order that no camera changes.
    pub fn each_once<'a>(blocks: &Blocks, passed: impl Iterator<Item = &'a Self>, list: &mut Vec<Self>) {
        list.clear();
        list.extend(passed);
        list.sort_unstable_by_key(|portal| (blocks[portal.block].id(), portal.portal));
        list.dedup_by(|later, first| {
            let is_same = (later.block, later.portal) == (first.block, first.portal);
            if is_same {
                first.view = first.view.union(later.view);
            }
            is_same
        });
    }
}

/// How much flooding a frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloodCounts {
    /// Views, the first of each flood included.
    pub views: usize,
    /// Views into a building through one of its portals.
    pub look_ins: usize,
    /// Whether a flood reached its limit of views.
    pub limit_reached: bool,
}

/// A view, for drawing over the picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ViewOutline {
    /// The interior cell that is seen through it, or `None` for the landscape.
    pub cell: Option<CellId>,
    /// Its corners, in pixels from the viewport's top left.
    pub polygon: Vec<Vec2>,
}

#[derive(Default)]
pub(crate) struct Seen {
    pub blocks: Vec<SeenBlock>,
    pub landcells: Vec<SeenLandcell>,
    pub buildings: Vec<SeenBuilding>,
    pub look_ins: Vec<LookIn>,
    pub outline_points: Vec<PanelVertex>,
    /// Under retail rules those of the look-ins alone, since the root's flood has the others' views.
    pub cells: Vec<SeenCell>,
    /// The rooms that a view reaches, and of which occlusion leaves nothing.
    pub hidden_cells: Vec<SeenCell>,
    /// Under retail rules, the rows of `parts` that the root's rooms list, room after room.
    pub room_parts: Span,
    pub portals: Vec<PassedPortal>,
    pub parts: Vec<SeenPart>,
    pub poses: Vec<Pose>,
    pub counts: FloodCounts,
    /// Filled only while tracing.
    pub outlines: Vec<ViewOutline>,
    /// Filled only while explaining.
    pub reasons: Vec<Reason>,
}

impl Seen {
    #[inline]
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.landcells.clear();
        self.buildings.clear();
        self.look_ins.clear();
        self.outline_points.clear();
        self.cells.clear();
        self.hidden_cells.clear();
        self.room_parts = Span::default();
        self.portals.clear();
        self.parts.clear();
        self.poses.clear();
        self.counts = FloodCounts::default();
        self.outlines.clear();
        self.reasons.clear();
    }

    /// The portals that it passed from one zone to another.
    pub fn zone_portals(&self) -> impl Iterator<Item = &PassedPortal> {
        self.portals.iter().filter(|portal| portal.from != portal.to)
    }

    /// The rows of the parts that have been added since there were `start`.
    #[inline]
    pub fn parts_since(&self, start: usize) -> Span {
        Span::new(start, self.parts.len())
    }

    pub fn note_start(&mut self, scene: &Scene<'_>, cell: Option<CellId>) {
        if scene.explaining {
            self.reasons.push(Reason::Start(cell));
        }
    }

    /// Records a view for drawing over the picture.
    pub fn note_view(&mut self, cell: Option<CellId>, polygon: &[Vec2]) {
        self.outlines.push(ViewOutline { cell, polygon: polygon.to_vec() });
    }

    #[inline]
    pub fn note_portal(
        &mut self,
        scene: &Scene<'_>,
        block: &Block,
        portal: PortalIndex,
        outcome: PortalOutcome,
    ) {
        if scene.explaining {
            self.reasons.push(Reason::Portal(block.id(), portal, outcome));
        }
    }

    /// `cell` is the interior cell whose list has the part, or `None` outdoors.
    #[inline]
    pub fn note_part(&mut self, scene: &Scene<'_>, part: PartId, cell: Option<CellId>, outcome: PartOutcome) {
        if scene.explaining {
            self.reasons.push(Reason::Part(part, cell, outcome));
        }
    }
}
