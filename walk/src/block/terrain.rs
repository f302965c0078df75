//! A block's ground at every detail, as one mesh with a subset for each terrain cell.
//!
//! The detail that a block is drawn at depends on the focus, and a walk cannot change the tables. So the
//! mesh holds every [`Detail`] that a block can have, and the walk picks among its subsets.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, ivec2};

use super::TerrainDesc;
use super::whole_terrain::{CutLand, push_whole};
use crate::assets::Geometry;
use crate::invalid::check_point;
use crate::occlusion::Clusters;
use crate::{Aabb, BlockId, Invalid, LANDCELL_SIZE, Mesh, Sphere, Subset, Vertex, require};

/// How far below its heights the ground is drawn, so that floors at ground level win (`zFightTerrainAdjust`).
pub const SINK: f32 = 0.01;

/// How finely a block's ground is drawn. A `facing` is the block's place on its ring: its x is 1 on the
/// east side and -1 on the west, its y likewise for north and south, and a corner has both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// 8 cells a side.
    Full,
    /// 4 cells a side, stitched on its outer edges and, unless it is a corner, its inner edge.
    Half {
        /// Its place on its ring.
        facing: IVec2,
    },
    /// 2 cells a side, stitched on its outer edges.
    Quarter {
        /// Its place on its ring, or zero for no stitching.
        facing: IVec2,
    },
    /// One cell.
    Single,
}

impl Detail {
    /// The detail of the block that is `from_center` blocks from the window's centre.
    // LScape::get_block_orient
    #[inline]
    pub fn of_slot(from_center: IVec2, detail_radius: u8) -> Self {
        let ring = from_center.abs().max_element();
        let facing =
            || IVec2::select(from_center.abs().cmpeq(IVec2::splat(ring)), from_center.signum(), IVec2::ZERO);
        match ring - i32::from(detail_radius) {
            ..=0 => Self::Full,
            1 => Self::Half { facing: facing() },
            2 => Self::Quarter { facing: IVec2::ZERO },
            3 => Self::Quarter { facing: facing() },
            _ => Self::Single,
        }
    }

    /// Cells a side.
    #[inline]
    pub fn side(self) -> u8 {
        match self {
            Self::Full => 8,
            Self::Half { .. } => 4,
            Self::Quarter { .. } => 2,
            Self::Single => 1,
        }
    }

    /// The subset of cell 0. Cell (x, y) follows `side * x + y` later.
    #[inline]
    pub fn first_subset(self) -> u16 {
        let variant = |facing: IVec2| (3 * facing.x + facing.y + 4) as u16;
        match self {
            Self::Full => 0,
            Self::Half { facing } => 64 + 16 * variant(facing),
            Self::Quarter { facing } => 64 + 9 * 16 + 4 * variant(facing),
            Self::Single => 64 + 9 * 16 + 9 * 4,
        }
    }

    /// Every detail, in the order of their subsets.
    fn all() -> impl Iterator<Item = Self> {
        let facings = (-1..=1).flat_map(|x| (-1..=1).map(move |y| ivec2(x, y)));
        let halves = facings.clone().map(|facing| Self::Half { facing });
        [Self::Full]
            .into_iter()
            .chain(halves)
            .chain(facings.map(|facing| Self::Quarter { facing }))
            .chain([Self::Single])
    }

    /// The height of the vertex `at` on the 9 by 9 grid, which must be one that this detail has.
    // CLandBlockStruct::TransAdjust
    fn height(self, heights: &[f32; 81], at: IVec2) -> f32 {
        let stored = |at: IVec2| heights[(9 * at.x + at.y) as usize];
        let (Self::Half { facing } | Self::Quarter { facing }) = self else { return stored(at) };
        let step = 8 / i32::from(self.side());
        for (across, along) in [(0, IVec2::Y), (1, IVec2::X)] {
            if facing[across] == 0 || at.dot(along) / step % 2 == 0 {
                continue;
            }
            let neighbour = |steps: i32| stored(at + along * steps);
            let outer = 4 + 4 * facing[across];
            if at[across] == outer {
                return (neighbour(-step) + neighbour(step)) / 2.0;
            }
            if at[across] == 8 - outer && step == 2 && facing.dot(along) == 0 {
                return stored(at)
                    .min(2.0 * neighbour(-1) - neighbour(-2))
                    .min(2.0 * neighbour(1) - neighbour(2));
            }
        }
        stored(at)
    }
}

/// Whether cell `at` of `block` is cut from south-west to north-east. `at` is not scaled by the detail.
// CLandBlockStruct::ConstructPolygons
pub fn is_cut_sw_to_ne(block: BlockId, at: IVec2) -> bool {
    diagonal_hash(block, at) >> 31 == 1
}

