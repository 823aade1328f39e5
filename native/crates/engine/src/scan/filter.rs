//! Applies a scan's filter, after indexes have narrowed its rows.

use crate::Result;
use crate::messages::{FileSlice, Predicate, ScanMetrics, TableContext};
use crate::parquet::{Found, GroupRows, GroupSlice};
use crate::storage::{Prefetch, is_remote};

/// Indexes that serve a filter.
pub(crate) trait RowFinder: Send {
    /// At least the rows of the slice that pass. A failure leaves rows set, and adds a warning.
    fn find(&mut self, slice: &FileSlice, metrics: &mut ScanMetrics) -> Found;

    /// Asks all the segments at once that [`Self::find`] will need for these slices.
    fn prepare(&mut self, slices: &[&FileSlice], metrics: &mut ScanMetrics);
}

/// A scan's filter, with the indexes that serve it.
#[derive(Default)]
pub(crate) struct RowFilter {
    filter: Option<Predicate>,
    rest: Option<Predicate>,
    finder: Option<Box<dyn RowFinder>>,
}

impl RowFilter {
    pub fn new(filter: Option<Predicate>) -> Self {
        Self { filter, rest: None, finder: None }
    }

    /// `rest` is what is left of the filter where the finder is exact.
    pub fn with_finder(self, finder: impl RowFinder + 'static, rest: Option<Predicate>) -> Self {
        Self { rest, finder: Some(Box::new(finder)), ..self }
    }

    pub fn passes_all(&self) -> bool {
        self.filter.is_none() && self.finder.is_none()
    }

    pub fn has_finder(&self) -> bool {
        self.finder.is_some()
    }

    /// Loads the footers and deletes that [`Self::groups`] will need for the remote slices.
    pub fn prefetch<'a>(
        &mut self,
        slices: impl Iterator<Item = &'a FileSlice>,
        context: &'a TableContext,
        metrics: &mut ScanMetrics,
    ) -> Vec<Prefetch<'a>> {
        let mut slices = Vec::from_iter(slices.filter(|slice| is_remote(&slice.path)));
        if let Some(finder) = &mut self.finder {
            finder.prepare(&slices, metrics);
            slices.retain(|slice| finder.find(slice, metrics).mask.count_set_bits() > 0);
        }
        slices.sort_unstable_by_key(|slice| &slice.path);
        slices.dedup_by_key(|slice| &slice.path);
        let of_file =
            |slice: &'a FileSlice| [slice.prefetch_footer(), context.prefetch_deletes(&slice.path)];
        slices.into_iter().flat_map(of_file).flatten().collect()
    }

    /// The slice's row groups that the indexes do not rule out. Without any, the file stays closed.
    pub fn groups(
        &mut self,
        slice: &FileSlice,
        context: &TableContext,
        metrics: &mut ScanMetrics,
    ) -> Result<Vec<GroupSlice>> {
        let Some(finder) = &mut self.finder else { return slice.groups(context) };
        let Found { mask, exact } = finder.find(slice, metrics);
        let count = mask.count_set_bits();
        metrics.rows_skipped_by_indexes += (mask.len() - count) as u64;
        let mut groups = if count == 0 { Vec::new() } else { slice.groups(context)? };
        let mut start = 0;
        groups.retain_mut(|group| {
            let mask = mask.slice(start, group.rows.len());
            start += mask.len();
            let is_needed = mask.count_set_bits() > 0;
            metrics.row_groups_skipped += u64::from(!is_needed);
            group.found = Some(Found { mask, exact });
            is_needed
        });
        Ok(groups)
    }

    /// The live rows of one of [`Self::groups`] that pass.
    pub fn matching(&self, group: &GroupSlice, metrics: &mut ScanMetrics) -> Result<GroupRows> {
        let is_exact = group.found.as_ref().is_some_and(|found| found.exact);
        group.matching(if is_exact { &self.rest } else { &self.filter }.as_ref(), metrics)
    }
}
