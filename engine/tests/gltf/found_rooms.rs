//! Rooms that are found from portals, case by case. `kits` has random houses.

use framewalk::glam::Vec3;
use framewalk::{Camera, Frame, Lighting, World, files};
use serde_json::json;

use crate::builder::{Gltf, y_up};
use crate::shapes::*;
use crate::{Level, assert_says, at};

const IN_HALL: [f32; 3] = [1.0, 2.0, 1.0];
const IN_KITCHEN: [f32; 3] = [5.0, 3.0, 1.0];

#[test]
fn each_piece_is_listed_in_every_space_that_sees_it() {
    let level = cottage().level();
    level.assert_clean();
    assert_eq!(level.ways(), ["hall > kitchen", "hall > outdoors", "house of hall > hall", "kitchen > hall"]);
    assert_eq!(level.spaces_of("table"), ["kitchen"]);
    assert_eq!(level.spaces_of("hall partition"), ["hall", "kitchen"]);
    assert_eq!(level.spaces_of("kitchen end"), ["kitchen", "outdoors"]);
    assert_eq!(level.spaces_of("ground"), ["outdoors"]);
    assert!(level.shows("table", IN_HALL, Vec3::X));
    assert!(!level.shows("table", [6.0, -6.0, 1.0], Vec3::Y));
}

/// A cottage whose boxes are each replaced by what `shape` makes of its corners.
fn cottage_of(shape: impl FnMut([f32; 3], [f32; 3]) -> Vec<Face>) -> Gltf {
    let mut file = Gltf::new();
    add_cottage(&mut file, true, shape, |_| None);
    file.add("table", &cuboid([6.0, 1.5, 0.0], [7.0, 2.5, 1.2]), None);
    file
}

/// A box whose sides are grids of 12 by 12 squares. Each corner is a point from -1 to 1, which `place` moves.
fn gridded(place: impl Fn(Vec3) -> Vec3) -> Vec<Face> {
    let mut faces = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, across, up] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        for (x, y) in (-6..6_i8).flat_map(|x| (-6..6_i8).map(move |y| (x, y))) {
            let corner =
                |(x, y): (i8, i8)| (out + across * f32::from(x) / 6.0) * sign + up * f32::from(y) / 6.0;
            let corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)];
            faces.push(corners.map(|at| place(corner(at) + 0.0).into()).to_vec());
        }
    }
    faces
}

#[track_caller]
fn assert_two_closed_rooms(level: &Level) {
    level.assert_clean();
    assert_eq!([level.world.census().cells, level.file.leaks.len()], [2, 0], "{:?}", level.file.leaks);
    assert_ne!(level.room_at(IN_HALL), level.room_at(IN_KITCHEN));
    assert!(level.shows("table", IN_HALL, Vec3::X));
}

#[test]
fn pieces_with_round_edges_close_a_room() {
    let file = cottage_of(|min, max| {
        let (middle, half) =
            (Vec3::from(min).midpoint(max.into()), (Vec3::from(max) - Vec3::from(min)) / 2.0);
        // The two outer rows of each side bend round an edge of 3 cm.
        gridded(|at| {
            let bend = (at.abs() * 3.0 - 2.0).max(Vec3::ZERO) * at.signum();
            middle + (at * 1.5).clamp(Vec3::NEG_ONE, Vec3::ONE) * (half - 0.03) + bend.normalize() * 0.03
        })
    });
    let level = file.level();
    assert_two_closed_rooms(&level);
    assert!(!level.shows("table", [6.0, -6.0, 1.0], Vec3::Y));
}

