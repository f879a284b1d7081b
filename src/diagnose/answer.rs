//! From the programs that fit to a diagnosis.

use super::search::{Fit, Found, Search};
use super::stated::Program;
use super::trial::Trial;
use super::wording::Wording;
use super::{Cause, Diagnosis, Evidence, Observation, Preview, Status, reproduce};
use crate::cpu::Steps;
use crate::error::Result;
use crate::inspect::{Finding, Remedy, Severity, findings};
use crate::texture::{Filter, Lookup, ReadMode, Request};
use crate::volume::{Axis, Coordinate};

impl Search<'_> {
    pub fn answer(&self, found: &Found) -> Result<Diagnosis> {
        let (status, stated) = (found.status(), self.stated);
        if found.fits.is_empty() && stated.setup.sampler.read != stated.descriptor.setup.sampler.read {
            stated.setup.check()?;
        }
        let fits = if status == Status::AsStated { &[] } else { &found.fits[..] };
        let (next_request, trial) = (self.telling_request(fits, status), self.as_stated.as_ref());
        let expected = trial.map(|trial| {
            let values = |observation: &Observation| {
                let bits = &trial.fetch(observation.request())[..trial.descriptor.result_channels(observation.lookup)];
                bits.iter().map(|&bits| self.plain_reading.number_as_meant(&trial.setup, bits)).collect()
            };
            self.observations.iter().map(values).collect()
        });
        let mut notes = Vec::new();
        if found.fits.first().is_some_and(|fit| fit.is_rounded) {
            notes.push(match stated.output {
                Some(_) => "Some values match only with the kernel's own rounding of a coordinate.".into(),
                None => "Some values match only at coordinates that round to the printed ones.".into(),
            });
        }
        if found.lacks_digits {
            notes.push("The coordinates have so few digits that the set-up as stated could give these values.".into());
        }
        if status == Status::AsStated && self.is_all_zero() {
            notes.push("Every value is 0, which an empty array or a null handle would give too.".into());
        }
        notes.extend(
            trial.filter(|_| status == Status::AsStated).and_then(|trial| self.surprise(trial)).map(String::from),
        );
        let chance = (!found.fits.is_empty()).then_some(found.chance);
        Ok(Diagnosis {
            status,
            causes: fits.iter().map(|fit| self.cause(fit, next_request)).collect(),
            evidence: chance.map(Evidence::of),
            chance,
            next: next_request.map(|request| request.at),
            next_request,
            observations: self.observations.to_vec(),
            expected: expected.unwrap_or_default(),
            findings: self.findings(trial),
            notes,
            lines: Vec::new(),
            read_as: None,
            output_size: stated.output.as_ref().map(|grid| grid.size),
            descriptor: stated.descriptor,
        })
    }

    /// Why values that are as stated may still look wrong.
    fn surprise(&self, trial: &Trial) -> Option<&'static str> {
        let axes = self.stated.axes().iter().filter(|&&axis| trial.descriptor.size[axis] > 1);
        if self.stated.output.is_some() || trial.descriptor.kind.is_cube() || axes.clone().next().is_none() {
            return None;
        }
        let all: Vec<_> = self.observations.iter().take(1024).map(|it| trial.steps(it.request())).collect();
        let is_outside = |steps: &Steps| {
            let is_past = |axis: Axis| {
                let (addressing, texels) = (steps.finer.addressing[axis], steps.finer.landings[axis].texels);
                !addressing.mode.is_periodic() && !(0.0..=addressing.length as f64).contains(&texels)
            };
            axes.clone().any(|&axis| is_past(axis))
        };
        let is_on_edges = |steps: &Steps| axes.clone().all(|&axis| steps.finer.landings[axis].unclamped & 255 == 128);
        let is_averaged = !matches!(self.observations[0].lookup, Lookup::Gather(_)) && all.iter().all(is_on_edges);
        if all.iter().all(is_outside) {
            Some("Every coordinate is outside the texture, so the address mode gives these values. Check their unit.")
        } else {
            is_averaged.then_some(
                "Every coordinate lies on the edges between texels, so each value is an average. Centres are at i + 0.5.",
            )
        }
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
        for request in &self.observations.iter().take(1024).map(Observation::request).collect::<Vec<_>>() {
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

    fn channels_printed(&self) -> usize {
        self.observations.iter().map(|observation| observation.got.len()).max().unwrap_or(1)
    }

    /// A fetch like the first observation's, with few digits so that it is easy to type. `margin` is how far outside
    /// it may be, in lengths of the texture.
    fn random_request(&self, random: &mut fastrand::Rng, margin: f64) -> Request {
        let (descriptor, mut request) = (&self.stated.descriptor, self.observations[0].request());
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
    /// A cause that may be chance also has to be told from the stated set-up.
    fn telling_request(&self, fits: &[Fit], status: Status) -> Option<Request> {
        let stated = self.as_stated.as_ref().filter(|_| status == Status::Unexplained);
        let mut random = fastrand::Rng::with_seed(0);
        let (mut best, mut most) = (None, 1);
        for attempt in 0..300 {
            if most >= fits.len() + usize::from(stated.is_some()) {
                break;
            }
            let at = self.random_request(&mut random, if attempt < 100 { 0.0 } else { 0.6 });
            let digits = |fit: &Fit| format!("{:.4?}", fit.printed_at(at, self.channels_printed()));
            let plainly =
                |trial: &Trial| format!("{:.4?}", trial.numbers(self.plain_reading, at, self.channels_printed()));
            let distinct =
                fits.iter().map(digits).chain(stated.map(plainly)).collect::<std::collections::HashSet<_>>().len();
            if distinct > most {
                (best, most) = (Some(at), distinct);
            }
        }
        best
    }

    fn cause(&self, fit: &Fit, next: Option<Request>) -> Cause {
        let (question, wordings) = (self.question, self.wordings(fit));
        let Program { permute, copy, options, coordinates, .. } = fit.trial.program;
        let requests: Vec<_> = self.observations.iter().map(|it| fit.trial.request(it.request())).collect();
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
