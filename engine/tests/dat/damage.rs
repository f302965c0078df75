//! Records that are missing, damaged or absurdly large.

use framewalk::Transform;
use framewalk::glam::{Quat, Vec3};

use crate::homestead::*;
use crate::writer::*;
use crate::{WHOLE, assert_says, contents, load, seen_from_the_path, sound, warned, world_of};

fn file_with(records: &mut Records, id: u32) -> (&mut Payloads, &'static str) {
    match records.cell.contains_key(&id) {
        true => (&mut records.cell, "client_cell_1.dat"),
        false => (&mut records.portal, "client_portal.dat"),
    }
}

#[test]
fn a_lost_record_costs_only_what_depends_on_it() {
    let home = |number| HOME.cell(number).to_bits();
    for (kind, id, left) in [
        ("terrain", home(GROUND), (false, 1, 2, 2)),
        ("landblock info", home(INFO), (true, 0, 2, 2)),
        ("EnvCell", home(HALL), (true, 1, 1, 3)),
        ("EnvCell", home(PARLOUR), (true, 1, 1, 2)),
        ("Environment", ROOMS, (true, 1, 0, 2)),
        ("GfxObj", SHELL, (true, 0, 2, 3)),
        ("GfxObj", SIGN, (true, 1, 2, 2)),
        ("GfxObj", FAR_SIGN, WHOLE),
        ("Setup", LAMP, (true, 1, 2, 2)),
        ("degrade info", SIGN_LADDER, WHOLE),
        ("Surface", PLASTER, WHOLE),
        ("SurfaceTexture", PLASTER_TEXTURE, WHOLE),
        ("RenderSurface", PLASTER_IMAGE, WHOLE),
        ("Palette", PALETTE, WHOLE),
        ("Scene", GROVE, (true, 1, 2, 2)),
        ("Region", REGION, (true, 1, 2, 2)),
    ] {
        let whole = file_with(&mut homestead(), id).0[&id].clone();
        let cut = whole[..whole.len() - 1].to_vec();
        let mut damages =
            vec![(Some(cut), "ends in a field"), (Some(bytes![whole, 0]), "4 bytes after its last")];
        // Nothing promises that a block has terrain.
        if id != home(GROUND) {
            damages.push((None, "is missing"));
        }
        if kind != "Surface" {
            damages.push((Some(bytes![1, whole[4..]]), "opens with the id 0x00000001"));
        }
        for (payload, fault) in damages {
            let mut records = homestead();
            let (file, name) = file_with(&mut records, id);
            file.remove(&id);
            file.extend(payload.map(|payload| (id, payload)));
            let folder = records.open();
            let block = warned(&folder, &[name, &format!("{kind} {id:#010X}"), fault]);
            assert_eq!(contents(&block), left, "{kind} {fault}");
            assert_eq!(load(&folder).1, [""; 0], "no warning comes twice");
        }
    }
}

#[test]
fn walls_stay_whole_and_grey_and_doors_open_when_their_surfaces_are_lost() {
    for lost in [PLASTER, PLASTER_TEXTURE, PLASTER_IMAGE] {
        let mut records = homestead();
        records.portal.retain(|&id, _| id != lost && id != UNSEEN);
        let block = warned(&records.open(), &[&format!("{lost:#010X}")]);
        let walls = block.cells[0].shell.as_ref().unwrap().triangles();
        assert_eq!(walls.map(|(_, material)| material.color).collect::<Vec<_>>(), [[128, 128, 128, 255]; 8]);
    }
}

#[test]
fn a_portal_to_a_lost_cell_passes_no_view() {
    let mut records = homestead();
    records.cell.remove(&HOME.cell(PARLOUR).to_bits());
    assert_eq!(seen_from_the_path(&world_of(load(&records.open()).0)), [HALL]);
}

