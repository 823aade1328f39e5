//! A walk is the best-first search of one level, shared by building and searching.

use std::sync::atomic::{AtomicU32, Ordering};

use super::pool::{Beam, Heaps, Pool, Scored};
use super::{Levels, NO_LINK};
use crate::codec::{Scorer, record};
use crate::kernels::prefetch;

/// How many times narrower than a walk the last step of the descent to it is.
const DESCENT_NARROWING: usize = 4;

/// A stored link: plain in a finished graph, atomic while threads build it.
pub trait Link {
    fn get(&self) -> u32;
}

impl Link for u32 {
    #[inline]
    fn get(&self) -> u32 {
        *self
    }
}

impl Link for AtomicU32 {
    #[inline]
    fn get(&self) -> u32 {
        self.load(Ordering::Relaxed)
    }
}

pub struct Level<'a, L> {
    pub links: &'a [L],
    pub width: usize,
}

impl<'a, L: Link> Level<'a, L> {
    pub fn slots(&self, node: u32) -> &'a [L] {
        record(self.links, self.width, node)
    }

    pub fn neighbors(&self, node: u32) -> impl Iterator<Item = u32> + use<'a, L> {
        self.slots(node).iter().map(Link::get).take_while(|&link| link != NO_LINK)
    }
}

/// The walk gave up, because it had scored more nodes than it was allowed to.
pub struct OverBudget;

/// The buffers of a walk, kept so that the next one allocates nothing.
#[derive(Default)]
pub struct Walker {
    visited: Vec<u64>,
    beam: Beam,
    unseen: Vec<u32>,
    scores: Vec<f32>,
    closer: Vec<Scored>,
    avoided: Option<u32>,
}

impl Walker {
    /// Its walks never enter the node.
    pub fn avoiding(node: u32) -> Self {
        Self { avoided: Some(node), ..Self::default() }
    }

    /// Finds where a walk with this `ef` on level `to` should start.
    ///
    /// A greedy descent can end in the wrong cluster, and a walk narrower than that cluster never
    /// leaves it. So the last level above, where a cluster is `m` times smaller, is walked too.
    /// A level of leaders is walked with the full `ef`, and all that it gives are entries.
    pub fn descend<L: Link>(
        &mut self,
        levels: &Levels,
        links: &[L],
        to: usize,
        ef: usize,
        scorer: &impl Scorer,
    ) -> Vec<Scored> {
        let mut entries = Vec::new();
        let mut best = Scored::new(scorer.score(0), 0);
        for level in (to + 1..levels.sizes.len()).rev() {
            let has_leaders = levels.leaders == Some(level);
            let narrow = if level == to + 1 { (ef / DESCENT_NARROWING).max(1) } else { 1 };
            let width = if has_leaders { ef } else { narrow };
            let level = levels.level(links, level);
            let found = self.walk(&level, &[best], width, scorer, None, usize::MAX);
            let found = found.unwrap_or_default();
            best = found.first().copied().unwrap_or(best);
            if has_leaders {
                entries = found;
            }
        }
        entries.push(best);
        entries
    }

    /// The `ef` nearest accepted nodes that the walk finds, nearest first.
    pub fn walk<L: Link>(
        &mut self,
        level: &Level<'_, L>,
        entries: &[Scored],
        ef: usize,
        scorer: &impl Scorer,
        accepts: Option<&dyn Fn(u32) -> bool>,
        budget: usize,
    ) -> Result<Vec<Scored>, OverBudget> {
        if accepts.is_some() || ef > Beam::MAX_EF {
            let mut heaps = Heaps::accepting(|node| accepts.is_none_or(|accepts| accepts(node)));
            return self.fill(&mut heaps, level, entries, ef, scorer, budget);
        }
        let mut beam = std::mem::take(&mut self.beam);
        let found = self.fill(&mut beam, level, entries, ef, scorer, budget);
        self.beam = beam;
        found
    }

    fn fill<L: Link>(
        &mut self,
        pool: &mut impl Pool,
        level: &Level<'_, L>,
        entries: &[Scored],
        ef: usize,
        scorer: &impl Scorer,
        mut budget: usize,
    ) -> Result<Vec<Scored>, OverBudget> {
        self.visited.clear();
        self.visited.resize((level.links.len() / level.width).div_ceil(64), 0);
        self.unseen.resize(level.width, 0);
        self.scores.resize(level.width, 0.0);
        self.closer.resize(level.width, Scored::WORST);
        let (visited, unseen) = (&mut self.visited[..], &mut self.unseen[..]);
        let (scores, closer) = (&mut self.scores[..], &mut self.closer[..]);

        if let Some(node) = self.avoided.filter(|&node| node as usize / 64 < visited.len()) {
            visit(visited, node);
        }
        pool.reset(ef);
        for &entry in entries {
            if visit(visited, entry.node()) {
                pool.offer(entry);
            }
        }
        while let Some(current) = pool.take() {
            // Which nodes pass is as good as random, so both lists are filtered without a branch.
            let mut count = 0;
            for node in level.neighbors(current) {
                unseen[count] = node;
                count += usize::from(visit(visited, node));
            }
            let unseen = &unseen[..count];
            budget = budget.checked_sub(count).ok_or(OverBudget)?;
            scorer.score_all(unseen, scores);
            let (bound, mut count) = (pool.bound(), 0);
            for (&node, &score) in unseen.iter().zip(&*scores) {
                closer[count] = Scored::new(score, node);
                count += usize::from(closer[count] < bound);
            }
            for &scored in &closer[..count] {
                prefetch(level.slots(scored.node()));
                pool.offer(scored);
            }
        }
        Ok(pool.nearest())
    }
}

/// Marks a node, and tells whether this is its first visit.
#[inline]
fn visit(visited: &mut [u64], node: u32) -> bool {
    let (word, bit) = (&mut visited[node as usize / 64], 1 << (node % 64));
    let first = *word & bit == 0;
    *word |= bit;
    first
}
