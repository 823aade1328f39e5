//! Writes a run again without some of its rows. No vector is read, and no code changes.

use arrow_buffer::BooleanBuffer;
use roaring::RoaringBitmap;

use super::head::{Header, Unlisted, WrittenLists};
use super::list_file::{ListWriter, PieceEntry};
use super::model::{Model, PartHeader};
use crate::messages::{RunFile, SegmentSearch};
use crate::segment::{RowMap, SegmentBlocks, SegmentWriter, misfit, other_segment};
use crate::{Error, Monitor, Result};

const BYTES_TOGETHER: usize = 16 << 20;
/// A centroid gives a dropped row away if every other row is so many times as far from it.
const REVEALING_RATIO: f32 = 4.0;

struct Trim {
    head: SegmentBlocks<'static>,
    header: Header,
    /// The ordinals that stay. Each one's rank among them is its new ordinal.
    kept: Vec<(u64, u32)>,
}

pub(super) fn trim_list_file(
    mut writer: SegmentWriter,
    source: &SegmentSearch,
    number: usize,
    monitor: &mut dyn Monitor,
) -> Result<u64> {
    let trim = Trim::of(source)?;
    let file = trim.header.list_files.get(number).ok_or_else(other_segment)?.beside(&source.path);
    trim.copy_lists(&file.open()?, &mut writer, monitor)?;
    writer.finish(PartHeader { format: trim.header.format })
}

pub(super) fn finish(
    mut writer: SegmentWriter,
    source: &SegmentSearch,
    list_files: &[RunFile],
    monitor: &mut dyn Monitor,
) -> Result<u64> {
    let trim = Trim::of(source)?;
    let lists = match list_files {
        _ if list_files.len() != trim.header.list_files.len() => return Err(other_segment()),
        [] => WrittenLists::in_head(trim.copy_lists(&trim.head, &mut writer, monitor)?),
        files => WrittenLists::in_files(files)?,
    };
    let renumbered =
        |rows: RoaringBitmap| rows.iter().filter_map(|row| trim.renumbered(row)).collect();
    let Unlisted { outliers, unusable } = Unlisted::read(&trim.head)?;
    let unlisted = Unlisted { outliers: renumbered(outliers), unusable: renumbered(unusable) };
    lists.finish(writer, &Model::read(&trim.head, monitor)?, unlisted, trim.header.curves)
}

impl Trim {
    fn of(source: &SegmentSearch) -> Result<Self> {
        let map = RowMap::open_to_drop_rows(source)?;
        let head = SegmentBlocks::open(&source.path, source.size_bytes, None)?;
        let header: Header = head.header()?;
        if !map.fits(header.rows) {
            return Err(other_segment());
        }
        let all = || BooleanBuffer::new_set(header.rows as usize);
        let (mask, mut before) = (map.mask(header.rows, |_| Ok(None))?.unwrap_or_else(all), 0);
        let ranked = |word: u64| {
            before += word.count_ones();
            (word, before - word.count_ones())
        };
        Ok(Self { kept: mask.bit_chunks().iter_padded().map(ranked).collect(), head, header })
    }

    fn renumbered(&self, ordinal: u32) -> Option<u32> {
        let (&(word, before), bit) = (self.kept.get(ordinal as usize / 64)?, 1 << (ordinal % 64));
        (word & bit != 0).then(|| before + (word & (bit - 1)).count_ones())
    }

    fn copy_lists(
        &self,
        file: &SegmentBlocks<'_>,
        writer: &mut SegmentWriter,
        monitor: &mut dyn Monitor,
    ) -> Result<Vec<PieceEntry>> {
        let (shape, section) = (self.header.format.shape()?, file.section("lists")?);
        let mut writer = ListWriter::new(writer, &self.header.format)?;
        let (mut window, mut held) = (0..0, Vec::<u64>::new());
        for pieces in file.read::<PieceEntry>("pieces")?.chunk_by(|a, b| a.list == b.list) {
            // Of the dropped rows and of the others, the least distance from the centroid.
            let mut nearest = [f32::INFINITY; 2];
            for entry in pieces {
                let rows = entry.rows as usize;
                let place = entry.place_of(0..shape.piece_bytes(rows));
                if place.start < window.start || place.end > window.end {
                    monitor.advance(0)?;
                    window =
                        place.start..place.end.max(section.len().min(place.start + BYTES_TOGETHER));
                    held = bytemuck::pod_collect_to_vec(&section.read_past_cache(window.clone())?);
                }
                let bytes = &bytemuck::cast_slice(&held)[place.start - window.start..];
                let (codes, mut entries) =
                    (shape.codes.piece(bytes, rows).ok_or_else(misfit)?, Vec::new());
                let keys = bytes[shape.keys_in_piece(rows)].as_chunks::<8>().0;
                for (row, &old) in codes.ordinals.iter().enumerate() {
                    let (start, ordinal) = (entries.len(), self.renumbered(old));
                    codes.unpack(row, ordinal.unwrap_or_default(), &mut entries);
                    let own = &mut nearest[usize::from(ordinal.is_some())];
                    *own = own.min(shape.codes.residual_length(&entries[start..]));
                    (0..shape.included)
                        .for_each(|column| entries.extend(keys[column * rows + row]));
                    entries.extend(&bytes[shape.vector_in_piece(rows, row)]);
                    if ordinal.is_none() {
                        entries.truncate(start);
                    }
                }
                writer.add(entry.list, &entries)?;
            }
            if nearest[0] * REVEALING_RATIO < nearest[1] {
                return Err(Error::Unsupported(
                    "a centroid stands for rows that are dropped".into(),
                ));
            }
        }
        writer.finish()
    }
}
