//! Particles, which are drawn whole and late, and so rely on the depth that portals leave.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{EmitterDesc, Location, Place, Transform};

use crate::harness::{flat, shoot, walk, with};
use crate::rays::Rays;
use crate::scenery::*;

#[test]
fn particles_show_through_an_opening_and_not_through_the_wall_beside_it() {
    let in_shop = (SHOP_DOOR + vec3(1.2, 2.0, 1.5), from_street(), SHOP_DOOR.y);
    let in_street =
        (HOME_DOOR + vec3(2.2, 4.0, 1.5), with(from_home(), |camera| camera.fov_y = 1.2), HOME_DOOR.y);
    for (origin, camera, wall) in [in_shop, in_street] {
        let puff = card(glass([255; 3], 128), 0.2, 0.2);
        let emitter = with(EmitterDesc::new(puff.clone()), |desc| {
            (desc.radius, desc.velocity, desc.translucency, desc.warm_up) = (1.0, Vec3::ZERO, [0.0; 2], 3.0);
        });
        let mut world = world_of(&street());
        let clear = shoot(&world, &camera, flat());
        world.spawn_emitter(emitter, Place::new(Location::in_block(BLOCK, origin), Quat::IDENTITY)).unwrap();
        world.update(camera.eye, 0.1, &[&walk(&world, &camera)]).unwrap();

        let (frame, mut rays, picture) =
            (walk(&world, &camera), Rays::of(&street()), shoot(&world, &camera, flat()));
        let (mut shown, mut covered) = (0, 0);
        for middle in frame.recording().poses.iter().map(|pose| Vec3::from(pose.affine().translation)) {
            rays.add(&puff, Transform::at(middle));
            let through_the_door =
                (picture.hit(picture.pixel_of(middle), 1, wall).x - SHOP_DOOR.x).abs() < 1.0;
            assert_eq!(picture.at(middle) != clear.at(middle), through_the_door, "{middle}");
            *if through_the_door { &mut shown } else { &mut covered } += 1;
        }
        assert!(shown > 0 && covered > 0, "{shown} shown and {covered} covered");
        rays.judge(&picture, origin);
    }
}
