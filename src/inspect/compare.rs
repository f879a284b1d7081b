//! Two volumes, value by value: how far apart they are, and their sum and difference.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::named::named_enum;
use crate::setting::{FRAME, LIKE_A, PERMUTE_B, RESIZE_B, SELECT};
use crate::volume::{Buffer, DataType, Header, Source, TexelIndex, Volume, slabs};
use crate::{Error, Result};

const VALUES_AT_ONCE: usize = 4096;

/// How the physical values of two volumes differ at equal indices. Each channel of a texel is one sample.
///
/// NaN equals NaN, and an infinity equals itself. Against anything else, their error is infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// How many samples each volume has.
    pub samples: u64,
    /// How many differ at all.
    pub differing: u64,
    /// How many of those have an infinite error.
    pub unmatched: u64,
    /// The largest `|A - B|`.
    pub largest: f64,
    /// The root mean square of `A - B`, over the samples where it is finite.
    pub rms: f64,
    /// The first sample with the largest error, unless none differs.
    pub worst: Option<WorstSample>,
}

/// Where two volumes differ most.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorstSample {
    /// The texel.
    pub index: TexelIndex,
    /// Its channel.
    pub channel: usize,
    /// Its frame.
    pub frame: usize,
    /// A's physical value.
    pub a: f64,
    /// B's physical value.
    pub b: f64,
    /// What f64 rounds off each, if it is a 64-bit integer.
    pub(crate) remainders: [f64; 2],
}

impl Comparison {
    /// Compares every frame, or only `frame` of whichever has several. It streams, so the size does not matter.
    pub fn of(a: &Dataset, b: &Dataset, frame: Option<usize>) -> Result<Self> {
        let pair = Pair::new(a, b, frame)?;
        let Header { size, channels, frames, .. } = pair.header;
        let (mut errors, slice_values) = (Errors::default(), size.x * size.y * channels);
        for frame in 0..frames {
            pair.for_each_slab(frame, 0..size.z, |slab, bytes| {
                let first = (frame * size.z + slab.start) * slice_values;
                let parts = (0..(slab.len() * slice_values).div_ceil(VALUES_AT_ONCE)).into_par_iter();
                let parts: Vec<Errors> =
                    parts.map(|part| Errors::of(&pair.decode(bytes, part), first + part * VALUES_AT_ONCE)).collect();
                // Merging in order gives the same result on any number of cores.
                errors = parts.into_iter().fold(errors, Errors::merge);
            })?;
        }
        pair.finish()?;
        let worst = errors.worst.map(|(place, [a, b])| {
            let (texel, slice) = (place / channels, place / slice_values);
            WorstSample {
                index: TexelIndex::new(texel % size.x, texel / size.x % size.y, slice % size.z),
                channel: place % channels,
                frame: frame.unwrap_or(0) + slice / size.z,
                a: a.rounded,
                b: b.rounded,
                remainders: [a.remainder, b.remainder],
            }
        });
        let Errors { samples, differing, unmatched, largest, finite, scale, squares, .. } = errors;
        Ok(Self { samples, differing, unmatched, largest, rms: scale * (squares / finite.max(1) as f64).sqrt(), worst })
    }

    /// The same for two volumes in memory.
    pub fn of_volumes(a: &Volume, b: &Volume) -> Result<Self> {
        Self::of(&a.clone().into(), &b.clone().into(), None)
    }

    /// Whether no error is above `tolerance`.
    pub fn is_within(&self, tolerance: f64) -> bool {
        self.largest <= tolerance
    }
}

named_enum! {
    /// Arithmetic on the physical values of two volumes. The result has A's geometry. It is f32 where both are f32,
    /// f16 or unscaled integers of up to 16 bits, and otherwise f64.
    #[non_exhaustive]
    Combination, "a combination" {
        /// A + B.
        Sum = "sum",
        /// A - B.
        Difference = "difference",
    }
}

impl Combination {
    /// A dataset that is computed as it is read, for [`crate::Export`]. `frame` is as in [`Comparison::of`].
    pub fn of(self, a: &Dataset, b: &Dataset, frame: Option<usize>) -> Result<Dataset> {
        Ok(Dataset::from_source(Arc::new(Combined { pair: Pair::new(a, b, frame)?, combination: self })))
    }

