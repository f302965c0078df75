//! From a file to typed JSON, with errors that say where in it they are.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_ignored::Path as Field;
use serde_json::error::Category;

use super::source::Source;
use super::{FileError, Warnings};

/// Three bytes of text can make an object, and its entry takes hundreds.
const MAX_OBJECTS: usize = 1 << 22;

/// What is known of a kind of file before it is parsed.
pub struct Format {
    pub name: &'static str,
    /// The bracket that its JSON begins with.
    pub opener: char,
    pub max_mib: u64,
}

/// The text of a file that may be of this format.
pub fn read_text(path: &Path, format: Format) -> Result<String, FileError> {
    text_of(path, Source::open(path, format.max_mib)?, format)
}

/// `source`, which is from `path`, as text that may be of this format.
pub fn text_of(
    path: &Path,
    source: Source,
    Format { name, opener, max_mib }: Format,
) -> Result<String, FileError> {
    if source.len() > max_mib << 20 {
        return Err(FileError::new(path, format_args!("has over {max_mib} MiB of JSON; split it")));
    }
    let Some(text) = decoded(source.read()?) else {
        return Err(FileError::new(
            path,
            format_args!("is not UTF-8 text; give a {name} file, saved as JSON in UTF-8"),
        ));
    };
    let fault = match text.trim_start().chars().next() {
        _ if text.matches('{').nth(MAX_OBJECTS).is_some() => {
            format!("has over {MAX_OBJECTS} JSON objects; split it")
        }
        Some(first) if first == opener => return Ok(text),
        Some(first) => {
            format!("begins with {first:?}; give a {name} file, which is JSON that begins with {opener:?}")
        }
        None => format!("is empty; give a {name} file"),
    };
    Err(FileError::new(path, fault))
}

/// Text in UTF-8, or in UTF-16 if it begins with that byte-order mark. The mark is left out.
fn decoded(mut bytes: Vec<u8>) -> Option<String> {
    let unit = match bytes[..] {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        [0xEF, 0xBB, 0xBF, ..] => return String::from_utf8(bytes.split_off(3)).ok(),
        _ => return String::from_utf8(bytes).ok(),
    };
    let (pairs, []) = bytes[2..].as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

/// Parses `text`, the content of `path`, and warns of the fields that `T` does not have.
pub fn parse<T: DeserializeOwned>(path: &Path, text: &str, warnings: &mut Warnings) -> Result<T, FileError> {
    let mut json = serde_json::Deserializer::from_str(text);
    let mut warn = |field: Field<'_>| {
        if let Field::Map { key, .. } = &field {
            let fault = format_args!("unknown field {key:?} is ignored; check its spelling");
            warnings.add(spelled(&field).trim_start_matches('.'), fault);
        }
    };
    let value = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut json, &mut warn))
        .map_err(|error| FileError::new(path, explained(text, &error.path().to_string(), error.inner())))?;
    json.end().map_err(|error| FileError::new(path, explained(text, ".", &error)))?;
    Ok(value)
}

/// A field as errors spell it: `.blocks[0].id`.
fn spelled(field: &Field<'_>) -> String {
    match field {
        Field::Root => String::new(),
        Field::Seq { parent, index } => format!("{}[{index}]", spelled(parent)),
        Field::Map { parent, key } => format!("{}.{}", spelled(parent), key.escape_debug()),
        Field::Some { parent } | Field::NewtypeStruct { parent } | Field::NewtypeVariant { parent } => {
            spelled(parent)
        }
    }
}

fn explained(text: &str, item: &str, error: &serde_json::Error) -> String {
    let (line, column) = (error.line(), error.column());
    let message = error.to_string();
    let fault = message.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&message);
    let ends_in_a_number = fault == "invalid number" && text.ends_with(['.', '-', '+', 'e', 'E']);
    let fix = match if ends_in_a_number { Category::Eof } else { error.classify() } {
        Category::Eof => "; the file is cut short, so save or copy it again",
        Category::Syntax if fault.starts_with("recursion") => "; nest lists and objects at most 127 deep",
        Category::Syntax => "; write plain JSON, with finite numbers and no comments or trailing commas",
        Category::Data if fault.starts_with("missing field") => "; add it",
        Category::Data if fault.starts_with("duplicate field") => "; keep one",
        Category::Data | Category::Io => "",
    };
    match item {
        "." | "?" => format!("line {line}, column {column}: {fault}{fix}"),
        _ => format!("{item} (line {line}, column {column}): {fault}{fix}"),
    }
}
