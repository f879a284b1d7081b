//! Cuts the output into tiles whose bricks fit the memory at hand.

use std::iter::successors;

use super::gather::Span;
use super::layer::Layer;
use super::sampling::Sampling;
use crate::Result;
use crate::backend::Engine;
use crate::volume::{Access, Axis, Block, Size};

/// Once there must be several bricks, larger ones gain nothing, and the first would keep the writer waiting.
const LARGEST_USEFUL_BRICK: usize = 1 << 30;
/// The size that bricks are cut down to where that is nearly free.
const SMALL_BRICK: usize = 48 << 20;
/// The CPU reuses texels from one slice to the next, so thin slabs are slow. Deeper ones than this gain nothing.
const DEEPEST_USEFUL_SLAB: usize = 16;
/// A cancel waits for the slab in hand.
const MOST_BYTES_IN_SLABS: usize = 512 << 20;

/// The most bytes that each thing may take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// A brick, when there is only ever one.
    pub lone_brick: usize,
    /// A brick, when each engine holds one and loads the next.
    pub brick: usize,
    /// Finished slices: those kept while a layer of tiles is made, or else the slabs on their way to the writer.
    layer: usize,
}

impl Budget {
    pub fn new(memory: Option<u64>, engines: &[Engine], frames: usize) -> Result<Self> {
        let host =
            usize::try_from(memory.unwrap_or_else(|| crate::formats::memory::available().unwrap_or(8 << 30) / 2))
                .unwrap_or(usize::MAX);
        let mut room = host / 4 * 3;
        for engine in engines {
            room = room.min(engine.free_memory()?.map_or(room, |free| free / 4 * 3));
        }
        let room = room / engines.len();
        Ok(Self {
            lone_brick: if frames > 1 { room / 2 } else { room },
            brick: (room / 2).min(LARGEST_USEFUL_BRICK),
            layer: host / 4,
        })
    }
}

/// Equal tiles, in layers along z.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub output: Size,
    pub tile: Size,
    /// The fewest slices that are sampled at once.
    pub least_depth: usize,
    /// Whether a layer's slices wait in a temporary file.
    pub is_spooled: bool,
}

/// What one slice of a slab takes: it is sampled, and held beside the one that is being written.
fn bytes_in_flight(sampling: &dyn Sampling) -> usize {
    let output = &sampling.encoder().output;
    (output.size.x * output.size.y).saturating_mul(sampling.scratch_bytes() + 2 * output.texel_bytes())
}

impl Tiling {
    pub fn undivided(output: Size) -> Self {
        Self { output, tile: output, least_depth: 1, is_spooled: false }
    }

    pub fn choose(sampling: &dyn Sampling, access: Access, budget: Budget, engines: &[Engine]) -> Self {
        let mut tiling = Self::fitting(sampling, budget, engines);
        if tiling.per_layer() > engines.len() {
            tiling = tiling.or_spooled(sampling, budget, engines);
        }
        if matches!(engines, [Engine::Cpu]) && tiling.per_layer() == 1 {
            if access == Access::Plain {
                tiling = tiling.thinned(sampling);
            }
            let affordable = budget.layer.min(MOST_BYTES_IN_SLABS) / bytes_in_flight(sampling);
            // It takes several slabs for writing to overlap sampling.
            tiling.least_depth = affordable.min(tiling.output.z / 4).clamp(1, DEEPEST_USEFUL_SLAB);
        }
        tiling
    }

    /// Few large slices fit the memory, and the bricks of such thin tiles are mostly halo, or corners that no sample
    /// reads. That waste would grow with the slices.
    fn or_spooled(self, sampling: &dyn Sampling, budget: Budget, engines: &[Engine]) -> Self {
        let deep = Self::fitting(sampling, Budget { layer: usize::MAX, ..budget }, engines);
        let texels = |tiling: Self| sampling.span(&tiling.middle()).size.count() as f64 / tiling.tile.count() as f64;
        let layer = deep.tile.z.saturating_mul(sampling.encoder().output.slice_bytes());
        // The way through the file costs about half as much as a texel of a brick.
        let gains = texels(deep) + 0.5 < texels(self) && (layer <= budget.layer || Layer::can_spool(layer));
        if gains { Self { is_spooled: layer > budget.layer, ..deep } } else { self }
    }

    /// Small bricks let reading overlap sampling from the start, and reuse each other's memory. The slices that they
    /// share are read twice, so those must be few.
    fn thinned(mut self, sampling: &dyn Sampling) -> Self {
        let span = |tiling: Self| sampling.span(&tiling.middle()).size;
        let depth = sampling.span(&Block::whole(self.output)).size.z;
        while self.tile.z > 1 && span(self).count().saturating_mul(sampling.texel_bytes()) > SMALL_BRICK {
            let halved = Self { tile: Size { z: self.tile.z.div_ceil(2), ..self.tile }, ..self };
            let shared = span(halved).z.saturating_sub(halved.tile.z.saturating_mul(depth) / self.output.z);
            if shared > 2 || 6 * shared > span(halved).z {
                break;
            }
            self = halved;
        }
        self
    }

