//! Distances between nodes, which decide the links. They are squared Euclidean distances under
//! every metric, in units of the quantizer's step.

use std::cell::OnceCell;

use super::nodes::Nodes;
use crate::codec::{ScalarQuantizer, Scorer, record};
use crate::kernels::{Kernels, prefetch};
use crate::{Metric, Query};

pub struct Space<'a> {
    quantizer: &'a ScalarQuantizer,
    codes: &'a [u8],
    vectors: &'a [f32],
    nodes: &'a Nodes,
    /// Under `Dot`, a further coordinate that gives all nodes the same norm. The largest inner
    /// product is then also the nearest point (Bachrach et al., 2014).
    lift: Vec<f32>,
    /// Codes that are closer than this are mostly rounding noise, so the vectors are compared.
    noise_floor: f32,
    kernels: Kernels,
}

impl<'a> Space<'a> {
    pub fn new(
        quantizer: &'a ScalarQuantizer,
        codes: &'a [u8],
        vectors: &'a [f32],
        nodes: &'a Nodes,
    ) -> Self {
        let noise_floor = (4 * quantizer.dimension() + 1024) as f32;
        let kernels = Kernels::best();
        let mut space =
            Self { quantizer, codes, vectors, nodes, lift: vec![], noise_floor, kernels };
        if quantizer.metric() == Metric::Dot {
            let norm = |node| Query::new(Metric::Dot, space.vector(node)).norm() / quantizer.step();
            let norms: Vec<f64> = (0..nodes.count()).map(norm).collect();
            let most = norms.iter().copied().fold(0.0, f64::max);
            space.lift =
                norms.iter().map(|norm| (most * most - norm * norm).sqrt() as f32).collect();
        }
        space
    }

    fn vector(&self, node: u32) -> &[f32] {
        record(self.vectors, self.quantizer.dimension(), self.nodes.first_member(node))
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
        let score = if coarse < space.noise_floor { self.exact_score(node) } else { coarse };
        match space.lift.get(node as usize) {
            Some(lift) => score + (lift - space.lift[self.node as usize]).powi(2),
            None => score,
        }
    }

    #[cold]
    fn exact_score(&self, node: u32) -> f32 {
        let space = self.space;
        let cosine = space.quantizer.metric() == Metric::Cosine;
        let metric = if cosine { Metric::Cosine } else { Metric::L2 };
        let query = self.exact.get_or_init(|| Query::new(metric, space.vector(self.node)));
        let distance = query.distance(space.vector(node));
        let squared = if cosine { 2.0 * distance } else { distance * distance };
        (squared / (space.quantizer.step() * space.quantizer.step())) as f32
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