    /// The same for two volumes in memory.
    pub fn of_volumes(self, a: &Volume, b: &Volume) -> Result<Volume> {
        self.of(&a.clone().into(), &b.clone().into(), None)?.read_frame(0)
    }
}

struct Combined {
    pair: Pair,
    combination: Combination,
}

impl Source for Combined {
    fn header(&self) -> &Header {
        &self.pair.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let (header, sign) = (self.header(), if self.combination == Combination::Sum { 1.0 } else { -1.0 });
        self.pair.for_each_slab(frame, slices.clone(), |slab, bytes| {
            let out =
                &mut out[(slab.start - slices.start) * header.slice_bytes()..][..slab.len() * header.slice_bytes()];
            out.par_chunks_mut(VALUES_AT_ONCE * header.dtype.bytes()).enumerate().for_each(|(part, out)| {
                let [a, b] = self.pair.decode(bytes, part);
                let values: Vec<f64> = a.iter().zip(&b).map(|(a, &b)| a.plus(sign, b)).collect();
                header.dtype.encode(&values, out);
            });
        })
    }

    fn finish(&self) -> Result<()> {
        self.pair.finish()
    }
}

/// A physical value in two parts, whose sum holds even a 64-bit integer exactly.
#[derive(Clone, Copy)]
struct Exact {
    rounded: f64,
    remainder: f64,
}

impl Exact {
    #[inline]
    fn plus(self, sign: f64, other: Self) -> f64 {
        let (sum, rest) = (self.rounded + sign * other.rounded, self.remainder + sign * other.remainder);
        // Adding a zero would lose the sign of -0.
        if rest == 0.0 { sum } else { sum + rest }
    }

    fn decode(header: &Header, bytes: &[u8]) -> Vec<Self> {
        let mut stored = vec![0.0; bytes.len() / header.dtype.bytes()];
        header.dtype.decode(bytes, &mut stored);
        let exact = |(i, &value): (usize, &f64)| {
            let lost = match header.dtype {
                DataType::U64 => i128::from(u64::from_ne_bytes(bytes.as_chunks().0[i])) - value as i128,
                DataType::I64 => i128::from(i64::from_ne_bytes(bytes.as_chunks().0[i])) - value as i128,
                _ => 0,
            };
            Self { rounded: header.physical(value), remainder: f64::from(lost as i32) * header.scale }
        };
        stored.iter().enumerate().map(exact).collect()
    }
}

/// Two sources of one shape.
struct Pair {
    /// Each with the first of its frames that takes part.
    sides: [(Arc<dyn Source>, usize); 2],
    /// Describes their sum or difference.
    header: Header,
}

impl Pair {
    fn new(a: &Dataset, b: &Dataset, frame: Option<usize>) -> Result<Self> {
        let has_series = a.header().frames > 1 || b.header().frames > 1;
        let narrow = |dataset: &Dataset| {
            let mut header = dataset.header().clone();
            let frame = frame.filter(|_| header.frames > 1 || !has_series);
            frame.map_or(Ok(()), |frame| header.keep_frame(frame)).map_err(|error| dataset.blame(error))?;
            Ok::<_, Error>((header, (dataset.source(), frame.unwrap_or(0))))
        };
        let ((a, side_a), (b, side_b)) = (narrow(a)?, narrow(b)?);
        check_shapes(&a, &b)?;
        let fits_f32 =
            |header: &Header| (header.dtype == DataType::F32 || header.dtype.bytes() <= 2) && !header.is_scaled();
        let dtype = if fits_f32(&a) && fits_f32(&b) { DataType::F32 } else { DataType::F64 };
        let value_unit = a.value_unit.clone().filter(|unit| b.value_unit.as_ref().is_none_or(|other| other == unit));
        let header = Header { dtype, scale: 1.0, offset: 0.0, fill: None, value_unit, ..a };
        Ok(Self { sides: [side_a, side_b], header })
    }

