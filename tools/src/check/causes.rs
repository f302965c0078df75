//! Why something that is in sight is not drawn, and what its author can do.
//!
//! The ray that sees it is followed through the portals. If they lead to a space that lists the thing, a rule of the
//! walk has dropped it, and `World::why` names the rule. If not, the ray went from one space into another where there is
//! no portal, or the thing reaches out of its own.

use framewalk::{Camera, CellId, Hindrance, Location, PortalId, Rules, Subject};

use super::findings::{Findings, Kind};
use super::{CRACK, Level};

/// Halvings of the ray that find where it changed space: to a millimetre in a kilometre.
const BISECTIONS: usize = 20;

/// An interior cell, or `None` for the outdoors.
type Space = Option<CellId>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    /// This room is open where it has no portal.
    Hole(CellId),
    /// This building, or this room that is in none, has no outer shell.
    NoShell(Subject),
    /// This room is bare to the outdoors, though its building has a shell.
    Uncovered(CellId),
    /// This reaches into a space that does not list it.
    Intrudes(Subject, Space),
    /// The ray has got under the land.
    UnderLand,
    /// This portal does not fill its opening.
    SmallPortal(PortalId),
    /// The stab list lacks this cell.
    NotListed(CellId, Option<PortalId>),
    /// This room is not `seen_outside`.
    NoLandscape(Space),
    /// The building's degrade level lacks this portal.
    Degraded(PortalId),
    /// The level is sound, and the walk drops this all the same.
    Dropped(Subject),
}

/// The cause of an omission, and where it is.
pub struct Diagnosis {
    pub cause: Cause,
    place: Location,
    /// What `why` says, if the portals lead to the thing.
    hindrance: Option<Hindrance>,
}

fn space_of(cell: Option<CellId>) -> Space {
    cell.filter(|cell| cell.is_interior())
}

/// `subject` is not drawn, and a ray of `camera` goes from `from` to a point `to` on it.
pub fn diagnose(
    level: &Level<'_>,
    camera: &Camera,
    subject: Subject,
    [from, to]: [Location; 2],
) -> Diagnosis {
    let world = level.world;
    let (start, end) = (from.point(), to.point_in(from.block()).move_towards(from.point(), CRACK / 2.0));
    // The space that the portals lead to, and the one that holds the point.
    let spaces_at = |share: f32| {
        let reached = world.follow_portals(from, start.lerp(end, share));
        [reached.cell(), world.cell_at(reached)].map(space_of)
    };
    let [reached, holder] = spaces_at(1.0);
    let is_listed = match subject {
        Subject::Cell(cell) => reached == Some(cell),
        Subject::Object(object) => world.cells_of(object).any(|cell| space_of(Some(cell)) == reached),
        _ => reached.is_none(),
    };
    if is_listed {
        let why = world.why(camera, subject).ok();
        let (root, hindrance) = why.map_or((None, None), |why| (why.root, why.hidden_by));
        return Diagnosis { cause: cause_in_walk(level, subject, root, hindrance), place: to, hindrance };
    }
    let (mut place, mut spaces) = (to, [reached, holder]);
    if reached != holder {
        let mut shares = [0.0, 1.0];
        for _ in 0..BISECTIONS {
            let middle = (shares[0] + shares[1]) / 2.0;
            let [reached, holder] = spaces_at(middle);
            shares[usize::from(reached != holder)] = middle;
        }
        (place, spaces) =
            (Location::in_block(from.block(), start.lerp(end, shares[1])), spaces_at(shares[1]));
    }
    let cause = match (spaces, subject) {
        ([Some(room), beyond], _) if beyond != Some(room) => Cause::Hole(room),
        ([None, _], _) if level.land_height(place).is_some_and(|land| land > place.point().z + CRACK) => {
            Cause::UnderLand
        }
        ([None, Some(room)], _) | ([None, None], Subject::Cell(room)) => cause_of_bare_room(level, room),
        _ => Cause::Intrudes(subject, reached),
    };
    Diagnosis { cause, place, hindrance: None }
}

fn cause_in_walk(
    level: &Level<'_>,
    subject: Subject,
    root: Option<CellId>,
    hindrance: Option<Hindrance>,
) -> Cause {
    match hindrance {
        Some(Hindrance::NotListed { cell, door }) => Cause::NotListed(cell, door),
        Some(Hindrance::NoLandscape) => Cause::NoLandscape(space_of(root)),
        Some(Hindrance::BuildingDegraded(portal)) => Cause::Degraded(portal),
        Some(Hindrance::PortalOutOfView(portal) | Hindrance::FacesAway(portal))
            if level.world.settings().rules != Rules::Retail =>
        {
            Cause::SmallPortal(portal)
        }
        _ => Cause::Dropped(subject),
    }
}

