//! Distances between nodes, which decide the links. They are squared Euclidean distances, in units
//! of the quantizer's step.
//!
//! Under `Dot` they are divided by both lengths: |x − y|² / (|x| |y|). That weighs the angle and the
//! ratio of the lengths, so vectors of every length get links. By the plain distance, short vectors
//! are near to all and take the links from the long ones, which have the largest products.

use std::cell::OnceCell;

use super::Vectors;
use super::nodes::Nodes;
use crate::codec::{ScalarQuantizer, Scorer, record};
use crate::kernels::{Kernels, prefetch};
use crate::{Metric, Query};

pub struct Space<'a> {
    quantizer: &'a ScalarQuantizer,
    codes: &'a [u8],
    vectors: Vectors<'a>,
    nodes: &'a Nodes,
    /// Under `Dot`, for each node, and never zero.
    lengths: Vec<f64>,
    /// Codes that are closer than this are mostly rounding noise, so the vectors are compared.
    noise_floor: f32,
    kernels: Kernels,
}

impl<'a> Space<'a> {
    pub fn new(
        quantizer: &'a ScalarQuantizer,
        codes: &'a [u8],
        vectors: Vectors<'a>,
        nodes: &'a Nodes,
    ) -> Self {
        let noise_floor = (4 * quantizer.dimension() + 1024) as f32;
        let mut lengths = nodes.lengths(quantizer, vectors);
        let shortest = lengths.iter().copied().filter(|&x| x > 0.0).reduce(f64::min).unwrap_or(1.0);
        lengths.iter_mut().for_each(|length| *length = length.max(shortest));
        Self { quantizer, codes, vectors, nodes, lengths, noise_floor, kernels: Kernels::best() }
    }

    pub fn probe(&self) -> Probe<'_> {
        let codes = vec![0; self.quantizer.stride()];
        Probe { space: self, node: 0, codes, exact: OnceCell::new() }
    }
}

/// Measures nodes against the one that it was last moved to.
pub struct Probe<'a> {
    space: &'a Space<'a>,
    node: u32,
    codes: Vec<i16>,
    exact: OnceCell<Query>,
}

impl Probe<'_> {
    pub fn move_to(&mut self, node: u32) {
        let source = record(self.space.codes, self.codes.len(), node);
        self.codes.iter_mut().zip(source).for_each(|(wide, &code)| *wide = code.into());
        self.node = node;
        self.exact.take();
    }

    /// The score of a node whose codes are `coarse` away.
    #[inline]
    fn refine(&self, node: u32, coarse: f32) -> f32 {
        let space = self.space;
        let Some(&other) = space.lengths.get(node as usize) else {
            return if coarse < space.noise_floor { self.exact_score(node) as f32 } else { coarse };
        };
        let (own, step) = (space.lengths[self.node as usize], space.quantizer.step());
        if coarse < space.noise_floor {
            return (self.exact_score(node) / (own * other)) as f32;
        }
        coarse + ((own - other).powi(2) / (own * other * step * step)) as f32
    }

    #[cold]
    fn exact_score(&self, node: u32) -> f64 {
        let Space { quantizer, vectors, nodes, .. } = self.space;
        let cosine = quantizer.metric() == Metric::Cosine;
        let metric = if cosine { Metric::Cosine } else { Metric::L2 };
        let query = self.exact.get_or_init(|| {
            vectors.as_query(metric, quantizer.dimension(), nodes.first_member(self.node))
        });
        let distance = vectors.distance(query, nodes.first_member(node));
        let squared = if cosine { 2.0 * distance } else { distance * distance };
        squared / (quantizer.step() * quantizer.step())
    }
}

impl Scorer for Probe<'_> {
    #[inline]
    fn prefetch(&self, node: u32) {
        prefetch(record(self.space.codes, self.codes.len(), node));
    }

    #[inline]
    fn score(&self, node: u32) -> f32 {
        let space = self.space;
        let codes = record(space.codes, self.codes.len(), node);
        self.refine(node, space.kernels.code_squared_l2(&self.codes, codes) as f32)
    }

    fn score_all(&self, nodes: &[u32], scores: &mut [f32]) {
        self.space.kernels.code_sums::<true>(&self.codes, self.space.codes, nodes, scores);
        nodes.iter().zip(scores).for_each(|(&node, score)| *score = self.refine(node, *score));
    }
}
