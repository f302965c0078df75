//! Interior cells, buildings and their portals.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BackPortal, BlockDesc, Destination, Mesh, Plane, Side, Transform};

use crate::homestead::*;
use crate::writer::*;
use crate::{WHOLE, contents, seen_from_the_path, sound, warned, world_of};

fn plane([x, y, z, d]: [f32; 4]) -> Plane {
    Plane { normal: vec3(x, y, z), d }
}

fn triangles(mesh: &Mesh) -> usize {
    mesh.triangles().count()
}

fn with_hall_shape(change: impl FnOnce(&mut CellStruct)) -> BlockDesc {
    let mut rooms = rooms();
    change(&mut rooms[0]);
    sound(homestead().asset(ROOMS, list(&rooms)))
}

#[test]
fn a_cell_has_its_frame_shell_stab_list_and_volume() {
    let frame =
        Transform { position: vec3(108.0, 108.0, 20.5), rotation: Quat::from_xyzw(0.0, 0.0, 0.6, 0.8) };
    let block = sound(homestead().land(HOME, HALL, EnvCell { frame, is_seen_outside: false, ..hall() }));
    let [hall, parlour] = &block.cells[..] else { panic!("{:?}", block.cells) };
    assert_eq!((hall.number, hall.transform, hall.visible.clone()), (HALL, frame, Some(vec![PARLOUR])));
    assert_eq!([hall.seen_outside, parlour.seen_outside], [Some(false), Some(true)]);
    assert_eq!([hall, parlour].map(|cell| triangles(cell.shell.as_ref().unwrap())), [8, 10]);
    let volume = hall.volume.as_ref().unwrap();
    assert!(volume.len() == 6 && ROOM_PLANES.iter().all(|&wall| volume.contains(&plane(wall))));
}

#[test]
fn a_volume_ends_at_a_node_without_a_positive_child() {
    let volume_ending_in = |last: Vec<u8>| {
        let tree = bytes![tag(b"BPIn"), ROOM_PLANES[0], last];
        with_hall_shape(|shape| shape.cell_tree = tree).cells[0].volume.clone().unwrap()
    };
    assert_eq!(volume_ending_in(bytes![tag(b"BPOL"), filler(16)]), [plane(ROOM_PLANES[0])]);
    let last = bytes![tag(b"BpIN"), ROOM_PLANES[1], cell_tree(&ROOM_PLANES[2..])];
    assert_eq!(volume_ending_in(last), [plane(ROOM_PLANES[1]), plane(ROOM_PLANES[0])]);
}

#[test]
fn portal_flags_give_exactness_side_and_exits() {
    let portals =
        vec![[4, SOUTH, PARLOUR, 0], [1, SOUTH, 0xFFFF, 0], [2, NORTH, PARLOUR, 0], [3, NORTH, PARLOUR, 9]];
    let block = sound(homestead().land(HOME, HALL, EnvCell { portals, ..hall() }));
    let read: Vec<_> = block.cells[0].portals.iter().map(|one| (one.to, one.side, one.inexact)).collect();
    let (outside, parlour) = (Destination::Outside, Destination::Cell(PARLOUR));
    assert_eq!(
        read,
        [
            (outside, Side::Back, true),
            (outside, Side::Back, false),
            (parlour, Side::Front, true),
            (parlour, Side::Front, false)
        ]
    );
    let north = [vec3(-2.0, 2.0, 0.0), vec3(2.0, 2.0, 0.0), vec3(2.0, 2.0, 3.0), vec3(-2.0, 2.0, 3.0)];
    assert_eq!(block.cells[0].portals[2].polygon, north);
}

#[test]
fn an_inexact_portal_is_clipped_by_its_counterpart() {
    // The parlour's side of the opening lies wholly beside the hall's.
    let frame = Transform::at(vec3(114.0, 112.0, 20.5));
    for (flags, seen) in [(3, &[HALL, PARLOUR][..]), (2, &[HALL])] {
        let (mut records, mut hall) = (homestead(), hall());
        hall.portals[1][0] = flags;
        records.land(HOME, HALL, hall).land(HOME, PARLOUR, EnvCell { frame, ..parlour() });
        assert_eq!(seen_from_the_path(&world_of(sound(&records))), seen);
    }
}

#[test]
fn a_bent_or_concave_portal_gets_its_outline_and_is_inexact() {
    let bent = with_hall_shape(|shape| shape.vertices[7].y += 0.5);
    let concave = with_hall_shape(|shape| {
        shape.vertices.push(vec3(0.0, 2.0, 1.0));
        shape.polygons[1].corners.insert(1, 8);
    });
    for block in [bent, concave] {
        let portal = &block.cells[0].portals[1];
        assert_eq!((portal.polygon.len(), portal.inexact), (4, true));
        assert_eq!(seen_from_the_path(&world_of(block)), [HALL, PARLOUR]);
    }
}

