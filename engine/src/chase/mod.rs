//! The retail chase camera.
