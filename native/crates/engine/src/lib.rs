//! The data plane: storage, Parquet, filters, index segments and search. It knows nothing of the
//! JVM. Each request type mirrors the Java record of the same name in `api/`.

mod cache;
pub mod context;
pub mod deletes;
mod error;
pub mod gpu;
pub mod graph;
pub mod grouping;
pub mod index;
pub mod lookup;
pub mod memory;
mod monitor;
pub mod parquet;
pub mod predicate;
pub mod scan;
pub mod schema;
pub mod search;
pub mod segment;
pub mod sparse;
pub mod storage;
pub mod text;
mod vectors;

pub use benostream_vector::kernels::Kernels;
pub use benostream_vector::{Codec, Metric};
pub use error::{Error, Result, panic_message};
pub use monitor::Monitor;
