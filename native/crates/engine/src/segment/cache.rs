//! Keeps opened segments for later searches in this process.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::cache::{MemoryCache, memory_cache};
use crate::{Error, Result};

/// Small enough that the cache keeps one shard, so a single segment may fill all of it.
const EXPECTED_SEGMENTS: usize = 32;
/// Each segment holds a memory map, of which a process may have only some 65,000.
const LEAST_WEIGHT: u64 = 1 << 20;

#[derive(Clone, Debug, Deserialize)]
pub struct CacheSettings {
    pub folder: PathBuf,
    pub bytes: u64,
}

/// A segment's path is never used twice, so its path and size identify it.
type Key = (String, u64);
type Opened = Arc<dyn Any + Send + Sync>;

static SEGMENTS: LazyLock<MemoryCache<Key, Opened>> = LazyLock::new(|| {
    memory_cache(EXPECTED_SEGMENTS, LEAST_WEIGHT, |(_, size), _| LEAST_WEIGHT.max(*size))
});

/// Opens a segment once, however many threads ask. One that is evicted lives until its last
/// search ends.
pub(crate) fn cached<T: Any + Send + Sync>(
    path: &str,
    size: u64,
    settings: &CacheSettings,
    open: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    if SEGMENTS.capacity() != settings.bytes {
        SEGMENTS.set_capacity(settings.bytes);
    }
    let opened = SEGMENTS
        .get_or_insert_with(&(path.to_owned(), size), || open().map(|s| Arc::new(s) as Opened))?;
    opened.downcast().map_err(|_| Error::Corrupt("it belongs to another kind of index".into()))
}
