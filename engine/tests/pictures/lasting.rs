//! Frames that are drawn after the world has moved on.

use std::collections::VecDeque;
use std::sync::{RwLock, mpsc};
use std::time::Duration;

use fastrand::Rng;
use framewalk::glam::{IVec2, Quat, Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, Camera, Frame, HostMesh, Location, Material, MaterialDesc, Mesh, MoverId, ObjectId,
    Place, PointLight, Prepared, Rules, Settings, SourceError, StreamEvent, Texture, World,
};
use framewalk_gpu::offscreen::Target;

use crate::harness::{Picture, Studio, flat, lit, walk, with};
use crate::scenery::*;

const FRAMES: u32 = 1000;
const FRAMES_A_BLOCK: u32 = 40;
const TINY: [u32; 2] = [32, 24];

/// A card with a mesh, a material and a texture of its own.
fn poster(rng: &mut Rng, side: f32) -> Mesh {
    let texture = Texture::from_rgba(1, 1, vec![rng.u8(..), rng.u8(..), rng.u8(..), 255]).ok();
    card(Material::new(with(MaterialDesc::default(), |desc| desc.texture = texture)), side, side)
}

/// The street, with a lamp and a poster that no other block has.
fn load(id: BlockId) -> Result<Option<BlockDesc>, SourceError> {
    let mut rng = Rng::with_seed(id.to_bits().into());
    Ok(Some(with(street(), |block| {
        block.id = id;
        block.objects.push(object(poster(&mut rng, 1.0), SHOP_DOOR + vec3(-2.0, -0.5, 1.5), None));
        block.lights.push(PointLight::new(
            SHOP_DOOR + vec3(0.0, 2.0, 2.0),
            vec3(rng.f32(), rng.f32(), 1.0),
            9.0,
        ));
    })))
}

/// A game whose player jumps from street to street, while movers with torches come and go and the light changes.
struct Game {
    rng: Rng,
    movers: VecDeque<MoverId>,
    released: usize,
}

impl Game {
    fn new(rules: Rules) -> (Self, World) {
        let mut world = World::new(with(Settings::new(rules), |settings| settings.landscape_radius = 0));
        world.stream_from(load, Default::default());
        (Self { rng: Rng::with_seed(4), movers: VecDeque::new(), released: 0 }, world)
    }

    fn step(&mut self, world: &mut World, number: u32) -> Camera {
        let Self { rng, movers, released } = self;
        let block = BlockId::at(IVec2::new((number / FRAMES_A_BLOCK * 3) as i32, 9)).unwrap();
        let eye = Location::in_block(block, from_street().eye.point());
        world.update(eye, 0.02, &[]).unwrap();
        *released +=
            world.stream_events().iter().filter(|event| matches!(event, StreamEvent::Released(_))).count();
        assert_eq!(world.await_blocks(eye, Duration::from_secs(60)), Ok(true));
        if number.is_multiple_of(3) {
            let point = SHOP_DOOR + vec3(rng.f32() * 3.0 - 1.5, rng.f32() * 4.0 - 1.0, 0.5 + rng.f32());
            let mover =
                world.spawn(poster(rng, 1.0), Place::new(Location::in_block(block, point), Quat::IDENTITY));
            movers.push_back(mover.unwrap());
            world
                .set_light(movers[movers.len() - 1], Some(PointLight::new(Vec3::ZERO, Vec3::X, 4.0)))
                .unwrap();
        }
        if movers.len() > 3 {
            world.despawn(movers.pop_front().unwrap()).unwrap();
        }
        world.set_atmosphere(with(world.atmosphere(), |air| air.ambient_level = rng.f32() * 0.3)).unwrap();
        Camera::new(eye, from_street().forward, TINY)
    }
}

fn draw(studio: &Studio, target: &Target, prepared: &Prepared) -> Vec<u8> {
    target.render(prepared.clear_color(), |pass| studio.renderer.draw(prepared, pass, |_, _| {}));
    target.read_rgba().unwrap()
}

