//! Gathers each list from the spills, and finishes the run.

use std::ops::Range;

use benostream_vector::ivf::Calibration;
use bytes::Bytes;

use super::format::Format;
use super::head::{Unlisted, WrittenLists};
use super::list_file::{ListWriter, PieceEntry};
use super::model::{Model, PartHeader};
use crate::messages::RunFile;
use crate::segment::{SegmentBlocks, SegmentWriter, misfit};
use crate::storage::{MAX_CONCURRENT, concurrently};
use crate::{Monitor, Result, memory};

const MAX_BYTES_TOGETHER: usize = 64 << 20;

pub(super) fn write_list_file(
    mut writer: SegmentWriter,
    model: &RunFile,
    spills: &[RunFile],
    (part, parts): (usize, usize),
    monitor: &mut dyn Monitor,
) -> Result<u64> {
    let model = model.open()?;
    let header: PartHeader = model.header()?;
    let lists = model.section("centroidScales")?.len() / size_of::<f32>();
    merge(
        &mut writer,
        &header.format,
        spills,
        part * lists / parts..(part + 1) * lists / parts,
        monitor,
    )?;
    writer.finish(header)
}

pub(super) fn finish(
    mut writer: SegmentWriter,
    model: &RunFile,
    spills: &[RunFile],
    list_files: &[RunFile],
    monitor: &mut dyn Monitor,
) -> Result<u64> {
    let file = model.open()?;
    let model = Model::read(&file, monitor)?;
    let (centroids, queries) = (&model.clusters.centroids, model.queries(&file)?);
    let lists = match list_files {
        [] => WrittenLists::in_head(merge(
            &mut writer,
            &model.format,
            spills,
            0..centroids.len(),
            monitor,
        )?),
        files => WrittenLists::in_files(files)?,
    };
    let (mut unlisted, mut calibration) = (Unlisted::default(), Calibration::new(queries.len()));
    for spills in spills.chunks(MAX_CONCURRENT / 4) {
        monitor.advance(0)?;
        let read = |spill: &RunFile| {
            let spill = spill.open()?;
            Result::Ok((Unlisted::read(&spill)?, spill.read("neighbors")?))
        };
        for read in concurrently(spills, read) {
            let (own, neighbors) = read?;
            unlisted.outliers |= own.outliers;
            unlisted.unusable |= own.unusable;
            calibration.add(&neighbors);
        }
    }
    let router = lists.router(&model)?;
    let curves = calibration
        .curves(&model.space, &queries, &router, &centroids.values, || monitor.advance(0))?;
    lists.finish(writer, &model, unlisted, curves)
}

/// The part of a spill that has some lists.
struct Spill {
    file: SegmentBlocks<'static>,
    /// Where each of them starts among the entries, and then where the last ends.
    starts: Vec<usize>,
}

impl Spill {
    fn open(spill: &RunFile, lists: &Range<usize>, entry_bytes: usize) -> Result<Self> {
        let file = spill.open()?;
        let bytes =
            file.section("starts")?.read_past_cache(4 * lists.start..4 * (lists.end + 1))?;
        let starts = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&start| u32::from_le_bytes(start) as usize * entry_bytes);
        let starts = Vec::from_iter(starts);
        starts.is_sorted().then_some(Self { file, starts }).ok_or_else(misfit)
    }

    fn read(&self, lists: &Range<usize>) -> Result<Bytes> {
        self.file
            .section("entries")?
            .read_past_cache(self.starts[lists.start]..self.starts[lists.end])
    }
}

fn merge(
    writer: &mut SegmentWriter,
    format: &Format,
    spills: &[RunFile],
    lists: Range<usize>,
    monitor: &mut dyn Monitor,
) -> Result<Vec<PieceEntry>> {
    let entry_bytes = format.shape()?.entry_bytes();
    let spills = concurrently(spills, |spill| Spill::open(spill, &lists, entry_bytes));
    let spills = spills.into_iter().collect::<Result<Vec<_>>>()?;
    let bytes_before = Vec::from_iter(
        (0..=lists.len()).map(|list| spills.iter().map(|spill| spill.starts[list]).sum::<usize>()),
    );
    let room = MAX_BYTES_TOGETHER.min(memory::buffer_bytes());
    let (mut writer, mut first) = (ListWriter::new(writer, format)?, 0);
    while first < lists.len() {
        let fitting =
            bytes_before.partition_point(|&bytes| bytes <= bytes_before[first] + room) - 1;
        let some = first..fitting.max(first + 1);
        // A list that is too long by itself is read from one spill at a time.
        for spills in spills.chunks(if fitting > first { spills.len().max(1) } else { 1 }) {
            monitor.advance(0)?;
            let read = concurrently(spills, |spill| spill.read(&some))
                .into_iter()
                .collect::<Result<Vec<_>>>()?;
            for list in some.clone() {
                for (Spill { starts, .. }, entries) in spills.iter().zip(&read) {
                    let own = starts[list] - starts[first]..starts[list + 1] - starts[first];
                    writer.add((lists.start + list) as u32, &entries[own])?;
                }
            }
        }
        first = some.end;
    }
    writer.finish()
}
