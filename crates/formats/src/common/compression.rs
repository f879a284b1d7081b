//! Compression that several formats use.

use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::bytes::{Bytes, Decoded, Stream, Window, require_length};
use crate::error::{Error, Result};

/// Level 3 is close to the default in size on volumes, and several times as fast.
pub const LEVEL: u32 = 3;

/// The first byte of every value, then the second, and so on, which compresses better.
pub fn shuffled(values: &[u8], width: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(values.len());
    (0..width).for_each(|byte| out.extend(values.chunks_exact(width).map(|value| value[byte])));
    out
}

pub fn zlib(block: &[u8]) -> io::Result<Vec<u8>> {
    zlib_at(LEVEL, block)
}

pub fn zlib_at(level: u32, block: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(level.min(9)));
    encoder.write_all(block)?;
    encoder.finish()
}

/// The kinds that can be decoded a piece at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    None,
    Zlib,
    #[cfg(feature = "zarr")]
    Gzip,
    Bzip2,
    Zstd,
    Lzf,
    #[cfg(feature = "zarr")]
    Blosc,
}

impl Compression {
    /// What a range of `file` decodes to, which is no more than `most` bytes.
    pub fn decoded(self, file: &Arc<dyn Bytes>, range: Range<u64>, most: u64) -> Arc<dyn Bytes> {
        let file = file.clone();
        if self == Self::None {
            return Arc::new(Part { file, range });
        }
        Arc::new(Decoded::new(most, move || {
            let stored = Window::over(&file, range.clone());
            let stream: Stream = match self {
                Self::None => Box::new(stored),
                Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
                #[cfg(feature = "zarr")]
                Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stored)),
                Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(stored)),
                Self::Zstd => Box::new(zstd(stored).map_err(Error::damaged)?),
                Self::Lzf => Box::new(lzf(stored)),
                #[cfg(feature = "zarr")]
                Self::Blosc => blosc(file.clone(), range.clone(), most)?,
            };
            // One byte too many shows that there are too many, and fills no disk.
            Ok(Box::new(stream.take(most.saturating_add(1))))
        }))
    }
}

/// Bytes that need no decoding can be read in any order.
struct Part {
    file: Arc<dyn Bytes>,
    range: Range<u64>,
}

impl Bytes for Part {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.require(offset.saturating_add(out.len() as u64))?;
        self.file.read_at(self.range.start + offset, out)
    }

    fn is_plain(&self) -> bool {
        self.file.is_plain()
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length()?)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.range.end - self.range.start)
    }
}

/// The pieces that a function makes, up to an empty one.
struct Pieces<F>(F, io::Cursor<Vec<u8>>);

impl<F: FnMut() -> io::Result<Vec<u8>>> Read for Pieces<F> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.1.fill_buf()?.is_empty() {
            self.1 = io::Cursor::new(self.0()?);
        }
        self.1.read(out)
    }
}

fn invalid(name: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("a chunk is not valid {name}"))
}

/// One Zstandard frame. The crate works out its checksum, but leaves the comparing to us.
pub fn zstd(stored: impl Read) -> io::Result<impl Read> {
    struct Checked<R: Read>(StreamingDecoder<R, FrameDecoder>);

    impl<R: Read> Read for Checked<R> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            let (count, frame) = (self.0.read(out)?, &self.0.decoder);
            let is_end = count == 0 && !out.is_empty();
            if is_end && frame.get_checksum_from_data().is_some_and(|sum| Some(sum) != frame.get_calculated_checksum())
            {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "a Zstandard checksum is wrong"));
            }
            Ok(count)
        }
    }

    StreamingDecoder::new(stored).map(Checked).map_err(io::Error::other)
}

/// Each item is a run of literals, or a copy of earlier output. The top three bits of its first byte say which.
pub fn lzf(mut stored: impl BufRead) -> impl Read {
    const LONGEST_DISTANCE: usize = 1 << 13;
    fn byte(stored: &mut impl Read) -> io::Result<usize> {
        let mut byte = [0];
        stored.read_exact(&mut byte).map(|()| byte[0].into())
    }
    let mut out = Vec::new();
    let next = move || {
        out.drain(..out.len().saturating_sub(LONGEST_DISTANCE));
        let given = out.len();
        while out.len() < 1 << 17 && !stored.fill_buf()?.is_empty() {
            let (first, done) = (byte(&mut stored)?, out.len());
            let (kind, low) = (first >> 5, first & 31);
            if kind == 0 {
                out.resize(done + low + 1, 0);
                stored.read_exact(&mut out[done..])?;
                continue;
            }
            let end = done + kind + 2 + if kind == 7 { byte(&mut stored)? } else { 0 };
            let start = done.checked_sub((low << 8) + byte(&mut stored)? + 1).ok_or_else(|| invalid("LZF"))?;
            // A copy may overlap its own output, which repeats the pattern.
            while out.len() < end {
                out.extend_from_within(start..out.len().min(start + end - out.len()));
            }
        }
        Ok(out[given..].to_vec())
    };
    Pieces(next, io::Cursor::default())
}

