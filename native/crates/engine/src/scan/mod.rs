//! Streams the rows of data files that match a filter. Indexes take part only as a
//! [`RowFinder`]. May use `parquet` and `deletes`.

mod filter;
mod grouping;

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::Schema;
use arrow_select::interleave::interleave_record_batch;

use self::grouping::Groups;
use crate::messages::{Column, FileSlice, Grouping, ScanMetrics, TableContext};
use crate::parquet::{Batches, GroupRows, GroupSlice, read_ahead};
use crate::storage::prefetch;
use crate::{Monitor, Result};

pub(crate) use self::filter::{RowFilter, RowFinder};

/// So many files are opened at once. A scan that stops early has read their footers in vain.
const FILES_OPENED_AHEAD: usize = 32;
const REORDERED_BATCH_ROWS: usize = 64;
/// A row counts as much as the batch that it comes from, which bounds it.
const REORDERED_BATCH_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Scan {
    columns: Vec<Column>,
    filter: RowFilter,
    context: TableContext,
    groups: Option<Groups>,
    pending: VecDeque<Step>,
    /// How many of the pending slices have been prefetched.
    opened_ahead: usize,
    /// Further columns, for the rows that are yet to come.
    beside: Vec<ArrayRef>,
    metrics: ScanMetrics,
}

/// Each step, when its turn comes, is replaced by the next kind. So one row group is in memory,
/// or the few pages of several that hold a search's results.
enum Step {
    Open(FileSlice),
    Filter(GroupSlice),
    Read(GroupRows),
    Decode(Box<Batches>),
    Return(RecordBatch),
    /// Rows of the batches, each as the number of its batch and its own.
    Pick(Arc<[RecordBatch]>, Vec<(usize, usize)>),
    Produce(Producer),
}

/// Gives the columns of one batch after the other, and then `None`.
pub(crate) type Producer = Box<dyn FnMut(&mut dyn Monitor) -> Result<Option<Vec<ArrayRef>>> + Send>;

impl Scan {
    /// Reads the live rows of the slices.
    pub(crate) fn new(slices: Vec<FileSlice>, columns: Vec<Column>, context: TableContext) -> Self {
        let pending = slices.into_iter().map(Step::Open).collect();
        Self { columns, context, pending, ..Self::default() }
    }

    /// Reads deleted rows too, which earlier snapshots still have.
    pub(crate) fn of_all_rows(
        slices: &[FileSlice],
        columns: Vec<Column>,
        context: &TableContext,
    ) -> Self {
        Self::new(slices.to_vec(), columns, context.without_deletes())
    }

    pub(crate) fn of_rows(
        rows: Vec<GroupRows>,
        columns: Vec<Column>,
        metrics: ScanMetrics,
    ) -> Self {
        let pending = rows.into_iter().map(Step::Read).collect();
        Self { columns, pending, metrics, ..Self::default() }
    }

    pub(crate) fn of_batches(
        batches: Vec<Batches>,
        columns: Vec<Column>,
        metrics: ScanMetrics,
    ) -> Self {
        let pending = batches.into_iter().map(|batches| Step::Decode(Box::new(batches))).collect();
        Self { columns, pending, metrics, ..Self::default() }
    }

    pub(crate) fn produced_by(producer: Producer, metrics: ScanMetrics) -> Self {
        Self { pending: [Step::Produce(producer)].into(), metrics, ..Self::default() }
    }

