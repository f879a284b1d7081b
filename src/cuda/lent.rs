//! Work on another library's arrays, in the order of its stream and in memory from its allocator.

use std::sync::Arc;

use super::device::{Device, Module};
use super::driver::During;
use super::handles::{Memory, Stream};
use super::precise::Brick;
use super::queue::{Allocate, Argument, Launch, Queue};
use super::resource::Resource;
use super::texture::{TextureObject, affine_fields};
use crate::Result;
use crate::grid::{AffineBlock, Lattice, Stencil};
use crate::texture::{Changes, Descriptor, Setup};
use crate::volume::{Axis, DataType, Header, PerAxis, Size};

/// The tile of kernels/arrays.cu.
const TILE: [usize; 3] = [64, 4, 8];

/// One channel of an array in a card's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided {
    address: u64,
    pub dtype: DataType,
    pub size: Size,
    steps: PerAxis<i64>,
}

impl Strided {
    /// `steps` are in bytes.
    ///
    /// # Safety
    /// Every value must be aligned, and in memory that stays allocated until the stream has done the work on it.
    pub unsafe fn new(address: u64, dtype: DataType, size: Size, steps: PerAxis<i64>) -> Self {
        Self { address, dtype, size, steps }
    }

    /// Whether it is laid out as a brick is.
    pub fn is_dense(&self) -> bool {
        let dense = PerAxis::new(1, self.size.x, self.size.x * self.size.y);
        let fits = |&axis: &Axis| self.size[axis] == 1 || self.steps[axis] == (dense[axis] * self.dtype.bytes()) as i64;
        Axis::ALL.iter().all(fits)
    }

    /// The kernels store 16 bytes at a time.
    pub fn takes_samples(&self) -> bool {
        self.is_dense() && self.address.is_multiple_of(16)
    }

    fn argument(&self) -> Argument {
        let [x, y, z] = self.steps.to_array().map(i64::cast_unsigned);
        Argument::of(&[self.address, x, y, z, code(self.dtype).into()])
    }
}

fn code(dtype: DataType) -> u32 {
    DataType::ALL.iter().position(|&own| own == dtype).unwrap_or_default() as u32
}

/// What is done to a sample on its way into an array.
#[derive(Default)]
pub(crate) struct Finish {
    pub skips_missing: bool,
    pub is_cubic: bool,
    /// The steps and the full scale of a normalized-float read, which is taken back to texel units.
    pub normalized: Option<[i32; 2]>,
    pub stand_in: Option<f64>,
    /// A greater change of a value is counted.
    pub tolerance: f64,
    pub outside: Option<Beyond>,
}

/// Which samples lie outside the source.
pub(crate) enum Beyond {
    /// A flag for each x, each y and each z.
    Flagged(Vec<u8>),
    /// Those that the map takes beyond these texel coordinates.
    Mapped(AffineBlock, PerAxis<[f64; 2]>),
}

/// What kernels have counted on the card.
pub(crate) struct Counts(Memory);

pub(crate) struct Lent(Queue);

impl Lent {
    /// # Safety
    /// `stream` must be one of the card's primary context, and what `allocate` gives must last while this does.
    pub unsafe fn new(device: &Arc<Device>, stream: usize, allocate: Allocate) -> Self {
        Self(Queue::lent(device, Stream::lent(&device.context, stream), allocate))
    }

    pub fn limits(&self) -> crate::Limits {
        self.0.device.info.limits
    }

    pub fn counts(&self) -> Result<Counts> {
        self.0.upload(&[0u64; 3]).map(Counts)
    }

    /// Waits for the stream. Also tells whether any value was missing.
    pub fn read(&self, counts: &Counts) -> Result<(Changes, bool)> {
        let mut words = [0u64; 3];
        self.0.download(&counts.0, bytemuck::cast_slice_mut(&mut words))?;
        Ok((Changes { count: words[0], largest: f64::from_bits(words[1]) }, words[2] != 0))
    }

    pub fn empty(&self, size: Size, dtype: DataType) -> Result<Brick> {
        let header = Header::new(size, dtype);
        Ok(Brick { values: self.0.allocate(header.frame_bytes())?, header, queue: self.0.share() })
    }

    /// The array itself, which is dense.
    pub fn as_brick(&self, array: &Strided) -> Brick {
        assert!(array.is_dense());
        let header = Header::new(array.size, array.dtype);
        Brick {
            values: Memory::lent(&self.0.stream, array.address, header.frame_bytes()),
            header,
            queue: self.0.share(),
        }
    }

    /// A brick of the values at these indices, in the type of `border`, which stands where there is none.
    pub fn gather(
        &self,
        from: &Strided,
        indices: &PerAxis<Vec<Option<usize>>>,
        (dtype, border): (DataType, &[u8]),
        (counts, tolerance): (&Counts, f64),
    ) -> Result<Brick> {
        assert!(Axis::ALL.iter().all(|&axis| indices[axis].iter().flatten().all(|&index| index < from.size[axis])));
        let size = Size::from_fn(|axis| indices[axis].len());
        let all = Axis::ALL.iter().flat_map(|&axis| &indices[axis]);
        let table: Vec<i32> = all.map(|index| index.map_or(-1, |index| index as i32)).collect();
        let brick = self.empty(size, dtype)?;
        let launch = Launch::tiled(Module::Arrays, "gather".into(), size, TILE)
            .with(from.argument())
            .with_table(self.0.upload(&table)?)
            .with(Argument::size(size))
            .with(Argument::of(&[code(dtype)]))
            .with(Argument::of(&[bytemuck::pod_read_unaligned::<u64>(&[border, &[0; 8]].concat()[..8])]))
            .with(Argument::of(&[tolerance]))
            .with(counts.0.argument());
        // SAFETY: the indices were just checked, and the brick has that size and type.
        unsafe { self.0.start(&launch, &brick.values) }.map(|()| brick)
    }

