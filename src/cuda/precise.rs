//! A brick in the card's plain memory, for the precise filters.

use std::sync::Arc;

use super::device::{Device, Module};
use super::handles::Memory;
use super::queue::{Argument, Launch, Queue};
use super::texture::affine_fields;
use crate::Result;
use crate::grid::{AffinePlaces, Kernel, Places, Stencil};
use crate::volume::{Axis, DataType, Header, PerAxis, Size};

pub(crate) struct Brick {
    pub(super) header: Header,
    pub(super) values: Memory,
    pub(super) queue: Queue,
}

impl Brick {
    pub fn upload(device: &Arc<Device>, header: &Header, bytes: &[u8], prefilter: PerAxis<bool>) -> Result<Self> {
        assert_eq!(bytes.len(), header.frame_bytes());
        let queue = Queue::new(device)?;
        let brick = Self { header: header.clone(), values: queue.upload(bytes)?, queue };
        brick.start_prefilter(prefilter)?;
        brick.queue.wait()?;
        Ok(brick)
    }

    pub fn start_prefilter(&self, axes: PerAxis<bool>) -> Result<()> {
        let (size, dtype) = (self.header.size, self.header.dtype);
        for axis in Axis::ALL.into_iter().filter(|&axis| axes[axis]) {
            let lines = size.count() / size[axis];
            let stride = PerAxis::new(1, size.x, size.x * size.y)[axis];
            let launch =
                Launch::tiled(Module::Prefilter, format!("prefilter_{dtype}"), Size::new(lines, 1, 1), [16, 1, 1])
                    .with(Argument::of(&[lines as u64]))
                    .with(Argument::of(&[stride as u64]))
                    .with(Argument::of(&[size[axis] as u32]));
            // SAFETY: the lines cover the brick exactly.
            unsafe { self.queue.start(&launch, &self.values) }?;
        }
        Ok(())
    }

    /// Fills `out` with samples of the brick's own type.
    pub fn sample(&self, stencil: &Stencil, out: &mut [u8]) -> Result<()> {
        assert_eq!(out.len(), stencil.size().count() * self.header.texel_bytes());
        // SAFETY: the length was just checked, and a brick is cut to hold every tap of its stencils.
        unsafe { self.queue.run(&self.launch(stencil)?, out) }
    }

    /// The tiles are those of kernels/precise.cu.
    pub(super) fn launch(&self, stencil: &Stencil) -> Result<Launch> {
        let (size, dtype, kernel) = (stencil.size(), self.header.dtype, stencil.kernel);
        let (layout, tile) = match (&stencil.places, kernel) {
            (Places::Separable(_), Kernel::Nearest | Kernel::Area) => ("separable", [32, 8, 1]),
            (Places::Separable(_), Kernel::Linear) => ("separable", [32 * 16 / dtype.bytes(), 8, 64]),
            (Places::Separable(_), Kernel::Cubic) => ("separable", [64, 8, 128]),
            (Places::Affine(_), Kernel::Nearest) => ("affine", [32, 8, 1]),
            (Places::Affine(_), Kernel::Cubic) => ("affine", [16, 8, 8]),
            (Places::Affine(_), _) => ("affine", [16, 8, 32]),
        };
        let is_short = layout == "affine" && dtype == DataType::F32 && self.header.size.count() < 1 << 31;
        let name = match kernel {
            Kernel::Nearest => format!("nearest_{layout}"),
            Kernel::Linear if is_short => "linear_affine_f32_short".into(),
            Kernel::Linear => format!("linear_{layout}_{dtype}"),
            Kernel::Cubic => format!("cubic_{layout}_{dtype}"),
            Kernel::Area => format!("area_{layout}_{dtype}"),
        };
        let mut launch = Launch::tiled(Module::Precise, name, size, tile)
            .with(self.values.argument())
            .with(Argument::size(self.header.size));
        match &stencil.places {
            Places::Affine(places) => {
                launch = launch.with(Argument::of(&places_fields(places)));
                if kernel == Kernel::Linear {
                    launch.threads[0] = 128;
                }
            }
            Places::Separable(axes) => {
                let first: Vec<i32> =
                    Axis::ALL.iter().flat_map(|&axis| &axes[axis].first).map(|&first| first as i32).collect();
                launch = launch.with_table(self.queue.upload(&first)?);
                if kernel != Kernel::Nearest {
                    let weights = Axis::ALL.map(|axis| &axes[axis].weights[..]).concat();
                    let dtype = if kernel == Kernel::Area { DataType::F64 } else { dtype };
                    let mut bytes = vec![0; weights.len() * dtype.bytes()];
                    dtype.encode(&weights, &mut bytes);
                    launch = launch.with_table(self.queue.upload(&bytes)?);
                }
                if kernel == Kernel::Area {
                    launch = launch.with(Argument::size(Size::from_fn(|axis| axes[axis].taps)));
                }
            }
        }
        if kernel == Kernel::Nearest {
            launch = launch.with(Argument::of(&[self.header.texel_bytes() as u32]));
        }
        Ok(launch.with(Argument::size(size)))
    }
}

/// `struct Places` of kernels/precise.cu.
fn places_fields(places: &AffinePlaces) -> Vec<f64> {
    let start = places.start.to_array().map(|start| start as f64);
    [&affine_fields(&places.map), places.limits.to_array().as_flattened(), &start].concat()
}
