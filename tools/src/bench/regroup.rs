//! The regrouping baseline: what engines usually do with a frame's visible draws.
//!
//! It sorts them by pipeline and mesh, and drops the panels. The submitter then instances the neighbours and
//! makes one multi-draw a pipeline, so both renderers have the same shaders, pools and ring, and differ only
//! in their order.

use framewalk::{Command, Op, Stage};
use framewalk_jobs::zone;

/// Where the pipeline starts in a key. The mesh and the subset lie below.
const PIPELINE_SHIFT: u32 = 48;
/// The bit of a key for the pipelines with the sun off.
const LAMPLIT: u64 = 1 << PIPELINE_SHIFT;

/// The scratch of the sort. Reused, it stops growing.
#[derive(Default)]
pub struct Regrouper {
    /// The walk's commands.
    source: Vec<Command>,
    /// The keys and rows of the draws that write depth.
    solid: Vec<(u64, u32)>,
    /// Those of the draws that do not.
    blended: Vec<(u64, u32)>,
    /// What comes after them, in the walk's order: the weather and the host's turns.
    late: Vec<(Stage, Command)>,
}

impl Regrouper {
    /// Reorders `commands`: the sky, the opaque and clipped draws, the blended ones, then the rest.
    pub fn regroup(&mut self, commands: &mut Vec<Command>) {
        zone!("regroup");
        std::mem::swap(&mut self.source, commands);
        commands.clear();
        let mut marked = None;
        let mut write = |stage, command| {
            if marked.replace(stage) != Some(stage) {
                commands.push(Op::Stage(stage).into());
            }
            commands.push(command);
        };

        let (mut stage, mut past_sky) = (Stage::Sky, false);
        for (row, &command) in (0..).zip(&self.source) {
            match command.op() {
                Op::Stage(mark) => (stage, past_sky) = (mark, past_sky || mark != Stage::Sky),
                // The sky has no depth, so its layers keep their order.
                Op::Draw(_) | Op::HostTurn(_) if !past_sky => write(stage, command),
                Op::Draw(draw) if stage != Stage::Sky => {
                    let pipeline = (draw.state.index() as u64) << 1 | u64::from(!stage.is_sunlit());
                    let key = pipeline << PIPELINE_SHIFT
                        | (draw.mesh.index() as u64) << 16
                        | u64::from(draw.subset);
                    if draw.state.writes_depth() { &mut self.solid } else { &mut self.blended }
                        .push((key, row));
                }
                Op::Draw(_) | Op::HostTurn(_) => self.late.push((stage, command)),
                _ => {}
            }
        }

        // The walk goes far to near and the sort is stable, so a mesh's solid instances go near to far, which
        // suits the early depth test.
        self.solid.reverse();
        for draws in [&mut self.solid, &mut self.blended] {
            radsort::sort_by_key(draws, |&(key, _)| key);
            for (key, row) in draws.drain(..) {
                write(
                    if key & LAMPLIT == 0 { Stage::Landscape } else { Stage::Interior },
                    self.source[row as usize],
                );
            }
        }
        self.late.drain(..).for_each(|(stage, command)| write(stage, command));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use framewalk::wgpu::InstanceFlags;
    use framewalk::{Camera, DebugView, Draw, Frame, RendererDesc, Rules, Settings, World};
    use framewalk_fixtures::scenes;
    use framewalk_gpu::Submitter;
    use framewalk_gpu::offscreen::{Headless, Target};
    use framewalk_walk::Recording;

    use super::*;

    /// A frame as it was walked, and regrouped.
    fn both_orders(world: &World, camera: &Camera) -> [Recording; 2] {
        let mut frame = Frame::new();
        world.walk(camera, &mut frame).unwrap();
        let mut regrouped = frame.recording().clone();
        Regrouper::default().regroup(&mut regrouped.commands);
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
                    .prepare(&gpu.device, &gpu.queue, world.tables(), &frame, &DebugView::default())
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
