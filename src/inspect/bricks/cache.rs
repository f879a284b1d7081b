//! The bricks that have been read, and the patches last cut from them, within a number of bytes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::Indices;
use crate::volume::{DataType, Volume};

/// What a brick costs beyond its values: its header on the heap, and its place in a table that may be half empty.
const OVERHEAD: usize = 128;
const MOST_PATCHES: usize = 64;

/// A volume's number, a shape's, and the place in memory order of the brick's first texel.
pub(super) type Key = (u32, u32, usize);

#[derive(PartialEq)]
pub(super) struct PatchKey {
    pub volume: u32,
    pub indices: Indices,
    /// The format, the channels and the border that it was converted to. `None` is the stored values.
    pub texel: Option<(DataType, usize, [u32; 4])>,
}

pub(super) struct Cache {
    /// A quarter is for patches, and the rest for two generations of bricks.
    pub budget: usize,
    /// When this is full it becomes `old`, so what has not been used since the last time goes.
    young: HashMap<Key, Arc<[u8]>>,
    young_bytes: usize,
    old: HashMap<Key, Arc<[u8]>>,
    /// The most recently used is first.
    patches: VecDeque<(PatchKey, Volume)>,
    pub last_used: Instant,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        let (young, old, patches) = Default::default();
        Self { budget, young, young_bytes: 0, old, patches, last_used: Instant::now() }
    }

    pub fn get(&mut self, key: Key) -> Option<Arc<[u8]>> {
        if let Some(brick) = self.young.get(&key) {
            return Some(brick.clone());
        }
        self.old.remove(&key).inspect(|brick| self.put(key, brick.clone()))
    }

    pub fn put(&mut self, key: Key, brick: Arc<[u8]>) {
        let cost = brick.len() + OVERHEAD;
        if self.young_bytes + cost > self.budget / 8 * 3 {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        if self.young.insert(key, brick).is_none() {
            self.young_bytes += cost;
        }
    }

    pub fn patch(&mut self, key: &PatchKey) -> Option<Volume> {
        self.last_used = Instant::now();
        let found = self.patches.remove(self.patches.iter().position(|(own, _)| own == key)?)?;
        self.patches.push_front(found);
        Some(self.patches[0].1.clone())
    }

    pub fn put_patch(&mut self, key: PatchKey, patch: Volume) {
        self.patches.push_front((key, patch));
        let mut bytes = 0;
        let fits = |(_, patch): &&(PatchKey, Volume)| {
            bytes += patch.bytes().len();
            bytes <= self.budget / 4
        };
        let count = self.patches.iter().take(MOST_PATCHES).take_while(fits).count();
        self.patches.truncate(count);
    }

    #[cfg(test)]
    pub fn bytes(&self) -> usize {
        let bricks = self.young.values().chain(self.old.values()).map(|brick| brick.len() + OVERHEAD);
        bricks.chain(self.patches.iter().map(|(_, patch)| patch.bytes().len())).sum()
    }
}
