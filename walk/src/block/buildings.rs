//! A block's buildings, and the trees that order their portals.

use glam::{Vec3, ivec2};

use super::portals::mean;
use super::{BuildingDesc, Cells, PortalNode, PortalTree, Portals, Stab, Target};
use crate::geometry::EPSILON;
use crate::invalid::checked_transform;
use crate::{
    Aabb, BLOCK_SIZE, BlockId, Invalid, Landcell, Mesh, Plane, PortalIndex, ROOT_SLACK, Span, Transform,
    require,
};

/// How far outside its block a building's portal may be, in metres: it stays within the neighbours.
const MAX_PORTAL_OVERHANG: f32 = BLOCK_SIZE - 1.0;

/// A building of a block.
#[derive(Clone, Debug)]
pub struct Building {
    /// Where its space sits in the block's.
    pub transform: Transform,
    /// Its outside.
    pub shell: Mesh,
    /// The index of the landcell at whose turn it is drawn.
    pub landcell: u8,
    /// Its rows of the portal table.
    pub portals: Span,
    /// Its portals' stab lists, in their order.
    pub stabs: Vec<Stab>,
    /// The tree of each degrade level that has one. A tree may be empty.
    pub trees: Vec<PortalTree>,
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
    /// Refuses what the builder of `block` would.
    #[doc(hidden)]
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
        Ok(Self {
            transform,
            shell: desc.shell,
            landcell: landcell.index() as u8,
            portals: rows,
            stabs,
            trees,
        })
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

/// The tree in which each node is the plane of the lowest-numbered portal on its side of its parent.
pub(super) fn default_tree(portals: &Portals, rows: Span) -> PortalTree {
    let polygon = |number: u16| portals.local_polygon(PortalIndex(rows.start + u32::from(number)));
    let mut members: Vec<Vec<u16>> = vec![(0..rows.len() as u16).collect()];
    let mut tree = PortalTree::new();
    while let Some(&lowest) = members.get(tree.len()).and_then(|numbers| numbers.first()) {
        let plane: Plane = portals.plane[rows.start as usize + usize::from(lowest)];
        let in_plane = |&number: &u16| {
            number == lowest || polygon(number).iter().all(|&point| plane.distance(point).abs() <= EPSILON)
        };
        let (held, rest): (Vec<_>, Vec<_>) =
            std::mem::take(&mut members[tree.len()]).into_iter().partition(in_plane);
        let (positive, negative) =
            rest.into_iter().partition(|&number| plane.distance(mean(polygon(number))) > 0.0);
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
