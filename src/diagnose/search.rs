//! Tries no mistake, then one, then two, and ranks what fits.

use super::mistakes::{Mistake, RARE, Stated, candidates};
use super::printed::Printed;
use super::reading::Reading;
use super::trial::{Program, Trial};
use super::wording::{self, Wording};
use super::{Cause, Diagnosis, GotAs, Preview, Question, Status, reproduce};
use crate::error::Result;
use crate::inspect::{Finding, Remedy, Severity};
use crate::texture::{Filter, ReadMode, TextureOptions};
use crate::volume::{Axis, Coordinate, Volume};

const MOST_CAUSES: usize = 8;
/// Of causes with one id, such as several pitches.
const MOST_ALIKE: usize = 2;

pub(super) struct Search<'a> {
    host: &'a Volume,
    question: &'a Question,
    stated: Stated,
    candidates: Vec<(u32, Mistake)>,
}

/// A program that prints the observed values.
struct Fit<'a> {
    trial: Trial<'a>,
    reading: Reading,
    /// Whether the reading is a mistake of its own.
    is_misread: bool,
    mistakes: Vec<Mistake>,
    cost: u32,
    /// The observations that come from past the end of the host array, and were not compared.
    excused: usize,
}

impl Fit<'_> {
    fn count(&self) -> usize {
        self.mistakes.len() + usize::from(self.is_misread)
    }

    fn printed_at(&self, at: Coordinate, channels: usize) -> Vec<f64> {
        self.trial.fetch(at)[..channels].iter().map(|&bits| self.reading.number(&self.trial.setup, bits)).collect()
    }
}

impl<'a> Search<'a> {
    pub fn new(host: &'a Volume, question: &'a Question) -> Result<Self> {
        let Question { copy, texture, .. } = *question;
        let layout = copy.resolve(host.header())?;
        let array = layout.header(host.header());
        // The driver API takes the linear filter with integer reads, so its users may well state that.
        let driver_reads = TextureOptions { read: Some(ReadMode::NormalizedFloat), ..texture };
        texture.resolve(&array).or_else(|error| driver_reads.resolve(&array).map_err(|_| error))?;
        let program = Program { permute: Axis::ALL.into(), copy, texture, coordinates: Default::default() };
        let stated = Stated { program, layout, setup: texture.with_defaults(&array) };
        Ok(Self { host, question, candidates: candidates(&stated, host.header()), stated })
    }

    pub fn run(&self) -> Result<Diagnosis> {
        let (question, header) = (self.question, self.host.header());
        let as_typed: Vec<_> = question.observations.iter().map(|observation| observation.got.clone()).collect();
        let sharpened = Printed::sharpened(&as_typed);
        let mut fits = self.simplest(&sharpened);
        if fits.is_empty() && sharpened != as_typed {
            fits = self.simplest(&as_typed);
        }
        if fits.is_empty() {
            fits = self.candidates.iter().filter_map(|&one| self.attempt_despite_garbage(one, &sharpened)).collect();
        }
        let status = match fits.first().map(Fit::count) {
            None => Status::Unexplained,
            Some(0) => Status::AsStated,
            Some(_) => Status::Explained,
        };
        if status == Status::Unexplained {
            self.stated.setup.check()?;
        }
        let fits = self.ranked(fits);
        let next = self.telling_coordinate(&fits);
        let expected = Trial::new(self.host, self.stated.program).map(|trial| {
            let values = |at| {
                trial.fetch(at)[..trial.setup.channels].iter().map(|&bits| trial.setup.fetched_value(bits)).collect()
            };
            question.observations.iter().map(|observation| values(observation.at)).collect()
        });
        let mut findings = Finding::of_settings(header, &question.copy, &question.texture);
        findings.retain(|finding| finding.severity == Severity::Mistake);
        let causes = fits.iter().map(|fit| self.cause(fit, next)).collect();
        Ok(Diagnosis { status, causes, next, expected: expected.unwrap_or_default(), findings })
    }

