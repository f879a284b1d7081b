//! One image of a TIFF file: where its strips or tiles lie, and how their bytes become values.

use std::io::{self, Read};
use std::ops::Range;

use rayon::prelude::*;

use super::codec::{ChunkShape, Codec, Coding};
use super::directory::{Directory, tag};
use crate::bytes::{Bytes, Endian, skip};
use crate::error::{Error, Result};
use crate::limits;
use crate::panics::without_panic;
use crate::volume::{DataType, with_type};

/// What the pages of one stack have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub samples: usize,
    pub dtype: DataType,
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}x{}:{}", self.width, self.height, self.dtype)?;
        if self.samples > 1 { write!(f, "x{}", self.samples) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    Horizontal,
    Float,
}

pub struct Page {
    pub shape: Shape,
    photometric: u64,
    bits: usize,
    endian: Endian,
    predictor: Predictor,
    coding: Coding,
    /// A whole chunk. The last strip may have fewer rows.
    chunk: ChunkShape,
    /// The samples of a pixel that one chunk holds: all of them, or one in a planar page.
    chunk_samples: usize,
    chunks: Vec<Range<u64>>,
}

/// Where a page's samples go among the channels of the output.
#[derive(Clone, Copy)]
pub struct Channels {
    pub first: usize,
    pub total: usize,
}

fn sample_type(format: u64, bits: u64) -> Result<DataType> {
    Ok(match (format, bits) {
        (1 | 4, 1..=8) => DataType::U8,
        (1 | 4, 9..=16) => DataType::U16,
        (1 | 4, 17..=23 | 25..=32) => DataType::U32,
        (1 | 4, 64) => DataType::U64,
        (2, 8) => DataType::I8,
        (2, 16) => DataType::I16,
        (2, 32) => DataType::I32,
        (2, 64) => DataType::I64,
        (3, 16) => DataType::F16,
        (3, 32) => DataType::F32,
        (3, 64) => DataType::F64,
        _ => {
            let kind = ["unsigned", "signed", "floating-point", "untyped"].get(format.wrapping_sub(1) as usize);
            let feature = format!("a TIFF with {bits}-bit {} samples", kind.unwrap_or(&"complex"));
            return Err(Error::unsupported(feature, "Save real numbers of 8, 16, 32 or 64 bits"));
        }
    })
}

