//! A table of vectors, and the steps that build and merge its runs of `ivf_rq`.

use std::collections::BTreeSet;
use std::ops::Range;

use benostream_engine::messages::*;
use benostream_engine::{Result, requests};
use fastrand::Rng;
use tempfile::{TempDir, tempdir};

use super::values::{Row, Value};
use super::vectors::*;
use super::*;

pub const DIMENSION: usize = 24;

pub fn tag_column() -> Column {
    primitive(4, Primitive::String)
}

pub fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// Overlapping clusters, with lengths that vary tenfold.
pub fn points(count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = Rng::with_seed(seed);
    let point = |_| {
        let (mut center, length) =
            (Rng::with_seed(random.u64(..30)), (0.5 * normal(&mut random)).exp());
        let element = |_| f64::from((length * (normal(&mut center) + normal(&mut random))) as f32);
        (0..DIMENSION).map(element).collect()
    };
    (0..count).map(point).collect()
}

pub struct Table {
    folder: TempDir,
    pub file: FileSlice,
    pub rows: RunRows,
    /// By default, lists are split only if training has left them very uneven.
    pub list_rows: Option<usize>,
}

impl Table {
    pub fn new(metric: Metric, element: Primitive, vectors: Vec<Value>) -> Self {
        let (folder, columns) =
            (tempdir().unwrap(), [id_column(), vector_column(element), tag_column()]);
        let dimension = vectors.iter().map(|vector| vector.parts().len()).max().unwrap_or(1).max(1);
        let tagged = |(id, mut row): (usize, Row)| {
            row.push(if id % 11 == 0 {
                Value::Null
            } else {
                Value::text(&format!("tenant {}", id % 200))
            });
            row
        };
        let all = Vec::from_iter(numbered(vectors).into_iter().enumerate().map(tagged));
        let request = WriteRequest {
            row_group_bytes: 1 << 20,
            page_bytes: 8 << 10,
            page_rows: 500,
            ..small_pages(&columns)
        };
        let file = write_with(&folder.path().join("data"), request, &all).0;
        let rows = RunRows {
            slices: vec![file.clone()],
            context: TableContext::default(),
            field: top_level(&columns[1]),
            metric,
            dimension,
            bits: 5,
            included: Vec::new(),
            stores_vectors: false,
        };
        Self { folder, file, rows, list_rows: None }
    }

    pub fn of_points(metric: Metric, points: &[Vec<f64>]) -> Self {
        Self::new(metric, Primitive::Float, points.iter().map(|point| vector(point)).collect())
    }

    fn step(&self, step: RunStep) -> Result<RunFile> {
        requests::build_run(
            &location(&self.folder.path().join(fastrand::u64(..).to_string())),
            &step,
            &mut unmonitored,
        )
    }

    fn rows_in(&self, ranges: &[Range<usize>]) -> RunRows {
        let slices = ranges.iter().map(|own| part_of(&self.file, own.clone())).collect();
        RunRows { slices, ..self.rows.clone() }
    }

    pub fn build(&self, lists: usize, list_files: usize) -> (SegmentSearch, Vec<RunFile>) {
        self.build_of(0..self.file.row_count as usize, lists, list_files)
    }

    /// From two spills.
    pub fn build_of(
        &self,
        own: Range<usize>,
        lists: usize,
        list_files: usize,
    ) -> (SegmentSearch, Vec<RunFile>) {
        let rows = self.rows_in(std::slice::from_ref(&own));
        let model = self.step(RunStep::Train { rows, lists, sampled_rows: 20 * lists }).unwrap();
        let third = own.start + own.len() / 3;
        let codes = RunCodes {
            model,
            copied: None,
            spills: Vec::new(),
            list_rows: self.list_rows.unwrap_or(own.len() / lists),
        };
        self.finish(codes, &[], &[own.start..third, third..own.end], list_files).unwrap()
    }

