//! Fetches the pages that hold chosen rows of a row group, and hands them to the `parquet` crate.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::reader::Length;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::delta;
use super::fetched::{Fetched, Wanted, bytes_in};
use super::footer::Footer;
use super::meter::{BatchMeter, ChunkMeter};
use super::page::has_all_repetitions;
use crate::Result;

/// Where the runs of wanted and unwanted rows are shorter than this on average, the crate decodes
/// both, and filters them after.
const MASKED_RUN_ROWS: usize = 32;

pub(super) struct Chunks {
    footer: Arc<Footer>,
    group: usize,
    by_leaf: BTreeMap<usize, Fetched>,
    /// Whether a page between two wanted ones is missing.
    has_gaps: bool,
}

impl Chunks {
    pub fn fetch(
        footer: Arc<Footer>,
        group: usize,
        leaves: &BTreeSet<usize>,
        mask: &BooleanBuffer,
    ) -> Result<Self> {
        let mut chunks = Self { footer, group, by_leaf: BTreeMap::new(), has_gaps: false };
        let wanted = chunks.plan(leaves, mask);
        chunks.by_leaf =
            leaves.iter().copied().zip(Fetched::all(&chunks.footer, wanted)?).collect();
        Ok(chunks)
    }

    /// What [`Self::fetch`] would read.
    pub fn wanted_bytes(
        footer: Arc<Footer>,
        group: usize,
        leaves: &BTreeSet<usize>,
        mask: &BooleanBuffer,
    ) -> u64 {
        let mut chunks = Self { footer, group, by_leaf: BTreeMap::new(), has_gaps: false };
        bytes_in(
            &chunks.plan(leaves, mask).iter().flat_map(Wanted::needed).cloned().collect::<Vec<_>>(),
        )
    }

    /// The ranges to read of each leaf.
    fn plan(&mut self, leaves: &BTreeSet<usize>, mask: &BooleanBuffer) -> Vec<Wanted> {
        let (selection, mut wanted) = (selection(mask, mask.len()), Vec::new());
        for &leaf in leaves {
            let (start, length) = self.row_group().column(leaf).byte_range();
            let mut head = start..start + length;
            let (mut pages, mut spare) = (Vec::new(), 0);
            if let Some(selection) = &selection
                && let Some(locations) = self.page_locations(leaf)
            {
                // What lies before the first page is the dictionary.
                head.end = locations[0].offset as u64;
                pages = selection.scan_ranges(&locations);
                let first_plain =
                    locations.get(self.footer.dictionary_coded_pages(self.group, leaf));
                let are_plain = first_plain
                    .zip(pages.first())
                    .is_some_and(|(plain, own)| own.start >= plain.offset as u64);
                spare = usize::from(are_plain && head.start != head.end);
            }
            self.has_gaps |= pages.windows(2).any(|pair| pair[0].end != pair[1].start);
            let ranges =
                (head.start != head.end).then_some(head).into_iter().chain(pages).collect();
            wanted.push(Wanted { ranges, spare });
        }
        wanted
    }

    /// The store's failure, if that is what has stopped a reader.
    pub fn check_fetched(&self) -> Result<()> {
        self.by_leaf.values().find_map(Fetched::take_failure).map_or(Ok(()), Err)
    }

    fn row_group(&self) -> &RowGroupMetaData {
        self.footer.metadata.row_group(self.group)
    }

    fn page_locations(&self, leaf: usize) -> Option<Vec<PageLocation>> {
        let index = self.footer.metadata.page_index_for_row_group(self.group);
        index.page_locations(leaf).filter(|pages| !pages.is_empty()).cloned()
    }

    pub fn stored_bytes(&self) -> u64 {
        self.by_leaf.values().map(|fetched| fetched.len()).sum()
    }

    /// An estimate, from each chunk's ratio of compression.
    pub fn decompressed_bytes(&self) -> usize {
        let each = self.by_leaf.iter().map(|(&leaf, fetched)| {
            let chunk = self.row_group().column(leaf);
            fetched.len() as f64 * chunk.uncompressed_size() as f64
                / chunk.compressed_size().max(1) as f64
        });
        each.sum::<f64>() as usize
    }

