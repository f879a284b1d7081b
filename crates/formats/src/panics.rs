//! Turns a panic in a format's library into an error.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would be reported as an error.
pub fn is_decoding() -> bool {
    IS_DECODING.get()
}

/// It covers this thread only, so each task that decodes on the pool calls it too.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_decoding = IS_DECODING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_DECODING.set(was_decoding);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::damaged(format!("its decoder gave up ({})", message.unwrap_or("for no stated reason"))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_hides_no_other_threads_panic() {
        let seen = without_panic(|| {
            without_panic::<()>(|| panic!("inner")).unwrap_err();
            Ok([is_decoding(), std::thread::spawn(is_decoding).join().unwrap()])
        });
        assert_eq!((seen.unwrap(), is_decoding()), ([true, false], false));
    }
}