#[test]
fn a_room_with_more_cracks_than_a_cell_has_portals_is_seen_through_each() {
    // A screen across the kitchen, with 34 by 34 holes of 1.5 cm, 7 cm apart.
    let mut bars = Vec::new();
    for bar in 0..=34_u8 {
        let from = if bar == 0 { -0.1 } else { 0.2 + f32::from(bar) * 0.07 };
        let to = |end: f32| if bar == 34 { end } else { 0.255 + f32::from(bar) * 0.07 };
        for [left, right, bottom, top] in [[from, to(4.1), -0.1, 3.1], [-0.1, 4.1, from, to(3.1)]] {
            bars.push(vec![[5.5, left, bottom], [5.5, right, bottom], [5.5, right, top], [5.5, left, top]]);
        }
    }
    let mut file = Gltf::new();
    add_cottage(&mut file, false, cuboid, |_| None);
    let screen = file.add("screen", &bars, None);
    file.paint(screen, json!({"doubleSided": true}));
    file.add("shelves", &cuboid([6.0, 0.1, 0.1], [6.1, 3.9, 2.9]), None);
    let level = file.level();
    level.assert_clean();
    assert_ne!(level.room_at(IN_KITCHEN), level.room_at([7.0, 2.0, 1.0]));
    for hole in 0..34 * 34_u16 {
        let [y, z] = [hole % 34, hole / 34].map(|step| 0.2625 + f32::from(step) * 0.07);
        assert!(level.shows("shelves", [5.46, y, z], Vec3::X), "hole {hole}");
    }
}

#[test]
fn a_flat_mesh_that_is_nearly_named_as_a_portal_gets_a_warning() {
    let warnings = |name: &str, faces: &[Face]| {
        let mut file = Gltf::new();
        file.add(name, faces, None);
        file.level().warnings()
    };
    for name in ["south_portal", "south portal", "southPortal", "Portal.south", "south-portal_"] {
        assert_says(&warnings(name, &[door()]), &[name, "name it \"south-portal\""]);
    }
    assert_eq!(warnings("magic portal-prop", &[door()]), "");
    assert_eq!(warnings("stone portal", &cuboid([0.0; 3], [1.0; 3])), "");
}

#[test]
fn a_dungeon_has_no_outdoors() {
    let mut file = Gltf::new();
    add_cottage(&mut file, false, cuboid, |_| None);
    let level = file.level();
    level.assert_clean();
    let census = level.world.census();
    assert_eq!([census.cells, census.buildings, census.portals], [2, 0, 2]);
    assert!(!level.file.blocks[0].has_outdoors());
    assert!(level.shows("kitchen end", IN_HALL, Vec3::X));
    assert!(!level.shows("kitchen end", [1.0, 0.5, 1.0], Vec3::NEG_Y));
}

#[test]
fn a_room_that_leaks_is_one_with_the_next_and_has_its_path() {
    let mut file = cottage();
    let partition = [cuboid([3.85, 0.0, 0.0], [4.15, 1.5, 3.0]), cuboid([3.85, 2.5, 0.0], [4.15, 3.4, 3.0])];
    file.json["nodes"][0]["mesh"] = file.mesh(&partition.concat()).into();
    file.add("lintel", &cuboid([3.85, 1.5, 2.0], [4.15, 2.5, 3.0]), None);
    let level = file.level();
    assert_eq!([IN_HALL, IN_KITCHEN].map(|point| level.room_at(point).unwrap()), ["hall", "hall"]);
    let [leak] = &level.file.leaks[..] else { panic!("{:?}", level.file.leaks) };
    assert_eq!((leak.room.as_str(), leak.into.as_deref()), ("kitchen", Some("hall")));
    let hole = leak.hole.point() - at([4.0, 3.6, 0.0]).point();
    assert!(hole.truncate().length() < 0.4, "{hole}");
}

#[test]
fn a_portal_in_no_opening_is_a_fault() {
    let mut file = cottage();
    file.add("lawn-portal", &[wall([-20.0, 0.0], [-19.0, 0.0])], None);
    file.add("bricked-portal", &[wall([5.0, 4.0], [6.0, 4.0])], None);
    let level = file.level();
    assert_says(&level.faults(), &["\"lawn-portal\": leads nowhere", "\"bricked-portal\": leads nowhere"]);
    assert_eq!([level.file.faults.len(), level.file.leaks.len(), level.world.census().cells], [2, 0, 2]);
}

