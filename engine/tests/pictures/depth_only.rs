//! Frames drawn into a pass that has no colour.

use framewalk::glam::{Vec3, vec3};
use framewalk::{
    Camera, DepthDesc, Material, MaterialDesc, Plane, RenderError, RendererDesc, Rules, World, wgpu,
};
use framewalk_gpu::offscreen::Target;

use crate::harness::{GPU, Studio, lit, shoot, walk, with};
use crate::scenery::*;
use crate::shaders::shaded;
use crate::textures::{poster, texture, textured};

/// The street, with a masked poster, one that a shader cuts, a glowing one and a pane of glass between its houses.
fn busy_street(rules: Rules) -> World {
    let checks = texture(2, 2, |at| [200, 200, 200, [255, 0, 0, 255][at as usize]]);
    let materials = [
        with(textured(checks), |desc| (desc.clip, desc.cutout) = (Some(128), true)),
        with(shaded("return vec4(fract(in.uv.x * 3.0));"), |desc| desc.clip = Some(128)),
        with(MaterialDesc::default(), |desc| desc.emission = Vec3::ONE),
        with(MaterialDesc::default(), |desc| desc.transmission = 1.0),
    ];
    let mut block = street();
    for (material, x) in materials.into_iter().zip([-1.2, -0.3, 0.6, 1.5]) {
        block.objects.push(object(
            poster(material, 0.8, [0.0, 2.0], [255; 4]),
            SHOP_DOOR + vec3(x, -1.0, 1.2),
            None,
        ));
    }
    world_under(rules, &block)
}

/// Draws the frame's depth with a renderer whose own pass is nothing like `depth`. Gives the count of calls too.
fn draw_depth(world: &World, camera: &Camera, depth: DepthDesc) -> (Target, usize) {
    let own = RendererDesc::new(wgpu::TextureFormat::Rgba16Float, wgpu::TextureFormat::Depth24PlusStencil8);
    let mut renderer = Studio::new(with(own, |desc| desc.sample_count = 4)).renderer;
    let prepared =
        renderer.prepare_depth(&GPU.device, &GPU.queue, world, &walk(world, camera), &depth).unwrap();
    let pass = with(lit(), |desc| {
        (desc.depth_format, desc.sample_count, desc.reversed_depth) =
            (depth.format, depth.sample_count, depth.reversed_depth)
    });
    let target = Target::new(&GPU, camera.viewport, &pass).unwrap();
    target.render_depth(|pass| renderer.draw(&prepared, pass, |_, _| {}));
    (target, prepared.gpu_calls())
}

#[test]
fn depth_alone_is_the_depth_of_the_picture() {
    let clipped = with(from_street(), |camera| camera.clip_plane = Some(Plane { normal: Vec3::Z, d: -1.1 }));
    let cases = [
        (Rules::Retail, from_home(), false),
        (Rules::Retail, from_street(), true),
        (Rules::Modern, from_home(), true),
        (Rules::Modern, from_street(), false),
        (Rules::Modern, clipped, false),
    ];
    for (number, (rules, camera, reversed)) in cases.into_iter().enumerate() {
        let world = busy_street(rules);
        let desc = with(lit(), |desc| (desc.reversed_depth, desc.depth_prepass) = (reversed, false));
        let alone = draw_depth(&world, &camera, desc.depth_only()).0.read_depth().unwrap();
        assert!(alone == shoot(&world, &camera, desc).depths(), "case {number}");
    }
    // Outdoors: the opaque, and each of the two masks. Then the rooms.
    assert_eq!(draw_depth(&busy_street(Rules::Modern), &from_street(), DepthDesc::default()).1, 4);
    let samples = with(DepthDesc::new(wgpu::TextureFormat::Depth16Unorm), |desc| desc.sample_count = 4);
    assert_eq!(draw_depth(&busy_street(Rules::Modern), &clipped, samples).1, 4);
}

#[test]
fn back_faces_and_a_bias_are_the_host_s_to_ask_for() {
    let middle = vec3(96.0, 100.0, 50.0);
    let world =
        world_under(Rules::Retail, &floating([object(card(Material::default(), 9.0, 9.0), middle, None)]));
    let first_depth = |side: f32, change: fn(&mut DepthDesc)| {
        let camera = camera(middle - Vec3::Y * side, Vec3::Y * side);
        draw_depth(&world, &camera, with(DepthDesc::default(), change)).0.read_depth().unwrap()[0]
    };
    let front = first_depth(1.0, |_| {});
    assert_eq!(first_depth(-1.0, |_| {}), 1.0);
    let back = first_depth(-1.0, |desc| desc.back_faces = true);
    assert!((back - front).abs() < 1e-6, "{back} and {front}");
    assert!(first_depth(1.0, |desc| desc.bias.constant = 1000) > front);
}

#[test]
fn a_pass_that_cannot_be_drawn_into_is_an_error() {
    let (world, mut renderer) = (busy_street(Rules::Modern), Studio::new(lit()).renderer);
    let frame = walk(&world, &from_street());
    let samples = |count| with(DepthDesc::default(), |desc| desc.sample_count = count);
    for desc in [DepthDesc::new(wgpu::TextureFormat::Rgba8Unorm), samples(0), samples(3)] {
        let result = renderer.prepare_depth(&GPU.device, &GPU.queue, &world, &frame, &desc);
        assert!(matches!(result, Err(RenderError::UnsupportedTarget(_))), "{desc:?}");
    }
}
