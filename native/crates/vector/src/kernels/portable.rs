//! The kernels in plain Rust: the reference for the others, and the fallback.

use super::{
    BLOCK_VECTORS, CENTROIDS, CODE_BLOCK, Element, PANEL_VECTORS, PanelPairs, PerCentroid,
    SignUnit, TILE_ROWS, Tile, cubic_level, sign_place,
};

pub const DOT: u8 = 0;
pub const SQUARED_L2: u8 = 1;
pub const DOT_AND_NORM: u8 = 2;

/// Element `i` is added to partial sum `i % LANES`. `Distances.java` adds in the same order.
const LANES: usize = 8;

/// Written so that the compiler keeps the partial sums in the registers of whichever instruction
/// set the caller enables.
#[inline(always)]
pub fn floats<T: Element, const SUM: u8>(query: &[f64], vector: &[T]) -> (f64, f64) {
    let (query_blocks, query_tail) = query.as_chunks::<LANES>();
    let (vector_blocks, vector_tail) = vector.as_chunks::<LANES>();
    let (mut sums, mut norms) = ([0.0; LANES], [0.0; LANES]);
    let mut add = |q: &[f64; LANES], v: [f64; LANES]| {
        for lane in 0..LANES {
            let difference = q[lane] - v[lane];
            sums[lane] +=
                if SUM == SQUARED_L2 { difference * difference } else { q[lane] * v[lane] };
        }
        if SUM == DOT_AND_NORM {
            for lane in 0..LANES {
                norms[lane] += v[lane] * v[lane];
            }
        }
    };
    for (q, v) in query_blocks.iter().zip(vector_blocks) {
        add(q, v.map(Into::into));
    }
    if !query_tail.is_empty() {
        add(&padded(query_tail), padded(vector_tail));
    }
    (total(&sums), if SUM == DOT_AND_NORM { total(&norms) } else { 0.0 })
}

fn padded<T: Element>(tail: &[T]) -> [f64; LANES] {
    std::array::from_fn(|lane| tail.get(lane).map_or(0.0, |&x| x.into()))
}

// Inlined, the shape of this sum makes the compiler use narrow registers for the loop above.
#[inline(never)]
fn total(s: &[f64; LANES]) -> f64 {
    ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

pub fn codes<const L2: bool>(query: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let pairs = query.as_flattened().iter().zip(codes.as_flattened());
    pairs
        .map(|(&q, &c)| (i64::from(q), i64::from(c)))
        .map(|(q, c)| if L2 { (q - c) * (q - c) } else { q * c })
        .sum()
}

pub fn cubic_dot(weights: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let pairs = weights.as_flattened().iter().zip(codes.as_flattened());
    pairs.map(|(&weight, &code)| i64::from(i32::from(weight) * i32::from(cubic_level(code)))).sum()
}

pub fn nibble_dot(
    weights: [&[[i8; CODE_BLOCK]]; 2],
    levels: &[u8; 16],
    codes: &[[u8; CODE_BLOCK]],
) -> i32 {
    let term = |weight: i8, nibble: u8| i32::from(weight) * i32::from(levels[usize::from(nibble)]);
    let weights = weights[0].as_flattened().iter().zip(weights[1].as_flattened());
    weights
        .zip(codes.as_flattened())
        .map(|((&low, &high), code)| term(low, code & 15) + term(high, code >> 4))
        .sum()
}

pub fn table_sums(tables: &[[PerCentroid; 8]], codes: &[[u8; 8]]) -> [f32; 8] {
    let mut sums = [0.0; 8];
    for (tables, codes) in tables.iter().zip(codes) {
        (0..8).for_each(|lane| sums[lane] += tables[lane][usize::from(codes[lane])]);
    }
    sums
}

#[inline(always)]
pub fn centroid_scores(dot: bool, piece: &[f32], centroids: &[PerCentroid]) -> PerCentroid {
    let mut scores = [0.0; CENTROIDS];
    for (x, values) in piece.iter().zip(centroids) {
        for (score, value) in scores.iter_mut().zip(values) {
            *score += if dot { -x * value } else { (x - value) * (x - value) };
        }
    }
    scores
}

/// The code takes the place of a distance's lowest bits, so one integer minimum finds both.
#[inline(always)]
pub fn nearest_centroid(piece: &[f32], centroids: &[PerCentroid]) -> u8 {
    let distances = centroid_scores(false, piece, centroids);
    let mut nearest = u32::MAX;
    for (code, distance) in distances.iter().enumerate() {
        nearest = nearest.min(distance.to_bits() & !0xFF | code as u32);
    }
    nearest as u8
}

pub fn tile(rows: [&[[i16; 2]]; TILE_ROWS], panel: &[PanelPairs]) -> Tile {
    rows.map(|row| {
        let mut sums = [0_i32; PANEL_VECTORS];
        for (own, pairs) in row.iter().zip(panel) {
            for (at, &other) in pairs.iter().enumerate() {
                sums[at / 2] = sums[at / 2].wrapping_add(i32::from(own[at % 2]) * i32::from(other));
            }
        }
        sums
    })
}

pub fn sign_sums(tables: &[SignUnit], signs: &[SignUnit]) -> [u16; BLOCK_VECTORS] {
    let tables = tables.as_flattened().as_chunks::<16>().0;
    std::array::from_fn(|vector| {
        let (byte, shift) = sign_place(vector);
        let groups = tables.iter().zip(signs.as_flattened().as_chunks::<16>().0);
        groups.map(|(table, signs)| u16::from(table[usize::from(signs[byte] >> shift & 15)])).sum()
    })
}
