//! What a host can set about the walk.

/// How far and how finely the world is drawn, and on how many threads. The defaults are retail's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Blocks of terrain drawn each way from the focus's block. Default 5.
    pub landscape_radius: u8,
    /// Blocks each way from the focus's block that have full terrain, buildings and objects. Default 1.
    /// The coarser rings of terrain follow it outward.
    pub detail_radius: u8,
    /// Metres taken off a part's distance before its degrade level is picked. Default 50.
    pub degrade_distance: f32,
    /// From -1, which switches levels at their `min`, through 0 (`ideal`, the default) to 1 (`max`).
    pub degrade_multiplier: f32,
    /// Whether degrade ladders apply. Without them every part is at level 0. Default true.
    pub degrades: bool,
    /// Whether weather objects are drawn. Default true.
    pub weather: bool,
    /// Whether the clipped and blended surfaces of cell and building shells wait in the alpha lists, as
    /// retail's do without detail textures. Default false: they are drawn with the shell.
    pub defer_shells: bool,
    /// Threads that may share a frame's culling, the caller included. Default 0: one a core.
    pub threads: usize,
    /// When they do.
    pub fork: ForkPolicy,
    /// Culls without vector instructions. The commands are the same. Default false.
    pub scalar: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            landscape_radius: 5,
            detail_radius: 1,
            degrade_distance: 50.0,
            degrade_multiplier: 0.0,
            degrades: true,
            weather: true,
            defer_shells: false,
            threads: 0,
            fork: ForkPolicy::Auto,
            scalar: false,
        }
    }
}

/// When a frame's culling is shared among threads. The commands are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForkPolicy {
    /// Only when the frame has enough work to repay waking them.
    #[default]
    Auto,
    /// Always, for tests and measurements.
    Always,
}
