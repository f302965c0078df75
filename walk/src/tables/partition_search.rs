//! The rooms of [partitions](crate::block::Partition) that something is in.
//!
//! A piece that stands still is in the spaces that its triangles touch, so a wall is in those on both its sides, and
//! the ground in few. All else goes by its boxes. The insides of solids list nothing, since an eye there sees all.

use glam::{Affine3A, Vec3};
use smallvec::SmallVec;

use super::listing::blocks_in;
use super::oriented_box::OrientedBox;
use super::{Block, Identity, ListId, Object, PartFlags, Tables};
use crate::block::{Leaf, ON_PLANE, RELIEF, Target};
use crate::{
    Aabb, BlockId, CellId, CellIndex, Destination, Landcell, Location, Mesh, PortalIndex, Transform,
    Viewpoint,
};

/// A triangle that is farther than this from all of a block's rooms, in metres, is outdoors.
const WALL_REACH: f32 = 2.0;

/// Where something is, as far as partitions say.
#[derive(Default, PartialEq)]
pub(super) struct Touched {
    pub rooms: SmallVec<[ListId; 4]>,
    /// Whether some of it is in no room and no solid of a partition. It is false if no partition is near.
    pub is_outdoors: bool,
}

impl Touched {
    fn add(&mut self, holder: &Block, cell: CellIndex) {
        let list = ListId::of_room(holder.id(), cell);
        if let Err(row) = self.rooms.binary_search(&list) {
            self.rooms.insert(row, list);
        }
    }

    /// Adds a box in the space of `block`, or else the mesh that it holds. `home` is the room of its object.
    pub fn add_part(
        &mut self,
        tables: &Tables,
        (block, home): (BlockId, Option<CellId>),
        part: &OrientedBox,
        mesh: Option<(&Mesh, Affine3A)>,
    ) {
        let (mut has_partition, mut is_enclosed) = (false, false);
        for holder in tables.partitions_near(block, home.map(CellId::block), part.hull()) {
            let (cells, offset) = (&holder.built.cells, block.offset_from(holder.id()));
            let mut is_outdoors = false;
            let mesh = mesh.map(|(mesh, affine)| (mesh, Affine3A::from_translation(offset) * affine));
            visit_leaves(holder, &part.shifted(offset), mesh, |leaf| match leaf.space {
                _ if leaf.is_solid => {}
                Destination::Outside => is_outdoors = true,
                Destination::Cell(number) => {
                    cells.index_of(number).into_iter().for_each(|cell| self.add(holder, cell))
                }
            });
            (has_partition, is_enclosed) = (true, is_enclosed || !is_outdoors);
        }
        self.is_outdoors |= has_partition && !is_enclosed;
    }

    /// Where the parts of a placed object are. The leaf of a door is on both sides of its portals, even when shut.
    pub fn by_object(tables: &Tables, object: &Object, home: Location) -> Self {
        let (mut touched, parts) = (Self::default(), &tables.parts);
        let room = parts.home[object.parts.range()].first().copied().flatten();
        for row in object.parts.range().filter(|_| tables.blocks.have_partitions()) {
            let (lod, placement) = (&parts.lod[row], parts.placement[row]);
            let fixed =
                lod.mesh_ref.filter(|mesh| mesh.ladder.is_none() && !lod.flags.has(PartFlags::MOVING));
            let mesh =
                fixed.and_then(|mesh| tables.assets.mesh(mesh.mesh)).filter(|mesh| mesh.host().is_none());
            let mesh = mesh.map(|mesh| (mesh, placement.transform.to_affine(placement.scale)));
            touched.add_part(tables, (home.block(), room), &parts.oriented_box(row), mesh);
        }
        touched.is_outdoors &= room.is_some_and(|room| tables.is_partitioned(room));
        if let Identity::Static(block, index) = object.identity
            && let Some(holder) = tables.blocks.get(block)
            && let Some((_, door)) = holder.built.door(index)
        {
            let built = &holder.built;
            for (&(owner, _), portal) in door.portals.iter().zip(door.portal_rows(&built.cells)) {
                built.cells.index_of(owner).into_iter().for_each(|cell| touched.add(holder, cell));
                match built.portals.link[portal.index()].to {
                    Target::Cell(cell) => touched.add(holder, cell),
                    Target::Outside => touched.is_outdoors = true,
                    Target::Missing(_) => {}
                }
            }
        }
        touched
    }
}

/// Visits the leaves of a block's partition that a box in its space touches, or else the mesh in that box.
fn visit_leaves(
    holder: &Block,
    part: &OrientedBox,
    mesh: Option<(&Mesh, Affine3A)>,
    mut visit: impl FnMut(Leaf),
) {
    let cells = &holder.built.cells;
    // Most things are well inside one space, and a few plane tests say so.
    let mut only = None;
    let is_in_one = cells.partition.all_near(
        |plane| part.reach(plane) + RELIEF,
        |leaf| leaf.is_solid || *only.get_or_insert(leaf) == leaf,
    );
    if is_in_one {
        return only.into_iter().for_each(visit);
    }
    if let Some((mesh, affine)) = mesh {
        let rooms = Aabb { min: cells.hull().min - WALL_REACH, max: cells.hull().max + WALL_REACH };
        let mut left = mesh.indices().len() / 3;
        for (corners, _) in mesh.triangles_meeting(rooms.transformed(affine.inverse())) {
            cells.partition.visit_beside(corners.map(|corner| affine.transform_point3(corner)), &mut visit);
            left = left.saturating_sub(1);
        }
        if left > 0 {
            visit(Leaf::OUTDOORS);
        }
        return;
    }
    // What rests on a floor of no thickness is not in the room below.
    part.faces(2.0 * ON_PLANE).iter().for_each(|face| cells.partition.visit_touched(face, &mut visit));
    let hull = part.hull();
    for cell in cells.meeting(hull).filter(|cell| cells.is_partitioned[cell.index()]) {
        let center = cells.bounds[cell.index()].center();
        let is_swallowed = cells.portals_of(cell).next().map_or(part.contains(center), |portal| {
            part.contains(holder.built.portals.placed_polygon(portal)[0])
        });
        if is_swallowed {
            visit(Leaf { space: Destination::Cell(cells.number[cell.index()]), is_solid: false });
        }
    }
}

