//! Draws a town and the example house through Bevy's own renderer, with and without the plugin. It writes both pictures of
//! each pose into the folder that it is given, and fails unless they are the same and the plugin culled something.

mod scene;
#[path = "../../tests/headless/town.rs"]
mod town;

use std::any::TypeId;
use std::error::Error;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bevy_app::{App, PluginsState, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets, Handle};
use bevy_camera::visibility::VisibleEntities;
use bevy_camera::{Camera3d, RenderTarget};
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_mesh::Mesh3d;
use bevy_render::RenderPlugin;
use bevy_render::render_resource::TextureFormat;
use bevy_render::settings::{InstanceFlags, WgpuSettings};
use bevy_render::view::Tonemapping;
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_window::{ExitCondition, WindowPlugin};
use framewalk_bevy::{FramewalkPlugin, Rooms};
use image::RgbaImage;

const SIZE: [u32; 2] = [640, 360];
/// How many frames are drawn at a pose before its picture is taken, so that every pipeline has been made.
const WARM_UP: usize = 6;

fn app(has_plugin: bool) -> App {
    let mut app = App::new();
    let file_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/house").into();
    // As in a release build. Older validation layers reject the debug names in Bevy's shaders.
    let settings = WgpuSettings { instance_flags: InstanceFlags::empty(), ..Default::default() };
    app.add_plugins((
        TaskPoolPlugin::default(),
        bevy_diagnostic::FrameCountPlugin,
        bevy_time::TimePlugin,
        bevy_transform::TransformPlugin,
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..Default::default() },
        AssetPlugin { file_path, ..Default::default() },
        bevy_world_serialization::WorldSerializationPlugin,
        RenderPlugin {
            render_creation: settings.into(),
            synchronous_pipeline_compilation: true,
            ..Default::default()
        },
        bevy_image::ImagePlugin::default(),
        bevy_mesh::MeshPlugin,
        bevy_camera::CameraPlugin,
        bevy_light::LightPlugin,
        bevy_core_pipeline::CorePipelinePlugin,
        bevy_gltf::GltfPlugin::default(),
        bevy_pbr::PbrPlugin::default(),
    ));
    if has_plugin {
        app.add_plugins((bevy_log::LogPlugin::default(), FramewalkPlugin::default()));
    }
    while app.plugins_state() == PluginsState::Adding {
        bevy_tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    app
}

fn run_until(app: &mut App, what: &str, mut is_done: impl FnMut(&mut World) -> bool) {
    let start = Instant::now();
    while !is_done(app.world_mut()) {
        assert!(start.elapsed() < Duration::from_secs(600), "gave up waiting for {what}");
        app.update();
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn capture(app: &mut App, target: &Handle<Image>) -> RgbaImage {
    (0..WARM_UP).for_each(|_| app.update());
    let (sender, receiver) = mpsc::channel();
    app.world_mut().spawn(Screenshot::image(target.clone())).observe(move |taken: On<ScreenshotCaptured>| {
        sender.send(taken.image.data.clone()).expect("the picture is awaited");
    });
    let mut pixels = None;
    run_until(app, "a picture", |_| {
        pixels = receiver.try_recv().ok().flatten();
        pixels.is_some()
    });
    pixels
        .and_then(|pixels| RgbaImage::from_raw(SIZE[0], SIZE[1], pixels))
        .expect("a picture has the target's size")
}

/// For each pose: its picture, and how many meshes the camera had.
fn draw(has_plugin: bool) -> Vec<(RgbaImage, usize)> {
    let mut app = app(has_plugin);
    scene::spawn_house(&mut app);
    run_until(&mut app, "the house", scene::has_house);
    scene::spawn_town(app.world_mut());
    if has_plugin {
        run_until(&mut app, "the rooms", |world| {
            let rooms = world.resource::<Rooms>();
            rooms.are_current() && scene::INDOORS.iter().all(|&point| rooms.at(point).room().is_some())
        });
    } else {
        scene::despawn_markers(app.world_mut());
    }

    let target = Image::new_target_texture(SIZE[0], SIZE[1], TextureFormat::Rgba8UnormSrgb, None);
    let target = app.world_mut().resource_mut::<Assets<Image>>().add(target);
    let camera = (Camera3d::default(), Tonemapping::None, RenderTarget::Image(target.clone().into()));
    let camera = app.world_mut().spawn(camera).id();
    let mut pictures = Vec::new();
    for (_, transform, projection) in scene::poses() {
        app.world_mut().entity_mut(camera).insert((transform, projection));
        let picture = capture(&mut app, &target);
        let visible = app.world().get::<VisibleEntities>(camera).expect("a camera has a list");
        pictures.push((picture, visible.len(TypeId::of::<Mesh3d>())));
    }
    pictures
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give a folder for the pictures")?);
    std::fs::create_dir_all(&folder)?;
    let mut are_right = true;
    for (((name, ..), (with, kept)), (without, all)) in
        scene::poses().into_iter().zip(draw(true)).zip(draw(false))
    {
        with.save(folder.join(format!("{name}-with.png")))?;
        without.save(folder.join(format!("{name}-without.png")))?;
        let different = with.pixels().zip(without.pixels()).filter(|(a, b)| a != b).count();
        let is_blank = without.pixels().all(|pixel| pixel == without.get_pixel(0, 0));
        println!("{name}: {all} meshes without the plugin and {kept} with it; {different} pixels differ");
        are_right &= different == 0 && kept < all && !is_blank;
    }
    if are_right { Ok(()) } else { Err("a picture differs or is blank, or nothing was culled in it".into()) }
}
