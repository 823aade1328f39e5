//! Answers a query: walks the graph on the codes, then ranks the best by their true distance.

use super::Hnsw;
use super::pool::Scored;
use super::walk::Walker;
use crate::codec::{Estimator, Scorer};
use crate::kernels::prefetch;
use crate::{Neighbor, Quantizer, Query, TopK, in_walkable_range};

/// A walk scores about this many nodes in the time that a scan measures one vector.
const WALK_STEPS_PER_SCANNED_VECTOR: usize = 4;
/// A walk scores about this many nodes for each one that it keeps.
const WALK_STEPS_PER_RESULT: usize = 8;
/// How far below the errors seen so far the next may lie, as a share of their range.
const ERROR_MARGIN: f64 = 0.25;
/// How many vectors beyond the one being measured are on their way from memory.
const RERANKED_AHEAD: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    pub k: usize,
    /// The width of the walk. It is raised to exceed `k`.
    pub ef: usize,
    /// Also return the vectors found that tie with the k-th.
    pub keep_ties: bool,
}

/// The vectors that a search may return.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub accepts: &'a dyn Fn(u32) -> bool,
    /// About how many vectors it accepts. This only chooses the strategy.
    pub count: usize,
}

/// How a search found its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// A walk on the codes.
    CodeWalk,
    /// A walk on the vectors, because the codes could not tell the candidates apart.
    VectorWalk,
    /// An exact scan of the accepted vectors.
    Scan,
}

impl Hnsw<'_> {
    /// The nearest accepted vectors, with exact distances, nearest first. There are `k` whenever
    /// `k` are accepted. The query has the index's metric and dimension.
    pub fn search(
        &self,
        query: &Query,
        options: SearchOptions,
        filter: Option<Filter<'_>>,
    ) -> (Vec<Neighbor<u32>>, Strategy) {
        let k = options.k;
        let ef = options.ef.max(self.quantizer.least_width(k));
        let search =
            Search { index: self, query, options: SearchOptions { ef, ..options }, filter };
        let (top, strategy) =
            search.by_walking().unwrap_or_else(|| (search.scan(), Strategy::Scan));
        (top.into_sorted(), strategy)
    }
}

struct Search<'a> {
    index: &'a Hnsw<'a>,
    query: &'a Query,
    options: SearchOptions,
    filter: Option<Filter<'a>>,
}

