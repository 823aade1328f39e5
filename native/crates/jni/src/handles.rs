//! Numbers the objects that Java holds, so that a closed or wrong handle is an error and never a
//! dangling pointer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use benostream_engine::{Error, Result};

/// Shared by all kinds of handle, so that no number is used twice.
static NEXT: AtomicI64 = AtomicI64::new(1);

type Table<T> = HashMap<i64, Arc<Mutex<T>>>;

pub struct Handles<T>(Mutex<Table<T>>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Handles<T> {
    pub fn insert(&self, value: T) -> i64 {
        let handle = NEXT.fetch_add(1, Ordering::Relaxed);
        self.table().insert(handle, Arc::new(Mutex::new(value)));
        handle
    }

    pub fn with<R>(&self, handle: i64, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let value = self.table().get(&handle).cloned().ok_or_else(|| not_open(handle))?;
        let mut value = value
            .lock()
            .map_err(|_| Error::Internal(format!("Native handle {handle} failed earlier")))?;
        work(&mut value)
    }

    pub fn remove(&self, handle: i64) -> Result<()> {
        // Dropping may do I/O, so it happens after the table is unlocked.
        let removed = self.table().remove(&handle);
        removed.map(drop).ok_or_else(|| not_open(handle))
    }

    pub fn len(&self) -> usize {
        self.table().len()
    }

    fn table(&self) -> MutexGuard<'_, Table<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_open(handle: i64) -> Error {
    Error::Internal(format!("Native handle {handle} is closed, or is of another kind"))
}
