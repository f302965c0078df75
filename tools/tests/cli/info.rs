//! `framewalk info`.

use serde_json::{Value, json};

use crate::{exits, framewalk};

fn counts(world: &str) -> Value {
    serde_json::from_str(&exits(0, framewalk("info --json").arg(world)).out).unwrap()
}

#[test]
fn the_json_and_the_table_give_the_files_counts() {
    let expected = json!({
        "blocks": 9, "buildings": 1, "cells": 3, "portals": 12, "objects": 5, "movers": 0, "emitters": 0,
        "triangles": 1874,
    });
    assert_eq!(counts("cottage.world.json"), expected);
    let table = exits(0, &mut framewalk("info cottage.world.json")).out;
    let rows = table.lines().map(|row| row.split_once(' ').unwrap());
    assert_eq!(
        rows.map(|(name, count)| (name, count.trim().parse::<u32>().unwrap())).collect::<Value>(),
        expected
    );
}

#[test]
fn a_built_in_world_is_counted_with_its_movers_and_emitters() {
    let arwic = counts("arwic");
    assert_eq!(["blocks", "buildings", "movers", "emitters"].map(|name| &arwic[name]), [169, 30, 114, 20]);
}
