//! Decompresses one strip or tile.

use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;

use fax::decoder::{DecodeStatus, Group4Decoder, pels};
use weezl::{BitOrder, LzwStatus};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

use crate::bytes::Bytes;
use crate::common::compression::{packbits, zstd};
use crate::common::jpeg::ycbcr_to_rgb;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    None,
    Deflate,
    Zstd,
    Xz,
    Lzw,
    PackBits,
    Fax,
    Jpeg,
}

impl Codec {
    pub fn from_code(code: u64) -> Result<Self> {
        let name = match code {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Fax),
            5 => return Ok(Self::Lzw),
            7 => return Ok(Self::Jpeg),
            8 | 32946 | 50013 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34925 => return Ok(Self::Xz),
            34926 | 50000 => return Ok(Self::Zstd),
            2 | 3 => "CCITT group 3",
            6 => "old-style JPEG",
            33003..=33005 | 34712 => "JPEG 2000",
            34887 => "LERC",
            34933 => "PNG",
            34927 | 50001 => "WebP",
            50002 | 52546 => "JPEG XL",
            _ => "unknown",
        };
        let fix = "Save it uncompressed, or with Deflate, LZW or Zstandard";
        Err(Error::unsupported(format!("TIFF compression {code} ({name})"), fix))
    }
}

/// How the chunks of one page are compressed.
pub struct Coding {
    pub codec: Codec,
    /// Whether each stored byte has its bits in reverse order.
    pub reversed_bits: bool,
    pub jpeg_tables: Vec<u8>,
    pub is_ycbcr: bool,
}

/// The size of a decompressed chunk.
#[derive(Clone, Copy)]
pub struct ChunkShape {
    pub width: usize,
    pub rows: usize,
    pub row_bytes: usize,
}

struct Stored<'a> {
    bytes: &'a dyn Bytes,
    rest: Range<u64>,
    reversed_bits: bool,
}

impl Read for Stored<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = (self.rest.end - self.rest.start).min(out.len() as u64) as usize;
        self.bytes.read_at(self.rest.start, &mut out[..count]).map_err(io::Error::other)?;
        self.rest.start += count as u64;
        if self.reversed_bits {
            out[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(count)
    }
}

impl Coding {
    pub fn decode<'a>(
        &self,
        bytes: &'a dyn Bytes,
        at: Range<u64>,
        shape: ChunkShape,
    ) -> io::Result<Box<dyn Read + 'a>> {
        let length = at.end - at.start;
        let stored = Stored { bytes, rest: at, reversed_bits: self.reversed_bits };
        let stored = BufReader::with_capacity(length.min(1 << 16) as usize, stored);
        let whole: fn(&Self, &[u8], ChunkShape, &mut [u8]) -> io::Result<()> = match self.codec {
            Codec::None => return Ok(Box::new(stored)),
            Codec::Deflate => return Ok(Box::new(BufReader::new(flate2::bufread::ZlibDecoder::new(stored)))),
            Codec::Xz => return Ok(Box::new(lzma_rust2::XzReader::new(stored, false))),
            Codec::Zstd => return Ok(Box::new(zstd(stored)?)),
            Codec::Fax => |_, codes, shape, out| group4(codes, shape, out),
            Codec::Lzw => |_, codes, _, out| lzw(codes, out),
            Codec::Jpeg => Self::jpeg,
            Codec::PackBits => |_, codes, _, out| {
                let mut bytes = packbits(codes);
                out.iter_mut().try_for_each(|place| bytes.next().map(|byte| *place = byte)).ok_or_else(cut_short)
            },
        };
        let (mut codes, mut values) = (Vec::new(), Vec::new());
        { stored }.read_to_end(&mut codes)?;
        values.try_reserve_exact(shape.rows * shape.row_bytes)?;
        values.resize(shape.rows * shape.row_bytes, 0);
        whole(self, &codes, shape, &mut values)?;
        Ok(Box::new(Cursor::new(values)))
    }

    fn jpeg(&self, codes: &[u8], shape: ChunkShape, out: &mut [u8]) -> io::Result<()> {
        // The shared tables are a stream of their own, so its end and the chunk's start are left out.
        let stream = match self.jpeg_tables.len() {
            ..=4 => codes.to_vec(),
            length => [&self.jpeg_tables[..length - 2], codes.get(2..).ok_or_else(cut_short)?].concat(),
        };
        let mut decoder = JpegDecoder::new(ZCursor::new(stream));
        decoder.decode_headers().map_err(io::Error::other)?;
        let (info, colours) = decoder.info().zip(decoder.input_colorspace()).ok_or_else(cut_short)?;
        if usize::from(info.width) * colours.num_components() != shape.row_bytes {
            return Err(io::Error::other("its JPEG is not as wide as the page says"));
        }
        // The page says what the colours are, and the stream's markers often do not.
        decoder.set_options(decoder.options().jpeg_set_out_colorspace(colours));
        let values = decoder.decode().map_err(io::Error::other)?;
        out.copy_from_slice(values.get(..out.len()).ok_or_else(cut_short)?);
        if self.is_ycbcr {
            out.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = ycbcr_to_rgb(*pixel));
        }
        Ok(())
    }
}

fn cut_short() -> io::Error {
    io::Error::other("it ends before its last row")
}

/// It stops once `out` is full, because some writers leave out the code for the end.
fn lzw(mut codes: &[u8], mut out: &mut [u8]) -> io::Result<()> {
    let configuration = weezl::decode::Configuration::with_tiff_size_switch(BitOrder::Msb, 8);
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    while !out.is_empty() {
        let step = decoder.decode_bytes(codes, out);
        (codes, out) = (&codes[step.consumed_in..], &mut out[step.consumed_out..]);
        if !matches!(step.status.map_err(io::Error::other)?, LzwStatus::Ok) && !out.is_empty() {
            return Err(cut_short());
        }
    }
    Ok(())
}

/// Sets the bits of the runs that fax calls black, as libtiff does.
fn group4(codes: &[u8], shape: ChunkShape, out: &mut [u8]) -> io::Result<()> {
    let width = u16::try_from(shape.width).map_err(|_| io::Error::other("it is too wide for CCITT group 4"))?;
    let mut decoder = Group4Decoder::new(codes.iter().copied().map(io::Result::Ok), width)?;
    for row in out.chunks_exact_mut(shape.row_bytes) {
        if matches!(decoder.advance().map_err(io::Error::other)?, DecodeStatus::End) {
            return Err(cut_short());
        }
        for (x, colour) in pels(decoder.transition(), width).enumerate() {
            row[x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
        }
    }
    Ok(())
}