impl Page {
    pub fn parse(directory: Directory) -> Result<Self> {
        let or = |tag, default| Ok::<_, Error>(directory.integer(tag)?.unwrap_or(default));
        let length = |tag, default, name: &str| match or(tag, default)? {
            value @ 1..0x8000_0000 => Ok(value as usize),
            value => Err(Error::damaged(format!("a page's {name} is {value}"))),
        };
        let of_every_sample = |tag| match directory.integers(tag)?.as_slice() {
            [] => Ok(1),
            [first, rest @ ..] if rest.iter().all(|other| other == first) => Ok(*first),
            _ => Err(Error::unsupported("a TIFF whose channels differ in type", "Save them all in one type")),
        };
        if or(tag::DEPTH, 1)? > 1 {
            return Err(Error::unsupported("a TIFF with ImageDepth (3D pages)", "Save one page for each slice"));
        }
        let bits = of_every_sample(tag::BITS)?;
        let shape = Shape {
            width: length(tag::WIDTH, 0, "width")?,
            height: length(tag::HEIGHT, 0, "height")?,
            samples: length(tag::SAMPLES, 1, "number of samples")?.min(1 << 16),
            dtype: sample_type(of_every_sample(tag::SAMPLE_FORMAT)?, bits)?,
        };
        let is_tiled = directory.count(tag::TILE_WIDTH).is_some();
        let (width, rows) = match is_tiled {
            true => (length(tag::TILE_WIDTH, 0, "tile width")?, length(tag::TILE_HEIGHT, 0, "tile height")?),
            false => {
                let rows = Some(or(tag::ROWS_PER_STRIP, 0)? as usize).filter(|rows| (1..shape.height).contains(rows));
                (shape.width, rows.unwrap_or(shape.height))
            }
        };
        let chunk_samples = if or(tag::PLANAR, 1)? == 2 { 1 } else { shape.samples };
        let photometric = or(tag::PHOTOMETRIC, 1)?;
        let codec = Codec::from_code(or(tag::COMPRESSION, 1)?)?;
        let mut page = Self {
            shape,
            photometric,
            bits: bits as usize,
            endian: directory.file.flavour.endian,
            predictor: match or(tag::PREDICTOR, 1)? {
                // The field means nothing to the other codecs, and some writers leave a stale one.
                _ if !matches!(codec, Codec::Lzw | Codec::Deflate | Codec::Zstd | Codec::Xz | Codec::PackBits) => {
                    Predictor::None
                }
                0 | 1 => Predictor::None,
                2 => Predictor::Horizontal,
                3 => Predictor::Float,
                code => return Err(Error::unsupported(format!("TIFF predictor {code}"), "Save it without one")),
            },
            coding: Coding {
                codec,
                reversed_bits: or(tag::FILL_ORDER, 1)? == 2 && codec != Codec::Jpeg,
                jpeg_tables: directory.bytes(tag::JPEG_TABLES)?,
                is_ycbcr: photometric == 6 && chunk_samples == 3,
            },
            chunk: ChunkShape { width, rows, row_bytes: (width * chunk_samples * bits as usize).div_ceil(8) },
            chunk_samples,
            chunks: Vec::new(),
        };
        page.refuse_odd_coding(directory)?;
        page.locate_chunks(directory, is_tiled)?;
        Ok(page)
    }

    fn refuse_odd_coding(&self, directory: Directory) -> Result<()> {
        let is_jpeg = self.coding.codec == Codec::Jpeg;
        let feature = if is_jpeg && self.bits != 8 {
            format!("{}-bit JPEG in a TIFF", self.bits)
        } else if self.is_packed() && self.predictor != Predictor::None {
            format!("a predictor on {}-bit samples", self.bits)
        } else if self.photometric == 6 && !is_jpeg && directory.integers(tag::CHROMA_SUBSAMPLING)? != [1, 1] {
            "a TIFF with subsampled YCbCr".into()
        } else {
            return Ok(());
        };
        Err(Error::unsupported(feature, "Save it uncompressed, as grey or RGB"))
    }

    fn locate_chunks(&mut self, directory: Directory, is_tiled: bool) -> Result<()> {
        let tags = match directory.count(tag::TILE_OFFSETS) {
            Some(_) => [tag::TILE_OFFSETS, tag::TILE_LENGTHS],
            None => [tag::STRIP_OFFSETS, tag::STRIP_LENGTHS],
        };
        let (offsets, lengths) = (directory.integers(tags[0])?, directory.integers(tags[1])?);
        let (across, down) = self.grid();
        let count = (across * down).saturating_mul(self.shape.samples / self.chunk_samples);
        let is_raw = self.coding.codec == Codec::None;
        if offsets.len() < count || (lengths.len() < count && !is_raw) {
            let found = offsets.len().min(lengths.len());
            return Err(Error::damaged(format!("a page lists {found} of its {count} strips or tiles")));
        }
        for (index, &offset) in offsets[..count].iter().enumerate() {
            let rows_left = self.shape.height - index / across % down * self.chunk.rows;
            let needed = self.chunk.row_bytes.saturating_mul(self.chunk.rows.min(rows_left)) as u64;
            let length = match lengths.get(index) {
                Some(0) if offset == 0 || is_tiled => 0,
                Some(&length) if !is_raw => length,
                _ => needed,
            };
            directory.file.require(offset, length)?;
            limits::check_piece(needed, if length == 0 { directory.file.length } else { length })?;
            if length == 0 && offset != 0 && !is_tiled {
                return Err(Error::damaged(format!("a strip or tile of {length} bytes cannot hold {needed}")));
            }
            self.chunks.push(offset..offset + length);
        }
        Ok(())
    }

