//! Objects that move: spawning, placing, posing, fading and despawning them.

mod animation;
mod attach;
mod emitter_desc;
mod emitters;
mod lights;
mod particles;
mod place;

pub use emitter_desc::EmitterDesc;
pub use place::Place;

use std::collections::BTreeMap;

use framewalk_walk::block::{check_part, checked_model};
use framewalk_walk::handles::HandleMap;
use framewalk_walk::tables::{Placement, Role};
use framewalk_walk::{Invalid, Mesh, Model, ObjectIndex, Part, PointLight, Rules, Transform, require};

use self::animation::Animation;
use self::attach::{Attachment, Children, Socket};
use self::particles::Particles;
use crate::{Error, MoverId, World};

struct Mover {
    object: ObjectIndex,
    /// With its parts as they were last posed.
    model: Model,
    /// The pose of its nodes, if it has any.
    animation: Option<Box<Animation>>,
    /// Its cell is unknown only if none was given and its block was absent.
    place: Place,
    translucency: f32,
    hidden: bool,
    /// What its own translucency and hiding and those of its parents leave of it.
    opacity: f32,
    attachment: Option<Attachment>,
    children: Children,
    /// In its own space.
    light: Option<PointLight>,
    /// An emitter's. Its model then has a part for each particle that can be alive.
    particles: Option<Box<Particles>>,
}

#[derive(Default)]
pub(crate) struct Movers {
    rows: HandleMap<MoverId, Mover>,
    player: Option<MoverId>,
    /// By the serial of their objects, which is the order in which they were spawned.
    emitters: BTreeMap<u64, MoverId>,
    /// How many attachments have been made.
    attachments: u64,
}

impl Movers {
    pub fn len(&self) -> usize {
        self.rows.values().len()
    }

    pub fn emitter_count(&self) -> usize {
        self.emitters.len()
    }

    pub fn object_of(&self, mover: MoverId) -> Option<ObjectIndex> {
        self.rows.get(mover).map(|mover| mover.object)
    }

    /// The mesh of each part, particles aside.
    pub fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        self.rows
            .values()
            .filter(|mover| mover.particles.is_none())
            .flat_map(|mover| &mover.model.parts)
            .map(|part| &part.mesh)
    }

    fn get(&self, mover: MoverId) -> Result<&Mover, Error> {
        self.rows.get(mover).ok_or(Error::StaleHandle)
    }

    fn get_mut(&mut self, mover: MoverId) -> Result<&mut Mover, Error> {
        self.rows.get_mut(mover).ok_or(Error::StaleHandle)
    }
}

impl World {
    /// Adds a moving object of `model`, or of one mesh. If its block is absent it appears when that comes,
    /// and it outlasts the block's reload.
    ///
    /// # Errors
    /// If the model or the place is out of range, or the place names a cell that its block lacks.
    pub fn spawn(&mut self, model: impl Into<Model>, place: Place) -> Result<MoverId, Error> {
        let (model, place) = (checked_model(model.into())?, self.checked_place(place, None)?);
        Ok(self.add_mover(model, place, None))
    }

