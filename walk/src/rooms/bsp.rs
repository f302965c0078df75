//! The level cut into empty convex cells, and the windows between those.
//!
//! The tree is built only where a flood comes, so a wide landscape costs little. Boxes are halved until each holds a
//! few surfaces, and are then cut by the planes of those, the largest first.

use glam::{DVec3, Vec3};

use super::convex::{
    Plane, Polygon, ROUNDING, area_vector, box_of, clip, edges, grown, middle, rectangle, split,
};
use super::cover::{Cover, covered};
use super::scene::{Scene, Surface};
use crate::{Aabb, Span};

/// A box with more surfaces than this is halved, unless it is under [`LEAST_BOX`] skirts long.
const SURFACES_A_BOX: usize = 96;
const LEAST_BOX: f32 = 8.0;
/// A surface that is this near a plane lies in it, in metres.
const COPLANAR: f64 = 2e-4;
/// An opening that is narrower than this, in metres, is the rounding of a joint.
const NARROW: f64 = 5e-4;
/// The least cosine of the angle between parallel planes, and the greatest between those that cross steeply.
const PARALLEL: f64 = 0.999;
const STEEP: f64 = 0.5;
/// The most nodes of one tree: in any level, for each of its portals, and in all. What is not cut by then counts as outdoors.
const MAX_NODES: [usize; 3] = [1 << 20, 1 << 14, 1 << 23];

pub(super) type NodeId = u32;

/// A face of a convex cell.
struct Face {
    polygon: Polygon,
    /// It points into the cell.
    plane: Plane,
    /// The node whose plane it lies in, and that node's child beyond it. `None` at the edge of the level.
    beyond: Option<[NodeId; 2]>,
}

/// What is in a cell of a surface.
type Fragment = (u32, Polygon);

enum Node {
    /// A box whose surfaces have not been looked up.
    Box(Vec<Face>),
    /// A cell that has yet to be cut by what is in it.
    Cell(Vec<Face>, Vec<Fragment>),
    /// Its children, before and behind the plane, are `first_child` and the next. `surfaces` are rows of `in_planes`.
    Cut {
        plane: Plane,
        first_child: NodeId,
        surfaces: Span,
    },
    Leaf(u32),
}

/// An empty convex cell.
pub(super) struct Leaf {
    pub bounds: Aabb,
    /// In cubic metres.
    pub volume: f32,
    /// Whether it reaches the edge of the level.
    pub is_at_edge: bool,
    /// Until its windows are known.
    faces: Vec<Face>,
    windows: Span,
}

/// A part of a leaf's face that has one leaf beyond it and one cover.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The leaf beyond it.
    pub to: u32,
    pub cover: Cover,
    /// Whether it is too narrow to be an opening.
    pub is_narrow: bool,
    /// Whether it is in the top of its leaf.
    pub is_overhead: bool,
    pub area: f32,
    pub middle: Vec3,
    /// Its row of [`Bsp::outlines`], if it could become part of a portal.
    outline: u32,
}

pub(super) struct Bsp<'a> {
    pub scene: &'a Scene,
    nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    surfaces: Vec<Surface>,
    in_planes: Vec<u32>,
    pub windows: Vec<Window>,
    /// The rows of `corners` of a window, and its plane, which faces its own leaf.
    outlines: Vec<(Span, Plane)>,
    corners: Vec<DVec3>,
}

