//! World and pose files.
