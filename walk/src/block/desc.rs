//! What a block holds, as its source describes it. Unless a field says otherwise, positions are metres
//! from the block's south-west corner.

use glam::Vec3;

use super::{DoorDesc, PartitionNode};
use crate::{BlockId, Material, Mesh, Plane, PointLight, Side, Sphere, Transform};

/// Everything in one block. [`build`](Self::build) validates it and makes its tables.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BlockDesc {
    /// Its square of the map.
    pub id: BlockId,
    /// Its ground. A dungeon has none.
    pub terrain: Option<TerrainDesc>,
    /// Its interior cells. Portals join cells of one block only.
    pub cells: Vec<CellDesc>,
    /// Its buildings.
    pub buildings: Vec<BuildingDesc>,
    /// Its static objects. Their order settles ties in distance.
    pub objects: Vec<ObjectDesc>,
    /// Its fixed lamps.
    pub lights: Vec<PointLight>,
    /// Its named places.
    pub markers: Vec<MarkerDesc>,
    /// A binary space partition of the block, whose root is node 0. It gives the shape of each cell that it names. Such
    /// a cell needs no shell, since an object is listed in each room that its triangles touch. Its `volume` is only a
    /// hull. Default: none.
    pub partition: Vec<PartitionNode>,
}

impl BlockDesc {
    /// An empty block.
    pub fn new(id: BlockId) -> Self {
        Self { id, ..Self::default() }
    }
}

/// A named place, for the game to read.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MarkerDesc {
    /// What its author calls it.
    pub name: String,
    /// Where it is in the block, and which way it is turned.
    pub transform: Transform,
    /// Its custom properties, as JSON.
    pub extras: Option<String>,
}

impl MarkerDesc {
    /// A marker without properties.
    pub fn new(name: impl Into<String>, transform: Transform) -> Self {
        Self { name: name.into(), transform, extras: None }
    }
}

/// The ground of a block: 9 by 9 vertices, 24 m apart, each at index `9x + y`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TerrainDesc {
    /// Each vertex's height in metres. Neighbouring blocks must agree along their edge.
    pub heights: [f32; 81],
    /// The surfaces of the ground, which are always drawn opaque and from above.
    pub materials: Vec<Material>,
    /// Each vertex's index into `materials`. They blend from one vertex to the next.
    pub vertex_materials: [u8; 81],
    /// How often a texture repeats across a landcell. Default 1.
    pub texture_repeats: u16,
}

impl TerrainDesc {
    /// Ground of one material.
    pub fn new(heights: [f32; 81], material: Material) -> Self {
        Self { heights, materials: vec![material], vertex_materials: [0; 81], texture_repeats: 1 }
    }
}

/// An interior cell: a room, or a piece of one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CellDesc {
    /// Its number in the block, `0x0100` to `0xFFFD`.
    pub number: u16,
    /// Where its own space sits in the block.
    pub transform: Transform,
    /// Its walls, floor and ceiling in its own space: facing inward, and open at its portals.
    pub shell: Option<Mesh>,
    /// Its openings.
    pub portals: Vec<PortalDesc>,
    /// Its stab list: the numbers of the cells that can be seen from it.
    /// Default: every cell that a chain of portals leads to.
    pub visible: Option<Vec<u16>>,
    /// Whether the landscape is kept while the eye is here. Default: if a chain of portals leads outside.
    pub seen_outside: Option<bool>,
    /// The inward planes of its convex volume, in its own space. Default: what its shell and portals
    /// enclose, convex or not; with no shell, the box of its portals and static objects. A volume that is open on
    /// some side ends 24 m past the shell and portals.
    pub volume: Option<Vec<Plane>>,
}

impl CellDesc {
    /// A cell whose space is the block's.
    pub fn new(number: u16, shell: Option<Mesh>, portals: Vec<PortalDesc>) -> Self {
        Self { number, shell, portals, ..Self::default() }
    }
}

/// Where a portal leads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    /// To the landscape. Such a portal is an *exit*.
    #[default]
    Outside,
    /// To the cell with this number. If the block has none, the portal passes no view.
    Cell(u16),
}

/// Which of the destination's portals is the same opening, seen from there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackPortal {
    /// Of those that lead back, the one whose middle is nearest.
    #[default]
    Nearest,
    /// The one with this index. An index past the end counts as none.
    Index(u16),
    /// None of them.
    None,
}

/// An opening that one looks through, from a cell or into a building.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PortalDesc {
    /// 3 to 32 points of a flat convex polygon, in its owner's space.
    pub polygon: Vec<Vec3>,
    /// Where it leads.
    pub to: Destination,
    /// The side that one looks through it from.
    pub side: Side,
    /// Its counterpart in the destination.
    pub back: BackPortal,
    /// Whether the counterpart has another outline, so that a view is clipped by both.
    pub inexact: bool,
    /// Whether it gets no depth panel. Retail decides this by [`is_on_boundary`](Self::is_on_boundary).
    ///
    /// A building's punch keeps the ground out of its rooms, but also cuts through an object in front of it
    /// that reaches into a farther landcell. Where nothing outdoors runs through the rooms, set this.
    pub boundary: bool,
    /// Whether it starts closed, with its counterpart.
    pub closed: bool,
    /// For a building's portal, its stab list: the numbers of the cells that can be seen through it.
    /// Default: its destination and every cell that a chain of portals leads to from there.
    pub visible: Option<Vec<u16>>,
}

