//! The part table: all that is drawn, grouped into columns by who reads them.

use glam::{BVec3, Quat, Vec3};

use super::SphereLanes;
use super::draw_distance::DrawDistance;
use super::oriented_box::OrientedBox;
use super::rows::Rows;
use crate::assets::{Assets, MeshRef};
use crate::{
    Aabb, Billboard, BlockId, CellId, Mesh, ObjectIndex, PartId, Pose, Rules, Span, Sphere, Transform,
};

/// Bounds are grown by this share of the coordinates that go into a cone test. That is well over what 32-bit
/// rounding can move its result, so a verdict on the bound holds for the exact test.
pub(crate) const BOUND_SLACK: f32 = 64.0 * f32::EPSILON;

/// What sets a part apart from a static object's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartFlags(u8);

impl PartFlags {
    /// Its transform can change, so each frame that draws it carries its pose.
    pub const MOVING: Self = Self(1);
    /// It is the player's: drawn for every view that shows it, and always at level 0.
    pub const PLAYER: Self = Self(2);
    /// It is a particle, whose emitter shares its distance from 16 m and not 25.
    pub const PARTICLE: Self = Self(4);
    /// It is a cell's or a building's shell.
    pub const SHELL: Self = Self(8);
    /// It is a block's terrain.
    pub const TERRAIN: Self = Self(16);
    /// It moves, and the host has said that it hides things all the same.
    pub const OCCLUDER: Self = Self(32);

    /// The same with `flags` set or cleared.
    #[must_use]
    pub fn with(self, flags: Self, on: bool) -> Self {
        Self(if on { self.0 | flags.0 } else { self.0 & !flags.0 })
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }
}

impl std::ops::BitOr for PartFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a part's distance and level are taken from. Points are in the space of `block`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PartLod {
    /// Its object's origin.
    pub origin: Vec3,
    /// Its nearest mesh's sort centre, scaled and placed.
    pub sort_center: Vec3,
    /// Its scale along Z, which its distance is divided by for the ladder.
    pub scale_z: f32,
    /// The block that holds its object. A sky part is in the space of its anchor instead.
    pub block: BlockId,
    /// What kind of part it is.
    pub flags: PartFlags,
    /// Its mesh and ladder. `None` in a free row, and for terrain or a shell that is absent.
    pub mesh_ref: Option<MeshRef>,
}

/// Where a part is in its block, and how it shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Where its mesh's space sits in the block's.
    pub transform: Transform,
    /// Positive factors along its own axes.
    pub scale: Vec3,
    /// From 0, solid, to 1, hidden. Only a moving part has any.
    pub translucency: f32,
}

impl Placement {
    /// An unscaled, solid part.
    pub const fn rigid(transform: Transform) -> Self {
        Self { transform, scale: Vec3::ONE, translucency: 0.0 }
    }

    /// Its pose when it is drawn with `rotation`, in a frame where its block is at `offset`.
    #[inline]
    pub fn pose(&self, rotation: Quat, offset: Vec3) -> Pose {
        Pose::new(
            Transform { position: self.transform.position + offset, rotation }.to_affine(self.scale),
            1.0 - self.translucency,
        )
    }
}

/// What a mesh takes up at all its levels.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// In the mesh's space.
    bounds: Aabb,
    /// The axes that some level turns to the eye.
    turning: BVec3,
}

impl Extent {
    fn of(mesh: &Mesh) -> Self {
        if mesh.levels().is_empty() {
            return Self { bounds: mesh.bounds(), turning: BVec3::FALSE };
        }
        let levels = mesh.levels().iter().filter_map(|level| {
            let turning = match level.billboard {
                Billboard::None => BVec3::FALSE,
                Billboard::Facing => BVec3::TRUE,
                Billboard::AboutX => BVec3::new(false, true, true),
                Billboard::AboutY => BVec3::new(true, false, true),
                Billboard::AboutZ => BVec3::new(true, true, false),
            };
            Some(Self { bounds: level.mesh.as_ref()?.bounds(), turning })
        });
        levels
            .reduce(|a, b| Self { bounds: a.bounds.union(b.bounds), turning: a.turning | b.turning })
            .unwrap_or_default()
    }

    /// A box that holds the mesh at a scale, whichever way it turns.
    fn scaled(self, scale: Vec3) -> Aabb {
        let (min, max) = (self.bounds.min * scale, self.bounds.max * scale);
        if !self.turning.any() {
            return Aabb { min, max };
        }
        let radius = Vec3::splat(Vec3::select(self.turning, max.max(-min), Vec3::ZERO).length());
        Aabb { min: Vec3::select(self.turning, -radius, min), max: Vec3::select(self.turning, radius, max) }
    }
}

/// Columns by [`PartId`].
#[derive(Default)]
pub struct Parts {
    rows: Rows,
    /// The rules that objects are listed and bounded by.
    pub(super) rules: Rules,
    /// Read for every part that may be in view.
    pub lod: Vec<PartLod>,
    /// Read for parts at the edge of a view, and those that need a pose.
    pub placement: Vec<Placement>,
    /// Its object. Terrain, shells and sky parts have none.
    pub object: Vec<Option<ObjectIndex>>,
    /// The room that it belongs to: its object's home, the room that a particle is in, or the room whose shell it is.
    pub home: Vec<Option<CellId>>,
    /// What settles ties in distance: static parts by block id and index in the block, then moving ones by
    /// spawn number and index. The lesser is drawn first.
    pub rank: Vec<u64>,
    /// A sphere in its mesh's space that holds it at every level and heading.
    reach: Vec<Sphere>,
    extent: Vec<Extent>,
    /// At scale 1.
    draw_distance: Vec<DrawDistance>,
}

