//! The centroids of the lists. Those that are near each other form a group, and are adjacent.

use std::ops::Range;

use fastrand::Rng;

use super::fixed::FixedVectors;
use super::kmeans::{self, Centroids, Nearest, balanced_means, means, members};
use super::lanes::keyed;
use crate::kernels::PANEL_VECTORS;

/// A row is compared with the centroids of so many groups.
const BEAM: usize = 10;
/// So few lists are one group.
const MAX_UNGROUPED: usize = 64;
const SAMPLED_PER_GROUP: usize = 128;
/// For the groups, within each group, and then over all lists.
const ROUNDS: [usize; 3] = [8, 4, 5];
const ASSIGNED_TOGETHER: usize = 2048;

pub struct Clusters {
    pub groups: FixedVectors,
    /// The first list of each group, and then the number of lists.
    pub group_starts: Vec<u32>,
    pub centroids: FixedVectors,
}

impl Clusters {
    /// From one to `lists` lists. An error from `report` stops the work.
    pub fn train<E>(
        sample: &FixedVectors,
        lists: usize,
        mut report: impl FnMut() -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut centroids = FixedVectors::new(sample.width());
        if sample.is_empty() {
            centroids.push(&vec![0.0; sample.width()]);
            return Ok(Self { groups: centroids.clone(), group_starts: vec![0, 1], centroids });
        }
        let lists = lists.clamp(1, sample.len());
        let mut rows = Vec::from_iter(0..sample.len() as u32);
        Rng::with_seed(1).shuffle(&mut rows);
        let count = if lists <= MAX_UNGROUPED { 1 } else { 2 * lists.isqrt() };
        let some = &rows[..rows.len().min(count * SAMPLED_PER_GROUP)];
        let groups = kmeans::train(sample, some, count, ROUNDS[0]);
        let mut placed = 0;
        for own in members(&rows, &Centroids::all(&groups).assign(sample, &rows)) {
            report()?;
            placed += own.len();
            let share = (placed * lists / rows.len()).saturating_sub(centroids.len());
            if share > 0 {
                let trained = kmeans::train(sample, &own, share, ROUNDS[1]);
                (0..trained.len()).for_each(|row| centroids.push_row(&trained, row));
            }
        }
        rows.sort_unstable();
        let mut clusters = Self::grouped(&groups, &centroids);
        for left in (0..ROUNDS[2]).rev() {
            let (assigner, mut assigned) = (Assigner::new(&clusters), Vec::new());
            for rows in rows.chunks(ASSIGNED_TOGETHER) {
                report()?;
                assigned.extend(assigner.assign_rows(sample, rows));
            }
            let members = members(&rows, &assigned);
            let moved = match left {
                0 => means(sample, &members),
                _ => balanced_means(sample, members, lists),
            };
            clusters = Self::grouped(&clusters.groups, &moved);
        }
        Ok(clusters)
    }

    /// Puts each centroid into the nearest of the groups, and moves those to their means.
    fn grouped(groups: &FixedVectors, loose: &FixedVectors) -> Self {
        let all = Vec::from_iter(0..loose.len() as u32);
        let members = members(&all, &Centroids::all(groups).assign(loose, &all));
        let (mut centroids, mut group_starts) = (FixedVectors::new(loose.width()), vec![0]);
        for own in &members {
            own.iter().for_each(|&row| centroids.push_row(loose, row as usize));
            group_starts.push(centroids.len() as u32);
        }
        Self { groups: means(loose, &members), group_starts, centroids }
    }
}

pub(super) fn lists_of(group_starts: &[u32], group: usize) -> Range<usize> {
    group_starts[group] as usize..group_starts[group + 1] as usize
}

/// Finds a near list for each point, which is mostly the nearest.
pub struct Assigner {
    groups: Centroids,
    lists: Vec<Centroids>,
}

impl Assigner {
    pub fn new(clusters: &Clusters) -> Self {
        let Clusters { groups, group_starts, centroids } = clusters;
        let half_squares = centroids.half_squares();
        let of_group =
            |group| Centroids::of(centroids, &half_squares, lists_of(group_starts, group));
        Self { groups: Centroids::all(groups), lists: (0..groups.len()).map(of_group).collect() }
    }

    pub fn assign(&self, points: &FixedVectors) -> Vec<u32> {
        let rows = Vec::from_iter(0..points.len() as u32);
        rows.chunks(ASSIGNED_TOGETHER).flat_map(|rows| self.assign_rows(points, rows)).collect()
    }

    /// The rows are consecutive.
    fn assign_rows(&self, points: &FixedVectors, rows: &[u32]) -> Vec<u32> {
        let (stride, beam) = (self.groups.padded_len(), BEAM.min(self.lists.len()));
        let mut keys = vec![0; rows.len() * stride];
        self.groups.score(
            points,
            rows,
            #[inline(always)]
            |at, panel, scores| {
                let first = panel * PANEL_VECTORS;
                let keys = &mut keys[at * stride + first..][..PANEL_VECTORS];
                (0..PANEL_VECTORS).for_each(|lane| keys[lane] = keyed(scores[lane], first + lane));
            },
        );
        // The nearest groups come first, since their lists rule most others out at once.
        let mut visitors = [vec![Vec::new(); self.lists.len()], vec![Vec::new(); self.lists.len()]];
        for (keys, &row) in keys.chunks_exact_mut(stride).zip(rows) {
            let keys = &mut keys[..self.lists.len()];
            keys.select_nth_unstable(beam - 1);
            let nearest = keys[..beam].iter().min();
            for key in &keys[..beam] {
                visitors[usize::from(Some(key) != nearest)][*key as u32 as usize].push(row);
            }
        }
        let mut nearest = vec![Nearest::NONE; rows.len()];
        for (lists, chosen) in visitors.iter().flat_map(|by_group| self.lists.iter().zip(by_group))
        {
            lists.improve(points, chosen, &mut nearest, |at| (chosen[at] - rows[0]) as usize);
        }
        nearest.iter().map(|nearest| nearest.centroid).collect()
    }
}
