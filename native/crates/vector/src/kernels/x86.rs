//! AVX2 and AVX-512 kernels.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{
    BLOCK_VECTORS, CODE_BLOCK, Element, PanelPairs, PerCentroid, SignUnit, TILE_ROWS, Tile,
    for_records, portable,
};

#[target_feature(enable = "avx2")]
pub fn floats_avx2<T: Element, const SUM: u8>(query: &[f64], vector: &[T]) -> (f64, f64) {
    portable::floats::<T, SUM>(query, vector)
}

#[target_feature(enable = "avx512f")]
pub fn floats_avx512<T: Element, const SUM: u8>(query: &[f64], vector: &[T]) -> (f64, f64) {
    portable::floats::<T, SUM>(query, vector)
}

#[target_feature(enable = "avx2")]
pub fn code_sums_avx2<const L2: bool>(
    query: &[i16],
    codes: &[u8],
    records: &[u32],
    sums: &mut [f32],
) {
    for_records(query, codes, records, sums, |query, codes| codes_avx2::<L2>(query, codes));
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn code_sums_avx512<const L2: bool>(
    query: &[i16],
    codes: &[u8],
    records: &[u32],
    sums: &mut [f32],
) {
    for_records(query, codes, records, sums, |query, codes| codes_avx512::<L2>(query, codes));
}

#[inline]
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

#[inline]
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

#[target_feature(enable = "avx2")]
pub fn cubic_dot_avx2(weights: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let mut sums = _mm256_setzero_si256();
    for (weights, codes) in weights.iter().zip(codes) {
        let (weights, codes): ([__m256i; 2], [__m128i; 2]) = (cast(*weights), cast(*codes));
        for half in 0..2 {
            let shifted = _mm256_slli_epi16::<8>(_mm256_cvtepu8_epi16(codes[half]));
            let t = _mm256_xor_si256(shifted, _mm256_set1_epi16(0x8080_u16 as i16));
            let cube = _mm256_mulhrs_epi16(_mm256_mulhrs_epi16(t, t), t);
            let levels = _mm256_add_epi16(_mm256_srai_epi16::<3>(t), _mm256_srai_epi16::<3>(cube));
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(weights[half], levels));
        }
    }
    cast::<_, [i32; 8]>(sums).into_iter().map(i64::from).sum()
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn cubic_dot_avx512(weights: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let mut sums = _mm512_setzero_si512();
    for (weights, codes) in weights.iter().zip(codes) {
        let shifted = _mm512_slli_epi16::<8>(_mm512_cvtepu8_epi16(cast(*codes)));
        let t = _mm512_xor_si512(shifted, _mm512_set1_epi16(0x8080_u16 as i16));
        let cube = _mm512_mulhrs_epi16(_mm512_mulhrs_epi16(t, t), t);
        let levels = _mm512_add_epi16(_mm512_srai_epi16::<3>(t), _mm512_srai_epi16::<3>(cube));
        sums = _mm512_add_epi32(sums, _mm512_madd_epi16(cast(*weights), levels));
    }
    cast::<_, [i32; 16]>(sums).into_iter().map(i64::from).sum()
}

#[target_feature(enable = "avx2")]
pub fn nibble_dot_avx2(
    weights: [&[[i8; CODE_BLOCK]]; 2],
    levels: &[u8; 16],
    codes: &[[u8; CODE_BLOCK]],
) -> i32 {
    let (levels, mut sums) = (_mm256_broadcastsi128_si256(cast(*levels)), _mm256_setzero_si256());
    for ((low, high), codes) in weights[0].iter().zip(weights[1]).zip(codes) {
        let codes: __m256i = cast(*codes);
        for (weights, nibbles) in [(low, codes), (high, _mm256_srli_epi16::<4>(codes))] {
            let nibbles = _mm256_and_si256(nibbles, _mm256_set1_epi8(15));
            let pairs = _mm256_maddubs_epi16(_mm256_shuffle_epi8(levels, nibbles), cast(*weights));
            sums = _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        }
    }
    cast::<_, [i32; 8]>(sums).into_iter().sum()
}

#[target_feature(enable = "avx2")]
pub fn table_sums_avx2(tables: &[[PerCentroid; 8]], codes: &[[u8; 8]]) -> [f32; 8] {
    let starts = _mm256_setr_epi32(0, 256, 512, 768, 1024, 1280, 1536, 1792);
    let mut sums = _mm256_setzero_ps();
    for (tables, codes) in tables.iter().zip(codes) {
        let places =
            _mm256_add_epi32(starts, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(*codes))));
        // SAFETY: a byte's value after the start of one of the eight tables lies within them.
        let entries = unsafe { _mm256_i32gather_ps::<4>(tables.as_ptr().cast(), places) };
        sums = _mm256_add_ps(sums, entries);
    }
    cast(sums)
}

#[target_feature(enable = "avx2")]
pub fn scores_avx2(dot: bool, piece: &[f32], centroids: &[PerCentroid]) -> PerCentroid {
    portable::centroid_scores(dot, piece, centroids)
}

#[target_feature(enable = "avx512f")]
pub fn scores_avx512(dot: bool, piece: &[f32], centroids: &[PerCentroid]) -> PerCentroid {
    portable::centroid_scores(dot, piece, centroids)
}

