//! Materials that a host's function shades.

use framewalk::glam::{Quat, UVec2, Vec3, Vec4, vec3, vec4};
use framewalk::{
    Blend, Filters, Location, Material, MaterialDesc, Mesh, ObjectDesc, PointLight, RenderError, Rules,
    Shader, Submission, TextureMap, Transform,
};

use crate::harness::{GPU, Studio, channels, flat, lit, shoot, walk, with};
use crate::materials::{before_wall, linear, square_on, srgb};
use crate::scenery::*;
use crate::textures::{MIDDLE, poster, texture};

const CENTRE: UVec2 = UVec2::splat(32);

/// A material whose shader has this body.
pub fn shaded(body: &str) -> MaterialDesc {
    let source = format!("fn surface(in: Surface) -> vec4f {{ {body} }}");
    with(MaterialDesc::default(), |desc| desc.shader = Some(Shader::new("test.wgsl", source)))
}

fn square(material: MaterialDesc) -> Mesh {
    poster(material, 2.0, [0.0, 1.0], [255; 4])
}

#[test]
fn a_shader_reads_its_place_parameters_textures_and_maps_with_and_without_bindless() {
    let stripes = texture(2, 1, |x| [[51, 102, 153, 255], [255, 0, 0, 255]][x as usize]);
    let stripes = with(TextureMap::from(stripes), |map| map.filters = Filters::NEAREST);
    let grey = Vec3::splat(0.2);
    let (at, on_map) = (MIDDLE + vec3(1.0, 0.0, -1.0) / 64.0, vec3(169.0, 180.0, 0.0) * 192.0);
    let cases = [
        ("in.color.rgb", linear(vec3(200.0, 100.0, 50.0))),
        ("fract(in.position * 8.0)  * vec3(1.0, 0.0, 1.0)", (at * 8.0).fract()),
        ("in.block_corner / 1e5", on_map / 1e5),
        ("in.to_eye * -0.5 + 0.25", vec3(1.0, 64.0, -1.0).normalize() * 0.5 + 0.25),
        ("-in.normal", Vec3::Y),
        ("vec3(in.uv, 0.0)", vec3(32.5, 32.5, 0.0) / 64.0),
        ("parameter(in, 1u).rgb + parameter(in, 2u).rgb", vec3(0.5, 0.6, 0.7)),
        ("frame_parameter(3u).rgb + frame_parameter(4u).rgb", grey),
        ("sample_texture(in, 1u, vec2(0.4)).rgb * sample_texture(in, 2u, in.uv).rgb", vec3(0.2, 0.4, 0.6)),
        ("vec3(metallic_roughness(in), ambient_occlusion(in))", vec3(0.5 * 0.6, 0.25 * 0.4, 0.6)),
    ];
    for packed in [false, true] {
        let mut studio = Studio::new(with(lit(), |desc| desc.force_texture_arrays = packed));
        studio.renderer.set_frame_parameters([Vec4::ONE, Vec4::ONE, Vec4::ONE, grey.extend(1.0)]);
        for (expression, expected) in cases {
            let material = with(shaded(&format!("return vec4({expression}, 1.0);")), |desc| {
                let even = TextureMap::from(texture(1, 1, |_| [51, 102, 153, 255]));
                desc.color = [200, 100, 50, 255];
                desc.shader_parameters = vec![Vec4::ONE, vec4(0.5, 0.6, 0.7, 0.8)];
                desc.shader_textures = vec![texture(1, 1, |_| [0; 4]).into(), stripes.clone()];
                (desc.metallic, desc.roughness, desc.occlusion_strength) = (0.5, 0.25, 0.5);
                (desc.metallic_roughness_map, desc.occlusion_map) = (Some(even.clone()), Some(even));
            });
            let picture = studio.shoot(&before_wall(square(material), Rules::Retail), &square_on());
            picture.expect(CENTRE, srgb(expected), 1.0, (expression, packed));
        }
    }
}

