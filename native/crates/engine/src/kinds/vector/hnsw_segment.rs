//! Writes, opens and searches an `hnsw` segment; see `docs/segment-format.md`.

use std::sync::Arc;

use benostream_vector::hnsw::{Filter, Hnsw, Levels, SearchOptions, Vectors};
use benostream_vector::{Neighbor, Quantizer, Query};
use serde::{Deserialize, Serialize};

use super::segment::{Candidate, Filtering, Found, SegmentQuery, VectorSegment};
use crate::messages::Metric;
use crate::segment::{SegmentFile, SegmentWriter, misfit};
use crate::{Monitor, Result};

/// `HnswKind.java` records it in the index's log.
const FORMAT_VERSION: u32 = 2;
const QUERIES_PER_REPORT: usize = 16;

/// Where each row went, by ordinal. A row in neither list has no usable vector.
#[derive(Default)]
pub(super) struct SegmentRows {
    pub total: u32,
    /// The row of each vector in the graph.
    pub in_graph: Vec<u32>,
    /// Rows with magnitudes too extreme for the graph. Every search measures them.
    pub outliers: Vec<u32>,
}

/// Whether the rows ascend, and lie in a segment of so many.
pub(super) fn are_ordinals(rows: &[u32], total: u32) -> bool {
    rows.iter().chain([&total]).is_sorted_by(|a, b| a < b)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Hnsw,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    kind: Kind,
    pub metric: Metric,
    pub dimension: usize,
    pub rows: u32,
    /// False only in format version 1, which rounds all vectors to single precision.
    pub lossless: bool,
    /// Absent if no row has a vector for it.
    pub graph: Option<GraphHeader>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GraphHeader {
    pub quantizer: Quantizer,
    pub levels: Levels,
    #[serde(default)]
    pub doubles: bool,
}

pub(super) fn write(
    path: &str,
    metric: Metric,
    dimension: usize,
    rows: &SegmentRows,
    graph: Option<Hnsw<'_>>,
) -> Result<u64> {
    let mut writer = SegmentWriter::create(path)?;
    if let Some(graph) = graph {
        if !graph.codebook.is_empty() {
            writer.section("codebook", graph.codebook)?;
        }
        writer.section("codes", graph.codes)?;
        writer.section("links", graph.links)?;
        writer.section("memberStarts", graph.member_starts)?;
        writer.section("members", graph.members)?;
        if metric == Metric::Dot {
            writer.section("lengths", graph.lengths)?;
            writer.section("longest", graph.longest)?;
        }
        match graph.vectors {
            Vectors::Floats(elements) => writer.section("vectors", elements)?,
            Vectors::Doubles(elements) => writer.section("vectors", elements)?,
        };
    }
    writer.section("rows", &rows.in_graph)?;
    writer.section("outliers", &rows.outliers)?;
    let header = Header {
        kind: Kind::Hnsw,
        metric,
        dimension,
        rows: rows.total,
        lossless: true,
        graph: graph.map(|graph| GraphHeader {
            quantizer: graph.quantizer.clone(),
            levels: graph.levels.clone(),
            doubles: matches!(graph.vectors, Vectors::Doubles(_)),
        }),
    };
    writer.finish_as(FORMAT_VERSION, header)
}

pub(super) struct HnswSegment {
    header: Header,
    file: Arc<SegmentFile>,
}

impl HnswSegment {
    /// Fetches all of it, since each step of a traversal would be a round trip.
    pub fn fetch(file: &Arc<SegmentFile>, monitor: &mut dyn Monitor) -> Result<Self> {
        let segment = Self { header: file.header()?, file: file.clone() };
        file.fetch_whole(monitor)?;
        let (header, in_graph) = (&segment.header, segment.in_graph()?);
        let graph_fits = segment.graph()?.map_or(in_graph.is_empty(), |graph| {
            graph.is_consistent()
                && graph.members.len() == in_graph.len()
                && (graph.quantizer.metric(), graph.quantizer.dimension())
                    == (header.metric, header.dimension)
        });
        let are_ordinals = |rows: &[u32]| are_ordinals(rows, header.rows);
        if !(graph_fits && are_ordinals(in_graph) && are_ordinals(&segment.outliers()?)) {
            return Err(misfit());
        }
        Ok(segment)
    }

    fn graph(&self) -> Result<Option<Hnsw<'_>>> {
        let Some(GraphHeader { quantizer, levels, doubles }) = &self.header.graph else {
            return Ok(None);
        };
        // A dot segment of format version 1 lacks these, and its links lead away from the answers.
        let (lengths, longest) = match self.header.metric {
            Metric::Dot => (self.file.section("lengths")?, self.file.section("longest")?),
            Metric::Cosine | Metric::L2 => Default::default(),
        };
        Ok(Some(Hnsw {
            quantizer,
            levels,
            vectors: match doubles {
                true => Vectors::Doubles(self.file.section("vectors")?),
                false => Vectors::Floats(self.file.section("vectors")?),
            },
            lengths,
            longest,
            codebook: match quantizer {
                Quantizer::Scalar(_) => &[],
                _ => self.file.section("codebook")?,
            },
            codes: self.file.section("codes")?,
            links: self.file.section("links")?,
            member_starts: self.file.section("memberStarts")?,
            members: self.file.section("members")?,
        }))
    }

    /// The ordinal of each vector in the graph.
    fn in_graph(&self) -> Result<&[u32]> {
        self.file.section("rows")
    }
}

