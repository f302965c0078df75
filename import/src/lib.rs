//! The importers of framewalk: world files, glTF and DATs, read into blocks and models.
//! Games use them as `framewalk::files`, `framewalk::gltf` and `framewalk::dat`; this crate's API may change.
//!
//! An importer is one module. It describes blocks with [`framewalk_walk::BlockDesc`], names their parts in
//! [`framewalk_walk::Names`], and reports with [`files::FileError`] and [`files::Warning`].

#[cfg(feature = "dat")]
pub mod dat;
pub mod files;
#[cfg(feature = "gltf")]
pub mod gltf;
