//! Groups equal vectors into nodes, and numbers the nodes in random order.

use crate::Metric;
use crate::codec::{coding_scale, record};

pub struct Nodes {
    pub member_starts: Vec<u32>,
    pub members: Vec<u32>,
}

pub fn members_of<'a>(member_starts: &[u32], members: &'a [u32], node: u32) -> &'a [u32] {
    &members[member_starts[node as usize] as usize..member_starts[node as usize + 1] as usize]
}

impl Nodes {
    /// Sorting by a hash both brings equal vectors together and shuffles the rest.
    pub fn group(metric: Metric, vectors: &[f32], dimension: usize) -> Self {
        // Adding zero folds -0.0 into 0.0. Under cosine only the direction counts.
        let identity = |id: u32| {
            let vector = record(vectors, dimension, id);
            let scale = coding_scale(metric, vector);
            vector.iter().map(move |&x| ((f64::from(x) * scale) as f32 + 0.0).to_bits())
        };
        let count = (vectors.len() / dimension) as u32;
        let mut hashed: Vec<(u64, u32)> = (0..count).map(|id| (hash(identity(id)), id)).collect();
        hashed.sort_unstable();
        let same = |a: &(u64, u32), b: &(u64, u32)| a.0 == b.0 && identity(a.1).eq(identity(b.1));
        let mut member_starts = vec![0];
        let mut end = 0;
        for group in hashed.chunk_by(same) {
            end += group.len() as u32;
            member_starts.push(end);
        }
        Self { member_starts, members: hashed.into_iter().map(|(_, id)| id).collect() }
    }

    /// Node `n` becomes what node `order[n]` was.
    pub fn renumber(&mut self, order: impl Iterator<Item = u32>) {
        let mut member_starts = Vec::with_capacity(self.member_starts.len());
        let mut members = Vec::with_capacity(self.members.len());
        for node in order {
            member_starts.push(members.len() as u32);
            members.extend(members_of(&self.member_starts, &self.members, node));
        }
        member_starts.push(members.len() as u32);
        *self = Self { member_starts, members };
    }

    pub fn vectors<'a>(&self, vectors: &'a [f32], dimension: usize) -> Vec<&'a [f32]> {
        (0..self.count()).map(|node| record(vectors, dimension, self.first_member(node))).collect()
    }

    pub fn count(&self) -> u32 {
        self.member_starts.len() as u32 - 1
    }

    /// The number of one vector that the node stands for.
    pub fn first_member(&self, node: u32) -> u32 {
        self.members[self.member_starts[node as usize] as usize]
    }
}

fn hash(words: impl Iterator<Item = u32>) -> u64 {
    use std::hash::{DefaultHasher, Hasher};
    let mut hasher = DefaultHasher::new();
    hasher.write(bytemuck::cast_slice(&words.collect::<Vec<_>>()));
    hasher.finish()
}
