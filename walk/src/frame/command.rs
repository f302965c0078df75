//! The command buffer's entries and its side tables.

use std::fmt;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Vec2, Vec3A};

use crate::{MeshId, PartId, Span, Zone};

/// The depth that a punch writes, where 0 is the near plane and 1 the far plane.
pub const PUNCH_DEPTH: f32 = f32::from_bits(0x3F7F_FFEF);

/// A stretch of a frame. Draws are never merged across stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Stage {
    /// Sky and weather: no depth test or write, no light, four times the far plane, and no fog
    /// unless it [overrides the sky](crate::Fog::overrides_sky).
    Sky,
    /// Terrain, building shells and outdoor objects, in the sun.
    Landscape,
    /// Rooms seen from outside through a building's portal, with the sun off.
    LookIn,
    /// The clip list and then the alpha list, in the sun.
    Drain,
    /// Punches, the depth clear and seals.
    Panels,
    /// The rooms seen from an eye indoors, with the sun off.
    Interior,
}

impl Stage {
    const ALL: [Self; 6] =
        [Self::Sky, Self::Landscape, Self::LookIn, Self::Drain, Self::Panels, Self::Interior];

    /// Whether its draws are lit by the sun. If not, those outside the sky are lit by point lights.
    // Render::useSunlightSet
    pub fn is_sunlit(self) -> bool {
        matches!(self, Self::Landscape | Self::Drain)
    }
}

/// The factors of the source and the destination colour, where α is the source's alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Factors {
    /// No blending.
    Replace,
    /// α and 1 − α.
    Alpha,
    /// α and 1.
    AlphaAdditive,
    /// 1 − α and α.
    InverseAlpha,
    /// 1 − α and 1.
    InverseAlphaAdditive,
    /// 1 and 1.
    Additive,
    /// 1 and 1 − α.
    Premultiplied,
}

/// The pipeline state of a draw. Back faces are culled, and outside [`Stage::Sky`] the depth test is "less".
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct DrawState(u8);

impl DrawState {
    /// No blending and no alpha test, writing depth.
    pub const OPAQUE: Self = Self::new(Factors::Replace, false);

    /// The state that blends by `factors`.
    pub const fn new(factors: Factors, alpha_test: bool) -> Self {
        Self((factors as u8) << 1 | alpha_test as u8)
    }

    /// A small number, for a table of pipelines.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// How it blends.
    pub fn factors(self) -> Factors {
        use Factors::*;
        [Replace, Alpha, AlphaAdditive, InverseAlpha, InverseAlphaAdditive, Additive, Premultiplied]
            [self.index() >> 1]
    }

    /// Whether pixels below the material's clip threshold are cut away.
    pub fn alpha_test(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether it writes depth, outside [`Stage::Sky`].
    pub fn writes_depth(self) -> bool {
        self.alpha_test() || self.factors() == Factors::Replace
    }

    /// Whether it takes fog. Additive surfaces do not.
    pub fn takes_fog(self) -> bool {
        !matches!(self.factors(), Factors::Additive | Factors::AlphaAdditive | Factors::InverseAlphaAdditive)
    }
}

impl fmt::Debug for DrawState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{}", self.factors(), if self.alpha_test() { "+clip" } else { "" })
    }
}

/// One subset of a mesh, at a part's transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// The mesh, at the chosen degrade level.
    pub mesh: MeshId,
    /// The index among its subsets.
    pub subset: u16,
    /// The pipeline state.
    pub state: DrawState,
    /// The part.
    pub part: PartId,
    /// The index of its [`Pose`] in this frame, if it moves or turns. If not, its transform never changes.
    pub pose: Option<u32>,
    /// If the rest of a big subset is hidden, the number of the index ranges that the frame needs of it. They count in
    /// [`Mesh::clustered_indices`](crate::Mesh::clustered_indices). Drawing the whole subset gives the same picture.
    /// No draw has both this and a pose.
    pub ranges: Option<u32>,
}

impl Draw {
    /// A draw of a whole subset.
    #[inline]
    pub fn new(mesh: MeshId, subset: u16, state: DrawState, part: PartId, pose: Option<u32>) -> Self {
        Self { mesh, subset, state, part, pose, ranges: None }
    }
}

/// What a [`Command`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// The commands up to the next mark are of this stage. There is at least one.
    Stage(Stage),
    /// Draw a subset.
    Draw(Draw),
    /// Let the host draw its part.
    HostTurn(Draw),
    /// Draw a fan of these panel vertices into depth alone, untested, at [`PUNCH_DEPTH`].
    Punch(Range<u32>),
    /// Draw a fan of these panel vertices into depth alone, untested, at their own depth. Where that is
    /// nearer than the near plane it is the near plane's, pixel by pixel.
    Seal(Range<u32>),
    /// Set all depth to the far plane's. Colour is kept.
    ClearDepth,
    /// Up to the next of these, keep only the pixels of a draw whose ray is in one of the two [zones](crate::Zones)
    /// where it meets the surface. With `None`, as at the start of a frame, keep them all.
    CutToZones(Option<[Zone; 2]>),
}

