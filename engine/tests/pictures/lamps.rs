//! Lamps under modern rules: what they reach through portals, and how their light adds up.

use framewalk::glam::{UVec2, Vec3, vec3};
use framewalk::{
    Atmosphere, BlockDesc, Camera, Falloff, Lighting, Location, Material, MaterialDesc, Model, PointLight,
    PortalId, Projection, Rules, Settings, Spot, World,
};

use crate::harness::{Picture, Rgb, channels, flat, lit, shoot, walk, with};
use crate::materials::{linear, srgb};
use crate::scenery::*;
use crate::shaders::shaded;

const WHITE: Rgb = [255; 3];
const ROOM: Vec3 = vec3(50.0, 50.0, 0.0);

/// Under modern rules, with no sun and no ambient light outdoors or in any room that leads there.
fn at_night(block: &BlockDesc) -> World {
    with(world_of(block), |world| {
        world.set_settings(Settings::new(Rules::Modern));
        let dark = with(Atmosphere::default(), |air| (air.sun, air.ambient_level) = (Vec3::ZERO, 0.0));
        world.set_atmosphere(dark).unwrap();
    })
}

fn lit_by(mut block: BlockDesc, lamps: impl IntoIterator<Item = PointLight>) -> World {
    block.lights.extend(lamps);
    at_night(&block)
}

fn torch(position: Vec3) -> PointLight {
    PointLight::new(position, Vec3::ONE, 14.0)
}

/// Asserts that a point of the floor or the ground has the light of these lamps, and no other.
#[track_caller]
fn expect_floor(world: &World, picture: &Picture, point: Vec3, lamps: &[PointLight]) {
    let (pixel, unlit) = (picture.pixel_of(point), shoot(world, &picture.camera, flat()));
    let light: Vec3 = lamps.iter().map(|lamp| lamp.light_at(picture.hit(pixel, 2, point.z), Vec3::Z)).sum();
    let expected = srgb(linear(channels(unlit.color(pixel))) * light);
    assert!(lamps.is_empty() || expected.max_element() > 15.0, "{expected} is too dark to tell");
    picture.expect(pixel, expected, 1.5, point);
}

#[test]
fn a_lamp_throws_its_doorway_on_the_next_floor_until_the_door_shuts() {
    // It is 2 m behind a doorway that is 2 m wide, so 2 m before that its patch is 4 m wide.
    let lamp = torch(SHOP_DOOR + vec3(0.0, 7.0, 2.0));
    let mut world = lit_by(street(), [lamp]);
    let camera = camera(SHOP_DOOR + vec3(0.0, 0.2, 2.8), vec3(0.0, 1.0, -0.9));
    let picture = shoot(&world, &camera, lit());
    for (x, lamps) in [(-2.2, &[][..]), (-1.9, &[lamp]), (0.0, &[lamp]), (1.9, &[lamp]), (2.2, &[])] {
        expect_floor(&world, &picture, SHOP_DOOR + vec3(x, 3.0, 0.0), lamps);
    }
    world.set_portal_open(PortalId::Cell { cell: BLOCK.cell(SHOP), index: 1 }, false).unwrap();
    let shut = shoot(&world, &camera, lit());
    assert_eq!(shut.count([0; 3]), shut.pixels().count());
}

#[test]
fn a_torch_lights_the_ground_at_night_and_not_the_room_behind_the_wall() {
    let mut world = at_night(&street());
    let lamp = torch(SHOP_DOOR + vec3(5.0, 3.0, 1.5));
    let bearer = world.spawn(Model::default(), Location::in_block(BLOCK, lamp.position).into()).unwrap();
    world.set_light(bearer, Some(torch(Vec3::ZERO))).unwrap();
    let picture = shoot(&world, &camera(SHOP_DOOR + vec3(6.0, -2.0, 2.5), vec3(0.0, 1.0, -0.5)), lit());
    expect_floor(&world, &picture, SHOP_DOOR + vec3(6.0, 3.0, -0.01), &[lamp]);

    let indoors = camera(SHOP_DOOR + vec3(0.0, 1.0, 2.0), vec3(1.0, 1.0, -0.6));
    let dark = shoot(&world, &indoors, lit());
    assert_eq!(dark.count([0; 3]), dark.pixels().count());

    // Carried to the door, it shines in.
    let lamp = torch(SHOP_DOOR + vec3(-1.0, -1.0, 1.5));
    world.set_place(bearer, Location::in_block(BLOCK, lamp.position).into()).unwrap();
    expect_floor(&world, &shoot(&world, &indoors, lit()), SHOP_DOOR + vec3(2.0, 3.0, 0.0), &[lamp]);
}

