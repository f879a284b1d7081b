//! From what the user asked for to a set-up that CUDA accepts.

use super::{AddressMode, Filter, ReadMode, Sampler};
use crate::error::{Error, Result};
use crate::volume::{DataType, Header, PerAxis};

/// What to upload and how to sample it. Whatever is `None` is chosen to suit the volume.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextureOptions {
    /// The texel type. By default the stored type, or f32 where that would not give physical values.
    pub format: Option<DataType>,
    /// 1, 2 or 4. By default the fewest that hold the data.
    pub channels: Option<usize>,
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// Clamp by default.
    pub address: PerAxis<AddressMode>,
    /// Linear by default.
    pub filter: Filter,
    /// By default the element type, but normalized float for 8- and 16-bit integers under the linear filter.
    pub read: Option<ReadMode>,
    /// CUDA's `borderColor`, once rounded to f32.
    pub border: [f64; 4],
    #[doc(hidden)]
    pub non_exhaustive: (),
}

/// A texel type, a channel count and a sampler that CUDA's runtime accepts together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setup {
    /// The texel type.
    pub format: DataType,
    /// 1, 2 or 4.
    pub channels: usize,
    /// How it is sampled.
    pub sampler: Sampler,
}

impl TextureOptions {
    /// Fills in the defaults for a volume, and refuses what CUDA's runtime refuses.
    pub fn resolve(&self, header: &Header) -> Result<Setup> {
        let setup = self.with_defaults(header);
        setup.check()?;
        Ok(setup)
    }

    #[doc(hidden)]
    pub fn with_defaults(&self, header: &Header) -> Setup {
        let linear = self.filter == Filter::Linear;
        let format = self.format.unwrap_or(match header.dtype {
            DataType::U32 | DataType::I32 if linear => DataType::F32,
            stored if Setup::FORMATS.contains(&stored) && !header.is_scaled() && header.fill.is_none() => stored,
            _ => DataType::F32,
        });
        let usual_read = if linear && can_normalize(format) { ReadMode::NormalizedFloat } else { ReadMode::Element };
        let Self { normalized, address, filter, .. } = *self;
        let border = self.border.map(|colour| colour as f32);
        Setup {
            format,
            channels: self.channels.unwrap_or(header.channels.min(4).next_power_of_two()),
            sampler: Sampler { normalized, address, filter, read: self.read.unwrap_or(usual_read), border },
        }
    }
}

fn can_normalize(format: DataType) -> bool {
    !format.is_float() && format.bytes() <= 2
}

