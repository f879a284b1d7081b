//! The texel formats of graphics APIs, which DDS and KTX2 share, and a source that decodes them.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::bytes::{Bytes, Endian};
use crate::error::Result;
use crate::texture::Packing;
use crate::volume::{DataType, Header, Size, Source, slabs};

/// The bits of one channel, counted from the least significant of a little-endian texel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BitField {
    pub shift: u32,
    pub bits: u32,
}

#[derive(Clone, Debug, PartialEq)]
enum Coding {
    /// Whole values, already in order.
    Plain,
    /// Fields narrower than the type are stretched over its range if they are normalized.
    Fields {
        fields: Vec<BitField>,
        is_normalized: bool,
    },
    /// Floats of 11, 11 and 10 bits.
    SmallFloats,
    SharedExponent,
    /// BC1 to BC7, by number.
    Blocks {
        number: u8,
        is_signed: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TexelFormat {
    pub dtype: DataType,
    pub channels: usize,
    /// The bytes in a texel, or in a block of 4 x 4.
    unit_bytes: usize,
    coding: Coding,
}

impl TexelFormat {
    /// From a name in Vulkan's style, such as `R8G8_UNORM`, `B5G6R5_UNORM_PACK16` or `BC5_SNORM_BLOCK`. Channels are
    /// named from the lowest bits up, but from the highest down in a `PACK` format.
    pub fn from_name(name: &str) -> Option<Self> {
        let words: Vec<&str> = name.split('_').collect();
        let has = |word| words.contains(&word);
        let is_signed = has("SNORM") || has("SINT") || has("SSCALED") || has("SFLOAT");
        let format = |dtype, channels, unit_bytes, coding| Some(Self { dtype, channels, unit_bytes, coding });
        match words[0].as_bytes() {
            b"B10G11R11" => return format(DataType::F16, 3, 4, Coding::SmallFloats),
            b"E5B9G9R9" => return format(DataType::F32, 3, 4, Coding::SharedExponent),
            [b'B', b'C', digit @ b'1'..=b'7', ..] => {
                let number = digit - b'0';
                let byte = if is_signed { DataType::I8 } else { DataType::U8 };
                let channels = if has("RGB") { 3 } else { [4, 4, 4, 1, 2, 3, 4][usize::from(number) - 1] };
                let (dtype, unit_bytes) = match number {
                    1 | 4 => (byte, 8),
                    6 => (DataType::F16, 16),
                    _ => (byte, 16),
                };
                return format(dtype, channels, unit_bytes, Coding::Blocks { number, is_signed });
            }
            _ if words.len() != 2 + usize::from(name.contains("_PACK")) => return None,
            _ => {}
        }
        let letters = words[0].chars().filter(char::is_ascii_alphabetic);
        let widths = words[0].split(|letter: char| letter.is_ascii_alphabetic()).skip(1).map(|bits| bits.parse().ok());
        let mut parts: Vec<(char, u32)> =
            letters.zip(widths).map(|(letter, bits)| Some((letter, bits?))).collect::<Option<_>>()?;
        if name.contains("_PACK") {
            parts.reverse();
        }
        let (mut fields, mut shift) = (Vec::new(), 0);
        for (letter, bits) in parts {
            fields.push(("RDGBAX".find(letter)?, letter, BitField { shift, bits }));
            shift += bits;
        }
        fields.sort_by_key(|&(rank, ..)| rank);
        let fields = fields.into_iter().filter(|&(_, letter, _)| letter != 'X').map(|(.., field)| field).collect();
        let kind = if has("SFLOAT") {
            'f'
        } else if is_signed {
            'i'
        } else {
            'u'
        };
        Self::from_fields(fields, shift, kind, has("UNORM") || has("SNORM") || has("SRGB"))
    }

    /// `kind` is the first letter of the type's name.
    pub fn from_fields(fields: Vec<BitField>, texel_bits: u32, kind: char, is_normalized: bool) -> Option<Self> {
        let bits = fields.iter().map(|field| field.bits).max()?.next_power_of_two().max(8);
        let dtype = format!("{kind}{bits}").parse().ok()?;
        let (channels, unit_bytes) = (fields.len(), texel_bits as usize / 8);
        let in_order = (0..channels as u32).map(|index| BitField { shift: index * bits, bits });
        let is_plain = in_order.eq(fields.iter().copied()) && channels as u32 * bits == texel_bits;
        let fits = texel_bits <= 64 && fields.iter().all(|field| field.shift + field.bits <= texel_bits);
        let coding = if is_plain { Coding::Plain } else { Coding::Fields { fields, is_normalized } };
        (texel_bits.is_multiple_of(8) && (is_plain || fits)).then_some(Self { dtype, channels, unit_bytes, coding })
    }

    /// The name of the uncompressed format for these values. Integers that a GPU can filter are normalized.
    pub fn name_for(dtype: DataType, channels: usize) -> String {
        let layout: String =
            "RGBA".chars().take(channels).map(|letter| format!("{letter}{}", 8 * dtype.bytes())).collect();
        let kind = match (dtype.is_float(), dtype.is_signed_integer(), dtype.bytes() <= 2) {
            (true, ..) => "SFLOAT",
            (_, false, true) => "UNORM",
            (_, true, true) => "SNORM",
            (_, false, false) => "UINT",
            (_, true, false) => "SINT",
        };
        format!("{layout}_{kind}")
    }

    /// The same format in CUDA, if it is one that the hardware unpacks.
    pub fn packing(&self) -> Option<Packing> {
        use Packing::*;
        let ten_bits = [(0, 10), (10, 10), (20, 10), (30, 2)].map(|(shift, bits)| BitField { shift, bits });
        match &self.coding {
            &Coding::Blocks { number, is_signed } => {
                let all =
                    [[Bc1; 2], [Bc2; 2], [Bc3; 2], [Bc4, Bc4Signed], [Bc5, Bc5Signed], [Bc6h, Bc6hSigned], [Bc7; 2]];
                Some(all[usize::from(number) - 1][usize::from(is_signed)])
            }
            Coding::Fields { fields, is_normalized: true } if *fields == ten_bits && self.unit_bytes == 4 => {
                (self.dtype == DataType::U16).then_some(Rgb10a2)
            }
            _ => None,
        }
    }

    /// Reads each unit as one texel of bytes.
    pub fn as_bytes(&self) -> Self {
        Self { dtype: DataType::U8, channels: self.unit_bytes, unit_bytes: self.unit_bytes, coding: Coding::Plain }
    }

    /// The texels along each side of a unit.
    fn side(&self) -> usize {
        if matches!(self.coding, Coding::Blocks { .. }) { 4 } else { 1 }
    }

    pub fn row_bytes(&self, width: usize) -> u64 {
        width.div_ceil(self.side()) as u64 * self.unit_bytes as u64
    }

    pub fn slice_bytes(&self, width: usize, height: usize) -> u64 {
        self.row_bytes(width).saturating_mul(height.div_ceil(self.side()) as u64)
    }

    pub fn header(&self, size: Size, frames: usize) -> Header {
        Header { channels: self.channels, frames, ..Header::new(size, self.dtype) }
    }

    /// How the values differ from what the file holds, and what else it holds.
    pub fn notes(&self, levels: usize, is_cube: bool) -> Vec<String> {
        let mut notes = Vec::new();
        match &self.coding {
            Coding::Blocks { number, .. } => {
                notes.push(format!("BC{number} blocks are decoded to {}; GPUs may round them otherwise", self.dtype));
            }
            Coding::Fields { fields, is_normalized: true }
                if fields.iter().any(|f| f.bits as usize != 8 * self.dtype.bytes()) =>
            {
                notes.push(format!("packed channels are stretched over the range of {}", self.dtype));
            }
            _ => {}
        }
        notes.extend((levels > 1).then(|| format!("only the first of {levels} mip levels is read")));
        notes.extend(is_cube.then(|| "the faces of the cube map are taken as slices".into()));
        notes
    }

    /// Decodes one row of units into little-endian values. `out` holds as many rows of texels as remain, up to a unit's.
    fn decode_row(&self, stored: &[u8], width: usize, out: &mut [u8]) {
        let value_bytes = self.dtype.bytes();
        let texel_bytes = self.channels * value_bytes;
        let units = stored.chunks_exact(self.unit_bytes);
        let word = |unit: &[u8]| unit.iter().rev().fold(0u64, |word, &byte| word << 8 | u64::from(byte));
        let mut each_value = |value: &dyn Fn(u64, usize) -> u64| {
            for (unit, texel) in units.clone().zip(out.chunks_exact_mut(texel_bytes)) {
                for (channel, bytes) in texel.chunks_exact_mut(value_bytes).enumerate() {
                    bytes.copy_from_slice(&value(word(unit), channel).to_le_bytes()[..value_bytes]);
                }
            }
        };
        match self.coding {
            Coding::Plain => out.copy_from_slice(&stored[..out.len()]),
            Coding::Fields { ref fields, is_normalized } => {
                each_value(&|word, channel| fields[channel].extract(word, self.dtype, is_normalized));
            }
            // These are halves without the sign and the last bits.
            Coding::SmallFloats => each_value(&|word, channel| (word >> (11 * channel) & 0x7FF) << (4 + channel / 2)),
            Coding::SharedExponent => each_value(&|word, channel| {
                ((word >> (9 * channel) & 0x1FF) as f32 * 2f32.powi((word >> 27) as i32 - 24)).to_bits().into()
            }),
            Coding::Blocks { number, is_signed } => {
                let mut texels = [0; 96];
                for (block, left) in units.zip((0..width).step_by(4)) {
                    let step = decode_block(number, is_signed, block, &mut texels);
                    for (row, texels) in out.chunks_exact_mut(width * texel_bytes).zip(texels.chunks_exact(4 * step)) {
                        for (to, from) in
                            row[left * texel_bytes..].chunks_exact_mut(texel_bytes).zip(texels.chunks_exact(step))
                        {
                            to.copy_from_slice(&from[..texel_bytes]);
                        }
                    }
                }
            }
        }
    }
}

impl BitField {
    fn extract(self, word: u64, dtype: DataType, is_normalized: bool) -> u64 {
        let (top, spare) = (word << (64 - self.shift - self.bits), 64 - self.bits);
        let sign = u32::from(dtype.is_signed_integer());
        let value = if sign == 1 { top as i64 >> spare } else { (top >> spare) as i64 };
        let type_bits = 8 * dtype.bytes() as u32;
        if !is_normalized || self.bits == type_bits {
            return value as u64;
        }
        let largest = |bits: u32| (u64::MAX >> (64 - bits) >> sign).max(1) as f64;
        ((value as f64 / largest(self.bits)).max(-1.0) * largest(type_bits)).round() as i64 as u64
    }
}

/// Returns the bytes in each of the 16 texels.
fn decode_block(number: u8, is_signed: bool, block: &[u8], out: &mut [u8; 96]) -> usize {
    match number {
        1 => bcdec_rs::bc1(block, out, 16),
        2 => bcdec_rs::bc2(block, out, 16),
        3 => bcdec_rs::bc3(block, out, 16),
        4 => bcdec_rs::bc4(block, out, 4, is_signed),
        5 => bcdec_rs::bc5(block, out, 8, is_signed),
        6 => {
            let mut halves = [0; 48];
            bcdec_rs::bc6h_half(block, &mut halves, 12, is_signed);
            out.copy_from_slice(halves.map(u16::to_le_bytes).as_flattened());
        }
        _ => bcdec_rs::bc7(block, out, 16),
    }
    [4, 4, 4, 1, 2, 6, 4][usize::from(number) - 1]
}

/// Where the slices of one mip level lie. Those of one frame follow those of the last.
#[derive(Clone, Copy)]
pub struct Placement {
    pub offset: u64,
    pub row_step: u64,
    pub slice_step: u64,
}

pub struct TextureSource {
    header: Header,
    format: TexelFormat,
    bytes: Arc<dyn Bytes>,
    placement: Placement,
    /// The stored bytes of one slice.
    slice_bytes: usize,
}

impl TextureSource {
    pub fn new(header: Header, format: TexelFormat, bytes: Arc<dyn Bytes>, placement: Placement) -> Result<Self> {
        header.check_read()?;
        let slice_bytes = placement.row_step.saturating_mul(header.size.y.div_ceil(format.side()) as u64);
        let last = placement.slice_step.saturating_mul((header.size.z * header.frames - 1) as u64);
        bytes.require(placement.offset.saturating_add(last).saturating_add(slice_bytes))?;
        Ok(Self { header, format, bytes, placement, slice_bytes: slice_bytes as usize })
    }
}

impl Source for TextureSource {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let (header, Placement { offset, row_step, slice_step }) = (&self.header, &self.placement);
        let is_last = frame + 1 == header.frames && slices.end == header.size.z;
        let band_bytes = header.row_bytes() * self.format.side();
        let mut stored = Vec::new();
        for (z, out) in slices.zip(out.chunks_exact_mut(header.slice_bytes())) {
            let start = offset + (frame * header.size.z + z) as u64 * slice_step;
            if self.format.coding == Coding::Plain && self.slice_bytes == out.len() {
                self.bytes.read_at(start, out)?;
                continue;
            }
            let pieces = slabs(0..out.len().div_ceil(band_bytes), band_bytes);
            let piece_bytes = pieces.clone().next().map_or(1, |bands| bands.len() * band_bytes);
            for (bands, out) in pieces.zip(out.chunks_mut(piece_bytes)) {
                stored.resize(bands.len() * *row_step as usize, 0);
                self.bytes.read_at(start + bands.start as u64 * row_step, &mut stored)?;
                let rows = stored.par_chunks(*row_step as usize).zip(out.par_chunks_mut(band_bytes));
                rows.with_min_len(8).for_each(|(stored, out)| self.format.decode_row(stored, header.size.x, out));
            }
        }
        Endian::Little.convert(out, header.dtype.bytes());
        if is_last { self.bytes.verify() } else { Ok(()) }
    }

    fn finish(&self) -> Result<()> {
        self.bytes.verify()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::values;

    fn decode(name: &str, width: usize, height: usize, stored: &[u8]) -> Vec<f64> {
        let format = TexelFormat::from_name(name).unwrap();
        let placement = Placement { offset: 0, row_step: format.row_bytes(width), slice_step: 0 };
        let header = format.header(Size::new(width, height, 1), 1);
        values(&TextureSource::new(header, format, Arc::new(stored.to_vec()), placement).unwrap()).unwrap()
    }

    #[test]
    fn channels_come_out_as_rgba() {
        assert_eq!(decode("B8G8R8A8_SRGB", 1, 1, &[1, 2, 3, 4]), [3.0, 2.0, 1.0, 4.0]);
        assert_eq!(decode("B8G8R8X8_UNORM", 1, 1, &[1, 2, 3, 4]), [3.0, 2.0, 1.0]);
        assert_eq!(decode("A8B8G8R8_SNORM_PACK32", 1, 1, &[1, 2, 3, 0x80]), [1.0, 2.0, 3.0, -128.0]);
        assert_eq!(decode("R5G6B5_UNORM_PACK16", 1, 1, &[0x01, 0xF8]), [255.0, 0.0, 8.0]);
        assert_eq!(decode("A2B10G10R10_SINT_PACK32", 1, 1, &[0xFF, 0x07, 0, 0x40]), [-1.0, 1.0, 0.0, 1.0]);
    }

    #[test]
    fn packed_floats_are_exact() {
        let small = 15u32 << 6 | (16 << 6 | 32) << 11 | (14 << 5) << 22;
        assert_eq!(decode("B10G11R11_UFLOAT_PACK32", 1, 1, &small.to_le_bytes()), [1.0, 3.0, 0.5]);
        let shared = 256u32 | 128 << 9 | 1 << 18 | 16 << 27;
        assert_eq!(decode("E5B9G9R9_UFLOAT_PACK32", 1, 1, &shared.to_le_bytes()), [1.0, 0.5, 1.0 / 256.0]);
    }

    #[test]
    fn blocks_are_cropped_at_the_edges() {
        let blocks = [[200, 10, 0b001_000, 0x10, 0, 0, 0, 0], [7, 7, 0, 0, 0, 0, 0, 0]].concat();
        assert_eq!(
            decode("BC4_UNORM_BLOCK", 5, 2, &blocks),
            [200, 10, 200, 200, 7, 10, 200, 200, 200, 7].map(f64::from)
        );
    }

    #[test]
    fn formats_of_other_kinds_are_not_guessed_at() {
        let names =
            ["G8B8G8R8_422_UNORM", "D24_UNORM_S8_UINT", "ASTC_4x4_UNORM_BLOCK", "EAC_R11_UNORM_BLOCK", "Format(9)", ""];
        assert!(names.iter().all(|name| TexelFormat::from_name(name).is_none()));
    }
}