    /// What its values mean, unless they are read as grey or RGB.
    pub fn colour_note(&self) -> Option<&'static str> {
        Some(match self.photometric {
            0 => "0 is white in this file; the values are kept as stored",
            1 | 2 => return None,
            3 => "the values are indices into a palette, which is not applied",
            4 => "the values are a transparency mask",
            5 => "the channels are amounts of ink, such as CMYK; they are not converted to RGB",
            6 if self.coding.is_ycbcr && self.coding.codec == Codec::Jpeg => return None,
            6 => "the channels are YCbCr; they are not converted to RGB",
            8 => "the channels are CIE L*a*b*; they are not converted to RGB, and a negative a* or b* wraps around",
            9 | 10 => "the channels are encoded L*a*b*; they are not converted to RGB",
            32803 => "the values are a camera's mosaic of colours, which is not interpolated",
            _ => "the colours are neither grey nor RGB; the values are kept as stored",
        })
    }

    /// How many chunks lie across and down.
    fn grid(&self) -> (usize, usize) {
        (self.shape.width.div_ceil(self.chunk.width), self.shape.height.div_ceil(self.chunk.rows))
    }

    fn is_packed(&self) -> bool {
        self.bits != 8 * self.shape.dtype.bytes()
    }

    /// The place of its values, if they are uncompressed and in one piece.
    pub fn contiguous(&self) -> Option<Range<u64>> {
        let joined = self.chunks.windows(2).all(|pair| pair[0].end == pair[1].start);
        // An empty tile stands for values that are not in the file, wherever its offset points.
        let is_sparse = self.chunks.iter().any(Range::is_empty);
        let all = self.chunks.first()?.start..self.chunks.last()?.end;
        (self.coding.codec == Codec::None && joined && !is_sparse).then_some(all)
    }

    /// Decodes the page, or one like it that lies `shift` bytes further on, into its channels of one slice.
    /// A strip or tile that the file leaves out holds `absent`.
    pub fn read(&self, bytes: &dyn Bytes, shift: u64, channels: Channels, absent: f64, out: &mut [u8]) -> Result<()> {
        let width = self.shape.dtype.bytes();
        let texel_bytes = channels.total * width;
        let row_bytes = self.shape.width * texel_bytes;
        let fills_rows = self.chunk.row_bytes == row_bytes && self.chunk_samples == channels.total;
        let fills_rows = fills_rows && self.chunk.width == self.shape.width && !self.is_packed();
        if let Some(all) = self.contiguous().filter(|_| fills_rows && !self.coding.reversed_bits) {
            bytes.read_at(all.start + shift, out)?;
            self.endian.convert(out, width);
            return Ok(());
        }
        let (across, down) = self.grid();
        let bands = out.par_chunks_mut(self.chunk.rows.min(self.shape.height) * row_bytes);
        let read_band = |band: usize, out: &mut [u8]| {
            for plane in 0..self.shape.samples / self.chunk_samples {
                for column in 0..across {
                    let at = &self.chunks[(plane * down + band) * across + column];
                    let shape = ChunkShape { rows: out.len() / row_bytes, ..self.chunk };
                    let start = column * self.chunk.width * texel_bytes + (channels.first + plane) * width;
                    let rows = out.chunks_exact_mut(row_bytes).map(|row| &mut row[start..]);
                    if at.is_empty() {
                        self.fill_rows(absent, rows, texel_bytes);
                        continue;
                    }
                    let mut stream = self.coding.decode(bytes, at.start + shift..at.end + shift, shape)?;
                    self.read_rows(&mut stream, rows, texel_bytes)?;
                    // The checksum comes last, after any rows that lie beyond the picture.
                    if matches!(self.coding.codec, Codec::Deflate | Codec::Xz | Codec::Zstd) {
                        skip(&mut stream, (self.chunk.rows as u64).saturating_mul(self.chunk.row_bytes as u64))?;
                    }
                }
            }
            Ok(())
        };
        let undecodable = |error: io::Error| Error::damaged(format!("a strip or tile cannot be decoded: {error}"));
        bands.enumerate().try_for_each(|(band, out)| without_panic(|| read_band(band, out).map_err(undecodable)))
    }

    fn fill_rows<'a>(&self, value: f64, rows: impl Iterator<Item = &'a mut [u8]>, texel_bytes: usize) {
        let mut pixel = vec![0; self.chunk_samples * self.shape.dtype.bytes()];
        self.shape.dtype.encode(&vec![value; self.chunk_samples], &mut pixel);
        for texel in rows.flat_map(|row| row.chunks_mut(texel_bytes).take(self.chunk.width)) {
            texel[..pixel.len()].copy_from_slice(&pixel);
        }
    }

    fn read_rows<'a>(
        &self,
        stream: &mut dyn Read,
        rows: impl Iterator<Item = &'a mut [u8]>,
        texel_bytes: usize,
    ) -> io::Result<()> {
        let pixel_bytes = self.chunk_samples * self.shape.dtype.bytes();
        let (mut stored, mut spare) = (Vec::new(), Vec::new());
        stored.try_reserve_exact(self.chunk.row_bytes)?;
        stored.resize(self.chunk.row_bytes, 0);
        for out in rows {
            stream.read_exact(&mut stored)?;
            let values = self.row_values(&mut stored, &mut spare);
            if pixel_bytes == texel_bytes {
                let length = values.len().min(out.len());
                out[..length].copy_from_slice(&values[..length]);
            } else {
                for (texel, pixel) in out.chunks_mut(texel_bytes).zip(values.chunks_exact(pixel_bytes)) {
                    texel[..pixel_bytes].copy_from_slice(pixel);
                }
            }
        }
        // A decoder checks its checksum only on reaching the end.
        stream.read(&mut [0]).map(drop)
    }

    /// One stored row as whole values in the machine's byte order.
    fn row_values<'a>(&self, row: &'a mut [u8], spare: &'a mut Vec<u8>) -> &'a [u8] {
        let (width, count) = (self.shape.dtype.bytes(), self.chunk.width * self.chunk_samples);
        spare.clear();
        if self.is_packed() {
            let (mut bytes, mut window, mut held) = (row.iter(), 0u64, 0);
            for _ in 0..count {
                while held < self.bits {
                    (window, held) = (window << 8 | u64::from(bytes.next().copied().unwrap_or(0)), held + 8);
                }
                held -= self.bits;
                spare.extend(&(window >> held & ((1 << self.bits) - 1)).to_be_bytes()[8 - width..]);
            }
        } else if self.predictor == Predictor::Float {
            accumulate(row, DataType::U8, self.chunk_samples);
            spare.extend((0..count).flat_map(|value| row[value..].iter().step_by(count)));
        } else {
            self.endian.convert(row, width);
            if self.predictor == Predictor::Horizontal {
                accumulate(row, self.shape.dtype, self.chunk_samples);
            }
            return row;
        }
        Endian::Big.convert(spare, width);
        spare
    }
}

/// Undoes horizontal differencing, which treats every type as an unsigned integer.
fn accumulate(row: &mut [u8], dtype: DataType, samples: usize) {
    with_type!(dtype, T => {
        const WIDTH: usize = size_of::<T>();
        let low = if cfg!(target_endian = "big") { 8 - WIDTH..8 } else { 0..WIDTH };
        for sample in 0..samples {
            let mut sum = 0u64;
            for value in row.as_chunks_mut::<WIDTH>().0.iter_mut().skip(sample).step_by(samples) {
                let mut wide = [0; 8];
                wide[low.clone()].copy_from_slice(value);
                sum = sum.wrapping_add(u64::from_ne_bytes(wide));
                value.copy_from_slice(&sum.to_ne_bytes()[low.clone()]);
            }
        }
    });
}
