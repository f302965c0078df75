//! Lamps in rooms out of sight, which should cost a frame nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use framewalk::files::NamedCamera;
use framewalk::glam::Vec3;
use framewalk::{BlockDesc, BlockId, Frame, LampId, Lighting, PointLight, World};

use crate::open::walk_pose;

/// In metres: enough to fill a room and shine out of its doors.
const RANGE: f32 = 6.0;

/// Spreads `count` lamps evenly over the rooms that none of `poses` sees, and from which no light falls into view.
pub fn add(world: &mut World, poses: &[NamedCamera], count: u32) -> Result<()> {
    let (mut descs, mut lamps) = (BTreeMap::new(), Vec::new());
    for block in world.tables().blocks.iter().filter(|block| block.built.cells.indices().next().is_some()) {
        descs.insert(block.id(), block.built.describe());
        for cell in block.built.cells.indices() {
            let mut lamp = PointLight::new(block.built.cells.bounds[cell.index()].center(), Vec3::ONE, RANGE);
            lamp.cell = Some(block.cell_id(cell).number());
            lamps.push((block.id(), lamp));
        }
    }

    // One lamp in every room tells which rooms those are.
    let ids = replace_blocks(world, descs.clone(), lamps.iter().copied())?;
    let (mut frame, mut lighting, mut seen) = (Frame::new(), Lighting::default(), BTreeSet::new());
    for pose in poses {
        walk_pose(world, pose, &mut frame)?;
        world.lighting(&frame, &mut lighting);
        seen.extend(lighting.ids.iter().copied());
    }
    let hidden: Vec<_> =
        ids.iter().zip(lamps).filter(|(id, _)| !seen.contains(id)).map(|(_, lamp)| lamp).collect();
    ensure!(
        !hidden.is_empty(),
        "the poses see every room that the world has; give other poses, or another world"
    );
    replace_blocks(
        world,
        descs,
        (0..count as usize).map(|number| hidden[number * hidden.len() / count as usize]),
    )?;
    Ok(())
}

/// Puts these blocks into the world with more lamps, and gives the ids of those.
fn replace_blocks(
    world: &mut World,
    mut descs: BTreeMap<BlockId, BlockDesc>,
    lamps: impl Iterator<Item = (BlockId, PointLight)>,
) -> Result<Vec<LampId>> {
    let mut ids = Vec::new();
    for (block, lamp) in lamps {
        let lights = &mut descs.get_mut(&block).expect("each block with rooms is described").lights;
        ids.push(LampId::Static { block, index: lights.len() as u32 });
        lights.push(lamp);
    }
    for desc in descs.into_values() {
        world.insert_block(desc.build()?);
    }
    Ok(ids)
}
