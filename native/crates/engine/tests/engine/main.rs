//! The engine's tests. They share one binary, since each binary would link Parquet again.

#[cfg(target_os = "linux")]
mod block_cache;
mod cold_reads;
mod compatibility;
mod context;
mod damage;
#[cfg(target_os = "linux")]
mod durability;
mod erasure;
mod filters;
mod float_lists;
mod graph;
mod ivf;
mod ivf_upkeep;
mod join;
mod layers;
mod lookups;
mod other_writers;
mod round_trip;
mod row_maps;
mod search;
mod skew;
mod sparse;
mod storage;
mod support;
mod text;
mod text_functions;
mod text_model;
