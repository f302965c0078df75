//! Draws that are cut to zones, in frames that are written here command by command.

use framewalk::glam::{Vec2, Vec3, vec3};
use framewalk::{Camera, DebugView, ObjectId, RendererDesc, Rules, Settings, World};
use framewalk_gpu::Submitter;
use framewalk_gpu::offscreen::Target;
use framewalk_walk::{Op, Plane, Zone, ZonePortal, Zones};

use crate::harness::{GPU, Picture, Rgb, channels, flat, walk, with};
use crate::scenery::*;

const EYE: Vec3 = vec3(36.0, 30.0, 10.0);
/// By polygon.
const COLORS: [Rgb; 4] = [[200, 0, 0], [0, 200, 0], [0, 0, 200], [200, 200, 0]];

/// A portal that faces the eye: its zones, its distance, and its corners across and up, all from the eye.
struct Window([u32; 2], f32, [Vec2; 2]);

fn window(zones: [u32; 2], distance: f32, [west, east]: [f32; 2], [bottom, top]: [f32; 2]) -> Window {
    Window(zones, distance, [Vec2::new(west, bottom), Vec2::new(east, top)])
}

fn zones_of(windows: &[Window]) -> Zones {
    let mut zones = Zones::default();
    for &Window([from, to], distance, [min, max]) in windows {
        let first = zones.edges.len() as u32;
        let edges = [(Vec3::X, -min.x), (-Vec3::X, max.x), (Vec3::Z, -min.y), (-Vec3::Z, max.y)];
        zones.edges.extend(edges.map(|(normal, d)| Plane { normal, d }));
        zones.portals.push(with(ZonePortal::default(), |portal| {
            (portal.from, portal.to, portal.edges) = (Zone(from), Zone(to), first..first + 4);
            portal.plane = Plane { normal: -Vec3::Y, d: distance };
        }));
    }
    zones
}

/// Draws a polygon for each zone.
fn shoot(polygons: &[[Vec3; 4]], windows: &[Window], camera: &Camera, desc: RendererDesc) -> Picture {
    shoot_in(&[0, 1, 2, 3], polygons, windows, camera, desc)
}

/// Draws each polygon in its colour, cut to its zone. The polygons are measured from the eye.
fn shoot_in(
    zones: &[u32],
    polygons: &[[Vec3; 4]],
    windows: &[Window],
    camera: &Camera,
    desc: RendererDesc,
) -> Picture {
    let meshes = polygons.iter().zip(COLORS).map(|(&polygon, color)| mesh_of([(paint(color), polygon)]));
    let mut world = World::new(Settings::new(Rules::Retail));
    world.insert_block(floating(meshes.map(|mesh| object(mesh, EYE, None))).build().unwrap());
    let mut frame = walk(&world, camera).recording().clone();
    (frame.rules, frame.zones) = (Rules::Modern, zones_of(windows));
    for command in std::mem::take(&mut frame.commands) {
        if let Op::Draw(draw) = command.op() {
            let zone = match world.owner_of(draw.part) {
                Some((ObjectId::Static { index, .. }, _)) => Zone(zones[index as usize]),
                other => panic!("{other:?}"),
            };
            frame.commands.push(Op::CutToZones(Some([Zone(99), zone])).into());
        }
        frame.commands.push(command);
    }
    let mut submitter = Submitter::new(&GPU.device, desc).unwrap();
    let prepared = submitter
        .prepare(&GPU.device, &GPU.queue, world.tables(), &frame, None, &DebugView::default())
        .unwrap();
    let target = Target::new(&GPU, camera.viewport, &desc).unwrap();
    target.render(prepared.clear_color(), |pass| prepared.draw(pass, |_, _| {}));
    Picture::of(target, camera)
}

fn backdrop(distance: f32) -> [Vec3; 4] {
    upright([-30.0, 30.0], distance, [-30.0, 30.0])
}

