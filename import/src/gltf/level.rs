//! The file's nodes, sorted by their names into rooms, buildings, portals, doors, markers and objects.
//! Everything here is in the level's space: the file's, turned to Z up.

use std::rc::Rc;

use framewalk_walk::names::without_ending;
use framewalk_walk::{Aabb, Invalid, MarkerDesc, require};
use glam::{Affine3A, Vec3};
use gltf_json::Node;

use super::document::{Document, look_up};
use super::geometry::Geometry;
use super::markers::MarkerTest;
use super::meshes::{Meshes, NodeMesh};
use super::nodes::{local_transform, top_nodes};
use super::portal_shape::mended_name;
use crate::files::Warnings;

/// How far from the file's origin a level reaches, in metres.
pub const MAX_EXTENT: f32 = 12_000.0;

/// A room or a building.
#[derive(Default)]
pub struct Enclosure {
    pub name: String,
    /// A room's node's origin.
    pub origin: Vec3,
    /// The meshes beneath it that are no props.
    pub pieces: Vec<Placed>,
    /// Those as one, once they are [joined](Level::join_shells).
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
    /// Whether it is a `-prop` or beneath one.
    pub is_prop: bool,
    /// Its place in the file's order.
    pub number: usize,
}

/// A `-door` node, with the meshes beneath it.
pub struct Leaf {
    pub name: String,
    pub origin: Vec3,
    pub pieces: Vec<Placed>,
    building: Option<usize>,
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
    pub leaves: Vec<Leaf>,
    pub markers: Vec<MarkerDesc>,
    pub cameras_and_lamps: Vec<CameraOrLamp<'a>>,
}

/// What a node inherits from its ancestors.
#[derive(Clone, Default)]
struct Context {
    affine: Affine3A,
    building: Option<usize>,
    room: Option<usize>,
    prop: Option<Rc<str>>,
    leaf: Option<usize>,
    /// The latest portal above it.
    portal: usize,
    /// The name of a parent that has no mesh.
    name: Option<Rc<str>>,
}

struct NodeSorter<'a, 'b> {
    meshes: &'b mut Meshes<'a>,
    warnings: &'b mut Warnings,
    markers: MarkerTest<'a>,
    level: Level<'a>,
    /// How many meshes have been placed.
    placed: usize,
}

impl<'a> Level<'a> {
    /// Reads the scene that the file names, or else its first.
    pub fn read(
        document: &'a Document,
        meshes: &mut Meshes<'a>,
        warnings: &mut Warnings,
    ) -> Result<Self, Invalid> {
        let (nodes, tops) = (&document.root.nodes, top_nodes(document)?);
        let mut sorter = NodeSorter {
            meshes,
            warnings,
            markers: MarkerTest::new(document, &tops),
            level: Self::default(),
            placed: 0,
        };
        let mut pending: Vec<_> = tops.into_iter().rev().map(|top| (top, Context::default())).collect();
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

    fn add(&mut self, piece: Placed, building: Option<usize>) {
        match (piece.room, building) {
            (Some(room), _) if !piece.is_prop => self.rooms[room].pieces.push(piece),
            (None, Some(building)) if !piece.is_prop => self.buildings[building].pieces.push(piece),
            _ => self.objects.push(piece),
        }
    }

    /// Makes a `-door` that stands in no portal what it would be under another name.
    pub fn put_back(&mut self, leaf: Leaf) {
        leaf.pieces.into_iter().for_each(|piece| self.add(piece, leaf.building));
    }

    /// Makes the shell of each room and building of its pieces.
    pub fn join_shells(&mut self, meshes: &mut Meshes<'_>) -> Result<(), Invalid> {
        for owner in self.rooms.iter_mut().chain(&mut self.buildings) {
            for Placed { name, geometry, affine, .. } in &owner.pieces {
                meshes.spend(geometry.size()).map_err(|fault| fault.within(format_args!("node {name:?}")))?;
                owner.shell.0.extend(Geometry::clone(geometry).transformed(*affine).0);
            }
        }
        Ok(())
    }

    pub fn has_outdoors(&self) -> bool {
        !self.buildings.is_empty() || self.objects.iter().any(|object| object.room.is_none())
    }
}

impl Enclosure {
    /// Whether its author has given it a shape. If not, it only names the room that it stands in.
    pub fn is_marked(&self) -> bool {
        !self.pieces.is_empty() || !self.bound.0.is_empty()
    }

