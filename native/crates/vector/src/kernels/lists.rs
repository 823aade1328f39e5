//! The kernels of clustered lists: products of 16-bit vectors, and the fast scan of sign bits.

#[cfg(target_arch = "aarch64")]
use super::neon;
#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{InstructionSet, Kernels, portable};

/// The vectors of a panel, and the rows that are multiplied with it at once.
pub const PANEL_VECTORS: usize = 16;
pub const TILE_ROWS: usize = 4;
/// Two adjacent elements of each vector of a panel.
pub type PanelPairs = [i16; 2 * PANEL_VECTORS];
pub type Tile = [[i32; PANEL_VECTORS]; TILE_ROWS];

/// The vectors whose sign bits are interleaved.
pub const BLOCK_VECTORS: usize = 32;
/// Sixteen groups of four dimensions. For each, a table has a sum for every pattern of signs, and a
/// block has the pattern of every vector; see [`sign_place`].
pub type SignUnit = [u8; 256];
/// Four entries add up within a byte, and those of so many units within 16 bits.
pub const MAX_TABLE_ENTRY: u8 = 63;
pub const MAX_SIGN_UNITS: usize = 64;

/// The byte among a group's sixteen that has a vector's pattern, and its shift there. The order
/// spares the kernels a shuffle of their sums.
#[inline(always)]
pub fn sign_place(vector: usize) -> (usize, usize) {
    (vector % 8 * 2 + vector / 8 % 2, vector / 16 * 4)
}

impl Kernels {
    /// Compiles plain loops for this instruction set. `work` and what it calls have to be inlined.
    #[inline(always)]
    pub fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::with_avx2(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::with_avx512(work) },
            _ => work(),
        }
    }

    /// The product of each row with each vector of the panel. Exact for norms below 2¹⁵.
    #[inline(always)]
    pub fn tile(self, rows: [&[i16]; TILE_ROWS], panel: &[PanelPairs]) -> Tile {
        let rows = rows.map(|row| &row.as_chunks().0[..panel.len()]);
        match self.0 {
            InstructionSet::Portable => portable::tile(rows, panel),
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::tile_avx2(rows, panel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::tile_avx512(rows, panel) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => unsafe { neon::tile(rows, panel) },
        }
    }

    /// For each vector of a block, the sum of the tables' entries for its signs. Exact within
    /// [`MAX_TABLE_ENTRY`] and [`MAX_SIGN_UNITS`].
    #[inline(always)]
    pub fn sign_sums(self, tables: &[SignUnit], signs: &[SignUnit]) -> [u16; BLOCK_VECTORS] {
        match self.0 {
            InstructionSet::Portable => portable::sign_sums(tables, signs),
            // SAFETY: a `Kernels` exists only for an instruction set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::sign_sums_avx2(tables, signs) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::sign_sums_avx512(tables, signs) },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => unsafe { neon::sign_sums(tables, signs) },
        }
    }
}
