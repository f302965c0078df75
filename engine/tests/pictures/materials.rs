//! Cutouts, filters, emission and glass.

use framewalk::glam::{Affine2, UVec2, Vec2, Vec3, vec2, vec3};
use framewalk::{
    Atmosphere, Blend, Camera, Filter, Filters, Fog, Location, Material, MaterialDesc, Mesh, MeshDesc, Rules,
    Submission, Texture, TextureMap, World, wgpu,
};

use crate::harness::{Picture, Rgb, Studio, channels, flat, lit, shoot, with};
use crate::scenery::*;
use crate::textures::{MIDDLE, poster, studios, texture, textured};

const LEAF: Rgb = [0, 160, 0];
const WALL: Rgb = [200, 100, 240];

/// Sees a square of 2 m round [`MIDDLE`], and no more.
pub fn square_on() -> Camera {
    with(camera(MIDDLE - Vec3::Y, Vec3::Y), |camera| {
        (camera.fov_y, camera.viewport) = (90_f32.to_radians(), [64; 2])
    })
}

pub fn before_wall(mesh: Mesh, rules: Rules) -> World {
    let wall = Material::new(with(MaterialDesc::default(), |desc| {
        (desc.color, desc.luminosity) = ([WALL[0], WALL[1], WALL[2], 255], 255)
    }));
    world_under(
        rules,
        &floating([object(mesh, MIDDLE, None), object(card(wall, 9.0, 9.0), MIDDLE + Vec3::Y, None)]),
    )
}

fn hedge(share: f32) -> MaterialDesc {
    let mut rng = fastrand::Rng::with_seed(7);
    let texels = (0..128 * 128).flat_map(|_| if rng.f32() < share { [0, 160, 0, 255] } else { [0; 4] });
    let leaves = Texture::mask_from_rgba(128, 128, texels.collect(), 128).unwrap();
    with(textured(leaves), |desc| (desc.clip, desc.cutout) = (Some(128), true))
}

/// Asserts that each pixel is leaf or wall, and gives the share that is leaf.
fn leaf_share(picture: &Picture) -> f32 {
    let is_leaf = |pixel| channels(picture.color(pixel)).abs_diff_eq(channels(LEAF), 1.0);
    let leaves = picture.pixels().filter(|&pixel| is_leaf(pixel)).count();
    assert_eq!(leaves + picture.count(WALL), picture.pixels().count(), "some pixels are neither");
    leaves as f32 / picture.pixels().count() as f32
}

#[test]
fn a_cutout_is_all_or_nothing_and_keeps_its_cover_at_every_distance() {
    for mut studio in studios() {
        for (share, rules) in [(0.15, Rules::Modern), (0.35, Rules::Retail), (0.8, Rules::Modern)] {
            // From 1.4 texels a pixel to the whole texture several times in one, and in step with the pixels.
            for repeats in [0.7, 1.03, 2.9, 7.3, 23.7, 32.0, 64.0, 301.3] {
                let world = before_wall(poster(hedge(share), 2.0, [0.0, repeats], [255; 4]), rules);
                let drawn = leaf_share(&studio.shoot(&world, &square_on()));
                assert!((drawn - share).abs() < 0.04, "{drawn} for {share}, {repeats} times");
            }
        }
    }
}

#[test]
fn a_cutout_tests_the_product_of_material_texture_and_vertex_alpha() {
    let [mut studio, _] = studios();
    for (factor, vertex, share) in [(255, 150, 0.5), (150, 255, 0.5), (200, 200, 0.5), (150, 150, 0.0)] {
        let material = with(hedge(0.5), |desc| desc.color[3] = factor);
        let world = before_wall(poster(material, 2.0, [0.0, 7.3], [255, 255, 255, vertex]), Rules::Retail);
        assert!(
            (leaf_share(&studio.shoot(&world, &square_on())) - share).abs() < 0.04,
            "{factor} by {vertex}"
        );
    }
}

#[test]
fn a_fading_cutout_keeps_its_holes_and_fades_evenly() {
    let ramp = texture(2, 1, |x| [0, 160, 0, x as u8 * 255]);
    let material = with(textured(ramp), |desc| (desc.clip, desc.cutout) = (Some(128), true));
    let mut world = before_wall(mesh_of([]), Rules::Modern);
    let bush = poster(material, 2.0, [0.25, 0.75], [255; 4]);
    let bush = world.spawn(bush, Location::in_block(BLOCK, MIDDLE).into()).unwrap();
    world.set_translucency(bush, 0.25).unwrap();
    let picture = shoot(&world, &square_on(), flat());
    for (x, opacity) in [(-0.2, 0.0), (0.2, 0.75), (0.9, 0.75)] {
        picture.expect(
            picture.pixel_of(MIDDLE + Vec3::X * x),
            channels(WALL).lerp(channels(LEAF), opacity),
            1.0,
            x,
        );
    }
}

