//! Questions about the world's geometry.

mod path;
mod point;
mod space;
