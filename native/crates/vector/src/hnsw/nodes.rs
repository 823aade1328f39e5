//! Groups equal vectors into nodes, and numbers the nodes in random order.

use super::Vectors;
use crate::codec::{ScalarQuantizer, coding_scale, record};
use crate::kernels::Element;
use crate::{Metric, Query};

pub struct Nodes {
    pub member_starts: Vec<u32>,
    pub members: Vec<u32>,
}

pub fn members_of<'a>(member_starts: &[u32], members: &'a [u32], node: u32) -> &'a [u32] {
    &members[member_starts[node as usize] as usize..member_starts[node as usize + 1] as usize]
}

impl Nodes {
    /// Sorting by a hash both brings equal vectors together and shuffles the rest.
    pub fn group<T: Element>(metric: Metric, vectors: &[T], dimension: usize) -> Self {
        // Adding zero folds -0.0 into 0.0. Under cosine only the direction counts.
        let identity = |id: u32| {
            let vector = record(vectors, dimension, id);
            let scale = if metric == Metric::Cosine { coding_scale(metric, vector) } else { 1.0 };
            vector.iter().map(move |&x| T::nearest(x.into() * scale + 0.0))
        };
        let count = (vectors.len() / dimension) as u32;
        let mut hashed: Vec<(u64, u32)> = (0..count).map(|id| (hash(identity(id)), id)).collect();
        hashed.sort_unstable();
        let same = |a: &(u64, u32), b: &(u64, u32)| {
            a.0 == b.0 && identity(a.1).zip(identity(b.1)).all(|(x, y)| x.into() == y.into())
        };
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

    pub fn vectors<'a, T>(&self, vectors: &'a [T], dimension: usize) -> Vec<&'a [T]> {
        (0..self.count()).map(|node| record(vectors, dimension, self.first_member(node))).collect()
    }

    /// The length of each node's vector under `Dot`, and none under the other metrics.
    pub fn lengths(&self, quantizer: &ScalarQuantizer, vectors: Vectors<'_>) -> Vec<f64> {
        if quantizer.metric() != Metric::Dot {
            return Vec::new();
        }
        let origin = Query::new(Metric::L2, &vec![0.0_f64; quantizer.dimension()]);
        (0..self.count()).map(|node| vectors.distance(&origin, self.first_member(node))).collect()
    }

    pub fn count(&self) -> u32 {
        self.member_starts.len() as u32 - 1
    }

    /// The number of one vector that the node stands for.
    pub fn first_member(&self, node: u32) -> u32 {
        self.members[self.member_starts[node as usize] as usize]
    }
}

fn hash<T: Element>(elements: impl Iterator<Item = T>) -> u64 {
    use std::hash::{DefaultHasher, Hasher};
    let mut hasher = DefaultHasher::new();
    hasher.write(bytemuck::cast_slice(&elements.collect::<Vec<_>>()));
    hasher.finish()
}
