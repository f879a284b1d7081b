//! Decodes one frame of a file's pixel data.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dicom_core::value::PixelFragmentSequence;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::tags;
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use dicom_pixeldata::PixelDecoder;

use super::dataset::{self, DicomFile, Element};
use super::jpeg_ls;
use crate::formats::array::scatter;
use crate::formats::bytes::{Bytes, Endian};
use crate::formats::common::colour::ycbcr_to_rgb;
use crate::formats::limits;
use crate::volume::DataType;
use crate::{Error, Result};

pub const DECOMPRESS: &str = "Decompress it first, with `gdcmconv --raw` or pydicom";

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
                        is_ybr &= !syntax.ends_with(".50") && !syntax.ends_with(".51");
                        self.decode_jpeg(syntax, data, out)?;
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

    /// Hands the frame to `dicom-pixeldata` as a file of its own, and gives little-endian values.
    fn decode_jpeg(&self, syntax: &str, mut data: Vec<u8>, out: &mut [u8]) -> Result<()> {
        let Format { columns, rows, samples, dtype } = self.format;
        let stream = Codestream::parse(&data).ok_or_else(|| Error::damaged("a frame is not valid JPEG"))?;
        let bits = stream.precision.next_multiple_of(8);
        // The crate trusts the attributes, and would give zeros or panic where the stream disagrees.
        if stream.size != [columns, rows, samples] || bits > 8 * dtype.bytes() {
            return Err(Error::damaged("a compressed frame is not of the size or depth that the file states"));
        }
        if bits > 16 || (stream.is_dct && stream.precision != 8) {
            return Err(Error::unsupported(format!("{}-bit JPEG of this kind", stream.precision), DECOMPRESS));
        }
        // The decoder assumes YCbCr. Adobe's marker says RGB instead, and the stream's own markers still override it.
        if stream.is_dct && self.photometric == "RGB" {
            data.splice(2..2, *b"\xFF\xEE\0\x0EAdobe\0\x64\0\0\0\0\0");
        }
        let words = [
            (tags::COLUMNS, columns),
            (tags::ROWS, rows),
            (tags::SAMPLES_PER_PIXEL, samples),
            (tags::BITS_ALLOCATED, bits),
            (tags::BITS_STORED, bits),
            (tags::HIGH_BIT, bits - 1),
            (tags::PIXEL_REPRESENTATION, 0),
            (tags::PLANAR_CONFIGURATION, 0),
        ];
        let words = words.map(|(tag, value)| DataElement::new(tag, VR::US, PrimitiveValue::from(value as u16)));
        let mut object = InMemDicomObject::from_element_iter(words);
        object.put_str(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, if samples == 1 { "MONOCHROME2" } else { "RGB" });
        object.put(DataElement::new(tags::PIXEL_DATA, VR::OB, PixelFragmentSequence::new_fragments(vec![data])));
        let meta = FileMetaTableBuilder::new().transfer_syntax(syntax);
        let meta = meta.media_storage_sop_class_uid("0").media_storage_sop_instance_uid("0");
        let object = object.with_exact_meta(meta.build().map_err(Error::damaged)?);
        let undecodable = |cause: &dyn std::fmt::Display| Error::damaged(format!("a frame cannot be decoded: {cause}"));
        let decode = std::panic::AssertUnwindSafe(|| object.decode_pixel_data_frame(0));
        let decoded = std::panic::catch_unwind(decode).map_err(|_| undecodable(&"it breaks the decoder"))?;
        let decoded = decoded.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            undecodable(&causes.last().unwrap_or(&error))
        })?;
        if bits == 8 * dtype.bytes() && decoded.data().len() == out.len() {
            out.copy_from_slice(decoded.data());
            return Ok(());
        }
        for (wide, narrow) in out.chunks_exact_mut(dtype.bytes()).zip(decoded.data().chunks_exact(bits / 8)) {
            let is_negative = stream.is_signed && narrow[narrow.len() - 1] >= 0x80;
            wide.fill(if is_negative { 0xFF } else { 0 });
            wide[..narrow.len()].copy_from_slice(narrow);
        }
        Ok(())
    }
}

enum Codec {
    Rle,
    JpegLs,
    /// JPEG, lossy or lossless, and JPEG 2000.
    Jpeg,
}

impl Codec {
    fn of(syntax: &str) -> Result<Self> {
        let name = match syntax.strip_prefix("1.2.840.10008.1.2.").unwrap_or_default() {
            "5" => return Ok(Self::Rle),
            "4.80" | "4.81" => return Ok(Self::JpegLs),
            "4.50" | "4.51" | "4.57" | "4.70" | "4.90" | "4.91" | "4.201" | "4.202" | "4.203" => return Ok(Self::Jpeg),
            "4.110" | "4.111" | "4.112" => " (JPEG XL)",
            video if video.starts_with("4.10") => " (video)",
            _ => "",
        };
        Err(Error::unsupported(format!("the DICOM transfer syntax {syntax:?}{name}"), DECOMPRESS))
    }
}

/// What the header of a JPEG or JPEG 2000 stream says.
struct Codestream {
    /// Columns, rows and samples.
    size: [usize; 3],
    precision: usize,
    is_signed: bool,
    is_dct: bool,
}

impl Codestream {
    fn parse(data: &[u8]) -> Option<Self> {
        if data.starts_with(&[0xFF, 0xD8]) {
            let (marker, frame) = jpeg_ls::segments(data).find(|(marker, _)| (0xC0..=0xC3).contains(marker))?;
            let (size, precision) = jpeg_ls::frame_header(frame)?;
            return Some(Self { size, precision, is_signed: false, is_dct: marker != 0xC3 });
        }
        let start = data.windows(4).position(|window| window == [0xFF, 0x4F, 0xFF, 0x51])?;
        let header = data[start + 8..].first_chunk::<35>()?;
        let number = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]) as usize;
        let size = [number(0).checked_sub(number(2))?, number(1).checked_sub(number(3))?, header[33].into()];
        Some(Self { size, precision: usize::from(header[34] & 0x7F) + 1, is_signed: header[34] > 0x7F, is_dct: false })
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

/// Each byte of each sample has a PackBits segment, the most significant first. Gives little-endian values.
fn decode_rle(data: &[u8], format: Format, out: &mut [u8]) -> Option<()> {
    let width = format.dtype.bytes();
    let (count, starts) = data.first_chunk::<64>()?.as_chunks::<4>().0.split_first()?;
    let segments = format.samples * width;
    if u32::from_le_bytes(*count) as usize != segments {
        return None;
    }
    for segment in 0..segments {
        let mut codes = data.get(u32::from_le_bytes(*starts.get(segment)?) as usize..)?.iter().copied();
        let mut places = out[segment / width * width + width - 1 - segment % width..].iter_mut().step_by(segments);
        while places.len() > 0 {
            match codes.next()? {
                128 => {}
                literal @ ..128 => {
                    for place in places.by_ref().take(usize::from(literal) + 1) {
                        *place = codes.next()?;
                    }
                }
                run => {
                    let value = codes.next()?;
                    places.by_ref().take(257 - usize::from(run)).for_each(|place| *place = value);
                }
            }
        }
    }
    Some(())
}
