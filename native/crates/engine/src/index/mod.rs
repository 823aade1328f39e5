//! The kinds of index. A segment numbers the rows of its slices from 0, in order: their ordinals.

mod bitmap;
mod bloom;
mod bm25;
mod hnsw_build;
mod hnsw_segment;
mod json_path;
mod json_values;
mod key;
mod key_ranges;
mod keyed;
mod scalar;
mod sparse;

use serde::{Deserialize, Serialize};

pub use bitmap::{BitmapSpec, BitmapTest};
pub use bloom::{BloomSpec, BloomTest};
pub(crate) use bm25::Bm25Segment;
pub use bm25::Bm25Spec;
pub(crate) use hnsw_segment::HnswSegment;
pub use json_path::{JsonOutcome, JsonPath, JsonPathSpec, JsonTest, Step};
pub(crate) use scalar::Matches;
pub(crate) use sparse::SparseSegment;
pub use sparse::SparseSpec;

use crate::context::TableContext;
use crate::gpu::{DeviceUse, GpuGrant};
use crate::graph::{self, CsrSpec};
use crate::parquet::FileSlice;
use crate::schema::FieldRef;
use crate::segment::{SegmentBlocks, SegmentSearch, other_segment};
use crate::{Codec, Metric, Monitor, Result};

#[derive(Clone, Debug, Deserialize)]
pub struct BuildRequest {
    pub path: String,
    pub slices: Vec<FileSlice>,
    pub context: TableContext,
    pub spec: IndexSpec,
    pub threads: usize,
    pub gpu: Option<GpuGrant>,
}

#[derive(Clone, Debug, Deserialize)]
pub enum IndexSpec {
    Hnsw(HnswSpec),
    Bitmap(BitmapSpec),
    Bloom(BloomSpec),
    JsonPaths(JsonPathSpec),
    Bm25(Bm25Spec),
    Sparse(SparseSpec),
    Csr(CsrSpec),
}

/// What a lookup asks of the segments of a scalar index.
#[derive(Clone, Debug, Deserialize)]
pub enum KeyTest {
    Bitmap(BitmapTest),
    Bloom(BloomTest),
    Json(JsonTest),
}

impl KeyTest {
    /// More than `most_listed` matches may only be counted.
    pub(crate) fn find(&self, search: &SegmentSearch, most_listed: u64) -> Result<Matches> {
        let segment = SegmentBlocks::open(&search.path, search.size_bytes)?;
        if !search.fits(segment.header::<scalar::Header>()?.rows()) {
            return Err(other_segment());
        }
        match self {
            Self::Bitmap(test) => test.find(&segment, most_listed),
            Self::Bloom(test) => test.find(&segment),
            Self::Json(test) => test.find(&segment, most_listed),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HnswSpec {
    pub field: FieldRef,
    pub metric: Metric,
    pub dimension: usize,
    pub m: usize,
    pub ef_construction: usize,
    pub codec: Codec,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BuiltSegment {
    pub size_bytes: u64,
    pub device: DeviceUse,
}

/// Writes one segment, and reports each of its rows to `monitor` once.
pub fn build(request: &BuildRequest, monitor: &mut dyn Monitor) -> Result<BuiltSegment> {
    let size_bytes = match &request.spec {
        IndexSpec::Hnsw(spec) => return hnsw_build::build(request, spec, monitor),
        IndexSpec::Bm25(spec) => bm25::build(request, spec, monitor)?,
        IndexSpec::Sparse(spec) => sparse::build(request, spec, monitor)?,
        IndexSpec::Csr(spec) => graph::build_segment(request, spec, monitor)?,
        IndexSpec::Bitmap(spec) => bitmap::build(request, spec, monitor)?,
        IndexSpec::Bloom(spec) => bloom::build(request, spec, monitor)?,
        IndexSpec::JsonPaths(spec) => json_path::build(request, spec, monitor)?,
    };
    Ok(BuiltSegment { size_bytes, device: DeviceUse::default() })
}
