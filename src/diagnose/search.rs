//! Tries no mistake, then one, then two, and ranks what fits.

use super::mistakes::{Mistake, RARE, candidates};
use super::printed::Printed;
use super::reading::Reading;
use super::stated::{Program, Stated};
use super::trial::Trial;
use super::wording::{self, Wording};
use super::{Cause, Diagnosis, GotAs, Preview, Question, Status, reproduce};
use crate::error::Result;
use crate::inspect::{Finding, Remedy, Severity, findings};
use crate::texture::{Filter, Lookup, ReadMode, Request};
use crate::volume::{Axis, Coordinate};

const MOST_CAUSES: usize = 8;
/// Of causes with one id, such as several pitches.
const MOST_ALIKE: usize = 2;

pub(super) struct Search<'a> {
    question: &'a Question,
    stated: &'a Stated<'a>,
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

    fn printed_at(&self, at: Request, channels: usize) -> Vec<f64> {
        self.trial.fetch(at)[..channels].iter().map(|&bits| self.reading.number(&self.trial.setup, bits)).collect()
    }
}

impl<'a> Search<'a> {
    pub fn new(stated: &'a Stated<'a>, question: &'a Question) -> Self {
        Self { question, candidates: candidates(stated, stated.host.header()), stated }
    }

    pub fn run(&self) -> Result<Diagnosis> {
        let as_typed: Vec<_> = self.question.observations.iter().map(|observation| observation.got.clone()).collect();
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
        if status == Status::Unexplained && self.stated.setup.sampler.read != self.stated.descriptor.setup.sampler.read
        {
            self.stated.setup.check()?;
        }
        let fits = self.ranked(fits);
        let (next_request, trial) = (self.telling_request(&fits), Trial::new(self.stated, self.stated.program));
        let expected = trial.as_ref().map(|trial| {
            let values = |&request: &Request| {
                let count = trial.descriptor.result_channels(request.lookup);
                trial.fetch(request)[..count].iter().map(|&bits| trial.setup.fetched_value(bits)).collect()
            };
            self.stated.requests.iter().map(values).collect()
        });
        Ok(Diagnosis {
            status,
            causes: fits.iter().map(|fit| self.cause(fit, next_request)).collect(),
            next: next_request.map(|request| request.at),
            next_request,
            expected: expected.unwrap_or_default(),
            findings: self.findings(trial.as_ref()),
            descriptor: self.stated.descriptor,
        })
    }

