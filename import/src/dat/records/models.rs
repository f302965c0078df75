//! The records that give things their shape.

use framewalk_walk::{Falloff, PointLight, Sphere, Transform};
use glam::Vec3;

use super::geometry::TreeKind;
use super::{Parsed, Polygon, Reader, Record, Tree, Vertex};

/// The key of the placement that a static object stands in.
const RESTING: u32 = 0x65;

/// The shapes of rooms.
pub struct Environment(pub Vec<CellStruct>);

pub struct CellStruct {
    pub key: u32,
    pub vertices: Vec<Vertex>,
    pub polygons: Vec<Polygon>,
    /// The ids of the polygons that are portals.
    pub portals: Vec<u16>,
    pub cell_tree: Tree,
    pub physics_polygon_count: u32,
    pub physics_tree: Tree,
    pub drawing_tree: Option<Tree>,
}

impl Record for Environment {
    const NAME: &str = "Environment";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.list(cell_struct).map(Self)
    }
}

fn cell_struct(reader: &mut Reader) -> Parsed<CellStruct> {
    let (key, drawn, physics_polygon_count, portals) =
        (reader.u32()?, reader.u32()?, reader.u32()?, reader.u32()?);
    let (vertices, polygons) = (Vertex::read_all(reader)?, reader.several(drawn, Polygon::read)?);
    let portals = reader.several(portals, Reader::u16)?;
    reader.align()?;
    let cell_tree = Tree::read(reader, TreeKind::Cell)?;
    reader.several(physics_polygon_count, Polygon::read)?;
    let (physics_tree, is_drawn) = (Tree::read(reader, TreeKind::Physics)?, reader.u32()? != 0);
    let drawing_tree = reader.optional(is_drawn, |reader| Tree::read(reader, TreeKind::Drawing))?;
    reader.align()?;
    Ok(CellStruct {
        key,
        vertices,
        polygons,
        portals,
        cell_tree,
        physics_polygon_count,
        physics_tree,
        drawing_tree,
    })
}

/// A mesh.
pub struct GfxObj {
    pub flags: u32,
    pub surfaces: Vec<u32>,
    pub vertices: Vec<Vertex>,
    pub physics_tree: Option<Tree>,
    pub sort_center: Vec3,
    pub polygons: Vec<Polygon>,
    pub drawing_tree: Tree,
    pub degrades: Option<u32>,
}

impl Record for GfxObj {
    const NAME: &str = "GfxObj";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (flags, count) = (reader.u32()?, reader.packed_count()?);
        let (surfaces, vertices) = (reader.several(count, Reader::u32)?, Vertex::read_all(reader)?);
        let polygons_and_tree = |reader: &mut Reader, kind| {
            let count = reader.packed_count()?;
            Ok((reader.several(count, Polygon::read)?, Tree::read(reader, kind)?))
        };
        let physics =
            reader.optional(flags & 1 != 0, |reader| polygons_and_tree(reader, TreeKind::Physics))?;
        let sort_center = reader.vec3()?;
        let drawing =
            reader.optional(flags & 2 != 0, |reader| polygons_and_tree(reader, TreeKind::Drawing))?;
        let degrades = reader.optional(flags & 8 != 0, Reader::u32)?.filter(|&id| id != 0);
        let ((polygons, drawing_tree), physics_tree) =
            (drawing.unwrap_or_default(), physics.map(|(_, tree)| tree));
        Ok(Self { flags, surfaces, vertices, physics_tree, sort_center, polygons, drawing_tree, degrades })
    }
}

/// A model of several GfxObjs.
pub struct Setup {
    pub flags: u32,
    pub parts: Vec<u32>,
    /// By part. It may be empty.
    pub scales: Vec<Vec3>,
    /// By part, at rest, in the object's space. It may be empty.
    pub frames: Vec<Transform>,
    /// Each cylinder's base and radius.
    pub cylinders: Vec<Sphere>,
    pub has_spheres: bool,
    pub sorting_sphere: Sphere,
    pub lights: Vec<PointLight>,
}

impl Record for Setup {
    const NAME: &str = "Setup";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (flags, parts) = (reader.u32()?, reader.list(Reader::u32)?);
        let count = parts.len() as u32;
        reader.optional(flags & 1 != 0, |reader| reader.several(count, Reader::u32))?;
        let scales = reader.several(if flags & 2 != 0 { count } else { 0 }, Reader::vec3)?;
        reader.skip_list(36)?;
        reader.skip_list(36)?;
        let placements = reader.list(|reader| {
            match (reader.u32()?, reader.several(count, Reader::frame)?, reader.u32()?) {
                (key, frames, 0) => Ok((key, frames)),
                (key, ..) => {
                    Err(format!("has animation hooks in placement {key:#X}, which are not supported"))
                }
            }
        })?;
        let placement = |wanted| placements.iter().find(|&&(key, _)| key == wanted);
        let resting = placement(RESTING).or(placement(0)).or(placements.first());
        let frames = resting.map(|(_, frames)| frames.clone()).unwrap_or_default();
        let cylinders =
            reader.list(|reader| reader.sphere().and_then(|base| reader.skip(4).map(|()| base)))?;
        let has_spheres = !reader.list(Reader::sphere)?.is_empty();
        reader.skip(16)?;
        let (sorting_sphere, _selection) = (reader.sphere()?, reader.sphere()?);
        let lights = reader.list(light)?;
        reader.skip(20)?;
        Ok(Self { flags, parts, scales, frames, cylinders, has_spheres, sorting_sphere, lights })
    }
}

/// A fixed lamp reaches this many times the distance that its record gives.
const RANGE_PER_FALLOFF: f32 = 1.3;

fn light(reader: &mut Reader) -> Parsed<PointLight> {
    let (_key, frame, [red, green, blue, _]) = (reader.u32()?, reader.frame()?, reader.argb()?);
    let (intensity, falloff, _cone) = (reader.f32()?, reader.f32()?, reader.f32()?);
    let color = Vec3::from([red, green, blue].map(f32::from)) / 255.0;
    let mut light = PointLight::new(frame.position, color, falloff * RANGE_PER_FALLOFF);
    (light.intensity, light.falloff) = (intensity, Falloff::Wrapped);
    Ok(light)
}

/// A degrade ladder, nearest first.
pub struct Degrades(pub Vec<Degrade>);

pub struct Degrade {
    /// 0 draws nothing.
    pub gfx_obj: u32,
    pub mode: u32,
    pub distances: [f32; 3],
}

impl Record for Degrades {
    const NAME: &str = "degrade info";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let level = |reader: &mut Reader| {
            Ok(Degrade { gfx_obj: reader.u32()?, mode: reader.u32()?, distances: reader.vec3()?.to_array() })
        };
        reader.list(level).map(Self)
    }
}
