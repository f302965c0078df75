//! The vertices, polygons and trees that GfxObjs and Environments share.

use framewalk_walk::{Plane, Sphere};
use glam::{Vec2, Vec3};

use super::{Parsed, Reader};

/// A tree is read by recursion, and this depth fits any thread's stack.
const MAX_DEPTH: usize = 1024;

pub struct Vertex {
    pub id: u16,
    pub position: Vec3,
    pub normal: Vec3,
    pub uvs: Vec<Vec2>,
}

impl Vertex {
    /// A vertex array, in order of id.
    pub(super) fn read_all(reader: &mut Reader) -> Parsed<Vec<Self>> {
        let kind = reader.u32()?;
        if kind != 1 {
            return Err(format!("has vertices of type {kind}, and only type 1 is known"));
        }
        let mut vertices = reader.list(|reader| {
            let (id, count, position, normal) =
                (reader.u16()?, reader.u16()?, reader.vec3()?, reader.vec3()?);
            let uvs = reader.several(count, |reader| Ok(Vec2::new(reader.f32()?, reader.f32()?)))?;
            Ok(Self { id, position, normal, uvs })
        })?;
        vertices.sort_by_key(|vertex| vertex.id);
        Ok(vertices)
    }
}

pub struct Polygon {
    pub id: u16,
    /// Vertex ids, counter-clockwise from the front.
    pub corners: Vec<u16>,
    pub front: Face,
    pub back: Option<Face>,
}

/// One side of a polygon.
#[derive(Clone)]
pub struct Face {
    /// An index into the owner's surfaces.
    pub surface: Option<u16>,
    pub repeats: bool,
    /// For each corner, an index into its vertex's UVs. It may be empty.
    pub uvs: Vec<u8>,
}

impl Polygon {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Self> {
        let (id, count, mode, sides) = (reader.u16()?, reader.u8()?, reader.u8()?, reader.u32()?);
        let surfaces = [reader.i16()?, reader.i16()?];
        let corners = reader.several(count, Reader::u16)?;
        let mut face = |side: usize| -> Parsed<Face> {
            let uvs = reader.bytes(if mode & 4 << side == 0 { count.into() } else { 0 })?.to_vec();
            Ok(Face { surface: surfaces[side].try_into().ok(), repeats: mode & 1 << side != 0, uvs })
        };
        let front = face(0)?;
        let back = match sides {
            1 => Some(front.clone()),
            2 => Some(face(1)?),
            _ => None,
        };
        Ok(Self { id, corners, front, back })
    }

    /// Its vertices among `all`, which are in order of id.
    pub fn vertices<'a>(&self, all: &'a [Vertex]) -> Parsed<Vec<&'a Vertex>> {
        let find = |&id: &u16| match all.binary_search_by_key(&id, |vertex| vertex.id) {
            Ok(index) => Ok(&all[index]),
            Err(_) => Err(format!("lacks vertex {id}, which polygon {} names", self.id)),
        };
        self.corners.iter().map(find).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TreeKind {
    Cell,
    Physics,
    Drawing,
}

/// What is kept of a BSP tree.
#[derive(Default)]
pub struct Tree {
    /// The root's tag, as it is spoken.
    pub tag: [u8; 4],
    pub plane: Plane,
    pub sphere: Sphere,
    /// The planes of the root and of its chain of positive children, last first.
    pub chain: Vec<Plane>,
    pub portals: Option<Box<PortalFork>>,
}

/// A node that holds portals, or has some on both sides. No other affects the order of portals.
pub struct PortalFork {
    pub plane: Plane,
    /// Each is a polygon's id and the index of a building's portal.
    pub pairs: Vec<(u16, u16)>,
    /// Positive, then negative.
    pub children: [Option<Box<PortalFork>>; 2],
}

impl Tree {
    pub(super) fn read(reader: &mut Reader, kind: TreeKind) -> Parsed<Self> {
        Self::node(reader, kind, 1)
    }

    fn node(reader: &mut Reader, kind: TreeKind, depth: usize) -> Parsed<Self> {
        if depth > MAX_DEPTH {
            return Err(format!("has a tree over {MAX_DEPTH} nodes deep"));
        }
        let mut tree = Self { tag: reader.u32()?.to_be_bytes(), ..Self::default() };
        let has_child = match &tree.tag {
            b"LEAF" => return tree.leaf(reader, kind),
            b"BPnn" | b"BPIn" => [true, false],
            b"BpIN" | b"BpnN" => [false, true],
            b"BPIN" | b"BPnN" | b"PORT" => [true, true],
            _ => [false, false],
        };
        tree.plane = reader.plane()?;
        let mut children = [None, None];
        for side in (0..2).filter(|&side| has_child[side]) {
            let child = Self::node(reader, kind, depth + 1)?;
            children[side] = child.portals;
            if side == 0 {
                tree.chain = child.chain;
            }
        }
        // The plane of a node without children can be filler.
        if has_child.contains(&true) {
            tree.chain.push(tree.plane);
        }
        tree.branch(reader, kind, children)
    }

    fn leaf(mut self, reader: &mut Reader, kind: TreeKind) -> Parsed<Self> {
        reader.skip(4)?;
        if kind == TreeKind::Physics {
            reader.skip(4)?;
            self.sphere = reader.sphere()?;
            reader.skip_list(2)?;
        }
        Ok(self)
    }

    /// Reads what follows a node's children.
    fn branch(
        mut self,
        reader: &mut Reader,
        kind: TreeKind,
        children: [Option<Box<PortalFork>>; 2],
    ) -> Parsed<Self> {
        self.sphere = reader.optional(kind != TreeKind::Cell, Reader::sphere)?.unwrap_or_default();
        if kind == TreeKind::Drawing {
            let polygons = reader.u32()?;
            let pairs = reader.optional(&self.tag == b"PORT", Reader::u32)?.unwrap_or(0);
            reader.several(polygons, Reader::u16)?;
            let pairs = reader.several(pairs, |reader| Ok((reader.u16()?, reader.u16()?)))?;
            self.portals = match children {
                [only, None] | [None, only] if pairs.is_empty() => only,
                children => Some(Box::new(PortalFork { plane: self.plane, pairs, children })),
            };
        }
        Ok(self)
    }
}

impl PortalFork {
    /// It and all beneath it, each after its parent.
    pub fn nodes(&self) -> Vec<&Self> {
        let mut nodes = vec![self];
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            nodes.extend(node.children.iter().flatten().map(Box::as_ref));
            next += 1;
        }
        nodes
    }
}
