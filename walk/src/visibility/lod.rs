//! Levels of detail: which mesh stands for a part, and how it is turned.

use glam::{Affine3A, Vec3, Vec4};

use super::{Scene, Seen, SeenPart};
use crate::assets::MeshRef;
use crate::geometry::EPSILON;
use crate::tables::{PartFlags, PartLod};
use crate::{Billboard, MeshId, PartId, Settings, Sphere, Transform};

/// The way from the eye to a part.
#[derive(Clone, Copy)]
pub(crate) struct ViewVector {
    /// In metres.
    pub distance: f32,
    /// What a billboard turns to, of any length.
    pub toward: Vec3,
}

impl ViewVector {
    #[inline]
    pub fn along(toward: Vec3) -> Self {
        Self { distance: toward.length(), toward }
    }

    /// To a part's sort centre, or to its object's origin if that is far. `eye` is in the space of the part's block.
    // CPhysicsObj::UpdateViewerDistance
    #[inline]
    pub fn of_part(lod: &PartLod, eye: Vec3, multiplier: f32) -> Self {
        // Render::SetDegradeLevelInternal
        let far = match (lod.flags.has(PartFlags::PARTICLE), multiplier >= 0.0) {
            (false, true) => 25.0 + 25.0 * multiplier,
            (false, false) => 25.0 + 17.0 * multiplier,
            (true, true) => 16.0 + 9.0 * multiplier,
            (true, false) => 16.0 + 8.0 * multiplier,
        };
        let to_origin = lod.origin - eye;
        Self::along(if to_origin.truncate().length() >= far { to_origin } else { lod.sort_center - eye })
    }

    fn heading(self) -> Vec3 {
        let length = self.toward.length();
        if length <= EPSILON { Vec3::Z } else { self.toward / length }
    }
}

/// A part at its degrade level.
#[derive(Clone, Copy)]
pub(crate) struct SelectedLod {
    pub part: PartId,
    flags: PartFlags,
    pub level: usize,
    pub mesh: MeshId,
    billboard: Billboard,
    view_vector: ViewVector,
    /// Where the part's block is in the frame's space.
    offset: Vec3,
}

impl SelectedLod {
    /// The level that retail gives a part at the end of `view_vector`. `None` if that has no mesh.
    #[inline]
    pub fn new(
        scene: &Scene<'_>,
        part: PartId,
        lod: &PartLod,
        view_vector: ViewVector,
        offset: Vec3,
    ) -> Option<Self> {
        Self::at_distance(scene, part, lod, view_vector, offset, || view_vector.distance / lod.scale_z)
    }

    /// A part at its nearest level, whatever its ladder. `None` if it has no mesh.
    pub fn nearest(part: PartId, lod: &PartLod, offset: Vec3) -> Option<Self> {
        let (flags, view_vector) = (lod.flags, ViewVector::along(Vec3::ZERO));
        Some(Self {
            part,
            flags,
            level: 0,
            mesh: lod.mesh_ref?.mesh,
            billboard: Billboard::None,
            view_vector,
            offset,
        })
    }

    /// The level for `distance`, which is in metres over the part's scale, and is asked for only if there is a ladder.
    // GfxObjDegradeInfo::get_degrade
    #[inline(always)]
    pub fn at_distance(
        scene: &Scene<'_>,
        part: PartId,
        lod: &PartLod,
        view_vector: ViewVector,
        offset: Vec3,
        distance: impl FnOnce() -> f32,
    ) -> Option<Self> {
        let MeshRef { mesh, ladder } = lod.mesh_ref?;
        let nearest =
            Self { part, flags: lod.flags, level: 0, mesh, billboard: Billboard::None, view_vector, offset };
        let Some(ladder) = ladder else { return Some(nearest) };
        let levels = &scene.tables.assets.levels[ladder.index()];
        if lod.flags.has(PartFlags::PLAYER) {
            return Some(Self { mesh: levels[0].mesh?, ..nearest });
        }
        let Settings { degrades, degrade_distance, degrade_multiplier: multiplier, .. } =
            scene.tables.settings;
        let excess = (distance() - degrade_distance).max(0.0);
        // A bit for each of four levels that has not yet given way to the next.
        let holding = |[min, ideal, max]: [Vec4; 3]| {
            let limit = ideal + multiplier * if multiplier >= 0.0 { max - ideal } else { ideal - min };
            limit.cmpgt(Vec4::splat(excess)).bitmask() | u32::from(!degrades)
        };
        // Few ladders have more than four levels, so the first four are tested at once.
        let last = levels.len() - 1;
        let level = match holding(scene.tables.assets.first_limits[ladder.index()]) {
            0 if last > 4 => {
                (4..last).find(|&at| holding(levels[at].limits.map(Vec4::splat)) != 0).unwrap_or(last)
            }
            first => last.min(first.trailing_zeros() as usize),
        };
        Some(Self { level, mesh: levels[level].mesh?, billboard: levels[level].billboard, ..nearest })
    }

    /// Where it is drawn in its block, once a billboard has turned.
    #[inline]
    fn transform(&self, scene: &Scene<'_>) -> Transform {
        let transform = scene.tables.parts.placement[self.part.index()].transform;
        match self.billboard {
            Billboard::None => transform,
            billboard => Transform {
                rotation: billboard.turn(transform.rotation, self.view_vector.heading()),
                ..transform
            },
        }
    }

    pub fn is_billboard(&self) -> bool {
        self.billboard != Billboard::None
    }

    /// From its mesh's space to the frame's.
    #[inline]
    pub fn to_frame(self, scene: &Scene<'_>) -> Affine3A {
        let Transform { position, rotation } = self.transform(scene);
        Transform { position: position + self.offset, rotation }
            .to_affine(scene.tables.parts.placement[self.part.index()].scale)
    }

    /// Retail's drawing sphere, in the frame's space.
    #[inline]
    pub fn sphere(&self, scene: &Scene<'_>) -> Sphere {
        let scale = scene.tables.parts.placement[self.part.index()].scale;
        let sphere = scene.tables.assets.spheres[self.mesh.index()].placed(self.transform(scene), scale);
        Sphere { center: sphere.center + self.offset, ..sphere }
    }

    /// Its entry for the parts of `seen`, to which its pose is added if it needs one.
    #[inline]
    pub fn to_seen(self, scene: &Scene<'_>, seen: &mut Seen) -> SeenPart {
        let (parts, Self { part, mesh, flags, .. }) = (&scene.tables.parts, self);
        let (object, distance) = (parts.object[part.index()], self.view_vector.distance);
        let mut entry = SeenPart { part, mesh, object, pose: None, distance, flags, fading: false };
        if flags.has(PartFlags::MOVING) || self.billboard != Billboard::None {
            let placement = &parts.placement[part.index()];
            (entry.pose, entry.fading) = (Some(seen.poses.len() as u32), placement.translucency > 0.0);
            seen.poses.push(placement.pose(self.transform(scene).rotation, self.offset));
        }
        entry
    }
}
