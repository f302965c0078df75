//! Every field and default of a world file.

use framewalk::glam::{Quat, Vec2, Vec3};
use framewalk::{Blend, BuiltBlock, Side};
use framewalk_walk::block::{Stab, Target};
use framewalk_walk::{CellIndex, PortalIndex};
use serde_json::{Value, json};

use crate::{Folder, assert_says, hut, read_hut, saved_on_windows, with};

fn block(edits: &[(&str, Value)]) -> BuiltBlock {
    let mut file = read_hut(edits).unwrap();
    assert_eq!(file.warnings, []);
    file.blocks.remove(0)
}

#[test]
fn absent_fields_have_their_defaults() {
    let block = block(&[]);
    assert_eq!(block.id().to_string(), "A9B4");
    assert!(block.terrain.is_none());
    assert_eq!(block.cells.number, [0x10A, 0x10B]);
    assert_eq!(block.cells.seen_outside, [true, true]);
    assert_eq!(block.cells.stab, [Stab::Chained, Stab::Chained]);
    let backs: Vec<_> = block.portals.link.iter().map(|link| link.back.map(PortalIndex::index)).collect();
    assert_eq!(backs, [None, Some(2), Some(1), Some(0)]);
    assert!(block.portals.link.iter().all(|link| link.side == Side::Front && link.exact && !link.boundary));
    assert_eq!(block.buildings[0].trees[0][0].portals, [0]);

    let object = &block.objects[0];
    let part = &object.model.parts[0];
    assert_eq!((object.transform.position, object.transform.rotation), (Vec3::ZERO, Quat::IDENTITY));
    assert_eq!((object.cell, part.scale, part.mesh.sort_center()), (None, Vec3::ONE, Vec3::ZERO));
    assert_eq!(part.mesh.vertices()[0].normal, Vec3::Z);
    let material = &part.mesh.materials()[0];
    assert_eq!((material.color, material.blend), ([0x10, 0x20, 0x30, 0xFF], Blend::Opaque));
    assert_eq!((material.clip, material.two_sided), (None, false));
}

#[test]
fn cells_and_portals_keep_their_fields() {
    let block = block(&[
        ("/blocks/0/cells/1/position", json!([1, 2, 3])),
        ("/blocks/0/cells/1/rotation", json!([0, 0, 1, 0])),
        ("/blocks/0/cells/1/mesh", json!(0)),
        ("/blocks/0/cells/1/visible", json!(["010A"])),
        ("/blocks/0/cells/1/seen_outside", json!(false)),
        ("/blocks/0/cells/1/portals/0/side", json!(1)),
        ("/blocks/0/cells/1/portals/0/exact", json!(false)),
        ("/blocks/0/cells/1/portals/0/to_portal", json!(0)),
        ("/blocks/0/cells/0/portals/1/to_portal", json!(-1)),
        ("/blocks/0/cells/0/portals/0/polygon", json!([[0, 12, 0], [1, 12, 0], [1, 12, 2]])),
        ("/blocks/0/buildings/0/portals/0/visible", json!(["010B"])),
    ]);
    let (cells, links) = (&block.cells, &block.portals.link);
    assert_eq!(cells.transform[1].apply(Vec3::X), Vec3::new(0.0, 2.0, 3.0));
    assert!(cells.shell[0].is_none() && cells.shell[1].is_some());
    assert_eq!(cells.stab[1], Stab::Listed([CellIndex(0)].into()));
    assert_eq!(cells.seen_outside, [true, false]);
    assert_eq!((links[2].side, links[2].exact, links[2].back), (Side::Back, false, Some(PortalIndex(0))));
    assert_eq!((links[1].back, links[0].boundary), (None, true));
    assert_eq!(block.buildings[0].stabs, [Stab::Listed([CellIndex(1)].into())]);
}

#[test]
fn a_bsp_becomes_a_tree_with_its_sides_kept() {
    let leaf = |d: i32| json!({"plane": [0, 1, 0, d]});
    let bsp = json!({"plane": [1, 0, 0, 5], "portals": [0], "neg": leaf(6), "pos": leaf(7)});
    let tree = block(&[("/blocks/0/buildings/0/bsp", bsp)]).buildings[0].trees.concat();
    let d_of = |node: Option<u32>| tree[node.unwrap() as usize].plane.d;
    assert_eq!((tree[0].plane.normal, tree[0].plane.d, &tree[0].portals[..]), (Vec3::X, 5.0, &[0][..]));
    assert_eq!((d_of(tree[0].negative), d_of(tree[0].positive)), (6.0, 7.0));
}

