//! A graph that vectors were taken out of finds as much as one that is built without them.

use benostream_vector::hnsw::{BuildOptions, BuiltHnsw, SearchOptions, Survivors, build};
use benostream_vector::{Codec, Metric, Query};
use fastrand::Rng;

const ROWS: usize = 8000;
const QUERIES: usize = 400;
/// A narrow search, which shows weak links where the default one would hide them.
const NARROW: SearchOptions = SearchOptions { k: 10, ef: 16, keep_ties: false, held_out: false };
const RECALL_TOLERANCE: f64 = 0.015;

type Points = Vec<Vec<f32>>;

fn normal(random: &mut Rng) -> f32 {
    (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (std::f32::consts::TAU * random.f32()).cos()
}

/// Point `n` lies around center `n % centers`.
fn clusters(seed: u64, count: usize, dimension: usize, centers: usize, spread: f32) -> Points {
    let mut random = Rng::with_seed(seed);
    let point = |number: usize| {
        let mut center = Rng::with_seed((number % centers) as u64);
        (0..dimension).map(|_| normal(&mut center) + spread * normal(&mut random)).collect()
    };
    (0..count).map(point).collect()
}

struct Index {
    options: BuildOptions,
    rows: Points,
    built: BuiltHnsw,
}

impl Index {
    fn new(metric: Metric, codec: Codec, rows: Points) -> Self {
        let options = BuildOptions { metric, codec, m: 16, ef_construction: 100, threads: 1 };
        let built = build::<_, ()>(&rows.concat(), rows[0].len(), options, |_| Ok(())).unwrap();
        Self { options, rows, built }
    }

    fn retain(&self, keeps: impl FnMut(usize) -> bool) -> Option<Self> {
        let (flat, keeps) = (self.rows.concat(), Vec::from_iter((0..self.rows.len()).map(keeps)));
        let source = self.built.with(&flat);
        let survivors = Survivors::of(source.topology(), source.quantizer, source.vectors, &keeps)?;
        let kept = self.rows.iter().zip(keeps).filter(|(_, keep)| *keep);
        let rows = Vec::from_iter(kept.map(|(row, _)| row.clone()));
        let built = survivors.repair::<_, ()>(&rows.concat(), 2, |_| Ok(())).unwrap();
        assert!(built.with(&rows.concat()).is_consistent());
        Some(Self { options: self.options, rows, built })
    }

    /// Keeps the rows that are not among the `share` nearest to the first.
    fn without_a_cluster(&self, share: f64) -> Self {
        let center = Query::new(Metric::L2, &self.rows[0]);
        let mut distances = Vec::from_iter(self.rows.iter().map(|row| center.distance(row)));
        distances.sort_by(f64::total_cmp);
        let radius = distances[(share * self.rows.len() as f64) as usize];
        self.retain(|id| center.distance(&self.rows[id]) > radius).unwrap()
    }

    fn recall(&self, queries: &Points, options: SearchOptions) -> f64 {
        let (flat, mut hits) = (self.rows.concat(), 0);
        for query in queries {
            let query = Query::new(self.options.metric, query);
            let mut truth = Vec::from_iter(self.rows.iter().map(|row| query.distance(row)));
            let (found, _) = self.built.with(&flat).search(&query, options, None);
            assert!(found.iter().all(|near| near.distance == truth[near.id as usize]));
            let tenth = *truth.select_nth_unstable_by(9, f64::total_cmp).1;
            hits += found.iter().filter(|near| near.distance <= tenth).count();
        }
        hits as f64 / (10 * queries.len()) as f64
    }

    fn assert_as_good_as_new(&self, queries: &Points, label: &str) {
        self.assert_as_good_under(NARROW, queries, label);
    }

    fn assert_as_good_under(&self, options: SearchOptions, queries: &Points, label: &str) {
        let fresh = Self::new(self.options.metric, self.options.codec, self.rows.clone());
        let (own, fresh) = (self.recall(queries, options), fresh.recall(queries, options));
        println!("{label}: recall {own:.3}, and {fresh:.3} after a build");
        assert!(own >= fresh - RECALL_TOLERANCE, "{label}: {own} against {fresh}");
    }
}

#[test]
fn recall_stays_that_of_a_build() {
    let shapes =
        [(Metric::L2, 2, 1, 1.0), (Metric::Cosine, 24, 4, 0.7), (Metric::Dot, 32, 40, 0.5)];
    for (metric, dimension, centers, spread) in shapes {
        let points = |seed, count| clusters(seed, count, dimension, centers, spread);
        let (index, queries) =
            (Index::new(metric, Codec::Scalar, points(100, ROWS)), points(101, QUERIES));
        let mut random = Rng::with_seed(1);
        for share in [0.05, 0.25, 0.9] {
            let scattered = index.retain(|_| random.f64() >= share).unwrap();
            scattered.assert_as_good_as_new(&queries, &format!("{metric:?}, {share} at random"));
            let label = format!("{metric:?}, {share} in a cluster");
            index.without_a_cluster(share).assert_as_good_as_new(&queries, &label);
        }
    }
}

#[test]
fn recall_does_not_wear_off_over_many_rounds() {
    let points = |seed, count| clusters(seed, count, 24, 4, 0.7);
    let (mut index, mut random) =
        (Index::new(Metric::L2, Codec::Scalar, points(100, 2 * ROWS)), Rng::with_seed(2));
    for _ in 0..20 {
        index = index.retain(|_| random.f64() >= 0.05).unwrap();
    }
    index.assert_as_good_as_new(&points(101, QUERIES), "20 rounds");
}

#[test]
fn the_entry_and_whole_upper_levels_can_go() {
    let points = |seed, count| clusters(seed, count, 24, 40, 0.3);
    let index = Index::new(Metric::L2, Codec::Scalar, points(100, ROWS));
    let flat = index.rows.concat();
    for nodes in [1, ROWS / 16 / 16] {
        let first = &index.built.with(&flat).members[..nodes];
        let rest = index.retain(|id| !first.contains(&(id as u32))).unwrap();
        rest.assert_as_good_as_new(&points(101, QUERIES), &format!("the first {nodes} nodes"));
    }
}

#[test]
fn groups_of_near_duplicates_get_new_leaders() {
    let index = Index::new(Metric::L2, Codec::Scalar, clusters(100, ROWS, 32, 60, 0.001));
    let flat = index.rows.concat();
    // Leaders are the first nodes.
    let leaders = &index.built.with(&flat).members[..200];
    let rest = index.retain(|id| !leaders.contains(&(id as u32))).unwrap();
    // Codes cannot tell these apart, and only a wider search goes on to compare the vectors.
    let wider = SearchOptions { ef: 40, ..NARROW };
    rest.assert_as_good_under(wider, &clusters(101, QUERIES, 32, 1000, 1.0), "without the leaders");
}

#[test]
fn every_codec_is_trained_again_and_any_few_vectors_can_stay() {
    for codec in [Codec::Scalar, Codec::Turbo8, Codec::Turbo4, Codec::Product { subspaces: 4 }] {
        let mut rows = clusters(100, 1000, 16, 4, 0.7);
        rows[7] = rows[3].clone();
        let index = Index::new(Metric::Cosine, codec, rows);
        let rest = index.retain(|id| id != 3).unwrap();
        rest.assert_as_good_as_new(&clusters(101, QUERIES, 16, 4, 0.7), &format!("{codec:?}"));
        let code_bytes = |index: &Index| index.built.with(&index.rows.concat()).codes.len();
        assert_eq!(code_bytes(&rest), code_bytes(&index), "the twin keeps its node");
        for count in 1..4 {
            let few = index.retain(|id| id < count).unwrap();
            let query = Query::new(Metric::Cosine, &few.rows[0]);
            assert_eq!(
                few.built.with(&few.rows.concat()).search(&query, NARROW, None).0.len(),
                count
            );
        }
        assert!(index.retain(|_| false).is_none());
    }
}
