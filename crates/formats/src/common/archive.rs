//! The files in a zip archive, read by position and checked against their CRC-32.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::compression::Compression;
use crate::bytes::{Bytes, DEFLATE_RATIO, Decoded, Stream, Window, drain, require_length};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::{Input, spool};

pub fn is_zip(input: &Input) -> bool {
    input.head.starts_with(b"PK\x03\x04")
}

pub struct Archive {
    file: Arc<dyn Bytes>,
    zip: Mutex<ZipArchive<BufReader<Window>>>,
    /// The index of each file. Of two with one name, the later counts, since a zip is changed by appending.
    indexes: BTreeMap<String, usize>,
    checked: Mutex<Checked>,
}

/// The members that [`Archive::bytes`] has been through, by where they start.
#[derive(Default)]
struct Checked {
    members: HashMap<u64, Arc<dyn Bytes>>,
    /// One for all, since there may be more members than a process may have files.
    spool: Option<Arc<File>>,
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        error => Error::damaged(format!("the zip archive is cut short or broken ({error})")),
    }
}

impl Archive {
    pub fn open(input: &Input) -> Result<Self> {
        let file = input.bytes()?;
        // A small buffer, because each member's header is a short read at a new place.
        let reader = BufReader::with_capacity(1 << 10, Window::over(&file, 0..file.length()?).into_inner());
        let zip = ZipArchive::new(reader).map_err(explain)?;
        // Some tools on Windows write backslashes.
        let names = zip.file_names_raw().map(|name| decode(name).replace('\\', "/"));
        // macOS adds a file of its own attributes for each member.
        let files = names.zip(0..).filter(|(name, _)| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        let plain = |name: &str| name.trim_start_matches("./").trim_start_matches('/').to_owned();
        let indexes = files.map(|(name, index)| (plain(&name), index)).collect();
        Ok(Self { file, zip: Mutex::new(zip), indexes, checked: Mutex::default() })
    }

    /// The bytes of the whole archive.
    pub fn length(&self) -> Result<u64> {
        self.file.length()
    }

    /// The names of the files that start so, in alphabetical order.
    pub fn names<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let later = self.indexes.range(prefix.to_owned()..);
        later.map(|(name, _)| name.as_str()).take_while(move |name| name.starts_with(prefix))
    }

    pub fn member(&self, name: &str) -> Result<Option<Member>> {
        let Some(&index) = self.indexes.get(name) else { return Ok(None) };
        let mut zip = lock(&self.zip);
        let entry = zip.by_index_raw(index).map_err(explain)?;
        let start = entry.data_start().ok_or_else(|| Error::damaged(format!("the zip archive has lost {name}")))?;
        let refuse = |what: &str| Err(Error::unsupported(what, "Unzip it, and open what it holds"));
        let is_deflated = match entry.compression() {
            _ if entry.encrypted() => return refuse("an encrypted zip archive"),
            _ if entry.is_symlink() => return refuse("a link inside a zip archive"),
            CompressionMethod::Stored => false,
            CompressionMethod::Deflated => true,
            _ => return refuse("a zip archive compressed other than by deflate"),
        };
        let stored = start..start.saturating_add(entry.compressed_size());
        self.file.require(stored.end)?;
        if entry.size() > entry.compressed_size().saturating_mul(if is_deflated { DEFLATE_RATIO } else { 1 }) {
            return Err(Error::damaged(format!("the zip archive promises more of {name} than it could hold")));
        }
        let (file, name, length, checksum) = (self.file.clone(), name.to_owned(), entry.size(), entry.crc32());
        Ok(Some(Member { file, name, stored, length, is_deflated, checksum }))
    }

    /// A member to be read in any order. The first call checks all of it, and unpacks it if it is deflated.
    pub fn bytes(&self, member: &Member) -> Result<Arc<dyn Bytes>> {
        let mut checked = lock(&self.checked);
        if let Some(bytes) = checked.members.get(&member.stored.start) {
            return Ok(bytes.clone());
        }
        let (file, start): (Arc<dyn Bytes>, u64) = if member.is_deflated {
            let spool = match &checked.spool {
                Some(spool) => spool,
                None => checked.spool.insert(Arc::new(spool::create()?)),
            };
            let start = spool.length()?;
            spool::fill(spool, &mut member.stream())?;
            (spool.clone(), start)
        } else {
            drain(&mut member.stream())?;
            (self.file.clone(), member.stored.start)
        };
        let bytes = Compression::None.decoded(&file, start..start + member.length, member.length);
        checked.members.insert(member.stored.start, bytes.clone());
        Ok(bytes)
    }
}

#[derive(Clone)]
pub struct Member {
    file: Arc<dyn Bytes>,
    pub name: String,
    stored: Range<u64>,
    /// Once it is unpacked.
    pub length: u64,
    is_deflated: bool,
    checksum: u32,
}

impl Member {
    /// It fails at its end if the length or the checksum is wrong.
    pub fn stream(&self) -> Stream {
        let stored = Window::over(&self.file, self.stored.clone());
        let stream: Stream =
            if self.is_deflated { Box::new(flate2::bufread::DeflateDecoder::new(stored)) } else { Box::new(stored) };
        Box::new(Summed(flate2::CrcReader::new(stream.take(self.length)), self.clone()))
    }

    /// Its place among the members.
    pub fn start(&self) -> u64 {
        self.stored.start
    }

    /// For reading mostly in order. Its checksum is left to [`Bytes::verify`].
    pub fn unchecked(self) -> Arc<dyn Bytes> {
        let stored = Compression::None.decoded(&self.file, self.start()..self.start() + self.length, self.length);
        let is_deflated = self.is_deflated;
        let summed = Decoded::new(self.length, move || Ok(self.stream()));
        if is_deflated { Arc::new(summed) } else { Arc::new(Plain { stored, summed }) }
    }
}

/// A member that is not compressed, and so can be read in any order.
struct Plain {
    stored: Arc<dyn Bytes>,
    summed: Decoded,
}

impl Bytes for Plain {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.stored.read_at(offset, out)
    }

    fn require(&self, needed: u64) -> Result<()> {
        self.stored.require(needed)
    }

    fn length(&self) -> Result<u64> {
        self.stored.length()
    }

    fn verify(&self) -> Result<()> {
        self.summed.verify()
    }
}

struct Summed(flate2::CrcReader<io::Take<Stream>>, Member);

impl Read for Summed {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (count, Member { name, length, checksum, .. }) = (self.0.read(out)?, &self.1);
        if count == 0 && !out.is_empty() {
            require_length(*length, length - self.0.get_ref().limit()).map_err(io::Error::other)?;
            if self.0.crc().sum() != *checksum {
                return Err(io::Error::other(Error::damaged(format!("the checksum of {name} is wrong"))));
            }
        }
        Ok(count)
    }
}