#[test]
fn each_filter_is_honoured() {
    let mut rng = fastrand::Rng::with_seed(9);
    let image = texture(32, 32, |_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]);
    let texel = |level: usize, at: Vec2| {
        let level = &image.levels()[level];
        let at = at.rem_euclid(Vec2::splat(level.width as f32)).as_uvec2();
        let [red, green, blue, _] = level.rgba.as_chunks().0[(at.y * level.width + at.x) as usize];
        channels([red, green, blue])
    };
    let read = |filter, level: usize, uv: Vec2| {
        let at = uv * (32 >> level) as f32;
        let (corner, share) = ((at - 0.5).floor(), (at - 0.5).fract_gl());
        let row = |y| texel(level, corner + vec2(0.0, y)).lerp(texel(level, corner + vec2(1.0, y)), share.x);
        if filter == Filter::Nearest { texel(level, at) } else { row(0.0).lerp(row(1.0), share.y) }
    };
    let (linear, nearest) = (Filter::Linear, Filter::Nearest);
    let cases = [
        (nearest, linear, Some(linear), 0.25),
        (linear, nearest, None, 0.25),
        (linear, nearest, None, 2.5),
        (nearest, linear, None, 2.5),
        (linear, nearest, Some(nearest), 2.5),
        (linear, linear, Some(nearest), 3.5),
        (linear, nearest, Some(linear), 2.5),
    ];
    for mut studio in studios() {
        for case @ (magnify, minify, mip, texels_a_pixel) in cases {
            let filters =
                with(Filters::default(), |all| (all.magnify, all.minify, all.mip) = (magnify, minify, mip));
            let material = with(textured(image.clone()), |desc| desc.filters = filters);
            let repeats = 2.0 * texels_a_pixel;
            let world = before_wall(poster(material, 2.0, [0.0, repeats], [255; 4]), Rules::Modern);
            let picture = studio.shoot(&world, &square_on());
            let detail = f32::log2(texels_a_pixel);
            for pixel in picture.pixels() {
                let uv = (pixel.as_vec2() + 0.5) / 64.0 * repeats;
                let expected = match mip {
                    _ if detail < 0.0 => read(magnify, 0, uv),
                    None => read(minify, 0, uv),
                    Some(Filter::Nearest) => read(minify, detail.round() as usize, uv),
                    Some(_) => read(minify, 1, uv).lerp(read(minify, 2, uv), detail.fract()),
                };
                picture.expect(pixel, expected, 3.0, case);
            }
        }
    }
}

pub fn linear(srgb: Vec3) -> Vec3 {
    (srgb / 255.0)
        .map(|share| if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4) })
}

pub fn srgb(linear: Vec3) -> Vec3 {
    let encoded =
        |light: f32| if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    linear.min(Vec3::ONE).map(encoded) * 255.0
}

#[test]
fn emission_is_added_as_linear_light_times_its_map_and_is_not_in_a_flat_picture() {
    let stripes = texture(2, 1, |x| [[255, 255, 255, 255], [0, 128, 255, 255]][x as usize]);
    let emission = vec3(0.1, 0.3, 0.9);
    let sign = |change: &dyn Fn(&mut MaterialDesc)| {
        let material = with(MaterialDesc::default(), |desc| desc.color = [120, 90, 0, 255]);
        let mesh = poster(with(material, change), 2.0, [0.0, 1.0], [255; 4]).describe();
        let mesh = with(mesh, |mesh| mesh.second_uvs = mesh.uvs.iter().map(|uv| 1.0 - uv).collect());
        before_wall(Mesh::new(&mesh).unwrap(), Rules::Retail)
    };
    let [left, right] = [UVec2::new(8, 32), UVec2::new(56, 32)];
    let dark = sign(&|_| {});
    let unlit = linear(channels(shoot(&dark, &square_on(), lit()).color(left)));
    let shifted = Affine2::from_translation(Vec2::X * 0.5);
    for (second_uvs, uv_transform, white, blue) in [
        (false, Affine2::IDENTITY, left, right),
        (true, Affine2::IDENTITY, right, left),
        (false, shifted, right, left),
    ] {
        let map = with(TextureMap::from(stripes.clone()), |map| {
            (map.filters, map.second_uvs, map.uv_transform) = (Filters::NEAREST, second_uvs, uv_transform)
        });
        let world = sign(&|desc| (desc.emission, desc.emission_map) = (emission, Some(map.clone())));
        let picture = shoot(&world, &square_on(), lit());
        picture.expect(white, srgb(unlit + emission), 1.0, "white");
        picture.expect(blue, srgb(unlit + emission * linear(vec3(0.0, 128.0, 255.0))), 1.0, "blue");
        shoot(&world, &square_on(), flat()).expect_same(&shoot(&dark, &square_on(), flat()), "flat");
    }
}

