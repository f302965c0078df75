//! From a building's record and its shell's drawing trees to its description.

use framewalk_walk::block::MAX_PORTALS;
use framewalk_walk::{BuildingDesc, Destination, PortalDesc, PortalNode, PortalTree};

use super::cache::{Loaded, Role};
use super::library::BlockLoader;
use super::portal::portal;
use super::records::{BlockInfo, Building, GfxObj, PortalFork};

/// One polygon of one of a building's portals.
struct PortalPolygon {
    index: u16,
    /// How many other polygons of that portal came before it.
    rank: usize,
    desc: PortalDesc,
}

impl BlockLoader<'_> {
    /// Building `index` of the info record `id`.
    pub fn building(&self, id: u32, index: usize, stored: &Building) -> Loaded<BuildingDesc> {
        let Some((_, parts)) = self.parts(stored.shell.model, Role::Shell)? else { return Ok(None) };
        // RenderDeviceD3D::DrawBuilding draws part 0 alone.
        let Some((part, gfx_mesh)) = parts.into_iter().next() else { return Ok(None) };
        let warn = |fault: String| self.warn::<BlockInfo>(id, format_args!("building {index}, {fault}"));
        let mut portal_polygons = Vec::new();
        let mut trees = Vec::new();
        for level in &gfx_mesh.levels {
            let tree = level
                .as_ref()
                .map(|shell| tree_of(shell, stored, &mut portal_polygons, warn))
                .unwrap_or_default();
            self.spend(size_of_val(&tree[..]))?;
            trees.push(tree);
        }

        // A portal's first polygon keeps the portal's number.
        let mut order: Vec<_> = (0..portal_polygons.len()).collect();
        order.sort_by_key(|&made| (portal_polygons[made].rank, portal_polygons[made].index));
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(place, &made)| places[made] = place);
        for portal in trees.iter_mut().flatten().flat_map(|node| &mut node.portals) {
            *portal = places[usize::from(*portal)];
        }
        let portals: Vec<_> = order.iter().map(|&made| portal_polygons[made].desc.clone()).collect();
        self.spend(
            portals.iter().flat_map(|portal| &portal.visible).map(|cells| size_of_val(&cells[..])).sum(),
        )?;
        let mut building = BuildingDesc::new(stored.shell.frame * part.transform, part.mesh, portals);
        building.trees = Some(trees);
        Ok(building.check_in(self.block).map_err(|fault| warn(fault.to_string())).ok().map(|()| building))
    }
}

/// The portal tree of one degrade level. Its nodes name places in `portal_polygons`, which gains those that are new.
fn tree_of(
    shell: &GfxObj,
    stored: &Building,
    portal_polygons: &mut Vec<PortalPolygon>,
    warn: impl Fn(String),
) -> PortalTree {
    let mut place_of = |&(polygon, index): &(u16, u16)| {
        // Some shells are also placed without rooms, and then have no portals.
        let link = stored.portals.get(usize::from(index))?;
        let made = portal(
            (&shell.polygons, &shell.vertices),
            polygon,
            link.flags,
            Destination::Cell(link.cell),
            link.back,
        );
        let mut desc = made.map_err(|fault| warn(format!("portal {index}: {fault}"))).ok()?;
        let known = portal_polygons
            .iter()
            .position(|known| known.index == index && known.desc.polygon == desc.polygon);
        if known.is_none() && portal_polygons.len() <= MAX_PORTALS {
            desc.visible = Some(link.stab_list.clone());
            let rank = portal_polygons.iter().filter(|known| known.index == index).count();
            portal_polygons.push(PortalPolygon { index, rank, desc });
        }
        Some(known.unwrap_or(portal_polygons.len() - 1) as u16)
    };
    let mut children = 0;
    let node_of = |fork: &PortalFork| {
        let mut node = PortalNode::default();
        (node.plane, node.portals) = (fork.plane, fork.pairs.iter().filter_map(&mut place_of).collect());
        [node.positive, node.negative] = fork.children.each_ref().map(|child| {
            children += u32::from(child.is_some());
            child.is_some().then_some(children)
        });
        node
    };
    shell.drawing_tree.portals.iter().flat_map(|root| root.nodes()).map(node_of).collect()
}