#[test]
fn a_wall_that_is_beneath_one_room_shows_in_both() {
    let mut file = Gltf::new();
    let rooms =
        ["hall", "kitchen"].map(|name| (name, file.node(json!({"name": format!("{name}-room")}), None)));
    add_cottage(&mut file, true, cuboid, |piece| {
        Some(rooms.iter().find(|(name, _)| piece.starts_with(name))?.1)
    });
    let level = file.level();
    level.assert_clean();
    assert_eq!([IN_HALL, IN_KITCHEN].map(|point| level.room_at(point).unwrap()), ["hall", "kitchen"]);
    assert_eq!(level.spaces_of("hall partition"), ["hall", "kitchen"]);
    assert!(level.shows("hall partition", [6.0, 3.5, 1.0], Vec3::new(-1.0, 1.0, 0.0)));
}

#[test]
fn a_table_with_no_parent_belongs_to_the_marked_room_that_it_stands_in() {
    let mut file = two_rooms(&[door()]);
    file.add("table", &cuboid([6.0, 1.5, 0.0], [7.0, 2.5, 1.2]), None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), JOINED);
    assert_eq!(level.spaces_of("table"), ["kitchen"]);
    assert!(level.shows("table", IN_HALL, Vec3::X));
}

#[test]
fn a_name_applies_to_the_unnamed_child_that_holds_its_mesh() {
    let mut file = cottage();
    let wanted = file.level();
    for node in 0..file.json["nodes"].as_array().unwrap().len() {
        if let Some(mesh) = file.json["nodes"][node].as_object_mut().unwrap().remove("mesh") {
            file.node(json!({"mesh": mesh}), Some(node));
        }
    }
    let level = file.level();
    level.assert_clean();
    assert_eq!((&level.file.names, level.ways()), (&wanted.file.names, wanted.ways()));
    assert_eq!(level.world.markers(at(IN_HALL).block()).count(), 0);
}

#[test]
fn a_lamp_lights_its_room_and_through_the_doorway() {
    let mut file = cottage();
    file.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 5000}]}});
    let light = json!({"KHR_lights_punctual": {"light": 0}});
    file.node(json!({"translation": y_up([6.0, 2.0, 1.7]), "extensions": light}), None);
    file.add("lampshade", &cuboid([5.9, 1.9, 1.6], [6.1, 2.1, 1.8]), None);
    let (level, mut frame, mut lighting) = (file.level(), Frame::new(), Lighting::default());
    level.world.walk(&Camera::new(at(IN_HALL), Vec3::X, [64, 48]), &mut frame).unwrap();
    level.world.lighting(&frame, &mut lighting);
    let is_lit = |point: [f32; 3]| {
        let cell = lighting.cell(level.world.cell_at(at(point))).unwrap();
        lighting.lamplight(cell, at(point).point(), Vec3::Z) != Vec3::ZERO
    };
    assert_eq!([[5.0, 3.5, 0.01], [3.0, 2.0, 0.01], [3.0, 3.5, 0.01]].map(is_lit), [true, true, false]);
}

#[test]
fn rooms_doors_and_markers_survive_a_world_file() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house/house.glb");
    let level = Level::new(framewalk::gltf::read(path).unwrap());
    level.assert_clean();
    assert_eq!([level.world.census().cells, level.file.leaks.len()], [6, 0]);
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("house.world.json");
    files::write_world(&path, &level.world, &level.file.names).unwrap();
    let (read, mut world) = (files::read_world(&path).unwrap(), World::new(level.world.settings().clone()));
    assert_eq!(read.names, level.file.names);
    read.blocks.into_iter().for_each(|block| world.insert_block(block));

    let block = at(IN_HALL).block();
    let [before, after] = [&level.world, &world].map(|world| {
        let doors: Vec<_> = world.doors(block).map(|door| (door.leaf, door.angle, door.portal)).collect();
        let open: Vec<_> = world.portals(block).map(|portal| portal.open).collect();
        let lists: Vec<Vec<_>> =
            level.file.names.objects.keys().map(|&id| world.cells_of(id).collect()).collect();
        let spawn = world.marker("spawn").unwrap();
        (doors, open, lists, spawn.place.location, spawn.extras.map(String::from))
    });
    assert_eq!(before.0.len(), 5);
    assert_eq!(before, after);
}
