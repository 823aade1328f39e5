//! A segment where it is stored: its footer, and verified reads of its blocks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::{
    BLOCK_BYTES, FIRST_FORMAT_VERSION, Footer, LATEST_FORMAT_VERSION, MAGIC, SegmentId, Trailer,
    corrupt,
};
use crate::common::cache::{MemoryCache, process_cache};
use crate::storage::{Location, buffer_share, get_or_load};
use crate::{Error, Result};

const BLOCK_CACHE_BYTES: u64 = 256 << 20;
const FOOTER_CACHE_BYTES: u64 = 32 << 20;
const EXPECTED_FOOTERS: usize = 128;
const BLOCKS_PER_READ: usize = 512;
/// A footer grows with its segment. The first read takes a block and such a share of the file, which
/// also holds the small sections that a kind writes last.
const BYTES_PER_TAIL_BYTE: u64 = 1024;
const MAX_TAIL_BYTES: u64 = 4 << 20;

/// The block cache's tier in memory. A block is reached only through its [`SegmentSource`], which
/// a session gets only if it may read the file.
static BLOCKS: LazyLock<&MemoryCache<(SegmentId, usize), Bytes>> = LazyLock::new(|| {
    let expected = BLOCK_CACHE_BYTES as usize / BLOCK_BYTES;
    process_cache(expected, BLOCK_CACHE_BYTES, |((path, _), _), block| {
        (path.len() + block.len()) as u64
    })
});

static OPENED: LazyLock<&MemoryCache<SegmentId, Arc<SegmentSource>>> = LazyLock::new(|| {
    // Parsed JSON takes several times its text.
    process_cache(EXPECTED_FOOTERS, FOOTER_CACHE_BYTES, |(_, size), source| {
        2048 + 4 * (size - source.body_bytes as u64)
    })
});

pub(super) struct SegmentSource {
    pub id: SegmentId,
    location: Location,
    footer: Footer<serde_json::Value>,
    pub body_bytes: usize,
}

/// How many blocks to read at once, where more are wanted.
pub(super) fn blocks_per_read() -> usize {
    (buffer_share() / BLOCK_BYTES).clamp(1, BLOCKS_PER_READ)
}

#[inline]
pub(super) fn blocks_of(bytes: &Range<usize>) -> Range<usize> {
    match bytes.is_empty() {
        true => 0..0,
        false => bytes.start / BLOCK_BYTES..bytes.end.div_ceil(BLOCK_BYTES),
    }
}

impl SegmentSource {
    pub fn open(path: &str, size: u64) -> Result<Arc<Self>> {
        get_or_load(&OPENED, &(path.into(), size), [path], || Self::read(path, size))
    }

    /// Reads the footer even if it is cached.
    pub fn read(path: &str, size: u64) -> Result<Arc<Self>> {
        let location = Location::parse(path)?;
        let too_short = || corrupt("it is too short");
        let trailer_start = size.checked_sub(size_of::<Trailer>() as u64).ok_or_else(too_short)?;
        let tail_start = if location.is_remote() { tail_start(size) } else { trailer_start };
        let tail = location.read_range(tail_start..size)?;
        let in_tail = |start: u64, end: u64| {
            tail.slice((start - tail_start) as usize..(end - tail_start) as usize)
        };

        let trailer = Trailer::decode(&in_tail(trailer_start, size))?;
        let start = trailer_start.checked_sub(trailer.footer_bytes.into()).ok_or_else(too_short)?;
        let bytes = match start >= tail_start {
            true => in_tail(start, trailer_start),
            false => location.read_range(start..trailer_start)?,
        };
        if crc32fast::hash(&bytes) != trailer.footer_checksum {
            return Err(corrupt("its footer does not match its checksum"));
        }
        let footer: Footer<_> =
            serde_json::from_slice(&bytes).map_err(|cause| Error::Corrupt(cause.to_string()))?;
        if footer.block_checksums.len() as u64 != start.div_ceil(BLOCK_BYTES as u64) {
            return Err(corrupt("its footer does not fit its size"));
        }
        let source = Self { id: (path.into(), size), location, footer, body_bytes: start as usize };
        for number in blocks_of(&(tail_start as usize..source.body_bytes)) {
            let Range { start, end } = source.span(number);
            let block = in_tail(start as u64, end as u64);
            // A damaged block matters only to a query that needs it.
            if source.verify(number, &block).is_ok() {
                source.keep(number, &block);
            }
        }
        Ok(Arc::new(source))
    }

