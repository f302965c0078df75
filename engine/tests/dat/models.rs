//! GfxObjs, Setups and degrade ladders.

use framewalk::glam::{Vec3, vec3};
use framewalk::{Billboard, Falloff, Mesh, Model, Shape, Sphere, Transform, Wrap};

use crate::homestead::*;
use crate::writer::*;
use crate::{hue, sound, warned};

fn mesh_of(gfx_obj: GfxObj) -> Mesh {
    sound(homestead().asset(SIGN, gfx_obj)).objects.remove(0).model.parts.remove(0).mesh
}

fn model_of(setup: Setup) -> Model {
    sound(homestead().asset(LAMP, setup)).objects.remove(1).model
}

/// For each triangle: whether it faces up, the z of its first normal, its first UV, and its material's wrap.
fn faces(mode: u8, sides: u32, surfaces: [i16; 2]) -> Vec<(bool, f32, [f32; 2], Wrap)> {
    let polygons = vec![Polygon { mode, sides, surfaces, ..Polygon::new(0, &[0, 1, 2], 0) }];
    let mesh = mesh_of(GfxObj { surfaces: vec![WOOD, PLASTER], polygons, ..GfxObj::square(WOOD) });
    let firsts = mesh.indices().iter().step_by(3).map(|&index| mesh.vertices()[index as usize]);
    let faces = mesh.triangles().zip(firsts).map(|(([a, b, c], material), first)| {
        ((b - a).cross(c - a).z > 0.0, first.normal.z, first.uv.to_array(), material.wrap[0])
    });
    faces.collect()
}

#[test]
fn a_polygon_is_a_fan_from_its_first_corner() {
    let mesh = mesh_of(GfxObj { sort_center: Vec3::Z, ..GfxObj::square(PLASTER) });
    let (triangles, far): (Vec<_>, _) =
        (mesh.triangles().map(|(corners, _)| corners).collect(), Vec3::X + Vec3::Y);
    assert_eq!(triangles, [[Vec3::ZERO, Vec3::X, far], [Vec3::ZERO, far, Vec3::Y]]);
    assert_eq!((mesh.sort_center(), hue(&mesh.materials()[0])), (Vec3::Z, WHITEWASH));
}

#[test]
fn a_polygon_has_one_side_two_alike_or_two_unlike() {
    let (front, back) = (|wrap| (true, 1.0, UVS[0], wrap), |uv, wrap| (false, -1.0, UVS[uv], wrap));
    assert_eq!(faces(0, 0, [0, 1]), [front(Wrap::Clamp)]);
    assert_eq!(faces(1, 1, [0, -1]), [front(Wrap::Repeat), back(0, Wrap::Repeat)]);
    assert_eq!(faces(2, 2, [0, 1]), [front(Wrap::Clamp), back(1, Wrap::Repeat)]);
    assert_eq!(faces(4, 2, [-1, 1]), [back(1, Wrap::Clamp)]);
    assert_eq!(faces(8, 2, [0, -1]), [front(Wrap::Clamp)]);
    assert_eq!(faces(4, 0, [-1, -1]), []);
}

#[test]
fn counts_of_one_two_and_four_bytes_are_read() {
    for count in [0x7F, 0x80, 0x3FFF, 0x4001] {
        let polygons = (0..count).map(|id| Polygon::new(id, &[0, 1, 2], 0)).collect();
        assert_eq!(
            mesh_of(GfxObj { polygons, ..GfxObj::square(WOOD) }).triangles().count(),
            usize::from(count)
        );
    }
}

#[test]
fn only_a_model_with_a_physics_tree_is_solid() {
    for physics_tree in [None, Some(physics_leaf(1.0))] {
        let passable = physics_tree.is_none();
        let block = sound(homestead().asset(PLANK, GfxObj { physics_tree, ..GfxObj::square(WOOD) }));
        assert_eq!(block.objects[1].model.passable, passable);
    }
}

