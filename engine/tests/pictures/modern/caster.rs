//! What a town should look like, by casting rays in double precision. It shares no code with the engine.
//!
//! A ray is in one space at a time: the outdoors or a room. It meets the surfaces of that space, and changes space at
//! a portal.

use framewalk::glam::{Affine3A, DVec3, Vec3};
use framewalk::{Blend, Material};

/// The outdoors, or 1 more than the index of a room.
pub type Space = usize;
pub const OUTDOORS: Space = 0;

/// A parallelogram, whose corners run counter-clockwise as seen from the front.
pub type Quad = [Vec3; 4];

/// A quad with a material, and the alpha at each of its corners.
#[derive(Clone)]
pub struct Face {
    pub quad: Quad,
    pub material: Material,
    pub alphas: [u8; 4],
}

/// Where a body can be seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    /// In one space alone, as a shell, the land or smoke is.
    In(Space),
    /// Wherever it reaches, as a beam through a wall is.
    Anywhere,
}

pub struct Body {
    faces: Vec<Face>,
    bounds: [DVec3; 2],
    seen: Seen,
    opacity: f64,
    /// Whether it may be left out, as a particle that is half through a wall may.
    pub is_optional: bool,
    /// For a room's shell, the index of its building's. The two meet at the openings.
    pub joins: Option<usize>,
}

impl Body {
    pub fn new(faces: &[Face], place: Affine3A, seen: Seen, opacity: f32) -> Self {
        let placed =
            |face: &Face| Face { quad: face.quad.map(|at| place.transform_point3(at)), ..face.clone() };
        let faces: Vec<_> = faces.iter().map(placed).collect();
        let corners = || faces.iter().flat_map(|face| face.quad).map(Vec3::as_dvec3);
        let bounds = [corners().fold(DVec3::MAX, DVec3::min), corners().fold(DVec3::MIN, DVec3::max)];
        Self { faces, bounds, seen, opacity: opacity.into(), is_optional: false, joins: None }
    }

    pub fn middle(&self) -> DVec3 {
        self.bounds[0].midpoint(self.bounds[1])
    }

    fn may_meet(&self, ray: &Ray) -> bool {
        let [low, high] =
            [self.bounds[0] - 1e-3, self.bounds[1] + 1e-3].map(|at| (at - ray.origin) / ray.step);
        low.min(high).max_element().max(ray.start) <= low.max(high).min_element()
    }
}

/// An opening that leads from its front to its back.
pub struct Portal {
    pub quad: Quad,
    pub from: Space,
    pub to: Space,
}

/// The points `origin + step * ahead`. Surfaces count from `start` to `end`, and portals from `entry` on.
pub struct Ray {
    pub origin: DVec3,
    pub step: DVec3,
    pub space: Space,
    pub entry: f64,
    pub start: f64,
    pub end: f64,
}

impl Ray {
    /// How far ahead it meets a quad, and the shares of the quad's first and last edge at which it does.
    fn meet(&self, quad: &Quad, two_sided: bool) -> Option<(f64, f64, f64)> {
        let [corner, next, _, last] = quad.map(Vec3::as_dvec3);
        let (across, up, from_corner) = (next - corner, last - corner, self.origin - corner);
        let approach = -across.cross(up).dot(self.step);
        let [ahead, u, v] = [
            across.cross(up).dot(from_corner),
            -from_corner.cross(up).dot(self.step),
            -across.cross(from_corner).dot(self.step),
        ]
        .map(|volume| volume / approach);
        let is_within = (0.0..=1.0).contains(&u) && (0.0..=1.0).contains(&v);
        (is_within && (approach > 0.0 || two_sided)).then_some((ahead, u, v))
    }
}

/// What a ray sees.
#[derive(Debug)]
pub struct Sight {
    /// `None` where blended bodies are met in another order than that of their middles, since either may be drawn,
    /// or where one is optional.
    pub color: Option<DVec3>,
    /// How far ahead the nearest surface that writes depth is.
    pub ahead: f64,
    /// The index of the body that that surface's is joined to, of its own body, and of its triangle there.
    pub surface: Option<[usize; 3]>,
    /// How far that surface is from the next one along the ray, in front of it or behind.
    pub clearance: f64,
    /// The space that it ends in.
    pub space: Space,
    /// How many blended surfaces it passes.
    pub blends: usize,
}

