//! A host with a renderer of its own: it reads the commands and the visible sets, and needs no wgpu.
//!
//! `cargo run -p framewalk --example commands --no-default-features`

use std::collections::HashMap;
use std::convert::Infallible;

use framewalk::glam::{Vec3, vec3};
use framewalk::*;

const BLOCK: BlockId = BlockId::new(1, 1);

/// A 4 m stretch of corridor that starts `south` metres north of the block's corner.
fn corridor(number: u16, south: f32, neighbours: [u16; 2]) -> Result<CellDesc, Invalid> {
    let corners = Aabb { min: vec3(0.0, south, 0.0), max: vec3(3.0, south + 4.0, 3.0) }.corners();
    let inward = |face: [usize; 4]| face.map(|corner| corners[corner]);
    let (mut shell, stone) = (MeshDesc::default(), Material::color(150, 140, 130));
    for face in [[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3]] {
        shell.push_polygon(&stone, &inward(face));
    }
    let ends = [[0, 4, 5, 1], [2, 3, 7, 6]].into_iter().zip(neighbours);
    let portals = ends.map(|(face, to)| PortalDesc::new(inward(face), Destination::Cell(to)));
    Ok(CellDesc::new(number, Some(Mesh::new(&shell)?), portals.collect()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut block = BlockDesc::new(BLOCK);
    for step in 0..4 {
        let number = 0x101 + step;
        block.cells.push(corridor(number, 4.0 * f32::from(step), [number - 1, number + 1])?);
    }
    let mut world = World::default();
    world.insert_block(block.build()?);
    let body = Mesh::host_drawn(HostMesh::new(Aabb { min: Vec3::splat(-0.3), max: Vec3::splat(0.3) }, 0))?;
    let bat = world.spawn(body, Location::in_block(BLOCK, vec3(1.5, 14.0, 2.0)).into())?;

    // The renderer's cache of the world. A real one would hold buffers and textures.
    let (mut feed, mut triangles) = (Feed::default(), HashMap::new());
    let (mut frame, mut seen) = (Frame::new(), VisibleSet::default());
    let camera = Camera::new(Location::in_block(BLOCK, vec3(1.5, 1.0, 1.7)), Vec3::Y, [1280, 720]);
    for open in [true, false] {
        world.set_portal_open(PortalId::Cell { cell: BLOCK.cell(0x102), index: 1 }, open)?;
        world.walk(&camera, &mut frame)?;
        world.changes(&mut feed, |change| {
            match change {
                Change::MeshAdded(id, mesh, _) => drop(triangles.insert(id, mesh.indices().len() / 3)),
                Change::MeshRemoved(id) => drop(triangles.remove(&id)),
                _ => {}
            }
            Ok::<_, Infallible>(())
        })?;

        println!("With the door {}:", if open { "open" } else { "closed" });
        for command in frame.commands() {
            let position = |draw| {
                world.pose_of(&frame, draw).map(|pose| pose.affine().translation).ok_or("a stale frame")
            };
            match command.op() {
                Op::Draw(draw) => {
                    println!("  draw a subset of {} triangles at {}", triangles[&draw.mesh], position(draw)?)
                }
                Op::HostTurn(draw) => println!("  draw the bat at {}", position(draw)?),
                other => println!("  {other:?}"),
            }
        }
        let now = world.visible(&frame);
        println!("  cells that entered view: {:?}", now.entered_since(&seen).cells());
        println!("  cells that left view: {:?}", now.left_since(&seen).cells());
        println!("  the bat is visible: {}", world.is_object_visible(&frame, bat));
        seen = now;
    }
    Ok(())
}
