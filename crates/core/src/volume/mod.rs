//! Host data: headers, geometry, values and their statistics.

mod attributes;
mod axis;
mod bearings;
mod buffer;
mod earth;
mod geometry;
mod header;
mod metadata;
mod progress;
pub mod rearrange;
mod scalar;
mod scatter;
mod source;
mod space;
mod statistics;
mod units;

use std::ops::Range;
use std::sync::Arc;

pub use attributes::{Attribute, Attributes};
pub use axis::AxisInfo;
pub use axis::{bearing_named, quantity_named};
use buffer::Values;
pub use buffer::{Buffer, Lender, Pool, copy_on_all_cores};
pub use earth::EarthGrid;
pub use geometry::{Geometry, Space};
pub use header::Header;
pub use metadata::{Channel, Crystal, Intent, Keys, Map, MeasurementFrame, Metadata, Regridding, Worlds, listing};
pub use progress::Progress;
use rayon::prelude::*;
pub use scalar::{Convert, with_type};
pub use scalar::{DataType, Scalar};
pub use scatter::scatter;
pub use source::{Access, SLAB_BYTES, Source, for_each_slab, slabs, slabs_at_least};
pub use space::Block;
pub use space::{Axis, Coordinate, PerAxis, Size, TexelIndex, World};
pub use statistics::Statistics;
pub use units::{Quantity, Unit, millimetres_per};

use crate::error::{Error, Result};

/// One frame of stored values in memory, as `[z][y][x][channel]`. Clones share the values.
#[derive(Clone, Debug)]
pub struct Volume {
    header: Arc<Header>,
    bytes: Arc<Values>,
}

impl Volume {
    /// Copies values, with x varying fastest after the channel.
    pub fn from_values<T: Scalar>(size: Size, channels: usize, values: &[T]) -> Result<Self> {
        Self::from_bytes(Header { channels, ..Header::new(size, T::TYPE) }, bytemuck::cast_slice(values))
    }

    /// Copies one frame of values in the machine's byte order.
    pub fn from_bytes(header: Header, bytes: &[u8]) -> Result<Self> {
        Self::from_buffer(header, Buffer::copy_of(bytes)?)
    }

    #[doc(hidden)]
    pub fn from_buffer(header: Header, bytes: Buffer) -> Result<Self> {
        Self::holding(header, Values::Own(bytes))
    }

    /// The bytes must be aligned for the header's type.
    #[doc(hidden)]
    pub fn borrowing(header: Header, lender: Arc<dyn Lender>, bytes: Range<usize>) -> Result<Self> {
        Self::holding(header, Values::Lent(lender, bytes))
    }

    #[doc(hidden)]
    pub fn is_borrowed(&self) -> bool {
        matches!(*self.bytes, Values::Lent(..))
    }

    fn holding(mut header: Header, bytes: Values) -> Result<Self> {
        header.frames = 1;
        (header.time.coordinates, header.time.bounds) = (None, None);
        header.check()?;
        header.geometry.drop_nonsense(header.size);
        if bytes.len() != header.frame_bytes() {
            let Header { size, channels, dtype, .. } = header;
            let needed = header.frame_bytes();
            let cause = format!("{size} texels of {channels} {dtype} take {needed} bytes, not {}", bytes.len());
            return Err(Error::invalid(cause, "Check the size, the type and the channel count"));
        }
        Ok(Self { header: Arc::new(header), bytes: Arc::new(bytes) })
    }

    /// Reads one whole frame.
    #[doc(hidden)]
    pub fn read(source: &dyn Source, frame: usize) -> Result<Self> {
        if let Some(volume) = source.resident() {
            return Ok(volume.clone());
        }
        let header = source.header();
        let mut bytes = Buffer::zeroed(header.frame_bytes())?;
        source.read_slices(frame, 0..header.size.z, &mut bytes)?;
        Self::from_buffer(header.clone(), bytes)
    }

    /// Its size, type and geometry.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The stored values, in the machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The stored values, if `T` is their type.
    pub fn values<T: Scalar>(&self) -> Option<&[T]> {
        (T::TYPE == self.header.dtype).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// One texel's stored values, or `None` outside the volume.
    pub fn stored(&self, index: TexelIndex) -> Option<Vec<f64>> {
        let mut values = vec![0.0; self.header.channels];
        self.header.dtype.decode(self.texel(index)?, &mut values);
        Some(values)
    }

    /// The first texel that has this physical value in some channel.
    #[doc(hidden)]
    pub fn find_physical(&self, wanted: f64) -> Option<TexelIndex> {
        let Header { size, channels, dtype, .. } = *self.header;
        let place = with_type!(dtype, T => {
            let values = bytemuck::cast_slice::<_, T>(self.bytes()).par_iter();
            values.position_first(|value| self.header.physical(value.widen()) == wanted)
        })? / channels;
        Some(size.texel_at(place))
    }

    #[doc(hidden)]
    pub fn texel(&self, index: TexelIndex) -> Option<&[u8]> {
        let (size, length) = (self.header.size, self.header.texel_bytes());
        let inside = Axis::ALL.iter().all(|&axis| index[axis] < size[axis]);
        inside.then(|| &self.bytes[((index.z * size.y + index.y) * size.x + index.x) * length..][..length])
    }
}

impl Source for Volume {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, _frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        out.copy_from_slice(&self.bytes[slices.start * self.header.slice_bytes()..][..out.len()]);
        Ok(())
    }

    fn resident(&self) -> Option<&Volume> {
        Some(self)
    }

    fn access(&self) -> Access {
        Access::Memory
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}
