//! Reading DAT files, which these tests write themselves.
#![cfg(feature = "dat")]

#[macro_use]
mod writer;

mod audit;
mod container;
mod damage;
mod folder;
mod homestead;
mod land;
mod looks;
mod models;
mod mutation;
mod rooms;

use std::fmt::Display;

use framewalk::dat::DatFolder;
use framewalk::glam::{Vec3, vec3};
use framewalk::{BlockDesc, Camera, Frame, Location, Material, TraceEvent, World};

use self::homestead::HOME;
use self::writer::Records;

/// The home block, which must build, and the warnings that came with it.
#[track_caller]
fn load(folder: &DatFolder) -> (BlockDesc, Vec<String>) {
    let block = folder.block(HOME).unwrap().unwrap();
    block.clone().build().unwrap();
    (block, folder.take_warnings().iter().map(ToString::to_string).collect())
}

/// The home block, which must load without a warning.
#[track_caller]
fn sound(records: &Records) -> BlockDesc {
    let (block, warnings) = load(&records.open());
    assert_eq!(warnings, [""; 0]);
    block
}

/// The home block, which must load with one warning, that has these words.
#[track_caller]
fn warned(folder: &DatFolder, words: &[&str]) -> BlockDesc {
    let (block, warnings) = load(folder);
    assert_eq!(warnings.len(), 1, "{words:?}: {warnings:#?}");
    assert_says(&warnings[0], words);
    block
}

#[track_caller]
fn assert_says(text: impl Display, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{text:?} lacks {word:?}");
    }
}

/// Whether a block has ground, and its counts of buildings, cells and objects.
fn contents(block: &BlockDesc) -> (bool, usize, usize, usize) {
    (block.terrain.is_some(), block.buildings.len(), block.cells.len(), block.objects.len())
}

/// What [`contents`] gives for the whole homestead.
const WHOLE: (bool, usize, usize, usize) = (true, 1, 2, 3);

fn texels(material: &Material) -> &[[u8; 4]] {
    material.texture.as_ref().unwrap().levels()[0].rgba.as_chunks().0
}

/// The colour of a material's first texel.
fn hue(material: &Material) -> [u8; 3] {
    let [red, green, blue, _] = texels(material)[0];
    [red, green, blue]
}

/// The numbers of the cells that one sees from before the front door.
fn seen_from_the_path(world: &World) -> Vec<u16> {
    let mut frame = Frame::new();
    frame.set_tracing(true);
    let eye = Location::outdoors(HOME, vec3(108.0, 100.0, 22.0));
    world.walk(&Camera::new(eye, Vec3::Y, [640, 360]), &mut frame).unwrap();
    let floods = frame.trace().iter().filter_map(|event| match event {
        TraceEvent::Flood { cells, .. } => Some(cells),
        _ => None,
    });
    floods.flatten().map(|cell| cell.number()).collect()
}

fn world_of(block: BlockDesc) -> World {
    let mut world = World::new(framewalk::Settings::new(framewalk::Rules::Retail));
    world.insert_block(block.build().unwrap());
    world
}
