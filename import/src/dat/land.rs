//! A block's ground, and the scenery that is computed for it.

use std::array;
use std::sync::Arc;

use framewalk_walk::block::terrain::landcell_triangles;
use framewalk_walk::geometry::{aim, within_edges};
use framewalk_walk::invalid::{check_point, checked_transform};
use framewalk_walk::{
    BLOCK_SIZE, BlockDesc, BlockId, LANDCELL_SIZE, Landcell, ObjectDesc, Plane, TerrainDesc, Transform,
};
use glam::{IVec2, Quat, Vec2, Vec3, ivec2, vec2};

use super::cache::{Loaded, MaterialKey};
use super::library::BlockLoader;
use super::records::{BlockInfo, Ground, REGION_ID, Region, Scene, SceneObject};
use crate::files::FileError;

/// The terrain type of roads.
const ROAD: u32 = 32;
/// How far from a road's middle nothing grows, in metres.
const ROAD_MARGIN: f32 = 5.0;

impl BlockLoader<'_> {
    fn region(&self) -> Loaded<Arc<Region>> {
        self.caches.region.get((), || {
            let Some(region) = self.record::<Region>(REGION_ID)? else { return Ok(None) };
            let heights = region.heights.iter().try_for_each(|&z| check_point(Vec3::Z * z, "height table"));
            Ok(self.or_warn::<Region, _>(REGION_ID, heights).map(|()| Arc::new(region)))
        })
    }

    pub fn add_land(
        &self,
        block: &mut BlockDesc,
        ground: &Ground,
        info: &BlockInfo,
    ) -> Result<(), FileError> {
        let Some(region) = self.region()? else {
            // Retail's table holds this up to 400 m.
            let heights = ground.heights.map(|index| 2.0 * f32::from(index));
            block.terrain = Some(TerrainDesc::new(heights, self.material(MaterialKey::Placeholder)?));
            return Ok(());
        };
        let terrain = self.terrain(ground, &region)?;
        let built_on =
            info.buildings.iter().map(|building| Landcell::under(self.block, building.shell.frame.position));
        let land = SceneryGround {
            block: self.block,
            ground,
            heights: &terrain.heights,
            built_on: built_on.collect(),
        };
        for vertex in (0..9).flat_map(|x| (0..9).map(move |y| ivec2(x, y))) {
            self.add_scenery(block, &land, &region, vertex)?;
        }
        block.terrain = Some(terrain);
        Ok(())
    }

    fn terrain(&self, ground: &Ground, region: &Region) -> Result<TerrainDesc, FileError> {
        let texture = |kind: u32| region.textures.iter().find(|texture| texture.terrain_type == kind);
        let kinds: [u32; 81] = array::from_fn(|index| match ground.vertices[index] {
            vertex if vertex.is_road && texture(ROAD).is_some() => ROAD,
            vertex => vertex.terrain_type.into(),
        });
        let mut used = kinds.to_vec();
        used.sort_unstable();
        used.dedup();
        let key = |&kind: &u32| {
            texture(kind)
                .map_or(MaterialKey::Placeholder, |texture| MaterialKey::Ground(texture.surface_texture))
        };
        let materials = used.iter().map(|kind| self.material(key(kind))).collect::<Result<Vec<_>, _>>()?;
        let mut terrain = TerrainDesc::new(
            ground.heights.map(|index| region.heights[usize::from(index)]),
            Default::default(),
        );
        terrain.materials = materials;
        terrain.vertex_materials = kinds.map(|kind| used.partition_point(|&other| other < kind) as u8);
        // Blended textures share their coordinates, and neighbouring blocks must agree on them.
        let mut tilings: Vec<_> =
            region.textures.iter().map(|texture| texture.tiling.clamp(1, 64) as u16).collect();
        tilings.sort_unstable();
        terrain.texture_repeats = tilings.get(tilings.len() / 2).copied().unwrap_or(1);
        Ok(terrain)
    }

    // CLandBlock::get_land_scenes
    fn add_scenery(
        &self,
        block: &mut BlockDesc,
        land: &SceneryGround,
        region: &Region,
        vertex: IVec2,
    ) -> Result<(), FileError> {
        let (word, hashes) = (
            land.ground.vertices[(9 * vertex.x + vertex.y) as usize],
            VertexHashes::at(self.block.xy() * 8 + vertex),
        );
        let slots = region.terrain_types.get(usize::from(word.terrain_type));
        let scene_type = slots.and_then(|slots| slots.get(usize::from(word.scenery_slot)));
        let scenes = scene_type.and_then(|&scene_type| region.scene_types.get(scene_type as usize));
        let id =
            scenes.and_then(|scenes| scenes.get((fraction(hashes.pick()) * scenes.len() as f64) as usize));
        let Some(&id) = id.filter(|&&id| id != 0) else { return Ok(()) };
        let Some(scene) = self.cached_record(&self.caches.scenes, id)? else { return Ok(()) };
        for (number, object) in (0..).zip(&scene.0) {
            let roll = |salt: u32| fraction(hashes.roll(number + salt)) as f32;
            let is_chosen = roll(23_399) < object.frequency && !object.is_server_owned;
            let Some(frame) = is_chosen.then(|| land.place(object, vertex, hashes, roll)).flatten() else {
                continue;
            };
            let [least, greatest] = object.scale;
            let scale = if least == greatest { least } else { least * (greatest / least).powf(roll(32_593)) };
            let Some(frame) = self.or_warn::<Scene, _>(id, checked_transform(frame)) else { continue };
            let Some(placeable) = self.placeable(object.base.model, scale)? else { continue };
            let fits = placeable.footprint.iter().all(|sphere| {
                let center = frame.apply(sphere.center);
                [center.x, center.y]
                    .iter()
                    .all(|along| (sphere.radius..BLOCK_SIZE - sphere.radius).contains(along))
            });
            if fits {
                block.objects.push(ObjectDesc::new(placeable.model, frame, None));
            }
        }
        Ok(())
    }
}

