//! Reads all of a bricked volume once, in the background, for its statistics and a coarse copy.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::inspect::Bricks;
use crate::lock::lock;
use crate::present::histogram::{Histogram, count_specials};
use crate::volume::{Block, Buffer};
use crate::{Axis, Header, PerAxis, Progress, Size, Statistics, TexelIndex, Volume};

const BLOCK_BYTES: usize = 8 << 20;
const COARSE_BYTES: usize = 32 << 20;
const LONGEST_COARSE: usize = 2048;
const MOST_SAMPLES: usize = 200_000;
const BETWEEN_REPORTS: Duration = Duration::from_secs(1);
/// The longest that each block waits for the views to finish their own reading.
const COURTESY: Duration = Duration::from_millis(300);

/// What is known so far.
pub(super) struct Surveyed {
    /// The share of the volume that the statistics cover. It is 1 only when they are final.
    pub fraction: f64,
    pub statistics: Statistics,
    pub histogram: Histogram,
    /// Where the least and the greatest value are.
    pub extremes: [Option<TexelIndex>; 2],
    pub coarse: Arc<Coarse>,
    /// Why it has stopped short.
    pub failure: Option<Error>,
}

/// Evenly spaced texels. A slice that has not been read repeats the nearest that has.
pub(super) struct Coarse {
    pub volume: Volume,
    pub bricks: Bricks,
    /// The share of its slices that have been read. Each copy that is made has more than the last.
    pub fraction: f64,
}

impl Surveyed {
    pub fn has_ended(&self) -> bool {
        self.fraction == 1.0 || self.failure.is_some()
    }
}

pub(super) struct Survey {
    latest: Arc<Mutex<Arc<Surveyed>>>,
    progress: Progress,
}

impl Survey {
    /// Reads the middle of the volume before it returns, so that there is a range to begin with.
    pub fn start(levels: &[Arc<Bricks>]) -> Result<Self> {
        let mut surveyor = Surveyor::new(levels)?;
        surveyor.read_block()?;
        let (latest, progress) = (Arc::new(Mutex::new(Arc::new(surveyor.report(false)?))), Progress::default());
        let survey = Self { latest: latest.clone(), progress: progress.clone() };
        // With threads of its own, it never stands in a picture's queue.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(4)).build();
        pool.map_err(|error| Error::Internal { cause: error.to_string() })?.spawn(move || {
            if let Err(error) = crate::panics::without_panic(|| surveyor.run(&latest, &progress)) {
                let mut latest = lock(&latest);
                let (histogram, coarse) = (latest.histogram.clone(), latest.coarse.clone());
                *latest = Arc::new(Surveyed { histogram, coarse, failure: Some(error), ..**latest });
            }
        });
        Ok(survey)
    }

    pub fn latest(&self) -> Arc<Surveyed> {
        lock(&self.latest).clone()
    }

    pub fn in_bricks(volume: &Volume) -> Result<Bricks> {
        Bricks::new(Arc::new(volume.clone()), 0, Size::new(usize::MAX, 1, 1), 2 * COARSE_BYTES)
    }
}

impl Drop for Survey {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

struct Surveyor {
    /// The last is of the volume itself. The first fills the coarse copy, and is of its pyramid if it has one.
    passes: Vec<Pass>,
    coarse_header: Header,
    coarse_values: Buffer,
    /// On each axis, the texel of the first pass that each of the copy's is.
    picked: PerAxis<Vec<usize>>,
    is_slice_read: Vec<bool>,
    coarse: Option<Arc<Coarse>>,
}

impl Surveyor {
    fn new(levels: &[Arc<Bricks>]) -> Result<Self> {
        let ample = levels[1..].iter().rfind(|level| level.header().frame_bytes() >= COARSE_BYTES);
        let overview = ample.or(levels.get(1));
        let first = overview.unwrap_or(&levels[0]);
        let size = first.header().size;
        let mut header = first.bare_header(size, first.header().channels.min(4));
        while let Some(longest) = Axis::ALL.into_iter().max_by_key(|&axis| header.size[axis])
            && (header.frame_bytes() > COARSE_BYTES || header.size[longest] > LONGEST_COARSE)
        {
            header.size[longest] = header.size[longest].div_ceil(2);
        }
        let picked = PerAxis::from_fn(|axis| -> Vec<_> {
            (0..header.size[axis])
                .map(|i| ((i as f64 + 0.5) * size[axis] as f64 / header.size[axis] as f64) as usize)
                .collect()
        });
        Ok(Self {
            passes: overview.into_iter().chain(&levels[..1]).map(|level| Pass::new(level, &picked.z)).collect(),
            coarse_values: Buffer::zeroed(header.frame_bytes())?,
            is_slice_read: vec![false; header.size.z],
            coarse_header: header,
            picked,
            coarse: None,
        })
    }

