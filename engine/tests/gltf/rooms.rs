//! What the names of nodes make: rooms, bounds, props, buildings and outdoor objects.

use framewalk::glam::Vec3;
use framewalk::{Blend, Camera, Frame, Op, Rules, Settings, Subject};
use serde_json::json;

use crate::assert_says;
use crate::builder::{Gltf, y_up};
use crate::shapes::*;

#[test]
fn a_file_with_no_such_names_is_simply_drawn() {
    let level = Gltf::triangle().level();
    level.assert_clean();
    let census = level.world.census();
    assert_eq!([census.cells, census.buildings, census.objects], [0, 0, 1]);
    assert!(level.shows("thing", [0.0, -5.0, 2.0], Vec3::Y));
    assert!(!level.shows("thing", [0.0, -5.0, 2.0], Vec3::NEG_Y));
}

#[test]
fn a_room_is_a_cell_of_the_meshes_beneath_it() {
    let mut file = Gltf::new();
    let room = file.node(json!({"name": "hall-room", "translation": y_up([10.0, 0.0, 0.0])}), None);
    let group = file.node(json!({"name": "walls"}), Some(room));
    for face in hall() {
        file.add("Plane", &[face], Some(group));
    }
    file.add("door-portal", &[door()], Some(room));
    file.add("kitchen-room", &shell(&rectangle([14.0, 0.0], [18.0, 4.0]), &[WEST]), None);
    let level = file.level();
    level.assert_clean();
    let census = level.world.census();
    assert_eq!([census.cells, census.objects, census.triangles], [2, 0, 20]);
    assert_eq!(level.room_at([12.0, 2.0, 1.0]).unwrap(), "hall");
    assert_eq!(level.room_at([2.0, 2.0, 1.0]), None);
}

#[test]
fn letter_case_and_blenders_counters_do_not_matter() {
    let mut file = Gltf::new();
    file.add("Hall-ROOM", &hall(), None);
    let room = file.add("Küche 2-Room.001", &kitchen(), None);
    file.add("door-Portal.012", &[door()], None);
    file.add("pot-PROP.001.002", &trinket(6.0, 2.0), Some(room));
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["Hall > Küche 2.001", "Küche 2.001 > Hall"]);
    for name in ["POT.001.002", "pot", "pot-prop"] {
        assert!(matches!(level.file.names.find(name)[..], [Subject::Object(_)]), "{name}");
    }
}

#[test]
fn an_ending_counts_only_at_the_end_and_after_a_hyphen() {
    let mut file = Gltf::new();
    for name in ["mushroom", "dining-room-chair", "portal", "é"] {
        file.add(name, &trinket(0.0, 0.0), None);
    }
    let census = file.level().world.census();
    assert_eq!([census.cells, census.portals, census.objects], [0, 0, 4]);
}

#[test]
fn a_prop_and_what_is_beneath_it_are_objects_of_their_room() {
    let mut file = two_rooms(&[door()]);
    let table = file.add("table-prop", &trinket(6.0, 2.0), Some(KITCHEN));
    file.add("leg", &trinket(6.5, 2.0), Some(table));
    let level = file.level();
    let [Subject::Cell(kitchen)] = level.file.names.find("kitchen")[..] else { panic!("no kitchen") };
    assert_eq!(level.objects().map(|object| object.cell).collect::<Vec<_>>(), [Some(kitchen.number()); 2]);
    assert_eq!(level.file.names.find("table").len(), 2);
    assert!(level.shows("table", [1.0, 2.0, 1.5], Vec3::X));
    assert!(!level.shows("table", [1.0, 2.0, 1.5], Vec3::NEG_X));
}

#[test]
fn a_bound_gives_the_volume_and_is_not_drawn() {
    let solid = shell(&rectangle([0.0, 0.0], [4.0, 4.0]), &[]);
    for faces in [flipped(&solid), solid] {
        let mut file = Gltf::new();
        let yard = file.add("yard-room", &[floor(&rectangle([-5.0, 0.0], [4.0, 9.0]), 0.0)], None);
        file.add("kitchen-room", &kitchen(), None);
        file.add("door-portal", &[door()], None);
        file.add("yard-bound", &faces, Some(yard));
        let level = file.level();
        level.assert_clean();
        assert_eq!(level.world.census().triangles, 2 + 10);
        assert_eq!(level.room_at([2.0, 2.0, 2.5]).unwrap(), "yard");
        assert_eq!(level.room_at([2.0, 6.0, 1.0]), None);
    }
}

