//! Under `Dot` a code stands for a direction, and the node's length lies beside it. One long vector
//! then costs the others none of their precision.

use super::pool::Scored;
use crate::codec::{Estimator, Scorer};
use crate::kernels::prefetch;

/// Every walk starts from so many of the longest nodes too. Those that are far longer than the rest
/// rank high for queries that point nowhere near them.
const LONGEST_NODES: usize = 256;
/// A score allows for this many standard deviations of the code's error.
const OPTIMISM: f64 = 2.0;

pub fn longest(lengths: &[f32]) -> Vec<u32> {
    let mut nodes: Vec<Scored> =
        (0..).zip(lengths).map(|(node, &length)| Scored::new(-length, node)).collect();
    nodes.sort_unstable();
    nodes.into_iter().take(LONGEST_NODES).map(Scored::node).collect()
}

/// Scores a node by the largest product that its code makes likely. The error grows with the length,
/// so the plain estimate would drop long nodes that rank first.
pub struct WithLengths<'a, Directions> {
    directions: &'a Directions,
    lengths: &'a [f32],
    margin: f64,
}

impl<'a, Directions: Estimator> WithLengths<'a, Directions> {
    /// `noise` is the standard deviation of the error in the product with a direction.
    pub fn new(directions: &'a Directions, lengths: &'a [f32], noise: f64) -> Self {
        Self { directions, lengths, margin: OPTIMISM * noise }
    }

    /// Nodes that point away from the query rank by direction alone. Their products would lead a
    /// walk to the shortest ones, and keep it there.
    #[inline]
    fn lengthened(&self, node: u32, score: f32) -> f32 {
        let distance = self.directions.estimate(score) - self.margin;
        let length = if distance < 0.0 { self.error_scale(node) } else { 1.0 };
        (distance * length) as f32
    }
}

impl<Directions: Estimator> Scorer for WithLengths<'_, Directions> {
    fn prefetch(&self, node: u32) {
        self.directions.prefetch(node);
    }

    fn score(&self, node: u32) -> f32 {
        self.lengthened(node, self.directions.score(node))
    }

    fn score_all(&self, nodes: &[u32], scores: &mut [f32]) {
        nodes.iter().for_each(|&node| prefetch(&self.lengths[node as usize..][..1]));
        self.directions.score_all(nodes, scores);
        nodes.iter().zip(scores).for_each(|(&node, score)| *score = self.lengthened(node, *score));
    }
}

impl<Directions: Estimator> Estimator for WithLengths<'_, Directions> {
    const HAS_ERROR_SCALES: bool = true;

    fn estimate(&self, score: f32) -> f64 {
        score.into()
    }

    fn is_biased(&self) -> bool {
        true
    }

    /// Errors beyond the margin, and the rounding of the length and the score.
    fn resolution(&self, node: u32, score: f32) -> f64 {
        let rounding = f64::from(score.abs() * f32::EPSILON) / self.error_scale(node);
        self.margin / 2.0 + rounding
    }

    #[inline]
    fn error_scale(&self, node: u32) -> f64 {
        self.lengths[node as usize].max(f32::MIN_POSITIVE).into()
    }
}
