//! Textures, bindless and packed, and the ground that mixes them.

use framewalk::glam::{IVec2, UVec2, Vec2, Vec3, Vec4, vec2, vec3};
use framewalk::{
    BlockDesc, BlockId, Camera, Location, Material, MaterialDesc, Mesh, MeshDesc, Renderer, TerrainDesc,
    Texture, World, Wrap, wgpu,
};
use framewalk_gpu::offscreen::Headless;

use crate::harness::{GPU, Picture, Rgb, Studio, channels, flat, with};
use crate::scenery::*;

pub const MIDDLE: Vec3 = vec3(96.0, 100.0, 50.0);

/// Bindless, where the adapter has it, and packed.
pub fn studios() -> [Studio; 2] {
    [false, true].map(|packed| Studio::new(with(flat(), |desc| desc.force_texture_arrays = packed)))
}

pub fn texture(width: u32, height: u32, texel: impl FnMut(u32) -> [u8; 4]) -> Texture {
    Texture::from_rgba(width, height, (0..width * height).flat_map(texel).collect()).unwrap()
}

fn plain(width: u32, height: u32, [red, green, blue]: Rgb) -> MaterialDesc {
    textured(texture(width, height, |_| [red, green, blue, 255]))
}

pub fn textured(texture: Texture) -> MaterialDesc {
    with(MaterialDesc::default(), |desc| desc.texture = Some(texture))
}

/// A square of `side` metres, whose coordinates run from `from` at its top left to `to`.
pub fn poster(material: MaterialDesc, side: f32, [from, to]: [f32; 2], color: [u8; 4]) -> Mesh {
    let (mut desc, half) = (MeshDesc::default(), [-side / 2.0, side / 2.0]);
    desc.push_polygon(&Material::new(material), &upright(half, 0.0, half));
    desc.uvs = vec![vec2(from, to), vec2(to, to), vec2(to, from), vec2(from, from)];
    desc.colors = vec![color; 4];
    Mesh::new(&desc).unwrap()
}

fn bilinear(texture: &Texture, wrap: [Wrap; 2], uv: Vec2) -> Vec4 {
    let level = &texture.levels()[0];
    let size = IVec2::new(level.width as i32, level.height as i32);
    let texel = |at: Vec2| {
        let [x, y] = [0, 1].map(|axis| match (wrap[axis], at[axis] as i32, size[axis]) {
            (Wrap::Clamp, at, size) => at.clamp(0, size - 1),
            (Wrap::Mirror, at, size) => at.rem_euclid(2 * size).min(2 * size - 1 - at.rem_euclid(2 * size)),
            (_, at, size) => at.rem_euclid(size),
        });
        Vec4::from_array(level.rgba.as_chunks::<4>().0[(y * size.x + x) as usize].map(f32::from))
    };
    let at = uv * size.as_vec2() - 0.5;
    let (corner, share) = (at.floor(), at - at.floor());
    let row = |y| texel(corner + vec2(0.0, y)).lerp(texel(corner + vec2(1.0, y)), share.x);
    row(0.0).lerp(row(1.0), share.y)
}

#[test]
fn a_texture_wraps_filters_and_multiplies_the_material_and_vertex_colours() {
    let mut rng = fastrand::Rng::with_seed(3);
    let image = texture(5, 3, |_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]);
    let modes = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
    for mut studio in studios() {
        for wrap in modes.into_iter().flat_map(|u| modes.map(|v| [u, v])) {
            let material =
                with(textured(image.clone()), |desc| (desc.wrap, desc.color) = (wrap, [255, 204, 255, 255]));
            let world = world_of(&floating([object(
                poster(material, 4.0, [-2.0, 3.0], [255, 255, 153, 255]),
                MIDDLE,
                None,
            )]));
            let picture = studio.shoot(&world, &camera(MIDDLE - Vec3::Y * 2.5, Vec3::Y));
            for pixel in picture.pixels() {
                let point = picture.hit(pixel, 1, MIDDLE.y) - MIDDLE;
                let uv = vec2(point.x, -point.z) * 1.25 + 0.5;
                // Samplers weigh texels in steps of 1/256, and round between their two axes.
                picture.expect(pixel, bilinear(&image, wrap, uv).truncate() * vec3(1.0, 0.8, 0.6), 3.0, wrap);
            }
        }
    }
}