fn diagonal_hash(block: BlockId, at: IVec2) -> u32 {
    let (a, b) = (block.xy() * 8 + at).as_uvec2().into();
    let hash = b.wrapping_mul(a.wrapping_mul(214_614_067).wrapping_add(1_813_693_831));
    hash.wrapping_sub(a.wrapping_mul(1_109_124_029)).wrapping_sub(1_369_149_221)
}

/// The two triangles of cell `at`, as steps from its south-west corner.
pub(super) fn triangle_steps(block: BlockId, at: IVec2) -> [[IVec2; 3]; 2] {
    let [sw, se, ne, nw] = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];
    if is_cut_sw_to_ne(block, at) { [[sw, se, ne], [sw, ne, nw]] } else { [[sw, se, nw], [ne, nw, se]] }
}

/// A block's ground.
#[derive(Clone, Debug)]
pub struct Terrain {
    /// What it was built from.
    pub desc: TerrainDesc,
    /// Every detail of it, [`SINK`] low.
    pub mesh: Mesh,
    /// The subsets that draw the whole block at full detail in the fewest draws, for modern rules. They lack the
    /// land that lies inside rooms of the outdoors' zone, and are what searches of the mesh find.
    pub whole: Range<u16>,
    /// Whether `whole` lacks any land.
    pub is_cut: bool,
    /// The least of its heights.
    pub lowest: f32,
    /// The greatest of its heights.
    pub highest: f32,
}

impl Terrain {
    pub(super) fn check(desc: &TerrainDesc) -> Result<(), Invalid> {
        for (index, (&height, &material)) in desc.heights.iter().zip(&desc.vertex_materials).enumerate() {
            check_point(Vec3::Z * height, format_args!("height {index}"))?;
            let count = desc.materials.len();
            require!(
                usize::from(material) < count,
                format_args!("terrain vertex {index}"),
                "names material {material} of {count}; materials count from 0"
            );
        }
        Ok(())
    }

    /// The ground of a description that has passed [`check`](Self::check).
    pub(super) fn build(desc: TerrainDesc, block: BlockId, cut: &CutLand) -> Self {
        let mut geometry = Geometry { materials: desc.materials.clone(), ..Geometry::default() };
        for detail in Detail::all() {
            push_detail(&mut geometry, &desc, block, detail);
        }
        let positions = geometry.vertices.iter().map(|vertex| vertex.position);
        (geometry.bounds, geometry.sphere) = (Aabb::around(positions.clone()), Sphere::around(positions));
        let whole = push_whole(&mut geometry, &desc, block, cut);
        let lowest = desc.heights.into_iter().fold(f32::INFINITY, f32::min);
        let highest = desc.heights.into_iter().fold(f32::NEG_INFINITY, f32::max);
        let mesh = Mesh::of_geometry(geometry);
        let clusters = Clusters::of_ground(&mesh, whole.clone());
        Self {
            desc,
            mesh: mesh.with_clusters(clusters, Vec::new()),
            whole,
            is_cut: !cut.is_empty(),
            lowest,
            highest,
        }
    }

    /// The two triangles of a landcell of `block`, at their true heights and facing up.
    pub fn triangles(&self, block: BlockId, square: IVec2) -> [[Vec3; 3]; 2] {
        landcell_triangles(&self.desc.heights, block, square)
    }
}

/// The two triangles of a landcell of `block`, facing up, where the ground has these heights.
pub fn landcell_triangles(heights: &[f32; 81], block: BlockId, square: IVec2) -> [[Vec3; 3]; 2] {
    let corner = |at: IVec2| (at.as_vec2() * LANDCELL_SIZE).extend(Detail::Full.height(heights, at));
    triangle_steps(block, square).map(|steps| steps.map(|step| corner(square + step)))
}

pub(super) fn grid(side: i32) -> impl Iterator<Item = IVec2> {
    (0..side).flat_map(move |x| (0..side).map(move |y| ivec2(x, y)))
}

/// Every cell has one corner of each parity, so a vertex's parity can name its layer in all its cells.
fn layer_of(vertex: IVec2) -> usize {
    (vertex.x % 2 * 2 + vertex.y % 2) as usize
}

