//! Segments that earlier releases wrote stay searchable. A fixture is never rewritten: a new
//! format version adds one.

use std::path::{Path, PathBuf};

use benostream_engine::messages::{Metric, Primitive, Residence};
use tempfile::tempdir;

use crate::support::values::Value;
use crate::support::vectors::*;
use crate::support::{fixture, write};
use crate::{graph, sparse, text};

const NULL_ROW: usize = 3;
const OUTLIER_ROW: usize = 7;
/// This row repeats the one before it.
const REPEATED_ROW: usize = 11;

/// The rows that the fixture indexes: a grid, and one row of each special kind.
fn grid() -> Vec<Value> {
    let mut vectors: Vec<_> =
        (0..64).map(|at| vector(&[(at % 8).into(), (at / 8).into()])).collect();
    vectors[NULL_ROW] = Value::Null;
    vectors[OUTLIER_ROW] = vector(&[1e16, 0.0]);
    vectors[REPEATED_ROW] = vectors[REPEATED_ROW - 1].clone();
    vectors
}

#[test]
fn text_and_sparse_segments_of_each_format_version_are_searched() {
    let folder = tempdir().unwrap();
    let texts = numbered([
        Value::text("Red fox"),
        Value::Null,
        Value::text("fox, red owl"),
        Value::text("owl"),
    ]);
    let entries = [
        sparse::row(0, &[9, 2], &[0.5, 1.0]),
        sparse::row(1, &[2], &[f64::NAN]),
        sparse::row(2, &[9], &[4.0]),
    ];
    let texts = write(&folder.path().join("texts"), &[id_column(), text::text_column()], &texts);
    let entries = write(&folder.path().join("entries"), &sparse::columns(), &entries);
    let phrase = text::ranking("\"red fox\" owl");
    let kinds = [
        (fixture("bm25"), texts.clone(), phrase.clone()),
        (fixture_of_version_2("bm25"), texts, phrase),
        (fixture("sparse"), entries, sparse::ranking(&[2, 9], &[1.0, 2.0])),
    ];
    for (path, file, ranking) in kinds {
        let files = [file];
        let (found, metrics) =
            scored(searched(&[whole_segment(&path, &files)], &[]), ranking.clone(), 2);
        assert_eq!((found.len(), metrics.segments_searched, metrics.warnings), (2, 1, vec![]));
        assert_eq!(found, scored(searched(&[], &files), ranking, 2).0);
    }
}

#[test]
fn vector_segments_of_each_format_version_are_searched() {
    for kind in ["hnsw", "hnsw_tq8", "hnsw_tq4", "hnsw_pq"] {
        search_the_grid(&fixture(kind));
        search_the_grid(&fixture_of_version_2(kind));
    }
}

/// The first has its lists in a file beside it. The second holds them, with ids and vectors.
#[test]
fn runs_of_format_version_1_are_searched() {
    search_the_grid(&fixture("ivf_rq"));
    search_the_grid(&fixture("ivf_rq_stored"));
}

fn fixture_of_version_2(kind: &str) -> PathBuf {
    fixture(kind).with_file_name(format!("{kind}-v2.segment"))
}

/// Doubles of which ten round to each float.
fn line() -> Vec<Value> {
    (0..64).map(|at| vector(&[1.0 + f64::from(at) * 1.2e-8, 1.0])).collect()
}

#[test]
fn doubles_are_ranked_by_the_file_in_version_1_and_by_the_segment_in_version_2() {
    let (folder, columns) = (tempdir().unwrap(), [id_column(), vector_column(Primitive::Double)]);
    let files = [write(&folder.path().join("data"), &columns, &numbered(line()))];
    for (path, reads_file) in
        [(fixture("hnsw_doubles"), true), (fixture_of_version_2("hnsw_doubles"), false)]
    {
        let query = VectorQuery { k: 3, ..query(&columns[1], Metric::L2, &[1.0 + 24e-8, 1.0]) };
        let (ids, metrics) = find(request(&query, &[whole_segment(&path, &files)])).unwrap();
        assert_eq!((ids, metrics.segments_searched), (vec![19, 20, 21], 1));
        assert_eq!(metrics.vectors_scanned > 0, reads_file);
    }
}

fn search_the_grid(path: &Path) {
    let (folder, columns) = (tempdir().unwrap(), [id_column(), vector_column(Primitive::Float)]);
    let file = write(&folder.path().join("data"), &columns, &numbered(grid()));
    let segment = whole_segment(path, &[file]);
    // So narrow a search walks the links and the codes, where a wider one would scan the vectors.
    let nearest = |point: [f64; 2], k| {
        let query = VectorQuery { k, ef: 1, ..query(&columns[1], Metric::L2, &point) };
        let (ids, metrics) = find(request(&query, std::slice::from_ref(&segment))).unwrap();
        assert_eq!(metrics.warnings, Vec::<String>::new());
        // A run leaves a query of such a size to the scan.
        assert!(metrics.segments_searched == 1 || point[0] == 1e16);
        ids
    };
    for at in (0..64).filter(|at| ![NULL_ROW, OUTLIER_ROW, REPEATED_ROW].contains(at)) {
        assert_eq!(nearest([(at % 8) as f64 + 0.2, (at / 8) as f64 - 0.1], 1), [at]);
    }
    assert_eq!(nearest([2.0, 1.0], 2), [REPEATED_ROW - 1, REPEATED_ROW]);
    assert_eq!(nearest([1e16, 0.0], 1), [OUTLIER_ROW]);
    assert!(!nearest([3.0, 0.0], 63).contains(&NULL_ROW));
    assert!(nearest([3.0, 0.0], 64).contains(&NULL_ROW));
}

#[test]
fn graph_segments_of_format_version_1_are_walked() {
    let (folder, edges) = (tempdir().unwrap(), vec![(9, -4), (5, 9), (-4, 7), (9, -4), (7, 7)]);
    let files = [write(&folder.path().join("edges"), &graph::columns(), &graph::rows(&edges))];
    let rows = searched(&[whole_segment(&fixture("csr_graph"), &files)], &[]);
    let walk = |seed, reversed| graph::neighbors_in(&rows, seed, reversed, Residence::Cached);
    assert_eq!(walk(9, false), (vec![vec![-4, 1, 9], vec![7, 2, 9], vec![9, 0, 9]], 1));
    assert_eq!(walk(-4, true), (vec![vec![-4, 0, -4], vec![9, 1, -4]], 1));
}
