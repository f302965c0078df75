//! Questions about the world's geometry. Each follows a straight line from cell to cell through portals, and
//! looks only at what those cells list.

mod contact;
mod flight;
mod hit;
mod path;
mod pick;
mod point;
mod search;
mod space;
mod sweep;
mod triangle;

pub(crate) use flight::{Flight, ParticleCell};
pub use hit::{Hit, Surface, Sweep};
pub(crate) use sweep::MIN_RADIUS;
