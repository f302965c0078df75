//! The light of one frame, as flat tables for a renderer.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::{Atmosphere, LampId, PointLight};
use crate::{Aabb, CellId, PartId, Plane, Recording, Rules, Tables};

/// The light of one frame, in the space of its camera's block.
///
/// Retail rules fill the first four fields alone. Modern rules give the lamps of each cell that is seen. A surface is
/// lit by those of the cell that it is in, which for most parts is [one cell](Self::parts) throughout. For the others
/// it is the cell that the pixel's ray last entered through one of the [`portals`](Self::portals).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Lighting {
    /// The sun and the fog.
    pub atmosphere: Atmosphere,
    /// Retail's ambient light of terrain, in sRGB. Modern rules light by that of `cells`.
    pub terrain_ambient: Vec3,
    /// Retail's ambient light of everything else, in sRGB.
    pub ambient: Vec3,
    /// Under modern rules, each lamp that reaches something in view. Under retail rules, up to 7 dynamic lights and
    /// then up to 40 static ones, each nearest the focus first.
    pub lights: Vec<PointLight>,
    /// Which lamp each of `lights` is.
    pub ids: Vec<LampId>,
    /// The outdoors, whether it is seen or not, and then each room that is seen.
    pub cells: Vec<CellLight>,
    /// The lamps of each cell, cell after cell.
    pub lamps: Vec<CellLamp>,
    /// A beam is the light that comes through one chain of portals: all that is in front of these rows of `planes`.
    pub beams: Vec<Range<u32>>,
    /// The planes of the beams.
    pub planes: Vec<Plane>,
    /// Each part that is seen in a room, with its row of `cells`, or `None` if it is seen in several. All other parts
    /// are outdoors.
    pub parts: Vec<(PartId, Option<u32>)>,
    /// If a part is seen in several cells, the portals that the frame sees through.
    pub portals: Vec<SeenPortal>,
    /// The corners of the portals.
    pub corners: Vec<Vec3>,
    /// The row of `cells` that rays start in. `None` if they start in several, as those of a floor plan do.
    pub root: Option<u32>,
}

/// The light of a room, or of the outdoors.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CellLight {
    /// The room, or `None` for the outdoors.
    pub cell: Option<CellId>,
    /// A room's box.
    pub bounds: Aabb,
    /// Its mean ambient light, in linear values.
    pub ambient: Vec3,
    /// Its rows of [`Lighting::lamps`].
    pub lamps: Range<u32>,
    /// The rows of [`Lighting::beams`] that the sun shines into it by.
    pub sunbeams: Range<u32>,
}

/// What one lamp lights of one cell.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CellLamp {
    /// Its row of [`Lighting::lights`].
    pub light: u32,
    /// It lights what is in any of these rows of [`Lighting::beams`]. In its own cell it has one, with no planes.
    pub beams: Range<u32>,
    /// A box that holds all that it lights there.
    pub bounds: Aabb,
}

/// A portal that a frame sees through.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SeenPortal {
    /// The row of [`Lighting::cells`] that it leads to.
    pub to: u32,
    /// Its rows of [`Lighting::corners`], which run counter-clockwise as it is seen.
    pub corners: Range<u32>,
    /// The top left and bottom right of the pixels that see through it.
    pub view: [Vec2; 2],
}

impl Lighting {
    /// The light of a room if it is seen, or with `None` of the outdoors. Retail rules give none.
    pub fn cell(&self, room: Option<CellId>) -> Option<&CellLight> {
        self.cells.iter().find(|cell| cell.cell == room)
    }

    /// The lamps that reach what is seen of a cell.
    pub fn lamps_in(&self, cell: &CellLight) -> &[CellLamp] {
        &self.lamps[indices(&cell.lamps)]
    }

    /// Whether a point is in any of these beams.
    pub fn is_in_beams(&self, beams: &Range<u32>, point: Vec3) -> bool {
        let holds = |planes| self.planes[indices(planes)].iter().all(|plane| plane.distance(point) >= 0.0);
        self.beams[indices(beams)].iter().any(holds)
    }

    /// The linear light that lamps give a surface that is seen in a cell.
    pub fn lamplight(&self, cell: &CellLight, point: Vec3, normal: Vec3) -> Vec3 {
        let reaching = self.lamps_in(cell).iter().filter(|lamp| self.is_in_beams(&lamp.beams, point));
        reaching.map(|lamp| self.lights[lamp.light as usize].light_at(point, normal)).sum()
    }

    /// Takes the light that a frame was walked in, keeping this one's memory.
    // Hidden because it takes inner types. A host calls `World::lighting`.
    #[doc(hidden)]
    pub fn gather(&mut self, tables: &Tables, frame: &Recording) {
        if frame.rules == Rules::Retail {
            return self.gather_nearest(tables, frame);
        }
        let from = &frame.lighting;
        self.gather_daylight(tables, frame);
        self.lights.clone_from(&from.lights);
        self.ids.clone_from(&from.ids);
        self.cells.clone_from(&from.cells);
        self.lamps.clone_from(&from.lamps);
        self.beams.clone_from(&from.beams);
        self.planes.clone_from(&from.planes);
        self.parts.clone_from(&from.parts);
        self.portals.clone_from(&from.portals);
        self.corners.clone_from(&from.corners);
        self.root = from.root;
    }

    /// Empties it for a frame under `air`, keeping its memory.
    pub(crate) fn begin(&mut self, air: Atmosphere) {
        (self.atmosphere, self.root) = (air, None);
        (self.terrain_ambient, self.ambient) = (air.ambient_color * air.ambient_level, air.open_ambient());
        self.lights.clear();
        self.ids.clear();
        self.cells.clear();
        self.lamps.clear();
        self.beams.clear();
        self.planes.clear();
        self.parts.clear();
        self.portals.clear();
        self.corners.clear();
    }
}

fn indices(rows: &Range<u32>) -> Range<usize> {
    rows.start as usize..rows.end as usize
}