#[test]
fn a_rug_through_a_wall_is_lit_on_each_side_as_that_room_is() {
    let corners = [vec3(-3.9, 1.0, 0.0), vec3(3.9, 1.0, 0.0), vec3(3.9, 9.0, 0.0), vec3(-3.9, 9.0, 0.0)];
    let rug = object(mesh_of([(paint(WHITE), corners)]), SHOP_DOOR + Vec3::Z * 0.05, Some(SHOP));
    // The far lamp stands aside, so that it lights little of the near room.
    let [near, far] = [(vec3(-3.5, 4.0, 1.0), Vec3::X), (vec3(3.5, 6.0, 1.0), Vec3::Y)]
        .map(|(place, color)| with(torch(SHOP_DOOR + place), |lamp| lamp.color = color));
    let world = lit_by(with(street(), |block| block.objects.push(rug)), [near, far]);
    let through_door = camera(SHOP_DOOR + vec3(0.0, 0.5, 1.8), vec3(0.0, 1.0, -0.4));
    let from_above = with(camera(SHOP_DOOR + vec3(0.0, 5.0, 2.5), Vec3::NEG_Z), |camera| {
        camera.projection = Projection::Orthographic { height: 9.0 }
    });
    for camera in [through_door, from_above] {
        let picture = shoot(&world, &camera, lit());
        expect_floor(&world, &picture, SHOP_DOOR + vec3(1.0, 3.5, 0.05), &[near]);
        expect_floor(&world, &picture, SHOP_DOOR + vec3(0.3, 7.5, 0.05), &[far]);
    }
}

fn facing_the_wall() -> Camera {
    Camera::new(Location::in_cell(BLOCK.cell(HOME), ROOM + vec3(0.0, 3.5, 1.5)), Vec3::Y, VIEWPORT)
}

#[test]
fn hundreds_of_lamps_of_every_kind_add_up_in_linear_light_for_any_shader() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let lamps: Vec<_> = (0..300)
        .map(|number| {
            let position = ROOM + vec3(7.0 * rng.f32() - 3.5, 3.8 + 0.8 * rng.f32(), 0.2 + 2.6 * rng.f32());
            let mut lamp =
                PointLight::new(position, vec3(rng.f32(), rng.f32(), rng.f32()), 0.5 + 1.5 * rng.f32());
            lamp.falloff = [Falloff::Linear, Falloff::InverseSquare][number % 2];
            lamp.spot = (number % 3 == 0).then(|| Spot::new(vec3(rng.f32() - 0.5, 1.0, 0.0), 0.2, 0.7));
            with(lamp, |lamp| lamp.intensity = 0.03)
        })
        .collect();
    let own = shaded(
        "var sum = ambient_light(in, in.normal);
        for (var index = 0u; index < light_count(in); index++) {
            let lamp = light(in, index);
            sum += lamp.color * max(dot(in.normal, lamp.direction), 0.0);
        }
        return vec4(sum, 1.0);",
    );
    for material in [MaterialDesc::default(), own].map(Material::new) {
        let unlit = shoot(&at_night(&sealed_room(ROOM, &material)), &facing_the_wall(), lit());
        let ambient = linear(channels(unlit.color(UVec2::ZERO)));
        let world = lit_by(sealed_room(ROOM, &material), lamps.clone());
        let (picture, mut lighting) = (shoot(&world, &facing_the_wall(), lit()), Lighting::default());
        world.lighting(&walk(&world, &facing_the_wall()), &mut lighting);
        let room = lighting.cell(Some(BLOCK.cell(HOME))).unwrap();
        for pixel in picture.pixels().step_by(7) {
            let point = picture.hit(pixel, 1, ROOM.y + 5.0);
            let all: Vec3 = lamps.iter().map(|lamp| lamp.light_at(point, Vec3::NEG_Y)).sum();
            assert!(
                lighting.lamplight(room, point, Vec3::NEG_Y).abs_diff_eq(all, 1e-5),
                "a host gets the same"
            );
            picture.expect(pixel, srgb(ambient + all), 1.2, "the wall");
        }
    }
}