    /// Hands over the stored bytes of both, a slab at a time.
    fn for_each_slab(
        &self,
        frame: usize,
        slices: Range<usize>,
        mut consume: impl FnMut(Range<usize>, [&[u8]; 2]),
    ) -> Result<()> {
        let read = |side: usize, slab: &Range<usize>| {
            let (source, first_frame) = &self.sides[side];
            let mut bytes = Buffer::zeroed(slab.len() * source.header().slice_bytes())?;
            source.read_slices(first_frame + frame, slab.clone(), &mut bytes).map(|()| bytes)
        };
        for slab in slabs(slices, self.header.slice_bytes()) {
            let (a, b) = (read(0, &slab)?, read(1, &slab)?);
            consume(slab, [&a, &b]);
        }
        Ok(())
    }

    /// One run of [`VALUES_AT_ONCE`] values from each slab.
    fn decode(&self, slabs: [&[u8]; 2], part: usize) -> [Vec<Exact>; 2] {
        [0, 1].map(|side| {
            let header = self.sides[side].0.header();
            let bytes = slabs[side].chunks(VALUES_AT_ONCE * header.dtype.bytes()).nth(part);
            Exact::decode(header, bytes.unwrap_or_default())
        })
    }

    fn finish(&self) -> Result<()> {
        self.sides.iter().try_for_each(|(source, _)| source.finish())
    }
}

fn check_shapes(a: &Header, b: &Header) -> Result<()> {
    let sorted = |header: &Header| {
        let mut lengths = header.size.to_array();
        lengths.sort_unstable();
        lengths
    };
    let (cause, fix) = if a.size != b.size {
        let [x, y, z] = a.size.to_array();
        let fix = match sorted(a) == sorted(b) {
            true => {
                format!("Its axes may be in another order: transpose B first, with {PERMUTE_B}")
            }
            false => format!("Put B on A's grid first, with {RESIZE_B} = {x},{y},{z} or {LIKE_A}"),
        };
        (format!("A is {} and B is {}", a.size, b.size), fix)
    } else if a.channels != b.channels {
        (
            format!("the channel count is {} in A and {} in B", a.channels, b.channels),
            format!("Choose the same ones with {SELECT}"),
        )
    } else if a.frames != b.frames {
        (format!("the frame count is {} in A and {} in B", a.frames, b.frames), format!("Choose one with {FRAME}"))
    } else {
        return Ok(());
    };
    Err(Error::invalid(cause, fix))
}

/// A comparison of some of the samples.
#[derive(Clone, Copy, Default)]
struct Errors {
    samples: u64,
    differing: u64,
    unmatched: u64,
    largest: f64,
    /// Its place among all samples, and both values.
    worst: Option<(usize, [Exact; 2])>,
    finite: u64,
    /// The largest finite error. Squares are summed in this unit, so that they neither overflow nor vanish.
    scale: f64,
    squares: f64,
}

impl Errors {
    fn of([a, b]: &[Vec<Exact>; 2], first: usize) -> Self {
        let mut errors = Self { samples: a.len() as u64, ..Self::default() };
        for (i, (&a, &b)) in a.iter().zip(b).enumerate() {
            let mut error = a.plus(-1.0, b).abs();
            if error.is_finite() {
                errors.finite += 1;
                errors.add_squares(error, 1.0);
            } else if a.rounded == b.rounded || (a.rounded.is_nan() && b.rounded.is_nan()) {
                continue;
            } else {
                errors.unmatched += 1;
                error = f64::INFINITY;
            }
            errors.differing += u64::from(error > 0.0);
            if error > errors.largest {
                (errors.largest, errors.worst) = (error, Some((first + i, [a, b])));
            }
        }
        errors
    }

    #[inline]
    fn add_squares(&mut self, scale: f64, squares: f64) {
        if scale > self.scale {
            (self.scale, self.squares) = (scale, squares + self.squares * (self.scale / scale).powi(2));
        } else if scale > 0.0 {
            self.squares += squares * (scale / self.scale).powi(2);
        }
    }

    fn merge(mut self, later: Self) -> Self {
        self.samples += later.samples;
        self.differing += later.differing;
        self.unmatched += later.unmatched;
        self.finite += later.finite;
        self.add_squares(later.scale, later.squares);
        if later.largest > self.largest {
            (self.largest, self.worst) = (later.largest, later.worst);
        }
        self
    }
}
