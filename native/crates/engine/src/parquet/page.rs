//! The parts of a decompressed data page.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::runs::{Run, for_each_run};

/// A column that cannot repeat, or be null, has no levels of that kind.
pub(super) struct Sections<'a> {
    pub repetitions: &'a [u8],
    pub definitions: &'a [u8],
    pub values: &'a [u8],
}

impl<'a> Sections<'a> {
    /// `None` for a dictionary, for levels in the deprecated encoding, and for damage.
    pub fn of(page: &'a Page, column: &ColumnDescriptor) -> Option<Self> {
        fn prefixed(bytes: &[u8], max_level: i16, encoding: Encoding) -> Option<(&[u8], &[u8])> {
            if max_level == 0 {
                return Some((&[], bytes));
            }
            let (&length, rest) =
                bytes.split_first_chunk().filter(|_| encoding == Encoding::RLE)?;
            rest.split_at_checked(u32::from_le_bytes(length) as usize)
        }
        let (repetitions, (definitions, values)) = match page {
            Page::DataPage { buf, def_level_encoding, rep_level_encoding, .. } => {
                let (repetitions, rest) =
                    prefixed(buf, column.max_rep_level(), *rep_level_encoding)?;
                (repetitions, prefixed(rest, column.max_def_level(), *def_level_encoding)?)
            }
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                let (repetitions, rest) = buf.split_at_checked(*rep_levels_byte_len as usize)?;
                (repetitions, rest.split_at_checked(*def_levels_byte_len as usize)?)
            }
            Page::DictionaryPage { .. } => return None,
        };
        Some(Self { repetitions, definitions, values })
    }

    /// The most values that one row has, of the page's `count`.
    pub fn longest_row(&self, column: &ColumnDescriptor, count: usize) -> Option<usize> {
        let (mut longest, mut current) = (0, 0);
        let mut add = |level: u32, count: usize| {
            current = if level == 0 { 1 } else { current + count };
            longest = longest.max(current);
        };
        for_each_run(self.repetitions, repetition_width(column), count, |run| {
            match run {
                Run::Repeated { value, count } => add(value, count),
                Run::Packed(packed) => packed.values().for_each(|level| add(level, 1)),
            }
            Some(())
        })?;
        Some(longest)
    }
}

fn repetition_width(column: &ColumnDescriptor) -> usize {
    (i16::BITS - column.max_rep_level().leading_zeros()) as usize
}

/// False if the page's runs of repetition levels end before its values do.
pub(super) fn has_all_repetitions(page: &Page, column: &ColumnDescriptor) -> bool {
    let (width, count) = (repetition_width(column), page.num_values() as usize);
    width == 0
        || Sections::of(page, column).is_none_or(|sections| {
            for_each_run(sections.repetitions, width, count, |_| Some(())).is_some()
        })
}
