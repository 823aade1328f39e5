use benostream_vector::kernels::{
    CODE_BLOCK, Kernels, MAX_NIBBLE_WEIGHT, MAX_SIGN_UNITS, MAX_TABLE_ENTRY, PANEL_VECTORS,
    PerCentroid, TILE_ROWS, Tile, cubic_level, max_code_difference, max_cubic_weight, sign_place,
};
use benostream_vector::{MAX_DIMENSION, Metric, Query, TopK};

#[test]
fn every_instruction_set_gives_the_same_float_sums() {
    let mut random = fastrand::Rng::with_seed(1);
    let sets = Kernels::available();
    println!("instruction sets: {:?}", sets.iter().map(|set| set.name()).collect::<Vec<_>>());
    for length in (0..70).chain([383, 384, 785]) {
        let query: Vec<f64> = (0..length).map(|_| random.f64() * 20.0 - 10.0).collect();
        let vector: Vec<f32> = (0..length).map(|_| random.f32() * 20.0 - 10.0).collect();
        let wide: Vec<f64> = vector.iter().map(|&x| x.into()).collect();
        let sum = |term: fn(f64, f64) -> f64| {
            query.iter().zip(&wide).map(|(&q, &v)| term(q, v)).sum::<f64>()
        };
        let plain = [
            sum(|q, v| q * v),
            sum(|q, v| (q - v) * (q - v)),
            sum(|q, v| q * v),
            sum(|_, v| v * v),
        ];
        let all = |set: Kernels| {
            let (dot, norm) = set.dot_and_squared_norm(&query, &vector);
            assert_eq!((dot, norm), set.dot_and_squared_norm(&query, &wide));
            [set.dot(&query, &vector), set.squared_l2(&query, &vector), dot, norm]
        };
        for (got, expected) in all(sets[0]).iter().zip(plain) {
            assert!((got - expected).abs() < 1e-8, "{got} is not {expected} at length {length}");
        }
        for &set in &sets {
            assert_eq!(all(set), all(sets[0]), "{} at length {length}", set.name());
        }
    }
}

#[test]
fn every_instruction_set_sums_codes_exactly_up_to_the_stated_range() {
    let mut random = fastrand::Rng::with_seed(2);
    for length in [CODE_BLOCK, 3 * CODE_BLOCK, 800, MAX_DIMENSION] {
        let limit = max_code_difference(length);
        let mixed = (0..length).map(|_| (random.i16(255 - limit..=limit), random.u8(..))).unzip();
        let farthest = (vec![255 - limit; length], vec![255; length]);
        let largest = (vec![limit; length], vec![255; length]);
        for (query, codes) in [mixed, farthest, largest] {
            let pairs = || query.iter().zip(&codes).map(|(&q, &c)| (i64::from(q), i64::from(c)));
            for set in Kernels::available() {
                assert_eq!(set.code_dot(&query, &codes), pairs().map(|(q, c)| q * c).sum());
                assert_eq!(
                    set.code_squared_l2(&query, &codes),
                    pairs().map(|(q, c)| (q - c).pow(2)).sum()
                );
                let (records, mut sums) = ([vec![0; length], codes.clone()].concat(), [0.0; 2]);
                set.code_sums::<false>(&query, &records, &[1, 0], &mut sums);
                assert_eq!(sums, [set.code_dot(&query, &codes) as f32, 0.0]);
                set.code_sums::<true>(&query, &records, &[1], &mut sums);
                assert_eq!(sums[0], set.code_squared_l2(&query, &codes) as f32);
            }
        }
    }
}

