//! Searches one `hnsw` segment.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use benostream_vector::hnsw::{Filter, SearchOptions};

use super::nearest::Nearest;

use crate::index::HnswSegment;
use crate::parquet::GroupSlice;
use crate::segment::{CacheSettings, SegmentPart, SegmentSearch, cached};
use crate::{Error, Result};

/// A row, by its ordinal, with its distance if that is known exactly.
type Candidate = (usize, Option<f64>);

pub(super) fn search(
    nearest: &mut Nearest<'_>,
    request: &SegmentSearch,
    cache: &CacheSettings,
) -> Result<()> {
    let segment = match open(nearest, request, cache) {
        Ok(segment) => Some(segment),
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(cause) => {
            nearest.metrics.warnings.push(request.warning(&cause));

            None
        }
    };
    // With a query of another dimension, the scan fails just as it would without the index.
    let Some(segment) =
        segment.filter(|segment| segment.header.dimension == nearest.request.vector.len())
    else {
        return request.parts.iter().try_for_each(|part| nearest.scan(&part.slice));
    };
    nearest.metrics.segments_searched += 1;
    let allowed = allowed_rows(nearest, &request.parts, segment.header.rows as usize)?;
    let candidates = candidates(nearest, &segment, allowed.as_ref())?;
    for part in &request.parts {
        let start = part.first_ordinal as usize;
        // Files that hold no candidate are not opened.
        if !within(&candidates, start..start + part.slice.row_count as usize).is_empty() {
            for group in part.slice.groups(nearest.context)? {
                let ordinals = ordinals_of(&group, part);
                offer(nearest, &group, ordinals.start, within(&candidates, ordinals))?;
            }
        }
    }
    Ok(())
}

fn open(
    nearest: &mut Nearest<'_>,
    request: &SegmentSearch,
    cache: &CacheSettings,
) -> Result<Arc<HnswSegment>> {
    let (path, size) = (&request.path, request.size_bytes);
    let segment = cached(path, size, cache, || {
        HnswSegment::fetch(path, size, &cache.folder, nearest.monitor)
    })?;
    if segment.header.metric != nearest.request.metric || !request.fits(segment.header.rows) {
        return Err(Error::Corrupt("it is not the segment that the index records".into()));
    }
    Ok(segment)
}

fn ordinals_of(group: &GroupSlice, part: &SegmentPart) -> Range<usize> {
    let position = group.file.group_start(group.group) + group.rows.start as u64;
    let start = (part.first_ordinal + position - part.slice.first_row) as usize;
    start..start + group.rows.len()
}

fn within(candidates: &[Candidate], ordinals: Range<usize>) -> &[Candidate] {
    let below = |end| candidates.partition_point(|&(ordinal, _)| ordinal < end);
    &candidates[below(ordinals.start)..below(ordinals.end)]
}

/// The live rows that lie in the parts and match the filter, by ordinal. `None` means all of them.
fn allowed_rows(
    nearest: &mut Nearest<'_>,
    parts: &[SegmentPart],
    rows: usize,
) -> Result<Option<BooleanBuffer>> {
    let (unfiltered, context) = (nearest.filter.passes_all(), nearest.context);
    let is_whole = |part: &SegmentPart| {
        unfiltered && context.files.get(&part.slice.path).is_none_or(|file| file.deletes.is_empty())
    };
    if parts.iter().all(is_whole)
        && parts.iter().map(|part| part.slice.row_count).sum::<u64>() == rows as u64
    {
        return Ok(None);
    }
    let mut allowed = BooleanBufferBuilder::new(rows);
    for part in parts {
        allowed.resize(part.first_ordinal as usize);
        if is_whole(part) {
            allowed.append_n(part.slice.row_count as usize, true);
            continue;
        }
        for group in nearest.filter.groups(&part.slice, context, &mut nearest.metrics)? {
            nearest.monitor.advance(0)?;
            let matching = nearest.filter.matching(&group, &mut nearest.metrics)?;
            allowed.resize(ordinals_of(&group, part).start);
            allowed.append_buffer(&matching.mask.slice(group.rows.start, group.rows.len()));
        }
    }
    allowed.resize(rows);
    Ok(Some(allowed.finish()))
}

/// The allowed rows that may be among the nearest, in the order of their ordinals.
fn candidates(
    nearest: &Nearest<'_>,
    segment: &HnswSegment,
    allowed: Option<&BooleanBuffer>,
) -> Result<Vec<Candidate>> {
    let (request, header, in_graph) = (nearest.request, &segment.header, segment.in_graph()?);
    let is_allowed = |ordinal: usize| allowed.is_none_or(|allowed| allowed.value(ordinal));
    let accepts = |id: u32| is_allowed(in_graph[id as usize] as usize);
    let filter = allowed.map(|allowed| Filter {
        accepts: &accepts,
        count: allowed.count_set_bits().min(in_graph.len()),
    });
    let options = match header.lossless {
        true => SearchOptions { k: request.k, ef: request.ef, keep_ties: request.keep_ties },
        // Rounding may have reordered close rows or made them equal, so the file's values decide.
        false => SearchOptions {
            k: request.k.saturating_mul(2).saturating_add(8),
            ef: request.ef,
            keep_ties: true,
        },
    };
    let found = segment
        .graph()?
        .map(|graph| graph.search(nearest.query, options, filter).0)
        .unwrap_or_default();
    let mut candidates: Vec<Candidate> = found
        .iter()
        .map(|n| (in_graph[n.id as usize] as usize, header.lossless.then_some(n.distance)))
        .collect();
    let unmeasured = |ordinal| is_allowed(ordinal).then_some((ordinal, None));
    if found.iter().filter(|neighbor| !neighbor.distance.is_nan()).count() < request.k {
        // Rows with no usable vector rank last, and are needed now.
        let mut in_graph = in_graph.iter().peekable();
        let others = (0..header.rows).filter(|row| in_graph.next_if_eq(&row).is_none());
        candidates.extend(others.filter_map(|row| unmeasured(row as usize)));
    } else {
        candidates.extend(segment.outliers()?.iter().filter_map(|&row| unmeasured(row as usize)));
    }
    candidates.sort_unstable_by_key(|&(ordinal, _)| ordinal);
    Ok(candidates)
}

/// Offers the candidates of one row group, whose slice starts at `first_ordinal`.
fn offer(
    nearest: &mut Nearest<'_>,
    group: &GroupSlice,
    first_ordinal: usize,
    candidates: &[Candidate],
) -> Result<()> {
    let rows = candidates
        .iter()
        .map(|&(ordinal, distance)| (ordinal - first_ordinal + group.rows.start, distance));
    nearest.offer(
        &group.file,
        group.group,
        rows.clone().filter_map(|(row, distance)| Some((row, distance?))),
    );
    let mut unmeasured = BooleanBufferBuilder::new(0);
    for (row, _) in rows.filter(|(_, distance)| distance.is_none()) {
        unmeasured.resize(row);
        unmeasured.append(true);
    }
    if unmeasured.is_empty() {
        return Ok(());
    }
    unmeasured.resize(group.file.group_rows(group.group));
    nearest.measure(&group.with_mask(unmeasured.finish()))
}
