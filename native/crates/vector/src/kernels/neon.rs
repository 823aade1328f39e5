//! NEON kernels.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;

use super::CODE_BLOCK;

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
