//! How a volume's physical values are spread.

use crate::volume::{Statistics, Volume};

pub(crate) struct Histogram {
    /// The least and greatest finite value.
    pub extent: [f64; 2],
    /// The same, but without a few outliers that would flatten the picture.
    pub usual_range: [f64; 2],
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
        Self { extent, usual_range: core.filter(is_much_narrower).unwrap_or(extent), sorted }
    }

    /// How many of the sampled values lie in each of `bins` equal parts of a range.
    pub fn counts(&self, [low, high]: [f64; 2], bins: usize) -> Vec<usize> {
        let before = |bin: usize| {
            let edge = low + (high - low) * bin as f64 / bins as f64;
            self.sorted.partition_point(|&value| value < edge || (bin == bins && value <= high))
        };
        (0..bins).map(|bin| before(bin + 1).saturating_sub(before(bin))).collect()
    }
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
        assert_eq!(histogram.counts([0.0, 9.0], 2), [1998, 2000]);
    }
}
