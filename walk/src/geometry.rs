//! Planes, spheres, boxes and rigid transforms.

use std::ops::{Mul, Range};

use glam::{Affine3A, BVec3, Mat3, Quat, Vec3};

/// Retail's `F_EPSILON`, in metres where it measures a distance.
pub const EPSILON: f32 = 0.0002;
/// How near a portal's plane and edges the eye must be to stand in it.
pub const STANDING_MARGIN: f32 = 4.0 * EPSILON;

/// The points where `normal · p + d = 0`. The normal points to the inside, or positive side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plane {
    /// Of unit length, unless the polygon it came from was degenerate.
    pub normal: Vec3,
    /// The signed distance of the origin from the plane, in metres.
    pub d: f32,
}

impl Plane {
    /// The plane of a polygon, facing the side from which it runs counter-clockwise. `None` if it has no area.
    // CPolygon::make_plane
    pub fn of_polygon(points: &[Vec3]) -> Option<Self> {
        let (&first, rest) = points.split_first()?;
        let area: Vec3 = rest.windows(2).map(|edge| (edge[0] - first).cross(edge[1] - first)).sum();
        let normal = area.try_normalize()?;
        Some(Self {
            normal,
            d: -points.iter().map(|&point| normal.dot(point)).sum::<f32>() / points.len() as f32,
        })
    }

    /// How far `point` is on the positive side, in metres.
    #[inline]
    pub fn distance(self, point: Vec3) -> f32 {
        self.normal.dot(point) + self.d
    }

    /// The same plane facing the other way.
    #[must_use]
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, d: -self.d }
    }
}

/// A side of a portal's plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// The side that the normal points to, from which the polygon runs counter-clockwise. Side 0 in files.
    #[default]
    Front,
    /// The other side. Side 1 in files.
    Back,
}

impl Side {
    /// The other side.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Self::Front => Self::Back,
            Self::Back => Self::Front,
        }
    }

    /// `plane`, facing this side of it.
    #[inline]
    pub fn of(self, plane: Plane) -> Plane {
        match self {
            Self::Front => plane,
            Self::Back => plane.flipped(),
        }
    }
}

/// Whether `point` is at most `margin` outside each edge of a convex polygon, measured along its plane.
pub fn within_edges(polygon: &[Vec3], normal: Vec3, point: Vec3, margin: f32) -> bool {
    edges(polygon).all(|(from, to)| normal.cross(to - from).normalize_or_zero().dot(point - from) >= -margin)
}

/// Each vertex of a polygon with the next.
pub fn edges<T: Copy>(polygon: &[T]) -> impl Iterator<Item = (T, T)> + '_ {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// The triangles of a convex polygon.
pub fn fan(polygon: &[Vec3]) -> impl Iterator<Item = [Vec3; 3]> + Clone + '_ {
    (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]])
}

/// A ball.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sphere {
    /// In metres, in the space of whatever holds the sphere.
    pub center: Vec3,
    /// In metres.
    pub radius: f32,
}

impl Sphere {
    /// The sphere centred on the points' box that just holds them.
    pub fn around(points: impl Iterator<Item = Vec3> + Clone) -> Self {
        let center = Aabb::around(points.clone()).center();
        Self { center, radius: points.map(|point| point.distance(center)).fold(0.0, f32::max) }
    }

    /// The smallest that holds a box.
    #[inline]
    pub(crate) fn around_box(bounds: Aabb) -> Self {
        Self { center: bounds.center(), radius: bounds.min.distance(bounds.max) / 2.0 }
    }

    /// The smallest box that holds it.
    #[inline]
    pub(crate) fn bounds(self) -> Aabb {
        Aabb { min: self.center - self.radius, max: self.center + self.radius }
    }