/// An [`Op`] packed into 16 bytes of plain data.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Command {
    kind: u8,
    /// A [`DrawState`] or a [`Stage`].
    state: u8,
    subset: u16,
    /// A mesh, a part and a pose or ranges; or where a panel's vertices start and end; or two zones.
    ids: [u32; 3],
}

const DRAW: u8 = 0;
const HOST_TURN: u8 = 1;
const STAGE: u8 = 2;
const PUNCH: u8 = 3;
const SEAL: u8 = 4;
const CLEAR_DEPTH: u8 = 5;
const CUT_TO_ZONES: u8 = 6;
const DRAW_RANGES: u8 = 7;
const NO_POSE: u32 = u32::MAX;

impl Command {
    /// What it says.
    #[inline]
    pub fn op(self) -> Op {
        let [first, second, pose] = self.ids;
        let draw = Draw::new(
            MeshId(first),
            self.subset,
            DrawState(self.state),
            PartId(second),
            (pose != NO_POSE).then_some(pose),
        );
        match self.kind {
            DRAW => Op::Draw(draw),
            DRAW_RANGES => Op::Draw(Draw { pose: None, ranges: Some(pose), ..draw }),
            HOST_TURN => Op::HostTurn(draw),
            STAGE => Op::Stage(Stage::ALL[usize::from(self.state)]),
            PUNCH => Op::Punch(first..second),
            SEAL => Op::Seal(first..second),
            CUT_TO_ZONES => Op::CutToZones((self.state != 0).then_some([first, second].map(Zone))),
            _ => Op::ClearDepth,
        }
    }
}

impl From<Op> for Command {
    #[inline]
    fn from(op: Op) -> Self {
        let of_draw = |kind, Draw { mesh, subset, state, part, pose, ranges }| Self {
            kind,
            state: state.0,
            subset,
            ids: [mesh.0, part.0, pose.or(ranges).unwrap_or(NO_POSE)],
        };
        let of_panel = |kind, vertices: Range<u32>| Self {
            kind,
            ids: [vertices.start, vertices.end, 0],
            ..Self::zeroed()
        };
        match op {
            Op::Draw(draw) => of_draw(if draw.ranges.is_some() { DRAW_RANGES } else { DRAW }, draw),
            Op::HostTurn(draw) => of_draw(HOST_TURN, draw),
            Op::Stage(stage) => Self { kind: STAGE, state: stage as u8, ..Self::zeroed() },
            Op::Punch(vertices) => of_panel(PUNCH, vertices),
            Op::Seal(vertices) => of_panel(SEAL, vertices),
            Op::CutToZones(zones) => {
                let [Zone(first), Zone(second)] = zones.unwrap_or_default();
                Self { kind: CUT_TO_ZONES, state: zones.is_some().into(), subset: 0, ids: [first, second, 0] }
            }
            Op::ClearDepth => Self { kind: CLEAR_DEPTH, ..Self::zeroed() },
        }
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.op().fmt(f)
    }
}

/// Where and how solidly a part is drawn in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    rows: [[f32; 4]; 3],
    opacity: f32,
}

impl Pose {
    /// The pose that takes a mesh into the frame's space by `affine`.
    #[inline]
    pub fn new(affine: Affine3A, opacity: f32) -> Self {
        Self {
            rows: [0, 1, 2].map(|row| affine.matrix3.row(row).extend(affine.translation[row]).to_array()),
            opacity,
        }
    }

    /// From the mesh's space to that of the camera's block, in metres.
    pub fn affine(&self) -> Affine3A {
        let column = |column: usize| Vec3A::from_array(self.rows.map(|row| row[column]));
        Affine3A { matrix3: Mat3A::from_cols(column(0), column(1), column(2)), translation: column(3) }
    }

    /// The three rows of [`affine`](Self::affine), as a shader likes them.
    #[inline]
    pub fn rows(&self) -> [[f32; 4]; 3] {
        self.rows
    }

    /// What its alpha is multiplied by: one minus its translucency.
    #[inline]
    pub fn opacity(&self) -> f32 {
        self.opacity
    }
}

/// A corner of a punch or a seal, already clipped to its view. Its layout is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PanelVertex {
    /// From the viewport's top left corner, in pixels.
    pub pixel: Vec2,
    /// One over its distance along the camera's forward axis, in metres. Like depth in any convention, it
    /// is linear across the screen.
    pub nearness: f32,
}

impl From<Span> for Range<u32> {
    #[inline]
    fn from(span: Span) -> Self {
        span.rows()
    }
}
