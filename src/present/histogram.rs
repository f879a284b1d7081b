//! How a volume's physical values are spread.

use rayon::prelude::*;

use super::colour::{Scale, special};
use crate::volume::{Statistics, Volume};

#[derive(Clone)]
pub(crate) struct Histogram {
    /// The least and greatest finite value.
    pub extent: [f64; 2],
    /// The same, but without a few outliers that would flatten the picture.
    pub usual_range: [f64; 2],
    /// How many values are each of [`super::colour::SPECIALS`].
    pub specials: [usize; 3],
    /// A sample of the finite values, in order.
    sorted: Vec<f64>,
}

impl Histogram {
    pub fn of(volume: &Volume, statistics: &Statistics) -> Self {
        const MOST_SAMPLES: usize = 200_000;
        let (header, width) = (volume.header(), volume.header().dtype.bytes());
        let (count, mut rng) = (volume.bytes().len() / width, fastrand::Rng::with_seed(0));
        // A fixed stride could keep to one column or one channel.
        let pick = |i: usize| {
            let mut stored = [0.0];
            header.dtype.decode(
                &volume.bytes()[if count > MOST_SAMPLES { rng.usize(..count) } else { i } * width..],
                &mut stored,
            );
            header.physical(stored[0])
        };
        let mut sorted: Vec<f64> = (0..count.min(MOST_SAMPLES)).map(pick).filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let extent = statistics.physical.unwrap_or([0.0, 1.0]);
        let tail = sorted.len() / 1000;
        let core = sorted.get(tail).zip(sorted.iter().rev().nth(tail)).map(|(&low, &high)| [low, high]);
        let is_much_narrower = |[low, high]: &[f64; 2]| high > low && high - low < (extent[1] - extent[0]) / 2.0;
        let specials = if statistics.missing > 0 { count_specials(volume) } else { [0; 3] };
        Self { extent, usual_range: core.filter(is_much_narrower).unwrap_or(extent), specials, sorted }
    }

    /// How many of the sampled values lie in each of `bins` equal parts of a scale.
    pub fn counts(&self, scale: Scale, bins: usize) -> Vec<usize> {
        let before = |bin: usize| {
            let edge = bin as f64 / bins as f64;
            self.sorted.partition_point(|&value| {
                if bin == bins { scale.fraction(value) <= 1.0 } else { scale.fraction(value) < edge }
            })
        };
        (0..bins).map(|bin| before(bin + 1).saturating_sub(before(bin))).collect()
    }

    /// On a log scale, values that are never negative start at the least that is above 0.
    pub fn automatic_range(&self, is_log: bool) -> [f64; 2] {
        let [low, high] = self.usual_range;
        let positive = &self.sorted[self.sorted.partition_point(|&value| value <= 0.0)..];
        let least = positive.get(positive.len() / 1000).filter(|&&least| is_log && low == 0.0 && least < high);
        [least.map_or(low, |least| least.max(high * 1e-12)), high]
    }
}

pub(crate) fn count_specials(volume: &Volume) -> [usize; 3] {
    let header = volume.header();
    let count = |bytes: &[u8]| {
        let (mut stored, mut counts) = (vec![0.0; bytes.len() / header.dtype.bytes()], [0; 3]);
        header.dtype.decode(bytes, &mut stored);
        stored.into_iter().filter_map(|value| special(header.physical(value))).for_each(|kind| counts[kind] += 1);
        counts
    };
    volume
        .bytes()
        .par_chunks(4096 * header.dtype.bytes())
        .map(count)
        .reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::Size;

    #[test]
    fn the_usual_range_ignores_nan_and_outliers() {
        let mut values: Vec<f32> = (0..4000).map(|i| (i % 10) as f32).collect();
        values[..2].copy_from_slice(&[f32::NAN, 1e9]);
        let volume = Volume::from_values(Size::new(4000, 1, 1), 1, &values).unwrap();
        let histogram = Histogram::of(&volume, &Statistics::of(&volume, 0).unwrap());
        assert_eq!((histogram.extent, histogram.usual_range), ([0.0, 1e9], [0.0, 9.0]));
        assert_eq!(
            (histogram.counts(Scale::new([0.0, 9.0], false), 2), histogram.specials),
            (vec![1998, 2000], [1, 0, 0])
        );
    }
}
