//! Lighting a frame: the table of its lamps, and which of them each instance takes.

mod bins;
mod retail;
mod table;

use framewalk_jobs::zone;
use framewalk_walk::{Lighting, Op, Recording, Rules, Stage, Tables, Viewpoint};

use self::retail::Lamps;
use self::table::SEVERAL_CELLS;
pub(crate) use self::table::{Layout, LightTable};
use crate::merge::Batches;
use crate::runs::{Instance, Run};

/// The light of the frame that is being prepared. It keeps its memory from one to the next.
#[derive(Default)]
pub(crate) struct Lights {
    pub table: LightTable,
    /// The sun, the fog and retail's ambient light; and under retail rules, the lamps.
    pub lighting: Lighting,
    /// By part, its cell. Between frames all are 0, which is the outdoors.
    cell_of: Vec<u32>,
}

impl Lights {
    /// Takes no lamps, for a frame that shows none.
    pub fn leave_unlit(&mut self, tables: &Tables, frame: &Recording) {
        self.lighting.gather_daylight(tables, frame);
        self.table.clear();
    }

    /// Takes the light of a frame that is drawn from `view`, and tells each instance its share.
    pub fn light(&mut self, tables: &Tables, frame: &Recording, view: &Viewpoint, batches: &mut Batches) {
        zone!("light");
        self.leave_unlit(tables, frame);
        match frame.rules {
            Rules::Retail => self.light_retail(tables, frame, view, batches),
            _ => {
                self.table.fill(&frame.lighting, view, *view == frame.viewpoint);
                self.assign_cells(tables, frame, batches);
            }
        }
    }

    fn light_retail(&mut self, tables: &Tables, frame: &Recording, view: &Viewpoint, batches: &mut Batches) {
        let lamplit = |run: &Run| match run {
            Run::Draws { stage, args, .. } if *stage != Stage::Sky && !stage.is_sunlit() => {
                Some(args.clone())
            }
            _ => None,
        };
        if batches.runs.iter().all(|run| lamplit(run).is_none()) {
            return;
        }
        self.lighting.gather(tables, frame);
        self.table.fill_retail(&self.lighting.lights, view.eye);
        let lamps = Lamps::new(tables, frame, &self.lighting.lights);
        for number in 0..batches.runs.len() {
            if let Some(args) = lamplit(&batches.runs[number]).filter(|_| !self.lighting.lights.is_empty()) {
                let (instances, commands) = batches.instances_of(args);
                lamps.assign(instances, commands);
            }
        }
    }

    fn assign_cells(&mut self, tables: &Tables, frame: &Recording, batches: &mut Batches) {
        let indoors = &frame.lighting.parts;
        if indoors.is_empty() {
            return;
        }
        self.cell_of.resize(tables.parts.row_count(), 0);
        indoors.iter().for_each(|&(part, cell)| self.cell_of[part.index()] = cell.unwrap_or(SEVERAL_CELLS));
        for (instance, &command) in batches.instances.iter_mut().zip(&batches.commands) {
            let part = match instance.place {
                part @ ..Instance::POSED => part as usize,
                _ => match frame.commands[command as usize].op() {
                    Op::Draw(draw) => draw.part.index(),
                    _ => continue,
                },
            };
            instance.lights[0] = self.cell_of[part];
        }
        indoors.iter().for_each(|(part, _)| self.cell_of[part.index()] = 0);
    }
}
