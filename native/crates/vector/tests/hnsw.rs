use benostream_vector::hnsw::{
    BuildOptions, BuiltHnsw, Filter, Hnsw, SearchOptions, Strategy, build,
};
use benostream_vector::{Codec, Metric, Query};
use fastrand::Rng;

const METRICS: [Metric; 3] = [Metric::Cosine, Metric::L2, Metric::Dot];
const TOP_10: SearchOptions = SearchOptions { k: 10, ef: 64, keep_ties: false, held_out: false };

const QUANTIZERS: [Codec; 3] = [Codec::Turbo8, Codec::Turbo4, Codec::Product { subspaces: 25 }];

struct Fixture {
    metric: Metric,
    rows: Vec<Vec<f32>>,
    flat: Vec<f32>,
    built: BuiltHnsw,
}

fn options(metric: Metric) -> BuildOptions {
    BuildOptions { metric, codec: Codec::Scalar, m: 16, ef_construction: 100, threads: 2 }
}

impl Fixture {
    fn new(metric: Metric, rows: Vec<Vec<f32>>) -> Self {
        Self::coded(metric, Codec::Scalar, rows)
    }

    fn coded(metric: Metric, codec: Codec, rows: Vec<Vec<f32>>) -> Self {
        let flat = rows.concat();
        let built =
            build::<_, ()>(&flat, rows[0].len(), BuildOptions { codec, ..options(metric) }, |_| {
                Ok(())
            })
            .unwrap();
        assert!(built.with(&flat).is_consistent());
        Self { metric, rows, flat, built }
    }

    /// The share of results that are as close as brute force's k-th, and the strategies used.
    fn recall(
        &self,
        queries: &[Vec<f32>],
        options: SearchOptions,
        accepts: &dyn Fn(u32) -> bool,
    ) -> (f64, Vec<Strategy>) {
        let accepted: Vec<u32> = (0..self.rows.len() as u32).filter(|&id| accepts(id)).collect();
        let filter =
            (accepted.len() < self.rows.len()).then_some(Filter { accepts, count: accepted.len() });
        let k = options.k.min(accepted.len());
        let (mut hits, mut strategies) = (0, vec![]);
        for query in queries {
            let query = Query::new(self.metric, query);
            let distance = |id: u32| query.distance(&self.rows[id as usize]);
            let mut truth: Vec<f64> = accepted.iter().map(|&id| distance(id)).collect();
            truth.sort_by(f64::total_cmp);
            let (found, strategy) = self.built.with(&self.flat).search(&query, options, filter);
            assert_eq!(found.len(), k);
            assert!(found.is_sorted_by(|a, b| a < b));
            assert!(found.iter().all(|n| accepts(n.id) && n.distance == distance(n.id)));
            hits += found.iter().filter(|n| n.distance <= truth[k - 1]).count();
            if !strategies.contains(&strategy) {
                strategies.push(strategy);
            }
        }
        (hits as f64 / (k * queries.len()) as f64, strategies)
    }
}

/// Points around 30 centres, `spread` wide.
fn clusters(seed: u64, count: usize, dimension: usize, spread: f32) -> Vec<Vec<f32>> {
    let mut random = Rng::with_seed(seed);
    let point = |_| {
        let mut center = Rng::with_seed(random.u64(0..30));
        (0..dimension).map(|_| center.f32() - 0.5 + (random.f32() - 0.5) * spread).collect()
    };
    (0..count).map(point).collect()
}

#[test]
fn finds_neighbours_under_each_metric_on_the_codes() {
    for metric in METRICS {
        let fixture = Fixture::new(metric, clusters(1, 6000, 37, 0.8));
        let (recall, strategies) = fixture.recall(&clusters(2, 100, 37, 0.8), TOP_10, &|_| true);
        assert!(recall >= 0.98, "{metric:?}: {recall}");
        assert_eq!(strategies, [Strategy::CodeWalk]);
    }
}

#[test]
fn filters_apply_during_the_walk_and_a_selective_one_is_scanned() {
    let fixture = Fixture::new(Metric::L2, clusters(1, 8000, 24, 0.8));
    let queries = clusters(2, 50, 24, 0.8);
    let (recall, strategies) = fixture.recall(&queries, TOP_10, &|id| id % 3 == 0);
    assert!(recall >= 0.98, "{recall}");
    assert_eq!(strategies, [Strategy::CodeWalk]);
    assert_eq!(fixture.recall(&queries, TOP_10, &|id| id % 100 == 0), (1.0, vec![Strategy::Scan]));
    assert_eq!(fixture.recall(&queries, TOP_10, &|id| id < 3), (1.0, vec![Strategy::Scan]));
}