    /// The `kept` rows of a run that starts at the file's first, and the `added` ones.
    pub fn merge(
        &self,
        run: &SegmentSearch,
        kept: &[Range<usize>],
        added: &[Range<usize>],
        list_files: usize,
    ) -> Result<SegmentSearch> {
        let part = |own: &Range<usize>| SegmentPart {
            slice: part_of(&self.file, own.clone()),
            first_ordinal: own.start as u64,
        };
        let earlier = SegmentSearch { parts: kept.iter().map(part).collect(), ..run.clone() };
        let rows = self.rows_in(&[kept, added].concat());
        let model = self.step(RunStep::Adopt { rows, earlier: earlier.clone() })?;
        let codes = RunCodes {
            model,
            copied: Some(earlier),
            spills: Vec::new(),
            list_rows: self.list_rows.unwrap_or(512),
        };
        Ok(self.finish(codes, kept, added, list_files)?.0)
    }

    fn finish(
        &self,
        mut codes: RunCodes,
        copied: &[Range<usize>],
        encoded: &[Range<usize>],
        list_files: usize,
    ) -> Result<(SegmentSearch, Vec<RunFile>)> {
        let (mut parts, mut first_ordinal) = (Vec::new(), 0);
        for (number, own) in copied.iter().chain(encoded).enumerate() {
            let (model, rows) = (codes.model.clone(), self.rows_in(std::slice::from_ref(own)));
            parts.extend(
                (!own.is_empty())
                    .then(|| SegmentPart { slice: rows.slices[0].clone(), first_ordinal }),
            );
            if number >= copied.len() {
                codes.spills.push(self.step(RunStep::Encode { model, rows, first_ordinal })?);
            }
            first_ordinal += own.len() as u64;
        }
        let merge =
            |part| self.step(RunStep::Merge { codes: codes.clone(), part, parts: list_files });
        let list_files = (0..list_files).map(merge).collect::<Result<Vec<_>>>()?;
        let RunFile { path, size_bytes } =
            self.step(RunStep::Finish { codes, list_files: list_files.clone() })?;
        Ok((SegmentSearch { path, size_bytes, parts, ordinals: None, portion: None }, list_files))
    }

    pub fn ranking(&self, vector: &[f64], recall: f64) -> Ranking {
        let (field, metric, effort) =
            (self.rows.field.clone(), self.rows.metric, Effort { recall, ..effort(1) });
        Ranking::Dense(DenseRanking {
            field,
            metric,
            vector: vector.to_vec(),
            effort,
            with_irregular: false,
        })
    }

    /// The share of an exact scan's rows that the runs find, and the rows that each query measures.
    pub fn recall(
        &self,
        runs: &[SegmentSearch],
        queries: &[Vec<f64>],
        (k, recall): (usize, f64),
        filter: Option<Predicate>,
    ) -> (f64, u64) {
        let (mut hits, mut wanted, mut measured) = (0, 0, 0);
        let slices =
            Vec::from_iter(runs.iter().flat_map(|run| &run.parts).map(|part| part.slice.clone()));
        for query in queries {
            let ask = |mut rows: SearchedRows| {
                rows.scan.filter = filter.clone();
                scored(rows, self.ranking(query, recall), k)
            };
            let (truth, (found, metrics)) =
                (ask(searched(&[], &slices)).0, ask(searched(runs, &[])));
            assert_eq!((found.len(), metrics.warnings), (truth.len(), vec![]));
            assert_eq!(BTreeSet::from_iter(found.iter().map(|row| row.0)).len(), found.len());
            let is_as_good =
                |score: f64| truth.last().is_some_and(|last| last.1.is_nan() || score >= last.1);
            hits += found.iter().filter(|row| is_as_good(row.1)).count();
            (wanted, measured) = (wanted + truth.len(), measured + metrics.vectors_scanned);
        }
        (
            if wanted == 0 { 1.0 } else { hits as f64 / wanted as f64 },
            measured / queries.len() as u64,
        )
    }
}

pub fn portion(
    run: &SegmentSearch,
    number: usize,
    count: usize,
    stands_alone: bool,
) -> SearchedRows {
    let portion = Some(Portion { number, count, stands_alone });
    searched(&[SegmentSearch { portion, ..run.clone() }], &[])
}

pub fn portions_for(table: &Table, run: &SegmentSearch, query: &[f64], count: usize) -> Vec<usize> {
    let (ranking, top) = (table.ranking(query, 0.97), Top { k: 10, ..Top::default() });
    let request = SearchRequest { rows: portion(run, 0, count, false), ranking, top };
    requests::portions_for(&request, &mut unmonitored).unwrap()
}
