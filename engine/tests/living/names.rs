//! `Names::find`: from what a person types to the things that it names.

use framewalk::{BlockId, LampId, Names, ObjectId, PortalId, Subject};

const BLOCK: BlockId = BlockId::new(0xA9, 0xB4);

fn portal(cell: u16, index: u16) -> PortalId {
    PortalId::Cell { cell: BLOCK.cell(cell), index }
}

fn object(index: u32) -> ObjectId {
    ObjectId::Static { block: BLOCK, index }
}

fn names() -> Names {
    let mut names = Names::default();
    names.cells.extend([(BLOCK.cell(0x100), "hall".into()), (BLOCK.cell(0x101), "top of (stairs)".into())]);
    names.objects.extend([
        (object(0), "Chair".into()),
        (object(1), "Chair.001".into()),
        (object(2), "a\nb".into()),
    ]);
    names.buildings.insert((BLOCK, 0), "inn".into());
    names.lamps.insert(LampId::Static { block: BLOCK, index: 0 }, "Point.001".into());
    names
        .portals
        .extend([(portal(0x100, 0), "hall-portal".into()), (portal(0x101, 1), "hatch (old)".into())]);
    names
}

#[test]
fn whatever_is_spelled_is_found_again() {
    let names = names();
    let cells = [0x100, 0x101, 0x102, 7].map(|number| Subject::Cell(BLOCK.cell(number)));
    let of_building = |building| PortalId::Building { block: BLOCK, building, index: 2 };
    let portals = [
        portal(0x100, 0),
        portal(0x101, 0),
        portal(0x101, 1),
        portal(0x102, 3),
        of_building(0),
        of_building(1),
    ];
    let others = [0, 1, 2, 3].map(|index| {
        let lamp = Subject::Lamp(LampId::Static { block: BLOCK, index });
        [Subject::Object(object(index)), Subject::Building { block: BLOCK, index }, lamp]
    });
    let all = cells.into_iter().chain(portals.map(Subject::Portal)).chain(others.into_iter().flatten());
    for subject in all.chain([Subject::Terrain(BLOCK)]) {
        assert_eq!(names.find(&names.subject(subject)), [subject]);
    }
}

#[test]
fn case_counters_and_endings_count_only_where_they_tell_two_apart() {
    let (hall, opening) = (Subject::Cell(BLOCK.cell(0x100)), Subject::Portal(portal(0x100, 0)));
    let cases = [
        ("HALL", hall),
        ("hall-room.002", hall),
        ("room \"hall\"", hall),
        ("Hall-Portal", opening),
        ("portal \"hall-portal\"", opening),
        ("chair", Subject::Object(object(0))),
        ("chair-prop.001", Subject::Object(object(1))),
        ("inn-building", Subject::Building { block: BLOCK, index: 0 }),
    ];
    cases.into_iter().for_each(|(text, subject)| assert_eq!(names().find(text), [subject], "{text}"));
    assert_eq!(names().find("larder"), []);
}
