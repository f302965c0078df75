//! A mesh's part in occlusion culling. A big mesh has its triangles twice: in its own subsets, and in clusters.

use std::sync::Arc;

use super::{Mesh, Subset};
use crate::occlusion::Clusters;

impl Mesh {
    /// A new mesh with its occluders, and with clusters if it is big.
    pub(super) fn prepared_for_occlusion(self) -> Self {
        let (clusters, indices) = match Clusters::is_big(&self) {
            true => Clusters::cut(&self, u16::MAX - self.subsets().len() as u16),
            false => (Clusters::whole(&self), Vec::new()),
        };
        self.with_clusters(clusters, &indices)
    }

    /// A new mesh with these clusters, and their indices after its own.
    pub(crate) fn with_clusters(mut self, clusters: Clusters, indices: &[u32]) -> Self {
        let geometry = Arc::get_mut(&mut self.geometry).expect("a new mesh has no clones");
        for cluster in clusters.clusters() {
            let layers = geometry.subsets[usize::from(cluster.subset)].layers;
            geometry.subsets.push(Subset { indices: cluster.indices.clone(), layers });
        }
        geometry.indices.extend(indices);
        (geometry.clusters, geometry.cluster_indices) = (clusters, indices.len());
        self
    }

    /// What occlusion culling knows of it.
    #[doc(hidden)] // `Clusters` is not part of the stable API.
    pub fn clusters(&self) -> &Clusters {
        &self.geometry.clusters
    }

    /// The place among [`drawable_subsets`](Self::drawable_subsets) of one of its clusters.
    #[doc(hidden)] // The same.
    pub fn cluster_subset(&self, cluster: usize) -> u16 {
        (self.subsets().len() + cluster) as u16
    }

    /// All that a draw command may name: its [`subsets`](Self::subsets), and then, if it is big, the same
    /// triangles again in small clusters, of which modern rules draw those that may be seen.
    pub fn drawable_subsets(&self) -> &[Subset] {
        &self.geometry.subsets
    }

    /// Its [`indices`](Self::indices), and then those of its clusters.
    pub fn drawable_indices(&self) -> &[u32] {
        &self.geometry.indices
    }
}
