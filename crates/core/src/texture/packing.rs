//! Formats whose texels the hardware unpacks before it filters them.

use rayon::prelude::*;

use super::blocks;
use crate::error::Result;
use crate::named::named_enum;
use crate::volume::{Buffer, DataType, Header, Size, Volume};

named_enum! {
    /// A block-compressed or packed format. The `_SRGB` formats are these under the sRGB flag.
    #[non_exhaustive]
    #[allow(missing_docs)]
    Packing, "a packed format" {
        Bc1 = "bc1",
        Bc2 = "bc2",
        Bc3 = "bc3",
        Bc4 = "bc4",
        Bc4Signed = "bc4-signed",
        Bc5 = "bc5",
        Bc5Signed = "bc5-signed",
        Bc6h = "bc6h",
        Bc6hSigned = "bc6h-signed",
        Bc7 = "bc7",
        /// 10:10:10:2, with red in the low bits.
        Rgb10a2 = "rgb10a2",
    }
}

impl Packing {
    /// Its `CUarray_format`, and the channel count that goes with that.
    #[doc(hidden)]
    pub fn array_format(self) -> (u32, u32) {
        match self {
            Self::Bc1 => (0x91, 4),
            Self::Bc2 => (0x93, 4),
            Self::Bc3 => (0x95, 4),
            Self::Bc4 => (0x97, 1),
            Self::Bc4Signed => (0x98, 1),
            Self::Bc5 => (0x99, 2),
            Self::Bc5Signed => (0x9A, 2),
            Self::Bc6h => (0x9B, 3),
            Self::Bc6hSigned => (0x9C, 3),
            Self::Bc7 => (0x9D, 4),
            Self::Rgb10a2 => (0x50, 4),
        }
    }

    /// The type and channel count of the texels that are filtered.
    #[doc(hidden)]
    pub fn unpacked(self) -> (DataType, usize) {
        match self {
            Self::Bc1 | Self::Bc2 | Self::Bc3 | Self::Bc7 => (DataType::U8, 4),
            Self::Bc4 => (DataType::U16, 1),
            Self::Bc4Signed => (DataType::I16, 1),
            Self::Bc5 => (DataType::U16, 2),
            Self::Bc5Signed => (DataType::I16, 2),
            Self::Bc6h | Self::Bc6hSigned => (DataType::F16, 4),
            Self::Rgb10a2 => (DataType::U16, 4),
        }
    }

    pub(crate) fn has_blocks(self) -> bool {
        self != Self::Rgb10a2
    }

    /// Describes packed bytes as a volume with one "texel" for each block.
    #[doc(hidden)]
    pub fn stored_header(self, size: Size) -> Header {
        let (side, channels) = match self {
            Self::Rgb10a2 => (1, 4),
            Self::Bc1 | Self::Bc4 | Self::Bc4Signed => (4, 8),
            _ => (4, 16),
        };
        let size = Size::new(size.x.div_ceil(side), size.y.div_ceil(side), size.z);
        Header { channels, ..Header::new(size, DataType::U8) }
    }

    /// `stored` has the [`Self::stored_header`] of `size`.
    #[doc(hidden)]
    pub fn unpack(self, stored: &Volume, size: Size) -> Result<Volume> {
        let (dtype, channels) = self.unpacked();
        let (header, from) = (Header { channels, ..Header::new(size, dtype) }, stored.header());
        let (side, width) = (if self.has_blocks() { 4 } else { 1 }, dtype.bytes());
        let mut out = Buffer::zeroed(header.frame_bytes())?;
        let unpack_band = |(units, band): (&[u8], &mut [u8])| {
            for (column, unit) in units.chunks_exact(from.channels).enumerate() {
                let texels = blocks::unpack(self, unit);
                for (row, texels) in band.chunks_exact_mut(header.row_bytes()).zip(texels.chunks_exact(4)) {
                    let row = row.chunks_exact_mut(channels * width).skip(column * side).take(side);
                    for (to, texel) in row.zip(texels) {
                        match width {
                            1 => to.copy_from_slice(&texel.map(|value| value as u8)),
                            _ => to.copy_from_slice(bytemuck::cast_slice(&texel[..channels])),
                        }
                    }
                }
            }
        };
        for (units, slice) in stored.bytes().chunks(from.slice_bytes()).zip(out.chunks_mut(header.slice_bytes())) {
            let bands = units.par_chunks(from.row_bytes()).zip(slice.par_chunks_mut(side * header.row_bytes()));
            bands.with_min_len(8).for_each(unpack_band);
        }
        Volume::from_buffer(header, out)
    }
}
