//! Random houses of modular pieces, marked with portals alone, as plain triangles.

use std::f32::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use framewalk::Aabb;
use framewalk::glam::{Affine3A, Quat, Vec3, vec3};

/// The width of a piece, in metres. A room is two pieces a side.
const MODULE: f32 = 2.0;
const STOREY: f32 = 3.0;
/// Openings, as their half width, their bottom and their top.
const DOORWAY: [f32; 3] = [0.55, 0.0, 2.2];
const WINDOW: [f32; 3] = [0.6, 1.0, 2.2];

/// How a house is built.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Rooms along x, along y, and storeys. With a cellar the first storey is under the ground.
    pub size: [u32; 3],
    /// Whether it has a cellar.
    pub has_cellar: bool,
    /// Of walls and floors, in metres. At 0 they are sheets.
    pub thickness: f32,
    /// The widest gap between pieces, in metres.
    pub crack: f32,
    /// How much too large portals are on each side, in metres.
    pub oversize: f32,
    /// Whether a window of the top storey has no portal.
    pub leaks: bool,
}

impl Style {
    /// Any style.
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            size: [rng.u32(1..=2), rng.u32(1..=2), rng.u32(2..=3)],
            has_cellar: rng.bool(),
            thickness: [0.0, 0.1, 0.3, 0.6][rng.usize(..4)],
            crack: [0.0, 0.0, 0.02][rng.usize(..3)],
            oversize: [0.0, 0.08, 0.15, 0.3][rng.usize(..4)],
            leaks: rng.u8(..4) == 0,
        }
    }
}

/// Houses on a ground.
#[derive(Clone, Debug, Default)]
pub struct Street {
    /// Triangles, counter-clockwise from the front.
    pub shapes: Vec<Vec<[Vec3; 3]>>,
    /// Each is a shape's index and where it stands.
    pub pieces: Vec<(usize, Affine3A)>,
    /// The corners of each portal.
    pub portals: Vec<[Vec3; 4]>,
    /// A point in the free space of each room that is closed.
    pub rooms: Vec<Vec3>,
    /// A point of each room that leaks, and the middle of its hole.
    pub leaks: Vec<[Vec3; 2]>,
}

/// The shapes of one style, by their indices.
#[derive(Clone, Copy)]
struct Kit {
    wall: usize,
    doorway: usize,
    window: usize,
    floor: usize,
    stairs: usize,
    table: usize,
    sheet: usize,
}

/// A box. One that is flat is a single face.
fn cuboid(min: Vec3, max: Vec3) -> Vec<[Vec3; 3]> {
    const FACES: [[usize; 4]; 6] =
        [[1, 3, 7, 5], [2, 6, 7, 3], [4, 5, 7, 6], [0, 4, 6, 2], [0, 1, 5, 4], [0, 2, 3, 1]];
    let (corners, size) = (Aabb { min, max }.corners(), max - min);
    let faces =
        FACES.iter().enumerate().filter(|&(face, _)| size.min_element() > 0.0 || face == size.min_position());
    faces
        .flat_map(|(_, &[a, b, c, d])| [[a, b, c], [a, c, d]].map(|triangle| triangle.map(|at| corners[at])))
        .collect()
}

impl Street {
    /// `count` houses of one style in rows, each turned its own way, on a ground.
    pub fn of(count: usize, style: Style, rng: &mut Rng) -> Self {
        let mut street = Self::default();
        let kit = street.add_kit(style);
        for house in 0..count {
            let site = vec3((house / 2) as f32 * 26.0, (house % 2) as f32 * 30.0, 0.0);
            let turn = if rng.u8(..3) == 0 { 0.0 } else { rng.f32() * TAU };
            street.add_house(
                kit,
                style,
                Affine3A::from_rotation_translation(Quat::from_rotation_z(turn), site),
                rng,
            );
        }
        street
    }

    /// The same street, moved, turned or scaled.
    #[must_use]
    pub fn transformed(mut self, by: Affine3A) -> Self {
        self.pieces.iter_mut().for_each(|(_, transform)| *transform = by * *transform);
        let points =
            self.portals.iter_mut().flatten().chain(&mut self.rooms).chain(self.leaks.iter_mut().flatten());
        points.for_each(|point| *point = by.transform_point3(*point));
        self
    }

