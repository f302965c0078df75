//! Punches, the depth clear and seals, against ray casting.

use framewalk::glam::{Vec3, vec3};
use framewalk::wgpu::TextureFormat;
use framewalk::{BlockDesc, Level, Op, PUNCH_DEPTH, PortalId, RendererDesc, Submission};

use crate::harness::{Rgb, Studio, channels, flat, lit, shoot, walk, with};
use crate::rays::Rays;
use crate::scenery::*;

const SCREEN: Rgb = [250, 250, 0];
const WATER: Rgb = [0, 80, 255];
const SMOKE: Rgb = [255, 0, 0];

/// The street with a screen in home's doorway, water before the shop's door and smoke behind the shop.
fn street_with_panes() -> BlockDesc {
    with(street(), |block| {
        block.objects.extend([
            object(card(paint(SCREEN), 0.3, 1.0), HOME_DOOR + vec3(0.0, -0.5, 1.0), Some(HOME)),
            object(card(glass(WATER, 102), 14.0, 0.6), SHOP_DOOR + vec3(0.0, -1.0, 1.0), None),
            object(card(glass(SMOKE, 153), 60.0, 14.0), SHOP_DOOR + vec3(0.0, 25.0, 7.0), None),
        ]);
    })
}

fn over(front: Rgb, share: f32, behind: Rgb) -> Rgb {
    channels(behind).lerp(channels(front), share).to_array().map(|channel| channel.round() as u8)
}

fn targets() -> [RendererDesc; 5] {
    let of =
        |target| with(flat(), |desc| (desc.depth_format, desc.reversed_depth, desc.sample_count) = target);
    [
        flat(),
        of((TextureFormat::Depth32Float, true, 4)),
        of((TextureFormat::Depth16Unorm, false, 1)),
        of((TextureFormat::Depth16Unorm, true, 1)),
        of((TextureFormat::Depth24PlusStencil8, false, 4)),
    ]
}

#[test]
fn translucent_work_outdoors_is_covered_by_just_what_is_in_front_of_it() {
    let block = street_with_panes();
    let (world, rays) = (world_of(&block), Rays::of(&block));
    let ops: Vec<_> = walk(&world, &from_home()).commands().iter().map(|command| command.op()).collect();
    assert!(ops.iter().any(|op| matches!(op, Op::Punch(_))) && ops.contains(&Op::ClearDepth));
    for desc in targets() {
        let seen = rays.judge(&shoot(&world, &from_home(), desc), desc);
        let back_room = [150 + 42, 30 + 42, 150 + 42];
        for color in [SCREEN, back_room, over(WATER, 0.4, back_room), over(SMOKE, 0.6, [0; 3])] {
            assert!(seen.contains(&color), "{color:?} is not in the picture");
        }
    }
}

#[test]
fn a_lit_frame_with_panels_is_the_same_merged_direct_and_staged() {
    let world = world_of(&street_with_panes());
    let merged = shoot(&world, &from_home(), lit());
    merged.expect_same(
        &shoot(&world, &from_home(), with(lit(), |desc| desc.submission = Submission::Direct)),
        "direct",
    );
    merged.expect_same(&shoot(&world, &from_home(), with(lit(), |desc| desc.force_staging = true)), "staged");
}

#[test]
fn an_eye_in_a_doorway_sees_through_it_from_either_side() {
    let block = street();
    let (world, rays) = (world_of(&block), Rays::of(&block));
    for desc in &targets()[..2] {
        let mut studio = Studio::new(*desc);
        for (door, far) in [(HOME_DOOR, 4000.0), (SHOP_DOOR, f32::INFINITY)] {
            for forward in [Vec3::Y, vec3(-1.0, 1.0, -0.2)] {
                let camera = with(camera(door + vec3(0.1, -0.07, 1.2), forward), |camera| camera.far = far);
                rays.judge(&studio.shoot(&world, &camera), (desc, camera));
            }
        }
    }
}