#[test]
fn a_normal_map_bends_the_normal_alike_with_given_and_derived_tangents_from_either_side() {
    let material = with(shaded("return vec4(mapped_normal(in) * 0.5 + 0.5, 1.0);"), |desc| {
        (desc.normal_map, desc.two_sided) = (Some(texture(1, 1, |_| [204, 166, 217, 255]).into()), true)
    });
    // The square faces south, with the right of its image to the east.
    let bent = (vec3(204.0, 166.0, 217.0) / 127.5 - 1.0).normalize();
    let front = vec3(bent.x, -bent.z, bent.y);
    let mut studio = Studio::new(lit());
    for tangents in [vec![], vec![vec4(1.0, 0.0, 0.0, 1.0); 4]] {
        let mesh =
            Mesh::new(&with(square(material.clone()).describe(), |desc| desc.tangents = tangents)).unwrap();
        for (turn, side) in [(0.0, 1.0), (0.5, 1.0), (std::f32::consts::PI, -1.0)] {
            let rotation = Quat::from_rotation_z(turn);
            let object = ObjectDesc::new(mesh.clone(), Transform { position: MIDDLE, rotation }, None);
            let picture = studio.shoot(&world_of(&floating([object])), &square_on());
            picture.expect(CENTRE, srgb(rotation * front * side * 0.5 + 0.5), 1.0, turn);
        }
    }
}

#[test]
fn a_shader_gets_the_sun_and_the_lamps_that_the_built_in_shading_does() {
    let matte = shaded(
        "var sum = ambient_light(in, in.normal) + sunlight(in).color * max(dot(in.normal, sunlight(in).direction), 0.0);
        for (var index = 0u; index < light_count(in); index++) {
            sum += light(in, index).color * max(dot(in.normal, light(in, index).direction), 0.0);
        }
        return vec4(sum, 1.0);",
    );
    // Retail adds lights as sRGB values, so the two agree where one light shines squarely.
    let [own, built_in] = [matte, MaterialDesc::default()].map(|material| {
        let mut block = sealed_room(MIDDLE - vec3(0.0, 4.0, 1.5), &Material::new(material.clone()));
        block.objects.push(object(square(material), MIDDLE + Vec3::Z * 10.0, None));
        let mut world = world_of(&block);
        let air =
            with(world.atmosphere(), |air| (air.sun, air.ambient_color) = (Vec3::NEG_Y * 0.7, Vec3::ZERO));
        world.set_atmosphere(air).unwrap();
        let indoors = with(square_on(), |camera| camera.eye = Location::in_cell(BLOCK.cell(HOME), MIDDLE));
        let unlit = shoot(&world, &indoors, lit()).color(CENTRE);
        for (color, y) in [(Vec3::X, 0.0), (Vec3::Y, -1.0)] {
            let lamp =
                world.spawn(mesh_of([]), Location::in_cell(BLOCK.cell(HOME), MIDDLE + Vec3::Y * y).into());
            world.set_light(lamp.unwrap(), Some(PointLight::new(Vec3::ZERO, color, 4.0))).unwrap();
        }
        let outdoors = with(square_on(), |camera| {
            camera.eye = Location::in_block(BLOCK, MIDDLE + vec3(0.0, -1.0, 10.0))
        });
        [unlit, shoot(&world, &indoors, lit()).color(CENTRE), shoot(&world, &outdoors, lit()).color(CENTRE)]
            .map(channels)
    });
    let ([own_unlit, own_lit, own_sun], [unlit, lit, sun]) = (own, built_in);
    assert!(own_unlit.abs_diff_eq(unlit, 1.0) && own_sun.abs_diff_eq(sun, 1.0), "{own:?} and {built_in:?}");
    assert!(lit.x > lit.y && lit.y > lit.z + 50.0, "{lit}");
    assert!(own_lit.abs_diff_eq(srgb(linear(unlit) + linear(lit - unlit)), 2.0), "{own:?} and {built_in:?}");
}

#[test]
fn a_shader_s_alpha_is_tested_or_blended_and_its_colour_takes_emission() {
    let ramp = shaded("return vec4(0.25, 0.0, 0.0, in.uv.x);");
    let masked = with(ramp.clone(), |desc| {
        (desc.clip, desc.cutout, desc.emission) = (Some(128), true, Vec3::splat(0.25))
    });
    let picture = shoot(&before_wall(square(masked), Rules::Retail), &square_on(), lit());
    let wall = channels(picture.color(UVec2::new(31, 32)));
    assert_eq!(wall, vec3(200.0, 100.0, 240.0));
    picture.expect(CENTRE, srgb(vec3(0.5, 0.25, 0.25)), 1.0, "kept");

    let blended = with(ramp, |desc| desc.blend = Blend::Alpha);
    let picture = shoot(&before_wall(square(blended), Rules::Retail), &square_on(), lit());
    picture.expect(UVec2::new(16, 32), wall.lerp(srgb(Vec3::X * 0.25), 16.5 / 64.0), 1.0, "blended");
}

