//! A hierarchical navigable small-world graph (Malkov and Yashunin), laid out as flat arrays so
//! that it can be searched in a memory map.
//!
//! Equal vectors share a node, since a crowd of them would trap a walk. Level `l` holds the
//! first `sizes[l]` nodes, so node 0 is the entry and no level needs a table of its members. The
//! nodes of the upper levels are numbered at random, and the rest by their place in space.

mod build;
mod locality;
mod nodes;
mod pool;
mod search;
mod space;
mod walk;

use serde::{Deserialize, Serialize};

pub use build::{BuildOptions, BuiltHnsw, build, build_assisted};
pub use search::{Filter, SearchOptions, Strategy};

use crate::codec::record;
use crate::{MAX_DIMENSION, Quantizer};

/// Fills the unused end of a node's links.
const NO_LINK: u32 = u32::MAX;

/// The sizes of a graph's levels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Levels {
    /// Links for each node on the upper levels. The bottom level has twice as many.
    m: usize,
    sizes: Vec<u32>,
}

impl Levels {
    fn new(nodes: u32, m: usize) -> Self {
        let next = |&size: &u32| Some(size / m as u32).filter(|&above| above > 1);
        Self { m, sizes: std::iter::successors(Some(nodes), next).collect() }
    }

    fn width(&self, level: usize) -> usize {
        if level == 0 { 2 * self.m } else { self.m }
    }

    /// Where a level starts in the array of links.
    fn start(&self, level: usize) -> usize {
        (0..level).map(|below| self.sizes[below] as usize * self.width(below)).sum()
    }

    fn link_count(&self) -> usize {
        self.start(self.sizes.len())
    }

    fn level<'a, Link>(&self, links: &'a [Link], level: usize) -> walk::Level<'a, Link> {
        let links = &links[self.start(level)..self.start(level + 1)];
        walk::Level { links, width: self.width(level) }
    }
}

/// An index over vectors numbered from 0, borrowed from a build or from a file.
#[derive(Clone, Copy)]
pub struct Hnsw<'a> {
    pub quantizer: &'a Quantizer,
    pub levels: &'a Levels,
    /// The vectors, by their number.
    pub vectors: &'a [f32],
    pub codebook: &'a [u32],
    /// The codes, by node.
    pub codes: &'a [u8],
    /// The links of each level, bottom first, by node.
    pub links: &'a [u32],
    /// Node `n` stands for the vectors `members[member_starts[n]..member_starts[n + 1]]`.
    pub member_starts: &'a [u32],
    pub members: &'a [u32],
}

impl Hnsw<'_> {
    /// Whether the arrays fit each other, so that no search can step outside them.
    pub fn is_consistent(&self) -> bool {
        let (dimension, count) = (self.quantizer.dimension(), self.members.len());
        let sizes = &self.levels.sizes;
        let nodes = sizes.first().map_or(0, |&nodes| nodes as usize);
        let links_stay_in_level = |level: usize| {
            let links = self.levels.level(self.links, level).links;
            links.iter().all(|&link| link == NO_LINK || link < sizes[level])
        };
        (1..=MAX_DIMENSION).contains(&dimension)
            && (2..=usize::from(u16::MAX)).contains(&self.levels.m)
            && (1..=32).contains(&sizes.len())
            && sizes.is_sorted_by(|below, above| below >= above)
            && !sizes.contains(&0)
            && sizes[0] <= pool::MOST_NODES
            && self.vectors.len() == count * dimension
            && self.quantizer.fits(nodes, self.codes, self.codebook)
            && self.links.len() == self.levels.link_count()
            && (0..sizes.len()).all(links_stay_in_level)
            && self.member_starts.len() == nodes + 1
            && self.member_starts.is_sorted_by(|a, b| a < b)
            && self.member_starts[nodes] as usize == count
            && self.members.iter().all(|&id| (id as usize) < count)
    }

    fn vector(&self, id: u32) -> &[f32] {
        record(self.vectors, self.quantizer.dimension(), id)
    }

    fn members_of(&self, node: u32) -> &[u32] {
        nodes::members_of(self.member_starts, self.members, node)
    }
}
