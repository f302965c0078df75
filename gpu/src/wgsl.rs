//! Putting the shader's source together, with a host's surface function or without, and finding its faults.

use std::collections::HashSet;
use std::error::Error;

use framewalk_walk::Shader;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, Span};
use wgpu::{Device, ShaderModule};

use crate::RenderError;
use crate::error::compiled;

const FILES: [&str; 8] = [
    include_str!("shaders/world.wgsl"),
    include_str!("shaders/pixels.wgsl"),
    include_str!("shaders/material.wgsl"),
    include_str!("shaders/filters.wgsl"),
    include_str!("shaders/light.wgsl"),
    include_str!("shaders/lamps.wgsl"),
    include_str!("shaders/sun.wgsl"),
    include_str!("shaders/cut.wgsl"),
];

/// What a host's shader may use. All else that the files declare is given [`private_name`]s, so that the host is free to
/// use the plain ones. No field that a host reads may therefore be named like a private declaration.
const PUBLIC_NAMES: [&str; 15] = [
    "Light",
    "Surface",
    "ambient_light",
    "ambient_occlusion",
    "frame_parameter",
    "light",
    "light_count",
    "mapped_normal",
    "metallic_roughness",
    "parameter",
    "sample_texture",
    "sun_shadow",
    "sunlight",
    "to_linear",
    "to_srgb",
];

const SIGNATURE: &str = "fn surface(in: Surface) -> vec4f";

/// What an entry point, an override or another private declaration is called in the compiled module.
pub(crate) fn private_name(name: &str) -> String {
    format!("framewalk_{name}")
}

/// The renderer's own part of every module.
pub(crate) struct Source(String);

impl Source {
    /// `sampling` is the file that reads textures, bindless or packed.
    pub fn new(sampling: &str) -> Self {
        let text = [&[sampling], &FILES[..]].concat().concat();
        let private: HashSet<_> =
            text.lines().filter_map(declared_name).filter(|name| !PUBLIC_NAMES.contains(name)).collect();
        let mut renamed = String::new();
        for piece in text.split_inclusive(ends_word) {
            let (word, rest) = piece.split_at(piece.trim_end_matches(ends_word).len());
            match private.contains(word) {
                true => renamed.extend([&private_name(word), rest]),
                false => renamed.push_str(piece),
            }
        }
        Self(renamed)
    }

    /// The module for materials that name no shader.
    pub fn built_in(&self, device: &Device) -> ShaderModule {
        create(device, "framewalk", &format!("{}{SIGNATURE} {{ return in.color; }}", self.0))
    }

    /// The module for a host's shader.
    pub fn with_shader(&self, device: &Device, shader: &Shader) -> Result<ShaderModule, RenderError> {
        let own = shader.source();
        let text = [&self.0, own.strip_prefix('\u{FEFF}').unwrap_or(own)].concat();
        // wgpu's own report would count the lines of the whole module.
        check(&text, self.0.len()).map_err(|(at, message)| fault(shader, at, message))?;
        let module = compiled(device, || create(device, shader.name(), &text))?;
        module.map_err(|error| refused(shader, &error))
    }
}

fn create(device: &Device, label: &str, text: &str) -> ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(text.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
}

fn ends_word(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

/// The name that an unindented line declares.
fn declared_name(line: &str) -> Option<&str> {
    let rest = match line.split_once(' ')? {
        ("fn" | "const" | "override" | "struct" | "var<private>", rest) => rest,
        _ if line.starts_with("@group") => line.split_once(':')?.0.rsplit_once(' ')?.1,
        _ => return None,
    };
    rest.split(ends_word).next()
}

/// Finds the first fault of a module whose bytes from `start` are the host's. Gives its line among those, and what it is.
fn check(text: &str, start: usize) -> Result<(), (Option<u32>, String)> {
    let line_of = |span: Span| {
        let before = text.get(start..span.to_range()?.start)?;
        Some(before.matches('\n').count() as u32 + 1)
    };
    // The renderer's own part compiles, unless it finds another thing than it expects under some name.
    let located = |line: Option<u32>, message: String| match line {
        Some(_) => (line, message),
        None => (None, format!("it must define `{SIGNATURE}`, and no name that WGSL has: {message}")),
    };
    let module = naga::front::wgsl::parse_str(text).map_err(|error| {
        let labels = error.labels().map(|(_, label)| label).filter(|label| !error.message().contains(label));
        let message = [error.message()].into_iter().chain(labels).chain(error.notes()).collect::<Vec<_>>();
        located(error.labels().find_map(|(span, _)| line_of(span)), message.join("; "))
    })?;
    let bound = module.global_variables.iter().filter(|(_, variable)| variable.binding.is_some());
    if let Some(line) =
        bound.filter_map(|(handle, _)| line_of(module.global_variables.get_span(handle))).next()
    {
        return Err((Some(line), "it cannot have bindings; use `parameter` and `sample_texture`".into()));
    }
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map(drop).map_err(|error| {
        // Its spans narrow from the function to the expression.
        located(error.spans().filter_map(|&(span, _)| line_of(span)).last(), causes(error.as_inner()))
    })
}

fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A fault without a line of its own is put at the surface function's.
fn fault(shader: &Shader, line: Option<u32>, message: String) -> RenderError {
    let defines_surface = |line: &str| declared_name(line.trim_start()) == Some("surface");
    let line = line.or_else(|| Some(shader.source().lines().position(defines_surface)? as u32 + 1));
    RenderError::Shader { name: shader.name().into(), line: line.unwrap_or(1), message }
}

/// For valid WGSL that the device does not take.
pub(crate) fn refused(shader: &Shader, error: &wgpu::Error) -> RenderError {
    fault(shader, None, format!("the device refuses it: {error}"))
}
