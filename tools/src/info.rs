//! `framewalk info`: what a world holds.

use std::io::{self, Write};

use anyhow::Result;
use framewalk::Marker;
use serde_json::{Value, json};

use crate::open::{At, Opened, PosesArg, WalkOptions, WorldArg};
use crate::report::say;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// In a DAT folder, count only what is round this place
    #[arg(long, value_name = "PLACE")]
    at: Option<At>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let mut opened = args.world.open(options)?;
    if args.at.is_some() || !opened.load_all()? {
        let near = opened.poses(&PosesArg { file: None, at: args.at })?[0].camera.eye.block();
        opened.folder.iter().for_each(|_| say(format_args!("These are the counts round block {near}.")));
    }
    let census = opened.world.census();
    let counts = [
        ("blocks", census.blocks),
        ("buildings", census.buildings),
        ("cells", census.cells),
        ("portals", census.portals),
        ("objects", census.objects),
        ("movers", census.movers),
        ("emitters", census.emitters),
        ("doors", opened.world.blocks().map(|block| opened.world.doors(block).count()).sum()),
        ("triangles", census.triangles),
    ];
    let mut blocks: Vec<_> = opened.world.blocks().collect();
    blocks.sort();
    let markers: Vec<_> = blocks.into_iter().flat_map(|block| opened.world.markers(block)).collect();
    let mut out = io::stdout().lock();
    if args.json {
        let counts = counts.map(|(name, count)| format!("\"{name}\": {count}")).join(", ");
        let markers: Value = markers.iter().map(|marker| marker_json(&opened, marker)).collect();
        writeln!(out, "{{{counts}, \"markers\": {markers}}}")?;
    } else {
        counts.iter().try_for_each(|(name, count)| writeln!(out, "{name:<10}{count:>10}"))?;
        markers.iter().try_for_each(|marker| writeln!(out, "{}", marker_line(&opened, marker)))?;
    }
    Ok(())
}

fn marker_line(opened: &Opened, marker: &Marker<'_>) -> String {
    let room = room_of(opened, marker).map_or_else(|| "outdoors".into(), |room| format!("in {room}"));
    let extras = extras_of(marker).map(|extras| format!(", with {extras}")).unwrap_or_default();
    format!("marker {:?} at {}, {room}{extras}", marker.name, opened.coordinates.spell(marker.place.location))
}

fn marker_json(opened: &Opened, marker: &Marker<'_>) -> Value {
    let at = marker.place.location;
    // To the millimetre, without the digits that widening a float adds.
    let position = (opened.coordinates.of(at.block(), at.point()).as_dvec3() * 1000.0).round() / 1000.0 + 0.0;
    json!({
        "name": marker.name,
        "block": at.block().to_string(),
        "position": position.to_array(),
        "room": room_of(opened, marker),
        "extras": extras_of(marker),
    })
}

fn room_of(opened: &Opened, marker: &Marker<'_>) -> Option<String> {
    marker.place.location.cell().filter(|cell| cell.is_interior()).map(|cell| opened.names.cell(cell))
}

fn extras_of(marker: &Marker<'_>) -> Option<Value> {
    serde_json::from_str(marker.extras?).ok()
}
