//! The sun under modern rules: its shadows, its light indoors, and the plain sky.

use fastrand::Rng;
use framewalk::glam::{Quat, UVec2, Vec3, vec3};
use framewalk::{
    Aabb, Atmosphere, BlockDesc, Camera, Destination, HostMesh, Location, Material, MaterialDesc, Mesh,
    ObjectDesc, PortalDesc, Projection, Rules, Settings, Surface, TerrainDesc, Transform, World,
};

use crate::harness::{GPU, Picture, Studio, channels, flat, lit, shoot, walk, with};
use crate::scenery::*;
use crate::textures::{poster, texture};

const FIELD: Vec3 = vec3(96.0, 96.0, 0.0);
/// In the south, and 45° up.
const SUN: Vec3 = vec3(0.0, -0.5, 0.5);

/// Under modern rules. A black sky leaves all that the sun does not reach black.
fn under(sun: Vec3, block: &BlockDesc) -> World {
    with(world_of(block), |world| {
        world.set_settings(Settings::new(Rules::Modern));
        let air = with(Atmosphere::default(), |air| (air.sun, air.ambient_color) = (sun, Vec3::ZERO));
        world.set_atmosphere(air).unwrap();
    })
}

fn without_shadows(mut world: World) -> World {
    world.set_settings(with(world.settings().clone(), |settings| settings.shadows = false));
    world
}

fn is_sunlit(picture: &Picture, point: Vec3) -> bool {
    picture.at(point) != [0; 3]
}

/// From 2 m north of the middle of the field, down at the ground farther north.
fn looking_north() -> Camera {
    camera(FIELD + vec3(0.0, 2.0, 1.5), vec3(0.0, 1.0, -0.5))
}

#[test]
fn a_caster_behind_the_camera_casts_whichever_way_it_faces() {
    for turn in [0.0, std::f32::consts::PI] {
        let at = Transform { position: FIELD + Vec3::Z * 5.0, rotation: Quat::from_rotation_z(turn) };
        let sign = ObjectDesc::new(card(paint(GRASS), 1.0, 1.0), at, None);
        let world = under(SUN, &with(meadow(BLOCK), |block| block.objects.push(sign)));
        assert_eq!(walk(&world, &looking_north()).counters().objects, 0);
        let picture = shoot(&world, &looking_north(), lit());
        for (x, y, expected) in [(0.0, 5.0, false), (0.4, 5.4, false), (0.6, 5.0, true), (0.0, 5.65, true)] {
            assert_eq!(is_sunlit(&picture, FIELD + vec3(x, y, 0.0)), expected, "{x}, {y}");
        }
        assert!(is_sunlit(&shoot(&without_shadows(world), &looking_north(), lit()), FIELD + Vec3::Y * 5.0));
    }
}

#[test]
fn movers_and_masks_cast_and_glass_and_a_modelled_sky_do_not() {
    let half_cut = with(MaterialDesc::default(), |desc| {
        (desc.texture, desc.clip) =
            (Some(texture(16, 1, |x| [255, 255, 255, if x < 8 { 255 } else { 0 }])), Some(128))
    });
    let casters = [
        (poster(half_cut, 2.0, [0.0, 1.0], [255; 4]), [false, true]),
        (card(glass(GRASS, 200), 2.0, 2.0), [true; 2]),
        (
            card(Material::new(with(MaterialDesc::default(), |desc| desc.luminosity = 255)), 2.0, 2.0),
            [true; 2],
        ),
        (card(Material::default(), 2.0, 2.0), [false; 2]),
    ];
    let mut world = under(SUN, &meadow(BLOCK));
    for (mesh, expected) in casters {
        let mover = world.spawn(mesh, Location::in_block(BLOCK, FIELD + Vec3::Z * 5.0).into()).unwrap();
        let picture = shoot(&world, &looking_north(), lit());
        assert_eq!([-0.5, 0.5].map(|x| is_sunlit(&picture, FIELD + vec3(x, 5.0, 0.0))), expected);
        world.despawn(mover).unwrap();
    }
}

#[test]
fn a_camera_high_over_the_world_sees_shadows() {
    let tower = object(card(paint(GRASS), 40.0, 40.0), FIELD + Vec3::Z * 20.0, None);
    let world = under(SUN, &with(meadow(BLOCK), |block| block.objects.push(tower)));
    let from_above =
        with(camera(FIELD + vec3(0.0, 100.0, 900.0), vec3(0.0, -0.1, -1.0)), |camera| camera.fov_y = 0.25);
    let picture = shoot(&world, &from_above, lit());
    assert_eq!([20.0, 60.0].map(|y| is_sunlit(&picture, FIELD + Vec3::Y * y)), [false, true]);
}

