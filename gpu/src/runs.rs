//! What merging makes of a frame's commands: runs of draws, their arguments and their instances.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_walk::assets::Variant;
use framewalk_walk::{Draw, DrawState, MaterialId, Stage};

/// Where one subset of a mesh is in the pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SubsetRow {
    /// Its first index in the index pool.
    pub first_index: u32,
    /// How many indices it has.
    pub index_count: u32,
    /// Its mesh's first vertex in the vertex pool.
    pub base_vertex: u32,
    /// The materials that its vertices' weights mix.
    pub layers: [MaterialId; 4],
    /// The shader code that they need.
    pub variant: Variant,
    /// Whether it is of a building's or a room's shell, and so hides much with few triangles.
    pub is_shell: bool,
}

/// One draw of a multi-draw, as the GPU reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawArgs {
    /// How many indices.
    pub index_count: u32,
    /// How many instances.
    pub instance_count: u32,
    /// The first in the index pool.
    pub first_index: u32,
    /// What is added to each index.
    pub base_vertex: u32,
    /// The first of the frame's instances.
    pub first_instance: u32,
}

/// What tells one drawn copy of a subset from another, as the vertex shader reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// A row of the static parts, or [`Self::POSED`] plus the index of one of the frame's poses.
    pub place: u32,
    /// In a run that is cut to zones, which of the frame's cuts it takes.
    pub cut: u32,
    /// Under retail rules, a bit for each of the frame's point lights that it takes. Under modern rules the first is
    /// its cell. The merger leaves them clear.
    pub lights: [u32; 2],
    /// Its subset's materials.
    pub layers: [MaterialId; 4],
}

impl Instance {
    /// The bit of [`place`](Self::place) that marks a pose.
    pub const POSED: u32 = 1 << 31;
}

/// What one GPU call draws.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    /// These of the draw arguments.
    Draws {
        /// The stage of them all.
        stage: Stage,
        /// The state of them all.
        state: DrawState,
        /// The shader code of them all.
        variant: Variant,
        /// Whether they are all cut to zones, each by its instance's [`cut`](Instance::cut).
        zoned: bool,
        /// At least one.
        args: Range<u32>,
    },
    /// These of the panel corners.
    Panels(Range<u32>),
    /// These of the draw arguments, into the depth buffer alone.
    Occluders(Range<u32>),
    /// These of the panel corners, which are seals, at the far plane.
    Exits(Range<u32>),
    /// A part that the host draws.
    HostTurn(Stage, Draw),
}
