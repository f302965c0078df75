//! From a world file's block to the builder's description of it.

use std::collections::HashMap;
use std::fmt::Display;

use framewalk_walk::{
    BackPortal, BlockDesc, BlockId, Branch, BuildingDesc, CellDesc, Destination, DoorDesc, Invalid, LampId,
    MarkerDesc, Model, Names, ObjectDesc, ObjectId, Part, PartitionNode, Plane, PortalDesc, PortalId,
    PortalNode, PortalTree, Shape, Side, Sphere, TerrainDesc, Transform, require,
};
use glam::{Quat, Vec3};

use super::assets::Assets;
use super::each;
use super::entries::*;
use crate::files::Warnings;
use crate::files::values::{Id, Numbers};

pub fn describe(entry: &BlockEntry, assets: &Assets, warnings: &mut Warnings) -> Result<BlockDesc, Invalid> {
    let reader = BlockReader { id: entry.id.0, assets };
    let block = reader.block(entry).map_err(|fault| fault.within(format_args!("block {}", reader.id)))?;
    warn_of_loose_ends(&block, warnings);
    Ok(block)
}

/// Adds the names that `entry` gives, once it has been described as `block`.
pub fn take_names(entry: &BlockEntry, block: &BlockDesc, names: &mut Names) {
    let id = block.id;
    let mut of_portals = |portals: &[PortalEntry], id: &dyn Fn(u16) -> PortalId| {
        names.portals.extend(
            (0..=u16::MAX).zip(portals).filter_map(|(index, portal)| Some((id(index), portal.name.clone()?))),
        );
    };
    for (own, cell) in entry.cells.iter().flatten().zip(block.cells.iter().map(|cell| id.cell(cell.number))) {
        of_portals(&own.portals, &|index| PortalId::Cell { cell, index });
        names.cells.extend(own.name.clone().map(|name| (cell, name)));
    }
    for (building, own) in (0..).zip(entry.buildings.iter().flatten()) {
        of_portals(&own.portals, &|index| PortalId::Building { block: id, building, index });
        names.buildings.extend(own.name.clone().map(|name| ((id, building), name)));
    }
    for (index, own) in (0..).zip(entry.objects.iter().flatten()) {
        names.objects.extend(own.name.clone().map(|name| (ObjectId::Static { block: id, index }, name)));
    }
    for (index, own) in (0..).zip(entry.lights.iter().flatten()) {
        names.lamps.extend(own.name.clone().map(|name| (LampId::Static { block: id, index }, name)));
    }
}

struct BlockReader<'a> {
    id: BlockId,
    assets: &'a Assets,
}

