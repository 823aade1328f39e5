//! Bounds the bytes of a batch. A row group's average says nothing of a stretch of large rows, and
//! a small page can repeat a large value, so each page is weighed before it is decoded.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescPtr;

use super::delta;
use super::page::Sections;
use super::runs::{Run, for_each_run};

/// Far above an ordinary batch, so that only skewed rows reach it.
pub(super) const MAX_BATCH_BYTES: usize = 64 << 20;
/// A value's two levels, and the value itself or its offset.
const SLOT_BYTES: usize = 12;

/// What the pages of all columns may have added to the current batch.
pub(super) struct BatchMeter {
    /// The most rows that are decoded for one batch.
    rows: usize,
    /// An estimate up to this is not worth improving.
    small_bytes: usize,
    batch: AtomicUsize,
    bytes: AtomicUsize,
}

impl BatchMeter {
    pub fn new(rows: usize, leaves: usize) -> Self {
        let small_bytes = MAX_BATCH_BYTES / 4 / leaves.max(1);
        Self { rows, small_bytes, batch: 0.into(), bytes: 0.into() }
    }

    pub fn start_batch(&self) {
        self.batch.fetch_add(1, Relaxed);
        self.bytes.store(0, Relaxed);
    }

    /// One row may have any size.
    pub fn is_exceeded(&self) -> bool {
        self.rows > 1 && self.bytes.load(Relaxed) > MAX_BATCH_BYTES
    }
}

/// Adds the pages of one column chunk to a [`BatchMeter`].
pub(super) struct ChunkMeter {
    meter: Arc<BatchMeter>,
    column: ColumnDescPtr,
    last_batch: usize,
    /// Of the dictionary's entries.
    lengths: Vec<u32>,
    max_length: usize,
}

impl ChunkMeter {
    pub fn new(meter: Arc<BatchMeter>, column: ColumnDescPtr) -> Self {
        Self { meter, column, last_batch: 0, lengths: Vec::new(), max_length: 0 }
    }

    /// False if the batch has become too large.
    pub fn admit(&mut self, page: &Page) -> bool {
        let has_lengths = self.column.physical_type() == Physical::BYTE_ARRAY;
        if page.is_dictionary_page() {
            if has_lengths {
                self.measure_dictionary(page.buffer());
            }
        } else if has_lengths || self.column.max_rep_level() > 0 {
            // Even a batch of one row holds a page in memory.
            let batch = self.meter.batch.load(Relaxed);
            let is_first = std::mem::replace(&mut self.last_batch, batch) != batch;
            let stored = if is_first { 0 } else { page.buffer().len() };
            let bytes = stored.saturating_add(self.expansion(page)).min(2 * MAX_BATCH_BYTES);
            self.meter.bytes.fetch_add(bytes, Relaxed);
        }
        !self.meter.is_exceeded()
    }

    fn measure_dictionary(&mut self, mut entries: &[u8]) {
        self.lengths.clear();
        while let Some((&length, rest)) = entries.split_first_chunk() {
            let length = u32::from_le_bytes(length);
            self.lengths.push(length);
            entries = rest.get(length as usize..).unwrap_or_default();
        }
        self.max_length = self.lengths.iter().max().map_or(0, |&length| length as usize);
    }

    /// The most that one batch can take from the page, beyond the page's own bytes.
    fn expansion(&self, page: &Page) -> usize {
        let (count, repeats) = (page.num_values() as usize, self.column.max_rep_level() > 0);
        let is_prefixed = page.encoding() == Encoding::DELTA_BYTE_ARRAY;
        let mut max_length = match page.encoding() {
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => self.max_length,
            _ if is_prefixed => page.buffer().len(),
            _ => 0,
        };
        let mut values = if repeats { count } else { count.min(self.meter.rows) };
        let rough = values.saturating_mul(SLOT_BYTES + max_length);
        let sections = Sections::of(page, &self.column).filter(|_| rough > self.meter.small_bytes);
        let Some(sections) = sections else { return rough };
        if repeats && let Some(longest) = sections.longest_row(&self.column, count) {
            values = values.min(longest.saturating_mul(self.meter.rows));
        }
        let mut total = 0;
        if is_prefixed {
            max_length = 0;
            delta::for_each_value(sections.values, count, |prefix| {
                max_length = max_length.max(prefix as usize);
                total += prefix as usize;
            });
        } else if max_length > 0 {
            total = self.coded_bytes(sections.values, count);
        }
        total.min(values.saturating_mul(max_length)).saturating_add(values * SLOT_BYTES)
    }

    /// Of all the entries that a page refers to. A null has no code, so there may be fewer than
    /// `count`.
    fn coded_bytes(&self, codes: &[u8], count: usize) -> usize {
        let Some((&width, codes)) = codes.split_first() else { return 0 };
        let length = |code: u32| self.lengths.get(code as usize).map_or(0, |&bytes| bytes as usize);
        let mut total = 0;
        for_each_run(codes, width.into(), count, |run| {
            total += match run {
                Run::Repeated { value, count } => length(value) * count,
                Run::Packed(packed) => packed.values().map(length).sum(),
            };
            Some(())
        });
        total
    }
}