impl PortalDesc {
    /// An open portal whose polygon runs counter-clockwise as one looks through it.
    pub fn new(polygon: impl Into<Vec<Vec3>>, to: Destination) -> Self {
        Self { polygon: polygon.into(), to, ..Self::default() }
    }

    /// Retail's boundary rule: whether it lies exactly in one of the planes x = ±12 and y = ±12.
    // D3DPolyRender::DrawPortalPolyInternal
    pub fn is_on_boundary(&self) -> bool {
        let all_at = |axis: usize, value: f32| self.polygon.iter().all(|point| point[axis] == value);
        [0, 1].into_iter().any(|axis| all_at(axis, 12.0) || all_at(axis, -12.0))
    }
}

/// A building: an outer shell, with portals from outdoors into cells of its block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildingDesc {
    /// Where its own space sits in the block. It is drawn at the turn of the landcell under its origin.
    pub transform: Transform,
    /// Its outside, in its own space, open at its portals.
    pub shell: Mesh,
    /// Its doors and windows.
    pub portals: Vec<PortalDesc>,
    /// The order in which portals are visited: one tree for each degrade level from 0 on, beyond which
    /// levels have no portals. Default: one tree for level 0, built from the portals' planes.
    pub trees: Option<Vec<PortalTree>>,
}

impl BuildingDesc {
    /// A building with the default tree.
    pub fn new(transform: Transform, shell: Mesh, portals: Vec<PortalDesc>) -> Self {
        Self { transform, shell, portals, trees: None }
    }
}

/// A binary partition of a building's portals. The root is node 0, and children come after their parent.
pub type PortalTree = Vec<PortalNode>;

/// A node of a [`PortalTree`]. Its far side is visited first, then its portals, then its near side.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PortalNode {
    /// In the building's space.
    pub plane: Plane,
    /// The indices of the building's portals that lie in the plane.
    pub portals: Vec<u16>,
    /// The node on the positive side.
    pub positive: Option<u32>,
    /// The node on the negative side.
    pub negative: Option<u32>,
}

/// An object that stays in its place. Only the leaf of a door ever turns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObjectDesc {
    /// What it looks like.
    pub model: Model,
    /// Where its own space sits in the block.
    pub transform: Transform,
    /// The number of the interior cell that holds its origin; `None` outdoors.
    pub cell: Option<u16>,
    /// How it swings, if it is the leaf of a door.
    pub door: Option<Box<DoorDesc>>,
}

impl ObjectDesc {
    /// An object of `model`, or of one mesh.
    pub fn new(model: impl Into<Model>, transform: Transform, cell: Option<u16>) -> Self {
        Self { model: model.into(), transform, cell, door: None }
    }
}

/// The parts of an object. One that was read from a file also has [nodes](Self::nodes) and [clips](Self::clips).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Model {
    /// The parts. Their order settles ties in distance.
    pub parts: Vec<Part>,
    /// What decides the cells that the object is drawn in.
    pub shape: Shape,
    /// Whether cameras and moving spheres pass through it, as through creatures and foliage.
    pub passable: bool,
    /// Its nodes, clips and skins.
    pub(crate) rig: Option<std::sync::Arc<crate::animation::Rig>>,
}

impl Model {
    /// A solid model of `parts`.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect(), ..Self::default() }
    }
}

impl From<Mesh> for Model {
    fn from(mesh: Mesh) -> Self {
        Self::new([Part::new(mesh)])
    }
}

impl From<Part> for Model {
    fn from(part: Part) -> Self {
        Self::new([part])
    }
}

/// One rigid piece of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// What is drawn.
    pub mesh: Mesh,
    /// Where the mesh's space sits in the object's.
    pub transform: Transform,
    /// Positive factors along the mesh's own axes.
    pub scale: Vec3,
}

impl Part {
    /// A part at the object's origin, unscaled.
    pub fn new(mesh: Mesh) -> Self {
        Self { mesh, transform: Transform::IDENTITY, scale: Vec3::ONE }
    }

    /// The same part at `transform` in the object's space.
    #[must_use]
    pub fn with_transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// The same part, scaled.
    #[must_use]
    pub fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }
}

/// What decides an object's *shadow cells*, the cells that list its parts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// The boxes of its parts.
    #[default]
    PartBoxes,
    /// Up to ten spheres in the object's space, such as its collision spheres.
    Spheres(Vec<Sphere>),
    /// Nothing: it is listed in its home cell alone.
    HomeCell,
}
