//! Seeded towns round the corner of four blocks, and all their triangles in one list for brute force.

use std::f32::consts::TAU;

use fastrand::Rng;
use framewalk::glam::{DVec3, Quat, Vec3, ivec2, vec3};
use framewalk::{
    Aabb, BlockDesc, BlockId, CellId, HostMesh, Level, Location, Material, Mesh, Model, ObjectDesc, ObjectId,
    Part, PortalId, Surface, TerrainDesc, Transform, World,
};

use crate::build::*;

/// Where the blocks meet, on the plateau that the houses stand on. All points here are in [`HOME`]'s space.
const CENTER: Vec3 = vec3(192.0, 192.0, 10.0);

pub struct Face {
    pub corners: [DVec3; 3],
    pub surface: Surface,
    pub is_solid: bool,
}

impl Face {
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).normalize()
    }

    /// Möller and Trumbore's test, for the front only.
    pub fn ray_distance(&self, from: DVec3, direction: DVec3) -> Option<f64> {
        let [a, b, c] = self.corners;
        let (p, q) = (direction.cross(c - a), (from - a).cross(b - a));
        let determinant = (b - a).dot(p);
        let [u, v, t] = [(from - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|term| term / determinant);
        (determinant > 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        let ([a, b, c], point, normal) = (self.corners, point.as_dvec3(), self.normal());
        let to_edge = |(p, q): (DVec3, DVec3)| {
            let along = (point - p).dot((q - p).normalize()).clamp(0.0, p.distance(q));
            point.distance(p.move_towards(q, along))
        };
        let to_face = self.ray_distance(point + normal * 1000.0, -normal).map(|t| (t - 1000.0).abs());
        [(a, b), (b, c), (c, a)].map(to_edge).into_iter().chain(to_face).fold(f64::MAX, f64::min) as f32
    }
}

/// The triangles of a mesh in `block`.
pub fn faces_of(mesh: &Mesh, block: BlockId, at: Transform, scale: Vec3, surface: Surface) -> Vec<Face> {
    let place = |corner: Vec3| (at.apply(corner * scale) + block.offset_from(HOME)).as_dvec3();
    mesh.triangles()
        .map(|(corners, _)| Face { corners: corners.map(place), surface, is_solid: true })
        .collect()
}

/// The triangles of a block's shells and closed portals.
pub fn shell_faces(block: &BlockDesc) -> Vec<Face> {
    let (id, mut faces) = (block.id, Vec::new());
    let mut add = |mesh: &Mesh, at, surface| faces.extend(faces_of(mesh, id, at, Vec3::ONE, surface));
    let leaf = |polygon: &[Vec3]| mesh(&[polygon.try_into().unwrap()]);
    for desc in &block.cells {
        let cell = id.cell(desc.number);
        add(desc.shell.as_ref().unwrap(), desc.transform, Surface::Cell(cell));
        for (index, portal) in (0..).zip(&desc.portals).filter(|(_, portal)| portal.closed) {
            add(&leaf(&portal.polygon), desc.transform, Surface::Portal(PortalId::Cell { cell, index }));
        }
    }
    for (building, desc) in (0..).zip(&block.buildings) {
        add(&desc.shell, desc.transform, Surface::Building { block: id, index: building });
        if desc.portals[0].closed {
            let door = PortalId::Building { block: id, building, index: 0 };
            add(&leaf(&desc.portals[0].polygon), desc.transform, Surface::Portal(door));
        }
    }
    faces
}

pub struct Town {
    pub world: World,
    pub faces: Vec<Face>,
    /// Each house's frame and first cell.
    houses: Vec<(Transform, CellId)>,
    /// Each part's frame and half size.
    crates: Vec<(Transform, Vec3)>,
    pub rng: Rng,
}

impl Town {
    pub fn new(seed: u64) -> Self {
        let mut town = Self {
            world: world_of([]),
            faces: vec![],
            houses: vec![],
            crates: vec![],
            rng: Rng::with_seed(seed),
        };
        let ids =
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x, y)| BlockId::at(HOME.xy() + ivec2(x, y)).unwrap());
        let mut blocks = ids.map(|id| hills(id, seed));
        for plot in 0..9 {
            let plot = CENTER + vec3((plot / 3 - 1) as f32, (plot % 3 - 1) as f32, 0.0) * 30.0;
            town.build_house(&mut blocks, plot);
        }
        for _ in 0..300 {
            let point = CENTER + town.within(vec3(80.0, 80.0, 2.0)) + Vec3::Z * 2.0;
            if town.houses.iter().all(|(at, _)| {
                !holds(SHELL, at.to_local(point), 4.5) && !holds(ROOMS[3], at.to_local(point), 4.5)
            }) {
                let block = outdoors(point).block();
                town.add_object(blocks.iter_mut().find(|desc| desc.id == block).unwrap(), point, None, 1.5);
            }
        }
        town.faces.extend(blocks.iter().flat_map(shell_faces));
        town.world = world_of(blocks);
        for id in ids {
            let terrain = town.world.tables().blocks.get(id).unwrap().built.terrain.as_ref().unwrap();
            let triangles = (0..64).flat_map(|square| terrain.triangles(id, ivec2(square / 8, square % 8)));
            town.faces.extend(triangles.map(|corners| Face {
                corners: corners.map(|corner| (corner + id.offset_from(HOME)).as_dvec3()),
                surface: Surface::Terrain,
                is_solid: true,
            }));
        }
        town
    }

    fn build_house(&mut self, blocks: &mut [BlockDesc], plot: Vec3) {
        let rotation = Quat::from_rotation_z(self.rng.f32() * TAU);
        let at = Transform {
            position: plot + self.within(vec3(3.0, 3.0, 0.0)) - rotation * Vec3::Y * 9.0,
            rotation,
        };
        let door = outdoors(at.position);
        let block = blocks.iter_mut().find(|desc| desc.id == door.block()).unwrap();
        let row = block.cells.len();
        let first = 0x100 + row as u16;
        add_house(block, Transform { position: door.point(), rotation }, first);
        match self.rng.u8(..6) {
            0 => {
                (block.cells[row].portals[0].closed, block.buildings[row / 4].portals[0].closed) =
                    (true, true)
            }
            1 => {
                (block.cells[row + 1].portals[1].closed, block.cells[row + 2].portals[0].closed) =
                    (true, true)
            }
            _ => {}
        }
        self.houses.push((at, block.id.cell(first)));
        for (index, number) in [(1, first + 1), (3, first + 3)].repeat(2) {
            let point = at.apply(ROOMS[index].center() + self.within(vec3(1.5, 1.2, 0.5)));
            self.add_object(block, point, Some(number), 0.25);
        }
        // This one reaches through the portal at the foot of the stairs.
        self.add_object(block, at.apply(vec3(0.0, 12.05, -2.7)), Some(first + 3), 0.15);
    }

    /// Adds an object of two parts, each a plain box, a host-drawn one or a marker.
    fn add_object(&mut self, block: &mut BlockDesc, point: Vec3, cell: Option<u16>, size: f32) {
        let at = Transform { position: point - block.id.offset_from(HOME), rotation: self.rotation() };
        let object = ObjectId::Static { block: block.id, index: block.objects.len() as u32 };
        let mut model = Model::default();
        model.passable = self.rng.u8(..4) == 0;
        for part in 0..2 {
            let within =
                Transform { position: self.within(Vec3::splat(size / 2.0)), rotation: self.rotation() };
            let scale = (self.within(Vec3::splat(0.35)) + 0.65) * size;
            let marker = vec![Level::new(Some(cube(1.0)), [0.0; 3]), Level::new(None, [0.0; 3])];
            let (mesh, is_drawn) = match self.rng.u8(..5) {
                0 => (cube(1.0).with_ladder(marker).unwrap(), false),
                1 => (Mesh::host_drawn(HostMesh::new(cube(1.0).bounds(), 0)).unwrap(), true),
                _ => (cube(1.0), true),
            };
            model.parts.push(Part::new(mesh).with_transform(within).with_scale(scale));
            if is_drawn {
                let faces =
                    faces_of(&cube(1.0), block.id, at * within, scale, Surface::Object { object, part });
                self.faces.extend(faces.into_iter().map(|face| Face { is_solid: !model.passable, ..face }));
                self.crates.push((Transform { position: point, ..at } * within, scale));
            }
        }
        block.objects.push(ObjectDesc::new(model, at, cell));
    }

    pub fn within(&mut self, half: Vec3) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.rng.f32() * 2.0 - 1.0)) * half
    }

    fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(self.within(Vec3::splat(3.0)))
    }

    /// The rooms that a point is within `margin` of.
    pub fn rooms_at(&self, point: Vec3, margin: f32) -> impl Iterator<Item = CellId> {
        self.houses.iter().flat_map(move |&(at, first)| {
            let inside = (first.number()..)
                .zip(ROOMS)
                .filter(move |&(_, room)| holds(room, at.to_local(point), margin));
            inside.map(move |(number, _)| first.block().cell(number))
        })
    }

    /// Whether a location's cell is right for its point, to a millimetre.
    pub fn agrees_with(&self, location: Location) -> bool {
        let (point, cell) = (location.point_in(HOME), location.cell().unwrap());
        match cell.is_interior() {
            true => self.rooms_at(point, 0.001).any(|room| room == cell),
            false => {
                self.rooms_at(point, -0.001).count() == 0
                    && location == Location::outdoors(location.block(), location.point())
            }
        }
    }

    /// A place in the open air of a room or the town, and a point to head for, most often by a doorway.
    pub fn journey(&mut self) -> (Location, Vec3) {
        loop {
            let (house, _) = self.houses[self.rng.usize(..self.houses.len())];
            let room = ROOMS[self.rng.usize(..4)];
            let doorway =
                house.apply(vec3(0.0, room.min.y, room.max.z.min(2.2) - 1.2) + self.within(Vec3::splat(0.8)));
            let (point, goal) = match self.rng.u8(..4) {
                0 => {
                    (CENTER + self.within(vec3(90.0, 90.0, 6.0)), CENTER + self.within(vec3(90.0, 90.0, 6.0)))
                }
                _ => (doorway + self.within(vec3(4.0, 4.0, 1.5)), doorway),
            };
            let cell = self.rooms_at(point, 0.0).next();
            let ground = self.faces.iter().filter(|face| face.surface == Surface::Terrain);
            let is_aloft =
                || ground.clone().any(|face| face.ray_distance(point.as_dvec3(), DVec3::NEG_Z).is_some());
            let in_house =
                |test: &dyn Fn(Vec3) -> bool| self.houses.iter().any(|(at, _)| test(at.to_local(point)));
            let in_crate = |&(at, half): &(Transform, Vec3)| {
                holds(Aabb { min: -half, max: half }, at.to_local(point), 0.0)
            };
            let is_free = match cell {
                Some(_) => !in_house(&is_under_the_stairs),
                None => !in_house(&|point| holds(SHELL, point, 0.0)) && is_aloft(),
            };
            if is_free && !self.crates.iter().any(in_crate) {
                let from = cell.map_or(outdoors(point), |cell| {
                    Location::in_cell(cell, point - cell.block().offset_from(HOME))
                });
                return (from, point.lerp(goal, 0.5 + 2.0 * self.rng.f32()) - from.block().offset_from(HOME));
            }
        }
    }
}

/// Rough ground that is level within 48 m of [`CENTER`].
fn hills(id: BlockId, seed: u64) -> BlockDesc {
    let heights = std::array::from_fn(|index| {
        let vertex = (id.xy() - HOME.xy()) * 8 + ivec2(index as i32 / 9, index as i32 % 9);
        let rough = Rng::with_seed(seed << 16 | (vertex.x * 17 + vertex.y) as u64).f32() * 16.0 - 8.0;
        CENTER.z + if (vertex - 8).abs().max_element() <= 2 { 0.0 } else { rough }
    });
    let mut block = BlockDesc::new(id);
    block.terrain = Some(TerrainDesc::new(heights, Material::default()));
    block
}
