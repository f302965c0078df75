//! Turning a clipped polygon into a view.

use glam::Vec2;

use super::projection::ScreenPoint;
use crate::Span;

/// A longer polygon keeps its first vertices.
const MAX_VERTICES: usize = 31;

fn near(a: Vec2, b: Vec2) -> bool {
    (a.x - b.x).abs() <= 1.0 && (a.y - b.y).abs() <= 1.0
}

/// Whether `b` is less than a pixel from the line through `a` and `c`, measured along an axis.
fn flat(a: Vec2, b: Vec2, c: Vec2) -> bool {
    ((a.x - b.x) * (b.y - c.y) - (a.y - b.y) * (b.x - c.x)).abs() < (a.x - c.x).abs().max((a.y - c.y).abs())
}

/// Appends the polygon's pixels to `vertices`, less those that add under a pixel to its outline.
/// If fewer than three are left it fails, and `vertices` is as it was.
// Render::copy_view
#[inline]
pub(crate) fn append_view(polygon: &[ScreenPoint], vertices: &mut Vec<Vec2>) -> Option<Span> {
    if polygon.is_empty() {
        return None;
    }
    let start = vertices.len();
    vertices.extend(polygon.iter().map(|&point| (point / point.z).truncate()));
    let kept = simplify(&mut vertices[start..]);
    vertices.truncate(start + kept);
    (kept > 0).then_some(Span::new(start, start + kept))
}

/// Moves the pixels that are kept to the front and counts them; 0 if they make no view.
fn simplify(pixels: &mut [Vec2]) -> usize {
    let mut kept = 1;
    for next in 1..pixels.len() {
        let (pixel, last) = (pixels[next], pixels[kept - 1]);
        if near(pixel, last) {
            continue;
        }
        if kept < 2 || !flat(pixels[kept - 2], last, pixel) {
            kept += 1;
        }
        pixels[kept - 1] = pixel;
    }
    if kept < 3 {
        return 0;
    }
    if near(pixels[kept - 1], pixels[0]) || flat(pixels[kept - 2], pixels[kept - 1], pixels[0]) {
        kept -= 1;
    }
    if flat(pixels[kept - 1], pixels[0], pixels[1]) {
        pixels.copy_within(1..kept, 0);
        kept -= 1;
    }
    if kept < 3 {
        return 0;
    }
    kept = kept.min(MAX_VERTICES);
    // Rounding just below 0 is folded back on screen.
    pixels[..kept].iter_mut().for_each(|pixel| *pixel = pixel.abs());
    kept
}