impl Setup {
    #[doc(hidden)]
    pub const FORMATS: [DataType; 8] = {
        use DataType::*;
        [U8, I8, U16, I16, U32, I32, F16, F32]
    };

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let Self { format, channels, sampler: Sampler { filter, read, .. } } = *self;
        let refuse = |name, cause: String, fix: &str| Err(Error::Refused { name, cause, fix: fix.into() });
        if !Self::FORMATS.contains(&format) {
            let fix = "Use u8, i8, u16, i16, u32, i32, f16 or f32";
            refuse("cudaErrorInvalidChannelDescriptor", format!("there are no {format} texels"), fix)
        } else if ![1, 2, 4].contains(&channels) {
            let cause = format!("a texel has 1, 2 or 4 channels, not {channels}");
            refuse("cudaErrorInvalidValue", cause, "Use 4 channels; the spare ones read as 0")
        } else if read == ReadMode::NormalizedFloat && !can_normalize(format) {
            let cause = format!("only 8- and 16-bit integers can be read as normalized float, not {format}");
            refuse("cudaErrorInvalidNormSetting", cause, "Read them as the element type")
        } else if filter == Filter::Linear && read == ReadMode::Element && !format.is_float() {
            let fix = if can_normalize(format) {
                "Read them as normalized float, use the point filter, or upload them as f32"
            } else {
                "Use the point filter, or upload them as f32"
            };
            let cause = format!("the linear filter cannot return {format} texels as integers");
            refuse("cudaErrorInvalidFilterSetting", cause, fix)
        } else {
            Ok(())
        }
    }

    /// The type of a fetch's result: f32, or u32 or i32 for integers read as the element type.
    pub fn fetched_type(&self) -> DataType {
        match self.sampler.read {
            ReadMode::Element if self.format.is_signed_integer() => DataType::I32,
            ReadMode::Element if !self.format.is_float() => DataType::U32,
            _ => DataType::F32,
        }
    }

    /// That type as the kernels name it: 0 for f32, 1 for u32 and 2 for i32.
    #[doc(hidden)]
    pub fn result_code(&self) -> u32 {
        match self.fetched_type() {
            DataType::U32 => 1,
            DataType::I32 => 2,
            _ => 0,
        }
    }

    /// The number that a fetch's bits stand for.
    #[inline]
    pub fn fetched_value(&self, bits: u32) -> f64 {
        match self.fetched_type() {
            DataType::U32 => f64::from(bits),
            DataType::I32 => f64::from(bits as i32),
            _ => f64::from(f32::from_bits(bits)),
        }
    }

    /// The integer that a normalized-float read returns as 1.
    #[inline]
    #[doc(hidden)]
    pub fn full_scale(&self) -> i32 {
        match self.format {
            DataType::U8 => 255,
            DataType::I8 => 127,
            DataType::U16 => 65535,
            _ => 32767,
        }
    }

    /// The same for the 16-bit scale to which the linear filter rounds.
    #[inline]
    #[doc(hidden)]
    pub fn blend_scale(&self) -> i32 {
        if self.format.is_signed_integer() { 32767 } else { 65535 }
    }

    /// A fetch's result in the units of the texels.
    #[inline]
    #[doc(hidden)]
    pub fn in_texel_units(&self, bits: u32) -> f64 {
        let value = self.fetched_value(bits);
        if self.sampler.read == ReadMode::Element {
            return value;
        }
        // The float stands for a whole number of steps. Recovering that number makes a byte of 200 read as 200.
        let steps =
            f64::from(if self.sampler.filter == Filter::Linear { self.blend_scale() } else { self.full_scale() });
        f64::from(<i32 as crate::volume::Convert>::nearest(value * steps)) * f64::from(self.full_scale()) / steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::Size;

    fn resolve(dtype: DataType, options: TextureOptions) -> Result<Setup> {
        options.resolve(&Header { channels: 3, ..Header::new(Size::new(2, 2, 2), dtype) })
    }

    #[test]
    fn defaults_suit_the_volume() {
        let point = TextureOptions { filter: Filter::Point, ..Default::default() };
        let chosen = |dtype, options| resolve(dtype, options).map(|s| (s.format, s.channels, s.sampler.read)).unwrap();
        assert_eq!(chosen(DataType::U8, Default::default()), (DataType::U8, 4, ReadMode::NormalizedFloat));
        assert_eq!(chosen(DataType::U8, point), (DataType::U8, 4, ReadMode::Element));
        assert_eq!(chosen(DataType::I32, Default::default()).0, DataType::F32);
        assert_eq!(chosen(DataType::I32, point).0, DataType::I32);
        assert_eq!(chosen(DataType::F64, point).0, DataType::F32);
    }

    #[test]
    fn refusals_carry_the_runtime_error() {
        let name = |dtype, options| match resolve(dtype, options) {
            Err(Error::Refused { name, .. }) => name,
            other => panic!("{other:?}"),
        };
        let read = |mode| TextureOptions { read: Some(mode), ..Default::default() };
        assert_eq!(name(DataType::U8, read(ReadMode::Element)), "cudaErrorInvalidFilterSetting");
        assert_eq!(name(DataType::F16, read(ReadMode::NormalizedFloat)), "cudaErrorInvalidNormSetting");
        assert_eq!(
            name(DataType::U8, TextureOptions { channels: Some(3), ..Default::default() }),
            "cudaErrorInvalidValue"
        );
    }
}