    fn whole(&self) -> &Pass {
        &self.passes[self.passes.len() - 1]
    }

    fn run(&mut self, latest: &Mutex<Arc<Surveyed>>, progress: &Progress) -> Result<()> {
        let mut reported = Instant::now();
        while !self.whole().is_done() {
            let is_overview = self.passes.len() > 1 && !self.passes[0].is_done();
            if !is_overview {
                std::thread::sleep(COURTESY.saturating_sub(self.whole().bricks.idle_time()));
            }
            progress.check()?;
            self.read_block()?;
            if reported.elapsed() > BETWEEN_REPORTS || (is_overview && self.passes[0].is_done()) {
                let report = Arc::new(self.report(false)?);
                (*lock(latest), reported) = (report, Instant::now());
            }
        }
        self.whole().bricks.finish()?;
        let report = Arc::new(self.report(true)?);
        *lock(latest) = report;
        Ok(())
    }

    fn read_block(&mut self) -> Result<()> {
        let number = usize::from(self.passes[0].is_done());
        let (block, values) = self.passes[number].read_block()?;
        if number > 0 {
            return Ok(());
        }
        let (header, width) = (&self.coarse_header, self.coarse_header.texel_bytes());
        let own = Block::from_fn(|axis| among(&self.picked[axis], &block[axis]));
        for (z, y) in own.z.clone().flat_map(|z| own.y.clone().map(move |y| (z, y))) {
            let row = (self.picked.z[z] - block.z.start) * block.y.len() + self.picked.y[y] - block.y.start;
            let from = &values.bytes()[row * values.header().row_bytes()..];
            let to = &mut self.coarse_values[z * header.slice_bytes() + y * header.row_bytes()..];
            for x in own.x.clone() {
                let start = (self.picked.x[x] - block.x.start) * values.header().texel_bytes();
                to[x * width..][..width].copy_from_slice(&from[start..][..width]);
            }
        }
        self.is_slice_read[own.z].fill(self.passes[0].is_between_layers());
        Ok(())
    }

    fn coarse(&mut self) -> Result<Arc<Coarse>> {
        let read: Vec<usize> = (0..self.is_slice_read.len()).filter(|&z| self.is_slice_read[z]).collect();
        let fraction = read.len() as f64 / self.is_slice_read.len() as f64;
        if let Some(coarse) = self.coarse.as_ref().filter(|coarse| coarse.fraction == fraction) {
            return Ok(coarse.clone());
        }
        let (mut values, length) = (Buffer::zeroed(self.coarse_values.len())?, self.coarse_header.slice_bytes());
        for (z, slice) in values.chunks_exact_mut(length).enumerate() {
            let nearest = read.iter().min_by_key(|own| own.abs_diff(z)).unwrap_or(&z);
            slice.copy_from_slice(&self.coarse_values[nearest * length..][..length]);
        }
        let volume = Volume::from_buffer(self.coarse_header.clone(), values)?;
        Ok(self.coarse.insert(Arc::new(Coarse { bricks: Survey::in_bricks(&volume)?, volume, fraction })).clone())
    }

