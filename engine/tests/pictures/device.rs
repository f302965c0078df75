//! The renderer's life on a host's device: the ring, several cameras, growth, limits and loss.

use std::backtrace::{Backtrace, BacktraceStatus};

use framewalk::glam::{IVec2, Vec3, vec3};
use framewalk::wgpu::{self, TextureFormat};
use framewalk::{
    BlockId, Camera, Frame, Location, Material, MaterialDesc, Op, Place, PointLight, RenderError, Renderer,
    Submission, Texture, World,
};
use framewalk_gpu::offscreen::{Headless, Target};

use crate::harness::{GPU, Picture, Studio, flat, lit, shoot, walk, with};
use crate::rays::Rays;
use crate::scenery::*;

fn device_with(limits: wgpu::Limits) -> Headless {
    Headless::on(&GPU.adapter, wgpu::Features::empty(), limits).unwrap()
}

/// A block of `count` cards, each a mesh of its own.
fn crowd(count: u32) -> framewalk::BlockDesc {
    let place = |number: u32| vec3(66.0 + (number % 60) as f32, 100.0, 0.5 + (number / 60) as f32);
    let card = |number: u32| object(card(paint([number as u8, 200, 0]), 1.0, 1.0), place(number), None);
    with(meadow(BLOCK), |block| block.objects.extend((0..count).map(card)))
}

fn facing_the_crowd() -> Camera {
    camera(vec3(96.0, 50.0, 20.0), Vec3::Y)
}

#[test]
fn wgpu_s_default_device_draws_the_same_picture() {
    let world = world_of(&street());
    let mut studio = Studio::on(&device_with(Default::default()), lit());
    assert_eq!(studio.renderer.desc().submission, Submission::Direct);
    studio.shoot(&world, &from_home()).expect_same(&shoot(&world, &from_home(), lit()), "defaults");
}

/// Commands that are recorded and not yet submitted are a GPU that has not started, on any driver.
#[test]
fn frames_that_wait_for_one_submission_keep_their_own_slots() {
    let mut world = world_of(&street());
    let north = BlockId::at(BLOCK.xy() + IVec2::Y).unwrap();
    world.insert_block(meadow(north).build().unwrap());
    let place = Place::new(Location::in_block(BLOCK, SHOP_DOOR + vec3(0.0, -1.0, 1.0)), Default::default());
    world.spawn(card(paint([255; 3]), 1.0, 1.0), place).unwrap();
    let from_afar =
        Camera::new(Location::outdoors(north, vec3(30.0, 5.0, 20.0)), vec3(0.0, -1.0, -0.1), VIEWPORT);
    let cameras = [from_home(), from_street(), from_afar];
    for staging in [false, true] {
        // A device of its own, where no other test's poll runs the fences' callbacks.
        let mut studio =
            Studio::on(&Headless::open().unwrap(), with(lit(), |desc| desc.force_staging = staging));
        let alone = cameras.map(|camera| studio.shoot(&world, &camera));
        assert_eq!(studio.renderer.submitter().slot_count(), 1, "a finished submission frees its slot");

        let targets = cameras.map(|camera| studio.target(&camera));
        let mut record = |camera: &Camera, target: &Target| {
            let prepared = studio.prepare(&world, &walk(&world, camera)).unwrap();
            target.record(prepared.clear_color(), |pass| studio.renderer.draw(&prepared, pass, |_, _| {}))
        };
        (0..5).for_each(|_| drop(record(&cameras[0], &targets[0])));
        let waiting = [0, 1, 2].map(|number| record(&cameras[number], &targets[number]));
        assert_eq!(studio.renderer.submitter().slot_count(), 3, "commands that were dropped hold none");
        studio.gpu.queue.submit(waiting);
        for ((target, camera), alone) in targets.into_iter().zip(&cameras).zip(&alone) {
            Picture::of(target, camera).expect_same(alone, (camera, staging));
        }
    }
}

