//! 1D and 2D fetches that share their layer and their levels, as the pixels of a view do.
//!
//! A lane is one channel of one sample, so whole texels are loaded and results need no shuffling. The two levels take
//! the place of a volume's two z layers, and a lone level does half the work.

use std::convert::identity;
use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::blend::{blend_flat, blend_srgb};
use super::cubes::zipped_lane;
use super::landing::land;
use super::single::{Partial, blend_levels};
use super::{LANES, Lanes, RUN, Raw, VECTORS, enabled, load_pairs};
use crate::cpu::level::LevelChoice;
use crate::cpu::tiles::{Tile, for_each_tile};
use crate::cpu::{Addressing, Model, blend, prefetch, srgb};
use crate::grid::Lattice;
use crate::texture::{Lookup, Packing, Request, Setup, TextureKind};
use crate::volume::{Axis, DataType};

/// The width and height of the samples that an affine lattice takes at once.
const PATCH: [usize; 2] = [32, RUN / 32];

/// The first run of a task has nothing to overlap with.
const RUNS_IN_TASK: usize = 32;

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
    is_scattered: bool,
    is_turned: bool,
    is_blended: bool,
    border: [T; C],
    /// All ones in the lanes that are decoded from sRGB, and for each code its value, with the bits it loses above bit 16.
    srgb: Option<([i32; LANES], [i32; 256])>,
}

/// Where a run's samples lie in the levels.
#[derive(Clone, Copy, Zeroable)]
struct Landed {
    count: usize,
    /// By level, then axis.
    fractions: [[[Lanes; 2]; 2]; VECTORS],
    /// By level, then tap.
    offsets: [[[Lanes; VECTORS]; 4]; 2],
    /// By level: whether any tap is the border.
    has_border: [bool; 2],
    /// By level: whether each right tap is the left one or the texel after it, and there is such a texel.
    is_paired: [bool; 2],
}

#[derive(Clone, Copy, Zeroable)]
struct Scratch<T, const C: usize> {
    coordinates: Coordinates,
    /// The run that is blended and the next, in turns.
    landed: [Landed; 2],
    taps: [[[T; C]; RUN]; 8],
    partials: [Partial; VECTORS],
    results: [[Lanes; C]; VECTORS],
}

type Coordinates = [[Lanes; VECTORS]; 2];

/// Returns false, having written nothing, if the fetch needs the scalar path.
pub(in crate::cpu::simd) fn try_fetch(model: &Model, like: &Request, lattice: &Lattice, out: &mut [u32]) -> bool {
    let (descriptor, setup) = (&model.descriptor, &model.descriptor.setup);
    let is_blended = model.is_blended(like.lookup);
    if descriptor.kind.coordinates() == 3
        || matches!(like.lookup, Lookup::Gather(_) | Lookup::Index(_))
        || descriptor.size.x * descriptor.size.y > i32::MAX as usize
        || descriptor.size.x.max(descriptor.size.y) >= 1 << 17
        || (is_blended && matches!(setup.format, DataType::U32 | DataType::I32))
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
        is_scattered: matches!(lattice, Lattice::Points(_)),
        is_turned: matches!(lattice, Lattice::Affine(_)),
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
            job.patches(lattice, scratch, tile)
        });
    }
    let tasks = out.par_chunks_mut(RUNS_IN_TASK * RUN * C).enumerate();
    tasks.for_each_init(bytemuck::zeroed_box, |scratch, (task, out)| {
        let (size, first, total) = (lattice.size(), task * RUNS_IN_TASK * RUN, out.len() / C);
        job.runs(
            total.div_ceil(RUN),
            scratch,
            &|run, coordinates| {
                let (count, mut done) = (RUN.min(total - run * RUN), 0);
                while done < count {
                    let start = size.texel_at(first + run * RUN + done);
                    let end = count.min(done + size.x - start.x);
                    job.fill_row(lattice, start.to_array(), done..end, coordinates);
                    done = end;
                }
                count
            },
            &mut |run, results| out[run * RUN * C..][..results.len()].copy_from_slice(results),
        );
    });
}