    fn add_kit(&mut self, Style { thickness, .. }: Style) -> Kit {
        let (half, depth) = (MODULE / 2.0, thickness / 2.0);
        let panel = |[left, right, bottom, top]: [f32; 4]| {
            if top > bottom {
                cuboid(vec3(left, -depth, bottom), vec3(right, depth, top))
            } else {
                Vec::new()
            }
        };
        let pierced = |[side, bottom, top]: [f32; 3]| {
            [
                [-half, -side, 0.0, STOREY],
                [side, half, 0.0, STOREY],
                [-side, side, top, STOREY],
                [-side, side, 0.0, bottom],
            ]
            .map(panel)
            .concat()
        };
        let step = |step: u8| {
            let (y, z) = (f32::from(step) * 0.2 - 0.8, f32::from(step + 1) * STOREY / 8.0);
            cuboid(vec3(-0.4, y, z - 0.5), vec3(0.4, y + 0.22, z))
        };
        let table = [
            cuboid(vec3(-0.5, -0.3, 0.7), vec3(0.5, 0.3, 0.76)),
            cuboid(vec3(-0.1, -0.1, 0.0), vec3(0.1, 0.1, 0.7)),
        ];
        let mut add = |triangles| {
            self.shapes.push(triangles);
            self.shapes.len() - 1
        };
        Kit {
            wall: add(panel([-half, half, 0.0, STOREY])),
            doorway: add(pierced(DOORWAY)),
            window: add(pierced(WINDOW)),
            floor: add(cuboid(vec3(-half, -half, -thickness / 2.0), vec3(half, half, 0.0))),
            stairs: add((0..8).flat_map(step).collect()),
            table: add(table.concat()),
            sheet: add(cuboid(Vec3::ZERO, vec3(1.0, 1.0, 0.0))),
        }
    }

    fn add_house(&mut self, kit: Kit, style: Style, site: Affine3A, rng: &mut Rng) {
        let [columns, rows, storeys] = style.size;
        let base = if style.has_cellar { 0.4 - STOREY } else { 0.4 };
        let extent = vec3(columns as f32 * 2.0 * MODULE, rows as f32 * 2.0 * MODULE, storeys as f32 * STOREY);
        let frame = site * Affine3A::from_translation(vec3(-extent.x / 2.0, -extent.y / 2.0, base));
        let at = |x: f32, y: f32, storey: u32| {
            frame * Affine3A::from_translation(vec3(x * MODULE, y * MODULE, storey as f32 * STOREY))
        };
        for storey in 0..=storeys {
            for (x, y) in (0..2 * columns).flat_map(|x| (0..2 * rows).map(move |y| (x, y))) {
                let place = at(x as f32 + 0.5, y as f32 + 0.5, storey);
                if (x, y) == (0, 0) && (1..storeys).contains(&storey) {
                    let (side, z) = (MODULE / 2.0 + style.oversize, -style.thickness / 2.0 * rng.f32());
                    let corners = [
                        vec3(-side, -side, z),
                        vec3(side, -side, z),
                        vec3(side, side, z),
                        vec3(-side, side, z),
                    ];
                    self.portals.push(corners.map(|corner| place.transform_point3(corner)));
                    self.pieces.push((kit.stairs, at(0.55, 0.55, storey - 1)));
                } else {
                    let short = Vec3::ONE - vec3(rng.f32(), rng.f32(), 0.0) * style.crack / MODULE;
                    self.pieces.push((kit.floor, place * Affine3A::from_scale(short)));
                }
            }
        }
        for storey in 0..storeys {
            self.add_walls(kit, style, storey, &at, rng);
            for (x, y) in (0..columns).flat_map(|x| (0..rows).map(move |y| (2.0 * x as f32, 2.0 * y as f32)))
            {
                self.pieces.push((
                    kit.table,
                    at(x + 1.45, y + 1.45, storey) * Affine3A::from_rotation_z(rng.f32() * TAU),
                ));
                let point = at(x + 1.2, y + 1.2, storey).transform_point3(Vec3::Z * 1.6);
                match self
                    .leaks
                    .last_mut()
                    .filter(|_| style.leaks && (x, y, storey) == (0.0, 0.0, storeys - 1))
                {
                    Some([room, _]) => *room = point,
                    None => self.rooms.push(point),
                }
            }
        }

        let mut sheet = |corner: Vec3, across: Vec3, along: Vec3| {
            let axes = Affine3A::from_cols(
                across.into(),
                along.into(),
                across.cross(along).normalize().into(),
                corner.into(),
            );
            self.pieces.push((kit.sheet, frame * axes));
        };
        let (eaves, slope) = (extent.z - 0.1, vec3(0.0, extent.y / 2.0 + 0.4, extent.y / 3.0));
        sheet(vec3(-0.4, -0.4, eaves), Vec3::X * (extent.x + 0.8), slope);
        sheet(
            vec3(extent.x + 0.4, extent.y + 0.4, eaves),
            Vec3::X * -(extent.x + 0.8),
            slope * vec3(1.0, -1.0, 1.0),
        );
        // The ground ends in the walls of a cellar.
        for (x, y) in
            (0..9).map(|tile| (tile % 3, tile / 3)).filter(|&tile| !style.has_cellar || tile != (1, 1))
        {
            let [xs, ys] = [extent.x, extent.y].map(|side| [-5.0, 0.0, side, side + 5.0]);
            sheet(vec3(xs[x], ys[y], -base), Vec3::X * (xs[x + 1] - xs[x]), Vec3::Y * (ys[y + 1] - ys[y]));
        }
    }

