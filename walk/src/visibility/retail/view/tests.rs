//! The worked examples of the rules for views, for standing in a portal, and for a clipped panel.

use glam::{Vec2, Vec3, Vec3A, vec2, vec3};

use super::*;
use crate::tables::SphereLanes;
use crate::visibility::{Cones, Kernels, SphereMasks};
use crate::{BlockId, Camera, Location, Side, Span, Sphere, Viewpoint};

const DOOR: [Vec3; 4] =
    [vec3(-1.0, 4.0, -1.0), vec3(1.0, 4.0, -1.0), vec3(1.0, 4.0, 1.0), vec3(-1.0, 4.0, 1.0)];

fn screen_at(eye: Vec3, forward: Vec3) -> ScreenProjection {
    let mut camera = Camera::new(Location::in_block(BlockId::new(1, 1), eye), forward, [640, 480]);
    camera.fov_y = 90_f32.to_radians();
    ScreenProjection::new(Viewpoint::new(&camera).unwrap())
}

fn screen() -> ScreenProjection {
    screen_at(Vec3::ZERO, Vec3::Y)
}

fn project(polygon: &[Vec3]) -> Vec<Vec3A> {
    polygon.iter().map(|&point| screen().project(point, Vec3::ZERO)).collect()
}

fn appended(points: &[Vec3A]) -> Vec<Vec2> {
    let mut vertices = Vec::new();
    append_view(points, &mut vertices);
    vertices
}

fn clipped(polygon: &[Vec3], view: &[Vec2]) -> Vec<Vec2> {
    appended(Clipper::default().polygon(&project(polygon), false, view))
}

fn pixels<const N: usize>(pairs: [(i16, i16); N]) -> [Vec2; N] {
    pairs.map(|(x, y)| vec2(x.into(), y.into()))
}

fn appended_pixels(pixels: &[Vec2]) -> Vec<Vec2> {
    appended(&pixels.iter().map(|pixel| pixel.extend(1.0).into()).collect::<Vec<_>>())
}

#[track_caller]
fn assert_pixels(got: &[Vec2], expected: &[Vec2]) {
    let same = got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(*b, 0.01));
    assert!(same, "{got:?} is not {expected:?}");
}

fn door_cones() -> Cones {
    let mut cones = Cones::default();
    cones.set(&screen(), [&clipped(&DOOR, &screen().full_view())[..]].into_iter());
    cones
}

#[test]
fn a_point_projects() {
    assert!(project(&[vec3(1.0, 4.0, 0.5)])[0].abs_diff_eq(Vec3A::new(1520.0, 840.0, 4.0), 0.001));
    let [a, b] = screen().depth_terms(false);
    assert!((a * 4.0 + b - 3.9001).abs() < 1e-4);
}

#[test]
fn a_door_in_the_full_view_keeps_its_order_and_gets_inward_planes() {
    assert_pixels(
        &clipped(&DOOR, &screen().full_view()),
        &pixels([(260, 300), (380, 300), (380, 180), (260, 180)]),
    );
    let expected = [
        vec3(0.0, 0.243, 0.970),
        vec3(-0.970, 0.243, 0.0),
        vec3(0.0, 0.243, -0.970),
        vec3(0.970, 0.243, 0.0),
    ];
    let cones = door_cones();
    let edges = &cones.iter().next().unwrap()[1..];
    assert!(
        edges.len() == 4
            && edges.iter().zip(expected).all(|(plane, normal)| plane.normal.abs_diff_eq(normal, 0.001))
    );
}

#[test]
fn a_door_is_clipped_to_a_triangle() {
    let view = pixels([(300, 300), (400, 300), (300, 200)]);
    assert_pixels(&clipped(&DOOR, &view), &pixels([(300, 200), (300, 300), (380, 300), (380, 280)]));
}

#[test]
fn a_polygon_that_passes_the_eye_takes_the_eye_pass() {
    let wall = [vec3(1.0, 4.0, -0.5), vec3(1.0, -2.0, -0.5), vec3(1.0, -2.0, 0.5), vec3(1.0, 4.0, 0.5)];
    assert_pixels(
        &clipped(&wall, &screen().full_view()),
        &pixels([(380, 270), (640, 400), (640, 80), (380, 210)]),
    );
}

