//! What a host can set about the walk.

/// Which of the two ways of culling and ordering a world is drawn by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// A picture and a depth buffer that agree with rays cast through the geometry, on any level.
    #[default]
    Modern,
    /// The 2013 client's walk, exactly, with the shortcuts that its content was made to fit.
    Retail,
}

/// How far and how finely the world is drawn, by which rules, and on how many threads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// How the world is culled and ordered. Default [`Rules::Modern`].
    pub rules: Rules,
    /// Blocks of terrain drawn each way from the focus's block. Default 5.
    pub landscape_radius: u8,
    /// Under retail rules, blocks each way from the focus's block that have full terrain, buildings and objects.
    /// The coarser rings of terrain follow it outward. Default 1.
    pub detail_radius: u8,
    /// Under modern rules, blocks each way from the focus's block that have buildings and objects.
    /// Default `None`: all of the landscape has them.
    pub object_radius: Option<u8>,
    /// Under modern rules, a part is too small to see once its bounding sphere is fewer pixels across than this.
    /// Default 0.5. At 0, nothing is.
    pub min_pixels: f32,
    /// Under modern rules, whether walls, buildings and hills hide what is behind them. The picture is the same either
    /// way. Default true.
    pub occlusion: bool,
    /// Under modern rules, whether the sun casts shadows. A walk then walks the sun's views too. Default true.
    pub shadows: bool,
    /// How many metres ahead of the eye they end, from 10 to 10,000. The nearer, the sharper. They reach farther for a camera
    /// that is far from all that it sees. Default 320.
    pub shadow_distance: f32,
    /// The most texels along each side of a shadow map's four cascades, from 512 to 8,192. Up to that, there are twice
    /// as many as the picture is high. Default 2,048.
    pub shadow_map_size: u32,
    /// Metres taken off a part's distance before its degrade level is picked. Default 50.
    pub degrade_distance: f32,
    /// From -1, which switches levels at their `min`, through 0 (`ideal`, the default) to 1 (`max`).
    pub degrade_multiplier: f32,
    /// Whether degrade ladders apply. Without them every part is at level 0. Default true.
    pub degrades: bool,
    /// Whether weather objects are drawn. Default true.
    pub weather: bool,
    /// Under retail rules, whether the clipped and blended surfaces of cell and building shells wait in the alpha
    /// lists, as retail's do without detail textures. Default false: they are drawn with the shell.
    pub defer_shells: bool,
    /// Threads that may share a frame's culling, the caller included. Default 0: one a core.
    pub threads: usize,
    /// When they do.
    pub fork: ForkPolicy,
    /// Culls without the vector instructions that are chosen at run time. The commands are the same. Default false.
    pub scalar: bool,
}

impl Settings {
    /// The default settings, under `rules`.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            landscape_radius: 5,
            detail_radius: 1,
            object_radius: None,
            min_pixels: 0.5,
            occlusion: true,
            shadows: true,
            shadow_distance: 320.0,
            shadow_map_size: 2048,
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

    /// How many blocks each way from the focus's block have buildings and objects, under the rules that are set.
    pub fn object_rings(&self) -> u8 {
        let rings = match self.rules {
            Rules::Modern => self.object_radius.unwrap_or(u8::MAX),
            Rules::Retail => self.detail_radius,
        };
        rings.min(self.landscape_radius)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Rules::default())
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
