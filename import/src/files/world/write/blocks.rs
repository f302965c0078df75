//! From the description of a block to its entry in a world file. What has its default value is left out.

use framewalk_walk::{
    BackPortal, BlockDesc, BlockId, Branch, BuildingDesc, CellDesc, CellId, Destination, LampId, MarkerDesc,
    Names, ObjectDesc, ObjectId, Part, Plane, PortalDesc, PortalId, PortalNode, Shape, Side, Transform,
};
use glam::{Quat, Vec3};

use super::assets::{AssetWriter, listed};
use crate::files::values::{Id, Numbers, Real, Whole};
use crate::files::world::entries::*;

pub struct BlockWriter<'a> {
    pub assets: &'a mut AssetWriter,
    pub names: &'a Names,
}

impl BlockWriter<'_> {
    pub fn block(&mut self, block: &BlockDesc) -> BlockEntry {
        let (id, terrain) = (block.id, block.terrain.as_ref());
        let grounds: Vec<_> = terrain
            .iter()
            .flat_map(|terrain| &terrain.materials)
            .map(|ground| self.assets.material(ground))
            .collect();
        let mixed = terrain.filter(|_| grounds.len() > 1);
        BlockEntry {
            id: BlockName(id),
            heights: terrain.map(|terrain| Box::new(Numbers::of(terrain.heights))),
            terrain_material: grounds.first().copied(),
            vertex_materials: mixed.map(|terrain| {
                Box::new(Numbers(terrain.vertex_materials.map(|own| grounds[usize::from(own)])))
            }),
            texture_repeats: terrain
                .filter(|terrain| terrain.texture_repeats != 1)
                .map(|terrain| Whole(terrain.texture_repeats.into())),
            cells: listed(block.cells.iter().map(|cell| self.cell(id.cell(cell.number), cell))),
            buildings: listed(
                (0..).zip(&block.buildings).map(|(index, building)| self.building(id, index, building)),
            ),
            objects: listed(
                (0..)
                    .zip(&block.objects)
                    .map(|(index, object)| self.object(ObjectId::Static { block: id, index }, object)),
            ),
            markers: listed(block.markers.iter().map(marker)),
            partition: listed(
                block.partition.iter().map(|node| {
                    PartitionEntry(plane(node.plane), branch(node.sides[0]), branch(node.sides[1]))
                }),
            ),
            lights: listed((0..).zip(&block.lights).map(|(index, light)| {
                LightEntry::of(light, self.names.lamps.get(&LampId::Static { block: id, index }).cloned())
            })),
        }
    }

    fn cell(&mut self, id: CellId, cell: &CellDesc) -> CellEntry {
        let (position, rotation) = frame(cell.transform);
        CellEntry {
            id: Id::Short(cell.number),
            name: self.names.cells.get(&id).cloned(),
            position,
            rotation,
            mesh: cell.shell.as_ref().map(|shell| self.assets.mesh(shell)),
            visible: stab_list(cell.visible.as_deref()),
            seen_outside: cell.seen_outside,
            volume: cell.volume.as_ref().map(|planes| planes.iter().map(|&own| plane(own)).collect()),
            portals: self.portals(&cell.portals, |index| PortalId::Cell { cell: id, index }),
        }
    }

    fn portals(&self, portals: &[PortalDesc], id: impl Fn(u16) -> PortalId) -> Vec<PortalEntry> {
        let entries = (0..).zip(portals).map(|(index, portal)| PortalEntry {
            name: self.names.portals.get(&id(index)).cloned(),
            polygon: portal.polygon.iter().map(|&point| point.into()).collect(),
            to: target(portal.to),
            side: (portal.side == Side::Back).then_some(Whole(1)),
            to_portal: match portal.back {
                BackPortal::Nearest => None,
                BackPortal::Index(index) => Some(Whole(index.into())),
                BackPortal::None => Some(Whole(-1)),
            },
            exact: portal.inexact.then_some(false),
            boundary: (portal.boundary != portal.is_on_boundary()).then_some(portal.boundary),
            closed: portal.closed.then_some(true),
            visible: stab_list(portal.visible.as_deref()),
        });
        entries.collect()
    }

    fn building(&mut self, block: BlockId, number: u32, building: &BuildingDesc) -> BuildingEntry {
        let (position, rotation) = frame(building.transform);
        let node = |node: &PortalNode| ListedNodeEntry {
            plane: plane(node.plane),
            portals: listed(node.portals.iter().map(|&portal| Whole(portal.into()))),
            pos: node.positive.map(|child| Whole(child.into())),
            neg: node.negative.map(|child| Whole(child.into())),
        };
        BuildingEntry {
            name: self.names.buildings.get(&(block, number)).cloned(),
            position,
            rotation,
            mesh: self.assets.mesh(&building.shell),
            portals: self.portals(&building.portals, |index| PortalId::Building {
                block,
                building: number,
                index,
            }),
            bsp: None,
            trees: building
                .trees
                .as_ref()
                .map(|trees| trees.iter().map(|tree| tree.iter().map(node).collect()).collect()),
        }
    }

    fn object(
        &mut self,
        id: ObjectId,
        ObjectDesc { model, transform, cell, door, .. }: &ObjectDesc,
    ) -> ObjectEntry {
        let (position, rotation) = frame(*transform);
        let mut parts: Vec<_> = model.parts.iter().map(|part| self.part(part)).collect();
        let is_plain = matches!(&model.parts[..], [only] if only.transform == Transform::IDENTITY);
        let only = parts.pop_if(|_| is_plain);
        ObjectEntry {
            name: self.names.objects.get(&id).cloned(),
            position,
            rotation,
            mesh: only.as_ref().map(|only| only.mesh),
            scale: only.and_then(|only| only.scale),
            cell: cell.map(Id::Short),
            spheres: match &model.shape {
                Shape::Spheres(spheres) => Some(
                    spheres.iter().map(|own| Numbers::of(own.center.extend(own.radius).into())).collect(),
                ),
                Shape::HomeCell => Some(Vec::new()),
                _ => None,
            },
            passable: model.passable.then_some(true),
            parts: (!is_plain).then_some(parts),
            door: door.as_ref().map(|door| DoorEntry {
                axis: Some(door.axis.into()),
                angle: Some(Real(door.angle)),
                open_angle: Some(Real(door.open_angle)),
                portals: listed(
                    door.portals.iter().map(|&(cell, index)| (Id::Short(cell), Whole(index.into()))),
                ),
                see_through: door.see_through.then_some(true),
            }),
        }
    }

    fn part(&mut self, part: &Part) -> PartEntry {
        let (position, rotation) = frame(part.transform);
        let scale = (part.scale != Vec3::ONE).then_some(Scale(part.scale));
        PartEntry { position, rotation, mesh: self.assets.mesh(&part.mesh), scale }
    }
}

