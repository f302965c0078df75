//! From what a person types to the things that it names.

use super::{Names, printable, without_counters, without_ending};
use crate::{BlockId, LampId, ObjectId, PortalId, Subject};

/// Tells the subjects of one kind.
type Kind = fn(&Subject) -> bool;

const CELL: Kind = |subject| matches!(subject, Subject::Cell(_));
const OBJECT: Kind = |subject| matches!(subject, Subject::Object(_));
const PORTAL: Kind = |subject| matches!(subject, Subject::Portal(_));
const BUILDING: Kind = |subject| matches!(subject, Subject::Building { .. });
const LAMP: Kind = |subject| matches!(subject, Subject::Lamp(_));
const ANY: Kind = |_| true;

/// The endings that mark a level's objects.
const ENDINGS: [(&str, Kind); 5] =
    [("-room", CELL), ("-prop", OBJECT), ("-door", OBJECT), ("-portal", PORTAL), ("-building", BUILDING)];

impl Names {
    /// All that `text` names: a name of the level's, or anything that [`subject`](Self::subject) spells. An id needs no
    /// word before it if it is a cell's (`A9B40170`) or an object's (`A9B4:17`), and may be of something that the world
    /// lacks.
    ///
    /// Letter case, Blender's `.001` and an ending such as `-room` count only where they tell two things apart.
    pub fn find(&self, text: &str) -> Vec<Subject> {
        let text = text.trim();
        let named = self.named(text);
        if !named.is_empty() {
            return named;
        }
        let (word, rest) = text.split_once(' ').map_or(("", text), |(word, rest)| (word, rest.trim()));
        let of_kind = |kind: Kind, by_id: Option<Subject>| {
            let named = narrowed(self.named(&unquoted(rest)), kind);
            if named.is_empty() { by_id.into_iter().collect() } else { named }
        };
        let cell = rest.parse().ok().map(Subject::Cell);
        let object = indexed(rest).map(|(block, index)| Subject::Object(ObjectId::Static { block, index }));
        match word.to_lowercase().as_str() {
            "" => cell.or(object).into_iter().collect(),
            "cell" | "landcell" | "room" => of_kind(CELL, cell),
            "object" | "prop" | "door" => of_kind(OBJECT, object),
            "building" => {
                of_kind(BUILDING, indexed(rest).map(|(block, index)| Subject::Building { block, index }))
            }
            "lamp" | "light" => of_kind(
                LAMP,
                indexed(rest).map(|(block, index)| Subject::Lamp(LampId::Static { block, index })),
            ),
            "portal" => self.numbered_portals(rest).unwrap_or_else(|| of_kind(PORTAL, None)),
            "node" => of_kind(ANY, None),
            _ => {
                let block = text.strip_prefix("the terrain of block ").and_then(|block| block.parse().ok());
                block.map(Subject::Terrain).into_iter().collect()
            }
        }
    }

    /// The things whose own names are most like `name`.
    fn named(&self, name: &str) -> Vec<Subject> {
        let cells = self.cells.iter().map(|(&id, own)| (Subject::Cell(id), own));
        let objects = self.objects.iter().map(|(&id, own)| (Subject::Object(id), own));
        let buildings =
            self.buildings.iter().map(|(&(block, index), own)| (Subject::Building { block, index }, own));
        let portals = self.portals.iter().map(|(&id, own)| (Subject::Portal(id), own));
        let lamps = self.lamps.iter().map(|(&id, own)| (Subject::Lamp(id), own));
        let all = cells.chain(objects).chain(buildings).chain(portals).chain(lamps);

        let (wanted, kind) = (spellings(name), split_ending(name).1);
        // Each form with the same, and a stem with a whole name too: `front-door` is the stem of `front-door-portal`.
        let pairs = [(0, 0), (1, 1), (2, 0), (3, 1), (2, 2), (3, 3), (4, 4), (5, 4), (5, 5)];
        let likeness = |own: &str| {
            let own = spellings(own);
            pairs.iter().position(|&(form, wanted_form)| own[form] == wanted[wanted_form])
        };
        let alike: Vec<_> = all.filter_map(|(subject, own)| Some((likeness(own)?, subject))).collect();
        let best = alike.iter().map(|&(likeness, _)| likeness).min();
        narrowed(
            alike.into_iter().filter(|&(likeness, _)| Some(likeness) == best).map(|(_, it)| it).collect(),
            kind,
        )
    }

    /// From `2 of kitchen`, which may end in the opening's name in brackets.
    fn numbered_portals(&self, text: &str) -> Option<Vec<Subject>> {
        let (index, owner) = text.split_once(" of ")?;
        let index = index.parse().ok()?;
        // A name may have brackets of its own, so each is tried as the start of the opening's.
        let ends = owner.rmatch_indices(" (").map(|(end, _)| end);
        [owner.len()].into_iter().chain(ends).find_map(|end| {
            let portals = self.find(&owner[..end]).into_iter().filter_map(|owner| match owner {
                Subject::Cell(cell) => Some(PortalId::Cell { cell, index }),
                Subject::Building { block, index: building } => {
                    Some(PortalId::Building { block, building, index })
                }
                _ => None,
            });
            let mut portals: Vec<_> = portals.map(Subject::Portal).collect();
            // A room and a building may share a name, and the opening's then tells their portals apart.
            let is_spelled_so = |&portal: &Subject| self.subject(portal).ends_with(text);
            if portals.iter().any(is_spelled_so) {
                portals.retain(is_spelled_so);
            }
            (!portals.is_empty()).then_some(portals)
        })
    }
}

/// Those of a kind, or all if none is.
fn narrowed(mut subjects: Vec<Subject>, kind: Kind) -> Vec<Subject> {
    if subjects.iter().any(kind) {
        subjects.retain(kind);
    }
    subjects
}

/// A name, and then its stem without the ending, each as it is and in lower case. Last, both of those without counters.
fn spellings(name: &str) -> [String; 6] {
    let name = printable(name.trim());
    let stem = split_ending(&name).0;
    let (lower, lower_stem) = (name.to_lowercase(), stem.to_lowercase());
    let [loose, loose_stem] = [&lower, &lower_stem].map(|name| without_counters(name).to_owned());
    [name, lower, stem, lower_stem, loose, loose_stem]
}

/// A name without its ending, and the kind that this marks.
fn split_ending(name: &str) -> (String, Kind) {
    let split = ENDINGS.into_iter().find_map(|(ending, kind)| Some((without_ending(name, ending)?, kind)));
    split.unwrap_or_else(|| (name.into(), ANY))
}

/// From `A9B4:17`.
fn indexed(text: &str) -> Option<(BlockId, u32)> {
    let (block, index) = text.split_once(':')?;
    Some((block.parse().ok()?, index.trim().parse().ok()?))
}

/// A name as an importer's messages quote it, without the quotes.
fn unquoted(text: &str) -> String {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| text.into(), |inner| inner.replace("\\\"", "\"").replace("\\\\", "\\"))
}
