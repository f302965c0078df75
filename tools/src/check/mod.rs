//! `framewalk check`: authoring faults, each with its object and its fix.

mod omissions;
mod portals;
mod reach;
mod room;
mod stabs;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use framewalk::dat::DatFolder;
use framewalk::glam::Vec3;
use framewalk::{BuiltBlock, CellId, Invalid, Location, Names, PortalId, Rules};
use framewalk_walk::{CellIndex, PortalIndex};

use self::room::Room;
use crate::open::{Opened, WalkOptions, WorldArg, rules_name};
use crate::report::progress_bar;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let (opened, path) = (args.world.open_for_checking(options)?, args.world.name.display());
    let (faults, summary) = match &opened.folder {
        Some(folder) => audit(&folder.dat)?,
        None => {
            let (faults, summary) = check(&opened, args.world.is_gltf().then_some(framewalk::gltf::ORIGIN))?;
            (faults.iter().map(|fault| format!("{path}: {fault}")).collect(), summary)
        }
    };
    // The exit code matters even when nobody reads these lines.
    let mut out = io::stdout().lock();
    let printed = faults.iter().chain([&summary]).try_for_each(|line| writeln!(out, "{line}"));
    ensure!(
        faults.is_empty(),
        "{path}: has {} fault{}",
        faults.len(),
        if faults.len() == 1 { "" } else { "s" }
    );
    Ok(printed.and_then(|()| writeln!(out, "{path}: no faults"))?)
}

fn audit(folder: &DatFolder) -> Result<(Vec<String>, String)> {
    let progress = progress_bar(0)?;
    let audit = folder.audit(|done, total| {
        progress.set_length(total as u64);
        progress.set_position(done as u64);
    })?;
    let compared = match audit.compared {
        0 => "These are not the last retail files, so no known values were compared".into(),
        count => format!("Compared {count} values that are known of the last retail files"),
    };
    let summary = format!(
        "Parsed {} records to their last byte, and passed over {} of other kinds. {compared}.",
        audit.sound, audit.skipped
    );
    Ok((audit.faults.iter().map(ToString::to_string).collect(), summary))
}

fn check(opened: &Opened, origin: Option<Location>) -> Result<(Vec<Invalid>, String)> {
    let Opened { world, names, .. } = opened;
    let mut blocks: Vec<_> = world.tables().blocks.iter().map(|block| &block.built).collect();
    blocks.sort_by_key(|block| block.id());
    let (census, progress) = (world.census(), progress_bar(blocks.len())?);
    let (mut faults, mut eyes) = (opened.faults.clone(), omissions::SampleCameras::new(census));
    for block in blocks {
        let rooms = block.cells.indices().map(|cell| Room::new(block, cell)).collect();
        let level = BlockGeometry { block, names, rooms, origin };
        portals::check(&level, &mut faults);
        room::check_for_openings(&level, &mut faults);
        reach::check(&level, world.tables().blocks.have_outdoors(), &mut faults);
        if world.settings().rules == Rules::Retail {
            stabs::check(&level, &mut faults);
        }
        eyes.gather(&level, world);
        progress.inc(1);
    }
    drop(progress);
    let poses = omissions::check(opened, eyes, &mut faults)?;
    Ok((
        faults,
        format!(
            "Checked {} rooms and {} portals, and cast rays from {poses} poses under {} rules.",
            census.cells,
            census.portals,
            rules_name(world.settings().rules)
        ),
    ))
}

/// One block, made ready for rays.
struct BlockGeometry<'a> {
    block: &'a BuiltBlock,
    names: &'a Names,
    /// By [`CellIndex`].
    rooms: Vec<Room>,
    /// Where the author's coordinates start, if not at the block's corner.
    origin: Option<Location>,
}

impl BlockGeometry<'_> {
    fn cell_id(&self, cell: CellIndex) -> CellId {
        self.block.id().cell(self.block.cells.number[cell.index()])
    }

    fn cell_name(&self, cell: CellIndex) -> String {
        self.names.cell(self.cell_id(cell))
    }

    fn portal_name(&self, portal: PortalId) -> String {
        let opening = self.names.opening(portal).map(|name| format!(" ({name})"));
        self.names.portal(portal) + &opening.unwrap_or_default()
    }

    /// A point of the block, as its author would write it.
    fn spelled(&self, point: Vec3) -> String {
        let point = point - self.origin.map_or(Vec3::ZERO, |origin| origin.point_in(self.block.id()));
        format!("({:.1}, {:.1}, {:.1})", point.x, point.y, point.z)
    }

    fn portals_of_cell(&self, cell: CellIndex) -> impl Iterator<Item = (PortalId, PortalIndex)> + use<> {
        let id = self.cell_id(cell);
        (0..)
            .zip(self.block.cells.portals_of(cell))
            .map(move |(index, row)| (PortalId::Cell { cell: id, index }, row))
    }

    fn portals_of_buildings(&self) -> impl Iterator<Item = (PortalId, PortalIndex)> {
        let block = self.block.id();
        (0..).zip(&self.block.buildings).flat_map(move |(building, own)| {
            let ids = (0..).map(move |index| PortalId::Building { block, building, index });
            ids.zip(own.portals.rows().map(PortalIndex))
        })
    }

    fn middle(&self, portal: PortalIndex) -> Vec3 {
        let polygon = self.block.portals.placed_polygon(portal);
        polygon.iter().sum::<Vec3>() / polygon.len() as f32
    }

    /// The unit direction to the side that a portal is looked through from.
    fn front(&self, portal: PortalIndex) -> Vec3 {
        let plane =
            framewalk::Plane::of_polygon(self.block.portals.placed_polygon(portal)).unwrap_or_default();
        self.block.portals.link[portal.index()].side.of(plane).normal
    }
}
