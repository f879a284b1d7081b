//! Bytes that can be read at any position: files, memory and compressed streams.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::common::paths::check_link;
use super::spool;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::named::named_enum;
use crate::volume::Progress;

named_enum! {
    /// The order of the bytes in a stored value.
    #[derive(Default)]
    Endian, "a byte order" {
        /// Least significant first.
        #[default]
        Little = "little",
        /// Most significant first.
        Big = "big",
    }
}

impl Endian {
    pub(crate) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// Converts values of `width` bytes between this order and the machine's, in either direction.
    #[doc(hidden)]
    pub fn convert(self, bytes: &mut [u8], width: usize) {
        fn reverse_each<const WIDTH: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<WIDTH>().0.iter_mut().for_each(|value| value.reverse());
        }
        match width {
            _ if self == Self::NATIVE => {}
            2 => reverse_each::<2>(bytes),
            4 => reverse_each::<4>(bytes),
            8 => reverse_each::<8>(bytes),
            _ => {}
        }
    }
}

pub trait Bytes: Send + Sync {
    /// Fills `out`, or fails with [`Error::Truncated`].
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()>;

    /// Fails at once if there cannot be `needed` bytes, so that a false header allocates nothing.
    fn require(&self, needed: u64) -> Result<()>;

    /// The exact length. A compressed stream is read to its end to find it.
    fn length(&self) -> Result<u64>;

    /// Whether they lie in a file as they are, so that reading some again costs no decoding.
    fn is_plain(&self) -> bool {
        false
    }

    /// Checks any checksum that follows the data. It reads whatever is left, but only once.
    fn verify(&self) -> Result<()> {
        Ok(())
    }

    /// What is lost in making these bytes from text. It takes a pass over that text, so ask once.
    fn review(&self) -> Vec<String> {
        Vec::new()
    }
}

pub fn require_length(needed: u64, found: u64) -> Result<()> {
    if needed <= found { Ok(()) } else { Err(Error::Truncated { needed, found }) }
}

impl Bytes for Vec<u8> {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.require(offset.saturating_add(out.len() as u64))?;
        out.copy_from_slice(&self[offset as usize..][..out.len()]);
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.len() as u64)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.len() as u64)
    }
}

/// Positioned reads rather than a memory map, because a file that shrinks under a map kills the process.
impl Bytes for File {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        let mut done = 0;
        while done < out.len() {
            match read_some_at(self, offset.saturating_add(done as u64), &mut out[done..]) {
                Ok(0) => {
                    let needed = offset.saturating_add(out.len() as u64);
                    return Err(Error::Truncated { needed, found: self.length()? });
                }
                Ok(count) => done += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length()?)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn is_plain(&self) -> bool {
        true
    }
}

#[cfg(unix)]
fn read_some_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, out, offset)
}

#[cfg(windows)]
fn read_some_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, out, offset)
}

pub fn open_file(path: &Path) -> Result<Arc<File>> {
    // Opening a pipe waits for its writer, and a device can be endless.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Error::invalid("this is not an ordinary file", "Save the data in one first").in_file(path));
    }
    File::open(path).map(Arc::new).or_else(|error| check_link(path).and(Err(Error::from(error).in_file(path))))
}

/// Reads a file onward from an offset, without moving the position that other readers of it share.
pub struct FileReader {
    pub file: Arc<File>,
    pub offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = read_some_at(&self.file, self.offset, out)?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// A part of a file, for parsers that must know their position in it and skip ahead.
pub struct Window {
    file: Arc<dyn Bytes>,
    rest: Range<u64>,
}

impl Window {
    pub fn over(file: &Arc<dyn Bytes>, rest: Range<u64>) -> BufReader<Self> {
        BufReader::with_capacity(1 << 16, Self { file: file.clone(), rest })
    }
}

impl Read for Window {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.rest.end.saturating_sub(self.rest.start).min(out.len() as u64) as usize;
        if length > 0 {
            self.file.read_at(self.rest.start, &mut out[..length]).map_err(io::Error::other)?;
        }
        self.rest.start += length as u64;
        Ok(length)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.rest.start = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(change) => self.rest.start.saturating_add_signed(change),
            SeekFrom::End(change) => self.rest.end.saturating_add_signed(change),
        };
        Ok(self.rest.start)
    }
}

pub type Stream = Box<dyn Read + Send>;

/// No deflate stream grows by more than this.
pub const DEFLATE_RATIO: u64 = 1032;

/// The output of a decoder. Reads in order go straight into the caller's memory. The first read that goes back
/// decodes everything once into a temporary file.
pub struct Decoded {
    start: Box<dyn Fn() -> Result<Stream> + Send + Sync>,
    most: u64,
    state: Mutex<State>,
    is_verified: AtomicBool,
}

enum State {
    Unstarted,
    /// `gaps` counts the reads that skipped ahead.
    Streaming {
        stream: Stream,
        position: u64,
        gaps: usize,
    },
    Spooled(Arc<File>),
}

impl Decoded {
    /// `start` opens the stream at its beginning, and `most` is the greatest length that it could have.
    pub fn new(most: u64, start: impl Fn() -> Result<Stream> + Send + Sync + 'static) -> Self {
        Self { start: Box::new(start), most, state: Mutex::new(State::Unstarted), is_verified: AtomicBool::new(false) }
    }

    /// The gzip members that begin at `offset`.
    pub fn gzip(file: Arc<File>, offset: u64) -> Result<Self> {
        let most = file.length()?.saturating_sub(offset).saturating_mul(DEFLATE_RATIO);
        Ok(Self::new(most, move || Ok(gunzip(file.clone(), offset))))
    }

