//! Rooms that no chain of portals leads to.

use framewalk::{Invalid, Subject};
use framewalk_walk::CellIndex;
use framewalk_walk::block::Target;

use super::BlockGeometry;
use super::findings::{Findings, Kind};

/// Rooms are reached from outdoors. In a block with no way in, they are reached from its largest group of rooms.
pub fn check(block: &BlockGeometry<'_>, findings: &mut Findings) {
    let has_outdoors = block.level.world.tables().blocks.have_outdoors();
    let (cells, links) = (&block.built.cells, &block.built.portals.link);
    let mut is_reached = vec![false; cells.number.len()];
    let mut spread = |seeds: Vec<Target>| {
        let (mut pending, mut group) = (seeds, Vec::<CellIndex>::new());
        while let Some(target) = pending.pop() {
            if let Target::Cell(cell) = target
                && !std::mem::replace(&mut is_reached[cell.index()], true)
            {
                group.push(cell);
                pending.extend(cells.portals_of(cell).map(|portal| links[portal.index()].to));
            }
        }
        group
    };
    let from_outdoors =
        spread(block.portals_of_buildings().map(|(_, portal)| links[portal.index()].to).collect());
    let mut groups: Vec<_> = cells.indices().map(|cell| spread(vec![Target::Cell(cell)])).collect();
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let has_portals = |group: &Vec<CellIndex>| !cells.portals[group[0].index()].is_empty();
    let main =
        groups.first().filter(|group| from_outdoors.is_empty() && (has_portals(group) || !has_outdoors));
    let origin = main.map_or_else(|| "outdoors".into(), |group| block.cell_name(group[0]));
    for group in &groups[usize::from(main.is_some())..] {
        let others = match group.len() - 1 {
            0 => String::new(),
            count => format!(", nor to the {count} beyond it"),
        };
        let eye = block.rooms[group[0].index()].eyes.first();
        let place = block.spelled(eye.copied().unwrap_or_else(|| cells.bounds[group[0].index()].center()));
        let fault = format_args!(
            "is unreachable: no chain of portals leads to it from {origin}{others}; it is at {place}; add a portal, or remove the room"
        );
        findings.faults.push(Kind::Unreachable, Invalid::new(block.cell_name(group[0]), fault));
        group.iter().for_each(|&cell| findings.blame(Kind::Unreachable, Subject::Cell(block.cell_id(cell))));
    }
}
