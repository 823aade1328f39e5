//! Reads the footers of Parquet files, and keeps them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use parquet::DecodeResult;
use parquet::basic::{Encoding, PageType};
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FooterTail, PageIndexPolicy, ParquetMetaData, ParquetMetaDataOptions,
    ParquetMetaDataPushDecoder, ParquetMetaDataReader, ParquetStatisticsPolicy,
};

use super::projection::FileField;
use super::read_schema::ReadSchema;
use super::thrift;
use crate::common::cache::{MemoryCache, process_cache};
use crate::messages::{FileSlice, TableContext};
use crate::storage::{Location, get_or_load, host};
use crate::{Error, Result, panic_message};

const CACHE_BYTES: u64 = 256 << 20;
const EXPECTED_FOOTERS: usize = 128;
/// The first read takes these bytes and such a share of the file. Most footers and their page
/// indexes fit, and then take one request and not three.
const TAIL_BYTES: u64 = 48 << 10;
const BYTES_PER_TAIL_BYTE: u64 = 2048;
/// Old writers left the dictionary's page header out of a chunk's size.
const PAGE_HEADER_BYTES: u64 = 128;

/// A file's path, size and version.
type FileId = (String, u64, Option<String>);

static FOOTERS: LazyLock<&MemoryCache<FileId, Arc<Footer>>> = LazyLock::new(|| {
    process_cache(EXPECTED_FOOTERS, CACHE_BYTES, |_, footer| footer.metadata.memory_size() as u64)
});

pub(super) struct Footer {
    source: Source,
    pub metadata: ParquetMetaData,
    pub schema: ReadSchema,
    by_own_ids: Arc<FileField>,
    /// The position of each row group's first row, and then the number of rows.
    pub group_starts: Vec<u64>,
}

enum Source {
    Stored { location: Location, size: u64 },
    InMemory(Bytes),
}

impl Footer {
    pub fn of(file: &FileSlice) -> Result<Arc<Self>> {
        let (path, size) = (&file.path, file.file_size);
        let open = || Self::open(Source::Stored { location: Location::parse(path)?, size });
        let id = (path.clone(), size, file.version.clone());
        get_or_load(&FOOTERS, &id, [path.as_str()], || decoding(path, open))
    }

    fn open(source: Source) -> Result<Arc<Self>> {
        let metadata = match catching(|| source.metadata()) {
            Err(Error::Corrupt(cause)) => match source.metadata_without_extras() {
                Err(Error::Corrupt(_)) => Err(Error::Corrupt(cause)),
                other => other,
            },
            other => other,
        }?;
        let mut group_starts = vec![0];
        for group in metadata.row_groups() {
            let rows = u32::try_from(group.num_rows());
            let rows =
                rows.map_err(|_| Error::Corrupt("a row group has an impossible size".into()))?;
            group_starts.push(group_starts[group_starts.len() - 1] + u64::from(rows));
        }
        let schema = ReadSchema::new(metadata.file_metadata().schema_descr())?;
        let by_own_ids = Arc::new(FileField::root(&schema.arrow, None));
        Ok(Arc::new(Self { source, metadata, schema, by_own_ids, group_starts }))
    }

    /// A file of only these leaves of the row group, which the host has decoded and encoded again.
    pub fn transcoded(&self, group: usize, leaves: &BTreeSet<usize>) -> Result<Arc<Self>> {
        let size = self.source.size();
        let chunks = leaves.iter().map(|&leaf| {
            let chunk = self.metadata.row_group(group).column(leaf);
            let data = chunk.data_page_offset();
            let dictionary = chunk.dictionary_page_offset().filter(|at| (1..data).contains(at));
            let start = dictionary.unwrap_or(data) as u64;
            let length = (chunk.compressed_size() as u64).saturating_add(PAGE_HEADER_BYTES);
            start..start.saturating_add(length).min(size)
        });
        let footer = self.source.metadata_range()?.start..size;
        let ranges: Vec<_> = chunks.chain([footer]).collect();
        let copy = host::transcode(size, &ranges, &self.read(&ranges)?.concat(), group, leaves)?;
        Self::open(Source::InMemory(copy))
    }

    /// The file's fields, by their own ids if they have any that count, and else by the mapping's.
    pub fn fields(&self, table: &TableContext) -> Result<Arc<FileField>> {
        let mapping = &table.name_mapping;
        match (self.by_own_ids.has_ids(), mapping.is_empty(), table.by_name) {
            (true, _, false) => Ok(self.by_own_ids.clone()),
            (false, true, false) => Err(Error::Unsupported(
                "it has no field ids. Set the table property schema.name-mapping.default".into(),
            )),
            _ => Ok(Arc::new(FileField::root(&self.schema.arrow, Some(mapping)))),
        }
    }