    /// Makes its shell its one piece, after the shell has been mended.
    pub fn keep_shell(&mut self) {
        self.pieces.truncate(1);
        for piece in &mut self.pieces {
            (piece.geometry, piece.affine) = (Rc::new(self.shell.clone()), Affine3A::IDENTITY);
            piece.name = format!("{} (shell)", self.name);
        }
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

        // An optimiser moves a node's mesh to an unnamed child, which then goes by the node's name.
        let lent = context.name.take().filter(|_| node.name.as_ref().is_none_or(String::is_empty));
        if lent.is_none() {
            self.read_name(index, name, context);
        }
        if node.mesh.is_none() {
            context.name = lent.clone().or_else(|| node.name.as_deref().map(Rc::from));
        }
        let own = name;
        let name = lent.as_deref().filter(|_| node.mesh.is_some()).unwrap_or(name);
        self.level.markers.extend(self.markers.marker(index, name, context.affine));
        if node.camera.is_some()
            || node.extensions.as_ref().is_some_and(|all| all.khr_lights_punctual.is_some())
        {
            let name = lent.as_deref().unwrap_or(own).into();
            self.level.cameras_and_lamps.push(CameraOrLamp {
                name,
                node,
                affine: context.affine,
                room: context.room,
            });
        }
        if node.mesh.is_none() {
            return Ok(());
        }
        let NodeMesh { geometry, bounds, affines } =
            self.meshes.of_node(node, index, context.affine, self.warnings)?;
        for (instance, affine) in affines.into_iter().enumerate() {
            let Aabb { min, max } = bounds.transformed(affine);
            require!(
                [min, max].iter().all(|corner| corner.abs().cmple(Vec3::splat(MAX_EXTENT)).all()),
                "mesh",
                "reaches from {min} to {max}; keep the level within {MAX_EXTENT} m of the origin, in metres"
            );
            self.place(name, &geometry, (instance, affine), context)?;
        }
        Ok(())
    }

    /// Starts what the ending of a node's name says that it is.
    fn read_name(&mut self, index: usize, name: &str, context: &mut Context) {
        let (level, origin) = (&mut self.level, context.affine.translation.into());
        if let Some(name) = without_ending(name, "-building") {
            (context.building, context.room) = (Some(level.buildings.len()), None);
            (context.prop, context.leaf) = (None, None);
            level.buildings.push(Enclosure { name, ..Enclosure::default() });
        } else if let Some(name) = without_ending(name, "-room") {
            (context.room, context.prop, context.leaf) = (Some(level.rooms.len()), None, None);
            level.rooms.push(Enclosure { name, origin, building: context.building, ..Enclosure::default() });
        } else if let Some(name) = without_ending(name, "-prop") {
            context.prop = Some(name.into());
        } else if without_ending(name, "-door").is_some() {
            context.leaf = Some(level.leaves.len());
            level.leaves.push(Leaf {
                name: name.into(),
                origin,
                pieces: Vec::new(),
                building: context.building,
            });
        } else if without_ending(name, "-portal").is_some() && self.markers.holds_mesh(index) {
            context.portal = level.portals.len();
            level.portals.push((name.into(), Geometry::default()));
        }
    }

    fn place(
        &mut self,
        name: &str,
        geometry: &Rc<Geometry>,
        (instance, affine): (usize, Affine3A),
        context: &Context,
    ) -> Result<(), Invalid> {
        let level = &mut self.level;
        let mut copy =
            || self.meshes.spend(geometry.size()).map(|()| Geometry::clone(geometry).transformed(affine));
        if without_ending(name, "-portal").is_some() {
            match instance {
                0 => level.portals[context.portal].1.0.extend(copy()?.0),
                _ => level.portals.push((name.into(), copy()?)),
            }
        } else if without_ending(name, "-bound").is_some() {
            match context.room {
                Some(room) => level.rooms[room].bound.0.extend(copy()?.0),
                None => self
                    .warnings
                    .add(format_args!("node {name:?}"), "is skipped; put a bound beneath its room"),
            }
        } else if !geometry.0.is_empty() {
            if instance == 0
                && context.prop.is_none()
                && context.leaf.is_none()
                && without_ending(name, "-room").is_none()
                && let Some(mended) = mended_name(name, geometry)
            {
                let fault = format_args!(
                    "is drawn, and is no portal; name it {mended:?} if it is an opening, or else end its name with -prop"
                );
                self.warnings.add(format_args!("node {name:?}"), fault);
            }
            let piece = Placed {
                name: context.prop.as_deref().unwrap_or(name).into(),
                geometry: Rc::clone(geometry),
                affine,
                room: context.room,
                is_prop: context.prop.is_some(),
                number: self.placed,
            };
            self.placed += 1;
            match context.leaf {
                // Each instance of a leaf is a door of its own.
                Some(leaf) if instance > 0 => {
                    let (origin, Leaf { name, building, .. }) =
                        (affine.translation.into(), &level.leaves[leaf]);
                    level.leaves.push(Leaf {
                        name: name.clone(),
                        origin,
                        pieces: vec![piece],
                        building: *building,
                    });
                }
                Some(leaf) => level.leaves[leaf].pieces.push(piece),
                None => level.add(piece, context.building),
            }
        }
        Ok(())
    }
}
