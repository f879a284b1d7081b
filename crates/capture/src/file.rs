//! The capture file: a header, and then records in the order in which things happened.
//!
//! | Bytes | Header | Bytes | Each record |
//! |---|---|---|---|
//! | 16 | [`MAGIC`] | 4 | the length of its LZ4 block |
//! | 8 | the version | 4 | the length of what that unpacks to |
//! | 8 | the length of the file | 8 | the XXH3 of the block |
//! | 8 | the same, inverted | | the block: a line of JSON, and then a content or a launch's fetches |
//!
//! Numbers are little-endian. The header is written again after each record, so the file is whole at every moment,
//! and one that is shorter than it says has been cut.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use texelscope_core::error::{Error, Result};
use texelscope_core::volume::Buffer;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Array, Ending, Failure, Fetch, Gap, Instruction, Launch, Recording, Texture, Transfer};

pub const MAGIC: &[u8; 16] = b"\x89TexelscopeCap\r\n";
pub const VERSION: u64 = 1;
pub(crate) const HEADER: u64 = 40;
/// What the records of one file may unpack to. The recorder stays far below it.
const MOST_BYTES: u64 = 2 << 30;
/// The same for their JSON, which takes more memory than its length.
const MOST_TEXT: usize = 256 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Command(Vec<String>),
    Device(String),
    Array(Array),
    /// This array has gained other writers.
    Written(usize),
    Texture(Texture),
    Copy(Transfer),
    /// A copy, and how often it was made again.
    Repeats(usize, u64),
    Failure(Failure),
    Instruction(Instruction),
    /// For each tally, the counts of its sample and its oddities follow as 32-bit words, and then both.
    Launch(Launch),
    /// Its bytes follow.
    Content,
    Gap(Gap),
    End(Ending),
}

pub struct Writer<W> {
    file: W,
    length: u64,
}

impl<W: Write + Seek> Writer<W> {
    pub fn new(file: W) -> io::Result<Self> {
        let mut writer = Self { file, length: HEADER };
        writer.commit()?;
        Ok(writer)
    }

    fn commit(&mut self) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(
            &[&MAGIC[..], [VERSION, self.length, !self.length].map(u64::to_le_bytes).as_flattened()].concat(),
        )
    }

    /// Gives the bytes that it takes in the file, and unpacked. Only a content has `content`.
    pub fn append(&mut self, record: &Record, content: &[u8]) -> io::Result<[usize; 2]> {
        let mut bytes = serde_json::to_vec(record)?;
        bytes.push(b'\n');
        if let Record::Launch(launch) = record {
            for tally in &launch.tallies {
                let lists = [&tally.sample, &tally.oddities];
                lists.iter().for_each(|list| bytes.extend((list.len() as u32).to_le_bytes()));
                lists.iter().for_each(|list| bytes.extend_from_slice(bytemuck::cast_slice(list)));
            }
        }
        // A content can be large, and a `Buffer` has huge pages.
        let mut whole = Buffer::zeroed(bytes.len() + content.len()).map_err(io::Error::other)?;
        whole[..bytes.len()].copy_from_slice(&bytes);
        whole[bytes.len()..].copy_from_slice(content);
        let (block, bytes) = (lz4_flex::block::compress(&whole), whole);
        let lengths = block.len() as u64 | (bytes.len() as u64) << 32;
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all([lengths, xxh3_64(&block)].map(u64::to_le_bytes).as_flattened())?;
        self.file.write_all(&block)?;
        self.length += 16 + block.len() as u64;
        self.commit()?;
        Ok([16 + block.len(), bytes.len()])
    }
}

/// Whether a file starts as a capture does.
pub fn is_capture(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}

fn word(from: &mut impl Read) -> Result<u64> {
    Ok(crate::wire::take_word(from)?)
}

