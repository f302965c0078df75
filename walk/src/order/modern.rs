//! The modern order, from top to bottom: the sky, all that writes depth, and then all that is blended, far to near.
//!
//! The depth test does the rest, so the depth buffer ends with each pixel's own surface. What writes depth is drawn in
//! a fixed order, so that two surfaces in one plane do not change places as the camera moves.

use super::grouping::Grouping;
use super::writer::Writer;
use super::zones::{cut_of, write_portals};
use crate::assets::Queue;
use crate::occlusion::Cluster;
use crate::tables::PartFlags;
use crate::visibility::{MergedPart, Root, Scene, SeenIn, Visibility};
use crate::{Command, Draw, DrawState, Factors, IndexRanges, Op, Recording, Span, Stage, Zone};

/// A masked surface is whole wherever it is not cut away, so its order does not matter.
const MASKED: DrawState = DrawState::new(Factors::Replace, true);

/// Commands that wait for their place in the order.
#[derive(Default)]
struct List {
    commands: Vec<Command>,
    /// What its last [`Op::CutToZones`] said.
    cut: Option<[Zone; 2]>,
}

impl List {
    #[inline]
    fn push(&mut self, command: Command, cut: Option<[Zone; 2]>) {
        self.cut_to(cut);
        self.commands.push(command);
    }

    #[inline]
    fn cut_to(&mut self, cut: Option<[Zone; 2]>) {
        if self.cut != cut {
            self.cut = cut;
            self.commands.push(Op::CutToZones(cut).into());
        }
    }
}

/// Draws that write depth, of one stage.
#[derive(Default)]
struct Solids {
    opaque: List,
    masked: List,
    grouping: Grouping,
}

impl Solids {
    /// Draws the lists, and empties them.
    fn write(&mut self, stage: Stage, writer: &mut Writer<'_>) {
        for list in [&mut self.opaque, &mut self.masked].into_iter().filter(|list| !list.commands.is_empty())
        {
            list.cut_to(None);
            self.grouping.group(&mut list.commands, writer.assets);
            writer.enter(stage);
            writer.out.commands.append(&mut list.commands);
        }
    }
}

/// A part with blended surfaces.
#[derive(Clone, Copy)]
struct Blended {
    distance: f32,
    stage: Stage,
    /// Its rows of [`Scratch::blended`].
    commands: Span,
}

#[derive(Default)]
pub(super) struct Scratch {
    /// What is at home outdoors.
    outdoors: Solids,
    /// What is at home outdoors and pokes into a room, where weather must not be drawn over it.
    outdoors_in_rooms: Solids,
    /// What is at home in a room.
    indoors: Solids,
    /// Each part's commands begin and end uncut, so that parts can be sorted.
    blended: List,
    blended_parts: Vec<Blended>,
}

pub(super) fn write(scene: &Scene<'_>, visibility: &Visibility, scratch: &mut Scratch, out: &mut Recording) {
    let start = &visibility.start;
    write_portals(scene, visibility, &mut out.zones);
    let writer = &mut Writer::new(&scene.tables.assets, out);
    writer.sky(&start.seen, start.sky);

    let is_eye_indoors = matches!(start.root, Root::Indoors(_));
    let rooms = if start.root == Root::Outdoors { Stage::LookIn } else { Stage::Interior };
    // Weather has no depth test. For an eye indoors it goes before the rooms, which cover all of it but the exits.
    let has_weather_first = is_eye_indoors && !start.weather.is_empty();
    visibility
        .merged
        .parts()
        .for_each(|part| scratch.sort_part(scene, visibility, part, has_weather_first, rooms, writer));
    if has_weather_first {
        scratch.outdoors.write(Stage::Landscape, writer);
        writer.sky(&start.seen, start.weather);
        scratch.indoors.write(rooms, writer);
        scratch.outdoors_in_rooms.write(Stage::Landscape, writer);
    } else if is_eye_indoors {
        // The eye's own space covers most of the picture, so it goes first, and what it hides is never shaded.
        scratch.indoors.write(rooms, writer);
        scratch.outdoors.write(Stage::Landscape, writer);
    } else {
        scratch.outdoors.write(Stage::Landscape, writer);
        scratch.indoors.write(rooms, writer);
    }

    let far_to_near = |a: &Blended, b: &Blended| {
        b.distance.total_cmp(&a.distance).then(a.commands.start.cmp(&b.commands.start))
    };
    scratch.blended_parts.sort_unstable_by(far_to_near);
    for Blended { stage, commands, .. } in scratch.blended_parts.drain(..) {
        writer.enter(stage);
        writer.out.commands.extend_from_slice(&scratch.blended.commands[commands.range()]);
    }
    scratch.blended.commands.clear();
    if !has_weather_first {
        writer.sky(&start.seen, start.weather);
    }
}

impl Scratch {
    /// Puts each of a part's draws in its list.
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
            let draws = super::terrain_draws(scene, part);
            draws.for_each(|draw| self.outdoors.opaque.push(Op::Draw(draw).into(), cut));
            return;
        }
        let (solids, blended_stage) = match scene.tables.parts.home[part.part.index()] {
            Some(_) => (&mut self.indoors, rooms),
            None if has_weather_first && merged.seen_in != SeenIn::Outdoors => {
                (&mut self.outdoors_in_rooms, Stage::Drain)
            }
            None => (&mut self.outdoors, Stage::Drain),
        };
        let first_blended = self.blended.commands.len();
        let clusters = visibility
            .occlusion()
            .and_then(|occlusion| occlusion.result_of(part.part))
            .filter(|result| !result.is_whole);
        for (queue, mut command) in writer.commands_of(part, &visibility.merged.poses, Some(MASKED)) {
            if let Some(clusters) = &clusters {
                let Some(narrowed) =
                    keep_clusters(scene, command, clusters.kept, &mut writer.out.index_ranges)
                else {
                    continue;
                };
                command = narrowed;
            }
            match queue {
                Queue::Now => solids.opaque.push(command, cut),
                Queue::Clip => solids.masked.push(command, cut),
                Queue::Alpha => self.blended.push(command, cut),
            }
        }
        if self.blended.commands.len() > first_blended {
            self.blended.cut_to(None);
            let commands = Span::new(first_blended, self.blended.commands.len());
            self.blended_parts.push(Blended { distance: part.distance, stage: blended_stage, commands });
        }
    }
}

/// A draw, narrowed to those of its mesh's clusters that are `kept`. `None` if its subset has none of them.
fn keep_clusters(
    scene: &Scene<'_>,
    command: Command,
    kept: &[u16],
    ranges: &mut IndexRanges,
) -> Option<Command> {
    let Op::Draw(draw) = command.op() else { return Some(command) };
    let mesh = scene.tables.assets.mesh(draw.mesh)?;
    let cluster = |&number: &u16| &mesh.clusters().clusters()[usize::from(number)];
    let kept = &kept[kept.partition_point(|number| cluster(number).subset < draw.subset)..];
    let kept = &kept[..kept.partition_point(|number| cluster(number).subset == draw.subset)];
    let first = mesh.subsets()[usize::from(draw.subset)].indices.start;
    let own =
        kept.iter().map(cluster).map(|Cluster { indices, .. }| indices.start - first..indices.end - first);
    (!kept.is_empty()).then(|| Op::Draw(Draw { ranges: Some(ranges.push(own)), ..draw }).into())
}
