//! Why a frame draws something, or does not.

mod lamp;
mod occluder;
mod search;

use std::fmt::Write;

pub use self::lamp::LampReach;
use self::search::Decisions;
use crate::{
    BlockId, Camera, CellId, Frame, Hit, Invalid, Location, Names, Op, PartId, PortalId, Rules, Subject,
    Surface, World,
};

/// What [`World::why`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// What was asked about.
    pub subject: Subject,
    /// The cell that the frame starts in, if it has one.
    pub root: Option<CellId>,
    /// The portals from the root to the subject. If that is hidden, they are the way that comes nearest to showing it.
    pub chain: Vec<Link>,
    /// The first rule that hides it. `None` if it is drawn, or is a portal that a view passes.
    pub hidden_by: Option<Hindrance>,
    /// For a lamp under modern rules, where its light gets to. The chain leads to one of those cells.
    pub reach: Option<LampReach>,
}

/// One portal of a [chain](Explanation::chain).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The portal.
    pub portal: PortalId,
    /// The interior cell behind it; `None` for the outdoors.
    pub into: Option<CellId>,
}

/// A rule of the walk that keeps something from being drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hindrance {
    /// This portal is closed.
    Closed(PortalId),
    /// This portal leads to a cell that its block lacks.
    LeadsNowhere(PortalId),
    /// The eye is behind this portal.
    FacesAway(PortalId),
    /// This portal is outside the views that reach it. Under retail rules, so is one narrower than two pixels.
    PortalOutOfView(PortalId),
    /// The stab list of the root, or of the building's portal that is looked in by, lacks a cell.
    NotListed {
        /// The cell that is lacking.
        cell: CellId,
        /// The building's portal; `None` if the list is the root's.
        door: Option<PortalId>,
    },
    /// At its distance, the building of this portal has a degrade level without it.
    BuildingDegraded(PortalId),
    /// The root is not `seen_outside`, so the frame has no landscape.
    NoLandscape,
    /// This block is beyond the landscape radius.
    BeyondLandscape(BlockId),
    /// This block is beyond the detail radius, so its buildings and objects are not drawn.
    BeyondDetail(BlockId),
    /// At its distance, the degrade level of each of its parts has no mesh.
    Degraded,
    /// It, or the portal that leads to it, is behind walls, buildings or hills. This is the surface that a ray toward
    /// it meets first, or `None` if that is one which rays pass.
    Occluded(Option<Surface>),
    /// It, or the portal that leads to it, is behind the occluder that the host [set](World::set_occluder) under this id.
    HostOccluder(u64),
    /// It, or the building that it is in, covers fewer than [`Settings::min_pixels`](crate::Settings::min_pixels).
    TooSmall,
    /// It sticks out of a room whose building has a degrade level without a mesh at this distance.
    BuildingGone,
    /// It is an emitter whose particles would show through a wall.
    BehindWall,
    /// Each of its parts is fully translucent, or it has none. A building has an empty shell.
    Invisible,
    /// It is outside every view of the cells that hold it.
    OutOfView,
    /// It is a portal, and the frame takes every room in the frustum without looking through any.
    PortalsUnused,
    /// It is a lamp, and retail rules keep only those that are nearest the focus.
    FarLamp,
    /// No chain of portals leads to it, or it is in no cell that is present.
    NoWay,
}

impl World {
    /// Walks from `camera`, and tells by which portals `subject` is seen, or which rule hides it first. It is for
    /// tools, and takes far longer than a frame.
    ///
    /// # Errors
    /// If a walk would refuse the camera, or the world lacks the subject.
    pub fn why(&self, camera: &Camera, subject: Subject) -> Result<Explanation, Invalid> {
        let mut frame = Frame::new();
        frame.walker.explaining = true;
        self.walk(camera, &mut frame)?;
        let decisions = Decisions::new(self, &frame);
        let draws = |part: PartId| {
            frame.commands().iter().any(|command| matches!(command.op(), Op::Draw(draw) if draw.part == part))
        };
        let block_of = |id| self.tables.blocks.get(id);
        let is_drawn = match subject {
            Subject::Cell(cell) => {
                let is_landcell = (1..=64).contains(&cell.number()) && self.has_block(cell.block());
                (is_landcell || self.cell_bit(cell).is_some()).then(|| self.is_cell_visible(&frame, cell))
            }
            Subject::Object(object) => {
                self.object_bit(object).map(|_| self.is_object_visible(&frame, object))
            }
            Subject::Portal(portal) => self.is_portal_open(portal).map(|_| decisions.has_passed(portal)),
            Subject::Building { block, index } => block_of(block)
                .filter(|block| (index as usize) < block.built.buildings.len())
                .map(|block| draws(block.building_part(index))),
            Subject::Terrain(block) => block_of(block)
                .filter(|block| block.built.terrain.is_some())
                .map(|block| draws(block.terrain_part())),
            Subject::Lamp(lamp) => lamp::is_lit_by(self, &frame, &decisions.lighting, lamp),
            Subject::Bounds(id) => {
                self.bounds.contains_key(&id).then(|| frame.visible_bounds().contains(&id))
            }
            _ => None,
        };
        let absent =
            || Invalid::new(Names::default().subject(subject), "is not in the world; name one that is");
        let is_drawn = is_drawn.ok_or_else(absent)?;
        let lamp = if let Subject::Lamp(lamp) = subject { Some(lamp) } else { None };
        let (chain, hindrance) = if lamp.is_some() && self.settings().rules == Rules::Retail {
            (Vec::new(), Some(Hindrance::FarLamp))
        } else if frame.is_unrooted() || camera.ignore_portals || camera.viewport.contains(&0) {
            (Vec::new(), decisions.fault_without_portals(subject))
        } else {
            decisions.best_way(subject, is_drawn)
        };
        let occluder = || occluder::first_in_the_way(self, &frame, subject, &chain);
        let hidden_by = (!is_drawn).then(|| match hindrance {
            Some(Hindrance::Occluded(_)) => occluder().unwrap_or(Hindrance::Occluded(None)),
            None | Some(Hindrance::OutOfView) if occluder::may_hide(self, &frame, subject) => {
                occluder().unwrap_or(Hindrance::OutOfView)
            }
            other => other.unwrap_or(Hindrance::OutOfView),
        });
        let reach = lamp.and_then(|lamp| LampReach::of(self, lamp));
        Ok(Explanation { subject, root: frame.root(), chain, hidden_by, reach })
    }
}

