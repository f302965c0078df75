//! What the plugin knows of materials: which faces they draw solid.

use bevy_app::{App, Plugin, PostUpdate};
use bevy_asset::{AsAssetId, Asset, AssetEvent, AssetEventSystems, AssetId, AssetServer, Assets};
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::AppTypeRegistry;
use bevy_platform::collections::HashMap;
use bevy_reflect::prelude::*;

use crate::FramewalkSystems;

/// How a mesh's material draws it. A mesh without one neither hides things nor is culled, unless the app has no
/// materials at all, as on a server. Then every mesh is [`Front`](Self::Front).
///
/// With the `pbr` feature it is kept up to date for `StandardMaterial`. For a material of your own, add a
/// [`SurfacePlugin`], or insert this by hand.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Surface {
    /// Opaque, with its back faces culled.
    Front,
    /// Opaque, with its front faces culled.
    Back,
    /// Opaque from both sides.
    TwoSided,
    /// Blended, masked, transmissive or moved by its vertex shader. It hides nothing, and is culled by its `Aabb`.
    SeeThrough,
    /// Perhaps drawn over what is in front of it. It hides nothing and is never culled.
    Overlay,
}

impl Surface {
    pub(crate) fn is_solid(self) -> bool {
        matches!(self, Self::Front | Self::Back | Self::TwoSided)
    }
}

/// Keeps the [`Surface`] of each entity that has the material component `C` up to date.
///
/// `C` is `MeshMaterial3d<YourMaterial>`. A material whose textures have not loaded is not drawn, so it hides nothing.
pub struct SurfacePlugin<C: AsAssetId> {
    surface_of: fn(&C::Asset) -> Surface,
}

impl<C: AsAssetId> SurfacePlugin<C> {
    /// `surface_of` is asked about each material when it is first used and whenever it changes.
    pub fn new(surface_of: fn(&C::Asset) -> Surface) -> Self {
        Self { surface_of }
    }
}

impl<C: AsAssetId> Plugin for SurfacePlugin<C> {
    fn build(&self, app: &mut App) {
        // All are forgotten before any is read, so that one kind of material can take another's place.
        let forget = forget_surfaces::<C>.in_set(ForgetSurfaces);
        let read = read_surfaces::<C>.after(ForgetSurfaces).after(AssetEventSystems);
        app.insert_resource(Materials::<C> { surface_of: self.surface_of, known: HashMap::new() })
            .init_resource::<ReadsMaterials>()
            .add_message::<AssetEvent<C::Asset>>()
            .add_systems(PostUpdate, (forget, read).in_set(FramewalkSystems::Mark));
    }
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct ForgetSurfaces;

/// There is a [`SurfacePlugin`].
#[derive(Resource, Default)]
pub(crate) struct ReadsMaterials;

/// The surface of a mesh that has no [`Surface`].
#[derive(Resource, Clone, Copy)]
pub(crate) struct DefaultSurface(pub Surface);

/// Runs once, when all plugins have been added.
pub(crate) fn choose_default_surface(
    mut commands: Commands,
    reads_materials: Option<Res<ReadsMaterials>>,
    types: Option<Res<AppTypeRegistry>>,
) {
    // Each of Bevy's material plugins registers its component, which cannot be named here without `bevy_pbr`.
    let has_materials = types.is_some_and(|types| {
        types.read().iter().any(|of| of.type_info().type_path_table().ident() == Some("MeshMaterial3d"))
    });
    if has_materials && reads_materials.is_none() {
        tracing::warn!(
            "framewalk-bevy cannot tell which materials are opaque, so it culls only meshes that have a `Surface`; \
             turn on its `pbr` feature"
        );
    }
    let is_unknown = has_materials || reads_materials.is_some();
    commands.insert_resource(DefaultSurface(if is_unknown { Surface::Overlay } else { Surface::Front }));
}

/// The materials of one kind that entities have used.
#[derive(Resource)]
struct Materials<C: AsAssetId> {
    surface_of: fn(&C::Asset) -> Surface,
    /// `None` while the material or one of its textures is missing.
    known: HashMap<AssetId<C::Asset>, Option<Surface>>,
}

fn forget_surfaces<C: AsAssetId>(mut commands: Commands, mut removed: RemovedComponents<C>) {
    for entity in removed.read() {
        if let Ok(mut entity) = commands.get_entity(entity) {
            entity.try_remove::<Surface>();
        }
    }
}

fn read_surfaces<C: AsAssetId>(
    mut commands: Commands,
    mut materials: ResMut<Materials<C>>,
    mut events: MessageReader<AssetEvent<C::Asset>>,
    assets: Option<Res<Assets<C::Asset>>>,
    server: Option<Res<AssetServer>>,
    users: Query<(Entity, Ref<C>, Option<&Surface>)>,
) {
    let Some(assets) = assets else { return };
    let Materials { surface_of, known } = &mut *materials;
    let read = |id| assets.get(id).filter(|&asset| has_loaded(asset, server.as_deref())).map(*surface_of);

    let mut has_changed = false;
    for event in events.read() {
        match *event {
            AssetEvent::Removed { id } | AssetEvent::Unused { id } => {
                has_changed |= known.remove(&id).is_some()
            }
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                if let Some(surface) = known.get_mut(&id) {
                    has_changed |= std::mem::replace(surface, read(id)) != *surface;
                }
            }
            AssetEvent::LoadedWithDependencies { .. } => {}
        }
    }
    // No event of the material's tells that a texture has arrived.
    for (&id, surface) in known.iter_mut().filter(|(_, surface)| surface.is_none()) {
        *surface = read(id);
        has_changed |= surface.is_some();
    }

    for (entity, material, before) in
        users.iter().filter(|(_, material, _)| has_changed || material.is_changed())
    {
        let id = material.as_asset_id();
        let surface = known.entry(id).or_insert_with(|| read(id)).unwrap_or(Surface::SeeThrough);
        if before != Some(&surface) {
            commands.entity(entity).try_insert(surface);
        }
    }
}

fn has_loaded(material: &impl Asset, server: Option<&AssetServer>) -> bool {
    let mut has_loaded = true;
    // The server knows nothing of a texture that was made in code.
    material.visit_dependencies(&mut |texture| {
        has_loaded &=
            server.and_then(|server| server.get_load_state(texture)).is_none_or(|state| state.is_loaded());
    });
    has_loaded
}
