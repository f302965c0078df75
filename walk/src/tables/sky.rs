//! Sky and weather objects.

use glam::Vec3;

use super::{PartFlags, Placement, Tables};
use crate::block::checked_model;
use crate::invalid::checked_transform;
use crate::{BlockId, Invalid, Model, PartId, Span, Transform};

/// What a sky object's position is measured from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkyAnchor {
    /// The eye. Retail's flags 4 and 8.
    #[default]
    Eye,
    /// The point under the eye at a height of -120 m. Retail's flag 4.
    UnderEye,
    /// The south-west corner of the camera's block. Retail's default.
    Block,
}

impl SkyAnchor {
    /// Where it is, for an eye in the frame's space.
    // GameSky::UpdatePosition
    pub fn position(self, eye: Vec3) -> Vec3 {
        match self {
            Self::Eye => eye,
            Self::UnderEye => eye.with_z(-120.0),
            Self::Block => Vec3::ZERO,
        }
    }
}

/// Something drawn behind or over the whole landscape, without depth, light or fog.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SkyObject {
    /// What it looks like.
    pub model: Model,
    /// Where it is, in metres from its anchor.
    pub transform: Transform,
    /// What it follows.
    pub anchor: SkyAnchor,
    /// Whether it is drawn after the land, and only while weather is on and the focus is outdoors.
    /// Retail's flag 1.
    pub after_land: bool,
    /// Whether it is absent while weather is off. Retail's flag 4.
    pub weather: bool,
    /// Whether fog that overrides the sky hides it. Retail's flag 2.
    pub hidden_by_fog: bool,
}

impl SkyObject {
    /// An object round the eye, behind the land.
    pub fn new(model: impl Into<Model>) -> Self {
        Self { model: model.into(), ..Self::default() }
    }
}

/// A sky object in the tables.
pub struct SkyRow {
    /// What it was made from.
    pub desc: SkyObject,
    /// Its rows of the part table, which are in the space of its anchor.
    pub parts: Span,
}

impl Tables {
    /// Replaces the sky and weather objects.
    ///
    /// # Errors
    /// If one has a transform or a part that is out of range. The sky is then unchanged.
    pub fn set_sky(&mut self, objects: Vec<SkyObject>) -> Result<(), Invalid> {
        let check = |object: SkyObject| {
            Ok(SkyObject {
                transform: checked_transform(object.transform)?,
                model: checked_model(object.model)?,
                ..object
            })
        };
        let numbered = objects.into_iter().enumerate();
        let checked = numbered.map(|(number, object)| {
            check(object).map_err(|fault: Invalid| fault.within(format_args!("sky object {number}")))
        });
        let rows = checked
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .map(|desc| self.add_sky_object(desc))
            .collect();
        for old in std::mem::replace(&mut self.sky, rows) {
            self.release_parts(old.parts, []);
        }
        Ok(())
    }

    fn add_sky_object(&mut self, desc: SkyObject) -> SkyRow {
        let parts = self.take_parts(desc.model.parts.len(), 0);
        for (row, part) in parts.rows().map(PartId).zip(&desc.model.parts) {
            let placement =
                Placement { scale: part.scale, ..Placement::rigid(desc.transform * part.transform) };
            self.parts.set_mesh(row, &part.mesh, PartFlags::MOVING, &mut self.assets);
            self.parts.place(row, BlockId::default(), desc.transform.position, placement, &self.assets);
        }
        SkyRow { desc, parts }
    }
}
