//! Meshes: validated triangles in subsets, with their bounds and perhaps a degrade ladder.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use super::store::Shared;
use super::{Billboard, Blend, Level, Material, MaterialDesc, MeshDesc, SubsetDesc};
use crate::bvh::Bvh;
use crate::invalid::check_point;
use crate::occlusion::Clusters;
use crate::{Aabb, Invalid, Sphere, require};

const MAX_LEVELS: usize = 64;

/// A vertex as it is drawn. Its layout is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In the mesh's space, in metres.
    pub position: Vec3,
    /// Of unit length, in the mesh's space.
    pub normal: Vec3,
    /// Texture coordinates.
    pub uv: Vec2,
    /// sRGB with alpha. It multiplies the material's colour.
    pub color: [u8; 4],
    /// The share of each of its subset's [`layers`](Subset::layers), of 255.
    pub weights: [u8; 4],
}

/// One draw's worth of a [`Mesh`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subset {
    /// Its share of [`Mesh::indices`]. With a two-sided material the second half is the back faces.
    pub indices: Range<u32>,
    /// Indices into [`Mesh::materials`], mixed by [`Vertex::weights`]. They differ only in terrain.
    pub layers: [u16; 4],
}

/// What is known of a mesh that the host draws.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HostMesh {
    /// A box that holds all the host will draw, in the part's space.
    pub bounds: Aabb,
    /// The host's own name for it, handed back at its turn.
    pub tag: u64,
    /// Whether its turn waits in the alpha list, as a blended surface's does.
    pub blended: bool,
}

impl HostMesh {
    /// An opaque one within `bounds`.
    pub fn new(bounds: Aabb, tag: u64) -> Self {
        Self { bounds, tag, blended: false }
    }
}

/// What all ladders over the same triangles share.
#[derive(Default)]
pub(crate) struct Geometry {
    pub vertices: Vec<Vertex>,
    /// One for each vertex, or none.
    pub tangents: Vec<Vec4>,
    /// One for each vertex, or none.
    pub second_uvs: Vec<Vec2>,
    pub indices: Vec<u32>,
    pub subsets: Vec<Subset>,
    pub materials: Vec<Material>,
    pub bounds: Aabb,
    pub sphere: Sphere,
    pub sort_center: Vec3,
    pub host: Option<HostMesh>,
    /// What queries meet in place of a host-drawn mesh's box.
    pub host_triangles: Option<Mesh>,
    /// The positions that no triangle has, and that the box and the sphere still hold.
    pub unused: Vec<Vec3>,
    /// The triangles that searches find, each by its first row of `indices`.
    pub bvh: Bvh,
    pub clusters: Clusters,
    /// What its clusters name. It is empty if there are none.
    pub clustered_indices: Vec<u32>,
}

pub(super) fn flat_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).normalize_or(Vec3::Z)
}

impl Geometry {
    /// A subset's rows of `indices`, without the backs of two-sided triangles.
    fn fronts_of(&self, subset: &Subset) -> Range<u32> {
        let Range { start, end } = subset.indices;
        if self.materials[usize::from(subset.layers[0])].two_sided {
            start..start.midpoint(end)
        } else {
            start..end
        }
    }

    /// Appends a subset. `made` remembers the latest vertex made of each position, for sharing.
    fn push_subset(&mut self, desc: &MeshDesc, subset: &SubsetDesc, made: &mut [Option<u32>]) {
        let start = self.indices.len() as u32;
        let faces: &[f32] = if subset.material.two_sided { &[1.0, -1.0] } else { &[1.0] };
        for &facing in faces {
            for &[a, b, c] in subset.indices.as_chunks::<3>().0 {
                let corners = if facing > 0.0 { [a, b, c] } else { [a, c, b] }.map(|corner| corner as usize);
                let flat = flat_normal(corners.map(|corner| desc.positions[corner]));
                for corner in corners {
                    let normal =
                        desc.normals.get(corner).map_or(flat, |&normal| (normal * facing).normalize_or(flat));
                    let tangent = desc.tangents.get(corner).map(|&tangent| tangent * facing);
                    let shared = made[corner].filter(|&vertex| {
                        self.vertices[vertex as usize].normal == normal
                            && self.tangents.get(vertex as usize) == tangent.as_ref()
                    });
                    let vertex = shared.unwrap_or_else(|| {
                        self.tangents.extend(tangent);
                        self.second_uvs.extend(desc.second_uvs.get(corner));
                        self.vertices.push(Vertex {
                            position: desc.positions[corner],
                            normal,
                            uv: desc.uvs.get(corner).copied().unwrap_or_default(),
                            color: desc.colors.get(corner).copied().unwrap_or([255; 4]),
                            weights: [255, 0, 0, 0],
                        });
                        self.vertices.len() as u32 - 1
                    });
                    made[corner] = Some(vertex);
                    self.indices.push(vertex);
                }
            }
        }
        self.subsets.push(Subset {
            indices: start..self.indices.len() as u32,
            layers: [self.materials.len() as u16; 4],
        });
        self.materials.push(subset.material.clone());
    }
}