    fn report(&mut self, is_final: bool) -> Result<Surveyed> {
        let (coarse, whole) = (self.coarse()?, self.whole());
        // Until the end, a pyramid knows more of the spread than the part of the volume that has been read.
        let spread = if is_final { whole } else { &self.passes[0] };
        let header = spread.bricks.bare_header(Size::new(1, 1, 1), 1);
        let count = spread.sample.len() / header.dtype.bytes();
        let sample = Volume::from_bytes(Header { size: Size::new(count, 1, 1), ..header }, &spread.sample)?;
        let mut statistics = whole.statistics.or(spread.statistics).map_or_else(|| Statistics::of(&sample, 0), Ok)?;
        statistics.physical = around(statistics.physical, spread.statistics.and_then(|it| it.physical));
        statistics.missing = whole.statistics.map_or(0, |it| it.missing);
        let mut histogram = Histogram::of(&sample, &statistics);
        histogram.specials = whole.specials;
        let fraction = if is_final { 1.0 } else { (whole.done as f64 / whole.count() as f64).min(0.99) };
        Ok(Surveyed { fraction, statistics, histogram, extremes: whole.extremes, coarse, failure: None })
    }
}

/// One reading of all of a level.
struct Pass {
    bricks: Arc<Bricks>,
    block: Size,
    /// The blocks along each axis.
    grid: Size,
    /// The layers of blocks, from the middle and then ever closer together.
    order: Vec<usize>,
    done: usize,
    statistics: Option<Statistics>,
    specials: [usize; 3],
    extremes: [Option<TexelIndex>; 2],
    /// About one value in each `rarity`.
    sample: Vec<u8>,
    rarity: usize,
}

impl Pass {
    /// The layers that hold the `first` slices come before the others.
    fn new(bricks: &Arc<Bricks>, first: &[usize]) -> Self {
        let (size, mut block) = (bricks.header().size, bricks.grain());
        let bytes = |block: Size| block.count().saturating_mul(bricks.header().texel_bytes());
        for axis in Axis::ALL.into_iter().rev() {
            while bytes(block) > 4 * BLOCK_BYTES && block[axis] > 1 {
                block[axis] = block[axis].div_ceil(2);
            }
        }
        for axis in Axis::ALL {
            while 2 * bytes(block) <= BLOCK_BYTES && block[axis] < size[axis] {
                block[axis] = size[axis].min(2 * block[axis]);
            }
        }
        let grid = Size::from_fn(|axis| size[axis].div_ceil(block[axis]));
        let (mut order, middle) = (Vec::from_iter(0..grid.z), size.z / 2 / block.z);
        let can_wait = |z: usize| z != middle && among(first, &(z * block.z..(z + 1) * block.z)).is_empty();
        order.sort_by_cached_key(|&z| (can_wait(z), (z ^ middle).reverse_bits()));
        let (statistics, specials, extremes, sample) = Default::default();
        let rarity = (block.count() * bricks.header().channels / MOST_SAMPLES).max(1);
        Self { bricks: bricks.clone(), block, grid, order, done: 0, statistics, specials, extremes, sample, rarity }
    }

    fn count(&self) -> usize {
        self.grid.count()
    }

    fn is_done(&self) -> bool {
        self.done == self.count()
    }

    fn is_between_layers(&self) -> bool {
        self.done.is_multiple_of(self.grid.x * self.grid.y)
    }

    fn read_block(&mut self) -> Result<(Block, Volume)> {
        let (size, grid, step) = (self.bricks.header().size, self.grid, self.grid.texel_at(self.done));
        let place = TexelIndex::new((step.x + grid.x / 2) % grid.x, (step.y + grid.y / 2) % grid.y, self.order[step.z]);
        let block =
            Block::from_fn(|axis| place[axis] * self.block[axis]..size[axis].min((place[axis] + 1) * self.block[axis]));
        let values = self.bricks.read(&block)?;
        let mut found = Statistics::of(&values, 0)?;
        if found.missing > 0 {
            self.specials.iter_mut().zip(count_specials(&values)).for_each(|(all, more)| *all += more);
        }
        let before = self.statistics.and_then(|it| it.physical);
        if let Some(all) = self.statistics {
            (found.stored, found.physical) = (around(found.stored, all.stored), around(found.physical, all.physical));
            (found.sum, found.missing) = (found.sum + all.sum, found.missing + all.missing);
        }
        for (end, &value) in found.physical.iter().flatten().enumerate() {
            if before.is_none_or(|before| before[end] != value) {
                let own = values.find_physical(value);
                self.extremes[end] = own.map(|own| TexelIndex::from_fn(|axis| block[axis].start + own[axis]));
            }
        }
        self.take_sample(&values);
        (self.statistics, self.done) = (Some(found), self.done + 1);
        Ok((block, values))
    }

    fn take_sample(&mut self, values: &Volume) {
        let (width, mut rng) = (values.header().dtype.bytes(), fastrand::Rng::with_seed(self.done as u64));
        // A fixed stride could keep to one column or one channel.
        for run in values.bytes().chunks(self.rarity * width) {
            self.sample.extend_from_slice(&run[rng.usize(..run.len() / width) * width..][..width]);
        }
        if self.sample.len() > 2 * MOST_SAMPLES * width {
            self.sample = self.sample.chunks_exact(width).filter(|_| rng.bool()).flatten().copied().collect();
            self.rarity *= 2;
        }
    }
}

/// The places in an ascending list of those that lie in a range.
fn among(list: &[usize], range: &std::ops::Range<usize>) -> std::ops::Range<usize> {
    list.partition_point(|&index| index < range.start)..list.partition_point(|&index| index < range.end)
}

fn around(a: Option<[f64; 2]>, b: Option<[f64; 2]>) -> Option<[f64; 2]> {
    a.into_iter().chain(b).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
