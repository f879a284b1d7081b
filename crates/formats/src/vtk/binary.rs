//! The binary arrays of an XML file: raw or base64, and plain or in compressed blocks.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use rayon::prelude::*;

use super::Values;
use super::document::{Element, Text};
use crate::Endian;
use crate::bytes::{Bytes, Decoded, Window, require_length};
use crate::common::compression::Compression;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::panics::without_panic;
use crate::volume::{DataType, SLAB_BYTES};

/// None of the three compressors shrinks data by more than this.
const GREATEST_RATIO: u64 = 1 << 14;

/// Fills the second slice exactly from the first, or fails.
type Decompress = fn(&[u8], &mut [u8]) -> Option<()>;

/// What the `VTKFile` element says of all its arrays.
pub(super) struct Encoding {
    endian: Endian,
    /// The type of the counts before an array.
    count_type: DataType,
    decompress: Option<Decompress>,
    is_zlib: bool,
}

impl Encoding {
    pub fn of(root: &Element) -> Result<Self> {
        let lower = |key| root.get(key).unwrap_or_default().to_lowercase();
        let unknown = |key| Error::unsupported(format!("the {key} {:?}", lower(key)), "Save the file again with VTK");
        let decompress: Option<Decompress> = match &*lower("compressor") {
            "" => None,
            "vtkzlibdatacompressor" => Some(|bytes, out| fill(flate2::bufread::ZlibDecoder::new(bytes), out)),
            "vtklzmadatacompressor" => Some(|bytes, out| fill(lzma_rust2::XzReader::new(bytes, false), out)),
            "vtklz4datacompressor" => {
                Some(|bytes, out| (lz4_flex::block::decompress_into(bytes, out).ok()? == out.len()).then_some(()))
            }
            _ => return Err(unknown("compressor")),
        };
        let endian = match &*lower("byte_order") {
            "" | "littleendian" => Endian::Little,
            "bigendian" => Endian::Big,
            _ => return Err(unknown("byte_order")),
        };
        let count_type = match &*lower("header_type") {
            "" | "uint32" => DataType::U32,
            "uint64" => DataType::U64,
            _ => return Err(unknown("header_type")),
        };
        Ok(Self { endian, count_type, decompress, is_zlib: lower("compressor").contains("zlib") })
    }

    /// The array at `place`, which must hold `needed` bytes.
    pub fn open(&self, file: &Arc<dyn Bytes>, place: &Text, is_base64: bool, needed: u64) -> Result<Values> {
        let base64 = is_base64.then(|| Base64::at(file, place)).transpose()?;
        let (bytes, offset): (Arc<dyn Bytes>, _) = match base64.clone() {
            Some(base64) => (Arc::new(base64), 0),
            None => (file.clone(), place.range.start),
        };
        let head = Values { bytes, offset, endian: self.endian };
        let counts = |count| -> Result<Vec<u64>> {
            Ok(head.to_numbers(self.count_type, count)?.into_iter().map(|count| count as u64).collect())
        };
        let after = |counts: usize| -> Result<Values> {
            let length = (counts * self.count_type.bytes()) as u64;
            Ok(match base64.as_ref().map(|base64| base64.restarted_after(length)).transpose()?.flatten() {
                Some(rest) => Values { bytes: Arc::new(rest), offset: 0, ..head },
                None => Values { bytes: head.bytes.clone(), offset: offset + length, ..head },
            })
        };
        let misfit = |held| Error::damaged(format!("an array holds {held} bytes, but its extent needs {needed}"));
        let first = counts(1)?[0];
        let Some(decompress) = self.decompress else {
            // Some writers count the count itself, or the base64 letters, and VTK lets them.
            return if (needed..=needed / 3 * 4 + 16).contains(&first) { after(1) } else { Err(misfit(first)) };
        };
        let table = counts((first as usize).saturating_add(3))?;
        let (block, last, sizes) = (table[1], if table[2] == 0 { table[1] } else { table[2] }, &table[3..]);
        let length = first.checked_sub(1).map_or(0, |whole| whole.saturating_mul(block).saturating_add(last));
        if length != needed || last > block {
            return Err(misfit(length));
        }
        let Values { bytes, offset, .. } = after(table.len())?;
        let mut starts = vec![offset];
        sizes.iter().for_each(|&size| starts.push(size.saturating_add(starts[starts.len() - 1])));
        bytes.require(starts[sizes.len()])?;
        if needed / GREATEST_RATIO > starts[sizes.len()] - offset {
            return Err(Error::damaged(format!("an array promises {needed} bytes, more than its blocks could hold")));
        }
        // Some writers make one block of a whole array.
        if let (true, &[start, end]) = (self.is_zlib, &starts[..]) {
            let bytes = Compression::Zlib.decoded(&bytes, start..end, needed);
            return Ok(Values { bytes, offset: 0, endian: self.endian });
        }
        let (block, length) = (block.min(length) as usize, length as usize);
        let blocks = Blocks { bytes, starts, block, length, decompress, last_split: Mutex::default() };
        Ok(Values { bytes: Arc::new(blocks), offset: 0, endian: self.endian })
    }
}

/// Reading on to the end makes the decoder check its checksum.
fn fill(mut decoder: impl Read, out: &mut [u8]) -> Option<()> {
    decoder.read_exact(out).ok()?;
    (decoder.read(&mut [0]).ok()? == 0).then_some(())
}

