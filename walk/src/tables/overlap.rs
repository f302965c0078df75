//! The search for the cells that list an object under retail rules, which retail calls its shadow cells.

use std::cell::Cell;

use glam::{Affine3A, IVec2, Vec3, ivec2};
use smallvec::SmallVec;

use super::boxes::{Boxes, MovedPart};
use super::listing::Overlap;
use super::partition_search::Touched;
use super::{Block, Identity, ListId, Object, Placement, Tables};
use crate::block::Target;
use crate::geometry::EPSILON;
use crate::{
    Aabb, Billboard, BlockId, CellIndex, LANDCELL_SIZE, Landcell, Location, Plane, PortalIndex, Shape,
    Sphere, Transform,
};

/// A part as the search sees it, in the space of its object's block.
struct PartBox {
    transform: Transform,
    scale: Vec3,
    bounds: Aabb,
    sphere: Sphere,
    is_billboard: bool,
}

impl PartBox {
    /// Its box in a space that sits at `frame` in its block's.
    fn hull_in(&self, frame: Transform) -> Aabb {
        let relative = Transform {
            position: frame.to_local(self.transform.position),
            rotation: frame.rotation.conjugate() * self.transform.rotation,
        };
        self.bounds.transformed(relative.to_affine(self.scale))
    }

    /// Whether both its sphere and its box reach the positive side of a plane in `frame`'s space.
    fn reaches(&self, frame: Transform, plane: Plane) -> bool {
        plane.distance(frame.to_local(self.sphere.center)) >= -(self.sphere.radius + EPSILON)
            && self.hull_in(frame).reach(plane) >= -EPSILON
    }

    fn footprint(&self) -> Aabb {
        let origin = self.transform.position;
        match self.is_billboard {
            true => Aabb { min: origin - self.sphere.radius, max: origin + self.sphere.radius },
            false => self.bounds.transformed(Affine3A::from_scale_rotation_translation(
                self.scale,
                self.transform.rotation,
                origin,
            )),
        }
    }
}

enum Body<'a> {
    Boxes(Boxes<'a, PartBox>),
    Spheres(&'a [Sphere]),
}

struct Search<'a> {
    tables: &'a Tables,
    /// The block whose space the body is in.
    block: BlockId,
    body: Body<'a>,
    found: Overlap,
    has_been_outside: bool,
}

// CPhysicsObj::calc_cross_cells
pub(super) fn find_overlap(tables: &Tables, object: &Object) -> Overlap {
    let Some(home) = object.home else { return Overlap::default() };
    let block = home.block();
    let found = Overlap::watching(block);
    if tables.blocks.get(block).is_none() {
        return found;
    }
    let boxes: SmallVec<[PartBox; 4]>;
    let body = match &object.shape {
        Shape::PartBoxes => {
            boxes =
                object.parts.range().map(|row| part_box(tables, row, tables.parts.placement[row])).collect();
            Body::Boxes(Boxes::All(&boxes))
        }
        Shape::Spheres(spheres) => Body::Spheres(spheres),
        Shape::HomeCell => Body::Spheres(&[]),
    };
    let mut search = Search { tables, block, body, found, has_been_outside: false };
    let indoors = tables.room_of(home);
    let room = indoors.and_then(|cell| tables.interior(cell));
    match (indoors, room, &object.shape) {
        (_, Some((holder, cell)), _) => search.add_interior(holder, cell),
        (Some(_), None, _) => {}
        (None, _, Shape::Spheres(_)) => search.add_outside_cells(),
        (None, ..) => search.add_home_landcell(home),
    }
    if object.shape != Shape::HomeCell {
        let touched = Touched::by_object(tables, object, home);
        touched.rooms.iter().for_each(|&room| search.found.add(room));
        if touched.is_outdoors {
            search.add_outside_cells();
        }
        search.spread();
    }
    if let (Shape::Spheres(_), Identity::Static(..), Some((holder, cell))) =
        (&object.shape, object.identity, room)
    {
        search.keep_stab_list(holder, cell);
    }
    search.found
}

