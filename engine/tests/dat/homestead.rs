//! A folder with a record of every kind: one block, with a house of two rooms, a lamp, a sign and a tree.

use framewalk::glam::{Vec3, vec3};
use framewalk::{BlockId, Transform};

use crate::writer::*;

/// Its vertex (0, 0) has the global coordinates (1584, 1352), whose scenery hashes are known.
pub const HOME: BlockId = BlockId::new(0xC6, 0xA9);
pub const HALL: u16 = 0x100;
pub const PARLOUR: u16 = 0x101;

pub const SHELL: u32 = 0x0100_0001;
pub const SIGN: u32 = 0x0100_0002;
pub const FAR_SIGN: u32 = 0x0100_0003;
pub const PLANK: u32 = 0x0100_0004;
pub const TREE: u32 = 0x0100_0005;
pub const LAMP: u32 = 0x0200_0001;
pub const PALETTE: u32 = 0x0400_0001;
pub const PLASTER_TEXTURE: u32 = 0x0500_0001;
pub const PLASTER_IMAGE: u32 = 0x0600_0001;
pub const PLASTER: u32 = 0x0800_0001;
pub const WOOD: u32 = 0x0800_0002;
pub const UNSEEN: u32 = 0x0800_0009;
pub const ROOMS: u32 = 0x0D00_0001;
pub const SIGN_LADDER: u32 = 0x1100_0001;
pub const GROVE: u32 = 0x1200_0001;

pub const WHITEWASH: [u8; 3] = [240, 230, 220];
pub const GRASS: [u8; 3] = [0, 200, 0];
pub const ROCK: [u8; 3] = [90, 80, 70];
pub const ROAD: [u8; 3] = [200, 150, 50];
/// By terrain type: the SurfaceTexture and the tiling.
pub const GROUND_TEXTURES: [[u32; 3]; 3] = [[0, 0x0500_0003, 2], [1, 0x0500_0004, 8], [32, 0x0500_0005, 3]];

/// The ids of a room's south and north walls, which are not their places in its list.
pub const SOUTH: u16 = 11;
pub const NORTH: u16 = 10;
pub const ROOM_PLANES: [[f32; 4]; 6] = [
    [1.0, 0.0, 0.0, 2.0],
    [-1.0, 0.0, 0.0, 2.0],
    [0.0, 1.0, 0.0, 2.0],
    [0.0, -1.0, 0.0, 2.0],
    [0.0, 0.0, 1.0, 0.0],
    [0.0, 0.0, -1.0, 3.0],
];
pub const DOOR_PLANE: [f32; 4] = [0.0, -1.0, 0.0, -2.0];

/// Bits 0, 1 and 2 of a corner's index choose east, north and up.
fn corners() -> Vec<Vec3> {
    [0.0, 3.0]
        .into_iter()
        .flat_map(|z| [-2.0, 2.0].map(|y| [vec3(-2.0, y, z), vec3(2.0, y, z)]).concat())
        .collect()
}

/// A box of 4 by 4 by 3 m that faces inward. Its walls take surface 0 and its portals surface 1.
pub fn room(key: u32, portals: &[u16]) -> CellStruct {
    let faces = [
        (SOUTH, [0, 4, 5, 1]),
        (NORTH, [2, 3, 7, 6]),
        (0, [0, 1, 3, 2]),
        (1, [4, 6, 7, 5]),
        (2, [0, 2, 6, 4]),
        (3, [1, 5, 7, 3]),
    ];
    CellStruct {
        key,
        vertices: corners(),
        polygons: faces.map(|(id, corners)| Polygon::new(id, &corners, portals.contains(&id).into())).into(),
        portals: portals.into(),
        cell_tree: cell_tree(&ROOM_PLANES),
        physics_tree: physics_leaf(4.0),
        drawing_tree: (key == 0).then(|| polygon_node(4.0)),
    }
}

pub fn rooms() -> [CellStruct; 2] {
    [room(0, &[SOUTH, NORTH]), room(1, &[SOUTH])]
}

