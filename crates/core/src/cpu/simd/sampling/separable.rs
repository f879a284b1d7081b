//! Samples on a lattice whose axes are independent: each axis is addressed once, and rows of taps are reused.

use super::blend::{Run, blend_run};
use super::single::{self, Layer, Weights};
use super::{LANES, Lanes, RUN, Raw, VECTORS, store_channel};
use crate::cpu::tiles::Tile;
use crate::cpu::{Bound, Landing, blend};
use crate::texture::{Filter, Setup};
use crate::volume::{DataType, PerAxis};

pub(super) const TILE_ROWS: usize = 16;

/// Room for the rows of two source slices that a tile touches when the volume is not being reduced.
const ROW_SLOTS: usize = 32;

/// A source row's lower and upper x taps for one run of samples.
#[derive(Clone)]
struct TapRow {
    /// Its y and z before addressing. Neighbours therefore never share a slot, even across a seam.
    tag: Option<(i64, i64)>,
    taps: [[Lanes; VECTORS]; 2],
}

/// The same for the two rows of one layer, cut for blending.
#[derive(Clone)]
struct LayerRow {
    /// The lower row's tag, and whether the upper row is live.
    tag: Option<((i64, i64), usize)>,
    layers: [Option<Layer>; VECTORS],
}

pub(super) struct Scratch {
    rows: Vec<TapRow>,
    layers: Vec<LayerRow>,
    run: Box<Run>,
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            rows: vec![TapRow { tag: None, taps: [[Lanes::from(0); VECTORS]; 2] }; 2 * ROW_SLOTS],
            layers: vec![LayerRow { tag: None, layers: [None; VECTORS] }; 2 * ROW_SLOTS],
            run: bytemuck::zeroed_box(),
        }
    }
}

/// Which of the two taps serves as the upper one: the lower, when the upper is not live.
fn upper_side(landing: &Landing) -> usize {
    usize::from(landing.fraction() != 0)
}

/// The taps along x of one run of samples.
struct Columns {
    count: usize,
    fractions: [Lanes; VECTORS],
    /// Of the lower and upper tap within a row. The border's is past any row's end.
    offsets: [[usize; RUN]; 2],
}

impl Columns {
    fn new(landings: &[Landing], channels: usize) -> Self {
        let mut columns =
            Self { count: landings.len(), fractions: [Lanes::from(0); VECTORS], offsets: [[usize::MAX; RUN]; 2] };
        for (i, landing) in landings.iter().enumerate() {
            bytemuck::cast_slice_mut(&mut columns.fractions)[i] = landing.fraction();
            for (offsets, side) in columns.offsets.iter_mut().zip([0, upper_side(landing)]) {
                offsets[i] = landing.indices[side].map_or(usize::MAX, |x| x * channels);
            }
        }
        columns
    }
}

#[inline(always)]
pub(super) fn fetch<T: Raw>(
    bound: &Bound,
    landings: &PerAxis<Vec<Landing>>,
    scratch: &mut Scratch,
    tile: &mut Tile<u32>,
) {
    let (channels, rows) = (bound.setup.channels, tile.rows());
    let mut results = [Lanes::from(0); VECTORS];
    for (run, columns) in landings.x.chunks(RUN).enumerate() {
        let columns = Columns::new(columns, channels);
        let results = &mut results[..columns.count.div_ceil(LANES)];
        for channel in 0..channels {
            scratch.rows.iter_mut().for_each(|row| row.tag = None);
            scratch.layers.iter_mut().for_each(|row| row.tag = None);
            for (z, out) in tile.slices() {
                for (y, out) in rows.clone().zip(out.chunks_exact_mut(landings.x.len() * channels)) {
                    let row = [&landings.y[y], &landings.z[z]];
                    let slots = scratch.hold_rows::<T>(bound, channel, &columns, row);
                    scratch.filter(bound.setup, slots, &columns.fractions, row, results);
                    let out = &mut out[run * RUN * channels..][..columns.count * channels];
                    store_channel(bytemuck::cast_slice(results), channel, channels, out);
                }
            }
        }
    }
}

