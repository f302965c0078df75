//! `--at`: a place in a world, as players write it.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use framewalk::files::NamedCamera;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BLOCK_SIZE, BlockId, Camera, CellId, LANDCELL_SIZE, Location, Place, World};
use framewalk_walk::invalid::check_point;

use super::framing::{VIEWPORT, framing_pose};
use crate::start::{SKY, in_room, landing, start_in};

/// From the feet, which `/loc` gives, to the eye, in metres.
const EYE_HEIGHT: f32 = 1.7;
/// The outdoor cells, which every block has.
const LANDCELL_NUMBERS: RangeInclusive<u16> = 1..=64;
const HOW: &str = "give a block (A9B4), a cell (A9B40019), or the game's /loc text in quotes \
                   (\"0xA9B40019 [84.0 7.1 94.0] 1 0 0 0\")";

#[derive(Clone, Copy, Debug)]
pub enum At {
    Block(BlockId),
    Cell(CellId),
    Feet(Place),
}

impl FromStr for At {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The game prints "Your location is:" first.
        let text = text.rsplit(':').next().unwrap_or(text);
        let mut words = text.split(|letter: char| letter.is_whitespace() || "[],".contains(letter));
        let id = words.find(|word| !word.is_empty()).unwrap_or_default();
        let numbers = words.filter(|word| !word.is_empty()).map(|word| {
            let number = word.parse().ok().filter(|number: &f32| number.is_finite());
            number.ok_or_else(|| format!("{word:?} is not a number; {HOW}"))
        });
        let at = match (id.parse(), id.parse(), &numbers.collect::<Result<Vec<_>, _>>()?[..]) {
            (Ok(block), _, []) => Self::Block(block),
            (_, Ok(cell), []) => Self::Cell(cell),
            (_, Ok(cell), &[x, y, z]) => Self::feet(cell, vec3(x, y, z), Quat::IDENTITY)?,
            (_, Ok(cell), &[x, y, z, w, i, j, k]) => {
                Self::feet(cell, vec3(x, y, z), Quat::from_xyzw(i, j, k, w))?
            }
            _ => return Err(HOW.into()),
        };
        match at.near().block() {
            block if BlockId::at(block.xy()).is_some() => Ok(at),
            block => Err(format!("block {block} is off the map; x and y run from 00 to FE")),
        }
    }
}

impl At {
    fn feet(cell: CellId, point: Vec3, rotation: Quat) -> Result<Self, String> {
        check_point(point, "position").map_err(|fault| fault.to_string())?;
        if !cell.is_interior() && [point.x, point.y].iter().any(|at| !(0.0..=BLOCK_SIZE).contains(at)) {
            return Err(format!("{point} is outside block {}; x and y run from 0 to 192", cell.block()));
        }
        match rotation.length().is_normal() {
            true => Ok(Self::Feet(Place::new(Location::in_cell(cell, point), rotation.normalize()))),
            false => Err("the last four numbers are no rotation; 1 0 0 0 faces north".into()),
        }
    }

    /// A point to load the world round.
    pub fn near(self) -> Location {
        let middle = |block| Location::outdoors(block, vec3(BLOCK_SIZE / 2.0, BLOCK_SIZE / 2.0, SKY));
        match self {
            Self::Block(block) if BlockId::at(block.xy()).is_none() => Location::in_block(block, Vec3::ZERO),
            Self::Block(block) => middle(block),
            Self::Cell(cell) => Self::Block(cell.block()).near(),
            Self::Feet(place) => place.location,
        }
    }

    /// The pose there, and where a character would stand.
    pub fn resolve(self, world: &World) -> Result<(NamedCamera, Option<Place>)> {
        let block = self.near().block();
        ensure!(world.has_block(block), "the world has no block {block}; name one that it has");
        let has = |cell: CellId| {
            ensure!(
                LANDCELL_NUMBERS.contains(&cell.number()) || world.cell_bit(cell).is_some(),
                "the world has no cell {cell}; write {block} alone to see its block"
            );
            Ok(())
        };
        let place = match self {
            Self::Block(_) => {
                let start = start_in(world, block);
                let is_dungeon =
                    world.tables().blocks.get(block).is_some_and(|block| is_dungeon(&block.built));
                match start.filter(|_| is_dungeon) {
                    Some(start) => start,
                    None => return Ok((framing_pose(world, Some(block)), start)),
                }
            }
            Self::Cell(cell) => has(cell).and_then(|()| {
                floor_of(world, cell).with_context(|| {
                    format!("cell {cell} has no floor under its middle; add a position: \"{cell} [x y z]\"")
                })
            })?,
            Self::Feet(place) => place.location.cell().map_or(Ok(()), has).map(|()| place)?,
        };
        let eye = world.move_point(place.location, place.location.point() + Vec3::Z * EYE_HEIGHT);
        Ok((NamedCamera::new("at", Camera::new(eye, place.rotation * Vec3::Y, VIEWPORT)), Some(place)))
    }
}

/// Retail's dungeons lie under a flat ground of their own, with no way out to it.
fn is_dungeon(block: &framewalk::BuiltBlock) -> bool {
    block.buildings.is_empty() && !block.cells.number.is_empty()
}

fn floor_of(world: &World, cell: CellId) -> Option<Place> {
    if cell.is_interior() {
        return in_room(world, world.cells(cell.block()).find(|room| room.id == cell)?);
    }
    let square = vec3(((cell.number() - 1) / 8).into(), ((cell.number() - 1) % 8).into(), 0.0);
    landing(world, Location::in_cell(cell, ((square + 0.5) * LANDCELL_SIZE).with_z(SKY)), Vec3::Y)
}