    fn spool(&self, state: &mut State) -> Result<Arc<File>> {
        if let State::Spooled(file) = state {
            return Ok(file.clone());
        }
        // One byte too many shows that there are too many.
        let file = Arc::new(spool::of(&mut (self.start)()?.take(self.most.saturating_add(1)))?);
        *state = State::Spooled(file.clone());
        Ok(file)
    }
}

impl Bytes for Decoded {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        const FEW_GAPS: usize = 8;
        let mut state = lock(&self.state);
        // A failed read leaves the state unstarted, since the decoder's position is then unknown.
        let (mut stream, position, gaps) = match std::mem::replace(&mut *state, State::Unstarted) {
            State::Streaming { stream, position, gaps } if position <= offset => (stream, position, gaps),
            State::Unstarted => ((self.start)()?, 0, 0),
            // Starting again is cheaper than a spool for a header, or for a second pass from the top. But a pass with
            // many gaps has read a box, and others will follow.
            State::Streaming { gaps, .. } if offset < 1 << 16 => {
                match (gaps > FEW_GAPS).then(|| self.spool(&mut state)) {
                    None | Some(Err(Error::NoRoom { .. })) => ((self.start)()?, 0, 0),
                    Some(file) => return file?.read_at(offset, out),
                }
            }
            other => {
                *state = other;
                return self.spool(&mut state)?.read_at(offset, out);
            }
        };
        let mut found = position + skip(&mut stream, offset - position)?;
        found += read_up_to(&mut stream, out)? as u64;
        require_length(offset.saturating_add(out.len() as u64), found)?;
        *state = State::Streaming { stream, position: found, gaps: gaps + usize::from(offset > position) };
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        if needed > self.most {
            let cause = format!("the header promises {needed} bytes, more than the compressed data could hold");
            return Err(Error::damaged(cause));
        }
        Ok(())
    }

    fn length(&self) -> Result<u64> {
        self.spool(&mut lock(&self.state))?.length()
    }

    fn verify(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if self.is_verified.load(Relaxed) || matches!(*state, State::Spooled(_)) {
            return Ok(());
        }
        let (mut stream, position, gaps) = match std::mem::replace(&mut *state, State::Unstarted) {
            State::Streaming { stream, position, gaps } => (stream, position, gaps),
            _ => ((self.start)()?, 0, 0),
        };
        // If a part was left, reading may well go on there, and starting again is cheaper than a spool.
        if drain(&mut stream)? == 0 {
            *state = State::Streaming { stream, position, gaps };
        }
        self.is_verified.store(true, Relaxed);
        Ok(())
    }
}

/// The signature of gzip, with the only method that it has.
pub const GZIP_MAGIC: [u8; 3] = [0x1F, 0x8B, 8];

/// Decodes every gzip member from `offset` on. Like gzip itself, it ignores padding after the last one.
pub fn gunzip(file: Arc<File>, offset: u64) -> Stream {
    struct Members(Option<flate2::bufread::GzDecoder<BufReader<FileReader>>>);

    impl Read for Members {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            while let Some(member) = &mut self.0 {
                let count = member.read(out)?;
                if count > 0 || out.is_empty() {
                    return Ok(count);
                }
                let another = io::BufRead::fill_buf(member.get_mut())?.first() == Some(&GZIP_MAGIC[0]);
                self.0 =
                    self.0.take().filter(|_| another).map(|done| flate2::bufread::GzDecoder::new(done.into_inner()));
            }
            Ok(0)
        }
    }

    let compressed = BufReader::with_capacity(1 << 18, FileReader { file, offset });
    Box::new(Members(Some(flate2::bufread::GzDecoder::new(compressed))))
}

/// Fills as much of `out` as the stream has, and returns how much that is.
pub fn read_up_to(stream: &mut dyn Read, out: &mut [u8]) -> io::Result<usize> {
    let mut done = 0;
    while done < out.len() {
        match stream.read(&mut out[done..]) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(done)
}

/// Passes over as much of `length` as the stream has, and returns how much that is.
pub fn skip(stream: &mut impl Read, length: u64) -> io::Result<u64> {
    io::copy(&mut stream.take(length), &mut io::sink())
}

/// Passes over the rest of a stream, so that its decoder comes to the checksum, and returns how much that is.
pub fn drain(stream: &mut impl Read) -> Result<u64> {
    let mut all = 0;
    while let length @ 1.. = skip(stream, 1 << 24)? {
        all += length;
        Progress::check_all()?;
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    /// How often the decoder starts, for reads of 1,000 bytes at these offsets.
    fn starts(offsets: impl Iterator<Item = u64>) -> usize {
        let (values, count) = (Vec::from_iter((0..1 << 20).map(|i| (i % 251) as u8)), Arc::new(AtomicUsize::new(0)));
        let (source, counter) = (values.clone(), count.clone());
        let decoded = Decoded::new(1 << 20, move || {
            counter.fetch_add(1, Relaxed);
            Ok(Box::new(io::Cursor::new(source.clone())))
        });
        for offset in offsets {
            let mut out = [0; 1000];
            decoded.read_at(offset, &mut out).unwrap();
            assert_eq!(out, values[offset as usize..][..1000]);
        }
        count.load(Relaxed)
    }

    #[test]
    fn boxes_that_start_near_the_top_take_two_passes_in_all() {
        assert_eq!(starts((0..20).flat_map(|band| (0..10).map(move |slice| slice * 100_000 + band * 1000))), 2);
        assert_eq!(starts((0..1000).map(|i| i * 1000)), 1);
    }
}