    pub fn is_remote(&self) -> bool {
        self.location.is_remote()
    }

    pub fn kind(&self) -> &str {
        self.footer.header["kind"].as_str().unwrap_or_default()
    }

    pub fn header<Header: DeserializeOwned>(&self) -> Result<Header> {
        Header::deserialize(&self.footer.header).map_err(|cause| Error::Corrupt(cause.to_string()))
    }

    pub fn sections(&self) -> &BTreeMap<String, Range<usize>> {
        &self.footer.sections
    }

    /// Where a block lies in the file.
    pub fn span(&self, number: usize) -> Range<usize> {
        number * BLOCK_BYTES..self.body_bytes.min((number + 1) * BLOCK_BYTES)
    }

    pub fn kept(&self, number: usize) -> Option<Bytes> {
        BLOCKS.get(&(self.id.clone(), number))
    }

    /// Copies the block, since a slice would keep its neighbours' buffer alive.
    pub fn keep(&self, number: usize, block: &[u8]) -> Bytes {
        let block = Bytes::copy_from_slice(block);
        BLOCKS.insert((self.id.clone(), number), block.clone());
        block
    }

    /// Threads that need the same block wait for one `load` of it.
    pub fn kept_or(&self, number: usize, load: impl FnOnce() -> Result<Bytes>) -> Result<Bytes> {
        BLOCKS.get_or_insert_with(&(self.id.clone(), number), load)
    }

    /// The blocks of these ascending numbers, from memory or in one round of requests.
    pub fn blocks(&self, numbers: &[usize]) -> Result<Vec<Bytes>> {
        let kept = Vec::from_iter(numbers.iter().map(|&number| self.kept(number)));
        let missing = numbers.iter().zip(&kept).filter(|(_, block)| block.is_none());
        let mut fetched =
            self.fetch(&Vec::from_iter(missing.map(|(&number, _)| number)))?.into_iter();
        Ok(kept.into_iter().filter_map(|block| block.or_else(|| fetched.next())).collect())
    }

    /// The same, past the cache.
    pub fn fetch(&self, numbers: &[usize]) -> Result<Vec<Bytes>> {
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let runs = numbers.chunk_by(|a, b| a + 1 == *b);
        let span = |run: &[usize]| {
            self.span(run[0]).start as u64..self.span(run[run.len() - 1]).end as u64
        };
        let spans = Vec::from_iter(runs.clone().map(span));
        let mut blocks = Vec::with_capacity(numbers.len());
        for (run, mut bytes) in runs.zip(self.location.read_ranges(&spans)?) {
            for &number in run {
                let block = bytes.split_to(self.span(number).len());
                self.verify(number, &block)?;
                blocks.push(block);
            }
        }
        Ok(blocks)
    }

    fn verify(&self, number: usize, block: &[u8]) -> Result<()> {
        match crc32fast::hash(block) == self.footer.block_checksums[number] {
            true => Ok(()),
            false => Err(corrupt("a block does not match its checksum")),
        }
    }
}

/// Where the first read of a remote segment starts. It is the start of a block.
fn tail_start(size: u64) -> u64 {
    let block = BLOCK_BYTES as u64;
    size.saturating_sub(MAX_TAIL_BYTES.min(block + size / BYTES_PER_TAIL_BYTE)) / block * block
}

impl Trailer {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let trailer: Self = bytemuck::pod_read_unaligned(bytes);
        let version = trailer.format_version;
        if trailer.magic != MAGIC {
            return Err(corrupt("it is not an index segment"));
        }
        if !(FIRST_FORMAT_VERSION..=LATEST_FORMAT_VERSION).contains(&version) {
            return Err(Error::Unsupported(format!(
                "its format version {version} needs a newer BenoStream"
            )));
        }
        Ok(trailer)
    }
}