/// Round the north-east quarter of a square of 8 m.
const ELL: [[f32; 2]; 6] = [[4.0, 4.0], [4.0, 8.0], [0.0, 8.0], [0.0, 0.0], [8.0, 0.0], [8.0, 4.0]];

#[test]
fn a_concave_bound_is_a_fault_and_a_stray_one_a_warning() {
    let mut file = Gltf::new();
    let room = file.add("hall-room", &shell(&ELL, &[4]), None);
    file.add("kitchen-room", &shell(&rectangle([8.0, 0.0], [12.0, 4.0]), &[WEST]), None);
    file.add("door-portal", &[wall([8.0, 0.0], [8.0, 4.0])], None);
    file.add("hall-bound", &shell(&ELL, &[]), Some(room));
    file.add("stray-bound", &hall(), None);
    let level = file.level();
    assert_says(&level.faults(), &["room \"hall\"", "not a convex solid"]);
    assert_says(&level.warnings(), &["stray-bound", "beneath its room"]);
    assert_eq!(level.room_at([7.0, 1.0, 1.0]).unwrap(), "hall");
}

#[test]
fn a_room_need_not_be_convex() {
    let mut file = Gltf::new();
    file.add("hall-room", &shell(&ELL, &[0]), None);
    file.add("nook-room", &shell(&rectangle([4.0, 4.0], [8.0, 8.0]), &[WEST]), None);
    file.add("door-portal", &[wall(ELL[0], ELL[1])], None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["hall > nook", "nook > hall"]);
    for (x, y, room) in [(1.0, 1.0, "hall"), (7.0, 3.9, "hall"), (3.9, 7.0, "hall"), (4.1, 4.1, "nook")] {
        assert_eq!(level.room_at([x, y, 1.0]).unwrap(), room, "at {x}, {y}");
    }
}

#[test]
fn a_room_that_faces_outward_is_turned_in() {
    let mut file = Gltf::new();
    file.add("hall-room", &hall(), None);
    file.add("kitchen-room", &flipped(&kitchen()), None);
    file.add("door-portal", &[door()], None);
    let level = file.level();
    assert_eq!(level.ways(), JOINED);
    assert_says(&level.warnings(), &["room \"kitchen\"", "point outward"]);
    assert_eq!(level.file.warnings.len(), 1);
    for shell in level.file.blocks[0].cells.shell.iter().flatten() {
        let middle = shell.bounds().center();
        assert!(shell.triangles().all(|(corners, _)| crate::area(corners).dot(middle - corners[0]) > 0.0));
    }
    assert_eq!(level.room_at([6.0, 2.0, 1.0]).unwrap(), "kitchen");

    file.paint(KITCHEN, json!({"doubleSided": true}));
    file.level().assert_clean();
}

#[test]
fn the_two_sides_of_a_wall_of_no_thickness_show_only_their_fronts() {
    let mut file = two_rooms(&[door()]);
    let larder = file.add("larder-room", &shell(&rectangle([0.0, 4.0], [4.0, 8.0]), &[]), None);
    [HALL, larder].into_iter().for_each(|room| file.paint(room, json!({"doubleSided": true})));
    let level = file.level();
    let one_sided = level.file.blocks[0]
        .cells
        .shell
        .iter()
        .flatten()
        .map(|shell| shell.triangles().filter(|(_, material)| !material.two_sided).count());
    assert_eq!(one_sided.collect::<Vec<_>>(), [2, 10, 2]);
}

#[test]
fn blended_faces_of_a_shell_become_an_object() {
    let mut file = two_rooms(&[door()]);
    let glass = file.add("glass", &[wall([6.0, 1.0], [6.0, 2.0])], Some(KITCHEN));
    file.paint(glass, json!({"alphaMode": "BLEND"}));
    let level = file.level();
    let shells = level.file.blocks[0].cells.shell.iter().flatten();
    assert!(shells.flat_map(|shell| shell.materials()).all(|material| material.blend == Blend::Opaque));
    assert_eq!(level.triangles().len(), 2);
    assert!(level.shows("kitchen (blended faces)", [1.0, 2.0, 1.5], Vec3::X));
}

