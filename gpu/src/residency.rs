//! The GPU's copy of a world: a cache of its feed of changes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_jobs::zone;
use framewalk_walk::tables::PartFlags;
use framewalk_walk::{Change, Feed, Material, MaterialId, Mesh, MeshId, Span, Tables, Vertex, Wrap};
use glam::Vec3;
use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, Device, Queue};

use crate::pool::{Pool, Table};
use crate::runs::SubsetRow;
use crate::textures::{TextureAddress, Textures};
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

/// A material, as the shader unpacks it from four words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialRow {
    color: [u8; 4],
    clip: u8,
    luminosity: u8,
    /// `u + 3 v`, where 0 repeats, 1 clamps and 2 mirrors.
    wrap: u8,
    texture_layer: u8,
    texture_place: u32,
    texture_size: u32,
}

impl MaterialRow {
    fn new(material: &Material, texture: TextureAddress) -> Self {
        let [u, v] = material.wrap.map(|wrap| match wrap {
            Wrap::Clamp => 1,
            Wrap::Mirror => 2,
            _ => 0,
        });
        Self {
            color: material.color,
            clip: material.clip.unwrap_or(0),
            luminosity: material.luminosity,
            wrap: u + 3 * v,
            texture_layer: texture.layer,
            texture_place: texture.place,
            texture_size: texture.size,
        }
    }
}

/// What a frame binds of the world. A prepared frame keeps these, whatever grows after it.
pub(crate) struct WorldBindings {
    pub vertices: Buffer,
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
    indices: Pool<u32>,
    parts: Table<PartRow>,
    materials: Table<MaterialRow>,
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
        let storage =
            |row| (wgpu::BufferBindingType::Storage { read_only: true }, wgpu::ShaderStages::VERTEX, row);
        Ok(Self {
            tables: 0,
            feed: Feed::default(),
            bindless,
            vertices: Pool::new(device, "vertices", BufferUsages::VERTEX)?,
            indices: Pool::new(device, "indices", BufferUsages::INDEX)?,
            parts: Table::new(device, "parts", BufferUsages::STORAGE)?,
            materials: Table::new(device, "materials", BufferUsages::STORAGE)?,
            textures: Textures::new(device, bindless)?,
            meshes: Vec::new(),
            subsets: Vec::new(),
            layout: crate::buffer_layout(
                device,
                &[size_of::<PartRow>(), size_of::<MaterialRow>()].map(storage),
            ),
            group: None,
        })
    }

    /// The device memory that it holds, free rows included.
    pub fn bytes(&self) -> u64 {
        let buffers = [
            &self.vertices.table.buffer,
            &self.indices.table.buffer,
            &self.parts.buffer,
            &self.materials.buffer,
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
            let buffers = [&self.parts.buffer, &self.materials.buffer];
            crate::bind(device, &self.layout, buffers.map(Buffer::as_entire_binding))
        });
        WorldBindings {
            vertices: self.vertices.table.buffer.clone(),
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
        match change {
            Change::TextureAdded(id, texture) => self.textures.insert(device, queue, id, texture)?,
            Change::TextureRemoved(id) => self.textures.remove(id),
            Change::MaterialAdded(id, material, texture) => {
                self.group = None;
                let row = MaterialRow::new(material, self.textures.address(texture));
                self.materials.write(device, queue, id.0, &[row])?;
            }
            Change::MeshAdded(id, mesh, materials) => self.add_mesh(device, queue, id, mesh, materials)?,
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
            // A material's row waits for the next with its id.
            _ => {}
        }
        Ok(())
    }

    fn add_mesh(
        &mut self,
        device: &Device,
        queue: &Queue,
        id: MeshId,
        mesh: &Mesh,
        materials: &[MaterialId],
    ) -> Result<(), RenderError> {
        let vertices = self.vertices.insert(device, queue, mesh.vertices())?;
        let indices = self.indices.insert(device, queue, mesh.clustered_indices());
        let indices = indices.inspect_err(|_| self.vertices.remove(vertices.clone()))?;
        let rows = mesh.subsets().iter().map(|subset| SubsetRow {
            first_index: indices.start + subset.indices.start,
            index_count: subset.indices.len() as u32,
            base_vertex: vertices.start,
            layers: subset.layers.map(|layer| materials[usize::from(layer)]),
            is_shell: false,
        });
        *row_mut(&mut self.subsets, id.index()) = rows.collect();
        *row_mut(&mut self.meshes, id.index()) = [vertices, indices];
        Ok(())
    }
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
