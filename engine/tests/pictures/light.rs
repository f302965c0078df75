//! Sun, ambient light, point lights, fog and the sky, against their formulas.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    Atmosphere, Blend, Camera, Fog, Location, Material, MaterialDesc, Model, Part, Place, PointLight,
    SkyObject, World,
};

use crate::harness::{Rgb, Studio, channels, flat, lit, shoot, with};
use crate::scenery::*;

const PLASTER: Rgb = [220, 200, 160];
const ROOM: Vec3 = vec3(50.0, 50.0, 0.0);

fn evening() -> Atmosphere {
    with(Atmosphere::default(), |air| {
        (air.sun, air.sun_color) = (vec3(0.0, -0.3, 0.4), vec3(1.0, 0.8, 0.5));
        (air.ambient_color, air.ambient_level) = (vec3(0.6, 0.7, 1.0), 0.3);
    })
}

fn under(air: Atmosphere, world: World) -> World {
    with(world, |world| world.set_atmosphere(air).unwrap())
}

#[test]
fn the_sun_lights_objects_and_terrain_by_their_normals() {
    let ramp = mesh_of([(
        paint(PLASTER),
        [vec3(-1.0, -1.0, -1.0), vec3(1.0, -1.0, -1.0), vec3(1.0, 1.0, 1.0), vec3(-1.0, 1.0, 1.0)],
    )]);
    let glowing = |luminosity| {
        let desc = with(MaterialDesc::default(), |desc| {
            (desc.color, desc.luminosity) = ([220, 200, 160, 255], luminosity)
        });
        Part::new(card(Material::new(desc), 1.0, 1.0))
    };
    let parts = [
        (Part::new(card(paint(PLASTER), 1.0, 1.0)), Vec3::NEG_Y, 0.0),
        (Part::new(ramp.clone()).with_scale(Vec3::splat(0.5)), vec3(0.0, -1.0, 1.0), 0.0),
        (Part::new(ramp).with_scale(vec3(0.5, 0.1, 1.0)), vec3(0.0, -10.0, 1.0), 0.0),
        (glowing(51), Vec3::NEG_Y, 0.2),
        (glowing(255), Vec3::NEG_Y, 1.0),
    ];
    let middle = |number: usize| vec3(93.0 + 1.5 * number as f32, 100.0, 2.0);
    let mut block = meadow(BLOCK);
    block.objects.extend(
        parts.iter().enumerate().map(|(number, (part, ..))| object(part.clone(), middle(number), None)),
    );
    let air = evening();
    let picture = shoot(&under(air, world_of(&block)), &camera(vec3(96.0, 93.0, 2.0), Vec3::Y), lit());

    let sun = |normal: Vec3| air.sun_color * normal.normalize().dot(air.sun);
    for (number, (_, normal, glow)) in parts.into_iter().enumerate() {
        let light = air.ambient_color * (0.3 + 0.2 * 0.5) + sun(normal) + glow;
        picture.expect(
            picture.pixel_of(middle(number)),
            channels(PLASTER) * light.min(Vec3::ONE),
            0.6,
            number,
        );
    }
    let ground = channels(GRASS) * (air.ambient_color * 0.3 + sun(Vec3::Z));
    picture.expect(picture.pixel_of(vec3(96.0, 98.0, 0.0)), ground, 0.6, "terrain");
}

fn gain(light: &PointLight, point: Vec3, normal: Vec3) -> Vec3 {
    let towards = light.position - point;
    light.color
        * light.intensity
        * towards.normalize().dot(normal).max(0.0)
        * (1.0 - towards.length() / light.range).max(0.0)
}

fn in_room(point: Vec3) -> Location {
    Location::in_cell(BLOCK.cell(HOME), point)
}

fn facing_the_wall() -> Camera {
    Camera::new(in_room(ROOM + vec3(0.0, 2.5, 1.5)), Vec3::Y, VIEWPORT)
}

/// Asserts the far wall of the sealed room, which has four vertices, pixel by pixel.
fn expect_wall(world: &World, lights: &[PointLight]) {
    let picture = shoot(world, &facing_the_wall(), lit());
    for pixel in picture.pixels() {
        let point = picture.hit(pixel, 1, ROOM.y + 5.0);
        let light = lights.iter().map(|light| gain(light, point, Vec3::NEG_Y)).sum::<Vec3>() + 0.2;
        picture.expect(pixel, channels(PLASTER) * light.min(Vec3::ONE), 0.7, "the wall");
    }
}

#[test]
fn a_torch_lights_a_room_with_the_sun_off() {
    let mut block = sealed_room(ROOM, &paint(PLASTER));
    expect_wall(&under(evening(), world_of(&block)), &[]);

    let torch = with(PointLight::new(ROOM + vec3(-1.0, 4.5, 1.8), vec3(1.0, 0.6, 0.2), 2.5), |torch| {
        torch.intensity = 1.5
    });
    block.lights.push(torch);
    let mut world = under(evening(), world_of(&block));
    expect_wall(&world, &[torch]);

    let (hand, lantern) =
        (ROOM + vec3(1.0, 4.0, 0.5), PointLight::new(Vec3::Z * 0.5, vec3(0.1, 0.3, 1.0), 3.0));
    let bearer = world.spawn(Model::default(), Place::new(in_room(hand), Quat::IDENTITY)).unwrap();
    world.set_light(bearer, Some(lantern)).unwrap();
    world.update(in_room(hand), 0.0, &[]).unwrap();
    expect_wall(&world, &[torch, with(lantern, |lantern| lantern.position += hand)]);
}

