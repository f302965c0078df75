//! Holding every pixel of a picture and of its depth buffer against rays.

use framewalk::glam::{DVec2, DVec3, UVec2, Vec3, dvec2};
use framewalk::{Camera, Projection};

use super::caster::{OUTDOORS, Ray, Sight, Space};
use super::town::Town;
use crate::harness::{Picture, Studio, channels, flat, walk, with};
use crate::scenery::BLOCK;

/// How far from a pixel's centre an edge may be taken to be, in pixels. Rasterisers round corners to 1/256 of one, and
/// portals are grown by 1/64.
const EDGE_SLACK: f64 = 1.0 / 32.0;

/// How many pixels showed what, so that a test can tell that it was not idle.
#[derive(Debug, Default)]
pub struct Tally {
    pub judged: usize,
    pub outdoors_from_rooms: usize,
    pub rooms_from_outdoors: usize,
    pub odd_rooms: usize,
    pub blended: usize,
    pub far: usize,
}

/// A renderer for each depth convention.
pub struct Judge {
    studios: [Studio; 2],
    pub tally: Tally,
    faults: Vec<String>,
    /// Of the pictures with just one wrong pixel.
    strays: Vec<String>,
    pictures: usize,
}

impl Judge {
    pub fn new() -> Self {
        let studios =
            [false, true].map(|reversed| Studio::new(with(flat(), |desc| desc.reversed_depth = reversed)));
        Self { studios, tally: Tally::default(), faults: Vec::new(), strays: Vec::new(), pictures: 0 }
    }

    /// Notes a fault if a picture from `camera`, whose eye is in `space`, differs from the rays.
    pub fn look(&mut self, town: &mut Town, camera: &Camera, space: Space, name: &str) {
        let last = walk(&town.world, camera);
        town.world.update(camera.eye, 0.1, &[&last]).unwrap();
        let (fixed, particles) = (town.caster.bodies.len(), town.particles(camera.ignore_portals));
        town.caster.bodies.extend(particles);
        let (rays, frame) = (Rays { town, camera, space }, walk(&town.world, camera));
        let pictures = self.studios.each_mut().map(|studio| studio.shoot(&town.world, camera));
        let sights: Vec<_> = pictures[0].pixels().map(|pixel| rays.cast(pixel, DVec2::ZERO, false)).collect();
        sights.iter().flatten().for_each(|sight| self.tally.count(town, space, sight));

        for (reversed, picture) in [false, true].into_iter().zip(&pictures) {
            let mut wrong = Vec::new();
            self.pictures += 1;
            for ((pixel, sight), depth) in picture.pixels().zip(&sights).zip(picture.depths()) {
                let is_clear = depth == if reversed { 0.0 } else { 1.0 };
                let ahead =
                    if is_clear { f64::INFINITY } else { frame.distance_ahead(depth, reversed).into() };
                // A depth near 1 has steps of 6e-8, and the rasteriser may be several off.
                let steps = if reversed && !rays.is_orthographic() { 0.0 } else { 5e-7 };
                let rounding = (f64::from(frame.distance_ahead(depth - steps, reversed)) - ahead).abs();
                let slack = if is_clear { 0.0 } else { 1e-3 + 1e-4 * ahead.abs() + rounding };
                let drawn = Drawn { color: channels(picture.color(pixel)).as_dvec3(), ahead, slack };
                if let Some(sight) = sight
                    && !drawn.agrees_with(std::slice::from_ref(sight))
                    && !rays
                        .round(pixel)
                        .is_none_or(|sights| drawn.agrees_with(&sights) || is_at_a_seam(&sights))
                {
                    wrong.push(format!("{pixel} is {} at {ahead:.3} m, not {sight:.3?}", drawn.color));
                }
            }
            if let Some(example) = wrong.get(wrong.len() / 2) {
                let saved = rays.save(picture, &sights, name);
                let list = if wrong.len() == 1 { &mut self.strays } else { &mut self.faults };
                list.push(format!("{name}, reversed {reversed}: {} pixels; {example}; {saved}", wrong.len()));
            }
        }
        town.caster.bodies.truncate(fixed);
    }

    /// About one picture in a hundred has a stray pixel: its centre is within rounding of a line where a hidden
    /// surface ends in a seen one, as cut land does in a cellar's wall. Which pictures those are depends on the driver.
    #[track_caller]
    pub fn expect_no_fault(&self) {
        assert!(
            self.faults.is_empty(),
            "{} pictures are wrong:\n{}",
            self.faults.len(),
            self.faults.join("\n")
        );
        let most = 2 + self.pictures / 50;
        assert!(
            self.strays.len() <= most,
            "over {most} pictures have a stray pixel:\n{}",
            self.strays.join("\n")
        );
    }
}

impl Tally {
    fn count(&mut self, town: &Town, eye: Space, sight: &Sight) {
        self.judged += usize::from(sight.color.is_some());
        self.outdoors_from_rooms += usize::from(eye != OUTDOORS && sight.space == OUTDOORS);
        self.rooms_from_outdoors += usize::from(eye == OUTDOORS && sight.space != OUTDOORS);
        self.odd_rooms += usize::from(town.caster.odd.contains(&sight.space));
        self.blended += usize::from(sight.blends > 0);
        self.far += usize::from(sight.ahead.is_finite() && sight.ahead > 400.0);
    }
}

/// One pixel, and how many metres its depth may be off.
struct Drawn {
    color: DVec3,
    ahead: f64,
    slack: f64,
}

