//! The rays of one frame.

use glam::{Vec2, Vec3, vec2};

use super::expected::Expected;
use super::{Item, RayCheck};
use crate::rays::Ray;
use crate::tables::PartFlags;
use crate::{Blend, Draw, Material, Mesh, Op, PartId, Recording, Wrap};

/// Of two surfaces this near one another, in metres, the one that is drawn is the one in sight.
const COINCIDENT: f32 = 0.001;

/// A surface that a ray meets.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The object's part, shell or terrain.
    pub part: PartId,
    /// The subset of its mesh.
    pub subset: u16,
    /// That subset's material.
    pub material: &'a Material,
    /// In the space of the camera's block.
    pub point: Vec3,
    /// Whether the frame has a command that draws that subset of that part.
    pub is_drawn: bool,
}

impl Hit<'_> {
    /// Whether what is behind it shows through.
    pub fn is_translucent(&self) -> bool {
        is_translucent(self.material)
    }
}

pub(super) fn is_translucent(material: &Material) -> bool {
    material.translucent || (material.blend != Blend::Opaque && material.clip.is_none())
}

/// Rays from a frame's camera.
pub struct Sight<'a> {
    rays: &'a RayCheck<'a>,
    frame: &'a Recording,
    expected: Expected<'a>,
    /// By part and subset.
    draws: Vec<Draw>,
}

impl<'a> Sight<'a> {
    pub(super) fn new(rays: &'a RayCheck<'a>, frame: &'a Recording) -> Self {
        let draws = frame.commands.iter().filter_map(|command| match command.op() {
            Op::Draw(draw) => Some(draw),
            _ => None,
        });
        let mut draws: Vec<_> = draws.collect();
        draws.sort_by_key(|draw| (draw.part, draw.subset));
        Self { rays, frame, expected: Expected::new(rays.tables, frame), draws }
    }

