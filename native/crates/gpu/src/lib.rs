//! Distances on a GPU, through `wgpu`. A device only narrows down or proposes: callers measure its
//! shortlists exactly, and can do all of its work themselves when it fails.

mod adapters;
mod centroids;
mod device;
mod shortlist;

pub use adapters::{Adapter, Family, Kind, adapters};
pub use centroids::CentroidFinder;
pub use device::Gpu;
pub use shortlist::{Job, Shortlist, Shortlister};

pub type Result<T> = std::result::Result<T, GpuError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum GpuError {
    /// Smaller chunks may still fit.
    #[error("it is out of memory")]
    OutOfMemory,
    #[error("the work does not fit in {0} bytes of its memory")]
    TooLarge(u64),
    #[error("{0}")]
    Failed(String),
}
