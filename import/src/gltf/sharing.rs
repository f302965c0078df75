//! Whether the shells that an author has marked can be drawn as shells.
//!
//! A shell is drawn only with its own room. A thick wall has one parent and faces two spaces, so a level that has one
//! is laid out by its found rooms, under the names that its author gave.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use framewalk_walk::Aabb;
use framewalk_walk::rays::Tree;
use framewalk_walk::rooms::{FoundRooms, Sides};
use glam::{Affine3A, Vec3};

use super::geometry::Geometry;
use super::level::{Level, Placed};
use super::portal_shape::PortalShape;

/// How far before a face the space that sees it is looked up, in metres.
const STEP: f32 = 0.003;
/// The sides of a doorway may belong to either room. They are the faces within this many metres of a portal.
const DOORWAY_DEPTH: f32 = 0.5;
/// Less than this area, in square metres, is a stray face and no wall.
const LEAST_AREA: f32 = 0.5;
/// A mesh that extends this many metres past a room on all four sides is a ground.
const GROUND_MARGIN: f32 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Room(usize),
    Building,
    /// A mesh under neither that another space sees too.
    Nobody,
}

/// A found room, or `None` for the outdoors.
type Space = Option<usize>;

struct Survey<'a> {
    found: &'a FoundRooms,
    doorways: Tree<()>,
}

impl Survey<'_> {
    /// Each opaque triangle's area, once for each side that shows: with the space there, and whether that is its front.
    fn sides(&self, geometry: &Geometry, affine: Affine3A) -> impl Iterator<Item = (Space, f32, bool)> {
        let opaque =
            geometry.triangles().filter_map(|(corners, material)| Some((corners, Sides::of(material)?)));
        opaque.flat_map(move |(corners, sides)| {
            let [a, b, c] = corners.map(|corner| affine.transform_point3(corner));
            let (middle, area) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
            let is_doorway = self.doorways.meeting(Aabb::around([a, b, c])).next().is_some()
                && [a, b, c].into_iter().all(|at| self.doorways.meeting(Aabb::around([at])).next().is_some());
            let shown = [true, false]
                .into_iter()
                .filter(move |&is_front| !is_doorway && (is_front || sides == Sides::Both));
            shown.filter_map(move |is_front| {
                let point = middle + area.normalize_or_zero() * if is_front { STEP } else { -STEP };
                (!self.found.is_solid(point)).then(|| (self.found.room_at(point), area.length(), is_front))
            })
        })
    }

    fn is_ground_of(&self, hull: Aabb, room: usize) -> bool {
        self.found.bounds(room).is_some_and(|own| {
            (own.min - hull.min).min(hull.max - own.max).truncate().min_element() >= GROUND_MARGIN
        })
    }
}

/// Whether some wall is seen from a space that would not draw it. Each found room gets the name of the marked room
/// that has most of its walls.
pub fn has_shared_walls(level: &Level<'_>, portals: &[PortalShape], found: &mut FoundRooms) -> bool {
    let doorway = |portal: &PortalShape| {
        let Aabb { min, max } = Aabb::around(portal.polygon.iter().copied());
        let reach = portal.plane.normal.abs() * DOORWAY_DEPTH + 0.05;
        (Aabb { min: min - reach, max: max + reach }, ())
    };
    let survey = Survey { found, doorways: Tree::new(portals.iter().map(doorway).collect()) };
    let mut areas: BTreeMap<(Space, Owner), f32> = BTreeMap::new();
    let rooms = level.rooms.iter().enumerate().map(|(index, room)| (Owner::Room(index), room));
    for (owner, enclosure) in rooms.chain(level.buildings.iter().map(|building| (Owner::Building, building)))
    {
        // A two-sided shell shows its back outdoors unless a building hides it, which is for `check` to say.
        for (space, area, _) in
            survey.sides(&enclosure.shell, Affine3A::IDENTITY).filter(|side| side.0.is_some() || side.2)
        {
            *areas.entry((space, owner)).or_default() += area;
        }
    }
    let mut boxes = HashMap::new();
    for Placed { geometry, affine, .. } in level.objects.iter().filter(|piece| !piece.is_prop) {
        let hull =
            boxes.entry(Rc::as_ptr(geometry)).or_insert_with(|| geometry.bounds()).transformed(*affine);
        let near = found.spaces_of_box(hull);
        if near.rooms.len() + usize::from(near.outdoors) < 2 {
            continue;
        }
        let mut own: BTreeMap<Space, f32> = BTreeMap::new();
        survey.sides(geometry, *affine).for_each(|(space, area, _)| *own.entry(space).or_default() += area);
        for (&space, area) in own.iter().filter(|_| own.len() > 1) {
            if space.is_some_and(|room| !survey.is_ground_of(hull, room)) {
                *areas.entry((space, Owner::Nobody)).or_default() += area;
            }
        }
    }

    let owners: Vec<_> = (0..found.room_count()).map(|room| owner_of(level, found, &areas, room)).collect();
    let mut is_found = vec![false; level.rooms.len()];
    for (room, owner) in owners.iter().enumerate().filter_map(|(room, owner)| Some((room, (*owner)?))) {
        // The largest space of a marked room is usually the first. Another is a doorway between twins, or a closet.
        let name = &level.rooms[owner].name;
        found.rename(room, if is_found[owner] { format!("{name} {}", room + 1) } else { name.clone() });
        is_found[owner] = true;
    }
    let is_astray = |&(space, owner): &(Space, Owner)| match (space, owner) {
        // Marked rooms that leak into one another are found as one, which says nothing of their walls.
        (Some(room), Owner::Room(owner)) => owners[room] != Some(owner) && is_found[owner],
        // A building's own hollow is no room of the author's.
        (Some(room), Owner::Building) => owners[room].is_some(),
        (Some(_), Owner::Nobody) => true,
        (None, Owner::Room(owner)) => is_found[owner] && level.has_outdoors(),
        (None, _) => false,
    };
    areas.iter().any(|(key, &area)| area >= LEAST_AREA && is_astray(key))
}

/// The marked room that a found one is. It has the most floor and wall there, of those whose middles are in it if any is.
fn owner_of(
    level: &Level<'_>,
    found: &FoundRooms,
    areas: &BTreeMap<(Space, Owner), f32>,
    room: usize,
) -> Option<usize> {
    let own = areas.range((Some(room), Owner::Room(0))..(Some(room), Owner::Building));
    let rooms = own.filter_map(
        |(&(_, owner), &area)| if let Owner::Room(owner) = owner { Some((owner, area)) } else { None },
    );
    let is_centred = |owner: usize| {
        let middle: Vec3 = level.rooms[owner].shell.bounds().center();
        found.room_at(middle) == Some(room)
    };
    rooms.map(|(owner, area)| (is_centred(owner), area.to_bits(), owner)).max().map(|(.., owner)| owner)
}
