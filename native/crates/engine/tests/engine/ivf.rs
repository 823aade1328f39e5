//! Runs of `ivf_rq` find what an exact scan finds, as often as was asked for.

use std::collections::BTreeSet;
use std::fs;

use benostream_engine::messages::*;
use benostream_engine::{Error, requests};
use fastrand::Rng;

use crate::support::process::in_own_process;
use crate::support::runs::*;
use crate::support::store::Store;
use crate::support::values::Value;
use crate::support::vectors::*;
use crate::support::*;

#[test]
fn the_recall_is_the_one_that_was_asked_for() {
    for metric in [Metric::Cosine, Metric::L2, Metric::Dot] {
        let table = Table::of_points(metric, &points(60_000, 1));
        let (runs, queries) = ([table.build(400, 3).0], points(150, 2));
        let recalls = [(10, 0.8), (10, 0.97), (100, 0.9), (10, 1.0)].map(|asked| {
            let (recall, measured) = table.recall(&runs, &queries, asked, None);
            assert!(recall >= asked.1 - 0.02, "{metric:?} {asked:?}: {recall}");
            assert!(measured < 6 * asked.0 as u64, "{metric:?} {asked:?} measures {measured}");
            recall
        });
        assert_eq!(recalls[3], 1.0, "{metric:?}");
        assert!(
            metric == Metric::Dot || recalls[0] < recalls[1],
            "{metric:?} scans all: {recalls:?}"
        );
    }
}

#[test]
fn the_recall_holds_where_k_exceeds_a_cluster() {
    let mut random = Rng::with_seed(26);
    let mut point = |_| {
        let mut center = Rng::with_seed(random.u64(..200));
        Vec::from_iter((0..DIMENSION).map(|_| normal(&mut center) + 0.7 * normal(&mut random)))
    };
    let table = Table::of_points(Metric::L2, &Vec::from_iter((0..90_000).map(&mut point)));
    let (runs, queries) = ([table.build(175, 0).0], Vec::from_iter((0..25).map(point)));
    for k in [500, 2000] {
        let (recall, _) = table.recall(&runs, &queries, (k, 0.97), None);
        assert!(recall >= 0.955, "{k}: {recall}");
    }
}

#[test]
fn the_recall_holds_among_near_copies_and_in_groups_that_lie_far_apart() {
    let mut random = Rng::with_seed(10);
    let mut even = |count: usize, offset: f64| {
        let mut point = |at| [(); DIMENSION].map(|()| random.f64() + offset * (at % 2) as f64);
        Vec::from_iter((0..count).map(|at| point(at).to_vec()))
    };
    let (originals, noise) = (even(3000, 0.0), even(36_000, 0.0));
    let copy = |(original, noise): (&Vec<f64>, &Vec<f64>)| {
        Vec::from_iter(original.iter().zip(noise).map(|(x, noise)| x + noise / 100.0))
    };
    let copies = Vec::from_iter(originals.iter().cycle().zip(&noise).map(copy));
    let sets = [(copies, even(150, 0.0)), (even(20_000, 1e5), even(40, 1e5))];
    for (number, (rows, queries)) in sets.into_iter().enumerate() {
        let table = Table::of_points(Metric::L2, &rows);
        let runs = [table.build(rows.len() / 512, 0).0];
        let (recall, _) = table.recall(&runs, &queries, (10, 0.97), None);
        assert!(recall >= 0.94, "set {number}: {recall}");
    }
}

#[test]
fn every_width_of_codes_and_vectors_finds_the_neighbours() {
    let mut random = Rng::with_seed(3);
    for (bits, dimension) in (1..=8).zip([1, 7, 64, 65, 200, 384, 1000, 4200]) {
        let mut point = |_| Vec::from_iter((0..dimension).map(|_| f64::from(random.f32() - 0.3)));
        let mut table = Table::of_points(Metric::L2, &Vec::from_iter((0..400).map(&mut point)));
        let queries = Vec::from_iter((0..10).map(point));
        for (bits, stores_vectors) in [(bits, false), (9 - bits, true)] {
            table.rows = RunRows { bits, stores_vectors, ..table.rows };
            let (recall, measured) =
                table.recall(&[table.build(3, 0).0], &queries, (10, 0.99), None);
            assert!(
                recall >= 0.98 && (measured == 0) == stores_vectors,
                "{bits} x {dimension}: {recall}, {measured}"
            );
        }
    }
}

