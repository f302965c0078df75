//! A seeded town that pays no regard to landcells or to retail's habits: its land and its houses.
//!
//! Its points are in the space of its south-west block.

use std::f32::consts::TAU;

use fastrand::Rng;
use framewalk::glam::{Affine3A, IVec2, Quat, Vec2, Vec3, ivec2, vec3};
use framewalk::{
    Aabb, BlockDesc, BlockId, BuildingDesc, CellDesc, CellId, Destination, Location, MoverId, PortalDesc,
    Rules, Settings, TerrainDesc, Transform, World,
};

use super::caster::{Body, Caster, Face, OUTDOORS, Portal, Quad, Seen, Space};
use super::shapes::*;
use crate::harness::with;
use crate::scenery::BLOCK;

/// The blocks run east, to the far towers.
const BLOCKS: IVec2 = ivec2(6, 2);
/// How far below its heights the land is drawn.
const SINK: f32 = 0.01;

/// How hard a town is to draw. Each has all that the one before has.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its houses are in one block, so no room is a zone of its own. Only such rooms are right for a camera whose
    /// rays do not start at its eye.
    InOneBlock,
    /// It stands round the corner where four blocks meet.
    AcrossBlocks,
    /// Some rooms overlap, are larger than their house, or stick out of the hill.
    WithOddRooms,
}

pub struct Room {
    pub cell: CellId,
    /// From its house's space to the town's.
    pub place: Affine3A,
    pub bounds: Aabb,
}

pub struct House {
    pub place: Affine3A,
    pub shell: Aabb,
    pub door: Vec3,
    pub front_room: Space,
}

pub struct Town {
    pub rng: Rng,
    pub middle: Vec3,
    pub world: World,
    pub caster: Caster,
    pub houses: Vec<House>,
    pub rooms: Vec<Room>,
    /// Each emitter, with the faces of a particle and the space that it is in.
    pub emitters: Vec<(MoverId, Vec<Face>, Space)>,
    /// The blocks, until they are built.
    pub blocks: Vec<BlockDesc>,
    /// The land's height is the sum of one profile along each axis, so each landcell is flat whatever its diagonal.
    profiles: [Vec<f32>; 2],
}

/// A room before it is built: its box, and where each of its openings leads.
type RoomPlan = (Aabb, Vec<(Opening, Space)>);