    /// How many of a chunk's first data pages should need its dictionary. Writers give the dictionary
    /// up once, when it has grown too large.
    pub fn dictionary_coded_pages(&self, group: usize, leaf: usize) -> usize {
        let Some(counts) = self.metadata.row_group(group).column(leaf).page_encoding_stats() else {
            return usize::MAX;
        };
        let coded = counts.iter().filter(|pages| {
            pages.page_type != PageType::DICTIONARY_PAGE
                && matches!(pages.encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY)
        });
        coded.map(|pages| pages.count as usize).fold(0, usize::saturating_add)
    }

    pub fn is_remote(&self) -> bool {
        self.source.is_remote()
    }

    pub fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.source.read(ranges)
    }
}

impl Source {
    fn size(&self) -> u64 {
        match self {
            Self::Stored { size, .. } => *size,
            Self::InMemory(bytes) => bytes.len() as u64,
        }
    }

    fn is_remote(&self) -> bool {
        matches!(self, Self::Stored { location, .. } if location.is_remote())
    }

    /// A damaged footer can name any range, and must not make us allocate it.
    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if ranges.iter().any(|range| range.start > range.end || range.end > self.size()) {
            return Err(Error::Corrupt("its footer points outside the file".into()));
        }
        match self {
            Self::Stored { location, .. } => location.read_ranges(ranges),
            Self::InMemory(bytes) => Ok(ranges
                .iter()
                .map(|range| bytes.slice(range.start as usize..range.end as usize))
                .collect()),
        }
    }

    fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read(&[range])?.pop().unwrap_or_default())
    }

    fn metadata(&self) -> Result<ParquetMetaData> {
        let options = ParquetMetaDataOptions::new().with_encoding_stats_as_mask(false);
        let mut decoder = ParquetMetaDataPushDecoder::try_new(self.size())?
            .with_metadata_options(Some(options.into()));
        if self.is_remote() {
            let tail = self.size().saturating_sub(TAIL_BYTES + self.size() / BYTES_PER_TAIL_BYTE)
                ..self.size();
            decoder.push_range(tail.clone(), self.read_range(tail)?)?;
        }
        self.complete(decoder)
    }

    fn complete(&self, decoder: ParquetMetaDataPushDecoder) -> Result<ParquetMetaData> {
        let mut decoder = decoder.with_page_index_policy(PageIndexPolicy::Optional);
        loop {
            match decoder.try_decode()? {
                DecodeResult::NeedsData(ranges) => {
                    let parts = self.read(&ranges)?;
                    decoder.push_ranges(ranges, parts)?;
                }
                DecodeResult::Data(metadata) => return Ok(metadata),
                DecodeResult::Finished => return Err(no_footer()),
            }
        }
    }

    fn metadata_range(&self) -> Result<Range<u64>> {
        let end = self.size().checked_sub(FOOTER_SIZE as u64).ok_or_else(no_footer)?;
        let tail = FooterTail::try_from(&self.read_range(end..self.size())?[..])?;
        Ok(end.checked_sub(tail.metadata_length() as u64).ok_or_else(no_footer)?..end)
    }

    /// Leaves out what the crate cannot decode and the rows do not depend on: the writer's notes, and
    /// if need be the statistics and the page index.
    fn metadata_without_extras(&self) -> Result<ParquetMetaData> {
        let stored = self.read_range(self.metadata_range()?)?;
        let footer = thrift::without_notes(&stored).ok_or_else(no_footer)?;
        let whole = catching(|| {
            let metadata = ParquetMetaDataReader::decode_metadata(&footer)?;
            self.complete(ParquetMetaDataPushDecoder::try_new_with_metadata(self.size(), metadata)?)
        });
        if !matches!(whole, Err(Error::Corrupt(_))) {
            return whole;
        }
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        Ok(ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?)
    }
}

fn no_footer() -> Error {
    Error::Corrupt("it has no footer".into())
}

/// Runs a step that decodes the file at `path`, and names the file if it fails.
pub(super) fn decoding<T>(path: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
    catching(step).map_err(|error| error.in_file(path))
}

/// The `parquet` crate panics on some damaged bytes, which is a fault of the file like any other.
pub(super) fn catching<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    let damaged = |panic: Box<_>| {
        Err(Error::Corrupt(format!("its bytes cannot be decoded ({})", panic_message(&*panic))))
    };
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(damaged)
}
