//! The sun's views: one orthographic camera for each cascade of its shadow map.
//!
//! A cascade covers a sphere, which keeps its size as the camera turns, and moves by whole texels. So each texel
//! stays on the same piece of the world, and shadows do not crawl.

use framewalk_jobs::{Workers, zone};
use glam::{Vec2, Vec3};

use crate::visibility::Outdoors;
use crate::{
    BLOCK_SIZE, Camera, Location, Op, Projection, Recording, Sphere, Stage, Tables, Viewpoint, Walker,
};

/// How many cascades a shadow map has.
pub const CASCADES: usize = 4;
/// How many times as wide each is as the one before.
const GROWTH: f32 = 3.6;
/// How far a cascade's centre is ahead of the eye, in radii.
const LEAD: f32 = 0.6;
/// The nearest thing in view lies within this share of the distance that shadows reach.
const NEAREST_SHARE: f32 = 0.25;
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
    /// `cast_ray` tells how far a ray gets from a place, in a direction and within a length.
    pub fn walk(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        walker: &Walker,
        frame: &Recording,
        cast_ray: impl Fn(Location, Vec3, f32) -> Option<f32>,
    ) {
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
        let spheres = match view.orthographic {
            true => spheres_round_picture(tables, frame, cast_ray),
            false => spheres_ahead(tables, frame),
        };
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

/// What each cascade of a perspective camera covers. They reach `shadow_distance` ahead, or for a camera that is far
/// from all that it sees, as many times farther by a power of two as keeps that in them.
fn spheres_ahead(tables: &Tables, frame: &Recording) -> [Sphere; CASCADES] {
    let (view, usual) = (&frame.viewpoint, tables.settings.shadow_distance);
    let times_for = |bound: Sphere| {
        let gap = bound.center.distance(view.eye) - bound.radius;
        ((gap / (NEAREST_SHARE * usual)).ceil().min(1024.0) as u32).next_power_of_two()
    };
    let times = match drawn_bounds(tables, frame).any(|bound| times_for(bound) == 1) {
        true => 1,
        false => drawn_bounds(tables, frame).map(times_for).min().unwrap_or(1),
    };
    std::array::from_fn(|number| {
        let radius = usual * times as f32 / (1.0 + LEAD) / GROWTH.powi((CASCADES - 1 - number) as i32);
        Sphere { center: view.eye + view.forward * (LEAD * radius), radius }
    })
}

/// The same for an orthographic camera. All its pixels are of one size and its eye may be anywhere, so the cascades go
/// round where a few of its rays end.
fn spheres_round_picture(
    tables: &Tables,
    frame: &Recording,
    cast_ray: impl Fn(Location, Vec3, f32) -> Option<f32>,
) -> [Sphere; CASCADES] {
    let view = &frame.viewpoint;
    let start = |on_screen: Vec2| view.ray(on_screen).0 + view.forward * view.near;
    let grid = (0..9).map(|step| Vec2::new((step % 3 - 1) as f32, (step / 3 - 1) as f32) * 0.6);
    let cast = |on_screen| {
        cast_ray(Location::in_block(view.block, start(on_screen)), view.forward, view.far - view.near)
    };
    let depth = match grid.filter_map(cast).fold((0.0, 0), |(sum, hits), length| (sum + length, hits + 1)) {
        (_, 0) => drawn_bounds(tables, frame)
            .next()
            .map_or(0.0, |bound| view.forward.dot(bound.center - start(Vec2::ZERO))),
        (sum, hits) => sum / hits as f32,
    };
    let (center, radius) = (start(Vec2::ZERO) + view.forward * depth, view.sx.recip().hypot(view.sy.recip()));
    std::array::from_fn(|number| Sphere { center, radius: radius * 2.5_f32.powi(number as i32) })
}

/// The bounds of what a frame draws, but for the sky.
fn drawn_bounds(tables: &Tables, frame: &Recording) -> impl Iterator<Item = Sphere> {
    let mut stage = Stage::Sky;
    frame.commands.iter().filter_map(move |command| match command.op() {
        Op::Stage(next) => {
            stage = next;
            None
        }
        Op::Draw(draw) | Op::HostTurn(draw) if stage != Stage::Sky => {
            Some(tables.parts.bound(draw.part, frame.viewpoint.block))
        }
        _ => None,
    })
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
