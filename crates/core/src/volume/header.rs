//! Everything about a volume but its values.

use super::{DataType, Geometry, Size};
use crate::error::{Error, Result};

/// A volume's size, type and meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// Texels along x, y and z.
    pub size: Size,
    /// Values in each texel.
    pub channels: usize,
    /// Volumes along the time axis.
    pub frames: usize,
    /// The type of a stored value.
    pub dtype: DataType,
    /// A physical value is the stored value times `scale`, plus `offset`.
    pub scale: f64,
    /// See `scale`.
    pub offset: f64,
    /// The stored value that means "no data".
    pub fill: Option<f64>,
    /// The file's name for the values, such as a NetCDF variable's.
    pub value_name: Option<String>,
    /// The unit of the physical values.
    pub value_unit: Option<String>,
    /// Where the texels lie.
    pub geometry: Geometry,
    /// The time axis: its name, unit, step or coordinates.
    pub time: super::AxisInfo,
    #[doc(hidden)]
    pub metadata: super::Metadata,
}

impl Header {
    /// One frame of one channel, unscaled, with no geometry.
    pub fn new(size: Size, dtype: DataType) -> Self {
        Self {
            size,
            channels: 1,
            frames: 1,
            dtype,
            scale: 1.0,
            offset: 0.0,
            fill: None,
            value_name: None,
            value_unit: None,
            geometry: Geometry::default(),
            time: super::AxisInfo::default(),
            metadata: super::Metadata::default(),
        }
    }

    /// The physical value of a stored one: scaled, or NaN for the fill.
    #[inline]
    pub fn physical(&self, stored: f64) -> f64 {
        if self.fill == Some(stored) {
            f64::NAN
        } else if self.is_scaled() {
            stored * self.scale + self.offset
        } else {
            stored
        }
    }

    #[inline]
    #[doc(hidden)]
    pub fn is_scaled(&self) -> bool {
        self.scale != 1.0 || self.offset != 0.0
    }

    /// Whether some number stands for "no data". A fill of NaN needs no translation, so it does not count.
    #[doc(hidden)]
    pub fn has_numeric_fill(&self) -> bool {
        self.fill.is_some_and(|fill| !fill.is_nan())
    }

    /// Whether stored and physical values are the same.
    #[doc(hidden)]
    pub fn stores_physical(&self) -> bool {
        !self.is_scaled() && !self.has_numeric_fill()
    }

    #[doc(hidden)]
    pub fn texel_bytes(&self) -> usize {
        self.channels.saturating_mul(self.dtype.bytes())
    }

    #[doc(hidden)]
    pub fn row_bytes(&self) -> usize {
        self.size.x.saturating_mul(self.texel_bytes())
    }

    #[doc(hidden)]
    pub fn slice_bytes(&self) -> usize {
        self.size.y.saturating_mul(self.row_bytes())
    }

    /// The bytes in one frame.
    pub fn frame_bytes(&self) -> usize {
        self.size.z.saturating_mul(self.slice_bytes())
    }

    #[doc(hidden)]
    pub fn total_bytes(&self) -> u64 {
        (self.frame_bytes() as u64).saturating_mul(self.frames as u64)
    }

    /// Narrows the header to one of its frames.
    #[doc(hidden)]
    pub fn keep_frame(&mut self, frame: usize) -> Result<()> {
        if frame >= self.frames {
            let cause = format!("there is no frame {frame}");
            return Err(Error::invalid(cause, format!("Frames count from 0, and the last is {}", self.frames - 1)));
        }
        self.frames = 1;
        self.time.coordinates = self.time.coordinates.as_ref().and_then(|all| all.get(frame)).map(|&time| vec![time]);
        self.time.bounds = self.time.bounds.as_ref().and_then(|all| all.get(frame)).map(|&sides| vec![sides]);
        Ok(())
    }

    /// Refuses a header that describes nothing, or more than can be addressed.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let shape = || format!("{} texels, {} channels and {} frames", self.size, self.channels, self.frames);
        match self.total_bytes() {
            0 => Err(Error::invalid(format!("the volume is empty: {}", shape()), "Each must be at least 1")),
            bytes if bytes > 1 << 56 => {
                Err(Error::invalid(format!("the volume is impossibly large: {}", shape()), "Check its size"))
            }
            _ if !(self.scale.is_finite() && self.offset.is_finite()) => {
                Err(Error::damaged(format!("the scale is {} and the offset {}", self.scale, self.offset)))
            }
            _ => Ok(()),
        }
    }

    /// The same for a header from a file, which is then at fault and not the caller.
    #[doc(hidden)]
    pub fn check_read(&self) -> Result<()> {
        self.check().map_err(|error| match error {
            Error::Invalid { cause, fix } => Error::Inconsistent { cause, fix },
            error => error,
        })
    }
}
