use framewalk::glam::Vec3;
use framewalk::*;

use crate::village::*;

#[test]
fn turning_round_tells_what_entered_and_left_view() {
    let (mut world, mut block) = (World::default(), homestead(HOME, HOUSE));
    block.objects.push(ObjectDesc::new(cube(0.5), Transform::at(on_path(6.0).point()), Some(0x101)));
    world.insert_block(block.build().unwrap());
    let (bed, rat) =
        (ObjectId::Static { block: HOME, index: 0 }, world.spawn(cube(0.5), on_path(-3.0).into()).unwrap());

    let [inward, outward] = [Vec3::Y, -Vec3::Y].map(|forward| look(&world, on_path(2.0), forward));
    assert_eq!(
        inward.visible_cells().ones().collect::<Vec<_>>(),
        [HALL, BEDROOM].map(|cell| world.cell_bit(cell).unwrap())
    );
    assert_eq!(inward.visible_objects().ones().collect::<Vec<_>>(), [world.object_bit(bed).unwrap()]);
    let (before, after) = (world.visible(&inward), world.visible(&outward));
    let (entered, left) = (after.entered_since(&before), after.left_since(&before));
    assert_eq!((left.cells(), left.objects()), (&[BEDROOM][..], &[bed][..]));
    assert_eq!(entered.objects(), [rat.into()]);
    assert!(!entered.cells().is_empty() && entered.cells().iter().all(|cell| !cell.is_interior()));
    for cell in (0..=0x102).map(|number| HOME.cell(number)) {
        assert_eq!(world.is_cell_visible(&outward, cell), after.cells().contains(&cell), "{cell}");
    }
}

#[test]
fn what_takes_over_a_row_after_the_walk_was_not_seen() {
    let mut world = home();
    let rat = world.spawn(cube(0.5), on_path(6.0).into()).unwrap();
    let frame = look(&world, on_path(-5.0), Vec3::Y);
    let (bits, before) = ((world.object_bit(rat), world.cell_bit(HALL)), world.visible(&frame));

    let elsewhere = BlockId::new(7, 7);
    world.despawn(rat).unwrap();
    world.remove_block(HOME);
    world.insert_block(homestead(elsewhere, HOUSE).build().unwrap());
    let heir = world.spawn(cube(0.5), Location::in_block(elsewhere, HOUSE).into()).unwrap();
    assert_eq!((world.object_bit(heir), world.cell_bit(elsewhere.cell(0x100))), bits);
    assert!(!world.is_object_visible(&frame, heir) && !world.is_cell_visible(&frame, elsewhere.cell(0x100)));
    assert_eq!(world.visible(&frame).left_since(&before), before);
}

#[test]
fn cameras_on_several_threads_get_the_frames_that_they_get_alone() {
    let mut settings = Settings::new(Rules::Modern);
    settings.fork = ForkPolicy::Always;
    let pool = std::sync::Arc::new(bevy_tasks::TaskPoolBuilder::new().num_threads(2).build());
    let mut world = World::with_pool(settings, pool);
    world.insert_block(homestead(HOME, HOUSE).build().unwrap());
    let world = &world;
    std::thread::scope(|scope| {
        for (y, forward) in [(-5.0, Vec3::Y), (6.0, -Vec3::Y), (2.0, Vec3::Y)] {
            let alone = look(&home_under(Rules::Modern), on_path(y), forward);
            scope.spawn(move || {
                for frame in (0..200).map(|_| look(world, on_path(y), forward)) {
                    assert!(frame.counters().forked && frame.commands() == alone.commands());
                }
            });
        }
    });
}
