//! Parsing every record of a folder.

use super::container::{Container, Entry};
use super::files::Files;
use super::known;
use super::records::*;
use crate::files::FileError;

/// What [`DatFolder::audit`](super::DatFolder::audit) found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// The records that were parsed to their last byte.
    pub sound: usize,
    /// The records of kinds that are not read, such as sounds and animations.
    pub skipped: usize,
    /// How many of the values known of the last retail files were compared: none unless the files are those.
    pub compared: usize,
    /// Each damaged record, and each known value that differs.
    pub faults: Vec<FileError>,
}

pub fn audit(files: &Files, mut progress: impl FnMut(usize, usize)) -> Result<Audit, FileError> {
    let containers = [Some(&files.cell), Some(&files.portal), files.high_resolution.as_ref()];
    let listed = containers.into_iter().flatten().map(|file| Ok((file, file.entries(0..=u32::MAX)?)));
    let listed = listed.collect::<Result<Vec<_>, FileError>>()?;
    let counts: Vec<_> = listed.iter().map(|(_, entries)| entries.len()).collect();
    let (mut audit, total) = (Audit::default(), counts.iter().sum());
    for (number, (file, entries)) in listed.into_iter().enumerate() {
        for entry in entries {
            match parser_of(entry.id, number == 0).map(|parse| parse(file, entry)) {
                None => audit.skipped += 1,
                Some(Ok(())) => audit.sound += 1,
                Some(Err(fault)) => audit.faults.push(fault),
            }
            progress(audit.sound + audit.skipped + audit.faults.len(), total);
        }
    }
    let comparison = known::compare(files, &counts);
    audit.compared = comparison.compared;
    audit.faults.extend(comparison.faults);
    Ok(audit)
}

type Parser = fn(&Container, Entry) -> Result<(), FileError>;

fn parser_of(id: u32, is_land: bool) -> Option<Parser> {
    Some(match (is_land, id.to_be_bytes()) {
        (true, [0xFF, 0xFF, ..] | [_, _, 0, _]) => return None,
        (true, [_, _, 0xFF, 0xFF]) => parse::<Ground>,
        (true, [_, _, 0xFF, 0xFE]) => parse::<BlockInfo>,
        (true, _) => parse::<EnvCell>,
        (false, [0x01, ..]) => parse::<GfxObj>,
        (false, [0x02, ..]) => parse::<Setup>,
        (false, [0x04, ..]) => parse::<Palette>,
        (false, [0x05, ..]) => parse::<SurfaceTexture>,
        (false, [0x06, ..]) => parse::<Image>,
        (false, [0x08, ..]) => parse::<Surface>,
        (false, [0x0D, ..]) => parse::<Environment>,
        (false, [0x11, ..]) => parse::<Degrades>,
        (false, [0x12, ..]) => parse::<Scene>,
        (false, [0x13, ..]) => parse::<Region>,
        (false, _) => return None,
    })
}

fn parse<R: Record>(file: &Container, entry: Entry) -> Result<(), FileError> {
    let parsed = file.read(entry).and_then(|payload| R::parse(entry.id, &payload)).map(drop);
    parsed.map_err(|fault| file.fault::<R>(entry.id, format_args!("{fault}; copy the file again")))
}
