//! Balanced k-means. Each round drops the clusters that are too small, and splits the largest.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::fixed::{FixedVectors, Panels, by_panel};
use super::lanes::ordered;
use crate::kernels::PANEL_VECTORS;

/// A cluster is dropped if the mean one is so many times as large.
const MAX_SHORTFALL: usize = 3;

/// Centroids, prepared to find the nearest for many rows.
pub(super) struct Centroids {
    panels: Panels,
    half_squares: Vec<[f32; PANEL_VECTORS]>,
    first: u32,
}

/// A row's nearest centroid so far. Scores order as distances from that row do.
#[derive(Clone, Copy)]
pub(super) struct Nearest {
    score: f32,
    pub centroid: u32,
}

impl Nearest {
    pub const NONE: Self = Self { score: f32::INFINITY, centroid: 0 };
}

impl Centroids {
    pub fn of(vectors: &FixedVectors, half_squares: &[f32], rows: Range<usize>) -> Self {
        Self {
            panels: Panels::of(vectors, rows.clone()),
            first: rows.start as u32,
            half_squares: by_panel(&half_squares[rows], f32::INFINITY),
        }
    }

    pub fn all(vectors: &FixedVectors) -> Self {
        Self::of(vectors, &vectors.half_squares(), 0..vectors.len())
    }

    /// With those that pad the last panel, whose scores are infinite.
    pub fn padded_len(&self) -> usize {
        self.half_squares.len() * PANEL_VECTORS
    }

    /// As [`Panels::multiply`], with scores for products.
    #[inline(always)]
    pub fn score(
        &self,
        rows: &FixedVectors,
        chosen: &[u32],
        mut visit: impl FnMut(usize, usize, [f32; PANEL_VECTORS]),
    ) {
        self.panels.multiply(
            rows,
            chosen,
            #[inline(always)]
            |at, panel, mut scores| {
                for (score, half) in scores.iter_mut().zip(self.half_squares[panel]) {
                    *score = half - *score;
                }
                visit(at, panel, scores);
            },
        );
    }

    /// `slot` gives the place in `nearest` for a place in `chosen`.
    pub fn improve(
        &self,
        rows: &FixedVectors,
        chosen: &[u32],
        nearest: &mut [Nearest],
        slot: impl Fn(usize) -> usize,
    ) {
        self.score(
            rows,
            chosen,
            #[inline(always)]
            |at, panel, scores| {
                let nearest = &mut nearest[slot(at)];
                if scores.iter().fold(false, |any, &score| any | (score < nearest.score)) {
                    let least = scores.iter().fold(u32::MAX, |least, &x| least.min(ordered(x)));
                    let lane = scores.iter().position(|&x| ordered(x) == least).unwrap_or(0);
                    let centroid = self.first + (panel * PANEL_VECTORS + lane) as u32;
                    *nearest = Nearest { score: scores[lane], centroid };
                }
            },
        );
    }

    pub fn assign(&self, rows: &FixedVectors, chosen: &[u32]) -> Vec<u32> {
        let mut nearest = vec![Nearest::NONE; chosen.len()];
        self.improve(rows, chosen, &mut nearest, |at| at);
        nearest.iter().map(|nearest| nearest.centroid).collect()
    }
}

/// The rows of each cluster that has any, in the order of the clusters.
pub(super) fn members(rows: &[u32], assigned: &[u32]) -> Vec<Vec<u32>> {
    let mut members = vec![Vec::new(); assigned.iter().max().map_or(0, |&last| last as usize + 1)];
    rows.iter().zip(assigned).for_each(|(&row, &cluster)| members[cluster as usize].push(row));
    members.retain(|rows| !rows.is_empty());
    members
}

/// At most `count` centroids for some rows of the sample, which come in random order.
pub(super) fn train(
    sample: &FixedVectors,
    rows: &[u32],
    count: usize,
    rounds: usize,
) -> FixedVectors {
    let mut centroids = FixedVectors::new(sample.width());
    rows.iter().take(count).for_each(|&row| centroids.push_row(sample, row as usize));
    for _ in 0..rounds {
        let assigned = Centroids::all(&centroids).assign(sample, rows);
        centroids = balanced_means(sample, members(rows, &assigned), count);
    }
    centroids
}

pub(super) fn means(sample: &FixedVectors, clusters: &[Vec<u32>]) -> FixedVectors {
    let mut means = FixedVectors::new(sample.width());
    clusters.iter().for_each(|rows| means.push(&sample.mean(rows)));
    means
}

pub(super) fn balanced_means(
    sample: &FixedVectors,
    mut clusters: Vec<Vec<u32>>,
    count: usize,
) -> FixedVectors {
    let rows: usize = clusters.iter().map(Vec::len).sum();
    clusters.retain(|own| own.len() * count * MAX_SHORTFALL >= rows);
    let mut by_size = BinaryHeap::from_iter(clusters.iter().map(Vec::len).zip(0..));
    while let Some((size, largest)) = by_size.pop().filter(|_| clusters.len() < count) {
        if size > 1 {
            let half = split(sample, &mut clusters[largest]);
            by_size.extend([(size - half.len(), largest), (half.len(), clusters.len())]);
            clusters.push(half);
        }
    }
    means(sample, &clusters)
}

/// Takes the half that lies towards one of the rows.
fn split(sample: &FixedVectors, rows: &mut Vec<u32>) -> Vec<u32> {
    let mut direction = sample.mean(&rows[..1]);
    direction.iter_mut().zip(sample.mean(rows)).for_each(|(own, mean)| *own -= mean);
    rows.sort_by_cached_key(|&row| ordered(sample.product(row, &direction)));
    rows.split_off(rows.len() / 2)
}
