//! Where a file's frames lie, and how their bytes become values.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dicom_core::VR;
use dicom_dictionary_std::tags;

use super::codec::{Codec, DECOMPRESS, decode_jpeg, decode_rle};
use super::dataset::{self, DicomFile, Element};
use super::jpeg_ls;
use crate::bytes::{Bytes, Endian};
use crate::common::jpeg::ycbcr_to_rgb;
use crate::error::{Error, Result};
use crate::limits;
use crate::volume::{DataType, scatter};

/// What the images of one stack have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub columns: usize,
    pub rows: usize,
    pub samples: usize,
    pub dtype: DataType,
}

impl Format {
    pub fn values(self) -> usize {
        self.columns * self.rows * self.samples
    }
}

enum Storage {
    Native {
        offset: u64,
        endian: Endian,
        is_planar: bool,
    },
    /// The offsets and lengths of each frame's fragments.
    Encapsulated {
        syntax: String,
        frames: Vec<Vec<(u64, usize)>>,
    },
}

pub struct Pixels {
    pub path: PathBuf,
    pub format: Format,
    pub frames: usize,
    bits_allocated: u16,
    bits_stored: u16,
    high_bit: u16,
    photometric: String,
    storage: Storage,
    deflated_from: Option<u64>,
    open: Option<Arc<dyn Bytes>>,
}

impl Pixels {
    pub fn locate(path: &Path, file: &DicomFile, element: &Element, keep_open: bool) -> Result<Self> {
        let set = &file.set;
        let required = |tag, name: &str| {
            set.word(tag).filter(|&value| value > 0).ok_or_else(|| Error::damaged(format!("its image has no {name}")))
        };
        let bits_allocated = required(tags::BITS_ALLOCATED, "BitsAllocated")?;
        let dtype = match (element.tag, bits_allocated, set.word(tags::PIXEL_REPRESENTATION) == Some(1)) {
            (tags::FLOAT_PIXEL_DATA, 32, _) => DataType::F32,
            (tags::DOUBLE_FLOAT_PIXEL_DATA, 64, _) => DataType::F64,
            (tags::PIXEL_DATA, 1, _) => DataType::U8,
            (tags::PIXEL_DATA, 8 | 16 | 32 | 64, signed) => {
                format!("{}{bits_allocated}", if signed { 'i' } else { 'u' }).parse()?
            }
            _ => return Err(Error::unsupported(format!("DICOM with {bits_allocated} bits allocated"), DECOMPRESS)),
        };
        let format = Format {
            columns: required(tags::COLUMNS, "Columns")?.into(),
            rows: required(tags::ROWS, "Rows")?.into(),
            samples: set.word(tags::SAMPLES_PER_PIXEL).unwrap_or(1).max(1).into(),
            dtype,
        };
        let bits_stored = required(tags::BITS_STORED, "").unwrap_or(bits_allocated).min(bits_allocated);
        let high_bit = set.word(tags::HIGH_BIT).filter(|bit| (bits_stored..bits_allocated).contains(bit));
        let frames = (set.number(tags::NUMBER_OF_FRAMES)?.unwrap_or(1.0) as usize).max(1);
        let bytes = dataset::content(path, file.deflated_from)?;
        let is_planar = format.samples > 1 && set.word(tags::PLANAR_CONFIGURATION) == Some(1);
        let pixels = Self {
            path: path.to_owned(),
            format,
            frames,
            bits_allocated,
            bits_stored,
            high_bit: high_bit.unwrap_or(bits_stored - 1),
            photometric: set.text(tags::PHOTOMETRIC_INTERPRETATION),
            storage: match element.length {
                Some(_) => Storage::Native { offset: element.offset, endian: file.endian, is_planar },
                None => Storage::Encapsulated { syntax: file.syntax.clone(), frames: group(&*bytes, element, frames)? },
            },
            deflated_from: file.deflated_from,
            open: keep_open.then(|| bytes.clone()),
        };
        if let Some(length) = element.length {
            let needed = pixels.native_bits().saturating_mul(frames as u64).div_ceil(8);
            if needed > length.into() {
                return Err(Error::damaged(format!("its pixel data has {length} bytes, but the image needs {needed}")));
            }
            bytes.require(element.offset + needed)?;
            if file.endian == Endian::Big && element.vr == Some(VR::OW) && bits_allocated < 16 {
                return Err(Error::unsupported("8-bit DICOM in big-endian words", "Convert it with `dcmconv +te`"));
            }
        } else {
            let promised = (format.values() as u64 * dtype.bytes() as u64).saturating_mul(frames as u64);
            limits::check_volume(promised, path.metadata()?.len())?;
        }
        Ok(pixels)
    }

    /// Fails if the pixels are compressed in a way that cannot be read. One such series must not bar the others.
    pub fn check_syntax(&self) -> Result<()> {
        match &self.storage {
            Storage::Encapsulated { syntax, .. } => Codec::of(syntax).map(drop),
            Storage::Native { .. } => Ok(()),
        }
    }

    /// The least and the greatest value that it can store.
    pub fn range(&self) -> [f64; 2] {
        let count = 2f64.powi(self.bits_stored.into());
        match self.format.dtype {
            dtype if dtype.is_float() => [f64::NEG_INFINITY, f64::INFINITY],
            dtype if dtype.is_signed_integer() => [-count / 2.0, count / 2.0 - 1.0],
            _ => [0.0, count - 1.0],
        }
    }

