//! A fast way through a column of vectors. The general reader expands two levels for each element,
//! which takes longer than measuring the vectors; this one reads them as runs.
//!
//! It takes only pages of full lists of floats. At any other page it stops, and leaves the rest of
//! the rows, and the report of any damage, to the general reader.

use std::collections::VecDeque;
use std::io::Empty;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, Float32Array, ListArray};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use arrow_schema::{DataType, FieldRef};
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::PageReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::page::Sections;
use super::runs::{Run, for_each_run};
use super::{DataFile, GroupRows};
use crate::messages::Column;
use crate::{Result, memory};

/// Local pages are read a few at a time, so that they stay in the CPU cache.
const LOCAL_READ_BYTES: u64 = 256 << 10;
const MAX_PAGE_VALUES: usize = 1 << 24;

pub(super) struct FloatLists {
    file: Arc<DataFile>,
    mask: BooleanBuffer,
    element: FieldRef,
    column: ColumnDescPtr,
    reader: SerializedPageReader<NextPage>,
    next_page: Arc<NextPage>,
    pages: VecDeque<PagePlan>,
    fetched: VecDeque<Bytes>,
    dictionary: Vec<f32>,
}

struct PagePlan {
    bytes: Range<u64>,
    /// Empty for the dictionary.
    rows: Range<usize>,
    is_wanted: bool,
}

/// Lends the page reader the one page that it asks for next.
#[derive(Default)]
struct NextPage(Mutex<Bytes>);

/// The rows of a batch so far.
struct Lists {
    values: Vec<f32>,
    offsets: Vec<i32>,
}

impl FloatLists {
    /// `None` unless the column is a list of floats, and the file has the places of its pages.
    pub fn open(rows: &GroupRows, column: &Column) -> Option<Self> {
        let (file, stored) = (&rows.file, rows.file.root.child(column.id)?);
        let (DataType::List(element), DataType::List(own)) =
            (column.kind.layout(), &stored.data_type)
        else {
            return None;
        };
        if element.data_type() != &DataType::Float32 || own.data_type() != &DataType::Float32 {
            return None;
        }
        let chunk = file.metadata().row_group(rows.group).column(stored.leaves.start);
        let index = file.metadata().page_index_for_row_group(rows.group);
        let places = index.page_locations(stored.leaves.start)?;
        let (start, first) = (
            chunk.byte_range().0,
            places.first().filter(|first| first.first_row_index == 0)?.offset as u64,
        );
        let first_plain =
            places.get(file.footer.dictionary_coded_pages(rows.group, stored.leaves.start));
        let is_wanted = first_plain.is_none_or(|plain| {
            rows.mask.set_indices().next() < Some(plain.first_row_index as usize)
        });
        let dictionary = PagePlan { bytes: start..first, rows: 0..0, is_wanted };
        let mut pages: VecDeque<_> = (start != first).then_some(dictionary).into_iter().collect();
        // The reader finds the dictionary by the first page, and needs no other that is not wanted.
        let (mut chosen, mut at) = (Vec::new(), 0);
        loop {
            let (place, count) = (&places[at], rows.mask.len());
            let end = places.get(at + 1).map_or(count, |next| next.first_row_index as usize);
            let own = Some(place.first_row_index as usize..end)
                .filter(|own| !own.is_empty() && end <= count)?;
            let bytes = place.offset as u64
                ..(place.offset as u64).checked_add(place.compressed_page_size.try_into().ok()?)?;
            let is_wanted = at > 0 || rows.mask.slice(0, end).count_set_bits() > 0;
            pages.push_back(PagePlan { bytes, rows: own, is_wanted });
            chosen.push(place.clone());
            let Some(skipped) = rows.mask.slice(end, count - end).set_indices().next() else {
                break;
            };
            let row = end + skipped;
            let later = places
                .get(at + 1..)?
                .partition_point(|place| place.first_row_index as usize <= row);
            at += Some(later).filter(|&later| later > 0)?;
            if !(end..=row).contains(&(places[at].first_row_index as usize)) {
                return None;
            }
        }
        let next_page = Arc::new(NextPage::default());
        let reader =
            SerializedPageReader::new(next_page.clone(), chunk, rows.mask.len(), Some(chosen));
        Some(Self {
            file: file.clone(),
            mask: rows.mask.clone(),
            element,
            column: chunk.column_descr_ptr(),
            reader: reader.ok()?,
            next_page,
            pages,
            fetched: VecDeque::new(),
            dictionary: Vec::new(),
        })
    }

    pub fn stored_bytes(&self) -> u64 {
        self.wanted()
            .map(|bytes| bytes.end.saturating_sub(bytes.start))
            .fold(0, u64::saturating_add)
    }

    fn wanted(&self) -> impl Iterator<Item = &Range<u64>> {
        self.pages.iter().filter(|page| page.is_wanted).map(|page| &page.bytes)
    }

    /// The next rows, of about so many bytes. `None` once it can go no further.
    pub fn next(&mut self, bytes: usize) -> Result<Option<ArrayRef>> {
        let mut lists = Lists { values: Vec::new(), offsets: vec![0] };
        while size_of_val(&lists.values[..]) < bytes && !self.pages.is_empty() {
            if self.pages[0].is_wanted && self.fetched.is_empty() {
                self.fetch()?;
            }
            if self.advance(&mut lists).is_none() {
                self.pages.clear();
            }
        }
        let Lists { mut values, offsets } = lists;
        if offsets.len() == 1 {
            return Ok(None);
        }
        values.truncate(offsets[offsets.len() - 1] as usize);
        let (offsets, values) = (OffsetBuffer::new(offsets.into()), Float32Array::from(values));
        Ok(Some(Arc::new(ListArray::try_new(
            self.element.clone(),
            offsets,
            Arc::new(values),
            None,
        )?)))
    }

