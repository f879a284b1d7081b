//! The capture as it is written, and the bounds on its size.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use texelscope_core::error::Result;
use xxhash_rust::xxh3::xxh3_128;

use crate::file::{Record, Writer};
use crate::model::{Array, Ending, Failure, Gap, Instruction, Launch, Texture, Transfer};

/// For contents, in the file. A texture that changes all the time fills it, and its later contents are left out.
const CONTENT_ROOM: usize = 48 << 20;
/// What those may unpack to.
const UNPACKED_ROOM: usize = 512 << 20;
/// The first few contents have room of their own, so that a large volume is kept whole.
const FIRST_CONTENTS: usize = 8;
const FIRST_ROOM: usize = 512 << 20;
const VERY_FIRST_ROOM: usize = 1 << 30;
/// For launches, unpacked. Beyond it only a kernel's first is recorded by itself, and beyond twice it no fetch is kept.
const LAUNCH_ROOM: usize = 16 << 20;
/// Of arrays, of textures, of copies and of failures.
const MOST_RECORDS: usize = 10_000;
const MOST_GAPS: usize = 100;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Log {
    writer: Writer<File>,
    /// The first. Nothing is written after it, so the file stays as it was.
    error: Option<io::Error>,
    arrays: usize,
    instructions: usize,
    textures: HashMap<Texture, usize>,
    /// Without their times. Each has its number and its repeats.
    copies: HashMap<Transfer, (usize, u64)>,
    failures: HashSet<Failure>,
    gaps: HashSet<Gap>,
    devices: HashSet<String>,
    contents: HashMap<u128, usize>,
    /// In the file, and unpacked.
    content_bytes: [usize; 2],
    first_contents: usize,
    first_bytes: usize,
    launch_bytes: usize,
    time: u64,
}

impl Log {
    pub fn new(file: File) -> Result<Self> {
        Ok(Self {
            writer: Writer::new(file)?,
            error: None,
            arrays: 0,
            instructions: 0,
            textures: HashMap::new(),
            copies: HashMap::new(),
            failures: HashSet::new(),
            gaps: HashSet::new(),
            devices: HashSet::new(),
            contents: HashMap::new(),
            content_bytes: [0; 2],
            first_contents: 0,
            first_bytes: 0,
            launch_bytes: 0,
            time: 0,
        })
    }

