//! Counts the engine's heap, and holds it to a budget.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use crate::{Error, Result, cache};

/// On a cache line of its own, so that threads do not slow each other.
#[repr(align(64))]
struct Counter(AtomicIsize);

static COUNTERS: [Counter; 32] = [const { Counter(AtomicIsize::new(0)) }; 32];
static BUDGET: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The system's allocator, with its bytes counted. It refuses nothing, since that would end the
/// process; work calls [`check`] between its steps instead.
pub struct CountingAllocator;

/// The place of its stack tells a thread from others.
fn count(bytes: isize) {
    let stack = std::ptr::from_ref(&bytes).addr();
    COUNTERS[(stack >> 20) % COUNTERS.len()].0.fetch_add(bytes, Relaxed);
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        let moved = unsafe { System.realloc(block, layout, size) };
        if !moved.is_null() {
            count(size as isize - layout.size() as isize);
        }
        moved
    }
}

pub fn used() -> usize {
    COUNTERS.iter().map(|counter| counter.0.load(Relaxed)).sum::<isize>().max(0) as usize
}

pub fn set_budget(bytes: usize) {
    BUDGET.store(bytes, Relaxed);
}

/// Fails if the heap is over its budget even without the caches.
pub fn check() -> Result<()> {
    let budget = BUDGET.load(Relaxed);
    if used() > budget {
        cache::clear_all();
    }
    match used() {
        used if used > budget => Err(Error::OutOfMemory { used, budget }),
        _ => Ok(()),
    }
}
