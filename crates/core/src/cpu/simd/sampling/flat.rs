//! 1D and 2D fetches that share their layer and their levels, as the pixels of a view do.
//!
//! A lane is one channel of one sample, so whole texels are loaded and results need no shuffling. The two levels take
//! the place of a volume's two z layers, and a lone level does half the work.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::blend::{blend_flat, layer_weights};
use super::landing::land;
use super::{LANES, Lanes, RUN, Raw, VECTORS, enabled};
use crate::cpu::level::LevelChoice;
use crate::cpu::tiles::{Tile, for_each_tile};
use crate::cpu::{Addressing, Model, blend, srgb};
use crate::grid::Lattice;
use crate::texture::{Lookup, Packing, ReadMode, Request, Setup, TextureKind};
use crate::volume::Axis;

/// The width and height of the samples that an affine lattice takes at once.
const PATCH: [usize; 2] = [32, RUN / 32];

struct Level<'a, T, const C: usize> {
    /// Those of the layer.
    texels: &'a [[T; C]],
    addressing: [Addressing; 2],
}

struct Job<'a, T, const C: usize> {
    setup: &'a Setup,
    levels: Vec<Level<'a, T, C>>,
    /// The coarser level's.
    share: i32,
    has_y: bool,
    is_blended: bool,
    border: [T; C],
    /// All ones in the lanes that are decoded from sRGB, and for each code its value, with the bits it loses above bit 16.
    srgb: Option<([i32; LANES], [i32; 256])>,
}

#[derive(Clone, Copy, Zeroable)]
struct Scratch<T, const C: usize> {
    coordinates: [[Lanes; VECTORS]; 2],
    /// By level, then axis.
    fractions: [[[Lanes; 2]; 2]; VECTORS],
    offsets: [[Lanes; VECTORS]; 4],
    taps: [[[T; C]; RUN]; 8],
    results: [[Lanes; C]; VECTORS],
}

/// Returns false, having written nothing, if the fetch needs the scalar path.
pub(in crate::cpu::simd) fn try_fetch(model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) -> bool {
    let (descriptor, setup) = (&model.descriptor, &model.descriptor.setup);
    let is_blended = model.is_blended(like.lookup);
    if descriptor.kind.coordinates() == 3
        || matches!(like.lookup, Lookup::Gather(_) | Lookup::Index(_))
        || descriptor.size.x * descriptor.size.y > i32::MAX as usize
        || descriptor.size.x.max(descriptor.size.y) >= 1 << 17
        || (is_blended && setup.sampler.read == ReadMode::Element && !setup.format.is_float())
        || (!is_blended && descriptor.packing == Some(Packing::Rgb10a2))
    {
        return false;
    }
    let fetch = match (setup.format.bytes(), setup.channels) {
        (1, 1) => fetch::<u8, 1>,
        (1, 2) => fetch::<u8, 2>,
        (1, _) => fetch::<u8, 4>,
        (2, 1) => fetch::<u16, 1>,
        (2, 2) => fetch::<u16, 2>,
        (2, _) => fetch::<u16, 4>,
        (_, 1) => fetch::<u32, 1>,
        (_, 2) => fetch::<u32, 2>,
        _ => fetch::<u32, 4>,
    };
    fetch(model, like, lattice, out);
    true
}

fn fetch<T: Raw + Sync, const C: usize>(model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) {
    let descriptor = &model.descriptor;
    let (shares, curved) = (LevelChoice::new(descriptor, like).shares(), descriptor.srgb_channels());
    let level = |&(level, _): &(usize, i32)| {
        let (volume, addressing) = (&model.texels[level], Addressing::of_level(descriptor, level, like.lookup));
        let layer = volume.header().slice_bytes();
        let texels = bytemuck::cast_slice(&volume.bytes()[model.layer(like) * layer..][..layer]);
        Level { texels, addressing: [addressing.x, addressing.y] }
    };
    let decoded = |code: usize| srgb::decode(code as u8);
    let job: Job<T, C> = Job {
        setup: &descriptor.setup,
        levels: shares.iter().filter(|(_, share)| *share > 0).map(level).collect(),
        share: shares[1].1,
        has_y: matches!(descriptor.kind, TextureKind::TwoD | TextureKind::TwoDLayered),
        // A lone byte comes through the filter unchanged, so the other channels of sRGB can go that way too.
        is_blended: model.is_blended(like.lookup) || curved > 0,
        border: std::array::from_fn(|i| bytemuck::pod_read_unaligned(&model.border[i].to_le_bytes()[..size_of::<T>()])),
        srgb: (curved > 0).then(|| {
            let lanes = std::array::from_fn(|lane| -i32::from(lane % C < curved));
            (lanes, std::array::from_fn(|code| decoded(code).0 | decoded(code).1 << 16))
        }),
    };
    if let Lattice::Affine(map) = lattice
        && map.block.x.len() >= PATCH[0]
    {
        return for_each_tile(out, lattice.size(), 4 * PATCH[1], bytemuck::zeroed_box, |scratch, tile| {
            enabled(
                #[inline(always)]
                || job.patches(lattice, scratch, tile),
            );
        });
    }
    let runs = out.par_chunks_mut(RUN * C).with_min_len(16).enumerate();
    runs.for_each_init(bytemuck::zeroed_box, |scratch, (run, out)| {
        enabled(
            #[inline(always)]
            || {
                let (size, count, mut done) = (lattice.size(), out.len() / C, 0);
                while done < count {
                    let start = size.texel_at(run * RUN + done);
                    let end = count.min(done + size.x - start.x);
                    job.fill_row(lattice, start.to_array(), done..end, scratch);
                    done = end;
                }
                out.copy_from_slice(job.run(count, scratch));
            },
        );
    });
}

