//! `framewalk convert`.

use crate::{assert_says, exits, framewalk};

#[test]
fn a_converted_world_gives_the_same_trace() {
    let folder = tempfile::tempdir().unwrap();
    for (world, poses) in [
        ("cottage.world.json", "--poses cottage.poses.json"),
        ("vault.world.json", "--poses vault.poses.json"),
        ("arwic", ""),
        ("catacombs", ""),
    ] {
        let name = world.trim_end_matches(".world.json");
        let copy = folder.path().join(format!("{name}.world.json"));
        let converted = exits(0, framewalk(&format!("convert {world}")).arg(&copy));
        let mut again = framewalk(&format!("trace {poses}"));
        again.arg(&copy);
        if poses.is_empty() {
            again.arg("--poses").arg(folder.path().join(format!("{name}.poses.json")));
        }
        if world == "arwic" {
            assert_says(&converted.err, &["movers", "emitters", "sky objects", "dropped"]);
        }
        let expected = exits(0, &mut framewalk(&format!("trace {world} {poses}"))).out;
        assert!(exits(0, &mut again).out == expected, "{world}");
    }
}

#[test]
fn a_refused_world_leaves_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("kept.world.json");
    std::fs::write(&out, "earlier").unwrap();
    assert_says(&exits(1, framewalk("convert cottage.poses.json").arg(&out)).err, &["cottage.poses.json"]);
    assert_says(
        &exits(1, framewalk("convert vault.world.json --block 0101").arg(&out)).err,
        &["no block 0101"],
    );
    assert_eq!(std::fs::read_to_string(&out).unwrap(), "earlier");
}

#[test]
fn swapped_arguments_overwrite_no_level_and_no_poses() {
    assert_says(&exits(1, &mut framewalk("convert vault.world.json my.poses.json")).err, &["my.poses.json"]);
    assert_says(
        &exits(1, &mut framewalk("convert vault.world.json level.glb")).err,
        &["level.glb", ".world.json"],
    );
}
