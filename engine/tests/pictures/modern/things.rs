//! What stands in a town: beams, fences, furniture, towers, smoke and oddly made meshes.

use std::f32::consts::TAU;

use framewalk::glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use framewalk::{Aabb, BuildingDesc, EmitterDesc, ObjectDesc, Part, Place, Transform};
use framewalk_walk::ObjectIndex;

use super::caster::{Body, Face, OUTDOORS, Seen, Space};
use super::shapes::*;
use super::town::{Town, is_in};
use crate::harness::with;
use crate::scenery::BLOCK;

/// A mesh with its scale and its place, and the space that holds its origin.
struct Thing {
    faces: Vec<Face>,
    scale: Vec3,
    rotation: Quat,
    origin: Vec3,
    home: Space,
}

impl Town {
    /// Adds the things, and builds the blocks.
    pub fn furnish(&mut self) {
        let mut things = Vec::new();
        for house in 0..self.houses.len() {
            things.extend([self.beam(house), self.fence(house)]);
        }
        things.extend((1..=self.rooms.len()).map(|room| self.furniture(room)));
        things.extend((0..14).map(|_| self.oddity()));
        things.extend((0..3).filter_map(|number| self.tower(number)));

        let mut movers = Vec::new();
        for Thing { faces, scale, rotation, origin, home } in things {
            let (part, location) =
                (Part::new(mesh_of(&faces)).with_scale(scale), self.location(origin, home));
            let is_plain =
                faces.iter().all(|face| face.material.clip.is_none() && face.material.color[3] == 255);
            let mut opacity = 1.0;
            if self.rng.bool() {
                opacity = if is_plain && self.rng.u8(..4) == 0 { 0.6 } else { 1.0 };
                movers.push((part, Place::new(location, rotation), opacity));
            } else {
                let cell = location.cell().filter(|cell| cell.is_interior()).map(|cell| cell.number());
                let object = ObjectDesc::new(part, Transform { position: location.point(), rotation }, cell);
                self.block_mut(location.block()).objects.push(object);
            }
            let seen = if self.caster.odd.contains(&home) { Seen::In(home) } else { Seen::Anywhere };
            let place = Affine3A::from_scale_rotation_translation(scale, rotation, origin);
            self.caster.bodies.push(Body::new(&faces, place, seen, opacity));
        }
        self.rng.shuffle(&mut self.blocks);
        for block in std::mem::take(&mut self.blocks) {
            self.world.insert_block(block.build().unwrap());
        }
        for (part, place, opacity) in movers {
            let mover = self.world.spawn(part, self.location(self.middle, OUTDOORS).into()).unwrap();
            self.world.set_place(mover, place).unwrap();
            self.world.set_translucency(mover, 1.0 - opacity).unwrap();
        }
        (0..self.houses.len()).for_each(|house| self.add_smoke(house));
    }

    /// The particles, where they are now. Seen `from_anywhere`, one that is half through a wall shows on both sides.
    pub fn particles(&self, from_anywhere: bool) -> Vec<Body> {
        let (tables, mut bodies) = (self.world.tables(), Vec::new());
        for (emitter, faces, space) in &self.emitters {
            let object = ObjectIndex(self.world.object_bit(*emitter).unwrap() as u32);
            for row in tables.objects[object].parts.range() {
                let (placement, block) = (tables.parts.placement[row], tables.parts.lod[row].block);
                let pose = placement.pose(placement.transform.rotation, block.offset_from(BLOCK));
                let middle = pose.affine().translation.into();
                let is_clear_of_walls = match space.checked_sub(1).map(|room| &self.rooms[room]) {
                    Some(room) => is_in(room.bounds, room.place, middle, -0.3),
                    None => self.is_in_the_open(middle, 0.3),
                };
                if pose.opacity() > 0.0 {
                    let seen =
                        if from_anywhere && !is_clear_of_walls { Seen::Anywhere } else { Seen::In(*space) };
                    let body = Body::new(faces, pose.affine(), seen, pose.opacity());
                    bodies.push(with(body, |body| body.is_optional = !is_clear_of_walls));
                }
            }
        }
        bodies
    }

    fn any_faces(&mut self, bounds: Aabb) -> Vec<Face> {
        let make = [solid_box, solid_box, glass_box, masked_card][self.rng.usize(..4)];
        make(&mut self.rng, bounds)
    }

    fn any_rotation(&mut self, tilt: f32) -> Quat {
        let Vec3 { x, y, z } = within(&mut self.rng, around(Vec3::ZERO, vec3(tilt, tilt, TAU)));
        Quat::from_euler(EulerRot::ZXY, z, x, y)
    }

    /// A thing outdoors, whose mesh is round `middle`. Its origin is up to `stray` metres from there, on the map and in no room.
    fn outdoor_thing(&mut self, middle: Vec3, half: Vec3, rotation: Quat, stray: f32) -> Thing {
        let origin = loop {
            let origin = within(&mut self.rng, around(middle, Vec3::splat(stray)));
            if self.space_at(origin, 0.5) == OUTDOORS && origin.truncate().min_element() > 0.0 {
                break origin;
            }
        };
        // The engine refuses a part whose sphere, times its greatest scale, reaches past 2 km.
        let most = (2000.0 / (half.length() + 2.0 * stray)).sqrt().min(7.0);
        let scale = within(&mut self.rng, around(Vec3::ZERO, Vec3::splat(most.ln()))).exp();
        let faces = self.any_faces(around(rotation.inverse() * (middle - origin) / scale, half / scale));
        Thing { faces, scale, rotation, origin, home: OUTDOORS }
    }

