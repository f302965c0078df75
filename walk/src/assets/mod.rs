//! Textures, materials and meshes: immutable values that any thread can make and any block can share,
//! and the table that gives them dense ids while a world uses them.

mod describe;
mod ladder;
mod mask;
mod material;
mod mesh;
mod mesh_clusters;
mod mesh_desc;
mod mesh_search;
mod shader;
mod store;
mod table;
mod texture;
mod texture_map;
mod variant;

pub use ladder::{Billboard, Level};
pub use material::{Blend, Material, MaterialDesc, Queue, Route};
pub(crate) use mesh::Geometry;
pub use mesh::{HostMesh, Mesh, Subset, Vertex};
pub use mesh_desc::{MeshDesc, SubsetDesc};
pub use shader::Shader;
pub(crate) use store::{next_serial, put};
pub use table::{Assets, LevelRow, MeshRef};
pub use texture::{MAX_TEXTURE_SIDE, MipLevel, Texture};
pub use texture_map::{Filter, Filters, TextureMap, Wrap};
pub use variant::Variant;
