//! The nearest rows found so far, and the exact scan that adds to them.

use std::sync::Arc;

use arrow_buffer::BooleanBufferBuilder;
use benostream_vector::{Query, TopK};

use super::VectorQuery;
use crate::context::TableContext;
use crate::lookup::RowFilter;
use crate::parquet::{DataFile, FileSlice, GroupRows};
use crate::scan::ScanMetrics;
use crate::vectors::{Vector, Vectors};
use crate::{Error, Monitor, Result};

pub(super) struct Nearest<'a> {
    pub request: &'a VectorQuery,
    pub query: &'a Query,
    pub filter: RowFilter,
    pub context: &'a TableContext,
    pub monitor: &'a mut dyn Monitor,
    pub metrics: ScanMetrics,
    /// A candidate is a place in `groups`, and a row of that group.
    top: TopK<(usize, usize)>,
    groups: Vec<(Arc<DataFile>, usize)>,
}

impl<'a> Nearest<'a> {
    pub fn new(
        request: &'a VectorQuery,
        query: &'a Query,
        filter: RowFilter,
        context: &'a TableContext,
        monitor: &'a mut dyn Monitor,
    ) -> Self {
        let top = TopK::new(request.k, request.keep_ties);
        Self {
            request,
            query,
            filter,
            context,
            monitor,
            metrics: ScanMetrics::default(),
            top,
            groups: Vec::new(),
        }
    }

    /// Offers rows of one row group whose distances are known.
    pub fn offer(
        &mut self,
        file: &Arc<DataFile>,
        group: usize,
        rows: impl Iterator<Item = (usize, f64)>,
    ) {
        let place = self.place_of(file, group);
        rows.for_each(|(row, distance)| self.top.offer(distance, (place, row)));
    }

    fn place_of(&mut self, file: &Arc<DataFile>, group: usize) -> usize {
        if !self.groups.last().is_some_and(|last| Arc::ptr_eq(&last.0, file) && last.1 == group) {
            self.groups.push((file.clone(), group));
        }
        self.groups.len() - 1
    }

    /// Measures every row of the slice that matches the filter.
    pub fn scan(&mut self, slice: &FileSlice) -> Result<()> {
        for group in self.filter.groups(slice, self.context, &mut self.metrics)? {
            self.monitor.advance(0)?;
            let rows = self.filter.matching(&group, &mut self.metrics)?;
            self.measure(&rows)?;
        }
        Ok(())
    }

    /// Reads the vectors of these rows from their file, and offers them.
    pub fn measure(&mut self, rows: &GroupRows) -> Result<()> {
        let field = &self.request.field;
        let mut positions = rows.mask.set_indices();
        for batch in rows.read(&[field.root()], &mut self.metrics)? {
            self.monitor.advance(0)?;
            let (batch, place) = (batch?, self.place_of(&rows.file, rows.group));
            self.metrics.vectors_scanned += batch.num_rows() as u64;
            for (vector, row) in Vectors::new(field, batch.column(0))?.iter().zip(&mut positions) {
                let distance = vector.map_or(Ok(f64::NAN), |vector| self.distance(vector))?;
                self.top.offer(distance, (place, row));
            }
        }
        Ok(())
    }

    fn distance(&self, vector: Vector<'_>) -> Result<f64> {
        let (name, stored, asked) =
            (&self.request.field.column.name, vector.len(), self.request.vector.len());
        match vector {
            _ if stored != asked => Err(Error::InvalidInput(format!(
                "Vector dimensions differ: {name} holds a vector of dimension {stored} and the query has \
                 dimension {asked}. Search with a vector from the model that filled the column"
            ))),
            Vector::Floats(elements) => Ok(self.query.distance(elements)),
            Vector::Doubles(elements) => Ok(self.query.distance(elements)),
        }
    }

    /// The rows in the order of their files, and their places in that order, nearest first.
    pub fn finish(self) -> (Vec<GroupRows>, Vec<usize>, ScanMetrics) {
        let ranked: Vec<_> =
            self.top.into_sorted().into_iter().map(|neighbor| neighbor.id).collect();
        let mut winners = ranked.clone();
        winners.sort_unstable();
        let places = ranked.iter().map(|row| winners.partition_point(|other| other < row));
        let by_group = winners.chunk_by(|a, b| a.0 == b.0).map(|rows| {
            let (file, group) = self.groups[rows[0].0].clone();
            let mut mask = BooleanBufferBuilder::new(0);
            mask.resize(file.group_rows(group));
            rows.iter().for_each(|&(_, row)| mask.set_bit(row, true));
            GroupRows { file, group, mask: mask.finish() }
        });
        (by_group.collect(), places.collect(), self.metrics)
    }
}
