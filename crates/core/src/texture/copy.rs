//! `cudaMemcpy3D`: which of the host's bytes become which texel of the array.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::named::named_enum;
use crate::setting::{ALLOW_OVERRUN, EXTENT, PITCH, SLICE_HEIGHT};
use crate::volume::{Axis, Buffer, DataType, Geometry, Header, PerAxis, Size, Source, TexelIndex, Volume, slabs};

named_enum! {
    /// What a program calls the three indices of its host array, first to last.
    #[derive(Default)]
    HostOrder, "an order of x, y and z" {
        /// `a[z][y][x]`, as CUDA expects.
        #[default]
        Zyx = "zyx",
        /// `a[z][x][y]`.
        Zxy = "zxy",
        /// `a[y][z][x]`.
        Yzx = "yzx",
        /// `a[y][x][z]`.
        Yxz = "yxz",
        /// `a[x][z][y]`.
        Xzy = "xzy",
        /// `a[x][y][z]`.
        Xyz = "xyz",
    }
}

impl HostOrder {
    /// The permutation that makes the texture's axes the ones that the program means.
    pub fn permutation(self) -> PerAxis<Axis> {
        PerAxis::from_fn(|axis| Axis::ALL[2 - self.name().find(axis.name()).unwrap_or_default()])
    }

    /// Such as `a[x][y][z]`.
    #[doc(hidden)]
    pub fn declaration(self) -> String {
        self.name().chars().fold("a".to_owned(), |text, letter| format!("{text}[{letter}]"))
    }
}

/// The parameters of the copy from the host into the array. By default the array is the host's volume, unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CopyOptions {
    /// The texels to copy, which is also the array's size. By default the host's size.
    pub extent: Option<Size>,
    /// The bytes from one source row to the next. By default one row of the extent.
    pub pitch: Option<usize>,
    /// The rows from one source slice to the next: `cudaPitchedPtr::ysize`. By default the extent's height.
    pub slice_height: Option<usize>,
    /// The type and channel count that the bytes are taken as. By default the host's.
    pub reinterpret: Option<(DataType, usize)>,
    /// Whether bytes past the end of the host array read as 0. Otherwise they are an error.
    pub allow_overrun: bool,
    /// How the program declares the host array. It moves no byte, but findings use it.
    pub declared: HostOrder,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

/// A copy with its defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CopyLayout {
    /// The array's size: the extent, with the host's length for any that is 0.
    pub size: Size,
    /// The bytes from one source row to the next.
    pub pitch: usize,
    /// The rows from one source slice to the next.
    pub slice_height: usize,
    /// The type of the array's values.
    pub dtype: DataType,
    /// Values in each of its texels.
    pub channels: usize,
    /// An extent of 0 copies nothing.
    #[doc(hidden)]
    pub is_empty: bool,
    host_size: Size,
    host_texel_bytes: usize,
}

impl CopyOptions {
    /// Fills in the defaults for a host array, and refuses what CUDA refuses or what reads past its end.
    pub fn resolve(&self, host: &Header) -> Result<CopyLayout> {
        let layout = self.with_defaults(host);
        layout.header(host).check()?;
        match layout.fault() {
            Some(CopyFault::Overrun) if self.allow_overrun => Ok(layout),
            Some(fault) => Err(layout.error(fault)),
            None => Ok(layout),
        }
    }

    /// What the array holds after the copy. It shares the host's memory if nothing changes.
    pub fn apply(&self, host: &Volume) -> Result<Volume> {
        Volume::read(&*self.wrap(Box::new(host.clone()))?, 0)
    }

    /// The part of the host that the array should hold. An extent that is smaller than the host leaves out the rest,
    /// such as the padding of pitched memory.
    #[doc(hidden)]
    pub fn intended(&self, host: &Volume) -> Result<Volume> {
        let (header, layout) = (host.header(), self.with_defaults(host.header()));
        let is_within = Axis::ALL.iter().all(|&axis| layout.size[axis] <= header.size[axis]);
        if !is_within || layout.texel_bytes() != header.texel_bytes() {
            return Ok(host.clone());
        }
        Self {
            extent: Some(layout.size),
            pitch: Some(header.row_bytes()),
            slice_height: Some(header.size.y),
            ..Self::default()
        }
        .apply(host)
    }

    /// [`Self::apply`] for a source, whose frames are each copied alike.
    #[doc(hidden)]
    pub fn wrap(&self, host: Box<dyn Source>) -> Result<Box<dyn Source>> {
        let layout = self.resolve(host.header())?;
        if layout == Self::default().with_defaults(host.header()) {
            return Ok(host);
        }
        Ok(Box::new(Copied { header: layout.header(host.header()), host, layout }))
    }

    /// What is left of the copy when its pitch is that of pitched memory. A texture takes a pitch that is shorter than
    /// the row, which a copy refuses. A host array with no room for the padding holds only the rows.
    #[doc(hidden)]
    pub fn for_pitched_memory(self, host: &Header) -> Self {
        let (row, has_room) = (self.with_defaults(host).row_bytes(), self.extent.is_some() || self.allow_overrun);
        Self { pitch: self.pitch.filter(|&pitch| has_room && pitch > row), ..self }
    }

