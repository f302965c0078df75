//! The commands of one of the sun's views: all that stops light, with the masked surfaces last.

use super::writer::Writer;
use crate::tables::PartFlags;
use crate::visibility::{Scene, SeenPart, Visibility};
use crate::{Command, Draw, DrawState, Factors, Op, Recording, Stage, Zone};

/// A part that is fading casts its shadow while it is at least this opaque.
const LEAST_OPACITY: f32 = 0.5;

/// `masked` is scratch.
pub(super) fn write(
    scene: &Scene<'_>,
    visibility: &Visibility,
    masked: &mut Vec<Command>,
    out: &mut Recording,
) {
    let (merged, writer) = (&visibility.merged, &mut Writer::new(&scene.tables.assets, out));
    for part in merged.parts() {
        // A room with a zone of its own is not where it seems to be from outside.
        let is_in_place = part.zones.is_none_or(|zones| zones.contains(&Zone::OUTDOORS));
        let opacity = part.part.pose.map_or(1.0, |row| merged.poses[row as usize].opacity());
        if !is_in_place || opacity < LEAST_OPACITY {
            continue;
        }
        let part = SeenPart { fading: false, ..part.part };
        if part.flags.has(PartFlags::TERRAIN) {
            for draw in super::terrain_draws(scene, part) {
                writer.write(Stage::Landscape, Op::Draw(draw).into());
            }
            continue;
        }
        let routes = &scene.tables.assets.routes[part.mesh.index()];
        for ((_, command), [route, _]) in writer.commands_of(part, &merged.poses, None).zip(routes) {
            match command.op() {
                // A part that is blended may be solid in places, which only the host knows.
                Op::HostTurn(draw) => {
                    writer.write(
                        Stage::Landscape,
                        Op::HostTurn(Draw { state: DrawState::OPAQUE, ..draw }).into(),
                    );
                }
                _ if !route.casts_shadow => {}
                Op::Draw(draw) if draw.state.alpha_test() => {
                    masked.push(
                        Op::Draw(Draw { state: DrawState::new(Factors::Replace, true), ..draw }).into(),
                    );
                }
                _ => writer.write(Stage::Landscape, command),
            }
        }
    }
    masked.drain(..).for_each(|command| writer.write(Stage::Landscape, command));
}
