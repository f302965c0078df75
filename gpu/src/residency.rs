//! The GPU's copy of a world: a cache of its feed of changes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_jobs::zone;
use framewalk_walk::assets::{Assets, Variant};
use framewalk_walk::tables::PartFlags;
use framewalk_walk::{Change, Feed, MaterialId, Mesh, MeshId, Span, Tables, Vertex};
use glam::{Vec2, Vec3};
use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, Device, Queue};

use crate::materials::{Detail, MaterialRow, Materials};
use crate::pool::{Pool, Table};
use crate::runs::SubsetRow;
use crate::textures::Textures;
use crate::{RenderError, row_mut};

/// `Place` in the shader, where a pose has its opacity for the last word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PartRow {
    /// From the mesh's space to its own block's.
    rows: [[f32; 4]; 3],
    block: u16,
    is_terrain: u16,
}

/// What a vertex needs for maps, in the same row of a buffer of its own. Only meshes that have maps fill theirs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MapVertex {
    /// If the mesh has none, it is zero but for a `w` that is negative on the back of a two-sided triangle.
    tangent: [i16; 4],
    second_uv: Vec2,
}

/// What a frame binds of the world. A prepared frame keeps these, whatever grows after it.
pub(crate) struct WorldBindings {
    pub vertices: Buffer,
    pub map_vertices: Buffer,
    pub indices: Buffer,
    pub tables: BindGroup,
    pub textures: BindGroup,
}

pub(crate) struct Residency {
    /// The serial of the tables that it is a copy of, or 0.
    tables: u64,
    feed: Feed,
    /// Whether textures may be bindless.
    bindless: bool,
    vertices: Pool<Vertex>,
    map_vertices: Table<MapVertex>,
    indices: Pool<u32>,
    parts: Table<PartRow>,
    materials: Materials,
    pub textures: Textures,
    /// By [`MeshId`]: its vertices and its indices in the pools.
    meshes: Vec<[Range<u32>; 2]>,
    /// By [`MeshId`] and subset.
    pub subsets: Vec<Box<[SubsetRow]>>,
    pub layout: BindGroupLayout,
    group: Option<BindGroup>,
}

impl Residency {
    pub fn new(device: &Device, bindless: bool) -> Result<Self, RenderError> {
        let storage = wgpu::BufferBindingType::Storage { read_only: true };
        let buffers = [
            (storage, wgpu::ShaderStages::VERTEX, size_of::<PartRow>()),
            (storage, wgpu::ShaderStages::VERTEX, size_of::<MaterialRow>()),
            (storage, wgpu::ShaderStages::FRAGMENT, size_of::<Detail>()),
        ];
        Ok(Self {
            tables: 0,
            feed: Feed::default(),
            bindless,
            vertices: Pool::new(device, "vertices", BufferUsages::VERTEX)?,
            map_vertices: Table::new(device, "vertices", BufferUsages::VERTEX)?,
            indices: Pool::new(device, "indices", BufferUsages::INDEX)?,
            parts: Table::new(device, "parts", BufferUsages::STORAGE)?,
            materials: Materials::new(device)?,
            textures: Textures::new(device, bindless)?,
            meshes: Vec::new(),
            subsets: Vec::new(),
            layout: crate::buffer_layout(device, &buffers),
            group: None,
        })
    }

    /// The device memory that it holds, free rows included.
    pub fn bytes(&self) -> u64 {
        let buffers = [
            &self.vertices.table.buffer,
            &self.indices.table.buffer,
            &self.parts.buffer,
            &self.map_vertices.buffer,
            &self.materials.rows.buffer,
            &self.materials.details.table.buffer,
        ];
        buffers.into_iter().map(Buffer::size).sum::<u64>() + self.textures.bytes()
    }

    /// Uploads all that it lacks, and releases all that the world has dropped.
    pub fn catch_up(&mut self, device: &Device, queue: &Queue, tables: &Tables) -> Result<(), RenderError> {
        zone!("upload");
        // Another world's ids mean other things, and frames that were prepared of this one keep its buffers.
        if self.tables != 0 && self.tables != tables.serial {
            *self = Self::new(device, self.bindless)?;
        }
        // The atlas takes what a binding array cannot.
        if !self.textures.has_room_for(tables.assets.texture_rows()) {
            *self = Self { bindless: self.bindless, ..Self::new(device, false)? };
        }
        self.tables = tables.serial;
        self.textures.start(device, queue)?;
        let mut feed = std::mem::take(&mut self.feed);
        let result = tables.changes(&mut feed, |change| self.apply(device, queue, tables, change));
        self.feed = feed;
        result.and_then(|()| self.textures.finish(device))
    }