#[test]
fn near_and_flat_points_are_dropped() {
    let [first, rest @ ..] = pixels([(0, 100), (100, 100), (100, 0), (0, 0)]);
    let with = |extra: &[Vec2]| [&[first], extra, &rest].concat();
    assert_eq!(appended_pixels(&with(&[vec2(1.0, 101.0), vec2(50.0, 100.5)])), with(&[]));
    assert_eq!(appended_pixels(&with(&[vec2(50.0, 101.0)])), with(&[vec2(50.0, 101.0)]));
}

#[test]
fn a_flat_first_point_is_dropped() {
    let polygon = pixels([(50, 100), (100, 100), (100, 0), (0, 0), (0, 100)]);
    assert_eq!(appended_pixels(&polygon), polygon[1..]);
}

#[test]
fn an_opening_a_pixel_wide_yields_no_view() {
    let slit = |right| [vec2(10.0, 100.0), vec2(right, 100.0), vec2(right, 0.0), vec2(10.0, 0.0)];
    assert_eq!(appended_pixels(&slit(11.0)), []);
    assert_eq!(appended_pixels(&slit(11.5)), slit(11.5));
}

#[test]
fn a_view_keeps_its_first_31_vertices() {
    let circle: Vec<_> = (0..40)
        .map(|step| Vec2::from_angle(step as f32 * -std::f32::consts::TAU / 40.0) * 500.0 + 600.0)
        .collect();
    assert_eq!(appended_pixels(&circle), circle[..31]);
}

#[test]
fn spheres_are_entirely_in_partly_in_or_outside() {
    let centers = [vec3(0.0, 10.0, 0.0), vec3(3.0, 10.0, 0.0), vec3(4.0, 10.0, 0.0), vec3(0.0, -1.0, 0.0)];
    let spheres = centers.map(|center| Sphere { center, radius: 1.0 });
    assert_eq!(spheres.map(|sphere| door_cones().admit(sphere)), [true, true, false, false]);

    let mut lanes = SphereLanes::EMPTY;
    spheres.into_iter().enumerate().for_each(|(lane, sphere)| lanes.set(lane, sphere));
    for kernels in [Kernels::new(true), Kernels::new(false)] {
        let mut mask = [SphereMasks::default()];
        kernels.spheres(&[lanes], Vec3::ZERO, 0.0, &door_cones(), &mut mask);
        assert_eq!(mask, [SphereMasks { touching: 0b0011, inside: 0b0001 }]);
    }
}

#[test]
fn standing_in_a_door_shows_the_rays_that_go_through_it() {
    let view_along = |forward| {
        let screen = screen_at(vec3(0.0, 4.0, 0.0), forward);
        appended(Clipper::default().portal(
            &screen,
            ProjectedPortal::StoodIn(-Vec3::Y),
            &[],
            Side::Front,
            &screen.full_view(),
        ))
    };
    let up_to = |right| pixels([(0, 480), (right, 480), (right, 0), (0, 0)]);
    assert_pixels(&view_along(Vec3::Y), &up_to(640));
    assert_pixels(&view_along(Vec3::X), &up_to(320));
    assert_pixels(&view_along(vec3(2.0, 1.0, 0.0)), &up_to(440));
    assert_pixels(&view_along(-Vec3::Y), &[]);
}

#[test]
fn a_panel_is_clipped_to_its_view() {
    let view = pixels([(320, 480), (640, 480), (640, 0), (320, 0)]);
    let mut corners = Vec::new();
    Clipper::default().outline(
        &screen(),
        ProjectedPortal::Projected(Span::new(0, 4)),
        &project(&DOOR),
        Side::Front,
        &view,
        &mut corners,
    );
    let outline: Vec<_> = corners.iter().map(|corner| corner.pixel).collect();
    assert_pixels(&outline, &pixels([(320, 300), (380, 300), (380, 180), (320, 180)]));
    let [a, b] = screen().depth_terms(false);
    assert!(corners.iter().all(|corner| (a + b * corner.nearness - 0.97502).abs() < 1e-5));
}