#[test]
fn a_ray_goes_through_the_nearest_portal_of_the_zone_that_it_is_in() {
    let windows = [
        window([1, 2], 6.0, [0.0, 9.0], [-9.0, 9.0]),
        // Behind the next one, so it takes only the rays that miss that.
        window([0, 3], 5.0, [-3.0, 0.0], [-1.0, 1.0]),
        window([0, 1], 4.0, [-1.0, 1.0], [-2.0, 2.0]),
        // Nearer than the way into its zone.
        window([2, 3], 3.0, [-9.0, 9.0], [-9.0, 9.0]),
        // Behind the surface.
        window([1, 0], 20.0, [-99.0, 99.0], [-99.0, 99.0]),
    ];
    let picture = shoot(&[8.0, 9.0, 10.0, 11.0].map(backdrop), &windows, &camera(EYE, Vec3::Y), flat());
    for (x, z, zone) in [(2.0, 0.0, 0), (-0.5, 0.0, 1), (0.5, 0.0, 2), (-2.0, 0.0, 3), (-2.0, 1.5, 0)] {
        assert_eq!(picture.at(EYE + vec3(x, 4.0, z)), COLORS[zone], "at {x}, {z}");
    }
    assert_eq!(picture.count([0; 3]), 0);
}

#[test]
fn an_eye_in_a_portal_sees_each_zone_on_its_own_side() {
    let wall = |x| [vec3(x, 30.0, -30.0), vec3(x, -30.0, -30.0), vec3(x, -30.0, 30.0), vec3(x, 30.0, 30.0)];
    // The second is in the same plane, but not round the eye.
    let windows =
        [window([0, 2], 0.0, [2.0, 3.0], [-1.0, 1.0]), window([0, 1], 0.0, [-1.0, 1.0], [-1.0, 1.0])];
    let picture = shoot(&[5.0, 6.0, 4.0].map(wall), &windows, &camera(EYE, Vec3::X), flat());
    assert_eq!([COLORS[0], COLORS[1]].map(|color| picture.count(color)), [192 * 144 / 2; 2]);
}

#[test]
fn a_surface_in_a_portal_s_plane_is_in_both_zones() {
    let halves = [[-30.0, 0.0], [0.0, 30.0]].map(|across| upright(across, 7.3, [-30.0, 30.0]));
    let windows = [window([0, 1], 7.3, [-99.0, 99.0], [-99.0, 99.0])];
    let picture = shoot(&halves, &windows, &camera(EYE, vec3(0.2, 1.0, 0.1)), flat());
    assert_eq!(picture.count([0; 3]), 0);
    assert!(picture.count(COLORS[0]).min(picture.count(COLORS[1])) > 5000);
}

#[test]
fn nothing_behind_a_wall_shows_along_the_edge_of_its_portal() {
    // The wall is west of the opening. The first zone has something close behind both.
    let polygons = [upright([-30.0, 0.2], 4.0, [-30.0, 30.0]), backdrop(9.0), backdrop(5.0)];
    let windows = [window([0, 1], 4.0, [0.2, 99.0], [-99.0, 99.0])];
    let rolled = with(camera(EYE, vec3(0.1, 1.0, 0.0)), |camera| camera.up = vec3(0.37, 0.0, 1.0));
    for sample_count in [1, 4] {
        let desc = with(flat(), |desc| desc.sample_count = sample_count);
        let picture = shoot_in(&[0, 1, 0], &polygons, &windows, &rolled, desc);
        assert!(picture.count(COLORS[0]).min(picture.count(COLORS[1])) > 5000);
        for pixel in picture.pixels() {
            let [red, green, blue] = picture.color(pixel);
            assert!(blue == 0 && red.abs_diff(200 - green) <= 1, "{pixel}, with {sample_count} samples");
        }
    }
}

#[test]
fn no_crack_opens_in_a_floor_that_runs_through_a_portal() {
    let floor = |near, far| {
        [vec3(-90.0, near, -1.5), vec3(90.0, near, -1.5), vec3(90.0, far, -1.5), vec3(-90.0, far, -1.5)]
    };
    // Two halves, whose shared edge must not let a ray by.
    let windows = [[-90.0, 0.3], [0.3, 90.0]].map(|across| window([0, 1], 4.0, across, [-1.5, 9.0]));
    let looking_down = with(camera(EYE, vec3(0.1, 1.0, -0.9)), |camera| camera.up = vec3(0.1, 0.0, 1.0));
    for sample_count in [1, 4] {
        let desc = with(flat(), |desc| desc.sample_count = sample_count);
        let picture = shoot(&[floor(-9.0, 4.0), floor(4.0, 90.0)], &windows, &looking_down, desc);
        assert!(picture.count(COLORS[0]).min(picture.count(COLORS[1])) > 1000);
        for pixel in picture.pixels() {
            let sum = channels(picture.color(pixel)).element_sum();
            assert!((sum - 200.0).abs() <= 1.0, "{pixel} is not covered, with {sample_count} samples");
        }
    }
}
