//! A block's buildings, and the trees that order their portals.

use fixedbitset::FixedBitSet;
use glam::{Vec3, ivec2};

use super::polygon::{area, clip, edge_planes, mean};
use super::{BuildingDesc, Cells, PortalNode, PortalTree, Portals, Stab, Target};
use crate::geometry::{EPSILON, edges};
use crate::invalid::checked_transform;
use crate::rays::Ray;
use crate::{
    Aabb, BLOCK_SIZE, Billboard, Blend, BlockId, Invalid, Landcell, Material, Mesh, Plane, PortalIndex,
    ROOT_SLACK, Span, Transform, require,
};

/// How far outside its block a building's portal may be, in metres: it stays within the neighbours.
pub(crate) const MAX_PORTAL_OVERHANG: f32 = BLOCK_SIZE - 1.0;
/// How far before or behind a portal a wall may be and still fill it, in metres.
const WALL_DEPTH: f32 = 0.5;
/// The share of an opening's area that walls must fill. The rest is allowed for rounding.
const FILLED_SHARE: f32 = 0.999;

/// A building of a block.
#[derive(Clone, Debug)]
pub struct Building {
    /// Where its space sits in the block's.
    pub transform: Transform,
    /// Its outside.
    pub shell: Mesh,
    /// The box of its portals and of its shell at every level and heading, in the block's space.
    pub bounds: Aabb,
    /// The index of the landcell at whose turn it is drawn.
    pub landcell: u8,
    /// Its rows of the portal table.
    pub portals: Span,
    /// Its portals' stab lists, in their order.
    pub stabs: Vec<Stab>,
    /// The tree of each degrade level that has one. A tree may be empty.
    pub trees: Vec<PortalTree>,
    /// For each degrade level, a bit for each portal that modern rules look in by.
    open: Vec<FixedBitSet>,
}

/// A landcell from which objects can reach through a building's portal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doorway {
    /// The building's own landcell, or one under or beside the portal. It may be in a neighbouring block.
    pub landcell: Landcell,
    /// The building's index in its block.
    pub building: u32,
    /// The portal.
    pub portal: PortalIndex,
}

impl BuildingDesc {
    /// Refuses what the builder of `block` would, so that an importer can leave out one bad building and keep the rest.
    pub fn check_in(&self, block: BlockId) -> Result<(), Invalid> {
        Building::build(self.clone(), block, &Cells::default(), &mut Portals::default()).map(drop)
    }
}

impl Building {
    pub(super) fn build(
        desc: BuildingDesc,
        block: BlockId,
        cells: &Cells,
        portals: &mut Portals,
    ) -> Result<Self, Invalid> {
        let transform = checked_transform(desc.transform)?;
        let landcell = Landcell::under(block, transform.position);
        require!(
            landcell.block_xy() == block.xy(),
            "position",
            "{} is outside the block; keep x and y from 0 up to {BLOCK_SIZE}, or move the building to the block under it",
            transform.position
        );
        let rows = portals.push(&desc.portals, transform, cells)?;
        for (number, portal) in rows.rows().map(PortalIndex).enumerate() {
            let item = format_args!("portal {number}");
            require!(
                portals.link[portal.index()].to != Target::Outside,
                item,
                "leads outside; a building's portal leads to a cell"
            );
            let near = |point: &Vec3| {
                (point.truncate() - BLOCK_SIZE / 2.0).abs().max_element()
                    <= BLOCK_SIZE / 2.0 + MAX_PORTAL_OVERHANG
            };
            require!(
                portals.placed_polygon(portal).iter().all(near),
                item,
                "is over {MAX_PORTAL_OVERHANG} m outside the block; split the building"
            );
        }
        portals.match_backs(rows, &desc.portals, Target::Outside, cells);
        let trees = desc.trees.unwrap_or_else(|| vec![default_tree(portals, rows)]);
        trees.iter().try_for_each(|tree| check_tree(tree, rows.len()))?;
        let stabs = desc.portals.iter().map(|portal| cells.stab_of(portal.visible.as_ref())).collect();
        let building = Self {
            open: open_portals(&desc.shell, &trees, portals, rows),
            bounds: Aabb::NOWHERE,
            transform,
            shell: desc.shell,
            landcell: landcell.index() as u8,
            portals: rows,
            stabs,
            trees,
        };
        Ok(Self { bounds: building.measure(portals), ..building })
    }

