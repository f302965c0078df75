//! A data-oriented portal engine for worlds of terrain, buildings and dungeons.

mod chase;
pub mod files;
mod frame;
mod ids;
mod query;
#[cfg(feature = "gpu")]
mod render;
mod world;

pub use chase::*;
pub use frame::Frame;
pub use framewalk_walk::{
    Aabb, Atmosphere, BLOCK_SIZE, BackPortal, Billboard, Blend, BlockDesc, BlockId, BuildingDesc, BuiltBlock,
    Camera, CellDesc, CellId, Change, Command, Destination, Draw, DrawState, Factors, Feed, Fog, ForkPolicy,
    HostMesh, Invalid, LANDCELL_SIZE, Level, Lighting, Location, Material, MaterialDesc, MaterialId, Mesh,
    MeshDesc, MeshId, MipLevel, Model, ObjectDesc, Op, PUNCH_DEPTH, PanelVertex, ParseIdError, Part, PartId,
    Plane, PointLight, PortalDesc, PortalNode, PortalTree, Pose, Settings, Shape, Side, SkyAnchor, SkyObject,
    Sphere, Stage, Subset, SubsetDesc, TerrainDesc, Texture, TextureId, TraceEvent, Transform, Vertex, Wrap,
};
pub use glam;
pub use ids::{MoverId, ObjectId, PortalId};
pub use query::*;
#[cfg(feature = "gpu")]
pub use render::*;
#[cfg(feature = "gpu")]
pub use wgpu;
pub use world::World;
