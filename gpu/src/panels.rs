//! Punches, seals and the depth clear, as triangles on the screen.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_walk::geometry::edges;
use framewalk_walk::{Op, PUNCH_DEPTH, PanelVertex, Viewpoint};
use glam::{Vec2, Vec3};

const PUNCH_TINT: [u8; 4] = [255, 40, 40, 110];
const SEAL_TINT: [u8; 4] = [40, 90, 255, 110];

/// A corner of a panel's triangle.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PanelCorner {
    /// In normalised device coordinates.
    pub position: Vec3,
    /// Its colour when panels are shown.
    pub tint: [u8; 4],
}

/// From a panel's pixels and nearness to normalised device coordinates.
#[derive(Clone, Copy, Debug)]
pub struct PanelProjection {
    viewport: Vec2,
    depth_terms: [f32; 2],
    /// The nearness of the near plane.
    nearest: f32,
    reversed: bool,
}

impl PanelProjection {
    /// The projection of a frame.
    pub fn new(viewpoint: &Viewpoint, reversed_depth: bool) -> Self {
        Self {
            viewport: Vec2::new(viewpoint.width, viewpoint.height),
            depth_terms: viewpoint.depth_terms(reversed_depth),
            nearest: viewpoint.near.recip(),
            reversed: reversed_depth,
        }
    }

    /// Appends the triangles of a punch, a seal or the depth clear.
    // D3DPolyRender::DrawPortalPolyInternal
    pub(crate) fn triangulate(&self, panel: Op, vertices: &[PanelVertex], out: &mut Vec<PanelCorner>) {
        let polygon = |range: Range<u32>| &vertices[range.start as usize..range.end as usize];
        let level = |standard: f32| if self.reversed { 1.0 - standard } else { standard };
        match panel {
            Op::Punch(range) => {
                let corners = polygon(range).iter().map(|vertex| (vertex.pixel, level(PUNCH_DEPTH)));
                self.fan(corners, PUNCH_TINT, out);
            }
            // Cutting it at the near plane clamps its depth sample by sample, with no depth from the shader.
            Op::Seal(range) => {
                let (polygon, [a, b]) = (polygon(range), self.depth_terms);
                let depth = |nearness: f32| match a + b * nearness {
                    depth if self.reversed => depth.min(1.0),
                    depth => depth.max(0.0),
                };
                let beyond = self.cut(polygon, false).map(|vertex| (vertex.pixel, depth(vertex.nearness)));
                self.fan(beyond, SEAL_TINT, out);
                self.fan(self.cut(polygon, true).map(|vertex| (vertex.pixel, level(0.0))), SEAL_TINT, out);
            }
            _ => {
                let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
                self.fan(corners.into_iter().map(|corner| (corner * self.viewport, level(1.0))), [0; 4], out);
            }
        }
    }

    /// The part of a polygon on one side of the near plane. Both parts get the same points on it.
    fn cut(&self, polygon: &[PanelVertex], nearer: bool) -> impl Iterator<Item = PanelVertex> {
        let nearest = self.nearest;
        let is_nearer = move |vertex: PanelVertex| vertex.nearness > nearest;
        edges(polygon).flat_map(move |(from, to)| {
            let crossing = (is_nearer(from) != is_nearer(to)).then(|| {
                // From the far end, whose nearness is small and so exact.
                let (far, near) = if is_nearer(from) { (to, from) } else { (from, to) };
                let share = (nearest - far.nearness) / (near.nearness - far.nearness);
                PanelVertex { pixel: far.pixel.lerp(near.pixel, share), nearness: nearest }
            });
            (is_nearer(from) == nearer).then_some(from).into_iter().chain(crossing)
        })
    }

    fn fan(&self, pixels: impl Iterator<Item = (Vec2, f32)>, tint: [u8; 4], out: &mut Vec<PanelCorner>) {
        let mut corners = pixels.map(|(pixel, depth)| {
            let share = pixel / self.viewport;
            PanelCorner { position: Vec3::new(share.x * 2.0 - 1.0, 1.0 - share.y * 2.0, depth), tint }
        });
        let (Some(first), Some(mut previous)) = (corners.next(), corners.next()) else { return };
        for corner in corners {
            out.extend([first, std::mem::replace(&mut previous, corner), corner]);
        }
    }
}

#[cfg(test)]
mod tests {
    use framewalk_walk::{Camera, Location};

    use super::*;

    fn triangles(reversed: bool, panel: Op, corners: &[[f32; 3]]) -> Vec<Vec3> {
        let viewpoint = Viewpoint::new(&Camera::new(Location::default(), Vec3::Y, [640, 480])).unwrap();
        let vertex =
            |&[x, y, metres]: &[f32; 3]| PanelVertex { pixel: Vec2::new(x, y), nearness: metres.recip() };
        let vertices: Vec<_> = corners.iter().map(vertex).collect();
        let mut out = Vec::new();
        PanelProjection::new(&viewpoint, reversed).triangulate(panel, &vertices, &mut out);
        out.iter().map(|corner| corner.position).collect()
    }

    #[test]
    fn the_door_four_metres_ahead_as_a_seal_and_as_a_punch() {
        let door = [[320.0, 300.0, 4.0], [380.0, 300.0, 4.0], [380.0, 180.0, 4.0], [320.0, 180.0, 4.0]];
        for (panel, depth) in [(Op::Seal(0..4), 0.97502), (Op::Punch(0..4), 0.999999)] {
            for (reversed, depth) in [(false, depth), (true, 1.0 - depth)] {
                let [a, b, c, d] = [(0.0, -0.25), (0.1875, -0.25), (0.1875, 0.25), (0.0, 0.25)]
                    .map(|(x, y)| Vec3::new(x, y, depth));
                let fan = triangles(reversed, panel.clone(), &door);
                assert_eq!(fan.len(), 6);
                assert!(
                    fan.iter().zip([a, b, c, a, c, d]).all(|(got, want)| got.abs_diff_eq(want, 1e-5)),
                    "{fan:?}"
                );
            }
        }
    }

    #[test]
    fn a_seal_is_cut_where_it_crosses_the_near_plane() {
        // Nearness runs from 20 to 5 across the screen, and so is 10 two thirds of the way.
        let slanted = [[0.0, 0.0, 0.05], [640.0, 0.0, 0.2], [640.0, 480.0, 0.2], [0.0, 480.0, 0.05]];
        for (reversed, near) in [(false, 0.0), (true, 1.0)] {
            let corners = triangles(reversed, Op::Seal(0..4), &slanted);
            assert_eq!(corners.len(), 12);
            for corner in corners {
                assert!([-1.0, 1.0 / 3.0, 1.0].iter().any(|x| (corner.x - x).abs() < 1e-5), "{corner}");
                let depth = if corner.x < 0.5 { near } else { 0.5 };
                assert!((corner.z - depth).abs() < 1e-4 && (0.0..=1.0).contains(&corner.z), "{corner}");
            }
        }
    }
}
