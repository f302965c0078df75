//! A walker's body: two spheres that slide along walls and float over the floor, so that steps pass under them.

use framewalk::glam::Vec3;
use framewalk::{Invalid, Location, World};

/// Of both spheres, in metres.
const RADIUS: f32 = 0.3;
/// From the feet to the centre of the lower sphere. Steps up to about half a metre pass under it.
const HIP_HEIGHT: f32 = 0.75;
/// From there to the centre of the upper sphere.
const HIP_TO_HEAD: f32 = 0.65;
/// Of the sphere that feels for the floor: less than the body's, so that it never rests on a wall.
const SOLE_RADIUS: f32 = 0.2;
/// A floor this far below the feet is stepped down to, and a lower one is fallen to.
const STEP_DOWN: f32 = 0.4;
/// Metres a second at which the feet follow the floor, which smooths stairs.
const STEP_SPEED: f32 = 5.0;
const GRAVITY: f32 = 9.8;
const JUMP_SPEED: f32 = 4.2;
const MAX_FALL_SPEED: f32 = 50.0;
/// Longer times are cut into steps of at most this many seconds, so that a slow frame climbs as a fast one does.
const MAX_STEP_SECONDS: f32 = 1.0 / 60.0;
/// A corner takes two slides, and the third finds nothing left.
const MAX_SLIDES: usize = 3;

pub struct Body {
    /// The centre of the lower sphere. Unlike the feet, it is always well inside its cell.
    hip: Location,
    /// Metres a second upward, while in the air.
    flight: Option<f32>,
    /// The normal of what it last stood on.
    floor: Vec3,
}

impl Body {
    pub fn standing_at(world: &World, feet: Location) -> Self {
        Self {
            hip: world.move_point(feet, feet.point() + Vec3::Z * HIP_HEIGHT),
            flight: None,
            floor: Vec3::Z,
        }
    }

    pub fn feet(&self, world: &World) -> Location {
        world.move_point(self.hip, self.hip.point() - Vec3::Z * HIP_HEIGHT)
    }

    /// The normal of what it stands on.
    pub fn ground(&self) -> Option<Vec3> {
        self.flight.is_none().then_some(self.floor)
    }

    /// Whether it has fallen for so long that there can be nothing below.
    pub fn is_lost(&self) -> bool {
        self.flight == Some(-MAX_FALL_SPEED)
    }

    pub fn jump(&mut self) {
        self.flight.get_or_insert(JUMP_SPEED);
    }

    /// Walks for `seconds` at a level `velocity`, in metres a second.
    pub fn advance(&mut self, world: &World, velocity: Vec3, seconds: f32) -> Result<(), Invalid> {
        let steps = (seconds / MAX_STEP_SECONDS).ceil();
        for _ in 0..steps as u32 {
            self.slide(world, velocity * seconds / steps)?;
            self.follow_floor(world, seconds / steps)?;
        }
        Ok(())
    }

    fn slide(&mut self, world: &World, mut step: Vec3) -> Result<(), Invalid> {
        for _ in 0..MAX_SLIDES {
            let Some((distance, normal)) = self.shift(world, step)? else { break };
            let wall = normal.with_z(0.0).normalize_or_zero();
            step = (step - step.clamp_length_max(distance)).reject_from_normalized(wall);
        }
        Ok(())
    }

    /// Moves both spheres by `step` until one touches something. Then gives how far they got, and its normal.
    fn shift(&mut self, world: &World, step: Vec3) -> Result<Option<(f32, Vec3)>, Invalid> {
        let head = world.move_sphere(self.hip, self.hip.point() + Vec3::Z * HIP_TO_HEAD, RADIUS)?.end;
        let head_hit = world.move_sphere(head, head.point() + step, RADIUS)?.hit;
        let step = head_hit.map_or(step, |hit| step.clamp_length_max(hit.distance));
        let sweep = world.move_sphere(self.hip, self.hip.point() + step, RADIUS)?;
        self.hip = sweep.end;
        Ok(sweep.hit.or(head_hit).map(|hit| (hit.distance, hit.normal)))
    }

