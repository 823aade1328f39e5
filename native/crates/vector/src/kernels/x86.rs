//! AVX2 and AVX-512 kernels.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{CODE_BLOCK, Element, portable};

#[target_feature(enable = "avx2")]
pub fn floats_avx2<T: Element, const SUM: u8>(query: &[f64], vector: &[T]) -> (f64, f64) {
    portable::floats::<T, SUM>(query, vector)
}

#[target_feature(enable = "avx512f")]
pub fn floats_avx512<T: Element, const SUM: u8>(query: &[f64], vector: &[T]) -> (f64, f64) {
    portable::floats::<T, SUM>(query, vector)
}

#[target_feature(enable = "avx2")]
pub fn codes_avx2<const L2: bool>(query: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let mut sums = [_mm256_setzero_si256(); 2];
    for (query, codes) in query.iter().zip(codes) {
        let (query, codes): ([__m256i; 2], [__m128i; 2]) = (cast(*query), cast(*codes));
        for half in 0..2 {
            let (q, c) = (query[half], _mm256_cvtepu8_epi16(codes[half]));
            let difference = _mm256_sub_epi16(q, c);
            let terms = if L2 {
                _mm256_madd_epi16(difference, difference)
            } else {
                _mm256_madd_epi16(q, c)
            };
            sums[half] = _mm256_add_epi32(sums[half], terms);
        }
    }
    let lanes: [i32; 8] = cast(_mm256_add_epi32(sums[0], sums[1]));
    lanes.into_iter().map(i64::from).sum()
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn codes_avx512<const L2: bool>(
    query: &[[i16; CODE_BLOCK]],
    codes: &[[u8; CODE_BLOCK]],
) -> i64 {
    let mut sums = _mm512_setzero_si512();
    for (query, codes) in query.iter().zip(codes) {
        let (q, c): (__m512i, _) = (cast(*query), _mm512_cvtepu8_epi16(cast(*codes)));
        let difference = _mm512_sub_epi16(q, c);
        let terms =
            if L2 { _mm512_madd_epi16(difference, difference) } else { _mm512_madd_epi16(q, c) };
        sums = _mm512_add_epi32(sums, terms);
    }
    let lanes: [i32; 16] = cast(sums);
    lanes.into_iter().map(i64::from).sum()
}

#[inline]
pub fn prefetch(address: *const u8) {
    // SAFETY: SSE is part of the x86-64 baseline, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}