impl<T: Raw, const C: usize> Job<'_, T, C> {
    const LOADS_PAIRS: bool = size_of::<T>() == 4 && C == 1;

    #[inline(always)]
    fn fill_row(&self, lattice: &Lattice, start: [usize; 3], places: Range<usize>, coordinates: &mut Coordinates) {
        enabled(
            #[inline(always)]
            || {
                for axis in 0..1 + usize::from(self.has_y) {
                    let run = &mut bytemuck::cast_slice_mut(&mut coordinates[axis])[places.clone()];
                    match (lattice, axis) {
                        (Lattice::Separable(axes), 0) => run.copy_from_slice(&axes.x[start[0]..][..places.len()]),
                        (Lattice::Separable(axes), _) => run.fill(axes.y[start[1]]),
                        _ => lattice.fill_row(Axis::ALL[axis], start, run),
                    }
                }
            },
        )
    }

    /// A turned row crosses a new row of texels every few samples, and a patch stays among a few.
    fn patches(&self, lattice: &Lattice, scratch: &mut Scratch<T, C>, tile: &mut Tile<u32>) {
        let ([wide, high], width, rows) = (PATCH, lattice.size().x, tile.rows());
        let bands = rows.len().div_ceil(high);
        // The last patch overlaps the one before, so that all are whole.
        let corner = |run: usize| ((run / bands * wide).min(width - wide), run % bands * high);
        for (z, out) in tile.slices() {
            self.runs(
                width.div_ceil(wide) * bands,
                scratch,
                &|run, coordinates| {
                    let (x, y) = corner(run);
                    let count = high.min(rows.len() - y);
                    for row in 0..count {
                        self.fill_row(lattice, [x, rows.start + y + row, z], row * wide..(row + 1) * wide, coordinates);
                    }
                    count * wide
                },
                &mut |run, results| {
                    let (x, y) = corner(run);
                    for (row, results) in results.chunks_exact(wide * C).enumerate() {
                        out[((y + row) * width + x) * C..][..PATCH[0] * C].copy_from_slice(results);
                    }
                },
            );
        }
    }

    /// `fill` gives a run's coordinates and their number. Each run is landed before the one in hand is blended, which
    /// leaves the memory idle, so that its texels can be on their way meanwhile.
    fn runs(
        &self,
        count: usize,
        scratch: &mut Scratch<T, C>,
        fill: &dyn Fn(usize, &mut Coordinates) -> usize,
        take: &mut dyn FnMut(usize, &[u32]),
    ) {
        for run in 0..=count {
            let next = &mut scratch.landed[run % 2];
            next.count = if run < count { fill(run, &mut scratch.coordinates) } else { 0 };
            enabled(
                #[inline(always)]
                || self.land(&scratch.coordinates, next),
            );
            if let Some(run) = run.checked_sub(1) {
                take(run, self.finish(run % 2, scratch));
            }
        }
    }

    #[inline(always)]
    fn land(&self, coordinates: &Coordinates, landed: &mut Landed) {
        for (number, level) in self.levels.iter().enumerate().take(2) {
            let (mut outside, mut apart) = (Lanes::from(0), Lanes::from(0));
            for i in 0..landed.count.div_ceil(LANES).min(VECTORS) {
                let x = land(&level.addressing[0], coordinates[0][i]);
                let y = land(&level.addressing[1], coordinates[1][i]);
                landed.fractions[i][number] = [x[2], y[2]];
                let rows = each!(side in 2 => y[side] * level.addressing[0].length as i32);
                if Self::LOADS_PAIRS {
                    let (step, last) = (x[1] - x[0], rows[0].max(rows[1]) + x[0]);
                    apart = apart | step | (Lanes::from(1) - step) | last.above(level.texels.len() as i32 - 2);
                }
                for tap in 0..4 {
                    // A border tap gets the greatest offset, which is past the end.
                    let offsets = (rows[tap >> 1] + x[tap & 1]) | (y[tap >> 1] | x[tap & 1]) >> 31;
                    outside = outside | offsets | offsets.above(level.texels.len() as i32 - 1);
                    landed.offsets[number][tap][i] = offsets;
                }
            }
            landed.has_border[number] = outside.mask_bits() != 0;
            landed.is_paired[number] = (outside | apart).mask_bits() == 0;
        }
    }

    /// Loads and blends the run that has landed in this turn's place.
    #[inline(always)]
    fn finish<'s>(&self, turn: usize, scratch: &'s mut Scratch<T, C>) -> &'s [u32] {
        let count = scratch.landed[turn].count;
        enabled(
            #[inline(always)]
            || self.load(&scratch.landed[turn], &mut scratch.taps),
        );
        match self.levels.len() {
            _ if !self.is_blended => enabled(
                #[inline(always)]
                || {
                    let out: &mut [u32] = bytemuck::cast_slice_mut(&mut scratch.results);
                    let pairs = out[..count * C].iter_mut().zip(scratch.taps[0].as_flattened());
                    pairs.for_each(|(out, &raw)| *out = blend::read_point(self.setup, raw.into()));
                },
            ),
            1 => enabled(
                #[inline(always)]
                || self.blend::<1>(turn, scratch),
            ),
            _ => enabled(
                #[inline(always)]
                || self.blend::<2>(turn, scratch),
            ),
        }
        &bytemuck::cast_slice(&scratch.results)[..count * C]
    }

    #[inline(always)]
    fn load(&self, landed: &Landed, taps: &mut [[[T; C]; RUN]; 8]) {
        let vectors = landed.count.div_ceil(LANES).min(VECTORS);
        for (number, level) in self.levels.iter().enumerate().take(2) {
            if Self::LOADS_PAIRS && self.is_blended && landed.is_paired[number] {
                load_rows(
                    bytemuck::cast_slice(level.texels),
                    &landed.offsets[number],
                    vectors,
                    &mut taps[4 * number..][..4],
                );
                continue;
            }
            for tap in 0..if self.is_blended { 4 } else { 1 } {
                let offsets: &[[u32; LANES]] = bytemuck::cast_slice(&landed.offsets[number][tap][..vectors]);
                let pairs = taps[4 * number + tap].as_chunks_mut::<LANES>().0.iter_mut().zip(offsets);
                if landed.has_border[number] {
                    for (texel, &offset) in pairs.flat_map(|(texels, offsets)| texels.iter_mut().zip(offsets)) {
                        *texel = *level.texels.get(offset as usize).unwrap_or(&self.border);
                    }
                    continue;
                }
                for (texels, offsets) in pairs {
                    for lane in 0..LANES {
                        // SAFETY: no offset is negative or past the last texel, as `land` has checked. A volatile read
                        // keeps the compiler from the gather instruction, which is slower.
                        texels[lane] = unsafe {
                            *level.texels.get_unchecked(std::ptr::from_ref(&offsets[lane]).read_volatile() as usize)
                        };
                    }
                }
            }
        }
    }

    /// Asks for the cache lines of one vector of samples. Close neighbours share theirs.
    #[inline(always)]
    fn prefetch<const LEVELS: usize>(&self, landed: &Landed, i: usize) {
        for (level, offsets) in self.levels.iter().zip(&landed.offsets).take(LEVELS) {
            let [upper, lower]: [&[i32; LANES]; 2] = [0, 3].map(|tap| bytemuck::cast_ref(&offsets[tap][i]));
            let is_sparse = |lane: usize| upper[lane].abs_diff(upper[lane + 1]) as usize * size_of::<[T; C]>() > 32;
            let ask = |lane: usize| [upper, lower].iter().for_each(|row| prefetch(level.texels, row[lane] as isize));
            if self.is_scattered || (!self.is_turned && is_sparse(0)) {
                (0..LANES).for_each(ask);
            } else {
                (0..LANES).step_by(4).for_each(ask);
            }
        }
    }

    #[inline(always)]
    fn blend<const LEVELS: usize>(&self, turn: usize, scratch: &mut Scratch<T, C>) {
        let (landed, next) = (&scratch.landed[turn], &scratch.landed[1 - turn]);
        let share = Lanes::from(if LEVELS == 1 { 0 } else { self.share });
        let results = &mut scratch.results.as_flattened_mut()[..landed.count.div_ceil(LANES) * C];
        for (batch, results) in results.chunks_mut(VECTORS).enumerate() {
            let first = batch * VECTORS;
            // A lone level stands in for the second too, where it has no weight. Only an argument takes an attribute.
            let taps = identity(
                #[inline(always)]
                |i: usize| each!(tap in 8 => widen(&scratch.taps[tap % (4 * LEVELS)].as_flattened()[(first + i) % (C * VECTORS) * LANES..])),
            );
            let fractions = identity(
                #[inline(always)]
                |i: usize| {
                    let (vector, mut samples) = (&landed.fractions[(first + i) / C % VECTORS], [0; LANES]);
                    for lane in 0..LANES {
                        samples[lane] = (lane / C) as u32;
                    }
                    let samples = bytemuck::must_cast::<_, Lanes>(samples) + (i % C * LANES / C) as i32;
                    let all = [vector[0], vector[LEVELS - 1]];
                    let [a, b, c, d] =
                        each!(n in 4 => if C == 1 { all[n / 2][n % 2] } else { all[n / 2][n % 2].pick(samples) });
                    [[a, b], [c, d]]
                },
            );
            let meanwhile = identity(
                #[inline(always)]
                |i: usize| {
                    if i.is_multiple_of(C) {
                        self.prefetch::<LEVELS>(next, (first + i) / C % VECTORS)
                    }
                },
            );
            if size_of::<T>() == 4 {
                let partials = &mut scratch.partials[..results.len()];
                blend_levels::<LEVELS>(self.setup, (taps, fractions, share), partials, results, meanwhile);
            } else if let Some((lanes, table)) = self.srgb.as_ref().filter(|_| size_of::<T>() == 1) {
                for (i, result) in results.iter_mut().enumerate() {
                    meanwhile(i);
                    *result = blend_srgb::<LEVELS>(taps(i), fractions(i), share, bytemuck::must_cast(*lanes), table);
                }
            } else {
                for (i, result) in results.iter_mut().enumerate() {
                    meanwhile(i);
                    *result = blend_flat::<T, LEVELS>(self.setup, taps(i), fractions(i), share);
                }
            }
        }
    }
}

/// Loads each row's two taps at once. `land` has found the run paired.
#[inline(always)]
fn load_rows<T: Raw, const C: usize>(
    texels: &[u32],
    offsets: &[[Lanes; VECTORS]; 4],
    vectors: usize,
    taps: &mut [[[T; C]; RUN]],
) {
    for i in 0..vectors {
        let is_twice = offsets[1][i].equals(offsets[0][i]);
        for row in [0, 2] {
            let starts: &[u32; LANES] = bytemuck::cast_ref(&offsets[row][i]);
            let halves = each!(half in 2 => {
                let mut lefts = [0; LANES / 2];
                for pair in 0..LANES / 2 {
                    lefts[pair] = starts[zipped_lane(half, pair)] as usize;
                }
                // SAFETY: in a paired run, no left tap is the border or the last texel.
                unsafe { load_pairs(texels.as_ptr(), lefts) }
            });
            let [left, right] = halves[0].unzip(halves[1]);
            for (tap, lanes) in [(row, left), (row + 1, is_twice.choose(left, right))] {
                bytemuck::cast_slice_mut(&mut taps[tap])[i * LANES..][..LANES].copy_from_slice(&bytemuck::must_cast::<
                    _,
                    [u32; LANES],
                >(
                    lanes
                ));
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