#[test]
fn a_filter_that_excludes_the_surroundings_still_fills_k() {
    let fixture = Fixture::new(Metric::L2, (0..20_000).map(|i| vec![i as f32, 0.0]).collect());
    assert_eq!(fixture.recall(&[vec![0.0, 0.0]], TOP_10, &|id| id >= 18_000).0, 1.0);
}

#[test]
fn k_may_exceed_the_width_and_the_index() {
    let fixture = Fixture::new(Metric::Cosine, clusters(1, 5000, 16, 0.8));
    for k in [1, 500, 5000, usize::MAX] {
        let options = SearchOptions { k, ef: 1, keep_ties: false, held_out: false };
        let (recall, _) = fixture.recall(&clusters(2, 20, 16, 0.8), options, &|_| true);
        assert!(recall >= if k == 1 { 0.5 } else { 0.95 }, "k {k}: {recall}");
    }
}

#[test]
fn identical_vectors_do_not_trap_the_walk() {
    for metric in METRICS {
        let mut rows = clusters(1, 3000, 16, 0.8);
        rows.extend(vec![rows[0].clone(); 6000]);
        let mut queries = clusters(2, 50, 16, 0.8);
        queries.push(rows[0].clone());
        let (recall, _) = Fixture::new(metric, rows).recall(&queries, TOP_10, &|_| true);
        assert!(recall >= 0.98, "{metric:?}: {recall}");
    }
}

#[test]
fn ties_with_the_last_result_are_returned_on_request() {
    let mut rows = clusters(1, 3000, 8, 0.8);
    rows.extend(vec![rows[0].clone(); 40]);
    let fixture = Fixture::new(Metric::L2, rows);
    let query = Query::new(Metric::L2, &fixture.rows[0]);
    let options = SearchOptions { keep_ties: true, ..TOP_10 };
    assert_eq!(fixture.built.with(&fixture.flat).search(&query, options, None).0.len(), 41);
}

#[test]
fn data_too_fine_for_the_codes_is_walked_on_the_vectors() {
    let mut with_outlier = clusters(1, 4000, 16, 0.8);
    with_outlier.push(vec![1e9; 16]);
    let cases = [
        (Metric::L2, with_outlier, clusters(2, 50, 16, 0.8)),
        (Metric::L2, clusters(1, 6000, 16, 1e-4), clusters(2, 50, 16, 1e-4)),
        (Metric::Cosine, clusters(1, 6000, 16, 1e-4), clusters(2, 50, 16, 1e-4)),
        (Metric::Dot, clusters(1, 6000, 16, 1e-4), clusters(2, 50, 16, 1e-4)),
    ];
    for (metric, rows, queries) in cases {
        let (recall, strategies) = Fixture::new(metric, rows).recall(&queries, TOP_10, &|_| true);
        assert!(recall >= 0.98, "{metric:?}: {recall}");
        assert!(strategies.contains(&Strategy::VectorWalk));
    }
}

#[test]
fn points_on_a_line_are_found_from_near_and_far() {
    let fixture = Fixture::new(Metric::L2, (0..5000).map(|i| vec![i as f32; 64]).collect());
    let queries: Vec<_> =
        (0..200).map(|i| i as f32 * 24.7).chain([-1e7, 1e7]).map(|x| vec![x; 64]).collect();
    assert_eq!(fixture.recall(&queries, TOP_10, &|_| true).0, 1.0);
}

#[test]
fn tiny_indexes_work() {
    for metric in METRICS {
        for count in [1, 2, 17] {
            let fixture = Fixture::new(metric, clusters(1, count, 1, 0.8));
            assert_eq!(fixture.recall(&[vec![0.3]], TOP_10, &|_| true).0, 1.0);
        }
    }
}

#[test]
fn an_error_from_the_report_stops_the_build() {
    let flat = clusters(1, 20_000, 16, 0.8).concat();
    let mut shares = vec![];
    let result = build(&flat, 16, options(Metric::L2), |share| {
        shares.push(share);
        if shares.len() == 3 { Err("stop") } else { Ok(()) }
    });
    assert_eq!(result.err(), Some("stop"));
    assert!(shares.len() == 3 && shares.is_sorted());
}