/// Retail's hashes of a terrain vertex's global coordinates.
#[derive(Clone, Copy)]
struct VertexHashes {
    base: u32,
    product: u32,
}

impl VertexHashes {
    fn at(vertex: IVec2) -> Self {
        let [x, y] = vertex.as_uvec2().to_array();
        Self { base: y.wrapping_mul(0x6C1A_C587).wrapping_sub(x.wrapping_mul(0x421B_E3BD)), product: x * y }
    }

    fn pick(self) -> u32 {
        self.base.wrapping_add(self.product.wrapping_mul(0x2A7F_2B89)).wrapping_add(0x7F8C_DA01)
    }

    fn turn(self) -> u32 {
        self.base.wrapping_sub(self.product.wrapping_mul(0x6F7B_D965)).wrapping_sub(0x17FC_EDFD)
    }

    fn roll(self, salt: u32) -> u32 {
        self.base
            .wrapping_sub(salt.wrapping_mul(self.product.wrapping_mul(0x5111_BFEF).wrapping_add(0x7089_2FB7)))
    }
}

fn fraction(hash: u32) -> f64 {
    f64::from(hash) * 2.328_306_4e-10
}

/// The ground that scenery grows on.
struct SceneryGround<'a> {
    block: BlockId,
    ground: &'a Ground,
    heights: &'a [f32; 81],
    built_on: Vec<Landcell>,
}

impl SceneryGround<'_> {
    /// Where an object of a vertex's scene stands, unless the ground there refuses it.
    fn place(
        &self,
        object: &SceneObject,
        vertex: IVec2,
        hashes: VertexHashes,
        roll: impl Fn(u32) -> f32,
    ) -> Option<Transform> {
        let displaced = vec2(roll(45_773), roll(72_719)) * Vec2::from(object.displacement).max(Vec2::ZERO);
        let quarters = (fraction(hashes.turn()) * 4.0) as u32;
        let offset =
            (0..quarters).fold(object.base.frame.position.truncate() + displaced, |offset, _| offset.perp());
        let at = offset + vertex.as_vec2() * LANDCELL_SIZE;
        let square = (at / LANDCELL_SIZE).as_ivec2();
        let is_free = at.to_array().iter().all(|along| (0.0..BLOCK_SIZE).contains(along))
            && !self.is_road(square, at - square.as_vec2() * LANDCELL_SIZE)
            && !self.built_on.contains(&Landcell(self.block.xy() * 8 + square));
        let [first, second] = is_free.then(|| landcell_triangles(self.heights, self.block, square))?;
        let plane = Plane::of_polygon(if within_edges(&first, Vec3::Z, at.extend(0.0), 0.0) {
            &first
        } else {
            &second
        })?;
        let rotation = match object.max_degrees {
            _ if object.faces_uphill => aim(-plane.normal.with_z(0.0)),
            most if most > 0.0 => Quat::from_rotation_z(-(roll(63_127) * most).to_radians()),
            _ => object.base.frame.rotation,
        };
        let position = at.extend(-plane.distance(at.extend(0.0)) / plane.normal.z);
        (object.slope[0]..=object.slope[1])
            .contains(&plane.normal.z)
            .then_some(Transform { position, rotation })
    }

    /// Whether a point, measured from the south-west corner of a landcell, is on a road.
    // CLandBlock::on_road
    fn is_road(&self, square: IVec2, within: Vec2) -> bool {
        let steps = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];
        let paved = steps
            .map(|step| self.ground.vertices[(9 * (square + step).x + (square + step).y) as usize].is_road);
        let from = |corner: usize| (within - steps[corner].as_vec2() * LANDCELL_SIZE).abs();
        let mut corners = (0..4).filter(|&corner| paved[corner]);
        match paved {
            [true, true, true, true] => true,
            [true, false, true, false] => (within.x - within.y).abs() < ROAD_MARGIN,
            [false, true, false, true] => (within.x + within.y - LANDCELL_SIZE).abs() < ROAD_MARGIN,
            _ if corners.clone().count() == 1 => {
                corners.any(|corner| from(corner).element_sum() < ROAD_MARGIN)
            }
            // The edge from an even corner to the next runs along x.
            _ => corners.any(|corner| paved[(corner + 1) % 4] && from(corner)[1 - corner % 2] < ROAD_MARGIN),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hashes_are_the_worked_ones() {
        let hashes = VertexHashes::at(ivec2(1584, 1352));
        assert_eq!(
            [hashes.pick(), hashes.turn(), hashes.roll(23_399)],
            [0x0180_4309, 0x2C5F_2E0B, 0xBC41_0667]
        );
    }
}
