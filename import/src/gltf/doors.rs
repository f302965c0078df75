//! `-door` objects: the portal that each stands in, its hinge, and how far it is open.

use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, PI};

use framewalk_walk::geometry::{edges, fan, within_edges};
use framewalk_walk::rays::{Ray, Tree};
use framewalk_walk::rooms::{FoundRooms, Sides, Slab, is_covered};
use framewalk_walk::{
    Aabb, Destination, DoorDesc, Invalid, Model, ObjectDesc, ObjectId, Part, PortalId, Transform,
};
use glam::{Quat, Vec3};

use super::level::{Leaf, Placed};
use super::map::{Map, block_under, in_block};
use super::objects::ObjectMaker;
use super::portal_shape::PortalShape;

/// A leaf that is within this many radians of its portal's plane is shut.
const SHUT_WITHIN: f32 = 0.02;
/// How far a shut leaf may be from its portal's plane, as a share of its own width.
const DEPTH_SHARE: f32 = 0.5;
/// Points a side of the grid that measures how much of an opening a leaf fills.
const GRID_SIDE: usize = 12;

/// A leaf that stands in a portal.
pub struct Door {
    pub leaf: Leaf,
    portal: usize,
    axis: Vec3,
    angle: f32,
    open_angle: f32,
    /// Its triangles when it is shut.
    shut: Vec<[Vec3; 3]>,
    /// The sides from which each of those hides things.
    sides: Vec<Option<Sides>>,
}

fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

/// Finds the portal of each leaf. Those that stand in none are given back.
pub fn hang(leaves: Vec<Leaf>, portals: &[PortalShape]) -> (Vec<Door>, Vec<Leaf>) {
    let boxes = portals.iter().map(|portal| Aabb::around(portal.polygon.iter().copied()));
    let tree = Tree::new(boxes.zip(0..).take_while(|_| !leaves.is_empty()).collect());
    let (mut doors, mut loose) = (Vec::new(), Vec::new());
    for leaf in leaves {
        let placed = leaf.pieces.iter().flat_map(|Placed { geometry, affine, .. }| {
            let is_mirrored = affine.matrix3.determinant() < 0.0;
            geometry.triangles().map(move |([a, b, c], material)| {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
                (corners.map(|corner| affine.transform_point3(corner)), Sides::of(material))
            })
        });
        let (triangles, sides): (Vec<_>, Vec<_>) = placed.unzip();
        let Some(slab) = Slab::of(&triangles) else {
            loose.push(leaf);
            continue;
        };
        let reach = slab.middle.distance(leaf.origin) + slab.width;
        let near = tree.meeting(Aabb { min: leaf.origin - reach, max: leaf.origin + reach });
        let fits =
            near.filter_map(|&portal: &usize| Some((portal, fit(&slab, leaf.origin, &portals[portal])?)));
        let Some((portal, fit)) = fits.min_by(|a, b| a.1.miss.total_cmp(&b.1.miss).then(a.0.cmp(&b.0)))
        else {
            loose.push(leaf);
            continue;
        };
        let turn = Quat::from_axis_angle(fit.axis, -fit.angle);
        let shut = |corner: Vec3| turn * (corner - leaf.origin) + leaf.origin;
        // One that is shut opens to the side on which it hangs.
        let side = portals[portal].plane.normal * portals[portal].plane.distance(leaf.origin);
        let sense = if fit.angle == 0.0 {
            fit.axis.cross(slab.middle - leaf.origin).dot(side) + f32::EPSILON
        } else {
            fit.angle
        };
        let shut = triangles.into_iter().map(|corners| corners.map(shut)).collect();
        let open_angle = fit.angle.abs().max(FRAC_PI_2).copysign(sense);
        doors.push(Door { leaf, portal, axis: fit.axis, angle: fit.angle, open_angle, shut, sides });
    }
    (doors, loose)
}

/// How a leaf would stand in a portal.
struct Fit {
    axis: Vec3,
    angle: f32,
    /// How far the shut leaf's middle is from the portal's, in metres.
    miss: f32,
}

fn fit(slab: &Slab, origin: Vec3, portal: &PortalShape) -> Option<Fit> {
    let (normal, middle) = (portal.plane.normal, portal.middle());
    let across = normal.cross(slab.normal);
    let axis = match across.length() > SHUT_WITHIN {
        true => across.normalize(),
        false if normal.z.abs() < 0.7 => Vec3::Z.reject_from(normal).normalize(),
        false => nearest_edge(&portal.polygon, origin),
    };
    let axis = if axis.z < 0.0 { -axis } else { axis };
    let least = axis.dot(across).atan2(normal.dot(slab.normal));
    let fits = [least, least - PI.copysign(least)].map(|angle| {
        let angle = if angle.abs() <= SHUT_WITHIN { 0.0 } else { angle };
        let shut = origin + Quat::from_axis_angle(axis, -angle) * (slab.middle - origin);
        // A leaf that turns about its middle fits either way round, and is the less open.
        (shut, Fit { axis, angle, miss: shut.distance(middle) + angle.abs() * 0.01 * slab.width })
    });
    let (shut, fit) = fits.into_iter().min_by(|a, b| a.1.miss.total_cmp(&b.1.miss))?;
    let is_frame = slab.frames(portal.polygon.iter().map(|corner| corner - shut + slab.middle));
    let stands_in = portal.plane.distance(shut).abs() <= DEPTH_SHARE * slab.width.max(slab.radius / 2.0)
        && within_edges(&portal.polygon, normal, shut, 0.0);
    (stands_in && !is_frame).then_some(fit)
}

