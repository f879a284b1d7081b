//! Taking a lock, whatever became of its last holder.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic is reported where it happens, and must not bar the work after it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
