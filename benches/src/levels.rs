//! Opening a glTF level whose rooms are found from its portals, in streets of copies.
//!
//! It is the example house, or up to a hundred copies of the `.glb` that `FRAMEWALK_LEVEL` names. An iteration reads the file and
//! publishes its blocks. The throughput is in copies, so it stays level if the time grows linearly.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use framewalk::{Settings, World, gltf};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HOUSE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house/house.glb");
/// From one copy to the next, in metres.
const SPACING: usize = 100;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .sample_size(10)
        .nresamples(10_000)
        .without_plots()
        .configure_from_args();
    let (level, counts) = match std::env::var_os("FRAMEWALK_LEVEL") {
        Some(path) => (path, &[1, 10, 100][..]),
        // A hundred furnished houses, ten times over, would take longer than all the other benches.
        None => (HOUSE.into(), &[1, 4][..]),
    };
    let level = std::fs::read(level).expect("the level can be read");
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let mut group = criterion.benchmark_group("level");
    for &count in counts {
        let path = folder.path().join(format!("{count}.glb"));
        std::fs::write(&path, copies(&level, count)).expect("the folder can be written");
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::new("open", count), |bencher| {
            bencher.iter(|| {
                let file = gltf::read(&path).expect("the level is valid");
                let mut world = World::new(file.widen(Settings::default()));
                file.blocks.into_iter().for_each(|block| world.insert_block(block));
                world
            });
        });
    }
    group.finish();
    criterion.final_summary();
}

/// A `.glb` with the nodes of another `count` times, in rows of ten. They share its meshes.
fn copies(glb: &[u8], count: usize) -> Vec<u8> {
    let length = u32::from_le_bytes([glb[12], glb[13], glb[14], glb[15]]) as usize;
    let (text, buffer) = glb[20..].split_at(length);
    let mut root: Value = serde_json::from_slice(text).expect("the level is a .glb");
    let (mut nodes, mut tops) = (Vec::new(), Vec::new());
    for copy in 0..count {
        let first = nodes.len() as u64;
        let moved = |list: &Value| -> Value {
            list.as_array().into_iter().flatten().filter_map(|index| Some(index.as_u64()? + first)).collect()
        };
        for mut node in root["nodes"].as_array().into_iter().flatten().cloned() {
            node.get_mut("children").into_iter().for_each(|children| *children = moved(children));
            nodes.push(node);
        }
        tops.push(nodes.len());
        let translation = [copy % 10 * SPACING, 0, copy / 10 * SPACING];
        nodes.push(json!({"translation": translation, "children": moved(&root["scenes"][0]["nodes"])}));
    }
    (root["nodes"], root["scenes"]) = (nodes.into(), json!([{"nodes": tops}]));
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [whole, own] = [20 + text.len() + buffer.len(), text.len()].map(|bytes| (bytes as u32).to_le_bytes());
    [&glb[..8], &whole, &own, b"JSON", &text, buffer].concat()
}