#[test]
fn sunlight_falls_through_a_window_and_nowhere_else_indoors() {
    // A room with no outside, so that only its portal can keep the sun from the rest of it.
    let mut block = with(sealed_room(FIELD + Vec3::Z * 0.1, &Material::default()), |block| {
        block.terrain = meadow(BLOCK).terrain
    });
    let window = with(upright([-0.5, 0.5], 0.0, [1.0, 2.0]), |corners| corners.reverse());
    block.cells[0].portals.push(PortalDesc::new(window, Destination::Outside));
    let camera = camera(FIELD + vec3(0.0, 4.5, 2.5), vec3(0.0, -1.0, -0.6));
    for world in [under(SUN, &block), without_shadows(under(SUN, &block))] {
        let picture = shoot(&world, &camera, lit());
        let mut lit_pixels = 0;
        for pixel in picture.pixels() {
            let off_middle = (picture.hit(pixel, 2, 0.1) - FIELD - vec3(0.0, 1.5, 0.1)).abs().max_element();
            let is_lit = picture.color(pixel) != [0; 3];
            assert!(is_lit == (off_middle < 0.5) || (0.5..0.54).contains(&off_middle), "{pixel}");
            lit_pixels += usize::from(is_lit);
        }
        assert!(lit_pixels > 300, "{lit_pixels}");
    }
}

#[test]
fn the_sun_shines_in_at_a_door_and_what_stands_there_casts() {
    let post = object(card(paint(GRASS), 0.4, 1.0), SHOP_DOOR + vec3(0.5, 0.5, 0.5), Some(SHOP));
    let world = under(SUN, &with(street(), |block| block.objects.push(post)));
    let picture = shoot(&world, &camera(SHOP_DOOR + vec3(0.0, 4.0, 2.5), vec3(0.0, -1.0, -0.7)), lit());
    for (x, y, expected) in
        [(-0.5, 1.0, true), (0.5, 1.0, false), (0.5, 2.0, true), (0.0, 2.5, false), (1.5, 1.0, false)]
    {
        assert_eq!(is_sunlit(&picture, SHOP_DOOR + vec3(x, y, 0.0)), expected, "{x}, {y}");
    }
}

/// Hills, with turned boxes of all sizes on and over them.
fn rough_country(rng: &mut Rng) -> BlockDesc {
    let mut block = BlockDesc::new(BLOCK);
    block.terrain = Some(TerrainDesc::new(std::array::from_fn(|_| 6.0 * rng.f32()), Material::default()));
    for _ in 0..120 {
        let half = vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 + 0.2;
        let corners = Aabb { min: -half, max: half }.corners();
        let faces = [[2, 3, 1, 0], [5, 7, 6, 4], [4, 6, 2, 0], [3, 7, 5, 1], [6, 7, 3, 2], [1, 5, 4, 0]];
        let mesh = mesh_of(faces.map(|face| (Material::default(), face.map(|corner| corners[corner]))));
        let position = FIELD + vec3(70.0 * rng.f32() - 35.0, 70.0 * rng.f32() - 25.0, 2.0 + 5.0 * rng.f32());
        let rotation = Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), 3.0 * rng.f32()));
        block.objects.push(ObjectDesc::new(mesh, Transform { position, rotation }, None));
    }
    block
}

#[test]
fn shadows_agree_with_rays_to_the_sun() {
    let mut counts = [0; 2];
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let sun = vec3(rng.f32() - 0.5, rng.f32() - 0.5, 0.15 + 0.4 * rng.f32()).normalize();
        let block = rough_country(rng);
        let (world, unshadowed) = (under(sun * 0.5, &block), without_shadows(under(sun * 0.5, &block)));
        let mut camera = with(camera(FIELD + vec3(0.0, -30.0, 12.0), vec3(0.0, 1.0, -0.45)), |camera| {
            camera.viewport = [512, 384]
        });
        if seed == 0 {
            camera.projection = Projection::Orthographic { height: 18.0 };
        }
        let (picture, open) = (shoot(&world, &camera, lit()), shoot(&unshadowed, &camera, lit()));
        let frame = walk(&world, &camera);
        for pixel in picture.pixels().step_by(53) {
            let middle = pixel.as_vec2() + 0.5;
            let (origin, ray) = (camera.ray_origin(middle).unwrap(), camera.ray_through(middle).unwrap());
            let Some(hit) = world.pick(origin, ray, 150.0).filter(|hit| hit.normal.dot(sun) > 0.15) else {
                continue;
            };
            // A pixel is judged if rays agree for as far round it as the filter reaches.
            let point = hit.location.point_in(BLOCK);
            let holding = frame
                .sun_views()
                .find(|view| view.covers().center.distance(point) < 0.85 * view.covers().radius);
            let reach = holding.map_or(1.0, |view| 10.0 * view.covers().radius / view.size() as f32);
            let (across, along) = sun.any_orthonormal_pair();
            let is_clear = |step: usize| {
                let aside = (across * (step % 7) as f32 + along * (step / 7) as f32 - 3.0 * (across + along))
                    * reach
                    / 3.0;
                let on_plane = point + aside - sun * (aside.dot(hit.normal) / sun.dot(hit.normal));
                let from = Location::in_block(BLOCK, on_plane + sun * 150.0);
                // What stops a ray at the very end may be the surface itself, where it bends up out of its plane.
                world
                    .pick(from, -sun, 149.995)
                    .map_or(Some(true), |stop| (stop.distance < 149.0).then_some(false))
            };
            if let Some(is_lit) =
                is_clear(24).filter(|&is_lit| (0..49).all(|step| is_clear(step) == Some(is_lit)))
            {
                let expected = if is_lit { channels(open.color(pixel)) } else { Vec3::ZERO };
                picture.expect(pixel, expected, 1.0, (seed, point, hit.surface == Surface::Terrain));
                counts[usize::from(is_lit)] += 1;
            }
        }
    }
    assert!(counts[0] > 300 && counts[1] > 3000, "{counts:?}");
}

