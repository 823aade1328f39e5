//! Reads parts of a segment through the block cache's tier in memory, which needs no local folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::source::{SegmentSource, blocks_of, blocks_per_read};
use super::{BLOCK_BYTES, SegmentFile, cache, corrupt, misfit, place_of};
use crate::messages::SegmentCache;
use crate::{Monitor, Result};

pub(crate) struct SegmentBlocks<'a> {
    source: Arc<SegmentSource>,
    /// Where the blocks of a remote segment outlast their eviction from memory.
    disk: Option<&'a SegmentCache>,
}

impl<'a> SegmentBlocks<'a> {
    pub fn open(path: &str, size: u64, disk: Option<&'a SegmentCache>) -> Result<Self> {
        let source = SegmentSource::open(path, size)?;
        Ok(Self { disk: disk.filter(|_| source.is_remote()), source })
    }

    pub fn is_remote(&self) -> bool {
        self.source.is_remote()
    }

    pub fn kind(&self) -> &str {
        self.source.kind()
    }

    pub fn header<Header: DeserializeOwned>(&self) -> Result<Header> {
        self.source.header()
    }

    pub fn section(&self, name: &str) -> Result<Section<'_>> {
        let bytes = place_of::<u8>(self.source.sections(), name, self.source.body_bytes)?;
        Ok(Section { segment: self, bytes })
    }

    /// All of a section, in one round of requests.
    pub fn read<T: bytemuck::Pod>(&self, name: &str) -> Result<Vec<T>> {
        let section = self.section(name)?;
        if !section.len().is_multiple_of(size_of::<T>()) {
            return Err(misfit());
        }
        Ok(bytemuck::pod_collect_to_vec(
            &section.read_ranges(std::slice::from_ref(&(0..section.len())))?[0],
        ))
    }

    /// Fetches these ranges of the file in one round of requests, or as much of them as that takes.
    pub fn prefetch(&self, ranges: impl IntoIterator<Item = Range<usize>>) -> Result<()> {
        let blocks = ranges.into_iter().flat_map(|range| blocks_of(&range));
        let missing =
            BTreeSet::from_iter(blocks.filter(|&number| self.source.kept(number).is_none()));
        self.load(&Vec::from_iter(missing.into_iter().take(blocks_per_read())), |number, block| {
            self.source.keep(number, block);
        })
    }

    fn block(&self, number: usize) -> Result<Bytes> {
        self.source.kept_or(number, || match self.copy_with(&[number]) {
            Some(copy) => Ok(Bytes::copy_from_slice(copy.bytes(self.source.span(number))?)),
            None => Ok(self.source.fetch(&[number])?.remove(0)),
        })
    }

    /// Fetches those that are not cached in one round of requests.
    fn blocks(&self, numbers: BTreeSet<usize>) -> Result<BTreeMap<usize, Bytes>> {
        let cached = |&number: &usize| Some((number, self.source.kept(number)?));
        let mut blocks: BTreeMap<_, _> = numbers.iter().filter_map(cached).collect();
        let missing =
            Vec::from_iter(numbers.into_iter().filter(|number| !blocks.contains_key(number)));
        self.load(&missing, |number, block| {
            blocks.insert(number, self.source.keep(number, block));
        })?;
        Ok(blocks)
    }

    fn load(&self, numbers: &[usize], mut take: impl FnMut(usize, &[u8])) -> Result<()> {
        match self.copy_with(numbers) {
            Some(copy) => {
                for &number in numbers {
                    take(number, copy.bytes(self.source.span(number))?);
                }
            }
            None => {
                for (&number, block) in numbers.iter().zip(self.source.fetch(numbers)?) {
                    take(number, &block);
                }
            }
        }
        Ok(())
    }

    /// The copy on disk, with these blocks in it. A lookup does without one if the disk fails it.
    fn copy_with(&self, numbers: &[usize]) -> Option<Arc<SegmentFile>> {
        let (disk, (path, size)) = (self.disk.filter(|_| !numbers.is_empty())?, &self.source.id);
        let create = || Ok((SegmentFile::create(self.source.clone(), &disk.folder)?, 0));
        // This session has the source, so it may read the file.
        let copy = cache::cached(path, *size, [], disk, create).ok()?;
        copy.fetch(numbers.iter().map(|&number| self.source.span(number))).ok()?;
        Some(Arc::clone(&*copy))
    }
}

