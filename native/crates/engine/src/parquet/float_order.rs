//! Writes floats in Parquet's type-defined order. The `parquet` crate declares IEEE 754's total
//! order, on which Polars and DataFusion fail.

use std::io::{self, Write};

use parquet::basic::Type;
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::AsBytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnIndexBuilder;
use parquet::file::page_index::column_index::{ColumnIndexMetaData, PrimitiveColumnIndex};
use parquet::file::statistics::{Statistics, ValueStatistics};

use crate::storage::Upload;

/// A `ColumnOrder` in Thrift's compact protocol: one of a union's fields, an empty struct.
const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
/// What follows the column orders: the end of the footer, its length, and the magic number.
const AFTER_ORDERS: usize = 9;

trait Float: Copy + PartialEq + Default + std::ops::Neg<Output = Self> + AsBytes {}

impl Float for f32 {}
impl Float for f64 {}

/// Readers of this order may take a bound for all the values, and the two zeros for different. So a
/// chunk with a NaN has no bounds, and a bound of zero admits both signs.
pub(super) fn with_safe_bounds(mut close: ColumnCloseResult) -> Result<ColumnCloseResult> {
    let statistics = match close.metadata.statistics() {
        Some(Statistics::Float(values)) => Statistics::Float(chunk_bounds(values)),
        Some(Statistics::Double(values)) => Statistics::Double(chunk_bounds(values)),
        _ => return Ok(close),
    };
    close.column_index = match close.column_index.filter(|_| statistics.nan_count_opt() == Some(0))
    {
        Some(ColumnIndexMetaData::FLOAT(pages)) => Some(page_bounds(&pages, Type::FLOAT)?),
        Some(ColumnIndexMetaData::DOUBLE(pages)) => Some(page_bounds(&pages, Type::DOUBLE)?),
        _ => None,
    };
    close.metadata = close.metadata.into_builder().set_statistics(statistics).build()?;
    Ok(close)
}

fn lower<T: Float>(&bound: &T) -> T {
    if bound == T::default() { -T::default() } else { bound }
}

fn upper<T: Float>(&bound: &T) -> T {
    if bound == T::default() { T::default() } else { bound }
}

fn chunk_bounds<T: Float>(values: &ValueStatistics<T>) -> ValueStatistics<T> {
    let is_bounded = values.nan_count_opt().unwrap_or(0) == 0;
    let low = values.min_opt().filter(|_| is_bounded).map(lower);
    let high = values.max_opt().filter(|_| is_bounded).map(upper);
    ValueStatistics::new(low, high, None, values.null_count_opt(), false)
        .with_nan_count(values.nan_count_opt())
}

fn page_bounds<T: Float>(
    pages: &PrimitiveColumnIndex<T>,
    kind: Type,
) -> Result<ColumnIndexMetaData> {
    let bytes = |bound: Option<T>| bound.map_or_else(Vec::new, |bound| bound.as_bytes().to_vec());
    let mut index = ColumnIndexBuilder::new(kind);
    for page in 0..pages.num_pages() as usize {
        index.append(
            pages.is_null_page(page),
            bytes(pages.min_value(page).map(lower)),
            bytes(pages.max_value(page).map(upper)),
            pages.null_count(page).unwrap_or(0),
            Some(0),
        );
    }
    index.build()
}

/// Passes a file on, but for its end, whose column orders are replaced.
pub(super) struct TypeOrderedFile {
    upload: Upload,
    held: Option<Vec<u8>>,
}

impl TypeOrderedFile {
    pub fn new(upload: Upload) -> Self {
        Self { upload, held: None }
    }

    /// To be called before the footer is written.
    pub fn hold_back(&mut self) {
        self.held = Some(Vec::new());
    }

    /// Publishes the file and returns its size.
    pub fn finish(&mut self, leaves: usize) -> Result<u64> {
        let unknown = || ParquetError::General("the footer has an unknown form".into());
        let mut held = self.held.take().ok_or_else(unknown)?;
        let start = held.len().checked_sub(leaves * TYPE_ORDER.len() + AFTER_ORDERS);
        for order in held[start.ok_or_else(unknown)?..].as_chunks_mut().0.iter_mut().take(leaves) {
            if ![TYPE_ORDER, TOTAL_ORDER].contains(order) {
                return Err(unknown());
            }
            *order = TYPE_ORDER;
        }
        self.upload.write_all(&held)?;
        self.upload.finish().map_err(|cause| ParquetError::External(Box::new(cause)))
    }
}

impl Write for TypeOrderedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(held) => held.write(bytes),
            None => self.upload.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
