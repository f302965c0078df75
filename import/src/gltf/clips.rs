//! From a file's animations to clips.

use framewalk_walk::animation::{Channel, Interpolation, Property};
use framewalk_walk::{Clip, Invalid, NodeId, require, y_up};
use glam::{DVec4, Vec4Swizzles};
use gltf_json::animation::{Interpolation as Spelled, Sampler};
use serde::Deserialize;
use serde_json::Value;

use super::document::{Document, known, look_up, typed};
use crate::files::Warnings;

/// The most times and values that are read. A small file can name them many times over.
const MAX_NUMBERS: usize = 1 << 25;

/// `gltf_json` has no channel without a node, which extensions use.
#[derive(Deserialize)]
struct Animation {
    #[serde(default)]
    name: String,
    channels: Vec<ChannelEntry>,
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct ChannelEntry {
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    path: String,
    #[serde(default)]
    extensions: Value,
}

impl Target {
    /// The node, and the name of its property. `KHR_animation_pointer` may name those too.
    fn node_and_path(&self) -> Option<(usize, &str)> {
        let Some(pointer) = self.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
            return Some((self.node?, &self.path));
        };
        let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
        Some((node.parse().ok()?, path))
    }
}

struct Reader<'a> {
    document: &'a Document,
    /// By the node's index in the file.
    ids: &'a [NodeId],
    numbers: usize,
}

/// `ids` has the model's node for each of the file's.
pub fn read(
    document: &Document,
    animations: Vec<Value>,
    ids: &[NodeId],
    warnings: &mut Warnings,
) -> Result<Vec<Clip>, Invalid> {
    let mut reader = Reader { document, ids, numbers: 0 };
    let clip = |(number, animation)| {
        let clip = typed(animation).and_then(|animation| reader.clip(number, animation, warnings));
        clip.map_err(|fault| fault.within(format_args!("animation {number}")))
    };
    animations.into_iter().enumerate().map(clip).collect()
}

impl Reader<'_> {
    fn clip(
        &mut self,
        number: usize,
        animation: Animation,
        warnings: &mut Warnings,
    ) -> Result<Clip, Invalid> {
        let (mut channels, mut duration) = (Vec::new(), 0_f32);
        for (place, entry) in animation.channels.iter().enumerate() {
            let named = |fault: Invalid| fault.within(format_args!("channel {place}"));
            let sampler = look_up("sampler", &animation.samplers, entry.sampler).map_err(named)?;
            let (node, property) = match entry.target.node_and_path() {
                Some((node, "translation")) => (node, Property::Translation),
                Some((node, "rotation")) => (node, Property::Rotation),
                Some((node, "scale")) => (node, Property::Scale),
                other => {
                    let what = match other {
                        Some((_, "weights")) => "the motion of shape keys",
                        _ => "animation of what is not a node's transform",
                    };
                    warnings.dropped(format_args!("animation {number}"), what);
                    // The clip still lasts as long as its author made it.
                    let times = self.times(sampler).unwrap_or_default();
                    duration = times.into_iter().filter(|time| time.is_finite()).fold(duration, f32::max);
                    continue;
                }
            };
            channels.push(self.channel(node, property, sampler).map_err(named)?);
        }
        Ok(Clip::new(number, animation.name, duration, channels))
    }

    fn spend(&mut self, numbers: usize) -> Result<(), Invalid> {
        self.numbers = self.numbers.saturating_add(numbers);
        require!(
            self.numbers <= MAX_NUMBERS,
            "keys",
            "take the model past {MAX_NUMBERS} times and values; sample its clips less often"
        );
        Ok(())
    }

    fn times(&mut self, sampler: &Sampler) -> Result<Vec<f32>, Invalid> {
        self.spend(self.document.count(sampler.input)?)?;
        self.document.elements(sampler.input, &[1], |time| time.x as f32)
    }

    fn channel(&mut self, node: usize, property: Property, sampler: &Sampler) -> Result<Channel, Invalid> {
        let interpolation = match known("interpolation", &sampler.interpolation)? {
            Spelled::Step => Interpolation::Step,
            Spelled::Linear => Interpolation::Linear,
            Spelled::CubicSpline => Interpolation::Cubic,
        };
        let z_up = |value: DVec4| match (property, value.as_vec4()) {
            (Property::Scale, factors) => factors.xzyw(),
            (_, value) => y_up::to_engine(value.truncate()).extend(value.w),
        };
        let times = self.times(sampler)?;
        self.spend(self.document.count(sampler.output)?)?;
        let components = if property == Property::Rotation { 4 } else { 3 };
        let values = self.document.elements(sampler.output, &[components], z_up)?;
        Channel::new(*look_up("node", self.ids, node)?, property, interpolation, times, values)
    }
}