/// Its south wall is the front door, and its north wall opens on the parlour.
pub fn hall() -> EnvCell {
    EnvCell {
        id: HOME.cell(HALL).to_bits(),
        is_seen_outside: true,
        surfaces: vec![PLASTER, UNSEEN],
        environment: ROOMS,
        frame: Transform::at(vec3(108.0, 108.0, 20.5)),
        portals: vec![[7, SOUTH, 0xFFFF, 0xFFFF], [3, NORTH, PARLOUR, 0]],
        visible: vec![PARLOUR],
        ..EnvCell::default()
    }
}

pub fn parlour() -> EnvCell {
    EnvCell {
        id: HOME.cell(PARLOUR).to_bits(),
        key: 1,
        frame: Transform::at(vec3(108.0, 112.0, 20.5)),
        portals: vec![[3, SOUTH, HALL, 1]],
        visible: vec![HALL],
        statics: vec![Placed::at(LAMP, [108.0, 113.0, 21.0])],
        restriction: Some(0x7000_0001),
        ..hall()
    }
}

/// A roof, and a door that is polygon 7.
pub fn shell() -> GfxObj {
    GfxObj {
        surfaces: vec![PLASTER, UNSEEN],
        vertices: corners(),
        physics_tree: Some(physics_leaf(4.0)),
        polygons: vec![Polygon::new(0, &[4, 5, 7, 6], 0), Polygon::new(7, &[0, 1, 5, 4], 1)],
        drawing_tree: portal_node(DOOR_PLANE, [leaf(), polygon_node(4.0)], &[[7, 0]]),
        ..GfxObj::square(PLASTER)
    }
}

pub fn house() -> Building {
    Building { shell: Placed(SHELL, hall().frame), portals: vec![([3, HALL, 0], vec![HALL, PARLOUR, HALL])] }
}

pub fn info() -> Info {
    let statics = vec![Placed::at(SIGN, [104.0, 100.0, 21.0])];
    Info { cell_count: 2, statics, buildings: vec![house()], has_housing: true }
}

pub fn lamp() -> Setup {
    Setup {
        parts: vec![PLANK, PLANK],
        placements: vec![(0x65, vec![Transform::at(Vec3::X), Transform::at(Vec3::Z)])],
        lights: vec![(Vec3::Z, 0xFFFF_3300, 2.0, 6.0)],
        ..Setup::default()
    }
}

pub fn homestead() -> Records {
    let (mut records, mut ground) = (Records::default(), Ground { has_info: true, ..Ground::BARE });
    ground.words[0] = terrain_word(0, 0, 1);
    let levels = [(SIGN, 1, [10.0, 25.0, 50.0]), (FAR_SIGN, 2, [25.0, 50.0, 100.0]), (0, 1, [f32::MAX; 3])];
    records
        .land(HOME, GROUND, ground)
        .land(HOME, INFO, info())
        .land(HOME, HALL, hall())
        .land(HOME, PARLOUR, parlour())
        .asset(REGION, region(&[GROVE], &GROUND_TEXTURES))
        .asset(GROVE, list(&[SceneObject::at(TREE, [10.0, 12.0])]))
        .asset(ROOMS, list(&rooms()))
        .asset(SHELL, shell())
        .asset(SIGN, GfxObj { ladder: Some(SIGN_LADDER), ..GfxObj::square(WOOD) })
        .asset(SIGN_LADDER, ladder(&levels))
        .asset(LAMP, lamp())
        .asset(UNSEEN, solid_surface(0xFFFF_00FF, 1.0))
        .asset(PALETTE, list(&[0xFF80_4000_u32]))
        .picture(1, texel(WHITEWASH))
        .picture(2, image([1, 1], 41, &[0], Some(PALETTE)));
    for id in [FAR_SIGN, PLANK, TREE] {
        records.asset(id, GfxObj::square(WOOD));
    }
    for (number, color) in (3..).zip([GRASS, ROCK, ROAD]) {
        records.picture(number, texel(color));
    }
    records
}
