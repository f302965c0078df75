//! Emitters: movers whose parts are particles, and which run only while they can be seen.

use framewalk_walk::visibility::distance_in_cell;
use framewalk_walk::{Aabb, Model, Part, Plane, Rules, Shape, Viewpoint};
use glam::Vec3;

use super::particles::Particles;
use super::{EmitterDesc, Place};
use crate::{Error, Frame, MoverId, World};

/// What the last frames ask of an emitter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    /// Its particles are hidden.
    None,
    /// It is in range but out of view. Its particles stay, so that they are there in the frame that turns to them.
    Shown,
    Running,
}

impl World {
    /// Adds a particle emitter. It is a mover: it can be placed, attached, faded, hidden, lit and despawned.
    /// [`update`](Self::update) runs its particles. Under modern rules each goes from cell to cell through open portals,
    /// and is hidden once it goes through the wall of a room. Under retail rules all are drawn in its home cell.
    ///
    /// # Errors
    /// If the description or the place is out of range.
    pub fn spawn_emitter(&mut self, desc: EmitterDesc, place: Place) -> Result<MoverId, Error> {
        desc.check().map_err(|fault| fault.within("emitter"))?;
        let place = self.checked_place(place, None)?;
        let mut model = Model::new(vec![Part::new(desc.mesh.clone()); desc.capacity.into()]);
        (model.shape, model.passable) = (Shape::HomeCell, true);
        let particles = Particles::new(desc, place);
        let emitter = self.add_mover(model, place, Some(Box::new(particles)));
        self.movers.emitters.insert(self.tables.objects[self.movers.rows[emitter].object].serial, emitter);
        Ok(emitter)
    }

    /// Out of sight an endless emitter freezes, and a finite one goes on unseen.
    // ParticleEmitter::UpdateParticles
    pub(crate) fn run_emitters(&mut self, dt: f32, last_frames: &[&Frame]) {
        let (emitters, mut spent) = (std::mem::take(&mut self.movers.emitters), Vec::new());
        for &id in emitters.values() {
            let demand = last_frames.iter().map(|frame| self.demand(id, frame)).max().unwrap_or(Demand::None);
            let Some(particles) = &self.movers.rows[id].particles else { continue };
            let advances = demand == Demand::Running || particles.desc.total.is_some();
            let is_followed = advances && self.tables.settings.rules == Rules::Modern;
            let place = if is_followed { self.own_place(id) } else { self.movers.rows[id].place };
            let Some(particles) = &mut self.movers.rows[id].particles else { continue };
            if advances {
                particles.advance(dt, place);
            }
            if particles.is_spent() {
                spent.push(id);
            }
            let is_shown = demand > Demand::None;
            if std::mem::replace(&mut particles.is_shown, is_shown) != is_shown || (is_shown && advances) {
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

    fn demand(&self, emitter: MoverId, frame: &Frame) -> Demand {
        let (mover, viewpoint) = (&self.movers.rows[emitter], &frame.recording.viewpoint);
        let Some((particles, cell)) = mover.particles.as_ref().zip(self.tables.cells_of(mover.object).next())
        else {
            return Demand::None;
        };
        if viewpoint.is_empty() {
            return Demand::None;
        }
        if self.tables.settings.rules == Rules::Retail {
            // CPhysicsObj::ShouldDrawParticles
            let origin = mover.place.location.point_in(viewpoint.block);
            let is_watched = (cell.is_interior() || self.is_cell_visible(frame, cell))
                && distance_in_cell(viewpoint, cell, origin) <= particles.desc.range();
            return if is_watched { Demand::Running } else { Demand::None };
        }

        let offset = mover.place.location.block().offset_from(viewpoint.block);
        let Aabb { min, max } = particles.bounds(mover.place.transform());
        let bounds = Aabb { min: min + offset, max: max + offset };
        let distance_from = |point: Vec3| point.distance(point.max(bounds.min).min(bounds.max));
        let is_in_range = if particles.desc.mesh.levels().is_empty() {
            let depth =
                if viewpoint.orthographic { 1.0 } else { distance_from(viewpoint.eye) / slant(viewpoint) };
            let pixels_a_metre = (viewpoint.sx * viewpoint.width).max(viewpoint.sy * viewpoint.height) / 2.0;
            2.0 * particles.mesh_radius * pixels_a_metre >= self.tables.settings.min_pixels * depth
        } else {
            distance_from(viewpoint.lod_origin) <= particles.desc.range()
        };
        match is_in_range {
            true if cell.is_interior() || is_in_frustum(viewpoint, bounds) => Demand::Running,
            true => Demand::Shown,
            false => Demand::None,
        }
    }
}

/// How many times farther from the eye than ahead of it a point in a corner of a perspective picture is.
fn slant(viewpoint: &Viewpoint) -> f32 {
    viewpoint.ray(-viewpoint.shift.signum()).1.length()
}

/// Whether a box in the frame's space may be within the four sides of the view.
fn is_in_frustum(viewpoint: &Viewpoint, bounds: Aabb) -> bool {
    let clip = viewpoint.clip_from_offset(false);
    let (x, y, w) = (clip.row(0), clip.row(1), clip.row(3));
    let from_eye = Aabb { min: bounds.min - viewpoint.eye, max: bounds.max - viewpoint.eye };
    [w, w + x, w - x, w + y, w - y]
        .iter()
        .all(|side| from_eye.reach(Plane { normal: side.truncate(), d: side.w }) >= 0.0)
}
