//! `DELTA_BINARY_PACKED` for 32-bit integers. DuckDB takes their differences in 64 bits, and so
//! packs up to 33, which the `parquet` crate refuses. The low 32 bits give the same sums.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::page::Sections;
use super::runs::{varint, word_at};

/// A damaged header can claim any number of values, and must not make us allocate them.
const MAX_PAGE_VALUES: usize = 1 << 26;

/// Turns the page into one of plain values. `None` leaves it, and its damage, to the crate.
pub(super) fn make_plain(page: &mut Page, column: &ColumnDescriptor) -> Option<()> {
    let encoded = Sections::of(page, column)?.values;
    let mut plain = page.buffer()[..page.buffer().len() - encoded.len()].to_vec();
    for_each_value(encoded, page.num_values() as usize, |value| plain.extend(value.to_le_bytes()))?;
    if let Page::DataPage { buf, encoding, .. } | Page::DataPageV2 { buf, encoding, .. } = page {
        (*buf, *encoding) = (plain.into(), Encoding::PLAIN);
    }
    Some(())
}

/// `None` if the bytes are damaged, or claim more than `max_count` values.
pub(super) fn for_each_value(
    mut bytes: &[u8],
    max_count: usize,
    mut visit: impl FnMut(u32),
) -> Option<()> {
    let mut size = || usize::try_from(varint(&mut bytes)?).ok();
    let (block, miniblocks, count) = (size()?, size()?, size()?);
    let per_miniblock = block.checked_div(miniblocks).filter(|&values| values > 0)?;
    if count > max_count.min(MAX_PAGE_VALUES) {
        return None;
    }
    let mut value = zigzag(&mut bytes)?;
    let Some(mut left) = count.checked_sub(1) else { return Some(()) };
    visit(value);
    while left > 0 {
        let min_delta = zigzag(&mut bytes)?;
        for &width in bytes.split_off(..miniblocks)? {
            let (width, taken) = (usize::from(width), left.min(per_miniblock));
            let packed = bytes;
            bytes = bytes.get((taken * width).div_ceil(8)..)?;
            let mask = (1 << width.min(32)) - 1;
            for at in 0..taken {
                let delta = (word_at(packed, at * width) & mask) as u32;
                value = value.wrapping_add(min_delta).wrapping_add(delta);
                visit(value);
            }
            left -= taken;
        }
    }
    Some(())
}

fn zigzag(bytes: &mut &[u8]) -> Option<u32> {
    varint(bytes).map(|coded| ((coded >> 1) ^ (coded & 1).wrapping_neg()) as u32)
}