impl Tables {
    /// Whether a room is present, and has its shape from its block's partition.
    pub fn is_partitioned(&self, cell: CellId) -> bool {
        self.interior(cell).is_some_and(|(block, cell)| block.built.cells.is_partitioned[cell.index()])
    }

    /// The blocks whose partitions may have rooms in a box of `block`'s space: those round it, and for the sake of a
    /// dungeon, which may extend much farther, `block` and `home`.
    fn partitions_near(
        &self,
        block: BlockId,
        home: Option<BlockId>,
        hull: Aabb,
    ) -> impl Iterator<Item = &Block> {
        let [min, max] = [hull.min, hull.max].map(|corner| Landcell::under(block, corner).block_xy());
        let is_far = move |id: &BlockId| id.xy().clamp(min - 1, max + 1) != id.xy();
        let far = home.filter(|&home| home != block).into_iter().chain([block]).filter(is_far);
        let all = blocks_in([min - 1, max + 1]).chain(far).take_while(|_| self.blocks.have_partitions());
        all.filter_map(|id| self.blocks.get(id)).filter(|holder| !holder.built.cells.partition.is_empty())
    }

    /// The room of a partition that holds a point, whatever cell the location names.
    pub fn partitioned_room_at(&self, location: Location) -> Option<(&Block, CellIndex)> {
        self.partitions_near(location.block(), None, Aabb::around([location.point()])).find_map(|holder| {
            let cells = &holder.built.cells;
            let Destination::Cell(number) = cells.partition.at(location.point_in(holder.id())).space else {
                return None;
            };
            Some((holder, cells.index_of(number)?))
        })
    }

    /// Whether some of the rays of a view start inside a wall of a partition, or beyond one, because the eye is
    /// in the wall or the near plane cuts it. Portals then say nothing of what is seen.
    pub(crate) fn starts_in_wall(&self, view: &Viewpoint) -> bool {
        if !self.blocks.have_partitions() {
            return false;
        }
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|ndc| {
            let (origin, step) = view.ray(ndc.into());
            origin + step * view.near
        });
        let hull = Aabb::around(corners.into_iter().chain([view.eye]));
        self.partitions_near(view.block, None, hull).any(|holder| {
            let (built, offset) = (&holder.built, view.block.offset_from(holder.id()));
            let (cells, own) = (&built.cells, built.cells.partition.at(view.eye + offset));
            let near = OrientedBox::new(hull.moved(offset), Transform::IDENTITY);
            let is_doorway = |other: Destination| {
                let cell_of =
                    |space| if let Destination::Cell(number) = space { cells.index_of(number) } else { None };
                let (room, to) = (cell_of(own.space), cell_of(other).map_or(Target::Outside, Target::Cell));
                // Only a portal on the eye's side counts, since the back of a face leads one way.
                let ways_in = built
                    .buildings
                    .iter()
                    .filter(|_| room.is_none())
                    .flat_map(|building| building.portals.rows().map(PortalIndex));
                room.into_iter().flat_map(|room| cells.portals_of(room)).chain(ways_in).any(|portal| {
                    let (link, polygon) =
                        (built.portals.link[portal.index()], built.portals.placed_polygon(portal));
                    link.to == to
                        && !link.closed
                        && near.touches(polygon, ON_PLANE)
                        && passes_through(polygon, view.eye + offset, corners.map(|corner| corner + offset))
                })
            };
            // Parallel rays owe nothing to the eye. They are flooded from every space that the near plane touches.
            let from_eye = !view.orthographic;
            let mut is_cut = from_eye && own.is_solid;
            cells.partition.visit_touched(&corners.map(|corner| corner + offset), |leaf| {
                is_cut =
                    is_cut || leaf.is_solid || from_eye && leaf.space != own.space && !is_doorway(leaf.space);
            });
            is_cut
        })
    }
}

/// Whether each line from `eye` to a corner that crosses the plane of a polygon does so within the polygon.
fn passes_through(polygon: &[Vec3], eye: Vec3, corners: [Vec3; 4]) -> bool {
    crate::Plane::of_polygon(polygon).is_some_and(|plane| {
        corners.into_iter().all(|corner| {
            let (start, end) = (plane.distance(eye), plane.distance(corner));
            let crossing = || eye.lerp(corner, start / (start - end));
            start * end >= 0.0 || crate::geometry::within_edges(polygon, plane.normal, crossing(), ON_PLANE)
        })
    })
}