#[test]
fn filters_keep_the_recall_in_each_plan() {
    let mut all = points(150_000, 4);
    // The first rows lie away from the queries.
    all.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut queries = points(400, 5);
    queries.retain(|query| query[0] > 1.5);
    let mut table = Table::of_points(Metric::L2, &all);
    let tag = |name: &str| Predicate::Compare {
        field: top_level(&tag_column()),
        operator: Operator::Equal,
        literal: Literal::Bytes { value: name.into() },
    };
    let below = |id| compare(&id_column(), Operator::Less, id);
    let not = |operand: Predicate| Predicate::Not { operand: operand.into() };
    let filters = [
        not(tag("tenant 7")),
        tag("tenant 7"),
        Predicate::IsNull { field: top_level(&tag_column()) },
        below(75_000),
        below(1500),
        below(40),
        Predicate::Or { operands: vec![tag("nobody"), not(below(140_000))] },
        tag("nobody"),
    ];
    for included in [vec![], vec![top_level(&id_column()), top_level(&tag_column())]] {
        table.rows.included = included;
        let runs = [table.build(600, 2).0];
        for filter in &filters {
            let (recall, _) = table.recall(&runs, &queries[..25], (10, 0.97), Some(filter.clone()));
            assert!(recall >= 0.94, "{filter:?}: {recall}");
        }
        let rows_read = |filter: &Predicate| {
            let mut rows = searched(&runs, &[]);
            rows.scan.filter = Some(filter.clone());
            scored(rows, table.ranking(&queries[0], 0.97), 10).1.rows_read
        };
        assert!(rows_read(&filters[0]) < 100, "a filter that most rows pass has a mask");
        assert_eq!(rows_read(&filters[1]) < 100, !table.rows.included.is_empty());
    }
}

#[test]
fn odd_vectors_and_odd_tables_give_the_rows_of_a_scan() {
    let plain = |count| points(count, 6).into_iter().map(|point| vector(&point));
    let odd = [f64::NAN, 0.0, 1e30, 1e-30, 1e14, f64::INFINITY].map(|x| vector(&[x; DIMENSION]));
    let tight = points(12_000, 7).into_iter().zip(0..).map(|(point, id)| {
        vector(&Vec::from_iter(point.iter().map(|x| 1e6 * f64::from(id % 3) + x / 100.0)))
    });
    let tables = [
        Vec::from_iter(plain(1)),
        vec![Value::Null; 30],
        Vec::from_iter(plain(12).chain(odd.clone()).chain([Value::Null])),
        Vec::from_iter(plain(9000).chain(odd.clone())),
        Vec::from_iter(plain(3).cycle().take(9000)),
        Vec::from_iter(plain(1).cycle().take(10_000).chain(plain(2000))),
        Vec::from_iter(tight),
    ];
    for (number, vectors) in tables.into_iter().enumerate() {
        let own = vectors[vectors.len() / 2].parts().iter().map(|x| x.as_real().unwrap() + 0.004);
        let mut queries = points(4, 8);
        queries.extend([
            vec![0.0; DIMENSION],
            vec![1e14; DIMENSION],
            vec![1e200; DIMENSION],
            own.collect(),
        ]);
        queries.retain(|query| !query.is_empty());
        for metric in [Metric::Cosine, Metric::L2, Metric::Dot] {
            let mut table = Table::new(metric, Primitive::Double, vectors.clone());
            table.rows.dimension = DIMENSION;
            let runs = [table.build(40, number % 3).0];
            for k in [1, 17] {
                let (recall, _) = table.recall(&runs, &queries, (k, 1.0), None);
                assert_eq!(recall, 1.0, "table {number}, {metric:?}, k {k}");
            }
        }
    }
}

#[test]
fn groups_route_a_query_among_many_lists() {
    let table = Table::of_points(Metric::L2, &points(130_000, 9));
    let runs = [table.build(6000, 2).0];
    assert!(table.recall(&runs, &points(60, 10), (10, 0.9), None).0 >= 0.87);
}

