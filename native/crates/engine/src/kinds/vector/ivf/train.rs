//! Trains a run's model on a sample of its rows.

use std::ops::Range;

use benostream_vector::ivf::{Clusters, FixedVectors, Space};
use roaring::RoaringBitmap;
use twox_hash::XxHash64;

use super::format::Format;
use super::model::{Model, PartHeader};
use super::rows::ChosenRows;
use crate::kinds::vector::indexable::{Fate, fate_of};
use crate::messages::{FileSlice, RunRows};
use crate::schema::vectors::{Vector, Vectors};
use crate::segment::SegmentWriter;
use crate::{Monitor, Result};

/// So many queries tell a recall to about 0.005.
const QUERIES: u64 = 640;
const MAX_QUERY_ELEMENTS: u64 = 4 << 20;
/// A smaller run is not calibrated, and is scanned whole.
const MIN_CALIBRATED_ROWS: u64 = 8192;
/// The sample is taken in at least so many stretches, since single rows would touch every page.
const MIN_STRETCHES: u64 = 512;
const MAX_STRETCH_ROWS: u64 = 128;

pub(super) fn train(
    mut writer: SegmentWriter,
    rows: &RunRows,
    lists: usize,
    sampled_rows: usize,
    monitor: &mut dyn Monitor,
) -> Result<u64> {
    let format = Format::of(rows);
    format.shape()?;
    let total: u64 = rows.slices.iter().map(|slice: &FileSlice| slice.row_count).sum();
    let is_calibrated = total >= MIN_CALIBRATED_ROWS;
    let count = QUERIES.min(MAX_QUERY_ELEMENTS / rows.dimension as u64).min(if is_calibrated {
        total / 8
    } else {
        total
    });
    let (mut queries, mut held_out) = (Vec::new(), RoaringBitmap::new());
    sample(rows, &stretches(total, count, 1), monitor, |ordinal, vector| {
        held_out.insert(ordinal);
        queries.push(vector.to_doubles());
    })?;
    let space = Space::around(rows.metric, rows.dimension, &queries);
    if !is_calibrated {
        (queries, held_out) = Default::default();
    }

    let wanted = (sampled_rows as u64).clamp(1, total.max(1));
    let length = (wanted / MIN_STRETCHES).clamp(1, MAX_STRETCH_ROWS);
    let (mut points, mut point, mut usable) =
        (FixedVectors::new(space.width()), vec![0.0; space.width()], 0);
    points.values.reserve_exact(wanted as usize * space.width());
    sample(rows, &stretches(total, wanted / length, length), monitor, |ordinal, vector| {
        usable += 1;
        if !held_out.contains(ordinal) {
            vector.project(&space, &mut point);
            points.push(&point);
        }
    })?;
    // Rows without a vector need no list.
    let lists = (lists as u64 * usable).div_ceil(wanted / length * length) as usize;
    let clusters = Clusters::train(&points, lists, || monitor.advance(0))?;
    writer.section("queries", &queries.concat())?;
    Model { format: format.clone(), space, clusters }.write(&mut writer)?;
    writer.finish(PartHeader { format })
}

/// One stretch in each of so many equal parts, at a place that follows no pattern of the data.
fn stretches(total: u64, count: u64, length: u64) -> Vec<Range<u64>> {
    let stretch = |number: u64| {
        let (start, end) = (number * total / count, (number + 1) * total / count);
        let slack = (end - start).saturating_sub(length);
        let start = start + XxHash64::oneshot(count, &number.to_le_bytes()) % (slack + 1);
        start..end.min(start + length)
    };
    (0..count).map(stretch).collect()
}

/// Shows those of the rows' vectors that lists can hold.
fn sample(
    rows: &RunRows,
    ordinals: &[Range<u64>],
    monitor: &mut dyn Monitor,
    mut visit: impl FnMut(u32, Vector<'_>),
) -> Result<()> {
    let chosen = ChosenRows::of(rows, ordinals)?;
    let mut ordinals = chosen.ordinals();
    chosen.read(&rows.field, monitor, |root, _| {
        for (vector, ordinal) in Vectors::new(&rows.field, root)?.iter().zip(&mut ordinals) {
            if let Fate::Indexed(vector) =
                fate_of(&rows.field, rows.metric, rows.dimension, vector)?
            {
                visit(ordinal, vector);
            }
        }
        Ok(())
    })
}