impl VectorSegment for HnswSegment {
    fn metric(&self) -> Metric {
        self.header.metric
    }

    fn takes(&self, query: &Query) -> bool {
        query.values().len() == self.header.dimension
    }

    fn rows(&self) -> u32 {
        self.header.rows
    }

    fn has_exact_distances(&self) -> bool {
        self.header.lossless
    }

    fn filtering(&self) -> Filtering {
        Filtering::ByMask
    }

    fn max_queries(&self) -> usize {
        QUERIES_PER_REPORT
    }

    fn search(&self, query: &SegmentQuery<'_>, _: &mut dyn Monitor) -> Result<Vec<Found>> {
        let (queries, top, ef, allowed) =
            (query.queries, query.top, query.effort.ef, query.allowed.mask);
        let (Some(graph), in_graph) = (self.graph()?, self.in_graph()?) else {
            return Ok(vec![Some(Vec::new()); queries.len()]);
        };
        let count =
            allowed.map_or(usize::MAX, |allowed| allowed.count_set_bits()).min(in_graph.len());
        let (avoids, held_out) = (query.avoids, query.effort.held_out);
        let options = match self.header.lossless {
            true => SearchOptions { k: top.k, ef, keep_ties: top.keep_ties, held_out },
            // Rounding may have reordered close rows or made them equal.
            false => SearchOptions {
                k: top.k.saturating_mul(2).saturating_add(8),
                ef,
                keep_ties: true,
                held_out,
            },
        };
        let candidate = |found: Neighbor<u32>| {
            let ordinal = in_graph[found.id as usize];
            match self.header.lossless {
                true => Candidate::exact(ordinal, found.distance),
                false => Candidate { ordinal, estimate: f64::INFINITY, least: f64::NEG_INFINITY },
            }
        };
        let search = |(number, query)| {
            let accepts = |id: u32| {
                let ordinal = in_graph[id as usize];
                allowed.is_none_or(|allowed| allowed.value(ordinal as usize))
                    && avoids.is_none_or(|avoids| !avoids(number, ordinal))
            };
            let filter = (allowed.is_some() || avoids.is_some())
                .then_some(Filter { accepts: &accepts, count });
            graph.search(query, options, filter).0.into_iter().map(candidate).collect()
        };
        Ok(queries.iter().enumerate().map(search).map(Some).collect())
    }

    fn outliers(&self) -> Result<Vec<u32>> {
        Ok(self.file.section("outliers")?.to_vec())
    }

    fn unindexed(&self) -> Result<Vec<u32>> {
        let mut in_graph = self.in_graph()?.iter().peekable();
        Ok((0..self.header.rows).filter(|row| in_graph.next_if_eq(&row).is_none()).collect())
    }
}
