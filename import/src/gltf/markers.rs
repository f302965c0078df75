//! Named empties and custom properties, as markers.

use std::collections::HashSet;

use framewalk_walk::names::without_ending;
use framewalk_walk::{MarkerDesc, Transform};
use glam::{Affine3A, Mat3, Quat, Vec3};
use gltf_json::Node;

use super::ORIGIN;
use super::document::Document;
use super::level::MAX_EXTENT;
use super::map::{Map, block_under, in_block};
use super::nodes::descend;
use crate::files::Warnings;

/// These give any node a meaning.
const ENDINGS: [&str; 3] = ["-room", "-building", "-bound"];
/// These give one only to a node that has a mesh, or has one beneath it.
const MESH_ENDINGS: [&str; 3] = ["-portal", "-prop", "-door"];

/// Tells which nodes are markers.
pub struct MarkerTest<'a> {
    nodes: &'a [Node],
    joints: HashSet<usize>,
    /// The nodes that have a mesh, or have one beneath them.
    holders: HashSet<usize>,
}

impl<'a> MarkerTest<'a> {
    pub fn new(document: &'a Document, tops: &[usize]) -> Self {
        let joints = document.root.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.value());
        let (nodes, mut holders) = (&document.root.nodes, HashSet::new());
        for (index, parent) in descend(nodes, tops.iter().copied()).into_iter().rev() {
            if nodes[index].mesh.is_some() || holders.contains(&index) {
                holders.extend([index].into_iter().chain(parent));
            }
        }
        Self { nodes, joints: joints.collect(), holders }
    }

    /// Whether a node has a mesh, or has one beneath it.
    pub fn holds_mesh(&self, index: usize) -> bool {
        self.holders.contains(&index)
    }

    /// The marker of a node that has custom properties, or is a named empty with no other meaning. It is in the
    /// level's space.
    pub fn marker(&self, index: usize, name: &str, affine: Affine3A) -> Option<MarkerDesc> {
        let node = &self.nodes[index];
        let extras =
            node.extras.as_ref().map(|raw| raw.get().trim()).filter(|&text| !["{}", "null"].contains(&text));
        let is_filled = |node: &Node| {
            node.mesh.is_some()
                || node.camera.is_some()
                || node.extensions.as_ref().is_some_and(|all| all.khr_lights_punctual.is_some())
        };
        let mut children = node.children.iter().flatten().filter_map(|child| self.nodes.get(child.value()));
        let has_any =
            |endings: [&str; 3]| endings.iter().any(|ending| without_ending(name, ending).is_some());
        let has_meaning = has_any(ENDINGS) || has_any(MESH_ENDINGS) && self.holds_mesh(index);
        let is_empty = node.name.as_ref().is_some_and(|name| !name.is_empty())
            && !is_filled(node)
            && !children.any(|child| child.name.is_none() && is_filled(child))
            && !self.joints.contains(&index)
            && !has_meaning;
        (is_empty || extras.is_some()).then(|| {
            let transform = Transform { position: affine.translation.into(), rotation: rotation_of(affine) };
            let mut marker = MarkerDesc::new(name, transform);
            marker.extras = extras.map(String::from);
            marker
        })
    }
}

/// The rotation that keeps a transform's front, and its up as far as that can be.
fn rotation_of(affine: Affine3A) -> Quat {
    let front = affine.transform_vector3(Vec3::Y).normalize_or(Vec3::Y);
    let right = front.cross(affine.transform_vector3(Vec3::Z)).normalize_or(front.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(right, front, right.cross(front))).normalize()
}

/// Puts each marker in the block under it. Where the level has none, it goes in the origin's, or else the first.
pub fn lay_out(markers: Vec<MarkerDesc>, map: &mut Map, warnings: &mut Warnings) {
    for mut marker in markers {
        let point = marker.transform.position;
        if point.abs().max_element() > MAX_EXTENT {
            let fault = format_args!("is no marker; keep it within {MAX_EXTENT} m of the origin");
            warnings.add(format_args!("node {:?}", marker.name), fault);
            continue;
        }
        let known =
            [block_under(point), ORIGIN.block()].into_iter().find(|block| map.blocks.contains_key(block));
        let block = known.or(map.blocks.keys().next().copied()).unwrap_or(ORIGIN.block());
        marker.transform.position = in_block(point, block);
        map.block(block).markers.push(marker);
    }
}