#[test]
fn a_seal_that_crosses_the_near_plane_is_clamped_pixel_by_pixel() {
    let world = world_of(&street());
    let camera = camera(HOME_DOOR + vec3(0.0, -0.07, 1.2), vec3(-1.0, 1.0, 0.0));
    for reversed in [false, true] {
        let picture = shoot(&world, &camera, with(flat(), |desc| desc.reversed_depth = reversed));
        let mut clamped = 0;
        for pixel in picture.pixels().filter(|pixel| pixel.y == 70 && pixel.x % 16 == 8) {
            let point = picture.hit(pixel, 1, HOME_DOOR.y);
            let ahead = (point - camera.eye.point()).dot(camera.forward.normalize());
            let depth = (4000.0 / 3999.9 * (1.0 - 0.1 / ahead)).max(0.0);
            clamped += usize::from(depth == 0.0);
            let drawn = picture.depth_at(point);
            assert!(
                (if reversed { 1.0 - drawn } else { drawn } - depth).abs() < 1e-3,
                "{pixel}: {drawn} for {depth}"
            );
        }
        assert_eq!(clamped, 6);
    }
}

#[test]
fn the_depth_buffer_holds_the_eye_s_own_space() {
    let world = world_of(&street());
    let depth_of = |camera: &framewalk::Camera, point: Vec3| {
        4000.0 / 3999.9 * (1.0 - 0.1 / (point - camera.eye.point()).dot(camera.forward.normalize()))
    };
    // Indoors an exit holds its own depth, and outdoors a door holds that of the room behind it.
    let (exit, shop_wall) = (HOME_DOOR + vec3(0.0, 0.0, 1.2), SHOP_DOOR + vec3(-1.5, 5.0, 1.2));
    for (camera, point) in [(from_home(), exit), (from_street(), shop_wall)] {
        let drawn = shoot(&world, &camera, flat()).depth_at(point);
        assert!((drawn - depth_of(&camera, point)).abs() < 1e-4, "{drawn} at {point}");
    }

    let mut studio = Studio::new(flat());
    let frame = walk(&world, &from_street());
    studio.view.command_limit =
        frame.commands().iter().position(|command| matches!(command.op(), Op::Punch(_))).map(|at| at + 1);
    assert_eq!(studio.shoot(&world, &from_street()).depth_at(SHOP_DOOR + Vec3::Z * 0.2), PUNCH_DEPTH);
}

#[test]
fn a_marker_is_never_drawn() {
    let mesh = card(paint(SCREEN), 1.0, 1.0);
    let marker =
        mesh.with_ladder(vec![Level::new(Some(mesh.clone()), [0.0; 3]), Level::new(None, [0.0; 3])]).unwrap();
    let mut studio = Studio::new(flat());
    let mut pixels_of = |mesh: &framewalk::Mesh| {
        let places = [
            (HOME_DOOR + vec3(0.0, -0.2, 1.0), Some(HOME)),
            (SHOP_DOOR + vec3(0.0, -1.0, 1.0), None),
            (SHOP_DOOR + vec3(0.0, 1.0, 1.0), Some(SHOP)),
        ];
        places.map(|(position, cell)| {
            let world =
                world_of(&with(street(), |block| block.objects.push(object(mesh.clone(), position, cell))));
            studio.shoot(&world, &from_home()).count(SCREEN)
        })
    };
    assert_eq!(pixels_of(&marker), [0; 3]);
    assert!(pixels_of(&mesh).iter().all(|&pixels| pixels > 20));
}

#[test]
fn a_closed_door_shows_nothing_behind_it_and_an_open_one_does() {
    let block = street();
    let (mut world, rays, mut studio) = (world_of(&block), Rays::of(&block), Studio::new(flat()));
    let inner = PortalId::Cell { cell: BLOCK.cell(SHOP), index: 1 };
    let front = PortalId::Building { block: BLOCK, building: 1, index: 0 };
    let in_shop = camera(SHOP_DOOR + vec3(0.2, 1.0, 1.3), Vec3::Y);
    let out_of_shop = camera(SHOP_DOOR + vec3(0.2, 3.0, 1.3), Vec3::NEG_Y);
    // The leaf is the game's to draw, so a closed door shows what the frame drew before: nothing, or the land.
    let cases = [
        (inner, in_shop, 5.0, [0; 3]),
        (front, from_street(), 0.0, GRASS),
        (front, out_of_shop, 0.0, [0; 3]),
    ];
    for (portal, camera, y, behind) in cases {
        let opening = SHOP_DOOR + vec3(0.0, y, 0.5);
        world.set_portal_open(portal, false).unwrap();
        assert_eq!(studio.shoot(&world, &camera).at(opening), behind, "{portal:?}");
        world.set_portal_open(portal, true).unwrap();
        let open = studio.shoot(&world, &camera);
        rays.judge(&open, portal);
        assert_ne!(open.at(opening), behind);
    }
}
