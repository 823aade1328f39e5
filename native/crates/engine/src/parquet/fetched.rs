//! The wanted bytes of a column chunk. They are all fetched at once if memory allows, and otherwise
//! a window at a time, as the reader goes through them.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::{Buf, Bytes};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{ChunkReader, Length};

use super::footer::Footer;
use crate::{Error, Result, memory};

const MIN_WINDOW_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub(super) struct Fetched(Arc<Chunk>);

struct Chunk {
    footer: Arc<Footer>,
    /// They ascend.
    wanted: Vec<Range<u64>>,
    needed_bytes: u64,
    window_bytes: u64,
    /// By their offsets in the file, which ascend.
    pieces: Mutex<Vec<(u64, Bytes)>>,
    /// The `parquet` crate would turn the store's error into text, and so into damage.
    failure: Mutex<Option<Error>>,
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn bytes_in(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end.saturating_sub(range.start)).fold(0, u64::saturating_add)
}

/// The ranges of one chunk, in order.
pub(super) struct Wanted {
    pub ranges: Vec<Range<u64>>,
    /// So many of the first are fetched only if the reader does ask for them.
    pub spare: usize,
}

impl Wanted {
    pub fn needed(&self) -> &[Range<u64>] {
        &self.ranges[self.spare..]
    }
}

impl Fetched {
    /// One for each chunk.
    pub fn all(footer: &Arc<Footer>, chunks: Vec<Wanted>) -> Result<Vec<Self>> {
        let ranges = Vec::from_iter(chunks.iter().flat_map(Wanted::needed).cloned());
        let share = memory::buffer_bytes() as f64 / bytes_in(&ranges).max(1) as f64;
        let mut pieces = if share < 1.0 { Vec::new() } else { footer.read(&ranges)? }.into_iter();
        let of_chunk = |wanted: Wanted| Chunk {
            footer: footer.clone(),
            needed_bytes: bytes_in(wanted.needed()),
            window_bytes: ((bytes_in(wanted.needed()) as f64 * share) as u64).max(MIN_WINDOW_BYTES),
            pieces: Mutex::new(
                wanted.needed().iter().map(|range| range.start).zip(&mut pieces).collect(),
            ),
            wanted: wanted.ranges,
            failure: Mutex::new(None),
        };
        Ok(chunks.into_iter().map(of_chunk).map(Arc::new).map(Self).collect())
    }

    /// Why a window could not be fetched.
    pub fn take_failure(&self) -> Option<Error> {
        locked(&self.0.failure).take()
    }

    /// At least `length` bytes from the offset on.
    fn starting_at(&self, offset: u64, length: usize) -> ParquetResult<Bytes> {
        let mut pieces = locked(&self.0.pieces);
        if let Some(bytes) = find(&pieces, offset, length) {
            return Ok(bytes);
        }
        let outside = || ParquetError::General("a page lies outside its column".into());
        let window = self.0.window(offset, length as u64).ok_or_else(outside)?;
        pieces.clear();
        let fetched = self.0.footer.read(&window).map_err(|failure| {
            *locked(&self.0.failure) = Some(failure);
            outside()
        })?;
        pieces.extend(window.iter().map(|range| range.start).zip(fetched));
        find(&pieces, offset, length).ok_or_else(outside)
    }
}

fn find(pieces: &[(u64, Bytes)], offset: u64, length: usize) -> Option<Bytes> {
    let (start, piece) = pieces[..pieces.partition_point(|&(start, _)| start <= offset)].last()?;
    let skipped = usize::try_from(offset - start).ok()?;
    (skipped.checked_add(length)? <= piece.len()).then(|| piece.slice(skipped..))
}

impl Chunk {
    /// The wanted ranges from the offset on. `None` unless one of them holds that many bytes there.
    fn window(&self, offset: u64, length: u64) -> Option<Vec<Range<u64>>> {
        let first = self.wanted.partition_point(|range| range.start <= offset).checked_sub(1)?;
        self.wanted[first].end.checked_sub(offset.checked_add(length)?)?;
        let mut room = self.window_bytes.max(length);
        let within_room = |range: &Range<u64>| {
            let start = range.start.max(offset);
            let taken = range.end.saturating_sub(start).min(room);
            room -= taken;
            (taken > 0).then_some(start..start + taken)
        };
        Some(self.wanted[first..].iter().map_while(within_room).collect())
    }
}

impl Length for Fetched {
    fn len(&self) -> u64 {
        self.0.needed_bytes
    }
}

impl ChunkReader for Fetched {
    type T = Cursor;

    fn get_read(&self, offset: u64) -> ParquetResult<Cursor> {
        Ok(Cursor { chunk: self.clone(), offset, held: Bytes::new() })
    }

    fn get_bytes(&self, offset: u64, length: usize) -> ParquetResult<Bytes> {
        Ok(self.starting_at(offset, length)?.slice(..length))
    }
}

/// Reads a page's header, whose length is not known before.
pub(super) struct Cursor {
    chunk: Fetched,
    offset: u64,
    held: Bytes,
}

impl Read for Cursor {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.held.is_empty() && !into.is_empty() {
            self.held = self.chunk.starting_at(self.offset, 1).map_err(io::Error::other)?;
            self.offset += self.held.len() as u64;
        }
        (&mut self.held).reader().read(into)
    }
}
