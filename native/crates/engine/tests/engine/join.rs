//! A join gives each query the rows that its own exact search gives.

use benostream_engine::messages::{
    DenseRanking, GpuGrant, JoinQuery, Metric, Primitive, Ranking, Unusable,
};
use benostream_engine::requests;
use fastrand::Rng;
use tempfile::tempdir;

use crate::support::values::Value;
use crate::support::vectors::*;
use crate::support::*;

/// Far from the origin, where a product in single precision cannot tell the vectors apart.
fn point(random: &mut Rng, number: usize) -> Vec<f64> {
    let (center, scale) = match number % 20 {
        0 => (0.0, 1e25),
        1 => (0.0, 0.0),
        2 => (f64::NAN, 1.0),
        3..10 => (1000.0, 0.01),
        _ => (0.0, 1.0),
    };
    (0..9).map(|_| center + (random.f64() - 0.5) * scale).collect()
}

#[test]
fn pairs_are_those_of_single_searches() {
    // A device that is of no use.
    compare_with_single_searches(&[GpuGrant { adapter: 99, memory: 1 << 20, min_work: 0 }]);
}

#[test]
#[ignore = "needs a GPU driver, such as that of ci/install-vulkan"]
fn a_device_gives_the_pairs_of_single_searches() {
    // Several chunks, and work that is too small.
    compare_with_single_searches(&[
        GpuGrant { adapter: 0, memory: 200 << 10, min_work: 0 },
        GpuGrant { adapter: 0, memory: 1 << 20, min_work: 1 << 30 },
    ]);
}

fn compare_with_single_searches(grants: &[GpuGrant]) {
    let (folder, mut random) = (tempdir().unwrap(), Rng::with_seed(1));
    let columns = [id_column(), vector_column(Primitive::Double)];
    let rows = numbered(
        (0..600).map(|at| if at % 97 == 0 { Value::Null } else { vector(&point(&mut random, at)) }),
    );
    let files = [write(&folder.path().join("data"), &columns, &rows)];
    let points: Vec<_> = (0..300).map(|at| point(&mut random, at)).collect();
    let queries =
        batch(&columns, &numbered(points.iter().map(|point| vector(point)))).column(1).clone();
    let answer = [id_column(), primitive(0, Primitive::Int), primitive(0, Primitive::Double)];
    for metric in [Metric::Cosine, Metric::L2, Metric::Dot] {
        let single = query(&columns[1], metric, &points[0]);
        let segment = build(&folder.path().join(format!("{metric:?}")), &files, &single);
        let mut expected = Vec::new();
        for (number, point) in points.iter().enumerate() {
            let dense = DenseRanking {
                field: single.field.clone(),
                metric,
                vector: point.clone(),
                effort: effort(1),
                with_irregular: false,
            };
            let nearest = scored(searched(&[], &files), Ranking::Dense(dense), 5)
                .0
                .into_iter()
                .filter(|row| !row.1.is_nan());
            expected.extend(nearest.map(|(id, score)| (id as i128, number as i128, -score)));
        }
        let mut join = JoinQuery {
            queries: columns[1].clone(),
            field: single.field,
            metric,
            k: 5,
            effort: effort(600),
            max_distance: None,
            unusable: Unusable::LeftOut,
            gpu: None,
        };
        let pairs = |scan, answer: &[_]| -> Vec<_> {
            let rows = drain(scan, answer).unwrap().0.into_iter();
            rows.map(|row| {
                (row[0].as_whole().unwrap(), row[1].as_whole().unwrap(), row[2].as_real().unwrap())
            })
            .collect()
        };
        for rows in [searched(&[], &files), searched(&[segment], &[])] {
            assert!(
                pairs(requests::join(&rows, &join, &queries, &mut unmonitored).unwrap(), &answer)
                    == expected,
                "{metric:?}"
            );
        }
        let in_memory = |join: &JoinQuery| {
            let scan = requests::join_vectors(
                join,
                &queries,
                batch(&columns, &rows).column(1),
                &mut unmonitored,
            );
            pairs(scan.unwrap(), &[answer[1].clone(), answer[1].clone(), answer[2].clone()])
        };
        assert!(in_memory(&join) == expected, "{metric:?}");
        for &grant in grants {
            let GpuGrant { adapter, min_work, .. } = grant;
            let join = JoinQuery { gpu: Some(grant), ..join.clone() };
            let scan =
                requests::join(&searched(&[], &files), &join, &queries, &mut unmonitored).unwrap();
            let used = scan.metrics().device.clone();
            assert_eq!(used.failure.is_some(), adapter == 99, "{used:?}");
            assert_eq!(used.gpu_pairs > used.cpu_pairs, adapter == 0 && min_work == 0, "{used:?}");
            assert!(pairs(scan, &answer) == expected && in_memory(&join) == expected, "{metric:?}");
        }
        join.unusable = Unusable::Last;
        assert_eq!(in_memory(&join).len(), 5 * points.len());
    }
}
