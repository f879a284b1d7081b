//! Times kernels on data that is already on the card, beside the plain kernels of kernels/bench.cu.

use glam::DAffine3;

use super::device::Module;
use super::precise::Brick;
use super::queue::{Argument, Launch, Queue};
use super::resource::Resource;
use super::texture::TextureObject;
use crate::Result;
use crate::grid::{AffineBlock, Lattice, Stencil};
use crate::texture::Setup;
use crate::volume::{Block, Coordinate, PerAxis, Size};

/// The plain kernels are given their best chance: each is timed with all of these blocks.
const PLAIN_BLOCKS: [[u32; 3]; 5] = [[8, 8, 8], [16, 4, 4], [32, 4, 2], [32, 8, 1], [256, 1, 1]];

/// The median seconds of a launch that writes one f32 for each sample. `before` is timed with it.
fn median(queue: &Queue, launch: &Launch, samples: usize, before: impl Fn() -> Result<()>) -> Result<f64> {
    let out = queue.allocate(samples * 4)?;
    // SAFETY: each caller below builds its launch for that many samples of one channel.
    let start = || before().and_then(|()| unsafe { queue.start(launch, &out) });
    let mut times = Vec::new();
    for _ in 0..15 {
        // The untimed run keeps the card busy, so that the host's delay in launching is not counted.
        start()?;
        times.push(queue.time(start)?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// The best time of a plain kernel that fills a cube of `side` from the texel coordinates that `map` gives.
fn best_plain(queue: &Queue, kernel: &str, inputs: &[Argument], map: DAffine3, side: usize) -> Result<f64> {
    let size = Size::new(side, side, side);
    let rows = AffineBlock::new(map, Block::whole(size)).rows.map(|row| row.map(|factor| factor as f32));
    PLAIN_BLOCKS.into_iter().try_fold(f64::INFINITY, |best, threads| {
        let blocks = threads.map(|threads| side.div_ceil(threads as usize));
        let launch = Launch {
            blocks,
            threads,
            arguments: inputs.to_vec(),
            ..Launch::tiled(Module::Bench, kernel.into(), size, [1; 3])
        };
        let launch = launch.with(Argument::of(&rows)).with(Argument::of(&[side as u32]));
        Ok(best.min(median(queue, &launch, size.count(), || Ok(()))?))
    })
}

/// These take one channel of f32.
impl Resource {
    pub fn time_fetch(&self, setup: &Setup, lattice: &Lattice) -> Result<f64> {
        assert_eq!(setup.channels, 1);
        let texture = TextureObject::of_volume(self, setup)?;
        median(&self.queue, &texture.launch(lattice)?, lattice.size().count(), || Ok(()))
    }

    pub fn time_plain(&self, setup: &Setup, map: DAffine3, side: usize) -> Result<f64> {
        let texture = TextureObject::of_volume(self, setup)?;
        best_plain(&self.queue, "plain_texture", &[texture.argument()], map, side)
    }
}

/// These take one channel of f32, and all but the first take a cube.
impl Brick {
    /// The prefilter is run again each time, on whatever the brick then holds.
    pub fn time_sample(&self, stencil: &Stencil, prefilter: PerAxis<bool>) -> Result<f64> {
        assert_eq!(self.header.texel_bytes(), 4);
        median(&self.queue, &self.launch(stencil)?, stencil.size().count(), || self.start_prefilter(prefilter))
    }

    fn cube_arguments(&self) -> Vec<Argument> {
        let side = self.header.size.x;
        assert_eq!(self.header.frame_bytes(), side * side * side * 4);
        vec![self.values.argument(), Argument::of(&[side as u32])]
    }

    pub fn time_plain(&self, map: DAffine3, side: usize) -> Result<f64> {
        best_plain(&self.queue, "plain_global", &self.cube_arguments(), map, side)
    }

    pub fn time_plain_points(&self, points: &[Coordinate]) -> Result<f64> {
        let launch =
            Launch::tiled(Module::Bench, "plain_global_points".into(), Size::new(points.len(), 1, 1), [256, 1, 1]);
        let launch = Launch { arguments: self.cube_arguments(), ..launch };
        let launch = launch.with_table(self.queue.upload(points)?).with(Argument::of(&[points.len() as u64]));
        median(&self.queue, &launch, points.len(), || Ok(()))
    }

    /// The time to read the brick once and write `copies` of it.
    pub fn time_floor(&self, copies: usize) -> Result<f64> {
        let vectors = self.header.frame_bytes() / 16 / 256 * 256;
        let launch = Launch::tiled(Module::Bench, "floor_copy".into(), Size::new(vectors, 1, 1), [256, 1, 1]);
        let launch = launch
            .with(self.values.argument())
            .with(Argument::of(&[vectors as u64]))
            .with(Argument::of(&[copies as u32]));
        median(&self.queue, &launch, vectors * 4 * copies, || Ok(()))
    }

    /// Copies the brick back to the host.
    pub fn download(&self, out: &mut [u8]) -> Result<()> {
        self.queue.download(&self.values, out)
    }
}
