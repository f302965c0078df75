//! A data-oriented portal engine for worlds of terrain, buildings and dungeons.
//!
//! A [`World`] holds blocks of land and rooms. [`World::walk`] follows the portals from a [`Camera`] and writes
//! a [`Frame`]: what to draw, in order, and which cells and objects are visible. The game keeps its window,
//! device, render pass, threads and clock.
//!
//! ```
//! use framewalk::glam::{Vec3, vec3};
//! use framewalk::*;
//!
//! // Two rooms, joined by a doorway that runs counter-clockwise as seen from the first.
//! let (block, hall, study) = (BlockId::new(0, 0), 0x100, 0x101);
//! let mut doorway = [(-1.0, 0.0), (1.0, 0.0), (1.0, 2.0), (-1.0, 2.0)].map(|(x, z)| vec3(x, 4.0, z));
//! let mut desc = BlockDesc::new(block);
//! for (room, next) in [(hall, study), (study, hall)] {
//!     let walls: Option<Mesh> = None;
//!     desc.cells.push(CellDesc::new(room, walls, vec![PortalDesc::new(doorway, Destination::Cell(next))]));
//!     doorway.reverse();
//! }
//! let mut world = World::default();
//! world.insert_block(desc.build()?);
//!
//! let mut shape = MeshDesc::default();
//! shape.push_polygon(&Material::color(200, 60, 40), &[Vec3::NEG_X, Vec3::X, Vec3::Z]);
//! let tent = world.spawn(Mesh::new(&shape)?, Location::in_cell(block.cell(study), Vec3::Y * 7.0).into())?;
//!
//! // Each frame: update, then walk.
//! let eye = Location::in_cell(block.cell(hall), vec3(0.0, 0.0, 1.7));
//! let (camera, mut frame) = (Camera::new(eye, Vec3::Y, [1280, 720]), Frame::new());
//! world.update(eye, 1.0 / 60.0, &[&frame])?;
//! world.walk(&camera, &mut frame)?;
//! assert!(world.is_object_visible(&frame, tent));
//!
//! world.set_portal_open(PortalId::Cell { cell: block.cell(hall), index: 0 }, false)?;
//! world.walk(&camera, &mut frame)?;
//! assert!(!world.is_object_visible(&frame, tent));
//! # Ok::<(), Error>(())
//! ```
//!
//! # Spaces and units
//!
//! Units are metres, seconds and radians. +X is east, +Y north and +Z up; [`y_up`] converts. Front faces run
//! counter-clockwise. The map is made of 192 m blocks, and a [`Location`] is measured from the south-west corner
//! of one. A frame is in the space of its camera's block.
//!
//! # Where to look
//!
//! | To | Start at |
//! |---|---|
//! | Draw a frame in a wgpu pass | [`Renderer`] |
//! | Draw it some other way | [`Frame::commands`], [`World::changes`] |
//! | Build land, rooms and buildings | [`BlockDesc`], [`MeshDesc`], [`MaterialDesc`] |
//! | Find the rooms of a level from its meshes and portals | [`rooms`] |
//! | Load them | [`files`], [`World::stream_from`] |
//! | Move things, and open doors | [`World::spawn`], [`World::set_door_open`], [`World::set_portal_open`] |
//! | Animate a model | [`World::play`], [`Model::clip`], [`SkinnedMesh`] |
//! | Shade a material with your own WGSL | [`Shader`] |
//! | Draw skinned characters, or anything else, yourself | [`Mesh::host_drawn`] |
//! | Add particles, light and sky | [`EmitterDesc`], [`PointLight`], [`Atmosphere`], [`SkyObject`] |
//! | Follow a player | [`ChaseCamera`] |
//! | Ask what is where | [`World::visible`], [`World::pick`], [`World::move_sphere`], [`World::cell_at`] |
//! | Ask only what is seen, of your own boxes too | [`World::cull`], [`World::sees`], [`World::set_bounds`] |
//! | See from a sun, a mirror or a map | [`Projection`], [`Camera::reflected`] |
//! | Draw exactly as the 2013 client did | [`Rules`] |
//! | Ask why something is drawn or hidden | [`World::why`] |
//!
//! Descriptions are `#[non_exhaustive]`: start from `new` or `default`, then set fields. In the repository,
//! `docs/embedding.md` is the guide and `engine/examples/embed.rs` a whole winit host.
//!
//! # Features
//!
//! `gpu` adds the renderer, and re-exports the wgpu that it uses. `files` adds world and poses files, and
//! `dat` and `gltf` add the importers of those names, with `files`. These four are on by default. `tracy` marks each
//! stage and job for the Tracy profiler.
#![cfg_attr(not(feature = "files"), doc = "\n[`files`]: #features")]
#![cfg_attr(not(feature = "gpu"), doc = "\n[`Renderer`]: #features")]

