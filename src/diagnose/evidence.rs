//! How likely it is that values which have nothing to do with a set-up would fit it anyway.

use std::collections::HashSet;

use super::reading::Reading;
use super::sample::Sample;
use super::trial::Trial;
use crate::cpu::Steps;
use crate::inspect::request_at;
use crate::named::named_enum;
use crate::texture::Lookup;
use crate::volume::PerAxis;

named_enum! {
    /// How well the values single out what fits them.
    #[non_exhaustive]
    Evidence, "a strength of evidence" {
        /// Chance would give such a fit at most once in 1,000 times.
        Strong = "strong",
        /// At most once in 25.
        Fair = "fair",
        /// More often, so the fit explains nothing.
        Weak = "weak",
    }
}

impl Evidence {
    pub(crate) fn of(chance: f64) -> Self {
        match chance {
            ..=0.001 => Self::Strong,
            ..=0.04 => Self::Fair,
            _ => Self::Weak,
        }
    }
}

const POOL: usize = 256;
/// The values of the pool that its density at one value is judged from.
const NEIGHBOURS: usize = 8;
/// Of the samples that the stated set-up gives, and again of those that it does not.
const MOST_WEIGHED: usize = 32;
/// Many faults give 0, whatever the texture holds.
const ZERO: f64 = 0.02;

/// One set-up that fits.
pub(super) struct Weighing<'a> {
    /// What the values would be without a mistake. `None` if it is refused, or is the set-up that is weighed.
    pub stated: Option<(&'a Trial<'a>, Reading)>,
    pub trial: &'a Trial<'a>,
    pub reading: Reading,
    /// Whether the reading is its only mistake.
    pub is_only_misread: bool,
}