#[derive(Default)]
pub struct Caster {
    pub bodies: Vec<Body>,
    pub portals: Vec<Portal>,
    /// The rooms that share their place with something else.
    pub odd: Vec<Space>,
}

impl Caster {
    /// An odd room is not where the outdoors says it is, so whether outdoor objects reach into it is open.
    /// `reach_odd_rooms` decides.
    pub fn cast(&self, ray: &Ray, reach_odd_rooms: bool) -> Sight {
        let bodies: Vec<_> = self.bodies.iter().enumerate().filter(|(_, body)| body.may_meet(ray)).collect();
        let (mut space, mut entry, mut blends) = (ray.space, ray.entry, Vec::new());
        loop {
            let exits = self.portals.iter().filter(|portal| portal.from == space);
            let exits = exits.filter_map(|portal| Some((ray.meet(&portal.quad, false)?.0, portal.to)));
            let exit = exits.filter(|(ahead, _)| *ahead > entry).min_by(|a, b| a.0.total_cmp(&b.0));
            let stretch = entry.max(ray.start)..exit.map_or(ray.end, |(ahead, _)| ahead.min(ray.end));
            let mut nearest = (f64::INFINITY, DVec3::ZERO, None);
            let mut aheads = Vec::new();
            for &(number, body) in bodies.iter().filter(|(_, body)| match body.seen {
                Seen::In(own) => own == space,
                Seen::Anywhere => reach_odd_rooms || !self.odd.contains(&space),
            }) {
                for (face, Face { quad, material, alphas }) in body.faces.iter().enumerate() {
                    let Some((ahead, u, v)) = ray.meet(quad, material.two_sided) else { continue };
                    let ([red, green, blue, alpha], [first, next, _, last]) =
                        (material.color.map(f64::from), alphas.map(f64::from));
                    let alpha = alpha * (first + u * (next - first) + v * (last - first)) / 255.0;
                    if !stretch.contains(&ahead)
                        || material.clip.is_some_and(|least| alpha.round() < least.into())
                    {
                        continue;
                    }
                    aheads.push(ahead);
                    let color = DVec3::new(red, green, blue);
                    if material.blend == Blend::Alpha || body.opacity < 1.0 {
                        blends.push((ahead, color, alpha / 255.0 * body.opacity, body));
                    } else if ahead < nearest.0 {
                        nearest = (
                            ahead,
                            color,
                            Some([body.joins.unwrap_or(number), number, 2 * face + usize::from(u < v)]),
                        );
                    }
                }
            }
            if let Some((ahead, next)) = exit.filter(|_| nearest.0.is_infinite()) {
                (space, entry) = (next, ahead);
                continue;
            }
            blends.retain(|blend| blend.0 < nearest.0);
            blends.sort_by(|a, b| b.0.total_cmp(&a.0));
            let is_in_order = blends.windows(2).all(|pair| {
                let (farther, nearer) = (pair[0].3.middle() - ray.origin, pair[1].3.middle() - ray.origin);
                pair[0].1 == pair[1].1
                    || (farther.length() > nearer.length() && (farther - nearer).dot(ray.step) > 0.0)
            });
            let is_sure = is_in_order && !blends.iter().any(|blend| blend.3.is_optional);
            let mut gaps: Vec<_> = aheads.iter().map(|ahead| (ahead - nearest.0).abs()).collect();
            gaps.sort_by(f64::total_cmp);
            let color = blends.iter().fold(nearest.1, |behind, blend| behind.lerp(blend.1, blend.2));
            return Sight {
                color: is_sure.then_some(color),
                surface: nearest.2,
                clearance: gaps.get(1).copied().unwrap_or(f64::INFINITY),
                ahead: nearest.0,
                space,
                blends: blends.len(),
            };
        }
    }
}
