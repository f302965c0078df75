//! A landcell's buildings: their shells, and the rooms that are seen through each of their portals.

use glam::{Vec2, Vec3};

use super::Culler;
use super::start::LandViews;
use super::view::{Clipper, ProjectedPortal, ScreenPoint, append_view};
use crate::block::{Building, Target};
use crate::geometry::EPSILON;
use crate::visibility::lod::{SelectedLod, ViewVector};
use crate::visibility::{Cones, LookIn, PlacedBlock, PortalOutcome, Root, Scene, Seen, SeenBuilding, Start};
use crate::{CellIndex, PortalIndex, PortalTree, Span};

/// A building's portal that faces the eye.
#[derive(Clone, Copy)]
struct Door {
    /// Its index in the building.
    number: u16,
    portal: PortalIndex,
    destination: CellIndex,
    projected: ProjectedPortal,
}

/// A step of the walk over a portal tree.
#[derive(Clone, Copy)]
enum TreeStep {
    Enter(u32),
    Portals { node: u32, in_plane: bool },
}

/// The scratch for culling a landcell's buildings.
#[derive(Default)]
pub(super) struct Doors {
    /// The buildings' distances and indices, far to near.
    buildings: Vec<(f32, u32)>,
    tree_steps: Vec<TreeStep>,
    /// One building's doors in visiting order, which is the same for every view.
    facing: Vec<Door>,
    /// Their polygons.
    projected: Vec<ScreenPoint>,
    /// Those that show in the current view, each with its rows of `vertices`.
    showing: Vec<(Door, Span)>,
    vertices: Vec<Vec2>,
    clipper: Clipper,
}

fn view_vector_of(scene: &Scene<'_>, placed: &PlacedBlock<'_>, building: u32) -> ViewVector {
    let shell = &scene.tables.parts.lod[placed.block.building_part(building).index()];
    ViewVector::along(shell.sort_center - placed.eye)
}

impl Culler {
    /// Lists one landcell's buildings far to near. If the block's land is out of view, it lists only those that
    /// overhang into a view.
    pub(super) fn list_buildings(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        cones: &Cones,
        landcell: usize,
        is_land_in_view: bool,
    ) {
        let buildings = &mut self.doors.buildings;
        buildings.clear();
        for &building in placed.block.built.buildings_in(landcell) {
            let overhangs =
                || placed.block.overhang(building).is_some_and(|hull| cones.admit_box(hull, placed.offset));
            if is_land_in_view || overhangs() {
                buildings.push((view_vector_of(scene, placed, building).distance, building));
            }
        }
        buildings.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    }

    /// Culls the buildings that were listed last.
    // RenderDeviceD3D::DrawBuilding
    pub(super) fn cull_buildings(
        &mut self,
        scene: &Scene<'_>,
        start: &Start,
        placed: &PlacedBlock<'_>,
        views: &LandViews,
        seen: &mut Seen,
    ) {
        for row in 0..self.doors.buildings.len() {
            let number = self.doors.buildings[row].1;
            let (building, part) =
                (&placed.block.built.buildings[number as usize], placed.block.building_part(number));
            let (lod, view_vector) =
                (&scene.tables.parts.lod[part.index()], view_vector_of(scene, placed, number));
            let selected = SelectedLod::new(scene, part, lod, view_vector, placed.offset);
            let tree =
                selected.and_then(|shell| building.trees.get(shell.level)).filter(|tree| !tree.is_empty());
            if scene.explaining {
                note_portals_not_in_tree(scene, placed, building, tree, seen);
            }
            let first_look_in = seen.look_ins.len();
            if let Some(tree) = tree {
                self.list_facing_doors(scene, placed, building, tree, start.root == Root::Outdoors, seen);
                for (number, view) in (0..).zip(views.polygons()) {
                    self.clip_doors(scene, placed, building, (number, view), seen);
                    self.look_in(scene, placed, building, seen);
                }
            }
            let shell = selected.filter(|shell| views.cones.admit(shell.sphere(scene))).map(|shell| {
                let entry = shell.to_seen(scene, seen);
                seen.parts.push(entry);
                seen.parts.len() as u32 - 1
            });
            let look_ins = Span::new(first_look_in, seen.look_ins.len());
            seen.buildings.push(SeenBuilding {
                landcell: building.landcell,
                has_mesh: selected.is_some(),
                shell,
                look_ins,
            });
        }
    }

