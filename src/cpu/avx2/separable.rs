//! Samples on a lattice whose axes are independent: each axis is addressed once, and rows of taps are reused.

use super::blend::{blend_run, each};
use super::lanes::Lanes;
use super::prepared::{PreparedLayer, PreparedWeights};
use super::{RUN, Raw, VECTORS, store_channel};
use crate::cpu::tiles::Tile;
use crate::cpu::{Landing, Model, blend};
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
    layers: [Option<PreparedLayer>; VECTORS],
}

pub(super) struct Scratch {
    rows: Vec<TapRow>,
    layers: Vec<LayerRow>,
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            rows: vec![TapRow { tag: None, taps: [[Lanes::from(0); VECTORS]; 2] }; 2 * ROW_SLOTS],
            layers: vec![LayerRow { tag: None, layers: [None; VECTORS] }; 2 * ROW_SLOTS],
        }
    }
}

/// Which of the two taps serves as the upper one: the lower, when the upper is not live.
fn upper_side(landing: &Landing) -> usize {
    usize::from(landing.fraction() != 0)
}

#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn fetch<T: Raw>(
    model: &Model,
    landings: &PerAxis<Vec<Landing>>,
    scratch: &mut Scratch,
    tile: &mut Tile<u32>,
) {
    let (size, channels) = (model.texels.header().size, model.setup.channels);
    let texels: &[T] = bytemuck::cast_slice(model.texels.bytes());
    let mut results = [Lanes::from(0); VECTORS];
    for (run, columns) in landings.x.chunks(RUN).enumerate() {
        let mut fractions = [Lanes::from(0); VECTORS];
        let mut offsets = [[usize::MAX; RUN]; 2];
        for (i, column) in columns.iter().enumerate() {
            bytemuck::cast_slice_mut(&mut fractions)[i] = column.fraction();
            for (offsets, side) in offsets.iter_mut().zip([0, upper_side(column)]) {
                offsets[i] = column.indices[side].map_or(usize::MAX, |x| x * channels);
            }
        }
        for channel in 0..channels {
            scratch.rows.iter_mut().for_each(|row| row.tag = None);
            scratch.layers.iter_mut().for_each(|row| row.tag = None);
            tile.for_each_row(|y, z, out| {
                let (y, z) = (&landings.y[y], &landings.z[z]);
                let slots = [0, 1, 2, 3].map(|row| {
                    let (y_side, z_side) = ((row & 1) * upper_side(y), (row >> 1) * upper_side(z));
                    let tag = (y.lower() + y_side as i64, z.lower() + z_side as i64);
                    let slot = (tag.1 & 1) as usize * ROW_SLOTS + tag.0.rem_euclid(ROW_SLOTS as i64) as usize;
                    if scratch.rows[slot].tag.replace(tag) != Some(tag) {
                        let start = y.indices[y_side].zip(z.indices[z_side]).map(|(y, z)| (z * size.y + y) * size.x);
                        let row = start.map_or(&[][..], |start| &texels[start * channels + channel..]);
                        for (taps, offsets) in scratch.rows[slot].taps.iter_mut().zip(&offsets) {
                            for (tap, &offset) in
                                bytemuck::cast_slice_mut::<_, u32>(taps).iter_mut().zip(&offsets[..columns.len()])
                            {
                                *tap = row.get(offset).map_or(model.border[channel], |&raw| raw.into());
                            }
                        }
                    }
                    slot
                });
                let rows = slots.map(|slot| &scratch.rows[slot].taps);
                let results = &mut results[..columns.len().div_ceil(8)];
                if model.setup.sampler.filter == Filter::Point {
                    let raw: &[u32] = bytemuck::cast_slice(&rows[0][0]);
                    for (result, &raw) in bytemuck::cast_slice_mut::<_, u32>(results).iter_mut().zip(raw) {
                        *result = blend::read_point(model.setup, raw);
                    }
                } else {
                    let (b, c) = (y.fraction(), z.fraction());
                    let sample =
                        |i: usize| (each!(tap in 8 => rows[tap >> 1][tap & 1][i]), [fractions[i], b.into(), c.into()]);
                    if model.setup.format == DataType::F32 {
                        for row in [0, 2] {
                            let (held, tag) = (
                                &mut scratch.layers[slots[row]],
                                scratch.rows[slots[row]].tag.map(|tag| (tag, upper_side(y))),
                            );
                            if std::mem::replace(&mut held.tag, tag) != tag {
                                for i in 0..results.len() {
                                    held.layers[i] =
                                        PreparedLayer::new(each!(tap in 4 => rows[row + (tap >> 1)][tap & 1][i]));
                                }
                            }
                        }
                        let layers = [&scratch.layers[slots[0]].layers, &scratch.layers[slots[2]].layers];
                        blend_prepared(model.setup, layers, &fractions, [b, c], results, sample);
                    } else {
                        blend_run(model.setup, results, sample);
                    }
                }
                store_channel(
                    bytemuck::cast_slice(results),
                    channel,
                    channels,
                    &mut out[run * RUN * channels..][..columns.len() * channels],
                );
            });
        }
    }
}

/// Blends prepared layers where it can, and leaves the other vectors to the general path.
#[inline(always)]
fn blend_prepared(
    setup: &Setup,
    layers: [&[Option<PreparedLayer>; VECTORS]; 2],
    fractions: &[Lanes; VECTORS],
    [b, c]: [i32; 2],
    results: &mut [Lanes],
    sample: impl Fn(usize) -> ([Lanes; 8], [Lanes; 3]),
) {
    let (mut left_over, mut count) = ([0; VECTORS], 0);
    for (i, result) in results.iter_mut().enumerate() {
        if let (Some(lower), Some(upper)) = (&layers[0][i], &layers[1][i])
            && let Some(weights) = PreparedWeights::new(fractions[i], b, c)
        {
            *result = weights.blend([lower, upper]);
        } else {
            left_over[count] = i;
            count += 1;
        }
    }
    if count > 0 {
        let mut blended = [Lanes::from(0); VECTORS];
        blend_run(
            setup,
            &mut blended[..count],
            #[inline(always)]
            |i| sample(left_over[i]),
        );
        left_over[..count].iter().zip(blended).for_each(|(&i, blended)| results[i] = blended);
    }
}