/// Blosc's blocks are independent, but its library wants them all at once. So each is given a header of its own.
#[cfg(feature = "zarr")]
fn blosc(file: Arc<dyn Bytes>, range: Range<u64>, most: u64) -> Result<Stream> {
    use zarrs::array::codec::bytes_to_bytes::blosc::{blosc_decompress_bytes, blosc_validate};

    const HEADER_BYTES: u32 = 16;
    const IS_UNCOMPRESSED: u8 = 2;
    let mut header = [[0; 4]; 4];
    file.read_at(range.start, header.as_flattened_mut())?;
    let [flags, mut left, block, stored] = header.map(u32::from_le_bytes);
    require_length(stored.into(), range.end - range.start)?;
    if header[0][2] & IS_UNCOMPRESSED != 0 {
        return Ok(Box::new(Window::over(&file, range.start + u64::from(HEADER_BYTES)..range.end)));
    }
    if !(1..=left).contains(&block) || u64::from(left) > most || left.div_ceil(block) > stored / 4 {
        return Err(invalid("Blosc").into());
    }
    let mut starts = vec![[0; 4]; left.div_ceil(block) as usize];
    file.read_at(range.start + u64::from(HEADER_BYTES), starts.as_flattened_mut())?;
    let mut starts = starts.into_iter().map(u32::from_le_bytes);
    // Threads store their blocks in whatever order they finish.
    let ends: std::collections::BTreeSet<u32> =
        starts.clone().filter(|&start| start < stored).chain([stored]).collect();
    let next = move || {
        let Some(start) = starts.next() else { return Ok(Vec::new()) };
        let length = ends.range(start..).nth(1).ok_or_else(|| invalid("Blosc"))? - start;
        let (own, before) = (block.min(left), HEADER_BYTES + 4);
        left -= own;
        let mut alone = [flags, own, block, length.saturating_add(before), before].map(u32::to_le_bytes).concat();
        alone.resize(before as usize + length as usize, 0);
        file.read_at(range.start + u64::from(start), &mut alone[before as usize..]).map_err(io::Error::other)?;
        let values = blosc_validate(&alone).and_then(|_| blosc_decompress_bytes(&alone, block as usize, 1).ok());
        values.ok_or_else(|| invalid("Blosc"))
    };
    Ok(Box::new(Pieces(next, io::Cursor::default())))
}

/// The bytes that PackBits codes stand for, as far as they go.
pub fn packbits(mut codes: &[u8]) -> impl Iterator<Item = u8> {
    let runs = std::iter::from_fn(move || {
        let (length, repeats) = match usize::from(*codes.split_off_first()?) {
            128 => (0, 0),
            literal @ ..128 => (literal + 1, 1),
            run => (1, 257 - run),
        };
        Some(std::iter::repeat_n(codes.split_off(..length.min(codes.len()))?, repeats))
    });
    runs.flatten().flatten().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(compression: Compression, stored: &[u8]) -> Result<Vec<u8>> {
        let file: Arc<dyn Bytes> = Arc::new([b"before", stored, b"after"].concat());
        let decoded = compression.decoded(&file, 6..6 + stored.len() as u64, 1 << 20);
        let mut values = vec![0; decoded.length()? as usize];
        decoded.read_at(0, &mut values).map(|()| values)
    }

    #[test]
    fn a_zstandard_checksum_is_compared() {
        let mut stored =
            ruzstd::encoding::compress_to_vec(&b"texels"[..], ruzstd::encoding::CompressionLevel::Uncompressed);
        assert_eq!(decode(Compression::Zstd, &stored).unwrap(), b"texels");
        let last_letter = stored.iter().position(|&byte| byte == b'l').unwrap() + 1;
        stored[last_letter] = b'z';
        assert!(decode(Compression::Zstd, &stored).unwrap_err().to_string().contains("checksum"));
    }

    #[test]
    fn lzf_repeats_overlapping_copies_and_refuses_bad_ones() {
        let lzf = |stored: &[u8]| decode(Compression::Lzf, stored).ok();
        assert_eq!(lzf(&[1, b'a', b'b', 0xE0, 2, 1, 0, b'!']).unwrap(), b"ababababababa!");
        let long = [&[2, b'a', b'b', b'c'][..], &[0xE0, 255, 2].repeat(1000)].concat();
        assert_eq!(lzf(&long).unwrap(), b"abc".repeat(88_001));
        assert_eq!(lzf(&[0, b'a', 0x20, 1]), None);
        assert_eq!(lzf(&[5, b'a']), None);
    }

    #[test]
    #[cfg(feature = "zarr")]
    fn blosc_is_decoded_a_block_at_a_time() {
        use zarrs::array::codec::bytes_to_bytes::blosc::{BloscCompressor, BloscShuffleMode, blosc_compress_bytes};

        let values: Vec<u8> = (0..100_001u32).flat_map(u32::to_le_bytes).collect();
        for level in [0u8, 5] {
            let (level, shuffle) = (level.try_into().unwrap(), BloscShuffleMode::Shuffle);
            let stored = blosc_compress_bytes(&values, level, shuffle, 4, BloscCompressor::LZ4, 4096, 1).unwrap();
            assert!(decode(Compression::Blosc, &stored).unwrap() == values);
            assert!(decode(Compression::Blosc, &stored[..stored.len() - 1]).is_err());
        }
    }
}