// CLandBlockStruct::ConstructVertices
fn push_detail(geometry: &mut Geometry, desc: &TerrainDesc, block: BlockId, detail: Detail) {
    let side = i32::from(detail.side());
    let first = geometry.vertices.len();
    let vertex_index = |vertex: IVec2| first + ((side + 1) * vertex.x + vertex.y) as usize;
    geometry.vertices.extend(grid(side + 1).map(|vertex| {
        let at = vertex * (8 / side);
        Vertex {
            position: (at.as_vec2() * LANDCELL_SIZE).extend(detail.height(&desc.heights, at) - SINK),
            normal: Vec3::ZERO,
            uv: Vec2::new(at.x as f32, (8 - at.y) as f32) * f32::from(desc.texture_repeats),
            color: [255; 4],
            weights: std::array::from_fn(|layer| if layer == layer_of(vertex) { 255 } else { 0 }),
        }
    }));
    for cell in grid(side) {
        let start = geometry.indices.len() as u32;
        for triangle in triangle_steps(block, cell) {
            let corners = triangle.map(|step| vertex_index(cell + step));
            let [a, b, c] = corners.map(|corner| geometry.vertices[corner].position);
            // CLandBlockStruct::calc_lighting
            let normal = (b - a).cross(c - a).normalize();
            corners.into_iter().for_each(|corner| geometry.vertices[corner].normal += normal);
            geometry.indices.extend(corners.map(|corner| corner as u32));
        }
        let mut layers = [0; 4];
        for vertex in grid(2).map(|step| cell + step) {
            let at = vertex * (8 / side);
            layers[layer_of(vertex)] = desc.vertex_materials[(9 * at.x + at.y) as usize].into();
        }
        geometry.subsets.push(Subset { indices: start..start + 6, layers });
    }
    geometry.vertices[first..].iter_mut().for_each(|vertex| vertex.normal = vertex.normal.normalize());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Material;

    #[test]
    fn diagonals_of_a9b4() {
        let column = |x| {
            (0..8)
                .map(|y| if is_cut_sw_to_ne(BlockId::new(0xA9, 0xB4), ivec2(x, y)) { '1' } else { '0' })
                .collect::<String>()
        };
        assert_eq!([0, 1, 2, 3].map(column), ["11111111", "00111111", "00000111", "11000011"]);
        let hash = |x| diagonal_hash(BlockId::new(0xA9, 0xB4), ivec2(x, 0));
        assert_eq!([0, 1].map(hash), [0xC15B_D913, 0x73B9_1436]);
    }

    #[test]
    fn ring_two_stitches_its_outer_and_inner_edges() {
        let edge = [0.0, 2.0, 8.0, 10.0, 10.0, 12.0, 20.0, 14.0, 12.0];
        let heights = std::array::from_fn(|index| edge[index % 9]);
        let along =
            |from_center, x| [2, 6].map(|y| Detail::of_slot(from_center, 1).height(&heights, ivec2(x, y)));
        assert_eq!(along(ivec2(2, 1), 8), [5.0, 11.0], "outer");
        assert_eq!(along(ivec2(2, 1), 0), [4.0, 14.0], "inner");
        assert_eq!(along(ivec2(-2, 0), 8), [4.0, 14.0], "inner, in the west");
        assert_eq!(along(ivec2(2, 1), 4), [8.0, 20.0], "the middle");
        assert_eq!(along(ivec2(2, 2), 0), [8.0, 20.0], "a corner has no inner edge");
    }

    /// Seen from the centre, a gap shows wherever the farther block's edge is above the nearer one's.
    #[test]
    fn no_ring_rises_above_the_edge_of_the_ring_within() {
        let mut rng = fastrand::Rng::with_seed(4);
        for ring in 1..6 {
            let edge: [f32; 9] = std::array::from_fn(|_| f32::from(rng.u8(..)));
            let heights = std::array::from_fn(|index| edge[index % 9]);
            let profile = |ring: i32, x: i32, y: i32| {
                let detail = Detail::of_slot(ivec2(ring, 0), 1);
                let step = 8 / i32::from(detail.side());
                let [from, to] = [y / step * step, (y / step * step + step).min(8)]
                    .map(|y| detail.height(&heights, ivec2(x, y)));
                from + (to - from) * (y % step) as f32 / step as f32
            };
            for y in 0..=8 {
                let (near, far) = (profile(ring, 8, y), profile(ring + 1, 0, y));
                assert!(
                    if ring == 1 { far <= near } else { far == near },
                    "ring {ring}, vertex {y}: {near} and {far}"
                );
            }
        }
    }

    #[test]
    fn each_detail_finds_its_own_cells_in_the_mesh() {
        let terrain = Terrain::build(
            TerrainDesc::new([3.0; 81], Material::default()),
            BlockId::new(1, 1),
            &CutLand::new(),
        );
        for detail in Detail::all() {
            let side = u16::from(detail.side());
            let last = &terrain.mesh.subsets()[usize::from(detail.first_subset() + side * side - 1)];
            let corners = last.indices.clone().map(|index| {
                terrain.mesh.vertices()[terrain.mesh.indices()[index as usize] as usize].position
            });
            let low = 192.0 - 192.0 / f32::from(side);
            assert_eq!(
                Aabb::around(corners),
                Aabb { min: Vec3::new(low, low, 2.99), max: Vec3::new(192.0, 192.0, 2.99) }
            );
        }
    }
}
