//! What a lamp reaches, and whether a frame is lit by it.

use std::fmt::Write;

use framewalk_walk::Aabb;

use super::search::{front_of, portals_of};
use crate::{CellId, Frame, LampId, Lighting, Names, PortalId, Rules, Subject, World};

/// Where the light of a lamp gets to, under modern rules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LampReach {
    /// The cells that it lights, its own first. `None` is the outdoors.
    pub cells: Vec<Option<CellId>>,
    /// The closed portals of those cells that face it within its range.
    pub closed: Vec<PortalId>,
}

impl LampReach {
    pub(super) fn of(world: &World, lamp: LampId) -> Option<Self> {
        let (home, light) =
            world.tables.lamps.get(lamp).filter(|_| world.settings().rules != Rules::Retail)?;
        let cells = world.tables.lamps.cells_of(lamp).to_vec();
        let portals = cells.iter().flat_map(|&space| portals_of(world, space));
        let closed = portals.filter(|&(block, _, row)| {
            let (link, polygon) =
                (block.built.portals.link[row.index()], block.built.portals.placed_polygon(row));
            let (at, hull) =
                (light.position + home.offset_from(block.id()), Aabb::around(polygon.iter().copied()));
            link.closed
                && at.clamp(hull.min, hull.max).distance(at) < light.range
                && front_of(block, row).is_some_and(|plane| plane.distance(at) > 0.0)
        });
        Some(Self { closed: closed.map(|(_, id, _)| id).collect(), cells })
    }

    /// Adds its lines to an explanation.
    pub(super) fn write(&self, names: &Names, text: &mut String) {
        let name =
            |space: &Option<CellId>| space.map_or_else(|| "the outdoors".into(), |cell| names.cell(cell));
        let Some((own, others)) = self.cells.split_first() else { return };
        let others: Vec<_> = others.iter().map(name).collect();
        let beyond = match others.is_empty() {
            true => "no portal lets its light out".into(),
            false => format!("shines through portals into {}", others.join(", ")),
        };
        write!(text, "\n  the lamp is in {}, and {beyond}", name(own)).ok();
        for &portal in &self.closed {
            write!(text, "\n  {} is in its range, and is closed", names.subject(Subject::Portal(portal)))
                .ok();
        }
    }
}

/// Whether a lamp is among those of a frame. `None` if the world lacks it.
pub(super) fn is_lit_by(world: &World, frame: &Frame, lighting: &Lighting, lamp: LampId) -> Option<bool> {
    let (block, light) = world.tables.lamps.get(lamp)?;
    // Retail's lights have no ids.
    let position = light.position + block.offset_from(frame.origin());
    Some(match world.settings().rules {
        Rules::Retail => lighting.lights.iter().any(|kept| kept.position == position),
        _ => lighting.ids.contains(&lamp),
    })
}

/// Whether a lamp lights what a frame sees of a room, or with `None` of the outdoors.
pub(super) fn lights(lighting: &Lighting, lamp: LampId, space: Option<CellId>) -> bool {
    let mut lamps = lighting.cell(space).into_iter().flat_map(|cell| lighting.lamps_in(cell));
    lamps.any(|own| lighting.ids[own.light as usize] == lamp)
}