#[test]
fn a_steady_prepare_allocates_nothing_of_its_own() {
    let lamp = PointLight::new(HOME_DOOR + vec3(0.0, -2.0, 2.0), Vec3::ONE, 20.0);
    let large = with(street(), |block| (block.objects, block.lights) = (crowd(500).objects, vec![lamp; 50]));
    let counts = [street(), large].map(|block| {
        let (world, mut studio) = (world_of(&block), Studio::new(lit()));
        let frames = [from_home(), from_street(), facing_the_crowd()].map(|camera| walk(&world, &camera));
        let mapped = studio.prepare(&world, &frames[0]).unwrap().is_mapped();
        let mut round = || frames.iter().for_each(|frame| drop(studio.prepare(&world, frame).unwrap()));
        round();
        (mapped, allocation_counter::measure(round).count_total)
    });
    let [(mapped, small), (_, large)] = counts;
    assert_eq!(small, large);
    // wgpu allocates for a staged write, and in debug builds for a backtrace at each of its locks.
    let tracing = cfg!(debug_assertions) && Backtrace::capture().status() == BacktraceStatus::Captured;
    assert!(small == 0 || !mapped || tracing, "{small} allocations");
}

#[test]
fn two_cameras_share_a_pass_side_by_side() {
    let (world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let cameras = [from_street(), from_home()];
    let prepared = cameras.map(|camera| studio.prepare(&world, &walk(&world, &camera)).unwrap());
    let [width, height] = VIEWPORT;
    let wide = with(from_home(), |camera| camera.viewport = [width * 2, height]);
    let target = studio.target(&wide);
    target.render(wgpu::Color::BLACK, |pass| {
        for (left, prepared) in [0.0, width as f32].into_iter().zip(&prepared) {
            pass.set_viewport(left, 0.0, width as f32, height as f32, 0.0, 1.0);
            studio.renderer.draw(prepared, pass, |_, _| {});
        }
    });
    let depth = target.read_depth().unwrap();
    assert!(
        depth[(height - 1) as usize * 2 * width as usize] < 1.0,
        "the second's depth clear spares the first"
    );
    let both = target.read_rgba().unwrap();
    for (side, camera) in cameras.iter().enumerate() {
        let mut picture = studio.shoot(&world, camera);
        picture.rgba = both.chunks(width as usize * 4).skip(side).step_by(2).collect::<Vec<_>>().concat();
        Rays::of(&street()).judge(&picture, side);
    }
}

#[test]
fn pools_and_slots_grow_under_a_frame_that_is_already_prepared() {
    let (mut world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let before = studio.shoot(&world, &from_home());
    let early = studio.prepare(&world, &walk(&world, &from_home())).unwrap();

    let east = BlockId::at(BLOCK.xy() + IVec2::X).unwrap();
    world.insert_block(with(crowd(4500), |block| block.id = east).build().unwrap());
    let camera = with(facing_the_crowd(), |camera| camera.eye = Location::outdoors(east, camera.eye.point()));
    let bytes = studio.renderer.resident_bytes();
    let grown = studio.shoot(&world, &camera);
    assert!(studio.renderer.resident_bytes() > bytes * 2);
    (0..1200).for_each(|number| {
        assert_eq!(
            grown.at(vec3(66.0 + (number % 60) as f32, 100.0, 0.5 + (number / 60) as f32)),
            [number as u8, 200, 0]
        )
    });

    let target = studio.target(&from_home());
    target.render(early.clear_color(), |pass| studio.renderer.draw(&early, pass, |_, _| {}));
    Picture::of(target, &from_home()).expect_same(&before, "prepared before");
    Rays::of(&street()).judge(&studio.shoot(&world, &from_street()), "copied to the grown pools");
}

#[test]
fn a_world_past_the_device_s_limit_is_refused_until_it_shrinks() {
    let limits = wgpu::Limits {
        max_buffer_size: 200_000,
        max_storage_buffer_binding_size: 200_000,
        ..Default::default()
    };
    let (mut world, mut studio) = (world_of(&crowd(1500)), Studio::on(&device_with(limits), flat()));
    for _ in 0..2 {
        let error = studio.prepare(&world, &walk(&world, &facing_the_crowd())).err().unwrap();
        assert!(matches!(error, RenderError::PastLimit { what: "vertices", limit: 5000, .. }), "{error}");
    }
    // Far more than the limit passes through, so what is removed must be released.
    for _ in 0..4 {
        world.insert_block(crowd(600).build().unwrap());
        assert_eq!(studio.shoot(&world, &facing_the_crowd()).at(vec3(71.0, 100.0, 0.5)), [5, 200, 0]);
    }
}

#[test]
fn a_frame_from_another_world_is_refused() {
    let (world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let frame = walk(&world, &from_home());
    assert!(matches!(studio.prepare(&world_of(&street()), &frame), Err(RenderError::StaleFrame)));
    assert!(studio.prepare(&world, &frame).is_ok());
}

#[test]
fn an_empty_viewport_frame_or_world_draws_nothing() {
    let (world, mut studio) = (world_of(&street()), Studio::new(lit()));
    let empty = World::new(Default::default());
    let minimised = walk(&world, &with(from_home(), |camera| camera.viewport = [0, 0]));
    for (world, frame) in [(&world, minimised), (&world, Frame::new()), (&empty, walk(&empty, &from_home()))]
    {
        let (prepared, target) = (studio.prepare(world, &frame).unwrap(), studio.target(&from_home()));
        target.render(prepared.clear_color(), |pass| studio.renderer.draw(&prepared, pass, |_, _| {}));
        assert_eq!((prepared.gpu_calls(), Picture::of(target, &from_home()).count([0; 3])), (0, 192 * 144));
    }
}

#[test]
fn a_street_is_a_few_calls_merged_and_one_a_command_direct() {
    let world = world_of(&street());
    let frame = walk(&world, &from_home());
    let stages = frame.commands().iter().filter(|command| matches!(command.op(), Op::Stage(_))).count();
    for submission in [Submission::Merged, Submission::Direct] {
        let desc = with(flat(), |desc| (desc.submission, desc.depth_prepass) = (submission, false));
        let mut studio = Studio::new(desc);
        let merges = studio.renderer.desc().submission == Submission::Merged;
        let calls = studio.prepare(&world, &frame).unwrap().gpu_calls();
        assert_eq!(calls, if merges { stages } else { frame.commands().len() - stages });
    }
}

#[test]
fn a_target_that_cannot_be_drawn_into_is_an_error() {
    let descs = [
        with(lit(), |desc| desc.sample_count = 3),
        with(lit(), |desc| desc.sample_count = 0),
        with(lit(), |desc| desc.color_format = TextureFormat::Rgba8Uint),
        with(lit(), |desc| desc.color_format = TextureFormat::Depth32Float),
        with(lit(), |desc| desc.depth_format = TextureFormat::Stencil8),
        with(lit(), |desc| desc.depth_format = TextureFormat::Rgba8Unorm),
    ];
    for desc in descs {
        assert!(
            matches!(Renderer::new(&GPU.device, desc), Err(RenderError::UnsupportedTarget(_))),
            "{desc:?}"
        );
    }
    for (size, desc) in [([0, 4], lit()), ([4, 1 << 20], lit()), ([4, 4], descs[0])] {
        assert!(Target::new(&GPU, size, &desc).is_err(), "{size:?}");
    }
}

#[test]
fn a_lost_device_is_reported_and_a_new_renderer_takes_the_same_world() {
    let (world, larger) = (world_of(&street()), world_of(&crowd(2000)));
    let texture = Texture::from_rgba(1, 1, vec![9; 4]).ok();
    let poster = card(Material::new(with(MaterialDesc::default(), |desc| desc.texture = texture)), 1.0, 1.0);
    let textured = world_of(&floating([object(poster, HOME_DOOR, None)]));
    for staging in [false, true] {
        let mut studio =
            Studio::on(&Headless::open().unwrap(), with(flat(), |desc| desc.force_staging = staging));
        let before = studio.shoot(&world, &from_home());
        let _held = studio.prepare(&world, &walk(&world, &from_home())).unwrap();
        studio.gpu.device.destroy();
        _ = studio.gpu.device.poll(wgpu::PollType::wait_indefinitely());
        for world in [&world, &larger, &textured] {
            let result = studio.prepare(world, &walk(world, &from_home()));
            assert!(matches!(result, Err(RenderError::DeviceLost)), "{:?}", result.err());
        }
        assert!(matches!(Renderer::new(&studio.gpu.device, flat()), Err(RenderError::DeviceLost)));
        shoot(&world, &from_home(), flat()).expect_same(&before, "on a new device");
    }
}
