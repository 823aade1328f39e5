//! Finds groups of near-duplicates, and a leader for each.
//!
//! A few such groups fill the pool of a walk, which then sees no further and ends in the wrong one.
//! So a graph with many has a level of leaders, on which a walk meets each group about once.

use std::collections::VecDeque;

use super::space::Space;
use crate::codec::Scorer;

/// A node is compared with so many of the leaders before it.
const WINDOW: usize = 48;
/// A node follows its nearest leader if the one of this rank, from 0, is [`GAP`] times as far in
/// squared distance. The ranks between may be other leaders of the same group.
const OUTSIDE_RANK: usize = 4;
const GAP: f32 = 4.0;
/// Smaller groups take little of a pool.
const MIN_FOLLOWERS: u32 = 8;
/// The level is worth its walk if the groups hold one node in so many.
const NODES_PER_FOLLOWER: usize = 10;

/// For each node whether it leads, or `None` if few are in groups. A node in no group leads itself.
/// `order` has all nodes, with near ones together.
pub fn find(space: &Space<'_>, order: &[u32]) -> Option<Vec<bool>> {
    let mut followers = vec![0; order.len()];
    let mut is_leader = vec![false; order.len()];
    // The first group needs others to stand out from, and the nodes are numbered at random.
    let mut window: VecDeque<u32> = (0..order.len().min(WINDOW) as u32).collect();
    window.iter().for_each(|&node| is_leader[node as usize] = true);
    if window.len() < WINDOW {
        return None;
    }
    let (mut probe, mut scores) = (space.probe(), [0.0; WINDOW]);
    for &node in order.iter().filter(|&&node| node as usize >= WINDOW) {
        probe.move_to(node);
        probe.score_all(window.make_contiguous(), &mut scores);
        let nearest = (0..WINDOW).min_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
        let inside = scores[nearest];
        let outside = *scores.select_nth_unstable_by(OUTSIDE_RANK, f32::total_cmp).1;
        if inside * GAP <= outside {
            followers[window[nearest] as usize] += 1;
        } else {
            is_leader[node as usize] = true;
            window.pop_front();
            window.push_back(node);
        }
    }
    let grouped: u32 = followers.into_iter().filter(|&count| count >= MIN_FOLLOWERS).sum();
    (grouped as usize * NODES_PER_FOLLOWER >= order.len()).then_some(is_leader)
}