/// Whether an object's cells may have changed now that the part in `row` has left `before`.
pub(super) fn is_changed_by(tables: &Tables, object: &Object, row: usize, before: Placement) -> bool {
    let Some(home) = object.home else { return false };
    if object.shape != Shape::PartBoxes || object.leader.is_some() {
        return false;
    }
    if tables.blocks.have_partitions() {
        return true;
    }
    let box_of = |row| part_box(tables, row, tables.parts.placement[row]);
    let moved = MovedPart {
        before: part_box(tables, row, before),
        after: box_of(row),
        row,
        rows: object.parts.range(),
        box_of: &box_of,
        is_searched: &|_| true,
        matters: Cell::new(false),
    };
    moved.check_landcells(home.block(), PartBox::footprint);
    if object.overlap.has_portals {
        let mut found = Overlap::default();
        found.lists.extend_from_slice(object.lists());
        let body = Body::Boxes(Boxes::Moved(&moved));
        Search { tables, block: home.block(), body, found, has_been_outside: false }.spread();
    }
    // The origin of the first part counts toward the landcells too.
    let under_origin = |part: &PartBox| Landcell::under(home.block(), part.transform.position);
    moved.matters.get()
        || (row == moved.rows.start && under_origin(&moved.before) != under_origin(&moved.after))
}

fn part_box(tables: &Tables, row: usize, placement: Placement) -> PartBox {
    let mesh_ref = tables.parts.lod[row].mesh_ref.expect("each part of an object has a mesh");
    let mesh = tables.assets.mesh(mesh_ref.mesh).expect("a part retains its mesh");
    PartBox {
        transform: placement.transform,
        scale: placement.scale,
        bounds: mesh.bounds(),
        sphere: mesh.sphere().placed(placement.transform, placement.scale),
        is_billboard: mesh_ref
            .ladder
            .is_some_and(|ladder| tables.assets.levels[ladder.index()][0].billboard != Billboard::None),
    }
}