    /// The sphere of a scaled and placed part: centre and radius both take the largest scale factor.
    // Render::SetObjectScale
    #[inline]
    #[must_use]
    pub fn placed(self, transform: Transform, scale: Vec3) -> Self {
        let largest = scale.max_element();
        Self { center: transform.apply(self.center * largest), radius: self.radius * largest }
    }
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The least corner, in metres.
    pub min: Vec3,
    /// The greatest corner, in metres.
    pub max: Vec3,
}

impl Aabb {
    /// A box that holds nothing, and reaches no plane.
    pub(crate) const NOWHERE: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The smallest box that holds both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest box that holds the points; the origin if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let mut points = points.into_iter();
        let first = points.next().unwrap_or_default();
        points.fold(Self { min: first, max: first }, |hull, point| Self {
            min: hull.min.min(point),
            max: hull.max.max(point),
        })
    }

    /// The same box, moved.
    #[inline]
    #[must_use]
    pub fn moved(self, by: Vec3) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// Its middle.
    pub fn center(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// Its eight corners. Bits 0, 1 and 2 of a corner's index choose `max` over `min` for x, y and z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|i| {
            Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min)
        })
    }

    /// The smallest box that holds this one after `affine`.
    #[must_use]
    pub fn transformed(self, affine: Affine3A) -> Self {
        let center = affine.transform_point3(self.center());
        let half = affine.matrix3.abs() * ((self.max - self.min) * 0.5);
        Self { min: center - half, max: center + half }
    }

    /// Whether the boxes overlap or are at most `margin` apart along every axis.
    pub fn meets(self, other: Self, margin: f32) -> bool {
        (self.min - other.max).max(other.min - self.max).max_element() <= margin
    }

    /// How far its foremost corner is on the positive side of `plane`.
    #[inline]
    pub fn reach(self, plane: Plane) -> f32 {
        plane.distance(Vec3::select(plane.normal.cmpge(Vec3::ZERO), self.max, self.min))
    }
}

/// A rotation followed by a translation: where one space sits in another. Retail calls it a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transform {
    /// The inner space's origin, in metres.
    pub position: Vec3,
    /// A unit quaternion. Unturned, +X is right, +Y forward and +Z up.
    pub rotation: Quat,
}

impl Transform {
    /// No rotation and no translation.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// A translation alone.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }

    /// Takes a point from the inner space to the outer.
    #[inline]
    pub fn apply(self, point: Vec3) -> Vec3 {
        self.rotation * point + self.position
    }

    /// Takes a point from the outer space to the inner.
    #[inline]
    pub fn to_local(self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position)
    }

    /// The matrix that scales along the inner axes and then applies this transform.
    #[inline]
    pub fn to_affine(self, scale: Vec3) -> Affine3A {
        Affine3A::from_scale_rotation_translation(scale, self.rotation, self.position)
    }
}

impl Mul for Transform {
    type Output = Self;

    /// `inner`, then `self`.
    fn mul(self, inner: Self) -> Self {
        Self { position: self.apply(inner.position), rotation: self.rotation * inner.rotation }
    }
}

/// The rotation that turns +Y along `heading` with no roll. Straight up or down, +X stays east.
// Frame::set_vector_heading
pub fn aim(heading: Vec3) -> Quat {
    let forward = heading.normalize_or(Vec3::Y);
    let right = forward.cross(Vec3::Z).normalize_or(Vec3::X);
    Quat::from_mat3(&Mat3::from_cols(right, forward, right.cross(forward)))
}

/// A run of rows in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first row.
    pub start: u32,
    /// One past the last row.
    pub end: u32,
}

impl Span {
    /// The rows `start..end`.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Appends `rows` to `table`, and gives where they went.
    #[inline]
    pub fn append<T>(table: &mut Vec<T>, rows: impl IntoIterator<Item = T>) -> Self {
        let start = table.len();
        table.extend(rows);
        Self::new(start, table.len())
    }

    /// The rows, for slicing.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The rows' numbers.
    #[inline]
    pub fn rows(self) -> Range<u32> {
        self.start..self.end
    }

    /// How many rows.
    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}
