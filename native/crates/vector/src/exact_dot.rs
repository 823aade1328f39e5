//! Inner products whose terms leave the range of a double. `ExactDot.java` gives the same bits.

use num_bigint::{BigInt, Sign};

const FRACTION_BITS: u64 = 52;
/// Every double is a multiple of 2 to the negative of this.
const UNIT_BITS: u64 = 1074;

/// The inner product of the pairs, given their `sum` in doubles. If that overflowed, or is so small
/// that a term which underflowed counts, it is the exact product, rounded once.
#[inline]
pub fn checked_dot<Pairs>(sum: f64, pairs: impl Fn() -> Pairs) -> f64
where
    Pairs: Iterator<Item = (f64, f64)>,
{
    if crate::metric::SAFE_SUMS.contains(&sum.abs()) { sum } else { recomputed(sum, pairs) }
}

/// Whether the product loses digits to underflow.
#[inline]
pub fn underflows(a: f64, b: f64) -> bool {
    ((a * b).abs() < f64::MIN_POSITIVE) & (a != 0.0) & (b != 0.0)
}

#[cold]
fn recomputed<Pairs: Iterator<Item = (f64, f64)>>(sum: f64, pairs: impl Fn() -> Pairs) -> f64 {
    let is_damaged = match sum.is_finite() {
        // Zero is a common sum. Without an early exit, this loop is vectorized.
        true => pairs().fold(false, |any, (a, b)| any | underflows(a, b)),
        false => pairs().all(|(a, b)| a.is_finite() && b.is_finite()),
    };
    if is_damaged { nearest_double(&pairs().map(|(a, b)| product(a, b)).sum()) } else { sum }
}

/// In squared units.
fn product(a: f64, b: f64) -> BigInt {
    let ((a, a_shift), (b, b_shift)) = (in_units(a), in_units(b));
    BigInt::from(i128::from(a) * i128::from(b)) << (a_shift + b_shift)
}

/// A finite double as an integer and the bits to shift it left by.
fn in_units(value: f64) -> (i64, u64) {
    let bits = value.abs().to_bits();
    let shift = (bits >> FRACTION_BITS).saturating_sub(1);
    let digits = (bits - (shift << FRACTION_BITS)) as i64;
    (if value < 0.0 { -digits } else { digits }, shift)
}

/// Rounds squared units, with ties to even.
fn nearest_double(sum: &BigInt) -> f64 {
    let size = sum.magnitude();
    let dropped = size.bits().saturating_sub(FRACTION_BITS + 1).max(UNIT_BITS);
    let digits = (size >> dropped).iter_u64_digits().next().unwrap_or(0);
    let is_tie = size.trailing_zeros() == Some(dropped - 1);
    let rounds_up = size.bit(dropped - 1) && (!is_tie || digits % 2 == 1);
    // The leading digit, and a carry from rounding, add to the exponent.
    let bits = ((dropped - UNIT_BITS) << FRACTION_BITS) + digits + u64::from(rounds_up);
    let rounded = f64::from_bits(bits.min(f64::INFINITY.to_bits()));
    if sum.sign() == Sign::Minus { 0.0 - rounded } else { rounded }
}
