//! The rooms that the engine finds from the walls and portals of one moment. This runs in the background.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use framewalk::glam::Vec3;
use framewalk::rooms::{FoundRooms, RoomFinder, Sides};
use framewalk::{BLOCK_SIZE, Invalid, Location, Names, y_up};

use crate::doorways::Doorways;
use crate::engine::Engine;
use crate::openings::Outline;
use crate::pieces::Placed;
use crate::space::ORIGIN;

/// What rooms are found from.
pub(crate) struct Level {
    pub walls: Vec<Placed>,
    /// Each with its entity and its name.
    pub portals: Vec<(Entity, String, Outline)>,
    /// The name and the point of each [`Room`](crate::Room).
    pub markers: Vec<(String, Vec3)>,
}

/// A level's rooms.
pub(crate) struct Plan {
    pub found: FoundRooms,
    /// It has the rooms and portals, and no meshes.
    pub engine: Engine,
    pub doorways: Doorways,
    /// The least and the greatest corner of a block, in the engine's space.
    corners: [Vec3; 2],
}

impl Plan {
    /// Finds the rooms, and logs what the level's author should mend.
    pub fn new(level: &Level) -> Result<Self, Invalid> {
        let found = finder(level).find()?;
        for leak in found.leaks() {
            let (into, hole) = (leak.into.as_deref().unwrap_or("the outdoors"), y_up::from_engine(leak.hole));
            tracing::warn!(
                "room {:?} leaks into {into} near {hole}; put an occluder or a portal there",
                leak.room
            );
        }
        found.faults().iter().for_each(|fault| tracing::warn!("{fault}"));

        let mut blocks = BTreeMap::new();
        let layout =
            found.lay_out(Location::in_block(ORIGIN, Vec3::ZERO), &mut blocks, &mut Names::default())?;
        let offsets = blocks.keys().map(|block| block.offset_from(ORIGIN));
        let corners = [Vec3::min, Vec3::max].map(|pick| offsets.clone().reduce(pick).unwrap_or_default());
        let mut engine = Engine::default();
        for block in blocks.into_values() {
            engine.world.insert_block(block.build()?);
        }
        let portals = level.portals.iter().zip(layout.portals);
        let doorways =
            Doorways::new(&engine.world, portals.map(|((entity, _, outline), ids)| (*entity, outline, ids)));
        Ok(Self { found, engine, doorways, corners })
    }

    /// Makes the engine look into every block from an eye. False if that is too far away.
    pub fn reach_from(&mut self, eye: Vec3) -> bool {
        let [near, far] = self.corners.map(|corner| (corner - eye).truncate().abs().max_element());
        let blocks = (near.max(far) / BLOCK_SIZE).ceil() + 1.0;
        let mut settings = self.engine.world.settings().clone();
        // Nothing is too small to see, since the buildings have no shells to judge that by.
        (settings.landscape_radius, settings.min_pixels) = (blocks as u8, 0.0);
        self.engine.world.set_settings(settings);
        blocks <= f32::from(u8::MAX)
    }
}

fn finder(level: &Level) -> RoomFinder {
    let (mut finder, mut shapes) = (RoomFinder::default(), HashMap::new());
    for Placed { mesh, transform } in &level.walls {
        // The finder keeps a face's front through a mirroring. Bevy does not.
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        let shape = *shapes.entry((mesh.identity(), is_mirrored)).or_insert_with(|| {
            finder.add_shape(mesh.triangles().filter_map(|([a, b, c], material)| {
                Some((if is_mirrored { [a, c, b] } else { [a, b, c] }, Sides::of(material)?))
            }))
        });
        finder.place(shape, *transform);
    }
    for (_, name, outline) in &level.portals {
        let corners: Vec<_> = outline.mesh.triangles().flat_map(|(corners, _)| corners).collect();
        finder.add_portal(name, &corners);
    }
    level.markers.iter().for_each(|(name, point)| finder.name_room(name, *point));
    finder
}
