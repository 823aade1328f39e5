//! Builds one run of `ivf_rq` on a Parquet file and searches it, all on one thread, for
//! `benchmarks/clustered.py`.
//!
//! FOLDER holds `base.f32` and `queries.f32`. It prints JSON on the build. Then each line of input is
//! a recall, and each line of output has the time of all queries and the distances that they found.

mod common;

use std::path::Path;
use std::time::Instant;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, ListArray, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::DataType;
use benostream_engine::messages::*;
use benostream_engine::parquet::FileWriter;
use benostream_engine::schema::layout;
use benostream_engine::{Kernels, requests};
use common::{K, Result, read, vector_column};
use serde_json::json;

const USAGE: &str = "usage: ivf_benchmark FOLDER DIMENSION COSINE|L2|DOT BITS LISTS table|stored";
const SAMPLED_PER_LIST: usize = 48;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, dimension, metric, bits, lists, vectors] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let (dimension, lists, scratch) = (dimension.parse()?, lists.parse()?, tempfile::tempdir()?);
    let path = |name| format!("{}/{name}", scratch.path().display());
    let slice = write(&path("data"), &read(&Path::new(folder).join("base.f32"), dimension)?)?;
    let rows = RunRows {
        slices: vec![slice.clone()],
        context: TableContext::default(),
        field: FieldRef { parents: Vec::new(), column: vector_column() },
        metric: serde_json::from_value(json!(metric))?,
        dimension,
        bits: bits.parse()?,
        included: Vec::new(),
        stores_vectors: vectors == "stored",
    };
    let mut seconds = Vec::new();
    let mut step = |name, step| {
        let start = Instant::now();
        let file = requests::build_run(&path(name), &step, &mut |_| Ok(()));
        seconds.push(start.elapsed().as_secs_f64());
        file
    };
    let model = step(
        "model",
        RunStep::Train { rows: rows.clone(), lists, sampled_rows: SAMPLED_PER_LIST * lists },
    )?;
    let spill = step(
        "spill",
        RunStep::Encode { model: model.clone(), rows: rows.clone(), first_ordinal: 0 },
    )?;
    let codes = RunCodes {
        model,
        copied: None,
        spills: vec![spill],
        list_rows: rows.slices.iter().map(|file| file.row_count as usize).sum::<usize>() / lists,
    };
    let RunFile { path, size_bytes } =
        step("head", RunStep::Finish { codes, list_files: Vec::new() })?;
    println!(
        "{}",
        json!({"seconds": seconds, "bytes": size_bytes, "simd": Kernels::best().name()})
    );

    let parts = vec![SegmentPart { slice, first_ordinal: 0 }];
    let searched = SearchedRows {
        scan: ScanRequest::default(),
        only: None,
        segments: vec![SegmentSearch { path, size_bytes, parts, ordinals: None, portion: None }],
        cache: SegmentCache { folder: scratch.path().into(), bytes: 64 << 30 },
    };
    let queries = read(&Path::new(folder).join("queries.f32"), dimension)?;
    for recall in std::io::stdin().lines() {
        let (effort, start) = (
            Effort { ef: 0, recall: recall?.parse()?, nprobes: 0, held_out: false },
            Instant::now(),
        );
        let (mut distances, mut measured) = (Vec::new(), 0);
        for query in queries.as_list::<i32>().iter().flatten() {
            let vector =
                query.as_primitive::<Float32Type>().values().iter().map(|&x| x.into()).collect();
            let ranking = DenseRanking {
                field: rows.field.clone(),
                metric: rows.metric,
                vector,
                effort,
                with_irregular: false,
            };
            let top = Top { k: K, keep_ties: false, sorted: true, scored: true };
            let request =
                SearchRequest { rows: searched.clone(), ranking: Ranking::Dense(ranking), top };
            let mut found = requests::search(request, &mut |_| Ok(()))?;
            while let Some(batch) = found.next(&mut |_| Ok(()))? {
                distances.extend(
                    batch
                        .column(0)
                        .as_primitive::<Float64Type>()
                        .values()
                        .iter()
                        .map(|score| -score),
                );
            }
            measured += found.metrics().vectors_scanned;
        }
        println!(
            "{}",
            json!({"seconds": start.elapsed().as_secs_f64(), "distances": distances, "measured": measured})
        );
    }
    Ok(())
}

/// With a table's default settings.
fn write(path: &str, vectors: &ArrayRef) -> Result<FileSlice> {
    let columns = vec![vector_column()];
    let fields = layout(&columns);
    let DataType::List(element) = fields[0].data_type() else { return Err("no list".into()) };
    let request = WriteRequest {
        columns,
        codec: Codec::Zstd,
        compression_level: None,
        row_group_bytes: 128 << 20,
        page_bytes: 64 << 10,
        page_rows: 20_000,
        dictionary_bytes: 256 << 10,
        bloom_filters: vec![],
        allows_invalid_text: false,
    };
    let (mut writer, lists) = (FileWriter::create(path, request)?, vectors.as_list::<i32>());
    let dimension = lists.value_length(0) as usize;
    for first in (0..lists.len()).step_by(1024) {
        let rows = (lists.len() - first).min(1024);
        let values = lists.values().slice(first * dimension, rows * dimension);
        let batch = ListArray::try_new(
            element.clone(),
            OffsetBuffer::from_repeated_length(dimension, rows),
            values,
            None,
        )?;
        writer.write(&StructArray::try_new(
            fields.clone(),
            vec![std::sync::Arc::new(batch)],
            None,
        )?)?;
    }
    let file_size = writer.finish()?.file_size;
    Ok(FileSlice {
        path: path.into(),
        file_size,
        version: None,
        first_row: 0,
        row_count: lists.len() as u64,
    })
}