    fn measure(&self, portals: &Portals) -> Aabb {
        let affine = self.transform.to_affine(Vec3::ONE);
        let levels =
            self.shell.levels().iter().filter_map(|level| Some((level.mesh.as_ref()?, level.billboard)));
        let shells = levels.chain([(&self.shell, Billboard::None)]).map(|(mesh, billboard)| {
            if billboard == Billboard::None {
                return mesh.bounds().transformed(affine);
            }
            let radius = mesh.sphere().center.length() + mesh.sphere().radius;
            Aabb { min: self.transform.position - radius, max: self.transform.position + radius }
        });
        let openings = self
            .portals
            .rows()
            .map(|row| Aabb::around(portals.placed_polygon(PortalIndex(row)).iter().copied()));
        shells.chain(openings).fold(Aabb::NOWHERE, Aabb::union)
    }

    /// Whether modern rules look in by a portal, counted from 0 within the building, while the shell is at a
    /// degrade level. They do if the level's tree has the portal, or its mesh leaves the opening free.
    #[inline]
    pub fn is_open_at(&self, level: usize, portal_number: usize) -> bool {
        self.open.get(level).is_some_and(|open| open.contains(portal_number))
    }

    /// Appends the doorways of this building, which is number `building` of `block`.
    pub(super) fn list_doorways(
        &self,
        building: u32,
        block: BlockId,
        portals: &Portals,
        doorways: &mut Vec<Doorway>,
    ) {
        let own = Landcell::under(block, self.transform.position);
        for portal in self.portals.rows().map(PortalIndex) {
            let hull = Aabb::around(portals.placed_polygon(portal).iter().copied());
            let [min, max] =
                [hull.min - ROOT_SLACK, hull.max + ROOT_SLACK].map(|corner| Landcell::under(block, corner).0);
            let under = (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| Landcell(ivec2(x, y))));
            let landcells = under.filter(|&landcell| landcell != own).chain([own]);
            doorways.extend(landcells.map(|landcell| Doorway { landcell, building, portal }));
        }
    }
}

fn open_portals(shell: &Mesh, trees: &[PortalTree], portals: &Portals, rows: Span) -> Vec<FixedBitSet> {
    let open_at = |level: usize| {
        let mut open = FixedBitSet::with_capacity(rows.len());
        let nodes = trees.get(level).into_iter().flatten();
        open.extend(nodes.flat_map(|node| &node.portals).map(|&number| usize::from(number)));
        let mesh = match shell.levels().get(level) {
            Some(level) => level.mesh.as_ref().filter(|_| level.billboard == Billboard::None),
            None => Some(shell),
        };
        for (number, portal) in rows.rows().map(PortalIndex).enumerate() {
            if !open.contains(number) && mesh.is_some_and(|mesh| !fills_opening(mesh, portals, portal)) {
                open.insert(number);
            }
        }
        open
    };
    (0..shell.levels().len().max(1)).map(open_at).collect()
}

