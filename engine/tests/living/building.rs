//! What the block builder refuses, and what it finds.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::*;

use crate::village::*;

#[test]
fn each_fault_is_named_with_its_item() {
    let faults: [Fault<BlockDesc>; 13] = [
        (|block| block.id = BlockId::new(255, 0), "block FF00: is off the map"),
        (|block| block.terrain.as_mut().unwrap().heights[7] = f32::NAN, "block 6464, height 7: "),
        (|block| block.cells[1].number = 0x100, "block 6464, cell 0100: is described twice"),
        (|block| block.cells[1].number = 0x40, "block 6464, cell 0040: is not an interior number"),
        (|block| block.cells[0].transform.rotation = Quat::NAN, "block 6464, cell 0100, rotation: "),
        (
            |block| block.cells[0].portals[1].polygon.truncate(2),
            "block 6464, cell 0100, portal 1, polygon: has 2 points",
        ),
        (
            |block| block.cells[0].portals[1].polygon[0].y += 1.0,
            "block 6464, cell 0100, portal 1, polygon: is bent",
        ),
        (
            |block| block.cells[0].portals[1].polygon[0] = vec3(1.0, 4.0, 2.0),
            "block 6464, cell 0100, portal 1, polygon: is concave",
        ),
        (
            |block| block.cells[0].portals[1].polygon.fill(Vec3::ONE),
            "block 6464, cell 0100, portal 1, polygon: has no area",
        ),
        (|block| block.buildings[0].transform.position.x = 200.0, "block 6464, building 0, position: "),
        (
            |block| block.buildings[0].portals[0].to = Destination::Outside,
            "block 6464, building 0, portal 0: leads outside",
        ),
        (
            |block| block.objects.push(ObjectDesc::new(cube(1.0), Transform::IDENTITY, Some(0x200))),
            "block 6464, object 0, cell: ",
        ),
        (
            |block| {
                block.objects.push(ObjectDesc::new(
                    Part::new(cube(1.0)).with_scale(-Vec3::ONE),
                    Transform::IDENTITY,
                    None,
                ))
            },
            "block 6464, object 0, part 0, scale: ",
        ),
    ];
    for (spoil, message) in faults {
        let mut block = homestead(HOME, HOUSE);
        spoil(&mut block);
        let error = block.build().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_tree_that_loops_is_refused() {
    let (mut block, mut node) = (homestead(HOME, HOUSE), PortalNode::default());
    node.positive = Some(0);
    block.buildings[0].trees = Some(vec![vec![node]]);
    assert!(block.build().unwrap_err().to_string().starts_with("block 6464, building 0, tree node 0: "));
}

#[test]
fn the_census_counts_what_was_described() {
    let mut world = home();
    world.spawn(cube(1.0), on_path(0.0).into()).unwrap();
    world.spawn_emitter(EmitterDesc::new(cube(1.0)), on_path(0.0).into()).unwrap();
    let Census { blocks, buildings, cells, portals, objects, movers, emitters, triangles, .. } =
        world.census();
    assert_eq!([blocks, buildings, cells, portals, objects, movers, emitters], [1, 1, 2, 4, 0, 1, 1]);
    assert_eq!(triangles, 128 + 8 + 10 + 10 + 12);
}