fn cause_of_bare_room(level: &Level<'_>, room: CellId) -> Cause {
    // The walls of a room that was found from its portals are its outer shell too.
    if level
        .world
        .tables()
        .interior(room)
        .is_some_and(|(block, cell)| block.built.cells.is_partitioned[cell.index()])
    {
        return Cause::Hole(room);
    }
    match building_of(level, room) {
        Some((_, true)) => Cause::Uncovered(room),
        Some((building, false)) => Cause::NoShell(building),
        None => Cause::NoShell(Subject::Cell(room)),
    }
}

/// The building that a room is in, and whether that has a shell.
fn building_of(level: &Level<'_>, room: CellId) -> Option<(Subject, bool)> {
    let (block, cell) = level.world.tables().interior(room)?;
    let index = block.built.cells.building[cell.index()]?;
    let has_shell = !block.built.buildings[index as usize].shell.indices().is_empty();
    Some((Subject::Building { block: block.id(), index }, has_shell))
}

impl Cause {
    /// Whether another line has told of it already.
    pub fn is_told(self, findings: &Findings) -> bool {
        let blames =
            |kinds: &[Kind], room| kinds.iter().any(|&kind| findings.blames(kind, Subject::Cell(room)));
        match self {
            Self::Hole(room) => blames(&[Kind::Opening, Kind::Portal], room),
            Self::Uncovered(room) | Self::NoShell(Subject::Cell(room)) => {
                blames(&[Kind::Uncovered, Kind::Opening, Kind::Portal, Kind::Unreachable], room)
            }
            Self::Intrudes(_, Some(room)) => blames(&[Kind::Ground], room),
            Self::NotListed(cell, _) => blames(&[Kind::Stab], cell),
            Self::UnderLand => findings.warnings.has(Kind::BuriedOpening),
            _ => false,
        }
    }
}

impl Diagnosis {
    /// The cause, and after a semicolon its fix.
    pub fn in_words(&self, level: &Level<'_>) -> String {
        let place = level.spell(self.place.block(), self.place.point());
        let room = |space: Space| {
            space.map_or_else(|| "the outdoors".into(), |cell| level.name(Subject::Cell(cell)))
        };
        let portal = |portal| level.name(Subject::Portal(portal));
        let rule = self.hindrance.map_or_else(|| "no reason".into(), |rule| rule.in_words(level.names));
        match self.cause {
            Cause::Hole(cell) => {
                format!(
                    "{} is open near {place} and has no portal there; close it, or put a portal in it",
                    room(Some(cell))
                )
            }
            Cause::NoShell(owner) => {
                format!(
                    "{} has no outer shell; model the outside of its walls and its roof",
                    level.name(owner)
                )
            }
            Cause::Uncovered(cell) => {
                let building =
                    building_of(level, cell).map(|(building, _)| level.name(building)).unwrap_or_default();
                format!(
                    "the shell of {building} does not cover {} near {place}; close the shell there, or keep the room inside it",
                    room(Some(cell))
                )
            }
            Cause::Intrudes(Subject::Object(_), space) => format!(
                "it reaches into {} at {place}, where it is not listed; move it back, or cut it in two at the wall",
                room(space)
            ),
            Cause::Intrudes(_, space) => {
                format!(
                    "it runs through {} at {place}; cut it away there, or move the two apart",
                    room(space)
                )
            }
            Cause::UnderLand => {
                format!(
                    "the way to it goes under the land near {place}; raise the opening on the way, or the eye"
                )
            }
            Cause::SmallPortal(id) => {
                format!("it is seen past the edge of {}; make that portal fill its opening", portal(id))
            }
            Cause::NotListed(..) => format!("{rule}; add that to visible"),
            Cause::NoLandscape(root) => format!("{} is not seen_outside; set that to true", room(root)),
            Cause::Degraded(_) => {
                format!("{rule}; close the opening in that level's mesh, or give the level the portal")
            }
            Cause::Dropped(_) if level.world.settings().rules == Rules::Retail => format!(
                "retail's rules lose it at {place} ({rule}); simplify the portals on the way, or use --rules modern"
            ),
            Cause::Dropped(_) => {
                format!(
                    "the walk loses it at {place} ({rule}); the level is not at fault, so please report this pose"
                )
            }
        }
    }
}
