//! The cell file's records, the Region and Scenes.

use framewalk::Transform;
use framewalk::glam::Vec3;

use super::{Field, aligned, filler, list};

pub const INFO: u16 = 0xFFFE;
pub const GROUND: u16 = 0xFFFF;
pub const REGION: u32 = 0x1300_0000;

#[derive(Clone)]
pub struct Ground {
    pub has_info: bool,
    pub words: [u16; 81],
    pub heights: [u8; 81],
}

impl Ground {
    /// At 20 m, with nothing on it.
    pub const BARE: Self = Self { has_info: false, words: [0; 81], heights: [10; 81] };
}

impl Field for Ground {
    fn bytes(&self) -> Vec<u8> {
        aligned(bytes![u32::from(self.has_info), self.words, self.heights])
    }
}

pub fn terrain_word(road: u16, terrain_type: u16, scenery_slot: u16) -> u16 {
    road | terrain_type << 2 | scenery_slot << 11
}

#[derive(Clone, Copy, Default)]
pub struct Placed(pub u32, pub Transform);

impl Placed {
    pub fn at(model: u32, position: [f32; 3]) -> Self {
        Self(model, Transform::at(Vec3::from(position)))
    }
}

impl Field for Placed {
    fn bytes(&self) -> Vec<u8> {
        bytes![self.0, self.1]
    }
}

#[derive(Clone, Default)]
pub struct Building {
    pub shell: Placed,
    /// Each is flags, a cell and the index of that cell's portal, and then a stab list.
    pub portals: Vec<([u16; 3], Vec<u16>)>,
}

impl Field for Building {
    fn bytes(&self) -> Vec<u8> {
        let portals =
            self.portals.iter().map(|(link, stabs)| aligned(bytes![*link, stabs.len() as u16, *stabs]));
        bytes![self.shell, 127, list(&portals.collect::<Vec<_>>())]
    }
}

#[derive(Clone, Default)]
pub struct Info {
    pub cell_count: u32,
    pub statics: Vec<Placed>,
    pub buildings: Vec<Building>,
    pub has_housing: bool,
}

impl Field for Info {
    fn bytes(&self) -> Vec<u8> {
        let counts = [self.buildings.len() as u16, self.has_housing.into()];
        let housing = self.has_housing.then(|| bytes![1_u16, 8_u16, filler(8)]);
        bytes![self.cell_count, list(&self.statics), counts, self.buildings, housing]
    }
}

#[derive(Clone, Default)]
pub struct EnvCell {
    pub id: u32,
    pub is_seen_outside: bool,
    pub surfaces: Vec<u32>,
    pub environment: u32,
    pub key: u16,
    pub frame: Transform,
    /// Each is flags, a polygon, a neighbour and the index of the neighbour's portal.
    pub portals: Vec<[u16; 4]>,
    pub visible: Vec<u16>,
    pub statics: Vec<Placed>,
    pub restriction: Option<u32>,
}

impl Field for EnvCell {
    fn bytes(&self) -> Vec<u8> {
        let statics = (!self.statics.is_empty()).then(|| list(&self.statics));
        let flags = u32::from(self.is_seen_outside)
            | u32::from(statics.is_some()) << 1
            | u32::from(self.restriction.is_some()) << 3;
        let counts = bytes![self.surfaces.len() as u8, self.portals.len() as u8, self.visible.len() as u16];
        let surfaces: Vec<_> = self.surfaces.iter().map(|&id| id as u16).collect();
        let head = bytes![flags, self.id, counts, surfaces, self.environment as u16, self.key, self.frame];
        bytes![head, self.portals, self.visible, statics, self.restriction]
    }
}

fn string(text: &str) -> Vec<u8> {
    aligned(bytes![text.len() as u16, *text.as_bytes()])
}

/// A Region with every optional part. Scenery slot 1 of terrain type 0 has `scenes`, and slot 0 has none. Each of
/// `textures` is a terrain type, a SurfaceTexture and a tiling.
pub fn region(scenes: &[u32], textures: &[[u32; 3]]) -> Vec<u8> {
    let heights: Vec<_> = (0..256).map(|index| (2 * index + 3 * (index - 200).max(0)) as f32).collect();
    let head = bytes![1, 3, string("Dereth"), 255, 255, 24.0, 8, 1, 200.0, 1000.0, 5.0, heights];
    let long_string = aligned(bytes![0xFFFF_u16, 7, *b"Starday"]);
    let times = bytes![1, filler(8), string("Dawn")];
    let calendar = bytes![filler(20), string("P.Y."), times, 1, long_string, 1, 0, string("Frostfell")];
    let sky_time = bytes![filler(44), list(&[filler(24)])];
    let sky = bytes![filler(16), 1, 0.5, string("Sunny"), list(&[filler(36)]), list(&[sky_time])];
    let sound = bytes![1, 0, list(&[filler(20)])];
    let scene_types = list(&[bytes![0, 0], bytes![0, list(scenes)]]);
    let terrain_types = bytes![1, string("Grass"), 0, list(&[0, 1])];
    let textures: Vec<_> = textures.iter().map(|texture| bytes![*texture, filler(32)]).collect();
    let land_surface = bytes![0, 1024, [[1, 0, 0]; 3], list(&textures)];
    let tail = [1, 0x0600_127D, 0x0600_0261, 4, 0x0100_0FDE, 0x0100_1612];
    bytes![head, calendar, 0x213, sky, sound, scene_types, terrain_types, land_surface, tail]
}

#[derive(Clone, Copy)]
pub struct SceneObject {
    pub base: Placed,
    pub frequency: f32,
    pub displacement: [f32; 2],
    pub scale: [f32; 2],
    pub max_degrees: f32,
    pub slope: [f32; 2],
    pub is_aligned: bool,
    pub is_server_owned: bool,
}

impl SceneObject {
    /// One that always grows, at this offset from its vertex.
    pub fn at(model: u32, [x, y]: [f32; 2]) -> Self {
        Self {
            base: Placed::at(model, [x, y, 0.0]),
            frequency: 1.0,
            displacement: [0.0; 2],
            scale: [1.0; 2],
            max_degrees: 0.0,
            slope: [0.0, 1.0],
            is_aligned: false,
            is_server_owned: false,
        }
    }
}

impl Field for SceneObject {
    fn bytes(&self) -> Vec<u8> {
        let flags = [self.is_aligned, false, self.is_server_owned].map(u32::from);
        bytes![self.base, self.frequency, self.displacement, self.scale, self.max_degrees, self.slope, flags]
    }
}