#[test]
fn distances_follow_their_definitions() {
    let distance = |metric, a: [f32; 2], b: [f32; 2]| Query::new(metric, &a).distance(&b);
    assert_eq!(distance(Metric::L2, [0.0, 0.0], [3.0, 4.0]), 5.0);
    assert_eq!(distance(Metric::Dot, [1.0, 2.0], [3.0, 4.0]), -11.0);
    assert_eq!(distance(Metric::Cosine, [0.1, 0.7], [0.1, 0.7]), 0.0);
    assert_eq!(distance(Metric::Cosine, [1.0, 0.0], [-2.0, 0.0]), 2.0);
    assert!(distance(Metric::Cosine, [1.0, 0.0], [0.0, 0.0]).is_nan());
    assert!(distance(Metric::L2, [1.0, 0.0], [f32::NAN, 0.0]).is_nan());
}

#[test]
fn distances_survive_terms_that_leave_the_range_of_a_double() {
    let distance = |metric, a: &[f64], b: &[f64]| Query::new(metric, a).distance(b);
    for size in [f64::from_bits(1), 2_f64.powi(-600), 2_f64.powi(600), 2_f64.powi(1021)] {
        assert_eq!(distance(Metric::L2, &[3.0 * size, 0.0], &[0.0, 4.0 * size]), 5.0 * size);
        assert_eq!(distance(Metric::Cosine, &[3.0 * size, 4.0 * size], &[1.0, 0.0]), 0.4);
        assert_eq!(distance(Metric::Cosine, &[size, 0.0], &[-size, 0.0]), 2.0);
    }
    assert_eq!(distance(Metric::Dot, &[1e200, 3.0, 1e200], &[1e200, 0.5, -1e200]), -1.5);
    assert_eq!(distance(Metric::Dot, &[1e200], &[-1e200]), f64::INFINITY);
    assert_eq!(distance(Metric::L2, &[f64::MAX], &[f64::MIN]), f64::INFINITY);
    // Each term is a quarter of the smallest double, and a half goes to the even side.
    for (terms, units) in [(2, 0), (3, 1), (6, 2), (10, 2)] {
        let vector = vec![2_f64.powi(-538); terms];
        assert_eq!(distance(Metric::Dot, &vector, &vector), -f64::from_bits(units));
    }
    assert!(distance(Metric::Cosine, &[1.0, 1.0], &[f64::INFINITY, 1.0]).is_nan());
    assert!(distance(Metric::Dot, &[1e200, 1.0], &[1e200, f64::NAN]).is_nan());
}

