//! The candidates of all segments that wait for their exact distances, which the data files give
//! in one pass.

use arrow_array::RecordBatch;

use super::nearest::Nearest;
use super::segment::Candidate;
use crate::schema::vectors::Vectors;
use crate::search::{RowId, Rows};
use crate::{Monitor, Result};

/// Many queries may each tie with many rows.
const MAX_UNMEASURED_PAIRS: usize = 1 << 20;
/// With no more finalists, reading the other columns of all costs less than another round.
const HELD_PER_ANSWER: usize = 3;
const MAX_HELD_ROWS: usize = 256;

pub(super) struct Finalists {
    /// For each query, by estimate.
    waiting: Vec<Vec<(Candidate, RowId)>>,
    pairs: usize,
}

impl Finalists {
    pub fn new(queries: usize) -> Self {
        Self { waiting: vec![Vec::new(); queries], pairs: 0 }
    }

    /// About the distance of the query's k-th row so far, or infinity.
    pub fn limit(&self, nearest: &Nearest<'_>, query: usize) -> f64 {
        let estimated =
            self.waiting[query].get(nearest.top.k.saturating_sub(1)).map(|(row, _)| row.estimate);
        estimated.into_iter().chain(nearest.tops[query].bound()).fold(f64::INFINITY, f64::min)
    }

    /// Whether the query has k rows with a distance.
    pub fn is_filled(&self, nearest: &Nearest<'_>, query: usize) -> bool {
        self.waiting[query].len() >= nearest.top.k
            || nearest.tops[query].bound().is_some_and(|bound| !bound.is_nan())
    }

    pub fn add(
        &mut self,
        nearest: &mut Nearest<'_>,
        rows: &mut Rows<'_>,
        query: usize,
        found: impl Iterator<Item = (Candidate, RowId)>,
    ) -> Result<()> {
        self.pairs -= self.waiting[query].len();
        self.waiting[query].extend(found);
        self.waiting[query].sort_by(|a, b| a.0.estimate.total_cmp(&b.0.estimate));
        let limit = self.limit(nearest, query);
        self.waiting[query].retain(|(row, _)| row.least <= limit);
        self.pairs += self.waiting[query].len();
        if self.pairs >= MAX_UNMEASURED_PAIRS { self.measure(nearest, rows) } else { Ok(()) }
    }

    /// Reads each row once, and measures it against the queries that it is paired with.
    pub fn measure(&mut self, nearest: &mut Nearest<'_>, rows: &mut Rows<'_>) -> Result<()> {
        let mut pairs = Vec::with_capacity(std::mem::take(&mut self.pairs));
        for (query, waiting) in self.waiting.iter_mut().enumerate() {
            pairs.extend(std::mem::take(waiting).into_iter().map(|(_, row)| (row, query)));
        }
        pairs.sort_unstable();
        let mut by_row = pairs.chunk_by(|a, b| a.0 == b.0);
        let ids = Vec::from_iter(by_row.clone().map(|pairs| pairs[0].0));
        let (columns, are_few) = (
            [nearest.field.root()],
            ids.len()
                <= MAX_HELD_ROWS
                    .min(nearest.top.k.saturating_add(3).saturating_mul(HELD_PER_ANSWER)),
        );
        let visit = |batch: &RecordBatch, _: &[RowId], _: &mut dyn Monitor| {
            for (vector, pairs) in
                Vectors::new(nearest.field, batch.column(0))?.iter().zip(&mut by_row)
            {
                let Some(vector) = vector else { continue };
                nearest.check(vector)?;
                for &(row, query) in pairs {
                    nearest.tops[query].offer(vector.distance_from(&nearest.queries[query]), row);
                }
            }
            Ok(())
        };
        match are_few {
            true => rows.measure_finalists(ids, &columns, visit),
            false => rows.measure(&rows.locate(&ids)?, &columns, visit),
        }
    }
}
