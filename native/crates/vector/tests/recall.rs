//! Recall at the default settings, against brute force, on data that is hard for a graph or a code.

use benostream_vector::hnsw::{BuildOptions, Filter, SearchOptions, Strategy, build};
use benostream_vector::{Codec, Metric, Query};
use fastrand::Rng;

type Points = Vec<Vec<f64>>;

const DIMENSION: usize = 32;
const QUERIES: usize = 50;
const CODECS: [Codec; 4] =
    [Codec::Scalar, Codec::Turbo8, Codec::Turbo4, Codec::Product { subspaces: DIMENSION / 4 }];

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

fn points(seed: u64, count: usize) -> Points {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| (0..DIMENSION).map(|_| normal(&mut random)).collect()).collect()
}

/// Changes each element, given its point's number and a normal value that the point's elements share.
fn changed(mut points: Points, change: impl Fn(f64, usize, f64) -> f64) -> Points {
    let mut random = Rng::with_seed(7);
    for (number, point) in points.iter_mut().enumerate() {
        let shared = normal(&mut random);
        point.iter_mut().for_each(|x| *x = change(*x, number, shared));
    }
    points
}

/// Asserts the recall, and returns the share of the queries that were answered on the codes.
fn check(
    (metric, codec): (Metric, Codec),
    rows: &Points,
    queries: &Points,
    accepts: Option<&dyn Fn(u32) -> bool>,
) -> f64 {
    let flat = rows.concat();
    let options = BuildOptions { metric, codec, m: 16, ef_construction: 200, threads: 1 };
    let built = build::<_, ()>(&flat, DIMENSION, options, |_| Ok(())).unwrap();
    let index = built.with(&flat);
    assert!(index.is_consistent());
    let ids = Vec::from_iter((0..rows.len() as u32).filter(|&id| accepts.is_none_or(|f| f(id))));
    let filter = accepts.map(|accepts| Filter { accepts, count: ids.len() });
    let (mut hits, mut on_codes) = (0, 0);
    for query in queries {
        let query = Query::new(metric, query);
        let mut truth = Vec::from_iter(ids.iter().map(|&id| query.distance(&rows[id as usize])));
        let tenth = *truth.select_nth_unstable_by(9, f64::total_cmp).1;
        let options = SearchOptions { k: 10, ef: 200, keep_ties: false, held_out: false };
        let (found, strategy) = index.search(&query, options, filter);
        assert!(found.iter().all(|n| n.distance == query.distance(&rows[n.id as usize])));
        let own = found.iter().filter(|neighbor| neighbor.distance <= tenth).count();
        assert!(own > 0, "{metric:?}, {codec:?}: a query found no true neighbour");
        hits += own;
        on_codes += usize::from(strategy == Strategy::CodeWalk);
    }
    let recall = hits as f64 / (10 * queries.len()) as f64;
    assert!(recall >= 0.98, "{metric:?}, {codec:?}: {recall}");
    on_codes as f64 / queries.len() as f64
}

#[test]
fn dot_walks_the_codes_of_vectors_of_any_length() {
    let lengths: [fn(f64, usize, f64) -> f64; 4] = [
        |x, _, shared| x * (0.3 * shared).exp(),
        |x, number, shared| if number % 7 == 0 { 0.0 } else { x * (3.0 * shared).exp() },
        |x, number, _| if number % 200 == 0 { 10.0 * x } else { x },
        |x, number, _| if number < 15 { 1e6 * x } else { x },
    ];
    for (at, length) in lengths.into_iter().enumerate() {
        let rows = changed(points(1, 3000), length);
        // The coarsest codes, and one of the others in turn.
        for codec in [CODECS[3], CODECS[at % 3]] {
            assert!(check((Metric::Dot, codec), &rows, &points(2, QUERIES), None) >= 0.8);
        }
    }
}

#[test]
fn dot_finds_small_and_negative_products() {
    let rows = changed(points(1, 5000), |x, _, shared| x.abs() * (1.5 * shared).exp());
    let mut queries = points(2, QUERIES);
    queries.extend(changed(points(3, 5), |x, _, _| -x.abs()));
    queries.push(vec![0.0; DIMENSION]);
    check((Metric::Dot, Codec::Scalar), &rows, &queries, None);
}

#[test]
fn dot_finds_short_vectors_when_a_filter_excludes_the_long() {
    let rows = changed(points(1, 5000), |x, _, shared| x * shared.exp());
    let is_short = |id: u32| Query::new(Metric::Dot, &rows[id as usize]).norm() < 12.0;
    assert!(check((Metric::Dot, Codec::Scalar), &rows, &points(2, QUERIES), Some(&is_short)) > 0.8);
}

#[test]
fn doubles_that_differ_only_beyond_single_precision_are_told_apart() {
    let offset = |points| changed(points, |x, _, _| 1e6 + 0.01 * x);
    let (rows, queries) = (offset(points(1, 2000)), offset(points(2, QUERIES)));
    for codec in CODECS {
        assert!(check((Metric::L2, codec), &rows, &queries, None) >= 0.5, "{codec:?}");
    }
    let apart = |points| changed(points, |x, number, _| 1e5 * (1 + number % 3) as f64 + 0.01 * x);
    let (rows, queries) = (apart(points(1, 2000)), apart(points(2, QUERIES)));
    for metric in [Metric::L2, Metric::Dot, Metric::Cosine] {
        check((metric, Codec::Scalar), &rows, &queries, None);
    }
}

#[test]
fn groups_of_near_duplicates_do_not_trap_a_walk() {
    let centers = points(3, 60);
    let mut rows = points(1, 15_000);
    for (row, center) in rows.iter_mut().zip(centers.iter().cycle()) {
        row.iter_mut().zip(center).for_each(|(x, center)| *x = center + 0.001 * *x);
    }
    let mut queries = points(2, 2 * QUERIES);
    queries.extend(centers);
    check((Metric::L2, CODECS[3]), &rows, &queries, None);
}