#[test]
fn the_materials_of_one_shader_take_one_call_however_they_lie_among_others() {
    let own = shaded("return parameter(in, 0u);");
    let other = shaded("return vec4(0.1);");
    let place = |number: u8| MIDDLE + vec3(f32::from(number) * 0.15 - 0.85, 0.0, 0.0);
    let cards = (0..12).map(|number| {
        let material = [own.clone(), MaterialDesc::default(), other.clone()][usize::from(number % 3)].clone();
        let material =
            with(material, |desc| desc.shader_parameters = vec![Vec4::splat(f32::from(number) / 40.0)]);
        object(card(Material::new(material), 0.14, 1.0), place(number), None)
    });
    let world = world_under(Rules::Modern, &floating(cards));
    let merged = shoot(&world, &square_on(), lit());
    let direct = shoot(&world, &square_on(), with(lit(), |desc| desc.submission = Submission::Direct));
    merged.expect_same(&direct, "direct");
    assert_eq!((merged.gpu_calls, direct.gpu_calls), (3, 12));
    merged.expect(merged.pixel_of(place(9)), srgb(Vec3::splat(9.0 / 40.0)), 1.0, "its own parameter");
    assert_eq!(shoot(&world, &square_on(), flat()).at(place(9)), [255; 3], "a flat picture runs no shader");
}

#[test]
fn a_shader_may_use_the_names_of_the_renderer_s_own_parts() {
    let source = "const SUN = 0.5; struct Vertex { unit: f32 }
        fn shade(frame: Vertex) -> f32 { return frame.unit; }
        fn surface(in: Surface) -> vec4f { return vec4(shade(Vertex(SUN))); }";
    let material = with(MaterialDesc::default(), |desc| desc.shader = Some(Shader::new("names", source)));
    let picture = shoot(&before_wall(square(material), Rules::Retail), &square_on(), lit());
    picture.expect(CENTRE, srgb(Vec3::splat(0.5)), 1.0, "grey");
}

#[test]
fn a_shader_that_does_not_compile_is_an_error_with_its_own_line_until_it_is_gone() {
    let cases = [
        ("fn surface(in: Surface) -> vec4f {\n\n return in.colour;\n}", 3, "colour"),
        ("// é\nfn surface(in: Surface) -> vec4f {\n return in.color\n}", 4, "expected"),
        ("fn surface(in: Surface) -> vec4f {\n let a = in.uv;\n return in.color + a;\n}", 3, "Add"),
        ("fn surface(in: Surface) -> vec4f {\n return frame.eye;\n}", 2, "frame"),
        ("fn surface(in: Surface) -> vec4f {\n return in.color;\n", 3, "expected"),
        ("\nfn light() {}\nfn surface(in: Surface) -> vec4f { return in.color; }", 2, "light"),
        ("\n\nfn surface(in: Surface) -> f32 { return 1.0; }", 3, "must define"),
        ("", 1, "must define"),
        (
            "\n@group(3) @binding(0) var<uniform> u: vec4f;\nfn surface(in: Surface) -> vec4f { return u; }",
            2,
            "bindings",
        ),
        ("override k: f32;\nfn surface(in: Surface) -> vec4f { return vec4(k); }", 2, "refuses"),
    ];
    let mut studio = Studio::new(lit());
    let mut world = before_wall(mesh_of([]), Rules::Modern);
    for (source, expected, word) in cases {
        let shader = Shader::new("wall.wgsl", source);
        let material = with(MaterialDesc::default(), |desc| desc.shader = Some(shader.clone()));
        let mover = world.spawn(square(material), Location::in_block(BLOCK, MIDDLE).into()).unwrap();
        let frame = walk(&world, &square_on());
        let checked = studio.renderer.check_shader(&GPU.device, &shader).unwrap_err();
        for error in [
            checked,
            studio.prepare(&world, &frame).unwrap_err(),
            studio.prepare(&world, &frame).unwrap_err(),
        ] {
            let RenderError::Shader { name, line, message, .. } = &error else { panic!("{error}") };
            assert_eq!(
                (name.as_str(), *line, message.contains(word)),
                ("wall.wgsl", expected, true),
                "{error}"
            );
        }
        world.despawn(mover).unwrap();
        world.update(square_on().eye, 0.0, &[]).unwrap();
        studio.shoot(&world, &square_on());
    }
}
