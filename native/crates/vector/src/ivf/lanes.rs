//! Loops that the compiler vectorizes, over vectors whose length is a multiple of 64.

pub(super) const LANES: usize = 16;

/// Σ term(a, b), in an order that no instruction set changes.
#[inline(always)]
pub(super) fn sum<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f32) -> f32 {
    let mut sums = [0.0; 2 * LANES];
    for (a, b) in a.as_chunks::<{ 2 * LANES }>().0.iter().zip(b.as_chunks::<{ 2 * LANES }>().0) {
        for lane in 0..2 * LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    total(&sums)
}

// Inlined, the shape of this sum makes the compiler use narrow registers for the loop above.
#[inline(never)]
fn total(sums: &[f32; 2 * LANES]) -> f32 {
    let quarters = sums.as_chunks::<4>().0.iter();
    let [a, b, c, d] =
        quarters.fold([0.0; 4], |all, own| std::array::from_fn(|at| all[at] + own[at]));
    (a + b) + (c + d)
}

#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum(a, b, |a, b| a * b)
}

/// The bits of a float order as its magnitude does.
#[inline(always)]
pub(super) fn max_magnitude(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |max, x| max.max(x.abs().to_bits())))
}

/// The nearest integer to a value below 2²². A cast would check the range of each.
#[inline(always)]
pub(super) fn rounded(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// An integer that orders as the float does.
#[inline(always)]
pub(super) fn ordered(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// Sorts by score, and then by number, which its lower half is.
#[inline(always)]
pub(super) fn keyed(score: f32, number: usize) -> u64 {
    u64::from(ordered(score)) << 32 | number as u64
}
