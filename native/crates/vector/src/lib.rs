//! Nearest-neighbour search over vectors in memory. This crate does no I/O.

mod block;
mod codec;
mod exact_dot;
pub mod hnsw;
mod huge_pages;
pub mod ivf;
pub mod kernels;
mod metric;
mod top_k;

pub use block::Block;
pub use codec::{Codec, Pieces, Quantizer};
pub use exact_dot::{checked_dot, underflows};
pub use metric::{Metric, Query};
pub use top_k::{Neighbor, TopK};

/// The most elements that an indexed vector may have. The integer kernels cannot overflow below it.
pub const MAX_DIMENSION: usize = 16_384;

/// Whether single-precision arithmetic on the vector can neither overflow nor vanish.
pub fn in_indexable_range<T: Copy + Into<f64>>(vector: &[T]) -> bool {
    let sizes = || vector.iter().map(|&x| x.into().abs());
    // Without an early exit, this loop is vectorized.
    let is_small = sizes().fold(true, |all, size| all & (size <= 1e15));
    is_small && (sizes().any(|size| size >= 1e-15) || sizes().all(|size| size == 0.0))
}