    fn append(&mut self, record: &Record, content: &[u8]) -> [usize; 2] {
        match self.error.is_none().then(|| self.writer.append(record, content)) {
            Some(Ok(bytes)) => return bytes,
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        [0; 2]
    }

    pub fn write(&mut self, record: &Record) {
        self.append(record, &[]);
    }

    pub fn tick(&mut self) -> u64 {
        self.time += 1;
        self.time
    }

    pub fn gap(&mut self, id: &str, message: &str, fix: &str) {
        let gap = Gap { id: id.into(), message: message.into(), fix: fix.into() };
        let is_new_kind = || self.gaps.iter().all(|old| old.id != id);
        if (self.gaps.len() < MOST_GAPS || is_new_kind()) && self.gaps.insert(gap.clone()) {
            self.write(&Record::Gap(gap));
        }
    }

    fn has_place(&mut self, count: usize, things: &str) -> bool {
        if count >= MOST_RECORDS {
            let message = format!("Only the first {MOST_RECORDS} different {things} were recorded.");
            self.gap("too-many-records", &message, "Record a shorter run.");
        }
        count < MOST_RECORDS
    }

    pub fn device(&mut self, name: String) {
        if self.devices.insert(name.clone()) {
            self.write(&Record::Device(name));
        }
    }

    pub fn array(&mut self, array: Array) -> Option<usize> {
        self.has_place(self.arrays, "arrays").then(|| {
            self.write(&Record::Array(array));
            self.arrays += 1;
            self.arrays - 1
        })
    }

    pub fn texture(&mut self, texture: &Texture) -> Option<usize> {
        let count = self.textures.len();
        if !self.textures.contains_key(texture) && self.has_place(count, "textures") {
            self.write(&Record::Texture(texture.clone()));
            self.textures.insert(texture.clone(), count);
        }
        self.textures.get(texture).copied()
    }

    /// Whether it is in the capture. One that differs only in what it carries counts as a repeat.
    pub fn copy(&mut self, copy: Transfer) -> bool {
        let (key, count) = (Transfer { time: 0, fingerprint: None, ..copy.clone() }, self.copies.len());
        if let Some((_, repeats)) = self.copies.get_mut(&key) {
            *repeats += 1;
        } else if self.has_place(count, "copies") {
            self.write(&Record::Copy(copy));
            self.copies.insert(key, (count, 0));
        } else {
            return false;
        }
        true
    }

    pub fn failure(&mut self, failure: Failure) {
        if !self.failures.contains(&failure) && self.has_place(self.failures.len(), "failures") {
            self.write(&Record::Failure(failure.clone()));
            self.failures.insert(failure);
        }
    }

    pub fn instruction(&mut self, instruction: Instruction) -> usize {
        self.write(&Record::Instruction(instruction));
        self.instructions += 1;
        self.instructions - 1
    }

    pub fn has_room_for_launches(&self) -> bool {
        self.launch_bytes < LAUNCH_ROOM
    }

    pub fn launch(&mut self, mut launch: Launch) {
        if self.launch_bytes > 2 * LAUNCH_ROOM {
            launch.tallies.iter_mut().for_each(|tally| (tally.sample, tally.oddities) = Default::default());
            let message = "The capture was full, so the last launches have only counts and ranges.";
            self.gap("capture-full", message, "Record fewer kernels or launches.");
        }
        if self.launch_bytes < 4 * LAUNCH_ROOM {
            self.launch_bytes += self.append(&Record::Launch(launch), &[])[1];
        } else {
            self.gap("capture-full", "The very last were left out altogether.", "Record fewer kernels or launches.");
        }
    }

    fn is_first(&self, length: usize) -> bool {
        let room = if self.first_contents == 0 { VERY_FIRST_ROOM } else { FIRST_ROOM };
        self.first_contents < FIRST_CONTENTS && self.first_bytes + length <= room
    }

    /// `is_new` says that the texture has no content yet.
    pub fn has_room_for_content(&mut self, length: usize, is_new: bool) -> bool {
        let [stored, unpacked] = self.content_bytes;
        let has_room =
            is_new && self.is_first(length) || stored + length <= CONTENT_ROOM && unpacked + length <= UNPACKED_ROOM;
        if !has_room {
            let message =
                "Some contents were left out for lack of room, so their fetches are counted but not replayed.";
            self.gap("content-left-out", message, "Record fewer kernels or launches, or use smaller textures.");
        }
        has_room
    }

    pub fn content(&mut self, bytes: &[u8], is_new: bool) -> Option<usize> {
        let (hash, count) = (xxh3_128(bytes), self.contents.len());
        if !self.contents.contains_key(&hash) && self.has_room_for_content(bytes.len(), is_new) {
            let taken = self.append(&Record::Content, bytes);
            self.contents.insert(hash, count);
            if is_new && self.is_first(bytes.len()) {
                (self.first_contents, self.first_bytes) = (self.first_contents + 1, self.first_bytes + bytes.len());
            } else {
                self.content_bytes = [0, 1].map(|which| self.content_bytes[which] + taken[which]);
            }
        }
        self.contents.get(&hash).copied()
    }

    pub fn finish(&mut self, ending: Option<Ending>) -> Result<()> {
        let mut repeated: Vec<_> = self.copies.values().copied().filter(|&(_, repeats)| repeats > 0).collect();
        repeated.sort_unstable();
        repeated.into_iter().for_each(|(copy, repeats)| self.write(&Record::Repeats(copy, repeats)));
        ending.into_iter().for_each(|ending| self.write(&Record::End(ending)));
        self.error.take().map_or(Ok(()), |error| Err(error.into()))
    }
}
