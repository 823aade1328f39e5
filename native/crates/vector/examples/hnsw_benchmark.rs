//! Times one build, and then searches at a range of widths. `benchmarks/engine.py` runs it beside
//! its peers.
//!
//! FOLDER holds `base.f32` and `queries.f32`. TRUTH holds, as little-endian doubles, the distance
//! within which the ten nearest lie, for as many queries as are to run. Without it, brute force
//! finds those distances for all.
//! Each line printed is a JSON object.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use benostream_vector::hnsw::{BuildOptions, Hnsw, SearchOptions, build};
use benostream_vector::kernels::Kernels;
use benostream_vector::{Codec, Metric, Query, TopK};

const USAGE: &str = "usage: hnsw_benchmark FOLDER DIMENSION l2|cosine|dot hnsw|tq8|tq4|pq EF_CONSTRUCTION EF,EF,... [TRUTH]";
const K: usize = 10;
/// The fastest pass counts, since other work on the machine can only slow one down.
const PASSES: usize = 5;
/// Brute force measures this many queries against each vector that it brings from memory.
const QUERIES_PER_SCAN: usize = 32;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, dimension, metric, codec, ef_construction, widths, truth @ ..] = &arguments[..]
    else {
        return Err(USAGE.into());
    };
    let dimension: usize = dimension.parse()?;
    let metric = match metric.as_str() {
        "l2" => Metric::L2,
        "cosine" => Metric::Cosine,
        "dot" => Metric::Dot,
        _ => return Err(USAGE.into()),
    };
    let codec = match codec.as_str() {
        "hnsw" => Codec::Scalar,
        "tq8" => Codec::Turbo8,
        "tq4" => Codec::Turbo4,
        "pq" => Codec::Product { subspaces: dimension / 4 },
        _ => return Err(USAGE.into()),
    };
    let base = read(&Path::new(folder).join("base.f32"), f32::from_le_bytes)?;
    let queries = read(&Path::new(folder).join("queries.f32"), f32::from_le_bytes)?;
    let queries: Vec<&[f32]> = queries.chunks_exact(dimension).collect();
    let bounds = match truth.first() {
        Some(path) => read(Path::new(path), f64::from_le_bytes)?,
        None => queries.chunks(QUERIES_PER_SCAN).flat_map(|q| exact(metric, q, &base)).collect(),
    };
    let queries = queries.get(..bounds.len()).ok_or("TRUTH has more distances than queries")?;

    let ef_construction = ef_construction.parse()?;
    let options = BuildOptions { metric, codec, m: 16, ef_construction, threads: 2 };
    let start = Instant::now();
    let built = build(&base, dimension, options, |_| Result::Ok(()))?;
    let (seconds, kernels) = (start.elapsed().as_secs_f64(), Kernels::best().name());
    println!(r#"{{"build_seconds": {seconds:.3}, "simd": "{kernels}"}}"#);

    let index = built.with(&base);
    for ef in widths.split(',') {
        let ef = ef.parse()?;
        let passes = (0..PASSES).map(|_| pass(&index, ef, queries, &bounds));
        let (rate, recall) = passes.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        println!(r#"{{"ef": {ef}, "recall": {recall:.5}, "queries_per_second": {rate:.0}}}"#);
    }
    Ok(())
}

fn read<T, const N: usize>(path: &Path, decode: fn([u8; N]) -> T) -> Result<Vec<T>> {
    let bytes = std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    Ok(bytes.as_chunks().0.iter().map(|&value| decode(value)).collect())
}

/// The distance from each query to its tenth nearest vector.
fn exact(metric: Metric, queries: &[&[f32]], base: &[f32]) -> Vec<f64> {
    let mut searches: Vec<_> =
        queries.iter().map(|query| (Query::new(metric, query), TopK::new(K, false))).collect();
    for vector in base.chunks_exact(queries[0].len()) {
        searches.iter_mut().for_each(|(query, top)| top.offer(query.distance(vector), ()));
    }
    searches.iter().map(|(_, top)| top.bound().unwrap_or(f64::INFINITY)).collect()
}

/// Queries per second, and recall.
fn pass(index: &Hnsw<'_>, ef: usize, queries: &[&[f32]], bounds: &[f64]) -> (f64, f64) {
    let options = SearchOptions { k: K, ef, keep_ties: false };
    let start = Instant::now();
    let mut hits = 0;
    for (query, &bound) in queries.iter().zip(bounds) {
        let (found, _) = index.search(&Query::new(index.quantizer.metric(), query), options, None);
        hits += found.iter().filter(|neighbor| neighbor.distance <= bound).count();
    }
    let count = queries.len() as f64;
    (count / start.elapsed().as_secs_f64(), hits as f64 / (K as f64 * count))
}