#[test]
fn the_alpha_test_cuts_by_the_texture_at_the_material_s_threshold() {
    let ramp = texture(2, 1, |x| [200, 200, 200, x as u8 * 255]);
    for (mut studio, threshold) in studios().into_iter().zip([100, 200]) {
        let material = with(textured(ramp.clone()), |desc| desc.clip = Some(threshold));
        let world =
            world_of(&floating([object(poster(material, 4.0, [0.25, 0.75], [255; 4]), MIDDLE, None)]));
        let picture = studio.shoot(&world, &camera(MIDDLE - Vec3::Y * 2.5, Vec3::Y));
        let at_alpha = |alpha: u8| picture.at(MIDDLE + Vec3::X * (f32::from(alpha) / 255.0 * 4.0 - 2.0));
        assert_eq!([at_alpha(threshold - 3), at_alpha(threshold + 3)], [[0; 3], [200; 3]]);
    }
}

#[test]
fn each_mip_level_is_found_where_a_texel_of_it_covers_a_pixel() {
    let mut rng = fastrand::Rng::with_seed(5);
    let image = texture(100, 100, |at| [(at % 100 * 2) as u8, (at / 100 * 2) as u8, rng.u8(..), 255]);
    for mut studio in studios() {
        for (number, level) in image.levels().iter().enumerate() {
            // The poster fills the picture, at 1, 2, 4 and so on of its texels a pixel.
            let repeats = 100.0_f32.recip() * (64 << number) as f32;
            let world = world_of(&floating([object(
                poster(textured(image.clone()), 2.0, [0.0, repeats], [255; 4]),
                MIDDLE,
                None,
            )]));
            let camera = with(camera(MIDDLE - Vec3::Y, Vec3::Y), |camera| {
                (camera.fov_y, camera.viewport) = (90_f32.to_radians(), [64; 2])
            });
            let picture = studio.shoot(&world, &camera);
            let alone = Texture::from_rgba(level.width, level.height, level.rgba.clone()).unwrap();
            let error = |pixel: UVec2| {
                let expected = bilinear(&alone, [Wrap::Repeat; 2], (pixel.as_vec2() + 0.5) / 64.0 * repeats);
                (channels(picture.color(pixel)) - expected.truncate()).abs().max_element()
            };
            let errors: Vec<_> = picture.pixels().map(error).collect();
            if studio.renderer.submitter().is_bindless() {
                // Anisotropic filtering is the driver's own: lavapipe 26 blurs this noise by 8 on average.
                assert!(errors.iter().sum::<f32>() / 4096.0 < 12.0, "level {number}");
            } else {
                assert!(errors.iter().all(|&error| error <= 3.0), "level {number}");
            }
        }
    }
}

#[test]
fn stripes_that_run_into_the_distance_stay_sharp() {
    let stripes = texture(64, 64, |at| if at % 64 < 32 { [255; 4] } else { [0, 0, 0, 255] });
    let ground = with(TerrainDesc::new([0.0; 81], Material::new(textured(stripes))), |ground| {
        ground.texture_repeats = 24
    });
    let world = world_of(&with(BlockDesc::new(BLOCK), |block| block.terrain = Some(ground)));
    for mut studio in studios() {
        // A pixel there is 0.1 m wide and 0.7 m long, and a stripe 0.5 m wide: trilinear filtering gives grey.
        let picture = studio.shoot(&world, &camera(vec3(96.0, 90.0, 2.0), Vec3::Y));
        let [white, black] = [96.25, 95.75].map(|x| picture.at(vec3(x, 103.0, 0.0))[0]);
        assert!(white > 215 && black < 40, "{white} and {black}");
    }
}

