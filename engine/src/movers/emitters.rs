//! Emitters: movers whose parts are particles, and which run only while they can be seen.

use framewalk_walk::visibility::distance_in_cell;
use framewalk_walk::{Model, Part, Shape};

use super::particles::Particles;
use super::{EmitterDesc, Place};
use crate::{Error, Frame, MoverId, World};

impl World {
    /// Adds a particle emitter. It is a mover: it can be placed, attached, faded, hidden, lit and despawned.
    /// Its particles are drawn at the turn of its home cell, and [`update`](Self::update) runs them.
    ///
    /// # Errors
    /// If the description or the place is out of range.
    pub fn spawn_emitter(&mut self, desc: EmitterDesc, place: Place) -> Result<MoverId, Error> {
        desc.check().map_err(|fault| fault.within("emitter"))?;
        let place = self.checked_place(place, None)?;
        let mut model = Model::new(vec![Part::new(desc.mesh.clone()); desc.capacity.into()]);
        (model.shape, model.passable) = (Shape::HomeCell, true);
        let particles = Particles::new(desc, place.location.block(), place.transform());
        let emitter = self.add_mover(model, place, Some(Box::new(particles)));
        self.movers.emitters.insert(self.tables.objects[self.movers.rows[emitter].object].serial, emitter);
        Ok(emitter)
    }

    /// Out of sight an endless emitter freezes, and a finite one goes on unseen.
    // ParticleEmitter::UpdateParticles
    pub(crate) fn run_emitters(&mut self, dt: f32, last_frames: &[&Frame]) {
        let (emitters, mut spent) = (std::mem::take(&mut self.movers.emitters), Vec::new());
        for &id in emitters.values() {
            let running = last_frames.iter().any(|frame| self.is_watched(id, frame));
            let mover = &mut self.movers.rows[id];
            let Some(particles) = &mut mover.particles else { continue };
            if running || particles.desc.total.is_some() {
                particles.advance(dt, mover.place.transform());
            }
            if particles.is_spent() {
                spent.push(id);
            }
            if std::mem::replace(&mut particles.running, running) || running {
                self.refresh(id);
            }
        }
        self.movers.emitters = emitters;
        for id in spent {
            // It may have gone with a spent emitter that it rode on.
            if self.has_mover(id) {
                self.remove_mover(id);
            }
        }
    }

    /// Brings the tables up to date with every emitter.
    pub(crate) fn refresh_emitters(&mut self) {
        for id in self.movers.emitters.values().copied().collect::<Vec<_>>() {
            self.refresh(id);
        }
    }

    /// Whether an emitter is in range of a frame's eye, and in an interior cell or a landcell in view.
    // CPhysicsObj::ShouldDrawParticles
    fn is_watched(&self, emitter: MoverId, frame: &Frame) -> bool {
        let (mover, viewpoint) = (&self.movers.rows[emitter], &frame.recording.viewpoint);
        let Some((particles, cell)) = mover.particles.as_ref().zip(self.tables.cells_of(mover.object).next())
        else {
            return false;
        };
        let origin = mover.place.location.point_in(viewpoint.block);
        !viewpoint.is_empty()
            && (cell.is_interior() || self.is_cell_visible(frame, cell))
            && distance_in_cell(viewpoint, cell, origin) <= particles.desc.range()
    }
}
