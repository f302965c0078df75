//! The file's nodes, sorted by their names into rooms, buildings, portals and objects.
//! Everything here is in the level's space: the file's, turned to Z up.

use std::collections::BTreeSet;
use std::rc::Rc;

use framewalk_walk::names::without_ending;
use framewalk_walk::{Aabb, Invalid, require, y_up};
use glam::{Affine3A, Mat3, Mat4, Quat, Vec3};
use gltf_json::{Index, Node};

use super::document::{Document, look_up};
use super::geometry::Geometry;
use super::meshes::Meshes;
use crate::files::Warnings;

/// How far from the file's origin a level reaches, in metres.
pub const MAX_EXTENT: f32 = 12_000.0;
/// The most meshes that nodes and their instances place.
const MAX_PLACED: usize = 1 << 20;

/// A room or a building.
#[derive(Default)]
pub struct Enclosure {
    pub name: String,
    pub shell: Geometry,
    /// A room's `-bound` meshes.
    pub bound: Geometry,
    /// A room's building.
    pub building: Option<usize>,
}

/// A mesh where a node puts it.
pub struct Placed {
    pub name: String,
    pub geometry: Rc<Geometry>,
    pub affine: Affine3A,
    pub room: Option<usize>,
}

/// A node that has a camera or a lamp.
pub struct CameraOrLamp<'a> {
    pub name: String,
    pub node: &'a Node,
    pub affine: Affine3A,
    pub room: Option<usize>,
}

#[derive(Default)]
pub struct Level<'a> {
    pub rooms: Vec<Enclosure>,
    pub buildings: Vec<Enclosure>,
    pub portals: Vec<(String, Geometry)>,
    pub objects: Vec<Placed>,
    pub cameras_and_lamps: Vec<CameraOrLamp<'a>>,
}

/// What a node inherits from its ancestors.
#[derive(Clone, Default)]
struct Context {
    affine: Affine3A,
    building: Option<usize>,
    room: Option<usize>,
    prop: Option<Rc<str>>,
}

struct NodeSorter<'a, 'b> {
    document: &'a Document,
    meshes: &'b mut Meshes<'a>,
    warnings: &'b mut Warnings,
    level: Level<'a>,
    /// The box of each mesh that has been placed.
    bounds: Vec<Option<Aabb>>,
    placed: usize,
}

impl<'a> Level<'a> {
    /// Reads the scene that the file names, or else its first.
    pub fn read(
        document: &'a Document,
        meshes: &mut Meshes<'a>,
        warnings: &mut Warnings,
    ) -> Result<Self, Invalid> {
        let (nodes, bounds) = (&document.root.nodes, vec![None; document.root.meshes.len()]);
        let mut sorter = NodeSorter { document, meshes, warnings, level: Self::default(), bounds, placed: 0 };
        let mut pending: Vec<_> =
            top_nodes(document)?.into_iter().rev().map(|top| (top, Context::default())).collect();
        let mut visited = vec![false; nodes.len()];
        while let Some((index, mut context)) = pending.pop() {
            let node = look_up("node", nodes, index)?;
            let name = node.name.clone().unwrap_or_else(|| format!("node {index}"));
            let item = format_args!("node {name:?}");
            let again = std::mem::replace(&mut visited[index], true);
            require!(!again, item, "is beneath itself or has two parents; give it one, above it");
            sorter.take(node, &name, &mut context).map_err(|fault| fault.within(item))?;
            pending
                .extend(node.children.iter().flatten().rev().map(|child| (child.value(), context.clone())));
        }
        // With no scene to leave a node out, only a cycle keeps it from being reached.
        if let Some(index) = visited.iter().position(|&visited| !visited && document.root.scenes.is_empty()) {
            let fault = "is beneath itself, or beneath a node that is; give each one parent, above it";
            return Err(Invalid::new(format_args!("node {index}"), fault));
        }
        Ok(sorter.level)
    }

    pub fn has_outdoors(&self) -> bool {
        !self.buildings.is_empty() || self.objects.iter().any(|object| object.room.is_none())
    }
}

/// The meshes that the scene's nodes place. A node that is missing or met twice is left to [`Level::read`].
pub fn placed_meshes(document: &Document) -> Result<BTreeSet<usize>, Invalid> {
    let nodes = &document.root.nodes;
    let (mut pending, mut visited, mut meshes) =
        (top_nodes(document)?, vec![false; nodes.len()], BTreeSet::new());
    while let Some(index) = pending.pop() {
        if let Some(node) = nodes.get(index)
            && !std::mem::replace(&mut visited[index], true)
        {
            meshes.extend(node.mesh.map(|mesh| mesh.value()));
            pending.extend(node.children.iter().flatten().map(Index::value));
        }
    }
    Ok(meshes)
}

