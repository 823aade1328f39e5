//! Finds the best rows by some ranking: through segments where they cover the rows, and by an
//! exact scan elsewhere. Within the engine a smaller distance is always better.

mod dense;
mod dense_segment;
mod join;
mod many_queries;
pub(crate) mod rows;
mod sparse;
mod text;

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use benostream_vector::TopK;
use serde::Deserialize;

pub use self::dense::DenseRanking;
pub use self::join::{JoinQuery, Unusable, join, join_vectors};
pub use self::rows::{Positions, SearchedRows};
use self::rows::{RowId, Rows};
pub use self::sparse::SparseRanking;
pub use self::text::{RankedText, TextRanking, count_terms, count_terms_in, rank_texts};
use crate::scan::Scan;
use crate::{Monitor, Result};

#[derive(Clone, Debug, Deserialize)]
pub enum Ranking {
    Dense(DenseRanking),
    Sparse(SparseRanking),
    Text(TextRanking),
}

/// Which of the ranked rows to return, and how. Equal ones rank by path and position.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Top {
    pub k: usize,
    /// Also return the rows that tie with the k-th, for a sort that has further keys.
    pub keep_ties: bool,
    /// Return the best row first, which takes memory for all `k` rows.
    pub sorted: bool,
    /// Add a last column with the negated distance.
    pub scored: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct SearchRequest {
    pub rows: SearchedRows,
    pub ranking: Ranking,
    pub top: Top,
}

/// The best rows that match the filter.
pub fn search(request: SearchRequest, monitor: &mut dyn Monitor) -> Result<Scan> {
    let SearchRequest { rows: searched, ranking, top } = &request;
    let mut rows = Rows::new(searched, monitor);
    let best = TopK::new(top.k, top.keep_ties);
    let mut found = match ranking {
        Ranking::Dense(ranking) => dense::rank(&mut rows, ranking, *top)?,
        Ranking::Sparse(ranking) => sparse::rank(&mut rows, ranking, best)?,
        Ranking::Text(ranking) => text::rank(&mut rows, ranking, best)?,
    };
    if !top.sorted {
        found.sort_unstable_by_key(|row| row.id);
    }
    let ids: Vec<RowId> = found.iter().map(|row| row.id).collect();
    let scores = top.scored.then(|| {
        Arc::new(Float64Array::from_iter_values(found.iter().map(|row| 0.0 - row.distance)))
            as ArrayRef
    });
    Ok(rows.fetch(&ids)?.beside(scores.into_iter().collect()))
}
