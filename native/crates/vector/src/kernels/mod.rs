//! The inner loops, in the widest instructions that the running CPU has.
//!
//! Every instruction set gives the same bits, except in [`products`]: the integer kernels are exact,
//! and the floating-point ones add in one fixed order.
#![allow(unsafe_code)]

mod lists;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod quantized;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::LazyLock;

pub use lists::{
    BLOCK_VECTORS, MAX_SIGN_UNITS, MAX_TABLE_ENTRY, PANEL_VECTORS, PanelPairs, SignUnit, TILE_ROWS,
    Tile, sign_place,
};
use portable::{DOT, DOT_AND_NORM, SQUARED_L2};
pub use quantized::{CENTROIDS, MAX_NIBBLE_WEIGHT, PerCentroid, cubic_level, max_cubic_weight};

/// Code vectors are padded to a multiple of this many elements, so the kernels need no tail loop.
pub const CODE_BLOCK: usize = 32;

/// About what a core can have on its way from memory.
const PREFETCHED_BYTES: usize = 5 << 10;

/// An element of a stored vector.
pub trait Element: bytemuck::Pod + Into<f64> {
    fn nearest(value: f64) -> Self;
}

impl Element for f32 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InstructionSet {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// The kernels of one instruction set. Holding a value proves that the CPU has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernels(InstructionSet);

impl Kernels {
    /// Every set that this CPU can run, slowest first.
    pub fn available() -> Vec<Self> {
        let mut sets = vec![Self(InstructionSet::Portable)];
        #[cfg(target_arch = "x86_64")]
        {
            if is_x86_feature_detected!("avx2") {
                sets.push(Self(InstructionSet::Avx2));
            }
            if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") {
                sets.push(Self(InstructionSet::Avx512));
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            sets.push(Self(InstructionSet::Neon));
        }
        sets
    }

    pub fn best() -> Self {
        static BEST: LazyLock<Kernels> = LazyLock::new(|| {
            Kernels::available().pop().unwrap_or(Kernels(InstructionSet::Portable))
        });
        *BEST
    }

    pub fn name(self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }

    pub fn dot<T: Element>(self, query: &[f64], vector: &[T]) -> f64 {
        self.floats::<T, DOT>(query, vector).0
    }

    pub fn squared_l2<T: Element>(self, query: &[f64], vector: &[T]) -> f64 {
        self.floats::<T, SQUARED_L2>(query, vector).0
    }

    /// The inner product, and the squared norm of `vector`.
    pub fn dot_and_squared_norm<T: Element>(self, query: &[f64], vector: &[T]) -> (f64, f64) {
        self.floats::<T, DOT_AND_NORM>(query, vector)
    }

    /// Σ (query − code)². Exact while each difference is within [`max_code_difference`].
    #[inline]
    pub fn code_squared_l2(self, query: &[i16], codes: &[u8]) -> i64 {
        self.codes::<true>(query, codes)
    }

    /// Σ query · code. Exact while each query element is within [`max_code_difference`].
    #[inline]
    pub fn code_dot(self, query: &[i16], codes: &[u8]) -> i64 {
        self.codes::<false>(query, codes)
    }

    /// [`Self::code_squared_l2`], or else [`Self::code_dot`], for the given records of `codes`.
    pub fn code_sums<const L2: bool>(
        self,
        query: &[i16],
        codes: &[u8],
        records: &[u32],
        sums: &mut [f32],
    ) {
        match self.0 {
            InstructionSet::Portable => {
                for_records(query, codes, records, sums, portable::codes::<L2>)
            }
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe {
                x86::code_sums_avx2::<L2>(query, codes, records, sums)
            },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe {
                x86::code_sums_avx512::<L2>(query, codes, records, sums)
            },
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => for_records(query, codes, records, sums, |query, codes| {
                // SAFETY: as above.
                unsafe { neon::codes::<L2>(query, codes) }
            }),
        }
    }

    fn floats<T: Element, const SUM: u8>(self, query: &[f64], vector: &[T]) -> (f64, f64) {
        assert_eq!(query.len(), vector.len());
        match self.0 {
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::floats_avx2::<T, SUM>(query, vector) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::floats_avx512::<T, SUM>(query, vector) },
            // NEON is part of the aarch64 baseline, so the portable loop is compiled with it.
            _ => portable::floats::<T, SUM>(query, vector),
        }
    }

    #[inline]
    fn codes<const L2: bool>(self, query: &[i16], codes: &[u8]) -> i64 {
        debug_assert!(query.len() == codes.len() && codes.len().is_multiple_of(CODE_BLOCK));
        let (query, codes) = (query.as_chunks().0, codes.as_chunks().0);
        match self.0 {
            InstructionSet::Portable => portable::codes::<L2>(query, codes),
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::codes_avx2::<L2>(query, codes) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::codes_avx512::<L2>(query, codes) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => unsafe { neon::codes::<L2>(query, codes) },
        }
    }
}

/// Yields the records, while the next `ahead` are on their way from memory.
#[inline(always)]
pub(crate) fn prefetched(
    records: &[u32],
    ahead: usize,
    fetch: impl Fn(u32),
) -> impl Iterator<Item = u32> {
    records.iter().take(ahead).for_each(|&record| fetch(record));
    records.iter().enumerate().map(move |(position, &record)| {
        if let Some(&later) = records.get(position + ahead) {
            fetch(later);
        }
        record
    })
}

/// Applies a kernel to scattered records.
#[inline(always)]
fn for_records(
    query: &[i16],
    codes: &[u8],
    records: &[u32],
    sums: &mut [f32],
    kernel: impl Fn(&[[i16; CODE_BLOCK]], &[[u8; CODE_BLOCK]]) -> i64,
) {
    let code = |record: u32| &codes[record as usize * query.len()..][..query.len()];
    let ahead = PREFETCHED_BYTES.div_ceil(query.len());
    for (record, sum) in prefetched(records, ahead, |record| prefetch(code(record))).zip(sums) {
        *sum = kernel(query.as_chunks().0, code(record).as_chunks().0) as f32;
    }
}

/// The largest magnitude whose squares cannot overflow a 32-bit lane, which sums at most an
/// eighth of the `length` terms.
pub fn max_code_difference(length: usize) -> i16 {
    let terms = length.div_ceil(8).max(1);
    (f64::from(i32::MAX) / terms as f64).sqrt().min(16_000.0) as i16
}

/// The inner product of each row of `left` with each row of `right`, given their numbers of rows.
pub(crate) fn products(left: &[f32], right: &[f32], (m, n): (usize, usize), dots: &mut [f32]) {
    let k = left.len() / m;
    assert!(right.len() == n * k && dots.len() >= m * n);
    let (a, b, c, row) = (left.as_ptr(), right.as_ptr(), dots.as_mut_ptr(), k as isize);
    // SAFETY: the strides address m × k, n × k and m × n elements, which the slices hold.
    unsafe { matrixmultiply::sgemm(m, k, n, 1.0, a, row, 1, b, 1, row, 0.0, c, n as isize, 1) }
}

/// Asks for `data` to be brought into the cache.
#[inline]
pub fn prefetch<T>(data: &[T]) {
    const CACHE_LINE: usize = 64;
    let start = data.as_ptr().cast::<u8>();
    for offset in (0..size_of_val(data)).step_by(CACHE_LINE) {
        let line = start.wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        x86::prefetch(line);
        #[cfg(target_arch = "aarch64")]
        neon::prefetch(line);
    }
}
