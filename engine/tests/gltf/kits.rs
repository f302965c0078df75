//! Random houses of modular pieces, marked with portals alone, against the same houses with no portals.

use std::collections::HashSet;

use fastrand::Rng;
use framewalk::glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use framewalk::gltf::ORIGIN;
use framewalk::{Aabb, Camera, Frame, Material, Mesh, MeshDesc, ObjectId, Surface};
use serde_json::json;

use crate::builder::Gltf;
use crate::modular::{Street, Style};
use crate::{Level, at};

const SEEDS: std::ops::Range<u64> = 0..16;

/// A node's matrix, from a transform between spaces that have Z up.
fn matrix(transform: Affine3A) -> [f32; 16] {
    let turn = Mat4::from_cols(Vec4::X, Vec4::NEG_Z, Vec4::Y, Vec4::W);
    (turn * Mat4::from(transform) * turn.transpose()).to_cols_array()
}

/// The pieces are nodes, each named by its number.
fn file_of(street: &Street, two_sided: bool) -> Gltf {
    let mut file = Gltf::new();
    let material = file.push("materials", json!({"doubleSided": two_sided}));
    for shape in &street.shapes {
        let mesh =
            file.mesh(&shape.iter().map(|triangle| triangle.map(Into::into).to_vec()).collect::<Vec<_>>());
        file.json["meshes"][mesh]["primitives"][0]["material"] = material.into();
    }
    for (number, &(shape, transform)) in street.pieces.iter().enumerate() {
        file.node(json!({"name": number.to_string(), "mesh": shape, "matrix": matrix(transform)}), None);
    }
    file
}

fn add_portals(file: &mut Gltf, street: &Street) {
    for (number, corners) in street.portals.iter().enumerate() {
        file.add(&format!("{number}-portal"), &[corners.map(Into::into).to_vec()], None);
    }
}

/// A house or two, with portals and without.
struct Pair {
    street: Street,
    marked: Level,
    plain: Level,
    scale: f32,
    has_cracks: bool,
    /// Whether its walls are sheets that one passes through from behind.
    has_backs: bool,
    rng: Rng,
    case: String,
}