#[target_feature(enable = "avx2")]
pub fn nearest_avx2(piece: &[f32], centroids: &[PerCentroid]) -> u8 {
    portable::nearest_centroid(piece, centroids)
}

#[target_feature(enable = "avx512f")]
pub fn nearest_avx512(piece: &[f32], centroids: &[PerCentroid]) -> u8 {
    portable::nearest_centroid(piece, centroids)
}

#[inline]
pub fn prefetch(address: *const u8) {
    // SAFETY: SSE is part of the x86-64 baseline, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[target_feature(enable = "avx2")]
pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[target_feature(enable = "avx512f,avx512bw")]
pub fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn tile_avx2(rows: [&[[i16; 2]]; TILE_ROWS], panel: &[PanelPairs]) -> Tile {
    let mut sums = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
    for (at, pairs) in panel.iter().enumerate() {
        let pairs: [__m256i; 2] = cast(*pairs);
        for (sums, row) in sums.iter_mut().zip(rows) {
            let own = _mm256_set1_epi32(cast(row[at]));
            for half in 0..2 {
                sums[half] = _mm256_add_epi32(sums[half], _mm256_madd_epi16(own, pairs[half]));
            }
        }
    }
    cast(sums)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn tile_avx512(rows: [&[[i16; 2]]; TILE_ROWS], panel: &[PanelPairs]) -> Tile {
    let mut sums = [_mm512_setzero_si512(); TILE_ROWS];
    for (at, pairs) in panel.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let products = _mm512_madd_epi16(_mm512_set1_epi32(cast(row[at])), cast(*pairs));
            *sums = _mm512_add_epi32(*sums, products);
        }
    }
    cast(sums)
}

/// Adds pairs of bytes as words, and their high bytes apart. The difference gives the low ones.
#[inline]
#[target_feature(enable = "avx2")]
pub fn sign_sums_avx2(tables: &[SignUnit], signs: &[SignUnit]) -> [u16; BLOCK_VECTORS] {
    let (zero, nibble) = (_mm256_setzero_si256(), _mm256_set1_epi8(15));
    let (mut words, mut highs) = ([zero; 2], [zero; 2]);
    let tables = tables.as_flattened().as_chunks::<128>().0;
    for (tables, signs) in tables.iter().zip(signs.as_flattened().as_chunks::<128>().0) {
        let mut bytes = [zero; 2];
        for (table, signs) in tables.as_chunks::<32>().0.iter().zip(signs.as_chunks::<32>().0) {
            let signs: __m256i = cast(*signs);
            for (bytes, signs) in bytes.iter_mut().zip([signs, _mm256_srli_epi16::<4>(signs)]) {
                let entries = _mm256_shuffle_epi8(cast(*table), _mm256_and_si256(signs, nibble));
                *bytes = _mm256_add_epi8(*bytes, entries);
            }
        }
        for half in 0..2 {
            words[half] = _mm256_add_epi16(words[half], bytes[half]);
            highs[half] = _mm256_add_epi16(highs[half], _mm256_srli_epi16::<8>(bytes[half]));
        }
    }
    sums_of_vectors(words, highs)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn sign_sums_avx512(tables: &[SignUnit], signs: &[SignUnit]) -> [u16; BLOCK_VECTORS] {
    let (zero, nibble) = (_mm512_setzero_si512(), _mm512_set1_epi8(15));
    let (mut words, mut highs) = ([zero; 2], [zero; 2]);
    for (tables, signs) in tables.iter().zip(signs) {
        let mut bytes = [zero; 2];
        for (table, signs) in tables.as_chunks::<64>().0.iter().zip(signs.as_chunks::<64>().0) {
            let signs: __m512i = cast(*signs);
            for (bytes, signs) in bytes.iter_mut().zip([signs, _mm512_srli_epi16::<4>(signs)]) {
                let entries = _mm512_shuffle_epi8(cast(*table), _mm512_and_si512(signs, nibble));
                *bytes = _mm512_add_epi8(*bytes, entries);
            }
        }
        for half in 0..2 {
            words[half] = _mm512_add_epi16(words[half], bytes[half]);
            highs[half] = _mm512_add_epi16(highs[half], _mm512_srli_epi16::<8>(bytes[half]));
        }
    }
    let narrow = |sums: __m512i| {
        let [first, second]: [__m256i; 2] = cast(sums);
        _mm256_add_epi16(first, second)
    };
    sums_of_vectors([narrow(words[0]), narrow(words[1])], [narrow(highs[0]), narrow(highs[1])])
}

#[inline]
#[target_feature(enable = "avx2")]
fn sums_of_vectors(words: [__m256i; 2], highs: [__m256i; 2]) -> [u16; BLOCK_VECTORS] {
    let of_half = |half: usize| {
        let lows = _mm256_sub_epi16(words[half], _mm256_slli_epi16::<8>(highs[half]));
        _mm256_add_epi16(
            _mm256_permute2x128_si256::<0x20>(lows, highs[half]),
            _mm256_permute2x128_si256::<0x31>(lows, highs[half]),
        )
    };
    cast([of_half(0), of_half(1)])
}