#[test]
fn a_number_out_of_range_costs_only_its_item() {
    let [nowhere, unturned] =
        [Transform::at(Vec3::NAN), Transform { position: Vec3::ZERO, rotation: Quat::from_array([0.0; 4]) }];
    let lacks_one = |records: &mut Records, words: &[&str]| {
        assert_eq!(contents(&warned(&records.open(), words)), (true, 1, 2, 2), "{words:?}");
    };
    let sign = GfxObj::square(WOOD);
    let statics = vec![Placed(SIGN, nowhere)];
    lacks_one(homestead().land(HOME, INFO, Info { statics, ..info() }), &["0xC6A9FFFE", "static 0"]);
    let statics = vec![Placed(LAMP, unturned)];
    lacks_one(homestead().land(HOME, PARLOUR, EnvCell { statics, ..parlour() }), &["0xC6A90101", "rotation"]);
    let vertices = vec![Vec3::INFINITY; 4];
    lacks_one(homestead().asset(SIGN, GfxObj { vertices, ..sign.clone() }), &["0x01000002", "out of range"]);
    let polygons = vec![Polygon::new(0, &[0, 1, 9], 0)];
    lacks_one(homestead().asset(SIGN, GfxObj { polygons, ..sign }), &["0x01000002", "lacks vertex 9"]);
    let scales = Some(vec![Vec3::NAN; 2]);
    lacks_one(homestead().asset(LAMP, Setup { scales, ..lamp() }), &["0x02000001", "scale"]);

    for (hall, words) in [
        (EnvCell { frame: nowhere, ..hall() }, ["EnvCell 0xC6A90100", "position"]),
        (EnvCell { key: 5, ..hall() }, ["Environment 0x0D000001", "lacks CellStruct 5"]),
    ] {
        assert_eq!(contents(&warned(&homestead().land(HOME, HALL, hall).open(), &words)), (true, 1, 1, 3));
    }
}

#[test]
fn a_setup_that_is_its_own_part_ends() {
    let folder = homestead().asset(LAMP, Setup { parts: vec![LAMP, PLANK], ..lamp() }).open();
    assert_eq!(warned(&folder, &["GfxObj 0x02000001"]).objects[1].model.parts.len(), 1);
}

#[test]
fn a_list_past_the_limit_is_refused_before_its_items_are_read() {
    for id in [PALETTE, ROOMS, SIGN_LADDER, GROVE] {
        let words = [&format!("{id:#010X}"), "list of 4294967295", "past the limit"];
        warned(&homestead().asset(id, u32::MAX).open(), &words);
    }
}

#[test]
fn a_tree_may_be_1024_nodes_deep() {
    let with_depth = |depth: usize| {
        let mut rooms = rooms();
        rooms[0].cell_tree = cell_tree(&vec![ROOM_PLANES[0]; depth - 1]);
        homestead().asset(ROOMS, list(&rooms)).clone()
    };
    assert_eq!(contents(&sound(&with_depth(1024))), WHOLE);
    for depth in [1025, 200_000] {
        warned(&with_depth(depth).open(), &["Environment 0x0D000001", "over 1024 nodes deep"]);
    }
}

#[test]
fn a_run_of_missing_cells_is_one_warning() {
    for (cell_count, fault) in
        [(3, "is missing;"), (5, "as are the 2 after it"), (u32::MAX, "the 65275 after it")]
    {
        let folder = homestead().land(HOME, INFO, Info { cell_count, ..info() }).open();
        assert_eq!(contents(&warned(&folder, &["EnvCell 0xC6A90102", fault])), WHOLE);
    }
}

#[test]
fn a_shell_with_too_many_portal_polygons_is_refused() {
    let drawing_tree = portal_node(DOOR_PLANE, [leaf(), leaf()], &[[7, 0]; 1025]);
    let folder = homestead().asset(SHELL, GfxObj { drawing_tree, ..shell() }).open();
    let block = warned(&folder, &["GfxObj 0x01000001", "1025 portal polygons", "past the limit"]);
    assert_eq!(contents(&block), (true, 0, 2, 3));
}

#[test]
fn a_block_that_multiplies_its_records_past_the_limit_is_refused() {
    // These would make 2³² parts.
    let mut records = homestead();
    records.asset(LAMP, Setup { parts: vec![0; 1 << 16], ..Setup::default() });
    records.land(HOME, INFO, Info { statics: vec![Placed::at(LAMP, [0.0; 3]); 1 << 16], ..info() });
    assert_says(records.open().block(HOME).unwrap_err(), &["client_cell_1.dat", "block C6A9", "takes over"]);
}
