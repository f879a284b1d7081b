//! How far a long job has come, and a way to stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Clones share one state, so one thread can watch or cancel what another does.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

static IS_ALL_CANCELLED: AtomicBool = AtomicBool::new(false);

impl Progress {
    /// From 0 to 1.
    pub fn fraction(&self) -> f64 {
        (self.0.done.load(Relaxed) as f64 / self.0.total.load(Relaxed).max(1) as f64).min(1.0)
    }

    /// Makes the job end soon with [`Error::Cancelled`], having written nothing.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Cancels every job, now and later, because the process is about to end.
    #[doc(hidden)]
    pub fn cancel_all() {
        IS_ALL_CANCELLED.store(true, Relaxed);
    }

    /// For long work that has no progress of its own.
    #[doc(hidden)]
    pub fn check_all() -> Result<()> {
        if IS_ALL_CANCELLED.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    #[doc(hidden)]
    pub fn start(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    #[doc(hidden)]
    pub fn advance(&self, amount: u64) -> Result<()> {
        self.0.done.fetch_add(amount, Relaxed);
        self.check()
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Self::check_all() }
    }
}
