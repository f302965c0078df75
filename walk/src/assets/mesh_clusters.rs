//! A mesh's part in occlusion culling: its occluders and, if it is big, its clusters.

use std::sync::Arc;

use super::Mesh;
use crate::occlusion::Clusters;

impl Mesh {
    /// A new mesh with its occluders, and with clusters if it is big.
    pub(super) fn prepared_for_occlusion(self) -> Self {
        let (clusters, indices) = match Clusters::is_big(&self) {
            true => Clusters::cut(&self, u16::MAX),
            false => (Clusters::whole(&self), Vec::new()),
        };
        self.with_clusters(clusters, indices)
    }

    /// A new mesh with these clusters, and the indices that they name.
    pub(crate) fn with_clusters(mut self, clusters: Clusters, indices: Vec<u32>) -> Self {
        let geometry = Arc::get_mut(&mut self.geometry).expect("a new mesh has no clones");
        (geometry.clusters, geometry.clustered_indices) = (clusters, indices);
        self
    }

    pub(crate) fn clusters(&self) -> &Clusters {
        &self.geometry.clusters
    }

    /// Its [`indices`](Self::indices), with the triangles of each subset sorted so that neighbours are together.
    /// Blended triangles keep their order. Upload these to use the [ranges](crate::Draw::ranges) of a draw.
    pub fn clustered_indices(&self) -> &[u32] {
        if self.geometry.clustered_indices.is_empty() {
            self.indices()
        } else {
            &self.geometry.clustered_indices
        }
    }
}
