//! What training has found: the space and the centroids. A run's head keeps the same sections.

use benostream_vector::Query;
use benostream_vector::ivf::{Centroid, Clusters, FixedVectors, Space};
use serde::{Deserialize, Serialize};

use super::format::Format;
use crate::segment::{SegmentBlocks, SegmentWriter, misfit};
use crate::{Monitor, Result};

/// That of every file but a head.
#[derive(Serialize, Deserialize)]
pub(super) struct PartHeader {
    pub format: Format,
}

pub(super) struct Model {
    pub format: Format,
    pub space: Space,
    pub clusters: Clusters,
}

impl Model {
    pub fn write(&self, writer: &mut SegmentWriter) -> Result<()> {
        let Clusters { groups, group_starts, centroids } = &self.clusters;
        writer.section("centroids", &centroids.values)?;
        writer.section("centroidScales", &centroids.scales)?;
        writer.section("groups", &groups.values)?;
        writer.section("groupScales", &groups.scales)?;
        writer.section("groupStarts", group_starts)?;
        writer.section("center", self.space.center())?;
        writer.section("signs", self.space.signs()).map(drop)
    }

    pub fn read(file: &SegmentBlocks<'_>, monitor: &mut dyn Monitor) -> Result<Self> {
        let PartHeader { format } = file.header()?;
        let space = Space::from_parts(format.metric, file.read("center")?, file.read("signs")?);
        let space =
            space.filter(|space| space.center().len() == format.dimension).ok_or_else(misfit)?;
        let fixed = |values, scales| {
            FixedVectors::from_parts(space.width(), values, scales).ok_or_else(misfit)
        };
        let clusters = Clusters {
            centroids: fixed(
                file.section("centroids")?.read_whole(monitor)?,
                file.read("centroidScales")?,
            )?,
            groups: fixed(file.read("groups")?, file.read("groupScales")?)?,
            group_starts: file.read("groupStarts")?,
        };
        Ok(Self { format, space, clusters })
    }

    pub fn centroid(&self, list: usize) -> Centroid<'_> {
        let centroids = &self.clusters.centroids;
        Centroid { values: centroids.row(list), scale: centroids.scales[list] }
    }

    /// The rows that calibrate the recall. No head keeps them.
    pub fn queries(&self, file: &SegmentBlocks<'_>) -> Result<Vec<Query>> {
        let elements: Vec<f64> = file.read("queries")?;
        let vectors = elements.chunks_exact(self.format.dimension);
        Ok(vectors.map(|vector| Query::new(self.format.metric, vector)).collect())
    }
}
