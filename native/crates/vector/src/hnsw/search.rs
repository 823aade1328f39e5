//! HNSW search: the traversal compares quantized vectors, and the best are re-ranked with the
//! originals.

use super::Hnsw;
use super::lengths::WithLengths;
use super::pool::Scored;
use super::walk::Walker;
use crate::codec::{Estimator, Scorer};
use crate::kernels::prefetch;
use crate::{Metric, Neighbor, Quantizer, Query, TopK, in_indexable_range};

/// A walk scores about this many nodes in the time that a scan measures one vector.
const WALK_STEPS_PER_SCANNED_VECTOR: usize = 4;
/// A walk scores about this many nodes for each one that it keeps.
const WALK_STEPS_PER_RESULT: usize = 8;
/// How far below the errors seen so far the next may lie, as a share of their range.
const ERROR_MARGIN: f64 = 0.25;
/// How many vectors beyond the one being measured are on their way from memory.
const RERANKED_AHEAD: usize = 2;
/// A few measurements are needed before the error is known.
const MIN_MEASURED: usize = 8;
/// So many groups of near-duplicates are measured for their errors.
const SAMPLED_LEADERS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    pub k: usize,
    /// The size of the candidate list. A higher value raises recall and latency. It is raised to
    /// exceed `k`.
    pub ef: usize,
    /// Also return the vectors found that tie with the k-th.
    pub keep_ties: bool,
    /// The query is one of the vectors, and stands for one that is not. The links of its own node
    /// lead straight to the answer, so they are not followed.
    pub held_out: bool,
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
    /// A traversal that compares quantized vectors.
    CodeWalk,
    /// A traversal that compares the original vectors, because the codes could not tell the
    /// candidates apart.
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
        let ef = options.ef.max(self.quantizer.min_ef(k));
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

/// What a walk found, nearest first.
struct Candidates {
    nearest: Vec<Scored>,
    leaders: Vec<Scored>,
}

/// The error of the codes exceeds the spread of the candidates, so the walk may have dropped closer
/// ones. `bound` is the k-th distance among them.
struct Undecided {
    bound: f64,
}

type Reranked = Result<TopK<u32>, Undecided>;

