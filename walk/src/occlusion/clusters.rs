//! What occlusion culling knows of a mesh: its polygons, their hierarchy, and the index ranges that draw them.

use std::ops::Range;

use glam::Vec3;

use super::hierarchy::{self, Node};
use super::polygons::{self, Merged, Polygon};
use crate::{Aabb, Blend, Material, Mesh, Subset};

/// The polygons below a node make one cluster if there are at most this many, and their box is at most
/// [`DETAIL_SIZE`] across. Other polygons are clusters by themselves.
const DETAIL_POLYGONS: usize = 128;
/// In metres.
const DETAIL_SIZE: f32 = 1.0;
/// A mesh is big if it has more triangles than this, or its box is more than [`BIG_SIZE`] across.
const BIG_TRIANGLES: usize = 256;
/// In metres.
const BIG_SIZE: f32 = 32.0;

/// Triangles of one subset that lie together, and are kept or culled together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    /// The subset that they come from.
    pub subset: u16,
    /// Their indices, which start where those of its subset's cluster before end, so neighbours make one draw.
    pub indices: Range<u32>,
}

/// A mesh, prepared for occlusion culling.
#[derive(Clone, Debug)]
pub struct Clusters {
    pub(super) bounds: Aabb,
    /// The root is first.
    pub(super) nodes: Vec<Node>,
    /// In the order that the nodes name them.
    pub(super) polygons: Vec<Polygon>,
    pub(super) has_occluders: bool,
    opaque_size: f32,
    clusters: Vec<Cluster>,
}

impl Default for Clusters {
    fn default() -> Self {
        Self::of_polygons(Aabb::default(), &[]).0
    }
}

impl Clusters {
    /// Whether a mesh is worth cutting into clusters.
    pub fn is_big(mesh: &Mesh) -> bool {
        let Aabb { min, max } = mesh.bounds();
        mesh.indices().len() / 3 > BIG_TRIANGLES || min.distance(max) > BIG_SIZE
    }

    /// For a mesh that is kept or culled whole, as cluster 0.
    pub fn whole(mesh: &Mesh) -> Self {
        Self::of_polygons(mesh.bounds(), &merged_subsets(mesh)).0.with_node_clusters()
    }

    /// For ground that is drawn by some of its mesh's subsets, whole. Ground has no back faces.
    pub(crate) fn of_ground(mesh: &Mesh, subsets: Range<u16>) -> Self {
        let subsets = &mesh.subsets()[subsets.start.into()..subsets.end.into()];
        let merged: Vec<_> =
            subsets.iter().map(|subset| merged(mesh, subset, [triangles_of(mesh, subset), &[]])).collect();
        let corners = subsets.iter().flat_map(|subset| triangles_of(mesh, subset).as_flattened());
        let bounds = Aabb::around(corners.map(|&index| mesh.vertices()[index as usize].position));
        Self::of_polygons(bounds, &merged).0.with_node_clusters()
    }

    /// Cuts a mesh into at most `limit` clusters, and gives their indices, which fill the same ranges of subsets.
    /// Blended triangles keep their order. The mesh stays whole unless `limit` is above its number of subsets.
    pub fn cut(mesh: &Mesh, limit: u16) -> (Self, Vec<u32>) {
        let subsets = merged_subsets(mesh);
        let (mut built, places) = Self::of_polygons(mesh.bounds(), &subsets);
        let mut indices = Vec::new();
        let Some(spare) = usize::from(limit).checked_sub(subsets.len()).filter(|&spare| spare > 0) else {
            return (built.with_node_clusters(), indices);
        };
        // All clusters but the last of each subset have this many polygons or more.
        let least = places.len().div_ceil(spare);
        let groups = built.groups();
        let mut places = places.into_iter();
        for (number, (subset, merged)) in mesh.subsets().iter().zip(&subsets).enumerate() {
            let mut members: Vec<_> =
                merged.iter().map(|(_, triangles)| triangles).zip(&mut places).collect();
            if !is_blended(material_of(mesh, subset)) {
                members.sort_unstable_by_key(|&(_, place)| place);
            }
            let [fronts, backs] = sides_of(mesh, subset);
            let mut rest = &members[..];
            while !rest.is_empty() {
                let group = groups[rest[least.min(rest.len()) - 1].1];
                let more = rest.iter().skip(least).take_while(|&&(_, place)| groups[place] == group).count();
                let cluster;
                (cluster, rest) = rest.split_at(rest.len().min(least + more));
                let start = indices.len() as u32;
                for &(triangles, place) in cluster {
                    built.polygons[place].cluster = built.clusters.len() as u16;
                    for &triangle in triangles {
                        indices.extend(fronts[triangle as usize]);
                        indices.extend(backs.get(triangle as usize).into_iter().flatten());
                    }
                }
                let end = indices.len() as u32;
                built.clusters.push(Cluster { subset: number as u16, indices: start..end });
            }
            // Triangles that draw nothing are in no cluster. They fill the rest of the subset's range.
            for (number, front) in fronts.iter().enumerate() {
                if polygons::is_degenerate(front.map(|index| mesh.vertices()[index as usize].position)) {
                    indices.extend(front);
                    indices.extend(backs.get(number).into_iter().flatten());
                }
            }
        }
        (built.with_node_clusters(), indices)
    }