impl Parts {
    pub(super) fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Every [`PartId`] is below this.
    pub fn row_count(&self) -> usize {
        self.lod.len()
    }

    /// Reads a little of each part's rows. Nothing here waits for a read, so in a world that outgrows the cache the
    /// misses overlap, where culling would take them one by one.
    #[inline]
    pub(crate) fn prefetch(&self, parts: impl Iterator<Item = PartId>) {
        let read = |part: PartId| {
            self.lod[part.index()].scale_z.to_bits() ^ self.placement[part.index()].scale.z.to_bits()
        };
        std::hint::black_box(parts.map(read).fold(0, |all, bits| all ^ bits));
    }

    /// Takes `count` consecutive rows, ranked from `first_rank` up.
    pub(super) fn take(&mut self, count: usize, first_rank: u64) -> Span {
        let rows = self.rows.take(count);
        let len = self.rows.len();
        self.lod.resize(len, PartLod::default());
        self.placement.resize(len, Placement::rigid(Transform::IDENTITY));
        self.object.resize(len, None);
        self.home.resize(len, None);
        self.home[rows.range()].fill(None);
        self.extent.resize(len, Extent::default());
        self.rank.resize(len, 0);
        self.reach.resize(len, Sphere::default());
        self.draw_distance.resize(len, DrawDistance::ENDLESS);
        self.rank[rows.range()].iter_mut().zip(first_rank..).for_each(|(rank, next)| *rank = next);
        rows
    }

    /// Gives rows back, and releases their meshes.
    pub(super) fn give_back(&mut self, rows: Span, assets: &mut Assets) {
        for row in rows.range() {
            std::mem::take(&mut self.lod[row])
                .mesh_ref
                .into_iter()
                .for_each(|mesh_ref| assets.release(mesh_ref));
            self.object[row] = None;
        }
        self.rows.give_back(rows);
    }

    /// Gives a fresh row its mesh, which it retains.
    pub(super) fn set_mesh(&mut self, part: PartId, mesh: &Mesh, flags: PartFlags, assets: &mut Assets) {
        let lod = &mut self.lod[part.index()];
        (lod.mesh_ref, lod.flags) = (Some(assets.retain(mesh)), flags);
        self.reach[part.index()] = mesh.reach();
        self.extent[part.index()] = Extent::of(mesh);
        self.draw_distance[part.index()] = DrawDistance::of_ladder(mesh.levels());
    }

    /// The farthest that any of these parts draws.
    pub(super) fn draw_distance(&self, parts: impl Iterator<Item = PartId>) -> DrawDistance {
        let of_part = |part: PartId| match self.lod[part.index()] {
            PartLod { flags, .. } if flags.has(PartFlags::PLAYER) => DrawDistance::ENDLESS,
            PartLod { scale_z, .. } => self.draw_distance[part.index()].scaled(scale_z),
        };
        parts.map(of_part).fold(DrawDistance::default(), DrawDistance::farthest)
    }

    /// Puts a part somewhere in `block`, where its object's origin is `origin`.
    pub(super) fn place(
        &mut self,
        part: PartId,
        block: BlockId,
        origin: Vec3,
        placement: Placement,
        assets: &Assets,
    ) {
        let lod = &mut self.lod[part.index()];
        let sort_center = lod
            .mesh_ref
            .and_then(|mesh_ref| assets.mesh(mesh_ref.mesh))
            .map_or(Vec3::ZERO, Mesh::sort_center);
        let sort_center = placement.transform.apply(sort_center * placement.scale);
        *lod = PartLod { origin, sort_center, scale_z: placement.scale.z, block, ..*lod };
        self.placement[part.index()] = placement;
    }

    /// A box in its block's space that holds the part in a row at every level and heading.
    pub(super) fn oriented_box(&self, row: usize) -> OrientedBox {
        self.oriented_box_at(row, self.placement[row])
    }

    /// The same, if the part were at `placement`.
    pub(super) fn oriented_box_at(&self, row: usize, placement: Placement) -> OrientedBox {
        OrientedBox::new(self.extent[row].scaled(placement.scale), placement.transform)
    }

    /// What a list in `block` holds for a part. Under modern rules it holds the part at every level, scale and
    /// heading. Under retail rules it holds retail's drawing spheres, which can miss a part that is scaled unevenly.
    pub(crate) fn bound(&self, part: PartId, block: BlockId) -> Sphere {
        let Placement { transform, scale, translucency } = self.placement[part.index()];
        if translucency >= 1.0 {
            return SphereLanes::NOWHERE;
        }
        let Sphere { center, radius } = if self.rules == Rules::Retail || scale == Vec3::splat(scale.x) {
            self.reach[part.index()].placed(transform, scale)
        } else {
            self.stretched_sphere(part, scale).placed(transform, Vec3::ONE)
        };
        let offset = self.lod[part.index()].block.offset_from(block);
        let magnitude = (center.abs() + transform.position.abs() + offset.abs()).element_sum() + radius;
        Sphere { center: center + offset, radius: radius + magnitude * BOUND_SLACK }
    }

    /// The smaller of two spheres that hold a part at an uneven scale: that of its sphere, and that of its box.
    fn stretched_sphere(&self, part: PartId, scale: Vec3) -> Sphere {
        let (reach, bounds) = (self.reach[part.index()], self.extent[part.index()].scaled(scale));
        let of_sphere = Sphere { center: reach.center * scale, radius: reach.radius * scale.max_element() };
        let of_box = Sphere { center: bounds.center(), radius: bounds.max.distance(bounds.min) / 2.0 };
        if of_box.radius < of_sphere.radius { of_box } else { of_sphere }
    }
}
