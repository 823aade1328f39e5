//! Translates between a segment's ordinals and the rows of data files, for every kind of index.
//!
//! The parts lay out a space of *places*: a part's rows are the places from its `first_ordinal` on.
//! An ordinal is its own place, unless the segment has an ordinal file. Under a permutation, the
//! segment *holds* only the places that it gives, and other segments answer for the rest.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::bit_util::apply_bitwise_unary_op;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use roaring::RoaringBitmap;

use super::other_segment;
use super::placement::Placement;
use crate::messages::{FileSlice, SegmentPart, SegmentSearch};
use crate::parquet::GroupRows;
use crate::{Error, Result};

/// Keeps the ordinals of rows that are indexed for one query within 31 bits.
const MAX_NUMBERED_ROWS: u64 = 1 << 30;

/// Until [`Self::fits`] has passed, only the rows that it holds may be asked for.
pub(crate) struct RowMap {
    parts: Vec<SegmentPart>,
    placement: Option<Arc<Placement>>,
}

impl RowMap {
    pub fn open(search: &SegmentSearch) -> Result<Self> {
        let placement = search.ordinals.as_ref().map(Placement::open).transpose()?;
        let map = Self { parts: search.parts.clone(), placement };
        match map.image().is_none() || map.parts_end_within(u32::MAX) {
            true => Ok(map),
            false => Err(other_segment()),
        }
    }

    /// For a segment that is written again with only the rows of its parts, in their order.
    pub fn open_to_drop_rows(search: &SegmentSearch) -> Result<Self> {
        match search.ordinals.as_ref().filter(|file| file.is_permutation()) {
            None => Self::open(search),
            Some(file) => Err(Error::Unsupported(format!(
                "Cannot drop rows from {}, which has the permutation {}. Build the segment again",
                search.path, file.path
            ))),
        }
    }

    pub fn identity(parts: Vec<SegmentPart>) -> Self {
        Self { parts, placement: None }
    }

    /// The maps of as few segments as a query has to build for the slices, and for the rows of
    /// segments that it cannot use. Each is to index all rows of [`Self::slices`], in order.
    pub fn for_unindexed(mut slices: Vec<FileSlice>, unusable: Vec<Self>) -> Result<Vec<Self>> {
        let mut maps = Vec::new();
        for map in unusable {
            let Some(image) = map.image() else {
                slices.extend(map.slices());
                continue;
            };
            let places = map.parts.iter().flat_map(places_of);
            let held =
                Placement::of_places(places.map(|place| image.contains(place).then_some(place)))?;
            if held.kept_count > 0 {
                maps.push(Self { placement: Some(Arc::new(held)), ..map });
            }
        }
        let (mut parts, mut next) = (Vec::new(), 0);
        for slice in slices.into_iter().filter(|slice| slice.row_count > 0) {
            if next >= MAX_NUMBERED_ROWS {
                maps.push(Self::identity(std::mem::take(&mut parts)));
                next = 0;
            }
            let first_ordinal = next;
            next += slice.row_count;
            parts.push(SegmentPart { slice, first_ordinal });
        }
        maps.extend((!parts.is_empty()).then(|| Self::identity(parts)));
        Ok(maps)
    }

    pub fn parts(&self) -> &[SegmentPart] {
        &self.parts
    }

    pub fn slices(&self) -> Vec<FileSlice> {
        self.parts.iter().map(|part| part.slice.clone()).collect()
    }

    /// Whether this can be the map of a segment of so many rows.
    pub fn fits(&self, rows: u32) -> bool {
        let Some(placement) = &self.placement else { return self.parts_end_within(rows) };
        placement.kept.len() == rows as usize
            && (self.image().is_some() || self.parts_end_within(placement.kept_count))
    }

    /// They also have to be in order.
    fn parts_end_within(&self, places: u32) -> bool {
        let end = self.parts.iter().try_fold(0, |end, part| {
            let first = part.first_ordinal;
            (first >= end).then(|| first.saturating_add(part.slice.row_count))
        });
        end.is_some_and(|end| end <= places.into())
    }

    fn image(&self) -> Option<&RoaringBitmap> {
        self.placement.as_ref()?.image()
    }

    /// The number of the part and the position in its file, for an ordinal that [`Self::mask`] has.
    pub fn row(&self, ordinal: u32) -> (usize, u64) {
        self.find(ordinal).expect("a mask has only ordinals that lie in the parts")
    }

