//! Writes a segment.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use serde::Serialize;

use super::{BLOCK_BYTES, FIRST_FORMAT_VERSION, Footer, MAGIC, SECTION_ALIGNMENT, Trailer};
use crate::storage::{Location, Upload};
use crate::{Error, Result};

pub(crate) struct SegmentWriter {
    upload: Upload,
    sections: BTreeMap<String, Range<usize>>,
    block_checksums: Vec<u32>,
    length: usize,
}

impl SegmentWriter {
    pub fn create(path: &str) -> Result<Self> {
        let upload = Location::parse(path)?.upload()?;
        Ok(Self { upload, sections: BTreeMap::new(), block_checksums: Vec::new(), length: 0 })
    }

    /// Starts a section, or extends the last one, and returns its length in bytes.
    pub fn section<T: bytemuck::Pod>(&mut self, name: &str, values: &[T]) -> Result<usize> {
        let aligned = self.length.next_multiple_of(SECTION_ALIGNMENT);
        let start = self.sections.get(name).map_or(aligned, |section| section.start);
        self.append(&[0; SECTION_ALIGNMENT][..start.saturating_sub(self.length)])?;
        self.append(bytemuck::cast_slice(values))?;
        self.sections.insert(name.to_owned(), start..self.length);
        Ok(self.length - start)
    }

    fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.upload.write_all(bytes)?;
        while !bytes.is_empty() {
            let used = self.length % BLOCK_BYTES;
            let (piece, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - used));
            let so_far = if used == 0 { None } else { self.block_checksums.pop() };
            let mut hasher = crc32fast::Hasher::new_with_initial(so_far.unwrap_or(0));
            hasher.update(piece);
            self.block_checksums.push(hasher.finalize());
            self.length += piece.len();
            bytes = rest;
        }
        Ok(())
    }

    /// Publishes the segment and returns its size.
    pub fn finish(self, header: impl Serialize) -> Result<u64> {
        self.finish_as(FIRST_FORMAT_VERSION, header)
    }

    /// The same, for a segment that readers of earlier format versions would misread.
    pub fn finish_as(mut self, format_version: u32, header: impl Serialize) -> Result<u64> {
        let footer =
            Footer { header, sections: self.sections, block_checksums: self.block_checksums };
        let footer =
            serde_json::to_vec(&footer).map_err(|cause| Error::Internal(cause.to_string()))?;
        let trailer = Trailer {
            footer_bytes: footer.len() as u32,
            footer_checksum: crc32fast::hash(&footer),
            format_version,
            magic: MAGIC,
        };
        self.upload.write_all(&footer)?;
        self.upload.write_all(bytemuck::bytes_of(&trailer))?;
        self.upload.finish()
    }
}