    fn add_walls(
        &mut self,
        kit: Kit,
        style: Style,
        storey: u32,
        at: &impl Fn(f32, f32, u32) -> Affine3A,
        rng: &mut Rng,
    ) {
        let is_cellar = style.has_cellar && storey == 0;
        for axis in 0..2 {
            let (modules, lines) = (2 * style.size[axis], style.size[1 - axis]);
            for (module, line) in (0..modules).flat_map(|module| (0..=lines).map(move |line| (module, line)))
            {
                let (along, across) = (module as f32 + 0.5, 2.0 * line as f32);
                let place = match axis {
                    0 => at(along, across, storey),
                    _ => at(across, along, storey) * Affine3A::from_rotation_z(FRAC_PI_2),
                };
                let (is_outer, is_first) = (line == 0 || line == lines, (axis, module, line) == (0, 1, 0));
                let is_hole = style.leaks && is_first && storey == style.size[2] - 1;
                let (shape, opening) = match module % 2 == 1 {
                    true if is_hole => (kit.window, None),
                    true if !is_outer || is_first && storey == u32::from(style.has_cellar) => {
                        (kit.doorway, Some(DOORWAY))
                    }
                    true if !is_cellar && rng.u8(..4) > 0 => (kit.window, Some(WINDOW)),
                    _ => (kit.wall, None),
                };
                if is_hole {
                    self.leaks.push([place.transform_point3(Vec3::Z * 1.6); 2]);
                }
                // A piece may be mirrored, and a little short.
                let short = 1.0 - rng.f32() * style.crack / MODULE;
                let place =
                    place * Affine3A::from_scale(vec3(if rng.bool() { short } else { -short }, 1.0, 1.0));
                self.pieces.push((shape, place));
                if let Some([side, bottom, top]) = opening {
                    let [side, bottom, top] =
                        [side + style.oversize, bottom - style.oversize, top + style.oversize];
                    let y = style.thickness * [-0.5, 0.0, 0.5, rng.f32() - 0.5][rng.usize(..4)];
                    let corners = [
                        vec3(-side, y, bottom),
                        vec3(side, y, bottom),
                        vec3(side, y, top),
                        vec3(-side, y, top),
                    ];
                    self.portals.push(corners.map(|corner| place.transform_point3(corner)));
                }
            }
        }
    }
}
