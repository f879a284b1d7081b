//! The system lends more memory than it has, so only the allocator sees a reckless request.

use std::alloc::{GlobalAlloc, Layout, System};

/// A stream may ask for a window of 128 MiB, as Zstandard's and XZ's own tools allow.
const LARGEST: usize = 256 << 20;

struct Strict;

#[global_allocator]
static ALLOCATOR: Strict = Strict;

fn check(layout: Layout) {
    if layout.size() > LARGEST {
        eprintln!("{} bytes were asked for at\n{}", layout.size(), std::backtrace::Backtrace::force_capture());
        std::process::abort();
    }
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Strict {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}
