//! Caches that are bounded by the memory of their values.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::storage::access;
use crate::{Result, memory};

pub(crate) type MemoryCache<K, V> = Cache<K, V, ByMemory<K, V>>;

#[derive(Clone)]
pub(crate) struct ByMemory<K, V>(fn(&K, &V) -> u64);

impl<K, V> Weighter<K, V> for ByMemory<K, V> {
    fn weight(&self, key: &K, value: &V) -> u64 {
        self.0(key, value)
    }
}

/// The fewer values are `expected`, the fewer shards divide the `bytes` among them.
pub(crate) fn memory_cache<K: Clone + Eq + Hash, V: Clone>(
    expected: usize,
    bytes: u64,
    weigh: fn(&K, &V) -> u64,
) -> MemoryCache<K, V> {
    Cache::with_weighter(expected, bytes, ByMemory(weigh))
}

static CLEARERS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());

/// A cache for the life of the process. It is smaller under a small budget, and is emptied when
/// memory runs short.
pub(crate) fn process_cache<K: Clone + Eq + Hash + Send + Sync, V: Clone + Send + Sync>(
    expected: usize,
    bytes: u64,
    weigh: fn(&K, &V) -> u64,
) -> &'static MemoryCache<K, V> {
    let cache = &*Box::leak(Box::new(memory_cache(expected, memory::cache_bytes(bytes), weigh)));
    CLEARERS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(Box::new(|| cache.retain(|_, _| false)));
    cache
}

/// The cached value, or else that of `load`, which reads the files. All sessions share the cache, so
/// a value that another has loaded is an error unless this one may read the files too.
pub(crate) fn get_or_load<'a, K: Clone + Eq + Hash, V: Clone>(
    cache: &MemoryCache<K, V>,
    key: &K,
    files: impl IntoIterator<Item = &'a str>,
    load: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let mut is_read = false;
    let value = cache.get_or_insert_with(key, || {
        is_read = true;
        load()
    })?;
    files.into_iter().try_for_each(|file| access::check(file, is_read))?;
    Ok(value)
}

pub(crate) fn clear_all() {
    CLEARERS.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|clear| clear());
}
