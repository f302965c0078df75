//! From an accessor to its numbers: packed, interleaved or sparse, in any component type.

use framewalk_walk::{Invalid, require};
use glam::{Affine3A, DVec4, Mat4, Vec4};
use gltf_json::accessor::{ComponentType, Type, sparse::Sparse};
use gltf_json::{Accessor, Index, buffer};

use super::document::{Document, known, look_up, size};

/// The indices of the largest mesh.
const MAX_ELEMENTS: usize = 3 << 24;
/// The same without a buffer view, where no size of the file bounds them.
const MAX_ZEROS: usize = 1 << 21;
const UNSUITED: &str = "does not suit what it is used for; export the file again";

/// How one element is stored.
#[derive(Clone, Copy)]
struct Element {
    component: ComponentType,
    components: usize,
    normalized: bool,
}

impl Element {
    fn bytes(self) -> usize {
        self.component.size() * self.components
    }

    fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes.chunks_exact(self.component.size()).take(self.components).map(move |bytes| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let (number, full): (f64, f64) = match self.component {
                ComponentType::I8 => ((bits as i8).into(), i8::MAX.into()),
                ComponentType::U8 => (bits.into(), u8::MAX.into()),
                ComponentType::I16 => ((bits as i16).into(), i16::MAX.into()),
                ComponentType::U16 => (bits.into(), u16::MAX.into()),
                ComponentType::U32 => (bits.into(), u32::MAX.into()),
                ComponentType::F32 => return f32::from_bits(bits).into(),
            };
            if self.normalized { (number / full).max(-1.0) } else { number }
        })
    }

    /// A missing fourth component is 1.
    fn vector(self, bytes: &[u8]) -> DVec4 {
        let mut vector = DVec4::W;
        self.numbers(bytes).enumerate().for_each(|(axis, number)| vector[axis] = number);
        vector
    }

    fn matrix(self, bytes: &[u8]) -> Affine3A {
        let mut entries = [0.0; 16];
        entries.iter_mut().zip(self.numbers(bytes)).for_each(|(entry, number)| *entry = number as f32);
        Affine3A::from_mat4(Mat4::from_cols_array(&entries))
    }
}

impl Document {
    /// How many elements an accessor has.
    pub fn count(&self, index: Index<Accessor>) -> Result<usize, Invalid> {
        let accessor = look_up("accessor", &self.root.accessors, index.value())?;
        let (count, item) = (size(accessor.count), format_args!("accessor {index}"));
        let most = if accessor.buffer_view.is_some() { MAX_ELEMENTS } else { MAX_ZEROS };
        require!(count <= most, item, "has {count} elements; split the mesh to at most {most}");
        Ok(count)
    }

    /// How many components each element of an accessor has.
    pub fn components(&self, index: Index<Accessor>) -> Result<usize, Invalid> {
        let kind = known("type", &look_up("accessor", &self.root.accessors, index.value())?.type_)?;
        // Nothing is stored in these, whose columns would be padded.
        require!(!matches!(kind, Type::Mat2 | Type::Mat3), "type", "{UNSUITED}");
        Ok(kind.multiplicity())
    }

    /// Each element of an accessor that has one of the counts of `components`, which are at most 4.
    pub fn elements<T: Clone>(
        &self,
        index: Index<Accessor>,
        components: &[usize],
        convert: impl Fn(DVec4) -> T,
    ) -> Result<Vec<T>, Invalid> {
        self.decode(index, components, usize::MAX, |element, bytes| convert(element.vector(bytes)))
    }

    /// The attribute `name` of a primitive that has so many `vertices`.
    pub fn per_vertex(
        &self,
        name: &str,
        index: Index<Accessor>,
        components: &[usize],
        vertices: usize,
    ) -> Result<Vec<Vec4>, Invalid> {
        let given = self.count(index)?;
        require!(given == vertices, name, "has {given} elements for {vertices} vertices; export it again");
        self.elements(index, components, |element| element.as_vec4())
    }

    /// An accessor's first matrices, up to `most`.
    pub fn matrices(&self, index: Index<Accessor>, most: usize) -> Result<Vec<Affine3A>, Invalid> {
        self.decode(index, &[16], most, Element::matrix)
    }

    fn decode<T: Clone>(
        &self,
        index: Index<Accessor>,
        components: &[usize],
        most: usize,
        convert: impl Fn(Element, &[u8]) -> T,
    ) -> Result<Vec<T>, Invalid> {
        let (count, accessor) = (self.count(index)?, &self.root.accessors[index.value()]);
        let read = || {
            let element = Element {
                component: known("componentType", &accessor.component_type)?.0,
                components: self.components(index)?,
                normalized: accessor.normalized,
            };
            require!(components.contains(&element.components), "type", "{UNSUITED}");
            let convert = |bytes: &[u8]| convert(element, bytes);
            let offset = size(accessor.byte_offset.unwrap_or_default());
            let mut elements = match accessor.buffer_view {
                Some(view) => self.stored(view, offset, count, element)?.take(most).map(convert).collect(),
                None => vec![convert(&[0; 64]); count.min(most)],
            };
            if let Some(sparse) = &accessor.sparse {
                for (place, value) in self.replacements(sparse, element)?.take(elements.len()) {
                    require!(
                        place < count,
                        "sparse",
                        "replaces element {place} of {count}; export the file again"
                    );
                    if let Some(element) = elements.get_mut(place) {
                        *element = convert(value);
                    }
                }
            }
            Ok(elements)
        };
        read().map_err(|fault: Invalid| fault.within(format_args!("accessor {index}")))
    }

    fn replacements(
        &self,
        Sparse { count, indices, values, .. }: &Sparse,
        element: Element,
    ) -> Result<impl Iterator<Item = (usize, &[u8])>, Invalid> {
        let component = known("sparse componentType", &indices.component_type)?.0;
        let place = Element { component, components: 1, normalized: false };
        let places = self.stored(indices.buffer_view, size(indices.byte_offset), size(*count), place)?;
        let values = self.stored(values.buffer_view, size(values.byte_offset), size(*count), element)?;
        Ok(places.map(move |bytes| place.vector(bytes).x as usize).zip(values))
    }

    fn stored(
        &self,
        view: Index<buffer::View>,
        offset: usize,
        count: usize,
        element: Element,
    ) -> Result<impl Iterator<Item = &[u8]>, Invalid> {
        let (bytes, stride) = self.view(view)?;
        let stride = stride.unwrap_or(0).max(element.bytes());
        let bytes = bytes.get(offset..).unwrap_or_default();
        let room = bytes.len().checked_sub(element.bytes()).map_or(0, |rest| rest / stride + 1);
        let item = format_args!("buffer view {view}");
        require!(count <= room, item, "has room for {room} elements of {count}; export the file again");
        Ok(bytes.chunks(stride).take(count))
    }
}
