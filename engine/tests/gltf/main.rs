//! glTF files, built here and read as levels. Points are in Blender's coordinates, with Z up.

mod bad_files;
mod builder;
mod clips;
mod compression;
mod doors_and_markers;
mod extensions;
mod found_rooms;
mod geometry;
mod kits;
mod lamps;
mod looks;
mod models;
mod modular;
mod oversized_portals;
mod portals;
mod rooms;
mod scenes;
mod shapes;
mod skins;

use std::collections::BTreeSet;

use framewalk::glam::Vec3;
use framewalk::gltf::{GltfFile, ORIGIN};
use framewalk::{
    Camera, CellId, Destination, Frame, Location, ObjectDesc, ObjectId, PortalId, Settings, World,
};

/// A file that has been read, and the world of its blocks.
struct Level {
    file: GltfFile,
    world: World,
}

impl Level {
    fn new(file: GltfFile) -> Self {
        let mut world = World::new(file.widen(Settings::default()));
        file.blocks.iter().for_each(|block| world.insert_block(block.clone()));
        Self { file, world }
    }

    fn objects(&self) -> impl Iterator<Item = &ObjectDesc> {
        self.file.blocks.iter().flat_map(|block| &block.objects)
    }

    /// The triangles of all objects, where they stand.
    fn triangles(&self) -> Vec<[Vec3; 3]> {
        let mut triangles = Vec::new();
        for block in &self.file.blocks {
            for object in &block.objects {
                let part = &object.model.parts[0];
                let affine = object.transform.to_affine(Vec3::ONE) * part.transform.to_affine(part.scale);
                let placed = |corner| affine.transform_point3(corner) - ORIGIN.point_in(block.id());
                triangles.extend(part.mesh.triangles().map(|(corners, _)| corners.map(placed)));
            }
        }
        triangles
    }

    /// Each portal as `owner > destination`, sorted.
    fn ways(&self) -> Vec<String> {
        let (names, mut ways) = (&self.file.names, Vec::new());
        for block in self.world.blocks() {
            ways.extend(self.world.portals(block).map(|portal| {
                let from = match portal.id {
                    PortalId::Cell { cell, .. } => names.cell(cell),
                    PortalId::Building { building, .. } => names.building(block, building),
                };
                match portal.to {
                    Destination::Cell(number) => format!("{from} > {}", names.cell(block.cell(number))),
                    _ => format!("{from} > outdoors"),
                }
            }));
        }
        ways.sort();
        ways
    }

    fn room_at(&self, point: [f32; 3]) -> Option<String> {
        let cell = self.world.cell_at(at(point)).filter(|cell| cell.is_interior())?;
        Some(self.file.names.cell(cell))
    }

    /// The rooms that list the object called `name`, and `outdoors` if that does. They are sorted.
    fn spaces_of(&self, name: &str) -> Vec<String> {
        let names = &self.file.names;
        let named = |cell: CellId| if cell.is_interior() { names.cell(cell) } else { "outdoors".into() };
        let spaces: BTreeSet<_> = self.world.cells_of(self.object(name)).map(named).collect();
        spaces.into_iter().collect()
    }

    #[track_caller]
    fn object(&self, name: &str) -> ObjectId {
        let named = self.file.names.objects.iter().find(|(_, own)| *own == name);
        *named.unwrap_or_else(|| panic!("nothing is called {name:?}")).0
    }

    /// Whether a frame from `eye` draws what is called `name`.
    fn shows(&self, name: &str, eye: [f32; 3], forward: Vec3) -> bool {
        let (camera, subjects) = (Camera::new(at(eye), forward, [640, 480]), self.file.names.find(name));
        assert!(!subjects.is_empty(), "nothing is called {name:?}");
        let mut frame = Frame::new();
        self.world.walk(&camera, &mut frame).unwrap();
        assert!(!frame.is_unrooted(), "{eye:?} is in no cell");
        subjects.into_iter().any(|subject| self.world.why(&camera, subject).unwrap().hidden_by.is_none())
    }

    fn faults(&self) -> String {
        self.file.faults.iter().map(|fault| format!("{fault}\n")).collect()
    }

    fn warnings(&self) -> String {
        self.file.warnings.iter().map(|warning| format!("{warning}\n")).collect()
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.faults() + &self.warnings(), "");
    }
}

fn at(point: [f32; 3]) -> Location {
    Location::in_block(ORIGIN.block(), ORIGIN.point() + Vec3::from(point))
}

/// Along a triangle's front, and as long as its area.
fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

#[track_caller]
fn assert_near(found: Vec3, wanted: [f32; 3]) {
    assert!(found.abs_diff_eq(wanted.into(), 1e-4), "{found} is not {wanted:?}");
}

#[track_caller]
fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{text:?} lacks {word:?}");
    }
}
