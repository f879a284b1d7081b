//! Whether the host has the memory for a request. The system may promise more than it has, and then ends the process
//! when that is used, so asking for the memory is no test.

use crate::error::{Error, Result};
use crate::present::numbers::byte_size;
use crate::volume::Buffer;

pub(super) fn free_memory() -> u64 {
    crate::formats::memory::available().unwrap_or(u64::MAX)
}

/// `what` begins a sentence, as in "a comparison".
pub(super) fn require(what: &str, bytes: usize) -> Result<()> {
    // An eighth is left for the pictures, and for the system.
    if Buffer::check_room(bytes.saturating_add(bytes / 7)).is_ok() {
        return Ok(());
    }
    let free = free_memory() / 8 * 7;
    let cause = format!("{what} needs {} of memory, and {} is free", byte_size(bytes as u64), byte_size(free));
    Err(Error::invalid(cause, "Close other programs, or export a smaller part and open that"))
}
