//! How much a file may promise. docs/limits.md states these, and the limits that belong to one format.

use crate::error::{Error, Result};

/// Sparse and blank volumes take next to no room, so one of this size is believed whatever stands behind it.
const BELIEVED_VOLUME: u64 = 64 << 30;
/// The same for a strip, tile or chunk, which may have to be held whole.
const BELIEVED_PIECE: u64 = 64 << 20;
/// Twice what Zstandard makes of nothing but zeros.
const GREATEST_RATIO: u64 = 1 << 16;
/// Along one axis.
pub(super) const MOST_COORDINATES: usize = 1 << 24;

/// The most that so many bytes on disk may stand for.
pub(super) fn largest_volume(stored: u64) -> u64 {
    stored.saturating_mul(GREATEST_RATIO).max(BELIEVED_VOLUME)
}

pub(super) fn check_volume(promised: u64, stored: u64) -> Result<()> {
    check("its header", promised, stored, BELIEVED_VOLUME)
}

pub(super) fn check_piece(promised: u64, stored: u64) -> Result<()> {
    check("a strip, tile or chunk", promised, stored, BELIEVED_PIECE)
}

fn check(what: &str, promised: u64, stored: u64, believed: u64) -> Result<()> {
    if promised <= stored.saturating_mul(GREATEST_RATIO).max(believed) {
        return Ok(());
    }
    let cause =
        format!("{what} promises {promised} bytes, over {GREATEST_RATIO} times the {stored} that are stored for it");
    Err(Error::inconsistent(cause, "If the file is sound and nearly empty, save the part that has data"))
}