impl<T: Raw, const C: usize> Job<'_, T, C> {
    #[inline(always)]
    fn fill_row(&self, lattice: &Lattice, start: [usize; 3], places: Range<usize>, scratch: &mut Scratch<T, C>) {
        for axis in 0..1 + usize::from(self.has_y) {
            let run = &mut bytemuck::cast_slice_mut(&mut scratch.coordinates[axis])[places.clone()];
            match (lattice, axis) {
                (Lattice::Separable(axes), 0) => run.copy_from_slice(&axes.x[start[0]..][..places.len()]),
                (Lattice::Separable(axes), _) => run.fill(axes.y[start[1]]),
                _ => lattice.fill_row(Axis::ALL[axis], start, run),
            }
        }
    }

    /// A turned row crosses a new row of texels every few samples, and a patch stays among a few.
    #[inline(always)]
    fn patches(&self, lattice: &Lattice, scratch: &mut Scratch<T, C>, tile: &mut Tile<u32>) {
        let ([wide, high], width, top) = (PATCH, lattice.size().x, tile.rows().start);
        for (z, out) in tile.slices() {
            // The last patch overlaps the one before, so that all are whole.
            for x in (0..width).step_by(wide).map(|x| x.min(width - wide)) {
                for (band, out) in out.chunks_mut(high * width * C).enumerate() {
                    let rows = out.len() / (width * C);
                    for row in 0..rows {
                        self.fill_row(lattice, [x, top + band * high + row, z], row * wide..(row + 1) * wide, scratch);
                    }
                    let results = self.run(rows * wide, scratch).chunks_exact(wide * C);
                    for (out, results) in out.chunks_exact_mut(width * C).zip(results) {
                        out[x * C..][..wide * C].copy_from_slice(results);
                    }
                }
            }
        }
    }

    /// Fetches at the first `count` coordinates.
    #[inline(always)]
    fn run<'s>(&self, count: usize, scratch: &'s mut Scratch<T, C>) -> &'s [u32] {
        enabled(
            #[inline(always)]
            || {
                let vectors = count.div_ceil(LANES).min(VECTORS);
                for (number, level) in self.levels.iter().enumerate().take(2) {
                    self.load(number, level, vectors, scratch);
                }
                match self.levels.len() {
                    _ if !self.is_blended => {
                        let out: &mut [u32] = bytemuck::cast_slice_mut(&mut scratch.results);
                        let pairs = out[..count * C].iter_mut().zip(scratch.taps[0].as_flattened());
                        pairs.for_each(|(out, &raw)| *out = blend::read_point(self.setup, raw.into()));
                    }
                    1 => enabled(
                        #[inline(always)]
                        || self.blend::<1>(vectors, scratch),
                    ),
                    _ => enabled(
                        #[inline(always)]
                        || self.blend::<2>(vectors, scratch),
                    ),
                }
            },
        );
        &bytemuck::cast_slice(&scratch.results)[..count * C]
    }

    #[inline(always)]
    fn load(&self, number: usize, level: &Level<T, C>, vectors: usize, scratch: &mut Scratch<T, C>) {
        let mut outside = Lanes::from(0);
        for i in 0..vectors {
            let x = land(&level.addressing[0], scratch.coordinates[0][i]);
            let y = land(&level.addressing[1], scratch.coordinates[1][i]);
            scratch.fractions[i][number] = [x[2], y[2]];
            let rows = each!(side in 2 => y[side] * level.addressing[0].length as i32);
            for tap in 0..4 {
                // A border tap gets the greatest offset, which is past the end.
                let offsets = (rows[tap >> 1] + x[tap & 1]) | (y[tap >> 1] | x[tap & 1]) >> 31;
                outside = outside | offsets | offsets.above(level.texels.len() as i32 - 1);
                scratch.offsets[tap][i] = offsets;
            }
        }
        for tap in 0..if self.is_blended { 4 } else { 1 } {
            let offsets: &[[u32; LANES]] = bytemuck::cast_slice(&scratch.offsets[tap][..vectors]);
            let pairs = scratch.taps[4 * number + tap].as_chunks_mut::<LANES>().0.iter_mut().zip(offsets);
            if outside.mask_bits() == 0 {
                for (texels, offsets) in pairs {
                    for lane in 0..LANES {
                        // SAFETY: no offset is negative or past the last texel, as was just checked. A volatile read
                        // keeps the compiler from the gather instruction, which is slower.
                        texels[lane] = unsafe {
                            *level.texels.get_unchecked(std::ptr::from_ref(&offsets[lane]).read_volatile() as usize)
                        };
                    }
                }
            } else {
                for (texel, &offset) in pairs.flat_map(|(texels, offsets)| texels.iter_mut().zip(offsets)) {
                    *texel = *level.texels.get(offset as usize).unwrap_or(&self.border);
                }
            }
        }
    }

    #[inline(always)]
    fn blend<const LEVELS: usize>(&self, vectors: usize, scratch: &mut Scratch<T, C>) {
        let share = Lanes::from(if LEVELS == 1 { 0 } else { self.share });
        for i in 0..vectors.min(VECTORS) {
            for part in 0..C {
                let mut samples = [0; LANES];
                for lane in 0..LANES {
                    samples[lane] = ((part * LANES + lane) / C) as u32;
                }
                let (samples, first) = (bytemuck::must_cast(samples), (i * C + part) * LANES);
                // A lone level stands in for the second too, where it has no weight.
                let taps = each!(tap in 8 => widen(&scratch.taps[tap % (4 * LEVELS)].as_flattened()[first..]));
                let [a, b, next_a, next_b] = each!(k in 4 => {
                    let fractions = scratch.fractions[i][k / 2 % LEVELS][k % 2];
                    if C == 1 { fractions } else { fractions.pick(samples) }
                });
                let fractions = [[a, b], [next_a, next_b]];
                let mut result = blend_flat::<T, LEVELS>(self.setup, taps, fractions, share);
                if let Some((lanes, table)) = self.srgb.as_ref().filter(|_| size_of::<T>() == 1) {
                    let taps = each!(tap in 8 => if tap < 4 * LEVELS { taps[tap].look_up(table) } else { taps[tap] });
                    let curved = blend_srgb::<LEVELS>(taps, fractions, share);
                    result = bytemuck::must_cast::<_, Lanes>(*lanes).choose(curved, result);
                }
                scratch.results[i][part] = result;
            }
        }
    }
}