#[test]
fn a_portal_at_12_m_is_on_the_boundary() {
    let block = with_hall_shape(|shape| shape.vertices.iter_mut().for_each(|vertex| vertex.y += 10.0));
    assert_eq!(
        block.cells[0].portals.iter().map(|portal| portal.boundary).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn counterparts_follow_when_a_portal_before_them_is_lost() {
    let (mut records, mut hall) = (homestead(), hall());
    hall.portals[0][1] = 99;
    let block =
        warned(&records.land(HOME, HALL, hall).open(), &["EnvCell 0xC6A90100", "portal 0", "polygon 99"]);
    assert_eq!(block.cells[0].portals.len(), 1);
    assert_eq!(block.cells[1].portals[0].back, BackPortal::Index(0));
    assert_eq!(block.buildings[0].portals[0].back, BackPortal::None);
}

#[test]
fn a_dungeon_needs_neither_ground_nor_info() {
    let mut records = homestead();
    records.cell.retain(|&id, _| (id as u16) < INFO);
    assert_eq!(contents(&sound(&records)), (false, 0, 2, 1));
}

#[test]
fn shells_leave_out_surfaces_without_an_image_and_objects_do_not() {
    let mut records = homestead();
    records.asset(PLASTER, solid_surface(0xFF10_2030, 0.0));
    records.land(HOME, INFO, Info { statics: vec![Placed::at(SHELL, [50.0; 3])], ..info() });
    let block = sound(&records);
    assert_eq!(triangles(block.cells[0].shell.as_ref().unwrap()), 0);
    assert_eq!(triangles(&block.buildings[0].shell), 0);
    assert_eq!(triangles(&block.objects[0].model.parts[0].mesh), 2);
}

#[test]
fn a_building_takes_its_portals_outline_from_its_shell() {
    let block = sound(&homestead());
    let building = &block.buildings[0];
    let [door] = &building.portals[..] else { panic!("{:?}", building.portals) };
    assert_eq!((building.transform, triangles(&building.shell)), (hall().frame, 2));
    assert_eq!((door.to, door.side, door.back), (Destination::Cell(HALL), Side::Front, BackPortal::Index(0)));
    assert_eq!(door.polygon[..2], [vec3(-2.0, -2.0, 0.0), vec3(2.0, -2.0, 0.0)]);
    assert_eq!(door.visible, Some(vec![HALL, PARLOUR, HALL]));
    assert_eq!(seen_from_the_path(&world_of(block)), [HALL, PARLOUR]);
}

#[test]
fn a_portal_tree_keeps_the_nodes_that_order_portals() {
    let (mut shell, mut house) = (shell(), house());
    shell.polygons.extend([Polygon::new(8, &[2, 6, 7, 3], 1), Polygon::new(9, &[0, 4, 6, 2], 1)]);
    house.portals.push(([3, PARLOUR, 0], vec![PARLOUR]));
    let [between, beside, north] = [[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, -2.0]];
    let back = drawing_node(b"BpnN", beside, &[portal_node(north, [leaf(), leaf()], &[[8, 1]])]);
    // The door's portal has a second polygon.
    let front = portal_node(DOOR_PLANE, [leaf(), leaf()], &[[7, 0], [9, 0]]);
    shell.drawing_tree = drawing_node(b"BPIN", between, &[back, front]);
    let block =
        sound(homestead().asset(SHELL, shell).land(HOME, INFO, Info { buildings: vec![house], ..info() }));
    let building = &block.buildings[0];
    let nodes = building.trees.as_ref().unwrap()[0].iter();
    assert_eq!(
        nodes.map(|node| (node.plane, &node.portals[..], node.positive, node.negative)).collect::<Vec<_>>(),
        [
            (plane(between), &[][..], Some(1), Some(2)),
            (plane(north), &[1], None, None),
            (plane(DOOR_PLANE), &[0, 2], None, None)
        ]
    );
    let destinations: Vec<_> = building.portals.iter().map(|portal| portal.to).collect();
    assert_eq!(destinations, [HALL, PARLOUR, HALL].map(Destination::Cell));
}

#[test]
fn each_degrade_level_of_a_shell_has_its_own_tree() {
    let levels = [SHELL, FAR_SIGN, 0].map(|id| (id, 1, [50.0; 3]));
    let mut records = homestead();
    records.asset(SHELL, GfxObj { ladder: Some(0x1100_0002), ..shell() }).asset(0x1100_0002, ladder(&levels));
    let building = &sound(&records).buildings[0];
    assert_eq!(building.trees.iter().flatten().map(Vec::len).collect::<Vec<_>>(), [1, 0, 0]);
    assert_eq!((building.shell.levels().len(), building.portals.len()), (3, 1));
}

#[test]
fn a_building_may_have_no_portals_and_may_be_a_setup() {
    let sealed = Building { portals: Vec::new(), ..house() };
    let raised = Building { shell: Placed(0x0200_0002, hall().frame), ..house() };
    let setup =
        Setup { parts: vec![SHELL], placements: vec![(0, vec![Transform::at(Vec3::Z)])], ..Setup::default() };
    let mut records = homestead();
    records.asset(0x0200_0002, setup).land(HOME, INFO, Info { buildings: vec![sealed, raised], ..info() });
    let buildings = sound(&records).buildings;
    let read: Vec<_> = buildings.iter().map(|one| (one.portals.len(), one.transform.position.z)).collect();
    assert_eq!(read, [(0, 20.5), (1, 21.5)]);
}

#[test]
fn a_building_outside_its_block_costs_only_itself() {
    let stray = Building { shell: Placed::at(SHELL, [500.0, 0.0, 0.0]), ..house() };
    let folder = homestead().land(HOME, INFO, Info { buildings: vec![stray, house()], ..info() }).open();
    assert_eq!(contents(&warned(&folder, &["landblock info 0xC6A9FFFE", "building 0"])), WHOLE);
}
