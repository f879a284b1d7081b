//! Large blocks of memory.

use std::ops::{Deref, DerefMut};
use std::panic::RefUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use memmap2::MmapMut;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Zeroed bytes, aligned for every type. Unlike a `Vec`, it reports a failed allocation, and it asks for huge pages,
/// without which first touching the memory takes longer than resampling into it.
#[derive(Debug)]
pub struct Buffer {
    map: MmapMut,
    length: usize,
    home: Weak<Mutex<Vec<MmapMut>>>,
}

/// Keeps the memory of buffers that are dropped for later ones, which spares the system from clearing fresh pages.
#[derive(Clone, Debug, Default)]
pub struct Pool(Arc<Mutex<Vec<MmapMut>>>);

impl Pool {
    /// It may hold anything.
    pub fn take(&self, bytes: usize) -> Result<Buffer> {
        let spare = self.0.lock().ok().and_then(|mut spares| spares.pop()).filter(|map| map.len() >= bytes);
        let map = spare.map_or_else(|| fresh(bytes), Ok)?;
        Ok(Buffer { map, length: bytes, home: Arc::downgrade(&self.0) })
    }
}

static AVAILABLE: OnceLock<fn() -> Option<u64>> = OnceLock::new();

fn fresh(bytes: usize) -> Result<MmapMut> {
    Buffer::check_room(bytes)?;
    let map = MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory { bytes: bytes as u64 })?;
    #[cfg(target_os = "linux")]
    map.advise(memmap2::Advice::HugePage).ok();
    Ok(map)
}

impl Buffer {
    /// Says how to learn the free memory.
    pub fn limit_by(available: fn() -> Option<u64>) {
        AVAILABLE.get_or_init(|| available);
    }

    /// Linux grants more than it has, and kills the process that uses it. So a large request is checked first.
    pub fn check_room(bytes: usize) -> Result<()> {
        const TOO_SMALL_TO_MATTER: usize = 64 << 20;
        match bytes > TOO_SMALL_TO_MATTER
            && AVAILABLE.get().and_then(|free| free()).is_some_and(|free| bytes as u64 > free)
        {
            true => Err(Error::OutOfMemory { bytes: bytes as u64 }),
            false => Ok(()),
        }
    }

    pub fn zeroed(bytes: usize) -> Result<Self> {
        Ok(Self { map: fresh(bytes)?, length: bytes, home: Weak::new() })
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
        &self.map[..self.length]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[..self.length]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let (Ok(mut spares), Ok(empty)) = (home.lock(), MmapMut::map_anon(0))
        {
            spares.push(std::mem::replace(&mut self.map, empty));
        }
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