    /// Reads the rows of `mask`, which are among those that were fetched. The reader fails once the
    /// meter is exceeded.
    pub fn reader(
        &self,
        mask: &BooleanBuffer,
        batch_rows: usize,
    ) -> Result<(ParquetRecordBatchReader, Arc<BatchMeter>)> {
        // The crate has no switch for masking here. Unwanted rows past the end lengthen the average
        // run, and are never read.
        let rows = if self.has_gaps { (mask.len() + 2) * MASKED_RUN_ROWS } else { mask.len() };
        let selection = selection(mask, rows);
        let is_masked =
            selection.as_ref().is_some_and(|runs| runs.iter().count() * MASKED_RUN_ROWS > rows);
        let decoded_rows = if is_masked { widest_batch(mask, batch_rows) } else { batch_rows };
        let meter = Arc::new(BatchMeter::new(decoded_rows, self.by_leaf.len()));
        let reader = ParquetRecordBatchReader::try_new_with_row_groups(
            &self.footer.schema.levels(self.by_leaf.keys().copied())?,
            &MeteredChunks { chunks: self, meter: &meter, skips_rows: selection.is_some() },
            batch_rows,
            selection,
        )?;
        Ok((reader, meter))
    }
}

/// `None` stands for all rows.
fn selection(mask: &BooleanBuffer, rows: usize) -> Option<RowSelection> {
    let runs = mask.set_slices().map(|(start, end)| start..end);
    (mask.count_set_bits() < mask.len()).then(|| RowSelection::from_consecutive_ranges(runs, rows))
}

/// The most rows, wanted or not, from the first of a batch to its last.
fn widest_batch(mask: &BooleanBuffer, batch_rows: usize) -> usize {
    let (mut rows, mut widest) = (mask.set_indices(), 1);
    while let Some(first) = rows.next() {
        let last = rows.by_ref().take(batch_rows - 1).last().unwrap_or(first);
        widest = widest.max(last + 1 - first);
    }
    widest
}

struct MeteredChunks<'a> {
    chunks: &'a Chunks,
    meter: &'a Arc<BatchMeter>,
    skips_rows: bool,
}

impl RowGroups for MeteredChunks<'_> {
    fn num_rows(&self) -> usize {
        self.chunks.row_group().num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let fetched = self.chunks.by_leaf.get(&leaf).cloned().map(Arc::new);
        let fetched = fetched.ok_or(ParquetError::General("a column was not fetched".into()))?;
        let (chunk, locations) =
            (self.chunks.row_group().column(leaf), self.chunks.page_locations(leaf));
        Ok(Box::new(OneChunk(Some(Box::new(Pages {
            stored: SerializedPageReader::new(fetched, chunk, self.num_rows(), locations)?,
            column: chunk.column_descr_ptr(),
            meter: ChunkMeter::new(self.meter.clone(), chunk.column_descr_ptr()),
            skips_rows: self.skips_rows,
        })))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.chunks.row_group()))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.chunks.footer.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

/// Sees each page between its decompression and its decoding.
struct Pages {
    stored: SerializedPageReader<Fetched>,
    column: ColumnDescPtr,
    meter: ChunkMeter,
    skips_rows: bool,
}

impl Pages {
    fn admit(&mut self, page: Option<Page>) -> ParquetResult<Option<Page>> {
        let Some(mut page) = page else { return Ok(None) };
        // The crate would never end skipping the rows of such a page.
        if self.skips_rows && !has_all_repetitions(&page, &self.column) {
            return Err(ParquetError::General("a page has fewer levels than it says".into()));
        }
        if !self.meter.admit(&page) {
            return Err(ParquetError::General("the batch is too large".into()));
        }
        if page.encoding() == Encoding::DELTA_BINARY_PACKED
            && self.column.physical_type() == Physical::INT32
        {
            delta::make_plain(&mut page, &self.column);
        }
        Ok(Some(page))
    }
}

impl Iterator for Pages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let page = self.stored.get_next_page()?;
        self.admit(page)
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.stored.skip_next_page()
    }

    fn supports_deferred_dictionary(&self) -> bool {
        self.stored.supports_deferred_dictionary()
    }

    fn take_deferred_dictionary(&mut self) -> ParquetResult<Option<Page>> {
        let page = self.stored.take_deferred_dictionary()?;
        self.admit(page)
    }

    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        self.stored.at_record_boundary()
    }
}
