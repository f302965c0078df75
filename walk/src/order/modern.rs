//! The modern order, from top to bottom: the sky, all that writes depth, and then all that is blended, far to near.
//!
//! The depth test does the rest, so the depth buffer ends with each pixel's own surface. What writes depth is drawn in
//! a fixed order, so that two surfaces in one plane do not change places as the camera moves.

use super::writer::Writer;
use super::zones::{cut_of, write_portals};
use crate::assets::Queue;
use crate::tables::PartFlags;
use crate::visibility::{MergedPart, Root, Scene, Visibility};
use crate::{Command, Draw, DrawState, Factors, Op, Recording, Span, Stage, Zone};

/// A masked surface is whole wherever it is not cut away, so its order does not matter.
const MASKED: DrawState = DrawState::new(Factors::Replace, true);

/// A command, with the zones that it is cut to.
type Entry = (Command, Option<[Zone; 2]>);

/// Draws that write depth and share their light.
#[derive(Default)]
struct Solids {
    opaque: Vec<Entry>,
    masked: Vec<Entry>,
}

/// A part with blended surfaces.
#[derive(Clone, Copy)]
struct Blended {
    distance: f32,
    stage: Stage,
    /// Its rows of [`Scratch::blended`].
    entries: Span,
}

#[derive(Default)]
pub(super) struct Scratch {
    /// What is in the sun.
    outdoors: Solids,
    /// What is in the sun and pokes into a room, where weather must not be drawn over it.
    intruders: Solids,
    /// What is lit by lamps.
    indoors: Solids,
    blended: Vec<Entry>,
    blended_parts: Vec<Blended>,
}

pub(super) fn write(scene: &Scene<'_>, visibility: &Visibility, scratch: &mut Scratch, out: &mut Recording) {
    let start = &visibility.start;
    write_portals(scene, visibility, &mut out.zones);
    let mut walk = Walk { writer: Writer::new(&scene.tables.assets, out), cut: None };
    walk.writer.sky(&start.seen, start.sky);

    let is_eye_indoors = matches!(start.root, Root::Indoors(_));
    let rooms = if start.root == Root::Outdoors { Stage::LookIn } else { Stage::Interior };
    // Weather has no depth test. For an eye indoors it goes before the rooms, which cover all of it but the exits.
    let has_weather_first = is_eye_indoors && !start.weather.is_empty();
    for merged in &visibility.merged.parts {
        scratch.sort_part(scene, visibility, merged, has_weather_first, rooms, &mut walk.writer);
    }
    if has_weather_first {
        walk.solids(&mut scratch.outdoors, Stage::Landscape);
        walk.weather(visibility);
        walk.solids(&mut scratch.indoors, rooms);
        walk.solids(&mut scratch.intruders, Stage::Landscape);
    } else if is_eye_indoors {
        // The eye's own space covers most of the picture, so it goes first, and what it hides is never shaded.
        walk.solids(&mut scratch.indoors, rooms);
        walk.solids(&mut scratch.outdoors, Stage::Landscape);
    } else {
        walk.solids(&mut scratch.outdoors, Stage::Landscape);
        walk.solids(&mut scratch.indoors, rooms);
    }

    let far_to_near = |a: &Blended, b: &Blended| {
        b.distance.total_cmp(&a.distance).then(a.entries.start.cmp(&b.entries.start))
    };
    scratch.blended_parts.sort_unstable_by(far_to_near);
    for Blended { stage, entries, .. } in scratch.blended_parts.drain(..) {
        scratch.blended[entries.range()].iter().for_each(|&entry| walk.write(stage, entry));
    }
    scratch.blended.clear();
    if !has_weather_first {
        walk.weather(visibility);
    }
}

impl Scratch {
    /// Puts each of a part's draws in its list. A part is lit as its home is, wherever it is seen from.
    #[inline]
    fn sort_part(
        &mut self,
        scene: &Scene<'_>,
        visibility: &Visibility,
        merged: &MergedPart,
        has_weather_first: bool,
        rooms: Stage,
        writer: &mut Writer<'_>,
    ) {
        let (part, cut) = (merged.part, cut_of(scene, visibility, merged));
        if part.flags.has(PartFlags::TERRAIN) {
            let block = scene.tables.blocks.get(scene.tables.parts.lod[part.part.index()].block);
            let subsets = block
                .and_then(|block| block.built.terrain.as_ref())
                .into_iter()
                .flat_map(|land| land.whole.clone());
            let draws =
                subsets.map(|subset| Draw::new(part.mesh, subset, DrawState::OPAQUE, part.part, None));
            self.outdoors.opaque.extend(draws.map(|draw| (Op::Draw(draw).into(), cut)));
            return;
        }
        let (solids, blended_stage) = match scene.tables.parts.home[part.part.index()] {
            Some(_) => (&mut self.indoors, rooms),
            None if has_weather_first && merged.is_seen_indoors => (&mut self.intruders, Stage::Drain),
            None => (&mut self.outdoors, Stage::Drain),
        };
        let first_blended = self.blended.len();
        for (queue, command) in writer.commands_of(part, &visibility.merged.poses, Some(MASKED)) {
            match queue {
                Queue::Now => solids.opaque.push((command, cut)),
                Queue::Clip => solids.masked.push((command, cut)),
                Queue::Alpha => self.blended.push((command, cut)),
            }
        }
        let entries = Span::new(first_blended, self.blended.len());
        if !entries.is_empty() {
            self.blended_parts.push(Blended { distance: part.distance, stage: blended_stage, entries });
        }
    }
}

struct Walk<'a> {
    writer: Writer<'a>,
    /// What the last [`Op::CutToZones`] said.
    cut: Option<[Zone; 2]>,
}

impl Walk<'_> {
    /// Draws the lists, and empties them.
    fn solids(&mut self, solids: &mut Solids, stage: Stage) {
        solids.opaque.drain(..).chain(solids.masked.drain(..)).for_each(|entry| self.write(stage, entry));
    }

    fn weather(&mut self, visibility: &Visibility) {
        if !visibility.start.weather.is_empty() {
            self.cut_to(None);
            self.writer.sky(&visibility.start.seen, visibility.start.weather);
        }
    }

    #[inline]
    fn write(&mut self, stage: Stage, (command, cut): Entry) {
        self.writer.enter(stage);
        self.cut_to(cut);
        self.writer.out.commands.push(command);
    }

    #[inline]
    fn cut_to(&mut self, cut: Option<[Zone; 2]>) {
        if self.cut != cut {
            self.cut = cut;
            self.writer.out.commands.push(Op::CutToZones(cut).into());
        }
    }
}
