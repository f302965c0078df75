//! The cell at a point, and the cell that a moving point ends in.

use framewalk_walk::invalid::check_point;
use framewalk_walk::{CellId, Landcell, Location, ROOT_SLACK};
use glam::Vec3;

use super::path::{CrossingRules, Path, Segments};
use super::space::Space;
use crate::World;

impl World {
    /// The cell that holds a point: the interior cell that `location` names if that contains it, else the
    /// lowest-numbered one that does, else the landcell over or under it.
    ///
    /// A point on a floor is in the room over it. The time is logarithmic in the block's cells and in their
    /// triangles. To keep track of something that moves, use [`move_point`](Self::move_point), which is right where
    /// rooms overlap.
    ///
    /// `None` if the point is not finite, or is in no interior cell and off the map.
    pub fn cell_at(&self, location: Location) -> Option<CellId> {
        let (block, point) = (location.block(), location.point());
        check_point(point, "location").ok()?;
        let contains =
            |_: &CellId| Space::of(&self.tables, location).is_some_and(|room| room.contains(block, point));
        (location.cell().filter(contains))
            .or_else(|| self.tables.interior_at(block, point))
            .or_else(|| Landcell::under(block, point).id())
    }

    /// Where a point ends up, with its cell, after moving straight to `to`, which is in metres in the space
    /// of `from`'s block. Outdoors the result is in the space of the block under it.
    ///
    /// The cell changes only through portals, open or closed; walls neither stop the point nor change its
    /// cell. A path that misses a portal by at most 0.25 m, as feet do at a doorstep, still goes through if it
    /// ends beyond. A `from` without a cell is looked up first, and one in a room that is not present stays in
    /// it. A point that leaves a [found room](crate::rooms) in any other way is looked up again, since those never
    /// overlap. If either point is not finite or is over 65,536 m from the block, the result is `from`.
    #[must_use]
    pub fn move_point(&self, from: Location, to: Vec3) -> Location {
        if check_point(from.point(), "from").and(check_point(to, "to")).is_err() {
            return from;
        }
        let block = from.block();
        let Some(start) = Space::of(&self.tables, from) else {
            return from.cell().map_or(from, |cell| Location::in_cell(cell, to));
        };
        let path = Path::between(block, from.point(), to);
        let destination = |rules| Segments::new(&self.tables, start, path, rules).destination();
        let exact = destination(CrossingRules::ANY);
        let loose = destination(CrossingRules { margin: ROOT_SLACK, ..CrossingRules::ANY });
        // Feet may be sunk in the floor of the room that they are in.
        let holds = |room: Space| room.contains(block, to) || room.contains(block, to + Vec3::Z * ROOT_SLACK);
        let cuts_a_corner = loose != exact && !holds(exact) && (loose == Space::Outdoors || holds(loose));
        match if cuts_a_corner { loose } else { exact } {
            room @ Space::Room(holder, cell)
                if holder.built.cells.is_partitioned[cell.index()] && !holds(room) =>
            {
                Space::of(&self.tables, Location::in_block(block, to)).unwrap_or(room)
            }
            space => space,
        }
        .locate(block, to)
    }

    /// Like [`move_point`](Self::move_point) for a line of sight, which goes through no portal that it misses.
    // Hidden because only `check` asks.
    #[doc(hidden)]
    pub fn follow_portals(&self, from: Location, to: Vec3) -> Location {
        let path = Path::between(from.block(), from.point(), to);
        let end = |start| Segments::new(&self.tables, start, path, CrossingRules::ANY).destination();
        Space::of(&self.tables, from).map_or(from, |start| end(start).locate(from.block(), to))
    }
}
