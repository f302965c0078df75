//! The regrouping baseline: what engines usually do with a frame's visible draws.
//!
//! It sorts them by pipeline and mesh, and drops the panels. The submitter then instances the neighbours and
//! makes one multi-draw a pipeline, so both renderers have the same shaders, pools, ring and depth prepass, and
//! differ only in their order. A draw keeps its index ranges, and the zones that it is cut to.

use framewalk::{Command, Op, Rules, Stage, Zone};
use framewalk_jobs::zone;
use framewalk_walk::Recording;

/// The bit of a key for the pipelines that cut to zones. The mesh and the subset lie below it.
const ZONED: u64 = 1 << 48;
/// The bit of a key for the pipelines with the sun off.
const LAMPLIT: u64 = 1 << 49;
/// Where the draw state starts in a key.
const STATE_SHIFT: u32 = 50;

/// What an [`Op::CutToZones`] says.
type Cut = Option<[Zone; 2]>;

/// A draw that waits for the sort.
#[derive(Clone, Copy)]
struct Keyed {
    key: u64,
    /// Its row of [`Regrouper::source`].
    row: u32,
    /// Its row of [`Regrouper::cuts`].
    cut: u32,
}

/// The scratch of the sort. Reused, it stops growing.
#[derive(Default)]
pub struct Regrouper {
    /// The walk's commands.
    source: Vec<Command>,
    /// Its cuts in order, from the lack of one that a frame starts with.
    cuts: Vec<Cut>,
    /// The draws that write depth.
    solid: Vec<Keyed>,
    /// The draws that do not.
    blended: Vec<Keyed>,
    /// What comes after them, in the walk's order: the weather and the host's turns.
    late: Vec<(Stage, Cut, Command)>,
}

