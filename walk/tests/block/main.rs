//! What the block builder works out: the cell at a point, zones, the cut land and portals.

mod containment;
mod land;
mod portals;
mod shapes;
mod zones;