    #[doc(hidden)]
    pub fn with_defaults(&self, host: &Header) -> CopyLayout {
        let extent = self.extent.unwrap_or(host.size);
        let size = Size::from_fn(|axis| if extent[axis] == 0 { host.size[axis] } else { extent[axis] });
        let (dtype, channels) = self.reinterpret.unwrap_or((host.dtype, host.channels));
        CopyLayout {
            size,
            pitch: self.pitch.unwrap_or(size.x.saturating_mul(channels).saturating_mul(dtype.bytes())),
            slice_height: self.slice_height.unwrap_or(size.y),
            dtype,
            channels,
            is_empty: extent.count() == 0,
            host_size: host.size,
            host_texel_bytes: host.texel_bytes(),
        }
    }
}

/// Why a copy cannot be made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CopyFault {
    PitchBelowRow,
    SliceBelowHeight,
    Overrun,
}

impl CopyLayout {
    /// Where in the host array a texel's first byte comes from.
    pub fn byte_offset(&self, index: TexelIndex) -> usize {
        let row = index.z.saturating_mul(self.slice_height).saturating_add(index.y);
        row.saturating_mul(self.pitch).saturating_add(index.x.saturating_mul(self.texel_bytes()))
    }

    /// The host element that holds that byte, as C writes it: `[i, j, k]` is `a[i][j][k]`.
    /// `None` past the end of the host array, or if nothing is copied.
    pub fn c_index(&self, index: TexelIndex) -> Option<[usize; 3]> {
        let (element, Size { x, y, z }) = (self.byte_offset(index) / self.host_texel_bytes, self.host_size);
        (!self.is_empty && element / x / y < z).then(|| [element / x / y, element / x % y, element % x])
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
    pub fn host_bytes(&self) -> usize {
        self.host_size.count().saturating_mul(self.host_texel_bytes)
    }

    /// One past the last byte that the copy reads.
    #[doc(hidden)]
    pub fn end(&self) -> usize {
        self.byte_offset(TexelIndex::new(self.size.x, self.size.y - 1, self.size.z - 1))
    }

    #[doc(hidden)]
    pub fn fault(&self) -> Option<CopyFault> {
        match self {
            Self { is_empty: true, .. } => None,
            _ if self.pitch < self.row_bytes() => Some(CopyFault::PitchBelowRow),
            _ if self.slice_height < self.size.y => Some(CopyFault::SliceBelowHeight),
            _ => (self.end() > self.host_bytes()).then_some(CopyFault::Overrun),
        }
    }

    /// Whether the extent's width looks like the bytes in one of the host's rows.
    #[doc(hidden)]
    pub fn has_width_in_bytes(&self) -> bool {
        self.texel_bytes() > 1 && self.size.x == self.host_size.x.saturating_mul(self.host_texel_bytes)
    }

    fn error(&self, fault: CopyFault) -> Error {
        let Self { size, pitch, slice_height, .. } = *self;
        let row = self.row_bytes();
        let width_fix = self.has_width_in_bytes().then(|| {
            format!("An array's extent counts texels, not bytes: use a width of {}", size.x / self.texel_bytes())
        });
        match fault {
            CopyFault::PitchBelowRow => Error::Refused {
                name: "cudaErrorInvalidValue",
                cause: format!("the pitch is {pitch} bytes, and a row of {} texels takes {row}", size.x),
                fix: width_fix.unwrap_or(format!("The pitch counts bytes, not texels: use at least {row}")),
            },
            CopyFault::SliceBelowHeight => Error::Refused {
                name: "cudaErrorInvalidPitchValue",
                cause: format!("the slice height is {slice_height} rows, below the extent's height of {}", size.y),
                fix: format!("make_cudaPitchedPtr takes the pitch, the width and the height: end it with {}", size.y),
            },
            CopyFault::Overrun => Error::invalid(
                format!("the copy reads past the host array: it needs {} bytes of {}", self.end(), self.host_bytes()),
                width_fix.unwrap_or_else(|| {
                    format!(
                        "Use a smaller {EXTENT}, {PITCH} or {SLICE_HEIGHT}, or read zeros there with {ALLOW_OVERRUN}"
                    )
                }),
            ),
        }
    }

    /// Describes the array's values, without their geometry. Another type has no scale or fill.
    #[doc(hidden)]
    pub fn bare_header(&self, host: &Header) -> Header {
        let header = Header { channels: self.channels, ..Header::new(self.size, self.dtype) };
        if self.dtype != host.dtype {
            return header;
        }
        Header { scale: host.scale, offset: host.offset, fill: host.fill, ..header }
    }

    /// Describes the array. It keeps the host's geometry if its texels keep their indices.
    #[doc(hidden)]
    pub fn header(&self, host: &Header) -> Header {
        let Header { size, channels, dtype, scale, offset, fill, .. } = self.bare_header(host);
        let mut header = Header { size, channels, dtype, scale, offset, fill, ..host.clone() };
        let keeps_indices = self.texel_bytes() == host.texel_bytes()
            && ((size.y, size.z) == (1, 1) || self.pitch == host.row_bytes())
            && (size.z == 1 || self.slice_height == host.size.y);
        if !keeps_indices {
            header.geometry = Geometry::default();
        }
        for axis in Axis::ALL {
            let info = &mut header.geometry.axes[axis];
            info.coordinates.iter_mut().chain(&mut info.distances).for_each(|listed| listed.truncate(size[axis]));
            info.bounds.iter_mut().for_each(|listed| listed.truncate(size[axis]));
        }
        header.value_unit.take_if(|_| dtype != host.dtype);
        header
    }
}

struct Copied {
    host: Box<dyn Source>,
    header: Header,
    layout: CopyLayout,
}

impl Source for Copied {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let (layout, host_slice) = (&self.layout, self.host.header().slice_bytes());
        let offset = |x, y, z| layout.byte_offset(TexelIndex::new(x, y, z)).min(layout.host_bytes());
        out.fill(0);
        if layout.is_empty {
            return Ok(());
        }
        for slab in slabs(slices.clone(), layout.pitch.saturating_mul(layout.slice_height)) {
            let end = offset(layout.size.x, layout.size.y - 1, slab.end - 1);
            let wanted = offset(0, 0, slab.start) / host_slice..end.div_ceil(host_slice);
            if wanted.is_empty() {
                break;
            }
            let (mut bytes, first) = (Buffer::zeroed(wanted.len() * host_slice)?, wanted.start * host_slice);
            self.host.read_slices(frame, wanted, &mut bytes)?;
            for z in slab {
                let out = &mut out[(z - slices.start) * self.header.slice_bytes()..][..self.header.slice_bytes()];
                for (y, out) in out.chunks_exact_mut(layout.row_bytes()).enumerate() {
                    let row = &bytes[offset(0, y, z) - first..offset(layout.size.x, y, z) - first];
                    out[..row.len()].copy_from_slice(row);
                }
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.host.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value is its own place in memory.
    fn host() -> Volume {
        Volume::from_values(Size::new(5, 4, 2), 1, &(0..40).map(|i| i as f32).collect::<Vec<_>>()).unwrap()
    }

    fn copy(extent: [usize; 3], pitch: usize, slice_height: usize) -> CopyOptions {
        let (extent, pitch, slice_height) = (Some(extent.into()), Some(pitch), Some(slice_height));
        CopyOptions { extent, pitch, slice_height, ..Default::default() }
    }

    #[test]
    fn texels_come_from_the_offset_that_pitch_and_height_give() {
        let options = copy([2, 2, 2], 24, 3);
        assert_eq!(options.apply(&host()).unwrap().values::<f32>().unwrap(), [0., 1., 6., 7., 18., 19., 24., 25.]);
        let (layout, last) = (options.resolve(host().header()).unwrap(), TexelIndex::new(1, 1, 1));
        assert_eq!((layout.byte_offset(last), layout.c_index(last)), (100, Some([1, 1, 0])));
    }

    #[test]
    fn refusals_are_the_measured_ones() {
        let name = |options: CopyOptions| match options.apply(&host()) {
            Err(Error::Refused { name, .. }) => name,
            other => panic!("{other:?}"),
        };
        assert_eq!([copy([5, 4, 2], 20, 2), copy([5, 4, 2], 20, 0)].map(name), ["cudaErrorInvalidPitchValue"; 2]);
        assert_eq!([copy([5, 4, 2], 5, 4), copy([20, 4, 2], 20, 4)].map(name), ["cudaErrorInvalidValue"; 2]);
        assert_eq!(copy([5, 4, 0], 20, 4).apply(&host()).unwrap().values::<f32>().unwrap(), [0.0; 40]);
    }

    #[test]
    fn reading_past_the_host_is_an_error_unless_allowed() {
        for options in [copy([5, 4, 2], 24, 4), copy([5, 4, 2], usize::MAX, usize::MAX)] {
            assert!(options.apply(&host()).unwrap_err().to_string().contains("past the host array"));
            let array = CopyOptions { allow_overrun: true, ..options }.apply(&host()).unwrap();
            assert_eq!([4, 39].map(|i| array.values::<f32>().unwrap()[i]), [4.0, 0.0]);
        }
        assert!(copy([usize::MAX; 3], usize::MAX, usize::MAX).apply(&host()).is_err());
    }

    #[test]
    fn reinterpreting_keeps_the_bytes() {
        let reinterpret = Some((DataType::U16, 2));
        let array = CopyOptions { reinterpret, ..Default::default() }.apply(&host()).unwrap();
        assert_eq!((array.header().dtype, array.header().channels, array.bytes()), (DataType::U16, 2, host().bytes()));
    }

    #[test]
    fn a_declaration_gives_the_permutation_that_mends_it() {
        assert_eq!(HostOrder::Zyx.permutation().to_array(), Axis::ALL);
        assert_eq!(HostOrder::Xzy.permutation().to_array(), [Axis::Z, Axis::X, Axis::Y]);
    }
}
