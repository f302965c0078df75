//! `World::why`: the chain of portals to something, or the rule that hides it.

use framewalk::glam::{Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, Camera, Destination, Explanation, Frame, Hindrance, LampId, Location, Names,
    ObjectDesc, ObjectId, PointLight, PortalId, Rules, Settings, Subject, Transform, World,
};
use framewalk_fixtures::boxes::{cube, room, span, world_of};
use framewalk_fixtures::random;

const BLOCK: BlockId = BlockId::new(10, 10);

/// Rooms 0100 to 0102 from south to north, a room that none of them leads to, and a crate in a corner of the second.
fn rooms() -> BlockDesc {
    let door = |y, to| (span([-0.5, y, 0.0], [0.5, y, 2.0]), Destination::Cell(to));
    let space = |y| span([-4.0, y, 0.0], [4.0, y + 4.0, 3.0]);
    let mut block = BlockDesc::new(BLOCK);
    block.cells = vec![
        room(0x100, space(0.0), &[door(4.0, 0x101)]),
        room(0x101, space(4.0), &[door(4.0, 0x100), door(8.0, 0x102)]),
        room(0x102, space(8.0), &[door(8.0, 0x101)]),
        room(0x103, space(20.0), &[]),
    ];
    block.objects.push(ObjectDesc::new(cube(0.2), Transform::at(vec3(3.5, 4.5, 1.0)), Some(0x101)));
    block
}

fn ask(block: BlockDesc, forward: Vec3, subject: Subject) -> Explanation {
    let eye = Location::in_cell(BLOCK.cell(0x100), vec3(0.0, 1.0, 1.0));
    world_of([block]).why(&Camera::new(eye, forward, [640, 480]), subject).unwrap()
}

fn cell(number: u16) -> Subject {
    Subject::Cell(BLOCK.cell(number))
}

fn portal(number: u16, index: u16) -> PortalId {
    PortalId::Cell { cell: BLOCK.cell(number), index }
}

#[test]
fn a_drawn_room_has_its_chain_of_portals() {
    let found = ask(rooms(), Vec3::Y, cell(0x102));
    let chain: Vec<_> = found.chain.iter().map(|link| (link.portal, link.into.unwrap().number())).collect();
    assert_eq!(chain, [(portal(0x100, 0), 0x101), (portal(0x101, 1), 0x102)]);
    assert_eq!((found.root, found.hidden_by), (Some(BLOCK.cell(0x100)), None));
}

#[test]
fn the_first_rule_that_hides_is_named() {
    let hindrance = |block, forward, subject| ask(block, forward, subject).hidden_by.unwrap();
    assert_eq!(hindrance(rooms(), Vec3::NEG_Y, cell(0x102)), Hindrance::PortalOutOfView(portal(0x100, 0)));
    assert_eq!(hindrance(rooms(), Vec3::Y, cell(0x103)), Hindrance::NoWay);
    let the_crate = Subject::Object(ObjectId::Static { block: BLOCK, index: 0 });
    assert_eq!(hindrance(rooms(), Vec3::Y, the_crate), Hindrance::OutOfView);

    let mut reversed = rooms();
    reversed.cells[1].portals[1].polygon.reverse();
    assert_eq!(hindrance(reversed, Vec3::Y, cell(0x102)), Hindrance::FacesAway(portal(0x101, 1)));

    let mut unlisted = rooms();
    unlisted.cells[0].visible = Some(vec![0x101]);
    let lacking = Hindrance::NotListed { cell: BLOCK.cell(0x102), door: None };
    assert_eq!(hindrance(unlisted, Vec3::Y, cell(0x102)), lacking);

    let mut closed = rooms();
    closed.cells[1].portals[1].closed = true;
    let words = ask(closed, Vec3::Y, cell(0x102)).in_words(&Names::default());
    assert!(words.contains("portal 1 of") && words.contains("is closed"), "{words}");
}