pub(crate) struct Section<'a> {
    segment: &'a SegmentBlocks<'a>,
    bytes: Range<usize>,
}

impl Section<'_> {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Where it lies in the file.
    pub fn place(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// For a few bytes, since each block is a request of its own.
    pub fn read(&self, part: Range<usize>) -> Result<Bytes> {
        assemble(self.in_file(&part)?, |number| self.segment.block(number))
    }

    /// Fetches all the parts at once, since round trips set the latency of an object store.
    pub fn read_ranges(&self, parts: &[Range<usize>]) -> Result<Vec<Bytes>> {
        let parts: Vec<_> = parts.iter().map(|part| self.in_file(part)).collect::<Result<_>>()?;
        let numbers = parts.iter().flat_map(blocks_of);
        let blocks = self.segment.blocks(numbers.collect())?;
        parts.into_iter().map(|part| assemble(part, |number| Ok(blocks[&number].clone()))).collect()
    }

    /// One round of requests, for bytes that are needed once.
    pub fn read_past_cache(&self, part: Range<usize>) -> Result<Bytes> {
        let range = self.in_file(&part)?;
        let numbers = blocks_of(&range);
        let blocks = self.segment.source.fetch(&Vec::from_iter(numbers.clone()))?;
        assemble(range, |number| Ok(blocks[number - numbers.start].clone()))
    }

    /// Reads past the cache, which a section that is needed once would only empty.
    pub fn read_whole<T: bytemuck::Pod>(&self, monitor: &mut dyn Monitor) -> Result<Vec<T>> {
        if !self.len().is_multiple_of(size_of::<T>()) {
            return Err(misfit());
        }
        let mut values = vec![T::zeroed(); self.len() / size_of::<T>()];
        let Range { start, end } = self.bytes;
        for numbers in Vec::from_iter(blocks_of(&self.bytes)).chunks(blocks_per_read()) {
            monitor.advance(0)?;
            for (&number, block) in numbers.iter().zip(self.segment.source.fetch(numbers)?) {
                let first = number * BLOCK_BYTES;
                let (from, to) = (first.max(start), end.min(first + block.len()));
                bytemuck::cast_slice_mut(&mut values)[from - start..to - start]
                    .copy_from_slice(&block[from - first..to - first]);
            }
        }
        Ok(values)
    }

    /// Some elements of a section of `u32`s.
    pub fn numbers(&self, part: Range<usize>) -> Result<Vec<u32>> {
        let bytes = self.read(4 * part.start..4 * part.end)?;
        Ok(bytes.as_chunks().0.iter().map(|&number| u32::from_le_bytes(number)).collect())
    }

    /// Item `number`, where the section `starts` has each item's offset as a `u32`, and then the end.
    pub fn item(&self, starts: &Section<'_>, number: usize) -> Result<Bytes> {
        let [start, end]: [u32; 2] =
            bytemuck::pod_read_unaligned(&starts.read(4 * number..4 * number + 8)?);
        self.read(start as usize..end as usize)
    }

    /// The same for consecutive items, which are fetched at once.
    pub fn items(&self, starts: &Section<'_>, numbers: Range<usize>) -> Result<Vec<Bytes>> {
        let starts = starts.numbers(numbers.start..numbers.end + 1)?;
        let parts = starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        self.read_ranges(&parts.collect::<Vec<_>>())
    }

    pub fn in_file(&self, part: &Range<usize>) -> Result<Range<usize>> {
        if part.start > part.end || part.end > self.len() {
            return Err(corrupt("it points outside a section"));
        }
        Ok(self.bytes.start + part.start..self.bytes.start + part.end)
    }
}

/// Puts a range of the file together from its blocks.
fn assemble(range: Range<usize>, block: impl Fn(usize) -> Result<Bytes>) -> Result<Bytes> {
    let (mut at, mut pieces) = (range.start, Vec::new());
    while at < range.end {
        let (block, offset) = (block(at / BLOCK_BYTES)?, at % BLOCK_BYTES);
        let length = (range.end - at).min(block.len() - offset);
        pieces.push(block.slice(offset..offset + length));
        at += length;
    }
    Ok(if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() })
}
