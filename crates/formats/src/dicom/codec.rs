//! Decompresses one frame.

use dicom_core::value::PixelFragmentSequence;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::tags;
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use dicom_pixeldata::PixelDecoder;

use super::pixels::Format;
use crate::common::compression::packbits;
use crate::common::jpeg;
use crate::error::{Error, Result};
use crate::panics::without_panic;

pub const DECOMPRESS: &str = "Decompress it first, with `gdcmconv --raw` or pydicom";

pub enum Codec {
    Rle,
    JpegLs,
    /// JPEG, lossy or lossless, and JPEG 2000.
    Jpeg,
}

impl Codec {
    pub fn of(syntax: &str) -> Result<Self> {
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
            let (marker, frame) = jpeg::segments(data).find(|(marker, _)| (0xC0..=0xC3).contains(marker))?;
            let (size, precision) = jpeg::frame_header(frame)?;
            return Some(Self { size, precision, is_signed: false, is_dct: marker != 0xC3 });
        }
        let start = data.windows(4).position(|window| window == [0xFF, 0x4F, 0xFF, 0x51])?;
        let header = data[start + 8..].first_chunk::<35>()?;
        let number = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]) as usize;
        let size = [number(0).checked_sub(number(2))?, number(1).checked_sub(number(3))?, header[33].into()];
        Some(Self { size, precision: usize::from(header[34] & 0x7F) + 1, is_signed: header[34] > 0x7F, is_dct: false })
    }
}

/// Hands the frame to `dicom-pixeldata` as a file of its own, and gives little-endian values.
pub fn decode_jpeg(syntax: &str, mut data: Vec<u8>, format: Format, is_rgb: bool, out: &mut [u8]) -> Result<()> {
    let Format { columns, rows, samples, dtype } = format;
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
    if stream.is_dct && is_rgb {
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
    let decoded = without_panic(|| Ok(object.decode_pixel_data_frame(0)))?;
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

/// Each byte of each sample has a PackBits segment, the most significant first. Gives little-endian values.
pub fn decode_rle(data: &[u8], format: Format, out: &mut [u8]) -> Option<()> {
    let width = format.dtype.bytes();
    let (count, starts) = data.first_chunk::<64>()?.as_chunks::<4>().0.split_first()?;
    let segments = format.samples * width;
    if u32::from_le_bytes(*count) as usize != segments {
        return None;
    }
    for segment in 0..segments {
        let mut bytes = packbits(data.get(u32::from_le_bytes(*starts.get(segment)?) as usize..)?);
        for place in out[segment / width * width + width - 1 - segment % width..].iter_mut().step_by(segments) {
            *place = bytes.next()?;
        }
    }
    Some(())
}
