//! One block's tables, and the validating builder that every source goes through.

mod build;
mod buildings;
mod cells;
mod containment;
mod cover;
mod desc;
mod describe;
mod doors;
mod land_cut;
mod model;
mod outline;
mod partition;
pub(crate) mod polygon;
mod portals;
mod room_overlap;
pub mod terrain;
mod volume;
mod whole_terrain;
mod zones;

pub use build::BuiltBlock;
pub(crate) use buildings::MAX_PORTAL_OVERHANG;
pub use buildings::{Building, Doorway};
pub use cells::{Cells, Stab};
pub use desc::*;
pub use doors::{Door, DoorDesc};
pub use model::{MAX_PARTS, MAX_REACH, MAX_SPHERES, check_part, checked_model};
pub use outline::{convex_outline, with_few_corners};
pub use partition::{Branch, Leaf, Partition, PartitionNode};
pub(crate) use partition::{ON_PLANE, RELIEF};
pub use portals::{Link, MAX_PORTAL_POINTS, MAX_PORTALS, Portals, SHAPE_TOLERANCE, Target};
pub use terrain::{Terrain, is_cut_sw_to_ne};
pub use volume::Volume;
pub(crate) use volume::box_planes;