impl Pair {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (style, two_sided) = (Style::random(&mut rng), rng.u8(..3) > 0);
        let (scale, site) =
            ([1.0, 1.0, 0.4, 3.0][rng.usize(..4)], [Vec3::ZERO, vec3(84.0, -300.0, 7.0)][rng.usize(..2)]);
        let by = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), Quat::IDENTITY, site);
        let street = Street::of(1 + usize::from(seed % 4 == 3), style, &mut rng).transformed(by);
        let mut file = file_of(&street, two_sided);
        let mut plain = file.level();
        let mut settings = plain.world.settings().clone();
        settings.occlusion = false;
        plain.world.set_settings(settings.clone());
        add_portals(&mut file, &street);
        let case = format!("seed {seed}, {style:?}, two-sided {two_sided}, scale {scale}");
        let mut marked = file.level();
        settings.occlusion = seed.is_multiple_of(2);
        marked.world.set_settings(settings);
        let has_backs = style.thickness == 0.0 && !two_sided;
        Self { marked, plain, has_backs, street, scale, has_cracks: style.crack > 0.0, rng, case }
    }

    fn direction(&mut self) -> Vec3 {
        (vec3(self.rng.f32(), self.rng.f32(), self.rng.f32()) - 0.5).normalize()
    }

    /// A point in or near the house. A third are at a surface, and a third at a portal.
    fn point(&mut self) -> Vec3 {
        let Aabb { min, max } = Aabb::around(self.street.rooms.iter().copied());
        let shares = vec3(self.rng.f32(), self.rng.f32(), self.rng.f32());
        let point = min - 4.0 * self.scale + (max - min + 8.0 * self.scale) * shares;
        let (along, step) = (self.direction(), [0.002, 0.02, 0.2][self.rng.usize(..3)]);
        let [a, b, _, d] = self.street.portals[self.rng.usize(..self.street.portals.len())];
        match self.rng.u8(..3) {
            0 => self
                .plain
                .world
                .pick(at(point.into()), along, 50.0)
                .map_or(point, |hit| point + along * hit.distance + hit.normal * step),
            1 => a + (b - a) * shares.x + (d - a) * shares.y + along * step,
            _ => point,
        }
    }

    /// A point in the free space of a room, or outdoors.
    fn free_point(&mut self) -> Vec3 {
        let from = self.street.rooms[self.rng.usize(..self.street.rooms.len())];
        let along = self.direction();
        let reach = self.plain.world.pick(at(from.into()), along, 9.0).map_or(9.0, |hit| hit.distance);
        from + along * reach * self.rng.f32() * 0.99
    }

    /// Every piece that a ray of a random camera meets in the plain level must be seen in the marked one.
    /// Gives the share of the pieces that those cameras leave out.
    fn assert_same_rays(&mut self, cameras: usize) -> f32 {
        let (mut frame, mut drawn) = (Frame::new(), [0; 2]);
        for _ in 0..cameras {
            let (eye, forward) = (self.point(), self.direction());
            let camera = Camera::new(at(eye.into()), forward, [640, 480]);
            let mut seen = HashSet::new();
            for (level, drawn) in [&self.plain, &self.marked].into_iter().zip(&mut drawn) {
                level.world.cull(&camera, &mut frame).unwrap();
                let names = level.file.names.objects.iter();
                seen = names
                    .filter(|&(&id, _)| level.world.is_object_visible(&frame, id))
                    .map(|(_, name)| name)
                    .collect();
                *drawn += seen.len();
            }
            for _ in 0..60 {
                let along = camera
                    .ray_through(Vec2::new(self.rng.f32() * 640.0, self.rng.f32() * 480.0))
                    .unwrap()
                    .normalize();
                let start = eye + along * camera.near / along.dot(forward);
                if let Some(hit) = self.plain.world.pick(at(start.into()), along, 200.0)
                    && let Surface::Object { object, .. } = hit.surface
                {
                    let name = &self.plain.file.names.objects[&object];
                    assert!(
                        seen.contains(name),
                        "{}: from {eye} along {along}, piece {name} at {} m",
                        self.case,
                        hit.distance
                    );
                }
            }
        }
        1.0 - drawn[1] as f32 / drawn[0] as f32
    }
}

#[test]
fn a_marked_house_shows_all_that_rays_meet_from_anywhere() {
    for seed in SEEDS {
        let mut pair = Pair::new(seed);
        let saved = pair.assert_same_rays(120);
        // Sheets with a crack at every joint show each room from everywhere.
        assert!(saved > 0.0 || pair.has_cracks, "{}: portals cull nothing", pair.case);
    }
}

#[test]
fn each_closed_room_is_found_and_each_leak_has_its_path() {
    for seed in SEEDS {
        let Pair { street, marked, plain, case, scale, .. } = Pair::new(seed);
        let rooms: HashSet<_> =
            street.rooms.iter().filter_map(|&point| marked.room_at(point.into())).collect();
        assert_eq!(
            [rooms.len(), marked.world.census().cells],
            [street.rooms.len(); 2],
            "{case}: {:?}",
            marked.file.leaks
        );
        assert_eq!(marked.faults() + &marked.warnings(), "", "{case}");
        assert_eq!(marked.world.census().triangles, plain.world.census().triangles, "{case}");
        let meshes = |level: &Level| {
            level
                .objects()
                .map(|object| object.model.parts[0].mesh.vertices().as_ptr())
                .collect::<HashSet<_>>()
                .len()
        };
        assert_eq!(meshes(&marked), meshes(&plain), "{case}: duplicates stay shared");

        assert!(street.leaks.iter().all(|&[room, _]| marked.room_at(room.into()).is_none()), "{case}");
        assert!(marked.file.leaks.len() <= street.leaks.len(), "{case}: {:?}", marked.file.leaks);
        assert_eq!(marked.file.leaks.is_empty(), street.leaks.is_empty(), "{case}");
        for leak in &marked.file.leaks {
            let found = leak.hole.point() - ORIGIN.point();
            let is_at_hole = street.leaks.iter().any(|&[_, hole]| found.distance(hole) < 1.5 * scale);
            assert!(is_at_hole, "{case}: {found} is at no hole of {:?}", street.leaks);
            let path: Vec<_> = leak.path.iter().map(|point| point.point() - ORIGIN.point()).collect();
            for step in path.windows(2) {
                let hit = plain.world.pick(at(step[0].into()), step[1] - step[0], step[0].distance(step[1]));
                assert!(hit.is_none(), "{case}: the path goes through {hit:?}");
            }
        }
    }
}