    /// `trial` is the stated program, if CUDA accepts it.
    fn findings(&self, trial: Option<&Trial>) -> Vec<Finding> {
        let (question, header, options) = (self.question, self.stated.host.header(), &self.stated.program.options);
        let trial = trial.filter(|trial| !trial.descriptor.is_plain_volume() || trial.descriptor.srgb);
        let mut all = match trial {
            Some(_) => findings::of_copy(&question.copy, header),
            None => Finding::of_settings(header, &question.copy, &question.texture),
        };
        all.retain(|finding| finding.severity == Severity::Mistake);
        let Some(trial) = trial else { return all };
        // A surprise in a kind is often why a value that is as stated looks wrong, so its notes are given too.
        let descriptor = &trial.descriptor;
        all.extend(findings::of_descriptor(descriptor, options));
        for request in &self.stated.requests {
            for finding in (findings::Fetch { descriptor, options, request, steps: &trial.steps(*request) }).findings()
            {
                if all.iter().all(|known| known.id != finding.id) {
                    all.push(finding);
                }
            }
        }
        all.sort_by_key(|finding| finding.severity != Severity::Mistake);
        all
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
        let trial = Trial::new(self.stated, program)?;
        let (setup, readings) = (trial.setup, Reading::allowed(self.question.got_as));
        // One bit for each reading that still fits. Nearly every trial ends at the first observation.
        let mut alive = u32::MAX;
        for (&request, printed) in self.stated.requests.iter().zip(printed) {
            let bits = trial.fetch(request);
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
        mistake.apply(self.stated, &mut program);
        let (trial, stated) = (Trial::new(self.stated, program)?, Trial::new(self.stated, self.stated.program)?);
        let reading = Reading::allowed(self.question.got_as)[0];
        let gives = |trial: &Trial, at, printed: &[Printed]| {
            printed.iter().zip(trial.fetch(at)).all(|(got, bits)| reading.matches(&trial.setup, bits, got))
        };
        let (mut excused, mut telling) = (0, 0);
        for (&at, printed) in self.stated.requests.iter().zip(printed) {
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
        let misread = fit.is_misread.then(|| wording::of_reading(fit.reading, &fit.trial.setup, &self.stated.call()));
        let own = fit.mistakes.iter().map(|&mistake| wording::of_mistake(mistake, self.stated, &fit.trial));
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

    /// A fetch like the first observation's, with few digits so that it is easy to type. `margin` is how far outside
    /// it may be, in lengths of the texture.
    fn random_request(&self, random: &mut fastrand::Rng, margin: f64) -> Request {
        let (descriptor, mut request) = (&self.stated.descriptor, self.stated.requests[0]);
        request.at = Coordinate::from_fn(|axis| {
            let fraction = random.f64() * (1.0 + 2.0 * margin) - margin;
            let (value, steps) = match descriptor.kind.is_cube() {
                _ if !self.stated.axes().contains(&axis) => return 0.0,
                true => (2.0 * fraction - 1.0, 100.0),
                false if descriptor.is_normalized() => (fraction, 1000.0),
                false => (fraction * descriptor.size[axis] as f64, 10.0),
            };
            ((value * steps).round() / steps + 0.0) as f32
        });
        request.layer = descriptor.kind.is_layered().then(|| random.usize(..descriptor.layers()) as i32);
        match &mut request.lookup {
            Lookup::Lod(lod) => *lod = random.usize(..4 * descriptor.levels) as f32 / 4.0,
            Lookup::Index(index) => *index = random.usize(..descriptor.size.x) as i32,
            _ => {}
        }
        request
    }

    /// Looks inside the texture first, then around it, for the fetch at which the most causes print different values.
    fn telling_request(&self, fits: &[Fit]) -> Option<Request> {
        let mut random = fastrand::Rng::with_seed(0);
        let (mut best, mut most) = (None, 1);
        for attempt in 0..300 {
            if most >= fits.len() {
                break;
            }
            let at = self.random_request(&mut random, if attempt < 100 { 0.0 } else { 0.6 });
            let digits = |fit: &Fit| format!("{:.4?}", fit.printed_at(at, self.channels_printed()));
            let distinct = fits.iter().map(digits).collect::<std::collections::HashSet<_>>().len();
            if distinct > most {
                (best, most) = (Some(at), distinct);
            }
        }
        best
    }

    fn cause(&self, fit: &Fit, next: Option<Request>) -> Cause {
        let (question, wordings) = (self.question, self.wordings(fit));
        let Program { permute, copy, options, coordinates, .. } = fit.trial.program;
        let requests: Vec<_> = self.stated.requests.iter().map(|&request| fit.trial.request(request)).collect();
        let meant = &self.stated.program.options;
        let joined = |part: fn(&Wording) -> &str, between| wordings.iter().map(part).collect::<Vec<_>>().join(between);
        let cure = if fit.reading.misses_integer_flag(&fit.trial.setup) {
            Remedy::descriptor("Read as integers", meant, |it| {
                (it.texture.read, it.texture.filter) = (Some(ReadMode::Element), Filter::Point);
            })
        } else {
            Remedy::descriptor("Use the stated settings", meant, |_| {})
        };
        let garbage = match fit.excused {
            0 => String::new(),
            count => format!(" The copy reads past the host array, so {count} of the values could be anything."),
        };
        Cause {
            id: joined(|wording| wording.id, "+"),
            message: joined(|wording| &wording.message, " ") + &garbage,
            remedy: joined(|wording| &wording.remedy, " "),
            reproduce: reproduce::options(question, self.stated, &fit.trial),
            preview: Preview {
                permute: Some(permute).filter(|order| order.to_array() != Axis::ALL),
                copy,
                texture: options.texture,
                descriptor: options,
                coordinates,
                at: requests.iter().map(|request| request.at).collect(),
                requests,
                got_as: fit.reading.got_as(),
            },
            cure: Remedy { copy: Some(question.copy), ..cure },
            at_next: next.map(|at| fit.printed_at(at, self.channels_printed())).unwrap_or_default(),
        }
    }
}