fn too_large() -> Error {
    Error::damaged(format!("it unpacks to more than any capture may hold, which is {} GiB", MOST_BYTES >> 30))
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            if path.metadata()?.is_file() {
                let file = File::open(path)?;
                return Self::read(file.metadata()?.len(), BufReader::new(file));
            }
            Err(Error::invalid("this is not an ordinary file", "Name a capture"))
        };
        read().map_err(|error| error.in_file(path))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes.len() as u64, bytes)
    }

    fn read(found: u64, mut file: impl Read) -> Result<Self> {
        let mut magic = [0; MAGIC.len()];
        if file.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Err(Error::invalid("this is not a capture", "Record one with `texelscope run`"));
        }
        let version = word(&mut file)?;
        if version != VERSION {
            return Err(Error::unsupported(format!("a capture of version {version}"), "Use a later Texelscope"));
        }
        let needed = word(&mut file)?;
        if needed != !word(&mut file)? || needed < HEADER {
            return Err(Error::damaged("its header contradicts itself"));
        } else if needed > MOST_BYTES {
            return Err(too_large());
        } else if found < needed {
            return Err(Error::Truncated { needed, found });
        }
        let (mut recording, mut at, mut unpacked, mut text) = (Self::default(), HEADER, 0, 0);
        while at < needed {
            let damaged = |what: &str| Error::damaged(format!("the record at byte {at} {what}"));
            let (lengths, hash) = (word(&mut file)?, word(&mut file)?);
            let (packed, length) = (lengths & 0xffff_ffff, lengths >> 32);
            // LZ4 can do no better than 255 to 1.
            if at + 16 + packed > needed || length > 255 * packed {
                return Err(damaged("has an impossible length"));
            }
            unpacked += length;
            if unpacked > MOST_BYTES {
                return Err(too_large());
            }
            let mut block = zeroed(packed)?;
            file.read_exact(&mut block)?;
            let mut bytes = zeroed(length)?;
            if xxh3_64(&block) != hash || lz4_flex::block::decompress_into(&block, &mut bytes).ok() != Some(bytes.len())
            {
                return Err(damaged("fails its checksum"));
            }
            let end = bytes.iter().position(|&byte| byte == b'\n').ok_or_else(|| damaged("has no text"))?;
            text += end;
            if text > MOST_TEXT {
                return Err(too_large());
            }
            let record =
                serde_json::from_slice(&bytes[..end]).map_err(|error| damaged(&format!("is wrong: {error}")))?;
            bytes.drain(..=end);
            recording.add(record, bytes).ok_or_else(|| damaged("does not fit those before it"))?;
            at += 16 + packed;
        }
        Ok(recording)
    }

    /// Checks all that a reader relies on: every index, and the length of every content.
    pub fn add(&mut self, record: Record, tail: Vec<u8>) -> Option<()> {
        let is_array = |array: Option<usize>| array.is_none_or(|array| array < self.arrays.len());
        match record {
            Record::Command(command) => self.command = command,
            Record::Device(name) => self.devices.push(name),
            Record::Array(array) => self.arrays.push(array),
            Record::Written(array) => self.arrays.get_mut(array)?.has_other_writers = true,
            Record::Texture(texture) => is_array(texture.memory.array()).then(|| self.textures.push(texture))?,
            Record::Copy(copy) => is_array(copy.array).then(|| self.copies.push(copy))?,
            Record::Repeats(copy, repeats) => self.copies.get_mut(copy)?.repeats = repeats,
            Record::Failure(failure) => self.failures.push(failure),
            Record::Instruction(instruction) => {
                let is_known = !matches!(instruction.form.variant, crate::Variant::Gather(4..));
                instruction.form.kind().filter(|_| is_known).map(|_| self.instructions.push(instruction))?;
            }
            Record::Launch(launch) => self.add_launch(launch, &tail)?,
            Record::Content => self.contents.push(tail),
            Record::Gap(gap) => self.gaps.push(gap),
            Record::End(ending) => self.ending = Some(ending),
        }
        Some(())
    }

    fn add_launch(&mut self, mut launch: Launch, mut tail: &[u8]) -> Option<()> {
        for sight in &launch.sights {
            let bytes = self.textures.get(sight.texture)?.shape.content_bytes();
            if let Some(content) = sight.content {
                (self.contents.get(content)?.len() == bytes?).then_some(())?;
            }
        }
        for tally in &mut launch.tallies {
            let counts = word(&mut tail).ok()?;
            for (list, count) in [(&mut tally.sample, counts & 0xffff_ffff), (&mut tally.oddities, counts >> 32)] {
                *list = bytemuck::pod_collect_to_vec(tail.split_off(..count as usize * size_of::<Fetch>())?);
            }
            let is_sound = tally.instruction < self.instructions.len()
                && tally.sight.is_none_or(|sight| sight < launch.sights.len())
                && tally.ranges.iter().flatten().all(|[least, most]| least <= most)
                && tally.count
                    >= tally.outside.unwrap_or(0).max(tally.not_finite).max(tally.sample.len() as u64).max(1);
            is_sound.then_some(())?;
        }
        tail.is_empty().then(|| self.launches.push(launch))
    }
}

fn zeroed(length: u64) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(length as usize).map_err(|()| Error::OutOfMemory { bytes: length })
}