impl Search<'_> {
    /// `None` if a scan is cheaper, or if the walk did not find `k` vectors.
    fn by_walking(&self) -> Option<(TopK<u32>, Strategy)> {
        let total = self.index.members.len();
        let accepted = self.filter.map_or(total, |filter| filter.count);
        let scan_cost = accepted * WALK_STEPS_PER_SCANNED_VECTOR;
        let walk_cost =
            self.options.ef.saturating_mul(WALK_STEPS_PER_RESULT * total) / accepted.max(1);
        if scan_cost <= walk_cost || !in_walkable_range(self.query.values()) {
            return None;
        }
        // A filter that excludes the query's surroundings makes a walk cost far more than expected.
        let budget = 2 * scan_cost;
        let (Hnsw { quantizer, codes, codebook, .. }, query) = (*self.index, self.query);
        let on_codes = match quantizer {
            Quantizer::Scalar(quantizer) => match quantizer.scorer(query, codes) {
                Some(scorer) => self.on_codes(&scorer, budget)?,
                None => None,
            },
            Quantizer::Turbo(quantizer) => {
                self.on_codes(&quantizer.scorer(query, codes, codebook), budget)?
            }
            Quantizer::Product(quantizer) => {
                self.on_codes(&quantizer.scorer(query, codes, codebook), budget)?
            }
        };
        if let Some(top) = on_codes {
            return top.bound().map(|_| (top, Strategy::CodeWalk));
        }
        let mut top = self.top_k();
        for candidate in self.walk(self, budget / WALK_STEPS_PER_SCANNED_VECTOR)? {
            self.offer_members(candidate.node(), &mut top);
        }
        top.bound().map(|_| (top, Strategy::VectorWalk))
    }

    fn on_codes(&self, scorer: &impl Estimator, budget: usize) -> Option<Option<TopK<u32>>> {
        Some(self.rerank(&self.walk(scorer, budget)?, scorer))
    }

    fn walk(&self, scorer: &impl Scorer, budget: usize) -> Option<Vec<Scored>> {
        let Hnsw { levels, links, .. } = *self.index;
        let mut walker = Walker::default();
        let entry = walker.descend(levels, links, 0, self.options.ef, scorer);
        let accepts = |node| self.accepted_members(node).next().is_some();
        let accepts = self.filter.map(|_| &accepts as _);
        let bottom = levels.level(links, 0);
        walker.walk(&bottom, entry, self.options.ef, scorer, accepts, budget).ok()
    }

    /// Measures candidates in the order of their estimates, until the next cannot beat the k-th
    /// even allowing for the estimates' error. `None` if the error exceeds the spread of the
    /// candidates, since the walk may then have dropped closer ones.
    fn rerank(&self, candidates: &[Scored], scorer: &impl Estimator) -> Option<TopK<u32>> {
        let mut top = self.top_k();
        let (mut least, mut most) = (f64::MAX, f64::MIN);
        // Translating an address takes as long as fetching it, so the likely ones are begun together.
        let likely = candidates.iter().take(self.options.k.min(16) + RERANKED_AHEAD + 1);
        for vector in Vec::from_iter(likely.map(|candidate| self.node_vector(candidate.node()))) {
            prefetch(&vector[..1]);
            prefetch(&vector[vector.len() - 1..]);
        }
        candidates.iter().take(RERANKED_AHEAD).for_each(|first| self.prefetch(first.node()));
        for (measured, candidate) in candidates.iter().enumerate() {
            let estimate = scorer.estimate(candidate.score());
            // Vectors that were all rounded alike show less error than the next one may have.
            let resolution = scorer.resolution(candidate.node(), candidate.score());
            if resolution > 0.0 {
                least = least.min(-resolution);
            }
            if !scorer.is_biased() {
                most = most.max(-least);
                least = -most;
            }
            let beaten = |bound| estimate + least - ERROR_MARGIN * (most - least) > bound;
            // A few measurements are needed before the error is known.
            if measured >= 8 && top.bound().is_some_and(beaten) {
                return Some(top);
            }
            if let Some(next) = candidates.get(measured + RERANKED_AHEAD) {
                self.prefetch(next.node());
            }
            let error = self.offer_members(candidate.node(), &mut top) - estimate;
            (least, most) = (least.min(error), most.max(error));
        }
        // A narrow walk leaves little to spare, and asks for speed over recall.
        let undecided = candidates.len() >= self.options.ef.max(2 * self.options.k + 16);
        (!undecided).then_some(top)
    }

    /// Offers the vectors of a node, and returns their distance.
    fn offer_members(&self, node: u32, top: &mut TopK<u32>) -> f64 {
        let wanted = if self.options.keep_ties { usize::MAX } else { self.options.k };
        let mut distance = f64::NAN;
        for id in self.accepted_members(node).take(wanted) {
            distance = self.query.distance(self.index.vector(id));
            top.offer(distance, id);
        }
        distance
    }

    fn scan(&self) -> TopK<u32> {
        let mut top = self.top_k();
        let ids = 0..self.index.members.len() as u32;
        let mut ids = ids.filter(|&id| self.accepts(id)).peekable();
        while let Some(id) = ids.next() {
            if let Some(&next) = ids.peek() {
                prefetch(self.index.vector(next));
            }
            top.offer(self.query.distance(self.index.vector(id)), id);
        }
        top
    }

    fn top_k(&self) -> TopK<u32> {
        TopK::new(self.options.k, self.options.keep_ties)
    }

    fn accepts(&self, id: u32) -> bool {
        self.filter.is_none_or(|filter| (filter.accepts)(id))
    }

    fn accepted_members(&self, node: u32) -> impl Iterator<Item = u32> {
        self.index.members_of(node).iter().copied().filter(|&id| self.accepts(id))
    }

    fn node_vector(&self, node: u32) -> &[f32] {
        self.index.vector(self.index.members_of(node)[0])
    }
}

impl Scorer for Search<'_> {
    fn prefetch(&self, node: u32) {
        prefetch(self.node_vector(node));
    }

    fn score(&self, node: u32) -> f32 {
        self.query.distance(self.node_vector(node)) as f32
    }
}
