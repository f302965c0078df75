//! The world's meshes, materials and textures, as a host that draws the commands itself needs them.

use framewalk_walk::assets::MeshRef;
use framewalk_walk::handles::HandleMap;
use framewalk_walk::{
    Change, Draw, Feed, Lighting, Material, MaterialId, Mesh, MeshId, PartId, Pose, Recording, Texture,
    TextureId,
};

use crate::{AssetId, Error, Frame, ObjectId, World};

pub(crate) enum Held {
    Mesh(MeshRef),
    Material(MaterialId),
    Texture(TextureId),
}

/// The assets that the host keeps in the world itself.
pub(crate) type HeldAssets = HandleMap<AssetId, Held>;

impl World {
    /// Keeps a mesh in the world, with its levels, materials and textures, until
    /// [`remove_asset`](Self::remove_asset).
    ///
    /// Blocks and movers bring their own and take them along, so this is never required. It uploads a mesh
    /// ahead of time, and saves uploading it again for each short-lived mover.
    pub fn add_mesh(&mut self, mesh: &Mesh) -> AssetId {
        self.held.insert(Held::Mesh(self.tables.assets.retain(mesh)))
    }

    /// Keeps a material in the world, with its textures, as [`add_mesh`](Self::add_mesh) does a mesh.
    pub fn add_material(&mut self, material: &Material) -> AssetId {
        self.held.insert(Held::Material(self.tables.assets.retain_material(material)))
    }

    /// Keeps a texture in the world, as [`add_mesh`](Self::add_mesh) does a mesh.
    pub fn add_texture(&mut self, texture: &Texture) -> AssetId {
        self.held.insert(Held::Texture(self.tables.assets.retain_texture(texture)))
    }

    /// Stops keeping an asset. It leaves the world now, or with the last block, mover or frame that uses it.
    ///
    /// # Errors
    /// If it has been removed already.
    pub fn remove_asset(&mut self, asset: AssetId) -> Result<(), Error> {
        match self.held.remove(asset).ok_or(Error::StaleHandle)? {
            Held::Mesh(mesh_ref) => self.tables.assets.release(mesh_ref),
            Held::Material(material) => self.tables.assets.release_material(material),
            Held::Texture(texture) => self.tables.assets.release_texture(texture),
        }
        Ok(())
    }

    /// Calls `apply` with each mesh, material and texture that has come or gone since `feed` was last
    /// given here. A cache that does so before it draws a frame has all that the frame names.
    ///
    /// # Errors
    /// The first from `apply`. That change and those after it are offered again by the next call.
    pub fn changes<'a, E>(
        &'a self,
        feed: &mut Feed,
        mut apply: impl FnMut(Change<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.tables.changes(feed, |change| {
            if matches!(change, Change::StaticParts(_)) { Ok(()) } else { apply(change) }
        })
    }

    /// The mesh that a draw names.
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.tables.assets.mesh(id)
    }

    /// The id that [`changes`](Self::changes) gives a texture, such as that of a material's
    /// [normal map](crate::MaterialDesc::normal_map). `None` if the world does not hold it.
    pub fn texture_id(&self, texture: &Texture) -> Option<TextureId> {
        self.tables.assets.texture_id(texture)
    }

    /// Where one of `frame`'s draws is, in the frame's space. It holds whatever has left the world since the walk.
    /// `None` if the frame is of another world.
    pub fn pose_of(&self, frame: &Frame, draw: Draw) -> Option<Pose> {
        self.pose_in(&frame.recording, draw)
    }

    pub(crate) fn pose_in(&self, recording: &Recording, draw: Draw) -> Option<Pose> {
        let is_its_own = draw.pose.map_or(draw.part.index() < self.tables.parts.row_count(), |pose| {
            (pose as usize) < recording.poses.len()
        });
        (is_its_own && self.tables.has_walked(recording)).then(|| self.tables.pose_of(recording, draw))
    }

    /// The object that a part belongs to, and its index in the object's model. Terrain, shells and the sky
    /// belong to none. It answers for an object that is gone for as long as a frame from before that lives.
    pub fn owner_of(&self, part: PartId) -> Option<(ObjectId, usize)> {
        self.tables.owner_of(part).map(|(identity, index)| (ObjectId::of(identity), index))
    }

    /// Writes the light that `frame` was walked in into `lighting`, reusing its memory.
    pub fn lighting(&self, frame: &Frame, lighting: &mut Lighting) {
        lighting.gather(&self.tables, &frame.recording);
    }
}