    /// For each polygon, the place of the first of the small detail that it belongs to, or else its own.
    fn groups(&self) -> Vec<u32> {
        let mut groups: Vec<u32> = (0..self.polygons.len() as u32).collect();
        // A node comes before those below it, so the largest detail is written last.
        for node in self.nodes.iter().rev() {
            if node.polygons.len() <= DETAIL_POLYGONS && node.size <= DETAIL_SIZE {
                groups[node.polygons.range()].fill(node.polygons.start);
            }
        }
        groups
    }

    fn with_node_clusters(mut self) -> Self {
        for node in &mut self.nodes {
            let mut clusters = self.polygons[node.polygons.range()].iter().map(|polygon| polygon.cluster);
            node.cluster = clusters.next().filter(|&first| clusters.all(|cluster| cluster == first));
        }
        self
    }

    /// Puts a hierarchy over the polygons, and gives the place that each gets in its order.
    fn of_polygons(bounds: Aabb, subsets: &[Vec<Merged>]) -> (Self, Vec<usize>) {
        let polygons: Vec<&Polygon> = subsets.iter().flatten().map(|(polygon, _)| polygon).collect();
        let (nodes, order) = hierarchy::build(&polygons);
        let mut places = vec![0; order.len()];
        for (place, &number) in order.iter().enumerate() {
            places[number as usize] = place;
        }
        let built = Self {
            bounds,
            nodes,
            has_occluders: polygons.iter().any(|polygon| polygon.opaque),
            opaque_size: polygons
                .iter()
                .filter(|polygon| polygon.opaque)
                .map(|polygon| polygon.area())
                .sum::<f32>()
                .sqrt(),
            polygons: order.iter().map(|&number| *polygons[number as usize]).collect(),
            clusters: Vec::new(),
        };
        (built, places)
    }

    /// Its clusters, subset by subset. There are none if the mesh is whole.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The side of a square with the area of its opaque faces, in the mesh's units.
    pub fn opaque_size(&self) -> f32 {
        self.opaque_size
    }

    /// The outlines of the polygons that hide things, in the mesh's space.
    pub fn occluders(&self) -> impl Iterator<Item = impl Iterator<Item = Vec3>> {
        let opaque = self.polygons.iter().filter(|polygon| polygon.opaque);
        opaque.map(|polygon| (0..usize::from(polygon.corner_count)).map(|index| polygon.corner(index)))
    }
}

fn material_of<'a>(mesh: &'a Mesh, subset: &Subset) -> &'a Material {
    &mesh.materials()[usize::from(subset.layers[0])]
}

fn is_blended(material: &Material) -> bool {
    material.blend != Blend::Opaque || material.translucent
}

fn triangles_of<'a>(mesh: &'a Mesh, subset: &Subset) -> &'a [[u32; 3]] {
    mesh.indices()[subset.indices.start as usize..subset.indices.end as usize].as_chunks().0
}

/// A subset's triangles, and their backs if it is two-sided.
fn sides_of<'a>(mesh: &'a Mesh, subset: &Subset) -> [&'a [[u32; 3]]; 2] {
    let all = triangles_of(mesh, subset);
    all.split_at(all.len() / if material_of(mesh, subset).two_sided { 2 } else { 1 }).into()
}

fn merged_subsets(mesh: &Mesh) -> Vec<Vec<Merged>> {
    mesh.subsets().iter().map(|subset| merged(mesh, subset, sides_of(mesh, subset))).collect()
}

fn merged(mesh: &Mesh, subset: &Subset, [fronts, backs]: [&[[u32; 3]]; 2]) -> Vec<Merged> {
    let position = |index: u32| mesh.vertices()[index as usize].position;
    let triangles: Vec<_> = fronts.iter().map(|corners| corners.map(position)).collect();
    let material = material_of(mesh, subset);
    let mut merged = polygons::merge(&triangles, !is_blended(material));
    for (polygon, _) in &mut merged {
        polygon.opaque = !is_blended(material) && material.clip.is_none();
        polygon.two_sided = !backs.is_empty();
    }
    merged
}
