//! From a world file's block to the builder's description of it.

use std::collections::HashMap;
use std::fmt::Display;

use glam::{Quat, Vec3};

use super::assets::Assets;
use super::each;
use super::entries::{BlockEntry, BuildingEntry, CellEntry, NodeEntry, ObjectEntry, PortalEntry};
use crate::files::Warnings;
use crate::files::values::{Id, Numbers};
use crate::{
    BackPortal, BlockDesc, BlockId, BuildingDesc, CellDesc, Destination, Invalid, ObjectDesc, Part, Plane,
    PortalDesc, PortalNode, PortalTree, Side, TerrainDesc, Transform,
};

pub fn describe(entry: &BlockEntry, assets: &Assets, warnings: &mut Warnings) -> Result<BlockDesc, Invalid> {
    let reader = BlockReader { id: entry.id.0, assets };
    let block = reader.block(entry).map_err(|fault| fault.within(format_args!("block {}", reader.id)))?;
    warn_of_loose_ends(&block, warnings);
    Ok(block)
}

struct BlockReader<'a> {
    id: BlockId,
    assets: &'a Assets,
}

impl BlockReader<'_> {
    fn block(&self, entry: &BlockEntry) -> Result<BlockDesc, Invalid> {
        let mut block = BlockDesc::new(self.id);
        let ground = entry.terrain_material.map(|index| self.assets.material(index)).transpose();
        let ground = ground.map_err(|fault| fault.within("terrain"))?.unwrap_or_default();
        block.terrain = entry.heights.as_ref().map(|heights| TerrainDesc::new(heights.to_array(), ground));
        for cell in entry.cells.iter().flatten() {
            let number = self.number(cell.id)?;
            let named = |fault: Invalid| fault.within(format_args!("cell {number:04X}"));
            block.cells.push(self.cell(number, cell).map_err(named)?);
        }
        block.buildings = each("building", entry.buildings.iter().flatten(), |entry| self.building(entry))?;
        block.objects = each("object", entry.objects.iter().flatten(), |entry| self.object(entry))?;
        Ok(block)
    }

    fn cell(&self, number: u16, entry: &CellEntry) -> Result<CellDesc, Invalid> {
        let shell = entry.mesh.map(|index| self.assets.mesh(index)).transpose()?;
        let mut cell =
            CellDesc::new(number, shell, each("portal", &entry.portals, |entry| self.portal(entry))?);
        cell.transform = transform(entry.position, entry.rotation);
        cell.visible = self.stab_list(entry.visible.as_deref())?;
        cell.seen_outside = entry.seen_outside;
        Ok(cell)
    }

    fn portal(&self, entry: &PortalEntry) -> Result<PortalDesc, Invalid> {
        let to = entry.to.0.map_or(Ok(Destination::Outside), |id| self.number(id).map(Destination::Cell))?;
        let polygon: Vec<Vec3> = entry.polygon.iter().map(|&point| point.into()).collect();
        let mut portal = PortalDesc::new(polygon, to);
        portal.side = if entry.side.is_some_and(|side| side.0 == 1) { Side::Back } else { Side::Front };
        portal.back = match entry.to_portal {
            Some(index) => u16::try_from(index.0).map_or(BackPortal::None, BackPortal::Index),
            None => BackPortal::Nearest,
        };
        portal.inexact = entry.exact == Some(false);
        portal.boundary = portal.is_on_boundary();
        portal.visible = self.stab_list(entry.visible.as_deref())?;
        Ok(portal)
    }

    fn building(&self, entry: &BuildingEntry) -> Result<BuildingDesc, Invalid> {
        let mut building = BuildingDesc::new(
            transform(entry.position, entry.rotation),
            self.assets.mesh(entry.mesh)?,
            each("portal", &entry.portals, |entry| self.portal(entry))?,
        );
        building.trees = entry.bsp.as_ref().map(|root| {
            let mut tree = PortalTree::new();
            push_node(root, &mut tree);
            vec![tree]
        });
        Ok(building)
    }

    fn object(&self, entry: &ObjectEntry) -> Result<ObjectDesc, Invalid> {
        let part =
            Part::new(self.assets.mesh(entry.mesh)?).with_scale(entry.scale.map_or(Vec3::ONE, |by| by.0));
        let cell = entry.cell.map(|id| self.number(id)).transpose()?;
        Ok(ObjectDesc::new(part, transform(entry.position, entry.rotation), cell))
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

/// Appends a node and all beneath it, and gives its index. The parser bounds the depth.
fn push_node(entry: &NodeEntry, tree: &mut PortalTree) -> u32 {
    let index = tree.len();
    let [x, y, z, d] = entry.plane.to_array();
    let mut node = PortalNode::default();
    node.plane = Plane { normal: Vec3::new(x, y, z), d };
    node.portals = entry.portals.iter().flatten().map(|portal| portal.0 as u16).collect();
    tree.push(node);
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
