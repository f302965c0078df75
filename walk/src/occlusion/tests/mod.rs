//! Scenes to cull, and rays in double precision to hold the culler to.

mod cases;
mod cutting;
mod random;

use glam::{Affine3A, DVec3, Vec2, Vec3};

use super::{Clusters, Culler, PlacedMesh, Resolution};
use crate::{BlockId, Camera, Location, Material, Mesh, MeshDesc, Viewpoint};

/// At `eye`, looking north.
fn camera(eye: Vec3) -> Camera {
    Camera::new(Location::in_block(BlockId::new(1, 1), eye), Vec3::Y, [640, 360])
}

/// A rectangle that faces south.
fn wall([left, right]: [f32; 2], y: f32, [bottom, top]: [f32; 2]) -> Vec<Vec3> {
    [(left, bottom), (right, bottom), (right, top), (left, top)].map(|(x, z)| Vec3::new(x, y, z)).into()
}

fn mesh_of(material: &Material, polygons: &[Vec<Vec3>]) -> Mesh {
    let mut desc = MeshDesc::default();
    polygons.iter().for_each(|polygon| desc.push_polygon(material, polygon));
    Mesh::new(&desc).unwrap()
}

/// A mesh and one of its clusters.
type ClusterId = (usize, usize);

struct Triangle {
    corners: [DVec3; 3],
    cluster: ClusterId,
    is_opaque: bool,
}

#[derive(Default)]
struct Scene {
    meshes: Vec<(Clusters, Affine3A)>,
    /// As they are drawn, in the frame's space.
    triangles: Vec<Triangle>,
    resolution: Resolution,
}

impl Scene {
    /// Adds opaque polygons as one mesh.
    fn add(&mut self, polygons: &[Vec<Vec3>]) -> usize {
        self.place(&mesh_of(&Material::default(), polygons), Affine3A::IDENTITY)
    }

    /// Cuts and places a mesh, and gives its number.
    fn place(&mut self, mesh: &Mesh, transform: Affine3A) -> usize {
        let ((clusters, indices), number) = (Clusters::cut(mesh, u16::MAX), self.meshes.len());
        let at = |index: u32| {
            transform.as_daffine3().transform_point3(mesh.vertices()[index as usize].position.into())
        };
        for (place, cluster) in clusters.clusters().iter().enumerate() {
            let material = &mesh.materials()[usize::from(cluster.subset)];
            let is_opaque =
                material.blend == crate::Blend::Opaque && material.clip.is_none() && !material.translucent;
            for corners in
                indices[cluster.indices.start as usize..cluster.indices.end as usize].as_chunks::<3>().0
            {
                self.triangles.push(Triangle {
                    corners: corners.map(at),
                    cluster: (number, place),
                    is_opaque,
                });
            }
        }
        self.meshes.push((clusters, transform));
        number
    }

    fn cull_with(&self, culler: &mut Culler, view: &Viewpoint, scalar: bool) -> Vec<ClusterId> {
        let placed = |number: usize| {
            let (clusters, transform) = &self.meshes[number];
            PlacedMesh { clusters, transform: *transform, occludes: true, whole: false }
        };
        culler.clear(view, self.resolution, scalar);
        culler.cull(self.meshes.len(), placed);
        all_kept(culler, self.meshes.len())
    }

    fn culler(&self, camera: &Camera) -> Culler {
        let mut culler = Culler::default();
        self.cull_with(&mut culler, &Viewpoint::new(camera).unwrap(), false);
        culler
    }

    fn keeps(&self, camera: &Camera, mesh: usize) -> bool {
        let kept = self.cull_with(&mut Culler::default(), &Viewpoint::new(camera).unwrap(), false);
        kept.iter().any(|cluster| cluster.0 == mesh)
    }

    /// The clusters that a point of the picture shows, and how many metres ahead the nearest opaque one is.
    fn cast(&self, view: &Viewpoint, ndc: Vec2) -> (Vec<ClusterId>, f64) {
        let (origin, step) = view.ray(ndc);
        let (origin, step) = (origin.as_dvec3(), step.as_dvec3());
        let hit = |triangle: &Triangle| {
            let [a, b, c] = triangle.corners.map(|corner| corner - origin);
            let normal = (b - a).cross(c - a);
            let is_inside = [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(step) <= 0.0);
            let ahead = normal.dot(a) / normal.dot(step);
            let is_drawn = (f64::from(view.near)..f64::from(view.far)).contains(&ahead)
                && view
                    .clip_plane
                    .is_none_or(|plane| plane.distance((origin + step * ahead).as_vec3()) >= 0.0);
            (normal.dot(step) < 0.0 && is_inside && is_drawn).then_some(ahead)
        };
        let hits: Vec<_> =
            self.triangles.iter().filter_map(|triangle| Some((hit(triangle)?, triangle))).collect();
        let nearest =
            hits.iter().filter(|hit| hit.1.is_opaque).map(|hit| hit.0).fold(f64::INFINITY, f64::min);
        (hits.iter().filter(|hit| hit.0 <= nearest).map(|hit| hit.1.cluster).collect(), nearest)
    }
}

/// The mesh and the cluster of each cluster that was kept.
fn all_kept(culler: &Culler, meshes: usize) -> Vec<(usize, usize)> {
    (0..meshes)
        .flat_map(|mesh| culler.kept_clusters(mesh).map(move |cluster| (mesh, cluster.into())))
        .collect()
}