#[test]
fn meshes_and_objects_keep_their_fields_and_a_ladder_may_name_its_own_mesh() {
    let level = |mesh: Value, ideal: i32| json!({"mesh": mesh, "min": 1, "ideal": ideal, "max": 99});
    let block = block(&[
        ("/meshes/-", json!({"positions": [], "subsets": []})),
        ("/meshes/0/normals", json!([[1, 0, 0], [1, 0, 0], [1, 0, 0]])),
        ("/meshes/0/uvs", json!([[0.25, 0.5], [1, 0], [0, 1]])),
        ("/meshes/0/sort_center", json!([4, 5, 6])),
        ("/meshes/0/levels", json!([level(json!(0), 10), level(json!(1), 20), level(Value::Null, 30)])),
        ("/blocks/0/objects/0/scale", json!(2)),
        ("/blocks/0/objects/-", json!({"mesh": 0, "scale": [1, 2, 3], "cell": "010B"})),
    ]);
    let [first, second] = [0, 1].map(|object| &block.objects[object].model.parts[0]);
    assert_eq!((first.scale, second.scale), (Vec3::splat(2.0), Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!(block.objects[1].cell, Some(0x10B));
    let vertex = first.mesh.vertices()[0];
    assert_eq!((vertex.normal, vertex.uv), (Vec3::X, Vec2::new(0.25, 0.5)));
    assert_eq!(first.mesh.sort_center(), Vec3::new(4.0, 5.0, 6.0));
    let levels = first.mesh.levels().iter();
    let levels: Vec<_> =
        levels.map(|at| (at.mesh.as_ref().map(|mesh| mesh.indices().len()), at.ideal)).collect();
    assert_eq!(levels, [(Some(3), 10.0), (Some(0), 20.0), (None, 30.0)]);
}

#[test]
fn heights_make_ground_of_the_terrain_material() {
    let block =
        block(&[("/blocks/0/heights", json!(vec![7.5; 81])), ("/blocks/0/terrain_material", json!(0))]);
    let ground = block.meshes().next().unwrap();
    assert!(ground.vertices().iter().all(|vertex| (vertex.position.z - 7.5).abs() < 0.02));
    assert_eq!(ground.materials()[0].color, [0x10, 0x20, 0x30, 0xFF]);
}

#[test]
fn each_blend_name_has_its_surface() {
    let surfaces = [
        ("opaque", Blend::Opaque, None),
        ("clip", Blend::Opaque, Some(200)),
        ("alpha", Blend::Alpha, None),
        ("additive", Blend::Additive, None),
    ];
    for (name, blend, clip) in surfaces {
        let block =
            block(&[("/materials/0", json!({"color": "#FFeeDD80", "blend": name, "two_sided": true}))]);
        let material = &block.buildings[0].shell.materials()[0];
        assert_eq!((material.blend, material.clip), (blend, clip));
        assert_eq!((material.color, material.two_sided), ([0xFF, 0xEE, 0xDD, 0x80], true));
    }
}

#[test]
fn a_texture_is_found_from_the_files_folder_and_decoded_once() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("art")).unwrap();
    let texels = [1, 2, 3, 4, 5, 6];
    image::save_buffer(folder.path("art/crème brûlée.png"), &texels, 2, 1, image::ColorType::Rgb8).unwrap();
    let edits = [
        ("/materials/0/texture", json!("art/crème brûlée.png")),
        ("/materials/-", json!({"color": "#ffffff", "texture": ".\\art\\crème brûlée.png"})),
        ("/meshes/0/subsets/-", json!({"material": 1, "indices": [0, 1, 2]})),
    ];
    let file = folder.read_world(with(hut(), &edits).to_string()).unwrap();
    let materials = file.blocks[0].buildings[0].shell.materials();
    let [first, second] = [0, 1].map(|index| materials[index].texture.as_ref().unwrap().levels());
    assert_eq!(first[0].rgba, [1, 2, 3, 255, 4, 5, 6, 255]);
    assert!(std::ptr::eq(first, second));
}

#[test]
fn a_world_as_people_save_it_is_the_clean_one() {
    let tables = |content: &[u8]| {
        let file = Folder::new().read_world(content).unwrap();
        assert_eq!(file.warnings, []);
        format!("{:?}", file.blocks[0].describe())
    };
    // The keys come out sorted, so the version is last.
    let clean = format!("{:#}", hut());
    let respelled = [
        clean.replace("A9B4", "0xa9b4").replace("010A", "0X010a").replace("010B", "a9b4010b"),
        clean.replace(": 0", ": 0.0").replace(": 1", ": 1.0e0").replace(" 2\n", " 2.0\n"),
        with(hut(), &[("/blocks/0/heights", Value::Null), ("/blocks/0/objects/0/cell", Value::Null)])
            .to_string(),
    ];
    for content in respelled.map(String::into_bytes).iter().chain(&saved_on_windows(&clean)) {
        assert_eq!(tables(content), tables(clean.as_bytes()));
    }
}

#[test]
fn an_unknown_field_is_named_once_however_often_it_comes() {
    let edits =
        [("/blocks/0/cells/0/nmae", json!("hall")), ("/blocks/0/cells/1/nmae", json!([])), ("/by", json!(1))];
    let warnings = read_hut(&edits).unwrap().warnings;
    assert_eq!(warnings.len(), 2);
    assert_says(&warnings[0], &["test.world.json", "blocks[0].cells[0].nmae", "1 more"]);
    assert_says(&warnings[1], &["\"by\""]);
}

#[test]
fn references_to_cells_and_portals_that_the_block_lacks_are_warned_of() {
    let file = read_hut(&[
        ("/blocks/0/cells/0/portals/1/to", json!("0200")),
        ("/blocks/0/cells/1/portals/0/to_portal", json!(2)),
        ("/blocks/0/buildings/0/portals/0/visible", json!(["0300"])),
    ])
    .unwrap();
    assert_eq!(file.blocks[0].portals.link[1].to, Target::Missing(0x200));
    assert_says(&file.warnings[0], &["block A9B4, cell 010A, portal 1", "no cell 0200"]);
    assert_says(&file.warnings[1], &["cell 010B, portal 0", "to_portal 2"]);
    assert_says(&file.warnings[2], &["building 0, visible", "no cell 0300"]);
}
