//! Headerless data that follows a text header, or lies in files that the header names.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::paths::{folder_of, has_extension, visible_entries, without_gz};
use crate::array::Layout;
use crate::array_source::ArraySource;
use crate::bytes::{self, Bytes, DEFLATE_RATIO, Decoded, FileReader, Stream, require_length};
use crate::encoding::is_garbled;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::output::write_values;
use crate::text::{self, Numbers};
use crate::volume::{DataType, Header, Source};
use crate::{Endian, Input, Opened, Output, first_few, limits};

/// A position in a file's content, which is inside its gzip wrapper if it has one.
#[derive(Clone)]
pub struct Position {
    pub file: Arc<File>,
    pub is_gzip: bool,
    pub offset: u64,
}

/// Values that begin at `offset`.
#[derive(Clone)]
pub struct Data {
    pub bytes: Arc<dyn Bytes>,
    pub offset: u64,
    /// The length of `bytes`, where it is known without decoding them.
    pub end: Option<u64>,
    /// The files that they lie in, if those are not the header's.
    pub files: Vec<PathBuf>,
}

impl Position {
    pub fn of(input: &Input, offset: u64) -> Result<Self> {
        Ok(Self { file: input.file()?, is_gzip: input.is_gzip, offset })
    }

    /// The start of a data file. Bare values may look like gzip by chance, so the name must say so too.
    pub fn open(path: &Path) -> Result<Self> {
        let mut place = Self { file: bytes::open_file(path)?, is_gzip: false, offset: 0 };
        place.is_gzip = has_extension(path, "gz") && place.starts_with_gzip()?;
        Ok(place)
    }

    pub fn starts_with_gzip(&self) -> Result<bool> {
        let mut magic = [0; 3];
        bytes::read_up_to(&mut self.reader()?, &mut magic)?;
        Ok(magic == bytes::GZIP_MAGIC)
    }

    pub fn reader(&self) -> Result<BufReader<Stream>> {
        let file = self.file.clone();
        let mut stream: Stream =
            if self.is_gzip { bytes::gunzip(file, 0) } else { Box::new(FileReader { file, offset: self.offset }) };
        if self.is_gzip {
            bytes::skip(&mut stream, self.offset)?;
        }
        Ok(BufReader::with_capacity(1 << 16, stream))
    }

    pub fn plain(&self) -> Result<Data> {
        let (file, offset) = (self.file.clone(), self.offset);
        if self.is_gzip {
            return Ok(Data { offset, ..Data::new(Arc::new(Decoded::gzip(file, 0)?)) });
        }
        Ok(Data { end: Some(file.length()?), offset, ..Data::new(file) })
    }

    /// The output of a decoder that makes at most `ratio` bytes of each one.
    pub fn decoded(
        self,
        ratio: u64,
        decoder: impl Fn(BufReader<Stream>) -> Stream + Send + Sync + 'static,
    ) -> Result<Data> {
        let stored = self.file.length()?.saturating_mul(if self.is_gzip { DEFLATE_RATIO } else { 1 });
        let most = stored.saturating_sub(self.offset).saturating_mul(ratio);
        let most = most.min(limits::largest_volume(self.file.length()?));
        // The decoder stops at the end of its own stream, short of the wrapper's checksum.
        if self.is_gzip {
            bytes::drain(&mut self.reader()?)?;
        }
        Ok(Data::new(Arc::new(Decoded::new(most, move || Ok(decoder(self.reader()?))))))
    }

    pub fn gunzipped(self) -> Result<Data> {
        if self.is_gzip {
            return self.decoded(DEFLATE_RATIO, |reader| Box::new(flate2::bufread::MultiGzDecoder::new(reader)));
        }
        Ok(Data::new(Arc::new(Decoded::gzip(self.file, self.offset)?)))
    }

    /// `length` bytes of little-endian values, from numbers written as text.
    pub fn parsed(self, dtype: DataType, length: u64) -> Result<Data> {
        let (content, count) = (self.plain()?.bytes, length / dtype.bytes() as u64);
        let bytes = text::values(&*content, dtype, count, move || Ok(Numbers::listed(self.reader()?)))?;
        Ok(Data::new(bytes))
    }
}

impl Data {
    pub fn new(bytes: Arc<dyn Bytes>) -> Self {
        Self { bytes, offset: 0, end: None, files: Vec::new() }
    }

    /// The bytes that are known to follow the first `length`.
    fn unused(&self, length: u64) -> u64 {
        self.end.map_or(0, |end| end.saturating_sub(self.offset).saturating_sub(length))
    }

