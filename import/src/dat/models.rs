//! From GfxObjs, CellStructs and Setups to meshes and models.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use framewalk_walk::block::{MAX_PORTALS, MAX_SPHERES, checked_model};
use framewalk_walk::{Billboard, Level, Mesh, MeshDesc, Model, Part, PointLight, Shape, Sphere, SubsetDesc};
use glam::Vec3;

use super::cache::{GfxMesh, Loaded, MaterialKey, Role, ShellKey};
use super::library::BlockLoader;
use super::records::{
    CellStruct, Degrades, Environment, Face, GfxObj, Parsed, Polygon, Record, Setup, Vertex,
};

type GfxPart = (Part, Arc<GfxMesh>);

/// A GfxObj or a Setup, ready to be placed.
#[derive(Default)]
pub struct Placeable {
    pub model: Model,
    pub lights: Vec<PointLight>,
    /// What must lie within a block for it to grow there.
    pub footprint: Vec<Sphere>,
}

/// A mesh's triangles by surface index and whether they repeat their texture, with their vertices.
#[derive(Default)]
struct MeshBuilder {
    desc: MeshDesc,
    triangles: BTreeMap<(u16, bool), Vec<u32>>,
    /// By vertex id, UV choice and whether it faces back.
    made: HashMap<(u16, Option<u8>, bool), u32>,
}

impl MeshBuilder {
    fn of<'a>(polygons: impl Iterator<Item = &'a Polygon>, vertices: &[Vertex]) -> Parsed<Self> {
        let mut builder = Self::default();
        for polygon in polygons {
            let corners = polygon.vertices(vertices)?;
            builder.push(&corners, &polygon.front, false);
            polygon.back.iter().for_each(|face| builder.push(&corners, face, true));
        }
        Ok(builder)
    }

    fn push(&mut self, corners: &[&Vertex], face: &Face, is_back: bool) {
        let Some(surface) = face.surface else { return };
        let Self { desc, made, triangles } = self;
        let index_of = |(corner, vertex): (usize, &&Vertex)| {
            let choice = face.uvs.get(corner).copied();
            *made.entry((vertex.id, choice, is_back)).or_insert_with(|| {
                desc.positions.push(vertex.position);
                desc.normals.push(if is_back { -vertex.normal } else { vertex.normal });
                desc.uvs.push(vertex.uvs.get(usize::from(choice.unwrap_or(0))).copied().unwrap_or_default());
                desc.positions.len() as u32 - 1
            })
        };
        let indices: Vec<_> = corners.iter().enumerate().map(index_of).collect();
        let fan = (2..indices.len())
            .flat_map(|last| if is_back { [0, last, last - 1] } else { [0, last - 1, last] });
        triangles.entry((surface, face.repeats)).or_default().extend(fan.map(|corner| indices[corner]));
    }
}

