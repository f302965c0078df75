//! A data-oriented portal engine for worlds of terrain, buildings and dungeons.

mod assets;
mod chase;
mod doors;
mod error;
pub mod files;
mod frame;
#[cfg(feature = "gltf")]
pub mod gltf;
mod ids;
mod movers;
mod query;
#[cfg(feature = "gpu")]
mod render;
mod stream;
mod survey;
mod visible;
mod world;

pub use bevy_tasks;
pub use chase::*;
pub use error::Error;
pub use fixedbitset;
pub use frame::{Counters, Frame};
pub use framewalk_walk::{
    Aabb, Atmosphere, BLOCK_SIZE, BackPortal, Billboard, Blend, BlockDesc, BlockId, BuildingDesc, BuiltBlock,
    Camera, CellDesc, CellId, Change, Command, Destination, Draw, DrawState, Factors, Feed, Fog, ForkPolicy,
    HostMesh, Invalid, LANDCELL_SIZE, Level, Lighting, Location, Material, MaterialDesc, MaterialId, Mesh,
    MeshDesc, MeshId, MipLevel, Model, ObjectDesc, Op, PUNCH_DEPTH, PanelVertex, ParseIdError, Part, PartId,
    Plane, PointLight, PortalDesc, PortalNode, PortalTree, Pose, Settings, Shape, Side, SkyAnchor, SkyObject,
    Sphere, Stage, Subset, SubsetDesc, TerrainDesc, Texture, TextureId, Timings, TraceEvent, Transform,
    Vertex, ViewOutline, Wrap,
};
pub use glam;
pub use ids::{AssetId, MoverId, ObjectId, PortalId};
pub use movers::{EmitterDesc, Place};
pub use query::*;
#[cfg(feature = "gpu")]
pub use render::*;
pub use stream::{BlockSource, SourceError, StreamEvent, StreamSettings};
pub use survey::{CellInfo, Census, PortalInfo};
pub use visible::VisibleSet;
#[cfg(feature = "gpu")]
pub use wgpu;
pub use world::World;