#[test]
fn thousands_of_textures_of_all_sizes_come_and_go() {
    let middle =
        |number: u32| MIDDLE + vec3((number % 50) as f32 - 24.5, 0.0, (number / 50) as f32 - 19.5) * 0.125;
    let color = |number: u32, round: u8| [number as u8, (number / 8) as u8, round];
    let block = |round| {
        let mut rng = fastrand::Rng::with_seed(7);
        floating((0..2000).map(|number| {
            let material = plain(rng.u32(1..24), rng.u32(1..24), color(number, round));
            object(poster(material, 0.125, [0.0, 2.0], [255; 4]), middle(number), None)
        }))
    };
    for mut studio in studios() {
        let (mut world, mut bytes) = (world_of(&block(0)), Vec::new());
        for round in 1..=3 {
            world.insert_block(block(round).build().unwrap());
            let picture = studio.shoot(&world, &camera(MIDDLE - Vec3::Y * 4.5, Vec3::Y));
            (0..2000).for_each(|number| assert_eq!(picture.at(middle(number)), color(number, round)));
            bytes.push(studio.renderer.resident_bytes());
        }
        assert_eq!(bytes[1], bytes[2], "memory levels off");
    }
}

#[test]
fn packed_textures_take_more_layers_and_one_too_large_loses_its_first_level() {
    let limits =
        wgpu::Limits { max_texture_dimension_2d: 256, max_texture_array_layers: 8, ..Default::default() };
    let mut studio = Studio::on(&Headless::on(&GPU.adapter, Default::default(), limits).unwrap(), flat());
    let middle = |number: u8| MIDDLE + Vec3::X * (f32::from(number) - 3.5);
    let posters = |count: u8| {
        floating((0..count).map(|number| {
            object(
                poster(plain(256, 256, [number * 20, 9, 9]), 1.0, [0.0, 1.0], [255; 4]),
                middle(number),
                None,
            )
        }))
    };
    let camera = camera(MIDDLE - Vec3::Y * 7.0, Vec3::Y);
    let too_many = world_of(&posters(9));
    let error = studio.prepare(&too_many, &crate::harness::walk(&too_many, &camera)).err().unwrap();
    assert!(
        error.to_string().starts_with("layers of packed textures: 9 are needed and the device allows 8"),
        "{error}"
    );
    let picture = studio.shoot(&world_of(&posters(7)), &camera);
    (0..7).for_each(|number| assert_eq!(picture.at(middle(number)), [number * 20, 9, 9]));
}

/// A block of `sizes.len()` posters in rows of 100, each with a plain texture of its own colour.
pub fn gallery(sizes: &[[u32; 2]]) -> (World, Camera, impl Fn(&Picture) + use<>) {
    let middle = |number: usize| {
        MIDDLE + vec3((number % 100) as f32 - 49.5, 0.0, (number / 100) as f32 - 49.5) * 0.125
    };
    let color = |number: usize| [number as u8, (number / 256) as u8, 200];
    let posters = sizes.iter().enumerate().map(|(number, &[width, height])| {
        object(poster(plain(width, height, color(number)), 0.125, [0.0, 1.0], [255; 4]), middle(number), None)
    });
    let camera = with(camera(MIDDLE - Vec3::Y * 11.0, Vec3::Y), |camera| camera.viewport = [300; 2]);
    let count = sizes.len();
    let check = move |picture: &Picture| {
        (0..count).for_each(|number| assert_eq!(picture.at(middle(number)), color(number)))
    };
    (world_of(&floating(posters)), camera, check)
}

#[test]
fn packed_textures_take_at_most_twice_their_texels() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mixed: Vec<_> = (0..150).map(|_| [8 << rng.u8(..7), 8 << rng.u8(..7)]).collect();
    let odd: Vec<_> = (0..100).map(|_| [rng.u32(20..400), rng.u32(20..400)]).collect();
    let rising = [64, 256, 512, 1024, 2048].map(|side| [side; 2]);
    let sets: [&[_]; 8] =
        [&[[1024; 2]], &[[4096; 2]], &[[4096, 256]], &[[256, 4096]], &[[1024; 2]; 5], &rising, &mixed, &odd];
    for sizes in sets {
        let (world, camera, check) = gallery(sizes);
        let mut studio = Studio::new(with(flat(), |desc| desc.force_texture_arrays = true));
        check(&studio.shoot(&world, &camera));
        let (bytes, texels) = (studio.renderer.resident_bytes(), world.census().asset_bytes as u64);
        println!("{} textures, the last {:?}: {bytes} bytes for {texels}", sizes.len(), sizes.last());
        assert!(bytes <= 2 * texels);
    }
}

