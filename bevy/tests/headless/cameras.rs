//! Each kind of camera, and several at once.

use bevy_camera::visibility::{NoCpuCulling, RenderLayers};
use bevy_camera::{
    Camera, CameraProjection, PerspectiveProjection, Projection, RenderTargetInfo, SubCameraView,
};
use bevy_math::{Mat4, UVec2, Vec2, Vec3, Vec3A, Vec4, vec3};
use bevy_transform::components::Transform;
use framewalk_bevy::NeverCulled;

use crate::game::{Game, orthographic};

#[test]
fn each_camera_has_its_own_list() {
    let mut game = Game::new();
    let [front, _, behind] = game.camera_wall_and_prop();
    let (back, before) = (game.camera(Vec3::Z * -10.0, Vec3::ZERO), game.prop(Vec3::Z * 3.0));
    assert!(game.sees(front, before) && !game.sees(front, behind));
    assert!(!game.sees(back, before) && game.sees(back, behind));
}

#[test]
fn a_wall_hides_nothing_from_a_camera_that_lacks_its_layer() {
    let mut game = Game::new();
    let [plain, wall, prop] = game.camera_wall_and_prop();
    let both = game.camera(Vec3::Z * 10.0, Vec3::ZERO);
    game.entity(both).insert(RenderLayers::from_layers(&[0, 1]));
    game.entity(wall).insert(RenderLayers::layer(1));
    assert!(game.sees(plain, prop) && !game.sees(both, prop));
}

#[test]
fn an_orthographic_camera_looks_along_parallel_rays_from_its_near_plane() {
    let mut game = Game::new();
    let [camera, _, behind] = game.camera_wall_and_prop();
    let beside = game.prop(vec3(2.4, 0.0, -10.0));
    assert!(!game.sees(camera, beside));
    game.entity(camera).insert(orthographic(10.0));
    assert!(game.sees(camera, beside) && !game.sees(camera, behind));

    let Projection::Orthographic(projection) = game.edit::<Projection>(camera).into_inner() else {
        unreachable!()
    };
    projection.near = 11.0;
    assert!(game.sees(camera, behind));
}

#[test]
fn a_scaled_camera_is_culled_for_with_its_near_plane_scaled() {
    let mut game = Game::new();
    let [camera, _, prop] = game.camera_wall_and_prop();
    game.edit::<Transform>(camera).scale = vec3(3.0, 2.0, 3.0);
    assert!(!game.sees(camera, prop));
    game.edit::<Transform>(camera).scale = Vec3::splat(110.0);
    assert!(game.sees(camera, prop));
}

#[test]
fn the_matrix_that_the_renderer_computed_is_the_one_that_counts() {
    let mut game = Game::new();
    let [camera, _, behind] = game.camera_wall_and_prop();
    let [left, right] = [-3.5, 3.5].map(|x| game.prop(vec3(x, 0.0, -3.0)));
    let left_half =
        SubCameraView { full_size: UVec2::splat(800), offset: Vec2::ZERO, size: UVec2::new(400, 800) };
    let computed = &mut game.edit::<Camera>(camera).into_inner().computed;
    computed.clip_from_view = PerspectiveProjection::default().get_clip_from_view_for_sub(&left_half);
    computed.target_info = Some(RenderTargetInfo { physical_size: left_half.size, scale_factor: 1.0 });
    assert!(game.sees(camera, left) && !game.sees(camera, behind) && !game.sees(camera, right));
}

#[derive(Clone, Debug)]
struct Custom(Mat4);

impl CameraProjection for Custom {
    fn get_clip_from_view(&self) -> Mat4 {
        self.0
    }

    fn get_clip_from_view_for_sub(&self, _: &SubCameraView) -> Mat4 {
        self.0
    }

    fn update(&mut self, _: f32, _: f32) {}

    fn far(&self) -> f32 {
        1000.0
    }

    fn get_frustum_corners(&self, near: f32, far: f32) -> [Vec3A; 8] {
        PerspectiveProjection::default().get_frustum_corners(near, far)
    }
}

#[test]
fn a_custom_projection_is_culled_for_unless_the_engine_has_no_such_camera() {
    let plain = PerspectiveProjection::default();
    let oblique = PerspectiveProjection { near_clip_plane: Vec4::new(0.6, 0.0, -0.8, -9.6), ..plain };
    let (plain, oblique) = (plain.get_clip_from_view(), oblique.get_clip_from_view());
    let flipped = Mat4::from_scale(vec3(-1.0, 1.0, 1.0)) * plain;
    let rolled = plain * Mat4::from_rotation_z(0.3);
    for (matrix, is_kept) in [(plain, false), (oblique, true), (flipped, true), (rolled, true)] {
        let mut game = Game::new();
        let [camera, _, prop] = game.camera_wall_and_prop();
        game.entity(camera).insert(Projection::custom(Custom(matrix)));
        assert_eq!(game.sees(camera, prop), is_kept, "{matrix}");
    }
}

#[test]
fn a_camera_that_is_mirrored_or_opts_out_keeps_everything() {
    let changes: [fn(bevy_ecs::world::EntityWorldMut); 4] = [
        |mut camera| _ = camera.insert(NeverCulled),
        |mut camera| _ = camera.insert(NoCpuCulling),
        |mut camera| camera.get_mut::<Camera>().unwrap().invert_culling = true,
        |mut camera| camera.get_mut::<Transform>().unwrap().scale.x = -1.0,
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut game = Game::new();
        let [camera, _, prop] = game.camera_wall_and_prop();
        change(game.entity(camera));
        assert!(game.sees(camera, prop), "change {number}");
    }
}