impl BlockReader<'_> {
    fn block(&self, entry: &BlockEntry) -> Result<BlockDesc, Invalid> {
        let mut block = BlockDesc::new(self.id);
        block.terrain = self.terrain(entry).map_err(|fault| fault.within("terrain"))?;
        for cell in entry.cells.iter().flatten() {
            let number = self.number(cell.id)?;
            let named = |fault: Invalid| fault.within(format_args!("cell {number:04X}"));
            block.cells.push(self.cell(number, cell).map_err(named)?);
        }
        block.buildings = each("building", entry.buildings.iter().flatten(), |entry| self.building(entry))?;
        block.objects = each("object", entry.objects.iter().flatten(), |entry| self.object(entry))?;
        block.lights =
            each("light", entry.lights.iter().flatten(), |entry| entry.light(|id| self.number(id)))?;
        block.markers.extend(entry.markers.iter().flatten().map(|entry| {
            let mut marker = MarkerDesc::new(&entry.name, transform(entry.position, entry.rotation));
            marker.extras = entry.extras.as_ref().map(ToString::to_string);
            marker
        }));
        block.partition = each("partition node", entry.partition.iter().flatten(), |entry| {
            Ok(PartitionNode::new(plane(entry.0), [self.branch(entry.1)?, self.branch(entry.2)?]))
        })?;
        Ok(block)
    }

    fn branch(&self, entry: BranchEntry) -> Result<Branch, Invalid> {
        match entry {
            BranchEntry::Node(index) => Ok(Branch::Node(index.0 as u32)),
            BranchEntry::Open(space) => self.destination(space).map(Branch::Open),
            BranchEntry::Solid(name) => self.destination(name.0).map(Branch::Solid),
        }
    }

    fn destination(&self, target: Target) -> Result<Destination, Invalid> {
        target.0.map_or(Ok(Destination::Outside), |id| self.number(id).map(Destination::Cell))
    }

    fn door(&self, entry: &DoorEntry) -> Result<Box<DoorDesc>, Invalid> {
        let mut door = DoorDesc::default();
        door.axis = entry.axis.map_or(door.axis, Vec3::from);
        door.angle = entry.angle.unwrap_or_default().0;
        door.open_angle = entry.open_angle.map_or(door.open_angle, |angle| angle.0);
        door.see_through = entry.see_through.unwrap_or(false);
        for &(cell, index) in entry.portals.iter().flatten() {
            door.portals.push((self.number(cell)?, index.0 as u16));
        }
        Ok(Box::new(door))
    }

    fn terrain(&self, entry: &BlockEntry) -> Result<Option<TerrainDesc>, Invalid> {
        let ground = entry.terrain_material.map(|index| self.assets.material(index)).transpose()?;
        let Some(heights) = &entry.heights else { return Ok(None) };
        let mut terrain = TerrainDesc::new(heights.to_array(), ground.unwrap_or_default());
        terrain.texture_repeats = entry.texture_repeats.map_or(1, |repeats| repeats.0 as u16);
        if let Some(indices) = &entry.vertex_materials {
            let mut used = indices.0.to_vec();
            used.sort_by_key(|index| index.0);
            used.dedup_by_key(|index| index.0);
            terrain.materials =
                used.iter().map(|&index| self.assets.material(index)).collect::<Result<_, _>>()?;
            terrain.vertex_materials =
                indices.0.map(|own| used.partition_point(|index| index.0 < own.0) as u8);
        }
        Ok(Some(terrain))
    }

    fn cell(&self, number: u16, entry: &CellEntry) -> Result<CellDesc, Invalid> {
        let shell = entry.mesh.map(|index| self.assets.mesh(index)).transpose()?;
        let mut cell =
            CellDesc::new(number, shell, each("portal", &entry.portals, |entry| self.portal(entry))?);
        cell.transform = transform(entry.position, entry.rotation);
        cell.visible = self.stab_list(entry.visible.as_deref())?;
        cell.seen_outside = entry.seen_outside;
        cell.volume = entry.volume.as_ref().map(|planes| planes.iter().copied().map(plane).collect());
        Ok(cell)
    }

    fn portal(&self, entry: &PortalEntry) -> Result<PortalDesc, Invalid> {
        let to = self.destination(entry.to)?;
        let polygon: Vec<Vec3> = entry.polygon.iter().map(|&point| point.into()).collect();
        let mut portal = PortalDesc::new(polygon, to);
        portal.side = if entry.side.is_some_and(|side| side.0 == 1) { Side::Back } else { Side::Front };
        portal.back = match entry.to_portal {
            Some(index) => u16::try_from(index.0).map_or(BackPortal::None, BackPortal::Index),
            None => BackPortal::Nearest,
        };
        portal.inexact = entry.exact == Some(false);
        portal.boundary = entry.boundary.unwrap_or_else(|| portal.is_on_boundary());
        portal.closed = entry.closed.unwrap_or(false);
        portal.visible = self.stab_list(entry.visible.as_deref())?;
        Ok(portal)
    }

    fn building(&self, entry: &BuildingEntry) -> Result<BuildingDesc, Invalid> {
        let mut building = BuildingDesc::new(
            transform(entry.position, entry.rotation),
            self.assets.mesh(entry.mesh)?,
            each("portal", &entry.portals, |entry| self.portal(entry))?,
        );
        require!(
            entry.bsp.is_none() || entry.trees.is_none(),
            "bsp",
            "is given with trees; keep one of the two"
        );
        let nested = entry.bsp.as_ref().map(|root| {
            let mut tree = PortalTree::new();
            push_node(root, &mut tree);
            vec![tree]
        });
        let listed = |tree: &Vec<ListedNodeEntry>| tree.iter().map(listed_node).collect();
        building.trees = nested.or_else(|| Some(entry.trees.as_ref()?.iter().map(listed).collect()));
        Ok(building)
    }

    fn object(&self, entry: &ObjectEntry) -> Result<ObjectDesc, Invalid> {
        let mut model = match (entry.mesh, &entry.parts) {
            (Some(mesh), None) => Model::from(self.part(&PartEntry {
                position: None,
                rotation: None,
                mesh,
                scale: entry.scale,
            })?),
            (None, Some(parts)) if entry.scale.is_none() => {
                Model::new(each("part", parts, |part| self.part(part))?)
            }
            (None, None) => return Err(Invalid::new("mesh", "is missing; add it, or a list of parts")),
            _ => {
                return Err(Invalid::new(
                    "parts",
                    "are given with a mesh or a scale; move those into a part",
                ));
            }
        };
        let sphere = |numbers: &Numbers<4>| {
            let [x, y, z, radius] = numbers.to_array();
            Sphere { center: Vec3::new(x, y, z), radius }
        };
        model.shape = match entry.spheres.as_deref() {
            None => Shape::PartBoxes,
            Some([]) => Shape::HomeCell,
            Some(spheres) => Shape::Spheres(spheres.iter().map(sphere).collect()),
        };
        model.passable = entry.passable.unwrap_or(false);
        let cell = entry.cell.map(|id| self.number(id)).transpose()?;
        let mut object = ObjectDesc::new(model, transform(entry.position, entry.rotation), cell);
        object.door = entry.door.as_ref().map(|door| self.door(door)).transpose()?;
        Ok(object)
    }

    fn part(&self, entry: &PartEntry) -> Result<Part, Invalid> {
        let part =
            Part::new(self.assets.mesh(entry.mesh)?).with_scale(entry.scale.map_or(Vec3::ONE, |by| by.0));
        Ok(part.with_transform(transform(entry.position, entry.rotation)))
    }

    fn stab_list(&self, ids: Option<&[Id]>) -> Result<Option<Vec<u16>>, Invalid> {
        ids.map(|ids| ids.iter().map(|&id| self.number(id)).collect()).transpose()
    }

    /// The number of one of this block's cells.
    fn number(&self, id: Id) -> Result<u16, Invalid> {
        match id {
            Id::Short(number) => Ok(number),
            Id::Full(cell) if cell.block() == self.id => Ok(cell.number()),
            Id::Full(cell) => Err(Invalid::new(
                format_args!("cell {cell}"),
                "is in another block; keep cells that portals join in one block",
            )),
        }
    }
}

