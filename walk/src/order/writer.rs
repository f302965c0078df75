//! Appending commands to a recording.

use crate::assets::{Assets, Queue};
use crate::visibility::{Seen, SeenPart};
use crate::{Command, Draw, DrawState, Op, Pose, Recording, Span, Stage};

pub(super) struct Writer<'a> {
    pub out: &'a mut Recording,
    pub assets: &'a Assets,
    /// The stage of the last mark in the buffer.
    stage: Option<Stage>,
}

impl<'a> Writer<'a> {
    pub fn new(assets: &'a Assets, out: &'a mut Recording) -> Self {
        Self { out, assets, stage: None }
    }

    /// Marks a stage. Call it just before the stage's first command, so that an empty one splits no run.
    #[inline]
    pub fn enter(&mut self, stage: Stage) {
        if self.stage != Some(stage) {
            self.stage = Some(stage);
            self.out.commands.push(Op::Stage(stage).into());
        }
    }

    #[inline]
    pub fn write(&mut self, stage: Stage, command: Command) {
        self.enter(stage);
        self.out.commands.push(command);
    }

    /// Adds a part's pose, if it has one among `poses`, and gives a command for each of its subsets with the queue
    /// that the subset's surface goes to. If there is a state `masked`, masked surfaces are drawn in it, except those
    /// that are translucent, which are blended ones.
    #[inline]
    pub fn commands_of(
        &mut self,
        part: SeenPart,
        poses: &[Pose],
        masked: Option<DrawState>,
    ) -> impl Iterator<Item = (Queue, Command)> + use<'a> {
        let pose = part.pose.map(|row| {
            self.out.poses.push(poses[row as usize]);
            self.out.poses.len() as u32 - 1
        });
        let host_drawn = self.assets.host_drawn[part.mesh.index()];
        self.assets.routes[part.mesh.index()].iter().enumerate().map(move |(subset, routes)| {
            let route = routes[usize::from(part.fading)];
            let (queue, state) = match (route.queue, masked) {
                (Queue::Clip, Some(masked)) if route.state.alpha_test() => (Queue::Clip, masked),
                (Queue::Clip, Some(_)) => (Queue::Alpha, route.state),
                _ => (route.queue, route.state),
            };
            let draw = Draw::new(part.mesh, subset as u16, state, part.part, pose);
            (queue, if host_drawn { Op::HostTurn(draw).into() } else { Op::Draw(draw).into() })
        })
    }

    /// Draws these rows of the parts of `seen` in the sky's stage, as they come.
    // GameSky::Draw
    pub fn sky(&mut self, seen: &Seen, parts: Span) {
        for &part in &seen.parts[parts.range()] {
            for (_, command) in self.commands_of(part, &seen.poses, None) {
                self.write(Stage::Sky, command);
            }
        }
    }
}