fn pane(color: Rgb, transmission: f32) -> MaterialDesc {
    with(MaterialDesc::default(), |desc| {
        (desc.color, desc.transmission) = ([color[0], color[1], color[2], 255], transmission)
    })
}

#[test]
fn glass_passes_its_share_of_what_is_behind_it_in_its_own_colour() {
    let half_red = Some(texture(1, 1, |_| [128, 0, 0, 255]).into());
    let cases = [
        (pane([255; 3], 1.0), 1.0, 1.0),
        (pane([128; 3], 1.0), 1.0, 1.0),
        (pane([255, 128, 0], 1.0), 1.0, 1.0),
        (pane([255, 128, 0], 0.5), 0.5, 1.0),
        (with(pane([255; 3], 1.0), |desc| desc.metallic = 0.75), 0.25, 1.0),
        (with(pane([255; 3], 1.0), |desc| desc.transmission_map = half_red), 0.502, 1.0),
        (with(pane([0, 255, 0], 1.0), |desc| desc.color[3] = 0), 1.0, 1.0),
        (with(pane([0, 255, 0], 1.0), |desc| (desc.color[3], desc.blend) = (51, Blend::Alpha)), 1.0, 0.2),
    ];
    let mut studio = Studio::new(flat());
    for (number, (material, share, alpha)) in cases.into_iter().enumerate() {
        let tint = channels([0, 1, 2].map(|channel| material.color[channel]));
        let expected = channels(WALL).lerp(tint.lerp(channels(WALL) * tint / 255.0, share), alpha);
        for rules in [Rules::Modern, Rules::Retail] {
            let world = before_wall(poster(material.clone(), 2.0, [0.0, 1.0], [255; 4]), rules);
            studio.shoot(&world, &square_on()).expect(UVec2::splat(32), expected, 1.5, number);
        }
    }
}

#[test]
fn tinted_panes_come_out_the_same_merged_and_direct_and_vanish_in_thick_fog() {
    let panes =
        [([255, 128, 0], 0.6), ([90, 255, 200], 0.9)].map(|(color, share)| Material::new(pane(color, share)));
    let mut desc = MeshDesc::default();
    for (pane, y) in panes.iter().zip([0.5, 0.0]) {
        desc.push_polygon(pane, &upright([-0.6, 0.6], y, [-0.6, 0.6]));
    }
    let mut world = before_wall(Mesh::new(&desc).unwrap(), Rules::Modern);
    let direct = with(lit(), |desc| desc.submission = Submission::Direct);
    shoot(&world, &square_on(), lit()).expect_same(&shoot(&world, &square_on(), direct), "direct");

    let fog = Fog::new(vec3(0.2, 0.4, 0.6), 0.1, 0.5);
    world.set_atmosphere(with(Atmosphere::default(), |air| air.fog = Some(fog))).unwrap();
    for format in [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Rgba8UnormSrgb] {
        let picture = shoot(&world, &square_on(), with(lit(), |desc| desc.color_format = format));
        picture.expect(UVec2::splat(32), fog.color * 255.0, 2.0, format);
    }
}

#[test]
fn maps_that_nothing_draws_are_not_uploaded() {
    let bumps =
        with(MaterialDesc::default(), |desc| desc.normal_map = Some(texture(256, 256, |_| [9; 4]).into()));
    let [plain, bumpy] = [MaterialDesc::default(), bumps].map(|material| {
        let mut studio = Studio::new(lit());
        studio.shoot(&before_wall(poster(material, 2.0, [0.0, 1.0], [255; 4]), Rules::Retail), &square_on());
        studio.renderer.resident_bytes()
    });
    assert_eq!(plain, bumpy);
}
