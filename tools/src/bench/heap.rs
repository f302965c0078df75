//! The program's allocator: mimalloc, which counts only while it is asked to.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

use mimalloc::MiMalloc;

static COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicIsize = AtomicIsize::new(0);

/// What all threads did to the heap during a call.
pub struct HeapUse {
    /// Reallocations included.
    pub allocations: usize,
    /// Those allocated less those freed.
    pub bytes: isize,
}

pub fn counted<T>(call: impl FnOnce() -> T) -> (T, HeapUse) {
    COUNTING.store(true, Relaxed);
    let result = call();
    COUNTING.store(false, Relaxed);
    (result, HeapUse { allocations: ALLOCATIONS.swap(0, Relaxed), bytes: BYTES.swap(0, Relaxed) })
}

/// It costs one load while it is not counting, so that a baseline that allocates is not slowed.
pub struct Heap;

#[inline]
fn note(allocations: usize, bytes: isize) {
    if COUNTING.load(Relaxed) {
        ALLOCATIONS.fetch_add(allocations, Relaxed);
        BYTES.fetch_add(bytes, Relaxed);
    }
}

#[expect(unsafe_code, reason = "an allocator cannot be wrapped in safe code")]
// SAFETY: each call goes to mimalloc unchanged, and `note` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(1, layout.size().cast_signed());
        // SAFETY: the caller's promises are passed on.
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(1, layout.size().cast_signed());
        // SAFETY: the caller's promises are passed on.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(1, size.cast_signed() - layout.size().cast_signed());
        // SAFETY: the caller's promises are passed on, and every block is mimalloc's.
        unsafe { MiMalloc.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(0, -layout.size().cast_signed());
        // SAFETY: the caller's promises are passed on, and every block is mimalloc's.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
