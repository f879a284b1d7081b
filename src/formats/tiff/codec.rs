//! Decompresses one strip or tile.

use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;

use ::tiff::decoder::{Decoder, Limits};

use super::directory::{Field, encode_directory, encode_signature, tag};
use crate::formats::bytes::Bytes;
use crate::formats::common::colour::ycbcr_to_rgb;
use crate::formats::common::compression::zstd;
use crate::{Error, Result};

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
        let code = match self.codec {
            Codec::None => return Ok(Box::new(stored)),
            Codec::Deflate => return Ok(Box::new(BufReader::new(flate2::bufread::ZlibDecoder::new(stored)))),
            Codec::Xz => return Ok(Box::new(lzma_rust2::XzReader::new(stored, false))),
            Codec::Zstd => return Ok(Box::new(zstd(stored)?)),
            Codec::Fax => 4,
            Codec::Lzw => 5,
            Codec::Jpeg => 7,
            Codec::PackBits => 32773,
        };
        let mut file = self.one_strip_header(code, length, shape);
        { stored }.read_to_end(&mut file)?;
        let mut values = Vec::new();
        values.try_reserve_exact(shape.rows * shape.row_bytes)?;
        values.resize(shape.rows * shape.row_bytes, 0);
        let decoder = Decoder::new(Cursor::new(file)).map_err(io::Error::other)?;
        decoder.with_limits(Limits::unlimited()).read_chunk_bytes(0, &mut values).map_err(io::Error::other)?;
        if self.is_ycbcr && self.codec == Codec::Jpeg {
            values.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = ycbcr_to_rgb(*pixel));
        }
        Ok(Box::new(Cursor::new(values)))
    }

    /// The crate's decompressors are private, so a chunk is shown to it as a grey picture of one strip.
    fn one_strip_header(&self, code: u16, length: u64, shape: ChunkShape) -> Vec<u8> {
        let (width, bits) = if self.codec == Codec::Fax { (shape.width, 1) } else { (shape.row_bytes, 8) };
        let header = |start| {
            let mut fields = vec![
                Field::long(tag::WIDTH, width as u64),
                Field::long(tag::HEIGHT, shape.rows as u64),
                Field::shorts(tag::BITS, &[bits]),
                Field::shorts(tag::COMPRESSION, &[code]),
                Field::shorts(tag::PHOTOMETRIC, &[1]),
                Field::long(tag::STRIP_OFFSETS, start),
                Field::long(tag::STRIP_LENGTHS, length),
            ];
            fields.extend((self.jpeg_tables.len() > 4).then(|| Field::opaque(tag::JPEG_TABLES, &self.jpeg_tables)));
            let signature = encode_signature(true);
            [signature, &encode_directory(fields, true, signature.len() as u64, |_| 0)].concat()
        };
        header(header(0).len() as u64)
    }
}
