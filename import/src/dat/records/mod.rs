//! The layout of each kind of record. Nothing here follows a reference or judges a number.

mod geometry;
mod land;
mod materials;
mod models;
mod reader;
mod region;

pub use geometry::{Face, Polygon, PortalFork, Tree, Vertex};
pub use land::{BlockInfo, Building, CellPortal, EnvCell, Ground, Placed, PortalFlags};
pub use materials::{Image, Palette, Surface, SurfaceTexture};
pub use models::{CellStruct, Degrades, Environment, GfxObj, Setup};
pub use reader::{Parsed, Reader};
pub use region::{REGION_ID, Region, Scene, SceneObject};

pub trait Record: Sized {
    /// What the client calls it.
    const NAME: &str;
    /// Whether it is in the cell file.
    const IS_LAND: bool = false;
    /// Whether it opens with its own id.
    const HAS_ID: bool = true;

    /// Reads what follows the id.
    fn read(reader: &mut Reader) -> Parsed<Self>;

    /// Reads a payload to its last byte.
    fn parse(id: u32, payload: &[u8]) -> Parsed<Self> {
        let mut reader = Reader::new(payload);
        if let Some(stored) = reader.optional(Self::HAS_ID, Reader::u32)?.filter(|&stored| stored != id) {
            return Err(format!("opens with the id {stored:#010X}"));
        }
        let record = Self::read(&mut reader)?;
        reader.finish().map(|()| record)
    }
}
