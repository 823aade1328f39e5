//! Times one build, and then a pass over the queries for each `ef` on standard input.
//! `benchmarks/engine.py` runs it beside its peers.
//!
//! FOLDER holds `base.f32` and `queries.f32`. TRUTH holds, as little-endian doubles, the distance
//! within which the ten nearest lie, for as many queries as are to run.
//! Each line printed is a JSON object.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use benostream_vector::hnsw::{BuildOptions, Hnsw, SearchOptions, build};
use benostream_vector::kernels::Kernels;
use benostream_vector::{Codec, Metric, Query};

const USAGE: &str =
    "usage: hnsw_benchmark FOLDER DIMENSION l2|cosine|dot hnsw|tq8|tq4|pq EF_CONSTRUCTION TRUTH";
const K: usize = 10;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, dimension, metric, codec, ef_construction, truth] = &arguments[..] else {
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
    let bounds = read(Path::new(truth), f64::from_le_bytes)?;
    let queries = queries.get(..bounds.len()).ok_or("TRUTH has more distances than queries")?;

    let ef_construction = ef_construction.parse()?;
    let options = BuildOptions { metric, codec, m: 16, ef_construction, threads: 2 };
    let start = Instant::now();
    let built = build(&base, dimension, options, |_| Result::Ok(()))?;
    let (seconds, kernels) = (start.elapsed().as_secs_f64(), Kernels::best().name());
    println!(r#"{{"build_seconds": {seconds:.3}, "simd": "{kernels}"}}"#);

    let index = built.with(&base);
    for line in std::io::stdin().lines() {
        let ef = line?.parse()?;
        let (rate, recall) = pass(&index, ef, queries, &bounds);
        println!(r#"{{"ef": {ef}, "recall": {recall:.5}, "queries_per_second": {rate:.0}}}"#);
    }
    Ok(())
}

fn read<T, const N: usize>(path: &Path, decode: fn([u8; N]) -> T) -> Result<Vec<T>> {
    let bytes = std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    Ok(bytes.as_chunks().0.iter().map(|&value| decode(value)).collect())
}

/// Queries per second, and recall.
fn pass(index: &Hnsw<'_>, ef: usize, queries: &[&[f32]], bounds: &[f64]) -> (f64, f64) {
    let options = SearchOptions { k: K, ef, keep_ties: false, held_out: false };
    let start = Instant::now();
    let mut hits = 0;
    for (query, &bound) in queries.iter().zip(bounds) {
        let (found, _) = index.search(&Query::new(index.quantizer.metric(), query), options, None);
        hits += found.iter().filter(|neighbor| neighbor.distance <= bound).count();
    }
    let count = queries.len() as f64;
    (count / start.elapsed().as_secs_f64(), hits as f64 / (K as f64 * count))
}
