//! The general reader: decodes chosen rows of a row group as they are stored, in batches of a
//! bounded size.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;
use arrow_select::concat::concat_batches;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::file::metadata::ColumnChunkMetaData;

use super::chunks::Chunks;
use super::footer::Footer;
use super::meter::{BatchMeter, MAX_BATCH_BYTES};
use super::rows::{BATCH_BYTES, BATCH_ROWS, last_rows};
use crate::{Error, Result};

pub(super) struct Decoder {
    chunks: Chunks,
    mask: BooleanBuffer,
    reader: ParquetRecordBatchReader,
    meter: Arc<BatchMeter>,
    /// Of a batch of average rows.
    batch_rows: usize,
    /// The rows that are decoded at once. It falls whenever they prove too large.
    step_rows: usize,
    left: usize,
}

impl Decoder {
    /// The mask has some row, and there is some leaf.
    pub fn open(
        footer: Arc<Footer>,
        group: usize,
        leaves: &BTreeSet<usize>,
        mask: BooleanBuffer,
    ) -> Result<Self> {
        let (stored, left) = (footer.metadata.row_group(group), mask.count_set_bits());
        let bytes = leaves.iter().map(|&leaf| decoded_bytes(stored.column(leaf)));
        let row_bytes = bytes.fold(0, usize::saturating_add).div_ceil(mask.len()).max(1);
        let batch_rows = (BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS).min(left);
        let chunks = Chunks::fetch(footer, group, leaves, &mask)?;
        // A few scattered rows touch many pages, and the meter counts those whole.
        let min_steps = chunks.decompressed_bytes().div_ceil(MAX_BATCH_BYTES / 4).max(1);
        let step_rows = batch_rows.min(left.div_ceil(min_steps));
        let (reader, meter) = chunks.reader(&mask, step_rows)?;
        Ok(Self { chunks, mask, reader, meter, batch_rows, step_rows, left })
    }

    pub fn stored_bytes(&self) -> u64 {
        self.chunks.stored_bytes()
    }

    /// Joins small steps, so that a stretch of large rows costs the other rows little.
    pub fn next(&mut self) -> Result<RecordBatch> {
        let (mut steps, mut rows, mut bytes) = (Vec::new(), 0, 0);
        loop {
            let step = self.step()?;
            rows += step.num_rows();
            bytes += step.get_array_memory_size();
            let is_full =
                self.left == 0 || rows + self.step_rows > self.batch_rows || bytes >= BATCH_BYTES;
            if is_full && steps.is_empty() {
                return Ok(step);
            }
            steps.push(step);
            if is_full {
                return Ok(concat_batches(steps[0].schema_ref(), &steps)?);
            }
        }
    }

    fn step(&mut self) -> Result<RecordBatch> {
        loop {
            self.meter.start_batch();
            let step = self.reader.next();
            self.chunks.check_fetched()?;
            if !self.meter.is_exceeded() {
                let step = step.ok_or(Error::Corrupt("a column has too few values".into()))??;
                self.left = self.left.saturating_sub(step.num_rows());
                return Ok(step);
            }
            self.step_rows = self.step_rows.div_ceil(4);
            (self.reader, self.meter) =
                self.chunks.reader(&last_rows(&self.mask, self.left), self.step_rows)?;
        }
    }
}

/// An estimate, since dictionary encoding hides the size of the values.
fn decoded_bytes(chunk: &ColumnChunkMetaData) -> usize {
    let fixed = chunk.num_values().saturating_mul(4);
    let bytes = chunk
        .uncompressed_size()
        .max(fixed)
        .max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0));
    usize::try_from(bytes).unwrap_or(0)
}
