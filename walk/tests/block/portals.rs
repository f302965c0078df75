//! Portals: their shapes, their counterparts, and the levels at which a building shows them.

use framewalk_walk::*;
use glam::{Vec2, Vec3, vec3};

use crate::shapes::*;

/// A door 2 m square whose sill has a notch from `from` to `to`, deepest in the middle.
fn dented(from: f32, to: f32, depth: f32) -> PortalDesc {
    let outline =
        [(0.0, 0.0), (from, 0.0), (from.midpoint(to), depth), (to, 0.0), (2.0, 0.0), (2.0, 2.0), (0.0, 2.0)];
    PortalDesc::new(outline.map(|(x, z)| vec3(x, 0.0, z)), Destination::Outside)
}

#[test]
fn a_dent_of_under_two_centimetres_is_filled_and_a_deeper_one_is_refused() {
    for (from, to) in [(0.0, 2.0), (0.0, 0.3), (0.95, 1.05)] {
        let block =
            block_of(vec![CellDesc::new(0x100, None, vec![dented(from, to, 0.019)])]).build().unwrap();
        for corner in [vec3(0.01, 0.0, 0.01), vec3(1.99, 0.0, 0.01), vec3(1.99, 0.0, 1.99)] {
            assert!(block.portals.is_at_opening(PortalIndex(0), corner), "{from} to {to}: {corner}");
        }
        assert!(dented(from, to, 0.021).checked_plane().unwrap_err().to_string().contains("is concave"));
    }
}

#[test]
fn a_polygon_that_crosses_itself_is_refused() {
    let star = [0, 2, 4, 1, 3]
        .map(|corner| Vec2::from_angle(corner as f32 * std::f32::consts::TAU / 5.0).extend(0.0));
    let bow = [Vec3::ZERO, Vec3::X * 3.0, Vec3::Y, Vec3::X + Vec3::Y];
    for polygon in [&star[..], &bow] {
        assert!(PortalDesc::new(polygon, Destination::Outside).checked_plane().is_err());
    }
}

#[test]
fn closing_a_portal_closes_all_that_share_its_opening_and_no_other() {
    let door = |x: f32, to: u16| {
        PortalDesc::new([Vec3::X * x, vec3(x + 1.0, 0.0, 0.0), vec3(x, 0.0, 1.0)], Destination::Cell(to))
    };
    let cells = vec![
        CellDesc::new(0x100, None, vec![door(0.0, 0x101), door(1.0, 0x101), door(9.0, 0x101)]),
        CellDesc::new(0x101, None, vec![door(0.2, 0x100), door(9.0, 0x100)]),
    ];
    let block = block_of(cells).build().unwrap();
    let closed_with = |portal: u32| {
        let mut portals = block.portals.clone();
        portals.set_closed(PortalIndex(portal), true);
        (0..5).filter(|&row| portals.link[row].closed).collect::<Vec<_>>()
    };
    assert_eq!([3, 1, 4].map(closed_with), [vec![0, 1, 3], vec![1, 3], vec![2, 4]]);
}

#[test]
fn a_far_level_is_looked_into_only_if_it_has_a_real_doorway() {
    let (mut block, plan) = (flat_land(), rectangle(Vec2::ZERO, Vec2::splat(8.0)));
    add_house(&mut block, site(), &plan, [0.0, 3.0]);
    let (open, walls) = (block.buildings[0].shell.clone(), inverted(prism(&plan, [0.0, 3.0])));
    let mut glass = MaterialDesc::default();
    glass.blend = Blend::Alpha;
    let level = |mesh: Mesh| Level::new(Some(mesh), [10.0; 3]);
    let levels = vec![
        level(mesh(&walls)),
        level(open.clone()),
        level(mesh(&walls)),
        level(mesh_in(&Material::new(glass), &walls)),
        level(mesh(&inverted(prism(&plan, [0.0, 2.97])))),
        level(open.clone()).with_billboard(Billboard::AboutZ),
        Level::new(None, [10.0; 3]),
    ];
    block.buildings[0].shell = open.with_ladder(levels).unwrap();
    let building = &block.build().unwrap().buildings[0];
    let is_open: Vec<_> = (0..8).map(|level| building.is_open_at(level, 0)).collect();
    assert_eq!(is_open, [true, true, false, true, true, false, false, false]);
}