#[test]
fn a_shell_takes_the_forty_nearest_lights_and_a_part_the_first_eight_that_reach_it() {
    let mut block = sealed_room(ROOM, &paint(PLASTER));
    // Nearest the eye first. The first three reach nothing.
    let light = |number: u8| {
        let position = ROOM + vec3(0.0, 2.6 + f32::from(number) * 0.02, 1.5);
        PointLight::new(position, Vec3::splat(0.02), if number < 3 { 0.05 } else { 6.0 + f32::from(number) })
    };
    let lights: Vec<_> = (0..45).map(light).collect();
    block.lights = lights.iter().rev().copied().collect();
    expect_wall(&world_of(&block), &lights[..40]);

    let middle = ROOM + vec3(0.0, 4.5, 1.5);
    block.objects.push(object(card(paint(PLASTER), 0.5, 0.5), middle, Some(HOME)));
    let picture = shoot(&world_of(&block), &facing_the_wall(), lit());
    let light = lights[3..11].iter().map(|light| gain(light, middle, Vec3::NEG_Y)).sum::<Vec3>() + 0.2;
    picture.expect(picture.pixel_of(middle), channels(PLASTER) * light, 0.7, "the part");
}

#[test]
fn a_room_seen_from_the_street_has_its_lamps_and_no_sun() {
    let wall = SHOP_DOOR + vec3(-1.5, 5.0, 1.2);
    let lamp = PointLight::new(wall - Vec3::Y, Vec3::X, 4.0);
    let world = under(evening(), world_of(&with(street(), |block| block.lights.push(lamp))));
    let (unlit, picture) = (shoot(&world, &from_street(), flat()), shoot(&world, &from_street(), lit()));
    let pixel = picture.pixel_of(wall);
    let light = evening().ambient_color * 0.4 + gain(&lamp, picture.hit(pixel, 1, wall.y), Vec3::NEG_Y);
    picture.expect(pixel, channels(unlit.color(pixel)) * light.min(Vec3::ONE), 0.7, "the wall");
}

fn foggy(overrides_sky: bool) -> Atmosphere {
    let fog = with(Fog::new(vec3(0.2, 0.4, 0.6), 10.0, 30.0), |fog| fog.overrides_sky = overrides_sky);
    with(Atmosphere::default(), |air| (air.ambient_level, air.fog) = (1.0, Some(fog)))
}

const FOG: Rgb = [51, 102, 153];

#[test]
fn fog_is_linear_in_distance_and_spares_what_is_added() {
    let eye = vec3(96.0, 90.0, 3.0);
    let spark = Material::new(with(MaterialDesc::default(), |desc| {
        (desc.color, desc.blend) = ([100, 50, 0, 255], Blend::Additive)
    }));
    let high = eye + vec3(0.0, 40.0, 10.0);
    let block = with(meadow(BLOCK), |block| block.objects.push(object(card(spark, 3.0, 3.0), high, None)));
    let world = under(foggy(false), world_of(&block));
    let picture = shoot(&world, &camera(eye, Vec3::Y), lit());
    for pixel in picture.pixels().filter(|pixel| pixel.y > 72) {
        let share = (picture.hit(pixel, 2, -0.01).distance(eye) - 10.0) / 20.0;
        picture.expect(pixel, channels(GRASS).lerp(channels(FOG), share.clamp(0.0, 1.0)), 0.7, "the ground");
    }
    assert_eq!(picture.at(high), [151, 152, 153]);
    assert_eq!(shoot(&world, &camera(eye, Vec3::Y), flat()).at(high), [100, 50, 0]);
}

#[test]
fn the_sky_is_unlit_behind_everything_and_reaches_four_times_as_far() {
    let (eye, blue, white) = (vec3(96.0, 90.0, 3.0), [90, 140, 250], [250; 3]);
    let sheet =
        |color, west, y: f32| SkyObject::new(mesh_of([(paint(color), upright([west * y, y], y, [-y, y]))]));
    let mut world = under(with(foggy(false), |air| air.ambient_level = 0.0), world_of(&meadow(BLOCK)));
    // Later objects cover earlier ones, however far they are, up to 4 times the far plane.
    world
        .set_sky(vec![sheet(blue, -1.0, 2.0), sheet(white, 0.0, 390.0), sheet(PLASTER, -1.0, 410.0)])
        .unwrap();
    let camera = with(camera(eye, Vec3::Y), |camera| camera.far = 100.0);
    let (left, right, ground) =
        (eye + vec3(-3.0, 10.0, 3.0), eye + vec3(3.0, 10.0, 3.0), vec3(96.0, 130.0, 0.0));
    for reversed in [false, true] {
        let desc = with(lit(), |desc| desc.reversed_depth = reversed);
        let picture = shoot(&world, &camera, desc);
        assert_eq!([left, right, ground].map(|point| picture.at(point)), [blue, white, FOG]);
        assert_eq!(picture.depth_at(left), desc.clear_depth());
    }
    assert_eq!(shoot(&world, &camera, flat()).at(left), [0; 3]);
    let overcast = Studio::new(lit()).shoot(&under(foggy(true), world), &camera);
    assert_eq!([left, right].map(|point| overcast.at(point)), [blue, FOG]);
}