impl Weighing<'_> {
    /// The chance of one fit. `loose` has the same samples with all the slack that their coordinates' digits leave.
    ///
    /// The values could be unrelated to the texture, or be right but for a few. This is the likelier of the two.
    pub fn chance(&self, samples: &[Sample], loose: &[Sample]) -> f64 {
        let (mut pools, mut seen, mut repeats) = ([None, None], Vec::new(), 0);
        let (mut unrelated, mut spoilt, mut counts) = (1.0, 1.0, [0, 0]);
        let mut requests = HashSet::new();
        for (sample, loose) in samples.iter().zip(loose) {
            let differs = self.stated.is_none_or(|(stated, reading)| !sample.is_given_by(stated, reading));
            if counts[usize::from(differs)] == MOST_WEIGHED || !requests.insert(format!("{:?}", sample.request)) {
                continue;
            }
            let steps = self.trial.steps(sample.request);
            let taps: Vec<_> = steps.live_taps().map(|tap| (tap.index, tap.weight)).collect();
            let chance = if self.trial.layout.is_empty {
                self.of_zero(sample, &mut pools[0])
            } else if self.trial.overruns_at(sample.request) && !sample.is(self.trial, self.reading, steps.result) {
                continue;
            } else if seen.contains(&taps) {
                // One texel that is read again, as under clamp, says little more.
                repeats += 1;
                if repeats <= 3 { 0.5 } else { 1.0 }
            } else {
                let is_lone = taps.iter().filter(|(_, weight)| *weight > 0).count() == 1 || !steps.is_blended;
                let pool = pools[usize::from(is_lone)].get_or_insert_with(|| pool(self.trial, sample, is_lone));
                seen.push(taps);
                self.among(pool, sample, &steps, is_lone).min(self.without_misreading(pool, sample))
            };
            counts[usize::from(differs)] += 1;
            unrelated *= chance;
            if differs {
                spoilt *= chance.max(self.near_stated(sample, loose));
            }
        }
        // The cause also has to pick out which of the values differ.
        let [agreeing, differing] = counts;
        let choices: f64 = (1..=differing).map(|i| (agreeing + i) as f64 / i as f64).product();
        f64::max(unrelated, spoilt / choices)
    }

    /// For an empty array, the chance that the stated texture is 0 there anyway.
    fn of_zero(&self, sample: &Sample, place: &mut Option<Vec<[u32; 4]>>) -> f64 {
        let Some((stated, reading)) = self.stated else { return ZERO };
        let pool = place.get_or_insert_with(|| pool(stated, sample, false));
        let zeros = pool.iter().filter(|&&bits| sample.is(stated, reading, bits)).count();
        (zeros as f64 / POOL as f64).max(ZERO)
    }

    /// The chance that a fetch from anywhere in the texture would print like this sample.
    fn among(&self, pool: &[[u32; 4]], sample: &Sample, steps: &Steps, is_lone: bool) -> f64 {
        let (trial, reading) = (self.trial, self.reading);
        let alike = pool.iter().filter(|&&bits| sample.is(trial, reading, bits)).count() as f64 / POOL as f64;
        let nearby = sample.nearby(trial, steps.result);
        let is_round = steps.live_taps().all(|tap| tap.weight % 32 == 0);
        let mut dense = 1.0;
        for (channel, got) in sample.got.iter().enumerate() {
            if sample.got[..channel].iter().any(|earlier| earlier.value == got.value) {
                continue;
            }
            let own = reading.number(&trial.setup, steps.result[channel]);
            let distance = |bits: &[u32; 4]| (reading.number(&trial.setup, bits[channel]) - own).abs();
            let mut distances: Vec<f64> = pool.iter().map(distance).filter(|it| *it > 0.0 && it.is_finite()).collect();
            distances.sort_by(f64::total_cmp);
            let count = NEIGHBOURS.min(distances.len());
            let Some(reach) = distances[..count].last() else { continue };
            // Halves and quarters of whole numbers leave most digits no choice.
            let grain = [1.0, 0.5, 0.25, 0.125].into_iter().find(|grain| is_round && own % grain == 0.0);
            let range = sample.range(trial, reading, &nearby, channel).map(|[least, most]| most - least);
            let width = got.width().max(grain.unwrap_or(0.0)) + range.unwrap_or(0.0);
            dense *= (width * count as f64 / (2.0 * reach * POOL as f64)).min(1.0);
        }
        let is_telling = pool.iter().any(|&bits| !sample.is(trial, reading, bits));
        let least = match &sample.got[..] {
            all if all.iter().all(|got| got.value == 0.0 || !got.value.is_finite()) => ZERO,
            _ if is_lone => 1.0 / trial.descriptor.size.count().min(8 * POOL) as f64,
            _ => 1e-6,
        };
        // A pool of one other value has no density, and the share that is alike says all.
        let dense = if dense == 1.0 && is_telling && alike > 0.0 { alike } else { dense };
        (alike.max(dense).max(least) * nearby.len().clamp(1, 2) as f64).min(1.0)
    }

    /// A misreading makes numbers that are like each other, as low bytes are, but unlike anything else.
    fn without_misreading(&self, pool: &[[u32; 4]], sample: &Sample) -> f64 {
        let (got, Some((stated, reading))) = (&sample.got[0], self.stated.filter(|_| self.is_only_misread)) else {
            return 1.0;
        };
        let alike = pool.iter().filter(|&&bits| sample.is(stated, reading, bits)).count() as f64 / POOL as f64;
        if got.value.is_normal() { alike.max(got.width() / (got.value.abs() + got.width())) } else { 1.0 }
    }

    /// The chance that a right value, a little disturbed, would land on this one.
    fn near_stated(&self, sample: &Sample, loose: &Sample) -> f64 {
        let Some((stated, reading)) = self.stated else { return 0.0 };
        let bits = stated.fetch(sample.request);
        let nearby = loose.nearby(stated, bits);
        if nearby.iter().any(|&bits| loose.is(stated, reading, bits)) {
            return 1.0;
        }
        let of_channel = |(got, bits): (&super::printed::Printed, u32)| {
            let distance = (got.value - reading.number(&stated.setup, bits)).abs();
            let chance = got.width() / (2.0 * distance + got.width());
            if chance.is_nan() { f64::from(distance == 0.0) } else { chance }
        };
        sample.got.iter().zip(bits).map(of_channel).fold(1.0, f64::min)
    }
}

/// What the trial's texture returns all over, at its texels' centres or between them.
fn pool(trial: &Trial, like: &Sample, at_centres: bool) -> Vec<[u32; 4]> {
    let (mut random, descriptor) = (fastrand::Rng::with_seed(0), &trial.descriptor);
    let lookup = Some(trial.request(like.request).lookup).filter(|it| !matches!(it, Lookup::Index(_)));
    let fetch = |i: usize| {
        // A small texture is gone through in order, so that each texel has its true share.
        let count = descriptor.size.count();
        let texel = descriptor.size.texel_at(if count <= POOL { i % count } else { random.usize(..count) });
        let place = PerAxis::from_fn(|axis| texel[axis] as f64 + if at_centres { 0.5 } else { random.f64() });
        trial.fetch_really(&request_at(descriptor, place, lookup.unwrap_or_default())).result
    };
    (0..POOL).map(fetch).collect()
}
