//! The kernels in plain Rust: the reference for the others, and the fallback.

use super::{CODE_BLOCK, Element};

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
