//! A brick in the card's plain memory, for the precise filters.

use std::sync::Arc;

use glam::{DMat2, DVec2};

use super::device::{Device, Module};
use super::handles::Memory;
use super::queue::{Argument, Launch, Queue};
use super::texture::affine_fields;
use crate::Result;
use crate::grid::{AffineBlock, AffinePlaces, Kernel, Places, Stencil};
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
        let has_short_indices = self.header.size.count() < 1 << 31 && size.x * size.y < 1 << 26;
        let name = match kernel {
            Kernel::Nearest => format!("nearest_{layout}"),
            Kernel::Linear if layout == "affine" && dtype == DataType::F32 && has_short_indices => {
                "linear_affine_f32_short".into()
            }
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
                    launch = launch.with(Argument::of(&stagger(&places.map)));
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
    let rounders = start.map(|start| (3u64 << 51) as f64 - start);
    [&affine_fields(&places.map), places.limits.to_array().as_flattened(), &start, &rounders].concat()
}

/// The steps in y and z after which the sample 8 further along x lies on about the same source row.
fn stagger(map: &AffineBlock) -> [i32; 2] {
    const HALF_WARP: usize = 8;
    let [x, y, z] = [0, 1, 2].map(|axis| DVec2::new(map.rows[1][axis], map.rows[2][axis]));
    let steps = DMat2::from_cols(y, z).inverse() * x * -(HALF_WARP as f64);
    // A half that wrote parts of sectors would cost more than it saves.
    let writes_sectors = map.block.x.len().is_multiple_of(HALF_WARP);
    // NaN, from a map that has no such steps, is not short either.
    let is_short = steps.to_array().iter().all(|step| step.abs() <= HALF_WARP as f64);
    if writes_sectors && is_short { steps.to_array().map(|step| step.round() as i32) } else { [0; 2] }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, DVec3};

    use super::*;
    use crate::volume::Block;

    #[test]
    fn a_warp_is_staggered_only_by_short_steps_and_in_whole_sectors() {
        let of = |map, width| stagger(&AffineBlock::new(map, Block::new(0..width, 0..50, 0..70)));
        let turned = |axis: DVec3, degrees: f64| DAffine3::from_axis_angle(axis.normalize(), degrees.to_radians());
        assert_eq!(of(turned(DVec3::ONE, -30.0), 64), [3, -2]);
        assert_eq!(of(turned(DVec3::Z, 30.0), 64), [-5, 0]);
        assert_eq!(of(turned(DVec3::Z, 30.0), 63), [0, 0]);
        for map in [DAffine3::IDENTITY, DAffine3::ZERO, turned(DVec3::Z, 50.0), turned(DVec3::Y, 90.0)] {
            assert_eq!(of(map, 64), [0, 0]);
        }
    }
}
