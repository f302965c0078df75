//! From placed meshes to static objects, which share a mesh wherever they can.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::{BLOCK_SIZE, BlockId, Invalid, Mesh, Model, ObjectDesc, ObjectId, Part, Transform};
use glam::{Affine3A, Mat3, Quat, Vec3};

use super::geometry::Geometry;
use super::level::Placed;
use super::map::{Map, in_block};
use super::meshes::Meshes;
use super::seams::{object_and_part, shared_origins};

/// A mesh that is wider than two of these, in metres, is cut into tiles.
const TILE: f32 = 2.0 * BLOCK_SIZE;
/// Scale factors that differ by less than this share are the same, after a chain of 32-bit products.
const ROUNDING: f32 = 1e-5;

/// Meshes, each with the point of the surface that its object stands at. That is its origin, unless it shares one.
type Pieces = Rc<[(Mesh, Vec3)]>;

/// Makes each mesh once for each way in which it is stretched.
pub struct ObjectMaker<'a, 'b> {
    meshes: &'b mut Meshes<'a>,
    widths: HashMap<*const Geometry, f32>,
    made: HashMap<(*const Geometry, [u32; 9]), Pieces>,
}

impl<'a, 'b> ObjectMaker<'a, 'b> {
    pub fn new(meshes: &'b mut Meshes<'a>) -> Self {
        Self { meshes, widths: HashMap::new(), made: HashMap::new() }
    }

    pub fn lay_out(&mut self, objects: &[Placed], map: &mut Map) -> Result<(), Invalid> {
        for (placed, shared) in objects.iter().zip(shared_origins(objects)) {
            for (block, object) in self.objects(placed, shared, map)? {
                let objects = &mut map.block(block).objects;
                objects.push(object);
                let index = objects.len() as u32 - 1;
                map.names.objects.insert(ObjectId::Static { block, index }, placed.name.clone());
            }
        }
        Ok(())
    }

    /// The objects of a placed mesh, each with its block. `shared` is the origin that it shares with others, if any.
    pub fn objects(
        &mut self,
        placed: &Placed,
        shared: Option<Vec3>,
        map: &Map,
    ) -> Result<Vec<(BlockId, ObjectDesc)>, Invalid> {
        let (Placed { name, geometry, affine, room, .. }, Self { meshes, widths, made }) = (placed, self);
        let (rotation, stretch) = factored(affine.matrix3.into());
        let width = *widths.entry(Rc::as_ptr(geometry)).or_insert_with(|| width(geometry));
        // A part's own scale is uniform here, since retail's drawing sphere is off centre under any other.
        let scale = Some(stretch.z_axis.z).filter(|&scale| {
            let is_uniform = stretch.abs_diff_eq(Mat3::IDENTITY * scale, scale * ROUNDING);
            is_uniform && scale > 0.0 && width.max(width * scale) <= 2.0 * TILE
        });
        let baked = if scale.is_some() { Mat3::IDENTITY } else { stretch };
        let scale = scale.unwrap_or(1.0);
        let own_space = |point: Vec3| rotation.conjugate() * (point - Vec3::from(affine.translation)) / scale;
        let key = (Rc::as_ptr(geometry), baked.to_cols_array().map(f32::to_bits));
        let pieces = match made.get(&key) {
            Some(pieces) => Rc::clone(pieces),
            None => {
                let pieces = pieces(geometry, baked, shared.map(own_space), meshes)
                    .map_err(|fault| fault.within(format_args!("node {name:?}")))?;
                // A mesh that is made round a shared origin suits no other place.
                if shared.is_some() { pieces } else { Rc::clone(made.entry(key).or_insert(pieces)) }
            }
        };

        let mut objects = Vec::new();
        for (mesh, middle) in pieces.iter() {
            meshes.spend(mesh.subsets().len())?;
            let point = Vec3::from(affine.translation) + rotation * (*middle * scale);
            let block = map.home(*room, point);
            let position = in_block(point, block);
            let [object, part] = match shared {
                Some(origin) => object_and_part(position, in_block(origin, block), rotation),
                None => [Transform { position, rotation }, Transform::IDENTITY],
            };
            let model =
                Model::from(Part::new(mesh.clone()).with_transform(part).with_scale(Vec3::splat(scale)));
            let cell = room.map(|room| map.cells[room].number());
            objects.push((block, ObjectDesc::new(model, object, cell)));
        }
        Ok(objects)
    }
}

fn width(geometry: &Geometry) -> f32 {
    let bounds = geometry.bounds();
    bounds.min.distance(bounds.max)
}

/// A rotation, and what comes before it: a scale along the axes if that is all, else the whole matrix.
fn factored(matrix: Mat3) -> (Quat, Mat3) {
    let mut scale = Vec3::from([0, 1, 2].map(|axis| matrix.col(axis).length()));
    scale.x = scale.x.copysign(matrix.determinant());
    let turn = matrix * Mat3::from_diagonal(scale.recip());
    match (turn.transpose() * turn).abs_diff_eq(Mat3::IDENTITY, ROUNDING) {
        true => (Quat::from_mat3(&turn).normalize(), Mat3::from_diagonal(scale)),
        false => (Quat::IDENTITY, matrix),
    }
}

/// `origin` is the one that they share with other meshes, if any.
fn pieces(
    geometry: &Geometry,
    baked: Mat3,
    origin: Option<Vec3>,
    meshes: &mut Meshes<'_>,
) -> Result<Pieces, Invalid> {
    meshes.spend(if baked == Mat3::IDENTITY { 0 } else { geometry.size() })?;
    let geometry = geometry.clone().transformed(Affine3A::from_mat3(baked));
    if width(&geometry) <= 2.0 * TILE {
        let middle = geometry.bounds().center();
        return Ok([(geometry.to_mesh(origin.unwrap_or(middle))?, middle)].into());
    }
    let piece = |tile: Geometry| {
        let middle = tile.bounds().center().round();
        Ok((tile.to_mesh(origin.unwrap_or(middle))?, middle))
    };
    geometry.tiles(TILE, |size| meshes.spend(size))?.into_iter().map(piece).collect()
}