/// The direction of the edge that is nearest to a point. At a corner it is the longer.
fn nearest_edge(polygon: &[Vec3], point: Vec3) -> Vec3 {
    let miss = |&(from, to): &(Vec3, Vec3)| {
        (point - from).reject_from(to - from).length() - 0.05 * from.distance(to)
    };
    edges(polygon)
        .min_by(|a, b| miss(a).total_cmp(&miss(b)))
        .map_or(Vec3::X, |(from, to)| (to - from).normalize_or(Vec3::X))
}

impl Door {
    /// Its portal, and the point of the shut leaf's depth that is nearest to that.
    pub fn nearest_point(&self, portals: &[PortalShape]) -> Option<(usize, Vec3)> {
        let (Slab { middle, thickness, .. }, plane) = (Slab::of(&self.shut)?, portals[self.portal].plane);
        let depth = plane.distance(middle).min(thickness / 2.0).max(-thickness / 2.0);
        Some((self.portal, middle - plane.normal * depth))
    }

    /// Its opaque triangles when it is shut, each counter-clockwise from a side that is drawn.
    fn fronts(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.shut.iter().zip(&self.sides).flat_map(|(&[a, b, c], &sides)| {
            [sides.map(|_| [a, b, c]), (sides == Some(Sides::Both)).then_some([a, c, b])]
                .into_iter()
                .flatten()
        })
    }
}

/// Adds each leaf as one object, and shuts the portals whose leaves are all shut and cover them.
pub fn lay_out(
    doors: &[Door],
    found: Option<&FoundRooms>,
    maker: &mut ObjectMaker<'_, '_>,
    map: &mut Map,
) -> Result<(), Invalid> {
    let mut by_portal: HashMap<usize, Vec<&Door>> = HashMap::new();
    doors.iter().for_each(|door| by_portal.entry(door.portal).or_default().push(door));
    for door in doors {
        let (mut desc, sharers) = (DoorDesc::default(), &by_portal[&door.portal]);
        (desc.axis, desc.angle, desc.open_angle) = (door.axis, door.angle, door.open_angle);
        let (mut block, mut home) = (block_under(door.leaf.origin), None);
        // A portal may fill several openings, of which the leaf is in one.
        let openings = map.portals.get(door.portal).into_iter().flatten().filter_map(|&id| {
            let PortalId::Cell { cell, index } = id else { return None };
            let owner = map.cell(cell);
            let portal = &owner.portals[usize::from(index)];
            let offset = owner.transform.position - in_block(Vec3::ZERO, cell.block());
            let polygon: Vec<_> = portal.polygon.iter().map(|corner| corner + offset).collect();
            let own = share(&polygon, door);
            let filled = own * fan(&polygon).map(area).sum::<Vec3>().length();
            (own > 0.0).then_some((filled, cell, index, portal.to, polygon))
        });
        if let Some((_, cell, index, to, polygon)) = openings.max_by(|a, b| a.0.total_cmp(&b.0)) {
            let in_it: Vec<_> =
                sharers.iter().copied().filter(|&other| share(&polygon, other) > 0.0).collect();
            let fronts: Vec<_> = in_it.iter().flat_map(|other| other.fronts()).collect();
            let is_in_wall = |point| found.is_some_and(|found| found.is_solid(point));
            desc.see_through = !is_covered(&polygon, &fronts, is_in_wall);
            desc.portals.push((cell.number(), index));
            map.cell_mut(cell).portals[usize::from(index)].closed =
                !desc.see_through && in_it.iter().all(|other| other.angle == 0.0);
            (block, home) = (cell.block(), (to != Destination::Outside).then_some(cell.number()));
        }

        let (hinge, mut parts) = (in_block(door.leaf.origin, block), Vec::new());
        for piece in &door.leaf.pieces {
            for (own, object) in maker.objects(piece, None, map)? {
                let position = object.transform.position + own.offset_from(block) - hinge;
                let frame = Transform { position, ..object.transform };
                let placed = |part: Part| Part::with_transform(part.clone(), frame * part.transform);
                parts.extend(object.model.parts.into_iter().map(placed));
            }
        }
        let mut object = ObjectDesc::new(Model::new(parts), Transform::at(hinge), home);
        object.door = Some(Box::new(desc));
        let objects = &mut map.block(block).objects;
        objects.push(object);
        let index = objects.len() as u32 - 1;
        map.names.objects.insert(ObjectId::Static { block, index }, door.leaf.name.clone());
    }
    Ok(())
}

/// The share of an opening that a shut leaf fills.
fn share(polygon: &[Vec3], door: &Door) -> f32 {
    let normal = fan(polygon).map(area).sum::<Vec3>().normalize_or_zero();
    let across = (polygon[1] - polygon[0]).normalize_or_zero();
    let frame = Transform {
        position: polygon[0],
        rotation: Quat::from_mat3(&glam::Mat3::from_cols(across, normal.cross(across), normal)),
    };
    let Aabb { min, max } = Aabb::around(polygon.iter().map(|&corner| frame.to_local(corner)));
    let grid = (0..GRID_SIDE * GRID_SIDE).map(|index| {
        let steps = Vec3::new((index % GRID_SIDE) as f32, (index / GRID_SIDE) as f32, 0.0) + 0.5;
        frame.apply(min + (max - min) * steps / GRID_SIDE as f32)
    });
    let (mut count, mut filled) = (0.0_f32, 0.0);
    for point in grid.filter(|&point| within_edges(polygon, normal, point, 0.0)) {
        let line = Ray { start: f32::NEG_INFINITY, ..Ray::new(point, normal) };
        count += 1.0;
        filled += f32::from(door.shut.iter().any(|&corners| line.crosses(corners).is_some()));
    }
    filled / count.max(1.0)
}