#[test]
fn queries_in_found_rooms_give_what_they_give_without_rooms() {
    for seed in SEEDS {
        let mut pair = Pair::new(seed);
        for _ in 0..400 {
            let (point, along) = (pair.free_point(), pair.direction());
            let (from, case, world) = (at(point.into()), &pair.case, &pair.marked.world);
            let hits = [world, &pair.plain.world]
                .map(|world| world.pick(from, along, 30.0).map_or(30.0, |hit| hit.distance));
            assert!((hits[0] - hits[1]).abs() < 0.002, "{case}: ray from {point} along {along}: {hits:?}");

            let to = from.point() + along * hits[1] * 0.95;
            let [followed, found] =
                [world.move_point(from, to).cell(), world.cell_at(at((to - ORIGIN.point()).into()))];
            assert_eq!(followed, found, "{case}: from {point} along {along}");

            // A sphere that is part of the way through a wall has no one right place to stop.
            if pair.has_backs {
                continue;
            }
            let radius = 0.15 * pair.scale;
            let ends = [world, &pair.plain.world].map(|world| {
                world
                    .move_sphere(from, from.point() + along * 6.0, radius)
                    .unwrap()
                    .end
                    .point_in(from.block())
            });
            assert!(ends[0].distance(ends[1]) < 0.01, "{case}: sphere from {point} along {along}: {ends:?}");
        }
    }
}

#[test]
fn a_mover_is_seen_wherever_a_ray_meets_it_and_not_from_everywhere() {
    let mut cube = MeshDesc::default();
    for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z] {
        let (across, up) = axis.any_orthonormal_pair();
        let corners =
            [-across - up, across - up, across + up, up - across].map(|corner| (axis + corner) * 0.4);
        cube.push_polygon(&Material::default(), &corners);
    }
    let (cube, mut frame, mut met, mut culled) = (Mesh::new(&cube).unwrap(), Frame::new(), 0, 0);
    for seed in SEEDS {
        let mut pair = Pair::new(seed);
        let start = at(pair.street.rooms[0].into());
        let [marked, plain] = [&mut pair.marked, &mut pair.plain]
            .map(|level| level.world.spawn(cube.clone(), start.into()).unwrap());
        for _ in 0..200 {
            let (place, eye) = (pair.point(), pair.free_point());
            pair.marked.world.set_place(marked, at(place.into()).into()).unwrap();
            pair.plain.world.set_place(plain, at(place.into()).into()).unwrap();
            let along = (place + pair.direction() * 0.3 - eye).normalize();
            pair.marked.world.cull(&Camera::new(at(eye.into()), along, [640, 480]), &mut frame).unwrap();
            let hit =
                pair.plain.world.pick(at((eye + along * 0.1).into()), along, 99.0).map(|hit| hit.surface);
            let is_seen = pair.marked.world.is_object_visible(&frame, marked);
            if matches!(hit, Some(Surface::Object { object: ObjectId::Mover(_), .. })) {
                assert!(is_seen, "{}: at {place} from {eye}", pair.case);
                met += 1;
            }
            culled += usize::from(!is_seen);
        }
    }
    assert!(met > 150 && culled > 300, "{met} met, {culled} culled");
}
