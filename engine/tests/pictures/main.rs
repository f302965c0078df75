//! What the renderer draws, pixel by pixel. These need a graphics adapter; lavapipe will do.
//!
//! They run the paths that the adapter has, and say which. A picture that fails is saved under `target/tmp`.
#![cfg(feature = "gpu")]

mod blending;
mod debug_views;
mod depth_only;
mod device;
#[cfg(target_os = "linux")]
mod drivers;
mod harness;
mod host;
mod lamps;
mod lasting;
mod light;
mod materials;
mod modern;
mod particles;
mod portals;
mod rays;
mod scenery;
mod shaders;
mod shadows;
mod textures;
mod validation;
mod zones;
