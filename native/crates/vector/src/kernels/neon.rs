//! NEON kernels.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;

use super::{BLOCK_VECTORS, CODE_BLOCK, PanelPairs, SignUnit, TILE_ROWS, Tile};

#[target_feature(enable = "neon")]
pub fn codes<const L2: bool>(query: &[[i16; CODE_BLOCK]], codes: &[[u8; CODE_BLOCK]]) -> i64 {
    let mut sums = [vdupq_n_s32(0); 4];
    for (query, codes) in query.iter().zip(codes) {
        let (query, codes): ([int16x8_t; 4], [uint8x8_t; 4]) = (cast(*query), cast(*codes));
        for part in 0..4 {
            let (q, c) = (query[part], vreinterpretq_s16_u16(vmovl_u8(codes[part])));
            let (a, b) = if L2 { (vsubq_s16(q, c), vsubq_s16(q, c)) } else { (q, c) };
            sums[part] = vmlal_s16(sums[part], vget_low_s16(a), vget_low_s16(b));
            sums[part] = vmlal_high_s16(sums[part], a, b);
        }
    }
    sums.into_iter().map(|lanes| vaddlvq_s32(lanes)).sum()
}

#[inline]
pub fn prefetch(address: *const u8) {
    // SAFETY: a prefetch never faults and changes no state that the program can see.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    }
}

#[inline]
#[target_feature(enable = "neon")]
pub fn tile(rows: [&[[i16; 2]]; TILE_ROWS], panel: &[PanelPairs]) -> Tile {
    let mut tile = Tile::default();
    // Two rows at a time leave room in the registers.
    for (rows, tile) in rows.as_chunks::<2>().0.iter().zip(tile.as_chunks_mut::<2>().0) {
        let mut sums = [[[vdupq_n_s32(0); 2]; 4]; 2];
        for (at, pairs) in panel.iter().enumerate() {
            let pairs: [int16x8_t; 4] = cast(*pairs);
            for (sums, row) in sums.iter_mut().zip(rows) {
                let own = vreinterpretq_s16_s32(vdupq_n_s32(cast(row[at])));
                for ([low, high], pairs) in sums.iter_mut().zip(pairs) {
                    *low = vmlal_s16(*low, vget_low_s16(own), vget_low_s16(pairs));
                    *high = vmlal_high_s16(*high, own, pairs);
                }
            }
        }
        *tile = sums.map(|sums| cast(sums.map(|[low, high]| vpaddq_s32(low, high))));
    }
    tile
}

#[inline]
#[target_feature(enable = "neon")]
pub fn sign_sums(tables: &[SignUnit], signs: &[SignUnit]) -> [u16; BLOCK_VECTORS] {
    let mut sums = [[vdupq_n_u16(0); 2]; 2];
    let tables = tables.as_flattened().as_chunks::<64>().0;
    for (tables, signs) in tables.iter().zip(signs.as_flattened().as_chunks::<64>().0) {
        let (tables, signs): ([uint8x16_t; 4], [uint8x16_t; 4]) = (cast(*tables), cast(*signs));
        let mut bytes = [vdupq_n_u8(0); 2];
        for (table, signs) in tables.into_iter().zip(signs) {
            bytes[0] = vaddq_u8(bytes[0], vqtbl1q_u8(table, vandq_u8(signs, vdupq_n_u8(15))));
            bytes[1] = vaddq_u8(bytes[1], vqtbl1q_u8(table, vshrq_n_u8::<4>(signs)));
        }
        for ([lows, highs], bytes) in sums.iter_mut().zip(bytes) {
            let words = vreinterpretq_u16_u8(bytes);
            *lows = vaddq_u16(*lows, vandq_u16(words, vdupq_n_u16(255)));
            *highs = vsraq_n_u16::<8>(*highs, words);
        }
    }
    cast(sums)
}
