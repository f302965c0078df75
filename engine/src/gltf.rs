//! Levels and models from `.gltf` and `.glb` files. `docs/levels.md` says how to make a level, and
//! `docs/models.md` how to animate a model.
//!
//! ```no_run
//! use framewalk::{Settings, World, gltf};
//!
//! let level = gltf::read("house.glb")?;
//! let mut world = World::new(level.widen(Settings::default()));
//! level.blocks.into_iter().for_each(|block| world.insert_block(block));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use framewalk_import::gltf::{
    GltfFile, Leak, ModelFile, ORIGIN, read, read_model, read_model_with_materials, read_with_materials,
    side_files,
};
