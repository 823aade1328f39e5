//! Keeps the nearest of a stream of candidates.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// A candidate. It orders by distance with NaN last, as Spark does, and then by id.
#[derive(Clone, Copy, Debug)]
pub struct Neighbor<Id> {
    pub distance: f64,
    pub id: Id,
}

fn by_distance(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

impl<Id: Ord> Ord for Neighbor<Id> {
    fn cmp(&self, other: &Self) -> Ordering {
        by_distance(self.distance, other.distance).then_with(|| self.id.cmp(&other.id))
    }
}

impl<Id: Ord> PartialOrd for Neighbor<Id> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Id: Ord> PartialEq for Neighbor<Id> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<Id: Ord> Eq for Neighbor<Id> {}

/// The `k` nearest candidates and, on request, every other one that ties with the last of them.
/// Memory follows the candidates kept, not `k`.
#[derive(Debug)]
pub struct TopK<Id> {
    k: usize,
    keep_ties: bool,
    nearest: BinaryHeap<Neighbor<Id>>,
    ties: Vec<Neighbor<Id>>,
}

impl<Id: Ord> TopK<Id> {
    pub fn new(k: usize, keep_ties: bool) -> Self {
        Self { k, keep_ties, nearest: BinaryHeap::new(), ties: Vec::new() }
    }

    /// The k-th distance, once there are `k` candidates.
    pub fn bound(&self) -> Option<f64> {
        let worst = self.nearest.peek()?;
        (self.nearest.len() == self.k).then_some(worst.distance)
    }

    pub fn offer(&mut self, distance: f64, id: Id) {
        let mut loser = Neighbor { distance, id };
        if self.nearest.len() < self.k {
            self.nearest.push(loser);
            return;
        }
        if let Some(mut worst) = self.nearest.peek_mut()
            && loser < *worst
        {
            std::mem::swap(&mut *worst, &mut loser);
        }
        if let (true, Some(bound)) = (self.keep_ties, self.bound()) {
            if self.ties.last().is_some_and(|tie| by_distance(tie.distance, bound).is_gt()) {
                self.ties.clear();
            }
            if by_distance(loser.distance, bound).is_eq() {
                self.ties.push(loser);
            }
        }
    }

    /// The candidates kept, nearest first.
    pub fn into_sorted(self) -> Vec<Neighbor<Id>> {
        let mut all = self.nearest.into_vec();
        all.extend(self.ties);
        all.sort_unstable();
        all
    }
}
