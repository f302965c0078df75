//! The engine's copies of the meshes that are marked. Entities that share a mesh share its copy.

use bevy_asset::{AssetEvent, AssetId, Assets};
use bevy_ecs::prelude::*;
use bevy_mesh::{Mesh, PrimitiveTopology};
use bevy_platform::collections::{HashMap, HashSet};
use bevy_tasks::futures::check_ready;
use bevy_tasks::{AsyncComputeTaskPool, Task};
use framewalk::{Invalid, Material, MaterialDesc, MeshDesc, SubsetDesc};

use crate::Surface;

/// How many triangles a frame may prepare by itself. Meshes beyond that are prepared in the background, and hide nothing
/// until they are ready.
const TRIANGLES_PER_FRAME: usize = 1024;

enum Copy {
    Preparing(Task<Result<framewalk::Mesh, Invalid>>),
    Ready(framewalk::Mesh),
    Unusable,
}

#[derive(Resource, Default)]
pub(crate) struct Meshes {
    copies: HashMap<(AssetId<Mesh>, Surface), Copy>,
    /// The meshes that have changed or gone in this frame. One that changes in every frame is never copied.
    changed: HashSet<AssetId<Mesh>>,
    triangles_left: usize,
}

/// Drops the copies of meshes that have changed.
pub(crate) fn drop_stale_meshes(mut meshes: ResMut<Meshes>, mut events: MessageReader<AssetEvent<Mesh>>) {
    let Meshes { copies, changed, triangles_left } = &mut *meshes;
    *triangles_left = TRIANGLES_PER_FRAME;
    changed.clear();
    for event in events.read() {
        if let AssetEvent::Modified { id } | AssetEvent::Removed { id } | AssetEvent::Unused { id } = *event {
            changed.insert(id);
            for surface in [Surface::Front, Surface::Back, Surface::TwoSided] {
                copies.remove(&(id, surface));
            }
        }
    }
}

impl Meshes {
    /// Whether a copy from before this frame is out of date.
    pub fn has_changed(&self, id: AssetId<Mesh>) -> bool {
        !self.changed.is_empty() && self.changed.contains(&id)
    }

    /// The copy whose front faces are those that a solid `surface` draws. `None` until it is ready, or if there can be none.
    pub fn get(
        &mut self,
        assets: &Assets<Mesh>,
        id: AssetId<Mesh>,
        surface: Surface,
    ) -> Option<framewalk::Mesh> {
        if !self.copies.contains_key(&(id, surface)) {
            let mesh = assets.get(id).filter(|_| !self.has_changed(id))?;
            let copy = self.begin(id, describe(mesh, surface));
            self.copies.insert((id, surface), copy);
        }
        let copy = self.copies.get_mut(&(id, surface))?;
        if let Copy::Preparing(task) = copy {
            *copy = finish(id, check_ready(task)?);
        }
        if let Copy::Ready(mesh) = copy { Some(mesh.clone()) } else { None }
    }

    fn begin(&mut self, id: AssetId<Mesh>, desc: Result<Option<MeshDesc>, Invalid>) -> Copy {
        let desc = match desc {
            Ok(Some(desc)) => desc,
            Ok(None) => return Copy::Unusable,
            Err(fault) => return finish(id, Err(fault)),
        };
        let triangles = desc.subsets.iter().map(|subset| subset.indices.len() / 3).sum();
        match self.triangles_left.checked_sub(triangles) {
            Some(left) => {
                self.triangles_left = left;
                finish(id, framewalk::Mesh::new(&desc))
            }
            None => {
                Copy::Preparing(AsyncComputeTaskPool::get().spawn(async move { framewalk::Mesh::new(&desc) }))
            }
        }
    }
}

fn finish(id: AssetId<Mesh>, result: Result<framewalk::Mesh, Invalid>) -> Copy {
    result
        .inspect_err(|fault| tracing::warn!("the marked mesh {id} is ignored: {fault}"))
        .map_or(Copy::Unusable, Copy::Ready)
}

/// A mesh's triangles. `None` if it is of points, lines or strips.
fn describe(mesh: &Mesh, surface: Surface) -> Result<Option<MeshDesc>, Invalid> {
    if mesh.primitive_topology() != PrimitiveTopology::TriangleList {
        return Ok(None);
    }
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok().and_then(|values| values.as_float3());
    let (Some(positions), Ok(indices)) = (positions, mesh.try_indices_option()) else {
        let fix =
            "cannot be read; keep them as `Float32x3`, and give the mesh `RenderAssetUsages::MAIN_WORLD`";
        return Err(Invalid::new("positions", fix));
    };
    let mut indices: Vec<u32> = match indices {
        Some(indices) => indices.iter().map(|index| index as u32).collect(),
        None => (0..positions.len() as u32).collect(),
    };
    indices.truncate(indices.len() / 3 * 3);
    if surface == Surface::Back {
        indices.reverse();
    }
    let mut desc = MeshDesc::default();
    desc.positions = positions.iter().map(|&position| position.into()).collect();
    desc.subsets.push(SubsetDesc::new(opaque(surface == Surface::TwoSided), indices));
    Ok(Some(desc))
}

/// A material that hides things.
pub(crate) fn opaque(two_sided: bool) -> Material {
    let mut material = MaterialDesc::default();
    material.two_sided = two_sided;
    Material::new(material)
}