    fn follow_floor(&mut self, world: &World, seconds: f32) -> Result<(), Invalid> {
        let legs = HIP_HEIGHT - SOLE_RADIUS;
        let speed = self.flight.map(|speed| (speed - GRAVITY * seconds).max(-MAX_FALL_SPEED));
        let reach = legs + speed.map_or(STEP_DOWN, |speed| -speed * seconds);
        let floor = world.move_sphere(self.hip, self.hip.point() - Vec3::Z * reach, SOLE_RADIUS)?.hit;
        let rise = match floor.filter(|_| speed.is_none_or(|speed| speed <= 0.0)) {
            Some(floor) => {
                (self.flight, self.floor) = (None, floor.normal);
                (legs - floor.distance).clamp(-STEP_SPEED * seconds, STEP_SPEED * seconds)
            }
            None => *self.flight.insert(speed.unwrap_or(0.0)) * seconds,
        };
        if let Some((_, normal)) = self.shift(world, Vec3::Z * rise)?
            && self.flight.is_some()
        {
            // The head met a ceiling, or the hip a ledge that the soles missed and that it rolls off.
            self.flight = Some(0.0);
            self.slide(world, normal.with_z(0.0) * STEP_SPEED * seconds)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use framewalk::files;
    use framewalk::glam::{Vec2, vec3};
    use framewalk::{
        Aabb, BlockDesc, BlockId, Material, Mesh, MeshDesc, ObjectDesc, Settings, TerrainDesc, Transform,
    };

    use super::*;
    use crate::view::start::push_box;

    const BLOCK: BlockId = BlockId::new(9, 9);
    const START: Vec3 = Vec3::new(50.0, 50.0, 0.0);

    /// Ground that rises northward by `slope`, with boxes on it whose corners are relative to the start.
    fn yard(slope: f32, boxes: impl IntoIterator<Item = [Vec3; 2]>) -> (World, Body) {
        let (mut block, mut mesh, stone) = (BlockDesc::new(BLOCK), MeshDesc::default(), Material::default());
        boxes.into_iter().for_each(|[min, max]| push_box(&mut mesh, &stone, Aabb { min, max }));
        let heights = std::array::from_fn(|vertex| ((vertex % 9) as f32 * 24.0 - START.y) * slope);
        block.terrain = Some(TerrainDesc::new(heights, stone));
        block.objects.push(ObjectDesc::new(Mesh::new(&mesh).unwrap(), Transform::at(START), None));
        let mut world = World::new(Settings::default());
        world.insert_block(block.build().unwrap());
        let body = Body::standing_at(&world, Location::outdoors(BLOCK, START));
        (world, body)
    }

    /// Where the feet are, relative to the start, after walking so.
    fn walk((world, body): &mut (World, Body), velocity: Vec3, seconds: f32) -> Vec3 {
        body.advance(world, velocity, seconds).unwrap();
        body.feet(world).point_in(BLOCK) - START
    }

    #[track_caller]
    fn assert_near(feet: Vec3, expected: Vec3) {
        assert!(feet.abs_diff_eq(expected, 0.1), "{feet} is not {expected}");
    }

    #[test]
    fn it_climbs_stairs_and_comes_down_them_on_its_feet() {
        let step =
            |n: u8| [vec3(-1.0, 1.0 + 0.25 * f32::from(n), 0.0), vec3(1.0, 9.0, 0.2 * f32::from(n + 1))];
        let mut yard = yard(0.0, (0..10).map(step));
        assert_near(walk(&mut yard, Vec3::Y * 3.0, 2.0), vec3(0.0, 6.0, 2.0));
        for _ in 0..20 {
            walk(&mut yard, Vec3::NEG_Y * 3.0, 0.1);
            assert!(yard.1.ground().is_some());
        }
        assert_near(walk(&mut yard, Vec3::ZERO, 0.1), Vec3::ZERO);
    }

    #[test]
    fn it_follows_a_hillside() {
        assert_near(walk(&mut yard(0.5, []), Vec3::Y * 4.0, 10.0), vec3(0.0, 40.0, 20.0));
    }

    #[test]
    fn it_slides_along_a_wall_a_table_and_a_beam_at_its_head() {
        for [bottom, top] in [[0.0, 3.0], [0.0, 0.8], [1.3, 1.5]] {
            let mut yard = yard(0.0, [[vec3(-9.0, 1.0, bottom), vec3(9.0, 2.0, top)]]);
            assert_near(walk(&mut yard, vec3(2.0, 2.0, 0.0), 2.0), vec3(4.0, 1.0 - RADIUS, 0.0));
        }
    }

    #[test]
    fn it_jumps_onto_a_crate_and_falls_off_the_far_side() {
        let mut yard = yard(0.0, [[vec3(-1.0, 1.0, 0.0), vec3(1.0, 4.0, 0.9)]]);
        yard.1.jump();
        assert_near(walk(&mut yard, Vec3::Y * 2.0, 1.5), vec3(0.0, 3.0, 0.9));
        assert_near(walk(&mut yard, Vec3::Y * 2.0, 1.5), vec3(0.0, 6.0, 0.0));
    }

    #[test]
    fn it_is_lost_once_it_has_walked_off_the_world() {
        let mut yard = yard(0.0, []);
        walk(&mut yard, Vec3::NEG_X * 8.0, 6.0);
        assert!(!yard.1.is_lost());
        walk(&mut yard, Vec3::NEG_X * 8.0, 6.0);
        assert!(yard.1.is_lost());
    }

    #[test]
    fn roaming_a_house_it_goes_through_no_wall_or_floor() {
        let mut world = World::new(Settings::default());
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds/cottage.world.json");
        files::read_world(file).unwrap().blocks.into_iter().for_each(|block| world.insert_block(block));
        let rooms: Vec<_> = world.blocks().flat_map(|block| world.cells(block)).collect();
        let (mut random, mut crossings) = (fastrand::Rng::with_seed(4), 0);
        for room in rooms.iter().cycle().take(30) {
            let middle = Location::in_cell(room.id, room.transform.apply(room.bounds.center()));
            let Some(floor) = world.pick(middle, Vec3::NEG_Z, 10.0) else { continue };
            let mut body = Body::standing_at(&world, floor.location);
            for _ in 0..20 {
                let (before, velocity) = (body.hip.cell(), Vec2::from_angle(random.f32() * TAU) * 8.0);
                if random.bool() {
                    body.jump();
                }
                body.advance(&world, velocity.extend(0.0), 0.5).unwrap();
                assert_eq!(world.cell_at(body.hip), body.hip.cell(), "{:?}", body.hip);
                assert!(!body.is_lost());
                crossings += usize::from(body.hip.cell() != before);
            }
        }
        assert!(crossings > 20, "{crossings}");
    }
}
