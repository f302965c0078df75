//! The root and the whole walk with occlusion and without, and a level that nobody marked.

use criterion::{BenchmarkId, Criterion, SamplingMode};
use framewalk::{
    BlockDesc, Camera, Frame, Location, Mesh, MeshDesc, ObjectDesc, Rules, Settings, Transform, World,
};
use framewalk_fixtures::scenes;

use crate::Group;
use crate::subject::{Subject, elements, walk};
use crate::walks::step;

/// Under modern rules the root ends by choosing the occluders and drawing them into the buffer.
pub fn bench(group: &mut Group, Subject { world, cameras, .. }: &mut Subject) {
    group.throughput(elements(cameras.len()));
    // The world is left with occlusion on.
    for (switch, is_on) in [("off", false), ("on", true)] {
        let mut settings = world.settings().clone();
        settings.occlusion = is_on;
        world.set_settings(settings);
        group
            .bench_function(BenchmarkId::new("occlusion/root", switch), step(world, cameras, |all| all.root));
        let mut frame = Frame::new();
        group.bench_function(BenchmarkId::new("occlusion/walk", switch), |bencher| {
            bencher.iter(|| cameras.iter().for_each(|camera| walk(world, camera, &mut frame)));
        });
    }
}

/// The shells of Arwic's buildings and rooms as one mesh with no portals, seen from Arwic's tour.
pub fn unmarked_town(criterion: &mut Criterion) {
    let tour = scenes::open("arwic", Settings::new(Rules::Modern)).expect("the world is built in").1.tour;
    let home = tour[0].camera.eye.block();
    let blocks = scenes::blocks("arwic").expect("the world is built in");
    let town = blocks.iter().find(|block| block.id == home).expect("the tour is in the town");
    let buildings = town.buildings.iter().map(|building| (&building.shell, building.transform));
    let rooms = town.cells.iter().filter_map(|cell| Some((cell.shell.as_ref()?, cell.transform)));
    let (mut desc, material) = (MeshDesc::default(), Default::default());
    for (shell, transform) in buildings.chain(rooms) {
        for (triangle, _) in shell.triangles() {
            desc.push_polygon(&material, &triangle.map(|corner| transform.apply(corner)));
        }
    }
    let build = || Mesh::new(&desc).expect("the town's triangles are valid");

    let mut group = criterion.benchmark_group("modern/unmarked-town");
    group.sampling_mode(SamplingMode::Flat).throughput(elements(desc.positions.len() / 3));
    group.bench_function("build", |bencher| bencher.iter(build));

    let (mut world, mut block) = (World::new(Settings::new(Rules::Modern)), BlockDesc::new(home));
    block.objects.push(ObjectDesc::new(build(), Transform::IDENTITY, None));
    world.insert_block(block.build().expect("a block of one object is valid"));
    let outdoors = |mut camera: Camera| {
        camera.eye = Location::outdoors(home, camera.eye.point());
        camera
    };
    bench(
        &mut group,
        &mut Subject::new(world, None, tour.iter().map(|pose| outdoors(pose.camera)).collect()),
    );
    group.finish();
}
