//! The sun's views: one orthographic camera for each cascade of its shadow map.
//!
//! A cascade covers a sphere, which keeps its size as the camera turns, and moves by whole texels. So each texel
//! stays on the same piece of the world, and shadows do not crawl.

use framewalk_jobs::{Workers, zone};
use glam::{Vec2, Vec3};

use crate::visibility::Outdoors;
use crate::{BLOCK_SIZE, Camera, Location, Op, Projection, Recording, Sphere, Tables, Viewpoint, Walker};

/// How many cascades a shadow map has.
pub const CASCADES: usize = 4;
/// How many times as wide each is as the one before.
const GROWTH: f32 = 3.6;
/// How far a cascade's centre is ahead of the eye, in radii.
const LEAD: f32 = 0.6;
/// How far toward the sun a caster may be, in metres.
const CASTER_DISTANCE: f32 = 2000.0;
/// The texels at a map's edge, beyond its sphere, that filtering and snapping use.
const BORDER: f32 = 6.0;

/// One of the sun's views.
#[derive(Clone, Debug, Default)]
pub struct Cascade {
    /// What it shadows, in the frame's space.
    pub covers: Sphere,
    /// Its camera, and the commands that draw what casts a shadow. They need no order.
    pub recording: Recording,
}

/// The sun's views for one camera, and the scratch that walks them.
#[derive(Default)]
pub struct SunViews {
    cascades: [Cascade; CASCADES],
    /// How many of them the last frame has.
    count: usize,
    walker: Walker,
}

impl SunViews {
    /// From the finest to the coarsest. There are none if the frame has no shadows.
    pub fn cascades(&self) -> &[Cascade] {
        &self.cascades[..self.count]
    }

    /// Leaves it with no cascades, and lets go of what they kept.
    pub fn clear(&mut self) {
        self.cascades[..std::mem::take(&mut self.count)]
            .iter_mut()
            .for_each(|old| old.recording.hold = Default::default());
    }

    /// Walks the views for a frame that `walker` has just written, if shadows are on and it sees any sunlight.
    pub fn walk(&mut self, tables: &Tables, workers: &Workers, walker: &Walker, frame: &Recording) {
        self.clear();
        let (settings, cells) = (&tables.settings, &frame.lighting.cells);
        let Some(toward_sun) = frame.atmosphere.sun.try_normalize() else { return };
        let sees_sunlight = walker.visibility().outdoors() == Outdoors::Seen
            || cells.iter().skip(1).any(|room| !room.sunbeams.is_empty());
        if !settings.shadows || cells.is_empty() || !sees_sunlight || !tables.blocks.have_outdoors() {
            return;
        }
        zone!("sun views");
        let view = &frame.viewpoint;
        // Texels keep in step with pixels, and change in number only now and then as a window is resized.
        let side = (2 * view.height as u32).next_multiple_of(256).max(512).min(settings.shadow_map_size);
        let spheres = spheres(tables, frame, settings.shadow_distance);
        for (cascade, covers) in self.cascades.iter_mut().zip(spheres) {
            let camera = camera_over(view, covers, toward_sun, side);
            cascade.covers = covers;
            // A camera is refused only if it is off the map's range, where nothing casts a shadow.
            if self.walker.walk_casters(tables, workers, &camera, &mut cascade.recording).is_err() {
                return;
            }
            self.count += 1;
        }
    }
}

/// What each cascade covers, when shadows end `distance` metres ahead.
fn spheres(tables: &Tables, frame: &Recording, distance: f32) -> [Sphere; CASCADES] {
    let view = &frame.viewpoint;
    if !view.orthographic {
        return std::array::from_fn(|number| {
            let radius = distance / (1.0 + LEAD) / GROWTH.powi((CASCADES - 1 - number) as i32);
            Sphere { center: view.eye + view.forward * (LEAD * radius), radius }
        });
    }
    // All pixels are of one size, and the eye may be anywhere. The cascades go round what is in the picture.
    let (middle, _) = view.ray(Vec2::ZERO);
    let bounds = frame.commands.iter().filter_map(|command| match command.op() {
        Op::Draw(draw) => Some(tables.parts.bound(draw.part, view.block)),
        _ => None,
    });
    let weigh = |(sum, weights): (f32, f32), bound: Sphere| {
        let weight = bound.radius.max(1.0).recip();
        (sum + weight * view.forward.dot(bound.center - middle), weights + weight)
    };
    let (sum, weights) = bounds.fold((0.0, f32::MIN_POSITIVE), weigh);
    let (center, radius) = (middle + view.forward * (sum / weights), view.sx.recip().hypot(view.sy.recip()));
    std::array::from_fn(|number| Sphere { center, radius: radius * 2.5_f32.powi(number as i32) })
}

/// The camera that looks from the sun at a sphere, with a picture of `side` pixels each way.
fn camera_over(view: &Viewpoint, sphere: Sphere, toward_sun: Vec3, side: u32) -> Camera {
    let texel = 2.0 * sphere.radius / (side as f32 - 2.0 * BORDER);
    let right = Vec3::Z.cross(toward_sun).normalize_or(Vec3::X);
    let up = toward_sun.cross(right);
    // The texels' grid is fixed to the map, so it is the same from every block.
    let on_map = (view.block.xy().as_dvec2() * f64::from(BLOCK_SIZE)).extend(0.0) + sphere.center.as_dvec3();
    let excess = |axis: Vec3| axis * axis.as_dvec3().dot(on_map).rem_euclid(texel.into()) as f32;
    let eye = Location::in_block(view.block, sphere.center - excess(right) - excess(up));
    Camera {
        up,
        projection: Projection::Orthographic { height: texel * side as f32 },
        near: -sphere.radius - CASTER_DISTANCE,
        far: sphere.radius + BORDER * texel,
        lod_origin: Some(Location::in_block(view.block, view.lod_origin)),
        ..Camera::new(eye, -toward_sun, [side; 2])
    }
}
