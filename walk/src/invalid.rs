//! The error of everything that validates a description, and the checks they share.

use std::fmt::Display;

use glam::Vec3;

use crate::Transform;

/// No coordinate is larger than this many metres. Beyond it, 32-bit steps reach a centimetre.
pub const MAX_COORDINATE: f32 = 65_536.0;

/// A description that cannot be used. The message names the item, the fault and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{item}: {fault}")]
pub struct Invalid {
    item: String,
    fault: String,
}

impl Invalid {
    /// A `fault`, with its fix, in `item`.
    pub fn new(item: impl Display, fault: impl Display) -> Self {
        Self { item: item.to_string(), fault: fault.to_string() }
    }

    /// What is at fault, such as `portal "hatch"`.
    pub fn item(&self) -> &str {
        &self.item
    }

    /// The same fault, with the item named as a piece of `owner`.
    #[must_use]
    pub fn within(self, owner: impl Display) -> Self {
        Self { item: format!("{owner}, {}", self.item), fault: self.fault }
    }
}

/// Returns an [`Invalid`] for `item` unless the condition holds.
// Hidden because it is exported only for the engine's other crates.
#[doc(hidden)]
#[macro_export]
macro_rules! require {
    ($holds:expr, $item:expr, $($fault:tt)+) => {
        match $holds {
            true => {}
            false => return Err($crate::Invalid::new($item, format_args!($($fault)+)).into()),
        }
    };
}

/// Refuses a point that is not finite or is past [`MAX_COORDINATE`].
pub fn check_point(point: Vec3, item: impl Display) -> Result<(), Invalid> {
    require!(
        point.abs().cmple(Vec3::splat(MAX_COORDINATE)).all(),
        item,
        "{point} is out of range; use finite coordinates within {MAX_COORDINATE} m of the origin"
    );
    Ok(())
}

/// The largest scale factor. The square of any coordinate that it scales is still finite.
const MAX_SCALE: f32 = 1e9;

/// Refuses a scale that mirrors, flattens or is out of range.
pub fn check_scale(scale: Vec3) -> Result<(), Invalid> {
    require!(
        scale.is_finite() && scale.min_element() > 0.0,
        "scale",
        "{scale} is not positive and finite; to mirror a mesh, mirror its vertices"
    );
    require!(scale.max_element() <= MAX_SCALE, "scale", "is over {MAX_SCALE}; scale the mesh's vertices");
    Ok(())
}

/// The transform with its rotation normalised, unless it has no rotation or is out of range.
pub fn checked_transform(transform: Transform) -> Result<Transform, Invalid> {
    let Transform { position, rotation } = transform;
    check_point(position, "position")?;
    let length = rotation.length();
    require!(
        length.is_normal(),
        "rotation",
        "{rotation} is no rotation; give a unit quaternion as x, y, z, w"
    );
    // One that is unit to within rounding is kept, so that checking twice changes nothing.
    let rotation = if (length - 1.0).abs() <= 2.0 * f32::EPSILON { rotation } else { rotation / length };
    Ok(Transform { position, rotation })
}
