//! Parsing a whole folder, and the known values of retail's files.

use std::f32::consts::FRAC_1_SQRT_2;

use framewalk::dat::Audit;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BlockId, Transform};

use crate::assert_says;
use crate::homestead::*;
use crate::writer::*;

fn audit(records: &Records) -> Audit {
    records.open().audit(|_, _| ()).unwrap()
}

#[test]
fn every_record_of_a_known_kind_is_parsed_and_the_rest_are_counted() {
    let mut records = homestead();
    let known = records.cell.len() + records.portal.len();
    records.asset(0x0A00_0001, filler(5)).asset(0xFFFF_0001, filler(5)).cell.insert(0xFFFF_0001, filler(5));
    let mut steps = Vec::new();
    let audit = records.open().audit(|done, all| steps.push((done, all))).unwrap();
    assert_eq!((audit.sound, audit.skipped, audit.compared, audit.faults), (known, 3, 0, Vec::new()));
    assert_eq!(steps, (1..=known + 3).map(|done| (done, known + 3)).collect::<Vec<_>>());
}

#[test]
fn a_record_with_a_byte_too_many_is_a_fault_whatever_its_kind() {
    let mut records = homestead();
    records.cell.values_mut().chain(records.portal.values_mut()).for_each(|payload| payload.push(0));
    let (audit, ids) = (audit(&records), records.cell.keys().chain(records.portal.keys()));
    assert_eq!((audit.sound, audit.faults.len()), (0, ids.clone().count()));
    for (fault, id) in audit.faults.iter().zip(ids) {
        assert_says(fault, &[&format!("{id:#010X}"), "after its last field"]);
    }
}

fn add_known_land(records: &mut Records) {
    let mut ground = Ground { words: [terrain_word(0, 13, 9); 81], ..Ground::BARE };
    for (vertex, height) in [(0, 120), (1, 139), (40, 93), (80, 110)] {
        ground.heights[vertex] = height;
    }
    let building = Building {
        shell: Placed::at(0x0100_11A9, [174.003, 17.634, 70.0]),
        portals: vec![([3, 0x104, 1], (0x100..=0x104).collect())],
    };
    let rotation = Quat::from_xyzw(0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2);
    let dungeon = EnvCell {
        surfaces: vec![PLASTER; 6],
        environment: 0x2E6,
        key: 2,
        frame: Transform { position: vec3(0.0, -40.0, -12.0), rotation },
        portals: vec![[2, 3, 0x104, 3], [3, 4, 0x101, 1], [1, 5, 0x103, 2]],
        visible: vec![HALL; 20],
        ..hall()
    };
    let furnished = EnvCell {
        surfaces: vec![PLASTER; 16],
        environment: 0x3B2,
        key: 13,
        frame: Transform::at(vec3(85.5, 109.5, 12.0)),
        visible: vec![HALL; 13],
        statics: vec![Placed::at(0x0200_033F, [77.0, 118.0, 12.0]); 4],
        ..hall()
    };
    let block = BlockId::from_bits;
    records
        .land(block(0x9AB1), GROUND, ground)
        .land(block(0x1455), INFO, Info { cell_count: 5, buildings: vec![building], ..Info::default() })
        .land(block(0x5262), INFO, Info { cell_count: 74, has_housing: true, ..Info::default() })
        .land(block(0x0002), 0x102, dungeon)
        .land(block(0x7D64), 0x10D, furnished);
}

fn add_known_assets(records: &mut Records) {
    let plane = |d: f32| [0.0, 0.0, 1.0, d];
    let shape = CellStruct {
        vertices: vec![vec3(4.0, -0.6, 1.8); 8],
        cell_tree: cell_tree(&[plane(-1.8)]),
        physics_tree: bytes![tag(b"BPnN"), plane(1.8), physics_leaf(1.0), physics_leaf(1.0), [0; 4]],
        drawing_tree: Some(drawing_node(b"BPIn", plane(-1.8), &[leaf()])),
        ..room(0, &[])
    };
    let setup =
        Setup { parts: vec![0x0100_3769; 5], scales: Some(vec![Vec3::splat(0.532); 5]), ..Setup::default() };
    let (near, far) = ((0x0100_3769, 1, [10.0, 25.0, 50.0]), (0x0100_376E, 1, [25.0, 50.0, 100.0]));
    let plant = SceneObject::at(0x0200_0247, [0.0; 2]);
    let plant = SceneObject { frequency: 0.352, displacement: [7.38, 7.02], scale: [0.7, 1.5], ..plant };
    let creature = SceneObject { is_server_owned: true, ..SceneObject::at(0, [0.0; 2]) };
    records
        .asset(0x0D00_062E, list(&[shape]))
        .asset(0x0100_05E8, GfxObj { drawing_tree: polygon_node(0.126_001), ..GfxObj::square(0x0800_01B8) })
        .asset(0x0200_0240, setup)
        .asset(0x1100_0000, ladder(&[near, far, far, far]))
        .asset(0x0800_0DCB, bytes![2, 0x0500_1A9A, 0, 0.0, 0.0, 0.800_781])
        .asset(0x0800_0219, solid_surface(0xFF6F_3916, 0.0))
        .asset(0x0500_330D, surface_texture(&[0x0600_74CD]))
        .asset(0x0600_74CD, texel([0; 3]))
        .asset(0x0600_7364, image([512, 512], 101, &vec![0; 524_288], Some(0x0400_007E)))
        .asset(0x1200_0074, list(&[plant, plant, creature]));
}

/// Records with the known values, and as many in the portal file as retail has.
fn like_retail() -> Records {
    let mut records = homestead();
    add_known_land(&mut records);
    add_known_assets(&mut records);
    let sounds = (0x0A00_0000..).take(79_694 - records.portal.len());
    records.portal.extend(sounds.map(|id| (id, Vec::new())));
    records
}

#[test]
fn files_with_retails_counts_and_values_pass() {
    let mut records = like_retail();
    let landcells =
        (0..).map(|count: u32| (count / 64) << 16 | (1 + count % 64)).take(805_348 - records.cell.len());
    records.cell.extend(landcells.map(|id| (id, Vec::new())));
    let audit = audit(&records);
    assert_eq!((audit.compared, audit.faults), (18, Vec::new()));
}

#[test]
fn a_count_or_value_that_differs_from_retails_is_a_fault() {
    let mut records = like_retail();
    records.asset(0x0800_0219, solid_surface(0xFF16_396F, 0.0)).cell.remove(&0x5262_FFFE);
    let faults = audit(&records).faults;
    assert_eq!(faults.len(), 3, "{faults:#?}");
    assert_says(&faults[0], &["client_cell_1.dat", "has 8 records", "805348"]);
    assert_says(&faults[1], &["landblock info 0x5262FFFE", "is missing"]);
    assert_says(&faults[2], &["Surface 0x08000219", "[16, 39, 6F, FF]", "[6F, 39, 16, FF]"]);
}
