//! Whether the host has the memory for a request. The system may promise more than it has, and then ends the process
//! when that is used, so asking for the memory is no test.

use crate::error::{Error, Result};
use crate::present::numbers::byte_size;

pub(super) fn free_memory() -> u64 {
    crate::formats::memory::available().unwrap_or(u64::MAX)
}

/// `what` begins a sentence, as in "a comparison".
pub(super) fn require(what: &str, bytes: usize) -> Result<()> {
    const NOT_WORTH_ASKING: usize = 64 << 20;
    // The rest is left for the pictures, and for the system.
    let free = if bytes > NOT_WORTH_ASKING { free_memory() / 8 * 7 } else { u64::MAX };
    if bytes as u64 <= free {
        return Ok(());
    }
    let cause = format!("{what} needs {} of memory, and {} is free", byte_size(bytes as u64), byte_size(free));
    Err(Error::invalid(cause, "Close other programs, or export a smaller part and open that"))
}
