//! A host that has its own renderer and only asks what is visible: its boxes go in, and their ids come out.
//!
//! `cargo run -p framewalk --no-default-features --example visibility`

use framewalk::glam::{Vec3, vec3};
use framewalk::*;

fn main() -> Result<(), Invalid> {
    // A hall that looks north through a doorway. Neither it nor the ground outside needs a mesh.
    let (block, hall) = (BlockId::new(10, 10), 0x100);
    let doorway = [(-1.0, 0.0), (1.0, 0.0), (1.0, 2.0), (-1.0, 2.0)].map(|(x, z)| vec3(x, 4.0, z));
    let mut desc = BlockDesc::new(block);
    desc.cells.push(CellDesc::new(hall, None, vec![PortalDesc::new(doorway, Destination::Outside)]));
    let mut world = World::default();
    world.insert_block(desc.build()?);

    // Box 1 is in the hall. Box 2 is straight through the door, over no block at all, and box 3 is beside the door.
    let body = Aabb { min: vec3(-0.5, -0.5, 0.0), max: vec3(0.5, 0.5, 2.0) };
    world.set_bounds(1, Location::in_cell(block.cell(hall), vec3(1.5, 3.0, 0.0)), body)?;
    world.set_bounds(2, Location::outdoors(block, vec3(0.0, 300.0, 0.0)), body)?;
    world.set_bounds(3, Location::outdoors(block, vec3(9.0, 15.0, 0.0)), body)?;

    let eye = Location::in_cell(block.cell(hall), vec3(0.0, 0.0, 1.7));
    let (camera, mut frame) = (Camera::new(eye, Vec3::Y, [1280, 720]), Frame::new());
    world.cull(&camera, &mut frame)?;
    println!("visible: {:?}", frame.visible_bounds());

    // Registering an id again moves its box.
    world.set_bounds(3, Location::outdoors(block, vec3(2.0, 15.0, 0.0)), body)?;
    world.cull(&camera, &mut frame)?;
    println!("after box 3 has stepped before the door: {:?}", frame.visible_bounds());
    Ok(())
}