#[test]
fn a_bright_lamp_rolls_off_and_keeps_its_shape() {
    let shades = [1.0, 4.0, 16.0, 64.0].map(|intensity| {
        let lamp = with(torch(ROOM + vec3(0.0, 4.0, 1.5)), |lamp| {
            (lamp.intensity, lamp.falloff) = (intensity, Falloff::InverseSquare)
        });
        let picture = shoot(&lit_by(sealed_room(ROOM, &paint(WHITE)), [lamp]), &facing_the_wall(), lit());
        let [middle, corner] = [UVec2::new(96, 72), UVec2::ZERO].map(|pixel| picture.color(pixel)[0]);
        assert!(corner < middle && middle < 255, "{corner} and {middle} at {intensity}");
        middle
    });
    assert!(shades.is_sorted_by(|a, b| a < b), "{shades:?}");
}

#[test]
fn a_bright_red_lamp_takes_nothing_from_a_white_one() {
    let white = torch(ROOM + vec3(0.0, 4.0, 1.5));
    let red = with(white, |lamp| (lamp.color, lamp.intensity) = (Vec3::X, 20.0));
    let [alone, both] = [&[white][..], &[white, red]].map(|lamps| {
        let world = lit_by(sealed_room(ROOM, &paint(WHITE)), lamps.to_vec());
        shoot(&world, &facing_the_wall(), lit()).color(UVec2::new(96, 72))
    });
    assert!(both[0] > alone[0] + 10 && both[1..] == alone[1..], "{alone:?} and {both:?}");
}

#[test]
fn a_lamp_of_a_dat_file_is_no_white_disc_under_retail_rules() {
    // As the importer gives one of intensity 100 and falloff 5. It is 1 m from the wall.
    let lamp = with(PointLight::new(ROOM + vec3(0.0, 4.0, 1.5), vec3(0.6, 0.4, 0.2), 6.5), |lamp| {
        (lamp.intensity, lamp.falloff) = (100.0, Falloff::Wrapped)
    });
    let world = world_of(&with(sealed_room(ROOM, &paint(WHITE)), |block| block.lights.push(lamp)));
    let picture = shoot(&world, &facing_the_wall(), lit());
    picture.expect(
        UVec2::new(96, 72),
        (lamp.color + 0.2) * 255.0,
        1.0,
        "its own colour, and the ambient light",
    );
}

#[test]
fn the_sides_of_a_room_with_no_lamp_all_differ() {
    let world = at_night(&sealed_room(ROOM, &paint(WHITE)));
    let eye = Location::in_cell(BLOCK.cell(HOME), ROOM + vec3(0.0, 2.5, 1.5));
    let side = |forward| shoot(&world, &Camera::new(eye, forward, [8, 8]), lit()).color(UVec2::splat(4))[0];
    let shades = [Vec3::Z, Vec3::NEG_Y, Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Z].map(side);
    assert!(shades.is_sorted_by(|a, b| a + 3 <= *b), "{shades:?}");
}

#[test]
fn what_is_masked_or_fading_is_lit_as_what_is_solid() {
    let lamp = torch(ROOM + vec3(0.0, 3.0, 1.5));
    let mut world = lit_by(sealed_room(ROOM, &paint(WHITE)), [lamp]);
    let bare = shoot(&world, &facing_the_wall(), lit()).color(UVec2::new(96, 72));
    let masked = Material::new(with(MaterialDesc::default(), |desc| desc.clip = Some(128)));
    for (material, translucency) in [(masked, 0.0), (paint(WHITE), 0.1), (glass(WHITE, 200), 0.0)] {
        let place = Location::in_cell(BLOCK.cell(HOME), ROOM + vec3(0.0, 4.99, 1.5));
        let poster = world.spawn(card(material, 1.0, 1.0), place.into()).unwrap();
        world.set_translucency(poster, translucency).unwrap();
        shoot(&world, &facing_the_wall(), lit()).expect(
            UVec2::new(96, 72),
            channels(bare),
            1.0,
            translucency,
        );
        world.despawn(poster).unwrap();
    }
    assert!(bare[0] > 180, "{bare:?}");
}
