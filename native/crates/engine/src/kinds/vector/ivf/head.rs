//! The file that a run is opened by: its model, its list files, and what it knows of each list.

use benostream_vector::ivf::{ListStatistics, RecallCurves, Router};
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::KIND;
use super::format::Format;
use super::list_file::PieceEntry;
use super::model::Model;
use crate::Result;
use crate::messages::RunFile;
use crate::segment::{SegmentBlocks, SegmentWriter, misfit};
use crate::storage::concurrently;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    kind: String,
    pub format: Format,
    pub rows: u32,
    pub curves: RecallCurves,
    /// None if the head holds the lists.
    pub list_files: Vec<NamedListFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NamedListFile {
    name: String,
    size_bytes: u64,
    /// It has the lists before this one that no earlier file has.
    pub end_list: u32,
}

impl NamedListFile {
    /// It lies beside the head, by whatever path that was reached.
    pub fn beside(&self, head: &str) -> RunFile {
        let folder = head.rsplit_once('/').map_or("", |(folder, _)| folder);
        RunFile { path: format!("{folder}/{}", self.name), size_bytes: self.size_bytes }
    }
}

/// The rows that no list holds, by ordinal.
#[derive(Default)]
pub(super) struct Unlisted {
    /// Every search measures them.
    pub outliers: RoaringBitmap,
    pub unusable: RoaringBitmap,
}

impl Unlisted {
    pub fn write(mut self, writer: &mut SegmentWriter) -> Result<()> {
        for (name, rows) in [("unusable", &mut self.unusable), ("outliers", &mut self.outliers)] {
            let mut bytes = Vec::new();
            rows.optimize();
            rows.serialize_into(&mut bytes)?;
            writer.section(name, &bytes)?;
        }
        Ok(())
    }

    pub fn read(file: &SegmentBlocks<'_>) -> Result<Self> {
        Self::decode(&file.read("outliers")?, &file.read("unusable")?)
    }

    pub fn decode(outliers: &[u8], unusable: &[u8]) -> Result<Self> {
        let decode = |bytes| RoaringBitmap::deserialize_from(bytes).map_err(|_| misfit());
        Ok(Self { outliers: decode(outliers)?, unusable: decode(unusable)? })
    }
}

/// A run's lists, once they are written.
pub(super) struct WrittenLists {
    files: Vec<NamedListFile>,
    pieces: Vec<PieceEntry>,
}

impl WrittenLists {
    pub fn in_head(pieces: Vec<PieceEntry>) -> Self {
        Self { files: Vec::new(), pieces }
    }

    pub fn in_files(files: &[RunFile]) -> Result<Self> {
        let mut lists = Self::in_head(Vec::new());
        for (file, pieces) in
            files.iter().zip(concurrently(files, |file| file.open()?.read("pieces")))
        {
            lists.pieces.extend::<Vec<PieceEntry>>(pieces?);
            lists.files.push(NamedListFile {
                name: file.path.rsplit('/').next().unwrap_or_default().to_owned(),
                size_bytes: file.size_bytes,
                end_list: lists.pieces.last().map_or(0, |piece| piece.list + 1),
            });
        }
        Ok(lists)
    }

    pub fn router(&self, model: &Model) -> Result<Router> {
        let clusters = &model.clusters;
        let empty = |(&centroid_scale, half_square)| ListStatistics {
            rows: 0,
            centroid_scale,
            half_square,
            spread: 0.0,
        };
        let mut lists = Vec::from_iter(
            clusters.centroids.scales.iter().zip(clusters.centroids.half_squares()).map(empty),
        );
        for piece in &self.pieces {
            let list = lists.get_mut(piece.list as usize).ok_or_else(misfit)?;
            list.rows += piece.rows;
            list.spread = list.spread.max(piece.spread);
        }
        Router::new(lists, clusters.groups.clone(), clusters.group_starts.clone())
            .ok_or_else(misfit)
    }

    /// Writes the rest of the head, whose rows are those of the lists and the unlisted ones.
    pub fn finish(
        self,
        mut writer: SegmentWriter,
        model: &Model,
        unlisted: Unlisted,
        curves: RecallCurves,
    ) -> Result<u64> {
        let router = self.router(model)?;
        let rows = (router.rows() + unlisted.outliers.len() + unlisted.unusable.len()) as u32;
        model.write(&mut writer)?;
        writer.section("listStatistics", router.lists())?;
        unlisted.write(&mut writer)?;
        writer.finish(Header {
            kind: KIND.into(),
            format: model.format.clone(),
            rows,
            curves,
            list_files: self.files,
        })
    }
}