fn top_nodes(document: &Document) -> Result<Vec<usize>, Invalid> {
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

impl<'a> NodeSorter<'a, '_> {
    fn take(&mut self, node: &'a Node, name: &str, context: &mut Context) -> Result<(), Invalid> {
        context.affine *= z_up(match node.matrix {
            Some(matrix) => Affine3A::from_mat4(Mat4::from_cols_array(&matrix)),
            None => Affine3A::from_scale_rotation_translation(
                node.scale.map_or(Vec3::ONE, Vec3::from),
                node.rotation.map_or(Quat::IDENTITY, |xyzw| Quat::from_array(xyzw.0).normalize()),
                node.translation.map_or(Vec3::ZERO, Vec3::from),
            ),
        });
        require!(context.affine.is_finite(), "transform", "is not finite; set it again");

        let level = &mut self.level;
        if let Some(name) = without_ending(name, "-building") {
            (context.building, context.room, context.prop) = (Some(level.buildings.len()), None, None);
            level.buildings.push(Enclosure { name, ..Enclosure::default() });
        } else if let Some(name) = without_ending(name, "-room") {
            (context.room, context.prop) = (Some(level.rooms.len()), None);
            level.rooms.push(Enclosure { name, building: context.building, ..Enclosure::default() });
        } else if let Some(name) = without_ending(name, "-prop") {
            context.prop = Some(name.into());
        }
        if node.camera.is_some()
            || node.extensions.as_ref().is_some_and(|all| all.khr_lights_punctual.is_some())
        {
            level.cameras_and_lamps.push(CameraOrLamp {
                name: name.into(),
                node,
                affine: context.affine,
                room: context.room,
            });
        }
        if node.skin.is_some() {
            self.warnings.add(format_args!("node {name:?}"), "is drawn without its armature; apply that");
        }

        let Some(mesh) = node.mesh.map(|mesh| mesh.value()) else {
            if without_ending(name, "-portal").is_some() {
                level.portals.push((name.into(), Geometry::default()));
            }
            return Ok(());
        };
        let geometry = self.meshes.geometry(mesh, self.warnings)?;
        let bounds = *self.bounds[mesh].get_or_insert_with(|| geometry.bounds());
        for instance in self.instances(node)? {
            let affine = context.affine * instance;
            let Aabb { min, max } = bounds.transformed(affine);
            require!(
                [min, max].iter().all(|corner| corner.abs().cmple(Vec3::splat(MAX_EXTENT)).all()),
                "mesh",
                "reaches from {min} to {max}; keep the level within {MAX_EXTENT} m of the origin, in metres"
            );
            self.place(name, &geometry, affine, context)?;
        }
        Ok(())
    }

    fn place(
        &mut self,
        name: &str,
        geometry: &Rc<Geometry>,
        affine: Affine3A,
        context: &Context,
    ) -> Result<(), Invalid> {
        let level = &mut self.level;
        let mut copy =
            || self.meshes.spend(geometry.size()).map(|()| Geometry::clone(geometry).transformed(affine));
        if without_ending(name, "-portal").is_some() {
            level.portals.push((name.into(), copy()?));
            return Ok(());
        }
        match (context.room, context.building) {
            (Some(room), _) if without_ending(name, "-bound").is_some() => {
                level.rooms[room].bound.0.extend(copy()?.0)
            }
            _ if without_ending(name, "-bound").is_some() => {
                self.warnings.add(format_args!("node {name:?}"), "is skipped; put a bound beneath its room");
            }
            (Some(room), _) if context.prop.is_none() => level.rooms[room].shell.0.extend(copy()?.0),
            (None, Some(building)) if context.prop.is_none() => {
                level.buildings[building].shell.0.extend(copy()?.0)
            }
            _ if geometry.0.is_empty() => {}
            (room, _) => {
                let name = context.prop.as_deref().unwrap_or(name).into();
                level.objects.push(Placed { name, geometry: Rc::clone(geometry), affine, room });
            }
        }
        Ok(())
    }

    /// Where a node puts its mesh, in its own space: once, unless it has `EXT_mesh_gpu_instancing`.
    fn instances(&mut self, node: &Node) -> Result<Vec<Affine3A>, Invalid> {
        let instancing = node.extensions.as_ref().and_then(|all| all.others.get("EXT_mesh_gpu_instancing"));
        let [scales, rotations, translations] = ["SCALE", "ROTATION", "TRANSLATION"].map(|attribute| {
            let index = instancing?["attributes"][attribute].as_u64()?;
            Some(Index::new(index.try_into().unwrap_or(u32::MAX)))
        });
        let counts =
            [scales, rotations, translations].into_iter().flatten().map(|index| self.document.count(index));
        let count = counts.collect::<Result<Vec<_>, _>>()?.into_iter().max().unwrap_or(1);
        self.placed += count;
        require!(self.placed <= MAX_PLACED, "mesh", "takes the level past {MAX_PLACED} meshes; join some");

        let read = |index: Option<_>, components| {
            index.map_or(Ok(Vec::new()), |index| {
                self.document.elements(index, &[components], |one| one.as_vec4())
            })
        };
        let (scales, rotations, translations) =
            (read(scales, 3)?, read(rotations, 4)?, read(translations, 3)?);
        let instance = |number: usize| {
            z_up(Affine3A::from_scale_rotation_translation(
                scales.get(number).map_or(Vec3::ONE, |scale| scale.truncate()),
                rotations.get(number).map_or(Quat::IDENTITY, |&xyzw| Quat::from_vec4(xyzw).normalize()),
                translations.get(number).map_or(Vec3::ZERO, |translation| translation.truncate()),
            ))
        };
        Ok((0..count).map(instance).collect())
    }
}

/// The same transform, between spaces that have Z up.
fn z_up(affine: Affine3A) -> Affine3A {
    let [x, y, z] = Vec3::AXES.map(y_up::to_engine);
    let turn = Mat3::from_cols(x, y, z);
    Affine3A::from_mat3(turn) * affine * Affine3A::from_mat3(turn.transpose())
}
