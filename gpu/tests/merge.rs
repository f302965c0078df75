//! Adjacency merging, without a GPU.

use framewalk_gpu::Submission;
use framewalk_gpu::merge::{Batches, MergeInput};
use framewalk_gpu::panels::PanelProjection;
use framewalk_gpu::runs::{Instance, Run, SubsetRow};
use framewalk_walk::assets::Variant;
use framewalk_walk::{
    Camera, Command, Draw, DrawState, Factors, Location, MaterialId, MeshId, Op, PanelVertex, PartId, Stage,
    Viewpoint, Zone,
};
use glam::{Vec2, Vec3};

const OPAQUE: DrawState = DrawState::OPAQUE;
const BLENDED: DrawState = DrawState::new(Factors::Alpha, false);
const LANDSCAPE: Op = Op::Stage(Stage::Landscape);

/// Two meshes of four one-triangle subsets, of which the first three have one material.
fn subsets() -> Vec<Box<[SubsetRow]>> {
    let row = |mesh: u32, subset: u32| SubsetRow {
        first_index: mesh * 12 + subset * 3,
        index_count: 3,
        base_vertex: mesh * 100,
        layers: [MaterialId(subset / 3); 4],
        variant: Variant::PLAIN,
        is_shell: mesh == 0,
    };
    (0..2).map(|mesh| (0..4).map(|subset| row(mesh, subset)).collect()).collect()
}

fn draw(mesh: u32, subset: u16, part: u32, state: DrawState) -> Op {
    Op::Draw(Draw::new(MeshId(mesh), subset, state, PartId(part), None))
}

fn merged_with(ops: &[Op], change: impl FnOnce(&mut MergeInput)) -> Batches {
    let commands: Vec<Command> = ops.iter().cloned().map(Command::from).collect();
    let viewpoint = Viewpoint::new(&Camera::new(Location::default(), Vec3::Y, [64, 64])).unwrap();
    let mut input = MergeInput {
        commands: &commands,
        panel_vertices: &[Vec2::ZERO, Vec2::X, Vec2::Y].map(|pixel| PanelVertex { pixel, nearness: 1.0 }),
        index_ranges: framewalk_walk::IndexRanges::EMPTY,
        subsets: &subsets(),
        panels: Some(PanelProjection::new(&viewpoint, false)),
        zones: true,
        sky: true,
        submission: Submission::Merged,
        depth_prepass: false,
    };
    change(&mut input);
    let mut batches = Batches::default();
    batches.merge(input);
    batches
}

fn merged(ops: &[Op]) -> Batches {
    merged_with(ops, |_| {})
}

/// Each draw's triangles and instances.
fn shapes(batches: &Batches) -> Vec<(u32, u32)> {
    batches.args.iter().map(|args| (args.index_count / 3, args.instance_count)).collect()
}

#[test]
fn a_run_ends_at_a_change_of_state_or_stage_and_at_a_host_turn() {
    let host = Draw::new(MeshId(0), 0, OPAQUE, PartId(9), None);
    let (a, b) = (draw(0, 0, 0, OPAQUE), draw(1, 0, 1, OPAQUE));
    let glass = draw(1, 0, 1, BLENDED);
    let ops = [
        LANDSCAPE,
        a.clone(),
        b,
        glass,
        a.clone(),
        Op::Stage(Stage::LookIn),
        a.clone(),
        Op::HostTurn(host),
        a,
    ];
    let run = |stage, state, args| Run::Draws { stage, state, variant: Variant::PLAIN, zoned: false, args };
    let expected = [
        run(Stage::Landscape, OPAQUE, 0..2),
        run(Stage::Landscape, BLENDED, 2..3),
        run(Stage::Landscape, OPAQUE, 3..4),
        run(Stage::LookIn, OPAQUE, 4..5),
        Run::HostTurn(Stage::LookIn, host),
        run(Stage::LookIn, OPAQUE, 5..6),
    ];
    assert_eq!(merged(&ops).runs, expected);
}

#[test]
fn only_neighbours_of_one_subset_are_instanced() {
    let ops = [
        LANDSCAPE,
        draw(0, 0, 1, OPAQUE),
        draw(0, 0, 2, OPAQUE),
        draw(1, 0, 3, OPAQUE),
        draw(0, 0, 4, OPAQUE),
    ];
    assert_eq!(shapes(&merged(&ops)), [(1, 2), (1, 1), (1, 1)]);
}

#[test]
fn subsets_that_follow_on_in_one_part_and_surface_are_one_draw() {
    let of = |draws: &[(u16, u32)]| {
        let ops: Vec<_> = draws.iter().map(|&(subset, part)| draw(0, subset, part, OPAQUE)).collect();
        shapes(&merged(&ops))
    };
    assert_eq!(of(&[(0, 1), (1, 1), (2, 1), (3, 1)]), [(3, 1), (1, 1)], "the last has another material");
    assert_eq!(of(&[(0, 1), (1, 2)]), [(1, 1), (1, 1)], "another part");
    assert_eq!(of(&[(1, 1), (0, 1)]), [(1, 1), (1, 1)], "backwards");
    assert_eq!(of(&[(0, 1), (0, 2), (1, 2)]), [(1, 2), (1, 1)], "the first instance has no second subset");
}

