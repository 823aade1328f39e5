//! Parquet files as Iceberg lays them out, with columns found by field id. It knows nothing of
//! deletes or indexes. May use `storage`, `schema` and `predicate`.

mod chunks;
mod conform;
mod decoder;
mod delta;
mod fetched;
mod file;
mod filter;
mod fixed_length;
mod float_lists;
mod float_order;
mod footer;
mod implied;
mod meter;
mod metrics;
mod page;
mod page_checksums;
mod projection;
mod read_ahead;
mod read_schema;
mod row_groups;
mod rows;
mod runs;
mod statistics;
mod stored_schema;
mod thrift;
mod writer;

pub(crate) use file::{DataFile, Found, GroupSlice};
pub(crate) use implied::position_column;
pub(crate) use read_ahead::{read_ahead, read_both};
pub(crate) use rows::{Batches, GroupRows, scatter};
pub use writer::FileWriter;
