//! Reads the footers of Parquet files, and keeps them.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::DecodeResult;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataPushDecoder};

use super::FileSlice;
use super::projection::FileField;
use crate::cache::{MemoryCache, process_cache};
use crate::context::TableContext;
use crate::storage::Location;
use crate::{Error, Result, panic_message};

const CACHE_BYTES: u64 = 256 << 20;
const EXPECTED_FOOTERS: usize = 128;
/// Most footers and their page indexes fit, and then take one request and not three.
const TAIL_BYTES: u64 = 256 << 10;

/// A file's path, size and version.
type FileId = (String, u64, Option<String>);

static FOOTERS: LazyLock<&MemoryCache<FileId, Arc<Footer>>> = LazyLock::new(|| {
    process_cache(EXPECTED_FOOTERS, CACHE_BYTES, |_, footer| {
        footer.arrow.metadata().memory_size() as u64
    })
});

pub(super) struct Footer {
    size: u64,
    location: Location,
    pub arrow: ArrowReaderMetadata,
    by_own_ids: Arc<FileField>,
    /// The position of each row group's first row, and then the number of rows.
    pub group_starts: Vec<u64>,
}

impl Footer {
    pub fn of(file: &FileSlice) -> Result<Arc<Self>> {
        let (path, size) = (&file.path, file.file_size);
        let open = || decoding(path, || Self::open(path, size).map(Arc::new));
        FOOTERS.get_or_insert_with(&(path.clone(), size, file.version.clone()), open)
    }

    fn open(path: &str, size: u64) -> Result<Self> {
        let location = Location::parse(path)?;
        let mut decoder = ParquetMetaDataPushDecoder::try_new(size)?
            .with_page_index_policy(PageIndexPolicy::Optional);
        if location.is_remote() {
            let tail = size.saturating_sub(TAIL_BYTES)..size;
            decoder.push_range(tail.clone(), location.read_range(tail)?)?;
        }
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
        let arrow = arrow_view(Arc::new(metadata))?;
        let by_own_ids = Arc::new(FileField::root(arrow.schema(), None));
        Ok(Self { size, location, arrow, by_own_ids, group_starts })
    }

    /// The file's fields, by their own ids if they have any that count, and else by the mapping's.
    pub fn fields(&self, table: &TableContext) -> Result<Arc<FileField>> {
        let mapping = &table.name_mapping;
        match (self.by_own_ids.has_ids(), mapping.is_empty(), table.by_name) {
            (true, _, false) => Ok(self.by_own_ids.clone()),
            (false, true, false) => Err(Error::Unsupported(
                "it has no field ids. Set the table property schema.name-mapping.default".into(),
            )),
            _ => Ok(Arc::new(FileField::root(self.arrow.schema(), Some(mapping)))),
        }
    }

    pub fn is_remote(&self) -> bool {
        self.location.is_remote()
    }

    pub fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<bytes::Bytes>> {
        read_within(&self.location, self.size, ranges)
    }
}

/// INT96 timestamps are read as microseconds, since nanoseconds overflow outside 1677 to 2262.
fn arrow_view(metadata: Arc<ParquetMetaData>) -> Result<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let view = ArrowReaderMetadata::try_new(metadata.clone(), options.clone())?;
    let leaves = view.parquet_schema().columns();
    let mut is_int96 = leaves.iter().map(|leaf| leaf.physical_type() == Physical::INT96);
    if !is_int96.clone().any(|int96| int96) {
        return Ok(view);
    }
    let fields: Vec<_> =
        view.schema().fields().iter().map(|field| in_micros(field, &mut is_int96)).collect();
    Ok(ArrowReaderMetadata::try_new(metadata, options.with_schema(Schema::new(fields).into()))?)
}

fn in_micros(field: &FieldRef, is_int96: &mut impl Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| in_micros(field, is_int96)).collect())
        }
        DataType::List(element) => DataType::List(in_micros(element, is_int96)),
        DataType::Map(entries, sorted) => DataType::Map(in_micros(entries, is_int96), *sorted),
        _ if is_int96.next() == Some(true) => DataType::Timestamp(TimeUnit::Microsecond, None),
        other => other.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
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