    pub fn bindings(&mut self, device: &Device) -> WorldBindings {
        let tables = self.group.get_or_insert_with(|| {
            let buffers =
                [&self.parts.buffer, &self.materials.rows.buffer, &self.materials.details.table.buffer];
            crate::bind(device, &self.layout, buffers.map(Buffer::as_entire_binding))
        });
        WorldBindings {
            vertices: self.vertices.table.buffer.clone(),
            map_vertices: self.map_vertices.buffer.clone(),
            indices: self.indices.table.buffer.clone(),
            tables: tables.clone(),
            textures: self.textures.group(device).clone(),
        }
    }

    fn apply(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        change: Change,
    ) -> Result<(), RenderError> {
        let assets = &tables.assets;
        match change {
            // A map that only a host's shader would read waits for a material that has one.
            Change::TextureAdded(id, texture) if assets.is_texture_drawn(id) => {
                self.textures.insert(device, queue, id, texture)?;
            }
            Change::TextureRemoved(id) => self.textures.remove(id),
            Change::MaterialAdded(id, material, _) => {
                self.group = None;
                self.materials.insert(device, queue, assets, &mut self.textures, id, material)?;
            }
            Change::MaterialRemoved(id) => self.materials.remove(id),
            Change::MeshAdded(id, mesh, materials) => {
                self.add_mesh(device, queue, assets, id, mesh, materials)?
            }
            Change::MeshRemoved(id) => {
                let [vertices, indices] = std::mem::take(&mut self.meshes[id.index()]);
                self.vertices.remove(vertices);
                self.indices.remove(indices);
                self.subsets[id.index()] = Box::default();
            }
            Change::StaticParts(rows) => {
                self.group = None;
                self.parts.write(device, queue, rows.start, &part_rows(tables, rows))?;
                for mesh in shell_meshes(tables, rows) {
                    self.subsets[mesh.index()].iter_mut().for_each(|subset| subset.is_shell = true);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_mesh(
        &mut self,
        device: &Device,
        queue: &Queue,
        assets: &Assets,
        id: MeshId,
        mesh: &Mesh,
        materials: &[MaterialId],
    ) -> Result<(), RenderError> {
        let vertices = self.vertices.insert(device, queue, mesh.vertices())?;
        let has_maps =
            materials.iter().any(|&material| assets.material_variant(material).has(Variant::MAPPED));
        let written = match has_maps {
            true => self.map_vertices.write(device, queue, vertices.start, &map_vertices(mesh)),
            false => Ok(()),
        };
        let indices = written.and_then(|()| self.indices.insert(device, queue, mesh.clustered_indices()));
        let indices = indices.inspect_err(|_| self.vertices.remove(vertices.clone()))?;
        let rows = mesh.subsets().iter().enumerate().map(|(number, subset)| SubsetRow {
            first_index: indices.start + subset.indices.start,
            index_count: subset.indices.len() as u32,
            base_vertex: vertices.start,
            layers: subset.layers.map(|layer| materials[usize::from(layer)]),
            variant: assets.variant(id, number as u16),
            is_shell: false,
        });
        *row_mut(&mut self.subsets, id.index()) = rows.collect();
        *row_mut(&mut self.meshes, id.index()) = [vertices, indices];
        Ok(())
    }
}

fn map_vertices(mesh: &Mesh) -> Vec<MapVertex> {
    let row = |(index, vertex): (usize, &Vertex)| {
        let tangent = mesh.tangents().get(index).copied().unwrap_or_default();
        let tangent = tangent.truncate().normalize_or_zero().extend(tangent.w.signum());
        MapVertex {
            tangent: tangent.to_array().map(|share| (share * f32::from(i16::MAX)).round() as i16),
            second_uv: mesh.second_uvs().get(index).copied().unwrap_or(vertex.uv),
        }
    };
    let mut rows: Vec<_> = mesh.vertices().iter().enumerate().map(row).collect();
    for subset in
        mesh.subsets().iter().filter(|subset| mesh.materials()[usize::from(subset.layers[0])].two_sided)
    {
        let Range { start, end } = subset.indices;
        for &index in &mesh.indices()[start.midpoint(end) as usize..end as usize] {
            if let [0, 0, 0, side] = &mut rows[index as usize].tangent {
                *side = -i16::MAX;
            }
        }
    }
    rows
}

fn part_rows(tables: &Tables, rows: Span) -> Vec<PartRow> {
    let parts = tables.parts.placement[rows.range()].iter().zip(&tables.parts.lod[rows.range()]);
    parts
        .map(|(placement, lod)| PartRow {
            rows: placement.pose(placement.transform.rotation, Vec3::ZERO).rows(),
            block: lod.block.to_bits(),
            is_terrain: lod.flags.has(PartFlags::TERRAIN).into(),
        })
        .collect()
}

fn shell_meshes(tables: &Tables, rows: Span) -> impl Iterator<Item = MeshId> {
    let shells = tables.parts.lod[rows.range()].iter().filter(|lod| lod.flags.has(PartFlags::SHELL));
    shells.filter_map(|lod| Some(lod.mesh_ref?.mesh))
}