    /// Reads the next of the wanted pages, when none is held.
    pub fn fetch(&mut self) -> Result<()> {
        let is_remote = self.file.footer.is_remote();
        let mut room = if is_remote { memory::buffer_bytes() as u64 } else { LOCAL_READ_BYTES };
        let fits = |bytes: &&Range<u64>| {
            let had_room = room > 0;
            room = room.saturating_sub(bytes.end.saturating_sub(bytes.start));
            had_room
        };
        let ranges: Vec<_> = self.wanted().take_while(fits).cloned().collect();
        self.fetched = self.file.footer.read(&ranges)?.into();
        Ok(())
    }

    /// Adds the next page's wanted rows: all of them, or none.
    fn advance(&mut self, lists: &mut Lists) -> Option<()> {
        let plan = self.pages.pop_front()?;
        if !plan.is_wanted {
            return self.reader.skip_next_page().ok();
        }
        *self.next_page.0.lock().ok()? = self.fetched.pop_front()?;
        let page = self.reader.get_next_page().ok()??;
        if plan.rows.is_empty() {
            let is_plain = matches!(page.encoding(), Encoding::PLAIN | Encoding::PLAIN_DICTIONARY);
            let (count, bytes) = (page.num_values() as usize, page.buffer());
            return append_plain(bytes, count, &mut self.dictionary)
                .filter(|()| is_plain && page.is_dictionary_page());
        }
        let count = Some(page.num_values() as usize).filter(|&count| count <= MAX_PAGE_VALUES)?;
        let Sections { repetitions, definitions, values } = Sections::of(&page, &self.column)?;
        self.check_full(definitions, count)?;
        let ends = row_ends(repetitions, count).filter(|ends| ends.len() == plan.rows.len() + 1)?;
        let wanted = self.mask.slice(plan.rows.start, plan.rows.len());
        if page.encoding() == Encoding::PLAIN {
            let values = values.as_chunks::<4>().0.get(..count)?;
            for (start, end) in wanted.set_slices() {
                let offset_of = |end: &usize| (lists.values.len() + end - ends[start]) as i32;
                lists.offsets.extend(ends[start + 1..=end].iter().map(offset_of));
                let own = &values[ends[start]..ends[end]];
                lists.values.extend(own.iter().map(|&value| f32::from_le_bytes(value)));
            }
            return Some(());
        }
        if !matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY) {
            return None;
        }
        let first = lists.values.len();
        self.append_coded(values, count, &mut lists.values)?;
        let mut kept = first;
        for row in wanted.set_indices() {
            let own = first + ends[row]..first + ends[row + 1];
            if own.start != kept {
                lists.values.copy_within(own.clone(), kept);
            }
            kept += own.len();
            lists.offsets.push(kept as i32);
        }
        lists.values.truncate(kept);
        Some(())
    }

    /// A lower level stands for a null or an empty list.
    fn check_full(&self, definitions: &[u8], count: usize) -> Option<()> {
        let max_level = self.column.max_def_level() as u32;
        for_each_run(definitions, (u32::BITS - max_level.leading_zeros()) as usize, count, |run| {
            match run {
                Run::Repeated { value, .. } => value == max_level,
                Run::Packed(packed) => packed.values().all(|value| value == max_level),
            }
            .then_some(())
        })
    }

    fn append_coded(&self, bytes: &[u8], count: usize, values: &mut Vec<f32>) -> Option<()> {
        let (&width, bytes) = bytes.split_first()?;
        let (dictionary, mut is_known) = (&self.dictionary[..], true);
        let mut decode = |code: u32| {
            dictionary.get(code as usize).copied().unwrap_or_else(|| {
                is_known = false;
                0.0
            })
        };
        values.reserve(count);
        for_each_run(bytes, width.into(), count, |run| {
            match run {
                Run::Repeated { value, count } => {
                    values.resize(values.len() + count, decode(value))
                }
                Run::Packed(packed) if width == 8 => values
                    .extend(packed.bytes[..packed.count].iter().map(|&code| decode(code.into()))),
                Run::Packed(packed) => values.extend(packed.values().map(&mut decode)),
            }
            Some(())
        })?;
        is_known.then_some(())
    }
}

/// Where each row starts among the page's values, and then where the last one ends.
fn row_ends(repetitions: &[u8], count: usize) -> Option<Vec<usize>> {
    let (mut ends, mut at) = (Vec::new(), 0);
    for_each_run(repetitions, 1, count, |run| {
        at += match run {
            Run::Repeated { value, count } => {
                ends.extend(if value == 0 { at..at + count } else { 0..0 });
                count
            }
            Run::Packed(packed) => {
                ends.extend(
                    (at..).zip(packed.values()).filter(|level| level.1 == 0).map(|level| level.0),
                );
                packed.count
            }
        };
        Some(())
    })?;
    ends.push(count);
    (ends[0] == 0).then_some(ends)
}

fn append_plain(bytes: &[u8], count: usize, values: &mut Vec<f32>) -> Option<()> {
    values.extend(bytes.as_chunks().0.get(..count)?.iter().map(|&value| f32::from_le_bytes(value)));
    Some(())
}

impl Length for NextPage {
    fn len(&self) -> u64 {
        u64::MAX
    }
}

impl ChunkReader for NextPage {
    type T = Empty;

    fn get_read(&self, _: u64) -> parquet::errors::Result<Empty> {
        Ok(std::io::empty())
    }

    fn get_bytes(&self, _: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let page = self.0.lock().ok().map(|mut page| std::mem::take(&mut *page));
        page.filter(|page| page.len() == length)
            .ok_or_else(|| ParquetError::General("another page was expected".into()))
    }
}
