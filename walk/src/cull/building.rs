//! A building's turn: punch each opening in view, draw the rooms behind it, then draw the shell.

use glam::{Vec2, Vec3};

use super::parts::{SelectedLod, ViewVector};
use super::{Culler, LandViews, Pick, Scene};
use crate::block::{Building, Target};
use crate::flood::PlacedBlock;
use crate::geometry::EPSILON;
use crate::view::{ProjectedPortal, append_view};
use crate::{CellIndex, PortalIndex, PortalTree, Span, Stage, TraceEvent};

/// A building's portal that faces the eye.
#[derive(Clone, Copy)]
struct Door {
    /// Its index in the building.
    number: u16,
    portal: PortalIndex,
    destination: CellIndex,
    opening: ProjectedPortal,
}

/// A step of the walk over a portal tree.
#[derive(Clone, Copy)]
enum TreeStep {
    Enter(u32),
    Portals { node: u32, in_plane: bool },
}

/// The scratch of a building's turn.
#[derive(Default)]
pub(super) struct Doors {
    /// A landcell's buildings with their distances.
    turns: Vec<(f32, u32)>,
    tree_steps: Vec<TreeStep>,
    /// In visiting order, which is the same for every view.
    facing: Vec<Door>,
    /// Those that show in the current view, each with its rows of `vertices`.
    showing: Vec<(Door, Span)>,
    vertices: Vec<Vec2>,
}

impl Culler {
    /// The turns of one landcell's buildings, far to near. In a block that is out of view, only those have
    /// one that overhang into a view.
    pub(super) fn building_turns(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        views: &LandViews,
        buildings: &[u32],
        is_block_in_view: bool,
    ) {
        let lod = |building: u32| &scene.tables.parts.lod[placed.block.building_part(building).index()];
        let view_vector = |building: u32| ViewVector::along(lod(building).sort_center - placed.eye);
        self.doors.turns.clear();
        let shows = |&&building: &&u32| {
            is_block_in_view
                || placed
                    .block
                    .overhang(building)
                    .is_some_and(|hull| views.cones.admit_box(hull, placed.offset))
        };
        self.doors.turns.extend(
            buildings.iter().filter(shows).map(|&building| (view_vector(building).distance, building)),
        );
        self.doors.turns.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for turn in 0..self.doors.turns.len() {
            let number = self.doors.turns[turn].1;
            let building = &placed.block.built.buildings[number as usize];
            if scene.tracing {
                self.picks
                    .trace
                    .push(TraceEvent::Building(placed.block.id().cell(u16::from(building.landcell) + 1)));
            }
            if let Some(shell) = SelectedLod::new(
                scene,
                placed.block.building_part(number),
                lod(number),
                view_vector(number),
                placed.offset,
            ) {
                self.building_turn(scene, placed, views, building, shell);
            }
        }
    }

    // RenderDeviceD3D::DrawBuilding
    fn building_turn(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        views: &LandViews,
        building: &Building,
        shell: SelectedLod,
    ) {
        self.picks.steps.push(Pick::Drain);
        if let Some(tree) = building.trees.get(shell.level).filter(|tree| !tree.is_empty()) {
            self.list_facing_doors(placed, building, tree, views.outdoors);
            for view in views.polygons() {
                self.punch(scene, placed, building, view);
                self.look_in(scene, placed, building);
            }
        }
        if views.cones.admit(shell.sphere(scene)) {
            let pick = shell.to_pick(scene, &mut self.picks);
            self.picks.steps.push(Pick::Part(pick));
        }
    }

    /// Walks the tree, far side first.
    // BSPPORTAL::portal_draw_portals_only
    fn list_facing_doors(
        &mut self,
        placed: &PlacedBlock<'_>,
        building: &Building,
        tree: &PortalTree,
        outdoors: bool,
    ) {
        let eye = building.transform.to_local(placed.eye);
        self.projected.clear();
        self.doors.facing.clear();
        self.doors.tree_steps.push(TreeStep::Enter(0));
        while let Some(step) = self.doors.tree_steps.pop() {
            match step {
                TreeStep::Enter(node) => {
                    let (split, distance) = (&tree[node as usize], tree[node as usize].plane.distance(eye));
                    let [first, last] = if distance > EPSILON {
                        [split.negative, split.positive]
                    } else {
                        [split.positive, split.negative]
                    };
                    self.doors.tree_steps.extend(last.map(TreeStep::Enter));
                    self.doors
                        .tree_steps
                        .push(TreeStep::Portals { node, in_plane: distance.abs() <= EPSILON });
                    self.doors.tree_steps.extend(first.map(TreeStep::Enter));
                }
                TreeStep::Portals { node, in_plane } => {
                    for &number in &tree[node as usize].portals {
                        self.consider_door(placed, building, number, eye, in_plane, outdoors);
                    }
                }
            }
        }
    }

    /// `eye` is in the building's space, and `in_plane` of the portal's node or not.
    #[inline]
    fn consider_door(
        &mut self,
        placed: &PlacedBlock<'_>,
        building: &Building,
        number: u16,
        eye: Vec3,
        in_plane: bool,
        outdoors: bool,
    ) {
        let portal = PortalIndex(building.portals.start + u32::from(number));
        let link = placed.portals.link[portal.index()];
        let faces = !in_plane && placed.portals.facing_plane(portal).distance(eye) > EPSILON;
        if let Target::Cell(destination) = link.to
            && !link.closed
            && (faces || outdoors && placed.portals.is_stood_in(portal, eye))
        {
            let opening = ProjectedPortal::new(
                placed.screen,
                placed.portals,
                portal,
                &building.transform,
                placed.offset,
                eye,
                &mut self.projected,
            );
            self.doors.facing.push(Door { number, portal, destination, opening });
        }
    }

    /// The first walk for one view. It notes each door's view, which the second would clip again.
    // PView::DrawPortal
    fn punch(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, building: &Building, view: &[Vec2]) {
        let Doors { facing, showing, vertices, .. } = &mut self.doors;
        showing.clear();
        vertices.clear();
        for &door in facing.iter() {
            let link = placed.portals.link[door.portal.index()];
            let clipped = self.clipper.portal(placed.screen, door.opening, &self.projected, link.side, view);
            let Some(rows) = append_view(clipped, vertices) else { continue };
            if !self.flood.offer_view(
                placed,
                &building.stabs[usize::from(door.number)],
                door.destination,
                &vertices[rows.range()],
            ) {
                continue;
            }
            showing.push((door, rows));
            if !link.boundary {
                let corners = self.clipper.panel(
                    placed.screen,
                    door.opening,
                    &self.projected,
                    link.side,
                    view,
                    &mut self.picks.panel_vertices,
                );
                self.picks.steps.extend((!corners.is_empty()).then_some(Pick::Punch(corners)));
                if scene.tracing {
                    self.picks.trace.push(TraceEvent::Punch(door.number));
                }
            }
        }
    }

    /// The second walk for one view.
    fn look_in(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, building: &Building) {
        if self.doors.showing.is_empty() {
            return;
        }
        self.picks.steps.push(Pick::Stage(Stage::LookIn));
        for row in 0..self.doors.showing.len() {
            let (door, view) = self.doors.showing[row];
            let stab = &building.stabs[usize::from(door.number)];
            self.flood.offer_view(placed, stab, door.destination, &self.doors.vertices[view.range()]);
            self.flood.look_in(placed, stab, door.destination, placed.portals.link[door.portal.index()].back);
            self.looked_in(scene, placed, stab);
        }
        self.picks.steps.push(Pick::Stage(Stage::Landscape));
    }
}