    /// What shows at `pixel`, measured from the viewport's top left corner: any translucent surfaces from near
    /// to far, and then the solid one, unless the ray ends at a closed portal or meets nothing.
    pub fn hits(&self, pixel: Vec2) -> Vec<Hit<'a>> {
        let view = &self.frame.viewpoint;
        let (origin, along) = view.ray(view.pixel_to_ndc(pixel));
        self.hits_along(origin, along)
    }

    /// The same for any ray of the frame's space.
    fn hits_along(&self, origin: Vec3, along: Vec3) -> Vec<Hit<'a>> {
        let view = &self.frame.viewpoint;
        let from = origin + view.block.offset_from(self.rays.origin);
        let (mut ray, mut hits) = (Ray { from, along, start: view.near, end: view.far }, Vec::new());
        self.rays.items.search(&mut ray, |item, ray| match *item {
            Item::Part(part) => self.cast_at(part, origin, ray, &mut hits),
            Item::ClosedPortal(triangle) => ray.end = ray.meets(triangle).map_or(ray.end, |(t, _)| t),
            Item::Exit(_) => {}
        });
        hits.retain(|&(t, _)| t <= ray.end);
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        hits.into_iter().map(|(_, hit)| hit).collect()
    }

    /// What shows at `pixel` and is not in the frame. It counts only if the same is so a pixel away on every
    /// side, since the walk may drop openings that are narrower than two.
    pub fn omission(&self, pixel: Vec2) -> Option<Hit<'a>> {
        let omitted = |step: Vec2| self.hits(pixel + step).into_iter().find(|hit| !hit.is_drawn);
        let steps = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
        omitted(Vec2::ZERO).filter(|_| steps.into_iter().all(|step| omitted(step).is_some()))
    }

    /// Whether the omission at `pixel` is seen only through a crack: some ray that runs `margin` metres beside that
    /// pixel's has none.
    pub fn is_at_crack(&self, pixel: Vec2, margin: f32) -> bool {
        let (origin, along) = self.frame.viewpoint.ray(self.frame.viewpoint.pixel_to_ndc(pixel));
        let (right, up) = along.normalize().any_orthonormal_pair();
        let is_whole =
            |side: Vec3| self.hits_along(origin + side * margin, along).iter().all(|hit| hit.is_drawn);
        [right, up, -right, -up].into_iter().any(is_whole)
    }

    /// Whether a ray is in the rooms at `end`, by the last exit that it crossed. A cellar may stick out of the ground.
    fn is_indoors(&self, ray: &Ray, end: f32) -> bool {
        let mut last = (0.0, self.frame.root.is_none_or(|root| root.is_interior()));
        self.rays.items.search(&mut Ray { start: 0.0, end, ..*ray }, |item, ray| {
            if let Item::Exit(triangle) = *item
                && let Some((t, leaves)) = ray.crosses(triangle).filter(|&(t, _)| t > last.0)
            {
                last = (t, !leaves);
            }
        });
        last.1
    }

    fn draws_of(&self, part: PartId) -> &[Draw] {
        let rest = &self.draws[self.draws.partition_point(|draw| draw.part < part)..];
        &rest[..rest.iter().take_while(|draw| draw.part == part).count()]
    }

    /// Adds the ray's hits on a part, each with its distance, and ends the ray at a solid one. `origin` is the
    /// ray's, in the frame's space.
    fn cast_at(&self, part: PartId, origin: Vec3, ray: &mut Ray, hits: &mut Vec<(f32, Hit<'a>)>) {
        let (tables, view, draws) = (self.rays.tables, &self.frame.viewpoint, self.draws_of(part));
        let Some((id, frame)) = self.expected.mesh(part, draws.first().copied()) else {
            return;
        };
        let Some(mesh) = tables.assets.mesh(id) else { return };
        let is_terrain = tables.parts.lod[part.index()].flags.has(PartFlags::TERRAIN);
        let (inverse, along) = (frame.inverse(), ray.along);
        let mut local =
            Ray { from: inverse.transform_point3(origin), along: inverse.transform_vector3(along), ..*ray };
        self.rays.triangles(part, id, mesh).search(&mut local, |&(subset, corners), local| {
            let Some((t, weights)) =
                local.meets(corners.map(|corner| mesh.vertices()[corner as usize].position))
            else {
                return;
            };
            let point = origin + along * t;
            let material = &mesh.materials()[usize::from(mesh.subsets()[usize::from(subset)].layers[0])];
            let is_cut_away = view.clip_plane.is_some_and(|plane| plane.distance(point) < 0.0);
            // Land that passes through a room is not there for a ray that is in the rooms.
            let is_absent = is_cut_away
                || match is_terrain {
                    true => tables.interior_at(view.block, point).is_some() && self.is_indoors(ray, t),
                    false => is_clear(mesh, material, corners, weights),
                };
            if !is_absent {
                let is_drawn = draws.iter().any(|draw| draw.subset == subset);
                let t = if is_drawn { t } else { t + COINCIDENT };
                hits.push((t, Hit { part, subset, material, point, is_drawn }));
                local.end = if is_translucent(material) { local.end } else { t.min(local.end) };
            }
        });
        ray.end = local.end;
    }
}

/// Whether a point of a triangle is cut away by the alpha test, or blended with no alpha at all.
fn is_clear(mesh: &Mesh, material: &Material, corners: [u32; 3], weights: Vec3) -> bool {
    let least = material.clip.unwrap_or((material.blend == Blend::Alpha).into());
    let Some(image) = material.texture.as_ref().filter(|_| least > 0).map(|texture| &texture.levels()[0])
    else {
        return false;
    };
    let uv: Vec2 = (0..3).map(|corner| mesh.vertices()[corners[corner] as usize].uv * weights[corner]).sum();
    let [x, y] = [(0, image.width), (1, image.height)].map(|(axis, texels)| {
        let within = match material.wrap[axis] {
            Wrap::Clamp => uv[axis],
            Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
            _ => uv[axis].rem_euclid(1.0),
        };
        ((within * texels as f32) as u32).min(texels - 1)
    });
    image.rgba[((y * image.width + x) * 4 + 3) as usize] < least
}
