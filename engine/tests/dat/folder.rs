//! Finding a folder's files, streaming from them, and what blocks share.

use std::fs;
use std::time::Duration;

use framewalk::dat::DatFolder;
use framewalk::glam::vec3;
use framewalk::{BlockDesc, BlockId, Location, Material, StreamSettings, World};
use tempfile::TempDir;

use crate::homestead::*;
use crate::writer::*;
use crate::{WHOLE, assert_says, contents, hue, load, seen_from_the_path, warned};

const NAMES: [&str; 2] = ["client_cell_1.dat", "client_portal.dat"];
const SHARP_IMAGE: u32 = 0x0600_0100;

fn written(records: &Records, names: [&str; 2]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("Asheron's Call é").tempdir().unwrap();
    for (name, file) in names.into_iter().zip(records.files(Layout::RETAIL)) {
        fs::write(folder.path().join(name), file).unwrap();
    }
    folder
}

fn plaster(block: &BlockDesc) -> &Material {
    &block.buildings[0].shell.materials()[0]
}

#[test]
fn names_match_in_any_letter_case_and_files_may_be_read_only() {
    let folder = written(&homestead(), ["CLIENT_CELL_1.DAT", "Client_Portal.dat"]);
    for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        let mut permissions = file.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(file.path(), permissions).unwrap();
    }
    assert_eq!(contents(&load(&DatFolder::open(&folder).unwrap()).0), WHOLE);
}

#[test]
fn a_folder_without_its_files_is_refused() {
    let folder = written(&homestead(), [NAMES[0], "portal.dat"]);
    let error = DatFolder::open(&folder).unwrap_err();
    assert_eq!(error.path(), folder.path());
    assert_says(error, &["has no client_portal.dat"]);
    fs::create_dir(folder.path().join(NAMES[1])).unwrap();
    assert_says(DatFolder::open(&folder).unwrap_err(), &[NAMES[1], "is not a plain file"]);
    assert_says(DatFolder::open(folder.path().join("absent")).unwrap_err(), &["absent", "cannot be read"]);
}

#[test]
#[cfg(target_os = "linux")]
fn two_files_whose_names_differ_in_case_alone_are_refused() {
    let folder = written(&homestead(), NAMES);
    fs::write(folder.path().join("CLIENT_PORTAL.DAT"), "").unwrap();
    assert_says(DatFolder::open(&folder).unwrap_err(), &["CLIENT_PORTAL.DAT", NAMES[1], "keep one"]);
}

#[test]
fn the_high_resolution_file_gives_the_sharper_image_and_is_not_missed() {
    let mut records = homestead();
    records.asset(PLASTER_TEXTURE, surface_texture(&[SHARP_IMAGE, PLASTER_IMAGE]));
    let folder = written(&records, NAMES);
    let plaster_now = || {
        let (block, warnings) = load(&DatFolder::open(&folder).unwrap());
        assert_eq!(warnings, [""; 0]);
        hue(plaster(&block))
    };
    let add_sharp = |image: Vec<u8>| {
        let file = Layout::RETAIL.file(PORTAL_KIND, &Records::default().asset(SHARP_IMAGE, image).portal);
        fs::write(folder.path().join("Client_HighRes.dat"), file).unwrap();
    };
    assert_eq!(plaster_now(), WHITEWASH);
    add_sharp(texel([1, 2, 3]));
    assert_eq!(plaster_now(), [1, 2, 3]);
    add_sharp(Vec::new());
    let block =
        warned(&DatFolder::open(&folder).unwrap(), &["Client_HighRes.dat", "RenderSurface 0x06000100"]);
    assert_eq!(hue(plaster(&block)), WHITEWASH);
}

#[test]
fn a_world_streams_only_the_blocks_that_are_near() {
    let (mut records, near, far) = (homestead(), BlockId::new(0xC7, 0xA9), BlockId::new(1, 1));
    records.land(near, GROUND, Ground::BARE).land(far, GROUND, filler(3));
    let files = written(&records, NAMES);
    let (folder, mut world) =
        (DatFolder::open(&files).unwrap(), World::new(framewalk::Settings::new(framewalk::Rules::Retail)));
    world.stream_from(folder.clone(), StreamSettings::default());
    assert!(world.await_blocks(Location::outdoors(HOME, vec3(96.0, 96.0, 22.0)), Duration::MAX).unwrap());
    let mut blocks: Vec<_> = world.blocks().collect();
    blocks.sort();
    assert_eq!(blocks, [HOME, near]);
    assert_eq!(seen_from_the_path(&world), [HALL, PARLOUR]);
    assert_eq!(folder.take_warnings(), []);
    assert_eq!(folder.blocks().unwrap(), [(far, 0), (HOME, 2), (near, 0)]);
}

#[test]
fn blocks_share_meshes_and_materials_however_many_load_between_them() {
    let (mut records, twin, bare) = (homestead(), BlockId::new(1, 1), BlockId::new(2, 2));
    records.land(twin, GROUND, Ground::BARE).land(bare, GROUND, Ground::BARE).land(twin, INFO, info());
    records.land(twin, HALL, hall()).land(twin, PARLOUR, parlour());
    let shared = |block: &BlockDesc| {
        let of_objects = block.objects[..2].iter().map(|object| &object.model.parts[0].mesh);
        let shells = block.cells.iter().flat_map(|cell| &cell.shell).chain([&block.buildings[0].shell]);
        let meshes: Vec<_> = of_objects.chain(shells).map(|mesh| mesh.identity()).collect();
        let grass = &block.terrain.as_ref().unwrap().materials[0];
        (meshes, [plaster(block), grass].map(|material| std::ptr::from_ref(&**material)))
    };
    let folder = records.open();
    let home = load(&folder).0;
    for between in [0, 600] {
        (0..between).for_each(|_| drop(folder.block(bare).unwrap()));
        assert_eq!(shared(&folder.clone().block(twin).unwrap().unwrap()), shared(&home));
    }
}

#[test]
fn what_no_block_holds_is_let_go() {
    let (mut records, bare) = (homestead(), BlockId::new(2, 2));
    let files = written(records.land(bare, GROUND, Ground::BARE), NAMES);
    let folder = DatFolder::open(&files).unwrap();
    assert_eq!(hue(plaster(&load(&folder).0)), WHITEWASH);
    // The new colour shows when the image is read again.
    let [_, repainted] = records.asset(PLASTER_IMAGE, texel([1, 2, 3])).files(Layout::RETAIL);
    fs::write(files.path().join(NAMES[1]), repainted).unwrap();
    assert_eq!(hue(plaster(&load(&folder).0)), WHITEWASH);
    (0..600).for_each(|_| drop(folder.block(bare).unwrap()));
    assert_eq!(hue(plaster(&load(&folder).0)), [1, 2, 3]);
}
