//! One observation as the search compares it, allowing for the rounding of its coordinate.

use super::printed::Printed;
use super::reading::Reading;
use super::trial::Trial;
use crate::texture::{Descriptor, Filter, Lookup, Request, coordinate_units};
use crate::volume::{Axis, Coordinate, PerAxis};

/// Up to this many texels each way, a coordinate can land on only two of the filter's 256ths.
const ONE_STEP: f64 = 1.0 / 512.0;

#[derive(Clone, PartialEq)]
pub(super) struct Sample {
    pub request: Request,
    pub got: Vec<Printed>,
    /// How far the real coordinate may be from the request's.
    slack: PerAxis<f32>,
    /// Whether that spans several steps of the filter.
    is_coarse: bool,
}

impl Sample {
    /// An axis whose slack is more than `most` texels is taken as exact.
    pub fn new(descriptor: &Descriptor, request: Request, got: Vec<Printed>, slack: PerAxis<f32>, most: f64) -> Self {
        let units = coordinate_units(descriptor.is_normalized(), descriptor.size);
        let texels = |axis: Axis| f64::from(slack[axis]) * units[axis];
        let kept = PerAxis::from_fn(|axis| if texels(axis) <= most { slack[axis] } else { 0.0 });
        let is_coarse = Axis::ALL.iter().any(|&axis| kept[axis] > 0.0 && texels(axis) > ONE_STEP);
        Self { request, got, slack: kept, is_coarse }
    }

    pub fn is(&self, trial: &Trial, reading: Reading, bits: [u32; 4]) -> bool {
        self.got.iter().zip(bits).all(|(got, bits)| reading.matches(&trial.setup, bits, got))
    }

    /// The other results within the slack. `bits` is the one at the coordinate itself.
    pub fn nearby(&self, trial: &Trial, bits: [u32; 4]) -> Vec<[u32; 4]> {
        let at = |signs: [f32; 3]| trial.fetch(moved(self.request, self.slack, signs));
        let ends = [-1.0, 1.0].map(|sign| moved(self.request, self.slack, [sign; 3]));
        if self.slack == PerAxis::splat(0.0) || (!self.is_coarse && trial.land_alike(ends)) {
            return Vec::new();
        }
        let mut all: Vec<_> = corners(self.slack).map(at).filter(|&other| other != bits).collect();
        if self.is_coarse {
            // A texel's centre within the slack is a peak that no corner shows.
            let faces = (0..6).map(|i| [0, 1, 2].map(|axis| if axis == i / 2 { [-1.0, 1.0][i % 2] } else { 0.0 }));
            all.extend(faces.map(at).chain([bits]));
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The least and the greatest number that a blend could give between the results in `nearby`.
    pub fn range(&self, trial: &Trial, reading: Reading, nearby: &[[u32; 4]], channel: usize) -> Option<[f64; 2]> {
        let is_blend =
            trial.setup.sampler.filter == Filter::Linear && !matches!(self.request.lookup, Lookup::Gather(_));
        if !(self.is_coarse && is_blend && reading.keeps_order()) {
            return None;
        }
        let numbers = nearby.iter().map(|bits| reading.number(&trial.setup, bits[channel]));
        let [least, most] = numbers.map(|it| [it, it]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        // Each weight is rounded on its own, so a blend does not rise evenly.
        let margin = (most - least) / 2.0;
        margin.is_finite().then_some([least - margin, most + margin])
    }

    pub fn is_among(&self, trial: &Trial, reading: Reading, nearby: &[[u32; 4]]) -> bool {
        let is_within = |(channel, got): (usize, &Printed)| {
            let range = self.range(trial, reading, nearby, channel);
            range.is_some_and(|[least, most]| !got.is_hex && got.matches(got.value.max(least).min(most)))
        };
        nearby.iter().any(|&bits| self.is(trial, reading, bits)) || self.got.iter().enumerate().all(is_within)
    }

    /// Whether the trial gives it, anywhere within the slack.
    pub fn is_given_by(&self, trial: &Trial, reading: Reading) -> bool {
        let bits = trial.fetch(self.request);
        self.is(trial, reading, bits) || self.is_among(trial, reading, &self.nearby(trial, bits))
    }
}

/// The signs that lead to each corner, without repeats for an axis that has no slack.
pub(super) fn corners(slack: PerAxis<f32>) -> impl Iterator<Item = [f32; 3]> {
    let is_needed = move |corner: &u8| Axis::ALL.iter().all(|&axis| slack[axis] > 0.0 || corner >> axis as u8 & 1 == 0);
    (0..8).filter(is_needed).map(|corner| [0, 1, 2].map(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 }))
}

pub(super) fn moved(request: Request, slack: PerAxis<f32>, signs: [f32; 3]) -> Request {
    Request { at: Coordinate::from_fn(|axis| request.at[axis] + signs[axis as usize] * slack[axis]), ..request }
}