    fn fitting(sampling: &dyn Sampling, budget: Budget, engines: &[Engine]) -> Self {
        let output = &sampling.encoder().output;
        let size = output.size;
        let bytes = |span: &Span| span.size.count().saturating_mul(sampling.texel_bytes());
        // Each engine takes a band of every slice, so that all of them work on the slab that the writer waits for.
        let mut tiling = Self { tile: Size { y: size.y.div_ceil(engines.len()), ..size }, ..Self::undivided(size) };
        // However little memory is allowed, a brick should be more than its halo.
        let floor = bytes(&sampling.span(&Self { tile: Size::new(1, 1, 1), ..tiling }.middle()));
        let is_whole = floor == bytes(&sampling.span(&Block::whole(size)));
        let deepest = (budget.layer / output.slice_bytes()).max(1);
        loop {
            if tiling.per_layer() > engines.len() {
                tiling.tile.z = tiling.tile.z.min(deepest);
            }
            let allowed = if tiling.count() <= engines.len() { budget.lone_brick } else { budget.brick };
            let fits = |span: Span| {
                let within_limits =
                    !sampling.needs_texture() || engines.iter().all(|engine| engine.limits().allow(span.size));
                within_limits && bytes(&span) <= allowed.max(floor.saturating_mul(8))
            };
            if is_whole || tiling.tile.count() == 1 {
                return tiling;
            }
            let all_fit = |tiling: &Self| (0..tiling.count()).all(|index| fits(sampling.span(&tiling.block(index))));
            if all_fit(&tiling) {
                let is_possible = |wider: &Self| {
                    wider.per_layer() > engines.len() && wider.tile.z <= deepest && fits(sampling.span(&wider.middle()))
                };
                let steps: Vec<_> =
                    successors(Some(tiling), |last| last.widened(sampling, is_possible)).skip(1).collect();
                return steps.into_iter().rfind(all_fit).unwrap_or(tiling);
            }
            let halved = |axis: Axis| {
                let mut halved = tiling;
                halved.tile[axis] = tiling.tile[axis].div_ceil(2);
                halved
            };
            // Cutting along z keeps the source's reads in order, so it wins unless another cut is clearly better.
            let cost = |&axis: &Axis| {
                let span = sampling.span(&halved(axis).middle());
                let too_long = sampling.needs_texture() && !engines[0].limits().allow(span.size);
                let longest = if too_long { span.size.to_array().into_iter().max() } else { None };
                (longest, bytes(&span) / 4 * if axis == Axis::Z { 4 } else { 5 }, std::cmp::Reverse(tiling.tile[axis]))
            };
            tiling =
                Axis::ALL.into_iter().filter(|&axis| tiling.tile[axis] > 1).min_by_key(cost).map_or(tiling, halved);
        }
    }

    /// Halving leaves up to half of the room unused, and smaller bricks are more halo. This takes some of it back.
    fn widened(self, sampling: &dyn Sampling, is_possible: impl Fn(&Self) -> bool) -> Option<Self> {
        // Starting to read a row costs about as much as this many texels.
        const ROW_START: f64 = 64.0;
        let cost = |tiling: &Self| {
            let span = sampling.span(&tiling.middle()).size;
            (span.x as f64 + ROW_START) * span.y as f64 * span.z as f64 * tiling.count() as f64
        };
        let along = |axis: Axis| {
            let mut wider = self;
            wider.tile[axis] = self.output[axis].div_ceil((self.counts()[axis] * 7 / 8).max(1));
            wider
        };
        let better = Axis::ALL.map(along).into_iter().filter(|wider| is_possible(wider) && cost(wider) < cost(&self));
        better.min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    fn counts(&self) -> Size {
        Size::from_fn(|axis| self.output[axis].div_ceil(self.tile[axis]))
    }

    pub fn per_layer(&self) -> usize {
        self.counts().x * self.counts().y
    }

    pub fn count(&self) -> usize {
        self.counts().count()
    }

    /// Tiles are numbered with x fastest.
    pub fn block(&self, index: usize) -> Block {
        let place = self.counts().texel_at(index);
        Block::from_fn(|axis| {
            place[axis] * self.tile[axis]..((place[axis] + 1) * self.tile[axis]).min(self.output[axis])
        })
    }

    /// A tile at the centre, where bricks are least cut short by the volume's ends.
    fn middle(&self) -> Block {
        Block::from_fn(|axis| (self.output[axis] - self.tile[axis]) / 2..(self.output[axis] + self.tile[axis]) / 2)
    }

    /// About the most host memory that the job takes.
    pub fn memory(&self, sampling: &dyn Sampling, engines: usize) -> u64 {
        let output = &sampling.encoder().output;
        let bricks = (self.count() * output.frames).min(2 * engines);
        let layer = if self.per_layer() > engines && !self.is_spooled { self.tile.z * output.slice_bytes() } else { 0 };
        let slabs = bytes_in_flight(sampling).saturating_mul(self.least_depth - 1);
        (sampling
            .span(&self.middle())
            .size
            .count()
            .saturating_mul(sampling.texel_bytes() * bricks)
            .saturating_add(layer + slabs)) as u64
    }
}
