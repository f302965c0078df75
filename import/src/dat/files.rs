//! The two or three files of a folder.

use std::fs::{self, File};
use std::io::Cursor;
use std::path::Path;

use super::container::{Container, Kind};
use super::records::{Image, Parsed, Record};
use crate::files::FileError;

const CELL: &str = "client_cell_1.dat";
const PORTAL: &str = "client_portal.dat";
const HIGH_RESOLUTION: &str = "client_highres.dat";

pub struct Files {
    pub cell: Container,
    pub portal: Container,
    pub high_resolution: Option<Container>,
}

impl Files {
    pub fn open(folder: &Path) -> Result<Self, FileError> {
        let unreadable = |path: &Path, error| FileError::new(path, format_args!("cannot be read: {error}"));
        let names: Vec<_> = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
            .map_err(|error| unreadable(folder, error))?;
        let optional = |wanted: &str, kind| {
            let mut alike = names.iter().filter(|name| name.eq_ignore_ascii_case(wanted));
            let Some(name) = alike.next() else { return Ok(None) };
            if let Some(other) = alike.next() {
                return Err(FileError::new(
                    folder,
                    format_args!("has both {name:?} and {other:?}; keep one"),
                ));
            }
            let path = folder.join(name);
            // Opening a pipe would wait for its writer.
            if !path.is_file() {
                return Err(FileError::new(&path, "is not a plain file; put the client's file in its place"));
            }
            let file = File::open(&path).map_err(|error| unreadable(&path, error))?;
            Container::open(path, file, kind).map(Some)
        };
        let required = |wanted: &str, kind| {
            let fault = format!("has no {wanted}; name the folder that holds {CELL} and {PORTAL}");
            optional(wanted, kind)?.ok_or_else(|| FileError::new(folder, fault))
        };
        Ok(Self {
            cell: required(CELL, Kind::Cell)?,
            portal: required(PORTAL, Kind::Portal)?,
            high_resolution: optional(HIGH_RESOLUTION, Kind::Portal)?,
        })
    }

    pub fn in_memory(cell: Vec<u8>, portal: Vec<u8>) -> Result<Self, FileError> {
        let open = |name: &str, bytes, kind| Container::open(name.into(), Cursor::new(bytes), kind);
        Ok(Self {
            cell: open(CELL, cell, Kind::Cell)?,
            portal: open(PORTAL, portal, Kind::Portal)?,
            high_resolution: None,
        })
    }

    /// The file that holds a record, or should.
    pub fn home<R: Record>(&self, id: u32) -> &Container {
        let sharper = self.high_resolution.as_ref().filter(|file| R::NAME == Image::NAME && file.has(id));
        if R::IS_LAND { &self.cell } else { sharper.unwrap_or(&self.portal) }
    }

    pub fn has<R: Record>(&self, id: u32) -> bool {
        self.home::<R>(id).has(id)
    }

    pub fn payload<R: Record>(&self, id: u32) -> Parsed<Vec<u8>> {
        let file = self.home::<R>(id);
        file.read(file.entry(id).map_err(|fault| format!("cannot be found ({fault})"))?.ok_or("is missing")?)
    }
}
