//! Occluders of the host's own, and a look at a frame's.

use framewalk_walk::invalid::checked_transform;
use framewalk_walk::tables::HostOccluder;
use framewalk_walk::{BlockId, Invalid, Mesh};
use glam::{Affine3A, Vec3};

use crate::{Error, Frame, MoverId, Place, World};

/// A frame's occlusion buffer, for showing. It covers the whole viewport.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OcclusionBuffer {
    /// Its width and height in pixels.
    pub size: [usize; 2],
    /// For each pixel, in rows from the top left: how many metres ahead all of it is covered, or infinity.
    pub distances: Vec<f32>,
}

impl World {
    /// Adds an occluder that is not drawn, under an id of the host's choosing, or replaces the one that has that id.
    /// Its opaque front faces hide what is behind them, so it must lie within something that the host draws solid.
    ///
    /// Shells, terrain and static objects hide things by themselves. This is for what the engine does not know of.
    ///
    /// # Errors
    /// If the place is out of range.
    pub fn set_occluder(&mut self, id: u64, mesh: &Mesh, place: Place) -> Result<(), Invalid> {
        let transform = checked_transform(place.transform())
            .map_err(|fault| fault.within(format_args!("occluder {id}")))?;
        let (block, transform) = (place.location.block(), transform.to_affine(Vec3::ONE));
        self.tables.occluders.insert(id, HostOccluder { mesh: mesh.clone(), block, transform });
        Ok(())
    }

    /// Replaces all the host's occluders, for a host that chooses them afresh for each camera. Each has an id, a mesh
    /// as for [`set_occluder`](Self::set_occluder), and a transform into the space of `block`.
    ///
    /// A transform may scale, shear and mirror. The front of a face is the side from which it then runs
    /// counter-clockwise, as on a GPU. An occluder whose transform is flat or not finite hides nothing.
    pub fn set_occluders<'a>(
        &mut self,
        block: BlockId,
        occluders: impl IntoIterator<Item = (u64, &'a Mesh, Affine3A)>,
    ) {
        let sound = occluders
            .into_iter()
            .filter(|(_, _, transform)| transform.is_finite() && transform.matrix3.determinant().is_normal());
        self.tables.occluders = sound
            .map(|(id, mesh, transform)| (id, HostOccluder { mesh: mesh.clone(), block, transform }))
            .collect();
    }

    /// Removes an occluder of the host's. Gives whether there was one with this id.
    pub fn remove_occluder(&mut self, id: u64) -> bool {
        self.tables.occluders.remove(&id).is_some()
    }

    /// Says whether a mover hides what is behind it, as a shut door or a ship should. By default none does. It then
    /// does so only where it is drawn solid: not while it fades or is hidden.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn set_occludes(&mut self, mover: MoverId, occludes: bool) -> Result<(), Error> {
        self.tables.set_occludes(self.movers.object_of(mover).ok_or(Error::StaleHandle)?, occludes);
        Ok(())
    }

    /// Visits each polygon of the occluders that `frame` used, in the frame's space.
    pub fn for_each_occluder(&self, frame: &Frame, visit: impl FnMut(&[Vec3])) {
        frame.walker.visibility().for_each_occluder(&self.tables, visit);
    }
}

impl Frame {
    /// A copy of its occlusion buffer. `None` if it had none: occlusion was off, or portals left too little to cull.
    pub fn occlusion_buffer(&self) -> Option<OcclusionBuffer> {
        let (size, distances) = self.walker.visibility().occlusion_distances()?;
        Some(OcclusionBuffer { size, distances: distances.collect() })
    }
}
