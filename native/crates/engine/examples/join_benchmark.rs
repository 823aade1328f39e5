//! Times an exact join by L2, for `benchmarks/gpu.py`. Each thread takes all queries and a part of
//! the vectors, as Spark's tasks do.
//!
//! FOLDER holds `base.f32` and `queries.f32`. It prints JSON, with each query's tenth distance.

mod common;

use std::path::Path;
use std::time::Instant;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef};
use benostream_engine::messages::{
    AdapterKind, DeviceUse, Effort, FieldRef, GpuGrant, JoinQuery, Metric, Unusable,
};
use benostream_engine::requests::{adapters, join_vectors};
use common::{K, Result, read, vector_column};
use serde_json::json;

const USAGE: &str = "usage: join_benchmark FOLDER DIMENSION THREADS cpu|gpu|software";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, dimension, threads, device] = &arguments[..] else { return Err(USAGE.into()) };
    let (dimension, threads) = (dimension.parse()?, threads.parse()?);
    let kinds = match device.as_str() {
        "cpu" => &[][..],
        "gpu" => &[AdapterKind::Discrete, AdapterKind::Integrated],
        "software" => &[AdapterKind::Software],
        _ => return Err(USAGE.into()),
    };
    let adapters = adapters();
    let adapter = kinds.iter().find_map(|&kind| adapters.iter().find(|one| one.kind == kind));
    if adapter.is_none() && !kinds.is_empty() {
        return Err(format!("No Vulkan or Metal driver offers the device '{device}'").into());
    }
    let join = JoinQuery {
        queries: vector_column(),
        field: FieldRef { parents: Vec::new(), column: vector_column() },
        metric: Metric::L2,
        k: K,
        effort: Effort { ef: 1, recall: 1.0, nprobes: 0, held_out: false },
        max_distance: None,
        unusable: Unusable::LeftOut,
        gpu: adapter.map(|adapter| GpuGrant {
            adapter: adapter.id,
            memory: 256 << 20,
            min_work: 0,
        }),
    };
    let read = |name| read(&Path::new(folder).join(name), dimension);
    let (base, queries) = (read("base.f32")?, read("queries.f32")?);

    // The first join opens the device and compiles the shaders.
    run(&join, &queries, &base.slice(0, K))?;
    let (start, part) = (Instant::now(), base.len().div_ceil(threads));
    let parts = std::thread::scope(|scope| {
        let (join, queries) = (&join, &queries);
        let tasks: Vec<_> = (0..base.len())
            .step_by(part)
            .map(|first| base.slice(first, part.min(base.len() - first)))
            .map(|vectors| scope.spawn(move || run(join, queries, &vectors)))
            .collect();
        tasks
            .into_iter()
            .map(|task| task.join().map_err(|_| "a thread panicked")?)
            .collect::<Result<Vec<_>>>()
    })?;
    let tenth = |query: usize| {
        let mut all: Vec<f64> = parts.iter().flat_map(|part| part.0[query].clone()).collect();
        *all.select_nth_unstable_by(K - 1, f64::total_cmp).1
    };
    let tenths: Vec<_> = (0..queries.len()).map(tenth).collect();
    let seconds = start.elapsed().as_secs_f64();
    let uses: Vec<_> = parts.iter().map(|part| &part.1).collect();
    let name = adapter.map_or("CPU", |adapter| &adapter.name);
    println!("{}", json!({"name": name, "seconds": seconds, "tenths": tenths, "uses": uses}));
    Ok(())
}

/// The distances of each query's neighbours.
fn run(
    join: &JoinQuery,
    queries: &ArrayRef,
    vectors: &ArrayRef,
) -> Result<(Vec<Vec<f64>>, DeviceUse)> {
    let mut pairs = join_vectors(join, queries, vectors, &mut |_| Ok(()))?;
    let mut found = vec![Vec::new(); queries.len()];
    while let Some(batch) = pairs.next(&mut |_| Ok(()))? {
        let numbers = batch.column(1).as_primitive::<Int32Type>().values();
        let distances = batch.column(2).as_primitive::<Float64Type>().values();
        numbers
            .iter()
            .zip(distances)
            .for_each(|(&query, &distance)| found[query as usize].push(distance));
    }
    Ok((found, pairs.metrics().device.clone()))
}
