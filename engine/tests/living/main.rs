//! The world between frames: streaming, movers, doors, emitters, assets and what is visible.

mod assets;
mod building;
mod cells;
mod doors;
mod emitters;
mod movers;
mod names;
mod particles;
mod reloads;
mod streaming;
mod village;
mod visible;
mod why;