    /// Bytes that are left over get a note, since they may mean that the header is wrong.
    pub fn open(self, header: Header, layout: Layout, endian: Endian, mut notes: Vec<String>) -> Result<Opened> {
        let unused = self.unused(header.total_bytes());
        notes.extend((unused > 0).then(|| format!("{unused} bytes after the values are not used")));
        notes.extend(self.bytes.review());
        let source = ArraySource::dense(header, layout, self.bytes, self.offset, endian)?;
        Ok(Opened { notes, companions: self.files, ..Opened::new(source) })
    }

    /// Only the last `length` bytes.
    pub fn last(self, length: u64) -> Result<Self> {
        let found = self.bytes.length()?;
        require_length(self.offset.saturating_add(length), found)?;
        Ok(Self { offset: found - length, ..self })
    }
}

/// The file that a header names, or else that name with the first of `endings` that its format's own reader adds.
pub fn locate(header: &Path, name: &str, endings: &[&str]) -> Result<PathBuf> {
    let beside = |name: &str| header.parent().unwrap_or(Path::new("")).join(name);
    let mut allowed = [""].iter().chain(endings).map(|ending| beside(&format!("{name}{ending}")));
    allowed.find(|path| path.is_file()).ok_or_else(|| {
        let Some(alike) = lookalike(&beside(&name.trim_matches('"').replace('\\', "/"))) else {
            return missing(&beside(name));
        };
        let cause = format!("its data file {} is missing, though {} is there", beside(name).display(), alike.display());
        Error::incomplete(cause, "If that is the one, spell it so in the header")
    })
}

/// A file whose name differs only in case or by a `.gz`. It may be another volume's, so it is only ever suggested.
fn lookalike(path: &Path) -> Option<PathBuf> {
    let plain = |path: &Path| Some(without_gz(path).file_name()?.to_ascii_lowercase());
    visible_entries(folder_of(path)).ok()?.into_iter().find(|entry| plain(entry) == plain(path) && entry.is_file())
}

pub fn missing(path: &Path) -> Error {
    let cause = format!("its data file {} is missing", path.display());
    let is_undecoded = path.to_str().is_some_and(is_garbled);
    Error::incomplete(
        cause,
        if is_undecoded { "Save the header as UTF-8" } else { "Keep the header and its data together" },
    )
}

/// Parts a value such as `slice %03d.raw 1 40 1` into the pattern and up to four numbers. `None` for a plain name.
pub fn split_series(value: &str) -> Option<(&str, Vec<i64>)> {
    let (mut pattern, mut numbers) = (value.trim(), Vec::new());
    while let Some((rest, word)) = pattern.rsplit_once(char::is_whitespace).filter(|_| numbers.len() < 4) {
        let Ok(number) = word.parse() else { break };
        numbers.insert(0, number);
        pattern = rest.trim_end();
    }
    pattern.contains('%').then_some((pattern, numbers))
}

/// The files of a series written as `slice%03d.raw FIRST LAST STEP`.
pub fn locate_series(header: &Path, pattern: &str, range: [i64; 3], endings: &[&str]) -> Result<Vec<PathBuf>> {
    let [first, last, step] = range;
    let parts = pattern.split_once('%').and_then(|(before, rest)| Some((before, rest.split_once(['d', 'i', 'u'])?)));
    let width = |flags: &str| format!("0{}", flags.trim_start_matches('.')).parse::<u8>().ok().map(usize::from);
    let parts = parts.and_then(|(before, (flags, after))| Some((before, flags, width(flags)?, after)));
    let Some((before, flags, width, after)) = parts.filter(|_| step != 0) else {
        return Err(Error::damaged(format!("\"{pattern} {first} {last} {step}\" is not a series of file names")));
    };
    let name = |number: i64| match flags.starts_with(['0', '.']) {
        true => format!("{before}{number:0width$}{after}"),
        false => format!("{before}{number:width$}{after}"),
    };
    let numbers = std::iter::successors(Some(first), |number| number.checked_add(step));
    let numbers = numbers.take_while(|&number| if step > 0 { number <= last } else { number >= last });
    numbers.map(|number| locate(header, &name(number), endings)).collect()
}

/// The name of a data file that is written beside its header, if a line of text can hold it.
pub fn name_for_header(output: &Output) -> Result<&str> {
    let is_plain = |name: &&str| !name.contains(|letter: char| letter.is_control() || letter == '%');
    output.name().to_str().filter(is_plain).ok_or_else(|| {
        Error::invalid("a header cannot refer to this file name", "Choose a name without % or control characters")
    })
}

