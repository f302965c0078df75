//! The world that a game holds, and its step from one frame to the next.

use std::fmt;
use std::num::NonZero;
use std::ops::Deref;
use std::thread::available_parallelism;

use bevy_tasks::TaskPool;
use framewalk_jobs::Workers;
use framewalk_walk::invalid::check_point;
use framewalk_walk::{
    Atmosphere, BlockId, BuiltBlock, Camera, Invalid, Location, Settings, SkyObject, Tables, require,
};

use crate::Frame;
use crate::assets::HeldAssets;
use crate::bounds::HostBounds;
use crate::doors::Doors;
use crate::doors_and_markers::DoorAngles;
use crate::movers::Movers;
use crate::reload::FloorPlans;
use crate::stream::Streaming;

/// The most threads that share a frame. Its work is too short to feed more.
const MAX_THREADS: usize = 64;

/// Blocks, movers and the sky, ready to be walked.
///
/// Changes take `&mut self` and happen between frames. [`walk`](Self::walk) takes `&self`, so any number
/// of cameras can walk one world, on any threads. Dropping it never waits for a load.
pub struct World {
    pub(crate) tables: Tables,
    pub(crate) movers: Movers,
    pub(crate) doors: Doors,
    pub(crate) door_angles: DoorAngles,
    pub(crate) floor_plans: FloorPlans,
    pub(crate) bounds: HostBounds,
    pub(crate) held: HeldAssets,
    pub(crate) streaming: Streaming,
    workers: Workers,
    /// Whether the workers are on the host's pool, whatever the settings say.
    shares_pool: bool,
}

impl Default for World {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("census", &self.census()).finish_non_exhaustive()
    }
}

impl World {
    /// An empty world. Its worker threads start when a frame first has enough work for them.
    pub fn new(settings: Settings) -> Self {
        Self::with_workers(own_workers(settings.threads), false, settings)
    }

    /// An empty world that culls on the host's pool, a `&'static TaskPool` or an `Arc<TaskPool>`, in place
    /// of [`Settings::threads`] threads of its own. A frame never waits for a thread that is busy elsewhere.
    pub fn with_pool(
        settings: Settings,
        pool: impl Deref<Target = TaskPool> + Send + Sync + 'static,
    ) -> Self {
        Self::with_workers(Workers::on_pool(pool), true, settings)
    }

    fn with_workers(workers: Workers, shares_pool: bool, settings: Settings) -> Self {
        Self {
            tables: Tables::new(within_range(settings)),
            movers: Movers::default(),
            doors: Doors::default(),
            door_angles: DoorAngles::default(),
            floor_plans: FloorPlans::default(),
            bounds: HostBounds::default(),
            held: HeldAssets::default(),
            streaming: Streaming::default(),
            workers,
            shares_pool,
        }
    }

    /// How far and how finely it is drawn.
    pub fn settings(&self) -> &Settings {
        &self.tables.settings
    }

    /// Changes the settings from the next walk on. Numbers are clamped to their
    /// ranges, and a NaN is taken as the default. Changing the rules finds the cells of every object afresh.
    pub fn set_settings(&mut self, settings: Settings) {
        if !self.shares_pool && settings.threads != self.tables.settings.threads {
            self.workers = own_workers(settings.threads);
        }
        let changes_rules = settings.rules != self.tables.settings.rules;
        self.tables.set_settings(within_range(settings));
        if changes_rules {
            self.refresh_emitters();
            self.place_player_light();
        }
    }

    /// The sun, the ambient light and the fog.
    pub fn atmosphere(&self) -> Atmosphere {
        self.tables.atmosphere
    }

    /// Changes the sun, the ambient light and the fog. It is cheap enough to call every frame.
    ///
    /// # Errors
    /// If a number is not finite.
    pub fn set_atmosphere(&mut self, atmosphere: Atmosphere) -> Result<(), Invalid> {
        self.tables.atmosphere = atmosphere.checked()?;
        Ok(())
    }

    /// Replaces the sky and weather objects, which are drawn in this order.
    ///
    /// # Errors
    /// If one has a transform or a part that is out of range.
    pub fn set_sky(&mut self, objects: Vec<SkyObject>) -> Result<(), Invalid> {
        self.tables.set_sky(objects)
    }

    /// Adds a block, in place of any with its id. Streaming leaves it alone from then on.
    pub fn insert_block(&mut self, block: BuiltBlock) {
        self.streaming.disown(block.id());
        self.publish(block);
    }