#[inline(always)]
fn widen<T: Raw>(values: &[T]) -> Lanes {
    let (values, mut lanes) = (&values[..LANES], [0; LANES]);
    for lane in 0..LANES {
        lanes[lane] = values[lane].into();
    }
    bytemuck::must_cast(lanes)
}

/// It equals `cpu::srgb::blend`. The taps are entries of [`Job::srgb`].
#[inline(always)]
fn blend_srgb<const LEVELS: usize>(taps: [Lanes; 8], fractions: [[Lanes; 2]; 2], share: Lanes) -> Lanes {
    let (mut sums, mut most_lost) = ([Lanes::from(0); 2], Lanes::from(0));
    for level in 0..LEVELS {
        let weights = layer_weights(fractions[level][0], fractions[level][1], [Lanes::from(256) - share, share][level]);
        let counted = each!(i in 4 => taps[4 * level + i].if_positive(weights[i]));
        let lost = counted[0].max(counted[1]).max(counted[2].max(counted[3])) >> 16;
        for i in 0..4 {
            sums[level] = sums[level] + (counted[i] & Lanes::from(-1) << lost).dot_halves(weights[i]);
        }
        most_lost = most_lost.max(lost);
    }
    let kept = most_lost.above(3).choose(!15, !0);
    let total = (sums[0] & kept) + (sums[1] & kept);
    // The total fits an f32, so rounding its mantissa to 11 bits is an addition and a mask.
    ((total.to_float() + (1 << 12)) & !0x1FFF).float_mul(1.0 / (1 << 22) as f32)
}
