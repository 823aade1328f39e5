//! What a run keeps of each row, and where that lies.

use std::ops::Range;

use benostream_vector::MAX_DIMENSION;
use benostream_vector::ivf::Layout;
use serde::{Deserialize, Serialize};

use super::included::IncludedColumn;
use crate::Result;
use crate::messages::{ColumnType, Metric, Primitive, RunRows};
use crate::segment::misfit;

const PIECE_ALIGNMENT: usize = 64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StoredVectors {
    None,
    Floats,
    Doubles,
}

/// Each file of a run states it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Format {
    pub metric: Metric,
    pub dimension: usize,
    pub bits: usize,
    pub included: Vec<IncludedColumn>,
    pub stored_vectors: StoredVectors,
}

impl Format {
    pub fn of(rows: &RunRows) -> Self {
        let has_floats = matches!(&rows.field.column.kind,
            ColumnType::ListOf { element } if element.kind == ColumnType::Primitive(Primitive::Float));
        Self {
            metric: rows.metric,
            dimension: rows.dimension,
            bits: rows.bits,
            included: rows.included.iter().map(IncludedColumn::of).collect(),
            stored_vectors: match (rows.stores_vectors, has_floats) {
                (false, _) => StoredVectors::None,
                (true, true) => StoredVectors::Floats,
                (true, false) => StoredVectors::Doubles,
            },
        }
    }

    pub fn shape(&self) -> Result<Shape> {
        let codes = Layout::new(self.dimension.min(MAX_DIMENSION), self.bits);
        let codes =
            codes.filter(|_| (1..=MAX_DIMENSION).contains(&self.dimension)).ok_or_else(misfit)?;
        let element_bytes = match self.stored_vectors {
            StoredVectors::None => 0,
            StoredVectors::Floats => size_of::<f32>(),
            StoredVectors::Doubles => size_of::<f64>(),
        };
        Ok(Shape {
            codes,
            included: self.included.len(),
            vector_bytes: element_bytes * self.dimension,
        })
    }
}

/// An entry is a row's code, a key for each included column, and its vector. A piece has the codes
/// of its rows, then their keys column by column, and then their vectors.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub codes: Layout,
    pub included: usize,
    pub vector_bytes: usize,
}

impl Shape {
    pub fn entry_bytes(self) -> usize {
        self.vector_in_entry().end
    }

    pub fn key_in_entry(self, column: usize) -> Range<usize> {
        let start = self.codes.entry_bytes() + column * size_of::<i64>();
        start..start + size_of::<i64>()
    }

    pub fn vector_in_entry(self) -> Range<usize> {
        let start = self.key_in_entry(self.included).start;
        start..start + self.vector_bytes
    }

    pub fn keys_in_piece(self, rows: usize) -> Range<usize> {
        let start = self.codes.piece_bytes(rows).next_multiple_of(size_of::<i64>());
        start..start + self.included * rows * size_of::<i64>()
    }

    pub fn vector_in_piece(self, rows: usize, row: usize) -> Range<usize> {
        let start = self.keys_in_piece(rows).end + row * self.vector_bytes;
        start..start + self.vector_bytes
    }

    pub fn piece_bytes(self, rows: usize) -> usize {
        self.vector_in_piece(rows, rows).start.next_multiple_of(PIECE_ALIGNMENT)
    }
}
