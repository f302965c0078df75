//! The plugin in a Bevy app without a renderer.

mod cameras;
mod doors;
mod game;
mod materials;
mod names;
mod occluders;
mod rays;
mod rooms;
mod town;
