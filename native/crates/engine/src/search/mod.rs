//! Finds the rows nearest to a vector: through segments where they cover the rows, and by an
//! exact scan elsewhere.

mod nearest;
mod segment;

use benostream_vector::Query;
use serde::Deserialize;

use self::nearest::Nearest;
use crate::lookup::RowFilter;
use crate::scan::{Scan, ScanRequest};
use crate::schema::FieldRef;
use crate::segment::{CacheSettings, SegmentSearch};
use crate::{Metric, Monitor, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VectorQuery {
    pub field: FieldRef,
    pub metric: Metric,
    pub vector: Vec<f64>,
    pub k: usize,
    pub ef: usize,
    /// Also return the rows that tie with the k-th, for a sort that has further keys.
    pub keep_ties: bool,
    /// Return the nearest row first, which takes memory for all `k` rows.
    pub sorted: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct SearchRequest {
    /// The columns to return, the filter, and the slices that no segment covers.
    pub scan: ScanRequest,
    pub query: VectorQuery,
    pub segments: Vec<SegmentSearch>,
    pub cache: CacheSettings,
}

/// The nearest rows that match the filter.
pub fn search(mut request: SearchRequest, monitor: &mut dyn Monitor) -> Result<Scan> {
    let query = Query::new(request.query.metric, &request.query.vector);
    let filter = RowFilter::take_from(&mut request.scan);
    let mut nearest = Nearest::new(&request.query, &query, filter, &request.scan.context, monitor);
    for part in &request.segments {
        segment::search(&mut nearest, part, &request.cache)?;
    }
    for slice in &request.scan.slices {
        nearest.scan(slice)?;
    }
    let (rows, nearest_first, metrics) = nearest.finish();
    let scan = Scan::of_rows(rows, request.scan.columns, metrics);
    if request.query.sorted { scan.reordered(&nearest_first, monitor) } else { Ok(scan) }
}
