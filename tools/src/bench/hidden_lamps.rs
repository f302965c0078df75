//! Lamps in rooms out of sight, which should cost a frame nothing.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use framewalk::files::NamedCamera;
use framewalk::glam::Vec3;
use framewalk::{Frame, PointLight, World};

use crate::open::walk_pose;

/// In metres: enough to fill a room and shine out of its doors.
const RANGE: f32 = 6.0;

/// Spreads `count` lamps evenly over the rooms that none of `poses` sees.
pub fn add(world: &mut World, poses: &[NamedCamera], count: u32) -> Result<()> {
    let (mut frame, mut seen) = (Frame::new(), BTreeSet::new());
    for pose in poses {
        walk_pose(world, pose, &mut frame)?;
        seen.extend(world.visible(&frame).cells().iter().copied());
    }
    let blocks = &world.tables().blocks;
    let rooms = blocks.iter().flat_map(|block| block.built.cells.indices().map(move |cell| (block, cell)));
    let hidden: Vec<_> = rooms.filter(|&(block, cell)| !seen.contains(&block.cell_id(cell))).collect();
    ensure!(
        !hidden.is_empty(),
        "the poses see every room that the world has; give other poses, or another world"
    );

    let mut descs = BTreeMap::new();
    for number in 0..count as usize {
        let (block, cell) = hidden[number * hidden.len() / count as usize];
        let mut lamp = PointLight::new(block.built.cells.bounds[cell.index()].center(), Vec3::ONE, RANGE);
        lamp.cell = Some(block.cell_id(cell).number());
        descs.entry(block.id()).or_insert_with(|| block.built.describe()).lights.push(lamp);
    }
    for desc in descs.into_values() {
        world.insert_block(desc.build()?);
    }
    Ok(())
}
