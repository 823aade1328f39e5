//! Gives each written page a checksum, for which the `parquet` crate has no option. The crate
//! buffers a chunk's pages in a store of ours, and the chunk is then appended from that store.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::{Buf, Bytes};
use parquet::column::page_store::{PageKey, PageStore, PageStoreArgs, PageStoreFactory};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use super::runs::varint;

/// In Thrift's compact protocol: the field after the last one, which is an `i32`.
const NEXT_I32: u8 = 0x15;
const FIELD_STEP: u8 = 0x10;
/// The page's type and its two sizes come before `crc`.
const FIELDS_BEFORE_CRC: usize = 3;
const DICTIONARY_HEADER: [u8; 2] = [NEXT_I32, 4];

/// For each column of the row group being written: each page's header, and then its body.
#[derive(Clone, Debug, Default)]
pub(super) struct BufferedPages(Arc<Mutex<Vec<Vec<Bytes>>>>);

impl BufferedPages {
    fn columns(&self) -> MutexGuard<'_, Vec<Vec<Bytes>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The column's pages with their checksums, and `close` with their new places.
    pub fn take(
        &self,
        column: usize,
        mut close: ColumnCloseResult,
    ) -> Result<(Chunk, ColumnCloseResult)> {
        let buffered = std::mem::take(&mut self.columns()[column]);
        let (mut pieces, mut sizes) = (VecDeque::new(), Vec::new());
        let (mut dictionary_size, mut added) = (0, 0);
        for [header, body] in buffered.as_chunks().0 {
            let checked = with_checksum(header, crc32fast::hash(body))
                .ok_or_else(|| ParquetError::General("a page header has an unknown form".into()))?;
            added += (checked.len() - header.len()) as i64;
            let size = checked.len() + body.len();
            // The dictionary is finished last, and stored first.
            if header.starts_with(&DICTIONARY_HEADER) {
                dictionary_size = size as i64;
                pieces.push_front(body.clone());
                pieces.push_front(checked);
            } else {
                sizes.push(size);
                pieces.extend([checked, body.clone()]);
            }
        }
        let mut offset = dictionary_size;
        if let Some(index) = &mut close.offset_index {
            for (location, size) in index.page_locations.iter_mut().zip(sizes) {
                (location.offset, location.compressed_page_size) = (offset, size.try_into()?);
                offset += size as i64;
            }
        }
        let (stored, plain) =
            (close.metadata.compressed_size(), close.metadata.uncompressed_size());
        close.bytes_written += added as u64;
        close.metadata = (close.metadata.into_builder())
            .set_total_compressed_size(stored + added)
            .set_total_uncompressed_size(plain + added)
            .set_dictionary_page_offset((dictionary_size > 0).then_some(0))
            .set_data_page_offset(dictionary_size)
            .build()?;
        Ok((Chunk(pieces), close))
    }
}

fn with_checksum(header: &[u8], checksum: u32) -> Option<Bytes> {
    let mut rest = header;
    for _ in 0..FIELDS_BEFORE_CRC {
        rest = rest.strip_prefix(&[NEXT_I32])?;
        varint(&mut rest)?;
    }
    let mut checked = [&header[..header.len() - rest.len()], &[NEXT_I32]].concat();
    let mut zigzag = (checksum << 1) ^ ((checksum as i32 >> 31) as u32);
    while zigzag >= 0x80 {
        checked.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    // A field's id is stored as the step from the one before it.
    let (next_field, rest) = rest.split_first()?;
    checked.extend([zigzag as u8, next_field.checked_sub(FIELD_STEP)?]);
    checked.extend(rest);
    Some(checked.into())
}

impl PageStoreFactory for BufferedPages {
    fn create(&self, args: &PageStoreArgs<'_>) -> Result<Box<dyn PageStore>> {
        let column = args.column_index();
        let mut columns = self.columns();
        let count = columns.len().max(column + 1);
        columns.resize(count, Vec::new());
        Ok(Box::new(ColumnStore { pages: self.clone(), column }))
    }
}

struct ColumnStore {
    pages: BufferedPages,
    column: usize,
}

impl PageStore for ColumnStore {
    fn put(&mut self, piece: Bytes) -> Result<PageKey> {
        let pieces = &mut self.pages.columns()[self.column];
        pieces.push(piece);
        Ok(PageKey::new(pieces.len() as u64))
    }

    fn take(&mut self, _: PageKey) -> Result<Bytes> {
        Err(ParquetError::General("these pages leave only with their checksums".into()))
    }
}

/// A column chunk in pieces, which are not copied together.
#[derive(Clone)]
pub(super) struct Chunk(VecDeque<Bytes>);

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.0.iter().map(|piece| piece.len() as u64).sum()
    }
}

impl ChunkReader for Chunk {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self> {
        let mut reader = self.clone();
        io::copy(&mut reader.by_ref().take(start), &mut io::sink())?;
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Read for Chunk {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(piece) = self.0.front_mut() {
            if !piece.is_empty() {
                return piece.reader().read(into);
            }
            self.0.pop_front();
        }
        Ok(0)
    }
}
