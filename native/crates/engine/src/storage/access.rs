//! Remembers which remote files each session has shown that it may read.

use std::sync::LazyLock;

use super::{Location, host};
use crate::Result;
use crate::cache::{MemoryCache, process_cache};

const CACHE_BYTES: u64 = 32 << 20;
const BYTES_AROUND_ENTRY: usize = 128;

/// By a session's scope and a file's path.
static READABLE: LazyLock<&MemoryCache<(String, String), ()>> = LazyLock::new(|| {
    process_cache(1024, CACHE_BYTES, |(scope, path), ()| {
        (scope.len() + path.len() + BYTES_AROUND_ENTRY) as u64
    })
});

/// Fails unless this thread's session may read the file. That takes one request the first time,
/// unless the session has just read it.
pub(crate) fn check(path: &str, is_read: bool) -> Result<()> {
    if super::local_path(path).is_some() {
        return Ok(());
    }
    READABLE.get_or_insert_with(&(host::scope()?, path.to_owned()), || match is_read {
        true => Ok(()),
        false => Location::parse(path)?.read_range(0..1).map(drop),
    })
}
