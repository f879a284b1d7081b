//! Large blocks of memory.

use std::ops::{Deref, DerefMut};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use memmap2::MmapMut;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Zeroed bytes, aligned for every type. Unlike a `Vec`, it reports a failed allocation, and it asks for huge pages,
/// without which first touching the memory takes longer than resampling into it.
#[derive(Debug)]
pub struct Buffer(MmapMut);

impl Buffer {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        let map = MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory { bytes: bytes as u64 })?;
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Self(map))
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len())?;
        copy_on_all_cores(bytes, &mut buffer);
        Ok(buffer)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// One core cannot use all of the memory's bandwidth, nor clear fresh pages as fast as several.
pub fn copy_on_all_cores(from: &[u8], to: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    if from.len() <= HUGE_PAGE {
        return to.copy_from_slice(from);
    }
    to.par_chunks_mut(HUGE_PAGE).zip(from.par_chunks(HUGE_PAGE)).for_each(|(to, from)| to.copy_from_slice(from));
}

/// Memory that belongs to someone else, such as a NumPy array.
pub trait Lender: std::fmt::Debug + Send + Sync + RefUnwindSafe {
    fn bytes(&self) -> &[u8];
}

#[derive(Debug)]
pub(super) enum Values {
    Own(Buffer),
    Lent(Arc<dyn Lender>, std::ops::Range<usize>),
}

impl Deref for Values {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(buffer) => buffer,
            Self::Lent(lender, range) => &lender.bytes()[range.clone()],
        }
    }
}