#[test]
fn a_wall_s_shadow_starts_at_its_foot() {
    let world = under(SUN, &street());
    // Along the back of the shop, which faces north.
    let foot = SHOP_DOOR + vec3(0.0, 10.0, -0.01);
    for distance in [2.0, 8.0, 30.0] {
        let camera = with(camera(foot + vec3(0.0, 1.0, 0.5) * distance, vec3(0.0, -1.0, -0.5)), |camera| {
            (camera.viewport, camera.fov_y) = ([512, 512], 0.8 / distance)
        });
        let picture = shoot(&world, &camera, lit());
        assert_eq!(picture.count([0; 3]), 512 * 512, "from {distance} m");
    }
}

#[test]
fn a_host_drawn_part_gets_a_turn_in_each_cascade_that_it_casts_in() {
    let mut world = under(SUN, &meadow(BLOCK));
    let bounds = Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE };
    let place = Location::in_block(BLOCK, FIELD + Vec3::Z * 5.0);
    world.spawn(Mesh::host_drawn(HostMesh::new(bounds, 7)).unwrap(), place.into()).unwrap();
    let (mut studio, frame, mut turns) = (Studio::new(lit()), walk(&world, &looking_north()), Vec::new());
    let cast = |_: &mut framewalk::wgpu::RenderPass, turn: &framewalk::HostTurn| turns.push(*turn);
    studio.renderer.prepare_with_casters(&GPU.device, &GPU.queue, &world, &frame, cast).unwrap();
    assert_eq!(turns.len(), 4);
    for (turn, view) in turns.iter().zip(frame.sun_views()) {
        let expected = view.clip_from_world().project_point3(place.point());
        assert!(turn.tag == 7 && turn.clip_from_mesh.project_point3(Vec3::ZERO).abs_diff_eq(expected, 1e-4));
    }
    // A host that knows nothing of shadows has no turn but in its own pass, where this part is out of view.
    studio.shoot(&world, &looking_north());
}

#[test]
fn frames_that_are_prepared_together_each_keep_their_shadows() {
    let world = under(SUN, &street());
    let cameras = [from_street(), camera(HOME_DOOR + vec3(30.0, 5.0, 9.0), vec3(-1.0, 0.0, -0.3))];
    let mut studio = Studio::new(lit());
    let prepared = cameras.map(|camera| studio.prepare(&world, &walk(&world, &camera)).unwrap());
    for (camera, prepared) in cameras.iter().zip(&prepared) {
        let target = studio.target(camera);
        target.render(prepared.clear_color(), |pass| studio.renderer.draw(prepared, pass, |_, _| {}));
        Picture::of(target, camera).expect_same(&shoot(&world, camera, lit()), "drawn later");
    }
}

#[test]
fn a_level_with_no_sky_gets_a_plain_one_with_a_sun() {
    let world = with(under(SUN, &meadow(BLOCK)), |world| {
        world.set_atmosphere(with(Atmosphere::default(), |air| air.sun = SUN)).unwrap()
    });
    let sky =
        |forward, desc| shoot(&world, &camera(FIELD + Vec3::Z, forward), desc).color(UVec2::new(96, 72));
    let ([red, _, blue], horizon) = (sky(vec3(0.0, 1.0, 1.0), lit()), sky(vec3(0.0, 1.0, 0.02), lit()));
    assert!(blue > 150 && blue > red + 50 && horizon[0] > red + 30, "{red}, {blue} and {horizon:?}");
    assert!(sky(SUN, lit()).iter().all(|&channel| channel > 240));
    assert_eq!([flat(), with(lit(), |desc| desc.plain_sky = false)].map(|desc| sky(SUN, desc)), [[0; 3]; 2]);
}
