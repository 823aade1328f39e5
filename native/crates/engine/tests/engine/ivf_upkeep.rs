//! Runs of `ivf_rq` keep their recall when they are trimmed, merged or split.

use std::fs;
use std::ops::Range;

use benostream_engine::Error;
use benostream_engine::messages::*;

use crate::support::damage::split_segment;
use crate::support::runs::*;
use crate::support::vectors::id_column;
use crate::support::*;

#[test]
fn trimming_leaves_the_other_rows_and_no_centroid_of_dropped_ones() {
    let mut all = points(12_000, 13);
    all.extend(vec![vec![100.0; DIMENSION]; 500]);
    all[7] = vec![f64::NAN; DIMENSION];
    all[11_000] = vec![1e30; DIMENSION];
    let mut table = Table::of_points(Metric::L2, &all);
    table.rows =
        RunRows { included: vec![top_level(&id_column())], stores_vectors: true, ..table.rows };
    for list_files in [0, 2] {
        let run = table.build(40, list_files).0;
        let trim = |kept: &[Range<usize>]| table.merge(&run, kept, &[], list_files);
        let runs = [trim(&[0..100, 3100..12_500]).unwrap()];
        let queries = [&all[50..55], &all[3000..3005], &all[11_000..11_001]].concat();
        for filter in [None, Some(compare(&id_column(), Operator::Less, 6000))] {
            assert_eq!(table.recall(&runs, &queries, (10, 1.0), filter).0, 1.0);
        }
        let secret: Vec<u8> = all[3000].iter().flat_map(|&x| (x as f32).to_le_bytes()).collect();
        let holds = |run: &SegmentSearch| {
            memchr::memmem::find(&fs::read(&run.path["file:".len()..]).unwrap(), &secret).is_some()
        };
        assert_eq!((holds(&run), holds(&runs[0])), (list_files == 0, false));
        assert!(matches!(trim(std::slice::from_ref(&(0..12_000))), Err(Error::Unsupported(_))));
    }
}

/// The lists of a run, by the four bytes that its head has for each.
fn lists_in(run: &SegmentSearch) -> u64 {
    let bytes = fs::read(&run.path["file:".len()..]).unwrap();
    let place = &split_segment(&bytes).1["sections"]["families"];
    (place["end"].as_u64().unwrap() - place["start"].as_u64().unwrap()) / 4
}

#[test]
fn a_merge_keeps_the_codes_and_the_recall_of_a_new_build() {
    for (metric, bits, list_files) in
        [(Metric::Cosine, 1, 0), (Metric::L2, 3, 2), (Metric::Dot, 5, 3)]
    {
        let mut table = Table::of_points(metric, &points(60_000, 18));
        table.rows.bits = bits;
        let run = table.build_of(0..30_000, 200, 2).0;
        let kept = [0..9000, 10_000..30_000];
        let runs =
            [table.merge(&run, &kept, &[30_000..45_000, 45_000..60_000], list_files).unwrap()];
        assert_eq!(lists_in(&runs[0]), lists_in(&run));
        let recalls = [0.8, 0.97, 1.0].map(|asked| {
            let (recall, _) = table.recall(&runs, &points(100, 19), (10, asked), None);
            assert!(recall >= asked - 0.02, "{metric:?} {asked}: {recall}");
            recall
        });
        assert!(
            metric == Metric::Dot || recalls[0] < recalls[2],
            "{metric:?} scans all: {recalls:?}"
        );
    }
}

#[test]
fn centroids_are_not_adopted_after_drift_growth_or_a_change_of_format() {
    let mut all = points(40_000, 20);
    all[30_000..].iter_mut().flatten().for_each(|x| *x += 3.0);
    let mut table = Table::of_points(Metric::L2, &all);
    let run = table.build_of(0..9000, 20, 0).0;
    let refusal = |table: &Table, added: &[Range<usize>]| match table.merge(
        &run,
        &[0..4000, 4000..9000],
        added,
        0,
    ) {
        Err(Error::Unsupported(cause)) => cause,
        other => other.map(|_| "none".into()).unwrap(),
    };
    assert_eq!(refusal(&table, &[9000..15_000, 15_000..20_000]), "none");
    assert!(refusal(&table, &[30_000..35_000, 35_000..40_000]).contains("drifted"));
    assert!(refusal(&table, &[9000..15_000, 15_000..30_000]).contains("number of rows"));
    table.rows.bits = 2;
    assert!(refusal(&table, &[]).contains("format"));
}

#[test]
fn long_lists_are_split_so_that_a_search_scans_less() {
    for metric in [Metric::Cosine, Metric::L2, Metric::Dot] {
        let mut table = Table::of_points(metric, &points(60_000, 21));
        let whole = [table.build_of(0..50_000, 4, 2).0];
        table.list_rows = Some(200);
        let split = [table.build_of(0..50_000, 4, 2).0];
        let merged = [table
            .merge(&split[0], &[0..100, 200..50_000], &[50_000..55_000, 55_000..60_000], 0)
            .unwrap()];
        assert_eq!(lists_in(&whole[0]), 4);
        for runs in [&split, &merged] {
            assert!((200..320).contains(&lists_in(&runs[0])), "{}", lists_in(&runs[0]));
            let recall = |asked| table.recall(runs, &points(100, 22), (10, asked), None).0;
            assert!(recall(0.97) >= 0.95 && recall(1.0) == 1.0, "{metric:?}");
        }
        let portions = |run: &SegmentSearch| {
            portions_for(&table, run, &points(1, 23)[0], 1000).len() as f64 / lists_in(run) as f64
        };
        assert!(portions(&split[0]) < portions(&whole[0]), "{metric:?}");
    }
}