impl Search<'_> {
    /// `None` if a scan is cheaper, or if the walk did not find `k` vectors that it can vouch for.
    fn by_walking(&self) -> Option<(TopK<u32>, Strategy)> {
        let total = self.index.members.len();
        let accepted = self.filter.map_or(total, |filter| filter.count);
        let scan_cost = accepted * WALK_STEPS_PER_SCANNED_VECTOR;
        let walk_cost =
            self.options.ef.saturating_mul(WALK_STEPS_PER_RESULT * total) / accepted.max(1);
        if scan_cost <= walk_cost || !in_indexable_range(self.query.values()) {
            return None;
        }
        // A filter that excludes the query's surroundings makes a walk cost far more than expected.
        let budget = 2 * scan_cost;
        let (Hnsw { quantizer, codes, codebook, .. }, query) = (*self.index, self.query);
        let on_codes = match quantizer {
            Quantizer::Scalar(quantizer) => match quantizer.scorer(query, codes) {
                Some(scorer) => self.on_codes(&scorer, budget)?,
                None => Err(Undecided { bound: 0.0 }),
            },
            Quantizer::Turbo(quantizer) => {
                self.on_codes(&quantizer.scorer(query, codes, codebook), budget)?
            }
            Quantizer::Product(quantizer) => {
                self.on_codes(&quantizer.scorer(query, codes, codebook), budget)?
            }
        };
        let (top, strategy) = match on_codes {
            Ok(top) => (top, Strategy::CodeWalk),
            Err(Undecided { bound }) => {
                let baseline = if query.metric() == Metric::Dot { bound } else { 0.0 };
                let scorer = ExactScorer { search: self, baseline };
                let mut top = self.top_k();
                for candidate in self.walk(&scorer, budget / WALK_STEPS_PER_SCANNED_VECTOR)?.nearest
                {
                    self.offer_members(candidate.node(), &mut top);
                }
                (top, Strategy::VectorWalk)
            }
        };
        // Under dot a walk looks only for positive products.
        let bound = top.bound()?;
        (query.metric() != Metric::Dot || bound < 0.0).then_some((top, strategy))
    }

    fn on_codes(&self, scorer: &impl Estimator, budget: usize) -> Option<Reranked> {
        if self.query.metric() == Metric::Dot {
            let noise = self.index.quantizer.noise() * self.query.norm();
            let scorer = WithLengths::new(scorer, self.index.lengths, noise);
            let candidates = self.walk(&scorer, budget)?;
            // Few vectors point the query's way, and they need not be linked to each other.
            let are_positive = candidates.nearest.last()?.score() < 0.0;
            return are_positive.then(|| self.rerank(&candidates, &scorer));
        }
        Some(self.rerank(&self.walk(scorer, budget)?, scorer))
    }

    fn walk(&self, scorer: &impl Scorer, budget: usize) -> Option<Candidates> {
        let found = self.walk_with(Walker::default(), scorer, budget)?;
        if self.options.held_out
            && let Some(&own) = found.nearest.iter().find(|near| self.is_only_query(near.node()))
        {
            let mut others = self.walk_with(Walker::avoiding(own.node()), scorer, budget)?;
            others.nearest.insert(others.nearest.partition_point(|&near| near < own), own);
            return Some(others);
        }
        Some(found)
    }

    /// A node with several members would be there without the query too.
    fn is_only_query(&self, node: u32) -> bool {
        let &[id] = self.index.members_of(node) else { return false };
        let stored = self.index.vectors.as_query(self.query.metric(), self.dimension(), id);
        stored.values() == self.query.values()
    }

    fn walk_with(
        &self,
        mut walker: Walker,
        scorer: &impl Scorer,
        budget: usize,
    ) -> Option<Candidates> {
        let Hnsw { levels, links, longest, .. } = *self.index;
        let mut entries = walker.descend(levels, links, 0, self.options.ef, scorer);
        let leaders = entries[..SAMPLED_LEADERS.min(entries.len() - 1)].to_vec();
        let mut scores = vec![0.0; longest.len()];
        scorer.score_all(longest, &mut scores);
        entries
            .extend(scores.into_iter().zip(longest).map(|(score, &node)| Scored::new(score, node)));
        let accepts = |node| self.accepted_members(node).next().is_some();
        let accepts = self.filter.map(|_| &accepts as _);
        let bottom = levels.level(links, 0);
        let nearest = walker.walk(&bottom, &entries, self.options.ef, scorer, accepts, budget);
        Some(Candidates { nearest: nearest.ok()?, leaders })
    }

    /// Measures candidates in the order of their estimates, until the next cannot beat the k-th
    /// even allowing for the estimates' error.
    fn rerank<E: Estimator>(&self, candidates: &Candidates, scorer: &E) -> Reranked {
        let Candidates { nearest: candidates, leaders } = candidates;
        let mut top = self.top_k();
        let (mut min_error, mut max_error) = (f64::MAX, f64::MIN);
        let error_of = |scored: &Scored, distance: f64| {
            (distance - scorer.estimate(scored.score())) / scorer.error_scale(scored.node())
        };
        // Near-duplicates all have one error, which says nothing about that of the next group.
        for leader in leaders {
            let error = error_of(leader, self.distance(self.first_member(leader.node())));
            (min_error, max_error) = (min_error.min(error), max_error.max(error));
        }
        // Translating an address takes as long as fetching it, so the likely ones are begun together.
        let likely = candidates.iter().take(self.options.k.min(16) + RERANKED_AHEAD + 1);
        let bytes = |candidate: &Scored| {
            self.index.vectors.bytes(self.dimension(), self.first_member(candidate.node()))
        };
        for vector in Vec::from_iter(likely.map(bytes)) {
            prefetch(&vector[..1]);
            prefetch(&vector[vector.len() - 1..]);
        }
        candidates.iter().take(RERANKED_AHEAD).for_each(|first| self.prefetch(first.node()));
        for (rank, candidate) in candidates.iter().enumerate() {
            let estimate = scorer.estimate(candidate.score());
            // Vectors that were all rounded alike show less error than the next one may have.
            let resolution = scorer.resolution(candidate.node(), candidate.score());
            if resolution > 0.0 {
                min_error = min_error.min(-resolution);
            }
            if !scorer.is_biased() {
                max_error = max_error.max(-min_error);
                min_error = -max_error;
            }
            let allowance = (min_error - ERROR_MARGIN * (max_error - min_error))
                * scorer.error_scale(candidate.node());
            if rank >= MIN_MEASURED && top.bound().is_some_and(|bound| estimate + allowance > bound)
            {
                // A later candidate with a larger scale may have more error.
                if E::HAS_ERROR_SCALES && rank + MIN_MEASURED < candidates.len() {
                    continue;
                }
                return Ok(top);
            }
            if let Some(next) = candidates.get(rank + RERANKED_AHEAD) {
                self.prefetch(next.node());
            }
            let error = error_of(candidate, self.offer_members(candidate.node(), &mut top));
            (min_error, max_error) = (min_error.min(error), max_error.max(error));
        }
        // A narrow walk leaves little to spare, and asks for speed over recall.
        if candidates.len() < self.options.ef.max(2 * self.options.k + 16) {
            return Ok(top);
        }
        Err(Undecided { bound: top.bound().unwrap_or(0.0) })
    }

    /// Offers the vectors of a node, and returns their distance.
    fn offer_members(&self, node: u32, top: &mut TopK<u32>) -> f64 {
        let wanted = if self.options.keep_ties { usize::MAX } else { self.options.k };
        let mut distance = f64::NAN;
        for id in self.accepted_members(node).take(wanted) {
            distance = self.distance(id);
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
                self.index.vectors.prefetch(self.dimension(), next);
            }
            top.offer(self.distance(id), id);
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

    fn dimension(&self) -> usize {
        self.query.values().len()
    }

    fn first_member(&self, node: u32) -> u32 {
        self.index.members_of(node)[0]
    }

    fn distance(&self, id: u32) -> f64 {
        self.index.vectors.distance(self.query, id)
    }

    fn prefetch(&self, node: u32) {
        self.index.vectors.prefetch(self.dimension(), self.first_member(node));
    }
}

struct ExactScorer<'a> {
    search: &'a Search<'a>,
    /// Products may share more digits than a score has, so one of them is taken off.
    baseline: f64,
}

impl Scorer for ExactScorer<'_> {
    fn prefetch(&self, node: u32) {
        self.search.prefetch(node);
    }

    fn score(&self, node: u32) -> f32 {
        (self.search.distance(self.search.first_member(node)) - self.baseline) as f32
    }
}
