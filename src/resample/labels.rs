//! Notices data that look like labels, which no filter should blend.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::setting::METHOD;
use crate::volume::Header;

/// Counts how often a value that is not background equals its neighbour. Measurements seldom do; labels mostly do.
#[derive(Default)]
pub(super) struct LabelDetector {
    same: AtomicU64,
    different: AtomicU64,
    has_fractions: AtomicBool,
}

impl LabelDetector {
    pub fn is_undecided(&self, header: &Header) -> bool {
        let has_enough = self.same.load(Relaxed) + self.different.load(Relaxed) > 1 << 20;
        !(has_enough || self.has_fractions.load(Relaxed) || header.is_scaled() || header.channels > 1)
    }

    pub fn observe(&self, header: &Header, row: &[u8]) {
        let width = header.dtype.bytes();
        if !self.is_undecided(header) || row.iter().fold(0, |any, byte| any | byte) == 0 {
            return;
        }
        let mut values = vec![0.0; row.len() / width];
        header.dtype.decode(row, &mut values);
        if values.iter().any(|&value| value.fract().abs() > 0.0 && header.fill != Some(value)) {
            return self.has_fractions.store(true, Relaxed);
        }
        let foreground = values.windows(2).filter(|pair| pair[0] > 0.0 && header.fill != Some(pair[0]));
        let same = foreground.clone().filter(|pair| pair[0] == pair[1]).count() as u64;
        let is_gap = |value: f64| value.is_nan() || header.fill == Some(value);
        let different = foreground.filter(|pair| pair[0] != pair[1] && !is_gap(pair[1])).count() as u64;
        self.different.fetch_add(different, Relaxed);
        self.same.fetch_add(same, Relaxed);
    }

    pub fn note(&self) -> Option<String> {
        let (same, different) = (self.same.load(Relaxed), self.different.load(Relaxed));
        let note = format!(
            "the values look like labels, and blending makes labels that do not exist; {METHOD} = nearest keeps them"
        );
        (different > 0 && same >= 3 * different && !self.has_fractions.load(Relaxed)).then_some(note)
    }
}
