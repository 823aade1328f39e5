//! Decodes chosen rows of a row group. Only the pages that hold them are read.

use std::sync::Arc;

use arrow_array::{Array, RecordBatch, RecordBatchOptions, StructArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::{Schema, SchemaRef};
use parquet::DecodeResult;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelection};
use parquet::arrow::push_decoder::ParquetPushDecoderBuilder;
use parquet::file::metadata::ColumnChunkMetaData;

use super::DataFile;
use super::conform::conform_struct;
use super::float_lists::FloatLists;
use super::footer::decoding;
use super::implied::needs_positions;
use crate::scan::ScanMetrics;
use crate::schema::{Column, layout};
use crate::{Error, Result};

const BATCH_ROWS: usize = 8192;
/// Wide rows, such as vectors, come in smaller batches, which stay in the processor's cache.
const BATCH_BYTES: usize = 1 << 20;

/// Some rows of a row group.
#[derive(Clone)]
pub(crate) struct GroupRows {
    pub file: Arc<DataFile>,
    pub group: usize,
    /// One bit for each row of the group.
    pub mask: BooleanBuffer,
}

impl GroupRows {
    pub fn count(&self) -> usize {
        self.mask.count_set_bits()
    }

    pub fn read(&self, columns: &[Column], metrics: &mut ScanMetrics) -> Result<Batches> {
        let vectors = match columns {
            [only] if self.count() > 0 => {
                decoding(&self.file.path, || Ok(FloatLists::open(self, only)))?
            }
            _ => None,
        };
        metrics.bytes_read += vectors.as_ref().map_or(0, FloatLists::stored_bytes);
        let reader = match vectors {
            Some(_) => None,
            None => decoding(&self.file.path, || self.open(columns, metrics))?,
        };
        let schema = Arc::new(Schema::new(layout(columns)));
        let start = self.file.group_start(self.group);
        let positions = match columns.iter().any(needs_positions) {
            true => self.mask.set_indices().map(|row| (start + row as u64) as i64).collect(),
            false => Vec::new(),
        };
        Ok(Batches {
            positions,
            file: self.file.clone(),
            columns: columns.to_vec(),
            schema,
            reader,
            vectors: vectors.map(|vectors| (vectors, self.clone())),
            left: self.count(),
        })
    }

    fn last(&self, count: usize) -> Self {
        let first = self.mask.set_indices().nth(self.count() - count).unwrap_or(self.mask.len());
        let mut mask = BooleanBufferBuilder::new(self.mask.len());
        mask.resize(first);
        mask.append_buffer(&self.mask.slice(first, self.mask.len() - first));
        Self { mask: mask.finish(), ..self.clone() }
    }

    /// The rows that pass a test, which gets their `columns` in batches.
    pub fn retain(
        self,
        columns: &[Column],
        metrics: &mut ScanMetrics,
        test: impl Fn(&RecordBatch) -> Result<BooleanBuffer>,
    ) -> Result<Self> {
        let mut results = BooleanBufferBuilder::new(self.count());
        for batch in self.read(columns, metrics)? {
            results.append_buffer(&test(&batch?)?);
        }
        let mut mask = BooleanBufferBuilder::new(self.mask.len());
        let mut taken = 0;
        for (start, end) in self.mask.set_slices() {
            mask.resize(start);
            mask.append_packed_range(taken..taken + end - start, results.as_slice());
            taken += end - start;
        }
        mask.resize(self.mask.len());
        Ok(Self { mask: mask.finish(), ..self })
    }

    /// `None` if there is nothing to decode.
    fn open(
        &self,
        columns: &[Column],
        metrics: &mut ScanMetrics,
    ) -> Result<Option<ParquetRecordBatchReader>> {
        let (file, count) = (&self.file, self.count());
        let leaves = file.root.leaves_of(columns);
        if leaves.is_empty() || count == 0 {
            return Ok(None);
        }
        let group = file.metadata().row_group(self.group);
        let bytes = leaves
            .iter()
            .map(|&leaf| decoded_bytes(group.column(leaf)))
            .fold(0, usize::saturating_add);
        let batch_rows =
            (BATCH_BYTES / bytes.div_ceil(self.mask.len()).max(1)).clamp(1, BATCH_ROWS);
        let mut builder = ParquetPushDecoderBuilder::new_with_metadata(file.footer.arrow.clone())
            .with_row_groups(vec![self.group])
            .with_projection(ProjectionMask::leaves(file.footer.arrow.parquet_schema(), leaves))
            .with_batch_size(batch_rows.min(count));
        if count < self.mask.len() {
            // Known fault in `parquet` 60.2: skipping rows of a list never ends if a damaged page
            // holds fewer repetition levels than its header says.
            let runs = self.mask.set_slices().map(|(start, end)| start..end);
            builder = builder
                .with_row_selection(RowSelection::from_consecutive_ranges(runs, self.mask.len()));
        }
        let mut decoder = builder.build()?;
        loop {
            match decoder.try_next_reader()? {
                DecodeResult::NeedsData(ranges) => {
                    let parts = file.footer.read(&ranges)?;
                    metrics.bytes_read += parts.iter().map(|part| part.len() as u64).sum::<u64>();
                    decoder.push_ranges(ranges, parts)?;
                }
                DecodeResult::Data(reader) => return Ok(Some(reader)),
                DecodeResult::Finished => return Ok(None),
            }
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

/// The batches of a [`GroupRows`], in the layout of the requested columns.
pub(crate) struct Batches {
    file: Arc<DataFile>,
    columns: Vec<Column>,
    schema: SchemaRef,
    reader: Option<ParquetRecordBatchReader>,
    /// Until it meets a page that it cannot take, this stands in for the reader.
    vectors: Option<(FloatLists, GroupRows)>,
    /// Of all the rows, if a column needs them.
    positions: Vec<i64>,
    left: usize,
}

impl Batches {
    fn decode(&mut self) -> Result<RecordBatch> {
        if let Some((vectors, rows)) = &mut self.vectors {
            if let Some(lists) = vectors.next(BATCH_BYTES)? {
                self.left -= lists.len();
                return Ok(RecordBatch::try_new(self.schema.clone(), vec![lists])?);
            }
            let rest = rows.last(self.left);
            // Its bytes have been counted.
            self.reader = rest.open(&self.columns, &mut ScanMetrics::default())?;
            self.vectors = None;
        }
        let stored = match self.reader.as_mut().map(Iterator::next) {
            None => StructArray::new_empty_fields(self.left.min(BATCH_ROWS), None),
            Some(Some(batch)) => batch?.into(),
            Some(None) => return Err(Error::Corrupt("a column has too few values".into())),
        };
        let rows = stored.len();
        let positions = &self.positions[self.positions.len().saturating_sub(self.left)..];
        let positions = &positions[..rows.min(positions.len())];
        self.left = self.left.saturating_sub(rows);
        let (file, fields) = (&self.file, self.schema.fields());
        let read =
            conform_struct(file, (&stored, &file.root), &self.columns, fields)?.into_parts().1;
        let arrays = (self.columns.iter().zip(read))
            .map(|(column, read)| file.complete(column, read, positions))
            .collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let file = self.file.clone();
        (self.left > 0).then(|| decoding(&file.path, || self.decode()))
    }
}