#[test]
fn a_thousand_frames_walked_on_one_thread_and_drawn_on_another_are_those_of_a_serial_run() {
    let mut studio = Studio::new(lit());
    let target = Target::new(&studio.gpu, TINY, &lit()).unwrap();
    let ((mut game, mut world), mut frame) = (Game::new(Rules::Modern), Frame::new());
    let serial = (0..FRAMES).map(|number| {
        let camera = game.step(&mut world, number);
        world.walk(&camera, &mut frame).unwrap();
        let prepared = studio.prepare(&world, &frame).unwrap();
        draw(&studio, &target, &prepared)
    });
    let serial: Vec<_> = serial.collect();
    assert!(game.released >= 20, "{} blocks left", game.released);
    assert!(serial.windows(2).filter(|pair| pair[0] != pair[1]).count() > 900);

    let (mut game, world) = Game::new(Rules::Modern);
    let world = &RwLock::new(world);
    let ((to_draw, walked), (to_reuse, drawn)) = (mpsc::sync_channel::<Frame>(1), mpsc::channel());
    let pictures = std::thread::scope(|scope| {
        scope.spawn(move || {
            // Each frame is held back until the world has changed again, so no timing can spare the renderer.
            let mut last = None;
            for number in 0..FRAMES {
                let camera = game.step(&mut world.write().unwrap(), number);
                last.take().into_iter().for_each(|frame| to_draw.send(frame).unwrap());
                let frame = last.insert(drawn.try_recv().unwrap_or_default());
                world.read().unwrap().walk(&camera, frame).unwrap();
            }
            to_draw.send(last.unwrap()).unwrap();
        });
        // Each is drawn three frames after it was prepared, when its `Frame` has been walked again.
        let (mut waiting, mut pictures) = (VecDeque::new(), Vec::new());
        for frame in walked {
            waiting.push_back(studio.prepare(&world.read().unwrap(), &frame).unwrap());
            // The game may have finished.
            _ = to_reuse.send(frame);
            if waiting.len() > 3 {
                pictures.push(draw(&studio, &target, &waiting.pop_front().unwrap()));
            }
        }
        pictures.extend(waiting.iter().map(|prepared| draw(&studio, &target, prepared)));
        pictures
    });
    assert_eq!(pictures.len(), serial.len());
    assert_eq!(pictures.iter().zip(&serial).position(|(a, b)| a != b), None, "the first frame that differs");
}

#[test]
fn a_new_renderer_draws_a_frame_whose_block_has_been_replaced() {
    let mut world = world_of(&load(BLOCK).unwrap().unwrap());
    for camera in [from_street(), from_home()] {
        let (before, frame) = (Studio::new(lit()).shoot(&world, &camera), walk(&world, &camera));
        let street = world.remove_block(BLOCK).unwrap();
        world.insert_block(sealed_room(Vec3::ZERO, &paint(GRASS)).build().unwrap());
        let mut studio = Studio::new(lit());
        let prepared = studio.prepare(&world, &frame).unwrap();
        assert!(draw(&studio, &studio.target(&camera), &prepared) == before.rgba);
        world.insert_block(street);
    }
}

#[test]
fn commands_that_wait_to_be_submitted_outlast_their_frame_and_even_their_world() {
    for changes_world in [false, true] {
        let (mut world, mut studio) = (world_of(&street()), Studio::new(flat()));
        let (before, target) = (studio.shoot(&world, &from_street()), studio.target(&from_street()));
        let prepared = studio.prepare(&world, &walk(&world, &from_street())).unwrap();
        let waiting =
            target.record(prepared.clear_color(), |pass| studio.renderer.draw(&prepared, pass, |_, _| {}));
        drop(prepared);
        match changes_world {
            true => world = world_of(&meadow(BLOCK)),
            false => world.insert_block(meadow(BLOCK).build().unwrap()),
        }
        studio.shoot(&world, &from_home());
        studio.gpu.queue.submit([waiting]);
        Picture::of(target, &from_street()).expect_same(&before, changes_world);
    }
}

#[test]
fn a_host_drawn_mover_that_is_gone_still_has_its_turn() {
    let (mut world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let place = Place::new(Location::in_block(BLOCK, SHOP_DOOR + vec3(0.0, -1.0, 1.0)), Quat::IDENTITY);
    let mesh = |tag| Mesh::host_drawn(HostMesh::new(card(paint(GRASS), 1.0, 1.0).bounds(), tag)).unwrap();
    let gone = world.spawn(mesh(1), place).unwrap();
    let frame = walk(&world, &from_street());
    world.despawn(gone).unwrap();
    world.spawn(mesh(2), place).unwrap();
    let (prepared, mut turns) = (studio.prepare(&world, &frame).unwrap(), Vec::new());
    studio.target(&from_street()).render(prepared.clear_color(), |pass| {
        studio.renderer.draw(&prepared, pass, |_, turn| turns.push((turn.tag, turn.object)));
    });
    assert_eq!(turns, [(1, Some(ObjectId::Mover(gone)))]);
}
