//! Under modern rules, the picture and the depth buffer of a seeded town are those of rays cast through it.
//!
//! `FRAMEWALK_TOWNS=200` tries more towns than the usual few.

mod caster;
mod judge;
mod shapes;
mod things;
mod town;

use framewalk::glam::{Mat4, Vec3, Vec4, vec3, vec4};
use framewalk::{Camera, Plane, Projection};

use self::caster::{OUTDOORS, Space};
use self::judge::{Judge, Tally};
use self::shapes::{around, between, within};
use self::town::{Kind, Town};
use crate::harness::with;
use crate::scenery::BLOCK;

const VIEWPORT: [u32; 2] = [96, 72];

/// Looks at each of `usual` towns from `views` cameras, and gives what was seen.
fn survey(
    name: &str,
    (usual, views): (u64, usize),
    kind: Kind,
    camera: impl Fn(&mut Town, usize) -> (Camera, Space),
) -> Tally {
    let towns = std::env::var("FRAMEWALK_TOWNS").map_or(usual, |count| count.parse().unwrap());
    let mut judge = Judge::new();
    for seed in 0..towns {
        let mut town = Town::new(seed, kind);
        for view in 0..views {
            let (camera, space) = camera(&mut town, view);
            judge.look(&mut town, &camera, space, &format!("{name}-town-{seed}-view-{view}"));
        }
    }
    judge.expect_no_fault();
    let pixels = towns as usize * views * (VIEWPORT[0] * VIEWPORT[1]) as usize;
    assert!(judge.tally.judged * 2 > pixels, "{:?} of {pixels}", judge.tally);
    judge.tally
}

impl Town {
    fn any_direction(&mut self) -> Vec3 {
        within(&mut self.rng, around(Vec3::ZERO, Vec3::ONE)).normalize()
    }

    fn open_point_near(&mut self, middle: Vec3, reach: f32) -> Vec3 {
        loop {
            let point = within(&mut self.rng, around(middle, Vec3::splat(reach)));
            if self.is_in_the_open(point, 0.3) {
                return point;
            }
        }
    }

    /// By turns: before an opening on either side, at some distance, in a doorway, across the town, and at the towers.
    fn any_camera(&mut self, view: usize) -> (Camera, Space) {
        let entrances = matches!(view % 6, 0 | 3);
        let portals = self.caster.portals.iter().filter(|portal| (portal.from == OUTDOORS) == entrances);
        let portal = self.rng.choice(portals.collect::<Vec<_>>()).unwrap();
        let ([a, b, c, _], from) = (portal.quad, portal.from);
        let (middle, normal) = (a.midpoint(c), (b - a).cross(c - b).normalize());
        let aside = self.any_direction();
        let (eye, space, target) = match view % 6 {
            0 => (self.open_point_near(middle + normal * 3.0, 2.5), OUTDOORS, middle + aside),
            1 | 2 => (self.point_in(from, 0.3), from, middle + aside),
            3 => (self.open_point_near(middle + normal * 20.0, 25.0), OUTDOORS, middle),
            4 => (
                middle + normal * between(&mut self.rng, 0.002, 0.12),
                from,
                middle + aside.with_z(aside.z / 2.0),
            ),
            _ => (self.open_point_near(middle, 40.0), OUTDOORS, vec3(850.0, 192.0, middle.z) + aside * 200.0),
        };
        let camera = Camera::new(self.location(eye, space), target - eye, VIEWPORT);
        let degrees = if view % 6 == 3 { 12.0 } else { between(&mut self.rng, 40.0, 95.0) };
        (with(camera, |camera| camera.fov_y = degrees.to_radians()), space)
    }

    fn any_door(&mut self) -> Vec3 {
        self.houses[self.rng.usize(..self.houses.len())].door
    }
}

/// The plane through a point of the town, in the space of a camera's block.
fn plane_through(point: Vec3, normal: Vec3, camera: &Camera) -> Plane {
    Plane { normal, d: -normal.dot(point - camera.eye.block().offset_from(BLOCK)) }
}