    /// Removes a mover or an emitter, and all that is attached to it.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn despawn(&mut self, mover: MoverId) -> Result<(), Error> {
        self.movers.get(mover)?;
        self.remove_mover(mover);
        Ok(())
    }

    fn remove_mover(&mut self, mover: MoverId) {
        for child in self.movers.rows[mover].children.newest_first() {
            self.remove_mover(child);
        }
        self.leave_parent(mover);
        self.movers.player.take_if(|player| *player == mover);
        let Some(gone) = self.movers.rows.remove(mover) else { return };
        if gone.particles.is_some() {
            self.movers.emitters.remove(&self.tables.objects[gone.object].serial);
        }
        self.tables.remove_mover(gone.object);
        self.place_light(mover);
    }

    /// Whether a handle still names a mover or an emitter.
    pub fn has_mover(&self, mover: MoverId) -> bool {
        self.movers.rows.get(mover).is_some()
    }

    /// Sets where one part sits in its mover's space. The cost does not depend on how many parts it has.
    ///
    /// # Errors
    /// If the handle is stale, the model has no such part, or the transform is out of range.
    pub fn pose_part(&mut self, mover: MoverId, part: usize, transform: Transform) -> Result<(), Error> {
        let row = self.movers.get_mut(mover)?;
        row.model.parts[part].transform = row.checked_pose(part, transform)?;
        self.tables.place_part(row.object, part, row.placement(&row.model.parts[part]));
        self.refresh_children(mover, Some(Socket::Part(part)));
        Ok(())
    }

    /// Sets where several parts sit in their mover's space, and finds its cells once for them all.
    ///
    /// # Errors
    /// As [`pose_part`](Self::pose_part). No part has then moved.
    pub fn pose_parts(&mut self, mover: MoverId, poses: &[(usize, Transform)]) -> Result<(), Error> {
        if let &[(part, transform)] = poses {
            return self.pose_part(mover, part, transform);
        }
        let row = self.movers.get_mut(mover)?;
        poses.iter().try_for_each(|&(part, transform)| row.checked_pose(part, transform).map(drop))?;
        for &(part, transform) in poses {
            row.model.parts[part].transform = row.checked_pose(part, transform)?;
        }
        self.refresh(mover);
        Ok(())
    }

    /// Gives one part another mesh. Frames that were walked before keep the old one.
    ///
    /// # Errors
    /// If the handle is stale, the model has no such part, or the mesh reaches too far from the mover's origin.
    pub fn set_part_mesh(&mut self, mover: MoverId, part: usize, mesh: Mesh) -> Result<(), Error> {
        let row = self.movers.get_mut(mover)?;
        row.check_has_part(part)?;
        let own = &mut row.model.parts[part];
        check_part(&mesh, own.transform, own.scale)
            .map_err(|fault| fault.within(format_args!("part {part}")))?;
        own.mesh = mesh;
        self.tables.set_mover_meshes(row.object, &row.model);
        self.refresh(mover);
        Ok(())
    }

    /// Fades a mover and all that is attached to it: 0 is solid, and 1 hides it.
    ///
    /// # Errors
    /// If the handle is stale, or `translucency` is outside 0 to 1.
    pub fn set_translucency(&mut self, mover: MoverId, translucency: f32) -> Result<(), Error> {
        require!(
            (0.0..=1.0).contains(&translucency),
            "translucency",
            "is {translucency}; use 0 for solid to 1 for hidden"
        );
        self.movers.get_mut(mover)?.translucency = translucency;
        self.refresh(mover);
        Ok(())
    }

    /// Hides a mover and all that is attached to it, or shows it again. Its light stays on.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn set_hidden(&mut self, mover: MoverId, hidden: bool) -> Result<(), Error> {
        self.movers.get_mut(mover)?.hidden = hidden;
        self.refresh(mover);
        Ok(())
    }

    /// Says which mover is the player, if any. The player is never degraded, is drawn for every view that
    /// shows it, and does not stop the camera. Under retail rules it gets retail's light, 2 m above its origin, unless it
    /// has one of its own.
    ///
    /// # Errors
    /// If the handle is stale or names an emitter.
    pub fn set_player(&mut self, player: Option<MoverId>) -> Result<(), Error> {
        if let Some(player) = player {
            require!(
                self.movers.get(player)?.particles.is_none(),
                "player",
                "is an emitter; attach the emitter to the player instead"
            );
        }
        let former = std::mem::replace(&mut self.movers.player, player);
        for (mover, role) in [(former, Role::Ordinary), (player, Role::Player)] {
            if let Some(mover) = mover.filter(|_| former != player) {
                self.tables.set_role(self.movers.rows[mover].object, role);
                self.place_light(mover);
                self.refresh(mover);
            }
        }
        Ok(())
    }

    fn add_mover(&mut self, model: Model, place: Place, particles: Option<Box<Particles>>) -> MoverId {
        let role = if particles.is_some() { Role::Emitter } else { Role::Ordinary };
        let mover = self.movers.rows.insert_with_handle(|mover| Mover {
            object: self.tables.add_mover(&model, role, mover),
            animation: Animation::of(&model),
            model,
            place,
            translucency: 0.0,
            hidden: false,
            opacity: 1.0,
            attachment: None,
            children: Children::default(),
            light: None,
            particles,
        });
        self.refresh(mover);
        mover
    }

    /// Brings the tables up to date with a mover and all that is attached to it.
    fn refresh(&mut self, id: MoverId) {
        let inherited = self.follow_parent(id);
        let mover = &mut self.movers.rows[id];
        mover.opacity = if mover.hidden { 0.0 } else { inherited * (1.0 - mover.translucency) };
        let (home, frame) = (mover.place.location, mover.place.transform());
        let passable = mover.model.passable || mover.attachment.is_some() || self.movers.player == Some(id);
        self.tables.set_passable(mover.object, passable);
        if let Some(particles) = &mut mover.particles {
            particles.move_to_block(home.block());
            let is_modern = self.tables.settings.rules == Rules::Modern;
            if is_modern {
                particles.follow_cells(&self.tables);
                self.tables.set_particle_rooms(mover.object, particles.rooms());
            } else {
                let room = home.cell().filter(|cell| cell.is_interior());
                self.tables.set_particle_rooms(mover.object, std::iter::repeat(room));
            }
            self.tables.place_mover(
                mover.object,
                home,
                frame,
                &mover.model.shape,
                particles.placements(mover.opacity, is_modern),
            );
        } else {
            let placements = mover.model.parts.iter().map(|part| mover.placement(part));
            self.tables.place_mover(mover.object, home, frame, &mover.model.shape, placements);
        }
        if mover.light.is_some() || self.movers.player == Some(id) {
            self.place_light(id);
        }
        self.refresh_children(id, None);
    }
}

impl Mover {
    fn placement(&self, part: &Part) -> Placement {
        let transform = self.place.transform() * part.transform;
        Placement { transform, scale: part.scale, translucency: 1.0 - self.opacity }
    }

    /// A transform for one of its parts with the rotation normalised, unless it is out of range.
    fn checked_pose(&self, index: usize, transform: Transform) -> Result<Transform, Invalid> {
        self.check_has_part(index)?;
        let part = &self.model.parts[index];
        check_part(&part.mesh, transform, part.scale)
            .map_err(|fault| fault.within(format_args!("part {index}")))
    }

    fn check_has_part(&self, index: usize) -> Result<(), Invalid> {
        let parts = if self.particles.is_some() { 0 } else { self.model.parts.len() };
        require!(
            index < parts,
            format_args!("part {index}"),
            "does not exist; the model has {parts}, counted from 0"
        );
        Ok(())
    }
}