    /// Removes a block with its static objects, and the meshes and textures that only it used. Movers in
    /// it stay, unseen, until it is back. Streaming brings it back on [`reload_block`](Self::reload_block),
    /// or once the focus has left it behind and returns.
    pub fn remove_block(&mut self, id: BlockId) -> Option<BuiltBlock> {
        self.streaming.disown(id);
        self.unpublish(id)
    }

    /// Whether a block is present.
    pub fn has_block(&self, id: BlockId) -> bool {
        self.tables.blocks.get(id).is_some()
    }

    /// The blocks that are present, in no particular order.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.tables.blocks.iter().map(|block| block.id())
    }

    /// Steps the world by `dt` seconds. Call it once a frame, before the walks; it never waits for a load.
    ///
    /// `focus` is where the player is: detail rings, streaming, weather and light follow it. With `None`,
    /// each camera is its own focus and streaming stays where it was. `last_frames` are those of the frame
    /// before: an emitter runs only while one of them has it in range and, outdoors, in view. Under modern rules that
    /// holds for all the space that its particles can reach.
    ///
    /// # Errors
    /// If `focus` is out of range, or `dt` is negative or not finite.
    pub fn update(
        &mut self,
        focus: impl Into<Option<Location>>,
        dt: f32,
        last_frames: &[&Frame],
    ) -> Result<(), Invalid> {
        framewalk_jobs::zone!("update");
        let focus = focus.into();
        focus.iter().try_for_each(|focus| check_point(focus.point(), "focus"))?;
        require!(dt.is_finite() && dt >= 0.0, "dt", "is {dt} s; give the time since the last update");
        self.tables.free_retired();
        self.run_emitters(dt, last_frames);
        self.stream(focus);
        self.set_focus(focus);
        Ok(())
    }

    /// Walks the world from `camera`, and writes what to draw into `frame`, with the sun's views if it has shadows.
    ///
    /// # Errors
    /// If the camera has a number that is not finite or is out of range, has no direction, or is of a kind that the
    /// rules lack. `frame` is then as it was.
    pub fn walk(&self, camera: &Camera, frame: &mut Frame) -> Result<(), Invalid> {
        frame.walker.walk(&self.tables, &self.workers, camera, &mut frame.recording)?;
        self.walk_sun(&frame.walker, &frame.recording, &mut frame.sun);
        self.finish(frame);
        Ok(())
    }

    /// Finds what `camera` sees, for a host that draws in its own order or not at all. It fills `frame` as
    /// [`walk`](Self::walk) does, but with no commands and no views of the sun.
    ///
    /// # Errors
    /// As for [`walk`](Self::walk).
    pub fn cull(&self, camera: &Camera, frame: &mut Frame) -> Result<(), Invalid> {
        frame.walker.cull(&self.tables, &self.workers, camera, &mut frame.recording)?;
        frame.sun.clear();
        self.finish(frame);
        Ok(())
    }

    fn finish(&self, frame: &mut Frame) {
        frame.gather_views();
        self.cull_bounds(frame);
    }

    // Hidden because only the tools and the benches read the inner crates, whose API may change.
    #[doc(hidden)]
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    // Hidden for the same reason.
    #[doc(hidden)]
    pub fn workers(&self) -> &Workers {
        &self.workers
    }

    pub(crate) fn set_focus(&mut self, focus: Option<Location>) {
        self.tables.focus = focus.map(|focus| self.tables.resolve(focus));
    }
}

fn own_workers(threads: usize) -> Workers {
    let cores = || available_parallelism().map_or(1, NonZero::get);
    Workers::new(if threads == 0 { cores() } else { threads }.min(MAX_THREADS))
}

fn within_range(mut settings: Settings) -> Settings {
    let or_default = |value: f32, default| if value.is_nan() { default } else { value };
    settings.degrade_distance = or_default(settings.degrade_distance, Settings::default().degrade_distance);
    settings.degrade_multiplier = or_default(settings.degrade_multiplier, 0.0).clamp(-1.0, 1.0);
    settings.min_pixels = or_default(settings.min_pixels, Settings::default().min_pixels).max(0.0);
    let shadow_distance = or_default(settings.shadow_distance, Settings::default().shadow_distance);
    settings.shadow_distance = shadow_distance.clamp(10.0, 10_000.0);
    settings.shadow_map_size = settings.shadow_map_size.clamp(512, 8192);
    settings
}