impl Regrouper {
    /// Reorders a frame's commands: the sky, the opaque and clipped draws, the blended ones, then the rest.
    pub fn regroup(&mut self, frame: &mut Recording) {
        zone!("regroup");
        let commands = &mut frame.commands;
        std::mem::swap(&mut self.source, commands);
        commands.clear();
        let (mut written_stage, mut written_cut) = (None, None);
        let mut write = |stage, cut: Cut, command| {
            if written_stage.replace(stage) != Some(stage) {
                commands.push(Op::Stage(stage).into());
            }
            if std::mem::replace(&mut written_cut, cut) != cut {
                commands.push(Op::CutToZones(cut).into());
            }
            commands.push(command);
        };

        self.cuts.clear();
        self.cuts.push(None);
        let (mut stage, mut past_sky, mut cut) = (Stage::Sky, false, None);
        for (row, &command) in (0..).zip(&self.source) {
            match command.op() {
                Op::Stage(mark) => (stage, past_sky) = (mark, past_sky || mark != Stage::Sky),
                Op::CutToZones(zones) => {
                    cut = zones;
                    self.cuts.push(zones);
                }
                // The sky has no depth, so its layers keep their order.
                Op::Draw(_) | Op::HostTurn(_) if !past_sky => write(stage, cut, command),
                Op::Draw(draw) if stage != Stage::Sky => {
                    let key = (draw.state.index() as u64) << STATE_SHIFT
                        | if stage.is_sunlit() { 0 } else { LAMPLIT }
                        | if cut.is_some() { ZONED } else { 0 }
                        | (draw.mesh.index() as u64) << 16
                        | u64::from(draw.subset);
                    let draws = if draw.state.writes_depth() { &mut self.solid } else { &mut self.blended };
                    draws.push(Keyed { key, row, cut: self.cuts.len() as u32 - 1 });
                }
                Op::Draw(_) | Op::HostTurn(_) => self.late.push((stage, cut, command)),
                _ => {}
            }
        }

        // Retail's walk goes far to near and the sort is stable, so a mesh's solid instances go near to far, which
        // suits the early depth test.
        if frame.rules == Rules::Retail {
            self.solid.reverse();
        }
        for draws in [&mut self.solid, &mut self.blended] {
            radsort::sort_by_key(draws, |draw| draw.key);
            for Keyed { key, row, cut } in draws.drain(..) {
                let stage = if key & LAMPLIT == 0 { Stage::Landscape } else { Stage::Interior };
                write(stage, self.cuts[cut as usize], self.source[row as usize]);
            }
        }
        self.late.drain(..).for_each(|(stage, cut, command)| write(stage, cut, command));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use framewalk::wgpu::InstanceFlags;
    use framewalk::{Camera, DebugView, Draw, Frame, RendererDesc, Settings, World};
    use framewalk_fixtures::scenes;
    use framewalk_gpu::Submitter;
    use framewalk_gpu::offscreen::{Headless, Target};

    use super::*;

    /// A frame as it was walked, and regrouped.
    fn both_orders(world: &World, camera: &Camera) -> [Recording; 2] {
        let mut frame = Frame::new();
        world.walk(camera, &mut frame).unwrap();
        let mut regrouped = frame.recording().clone();
        Regrouper::default().regroup(&mut regrouped);
        [frame.recording().clone(), regrouped]
    }

    /// Each draw, with a stage that stands for its light.
    fn lit_draws(recording: &Recording) -> Vec<(Stage, Draw)> {
        let mut light = Stage::Sky;
        let lit = |command: &Command| {
            match command.op() {
                Op::Stage(Stage::Drain) => light = Stage::Landscape,
                Op::Stage(Stage::LookIn) => light = Stage::Interior,
                Op::Stage(stage) => light = stage,
                Op::Draw(draw) => return Some((light, draw)),
                _ => {}
            }
            None
        };
        recording.commands.iter().filter_map(lit).collect()
    }

    #[test]
    fn arwic_keeps_its_draws_and_gets_one_run_a_pipeline_and_a_subset() {
        let (world, scene) = scenes::open("arwic", Settings::new(Rules::Retail)).unwrap();
        for pose in &scene.tour {
            let frames = both_orders(&world, &pose.camera);
            assert!(
                frames[1].commands.iter().all(|command| matches!(command.op(), Op::Stage(_) | Op::Draw(_)))
            );
            let [mut walked, mut regrouped] = frames.each_ref().map(lit_draws);

            let mut keys: Vec<_> = (regrouped.iter().filter(|(light, _)| *light != Stage::Sky))
                .map(|&(light, draw)| ((light as u8, draw.state), draw.mesh.index(), draw.subset))
                .collect();
            keys.dedup();
            assert_eq!(keys.len(), keys.iter().collect::<HashSet<_>>().len(), "{}", pose.name);
            let pipelines: HashSet<_> = keys.iter().map(|key| key.0).collect();
            assert_eq!(keys.chunk_by(|a, b| a.0 == b.0).count(), pipelines.len(), "{}", pose.name);
            assert!(keys.is_sorted_by_key(|((_, state), ..)| !state.writes_depth()), "{}", pose.name);

            for draws in [&mut walked, &mut regrouped] {
                draws.sort_by_key(|&(light, draw)| (light as u8, draw.part.index(), draw.subset, draw.pose));
            }
            assert_eq!(walked, regrouped, "{}", pose.name);
        }
    }

    #[test]
    fn a_modern_draw_keeps_its_ranges_and_its_zones() {
        let (world, scene) = scenes::open("arwic", Settings::new(Rules::Modern)).unwrap();
        let cut_draws = |frame: &Recording| {
            let (mut cut, mut draws) = (None, Vec::new());
            for command in &frame.commands {
                match command.op() {
                    Op::CutToZones(zones) => cut = zones,
                    Op::Draw(draw) => draws.push((draw, frame.index_ranges.of(draw).map(<[_]>::to_vec), cut)),
                    _ => {}
                }
            }
            draws.sort_by_key(|(draw, ..)| (draw.part.index(), draw.subset, draw.pose));
            draws
        };
        let mut ranged = 0;
        for pose in &scene.tour {
            let mut walked = both_orders(&world, &pose.camera)[0].clone();
            // The town needs no cuts, so its commands get one of three before every fifth.
            let cuts = [None, Some([Zone(1), Zone(2)]), Some([Zone(0), Zone(3)])];
            let fives = walked.commands.chunks(5).zip(cuts.into_iter().cycle());
            walked.commands =
                fives.flat_map(|(five, cut)| [&[Op::CutToZones(cut).into()], five].concat()).collect();
            let mut regrouped = walked.clone();
            Regrouper::default().regroup(&mut regrouped);
            assert_ne!(walked.commands, regrouped.commands, "{}", pose.name);
            assert_eq!(cut_draws(&walked), cut_draws(&regrouped), "{}", pose.name);
            ranged += cut_draws(&regrouped).iter().filter(|(_, ranges, _)| ranges.is_some()).count();
        }
        assert!(ranged > 0);
    }

    /// The catacombs have no panels and, until their fires are stepped, nothing blended.
    #[test]
    fn the_picture_is_the_same_where_order_does_not_matter() {
        const SIZE: [u32; 2] = [320, 180];
        let (world, scene) = scenes::open("catacombs", Settings::new(Rules::Retail)).unwrap();
        let (gpu, desc) = (Headless::open_with(InstanceFlags::empty()).unwrap(), RendererDesc::default());
        let mut submitter = Submitter::new(&gpu.device, desc).unwrap();
        let target = Target::new(&gpu, SIZE, &desc).unwrap();
        for mut pose in scene.tour {
            pose.camera.viewport = SIZE;
            let frames = both_orders(&world, &pose.camera);
            assert_ne!(frames[0].commands, frames[1].commands);
            let [walked, regrouped] = frames.map(|frame| {
                let prepared = submitter
                    .prepare(&gpu.device, &gpu.queue, world.tables(), &frame, None, &DebugView::default())
                    .unwrap();
                target.render(prepared.clear_color(), |pass| prepared.draw(pass, |_, _| {}));
                target.read_rgba().unwrap()
            });
            assert!(walked.chunks(4).collect::<HashSet<_>>().len() > 100, "{} is blank", pose.name);
            // Where two surfaces meet at the same depth, the first that is drawn stays.
            let ties = walked.chunks(4).zip(regrouped.chunks(4)).filter(|(a, b)| a != b).count();
            assert!(ties <= 20, "{}: {ties} pixels differ", pose.name);
        }
    }
}
