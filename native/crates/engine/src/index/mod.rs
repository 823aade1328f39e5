//! The kinds of index. A segment numbers the rows of its slices from 0, in order: their ordinals.

mod hnsw_build;
mod hnsw_segment;

use serde::{Deserialize, Serialize};

pub(crate) use hnsw_segment::HnswSegment;

use crate::context::TableContext;
use crate::parquet::FileSlice;
use crate::schema::FieldRef;
use crate::{Metric, Monitor, Result};

#[derive(Clone, Debug, Deserialize)]
pub struct BuildRequest {
    pub path: String,
    pub slices: Vec<FileSlice>,
    pub context: TableContext,
    pub spec: IndexSpec,
    pub threads: usize,
}

#[derive(Clone, Debug, Deserialize)]
pub enum IndexSpec {
    Hnsw(HnswSpec),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HnswSpec {
    pub field: FieldRef,
    pub metric: Metric,
    pub dimension: usize,
    pub m: usize,
    pub ef_construction: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BuiltSegment {
    pub size_bytes: u64,
}

/// Writes one segment, and reports each of its rows to `monitor` once.
pub fn build(request: &BuildRequest, monitor: &mut dyn Monitor) -> Result<BuiltSegment> {
    let size_bytes = match &request.spec {
        IndexSpec::Hnsw(spec) => hnsw_build::build(request, spec, monitor)?,
    };
    Ok(BuiltSegment { size_bytes })
}
