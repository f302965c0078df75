//! Ways to look at how a frame is drawn.

use framewalk_walk::Camera;

/// How to show a frame's workings. The default shows none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DebugView {
    /// What gives a pixel its colour.
    pub coloring: Coloring,
    /// Tints the picture where depth panels were drawn: red for punches and blue for seals.
    pub show_panels: bool,
    /// Draws only this many of the frame's commands, from the first.
    pub command_limit: Option<usize>,
    /// Draws the frame from this camera, to show what its own culled. Panels, the depth clear and zones hold for
    /// the frame's own camera alone, so they are left out.
    pub camera: Option<Camera>,
}

/// What gives a pixel its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coloring {
    /// Materials, light and fog.
    #[default]
    Materials,
    /// The GPU call that drew it: each merged run has a colour of its own.
    Runs,
    /// What the depth buffer holds, panels included: from white at the eye to black at 1 km and beyond.
    Depth,
}
