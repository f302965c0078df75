use framewalk::glam::Vec3;
use framewalk::*;

use crate::village::*;

fn name(change: Change<'_>) -> &'static str {
    match change {
        Change::TextureAdded(..) => "+texture",
        Change::MaterialAdded(..) => "+material",
        Change::MeshAdded(..) => "+mesh",
        Change::TextureRemoved(_) => "-texture",
        Change::MaterialRemoved(_) => "-material",
        Change::MeshRemoved(_) => "-mesh",
        _ => "other",
    }
}

fn news(world: &World, feed: &mut Feed) -> String {
    let mut names = Vec::new();
    let Ok(()) = world.changes(feed, |change| {
        names.push(name(change));
        Ok::<_, std::convert::Infallible>(())
    });
    names.join(" ")
}

#[test]
fn an_asset_comes_with_its_first_user_and_goes_with_its_last() {
    let (mut world, mut feed) = (World::default(), Feed::default());
    let mesh = crate_of(&textured(4), Vec3::ONE);
    let rat = world.spawn(mesh.clone(), on_path(0.0).into()).unwrap();
    assert_eq!(news(&world, &mut feed), "+texture +material +mesh");
    let (kept_mesh, kept_texture) =
        (world.add_mesh(&mesh), world.add_texture(mesh.materials()[0].texture.as_ref().unwrap()));
    world.despawn(rat).unwrap();
    assert_eq!(news(&world, &mut feed), "");
    world.remove_asset(kept_mesh).unwrap();
    assert_eq!(news(&world, &mut feed), "-mesh -material");
    world.remove_asset(kept_texture).unwrap();
    assert_eq!(news(&world, &mut feed), "-texture");
    assert_eq!((world.remove_asset(kept_mesh), world.census().asset_bytes), (Err(Error::StaleHandle), 0));
}

#[test]
fn a_cache_that_fell_behind_or_failed_catches_up() {
    let (mut world, mut feed) = (World::default(), Feed::default());
    let mut kept = world.add_material(&textured(4));
    news(&world, &mut feed);
    for _ in 0..3 {
        world.remove_asset(kept).unwrap();
        kept = world.add_material(&textured(4));
    }
    let full =
        world.changes(&mut feed, |change| if name(change) == "+texture" { Err("full") } else { Ok(()) });
    assert_eq!((full, news(&world, &mut feed).as_str()), (Err("full"), "+texture +material"));
    assert_eq!(news(&World::default(), &mut feed), "-material -texture");
}

#[test]
fn replacing_a_block_keeps_what_both_use_and_removing_it_frees_all() {
    let (mut world, mut feed) = (World::default(), Feed::default());
    let block = Countryside::new().block(HOME).unwrap().build().unwrap();
    world.insert_block(block.clone());
    news(&world, &mut feed);
    world.insert_block(block);
    assert_eq!(news(&world, &mut feed), "");
    world.remove_block(HOME);
    assert_eq!(world.census(), Census::default());
}

#[test]
fn a_frame_keeps_what_it_names_until_it_is_dropped() {
    let (mut world, mut feed) = (home(), Feed::default());
    let frame = look(&world, on_path(2.0), Vec3::Y);
    let draws = || {
        frame.commands().iter().filter_map(|command| match command.op() {
            Op::Draw(draw) => Some(draw),
            _ => None,
        })
    };
    let told = |world: &World| -> Vec<_> {
        let bounds = |draw: Draw| world.mesh(draw.mesh).unwrap().bounds();
        draws()
            .map(|draw| (world.pose_of(&frame, draw).unwrap(), world.owner_of(draw.part), bounds(draw)))
            .collect()
    };
    let before = told(&world);
    assert!(before.iter().any(|(pose, ..)| pose.affine().translation == HOUSE.into()));
    news(&world, &mut feed);
    world.remove_block(HOME);
    world.spawn(cube(3.0), on_path(0.0).into()).unwrap();
    world.update(None, 0.0, &[]).unwrap();
    assert_eq!(told(&world), before);
    assert!(!news(&world, &mut feed).contains('-'));
    assert_eq!(home().pose_of(&frame, draws().next().unwrap()), None);

    drop(frame);
    world.update(None, 0.0, &[]).unwrap();
    assert!(news(&world, &mut feed).starts_with("-mesh"));
}

/// Frames are walked and dropped at random, among movers that come and go with a mesh each.
#[test]
fn just_the_meshes_that_were_there_at_a_living_frame_s_walk_are_kept() {
    let (mut world, mut rng) = (World::default(), fastrand::Rng::with_seed(5));
    let (mut movers, mut frames) = (Vec::new(), [const { None }; 4]);
    for _ in 0..3000 {
        match rng.u8(..8) {
            0..3 => movers.push(world.spawn(cube(1.0), on_path(0.0).into()).unwrap()),
            3..6 if !movers.is_empty() => {
                world.despawn(movers.swap_remove(rng.usize(..movers.len()))).unwrap()
            }
            // The first frame is walked once, and kept to the end.
            6 if frames[0].is_none() => {
                frames[0] = Some((look(&world, on_path(2.0), Vec3::Y), movers.clone()))
            }
            6 => frames[rng.usize(1..4)] = Some((look(&world, on_path(2.0), Vec3::Y), movers.clone())),
            _ => frames[rng.usize(1..4)] = None,
        }
        world.update(None, 0.0, &[]).unwrap();
        let walked = frames.iter().flatten().flat_map(|(_, movers)| movers);
        let needed: std::collections::HashSet<_> = walked.chain(&movers).collect();
        assert_eq!(news(&world, &mut Feed::default()).matches("+mesh").count(), needed.len());
    }
}