pub(super) struct Ladder {
    pub levels: Vec<Level>,
    reach: Sphere,
}

/// Triangles ready to draw, perhaps with a degrade ladder. Clones share the data, and a world holds one
/// copy however many parts use it.
#[derive(Clone)]
pub struct Mesh {
    pub(super) geometry: Arc<Geometry>,
    pub(super) ladder: Option<Arc<Ladder>>,
}

impl Mesh {
    /// The mesh that `desc` describes.
    ///
    /// # Errors
    /// If a number is not finite, an index is out of range, or the lists' lengths disagree.
    pub fn new(desc: &MeshDesc) -> Result<Self, Invalid> {
        desc.check()?;
        let positions = desc.positions.iter().copied();
        let mut geometry = Geometry {
            bounds: Aabb::around(positions.clone()),
            sphere: Sphere::around(positions),
            sort_center: desc.sort_center,
            ..Geometry::default()
        };
        let mut made = vec![None; desc.positions.len()];
        for subset in desc.subsets.iter().filter(|subset| !subset.indices.is_empty()) {
            geometry.push_subset(desc, subset, &mut made);
        }
        geometry.unused =
            desc.positions.iter().zip(made).filter(|(_, made)| made.is_none()).map(|(&at, _)| at).collect();
        geometry.build_bvh(geometry.subsets.iter().map(|subset| geometry.fronts_of(subset)).collect());
        Ok(Self::of_geometry(geometry).prepared_for_occlusion())
    }

    /// A mesh without triangles, which is culled and ordered like any other and which the host draws at its turn.
    ///
    /// # Errors
    /// If its box is not finite.
    pub fn host_drawn(host: HostMesh) -> Result<Self, Invalid> {
        Self::of_host(host, None)
    }

    /// A [host-drawn](Self::host_drawn) mesh that rays and spheres meet by the triangles of another, and not by its box.
    /// Those are never drawn, and hide nothing. The box is grown to hold them.
    ///
    /// # Errors
    /// If its box is not finite, or `triangles` is itself host-drawn.
    pub fn host_drawn_with_triangles(mut host: HostMesh, triangles: &Self) -> Result<Self, Invalid> {
        let triangles = triangles.nearest();
        require!(
            triangles.host().is_none(),
            "triangles",
            "are a host-drawn mesh, which has none; give one of `Mesh::new`"
        );
        host.bounds.corners().iter().try_for_each(|&corner| check_point(corner, "host mesh bounds"))?;
        host.bounds = Aabb::around(host.bounds.corners()).union(triangles.bounds());
        Self::of_host(host, Some(triangles.without_ladder()))
    }

    fn of_host(host: HostMesh, host_triangles: Option<Self>) -> Result<Self, Invalid> {
        let corners = host.bounds.corners();
        corners.iter().try_for_each(|&corner| check_point(corner, "host mesh bounds"))?;
        let blend = if host.blended { Blend::Alpha } else { Blend::Opaque };
        Ok(Self::of_geometry(Geometry {
            subsets: vec![Subset { indices: 0..0, layers: [0; 4] }],
            materials: vec![Material::new(MaterialDesc { blend, ..MaterialDesc::default() })],
            bounds: Aabb::around(corners),
            sphere: Sphere::around(corners.into_iter()),
            host: Some(host),
            host_triangles,
            unused: corners.into(),
            ..Geometry::default()
        })
        .prepared_for_occlusion())
    }

    pub(crate) fn of_geometry(geometry: Geometry) -> Self {
        Self { geometry: Arc::new(geometry), ladder: None }
    }

    /// This mesh with a degrade ladder, near to far, in place of any it had. The levels say what is drawn;
    /// a *marker*, which never draws, has a level with distances of 0 and then one without a mesh.
    ///
    /// # Errors
    /// If a distance is not finite, or there are more than 64 levels.
    pub fn with_ladder(&self, mut levels: Vec<Level>) -> Result<Self, Invalid> {
        require!(
            levels.len() <= MAX_LEVELS,
            "levels",
            "there are {}; keep at most {MAX_LEVELS}",
            levels.len()
        );
        for (number, level) in levels.iter_mut().enumerate() {
            let finite = Vec3::new(level.min, level.ideal, level.max).is_finite();
            require!(
                finite,
                format_args!("level {number}"),
                "has a distance that is not finite; the last level has no end anyway"
            );
            level.mesh = level.mesh.as_ref().map(Self::without_ladder);
        }
        let drawn =
            || levels.iter().filter_map(|level| Some((level.mesh.as_ref()?.sphere(), level.billboard)));
        // A billboard swings about its origin, so only a sphere centred there holds it whichever way it faces.
        let swings = drawn().any(|(_, billboard)| billboard != Billboard::None);
        let center = drawn().next().filter(|_| !swings).map_or(Vec3::ZERO, |(sphere, _)| sphere.center);
        let radius =
            drawn().map(|(sphere, _)| sphere.center.distance(center) + sphere.radius).fold(0.0, f32::max);
        let ladder =
            (!levels.is_empty()).then(|| Arc::new(Ladder { levels, reach: Sphere { center, radius } }));
        Ok(Self { geometry: Arc::clone(&self.geometry), ladder })
    }

