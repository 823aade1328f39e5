//! The best-first walk over one level, shared by building and searching.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Levels, NO_LINK};
use crate::codec::{Scorer, record};
use crate::kernels::prefetch;

/// How many nodes ahead of the one being scored are on their way from memory.
const PREFETCH_AHEAD: usize = 3;
/// How many times narrower than a walk the last step of the descent to it is.
const DESCENT_NARROWING: usize = 4;

/// A stored link: plain in a finished graph, atomic while threads build it.
pub trait Link {
    fn get(&self) -> u32;
}

impl Link for u32 {
    fn get(&self) -> u32 {
        *self
    }
}

impl Link for AtomicU32 {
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

/// A score and a node in one integer that orders by score, which keeps the heaps cheap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scored(i64);

impl Scored {
    const WORST: Self = Self(i64::MAX);

    pub fn new(score: f32, node: u32) -> Self {
        Self((i64::from(order_preserving(score.to_bits() as i32)) << 32) | i64::from(node))
    }

    pub fn score(self) -> f32 {
        f32::from_bits(order_preserving((self.0 >> 32) as i32) as u32)
    }

    pub fn node(self) -> u32 {
        self.0 as u32
    }
}

/// Turns a float's bits into an integer of the same order, and back.
fn order_preserving(bits: i32) -> i32 {
    bits ^ (((bits >> 31) as u32) >> 1) as i32
}

/// The walk gave up, because it had scored more nodes than it was allowed to.
pub struct OverBudget;

/// The buffers of a walk, kept so that the next one allocates nothing.
#[derive(Default)]
pub struct Walker {
    visited: Vec<u64>,
    frontier: BinaryHeap<Reverse<Scored>>,
    nearest: BinaryHeap<Scored>,
    unseen: Vec<u32>,
}

impl Walker {
    /// Finds where a walk of width `ef` on level `to` should start.
    ///
    /// A greedy descent can end in the wrong cluster, and a walk narrower than that cluster never
    /// leaves it. So the last level above, where a cluster is `m` times smaller, is walked too.
    pub fn descend<L: Link>(
        &mut self,
        levels: &Levels,
        links: &[L],
        to: usize,
        ef: usize,
        scorer: &impl Scorer,
    ) -> Scored {
        let mut best = Scored::new(scorer.score(0), 0);
        for level in (to + 1..levels.sizes.len()).rev() {
            let width = if level == to + 1 { (ef / DESCENT_NARROWING).max(1) } else { 1 };
            let level = levels.level(links, level);
            let found = self.walk(&level, best, width, scorer, |_| true, usize::MAX);
            best = found.unwrap_or_default().first().copied().unwrap_or(best);
        }
        best
    }

    /// The `ef` nearest accepted nodes that the walk finds, nearest first. It passes through the
    /// nodes that are not accepted, so a filter cannot cut the graph apart.
    pub fn walk<L: Link>(
        &mut self,
        level: &Level<'_, L>,
        entry: Scored,
        ef: usize,
        scorer: &impl Scorer,
        accept: impl Fn(u32) -> bool,
        mut budget: usize,
    ) -> Result<Vec<Scored>, OverBudget> {
        self.visited.clear();
        self.visited.resize((level.links.len() / level.width).div_ceil(64), 0);
        self.unseen.resize(level.width, 0);
        self.frontier.clear();
        self.nearest.clear();

        visit(&mut self.visited, entry.node());
        self.frontier.push(Reverse(entry));
        if accept(entry.node()) {
            self.nearest.push(entry);
        }
        let mut bound = if self.nearest.len() >= ef { entry } else { Scored::WORST };
        while let Some(Reverse(current)) = self.frontier.pop() {
            if current > bound {
                break;
            }
            let mut count = 0;
            for node in level.neighbors(current.node()) {
                self.unseen[count] = node;
                count += usize::from(visit(&mut self.visited, node));
            }
            let unseen = &self.unseen[..count];
            budget = budget.checked_sub(count).ok_or(OverBudget)?;
            unseen.iter().take(PREFETCH_AHEAD).for_each(|&node| scorer.prefetch(node));
            for (position, &node) in unseen.iter().enumerate() {
                if let Some(&ahead) = unseen.get(position + PREFETCH_AHEAD) {
                    scorer.prefetch(ahead);
                }
                let scored = Scored::new(scorer.score(node), node);
                if scored >= bound {
                    continue;
                }
                prefetch(level.slots(node));
                self.frontier.push(Reverse(scored));
                if !accept(node) {
                    continue;
                }
                if self.nearest.len() < ef {
                    self.nearest.push(scored);
                } else if let Some(mut worst) = self.nearest.peek_mut() {
                    *worst = scored.min(*worst);
                }
                if self.nearest.len() >= ef {
                    bound = self.nearest.peek().copied().unwrap_or(bound);
                }
            }
        }
        let mut found: Vec<Scored> = self.nearest.drain().collect();
        found.sort_unstable();
        Ok(found)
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