impl Search<'_> {
    /// Lets each cell in turn, new ones included, add more.
    // CObjCell::find_cell_list, CPhysicsObj::find_bbox_cell_list
    fn spread(&mut self) {
        let mut next = 0;
        while let Some(&list) = self.found.lists.get(next) {
            next += 1;
            let Some(holder) = self.tables.blocks.get(list.block) else { continue };
            match list.cell() {
                Some(cell) => self.cross_portals(holder, cell),
                None => {
                    self.add_outside_cells();
                    self.enter_buildings(Landcell(
                        list.block.xy() * 8 + ivec2(list.row as i32 / 8, list.row as i32 % 8),
                    ));
                }
            }
        }
    }

    // CEnvCell::find_transit_cells
    fn cross_portals(&mut self, holder: &Block, cell: CellIndex) {
        let (cells, portals) = (&holder.built.cells, &holder.built.portals);
        let frame = self.in_own_block(holder, cells.transform[cell.index()]);
        let mut leaves = false;
        for portal in cells.portals_of(cell) {
            let to = portals.link[portal.index()].to;
            let passes = match &self.body {
                Body::Spheres(spheres) if to == Target::Outside => {
                    let plane = portals.plane[portal.index()];
                    spheres.iter().any(|sphere| {
                        plane.distance(frame.to_local(sphere.center)).abs() < sphere.radius + EPSILON
                    })
                }
                Body::Boxes(parts) if to == Target::Outside => {
                    parts.any(|part| part.reaches(frame, portals.facing_plane(portal).flipped()))
                }
                _ => false,
            };
            leaves |= passes;
            self.try_portal(holder, frame, portal);
        }
        if leaves {
            self.add_outside_cells();
        }
    }

    // CBuildingObj::find_building_transit_cells
    fn enter_buildings(&mut self, landcell: Landcell) {
        for (holder, doorway) in self.tables.blocks.doorways_at(landcell) {
            if holder.built.portals.link[doorway.portal.index()].back.is_some() {
                let frame =
                    self.in_own_block(holder, holder.built.buildings[doorway.building as usize].transform);
                self.try_portal(holder, frame, doorway.portal);
            }
        }
    }

    /// Adds the cell behind a portal whose owner sits at `frame`, if the body reaches into it.
    fn try_portal(&mut self, holder: &Block, frame: Transform, portal: PortalIndex) {
        self.found.has_portals = true;
        let (cells, portals) = (&holder.built.cells, &holder.built.portals);
        let Target::Cell(next) = portals.link[portal.index()].to else { return };
        let (volume, next_frame) =
            (&cells.volume[next.index()], self.in_own_block(holder, cells.transform[next.index()]));
        let beyond = portals.facing_plane(portal).flipped();
        let touches = match &self.body {
            Body::Spheres(spheres) => spheres.iter().any(|sphere| {
                volume.touches_sphere(Sphere { center: next_frame.to_local(sphere.center), ..*sphere })
            }),
            Body::Boxes(parts) => {
                parts.any(|part| part.reaches(frame, beyond) && volume.touches_box(part.hull_in(next_frame)))
            }
        };
        if touches {
            self.add_interior(holder, next);
        }
    }

    // CLandCell::add_all_outside_cells
    fn add_outside_cells(&mut self) {
        if std::mem::replace(&mut self.has_been_outside, true) {
            return;
        }
        match &self.body {
            Body::Boxes(Boxes::Moved(_)) => {}
            Body::Boxes(Boxes::All(parts)) => {
                let corners = parts.iter().map(PartBox::footprint).flat_map(|hull| [hull.min, hull.max]);
                let Some(first) = parts.first() else { return };
                let hull = Aabb::around(corners.chain([first.transform.position]));
                let [min, max] = [hull.min, hull.max].map(|corner| Landcell::under(self.block, corner).0);
                // The rectangle names no landcell twice, so only what was found before it can be a duplicate.
                let known = self.found.lists.len();
                (min.x..=max.x).for_each(|x| {
                    (min.y..=max.y).for_each(|y| self.add_landcell(Landcell(ivec2(x, y)), known))
                });
            }
            &Body::Spheres(spheres) => spheres.iter().for_each(|&sphere| self.add_landcells_of(sphere)),
        }
    }

    fn add_landcells_of(&mut self, Sphere { center, radius }: Sphere) {
        let under = Landcell::under(self.block, center);
        let within = center.truncate() - (under.0 - self.block.xy() * 8).as_vec2() * LANDCELL_SIZE;
        let steps = |at: f32| {
            let reaches = move |&step: &i32| if step > 0 { at > LANDCELL_SIZE - radius } else { at < radius };
            [1, -1].into_iter().filter(reaches)
        };
        let columns =
            steps(within.x).flat_map(|x| [0].into_iter().chain(steps(within.y)).map(move |y| ivec2(x, y)));
        for step in [IVec2::ZERO].into_iter().chain(columns).chain(steps(within.y).map(|y| ivec2(0, y))) {
            self.add_landcell(Landcell(under.0 + step), self.found.lists.len());
        }
    }

    /// Seeds the search outdoors, even if the home landcell's block is absent and those beside it are not.
    fn add_home_landcell(&mut self, home: Location) {
        self.add_landcell(Landcell::under(self.block, home.point()), 0);
        if matches!(self.body, Body::Boxes(_)) {
            self.add_outside_cells();
        }
    }

    /// Adds a landcell if it is present and not among the first `known` lists.
    fn add_landcell(&mut self, landcell: Landcell, known: usize) {
        let Some(block) = BlockId::at(landcell.block_xy()) else { return };
        self.found.watch(block.xy());
        let list = ListId { block, row: landcell.index() as u32 };
        if self.tables.blocks.slot_of(block).is_some() && !self.found.lists[..known].contains(&list) {
            self.found.lists.push(list);
        }
    }

    fn add_interior(&mut self, holder: &Block, cell: CellIndex) {
        self.found.add(ListId::of_room(holder.id(), cell));
    }

    fn keep_stab_list(&mut self, holder: &Block, home: CellIndex) {
        let stab = &holder.built.cells.stab[home.index()];
        let admitted = |cell| cell == home || stab.admits(cell);
        self.found.lists.retain(|list| list.block == holder.id() && list.cell().is_some_and(admitted));
    }

    /// A transform in `holder`'s space, taken into the body's.
    fn in_own_block(&self, holder: &Block, transform: Transform) -> Transform {
        Transform { position: transform.position + holder.id().offset_from(self.block), ..transform }
    }
}