/// That name as a header spells it, so that it is not trimmed or taken for a keyword.
pub fn spelled(name: &str) -> String {
    let is_keyword = name.split(['.', ' ']).next().is_some_and(|word| word.eq_ignore_ascii_case("local"));
    let is_plain = name.starts_with(char::is_alphanumeric) && !name.starts_with("LIST") && !is_keyword;
    if is_plain { name.to_owned() } else { format!("./{name}") }
}

/// Writes a text header and little-endian values. If the output's extension is `detached`, the values go into a `.raw`
/// file beside it, whose name `describe` is given.
pub fn write_with_header(
    source: &dyn Source,
    output: &Output,
    detached: &str,
    describe: impl Fn(Option<&str>) -> String,
) -> Result<()> {
    let mut sink = output.create()?;
    if has_extension(Path::new(output.name()), detached) {
        let name = Path::new(name_for_header(output)?).with_extension("raw");
        sink.write_all(describe(name.to_str()).as_bytes())?;
        sink.finish()?;
        sink = output.create_beside(name)?;
    } else {
        sink.write_all(describe(None).as_bytes())?;
    }
    write_values(source, Endian::Little, &mut sink)?;
    sink.finish()
}

/// Joins files that each hold an equal share of `length` bytes. `open` is given a file and that share.
pub fn join(
    paths: Vec<PathBuf>,
    length: u64,
    open: impl Fn(&Path, u64) -> Result<Data> + Send + Sync + 'static,
) -> Result<Data> {
    let share = length.checked_div(paths.len() as u64).filter(|&share| share > 0);
    let share = share.filter(|share| share * paths.len() as u64 == length).ok_or_else(|| wrong_count(paths.len()))?;
    let mut joined = Joined {
        paths,
        share,
        open: Box::new(open),
        current: Mutex::new(None),
        unverified: Mutex::default(),
        notes: Vec::new(),
    };
    let (mut end, mut notes) = (length, Vec::new());
    for (index, path) in joined.paths.iter().enumerate() {
        joined.with_part(index, |part| {
            let name = path.file_name().unwrap_or_default().display();
            notes.extend(part.bytes.review().iter().map(|note| format!("{name}: {note}")));
            end = end.saturating_add(part.unused(share));
            part.bytes.require(part.offset.saturating_add(share))
        })?;
    }
    joined.notes = first_few(notes);
    Ok(Data { end: Some(end), files: joined.paths.clone(), ..Data::new(Arc::new(joined)) })
}

pub fn wrong_count(files: usize) -> Error {
    Error::damaged(format!("the header names {files} data files, which does not fit its sizes"))
}

type OpenPart = dyn Fn(&Path, u64) -> Result<Data> + Send + Sync;

struct Joined {
    paths: Vec<PathBuf>,
    share: u64,
    open: Box<OpenPart>,
    /// Only one file is kept open, since there may be thousands.
    current: Mutex<Option<(usize, Data)>>,
    /// The files that have been read from, but not to their end.
    unverified: Mutex<BTreeSet<usize>>,
    notes: Vec<String>,
}

impl Joined {
    fn with_part(&self, index: usize, work: impl FnOnce(&Data) -> Result<()>) -> Result<()> {
        let path = &self.paths[index];
        let mut current = lock(&self.current);
        let part = match &*current {
            Some((open, part)) if *open == index => part.clone(),
            _ => (self.open)(path, self.share).map_err(|error| error.in_file(path))?,
        };
        *current = Some((index, part.clone()));
        drop(current);
        work(&part).map_err(|error| error.in_file(path))
    }

    fn verify_part(&self, index: usize, part: &Data) -> Result<()> {
        part.bytes.verify()?;
        lock(&self.unverified).remove(&index);
        Ok(())
    }
}

impl Bytes for Joined {
    fn read_at(&self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        self.require(offset.saturating_add(out.len() as u64))?;
        while !out.is_empty() {
            let (index, within) = ((offset / self.share) as usize, offset % self.share);
            let (piece, rest) = out.split_at_mut((self.share - within).min(out.len() as u64) as usize);
            lock(&self.unverified).insert(index);
            self.with_part(index, |part| {
                part.bytes.read_at(part.offset + within, piece)?;
                if within + piece.len() as u64 == self.share { self.verify_part(index, part) } else { Ok(()) }
            })?;
            offset += piece.len() as u64;
            out = rest;
        }
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length()?)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.share * self.paths.len() as u64)
    }

    fn verify(&self) -> Result<()> {
        let unverified = lock(&self.unverified).clone();
        // The last is most likely still open.
        unverified.into_iter().rev().try_for_each(|index| self.with_part(index, |part| self.verify_part(index, part)))
    }

    fn review(&self) -> Vec<String> {
        self.notes.clone()
    }
}