    pub(super) fn without_ladder(&self) -> Self {
        Self { geometry: Arc::clone(&self.geometry), ladder: None }
    }

    /// Its degrade ladder; empty if it has none.
    pub fn levels(&self) -> &[Level] {
        self.ladder.as_ref().map_or(&[], |ladder| &ladder.levels)
    }

    /// The mesh of level 0, which gives a part its box and sort centre. Itself, if there is none.
    pub fn nearest(&self) -> &Self {
        self.levels().first().and_then(|level| level.mesh.as_ref()).unwrap_or(self)
    }

    /// A sphere that holds the drawing sphere of every level, however it is turned.
    pub(crate) fn reach(&self) -> Sphere {
        self.ladder.as_ref().map_or(self.sphere(), |ladder| ladder.reach)
    }

    /// The vertices that [`indices`](Self::indices) count in.
    pub fn vertices(&self) -> &[Vertex] {
        &self.geometry.vertices
    }

    /// The [tangent](MeshDesc::tangents) of each vertex, or none.
    pub fn tangents(&self) -> &[Vec4] {
        &self.geometry.tangents
    }

    /// The [second texture coordinates](MeshDesc::second_uvs) of each vertex, or none.
    pub fn second_uvs(&self) -> &[Vec2] {
        &self.geometry.second_uvs
    }

    /// Three a triangle, counter-clockwise from the front. Back faces are not drawn.
    pub fn indices(&self) -> &[u32] {
        &self.geometry.indices
    }

    /// Its subsets, which draw commands name by their place here.
    pub fn subsets(&self) -> &[Subset] {
        &self.geometry.subsets
    }

    /// The materials that its subsets name.
    pub fn materials(&self) -> &[Material] {
        &self.geometry.materials
    }

    /// Its triangles as they were described, without the backs of two-sided ones, each with its material.
    pub fn triangles(&self) -> impl Iterator<Item = ([Vec3; 3], &Material)> + Clone {
        self.fronts().flat_map(move |(indices, material)| {
            let position = move |index: u32| self.vertices()[index as usize].position;
            indices.as_chunks::<3>().0.iter().map(move |corners| (corners.map(position), material))
        })
    }

    /// Each subset's indices without the backs of two-sided triangles, and its material.
    pub(super) fn fronts(&self) -> impl Iterator<Item = (&[u32], &Material)> + Clone {
        self.subsets().iter().map(move |subset| {
            let Range { start, end } = self.geometry.fronts_of(subset);
            (&self.indices()[start as usize..end as usize], &self.materials()[usize::from(subset.layers[0])])
        })
    }

    /// The box of its positions.
    pub fn bounds(&self) -> Aabb {
        self.geometry.bounds
    }

    /// Its drawing sphere: centred on its box, and just holding its positions.
    pub fn sphere(&self) -> Sphere {
        self.geometry.sphere
    }

    /// The point in its space that viewer distance is measured to.
    pub fn sort_center(&self) -> Vec3 {
        self.geometry.sort_center
    }

    /// What is known of it, if the host draws it.
    pub fn host(&self) -> Option<HostMesh> {
        self.geometry.host
    }

    /// The mesh that rays and spheres meet in its place, if the host draws it and [gave one](Self::host_drawn_with_triangles).
    pub fn host_triangles(&self) -> Option<&Self> {
        self.geometry.host_triangles.as_ref()
    }

    /// Whether it has a clone.
    pub fn is_shared(&self) -> bool {
        self.ladder.as_ref().map_or(Arc::strong_count(&self.geometry), Arc::strong_count) > 1
    }

    /// The same for all clones, and no other mesh.
    // Hidden because only the writer of world files needs it.
    #[doc(hidden)]
    pub fn identity(&self) -> [usize; 2] {
        [self.address(), self.ladder.as_ref().map_or(0, Shared::address)]
    }

    /// The memory that its own vertices and indices take, in bytes.
    pub fn bytes(&self) -> usize {
        size_of_val(self.vertices())
            + size_of_val(self.tangents())
            + size_of_val(self.second_uvs())
            + size_of_val(self.indices())
    }
}

impl Shared for Mesh {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.geometry).addr()
    }
}

impl Shared for Arc<Ladder> {
    fn address(&self) -> usize {
        Arc::as_ptr(self).addr()
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({} triangles, {} levels)", self.indices().len() / 3, self.levels().len())
    }
}
