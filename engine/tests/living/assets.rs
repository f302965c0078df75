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
fn a_frame_from_before_a_removal_gives_no_poses() {
    let mut world = home();
    let frame = look(&world, on_path(2.0), Vec3::Y);
    let Op::Draw(shell) = frame.commands()[1].op() else { panic!("no shell") };
    assert_eq!(world.pose_of(&frame, shell).map(|pose| pose.affine().translation), Some(HOUSE.into()));
    world.remove_block(HOME);
    assert_eq!(world.pose_of(&frame, shell), None);
}
