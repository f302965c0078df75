//! The file's nodes: which are in the scene, and where each one is. All transforms are between spaces that have Z up.

use std::collections::BTreeSet;

use framewalk_walk::{Invalid, require, y_up};
use glam::{Affine3A, Mat3, Mat4, Quat, Vec3};
use gltf_json::{Accessor, Index, Node};

use super::document::{Document, look_up};

/// The same transform, between spaces that have Z up.
pub fn z_up(affine: Affine3A) -> Affine3A {
    let [x, y, z] = Vec3::AXES.map(y_up::to_engine);
    let turn = Mat3::from_cols(x, y, z);
    Affine3A::from_mat3(turn) * affine * Affine3A::from_mat3(turn.transpose())
}

/// Where a node is in its parent's space.
pub fn local_transform(node: &Node) -> Affine3A {
    z_up(match node.matrix {
        Some(matrix) => Affine3A::from_mat4(Mat4::from_cols_array(&matrix)),
        None => Affine3A::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, |xyzw| Quat::from_array(xyzw.0).normalize()),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    })
}

/// The nodes at the top of the scene that the file names, or else of its first. With no scene, all that have no parent.
pub fn top_nodes(document: &Document) -> Result<Vec<usize>, Invalid> {
    let root = &document.root;
    if root.scenes.is_empty() {
        let mut is_top = vec![true; root.nodes.len()];
        for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
            look_up("node", &root.nodes, child.value())?;
            is_top[child.value()] = false;
        }
        return Ok((0..is_top.len()).filter(|&node| is_top[node]).collect());
    }
    let scene = look_up("scene", &root.scenes, root.scene.map_or(0, |scene| scene.value()))?;
    Ok(scene.nodes.iter().map(Index::value).collect())
}

/// The nodes `tops` and all beneath them, in the order of an outliner, each with the parent that it is first met
/// under. One that is missing is passed over, and none is listed twice.
pub fn descend(nodes: &[Node], tops: impl IntoIterator<Item = usize>) -> Vec<(usize, Option<usize>)> {
    let (mut found, mut visited) = (Vec::new(), vec![false; nodes.len()]);
    for top in tops {
        let mut pending = vec![(top, None)];
        while let Some((index, parent)) = pending.pop() {
            if let Some(node) = nodes.get(index)
                && !std::mem::replace(&mut visited[index], true)
            {
                found.push((index, parent));
                pending
                    .extend(node.children.iter().flatten().rev().map(|child| (child.value(), Some(index))));
            }
        }
    }
    found
}

/// The meshes that the scene's nodes place.
pub fn placed_meshes(document: &Document) -> Result<BTreeSet<usize>, Invalid> {
    let nodes = &document.root.nodes;
    let in_scene = descend(nodes, top_nodes(document)?);
    Ok(in_scene.into_iter().filter_map(|(index, _)| Some(nodes[index].mesh?.value())).collect())
}

/// Every node of the file with its parent, parents first. A joint need not be in the scene.
pub fn hierarchy(document: &Document) -> Result<Vec<(usize, Option<usize>)>, Invalid> {
    const FIX: &str = "give it one parent, above it";
    let nodes = &document.root.nodes;
    let mut is_top = vec![true; nodes.len()];
    for child in nodes.iter().flat_map(|node| node.children.iter().flatten()) {
        let node = look_up("node", nodes, child.value())?;
        let is_first = std::mem::replace(&mut is_top[child.value()], false);
        require!(is_first, item(node, child.value()), "is beneath itself or has two parents; {FIX}");
    }
    let found = descend(nodes, (0..nodes.len()).filter(|&index| is_top[index]));
    let mut is_found = vec![false; nodes.len()];
    found.iter().for_each(|&(index, _)| is_found[index] = true);
    match is_found.iter().position(|&is_found| !is_found) {
        Some(index) => Err(Invalid::new(
            item(&nodes[index], index),
            format_args!("is beneath itself, or beneath a node that is; {FIX}"),
        )),
        None => Ok(found),
    }
}

/// Where each node of the file is in the file's space.
pub fn global_transforms(document: &Document) -> Result<Vec<Affine3A>, Invalid> {
    let nodes = &document.root.nodes;
    let mut affines = vec![Affine3A::IDENTITY; nodes.len()];
    for (index, parent) in hierarchy(document)? {
        affines[index] =
            parent.map_or(Affine3A::IDENTITY, |parent| affines[parent]) * local_transform(&nodes[index]);
    }
    Ok(affines)
}

/// How a message names a node.
pub fn item(node: &Node, index: usize) -> String {
    node.name.as_ref().map_or_else(|| format!("node {index}"), |name| format!("node {name:?}"))
}

/// The copies of a node's mesh: one, unless it has `EXT_mesh_gpu_instancing`.
pub struct Instances {
    /// The accessors of their scales, rotations and translations.
    attributes: [Option<Index<Accessor>>; 3],
    pub count: usize,
    /// Whether each has a colour of its own.
    pub has_colors: bool,
}

impl Instances {
    pub fn of(document: &Document, node: &Node) -> Result<Self, Invalid> {
        let instancing = node.extensions.as_ref().and_then(|all| all.others.get("EXT_mesh_gpu_instancing"));
        let attributes = ["SCALE", "ROTATION", "TRANSLATION"].map(|attribute| {
            let index = instancing?["attributes"][attribute].as_u64()?;
            Some(Index::new(index.try_into().unwrap_or(u32::MAX)))
        });
        let counts = attributes.into_iter().flatten().map(|index| document.count(index));
        let count = counts.collect::<Result<Vec<_>, _>>()?.into_iter().max().unwrap_or(1);
        let has_colors = instancing.is_some_and(|own| !own["attributes"]["_COLOR_0"].is_null());
        Ok(Self { attributes, count, has_colors })
    }

    /// Where each is in the node's space.
    pub fn transforms(&self, document: &Document) -> Result<Vec<Affine3A>, Invalid> {
        let read = |attribute: usize, components| {
            self.attributes[attribute]
                .map_or(Ok(Vec::new()), |index| document.elements(index, &[components], |one| one.as_vec4()))
        };
        let (scales, rotations, translations) = (read(0, 3)?, read(1, 4)?, read(2, 3)?);
        let instance = |number: usize| {
            z_up(Affine3A::from_scale_rotation_translation(
                scales.get(number).map_or(Vec3::ONE, |scale| scale.truncate()),
                rotations.get(number).map_or(Quat::IDENTITY, |&xyzw| Quat::from_vec4(xyzw).normalize()),
                translations.get(number).map_or(Vec3::ZERO, |translation| translation.truncate()),
            ))
        };
        Ok((0..self.count).map(instance).collect())
    }
}