    /// Everything that fits with the fewest mistakes.
    fn simplest(&self, printed: &[Vec<Printed>]) -> Vec<Fit<'a>> {
        let mut fits: Vec<Fit> = self.attempt(&[], printed).into_iter().collect();
        let has = |fits: &[Fit], count| fits.iter().any(|fit| fit.count() == count);
        if !has(&fits, 0) {
            fits.extend(self.candidates.iter().filter_map(|&one| self.attempt(&[one], printed)));
        }
        if !has(&fits, 0) && !has(&fits, 1) {
            for (i, &first) in self.candidates.iter().enumerate().take_while(|(_, (cost, _))| *cost < RARE) {
                let seconds = self.candidates[i + 1..].iter().filter(|(_, second)| first.1.goes_with(*second));
                let found = seconds.filter_map(|&second| self.attempt(&[first, second], printed));
                fits.extend(found.filter(|fit| fit.count() <= 2).take(MOST_CAUSES));
            }
        }
        let fewest = fits.iter().map(Fit::count).min();
        fits.retain(|fit| Some(fit.count()) == fewest);
        fits
    }

    fn attempt(&self, mistakes: &[(u32, Mistake)], printed: &[Vec<Printed>]) -> Option<Fit<'a>> {
        let mut program = self.stated.program;
        mistakes.iter().for_each(|(_, mistake)| mistake.apply(&self.stated, &mut program));
        // Without normalized coordinates these are only other names for clamp.
        let is_idle = |axis: &Axis| {
            program.texture.address[*axis].is_periodic()
                && program.texture.address[*axis] != self.question.texture.address[*axis]
        };
        let sets_address = mistakes.iter().any(|(_, mistake)| matches!(mistake, Mistake::Address(_)));
        if sets_address && !program.texture.normalized && Axis::ALL.iter().any(is_idle) {
            return None;
        }
        let trial = Trial::new(self.host, program)?;
        let (setup, readings) = (trial.setup, Reading::allowed(self.question.got_as));
        // One bit for each reading that still fits. Nearly every trial ends at the first observation.
        let mut alive = u32::MAX;
        for (observation, printed) in self.question.observations.iter().zip(printed) {
            let bits = trial.fetch(observation.at);
            let fits = |reading: Reading| {
                reading.applies_to(&setup)
                    && printed.iter().zip(bits).all(|(got, bits)| reading.matches(&setup, bits, got))
            };
            alive = (0..readings.len()).filter(|&i| alive >> i & 1 == 1 && fits(readings[i])).map(|i| 1 << i).sum();
            if alive == 0 {
                return None;
            }
        }
        let reading = readings[alive.trailing_zeros() as usize];
        let is_misread = match reading {
            Reading::Value | Reading::Bits => false,
            _ => reading.misses_integer_flag(&setup) || self.question.got_as != Some(GotAs::LowByte),
        };
        // A kernel written for the other read mode misreads the result: that is one mistake, not two.
        let follows_read = reading.misses_integer_flag(&setup) || reading == Reading::AsFloat;
        let own = mistakes.iter().filter(|(_, mistake)| !(follows_read && *mistake == Mistake::Read));
        let reading_cost = match reading {
            _ if !is_misread => 0,
            _ if follows_read => 9,
            Reading::AsInteger(_) => 14,
            _ => 22,
        };
        let cost = reading_cost + own.clone().map(|(cost, _)| cost).sum::<u32>();
        Some(Fit { trial, reading, is_misread, mistakes: own.map(|&(_, mistake)| mistake).collect(), cost, excused: 0 })
    }

    /// A copy that overruns finds whatever follows the array, so only the other observations can be compared.
    /// Two of those must be ones that the stated set-up gets wrong, or any wild pitch would explain anything.
    fn attempt_despite_garbage(&self, (cost, mistake): (u32, Mistake), printed: &[Vec<Printed>]) -> Option<Fit<'a>> {
        let mut program = self.stated.program;
        mistake.apply(&self.stated, &mut program);
        let (trial, stated) = (Trial::new(self.host, program)?, Trial::new(self.host, self.stated.program)?);
        let reading = Reading::allowed(self.question.got_as)[0];
        let gives = |trial: &Trial, at, printed: &[Printed]| {
            printed.iter().zip(trial.fetch(at)).all(|(got, bits)| reading.matches(&trial.setup, bits, got))
        };
        let (mut excused, mut telling) = (0, 0);
        for (at, printed) in self.question.observations.iter().map(|observation| observation.at).zip(printed) {
            if trial.overruns_at(at) {
                excused += 1;
            } else if gives(&trial, at, printed) {
                telling += usize::from(!gives(&stated, at, printed));
            } else {
                return None;
            }
        }
        (telling >= 2).then(|| Fit { trial, reading, is_misread: false, mistakes: vec![mistake], cost, excused })
    }

    fn wordings(&self, fit: &Fit) -> Vec<Wording> {
        let misread = fit.is_misread.then(|| wording::of_reading(fit.reading, &fit.trial.setup));
        let own = fit.mistakes.iter().map(|&mistake| wording::of_mistake(mistake, &self.stated, &fit.trial));
        misread.into_iter().chain(own).collect()
    }

    /// The cheapest first, without repeats, and without far-fetched variants of a likely cause.
    fn ranked(&self, mut fits: Vec<Fit<'a>>) -> Vec<Fit<'a>> {
        fits.retain(|fit| fit.count() > 0);
        fits.sort_by_key(|fit| fit.cost);
        let mut kept: Vec<(Vec<&str>, Fit)> = Vec::new();
        for fit in fits {
            let ids: Vec<_> = self.wordings(&fit).iter().map(|wording| wording.id).collect();
            let alike: Vec<_> = kept.iter().filter(|(known, _)| *known == ids).collect();
            let is_variant = alike.len() >= MOST_ALIKE || alike.iter().any(|(_, known)| known.cost + 5 < fit.cost);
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

    fn channels_printed(&self) -> usize {
        self.question.observations.iter().map(|observation| observation.got.len()).max().unwrap_or(1)
    }

    /// Looks inside the volume first, then around it, for the place where the most causes print different values.
    fn telling_coordinate(&self, fits: &[Fit]) -> Option<Coordinate> {
        let (size, mut random) = (self.stated.layout.size, fastrand::Rng::with_seed(0));
        let (mut best, mut most) = (None, 1);
        for attempt in 0..300 {
            if most >= fits.len() {
                break;
            }
            let at = Coordinate::from_fn(|axis| {
                let (n, margin) = (size[axis] as f64, if attempt < 100 { 0.0 } else { 0.6 });
                let fraction = random.f64() * (1.0 + 2.0 * margin) - margin;
                // Few digits, so that it is easy to type.
                let (value, steps) =
                    if self.stated.setup.sampler.normalized { (fraction, 1000.0) } else { (fraction * n, 10.0) };
                ((value * steps).round() / steps + 0.0) as f32
            });
            let digits = |fit: &Fit| format!("{:.4?}", fit.printed_at(at, self.channels_printed()));
            let distinct = fits.iter().map(digits).collect::<std::collections::HashSet<_>>().len();
            if distinct > most {
                (best, most) = (Some(at), distinct);
            }
        }
        best
    }

    fn cause(&self, fit: &Fit, next: Option<Coordinate>) -> Cause {
        let (question, wordings) = (self.question, self.wordings(fit));
        let Program { permute, copy, texture, coordinates } = fit.trial.program;
        let joined = |part: fn(&Wording) -> &str, between| wordings.iter().map(part).collect::<Vec<_>>().join(between);
        let cure = if fit.reading.misses_integer_flag(&fit.trial.setup) {
            let integers = TextureOptions { read: Some(ReadMode::Element), filter: Filter::Point, ..question.texture };
            Remedy::texture("Read as integers", integers)
        } else {
            Remedy::texture("Use the stated settings", question.texture)
        };
        let garbage = match fit.excused {
            0 => String::new(),
            count => format!(" The copy reads past the host array, so {count} of the values could be anything."),
        };
        Cause {
            id: joined(|wording| wording.id, "+"),
            message: joined(|wording| &wording.message, " ") + &garbage,
            remedy: joined(|wording| &wording.remedy, " "),
            reproduce: reproduce::options(question, &fit.trial),
            preview: Preview {
                permute: Some(permute).filter(|order| order.to_array() != Axis::ALL),
                copy,
                texture,
                coordinates,
                at: question.observations.iter().map(|observation| coordinates.apply(observation.at)).collect(),
                got_as: fit.reading.got_as(),
            },
            cure: Remedy { copy: Some(question.copy), ..cure },
            at_next: next.map(|at| fit.printed_at(at, self.channels_printed())).unwrap_or_default(),
        }
    }
}