mod assets;
mod bounds;
mod chase;
#[cfg(feature = "dat")]
pub mod dat;
mod doors;
mod doors_and_markers;
mod error;
#[cfg(feature = "files")]
pub mod files;
mod frame;
#[cfg(feature = "gltf")]
pub mod gltf;
mod movers;
mod occluders;
mod query;
mod reload;
#[cfg(feature = "gpu")]
mod render;
mod stream;
mod sun_view;
mod survey;
mod visible;
mod why;
mod world;

pub use bevy_tasks;
pub use chase::*;
pub use doors_and_markers::{DoorInfo, Marker};
pub use error::Error;
pub use fixedbitset;
pub use frame::{Counters, Frame};
pub use framewalk_walk::animation::{Clip, Influence, ModelNode, NodeId, SkinnedMesh};
pub use framewalk_walk::handles::{AssetId, MoverId, ObjectId, PortalId, Subject};
pub use framewalk_walk::names::Names;
pub use framewalk_walk::visibility::BoxCache;
pub use framewalk_walk::{
    Aabb, Atmosphere, BLOCK_SIZE, BackPortal, Billboard, Blend, BlockDesc, BlockId, Branch, BuildingDesc,
    BuiltBlock, Camera, CellDesc, CellId, CellLamp, CellLight, Change, Command, Destination, DoorDesc, Draw,
    DrawState, Factors, Falloff, Feed, Filter, Filters, Fog, ForkPolicy, HostMesh, Invalid, LANDCELL_SIZE,
    LampId, Level, Lighting, Location, MarkerDesc, Material, MaterialDesc, MaterialId, Mesh, MeshDesc,
    MeshId, MipLevel, Model, ObjectDesc, Op, PUNCH_DEPTH, PanelVertex, ParseIdError, Part, PartId,
    PartitionNode, Plane, PointLight, PortalDesc, PortalNode, PortalTree, Pose, Projection, Rules,
    SeenPortal, Settings, Shader, Shape, Side, SkyAnchor, SkyObject, Sphere, Spot, Stage, Subset, SubsetDesc,
    TerrainDesc, Texture, TextureId, TextureMap, Timings, TraceEvent, Transform, Vertex, ViewOutline, Wrap,
    Zone, ZonePortal, Zones,
};
pub use framewalk_walk::{rooms, y_up};
pub use glam;
pub use movers::{EmitterDesc, Place};
pub use occluders::OcclusionBuffer;
pub use query::*;
#[cfg(feature = "gpu")]
pub use render::*;
pub use stream::{BlockSource, SourceError, StreamEvent, StreamSettings};
pub use sun_view::SunView;
pub use survey::{CellInfo, Census, PortalInfo};
pub use visible::VisibleSet;
#[cfg(feature = "gpu")]
pub use wgpu;
pub use why::{Explanation, Hindrance, LampReach, Link};
pub use world::World;

#[cfg(all(doctest, feature = "gpu", feature = "gltf"))]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingGuide;

#[cfg(all(doctest, feature = "gpu", feature = "gltf"))]
#[doc = include_str!("../../docs/models.md")]
struct ModelsGuide;

#[cfg(all(doctest, feature = "gpu", feature = "gltf"))]
#[doc = include_str!("../../docs/shading.md")]
struct ShadingGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/light.md")]
struct LightGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/visibility.md")]
struct VisibilityGuide;

#[cfg(all(doctest, feature = "gpu"))]
#[doc = include_str!("../../README.md")]
struct Readme;