/// Whether opaque triangles of a building's mesh hide the whole of one of its portals from outdoors.
fn fills_opening(mesh: &Mesh, portals: &Portals, portal: PortalIndex) -> bool {
    let (polygon, plane) = (portals.local_polygon(portal), portals.facing_plane(portal));
    let winding = portals.plane[portal.index()].normal;
    let is_opaque = |material: &Material| {
        material.blend == Blend::Opaque && material.clip.is_none() && !material.translucent
    };

    // The areas find a hole of any size, unless triangles lie over one another. The rays find large ones even then.
    let near = Aabb::around(polygon.iter().flat_map(|&point| [point - WALL_DEPTH, point + WALL_DEPTH]));
    let slab = [plane, plane.flipped()].map(|side| Plane { d: side.d + WALL_DEPTH, ..side });
    let walls = mesh.triangles_meeting(near).filter(|(_, material)| is_opaque(material));
    let filled = walls.map(|(corners, material)| {
        let seen = area(&clip(&corners, edge_planes(polygon, winding).chain(slab)), plane.normal);
        if material.two_sided { seen.abs() } else { seen.max(0.0) }
    });
    let middle = mean(polygon);
    let rim = edges(polygon).flat_map(|(from, to)| [from, from.midpoint(to)]);
    let mut samples =
        rim.flat_map(|point| [0.5, 0.95].map(|share| middle.lerp(point, share))).chain([middle]);
    filled.sum::<f32>() >= FILLED_SHARE * area(polygon, winding)
        && samples.all(|from| {
            let mut is_hidden = false;
            let mut ray = Ray { from, along: -plane.normal, start: -WALL_DEPTH, end: WALL_DEPTH };
            mesh.cast(&mut ray, |_, is_front, material, _| {
                is_hidden |= is_opaque(material) && (is_front || material.two_sided);
            });
            is_hidden
        })
}

/// The tree in which each node is the plane of the lowest-numbered portal on its side of its parent.
pub(super) fn default_tree(portals: &Portals, rows: Span) -> PortalTree {
    let polygon = |number: u16| portals.local_polygon(PortalIndex(rows.start + u32::from(number)));
    let middles: Vec<Vec3> = (0..rows.len() as u16).map(|number| mean(polygon(number))).collect();
    let mut members: Vec<Vec<u16>> = vec![(0..rows.len() as u16).collect()];
    let mut tree = PortalTree::new();
    while let Some(&lowest) = members.get(tree.len()).and_then(|numbers| numbers.first()) {
        let plane: Plane = portals.plane[rows.start as usize + usize::from(lowest)];
        let in_plane = |&number: &u16| {
            number == lowest || polygon(number).iter().all(|&point| plane.distance(point).abs() <= EPSILON)
        };
        let (mut held, mut positive, mut negative) = (Vec::new(), Vec::new(), Vec::new());
        for number in std::mem::take(&mut members[tree.len()]) {
            if in_plane(&number) {
                held.push(number);
            } else if plane.distance(middles[usize::from(number)]) > 0.0 {
                positive.push(number);
            } else {
                negative.push(number);
            }
        }
        let [positive, negative] = [positive, negative].map(|side: Vec<u16>| {
            (!side.is_empty()).then(|| {
                members.push(side);
                members.len() as u32 - 1
            })
        });
        tree.push(PortalNode { plane, portals: held, positive, negative });
    }
    tree
}

fn check_tree(tree: &PortalTree, portals: usize) -> Result<(), Invalid> {
    let mut has_parent = vec![false; tree.len()];
    for (number, node) in tree.iter().enumerate() {
        let item = format_args!("tree node {number}");
        require!(
            node.plane.normal.length_squared().is_finite() && node.plane.d.is_finite(),
            item,
            "has a plane that is not finite or is absurdly large; give a normal of length 1 and a distance"
        );
        if let Some(stray) = node.portals.iter().find(|&&portal| usize::from(portal) >= portals) {
            return Err(Invalid::new(
                item,
                format_args!("names portal {stray} of {portals}; portals count from 0"),
            ));
        }
        for child in [node.positive, node.negative].into_iter().flatten().map(|child| child as usize) {
            let sound =
                child > number && child < tree.len() && !std::mem::replace(&mut has_parent[child], true);
            require!(
                sound,
                item,
                "has node {child} as a child; each child is a later node with no other parent"
            );
        }
    }
    Ok(())
}