#[test]
fn the_clear_and_its_seals_share_a_call_and_can_be_left_out() {
    let ops = [Op::Stage(Stage::Panels), Op::ClearDepth, Op::Seal(0..3), Op::Punch(0..3)];
    assert_eq!(merged(&ops).runs, [Run::Panels(0..12)]);
    assert_eq!(merged_with(&ops, |input| input.submission = Submission::Direct).runs.len(), 3);
    assert_eq!(merged_with(&ops, |input| input.panels = None).runs, []);
}

#[test]
fn the_sky_can_be_left_out() {
    let ops = [Op::Stage(Stage::Sky), draw(0, 0, 1, OPAQUE), LANDSCAPE, draw(1, 0, 2, OPAQUE)];
    let kept = Run::Draws {
        stage: Stage::Landscape,
        state: OPAQUE,
        variant: Variant::PLAIN,
        zoned: false,
        args: 0..1,
    };
    assert_eq!(merged_with(&ops, |input| input.sky = false).runs, [kept]);
}

#[test]
fn a_cut_outlasts_a_sky_that_is_left_out_and_only_its_start_and_end_split_a_run() {
    let cut = |zone| Op::CutToZones(Some([Zone(zone); 2]));
    let a = draw(0, 0, 1, OPAQUE);
    let ops =
        [Op::Stage(Stage::Sky), cut(1), LANDSCAPE, a.clone(), cut(2), a.clone(), Op::CutToZones(None), a];
    let run = |zoned, args| Run::Draws {
        stage: Stage::Landscape,
        state: OPAQUE,
        variant: Variant::PLAIN,
        zoned,
        args,
    };
    assert_eq!(merged_with(&ops, |input| input.sky = false).runs, [run(true, 0..2), run(false, 2..3)]);
    assert_eq!(merged_with(&ops, |input| input.zones = false).runs, [run(false, 0..3)]);
}

/// What a GPU does with the batches: every triangle in order, with all that decides its pixels.
fn triangles(batches: &Batches) -> Vec<String> {
    let mut drawn = Vec::new();
    for run in batches.runs.iter().cloned() {
        match run {
            Run::Draws { stage, state, zoned, args, .. } => {
                for args in &batches.args[args.start as usize..args.end as usize] {
                    let instances =
                        &batches.instances[args.first_instance as usize..][..args.instance_count as usize];
                    for Instance { place, layers, cut, .. } in instances {
                        let zones = zoned.then(|| batches.cuts[*cut as usize]);
                        for index in (args.first_index..args.first_index + args.index_count).step_by(3) {
                            drawn.push(format!(
                                "{:?}",
                                (stage, state, zones, place, layers, index, args.base_vertex)
                            ));
                        }
                    }
                }
            }
            Run::Panels(corners) => {
                drawn.extend(corners.map(|at| format!("{:?}", batches.corners[at as usize])))
            }
            turn => drawn.push(format!("{turn:?}")),
        }
    }
    drawn
}

#[test]
fn merging_random_commands_draws_the_same_triangles_in_the_same_order() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut op = || {
        let state = if rng.u8(..8) == 0 { BLENDED } else { OPAQUE };
        let pose = (rng.u8(..4) == 0).then(|| rng.u32(..2));
        let draw = Draw::new(MeshId(rng.u32(..2)), rng.u16(..4), state, PartId(rng.u32(..2)), pose);
        match rng.u8(..40) {
            0 => LANDSCAPE,
            1 => Op::Stage(Stage::Drain),
            2 => Op::Punch(0..3),
            3 => Op::ClearDepth,
            4 => Op::HostTurn(draw),
            5 => Op::CutToZones(None),
            6 | 7 => Op::CutToZones(Some([Zone(rng.u32(..3)); 2])),
            _ => Op::Draw(draw),
        }
    };
    let ops: Vec<_> = (0..5000).map(|_| op()).collect();
    let (merged, direct) = (merged(&ops), merged_with(&ops, |input| input.submission = Submission::Direct));
    assert_eq!(triangles(&merged), triangles(&direct));
    assert_eq!(
        direct.runs.len(),
        ops.iter().filter(|op| !matches!(op, Op::Stage(_) | Op::CutToZones(_))).count()
    );
    assert!(merged.args.len() < merged.instances.len() && merged.instances.len() < direct.instances.len());
}

#[test]
fn the_depth_of_shells_comes_first_less_the_seals_and_without_look_ins() {
    let shell = |part| [0, 1].map(|subset| draw(0, subset, part, OPAQUE));
    let ops = [
        &[LANDSCAPE, draw(1, 0, 9, OPAQUE)][..],
        &shell(1),
        &[draw(0, 2, 1, BLENDED), Op::Stage(Stage::LookIn)],
        &shell(2),
        &[Op::Stage(Stage::Panels), Op::ClearDepth, Op::Seal(0..3), Op::Stage(Stage::Interior)],
        &shell(3),
    ]
    .concat();
    let (plain, batches) = (merged(&ops), merged_with(&ops, |input| input.depth_prepass = true));
    let (own, seals) = (plain.args.len() as u32, 6..plain.corners.len() as u32);
    let first = [Run::Occluders(own..own + 1), Run::Exits(seals), Run::Occluders(own + 1..own + 2)];
    assert_eq!(batches.runs, [&first[..], &plain.runs].concat());
    let shells = batches.args[own as usize..].iter();
    let shells = shells.map(|args| (batches.instances[args.first_instance as usize].place, args.index_count));
    assert_eq!(shells.collect::<Vec<_>>(), [(3, 6), (1, 6)]);
}