#[test]
fn a_lamp_tells_what_it_reaches_and_which_door_stops_it() {
    let mut block = rooms();
    block.lights.push(PointLight::new(vec3(0.0, 10.0, 1.0), Vec3::ONE, 5.0));
    let (mut world, lamp) = (world_of([block]), Subject::Lamp(LampId::Static { block: BLOCK, index: 0 }));
    let camera = Camera::new(Location::in_cell(BLOCK.cell(0x100), vec3(0.0, 1.0, 1.0)), Vec3::Y, [640, 480]);
    let retail = world.why(&camera, lamp).unwrap();
    assert_eq!((retail.hidden_by, retail.reach), (None, None));

    world.set_settings(Settings::new(Rules::Modern));
    let open = world.why(&camera, lamp).unwrap();
    assert_eq!((open.hidden_by, open.chain.len()), (None, 1));
    assert_eq!(open.reach.unwrap().cells, [0x102, 0x101].map(|number| Some(BLOCK.cell(number))));

    world.set_portal_open(portal(0x101, 1), false).unwrap();
    let shut = world.why(&camera, lamp).unwrap();
    assert_eq!(shut.hidden_by, Some(Hindrance::Closed(portal(0x101, 1))));
    let reach = shut.reach.unwrap();
    assert_eq!((reach.cells, reach.closed), (vec![Some(BLOCK.cell(0x102))], vec![portal(0x102, 0)]));
    assert!(world.why(&camera, Subject::Lamp(LampId::Static { block: BLOCK, index: 1 })).is_err());
}

#[test]
fn under_retail_rules_a_lamp_gives_way_to_forty_nearer_ones() {
    let mut block = rooms();
    block
        .lights
        .extend((0..41).map(|step| PointLight::new(vec3(0.0, 1.0 + 0.1 * step as f32, 1.0), Vec3::ONE, 9.0)));
    let hindrance =
        |index| ask(block.clone(), Vec3::Y, Subject::Lamp(LampId::Static { block: BLOCK, index })).hidden_by;
    assert_eq!([39, 40].map(hindrance), [None, Some(Hindrance::FarLamp)]);
}

#[test]
fn a_registered_box_is_explained_as_an_object_is() {
    let camera = Camera::new(Location::in_cell(BLOCK.cell(0x100), vec3(0.0, 1.0, 1.0)), Vec3::Y, [640, 480]);
    for rules in [Rules::Retail, Rules::Modern] {
        let mut world = world_of([rooms()]);
        world.set_settings(Settings::new(rules));
        for (id, x) in [(7, 0.0), (8, 3.5)] {
            let at = Location::in_cell(BLOCK.cell(0x102), vec3(x, 9.0, 1.0));
            world.set_bounds(id, at, span([-0.1; 3], [0.1; 3])).unwrap();
        }
        let seen = world.why(&camera, Subject::Bounds(7)).unwrap();
        assert_eq!((seen.hidden_by, seen.chain.len()), (None, 2));
        let aside = world.why(&camera, Subject::Bounds(8)).unwrap().hidden_by;
        assert!(matches!(aside, Some(Hindrance::OutOfView | Hindrance::Occluded(Some(_)))), "{aside:?}");
        world.set_portal_open(portal(0x100, 0), false).unwrap();
        let shut = world.why(&camera, Subject::Bounds(7)).unwrap();
        assert_eq!(shut.hidden_by, Some(Hindrance::Closed(portal(0x100, 0))));
        assert!(world.why(&camera, Subject::Bounds(9)).is_err());
    }
}

#[test]
fn what_the_world_lacks_is_an_error() {
    let camera = Camera::new(Location::outdoors(BLOCK, Vec3::ONE), Vec3::Y, [64, 64]);
    assert!(
        World::default().why(&camera, cell(0x100)).unwrap_err().to_string().contains("is not in the world")
    );
}

#[test]
fn in_random_worlds_each_drawn_room_has_a_chain_that_ends_in_it() {
    let (mut frame, mut drawn, mut hidden) = (Frame::new(), 0, 0);
    for seed in 0..40 {
        let world = random::world(seed);
        let cells: Vec<_> = world.blocks().flat_map(|block| world.cells(block)).map(|cell| cell.id).collect();
        for camera in random::cameras(&world, seed, 4) {
            world.walk(&camera, &mut frame).unwrap();
            for &cell in cells.iter().filter(|_| !frame.is_unrooted()) {
                let found = world.why(&camera, Subject::Cell(cell)).unwrap();
                assert_eq!(found.hidden_by.is_none(), world.is_cell_visible(&frame, cell));
                if found.hidden_by.is_none() {
                    let end = found.chain.last().map_or(found.root, |link| link.into);
                    assert_eq!(end, Some(cell), "seed {seed}, {camera:?}: {found:?}");
                }
                *(if found.hidden_by.is_none() { &mut drawn } else { &mut hidden }) += 1;
            }
        }
    }
    assert!(drawn > 100 && hidden > 100, "{drawn}, {hidden}");
}
