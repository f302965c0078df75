//! From a block's records to its description. Each item is checked here, so that one which the builder would
//! refuse costs only itself.

use std::collections::HashMap;

use framewalk_walk::invalid::checked_transform;
use framewalk_walk::{
    BackPortal, BlockDesc, CellDesc, CellId, Destination, ObjectDesc, Plane, PointLight, PortalDesc,
};

use super::cache::{Loaded, ShellKey};
use super::library::BlockLoader;
use super::portal::portal;
use super::records::{
    BlockInfo, CellPortal, CellStruct, EnvCell, Environment, Ground, Parsed, Placed, Record,
};
use crate::files::FileError;

const INFO: u16 = 0xFFFE;
const GROUND: u16 = 0xFFFF;

/// For each cell that lost a portal: the place that each of its stored portals now has.
pub type Renumbered = HashMap<u16, Vec<Option<u16>>>;

impl BlockLoader<'_> {
    pub fn id_of(&self, number: u16) -> u32 {
        self.block.cell(number).to_bits()
    }

    pub fn describe(&self) -> Loaded<BlockDesc> {
        let entries = self
            .library
            .files
            .cell
            .entries(self.id_of(*CellId::INTERIOR_NUMBERS.start())..=self.id_of(GROUND))?;
        let stored: Vec<_> = entries.iter().map(|entry| entry.id as u16).collect();
        if stored.is_empty() {
            return Ok(None);
        }
        let has = |number: u16| stored.binary_search(&number).is_ok();
        let ground = if has(GROUND) { self.record::<Ground>(self.id_of(GROUND))? } else { None };
        let has_info = has(INFO) || ground.as_ref().is_some_and(|ground| ground.has_info);
        let info: BlockInfo =
            if has_info { self.record(self.id_of(INFO))? } else { None }.unwrap_or_default();

        let (mut block, mut renumbered) = (BlockDesc::new(self.block), Renumbered::new());
        self.add_objects::<BlockInfo>(&mut block, INFO, &info.statics)?;
        self.warn_of_missing_cells(info.cell_count, has);
        for &number in stored.iter().filter(|number| CellId::INTERIOR_NUMBERS.contains(number)) {
            self.add_cell(&mut block, number, &mut renumbered)?;
        }
        for (index, building) in info.buildings.iter().enumerate() {
            block.buildings.extend(self.building(self.id_of(INFO), index, building)?);
        }
        follow_renumbering(&mut block, &renumbered);
        ground.iter().try_for_each(|ground| self.add_land(&mut block, ground, &info))?;
        Ok(Some(block))
    }

    /// Warns once of each run of cells that the block's info counts and the file lacks.
    fn warn_of_missing_cells(&self, count: u32, has: impl Fn(u16) -> bool) {
        let missing: Vec<_> =
            CellId::INTERIOR_NUMBERS.take(count as usize).filter(|&number| !has(number)).collect();
        for run in missing.chunk_by(|&one, &next| one + 1 == next) {
            let others = match run.len() - 1 {
                0 => String::new(),
                1 => ", as is the next".into(),
                more => format!(", as are the {more} after it"),
            };
            self.warn::<EnvCell>(self.id_of(run[0]), format_args!("is missing{others}"));
        }
    }

    /// Adds the statics of the record `number`, which is the block's info or a cell.
    fn add_objects<R: Record>(
        &self,
        block: &mut BlockDesc,
        number: u16,
        statics: &[Placed],
    ) -> Result<(), FileError> {
        let cell = (number != INFO).then_some(number);
        for (index, placed) in statics.iter().enumerate() {
            let frame =
                checked_transform(placed.frame).map_err(|fault| fault.within(format_args!("static {index}")));
            let Some(frame) = self.or_warn::<R, _>(self.id_of(number), frame) else { continue };
            let Some(placeable) = self.placeable(placed.model, 1.0)? else { continue };
            let placed = |mut light: PointLight| {
                (light.position, light.cell) = (frame.apply(light.position), cell);
                light.checked().ok().filter(|_| cell.is_some())
            };
            block.lights.extend(placeable.lights.into_iter().filter_map(placed));
            block.objects.push(ObjectDesc::new(placeable.model, frame, cell));
        }
        Ok(())
    }

    fn add_cell(
        &self,
        block: &mut BlockDesc,
        number: u16,
        renumbered: &mut Renumbered,
    ) -> Result<(), FileError> {
        let id = self.id_of(number);
        let Some(record) = self.record::<EnvCell>(id)? else { return Ok(()) };
        let Some(frame) = self.or_warn::<EnvCell, _>(id, checked_transform(record.frame)) else {
            return Ok(());
        };
        let room =
            ShellKey { environment: record.environment, key: record.key, surfaces: record.surfaces.clone() };
        let Some(environment) = self.cached_record(&self.caches.environments, room.environment)? else {
            return Ok(());
        };
        let shape = environment.0.iter().find(|shape| shape.key == u32::from(room.key));
        let shape = shape.ok_or_else(|| format!("lacks CellStruct {}", room.key));
        let Some(shape) = self.or_warn::<Environment, _>(room.environment, shape) else { return Ok(()) };

        let mut cell = CellDesc::new(number, self.shell(&room, shape)?, Vec::new());
        let mut places = Vec::new();
        for (index, portal) in record.portals.iter().enumerate() {
            let portal = cell_portal(portal, shape).map_err(|fault| format!("portal {index}: {fault}"));
            let portal = self.or_warn::<EnvCell, _>(id, portal);
            places.push(portal.is_some().then_some(cell.portals.len() as u16));
            cell.portals.extend(portal);
        }
        if cell.portals.len() < places.len() {
            renumbered.insert(number, places);
        }
        let planes = &shape.cell_tree.chain;
        self.spend(size_of_val(&planes[..]) + cell.portals.len() * size_of::<PortalDesc>())?;
        let is_sound = |plane: &Plane| plane.normal.is_normalized() && plane.d.is_finite();
        cell.volume = (!planes.is_empty() && planes.iter().all(is_sound)).then(|| planes.clone());
        (cell.transform, cell.seen_outside) = (frame, Some(record.is_seen_outside()));
        cell.visible = Some(record.stab_list);
        block.cells.push(cell);
        self.add_objects::<EnvCell>(block, number, &record.statics)
    }
}

fn cell_portal(stored: &CellPortal, shape: &CellStruct) -> Parsed<PortalDesc> {
    let is_exit = stored.flags.leads_outside() || stored.cell == 0xFFFF;
    let to = if is_exit { Destination::Outside } else { Destination::Cell(stored.cell) };
    portal((&shape.polygons, &shape.vertices), stored.polygon, stored.flags, to, stored.back)
}

fn follow_renumbering(block: &mut BlockDesc, renumbered: &Renumbered) {
    let of_cells = block.cells.iter_mut().flat_map(|cell| &mut cell.portals);
    for portal in of_cells.chain(block.buildings.iter_mut().flat_map(|building| &mut building.portals)) {
        if let (Destination::Cell(to), BackPortal::Index(back)) = (portal.to, portal.back)
            && let Some(places) = renumbered.get(&to)
        {
            portal.back =
                places.get(usize::from(back)).copied().flatten().map_or(BackPortal::None, BackPortal::Index);
        }
    }
}