    /// It runs through a house's walls, from an origin outdoors or in the front room.
    fn beam(&mut self, house: usize) -> Thing {
        let home = self.houses[house].front_room;
        let (middle, half, rotation) =
            (self.point_in(home, 0.6), vec3(7.0, 0.2, 0.25), self.any_rotation(0.3));
        if self.rng.bool() || self.caster.odd.contains(&home) {
            return self.outdoor_thing(middle, half, rotation, 16.0);
        }
        Thing {
            faces: self.any_faces(around(Vec3::ZERO, Vec3::ONE)),
            scale: half,
            rotation,
            origin: middle,
            home,
        }
    }

    /// It stands before a house's door, and runs on into other landcells.
    fn fence(&mut self, house: usize) -> Thing {
        let place = self.houses[house].place;
        let middle = place.transform_point3(vec3(0.0, -between(&mut self.rng, 0.2, 2.0), 0.4));
        let half = vec3(between(&mut self.rng, 2.0, 16.0), 0.05, 0.35);
        self.outdoor_thing(middle, half, Quat::from_affine3a(&place), 12.0)
    }

    fn furniture(&mut self, home: Space) -> Thing {
        let (faces, origin) =
            (self.any_faces(around(Vec3::ZERO, Vec3::splat(0.3))), self.point_in(home, 0.6));
        Thing { faces, scale: Vec3::ONE, rotation: self.any_rotation(TAU), origin, home }
    }

    /// It is stretched, and far from its origin: on the ground, or high above it.
    fn oddity(&mut self) -> Thing {
        let spot = within(&mut self.rng, around(self.middle, vec3(70.0, 70.0, 0.0)));
        let (height, size) =
            if self.rng.u8(..5) == 0 { (between(&mut self.rng, 30.0, 300.0), 9.0) } else { (1.0, 1.5) };
        let half = within(&mut self.rng, Aabb { min: Vec3::splat(0.2), max: vec3(4.0, 1.0, 1.0) }) * size;
        let rotation = self.any_rotation(TAU);
        self.outdoor_thing(spot.with_z(self.ground(spot) + height), half, rotation, 60.0)
    }

    /// It is several blocks away. The first is a building, and the others are things.
    fn tower(&mut self, number: usize) -> Option<Thing> {
        let spot = within(&mut self.rng, around(vec3(850.0, 192.0, 0.0), vec3(250.0, 150.0, 0.0)));
        let (foot, half, rotation) =
            (spot.with_z(self.ground(spot)), vec3(20.0, 20.0, 260.0), self.any_rotation(0.0));
        if number > 0 {
            return Some(self.outdoor_thing(foot, half, rotation, 10.0));
        }
        let (faces, location) =
            (solid_box(&mut self.rng, around(Vec3::ZERO, half)), self.location(foot, OUTDOORS));
        let place = Affine3A::from_rotation_translation(rotation, foot);
        self.caster.bodies.push(Body::new(&faces, place, Seen::In(OUTDOORS), 1.0));
        let transform = Transform { position: location.point(), rotation };
        self.block_mut(location.block()).buildings.push(BuildingDesc::new(
            transform,
            mesh_of(&faces),
            Vec::new(),
        ));
        None
    }

    /// Smoke just inside or outside a house's west wall, which it drifts through. It is far from any opening.
    fn add_smoke(&mut self, house: usize) {
        let (place, shell, room) =
            (self.houses[house].place, self.houses[house].shell, self.houses[house].front_room);
        let (space, step) = if self.rng.bool() { (room, 0.3) } else { (OUTDOORS, -0.1) };
        let origin = place.transform_point3(vec3(shell.min.x + step, 1.5, 2.0));
        if space == OUTDOORS && self.space_at(origin, 0.0) != OUTDOORS {
            return;
        }
        let faces = glass_box(&mut self.rng, around(Vec3::ZERO, Vec3::splat(0.15)));
        let desc = with(EmitterDesc::new(mesh_of(&faces)), |desc| {
            (desc.radius, desc.velocity, desc.spread) = (0.8, Vec3::ZERO, 0.0);
            (desc.capacity, desc.warm_up, desc.seed) = (6, 1.0, self.rng.u64(..));
        });
        let emitter = self.world.spawn_emitter(desc, self.location(origin, space).into()).unwrap();
        self.emitters.push((emitter, faces, space));
    }

    /// A point in a room, at least `margin` from its walls.
    pub fn point_in(&mut self, room: Space, margin: f32) -> Vec3 {
        let room = &self.rooms[room - 1];
        let inner = Aabb { min: room.bounds.min + margin, max: room.bounds.max - margin };
        room.place.transform_point3(within(&mut self.rng, inner))
    }
}
