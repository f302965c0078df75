//! Every draw state, against colours worked out from the rules, by every path to the GPU.

use framewalk::glam::{Vec3, vec3};
use framewalk::wgpu::TextureFormat;
use framewalk::{Blend, Camera, Location, Material, MaterialDesc, Place, Submission, World};

use crate::harness::{Rgb, Studio, channels, flat, shoot, with};
use crate::scenery::{BLOCK, camera, card, floating, glass, mesh_of, object, paint, upright, world_of};

const BACKDROP: Rgb = [90, 40, 20];
const SURFACE: Rgb = [60, 100, 140];
/// Added after the surface and behind it, so it shows unless the surface wrote depth.
const PROBE: Rgb = [0, 30, 0];
const BLENDS: [Blend; 6] = [
    Blend::Opaque,
    Blend::Alpha,
    Blend::InverseAlpha,
    Blend::Additive,
    Blend::AlphaAdditive,
    Blend::InverseAlphaAdditive,
];

fn surface([red, green, blue]: Rgb, alpha: u8, blend: Blend) -> MaterialDesc {
    with(MaterialDesc::default(), |desc| (desc.color, desc.blend) = ([red, green, blue, alpha], blend))
}

/// Each blend: plain, at the clip threshold, just under it, and those again with the translucent bit.
fn surfaces() -> Vec<MaterialDesc> {
    let variants = [false, true]
        .into_iter()
        .flat_map(|translucent| [None, Some(200), Some(201)].map(|clip| (clip, translucent)));
    let of = |variant| {
        BLENDS.map(|blend| with(surface(SURFACE, 200, blend), |desc| (desc.clip, desc.translucent) = variant))
    };
    variants.flat_map(of).collect()
}

/// The table of draw states, applied to the backdrop and the probe.
fn expected(surface: &MaterialDesc) -> Vec3 {
    let (alpha, clip) = (200.0 / 255.0, surface.clip.is_some());
    let (source, destination, tested) = match surface.blend {
        blend if surface.translucent && (clip || blend == Blend::Opaque) => (alpha, 1.0 - alpha, false),
        Blend::Alpha => (alpha, 1.0 - alpha, clip),
        Blend::AlphaAdditive => (alpha, 1.0, clip),
        Blend::InverseAlpha => (1.0 - alpha, alpha, clip),
        Blend::InverseAlphaAdditive => (1.0 - alpha, 1.0, clip),
        Blend::Additive => (1.0, 1.0, clip),
        _ if clip => (1.0, 1.0 - alpha, true),
        _ => return channels(SURFACE),
    };
    let blended = channels(SURFACE) * source + channels(BACKDROP) * destination;
    match (tested, surface.clip) {
        (true, Some(201)) => channels(BACKDROP) + channels(PROBE),
        (true, _) => blended,
        (false, _) => blended + channels(PROBE),
    }
}

/// A wall of tiles, each a stack of surfaces, with the middle and the right colour of each.
fn tiles() -> (World, Camera, Vec<(Vec3, Vec3)>) {
    let square = |y| upright([-0.5, 0.5], y, [-0.5, 0.5]);
    let probe = Material::new(surface(PROBE, 255, Blend::Additive));
    let mut stacks: Vec<_> = (surfaces().into_iter())
        .map(|surface| {
            (
                expected(&surface),
                vec![
                    (Material::new(surface), square(0.0)),
                    (paint(BACKDROP), square(0.1)),
                    (probe.clone(), square(0.05)),
                ],
            )
        })
        .collect();
    let (red, blue) = ([200, 0, 0], [0, 0, 200]);
    let clipped = Material::new(with(surface(red, 255, Blend::Opaque), |desc| desc.clip = Some(200)));
    let coplanar = |materials: [Material; 2]| materials.map(|material| (material, square(0.0))).to_vec();
    stacks.extend([
        // The earlier draw wins a tie, and what is deferred is later.
        (channels(red), coplanar([paint(red), paint(blue)])),
        (channels(blue), coplanar([paint(blue), paint(red)])),
        (channels(blue), coplanar([glass(red, 128), paint(blue)])),
        (channels(blue), coplanar([clipped, paint(blue)])),
        // Neither writes depth, and the list is not sorted: the later covers the nearer.
        (vec3(32.0, 0.0, 160.0), vec![(glass(red, 204), square(0.0)), (glass(blue, 204), square(0.1))]),
    ]);
    let (mut objects, mut middles) = (Vec::new(), Vec::new());
    for (number, (color, stack)) in (0..).zip(stacks) {
        let middle = vec3(92.8 + (number % 7) as f32 * 1.1, 100.0, 47.2 + (number / 7) as f32 * 1.1);
        objects.push(object(mesh_of(stack), middle, None));
        middles.push((middle, color));
    }
    (world_of(&floating(objects)), camera(vec3(96.0, 93.0, 50.0), Vec3::Y), middles)
}