impl Hit {
    /// What it is on, as something to [ask about](World::why) or to [name](Names::subject).
    pub fn subject(&self) -> Subject {
        match self.surface {
            Surface::Terrain => {
                Subject::Terrain(Location::outdoors(self.location.block(), self.location.point()).block())
            }
            Surface::Cell(cell) => Subject::Cell(cell),
            Surface::Building { block, index } => Subject::Building { block, index },
            Surface::Object { object, .. } => Subject::Object(object),
            Surface::Portal(portal) => Subject::Portal(portal),
        }
    }
}

impl Explanation {
    /// The verdict on one line, and then the chain, a line a portal.
    pub fn in_words(&self, names: &Names) -> String {
        let subject = names.subject(self.subject);
        let place =
            |cell: Option<CellId>| cell.filter(|cell| cell.is_interior()).map(|cell| names.cell(cell));
        let mut text = match (self.hidden_by.map(|rule| rule.in_words(names)), self.subject) {
            (None, Subject::Lamp(_)) => format!("{subject} lights the picture"),
            (None, Subject::Portal(_)) => format!("{subject} is seen through"),
            (None, Subject::Bounds(_)) => format!("{subject} is seen"),
            (None, _) => format!("{subject} is drawn"),
            (Some(rule), Subject::Lamp(_)) => format!("{subject} lights nothing in the picture: {rule}"),
            (Some(rule), _) => format!("{subject} is hidden: {rule}"),
        };
        text += &place(self.root).map_or_else(
            || {
                if self.root.is_some() { "\n  the eye is outdoors" } else { "\n  the eye is in no cell" }
                    .into()
            },
            |room| format!("\n  the eye is in {room}"),
        );
        for &Link { portal, into } in &self.chain {
            let into = place(into).map_or_else(|| "outdoors".into(), |room| format!("into {room}"));
            write!(text, "\n  {} leads {into}", names.subject(Subject::Portal(portal))).ok();
        }
        self.reach.iter().for_each(|reach| reach.write(names, &mut text));
        text
    }
}

impl Hindrance {
    /// Such as `portal 2 of kitchen is closed`.
    pub fn in_words(self, names: &Names) -> String {
        let name = |portal| names.subject(Subject::Portal(portal));
        match self {
            Self::Closed(portal) => format!("{} is closed", name(portal)),
            Self::LeadsNowhere(portal) => format!("{} leads to a cell that is missing", name(portal)),
            Self::FacesAway(portal) => format!("the eye is behind {}", name(portal)),
            Self::PortalOutOfView(portal) => format!("{} is out of view", name(portal)),
            Self::NotListed { cell, door } => {
                let owner = door.map_or_else(|| "the eye's cell".into(), name);
                format!("the stab list of {owner} lacks {}", names.cell(cell))
            }
            Self::BuildingDegraded(portal) => {
                format!("at this distance the building's degrade level lacks {}", name(portal))
            }
            Self::NoLandscape => "the eye's cell is not seen_outside, so no landscape is drawn".into(),
            Self::BeyondLandscape(block) => format!("block {block} is beyond the landscape radius"),
            Self::BeyondDetail(block) => format!("block {block} is beyond the detail radius"),
            Self::Degraded => "at this distance its degrade level has no mesh".into(),
            Self::Occluded(surface) => {
                let occluder = match surface {
                    Some(Surface::Terrain) => "the terrain".into(),
                    Some(Surface::Cell(cell)) => format!("the walls of {}", names.cell(cell)),
                    Some(Surface::Building { block, index }) => names.building(block, index),
                    Some(Surface::Object { object, .. }) => names.object(object),
                    Some(Surface::Portal(portal)) => name(portal),
                    None => "an occluder".into(),
                };
                format!("it is behind {occluder}")
            }
            Self::HostOccluder(id) => format!("it is behind the host's occluder {id}"),
            Self::TooSmall => "at this distance it is too small to see".into(),
            Self::BuildingGone => "at this distance the building that it is in is not drawn".into(),
            Self::BehindWall => "its particles are behind a wall".into(),
            Self::Invisible => "it has no part that shows".into(),
            Self::OutOfView => "it is outside every view".into(),
            Self::PortalsUnused => {
                "every room in the frustum is drawn, so no portal is looked through".into()
            }
            Self::FarLamp => "retail rules keep only the lamps that are nearest the player".into(),
            Self::NoWay => "no chain of portals leads to it".into(),
        }
    }
}
