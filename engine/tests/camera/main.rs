//! Geometric queries and the chase camera.

mod brute_force;
mod build;
mod chase;
mod controls;
mod errand;
mod fine_meshes;
mod host_drawn;
mod movers;
mod points;
mod surfaces;
mod town;