#[test]
fn top_k_agrees_with_sorting_with_nan_last_and_with_ties() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let ranks: Vec<u8> = (0..random.usize(0..40)).map(|_| random.u8(0..8)).collect();
        let (k, keep_ties) = (random.usize(1..45), random.bool());
        let mut top = TopK::new(k, keep_ties);
        for (id, &rank) in ranks.iter().enumerate() {
            top.offer(if rank == 7 { f64::NAN } else { rank.into() }, id);
        }
        let mut sorted: Vec<(u8, usize)> = ranks.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let kept = match sorted.get(k - 1) {
            Some(last) if keep_ties => sorted.partition_point(|other| other.0 <= last.0),
            _ => k,
        };
        let expected: Vec<usize> = sorted.iter().take(kept).map(|&(_, id)| id).collect();
        assert_eq!(top.into_sorted().iter().map(|n| n.id).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn every_instruction_set_sums_turbo_codes_exactly_up_to_the_stated_range() {
    assert!((0..=u8::MAX).map(cubic_level).is_sorted_by(|a, b| a < b));
    let mut random = fastrand::Rng::with_seed(4);
    let levels: [u8; 16] = std::array::from_fn(|code| code as u8 * 17);
    for length in [CODE_BLOCK, 800, MAX_DIMENSION] {
        let limit = max_cubic_weight(length);
        let mixed = (0..length).map(|_| (random.i16(-limit..=limit), random.u8(..))).unzip();
        for (weights, codes) in [
            mixed,
            (vec![limit; length], vec![255; length]),
            (vec![limit; length], vec![0; length]),
        ] {
            let low: Vec<i8> = weights
                .iter()
                .map(|&weight| {
                    (i32::from(weight) * i32::from(MAX_NIBBLE_WEIGHT) / i32::from(limit)) as i8
                })
                .collect();
            let high: Vec<i8> = low.iter().rev().copied().collect();
            let cubic =
                (0..length).map(|at| i64::from(weights[at]) * i64::from(cubic_level(codes[at])));
            let term = |weight: i8, nibble: u8| i32::from(weight) * i32::from(nibble) * 17;
            let nibbles = (0..length)
                .map(|at| term(low[at], codes[at] % 16) + term(high[at], codes[at] / 16));
            for set in Kernels::available() {
                assert_eq!(set.cubic_dot(&weights, &codes), cubic.clone().sum());
                assert_eq!(set.nibble_dot(&low, &high, &levels, &codes), nibbles.clone().sum());
            }
        }
    }
}

#[test]
fn every_instruction_set_scores_product_codes_alike() {
    let mut random = fastrand::Rng::with_seed(5);
    for length in [3, 8, 21] {
        let tables: Vec<PerCentroid> =
            (0..length).map(|_| std::array::from_fn(|_| random.i8(..).into())).collect();
        let codes: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
        let piece: Vec<f32> = tables.iter().map(|values| values[77]).collect();
        for set in Kernels::available() {
            assert_eq!(
                set.table_sum(&tables, &codes),
                (0..length).map(|at| tables[at][codes[at] as usize]).sum()
            );
            assert_eq!(set.nearest_centroid(&piece, &tables), 77);
            assert_eq!(
                -set.centroid_scores(true, &piece, &tables)[77],
                piece.iter().map(|x| x * x).sum()
            );
        }
    }
}

#[test]
fn every_instruction_set_multiplies_tiles_exactly() {
    let mut random = fastrand::Rng::with_seed(7);
    for width in [64, 192, 1024] {
        let limit = (32_000.0 / (width as f64).sqrt()) as i16;
        let mut vector = |_| Vec::from_iter((0..width).map(|_| random.i16(-limit..=limit)));
        let mut rows = Vec::from_iter((0..TILE_ROWS).map(&mut vector));
        let mut others = Vec::from_iter((0..PANEL_VECTORS).map(&mut vector));
        (rows[1], others[5]) = (vec![limit; width], vec![-limit; width]);
        let pairs = |pair: usize| std::array::from_fn(|at| others[at / 2][2 * pair + at % 2]);
        let panel = Vec::from_iter((0..width / 2).map(pairs));
        let dot = |a: &[i16], b: &[i16]| {
            a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
        };
        let expected: Tile =
            std::array::from_fn(|row| std::array::from_fn(|other| dot(&rows[row], &others[other])));
        for set in Kernels::available() {
            assert_eq!(
                set.tile(std::array::from_fn(|row| &rows[row][..]), &panel),
                expected,
                "{}",
                set.name()
            );
        }
    }
}

#[test]
fn every_instruction_set_sums_signs_exactly_up_to_the_stated_range() {
    let mut random = fastrand::Rng::with_seed(8);
    for (units, least) in [(1, 0), (3, 0), (MAX_SIGN_UNITS, 0), (MAX_SIGN_UNITS, MAX_TABLE_ENTRY)] {
        let mut unit =
            |entries: std::ops::RangeInclusive<u8>| [(); 256].map(|()| random.u8(entries.clone()));
        let tables = Vec::from_iter((0..units).map(|_| unit(least..=MAX_TABLE_ENTRY)));
        let signs = Vec::from_iter((0..units).map(|_| unit(0..=255)));
        let expected = std::array::from_fn(|vector| {
            let (byte, shift) = sign_place(vector);
            let entry = |group: usize| {
                let pattern = signs.as_flattened()[16 * group + byte] >> shift & 15;
                u16::from(tables.as_flattened()[16 * group + usize::from(pattern)])
            };
            (0..16 * units).map(entry).sum()
        });
        for set in Kernels::available() {
            assert_eq!(set.sign_sums(&tables, &signs), expected, "{}, {units} units", set.name());
        }
    }
}
