//! Opens data files, and keeps their footers.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use parquet::DecodeResult;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataPushDecoder};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde::Deserialize;

use super::projection::FileField;
use crate::storage::Location;
use crate::{Error, Result, panic_message};

const FOOTER_CACHE_BYTES: u64 = 256 << 20;
const EXPECTED_FOOTERS: usize = 128;

/// An Iceberg data file never changes, so its path and size identify it.
static FOOTERS: LazyLock<Cache<(String, u64), Arc<DataFile>, ByMemory>> =
    LazyLock::new(|| Cache::with_weighter(EXPECTED_FOOTERS, FOOTER_CACHE_BYTES, ByMemory));

#[derive(Clone)]
struct ByMemory;

impl Weighter<(String, u64), Arc<DataFile>> for ByMemory {
    fn weight(&self, _: &(String, u64), file: &Arc<DataFile>) -> u64 {
        file.metadata().memory_size() as u64
    }
}

/// A range of the rows of a data file.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileSlice {
    pub path: String,
    pub file_size: u64,
    pub first_row: u64,
    pub row_count: u64,
}

pub(crate) struct DataFile {
    pub path: String,
    size: u64,
    location: Location,
    pub(super) footer: ArrowReaderMetadata,
    pub(super) root: FileField,
    /// The position of each row group's first row, and then the number of rows.
    group_starts: Vec<u64>,
}

/// A range of the rows of a row group.
pub(crate) struct GroupSlice {
    pub file: Arc<DataFile>,
    pub group: usize,
    pub rows: Range<usize>,
}

impl FileSlice {
    /// Opens the file and cuts the slice at its row groups.
    pub(crate) fn groups(&self) -> Result<Vec<GroupSlice>> {
        let open =
            || decoding(&self.path, || DataFile::open(&self.path, self.file_size).map(Arc::new));
        let file = FOOTERS.get_or_insert_with(&(self.path.clone(), self.file_size), open)?;
        let end = self.first_row.saturating_add(self.row_count);
        if file.group_starts.last().is_none_or(|&rows| rows < end) {
            return Err(Error::Corrupt("it has fewer rows than the table records".into())
                .in_file(&self.path));
        }
        let overlaps = file.group_starts.windows(2).enumerate().filter_map(|(group, span)| {
            let within = |position: u64| (position.clamp(span[0], span[1]) - span[0]) as usize;
            let rows = within(self.first_row)..within(end);
            (!rows.is_empty()).then(|| GroupSlice { file: file.clone(), group, rows })
        });
        Ok(overlaps.collect())
    }
}

impl DataFile {
    fn open(path: &str, size: u64) -> Result<Self> {
        let location = Location::parse(path)?;
        let mut decoder = ParquetMetaDataPushDecoder::try_new(size)?
            .with_page_index_policy(PageIndexPolicy::Optional);
        let metadata = loop {
            match decoder.try_decode()? {
                DecodeResult::NeedsData(ranges) => {
                    let parts = read_within(&location, size, &ranges)?;
                    decoder.push_ranges(ranges, parts)?;
                }
                DecodeResult::Data(metadata) => break metadata,
                DecodeResult::Finished => return Err(Error::Corrupt("it has no footer".into())),
            }
        };
        let mut group_starts = vec![0];
        for group in metadata.row_groups() {
            let rows = u32::try_from(group.num_rows());
            let rows =
                rows.map_err(|_| Error::Corrupt("a row group has an impossible size".into()))?;
            group_starts.push(group_starts[group_starts.len() - 1] + u64::from(rows));
        }
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let footer = ArrowReaderMetadata::try_new(Arc::new(metadata), options)?;
        let root = FileField::root(footer.schema())?;
        Ok(Self { path: path.to_owned(), size, location, footer, root, group_starts })
    }

    pub(super) fn metadata(&self) -> &ParquetMetaData {
        self.footer.metadata()
    }

    pub(super) fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<bytes::Bytes>> {
        read_within(&self.location, self.size, ranges)
    }

    pub fn group_start(&self, group: usize) -> u64 {
        self.group_starts[group]
    }

    pub fn group_rows(&self, group: usize) -> usize {
        (self.group_starts[group + 1] - self.group_starts[group]) as usize
    }
}

/// Runs a step that decodes the file at `path`, and names the file if it fails. The `parquet` crate
/// panics on some damaged bytes, which is a fault of the file like any other.
pub(super) fn decoding<T>(path: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
    let damaged = |panic: Box<_>| {
        Err(Error::Corrupt(format!("its bytes cannot be decoded ({})", panic_message(&*panic))))
    };
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(damaged)
        .map_err(|error| error.in_file(path))
}

/// A damaged footer can name any range, and must not make us allocate it.
fn read_within(location: &Location, size: u64, ranges: &[Range<u64>]) -> Result<Vec<bytes::Bytes>> {
    if ranges.iter().any(|range| range.start > range.end || range.end > size) {
        return Err(Error::Corrupt("its footer points outside the file".into()));
    }
    location.read_ranges(ranges)
}