    /// The same for any ordinal.
    pub fn find(&self, ordinal: u32) -> Option<(usize, u64)> {
        let place = u64::from(
            self.placement.as_ref().map_or(Some(ordinal), |placement| placement.place(ordinal))?,
        );
        let number =
            self.parts.partition_point(|part| part.first_ordinal <= place).checked_sub(1)?;
        let SegmentPart { slice, first_ordinal } = &self.parts[number];
        let offset = place - first_ordinal;
        (offset < slice.row_count).then(|| (number, slice.first_row + offset))
    }

    /// By ordinal, the rows that `select` gives for each part. From it and from this function,
    /// `None` stands for all rows. The segment has so many `rows`.
    pub fn mask(
        &self,
        rows: u32,
        select: impl FnMut(&FileSlice) -> Result<Option<Vec<GroupRows>>>,
    ) -> Result<Option<BooleanBuffer>> {
        let selected: Vec<_> =
            self.parts.iter().map(|part| &part.slice).map(select).collect::<Result<_>>()?;
        let kept = self.placement.as_ref().map_or(rows, |placement| placement.kept_count);

        if selected.iter().all(Option::is_none) && self.held_rows() == u64::from(kept) {
            return Ok(self
                .placement
                .as_ref()
                .filter(|_| kept < rows)
                .map(|placement| placement.kept.clone()));
        }
        let mut by_place = BooleanBufferBuilder::new(rows as usize);
        for (part, groups) in self.parts.iter().zip(selected) {
            let Some(groups) = groups else {
                by_place.resize(part.first_ordinal as usize);
                by_place.append_n(part.slice.row_count as usize, true);
                continue;
            };
            for group in groups {
                let (offset, places) = overlap(part, &group.positions());
                by_place.resize(places.start as usize);
                by_place.append_buffer(&group.mask.slice(offset, places.len()));
            }
        }
        Ok(Some(match &self.placement {
            Some(placement) => placement.by_ordinal(by_place),
            None => {
                by_place.resize(rows as usize);
                by_place.finish()
            }
        }))
    }

    /// The places of those of the ordinals that are not dropped.
    pub fn places(&self, ordinals: RoaringBitmap) -> RoaringBitmap {
        let Some(placement) = &self.placement else { return ordinals };
        let mut places: Vec<_> =
            ordinals.iter().filter_map(|ordinal| placement.place(ordinal)).collect();
        places.sort_unstable();
        RoaringBitmap::from_iter(places)
    }

    /// How many of the places lie in the part.
    pub fn count(part: &SegmentPart, places: &RoaringBitmap) -> u64 {
        places.range_cardinality(places_of(part))
    }

    pub fn held_rows(&self) -> u64 {
        self.parts.iter().map(|part| self.held_count(part)).sum()
    }

    pub fn held_count(&self, part: &SegmentPart) -> u64 {
        self.image().map_or(part.slice.row_count, |image| Self::count(part, image))
    }

    /// In a mask of these positions of the part's file, sets the part's rows at the places.
    pub fn mark(
        part: &SegmentPart,
        places: &RoaringBitmap,
        positions: &Range<u64>,
        mask: &mut BooleanBufferBuilder,
    ) {
        let (offset, within) = overlap(part, positions);
        for place in places.range(within.clone()) {
            mask.set_bit(offset + (place - within.start) as usize, true);
        }
    }

    /// The same for the rows that the segment holds.
    pub fn mark_held(
        &self,
        part: &SegmentPart,
        positions: &Range<u64>,
        mask: &mut BooleanBufferBuilder,
    ) {
        match self.image() {
            Some(image) => Self::mark(part, image, positions, mask),
            None => {
                let (offset, within) = overlap(part, positions);
                apply_bitwise_unary_op(mask.as_slice_mut(), offset, within.len(), |_| u64::MAX);
            }
        }
    }

    /// Takes the rows that other segments hold out of some rows of the part.
    pub fn retain_held(&self, part: &SegmentPart, rows: &mut GroupRows) {
        if let Some(image) = self.image() {
            let mut held = BooleanBufferBuilder::new(rows.mask.len());
            held.resize(rows.mask.len());
            Self::mark(part, image, &rows.positions(), &mut held);
            rows.mask = &rows.mask & &held.finish();
        }
    }
}

fn places_of(part: &SegmentPart) -> Range<u32> {
    part.first_ordinal as u32..(part.first_ordinal + part.slice.row_count) as u32
}

/// The places of the part's rows at these positions, and how far into the positions they start.
/// There has to be such a row.
fn overlap(part: &SegmentPart, positions: &Range<u64>) -> (usize, Range<u32>) {
    let first = positions.start.max(part.slice.first_row);
    let end = positions.end.min(part.slice.end_row());
    let place = |position| (part.first_ordinal + position - part.slice.first_row) as u32;
    ((first - positions.start) as usize, place(first)..place(end))
}
