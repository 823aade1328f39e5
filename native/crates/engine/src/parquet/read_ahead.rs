//! Fetches the pages of several row groups in one round of requests.

use super::chunks::Chunks;
use super::footer::catching;
use super::{Batches, GroupRows};
use crate::messages::{Column, ScanMetrics};
use crate::storage::{MAX_CONCURRENT, concurrently};
use crate::{Result, memory};

const MAX_BYTES: u64 = 256 << 20;
/// About what a column's reader holds besides its pages.
const READER_BYTES: u64 = 128 << 10;

/// Opens the first of the groups, and as many remote ones after it as a task's buffer has room for.
pub(crate) fn read_ahead<'a>(
    groups: impl IntoIterator<Item = &'a GroupRows>,
    columns: &[Column],
    metrics: &mut ScanMetrics,
) -> Result<Vec<Batches>> {
    let mut groups = groups.into_iter().take(MAX_CONCURRENT).peekable();
    let mut taken = Vec::from_iter(groups.next());
    if groups.peek().is_none_or(|next| !next.file.footer.is_remote()) {
        return taken.into_iter().map(|rows| rows.read(columns, metrics)).collect();
    }
    let room = MAX_BYTES.min(memory::buffer_bytes() as u64);
    let mut bytes = held_bytes(taken[0], columns);
    taken.extend(groups.take_while(|rows| {
        bytes = bytes.saturating_add(held_bytes(rows, columns));
        bytes <= room
    }));
    open_together(&Vec::from_iter(taken.into_iter().map(|rows| (rows, columns))), metrics)
}

/// Opens each group for two sets of columns in one round, unless they are local or too large.
pub(crate) fn read_both(
    groups: &[GroupRows],
    columns: [&[Column]; 2],
    metrics: &mut ScanMetrics,
) -> Result<Option<[Vec<Batches>; 2]>> {
    let reads = Vec::from_iter(
        columns.into_iter().flat_map(|columns| groups.iter().map(move |rows| (rows, columns))),
    );
    let bytes = || {
        reads.iter().map(|(rows, columns)| held_bytes(rows, columns)).fold(0, u64::saturating_add)
    };
    if reads.len() > MAX_CONCURRENT
        || !groups.iter().any(|rows| rows.file.footer.is_remote())
        || bytes() > MAX_BYTES.min(memory::buffer_bytes() as u64)
    {
        return Ok(None);
    }
    let mut first = open_together(&reads, metrics)?;
    let second = first.split_off(groups.len());
    Ok(Some([first, second]))
}

fn open_together(
    reads: &[(&GroupRows, &[Column])],
    metrics: &mut ScanMetrics,
) -> Result<Vec<Batches>> {
    let opened = concurrently(reads, |(rows, columns)| {
        let mut own = ScanMetrics::default();
        let mut batches = rows.read(columns, &mut own)?;
        batches.fetch()?;
        Result::Ok((batches, own.bytes_read))
    });
    let counted = |(batches, bytes)| {
        metrics.bytes_read += bytes;
        batches
    };
    Ok(opened.into_iter().collect::<Result<Vec<_>>>()?.into_iter().map(counted).collect())
}

/// A damaged footer counts as too much, and is reported when its group is read alone.
fn held_bytes(rows: &GroupRows, columns: &[Column]) -> u64 {
    let (leaves, footer) = (rows.file.root.leaves_of(columns), rows.file.footer.clone());
    let pages = catching(|| Ok(Chunks::wanted_bytes(footer, rows.group, &leaves, &rows.mask)));
    pages.unwrap_or(u64::MAX).saturating_add(leaves.len() as u64 * READER_BYTES)
}