#[test]
fn a_short_binding_array_is_used_until_it_is_full_and_the_atlas_after_that() {
    let features = Renderer::wanted_features(&GPU.adapter);
    let limits = with(Renderer::wanted_limits(&GPU.adapter), |limits| {
        limits.max_binding_array_elements_per_shader_stage =
            limits.max_binding_array_elements_per_shader_stage.min(40)
    });
    let can = Studio::new(flat()).renderer.submitter().is_bindless();
    let mut studio = Studio::on(&Headless::on(&GPU.adapter, features, limits).unwrap(), flat());
    // The samplers take 18 of the elements, and the white texel one.
    for (count, fits) in [(21, true), (22, false), (3, true)] {
        let (world, camera, check) = gallery(&vec![[2; 2]; count]);
        check(&studio.shoot(&world, &camera));
        assert_eq!(studio.renderer.submitter().is_bindless(), can && fits, "{count} textures");
    }
}

#[test]
fn terrain_mixes_its_materials_from_vertex_to_vertex_and_is_opaque() {
    let colors = [GRASS, [200, 0, 0], [0, 0, 200], [200, 200, 0]];
    let with_textures = colors.map(|color| Material::new(plain(3, 3, color)));
    for materials in [colors.map(|color| glass(color, 10)), with_textures] {
        let mut ground = TerrainDesc::new([0.0; 81], Material::default());
        ground.materials = materials.into();
        (
            ground.vertex_materials[9 * 4 + 4],
            ground.vertex_materials[9 * 5 + 4],
            ground.vertex_materials[9 * 4 + 5],
        ) = (1, 2, 3);
        let world = world_of(&with(BlockDesc::new(BLOCK), |block| block.terrain = Some(ground)));
        for mut studio in studios() {
            // An odd viewport puts the middles of a row of pixels on the line y = 96.
            let camera =
                with(camera(vec3(96.0, 96.0, 70.0), Vec3::NEG_Z), |camera| camera.viewport = [193, 145]);
            let picture = studio.shoot(&world, &camera);
            for pixel in picture.pixels().filter(|pixel| pixel.y == 72) {
                let along = picture.hit(pixel, 2, -0.01).x / 24.0;
                let at = |vertex: f32| {
                    channels(colors[[4.0, 5.0].iter().position(|&x| x == vertex).map_or(0, |at| at + 1)])
                };
                picture.expect(
                    pixel,
                    at(along.floor()).lerp(at(along.floor() + 1.0), along.fract()),
                    0.7,
                    along,
                );
            }
            picture.expect(picture.pixel_of(vec3(96.0, 120.0, 0.0)), channels(colors[3]), 3.0, "the fourth");
        }
    }
}

#[test]
fn neighbouring_blocks_leave_no_crack() {
    let mut world = world_of(&meadow(BLOCK));
    for step in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
        let height = |index: usize| {
            let at = step * 8 + IVec2::new(index as i32 / 9, index as i32 % 9);
            (at.x as f32 * 1.7).sin() * 3.1 + (at.y as f32 * 2.3).cos() * 2.7
        };
        let mut block = BlockDesc::new(BlockId::at(BLOCK.xy() + step).unwrap());
        block.terrain = Some(TerrainDesc::new(std::array::from_fn(height), paint(GRASS)));
        world.insert_block(block.build().unwrap());
    }
    let (mut rng, mut studio) =
        (fastrand::Rng::with_seed(11), Studio::new(with(flat(), |desc| desc.sample_count = 4)));
    for _ in 0..12 {
        let eye = vec3(182.0 + rng.f32() * 20.0, 182.0 + rng.f32() * 20.0, 30.0);
        let camera = Camera::new(
            Location::outdoors(BLOCK, eye),
            vec3(rng.f32() - 0.5, rng.f32() - 0.5, -2.0),
            [320, 240],
        );
        assert_eq!(studio.shoot(&world, &camera).count(GRASS), 320 * 240, "{camera:?}");
    }
}
