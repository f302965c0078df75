//! The core of framewalk: tables, views, culling jobs, the serial walk and the command buffer.
//! It has no I/O and no GPU types. Games use the `framewalk` crate; this one's API may change.

pub mod assets;
pub mod block;
mod frame;
pub mod geometry;
mod ids;
pub mod invalid;
pub mod light;
mod location;
mod settings;
pub mod tables;
mod walker;

pub use assets::{
    Billboard, Blend, HostMesh, Level, Material, MaterialDesc, Mesh, MeshDesc, MipLevel, Subset, SubsetDesc,
    Texture, Vertex, Wrap,
};
pub use block::{
    BackPortal, BlockDesc, BuildingDesc, BuiltBlock, CellDesc, Destination, Model, ObjectDesc, Part,
    PortalDesc, PortalNode, PortalTree, Shape, TerrainDesc,
};
pub use frame::{
    Camera, Command, Draw, DrawState, Factors, Op, PUNCH_DEPTH, PanelVertex, Pose, Recording, Stage,
    TraceEvent, Viewpoint,
};
pub use geometry::{Aabb, Plane, Side, Span, Sphere, Transform};
pub use ids::*;
pub use invalid::Invalid;
pub use light::{Atmosphere, Fog, Lighting, PointLight};
pub use location::Location;
pub use settings::{ForkPolicy, Settings};
pub use tables::{Change, Feed, SkyAnchor, SkyObject, Tables};
pub use walker::Walker;

/// A flood's appends fail once it has made this many views.
pub const MAX_FLOOD_VIEWS: usize = 65_535;
/// How far behind a portal of its cell the eye may be for the root to move through it, in metres.
pub const ROOT_SLACK: f32 = 0.25;