impl Drawn {
    /// Whether it has the colour of some of these, and a depth among theirs. Each blend rounds its terms to bytes, and
    /// where two surfaces cross within the depth's slack, either may win.
    fn agrees_with(&self, sights: &[Sight]) -> bool {
        let has_color = |sight: &Sight| {
            sight.clearance < self.slack
                || sight.color.is_none_or(|color| color.abs_diff_eq(self.color, 1.5 * sight.blends as f64))
        };
        sights.iter().any(has_color)
            && sights.iter().any(|sight| sight.ahead <= self.ahead + self.slack)
            && sights.iter().any(|sight| sight.ahead >= self.ahead - self.slack)
    }
}

/// Whether rays meet several triangles of one mesh or house. A rasteriser may leave a gap where it has clipped them, and at the
/// T-junctions that the town's walls have.
fn is_at_a_seam(sights: &[Sight]) -> bool {
    let mut surfaces: Vec<_> = sights.iter().filter_map(|sight| sight.surface).collect();
    surfaces.sort_unstable();
    surfaces.windows(2).any(|pair| pair[0][0] == pair[1][0] && pair[0] != pair[1])
}

/// The rays of a camera, worked out here from what its fields mean.
struct Rays<'a> {
    town: &'a Town,
    camera: &'a Camera,
    space: Space,
}

impl Rays<'_> {
    fn is_orthographic(&self) -> bool {
        match self.camera.projection {
            Projection::Matrix(matrix) => matrix.w_axis.w == 1.0,
            projection => projection != Projection::Perspective,
        }
    }

    /// In view space, where the ray through a point of the picture meets the near and the far plane.
    fn ends(&self, at: DVec2) -> [DVec3; 2] {
        let Camera { viewport, fov_y, near, far, projection, .. } = *self.camera;
        let size = UVec2::from(viewport).as_dvec2();
        let ndc = (at / size * 2.0 - 1.0) * dvec2(1.0, -1.0);
        let across = ndc * dvec2(size.x / size.y, 1.0);
        let aheads = [near, far].map(f64::from);
        match projection {
            Projection::Matrix(matrix) => {
                [0.0, 1.0].map(|z| matrix.as_dmat4().inverse().project_point3(ndc.extend(z)))
            }
            Projection::Orthographic { height } => {
                aheads.map(|ahead| (across * f64::from(height) / 2.0).extend(-ahead))
            }
            _ => aheads.map(|ahead| (across * (f64::from(fov_y) / 2.0).tan()).extend(-1.0) * ahead),
        }
    }

    /// `None` if the ray starts inside a wall or under the land, where nothing is meant to be seen from.
    fn cast(&self, pixel: UVec2, aside: DVec2, reach_odd_rooms: bool) -> Option<Sight> {
        let Self { town, camera, space } = *self;
        let forward = camera.forward.as_dvec3().normalize();
        let right = forward.cross(camera.up.as_dvec3()).normalize();
        let turned = |point: DVec3| right * point.x + right.cross(forward) * point.y - forward * point.z;
        let [near, far] = self.ends(pixel.as_dvec2() + 0.5 + aside);
        let (start, end, step) = (-near.z, -far.z, turned((far - near) / (near.z - far.z)));
        let in_own_block = camera.eye.point().as_dvec3() + turned(near) - step * start;
        let origin = in_own_block + camera.eye.block().offset_from(BLOCK).as_dvec3();
        let mut ray = Ray { origin, step, space, entry: 0.0, start, end };
        let mut starts_at_eye = !self.is_orthographic();
        if let Some(plane) = camera.clip_plane {
            let normal = plane.normal.as_dvec3();
            let height = normal.dot(in_own_block) + f64::from(plane.d);
            // A surface that lies in the plane is drawn only from in front, so the plane gives way by a millimetre or so.
            let crossing = -height / normal.dot(step);
            let give =
                1e-3 + 2e-5 * (origin + step * crossing).distance(camera.eye.point_in(BLOCK).as_dvec3());
            let crossing = crossing - give.copysign(height) / normal.dot(step);
            match normal.dot(step) > 0.0 {
                true => ray.start = start.max(crossing),
                false => ray.end = end.min(crossing),
            }
            starts_at_eye &= height > 0.0;
        }
        if !starts_at_eye && ray.start < ray.end {
            let point = (origin + step * ray.start).as_vec3();
            (ray.entry, ray.space) = (ray.start, town.space_at(point, 0.0));
            if ray.space == OUTDOORS && !town.is_in_the_open(point, 0.0) {
                return None;
            }
        }
        Some(town.caster.cast(&ray, reach_odd_rooms))
    }

    /// All that a pixel may rightly show.
    fn round(&self, pixel: UVec2) -> Option<Vec<Sight>> {
        let asides =
            (0..81).map(|step| dvec2(f64::from(step % 9 - 4), f64::from(step / 9 - 4)) / 4.0 * EDGE_SLACK);
        asides.flat_map(|aside| [false, true].map(|reach| self.cast(pixel, aside, reach))).collect()
    }

    /// Saves the picture above what the rays see.
    fn save(&self, picture: &Picture, sights: &[Option<Sight>], name: &str) -> String {
        let color = |sight: &Option<Sight>| {
            sight.as_ref().and_then(|sight| sight.color).map_or(Vec3::ZERO, DVec3::as_vec3)
        };
        let expected = sights
            .iter()
            .flat_map(|sight| color(sight).extend(255.0).to_array().map(|channel| channel as u8));
        let both: Vec<_> = picture.rgba.iter().copied().chain(expected).collect();
        let (path, [width, height]) =
            (format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), self.camera.viewport);
        image::save_buffer(&path, &both, width, 2 * height, image::ColorType::Rgba8).unwrap();
        path
    }
}