#[test]
fn colour_and_depth_are_those_of_rays_from_indoors_and_out() {
    let tally = survey("plain", (8, 18), Kind::AcrossBlocks, Town::any_camera);
    let Tally { outdoors_from_rooms, rooms_from_outdoors, blended, far, .. } = tally;
    assert!(
        [outdoors_from_rooms, rooms_from_outdoors, blended, far].iter().all(|&count| count > 2000),
        "{tally:?}"
    );
}

#[test]
fn so_they_are_where_rooms_overlap_or_outgrow_their_house() {
    let tally = survey("odd", (11, 18), Kind::WithOddRooms, Town::any_camera);
    assert!(tally.odd_rooms > 50_000, "{tally:?}");
}

#[test]
fn an_off_axis_camera_draws_what_its_matrix_says() {
    survey("off-axis", (3, 12), Kind::WithOddRooms, |town, view| {
        let (mut camera, space) = town.any_camera(view);
        let (shift, near, far) = (town.any_direction(), 0.1, between(&mut town.rng, 30.0, 900.0));
        let depth = far / (near - far);
        let z_axis = vec4(shift.x, shift.y, depth, -1.0);
        camera.projection =
            Projection::Matrix(Mat4::from_cols(Vec4::X * 1.1, Vec4::Y * 1.9, z_axis, Vec4::Z * near * depth));
        (camera, space)
    });
}

#[test]
fn an_orthographic_camera_sees_the_town_and_in_at_its_doors() {
    let tally = survey("orthographic", (3, 12), Kind::InOneBlock, |town, view| {
        let forward = town.any_direction().with_z(-between(&mut town.rng, 0.3, 0.8)).normalize();
        let mut camera = Camera::new(town.location(town_eye(town, view), OUTDOORS), forward, VIEWPORT);
        let height = between(&mut town.rng, 4.0, 30.0);
        (camera.near, camera.far) = (-90.0, 60.0);
        camera.projection = Projection::Orthographic { height };
        if view % 2 == 1 {
            let shift = (town.any_direction() / 2.0).with_z(0.6);
            camera.projection = Projection::Matrix(
                Mat4::from_translation(shift) * Mat4::from_scale(vec3(0.2, 0.15, -1.0 / 150.0)),
            );
        }
        (camera, OUTDOORS)
    });
    assert!(tally.rooms_from_outdoors > 200, "{tally:?}");
}

/// Just before one of the doors.
fn town_eye(town: &Town, view: usize) -> Vec3 {
    town.houses[view % town.houses.len()].place.transform_point3(vec3(0.0, -0.5, 1.0))
}

#[test]
fn a_floor_plan_shows_the_rooms_under_its_near_plane() {
    survey("plan", (3, 4), Kind::InOneBlock, |town, _| {
        let eye = town.any_door() + Vec3::Z * 2.0;
        let mut camera = Camera::new(town.location(eye, OUTDOORS), Vec3::NEG_Z, VIEWPORT);
        (camera.up, camera.near, camera.far, camera.ignore_portals) = (Vec3::Y, 0.0, 40.0, true);
        camera.projection = Projection::Orthographic { height: 16.0 };
        (camera, OUTDOORS)
    });
}

#[test]
fn nothing_behind_a_clip_plane_is_drawn_and_depth_stays_true() {
    survey("clipped", (3, 12), Kind::WithOddRooms, |town, view| {
        let (mut camera, space) = town.any_camera(view);
        let (eye, forward) = (camera.eye.point_in(BLOCK), camera.forward.normalize());
        let normal = (town.any_direction() * 0.9 - forward).normalize();
        camera.clip_plane =
            Some(plane_through(eye + forward * between(&mut town.rng, 2.0, 12.0), normal, &camera));
        (camera, space)
    });
}

#[test]
fn a_mirror_s_camera_sees_what_is_before_the_mirror() {
    survey("mirror", (3, 12), Kind::InOneBlock, |town, view| {
        let (camera, _) = town.any_camera(view);
        let (eye, forward) = (camera.eye.point_in(BLOCK), camera.forward.normalize());
        let normal = (town.any_direction() * 0.6 - forward).normalize();
        (
            camera.reflected(plane_through(
                eye + forward * between(&mut town.rng, 0.5, 2.0),
                normal,
                &camera,
            )),
            OUTDOORS,
        )
    });
}