impl<'a> Bsp<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        // The margins are uneven, so that no box ends in the plane of a wall.
        let Aabb { min, max } = grown(scene.bounds, 16.0 * scene.skirt as f32);
        let [min, max] = [min.as_dvec3() - 0.137_035 * scene.unit, max.as_dvec3() + 0.577_215 * scene.unit];
        let face = |side: usize| {
            let axis = DVec3::AXES[side / 2];
            let plane =
                if side.is_multiple_of(2) { Plane::through(min, axis) } else { Plane::through(max, -axis) };
            Face {
                polygon: rectangle(&[min, max], plane, DVec3::AXES[(side / 2 + 1) % 3], 0.0),
                plane,
                beyond: None,
            }
        };
        Self {
            scene,
            nodes: vec![Node::Box((0..6).map(face).collect())],
            leaves: Vec::new(),
            surfaces: Vec::new(),
            in_planes: Vec::new(),
            windows: Vec::new(),
            outlines: Vec::new(),
            corners: Vec::new(),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_full(&self) -> bool {
        let [least, each, most] = MAX_NODES;
        self.nodes.len() >= (least + each * self.scene.portals.len()).min(most)
    }

    /// A node's plane and its first child, or else its leaf. The node is cut first if it has not been.
    #[inline]
    fn open(&mut self, node: NodeId) -> Result<(Plane, NodeId), u32> {
        loop {
            match self.nodes[node as usize] {
                Node::Cut { plane, first_child, .. } => return Ok((plane, first_child)),
                Node::Leaf(leaf) => return Err(leaf),
                Node::Box(_) | Node::Cell(..) => self.grow(node),
            }
        }
    }

    fn grow(&mut self, node: NodeId) {
        let is_full = self.is_full();
        self.nodes[node as usize] = match std::mem::replace(&mut self.nodes[node as usize], Node::Leaf(0)) {
            Node::Box(faces) if is_full => self.add_leaf(faces, true),
            Node::Box(faces) => self.fill_box(node, faces),
            Node::Cell(faces, fragments) if is_full || fragments.is_empty() => {
                self.add_leaf(faces, !fragments.is_empty())
            }
            Node::Cell(faces, fragments) => {
                let area = |(_, polygon): &Fragment| area_vector(polygon).length_squared().to_bits();
                let largest = (0..fragments.len()).max_by_key(|&row| area(&fragments[row])).unwrap_or(0);
                self.cut(node, faces, fragments, largest)
            }
            done => done,
        };
    }

    fn add_leaf(&mut self, faces: Vec<Face>, is_given_up: bool) -> Node {
        self.leaves.push(Leaf {
            bounds: box_of(faces.iter().flat_map(|face| &face.polygon)),
            volume: volume_and_area(&faces).0 as f32,
            is_at_edge: is_given_up || faces.iter().any(|face| face.beyond.is_none()),
            faces,
            windows: Span::default(),
        });
        Node::Leaf(self.leaves.len() as u32 - 1)
    }

    /// Halves a box, or looks up its surfaces if they are few.
    fn fill_box(&mut self, node: NodeId, faces: Vec<Face>) -> Node {
        let (scene, bounds) = (self.scene, box_of(faces.iter().flat_map(|face| &face.polygon)));
        let size = bounds.max - bounds.min;
        let is_small = size.max_element() <= LEAST_BOX * scene.skirt as f32;
        let most = if is_small { usize::MAX } else { SURFACES_A_BOX + 1 };
        let polygons: Vec<_> = scene.polygons_near(bounds).take(most).collect();
        if polygons.len() == most {
            let plane = Plane::through(bounds.center().as_dvec3(), DVec3::AXES[size.max_position()]);
            let first_child = self.nodes.len() as NodeId;
            self.nodes.extend(cut_cell(faces, plane, node, first_child).map(Node::Box));
            return Node::Cut { plane, first_child, surfaces: Span::default() };
        }
        let mut fragments = Vec::new();
        for surface in polygons.into_iter().flat_map(|polygon| scene.surfaces(polygon)) {
            if let Some(inside) = clip(surface.skirted.clone(), faces.iter().map(|face| face.plane)) {
                fragments.push((self.surfaces.len() as u32, inside));
                self.surfaces.push(surface);
            }
        }
        Node::Cell(faces, fragments)
    }

    /// Cuts a cell by the plane of one of its fragments.
    fn cut(&mut self, node: NodeId, faces: Vec<Face>, fragments: Vec<Fragment>, cutter: usize) -> Node {
        let plane = self.surfaces[fragments[cutter].0 as usize].plane;
        let (first, mut sides) = (self.in_planes.len(), [Vec::new(), Vec::new()]);
        for (row, (surface, polygon)) in fragments.into_iter().enumerate() {
            let [low, high] = plane.range(&polygon);
            let cosine = self.surfaces[surface as usize].plane.normal.dot(plane.normal).abs();
            let is_in_plane = row == cutter || low >= -COPLANAR && high <= COPLANAR;
            if is_in_plane && cosine > PARALLEL && (row == cutter || runs_under(plane, &polygon, &faces)) {
                self.in_planes.push(surface);
                continue;
            }
            // A scrap of a surface that crosses the plane steeply is too narrow to leave an opening.
            if is_in_plane && cosine < STEEP {
                continue;
            }
            for (side, part) in sides.iter_mut().zip(split(polygon, plane)) {
                side.extend(part.map(|part| (surface, part)));
            }
        }
        let first_child = self.nodes.len() as NodeId;
        let children = cut_cell(faces, plane, node, first_child).into_iter().zip(sides);
        self.nodes.extend(children.map(|(faces, fragments)| Node::Cell(faces, fragments)));
        Node::Cut { plane, first_child, surfaces: Span::new(first, self.in_planes.len()) }
    }

    pub fn leaf_at(&mut self, point: Vec3) -> u32 {
        let mut node = 0;
        loop {
            match self.open(node) {
                Ok((plane, first_child)) => {
                    node = first_child + u32::from(plane.distance(point.as_dvec3()) < 0.0)
                }
                Err(leaf) => return leaf,
            }
        }
    }

    /// The leaves under a node that a polygon touches, each with its part of it. A polygon that is within `tolerance`
    /// of a plane goes to both its sides.
    pub fn push_down(
        &mut self,
        node: NodeId,
        polygon: Polygon,
        tolerance: f64,
        found: &mut Vec<(u32, Polygon)>,
    ) {
        let mut pending = Vec::new();
        let mut next = Some((node, polygon));
        while let Some((mut node, mut polygon)) = next.take().or_else(|| pending.pop()) {
            loop {
                let (plane, first_child) = match self.open(node) {
                    Ok(cut) => cut,
                    Err(leaf) => break found.push((leaf, polygon)),
                };
                let [low, high] = plane.range(&polygon);
                node = first_child;
                if low >= -tolerance && high <= tolerance {
                    pending.push((first_child + 1, polygon.clone()));
                } else if high <= 0.0 {
                    node += 1;
                } else if low < 0.0 {
                    let [before, behind] = split(polygon, plane);
                    pending.extend(behind.map(|behind| (first_child + 1, behind)));
                    let Some(before) = before else { break };
                    polygon = before;
                }
            }
        }
    }

    /// The leaves on both sides of a portal.
    pub fn leaves_beside(&mut self, polygon: Polygon) -> Vec<u32> {
        let mut found = Vec::new();
        self.push_down(0, polygon, 2.0 * COPLANAR, &mut found);
        found.into_iter().map(|(leaf, _)| leaf).collect()
    }

    /// A leaf's rows of `windows`. They are found if they have not been.
    pub fn find_windows(&mut self, leaf: u32) -> Span {
        let faces = std::mem::take(&mut self.leaves[leaf as usize].faces);
        if faces.is_empty() {
            return self.leaves[leaf as usize].windows;
        }
        let (first, mut parts, mut found) = (self.windows.len(), Vec::new(), Vec::new());
        for Face { polygon, plane, beyond } in faces {
            let Some([parent, other]) = beyond else { continue };
            let Node::Cut { surfaces, .. } = self.nodes[parent as usize] else { continue };
            let surfaces = self.in_planes[surfaces.range()].iter().map(|&row| &self.surfaces[row as usize]);
            covered(polygon, plane.normal, surfaces, &mut parts);
            for (part, cover) in parts.drain(..) {
                self.push_down(other, part, 0.0, &mut found);
                found.drain(..).for_each(|(to, polygon)| self.add_window(to, &polygon, plane, cover));
            }
        }
        self.leaves[leaf as usize].windows = Span::new(first, self.windows.len());
        self.leaves[leaf as usize].windows
    }

    /// The windows of a leaf, if they have been found.
    pub fn windows_of(&self, leaf: u32) -> &[Window] {
        &self.windows[self.leaves[leaf as usize].windows.range()]
    }

    fn add_window(&mut self, to: u32, polygon: &[DVec3], plane: Plane, cover: Cover) {
        let area = area_vector(polygon).length();
        let is_narrow =
            area <= NARROW * edges(polygon).map(|(from, to)| from.distance(to)).sum::<f64>() / 2.0;
        let mut outline = u32::MAX;
        if !is_narrow && cover.may_be_portal() {
            outline = self.outlines.len() as u32;
            self.outlines.push((Span::append(&mut self.corners, polygon.iter().copied()), plane));
        }
        let (area, middle, is_overhead) = (area as f32, middle(polygon).as_vec3(), plane.normal.z < -0.5);
        self.windows.push(Window { to, cover, is_narrow, is_overhead, area, middle, outline });
    }

    /// The corners of a window that could become part of a portal, and its plane, which faces its own leaf.
    pub fn outline(&self, window: &Window) -> Option<(&[DVec3], Plane)> {
        let &(rows, plane) = self.outlines.get(window.outline as usize)?;
        Some((&self.corners[rows.range()], plane))
    }

    /// The tree as it stands, node by node.
    pub fn nodes(&self) -> impl Iterator<Item = NodeView> {
        let is_sliver = |faces: &[Face]| {
            let (volume, area) = volume_and_area(faces);
            volume <= area * NARROW
        };
        self.nodes.iter().map(move |node| match node {
            &Node::Cut { plane, first_child, .. } => NodeView::Cut(plane, first_child),
            Node::Box(faces) | Node::Cell(faces, _) => NodeView::Unvisited { is_sliver: is_sliver(faces) },
            &Node::Leaf(leaf) => match &self.leaves[leaf as usize] {
                Leaf { faces, windows, .. } if windows.is_empty() => {
                    NodeView::Unvisited { is_sliver: is_sliver(faces) }
                }
                _ => NodeView::Leaf(leaf),
            },
        })
    }
}

