//! Tries no mistake, then one, then two, and ranks what fits.

use std::collections::HashSet;

use rayon::prelude::*;

use super::evidence::Weighing;
use super::mistakes::{Mistake, RARE, candidates};
use super::printed::Printed;
use super::reading::Reading;
use super::sample::Sample;
use super::stated::Stated;
use super::trial::Trial;
use super::wording::{self, Wording};
use super::{Evidence, GotAs, Observation, Question, Status};
use crate::texture::Request;
use crate::volume::Axis;

const MOST_CAUSES: usize = 8;
/// Of causes with one id, such as several pitches.
const MOST_ALIKE: usize = 2;
/// The rounding of a coordinate, in texels, that is always allowed for, and the most that ever is.
const FINE: f64 = 1.0 / 128.0;
const COARSE: f64 = 0.75;

pub(super) struct Search<'a> {
    pub question: &'a Question,
    pub stated: &'a Stated<'a>,
    pub observations: &'a [Observation],
    /// The stated program, if CUDA accepts it.
    pub as_stated: Option<Trial<'a>>,
    /// How its results compare with the observed values.
    pub plain_reading: Reading,
    pub tries_pairs: bool,
    readings: &'static [Reading],
    candidates: Vec<(u32, Mistake)>,
}

/// A program that prints the observed values.
pub(super) struct Fit<'a> {
    pub trial: Trial<'a>,
    pub reading: Reading,
    /// Whether the reading is a mistake of its own.
    is_misread: bool,
    mistakes: Vec<Mistake>,
    /// That of each mistake.
    costs: Vec<u32>,
    /// Whether it needs the slack of some coordinate.
    pub is_rounded: bool,
    /// The observations that come from past the end of the host array, and were not compared.
    pub excused: usize,
}

impl Fit<'_> {
    pub fn count(&self) -> usize {
        self.costs.len()
    }

    fn cost(&self) -> u32 {
        self.costs.iter().sum::<u32>() + if self.is_rounded { 10 } else { 0 }
    }

    pub fn printed_at(&self, at: Request, channels: usize) -> Vec<f64> {
        self.trial.numbers(self.reading, at, channels)
    }
}

/// What fits, likeliest first. The stated program stands alone.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub fits: Vec<Fit<'a>>,
    /// That values which have no such cause would fit something as simple.
    pub chance: f64,
    /// Whether the stated program fits, but only as loosely as chance would.
    pub lacks_digits: bool,
}

