//! Questions about the world's geometry.
