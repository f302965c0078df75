//! What a cache of the world, such as a renderer, must add and drop to match it.

use std::cmp::Reverse;

use super::Tables;
use crate::{Material, MaterialId, Mesh, MeshId, Span, Texture, TextureId};

/// One step that brings a cache nearer to the world.
///
/// Removals come first. Then a texture is added before the materials that use it, and a material before
/// its meshes. An id that was removed can be added again for something else.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Change<'a> {
    /// A mesh is no longer used.
    MeshRemoved(MeshId),
    /// A material is no longer used.
    MaterialRemoved(MaterialId),
    /// A texture is no longer used.
    TextureRemoved(TextureId),
    /// A texture is used.
    TextureAdded(TextureId, &'a Texture),
    /// A material is used, with the id of its own texture. Those of its maps have been added too, and
    /// `World::texture_id` gives their ids.
    MaterialAdded(MaterialId, &'a Material, Option<TextureId>),
    /// A mesh is used, with the ids of its [materials](Mesh::materials).
    MeshAdded(MeshId, &'a Mesh, &'a [MaterialId]),
    /// These rows of the part table are a new block's, and their transforms will not change. It is hidden because
    /// only the built-in renderer is given it.
    #[doc(hidden)]
    StaticParts(Span),
}

/// What one cache has been told so far. It holds no log, so a cache can fall behind by any amount, and a
/// new one, or one that was filled from another world, catches up like any other.
#[derive(Clone, Debug, Default)]
pub struct Feed {
    /// The revisions of the stores when the cache last matched them.
    revisions: [u64; 4],
    /// By row: the serial of what the cache holds there, or 0.
    textures: Vec<u64>,
    materials: Vec<u64>,
    meshes: Vec<u64>,
    /// The serial of the tables that it last matched.
    tables: u64,
}

impl Tables {
    /// Calls `apply` with each change that `feed` has not seen. With none, it returns at once.
    ///
    /// # Errors
    /// The first from `apply`. That change and those after it are offered again by the next call.
    pub fn changes<'a, E>(
        &'a self,
        feed: &mut Feed,
        mut apply: impl FnMut(Change<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let assets = &self.assets;
        let revisions = [
            assets.textures.revision,
            assets.materials.revision,
            assets.meshes.revision,
            self.blocks.revision,
        ];
        if feed.revisions == revisions {
            return Ok(());
        }
        let known_blocks = if feed.tables == self.serial { feed.revisions[3] } else { 0 };
        // Until the end it matches no tables, but it still knows the blocks that it did.
        (feed.tables, feed.revisions) = (self.serial, [u64::MAX, u64::MAX, u64::MAX, known_blocks]);
        drop_stale(&mut feed.meshes, &assets.meshes.serials, |row| apply(Change::MeshRemoved(MeshId(row))))?;
        drop_stale(&mut feed.materials, &assets.materials.serials, |row| {
            apply(Change::MaterialRemoved(MaterialId(row)))
        })?;
        drop_stale(&mut feed.textures, &assets.textures.serials, |row| {
            apply(Change::TextureRemoved(TextureId(row)))
        })?;
        // The tallest come first, because an atlas packs best in that order.
        let is_lacking = |&(row, serial, _): &(u32, u64, _)| feed.textures.get(row as usize) != Some(&serial);
        let mut textures: Vec<_> = assets.textures.entries().filter(is_lacking).collect();
        textures
            .sort_by_key(|(.., texture)| Reverse((texture.levels()[0].height, texture.levels()[0].width)));
        add_lacking(&mut feed.textures, textures.into_iter(), |row, texture| {
            apply(Change::TextureAdded(TextureId(row), texture))
        })?;
        add_lacking(&mut feed.materials, assets.materials.entries(), |row, material| {
            apply(Change::MaterialAdded(MaterialId(row), material, assets.material_textures[row as usize]))
        })?;
        add_lacking(&mut feed.meshes, assets.meshes.entries(), |row, mesh| {
            apply(Change::MeshAdded(MeshId(row), mesh, &assets.mesh_materials[row as usize]))
        })?;
        let present = self.blocks.iter().map(|block| (block.serial, block.parts));
        let retired = self.retired.blocks.iter().map(|block| (block.serial, block.parts));
        for (serial, parts) in present.chain(retired) {
            if serial > known_blocks {
                apply(Change::StaticParts(parts))?;
            }
        }
        feed.revisions = revisions;
        Ok(())
    }
}

fn drop_stale<E>(
    held: &mut [u64],
    serials: &[u64],
    mut remove: impl FnMut(u32) -> Result<(), E>,
) -> Result<(), E> {
    for (row, serial) in held.iter_mut().enumerate() {
        if *serial != 0 && serials.get(row) != Some(serial) {
            remove(row as u32)?;
            *serial = 0;
        }
    }
    Ok(())
}

fn add_lacking<T, E>(
    held: &mut Vec<u64>,
    entries: impl Iterator<Item = (u32, u64, T)>,
    mut add: impl FnMut(u32, T) -> Result<(), E>,
) -> Result<(), E> {
    for (row, serial, value) in entries {
        held.resize(held.len().max(row as usize + 1), 0);
        if held[row as usize] != serial {
            add(row, value)?;
            held[row as usize] = serial;
        }
    }
    Ok(())
}