/// Base64 with no whitespace, in which any byte can be found at once: each 4 letters hold 3.
#[derive(Clone)]
struct Base64 {
    text: Arc<dyn Bytes>,
    range: Range<u64>,
}

impl Base64 {
    fn at(file: &Arc<dyn Bytes>, place: &Text) -> Result<Self> {
        let (file, range) = (file.clone(), place.range.clone());
        if !place.has_gaps {
            return Ok(Self { text: file, range });
        }
        let most = range.end - range.start;
        let text = Decoded::new(most, move || Ok(Box::new(WithoutGaps(Window::over(&file, range.clone())))));
        Ok(Self { range: 0..text.length()?, text: Arc::new(text) })
    }

    /// What follows the first `length` bytes, if the writer padded those and began afresh.
    fn restarted_after(&self, length: u64) -> Result<Option<Self>> {
        let (end, mut last) = (self.range.start + length.div_ceil(3) * 4, [0]);
        self.text.read_at(end - 1, &mut last)?;
        Ok((last == *b"=").then(|| Self { text: self.text.clone(), range: end..self.range.end }))
    }
}

impl Bytes for Base64 {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        const PIECE: usize = 3 << 18;
        self.require(offset.saturating_add(out.len() as u64))?;
        out.par_chunks_mut(PIECE).enumerate().try_for_each(|(number, out)| {
            let offset = offset + (number * PIECE) as u64;
            let start = self.range.start + offset / 3 * 4;
            let end = self.range.end.min(self.range.start + (offset + out.len() as u64).div_ceil(3) * 4);
            let mut letters = vec![0; (end - start) as usize];
            self.text.read_at(start, &mut letters)?;
            let decoded = STANDARD_PAD_INDIFFERENT.decode(letters).ok();
            let wanted = decoded.as_ref().and_then(|bytes| bytes.get((offset % 3) as usize..)?.get(..out.len()));
            out.copy_from_slice(wanted.ok_or_else(|| Error::damaged("an array's base64 is cut short or not valid"))?);
            Ok(())
        })
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length()?)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.range.end.saturating_sub(self.range.start) * 3 / 4)
    }
}

struct WithoutGaps(BufReader<Window>);

impl Read for WithoutGaps {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let text = self.0.fill_buf()?;
            let used = text.len().min(out.len());
            let letters = text[..used].iter().filter(|byte| !byte.is_ascii_whitespace());
            let count = out.iter_mut().zip(letters).map(|(out, letter)| *out = *letter).count();
            self.0.consume(used);
            if count > 0 || used == 0 {
                return Ok(count);
            }
        }
    }
}

/// Blocks that were compressed one by one. All but the last decode to `block` bytes.
struct Blocks {
    bytes: Arc<dyn Bytes>,
    /// Where each begins, and where the last ends.
    starts: Vec<u64>,
    block: usize,
    length: usize,
    decompress: Decompress,
    /// The latest block of which only a part was wanted.
    last_split: Mutex<Option<(usize, Vec<u8>)>>,
}

impl Blocks {
    /// Decodes whole blocks from `first` on, as many as fill `out`.
    fn decode(&self, first: usize, out: &mut [u8]) -> Result<()> {
        let starts = &self.starts[first..=first + out.len().div_ceil(self.block)];
        let mut stored = vec![0; (starts[starts.len() - 1] - starts[0]) as usize];
        self.bytes.read_at(starts[0], &mut stored)?;
        out.par_chunks_mut(self.block).zip(starts.par_windows(2)).try_for_each(|(out, ends)| {
            let bytes = &stored[(ends[0] - starts[0]) as usize..(ends[1] - starts[0]) as usize];
            without_panic(|| Ok((self.decompress)(bytes, out)))?
                .ok_or_else(|| Error::damaged("a compressed block cannot be decoded"))
        })
    }

    fn read_part(&self, number: usize, from: usize, out: &mut [u8]) -> Result<()> {
        let kept = lock(&self.last_split).take().filter(|(kept, _)| *kept == number);
        let (_, mut values) = kept.unwrap_or_default();
        if values.is_empty() {
            values = vec![0; self.block.min(self.length - number * self.block)];
            self.decode(number, &mut values)?;
        }
        out.copy_from_slice(&values[from..][..out.len()]);
        *lock(&self.last_split) = Some((number, values));
        Ok(())
    }
}

impl Bytes for Blocks {
    fn read_at(&self, offset: u64, mut out: &mut [u8]) -> Result<()> {
        self.require(offset.saturating_add(out.len() as u64))?;
        let mut offset = offset as usize;
        while !out.is_empty() {
            let (number, from) = (offset / self.block, offset % self.block);
            let whole = if from == 0 { (out.len() / self.block).min(SLAB_BYTES.div_ceil(self.block)) } else { 0 };
            let (part, rest) = out.split_at_mut((whole.max(1) * self.block - from).min(out.len()));
            match whole {
                0 => self.read_part(number, from, part)?,
                _ => self.decode(number, part)?,
            }
            (offset, out) = (offset + part.len(), rest);
        }
        Ok(())
    }

    fn require(&self, needed: u64) -> Result<()> {
        require_length(needed, self.length as u64)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.length as u64)
    }
}
