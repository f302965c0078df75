//! Materials that a host's function shades.

use framewalk::glam::{Quat, UVec2, Vec3, Vec4, vec3, vec4};
use framewalk::{
    Blend, Filters, Location, Material, MaterialDesc, Mesh, ObjectDesc, PointLight, RenderError, Rules,
    Shader, Submission, TextureMap, Transform, World,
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
            picture.expect(CENTRE, srgb(rotation * front * side * 0.5 + 0.5), 1.0, (turn, mesh.tangents()));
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

/// The street, with a post in the sun in the shop's door, lamps in its back room, and every material changed.
fn lamplit_street(change: impl Fn(&mut MaterialDesc)) -> World {
    let restyled = |mesh: &Mesh| {
        let mut desc = mesh.describe();
        for subset in &mut desc.subsets {
            subset.material = Material::new(with(MaterialDesc::clone(&subset.material), &change));
        }
        Mesh::new(&desc).unwrap()
    };
    let mut block = street();
    block.cells.iter_mut().for_each(|cell| cell.shell = cell.shell.as_ref().map(restyled));
    block.objects.push(object(card(paint(GRASS), 0.4, 1.0), SHOP_DOOR + vec3(0.5, 0.5, 0.5), Some(SHOP)));
    let lamp = |(x, color): (f32, Vec3)| PointLight::new(SHOP_DOOR + vec3(x, 7.0, 2.0), color * 0.7, 14.0);
    block.lights.extend([(-1.0, Vec3::X), (0.0, Vec3::Y), (1.0, Vec3::Z)].map(lamp));
    with(world_under(Rules::Modern, &block), |world| {
        world.set_atmosphere(with(world.atmosphere(), |air| air.sun = vec3(0.0, -0.4, 0.4))).unwrap()
    })
}

#[test]
fn a_matte_shader_has_the_built_in_shadows_and_lamplight_in_any_order_with_and_without_bindless() {
    let matte = |index: &str| {
        shaded(&format!(
            "var sum = ambient_light(in, in.normal) + sunlight(in).color * saturate(dot(in.normal, sunlight(in).direction));
            for (var step = 0u; step < light_count(in); step++) {{
                sum += light(in, {index}).color * saturate(dot(in.normal, light(in, {index}).direction));
            }}
            return vec4(in.color.rgb * (sum + light(in, 99u).color), 1.0);"
        ))
    };
    let view = camera(SHOP_DOOR + vec3(0.0, 4.5, 2.5), vec3(0.0, -1.0, -0.7));
    let built_in = shoot(&lamplit_street(|_| {}), &view, lit());
    let on_floor = |x, y| channels(built_in.at(SHOP_DOOR + vec3(x, y, 0.0))).element_sum();
    assert!(on_floor(-0.5, 1.0) > on_floor(0.5, 1.0) + 30.0, "the post casts no shadow");
    for (index, packed) in [("step", false), ("step", true), ("light_count(in) - 1u - step", false)] {
        let shader = matte(index).shader;
        let world = lamplit_street(|desc| desc.shader = shader.clone());
        let own = shoot(&world, &view, with(lit(), |desc| desc.force_texture_arrays = packed));
        own.pixels()
            .for_each(|pixel| own.expect(pixel, channels(built_in.color(pixel)), 1.0, (index, packed)));
    }
}

#[test]
fn under_modern_rules_rooms_and_the_outdoors_share_a_call() {
    let world = world_under(Rules::Modern, &street());
    let direct = with(lit(), |desc| desc.submission = Submission::Direct);
    for view in [from_home(), from_street()] {
        let merged = shoot(&world, &view, flat());
        assert_eq!(merged.gpu_calls, 1);
        shoot(&world, &view, lit()).expect_same(&shoot(&world, &view, direct), "direct");
    }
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
    // The plain sky takes one.
    assert_eq!((merged.gpu_calls, direct.gpu_calls), (1 + 3, 1 + 12));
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