    /// Walks the tree, far side first.
    // BSPPORTAL::portal_draw_portals_only
    fn list_facing_doors(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        building: &Building,
        tree: &PortalTree,
        is_eye_outdoors: bool,
        seen: &mut Seen,
    ) {
        let (eye, doors) = (building.transform.to_local(placed.eye), &mut self.doors);
        doors.projected.clear();
        doors.facing.clear();
        doors.tree_steps.push(TreeStep::Enter(0));
        while let Some(step) = doors.tree_steps.pop() {
            match step {
                TreeStep::Enter(node) => {
                    let split = &tree[node as usize];
                    let distance = split.plane.distance(eye);
                    let [first, last] = match distance > EPSILON {
                        true => [split.negative, split.positive],
                        false => [split.positive, split.negative],
                    };
                    doors.tree_steps.extend(last.map(TreeStep::Enter));
                    doors.tree_steps.push(TreeStep::Portals { node, in_plane: distance.abs() <= EPSILON });
                    doors.tree_steps.extend(first.map(TreeStep::Enter));
                }
                TreeStep::Portals { node, in_plane } => {
                    for &number in &tree[node as usize].portals {
                        let portal = PortalIndex(building.portals.start + u32::from(number));
                        let link = placed.portals.link[portal.index()];
                        let Target::Cell(destination) = link.to else { continue };
                        if link.closed {
                            seen.note_portal(scene, placed.block, portal, PortalOutcome::Closed);
                        } else if faces(placed, portal, eye, in_plane, is_eye_outdoors) {
                            let projected = ProjectedPortal::new(
                                placed,
                                portal,
                                &building.transform,
                                eye,
                                &mut doors.projected,
                            );
                            doors.facing.push(Door { number, portal, destination, projected });
                        } else {
                            seen.note_portal(scene, placed.block, portal, PortalOutcome::FacesAway);
                        }
                    }
                }
            }
        }
    }

    /// Retail's first pass for one view of the outdoors. It adds a look-in, as yet without cells, for each door that
    /// shows, and keeps the door's view, which the second pass would clip again.
    // PView::DrawPortal
    fn clip_doors(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        building: &Building,
        (view_number, view): (u32, &[Vec2]),
        seen: &mut Seen,
    ) {
        let Doors { facing, projected, showing, vertices, clipper, .. } = &mut self.doors;
        showing.clear();
        vertices.clear();
        for &door in facing.iter() {
            let link = placed.portals.link[door.portal.index()];
            let clipped = clipper.portal(placed.screen, door.projected, projected, link.side, view);
            let Some(rows) = append_view(clipped, vertices) else {
                seen.note_portal(scene, placed.block, door.portal, PortalOutcome::OutOfView);
                continue;
            };
            let stab = &building.stabs[usize::from(door.number)];
            if !self.flood.offer_view(placed, stab, door.destination, &vertices[rows.range()]) {
                seen.note_portal(
                    scene,
                    placed.block,
                    door.portal,
                    PortalOutcome::NotListed(Some(door.portal)),
                );
                continue;
            }
            seen.note_portal(scene, placed.block, door.portal, PortalOutcome::Passed);
            showing.push((door, rows));
            let points = &mut seen.outline_points;
            let outline = match link.boundary {
                true => None,
                false if door.projected.has_outline_of_its_view(link.side) => {
                    Some(door.projected.append_outline(placed.screen, clipped, points))
                }
                false => {
                    Some(clipper.outline(placed.screen, door.projected, projected, link.side, view, points))
                }
            };
            seen.look_ins.push(LookIn {
                view: view_number,
                number: door.number,
                outline,
                cells: Span::default(),
            });
        }
    }

    /// The second pass for one view, which floods the look-ins that the first has just added.
    fn look_in(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, building: &Building, seen: &mut Seen) {
        let first = seen.look_ins.len() - self.doors.showing.len();
        for row in 0..self.doors.showing.len() {
            let (door, view) = self.doors.showing[row];
            let stab = &building.stabs[usize::from(door.number)];
            self.flood.offer_view(placed, stab, door.destination, &self.doors.vertices[view.range()]);
            self.flood.look_in(scene, placed, stab, door.portal, door.destination);
            self.flood.report(scene, placed.block, Some(stab), seen);
            seen.counts.look_ins += 1;
            seen.look_ins[first + row].cells = self.cull_look_in(scene, placed, stab, seen);
        }
    }
}

/// Whether one looks into a building's portal from `eye`, which is in the building's space, and `in_plane` of the
/// portal's node or not.
#[inline]
fn faces(
    placed: &PlacedBlock<'_>,
    portal: PortalIndex,
    eye: Vec3,
    in_plane: bool,
    is_eye_outdoors: bool,
) -> bool {
    !in_plane && placed.portals.facing_plane(portal).distance(eye) > EPSILON
        || is_eye_outdoors && placed.portals.is_stood_in(portal, eye)
}

#[cold]
fn note_portals_not_in_tree(
    scene: &Scene<'_>,
    placed: &PlacedBlock<'_>,
    building: &Building,
    tree: Option<&PortalTree>,
    seen: &mut Seen,
) {
    for (number, portal) in (0..).zip(building.portals.rows().map(PortalIndex)) {
        if !tree.into_iter().flatten().any(|node| node.portals.contains(&number)) {
            seen.note_portal(scene, placed.block, portal, PortalOutcome::BuildingDegraded);
        }
    }
}
