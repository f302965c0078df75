//! Names written over the picture.

use egui::{Align2, Color32, Context, FontId, LayerId, Rect};
use framewalk::glam::{Vec2, Vec4Swizzles, vec2};
use framewalk::gltf::Leak;
use framewalk::{Camera, Frame, Location, PortalId, PortalInfo};

use crate::debug::{LEAK_COLOR, portal_color};
use crate::open::Opened;
use crate::start::middle_of;

/// The most labels that are tried in a frame, nearest first. Each may cost a ray.
const MAX_LABELS: usize = 64;
/// What is this near a labelled point, in metres, does not hide it: a pane, or a door's leaf.
const OWN_DEPTH: f32 = 0.3;
const MARKER_COLOR: [u8; 3] = [150, 200, 255];
/// Round a label's text, in points.
const PADDING: f32 = 3.0;

pub struct Label {
    /// Its middle, in pixels from the viewport's top left.
    pub pixel: Vec2,
    pub text: String,
    pub color: [u8; 3],
}

/// The picture that is labelled.
pub struct Picture<'a> {
    pub level: &'a Opened,
    /// The camera that it is drawn from, and a frame of that.
    pub camera: &'a Camera,
    pub frame: &'a Frame,
}

impl Picture<'_> {
    /// The labels of the named portals that are in sight, nearest first. With `all`, those of every portal of a room
    /// that `culled` draws, through walls too.
    pub fn portal_labels(&self, culled: &Frame, all: bool) -> Vec<Label> {
        let Opened { world, names, .. } = self.level;
        let is_labelled = |portal: &PortalInfo<'_>| match portal.id {
            _ if !all => names.portals.contains_key(&portal.id),
            PortalId::Cell { cell, .. } => world.is_cell_visible(culled, cell),
            PortalId::Building { .. } => false,
        };
        let blocks = world.blocks().filter(|_| all || !names.portals.is_empty());
        let portals = blocks.flat_map(|block| world.portals(block)).filter(is_labelled);
        let middles =
            portals.map(|portal| (Location::in_block(portal.id.block(), middle_of(portal)), portal));
        let shown = self.nearest_in_picture(middles).filter(|&(pixel, at, _)| all || self.sees(pixel, at));
        let label = |(pixel, _, portal): (_, _, PortalInfo<'_>)| {
            let text = names.opening(portal.id).unwrap_or_else(|| names.portal(portal.id));
            Label { pixel, text, color: portal_color(portal) }
        };
        shown.map(label).collect()
    }

    /// The labels of the markers that are in sight.
    pub fn marker_labels(&self) -> Vec<Label> {
        let markers = self.level.world.blocks().flat_map(|block| self.level.world.markers(block));
        let placed = self.nearest_in_picture(markers.map(|marker| (marker.place.location, marker.name)));
        let shown = placed.filter(|&(pixel, at, _)| self.sees(pixel, at));
        shown.map(|(pixel, _, name)| Label { pixel, text: name.into(), color: MARKER_COLOR }).collect()
    }

    /// The labels of the holes, through walls too.
    pub fn leak_labels(&self, leaks: &[Leak]) -> Vec<Label> {
        let placed = self.nearest_in_picture(leaks.iter().map(|leak| (leak.hole, &leak.room)));
        placed
            .map(|(pixel, _, room)| Label { pixel, text: format!("leak: {room}"), color: LEAK_COLOR })
            .collect()
    }

    /// The name of what shows at a pixel, and the point there.
    pub fn surface_at(&self, pixel: Vec2) -> Option<(String, Location)> {
        let (from, direction) = (self.camera.ray_origin(pixel)?, self.camera.ray_through(pixel)?);
        let hit = self.level.world.pick(from, direction, f32::INFINITY)?;
        Some((self.level.names.subject(hit.subject()), hit.location))
    }

    /// The nearest of those that are in the picture, each with its pixel.
    fn nearest_in_picture<T>(
        &self,
        items: impl Iterator<Item = (Location, T)>,
    ) -> impl Iterator<Item = (Vec2, Location, T)> {
        let distance = |at: Location| at.point_in(self.camera.eye.block()).distance(self.camera.eye.point());
        let mut placed: Vec<_> =
            items.filter_map(|(at, item)| Some((self.pixel_of(at)?, at, item))).collect();
        placed.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        placed.into_iter().take(MAX_LABELS)
    }

    /// `None` for a point that is out of the picture.
    fn pixel_of(&self, at: Location) -> Option<Vec2> {
        let clip = self.frame.clip_from_world(false) * at.point_in(self.frame.origin()).extend(1.0);
        let size = Vec2::from(self.camera.viewport.map(|pixels| pixels as f32));
        (clip.z >= 0.0 && clip.xy().abs().max_element() < clip.w)
            .then(|| (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * size)
    }

    /// Whether nothing stands before a point, which is at `pixel`.
    fn sees(&self, pixel: Vec2, at: Location) -> bool {
        self.camera.ray_origin(pixel).is_some_and(|from| {
            let way = at.point_in(from.block()) - from.point();
            self.level.world.pick(from, way, way.length() - OWN_DEPTH).is_none()
        })
    }
}

/// Writes each label that would not cover an earlier one, as the two sides of an opening would.
pub fn paint(context: &Context, labels: Vec<Label>) {
    let (painter, mut taken) = (context.layer_painter(LayerId::background()), Vec::<Rect>::new());
    for Label { pixel, text, color: [r, g, b] } in labels {
        let color = Color32::from_rgb(r, g, b);
        let galley = painter.layout_no_wrap(text, FontId::proportional(13.0), color);
        let middle = egui::pos2(pixel.x, pixel.y) / context.pixels_per_point();
        let rect = Align2::CENTER_CENTER.anchor_size(middle, galley.size());
        if !taken.iter().any(|other| other.intersects(rect)) {
            painter.rect_filled(rect.expand(PADDING), PADDING, Color32::from_black_alpha(170));
            painter.galley(rect.min, galley, color);
            taken.push(rect.expand(PADDING));
        }
    }
}