    /// Whether two neighbours share their colour.
    fn is_subsampled(&self) -> bool {
        self.photometric == "YBR_FULL_422" && (self.format.samples, self.bits_allocated) == (3, 8)
    }

    fn native_bits(&self) -> u64 {
        let bits = self.format.values() as u64 * u64::from(self.bits_allocated);
        if self.is_subsampled() { bits / 3 * 2 } else { bits }
    }

    pub fn bytes(&self) -> Result<Arc<dyn Bytes>> {
        self.open.clone().map_or_else(|| dataset::content(&self.path, self.deflated_from), Ok)
    }

    /// Fills `out` with one frame's stored values.
    pub fn read(&self, bytes: &dyn Bytes, frame: usize, out: &mut [u8]) -> Result<()> {
        let mut is_ybr =
            self.photometric.starts_with("YBR_FULL") && (self.format.samples, self.bits_allocated) == (3, 8);
        match &self.storage {
            &Storage::Native { offset, endian, is_planar } => {
                self.read_native(bytes, offset, frame, is_planar, out)?;
                endian.convert(out, self.format.dtype.bytes());
            }
            Storage::Encapsulated { syntax, frames } => {
                let mut data = Vec::new();
                for &(offset, length) in &frames[frame] {
                    let start = data.len();
                    data.resize(start + length, 0);
                    bytes.read_at(offset, &mut data[start..])?;
                }
                match Codec::of(syntax)? {
                    Codec::Rle => {
                        decode_rle(&data, self.format, out).ok_or_else(|| Error::damaged("its RLE data ends early"))?
                    }
                    Codec::JpegLs => jpeg_ls::decode(&data, self.format, out)?,
                    Codec::Jpeg => {
                        // The decoder of lossy JPEG gives RGB itself.
                        is_ybr &= !syntax.ends_with(".50") && !syntax.ends_with(".51");
                        decode_jpeg(syntax, data, self.format, self.photometric == "RGB", out)?;
                    }
                }
                Endian::Little.convert(out, self.format.dtype.bytes());
            }
        }
        if is_ybr {
            out.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = ycbcr_to_rgb(*pixel));
        }
        self.keep_stored_bits(out);
        Ok(())
    }

    fn read_native(&self, bytes: &dyn Bytes, offset: u64, frame: usize, is_planar: bool, out: &mut [u8]) -> Result<()> {
        let first_bit = frame as u64 * self.native_bits();
        if self.bits_allocated > 1 && !is_planar && !self.is_subsampled() {
            return bytes.read_at(offset + first_bit / 8, out);
        }
        let mut stored = vec![0; (first_bit % 8 + self.native_bits()).div_ceil(8) as usize];
        bytes.read_at(offset + first_bit / 8, &mut stored)?;
        let Format { columns, rows, samples, dtype } = self.format;
        if self.bits_allocated == 1 {
            for (value, bit) in out.iter_mut().zip(first_bit as usize % 8..) {
                *value = stored[bit / 8] >> (bit % 8) & 1;
            }
        } else if self.is_subsampled() {
            for (pair, &[left, right, blue, red]) in out.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0) {
                *pair = [left, blue, red, right, blue, red];
            }
        } else {
            scatter(&stored, &[(samples, 1), (rows * columns, samples)], dtype.bytes(), out);
        }
        Ok(())
    }

    /// Clears the bits that are not part of a value, which may hold overlays, and extends the sign.
    fn keep_stored_bits(&self, out: &mut [u8]) {
        if self.bits_stored == self.bits_allocated || self.format.dtype.is_float() {
            return;
        }
        let high_bit =
            if matches!(self.storage, Storage::Native { .. }) { self.high_bit } else { self.bits_stored - 1 };
        let (above, spare) = (self.bits_allocated - 1 - high_bit, self.bits_allocated - self.bits_stored);
        macro_rules! shift {
            ($($variant:ident $type:ty),+) => {
                match self.format.dtype {
                    $(DataType::$variant => for value in out.as_chunks_mut().0 {
                        *value = (<$type>::from_ne_bytes(*value) << above >> spare).to_ne_bytes();
                    })+
                    _ => {}
                }
            };
        }
        shift!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64);
    }
}

/// Sorts fragments into frames.
fn group(bytes: &dyn Bytes, element: &Element, count: usize) -> Result<Vec<Vec<(u64, usize)>>> {
    let all = dataset::fragments(bytes, element.offset)?;
    let fragments = all.get(1..).unwrap_or_default();
    let mut frames: Vec<Vec<_>> = Vec::new();
    for &(offset, length) in fragments {
        // The table of offsets is optional, but every JPEG stream starts with a signature.
        let mut signature = [0; 4];
        if count > 1 && fragments.len() > count && length >= 4 {
            bytes.read_at(offset, &mut signature)?;
        }
        let starts_frame = matches!(signature, [0xFF, 0xD8, 0xFF, _] | [0xFF, 0x4F, 0xFF, 0x51] | [0, 0, 0, 12]);
        match frames.last_mut() {
            Some(frame) if fragments.len() > count && !starts_frame => frame.push((offset, length)),
            _ => frames.push(vec![(offset, length)]),
        }
    }
    if frames.len() != count {
        return Err(Error::damaged(format!("it states {count} frames, but holds {}", frames.len())));
    }
    Ok(frames)
}