impl Scratch {
    /// Loads those of a sample row's four source rows that are not at hand, and gives their slots.
    #[inline(always)]
    fn hold_rows<T: Raw>(
        &mut self,
        bound: &Bound,
        channel: usize,
        columns: &Columns,
        [y, z]: [&Landing; 2],
    ) -> [usize; 4] {
        let (size, texels): (_, &[T]) = (bound.texels.header().size, bytemuck::cast_slice(bound.texels.bytes()));
        let mut slots = [0; 4];
        for (row, slot) in slots.iter_mut().enumerate() {
            let (y_side, z_side) = ((row & 1) * upper_side(y), (row >> 1) * upper_side(z));
            let tag = (y.lower() + y_side as i64, z.lower() + z_side as i64);
            *slot = (tag.1 & 1) as usize * ROW_SLOTS + tag.0.rem_euclid(ROW_SLOTS as i64) as usize;
            if self.rows[*slot].tag.replace(tag) == Some(tag) {
                continue;
            }
            let start = y.indices[y_side].zip(z.indices[z_side]).map(|(y, z)| (z * size.y + y) * size.x);
            let row = start.map_or(&[][..], |start| &texels[start * bound.setup.channels + channel..]);
            for (taps, offsets) in self.rows[*slot].taps.iter_mut().zip(&columns.offsets) {
                for (tap, &offset) in bytemuck::cast_slice_mut::<_, u32>(taps).iter_mut().zip(&offsets[..columns.count])
                {
                    *tap = row.get(offset).map_or(bound.border[channel], |&raw| raw.into());
                }
            }
        }
        slots
    }

    #[inline(always)]
    fn filter(
        &mut self,
        setup: &Setup,
        slots: [usize; 4],
        fractions: &[Lanes; VECTORS],
        [y, z]: [&Landing; 2],
        results: &mut [Lanes],
    ) {
        let rows = slots.map(|slot| &self.rows[slot].taps);
        if setup.sampler.filter == Filter::Point {
            let raw: &[u32] = bytemuck::cast_slice(&rows[0][0]);
            for (result, &raw) in bytemuck::cast_slice_mut::<_, u32>(results).iter_mut().zip(raw) {
                *result = blend::read_point(setup, raw);
            }
            return;
        }
        let (b, c) = (y.fraction(), z.fraction());
        if setup.format != DataType::F32 {
            for i in 0..results.len() {
                (self.run.taps[i], self.run.fractions[i]) = (taps_of(rows, i), [fractions[i], b.into(), c.into()]);
            }
            blend_run(setup, &mut self.run, results.len(), |_| {});
            return results.copy_from_slice(&self.run.results[..results.len()]);
        }
        for row in [0, 2] {
            let (held, tag) = (&mut self.layers[slots[row]], self.rows[slots[row]].tag.map(|tag| (tag, upper_side(y))));
            if std::mem::replace(&mut held.tag, tag) != tag {
                for i in 0..results.len() {
                    held.layers[i] = Layer::shared(each!(tap in 4 => rows[row + (tap >> 1)][tap & 1][i]));
                }
            }
        }
        let layers = [&self.layers[slots[0]].layers, &self.layers[slots[2]].layers];
        blend_shared(setup, rows, layers, fractions, [b, c], &mut self.run, results);
    }
}

type Rows<'a> = [&'a [[Lanes; VECTORS]; 2]; 4];

#[inline(always)]
fn taps_of(rows: Rows, vector: usize) -> [Lanes; 8] {
    each!(tap in 8 => rows[tap >> 1][tap & 1][vector])
}

/// Blends shared layers where it can, and leaves the other vectors to the general path.
#[inline(always)]
fn blend_shared(
    setup: &Setup,
    rows: Rows,
    layers: [&[Option<Layer>; VECTORS]; 2],
    fractions: &[Lanes; VECTORS],
    [b, c]: [i32; 2],
    run: &mut Run,
    results: &mut [Lanes],
) {
    let (mut left_over, mut count) = ([0; VECTORS], 0);
    for (i, result) in results.iter_mut().enumerate() {
        if let (Some(lower), Some(upper)) = (&layers[0][i], &layers[1][i])
            && let weights = Weights::new([fractions[i], b.into(), c.into()])
            && !weights.lose_a_tap(fractions[i], b, c)
        {
            *result = weights.blend([lower, upper]);
            continue;
        }
        let (taps, fractions) = (taps_of(rows, i), [fractions[i], b.into(), c.into()]);
        let missing = each!(row in 4 => taps[2 * row].unordered(taps[2 * row + 1]));
        // Where all is missing there is nothing to blend.
        if (missing[0] | missing[1] | missing[2] | missing[3]).mask_bits() == (1 << LANES) - 1 {
            *result = Lanes::from(blend::SINGLE.nan as i32);
        } else {
            (run.taps[count], run.fractions[count], left_over[count]) = (taps, fractions, i);
            count += 1;
        }
    }
    single::blend_run(setup, run, count, |_| {});
    left_over[..count].iter().zip(&run.results).for_each(|(&i, &blended)| results[i] = blended);
}
