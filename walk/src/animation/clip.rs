//! Clips: keys over time for the translations, rotations and scales of nodes, interpolated as glTF does.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec4};

use super::NodeId;
use crate::{Invalid, require};

/// What a channel sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// The first three components are metres in the parent's space.
    Translation,
    /// A quaternion.
    Rotation,
    /// The first three components are factors.
    Scale,
}

/// How a value runs from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds until the next.
    Step,
    /// At an even pace. A rotation takes the shorter way.
    Linear,
    /// Along a Hermite spline. Each key has three values: the rate per second coming in, the value, and the rate
    /// going out.
    Cubic,
}

/// The keys of one property of one node.
pub struct Channel {
    pub(super) node: NodeId,
    pub(super) property: Property,
    interpolation: Interpolation,
    /// In seconds, rising.
    times: Vec<f32>,
    values: Vec<Vec4>,
}

impl Channel {
    /// A channel with a key at each of `times`, in seconds.
    ///
    /// # Errors
    /// If there are no keys, they are out of order or not finite, or the values are too few or too many.
    pub fn new(
        node: NodeId,
        property: Property,
        interpolation: Interpolation,
        times: Vec<f32>,
        mut values: Vec<Vec4>,
    ) -> Result<Self, Invalid> {
        let is_in_order = times.iter().all(|time| time.is_finite()) && times.is_sorted();
        require!(
            is_in_order && !times.is_empty(),
            "times",
            "are missing, out of order or not finite; export it again"
        );
        let (given, wanted) =
            (values.len(), times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 });
        require!(
            given == wanted,
            "values",
            "there are {given} where its keys need {wanted}; export it again"
        );
        require!(
            values.iter().all(|value| value.is_finite()),
            "values",
            "one is not finite; set that key again"
        );
        if property == Property::Rotation && interpolation != Interpolation::Cubic {
            // Each is put on the side of the one before, so that the way between them is the shorter.
            let mut before = Vec4::W;
            for value in &mut values {
                before = value.normalize_or(Vec4::W) * 1_f32.copysign(value.dot(before));
                *value = before;
            }
        }
        Ok(Self { node, property, interpolation, times, values })
    }

    fn key(&self, key: usize) -> Vec4 {
        self.values[if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key }]
    }

    /// How many keys are at or before a time.
    fn keys_passed(&self, seconds: f32) -> usize {
        self.times.partition_point(|&time| time <= seconds)
    }

    /// Its value at a time. A rotation need not be of unit length.
    pub(super) fn sample(&self, seconds: f32) -> Vec4 {
        self.after_keys(self.keys_passed(seconds), seconds).0
    }

    /// Its value at a time that is after `passed` keys and not after the next, and for a spline its rate per second.
    fn after_keys(&self, passed: usize, seconds: f32) -> (Vec4, Vec4) {
        let key = passed.saturating_sub(1);
        if passed == 0 || passed == self.times.len() || self.interpolation == Interpolation::Step {
            return (self.key(key), Vec4::ZERO);
        }
        let (from, to, length) = (self.key(key), self.key(passed), self.times[passed] - self.times[key]);
        let u = if length > 0.0 { (seconds - self.times[key]) / length } else { 0.0 };
        match (self.interpolation, self.property) {
            (Interpolation::Cubic, _) => {
                let (out, into) = (self.values[3 * key + 2] * length, self.values[3 * passed] * length);
                let (square, cube) = (3.0 * (to - from) - 2.0 * out - into, 2.0 * (from - to) + out + into);
                let rate = (out + (2.0 * square + 3.0 * cube * u) * u) / length.max(f32::MIN_POSITIVE);
                (from + (out + (square + cube * u) * u) * u, rate)
            }
            (_, Property::Rotation) => {
                (Quat::from_vec4(from).slerp(Quat::from_vec4(to), u).into(), Vec4::ZERO)
            }
            _ => (from.lerp(to, u), Vec4::ZERO),
        }
    }

    /// Points whose convex hull holds every value from `span.start` until just before `span.end`. For a rotation it
    /// holds a multiple of each. They are the Bézier control points of each piece between keys.
    pub(super) fn control_points(&self, span: Range<f32>) -> impl Iterator<Item = Vec4> {
        let first = self.keys_passed(span.start);
        let last = self.times.partition_point(|&time| time < span.end).max(first);
        (first..=last).flat_map(move |passed| {
            let start = if passed == first { span.start } else { self.times[passed - 1] };
            let end = if passed == last { span.end } else { self.times[passed] };
            let ((from, out), (to, into)) = (self.after_keys(passed, start), self.after_keys(passed, end));
            let third = (end - start) / 3.0;
            [from, from + out * third, to - into * third, to]
        })
    }

    /// A time strictly within `span` at which it jumps, near the middle of those at which it does.
    pub(super) fn step_within(&self, span: Range<f32>) -> Option<f32> {
        let (first, last) =
            (self.keys_passed(span.start), self.times.partition_point(|&time| time < span.end));
        let jumps = self.interpolation == Interpolation::Step && first < last;
        jumps.then(|| self.times[first.midpoint(last - 1)])
    }
}

/// An animation of a model's nodes. Clones share the keys, and are equal.
#[derive(Clone)]
pub struct Clip(Arc<Keys>);

struct Keys {
    number: usize,
    name: String,
    duration: f32,
    channels: Vec<Channel>,
}

impl Clip {
    /// The clip that is to have the place `number` in its rig. It lasts for `least_duration` or to its last key.
    // Hidden because only importers make rigs.
    #[doc(hidden)]
    pub fn new(number: usize, name: String, least_duration: f32, channels: Vec<Channel>) -> Self {
        let ends = channels.iter().filter_map(|channel| channel.times.last().copied());
        Self(Arc::new(Keys {
            number,
            name,
            duration: ends.fold(least_duration.max(0.0), f32::max),
            channels,
        }))
    }

    /// What its author called it. It may be empty.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.0.duration
    }

    /// The time within it, `seconds` after it began to play over and over.
    pub fn looped(&self, seconds: f32) -> f32 {
        if self.duration() > 0.0 { seconds.rem_euclid(self.duration()) } else { 0.0 }
    }

    pub(super) fn number(&self) -> usize {
        self.0.number
    }

    pub(super) fn channels(&self) -> &[Channel] {
        &self.0.channels
    }
}

impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Clip {}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clip({:?}, {} s)", self.name(), self.duration())
    }
}