/// What a node is, for one who copies the tree.
pub(super) enum NodeView {
    /// A plane and the first of two children.
    Cut(Plane, NodeId),
    Leaf(u32),
    /// No flood has been through it. A sliver is too thin for that to say anything.
    Unvisited {
        is_sliver: bool,
    },
}

/// Whether a plane is inside a cell all along a polygon that lies near it. It may leave through a face that is all but
/// parallel to it, and can then not stand in for the polygon.
fn runs_under(plane: Plane, polygon: &[DVec3], faces: &[Face]) -> bool {
    faces.iter().all(|face| {
        let slack = COPLANAR * face.plane.normal.cross(plane.normal).length() + 10.0 * ROUNDING;
        polygon.iter().all(|&at| face.plane.distance(at - plane.normal * plane.distance(at)) >= -slack)
    })
}

fn volume_and_area(faces: &[Face]) -> (f64, f64) {
    let apex = faces.first().map_or(DVec3::ZERO, |face| face.polygon[0]);
    faces.iter().fold((0.0, 0.0), |(volume, total), face| {
        let area = area_vector(&face.polygon).length();
        (volume + area * face.plane.distance(apex) / 3.0, total + area)
    })
}

/// The faces of the two halves of `node`'s cell, which become `first_child` and the next.
fn cut_cell(faces: Vec<Face>, plane: Plane, node: NodeId, first_child: NodeId) -> [Vec<Face>; 2] {
    let corners = faces.iter().flat_map(|face| &face.polygon);
    let (low, high) = corners.fold((DVec3::MAX, DVec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
    let square =
        rectangle(&[low.midpoint(high)], plane, plane.normal.any_orthonormal_vector(), low.distance(high));
    let cap = Some(square)
        .filter(|_| !faces.is_empty())
        .and_then(|square| clip(square, faces.iter().map(|face| face.plane)));
    let mut halves = [(); 2].map(|()| Vec::with_capacity(faces.len() + 1));
    for Face { polygon, plane: own, beyond } in faces {
        for (half, part) in halves.iter_mut().zip(split(polygon, plane)) {
            half.extend(part.map(|polygon| Face { polygon, plane: own, beyond }));
        }
    }
    if let Some(polygon) = cap {
        halves[0].push(Face { polygon: polygon.clone(), plane, beyond: Some([node, first_child + 1]) });
        halves[1].push(Face { polygon, plane: plane.flipped(), beyond: Some([node, first_child]) });
    }
    halves
}
