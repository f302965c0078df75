//! Boxes that hold skinned meshes at every moment of every clip, between keys too.
//!
//! A span of time is judged by the pose at its middle, and by how far each joint can stray from that pose within the
//! span. Spans are halved while the straying would make a box noticeably larger than the poses themselves do.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{Vec3, Vec4};

use super::{Clip, Property, Rig, RigPose};
use crate::Aabb;

/// A span is left whole if its straying adds no more than this share of a box's longest side.
const SLACK: f32 = 0.03;
/// A box is grown against rounding by this share of its coordinates.
const ROUNDING: f32 = 1e-4;
/// The most spans of a clip, and the most nodes and channels that all spans visit. Past either the boxes are looser.
const MAX_SPANS: usize = 1024;
const MAX_VISITS: usize = 1 << 23;

/// How far a node's properties are from those at a span's middle, at most.
#[derive(Clone, Copy, Default)]
struct Change {
    /// In its parent's units.
    translation: f32,
    /// How far it takes a point at a distance of 1.
    rotation: f32,
    scale: f32,
}

/// The same for a node's transform to the model's space.
#[derive(Clone, Copy)]
struct Straying {
    /// Of its origin, in metres.
    origin: f32,
    /// What that grows by for each unit of its own space from the origin.
    per_unit: f32,
    /// The most that it lengthens anything, at the middle.
    stretch: f32,
}

/// For each skinned mesh of a rig, a box in the model's space that holds it at rest and through each clip.
pub fn skin_bounds(rig: &Rig) -> Vec<Aabb> {
    if rig.skinned.is_empty() {
        return Vec::new();
    }
    let mut pose = RigPose::new(rig);
    let mut sampled: Vec<_> = rig.skinned.iter().map(|mesh| pose.skin_bounds(mesh)).collect();
    let mut whole = sampled.clone();
    let joints: usize = rig.skinned.iter().map(|mesh| mesh.boxes.len()).sum();
    for clip in &rig.clips {
        let visits = rig.clips.len() * (rig.nodes.len() + joints + clip.channels().len());
        let mut spare = (MAX_VISITS / visits).min(MAX_SPANS);
        let end = clip.duration();
        let mut spans = VecDeque::from([end..end, 0.0..end]);
        while let Some(span) = spans.pop_front() {
            // Between two neighbouring numbers, the middle may round to the end, which is not in the span.
            let middle =
                Some(span.start.midpoint(span.end)).filter(|&middle| middle < span.end).unwrap_or(span.start);
            pose.play(rig, &[(clip, middle)]);
            let straying = straying(rig, &pose, clip, &span);
            let mut is_tight = true;
            let mut boxes = Vec::with_capacity(rig.skinned.len());
            for (mesh, sampled) in rig.skinned.iter().zip(&mut sampled) {
                let mut bounds = pose.skin_bounds(mesh);
                *sampled = sampled.union(bounds);
                for &(joint, own) in &mesh.boxes {
                    let Straying { origin, per_unit, .. } = straying[joint.index()];
                    let reach = own.max.max(-own.min).length();
                    bounds =
                        bounds.union(grown(own.transformed(pose.node(joint)), origin + per_unit * reach));
                }
                let allowed = grown(*sampled, SLACK * (sampled.max - sampled.min).max_element());
                is_tight &= allowed.union(bounds) == allowed;
                boxes.push(bounds);
            }
            if is_tight || spare < 2 || middle == span.start {
                whole.iter_mut().zip(boxes).for_each(|(whole, bounds)| *whole = whole.union(bounds));
                continue;
            }
            // No halving makes a jump smaller, so a span is cut where one is.
            let jumps = clip.channels().iter().filter_map(|channel| channel.step_within(span.clone()));
            let cut =
                jumps.min_by(|a, b| (a - middle).abs().total_cmp(&(b - middle).abs())).unwrap_or(middle);
            spans.extend([span.start..cut, cut..span.end]);
            spare -= 2;
        }
    }
    whole
        .into_iter()
        .map(|bounds| grown(bounds, ROUNDING * bounds.max.max(-bounds.min).max_element()))
        .collect()
}

fn grown(bounds: Aabb, by: f32) -> Aabb {
    Aabb { min: bounds.min - Vec3::splat(by), max: bounds.max + Vec3::splat(by) }
}

/// For each node, how far it strays within `span` from `middle`.
fn straying(rig: &Rig, middle: &RigPose, clip: &Clip, span: &Range<f32>) -> Vec<Straying> {
    let mut changes = vec![Change::default(); rig.nodes.len()];
    for channel in clip.channels() {
        let (change, (transform, scale)) =
            (&mut changes[channel.node.index()], middle.locals[channel.node.index()]);
        let points = channel.control_points(span.clone());
        let farthest = |from: Vec3| move |most: f32, point: Vec4| most.max(point.truncate().distance(from));
        match channel.property {
            Property::Translation => change.translation = points.fold(0.0, farthest(transform.position)),
            Property::Rotation => {
                change.rotation =
                    points.map(|point| chord(transform.rotation.into(), point)).fold(0.0, f32::max)
            }
            Property::Scale => change.scale = points.fold(0.0, farthest(scale)),
        }
    }
    let mut all: Vec<Straying> = Vec::with_capacity(rig.nodes.len());
    for ((node, change), (transform, scale)) in rig.nodes.iter().zip(changes).zip(&middle.locals) {
        let still = Straying { origin: 0.0, per_unit: 0.0, stretch: 1.0 };
        let (parent, scale) =
            (node.parent.map_or(still, |parent| all[parent.index()]), scale.abs().max_element());
        all.push(Straying {
            origin: parent.origin
                + parent.per_unit * (transform.position.length() + change.translation)
                + parent.stretch * change.translation,
            per_unit: parent.per_unit * (scale + change.scale)
                + parent.stretch * (change.rotation * scale + change.scale),
            stretch: parent.stretch * scale,
        });
    }
    all
}

/// How far apart two rotations take a point at a distance of 1, at most: twice the sine of the angle between their
/// quaternions. From a right angle on it is 2, since the way between them may then pass through a half turn.
fn chord(unit: Vec4, other: Vec4) -> f32 {
    match other.try_normalize() {
        Some(other) if other.dot(unit) > 0.0 => 2.0 * other.reject_from_normalized(unit).length(),
        _ => 2.0,
    }
}