#[test]
fn arrays_that_do_not_fit_each_other_are_noticed() {
    let fixture = Fixture::new(Metric::L2, clusters(1, 500, 8, 0.8));
    let good = fixture.built.with(&fixture.flat);
    let mut links = good.links.to_vec();
    links[3] = 500;
    assert!(!Hnsw { links: &links, ..good }.is_consistent());
    assert!(!Hnsw { codes: &good.codes[64..], ..good }.is_consistent());
    assert!(!Hnsw { members: &good.members[1..], ..good }.is_consistent());
    assert!(!Hnsw { member_starts: &[], ..good }.is_consistent());
}

#[test]
fn quantizers_find_neighbours_on_codes_of_their_stated_size() {
    for metric in METRICS {
        for (codec, bytes) in QUANTIZERS.into_iter().zip([109, 59, 25]) {
            let fixture = Fixture::coded(metric, codec, clusters(1, 4000, 101, 0.8));
            let options = SearchOptions { ef: 200, ..TOP_10 };
            let (recall, strategies) =
                fixture.recall(&clusters(2, 50, 101, 0.8), options, &|_| true);
            assert!(recall >= 0.97, "{metric:?}, {codec:?}: {recall}");
            assert_eq!(strategies, [Strategy::CodeWalk]);
            let good = fixture.built.with(&fixture.flat);
            assert_eq!(good.codes.len() / 4000, bytes);
            assert!(!Hnsw { codebook: &good.codebook[1..], ..good }.is_consistent());
            assert!(!Hnsw { codes: &good.codes[128..], ..good }.is_consistent());
        }
    }
}

#[test]
fn quantizers_take_few_identical_or_nearly_identical_vectors() {
    for codec in QUANTIZERS {
        for metric in METRICS {
            for (count, dimension, spread) in
                [(1, 1, 0.8), (2, 3, 0.8), (300, 1, 0.8), (300, 5, 0.0), (3000, 16, 1e-4)]
            {
                let fixture = Fixture::coded(metric, codec, clusters(1, count, dimension, spread));
                let (recall, _) =
                    fixture.recall(&clusters(2, 20, dimension, spread), TOP_10, &|_| true);
                assert!(recall >= 0.95, "{metric:?}, {codec:?}, {count} x {dimension}: {recall}");
            }
        }
    }
}

#[test]
fn quantizers_keep_their_recall_at_a_large_k() {
    for codec in QUANTIZERS {
        let mut random = Rng::with_seed(1);
        let mut points = |count| {
            Vec::from_iter((0..count).map(|_| {
                Vec::from_iter((0..100).map(|at| random.f32() / (1.0 + at as f32 / 20.0)))
            }))
        };
        let fixture = Fixture::coded(Metric::L2, codec, points(8000));
        let (recall, _) =
            fixture.recall(&points(10), SearchOptions { k: 300, ..TOP_10 }, &|_| true);
        assert!(recall >= 0.95, "{codec:?}: {recall}");
    }
}

#[test]
fn many_threads_build_as_good_a_graph_as_one() {
    let (rows, queries) = (clusters(1, 20_000, 16, 0.8), clusters(2, 200, 16, 0.8));
    let [alone, many] = [1, 48].map(|threads| {
        let (metric, flat) = (Metric::L2, rows.concat());
        let built =
            build::<_, ()>(&flat, 16, BuildOptions { threads, ..options(metric) }, |_| Ok(()));
        let fixture = Fixture { metric, rows: rows.clone(), flat, built: built.unwrap() };
        fixture.recall(&queries, SearchOptions { ef: 24, ..TOP_10 }, &|_| true).0
    });
    assert!(alone >= 0.97 && many >= alone - 0.015, "{alone} alone, {many} with many");
}

#[test]
fn a_filter_that_accepts_all_and_a_very_wide_walk_change_no_answer() {
    let fixture = Fixture::new(Metric::L2, clusters(1, 6000, 24, 0.8));
    let index = fixture.built.with(&fixture.flat);
    let all = Filter { accepts: &|_| true, count: 6000 };
    for query in clusters(2, 30, 24, 0.8) {
        let query = Query::new(Metric::L2, &query);
        assert_eq!(index.search(&query, TOP_10, Some(all)), index.search(&query, TOP_10, None));
        let at = |ef| index.search(&query, SearchOptions { ef, ..TOP_10 }, None);
        assert_eq!(at(1500), at(1000));
    }
}