impl Found<'_> {
    pub fn status(&self) -> Status {
        match self.fits.first().map(Fit::count) {
            Some(0) => Status::AsStated,
            Some(_) if Evidence::of(self.chance) != Evidence::Weak => Status::Explained,
            _ => Status::Unexplained,
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(stated: &'a Stated<'a>, question: &'a Question, observations: &'a [Observation]) -> Self {
        let readings = match (&stated.output, question.got_as) {
            (Some(_), None) => Reading::OF_OUTPUT,
            (_, got_as) => Reading::allowed(got_as),
        };
        let as_stated = Trial::new(stated, stated.program);
        let is_output = stated.output.is_some();
        let plain_reading = as_stated.as_ref().filter(|_| is_output).map_or(readings[0], |trial| {
            // An output may hold a normalized float or the texels' own scale, and neither is a mistake.
            let error = |reading: &Reading| {
                let error = |it: &Observation| (trial.numbers(*reading, it.request(), 1)[0] - it.got[0].value).abs();
                observations.iter().take(64).map(error).filter(|error| error.is_finite()).sum::<f64>()
            };
            let usable = readings.iter().copied().filter(|it| it.keeps_order() && it.applies_to(&trial.setup));
            usable.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(readings[0])
        });
        let candidates = candidates(stated, stated.host.header());
        Self { question, stated, observations, as_stated, plain_reading, tries_pairs: true, readings, candidates }
    }

    pub fn is_all_zero(&self) -> bool {
        self.observations.iter().flat_map(|observation| &observation.got).all(|got| got.value == 0.0)
    }

    /// With up to `most` texels of slack.
    fn samples(&self, printed: &[Vec<Printed>], most: f64) -> Vec<Sample> {
        let most = if self.stated.output.is_some() { COARSE } else { most };
        let sample = |(it, got): (&Observation, &Vec<_>)| {
            Sample::new(&self.stated.descriptor, it.request(), got.clone(), it.slack, most)
        };
        self.observations.iter().zip(printed).map(sample).collect()
    }

    /// Only whether the stated program fits.
    pub fn confirm(&self) -> Option<Found<'a>> {
        let printed: Vec<_> = self.observations.iter().map(|observation| observation.got.clone()).collect();
        let samples = self.samples(&Printed::sharpened(&printed), FINE);
        let fit = self.attempt(&[], &samples).filter(|fit| fit.count() == 0)?;
        Some(self.weighed(vec![fit], &samples, &samples))
    }

    pub fn find(&self) -> Found<'a> {
        let as_typed: Vec<_> = self.observations.iter().map(|observation| observation.got.clone()).collect();
        let sharpened = Printed::sharpened(&as_typed);
        let (samples, loose) = (self.samples(&sharpened, FINE), self.samples(&sharpened, COARSE));
        let mut found = self.weighed(self.simplest(&samples, self.tries_pairs), &samples, &loose);
        if found.fits.is_empty() && sharpened != as_typed {
            let samples = self.samples(&as_typed, FINE);
            found = self.weighed(self.simplest(&samples, self.tries_pairs), &samples, &loose);
        }
        let is_sure = found.status() == Status::AsStated
            || (!found.fits.is_empty() && Evidence::of(found.chance) == Evidence::Strong);
        if !is_sure && loose != samples {
            let rounded = self.weighed(self.simplest(&loose, false), &loose, &loose);
            let is_weak = rounded.fits.is_empty() || Evidence::of(rounded.chance) == Evidence::Weak;
            found.lacks_digits = is_weak && rounded.status() == Status::AsStated;
            if !is_weak && (found.status() == Status::Unexplained || rounded.status() == Status::AsStated) {
                found = rounded;
            }
        }
        if found.fits.is_empty() {
            let fits = self.candidates.iter().filter_map(|&one| self.attempt_despite_garbage(one, &samples));
            found = Found { lacks_digits: found.lacks_digits, ..self.weighed(fits.collect(), &samples, &loose) };
        }
        found
    }

    fn weighed(&self, fits: Vec<Fit<'a>>, samples: &[Sample], loose: &[Sample]) -> Found<'a> {
        let (fits, mut chance) = (self.ranked(fits), 1.0f64);
        for fit in &fits {
            let stated = self.as_stated.as_ref().filter(|_| fit.count() > 0).map(|trial| (trial, self.plain_reading));
            let is_only_misread = fit.is_misread && fit.mistakes.is_empty();
            let once =
                Weighing { stated, trial: &fit.trial, reading: fit.reading, is_only_misread }.chance(samples, loose);
            let tried: f64 = fit.costs.iter().map(|&cost| self.rivals(cost, samples)).product();
            chance = chance.min(once * tried * fit.count().max(1) as f64);
            if Evidence::of(chance) == Evidence::Strong {
                break;
            }
        }
        Found { fits, chance, lacks_digits: false }
    }

    /// How many guesses that are no more far-fetched than this would print something of their own.
    fn rivals(&self, cost: u32, samples: &[Sample]) -> f64 {
        let prints = |trial: &Trial| samples.iter().take(8).map(|it| trial.fetch(it.request)).collect::<Vec<_>>();
        let cheaper = self.candidates.iter().take_while(|(other, _)| *other <= cost);
        let mut distinct: HashSet<_> = cheaper.filter_map(|&one| self.trial(&[one])).map(|it| prints(&it)).collect();
        if let Some(trial) = &self.as_stated {
            distinct.remove(&prints(trial));
        }
        let misreadings = [(9, 2), (14, 2), (22, 2)].iter().filter(|(own, _)| *own <= cost).map(|(_, count)| count);
        (distinct.len() + misreadings.sum::<usize>()).max(1) as f64
    }

    /// Everything that fits with the fewest mistakes.
    fn simplest(&self, samples: &[Sample], tries_pairs: bool) -> Vec<Fit<'a>> {
        let mut fits: Vec<Fit> = self.attempt(&[], samples).into_iter().collect();
        let has = |fits: &[Fit], count| fits.iter().any(|fit| fit.count() == count);
        if !has(&fits, 0) {
            let is_all_zero = self.is_all_zero();
            if is_all_zero {
                // Whatever else gives zeros, these two are what people have done.
                let first = [(1, Mistake::NothingCopied), (2, Mistake::NullHandle)];
                fits.extend(first.into_iter().filter_map(|one| self.attempt(&[one], samples)));
            }
            // Any copy that is wild enough finds zeros past the host array.
            let is_wild = |fit: &Fit| is_all_zero && samples.iter().any(|it| fit.trial.overruns_at(it.request));
            fits.extend(
                self.candidates.iter().filter_map(|&one| self.attempt(&[one], samples)).filter(|it| !is_wild(it)),
            );
        }
        if tries_pairs && !has(&fits, 0) && !has(&fits, 1) {
            let common = self.candidates.partition_point(|(cost, _)| *cost < RARE);
            fits.par_extend(self.candidates[..common].par_iter().enumerate().flat_map_iter(|(i, &first)| {
                let seconds = self.candidates[i + 1..].iter().filter(move |(_, second)| first.1.goes_with(*second));
                let found = seconds.filter_map(move |&second| self.attempt(&[first, second], samples));
                found.filter(|fit| fit.count() <= 2).take(MOST_CAUSES)
            }));
        }
        let fewest = fits.iter().map(Fit::count).min();
        fits.retain(|fit| Some(fit.count()) == fewest);
        fits
    }

    fn trial(&self, mistakes: &[(u32, Mistake)]) -> Option<Trial<'a>> {
        let mut program = self.stated.program;
        mistakes.iter().for_each(|(_, mistake)| mistake.apply(self.stated, &mut program));
        // Without normalized coordinates these are only other names for clamp.
        let is_idle = |axis: &Axis| {
            program.options.texture.address[*axis].is_periodic()
                && program.options.texture.address[*axis] != self.question.texture.address[*axis]
        };
        let sets_address = mistakes.iter().any(|(_, mistake)| matches!(mistake, Mistake::Address(_)));
        let is_periodic = program.options.texture.normalized || self.stated.descriptor.kind.is_cube();
        if sets_address && !is_periodic && Axis::ALL.iter().any(is_idle) {
            return None;
        }
        Trial::new(self.stated, program)
    }

    fn attempt(&self, mistakes: &[(u32, Mistake)], samples: &[Sample]) -> Option<Fit<'a>> {
        let (trial, readings) = (self.trial(mistakes)?, self.readings);
        let setup = trial.setup;
        let those = |among: u32, passes: &dyn Fn(Reading) -> bool| -> u32 {
            (0..readings.len()).filter(|&i| among >> i & 1 == 1 && passes(readings[i])).map(|i| 1 << i).sum()
        };
        // One bit for each reading that still fits. Nearly every trial ends at the first observation.
        let (mut alive, mut rounded) = (those(u32::MAX, &|reading| reading.applies_to(&setup)), 0);
        for sample in samples {
            let bits = trial.fetch(sample.request);
            let exact = those(alive, &|reading| sample.is(&trial, reading, bits));
            let nearby = if exact == alive { Vec::new() } else { sample.nearby(&trial, bits) };
            let near = those(alive & !exact, &|reading| sample.is_among(&trial, reading, &nearby));
            (alive, rounded) = (exact | near, rounded | near);
            if alive == 0 {
                return None;
            }
        }
        let (reading, is_rounded) =
            (readings[alive.trailing_zeros() as usize], rounded >> alive.trailing_zeros() & 1 == 1);
        let is_misread = match reading {
            Reading::Value | Reading::Bits => false,
            _ if reading.keeps_order() && self.stated.output.is_some() => false,
            _ => reading.misses_integer_flag(&setup) || self.question.got_as != Some(GotAs::LowByte),
        };
        // A kernel written for the other read mode misreads the result: that is one mistake, not two.
        let follows_read = reading.misses_integer_flag(&setup) || reading == Reading::AsFloat;
        let own = mistakes.iter().filter(|(_, mistake)| !(follows_read && *mistake == Mistake::Read));
        let reading_cost = match reading {
            _ if follows_read => 9,
            Reading::AsInteger(_) => 14,
            _ => 22,
        };
        let costs = is_misread.then_some(reading_cost).into_iter().chain(own.clone().map(|&(cost, _)| cost)).collect();
        let mistakes = own.map(|&(_, mistake)| mistake).collect();
        Some(Fit { trial, reading, is_misread, mistakes, costs, is_rounded, excused: 0 })
    }

    /// A copy that overruns finds whatever follows the array, so only the other observations can be compared.
    /// Two of those must be ones that the stated set-up gets wrong, or any wild pitch would explain anything.
    fn attempt_despite_garbage(&self, (cost, mistake): (u32, Mistake), samples: &[Sample]) -> Option<Fit<'a>> {
        let (trial, stated, reading) = (self.trial(&[(cost, mistake)])?, self.as_stated.as_ref()?, self.plain_reading);
        let (mut excused, mut telling) = (0, 0);
        for sample in samples {
            if trial.overruns_at(sample.request) {
                excused += 1;
            } else if sample.is_given_by(&trial, reading) {
                telling += usize::from(!sample.is_given_by(stated, reading));
            } else {
                return None;
            }
        }
        let (mistakes, costs) = (vec![mistake], vec![cost]);
        (telling >= 2).then_some(Fit { trial, reading, is_misread: false, mistakes, costs, is_rounded: false, excused })
    }

    pub fn wordings(&self, fit: &Fit) -> Vec<Wording> {
        let misread = fit.is_misread.then(|| wording::of_reading(fit.reading, &fit.trial.setup, &self.stated.call()));
        let own = fit.mistakes.iter().map(|&mistake| wording::of_mistake(mistake, self.stated, &fit.trial));
        misread.into_iter().chain(own).collect()
    }

    /// The cheapest first, without repeats, and without far-fetched variants of a likely cause.
    fn ranked(&self, mut fits: Vec<Fit<'a>>) -> Vec<Fit<'a>> {
        fits.sort_by_key(Fit::cost);
        let mut kept: Vec<(Vec<&str>, Fit)> = Vec::new();
        for fit in fits {
            let ids: Vec<_> = self.wordings(&fit).iter().map(|wording| wording.id).collect();
            let alike: Vec<_> = kept.iter().filter(|(known, _)| *known == ids).collect();
            // An output does not show the read mode that came with a filter.
            let most = if ids == ["filter"] && self.stated.output.is_some() { 1 } else { MOST_ALIKE };
            let is_variant = alike.len() >= most || alike.iter().any(|(_, known)| known.cost() + 5 < fit.cost());
            let is_repeat =
                kept.iter().any(|(_, known)| known.reading == fit.reading && known.trial.is_same_as(&fit.trial));
            if !is_variant && !is_repeat {
                kept.push((ids, fit));
            }
            if kept.len() == MOST_CAUSES {
                break;
            }
        }
        kept.into_iter().map(|(_, fit)| fit).collect()
    }
}