fn target(space: Destination) -> Target {
    Target(match space {
        Destination::Outside => None,
        Destination::Cell(number) => Some(Id::Short(number)),
    })
}

fn branch(branch: Branch) -> BranchEntry {
    match branch {
        Branch::Node(index) => BranchEntry::Node(Whole(index.into())),
        Branch::Open(space) => BranchEntry::Open(target(space)),
        Branch::Solid(space) => BranchEntry::Solid(SolidName(target(space))),
    }
}

/// Extras that are not JSON are written as a string.
fn marker(marker: &MarkerDesc) -> MarkerEntry {
    let (position, rotation) = frame(marker.transform);
    let extras =
        marker.extras.as_deref().map(|text| serde_json::from_str(text).unwrap_or_else(|_| text.into()));
    MarkerEntry { name: marker.name.clone(), position, rotation, extras }
}

fn frame(Transform { position, rotation }: Transform) -> (Option<Numbers<3>>, Option<Numbers<4>>) {
    (
        (position != Vec3::ZERO).then(|| position.into()),
        (rotation != Quat::IDENTITY).then(|| Numbers::of(rotation.into())),
    )
}

fn plane(plane: Plane) -> Numbers<4> {
    Numbers::of(plane.normal.extend(plane.d).into())
}

fn stab_list(numbers: Option<&[u16]>) -> Option<Vec<Id>> {
    numbers.map(|numbers| numbers.iter().copied().map(Id::Short).collect())
}