#[test]
fn a_join_gives_the_pairs_of_single_searches_over_several_runs() {
    let table = Table::of_points(Metric::Cosine, &points(40_000, 11));
    let runs = [0..30_000, 30_000..39_000, 39_000..40_000]
        .map(|own| table.build_of(own.clone(), own.len() / 200, 0).0);
    let (queries, column) = (points(100, 12), table.rows.field.column.clone());
    assert!(table.recall(&runs, &queries, (10, 0.97), None).0 >= 0.955);

    let rows = numbered(queries.iter().map(|query| vector(query)));
    let vectors = batch(&[id_column(), column.clone()], &rows).column(1).clone();
    let join = JoinQuery {
        queries: column,
        field: table.rows.field.clone(),
        metric: Metric::Cosine,
        k: 10,
        effort: effort(1),
        max_distance: None,
        unusable: Unusable::LeftOut,
        gpu: None,
    };
    let pairs = requests::join(&searched(&runs, &[]), &join, &vectors, &mut unmonitored).unwrap();
    let answer = [id_column(), primitive(0, Primitive::Int), primitive(0, Primitive::Double)];
    let joined =
        drain(pairs, &answer).unwrap().0.into_iter().map(|row| row[0].as_whole().unwrap() as usize);
    let single = |query: &Vec<f64>| {
        scored(searched(&runs, &[]), table.ranking(query, join.effort.recall), 10).0
    };
    assert!(joined.eq(queries.iter().flat_map(single).map(|row| row.0)));
}

#[test]
fn portions_share_the_rows_and_keep_the_recall_against_a_filter() {
    let mut all = points(100_000, 24);
    all.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut queries = points(400, 25);
    queries.retain(|query| query[0] > 1.5);
    let table = Table::of_points(Metric::L2, &all);
    let (run, mut started) = (table.build(400, 3).0, 0);
    for below in [None, Some(50_000), Some(1000), Some(4)] {
        let (mut hits, mut wanted) = (0, 0);
        for query in &queries[..20] {
            let ask = |mut rows: SearchedRows| {
                rows.scan.filter = below.map(|id| compare(&id_column(), Operator::Less, id));
                scored(rows, table.ranking(query, 0.97), 10).0.into_iter().map(|row| row.0)
            };
            let numbers =
                below.map_or_else(|| portions_for(&table, &run, query, 16), |_| (0..16).collect());
            started += below.map_or(numbers.len(), |_| 0);
            let found =
                numbers.iter().flat_map(|&number| ask(portion(&run, number, 16, below.is_some())));
            let found = Vec::from_iter(found);
            assert_eq!(BTreeSet::from_iter(&found).len(), found.len());
            for row in ask(searched(&[], &table.rows.slices)) {
                (hits, wanted) = (hits + usize::from(found.contains(&row)), wanted + 1);
            }
        }
        assert!(hits as f64 >= 0.95 * wanted as f64, "{below:?}: {hits} of {wanted}");
    }
    assert!(started < 20 * 12, "{started}");

    fs::remove_file(&run.path["file:".len()..]).unwrap();
    let lost = SegmentSearch { size_bytes: run.size_bytes + 1, ..run };
    let (ranking, top) = (table.ranking(&queries[0], 0.97), Top { k: 10, ..Top::default() });
    let request = SearchRequest { rows: portion(&lost, 1, 16, false), ranking, top };
    assert!(matches!(requests::search(request, &mut unmonitored), Err(Error::Corrupt(_))));
}

#[test]
fn a_damaged_or_missing_file_costs_only_time() {
    let table = Table::of_points(Metric::L2, &points(9000, 14));
    let query = points(1, 15).remove(0);
    let expected =
        scored(searched(&[], std::slice::from_ref(&table.file)), table.ranking(&query, 1.0), 10).0;
    for damage in 0..4 {
        let (run, files) = table.build(30, 2);
        let path = [&run.path, &files[1].path][damage % 2]["file:".len()..].to_owned();
        let mut bytes = fs::read(&path).unwrap();
        bytes[100] ^= 1;
        if damage < 2 { fs::write(path, bytes) } else { fs::remove_file(path) }.unwrap();
        let (found, metrics) = scored(searched(&[run], &[]), table.ranking(&query, 1.0), 10);
        assert_eq!((found, metrics.warnings.len()), (expected.clone(), 1));
    }
}

#[test]
fn a_remote_search_reads_only_its_lists() {
    in_own_process("a_remote_search_reads_only", || {
        let table = Table::of_points(Metric::L2, &points(100_000, 16));
        let (run, store) = (table.build(200, 0).0, Store::start());
        let (query, remote) = (points(1, 17).remove(0), store.segment(&run));
        let ask = |run: &SegmentSearch| {
            scored(searched(std::slice::from_ref(run), &[]), table.ranking(&query, 0.9), 10).0
        };
        let (found, cold) = store.traffic_of(|| ask(&remote));
        assert_eq!(found, ask(&run));
        assert!(
            cold.rounds <= 3 && 3 * cold.bytes < run.size_bytes,
            "{cold:?} of {}",
            run.size_bytes
        );
        assert_eq!(store.traffic_of(|| ask(&remote)).1.rounds, 0);
    });
}