    /// Takes the missing values out of a brick, and returns their mask. `filling` has the axes along which they take
    /// their neighbours' values, and how far.
    pub fn set_missing_aside(&self, brick: &Brick, skips: bool, filling: Option<(PerAxis<bool>, u8)>) -> Result<Brick> {
        let Header { size, dtype, .. } = brick.header;
        let (mask, distances) = (self.empty(size, dtype)?, filling.map(|_| self.0.allocate(size.count())).transpose()?);
        let distances_at = Argument::of(&[distances.as_ref().map_or(0, |own| own.address)]);
        let each = |name: &str, count| Launch::tiled(Module::Arrays, name.into(), Size::new(count, 1, 1), [256, 1, 1]);
        let (axes, reach) = filling.unwrap_or_default();
        let launch = each("set_missing_aside", size.count())
            .with(brick.values.argument())
            .with(Argument::of(&[size.count() as u64]))
            .with(Argument::of(&[code(dtype)]))
            .with(Argument::of(&[u32::from(skips)]))
            .with(Argument::of(&[u32::from(reach) + 1]))
            .with(distances_at.clone());
        // SAFETY: all three have that many elements.
        unsafe { self.0.start(&launch, &mask.values) }?;
        for axis in Axis::ALL.into_iter().filter(|&axis| axes[axis]) {
            let launch = each("spread", size.count() / size[axis])
                .with(Argument::of(&[(size.count() / size[axis]) as u64]))
                .with(Argument::of(&[PerAxis::new(1, size.x, size.x * size.y)[axis] as u64]))
                .with(Argument::of(&[size[axis] as u32]))
                .with(Argument::of(&[dtype.bytes() as u32]))
                .with(distances_at.clone());
            // SAFETY: the lines cover the brick exactly.
            unsafe { self.0.start(&launch, &brick.values) }?;
        }
        Ok(mask)
    }

    /// The brick must hold every tap of the stencil.
    pub fn sample(&self, brick: &Brick, stencil: &Stencil, out: &Brick) -> Result<()> {
        assert_eq!((stencil.size(), brick.header.dtype), (out.header.size, out.header.dtype));
        // SAFETY: the size was just checked, and a brick is cut to hold every tap of its stencils.
        unsafe { self.0.start(&brick.launch(stencil)?, &out.values) }
    }

    /// Copies a brick of one channel into an array, and fetches from that. It waits, since the array must then go.
    pub fn fetch(&self, texels: &Brick, setup: &Setup, lattice: &Lattice, out: &Brick) -> Result<()> {
        assert_eq!((lattice.size(), 4, 1), (out.header.size, out.header.dtype.bytes(), setup.channels));
        let resource = Resource::of_brick(texels, &Descriptor::of_volume(texels.header.size, *setup))?;
        let texture = TextureObject::of_volume(&resource, setup)?;
        // SAFETY: the launch is made for this lattice, whose size was just checked.
        let started = texture.launch(lattice).and_then(|launch| unsafe { self.0.start(&launch, &out.values) });
        self.0.stream.wait().during("finish its work").and(started)
    }

    pub fn store(
        &self,
        samples: &Brick,
        mask: Option<&Brick>,
        finish: &Finish,
        to: &Strided,
        counts: &Counts,
    ) -> Result<()> {
        let Header { size, dtype, .. } = samples.header;
        assert!(to.size == size && mask.is_none_or(|mask| mask.header == samples.header));
        let [steps, full_scale] = finish.normalized.unwrap_or_default().map(f64::from);
        let (skips, is_cubic) = (f64::from(finish.skips_missing), f64::from(finish.is_cubic));
        let mut fields =
            vec![skips, is_cubic, steps, full_scale, finish.stand_in.unwrap_or(f64::NAN), finish.tolerance];
        let mut flags = None;
        match &finish.outside {
            Some(Beyond::Mapped(map, ends)) => {
                fields.extend([vec![1.0], affine_fields(map), ends.to_array().concat()].concat())
            }
            Some(Beyond::Flagged(own)) => {
                assert_eq!(own.len(), size.x + size.y + size.z);
                flags = Some(self.0.upload(own)?);
            }
            None => {}
        }
        // The flag, the map and its ends.
        fields.resize(6 + 1 + 15 + 6, 0.0);
        let launch = Launch::tiled(Module::Arrays, "store".into(), size, TILE)
            .with(samples.values.argument())
            .with(Argument::of(&[mask.map_or(0, |mask| mask.values.address)]))
            .with(Argument::of(&[code(dtype)]))
            .with(Argument::size(size))
            .with(Argument::of(&fields))
            .with(Argument::of(&[flags.as_ref().map_or(0, |flags| flags.address)]))
            .with(to.argument());
        // SAFETY: the sizes were just checked.
        unsafe { self.0.start(&launch, &counts.0) }
    }
}