#[test]
fn a_building_is_looked_into_and_out_of() {
    let mut file = Gltf::new();
    add_inn(&mut file, 0.0);
    file.add("well", &trinket(2.0, -6.0), None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["bar > outdoors", "inn > bar"]);
    assert!(level.shows("bar", [2.0, -5.0, 1.5], Vec3::Y));
    assert!(!level.shows("bar", [2.0, 9.0, 1.5], Vec3::NEG_Y));
    assert!(level.shows("well", [2.0, 2.0, 1.5], Vec3::NEG_Y));
    assert!(!level.shows("well", [2.0, 2.0, 1.5], Vec3::Y));
    assert!(level.objects().all(|well| well.cell.is_none()));
}

#[test]
fn a_doorway_is_punched_only_if_something_outdoors_runs_through_the_rooms() {
    for (height, runs_through) in [(-0.1, false), (0.0, true), (1.0, true), (3.5, false)] {
        let mut file = Gltf::new();
        add_inn(&mut file, 0.0);
        file.add("ground", &[floor(&rectangle([-50.0, -50.0], [50.0, 50.0]), height)], None);
        let (mut level, mut frame) = (file.level(), Frame::new());
        level.world.set_settings(level.file.widen(Settings::new(Rules::Retail)));
        level.world.walk(&Camera::new(crate::at([2.0, -5.0, 1.5]), Vec3::Y, [64, 48]), &mut frame).unwrap();
        let is_punched = frame.commands().iter().any(|command| matches!(command.op(), Op::Punch(_)));
        assert_eq!(is_punched, runs_through, "{height}");
        assert_eq!(level.warnings().contains("room \"bar\": \"ground\" runs through it"), runs_through);
    }
}

#[test]
fn a_room_that_opens_outdoors_gets_a_building_with_no_shell() {
    let mut file = Gltf::new();
    file.add("hall-room", &hall(), None);
    file.add("door-portal", &[door()], None);
    file.add("ground", &[floor(&rectangle([-20.0, -20.0], [20.0, 20.0]), -0.1)], None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["hall > hall", "hall > outdoors"]);
    assert_eq!(level.file.blocks[0].buildings[0].shell.triangles().count(), 0);
    assert!(level.shows("hall", [9.0, 2.0, 1.5], Vec3::NEG_X));
}

#[test]
fn a_large_level_spreads_over_blocks() {
    let (mut file, sites) = (Gltf::new(), [-900.0, 82.0, 1500.0]);
    for x in sites {
        add_inn(&mut file, x);
    }
    file.add("ground", &[floor(&rectangle([-2000.0, -500.0], [2000.0, 500.0]), -0.1)], None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.file.blocks.iter().filter(|block| !block.buildings.is_empty()).count(), 3);
    assert_eq!(level.triangles().into_iter().map(crate::area).sum::<Vec3>().z.round(), 4e6);
    // The second inn stands astride the edge of a block.
    for x in sites.into_iter().flat_map(|x| [x + 1.0, x + 3.0]) {
        assert_eq!(level.room_at([x, 2.0, 1.0]).as_deref(), Some("bar"), "at {x}");
        assert!(level.shows("bar", [x, -5.0, 1.5], Vec3::Y), "at {x}");
        assert!(level.shows("ground", [x, 2.0, 1.5], Vec3::NEG_Y), "at {x}");
    }
}

#[test]
fn a_dungeon_may_be_longer_than_a_block() {
    let mut file = Gltf::new();
    for number in 0..20 {
        let (west, east) = (number as f32 * 40.0, (number + 1) as f32 * 40.0);
        let open: Vec<_> =
            (number > 0).then_some(WEST).into_iter().chain((number < 19).then_some(EAST)).collect();
        file.add(&format!("{number}-room"), &shell(&rectangle([west, 0.0], [east, 4.0]), &open), None);
        if number > 0 {
            file.add("arch-portal", &[wall([west, 0.0], [west, 4.0])], None);
        }
    }
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways().len(), 38);
    assert_eq!(level.room_at([5.0, 2.0, 1.0]).as_deref(), Some("0"));
    assert_eq!(level.room_at([795.0, 2.0, 1.0]).as_deref(), Some("19"));
    assert!(level.shows("3", [5.0, 2.0, 1.5], Vec3::X));
}