impl Town {
    pub fn new(seed: u64, kind: Kind) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (base, rise) = (between(&mut rng, -40.0, 40.0), [0.0, 2.0, 4.5, 4.5][seed as usize % 4]);
        let profiles = BLOCKS.to_array().map(|blocks| {
            let steps = (0..=8 * blocks).map(|_| between(&mut rng, -rise, rise));
            steps.scan(base, |height, step| Some(std::mem::replace(height, *height + step))).collect()
        });
        let world = World::new(with(Settings::new(Rules::Modern), |settings| settings.min_pixels = 0.0));
        let (caster, houses, rooms, emitters, blocks) = Default::default();
        let middle = vec3(1.0, 1.0, 0.0) * if kind == Kind::InOneBlock { 96.0 } else { 192.0 };
        let mut town = Self { rng, middle, world, caster, houses, rooms, emitters, blocks, profiles };
        for number in 0..BLOCKS.element_product() {
            town.add_land(ivec2(number / BLOCKS.y, number % BLOCKS.y));
        }
        let shift = within(&mut town.rng, around(middle, vec3(14.0, 14.0, 0.0)));
        for plot in 0..6 {
            let origin = shift + vec3((plot % 3 - 1) as f32, (plot / 3) as f32 - 0.5, 0.0) * 26.0;
            town.add_house(origin, kind == Kind::WithOddRooms);
        }
        town.furnish();
        town
    }

    pub fn ground(&self, point: Vec3) -> f32 {
        let along = |axis: usize| {
            let (profile, at) = (&self.profiles[axis], point[axis] / 24.0);
            let vertex = (at as usize).min(profile.len() - 2);
            profile[vertex] + (profile[vertex + 1] - profile[vertex]) * (at - vertex as f32)
        };
        along(0) + along(1)
    }

    /// The room that a point is in or within `margin` of, or else the outdoors.
    pub fn space_at(&self, point: Vec3, margin: f32) -> Space {
        let holds = |room: &Room| is_in(room.bounds, room.place, point, margin);
        self.rooms.iter().position(holds).map_or(OUTDOORS, |room| room + 1)
    }

    /// Whether a point is above the land, and farther than `margin` from every house.
    pub fn is_in_the_open(&self, point: Vec3, margin: f32) -> bool {
        point.z > self.ground(point) + margin
            && !self.houses.iter().any(|house| is_in(house.shell, house.place, point, margin))
    }

    pub fn location(&self, point: Vec3, space: Space) -> Location {
        match space.checked_sub(1).map(|room| self.rooms[room].cell) {
            Some(cell) => Location::in_cell(cell, point - cell.block().offset_from(BLOCK)),
            None => Location::outdoors(BLOCK, point),
        }
    }

    pub fn block_mut(&mut self, id: BlockId) -> &mut BlockDesc {
        self.blocks.iter_mut().find(|block| block.id == id).unwrap()
    }

    fn add_land(&mut self, step: IVec2) {
        let vertex = |at: IVec2| {
            let point = ((step * 8 + at).as_vec2() * 24.0).extend(0.0);
            point.with_z(self.ground(point))
        };
        let heights = std::array::from_fn(|index| vertex(ivec2(index as i32 / 9, index as i32 % 9)).z);
        let landcell = |x, y| [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(dx, dy)| vertex(ivec2(x + dx, y + dy)));
        let strips: [[Quad; 8]; 8] =
            std::array::from_fn(|x| std::array::from_fn(|y| landcell(x as i32, y as i32)));
        let grass = painted(&mut self.rng, [strips[0][0]]).remove(0);
        for strip in strips {
            let (faces, sunk) = (strip.map(|quad| Face { quad, ..grass.clone() }), Vec3::NEG_Z * SINK);
            self.caster.bodies.push(Body::new(
                &faces,
                Affine3A::from_translation(sunk),
                Seen::In(OUTDOORS),
                1.0,
            ));
        }
        let block = BlockDesc::new(BlockId::at(BLOCK.xy() + step).unwrap());
        self.blocks
            .push(with(block, |block| block.terrain = Some(TerrainDesc::new(heights, grass.material))));
    }

    /// The highest land under a flat box, which is placed by `place`.
    fn highest_under(&self, bounds: Aabb, place: Affine3A) -> f32 {
        let points =
            (0..=20).map(|step| place.transform_point3(bounds.min.lerp(bounds.max, step as f32 / 20.0)));
        points.map(|point| self.ground(point)).fold(f32::MIN, f32::max)
    }

    /// A house's origin is on its doorsill, and its +Y leads in.
    fn add_house(&mut self, origin: Vec3, odd_rooms: bool) {
        let rng = &mut self.rng.fork();
        let rotation = Quat::from_rotation_z(if rng.u8(..5) == 0 { 0.0 } else { rng.f32() * TAU });
        let door =
            Opening { side: (1, false), hole: Aabb { min: vec3(-0.7, 0.0, 0.0), max: vec3(0.7, 0.0, 2.1) } };
        let sill = self.highest_under(door.hole, Affine3A::from_rotation_translation(rotation, origin));
        let position = origin.with_z(sill + between(rng, 0.02, 0.3));
        let place = Affine3A::from_rotation_translation(rotation, position);
        let size = Vec2::new(between(rng, 2.5, 4.0), between(rng, 6.0, 9.0));
        let shell = Aabb { min: vec3(-size.x, 0.0, -3.5), max: size.extend(between(rng, 4.5, 5.5)) };
        let (wall, floor) = (*rng.choice(&[0.0, 0.2]).unwrap(), *rng.choice(&[0.0, -0.4, -1.2]).unwrap());
        let inside = Aabb { min: (shell.min + wall).with_z(floor), max: shell.max - wall };
        // In the back wall, just above the land.
        let hole = Aabb { min: vec3(-1.2, size.y, 0.0), max: vec3(0.6, size.y, 1.2) };
        let lift = Vec3::Z * (self.highest_under(hole, place) - position.z + 0.05).max(0.3);
        let window = Opening { side: (1, true), hole: Aabb { min: hole.min + lift, max: hole.max + lift } };

        let front = self.rooms.len() + 1;
        let mut plans: Vec<RoomPlan> =
            vec![(inside, vec![(door, OUTDOORS)]), (inside, vec![(window, OUTDOORS)])];
        match rng.u8(..if odd_rooms { 5 } else { 3 }) {
            // Two rooms in one place, each with its own way in.
            3 => self.caster.odd.extend([front, front + 1]),
            // Larger inside than out.
            4 => {
                let large = Aabb { min: inside.min.with_x(-9.0), max: inside.max * 2.0 };
                plans = vec![(large, vec![(door, OUTDOORS)]), (large, Vec::new())];
                divide(&mut plans, front, wall);
                self.caster.odd.extend([front, front + 1]);
            }
            _ => divide(&mut plans, front, wall),
        }
        if rng.bool() {
            let hatch = around(vec3(1.0, 1.6, floor - 0.1), vec3(0.8, 0.8, 0.0));
            let mut cellar =
                Aabb { min: inside.min.with_z(floor - 2.4), max: inside.max.with_z(floor - 0.2) };
            if odd_rooms && rng.bool() {
                cellar =
                    Aabb { min: cellar.min - vec3(3.0, 3.0, 0.0), max: cellar.max + vec3(3.0, 0.0, 0.0) };
                self.caster.odd.push(front + 2);
            } else if self.caster.odd.contains(&front) {
                self.caster.odd.push(front + 2);
            }
            plans[0].1.push((Opening { side: (2, false), hole: hatch }, front + 2));
            plans.push((cellar, vec![(Opening { side: (2, true), hole: hatch }, front)]));
        }
        self.houses.push(House {
            place,
            shell,
            door: place.transform_point3(door.hole.center()),
            front_room: front,
        });
        self.build_house(Transform { position, rotation }, shell, plans);
    }

    fn build_house(&mut self, transform: Transform, shell: Aabb, plans: Vec<RoomPlan>) {
        let place = Affine3A::from_rotation_translation(transform.rotation, transform.position);
        let origin = Location::outdoors(BLOCK, transform.position);
        let (id, transform) = (origin.block(), Transform { position: origin.point(), ..transform });
        let number = |space: Space| 0x100 + space as u16;
        let (mut entrances, mut doors) = (Vec::new(), Vec::new());
        let joins = Some(self.caster.bodies.len() + plans.len());
        for (bounds, openings) in plans {
            self.rooms.push(Room { cell: id.cell(number(self.rooms.len() + 1)), place, bounds });
            let (space, mut portals) = (self.rooms.len(), Vec::new());
            for &(opening, to) in &openings {
                let quad = opening.quad().map(|corner| place.transform_point3(corner));
                self.caster.portals.push(Portal { quad, from: space, to });
                let mut destination = Destination::Cell(number(to));
                if to == OUTDOORS {
                    destination = Destination::Outside;
                    self.caster.portals.push(Portal { quad: reversed(quad), from: OUTDOORS, to: space });
                    doors.push(PortalDesc::new(reversed(opening.quad()), Destination::Cell(number(space))));
                    entrances.push(opening);
                }
                portals.push(PortalDesc::new(opening.quad(), destination));
            }
            let openings: Vec<_> = openings.into_iter().map(|(opening, _)| opening).collect();
            let faces = painted(&mut self.rng, walls(bounds, &openings));
            self.caster
                .bodies
                .push(with(Body::new(&faces, place, Seen::In(space), 1.0), |body| body.joins = joins));
            let cell = CellDesc::new(number(space), Some(mesh_of(&faces)), portals);
            self.block_mut(id).cells.push(with(cell, |cell| cell.transform = transform));
        }
        let faces = painted(&mut self.rng, walls(shell, &entrances).into_iter().map(reversed));
        self.caster.bodies.push(Body::new(&faces, place, Seen::In(OUTDOORS), 1.0));
        self.block_mut(id).buildings.push(BuildingDesc::new(transform, mesh_of(&faces), doors));
    }
}

/// Makes two rooms that fill one box into its front and back halves, with a door between them.
fn divide(plans: &mut [RoomPlan], front: Space, wall: f32) {
    let Aabb { min, max } = plans[0].0;
    let y = (min.y + max.y) / 2.0;
    let hole = Aabb { min: vec3(-1.0, y, min.z), max: vec3(0.4, y, 2.0) };
    (plans[0].0.max.y, plans[1].0.min.y) = (y - wall / 2.0, y + wall / 2.0);
    plans[0].1.push((Opening { side: (1, true), hole }, front + 1));
    plans[1].1.push((Opening { side: (1, false), hole }, front));
}

pub fn is_in(bounds: Aabb, place: Affine3A, point: Vec3, margin: f32) -> bool {
    let local = place.inverse().transform_point3(point);
    local.cmpge(bounds.min - margin).all() && local.cmple(bounds.max + margin).all()
}
