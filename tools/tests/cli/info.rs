//! `framewalk info`.

use serde_json::{Value, json};

use crate::house::House;
use crate::{assert_says, exits, framewalk};

fn counts(world: &str) -> Value {
    serde_json::from_str(&exits(0, framewalk("info --json").arg(world)).out).unwrap()
}

#[test]
fn the_json_and_the_table_give_the_files_counts() {
    let mut expected = json!({
        "blocks": 9, "buildings": 1, "cells": 3, "portals": 12, "objects": 5, "movers": 0, "emitters": 0,
        "doors": 0, "triangles": 1874, "markers": [],
    });
    assert_eq!(counts("cottage.world.json"), expected);
    expected.as_object_mut().unwrap().remove("markers");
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

#[test]
fn markers_are_listed_with_their_rooms_and_extras() {
    let mut house = House::converted();
    house.json["blocks"][0]["markers"] =
        json!([{"name": "cook", "position": [111, 105, 0.15], "extras": {"hp": 3}}]);
    let path = house.saved().to_str().unwrap();
    assert_eq!(
        counts(path)["markers"],
        json!([{"name": "cook", "block": "7F7F", "position": [111.0, 105.0, 0.15], "room": "kitchen", "extras": {"hp": 3}}])
    );
    let table = exits(0, framewalk("info").arg(path)).out;
    assert_says(&table, &[r#"marker "cook" at (111.0, 105.0, 0.2), in kitchen, with {"hp":3}"#]);
}