    pub(crate) fn without_columns(rows: usize, metrics: ScanMetrics) -> Result<Self> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch =
            RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &options)?;
        let pending = (rows > 0).then_some(Step::Return(batch)).into_iter().collect();
        Ok(Self { pending, metrics, ..Self::default() })
    }

    pub(crate) fn filtered(self, filter: RowFilter) -> Self {
        Self { filter, ..self }
    }

    pub(crate) fn grouped(self, grouping: Option<Grouping>) -> Self {
        Self { groups: grouping.map(Groups::new), ..self }
    }

    /// Adds columns that have a value for each row.
    pub(crate) fn beside(self, beside: Vec<ArrayRef>) -> Self {
        Self { beside, ..self }
    }

    /// Adds rows after those that are pending.
    pub(crate) fn append(&mut self, slice: FileSlice) {
        self.pending.push_back(Step::Open(slice));
    }

    /// Reads all rows now, and will return those at `places`, in that order.
    pub(crate) fn reordered(mut self, places: &[usize], monitor: &mut dyn Monitor) -> Result<Self> {
        if self.columns.is_empty() {
            return Self::without_columns(places.len(), self.metrics);
        }
        let (mut batches, mut rows) = (Vec::new(), Vec::new());
        while let Some(batch) = self.next(monitor)? {
            rows.extend((0..batch.num_rows()).map(|row| (batches.len(), row)));
            batches.push(batch);
        }
        let sizes: Vec<_> = batches.iter().map(RecordBatch::get_array_memory_size).collect();
        let (batches, mut picks, mut bytes) = (Arc::from(batches), Vec::new(), 0);
        for (at, &place) in places.iter().enumerate() {
            picks.push(rows[place]);
            bytes += sizes[rows[place].0];
            let is_full = picks.len() == REORDERED_BATCH_ROWS || bytes >= REORDERED_BATCH_BYTES;
            if is_full || at + 1 == places.len() {
                self.pending
                    .push_back(Step::Pick(Arc::clone(&batches), std::mem::take(&mut picks)));
                bytes = 0;
            }
        }
        Ok(self)
    }

    pub fn metrics(&self) -> &ScanMetrics {
        &self.metrics
    }

    /// The next batch, which is never empty.
    pub fn next(&mut self, monitor: &mut dyn Monitor) -> Result<Option<RecordBatch>> {
        let Some(mut groups) = self.groups.take() else {
            return self.next_rows(monitor)?.map(|batch| self.widen(batch)).transpose();
        };
        let batch = groups.next(|| self.next_rows(monitor));
        self.groups = Some(groups);
        batch
    }

    fn widen(&mut self, batch: RecordBatch) -> Result<RecordBatch> {
        if self.beside.is_empty() {
            return Ok(batch);
        }
        let (rows, mut columns) = (batch.num_rows(), batch.columns().to_vec());
        for column in &mut self.beside {
            columns.push(column.slice(0, rows));
            *column = column.slice(rows, column.len() - rows);
        }
        unnamed(columns)
    }

    fn open_ahead(&mut self, next: &FileSlice) {
        if self.opened_ahead == 0 {
            let later = self.pending.iter().map_while(|step| match step {
                Step::Open(slice) => Some(slice),
                _ => None,
            });
            let slices = [next].into_iter().chain(later).take(FILES_OPENED_AHEAD);
            self.opened_ahead = slices.clone().count();
            prefetch(&self.filter.prefetch(slices, &self.context, &mut self.metrics));
        }
        self.opened_ahead -= 1;
    }

    /// Fetches the rows together with the known ones that follow them.
    fn read(&mut self, rows: &GroupRows) -> Result<()> {
        let later = self.pending.iter().map_while(|step| match step {
            Step::Read(rows) => Some(rows),
            _ => None,
        });
        let opened = read_ahead([rows].into_iter().chain(later), &self.columns, &mut self.metrics)?;
        self.pending.drain(..opened.len() - 1);
        for batches in opened.into_iter().rev() {
            self.pending.push_front(Step::Decode(Box::new(batches)));
        }
        Ok(())
    }

    fn next_rows(&mut self, monitor: &mut dyn Monitor) -> Result<Option<RecordBatch>> {
        while let Some(step) = self.pending.pop_front() {
            match step {
                Step::Open(slice) => {
                    self.open_ahead(&slice);
                    self.filter
                        .groups(&slice, &self.context, &mut self.metrics)?
                        .into_iter()
                        .rev()
                        .for_each(|group| self.pending.push_front(Step::Filter(group)));
                }
                Step::Filter(group) => {
                    monitor.advance(0)?;
                    self.pending
                        .push_front(Step::Read(self.filter.matching(&group, &mut self.metrics)?));
                }
                Step::Read(rows) => self.read(&rows)?,
                Step::Return(batch) => return Ok(Some(batch)),
                Step::Pick(batches, picks) => {
                    let sources: Vec<_> = batches.iter().collect();
                    return Ok(Some(interleave_record_batch(&sources, &picks)?));
                }
                Step::Produce(mut producer) => {
                    monitor.advance(0)?;
                    if let Some(columns) = producer(monitor)? {
                        self.pending.push_front(Step::Produce(producer));
                        return unnamed(columns).map(Some);
                    }
                }
                Step::Decode(mut batches) => {
                    if let Some(batch) = batches.next() {
                        self.pending.push_front(Step::Decode(batches));
                        return batch.map(Some);
                    }
                }
            }
        }
        Ok(None)
    }
}

fn unnamed(columns: impl IntoIterator<Item = ArrayRef>) -> Result<RecordBatch> {
    Ok(RecordBatch::try_from_iter(columns.into_iter().map(|column| ("", column)))?)
}