fn transform(position: Option<Numbers<3>>, rotation: Option<Numbers<4>>) -> Transform {
    Transform {
        position: position.map_or(Vec3::ZERO, Vec3::from),
        rotation: rotation.map_or(Quat::IDENTITY, |xyzw| Quat::from_array(xyzw.to_array())),
    }
}

fn plane(numbers: Numbers<4>) -> Plane {
    let [x, y, z, d] = numbers.to_array();
    Plane { normal: Vec3::new(x, y, z), d }
}

fn listed_node(entry: &ListedNodeEntry) -> PortalNode {
    let mut node = PortalNode::default();
    node.plane = plane(entry.plane);
    node.portals = entry.portals.iter().flatten().map(|portal| portal.0 as u16).collect();
    [node.positive, node.negative] = [entry.pos, entry.neg].map(|child| Some(child?.0 as u32));
    node
}

/// Appends a node and all beneath it, and gives its index. The parser bounds the depth.
fn push_node(entry: &NodeEntry, tree: &mut PortalTree) -> u32 {
    let index = tree.len();
    tree.push(listed_node(&ListedNodeEntry {
        plane: entry.plane,
        portals: entry.portals.clone(),
        pos: None,
        neg: None,
    }));
    tree[index].positive = entry.pos.as_ref().map(|child| push_node(child, tree));
    tree[index].negative = entry.neg.as_ref().map(|child| push_node(child, tree));
    index as u32
}

/// Warns of the references to nothing that the builder lets pass, since levels cut from larger ones have them.
fn warn_of_loose_ends(block: &BlockDesc, warnings: &mut Warnings) {
    let portal_counts: HashMap<_, _> =
        block.cells.iter().map(|cell| (cell.number, cell.portals.len())).collect();
    let mut check = |owner: &dyn Display, portals: &[PortalDesc], visible: Option<&Vec<u16>>| {
        let mut warn = |item: &dyn Display, fault: &dyn Display| {
            warnings.add(format_args!("block {}, {owner}, {item}", block.id), fault);
        };
        let lacked = |number: u16| format!("the block has no cell {number:04X}, so nothing is seen there");
        for (index, portal) in portals.iter().enumerate() {
            let Destination::Cell(to) = portal.to else { continue };
            let item = format_args!("portal {index}");
            match (portal_counts.get(&to), portal.back) {
                (None, _) => warn(&item, &lacked(to)),
                (Some(&count), BackPortal::Index(back)) if usize::from(back) >= count => warn(
                    &item,
                    &format_args!("to_portal {back} counts as none, since cell {to:04X} has {count} portals"),
                ),
                _ => {}
            }
        }
        let listed = portals.iter().filter_map(|portal| portal.visible.as_ref()).chain(visible).flatten();
        for &number in listed.filter(|number| !portal_counts.contains_key(number)) {
            warn(&"visible", &lacked(number));
        }
    };
    for cell in &block.cells {
        check(&format_args!("cell {:04X}", cell.number), &cell.portals, cell.visible.as_ref());
    }
    for (index, building) in block.buildings.iter().enumerate() {
        check(&format_args!("building {index}"), &building.portals, None);
    }
}
