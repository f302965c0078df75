//! The file's nodes, sorted by their names into rooms, buildings, portals and objects.
//! Everything here is in the level's space: the file's, turned to Z up.

use std::rc::Rc;

use framewalk_walk::names::without_ending;
use framewalk_walk::{Aabb, Invalid, require};
use glam::{Affine3A, Vec3};
use gltf_json::Node;

use super::document::{Document, look_up};
use super::geometry::Geometry;
use super::meshes::{Meshes, NodeMesh};
use super::nodes::{local_transform, top_nodes};
use crate::files::Warnings;

/// How far from the file's origin a level reaches, in metres.
pub const MAX_EXTENT: f32 = 12_000.0;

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
    meshes: &'b mut Meshes<'a>,
    warnings: &'b mut Warnings,
    level: Level<'a>,
}

impl<'a> Level<'a> {
    /// Reads the scene that the file names, or else its first.
    pub fn read(
        document: &'a Document,
        meshes: &mut Meshes<'a>,
        warnings: &mut Warnings,
    ) -> Result<Self, Invalid> {
        let nodes = &document.root.nodes;
        let mut sorter = NodeSorter { meshes, warnings, level: Self::default() };
        let mut pending: Vec<_> =
            top_nodes(document)?.into_iter().rev().map(|top| (top, Context::default())).collect();
        let mut visited = vec![false; nodes.len()];
        while let Some((index, mut context)) = pending.pop() {
            let node = look_up("node", nodes, index)?;
            let name = node.name.clone().unwrap_or_else(|| format!("node {index}"));
            let item = format_args!("node {name:?}");
            let again = std::mem::replace(&mut visited[index], true);
            require!(!again, item, "is beneath itself or has two parents; give it one, above it");
            sorter.take(node, index, &name, &mut context).map_err(|fault| fault.within(item))?;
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

impl<'a> NodeSorter<'a, '_> {
    fn take(
        &mut self,
        node: &'a Node,
        index: usize,
        name: &str,
        context: &mut Context,
    ) -> Result<(), Invalid> {
        context.affine *= local_transform(node);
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

        if node.mesh.is_none() {
            if without_ending(name, "-portal").is_some() {
                level.portals.push((name.into(), Geometry::default()));
            }
            return Ok(());
        }
        let NodeMesh { geometry, bounds, affines } =
            self.meshes.of_node(node, index, context.affine, self.warnings)?;
        for affine in affines {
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
}
