//! Builds tables of vectors, their segments, and searches of them.

use std::path::Path;

use benostream_engine::messages::{
    BuildRequest, Column, DenseRanking, Effort, FieldRef, FileSlice, HnswSpec, Metric, Primitive,
    Ranking, ScanMetrics, ScanRequest, SearchRequest, SearchedRows, SegmentCache, SegmentPart,
    SegmentSearch, SegmentSpec, Top, VectorCodec, VectorCodecKind,
};
use benostream_engine::{Result, requests};

use super::values::{Row, Value};
use super::{drain, list, location, primitive, required, top_level, unmonitored};

#[derive(Clone)]
pub struct VectorQuery {
    pub field: FieldRef,
    pub metric: Metric,
    pub vector: Vec<f64>,
    pub k: usize,
    pub ef: usize,
    pub keep_ties: bool,
}

pub fn effort(ef: usize) -> Effort {
    Effort { ef, recall: 0.97, nprobes: 0, held_out: false }
}

pub fn id_column() -> Column {
    required(primitive(1, Primitive::Long))
}

pub fn vector_column(element: Primitive) -> Column {
    list(2, primitive(3, element))
}

pub fn vector(elements: &[f64]) -> Value {
    Value::Nested(elements.iter().map(|&x| Value::real(x)).collect())
}

/// Rows of an id, counted from 0, and a vector.
pub fn numbered(vectors: impl IntoIterator<Item = Value>) -> Vec<Row> {
    (0..).zip(vectors).map(|(id, vector)| vec![Value::Whole(id), vector]).collect()
}

/// A query for the ten nearest rows.
pub fn query(column: &Column, metric: Metric, vector: &[f64]) -> VectorQuery {
    let (field, vector) = (top_level(column), vector.to_vec());
    VectorQuery { field, metric, vector, k: 10, ef: 100, keep_ties: false }
}

/// Asks for the segment that serves queries like this one.
pub fn build_request(path: &Path, slices: &[FileSlice], query: &VectorQuery) -> BuildRequest {
    let (field, metric, dimension) = (query.field.clone(), query.metric, query.vector.len());
    let codec = VectorCodec { kind: VectorCodecKind::Scalar, subspaces: 0 };
    request_to_build(
        path,
        slices,
        SegmentSpec::Hnsw(HnswSpec { field, metric, dimension, m: 8, ef_construction: 100, codec }),
    )
}

pub fn request_to_build(path: &Path, slices: &[FileSlice], spec: SegmentSpec) -> BuildRequest {
    BuildRequest {
        path: location(path),
        slices: slices.to_vec(),
        context: Default::default(),
        spec,
        threads: 1,
        gpu: None,
    }
}

pub fn build(path: &Path, slices: &[FileSlice], query: &VectorQuery) -> SegmentSearch {
    build_with(path, slices, build_request(path, slices, query).spec)
}

pub fn build_with(path: &Path, slices: &[FileSlice], spec: SegmentSpec) -> SegmentSearch {
    let built = requests::build(&request_to_build(path, slices, spec), &mut unmonitored).unwrap();
    let segment = whole_segment(path, slices);
    assert_eq!(built.size_bytes, segment.size_bytes);
    segment
}

pub fn whole_segment(path: &Path, slices: &[FileSlice]) -> SegmentSearch {
    let parts = slices.iter().scan(0, |rows, slice| {
        *rows += slice.row_count;
        Some(SegmentPart { slice: slice.clone(), first_ordinal: *rows - slice.row_count })
    });
    let size_bytes = path.metadata().unwrap().len();
    SegmentSearch {
        path: location(path),
        size_bytes,
        parts: parts.collect(),
        ordinals: None,
        portion: None,
    }
}

pub fn request(query: &VectorQuery, segments: &[SegmentSearch]) -> SearchRequest {
    let VectorQuery { field, metric, vector, k, ef, keep_ties } = query.clone();
    let ranking = Ranking::Dense(DenseRanking {
        field,
        metric,
        vector,
        effort: effort(ef),
        with_irregular: false,
    });
    SearchRequest {
        rows: searched(segments, &[]),
        ranking,
        top: Top { k, keep_ties, ..Top::default() },
    }
}

/// Gives the id of each row.
pub fn searched(segments: &[SegmentSearch], slices: &[FileSlice]) -> SearchedRows {
    SearchedRows {
        scan: ScanRequest {
            columns: vec![id_column()],
            slices: slices.to_vec(),
            ..Default::default()
        },
        only: None,
        segments: segments.to_vec(),
        cache: SegmentCache { folder: std::env::temp_dir(), bytes: 256 << 20 },
    }
}

/// The ids that a search finds, in ascending order.
pub fn find(request: SearchRequest) -> Result<(Vec<usize>, ScanMetrics)> {
    let (rows, metrics) = drain(requests::search(request, &mut unmonitored)?, &[id_column()])?;
    let mut ids: Vec<_> = rows.iter().map(|row| row[0].as_whole().unwrap() as usize).collect();
    ids.sort_unstable();
    Ok((ids, metrics))
}

/// The best ids with their scores, best first.
pub fn scored(rows: SearchedRows, ranking: Ranking, k: usize) -> (Vec<(usize, f64)>, ScanMetrics) {
    let top = Top { k, keep_ties: false, sorted: true, scored: true };
    let scan = requests::search(SearchRequest { rows, ranking, top }, &mut unmonitored).unwrap();
    let (rows, metrics) = drain(scan, &[id_column(), primitive(0, Primitive::Double)]).unwrap();
    (
        rows.iter()
            .map(|row| (row[0].as_whole().unwrap() as usize, row[1].as_real().unwrap()))
            .collect(),
        metrics,
    )
}