#[test]
fn each_state_blends_tests_and_writes_depth_as_its_rule_says() {
    let (world, camera, tiles) = tiles();
    for reversed in [false, true] {
        let picture = shoot(&world, &camera, with(flat(), |desc| desc.reversed_depth = reversed));
        for (number, &(middle, color)) in tiles.iter().enumerate() {
            picture.expect(picture.pixel_of(middle), color, 1.0, (number, surfaces().get(number), reversed));
        }
    }
}

#[test]
fn merged_direct_mapped_and_staged_give_the_same_pixels() {
    let (world, camera, _) = tiles();
    let merged = shoot(&world, &camera, flat());
    for (submission, staging) in
        [(Submission::Direct, false), (Submission::Merged, true), (Submission::Direct, true)]
    {
        let other = shoot(
            &world,
            &camera,
            with(flat(), |desc| (desc.submission, desc.force_staging) = (submission, staging)),
        );
        merged.expect_same(&other, (submission, staging));
        if submission == Submission::Direct {
            assert_eq!(other.gpu_calls, 36 * 3 + 5 * 2);
        }
    }
}

#[test]
fn a_fading_mover_is_blended_by_what_is_left_of_it() {
    let mut world =
        world_of(&floating([object(card(paint(BACKDROP), 4.0, 4.0), vec3(96.0, 101.0, 50.0), None)]));
    let middle = vec3(96.0, 100.0, 50.0);
    let place = Place::new(Location::in_block(BLOCK, middle), Default::default());
    let mover = world.spawn(card(paint(SURFACE), 1.0, 1.0), place).unwrap();
    let mut studio = Studio::new(flat());
    for translucency in [0.0, 0.25, 0.75, 1.0] {
        world.set_translucency(mover, translucency).unwrap();
        let picture = studio.shoot(&world, &camera(middle - Vec3::Y * 5.0, Vec3::Y));
        picture.expect(
            picture.pixel_of(middle),
            channels(SURFACE).lerp(channels(BACKDROP), translucency),
            1.0,
            translucency,
        );
    }
}

#[test]
fn every_byte_reaches_a_target_of_any_encoding() {
    let middle =
        |byte: u8| vec3(92.25 + f32::from(byte % 16) * 0.5, 100.0, 46.25 + f32::from(byte / 16) * 0.5);
    let color = |byte: u8| [byte, 255 - byte, byte / 2];
    let world = world_of(&floating(
        (0..=255).map(|byte| object(card(paint(color(byte)), 0.5, 0.5), middle(byte), None)),
    ));
    let camera = camera(vec3(96.0, 92.0, 50.0), Vec3::Y);
    // Drivers may encode sRGB with an error of up to one step.
    for (format, slack) in [
        (TextureFormat::Rgba8Unorm, 0.0),
        (TextureFormat::Rgba8UnormSrgb, 1.0),
        (TextureFormat::Bgra8UnormSrgb, 1.0),
    ] {
        let picture = shoot(&world, &camera, with(flat(), |desc| desc.color_format = format));
        for byte in 0..=255 {
            let stored = with(color(byte), |stored| {
                if format == TextureFormat::Bgra8UnormSrgb {
                    stored.reverse()
                }
            });
            picture.expect(picture.pixel_of(middle(byte)), channels(stored), slack, format);
        }
    }

    let float = shoot(&world, &camera, with(flat(), |desc| desc.color_format = TextureFormat::Rgba16Float));
    let pixel = float.pixel_of(middle(188));
    let texel = float.rgba.as_chunks::<8>().0[(pixel.y * camera.viewport[0] + pixel.x) as usize];
    // sRGB 188 is 0.5029, which is 0x3806 as a half.
    assert!(u16::from_le_bytes([texel[0], texel[1]]).abs_diff(0x3806) <= 1, "{texel:?}");
}
