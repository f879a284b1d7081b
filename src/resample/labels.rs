//! Notices data that look like labels, which no filter should blend.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::volume::Header;

/// Counts how often a value that is not background equals its neighbour. Measurements seldom do; labels mostly do.
#[derive(Default)]
pub(super) struct LabelDetector {
    same: AtomicU64,
    different: AtomicU64,
}

impl LabelDetector {
    pub fn observe(&self, header: &Header, row: &[u8]) {
        let has_enough = self.same.load(Relaxed) + self.different.load(Relaxed) > 1 << 20;
        if has_enough || header.dtype.is_float() || header.is_scaled() || header.channels > 1 {
            return;
        }
        let mut values = vec![0.0; row.len() / header.dtype.bytes()];
        header.dtype.decode(row, &mut values);
        let foreground = values.windows(2).filter(|pair| pair[0] > 0.0 && header.fill != Some(pair[0]));
        let same = foreground.clone().filter(|pair| pair[0] == pair[1]).count() as u64;
        self.different.fetch_add(foreground.count() as u64 - same, Relaxed);
        self.same.fetch_add(same, Relaxed);
    }

    pub fn note(&self) -> Option<String> {
        let (same, different) = (self.same.load(Relaxed), self.different.load(Relaxed));
        let note =
            "the values look like labels, and blending makes labels that do not exist; --method nearest keeps them";
        (different > 0 && same >= 3 * different).then(|| note.to_owned())
    }
}
