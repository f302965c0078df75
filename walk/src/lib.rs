//! The core of framewalk: the tables, visibility, the two orders and the command buffer.
//! It has no I/O and no GPU types. Games use the `framewalk` crate; this one's API may change.

pub mod animation;
pub mod assets;
pub mod block;
mod box_tests;
pub mod bvh;
mod frame;
pub mod geometry;
pub mod handles;
mod ids;
pub mod invalid;
pub mod light;
mod location;
pub mod names;
pub mod occlusion;
mod order;
pub mod ray_check;
pub mod rays;
pub mod rooms;
mod settings;
pub mod tables;
pub mod visibility;
mod walker;
pub mod y_up;

pub use animation::{Clip, Influence, ModelNode, NodeId, SkinnedMesh};
pub use assets::{
    Billboard, Blend, Filter, Filters, HostMesh, Level, Material, MaterialDesc, Mesh, MeshDesc, MipLevel,
    Shader, Subset, SubsetDesc, Texture, TextureMap, Vertex, Wrap,
};
pub use block::{
    BackPortal, BlockDesc, Branch, BuildingDesc, BuiltBlock, CellDesc, Destination, DoorDesc, MarkerDesc,
    Model, ObjectDesc, Part, PartitionNode, PortalDesc, PortalNode, PortalTree, Shape, TerrainDesc,
};
pub use frame::{
    Camera, Command, Draw, DrawState, Factors, IndexRanges, Op, PUNCH_DEPTH, PanelVertex, Pose, Projection,
    Recording, Stage, TraceEvent, Viewpoint, Zone, ZonePortal, Zones,
};
pub use geometry::{Aabb, Plane, Side, Span, Sphere, Transform};
pub use handles::{ObjectId, PortalId, Subject};
pub use ids::*;
pub use invalid::Invalid;
pub use light::{
    Atmosphere, CellLamp, CellLight, Falloff, Fog, LampId, Lighting, PointLight, SeenPortal, Spot,
};
pub use location::Location;
pub use names::Names;
pub use settings::{ForkPolicy, Rules, Settings};
pub use tables::{Change, Feed, SkyAnchor, SkyObject, Tables};
pub use visibility::{MAX_VIEWS, ROOT_SLACK, ViewOutline};
pub use walker::{Timings, Walker};
