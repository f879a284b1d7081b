//! The range and sum of a volume's values.

use rayon::prelude::*;

use super::{Header, Source, for_each_slab};
use crate::error::Result;

/// A summary of one frame, over all its channels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The least and greatest finite stored value, the fill included.
    pub stored: Option<[f64; 2]>,
    /// The sum of the finite stored values, the fill included.
    pub sum: f64,
    /// The least and greatest finite physical value.
    pub physical: Option<[f64; 2]>,
    /// How many values are the fill, NaN or infinite.
    pub missing: u64,
}

#[derive(Clone, Copy)]
struct Tally {
    /// Of the finite values that are not the fill.
    range: [f64; 2],
    sum: f64,
    fills: u64,
    not_finite: u64,
}

impl Tally {
    const EMPTY: Self = Self { range: [f64::INFINITY, f64::NEG_INFINITY], sum: 0.0, fills: 0, not_finite: 0 };

    fn of(header: &Header, bytes: &[u8]) -> Self {
        const LANES: usize = 8;
        let mut values = vec![0.0; bytes.len() / header.dtype.bytes()];
        header.dtype.decode(bytes, &mut values);
        let count = values.len() as u64;
        values.resize(values.len().next_multiple_of(LANES), f64::NAN);
        // Independent lanes without branches let the compiler vectorize.
        let fill = header.fill.unwrap_or(f64::NAN);
        let [mut least, mut most, mut sum, mut finite, mut fills] =
            [f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0, 0.0].map(|start| [start; LANES]);
        for values in values.as_chunks::<LANES>().0 {
            for (i, &value) in values.iter().enumerate() {
                let is_finite = value.abs() < f64::INFINITY;
                let counted = if is_finite & (value != fill) { value } else { f64::NAN };
                least[i] = if counted < least[i] { counted } else { least[i] };
                most[i] = if counted > most[i] { counted } else { most[i] };
                sum[i] += if is_finite { value } else { 0.0 };
                finite[i] += if is_finite { 1.0 } else { 0.0 };
                fills[i] += if is_finite & (value == fill) { 1.0 } else { 0.0 };
            }
        }
        let range =
            [least.into_iter().fold(f64::INFINITY, f64::min), most.into_iter().fold(f64::NEG_INFINITY, f64::max)];
        let [sum, finite, fills] = [sum, finite, fills].map(|lanes| lanes.iter().sum::<f64>());
        Self { range, sum, fills: fills as u64, not_finite: count - finite as u64 }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            range: [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])],
            sum: self.sum + other.sum,
            fills: self.fills + other.fills,
            not_finite: self.not_finite + other.not_finite,
        }
    }
}

impl Statistics {
    #[doc(hidden)]
    pub fn of(source: &dyn Source, frame: usize) -> Result<Self> {
        let header = source.header();
        let mut tally = Tally::EMPTY;
        let mut add = |bytes: &[u8]| {
            // Merging in order makes the sum the same on any number of cores.
            let parts: Vec<Tally> =
                bytes.par_chunks(4096 * header.dtype.bytes()).map(|part| Tally::of(header, part)).collect();
            tally = parts.into_iter().fold(tally, Tally::merge);
            Ok(())
        };
        match source.resident() {
            Some(volume) => add(volume.bytes())?,
            None => for_each_slab(source, frame..frame + 1, |slab| add(slab))?,
        }
        let ordered = |[least, most]: [f64; 2]| (least <= most).then_some([least, most]);
        let fill = header.fill.filter(|_| tally.fills > 0);
        Ok(Self {
            stored: ordered(fill.map_or(tally.range, |fill| [tally.range[0].min(fill), tally.range[1].max(fill)])),
            sum: tally.sum,
            physical: ordered(tally.range)
                .map(|range| range.map(|end| header.physical(end)))
                .map(|[a, b]| [a.min(b), a.max(b)]),
            missing: tally.fills + tally.not_finite,
        })
    }
}
