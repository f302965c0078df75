//! A host's own surface function, which materials can name.

use std::fmt;
use std::sync::Arc;

use super::store::Shared;

/// WGSL that defines `fn surface(in: Surface) -> vec4f`, which gives a pixel's linear colour and alpha.
/// `docs/shading.md` lists what it can read and call.
///
/// The renderer compiles it when a frame first needs it. Clones are the same shader, and materials that share one are
/// drawn together.
#[derive(Clone)]
pub struct Shader(Arc<Text>);

struct Text {
    name: String,
    source: String,
}

impl Shader {
    /// The shader with this source. Errors call it `name`, so the name of its file suits.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        Self(Arc::new(Text { name: name.into(), source: source.into() }))
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its WGSL.
    pub fn source(&self) -> &str {
        &self.0.source
    }
}

/// Only clones are equal.
impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Shader {}

impl Shared for Shader {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shader({:?})", self.name())
    }
}