#[test]
fn a_setup_rests_in_placement_0x65_or_else_0_or_else_its_first_and_its_frames_are_not_chained() {
    let placement = |key: u32| (key, vec![Transform::at(Vec3::X * (key + 1) as f32), Transform::at(Vec3::Z)]);
    for (keys, expected) in [
        (&[0, 0x65, 1][..], [Vec3::X * 102.0, Vec3::Z]),
        (&[1, 0], [Vec3::X, Vec3::Z]),
        (&[7, 3], [Vec3::X * 8.0, Vec3::Z]),
        (&[], [Vec3::ZERO; 2]),
    ] {
        let model = model_of(Setup { placements: keys.iter().copied().map(placement).collect(), ..lamp() });
        assert_eq!(model.parts.iter().map(|part| part.transform.position).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_part_keeps_its_scale_and_frame_when_one_before_it_is_none() {
    let model = model_of(Setup {
        parts: vec![0, PLANK],
        scales: Some(vec![Vec3::ONE, vec3(1.0, 2.0, 3.0)]),
        ..lamp()
    });
    let parts: Vec<_> = model.parts.iter().map(|part| (part.scale, part.transform.position)).collect();
    assert_eq!(parts, [(vec3(1.0, 2.0, 3.0), Vec3::Z)]);
}

#[test]
fn the_first_ten_cylinders_give_a_setups_shape() {
    assert_eq!(model_of(lamp()).shape, Shape::PartBoxes);
    let model = model_of(Setup { cylinders: vec![[1.0, 2.0, 3.0, 0.5, 9.0]; 11], ..lamp() });
    assert_eq!(model.shape, Shape::Spheres(vec![Sphere { center: vec3(1.0, 2.0, 3.0), radius: 0.5 }; 10]));
}

#[test]
fn statics_are_in_block_space_and_shine_only_indoors() {
    let statics = vec![Placed::at(0, [0.0; 3]), Placed::at(LAMP, [5.0, 6.0, 20.0])];
    let block = sound(homestead().land(HOME, INFO, Info { statics, ..info() }));
    let places: Vec<_> =
        block.objects[..2].iter().map(|object| (object.cell, object.transform.position)).collect();
    assert_eq!(places, [(None, vec3(5.0, 6.0, 20.0)), (Some(PARLOUR), vec3(108.0, 113.0, 21.0))]);
    let lights: Vec<_> =
        block.lights.iter().map(|one| (one.position, one.color, one.intensity, one.range)).collect();
    assert_eq!(lights, [(vec3(108.0, 113.0, 22.0), vec3(1.0, 0.2, 0.0), 2.0, 1.3 * 6.0)]);
    assert_eq!(block.lights[0].falloff, Falloff::Wrapped);
}

#[test]
fn a_setup_with_hooks_is_reported_as_unsupported() {
    let folder = homestead().asset(LAMP, Setup { hooks: 1, ..lamp() }).open();
    assert_eq!(warned(&folder, &["Setup 0x02000001", "hooks", "not supported"]).objects.len(), 2);
}

#[test]
fn a_ladder_has_its_meshes_distances_and_billboards() {
    // The sign is a level of its own ladder.
    let ids = [SIGN, FAR_SIGN, FAR_SIGN, FAR_SIGN, 0];
    let levels: Vec<_> = (1..).zip(ids).map(|(mode, id)| (id, mode, [mode as f32, 25.0, f32::MAX])).collect();
    let block = sound(homestead().asset(SIGN_LADDER, ladder(&levels)));
    let levels = block.objects[0].model.parts[0].mesh.levels();
    assert_eq!(
        levels.iter().map(|level| (level.mesh.is_some(), level.billboard, level.min)).collect::<Vec<_>>(),
        [
            (true, Billboard::None, 1.0),
            (true, Billboard::Facing, 2.0),
            (true, Billboard::AboutX, 3.0),
            (true, Billboard::AboutY, 4.0),
            (false, Billboard::AboutZ, 5.0)
        ]
    );
    assert_eq!([levels[0].ideal, levels[0].max], [25.0, f32::MAX]);
}

#[test]
fn ladders_that_name_each_other_end() {
    let mut records = homestead();
    records.asset(FAR_SIGN, GfxObj { ladder: Some(0x1100_0002), ..GfxObj::square(WOOD) });
    let block = sound(records.asset(0x1100_0002, ladder(&[(SIGN, 1, [1.0; 3])])));
    let levels = block.objects[0].model.parts[0].mesh.levels();
    assert!(levels[1].mesh.as_ref().unwrap().levels().is_empty());
}
