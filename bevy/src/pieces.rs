//! Following the marked meshes from frame to frame.

use bevy_asset::{AssetId, Assets};
use bevy_camera::visibility::{InheritedVisibility, VisibilityRange};
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_mesh::morph::MeshMorphWeights;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::components::GlobalTransform;
use framewalk::Aabb;
use framewalk::glam::{Affine3A, Vec3};

use crate::Surface;
use crate::meshes::Meshes;
use crate::rest::{Now, Rest};
use crate::roles::{Role, UndrawnMesh};
use crate::space::placement;
use crate::surfaces::DefaultSurface;

/// A mesh of the engine's, and where it is.
#[derive(Clone)]
pub(crate) struct Placed {
    pub mesh: framewalk::Mesh,
    pub transform: Affine3A,
}

impl Placed {
    pub fn bounds(&self) -> Aabb {
        self.mesh.bounds().transformed(self.transform)
    }

    /// At least those of its triangles that meet a box, each counter-clockwise from a side that Bevy draws.
    pub fn fronts_meeting(&self, bounds: Aabb) -> impl Iterator<Item = [Vec3; 3]> {
        let triangles = self.mesh.triangles_meeting(bounds.transformed(self.transform.inverse()));
        triangles.flat_map(|(triangle, material)| {
            let [a, b, c] = triangle.map(|corner| self.transform.transform_point3(corner));
            [[a, b, c], [a, c, b]].into_iter().take(1 + usize::from(material.two_sided))
        })
    }

    /// Its triangles as they were described.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.mesh
            .triangles()
            .map(|(triangle, _)| triangle.map(|corner| self.transform.transform_point3(corner)))
    }
}

/// A mesh that has a role.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Piece {
    pub role: Role,
    /// `None` while it is not drawn solid or, if it is an outline, not loaded.
    pub placed: Option<Placed>,
    /// It is there only while it is the same from every distance.
    pub rest: Rest,
    source: Option<(AssetId<Mesh>, Surface)>,
}

impl Piece {
    pub fn new(role: Role) -> Self {
        Self { role, placed: None, rest: Rest::default(), source: None }
    }
}

/// How Bevy draws a mesh.
#[derive(QueryData)]
pub(crate) struct Drawing {
    mesh: Option<&'static Mesh3d>,
    undrawn: Option<&'static UndrawnMesh>,
    surface: Option<&'static Surface>,
    visibility: Option<&'static InheritedVisibility>,
    range: Option<&'static VisibilityRange>,
    is_skinned: Has<SkinnedMesh>,
    is_morphed: Has<MeshMorphWeights>,
}

impl DrawingItem<'_, '_> {
    fn outline(&self) -> Option<(AssetId<Mesh>, Surface)> {
        let handle = self.mesh.map(|mesh| &mesh.0).or(self.undrawn.map(|mesh| &mesh.0))?;
        Some((handle.id(), Surface::Front))
    }

    fn solid(&self, default: Surface) -> Option<(AssetId<Mesh>, Surface)> {
        let surface = self.surface.copied().unwrap_or(default);
        let is_solid = surface.is_solid()
            && self.visibility?.get()
            && self.range.is_none_or(VisibilityRange::is_abrupt)
            && !(self.is_skinned || self.is_morphed);
        is_solid.then_some((self.mesh?.id(), surface))
    }
}

/// Compares each piece with what it was. That also notices what change detection does not, such as a disabled entity.
pub(crate) fn follow_pieces(
    now: Res<Now>,
    default: Res<DefaultSurface>,
    assets: Res<Assets<Mesh>>,
    mut meshes: ResMut<Meshes>,
    mut pieces: Query<(&mut Piece, &GlobalTransform, Drawing)>,
) {
    for (piece, transform, drawing) in &mut pieces {
        let (piece, transform) = (piece.into_inner(), placement(transform));
        let is_outline = matches!(piece.role, Role::Outline(_));
        let source = if is_outline { drawing.outline() } else { drawing.solid(default.0) };
        let is_same = source == piece.source
            && source.is_some_and(|(id, _)| piece.rest.is_there(Now(now.0 - 1)) && !meshes.has_changed(id))
            && piece.placed.as_ref().is_some_and(|placed| placed.transform == transform);
        if !is_same {
            let is_sound = transform.is_finite() && transform.matrix3.determinant().is_normal();
            let mesh = source.filter(|_| is_sound).and_then(|(id, surface)| meshes.get(&assets, id, surface));
            (piece.source, piece.placed) = (source, mesh.map(|mesh| Placed { mesh, transform }));
        }
        if piece.placed.is_some() && (is_outline || drawing.range.is_none()) {
            piece.rest.see(*now, !is_same);
        }
    }
}