impl BlockLoader<'_> {
    /// The mesh of some polygons of the record `id`.
    fn mesh<R: Record>(
        &self,
        id: u32,
        builder: Parsed<MeshBuilder>,
        surfaces: &[u32],
        sort_center: Vec3,
        role: Role,
    ) -> Loaded<Mesh> {
        let Some(MeshBuilder { mut desc, triangles, .. }) = self.or_warn::<R, _>(id, builder) else {
            return Ok(None);
        };
        desc.sort_center = sort_center;
        for ((surface, repeats), indices) in triangles {
            let key = surfaces
                .get(usize::from(surface))
                .map_or(MaterialKey::Placeholder, |&id| MaterialKey::Surface { id, repeats });
            if role == Role::Shell && self.is_plain_color(key)? {
                continue;
            }
            self.spend(indices.len() * size_of::<framewalk_walk::Vertex>())?;
            desc.subsets.push(SubsetDesc::new(self.material(key)?, indices));
        }
        Ok(self.or_warn::<R, _>(id, Mesh::new(&desc)))
    }

    /// The shell of a room, open at its portals.
    pub fn shell(&self, room: &ShellKey, shape: &CellStruct) -> Loaded<Mesh> {
        self.caches.shells.get(room.clone(), || {
            let portal_polygons: HashSet<_> = shape.portals.iter().collect();
            let walls = shape.polygons.iter().filter(|polygon| !portal_polygons.contains(&polygon.id));
            self.mesh::<Environment>(
                room.environment,
                MeshBuilder::of(walls, &shape.vertices),
                &room.surfaces,
                Vec3::ZERO,
                Role::Shell,
            )
        })
    }

    fn bare_gfx_mesh(&self, id: u32, role: Role) -> Loaded<Arc<GfxMesh>> {
        self.caches.gfx_meshes.get((id, role), || {
            let Some(record) = self.record::<GfxObj>(id)?.map(Arc::new) else { return Ok(None) };
            let nodes = record.drawing_tree.portals.iter().flat_map(|root| root.nodes());
            let pairs: Vec<_> = nodes.flat_map(|node| &node.pairs).collect();
            if pairs.len() > MAX_PORTALS {
                let fault =
                    format_args!("has {} portal polygons, past the limit of {MAX_PORTALS}", pairs.len());
                self.warn::<GfxObj>(id, fault);
                return Ok(None);
            }
            let portal_polygons: HashSet<_> = pairs.into_iter().map(|&(polygon, _)| polygon).collect();
            let walls = record.polygons.iter().filter(|polygon| !portal_polygons.contains(&polygon.id));
            let mesh = self.mesh::<GfxObj>(
                id,
                MeshBuilder::of(walls, &record.vertices),
                &record.surfaces,
                record.sort_center,
                role,
            )?;
            Ok(mesh.map(|mesh| Arc::new(GfxMesh { mesh, levels: vec![Some(Arc::clone(&record))], record })))
        })
    }

    /// A GfxObj with its degrade ladder, or without if that is lost.
    fn gfx_mesh(&self, id: u32, role: Role) -> Loaded<Arc<GfxMesh>> {
        let Some(bare) = self.bare_gfx_mesh(id, role)? else { return Ok(None) };
        let Some(ladder) = bare.record.degrades else { return Ok(Some(bare)) };
        Ok(self.caches.ladders.get((id, role), || self.with_ladder(&bare, ladder, role))?.or(Some(bare)))
    }

    fn with_ladder(&self, bare: &GfxMesh, id: u32, role: Role) -> Loaded<Arc<GfxMesh>> {
        let Some(Degrades(degrades)) = self.record(id)? else { return Ok(None) };
        let (mut ladder, mut levels) = (Vec::new(), Vec::new());
        for degrade in degrades {
            let gfx_mesh =
                if degrade.gfx_obj == 0 { None } else { self.bare_gfx_mesh(degrade.gfx_obj, role)? };
            let billboard = match degrade.mode {
                2 => Billboard::Facing,
                3 => Billboard::AboutX,
                4 => Billboard::AboutY,
                5 => Billboard::AboutZ,
                _ => Billboard::None,
            };
            let mesh = gfx_mesh.as_ref().map(|gfx_mesh| gfx_mesh.mesh.clone());
            ladder.push(Level::new(mesh, degrade.distances).with_billboard(billboard));
            levels.push(gfx_mesh.map(|gfx_mesh| Arc::clone(&gfx_mesh.record)));
        }
        let mesh =
            self.or_warn::<Degrades, _>(id, bare.mesh.with_ladder(ladder)).filter(|_| !levels.is_empty());
        Ok(mesh.map(|mesh| Arc::new(GfxMesh { mesh, levels, record: Arc::clone(&bare.record) })))
    }

    /// The GfxObjs of a model, which is one of them or a Setup, each as a part.
    pub fn parts(&self, id: u32, role: Role) -> Loaded<(Option<Arc<Setup>>, Vec<GfxPart>)> {
        if id >> 24 != 2 {
            return Ok(self
                .gfx_mesh(id, role)?
                .map(|gfx_mesh| (None, vec![(Part::new(gfx_mesh.mesh.clone()), gfx_mesh)])));
        }
        let Some(setup) = self.cached_record(&self.caches.setups, id)? else { return Ok(None) };
        self.spend(setup.parts.len() * size_of::<Part>())?;
        let mut parts = Vec::new();
        for (index, &gfx_obj) in setup.parts.iter().enumerate().filter(|&(_, &id)| id != 0) {
            let Some(gfx_mesh) = self.gfx_mesh(gfx_obj, role)? else { continue };
            let part = Part::new(gfx_mesh.mesh.clone())
                .with_transform(setup.frames.get(index).copied().unwrap_or_default())
                .with_scale(setup.scales.get(index).copied().unwrap_or(Vec3::ONE));
            parts.push((part, gfx_mesh));
        }
        Ok(Some((Some(setup), parts)))
    }

    /// A model at a scale. Id 0 is none.
    pub fn placeable(&self, id: u32, scale: f32) -> Loaded<Placeable> {
        let Some((setup, parts)) = (if id == 0 { None } else { self.parts(id, Role::Object)? }) else {
            return Ok(None);
        };
        let solid = parts
            .iter()
            .find_map(|(_, gfx_mesh)| gfx_mesh.record.physics_tree.as_ref().map(|tree| tree.sphere));
        let mut placeable =
            Placeable { model: Model::new(parts.into_iter().map(|(part, _)| part)), ..Placeable::default() };
        placeable.model.passable = solid.is_none();
        for part in &mut placeable.model.parts {
            (part.scale, part.transform.position) = (part.scale * scale, part.transform.position * scale);
        }
        // CPhysicsObj::obj_within_block, and calc_cross_cells_static
        placeable.footprint = match &setup {
            Some(setup) if solid.is_none() && !setup.cylinders.is_empty() => {
                let scaled =
                    |base: &Sphere| Sphere { center: base.center * scale, radius: base.radius * scale };
                placeable.model.shape =
                    Shape::Spheres(setup.cylinders.iter().take(MAX_SPHERES).map(scaled).collect());
                setup.cylinders.clone()
            }
            Some(setup) if solid.is_some() || setup.has_spheres => vec![setup.sorting_sphere],
            _ => vec![solid.unwrap_or_default()],
        };
        placeable.lights = setup.as_ref().map(|setup| setup.lights.clone()).unwrap_or_default();
        self.spend(
            size_of::<Placeable>()
                + size_of_val(&placeable.lights[..])
                + size_of_val(&placeable.footprint[..]),
        )?;
        let checked = checked_model(placeable.model);
        let model = if setup.is_some() {
            self.or_warn::<Setup, _>(id, checked)
        } else {
            self.or_warn::<GfxObj, _>(id, checked)
        };
        Ok(model.map(|model| Placeable { model, ..placeable }))
    }
}
