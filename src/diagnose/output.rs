//! A whole output: the search runs on a few samples, and whatever fits them is then checked on all.
//! A sample that refutes a cause joins the few.

use rayon::prelude::*;

use super::printed::Rounding;
use super::reading::Reading;
use super::scan::{Outcome, Scan, Written};
use super::search::{Fit, Found, Search};
use super::stated::{Program, Stated};
use super::{Diagnosis, Question, Status};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::texture::{HostOrder, TextureData};
use crate::volume::{Axis, PerAxis, Size, TexelIndex, Volume};

const PROBES: usize = 1024;
/// Of the probes that the stated set-up gets wrong, and again of all.
const SEARCHED: usize = 16;
const MOST_ROUNDS: usize = 12;

pub(super) fn diagnose(host: &TextureData, question: &Question, output: &Volume) -> Result<Diagnosis> {
    let (program, header) = (Stated::new(host, question)?, output.header());
    let stated = program.sampling(question, Some(header.size))?;
    let channels = stated.descriptor.result_channels(stated.lookups[0]);
    if header.channels > channels {
        let cause = format!("the output has {} channels, and a fetch returns {channels}", header.channels);
        return Err(Error::invalid(cause, "Give only the channels that come from the fetch"));
    }
    let (mut diagnosis, rounded) = explain(&stated, question, output, true)?;
    if diagnosis.status == Status::AsStated && 4 * rounded > header.size.count() {
        // On texel edges the point filter may go either way, but rounding does not send it one way throughout.
        let mut exact = program.sampling(question, Some(header.size))?;
        exact.output.iter_mut().for_each(|grid| grid.slack = PerAxis::splat(0.0));
        let (other, _) = explain(&exact, question, output, false)?;
        diagnosis = if other.status == Status::Explained { other } else { diagnosis };
    }
    let is_free = question.grid == Grid::Same && diagnosis.evidence.is_none();
    for order in HostOrder::ALL.iter().map(|order| order.permutation()).filter(|_| is_free) {
        // A kernel that writes out[x][y][z] leaves bytes that have another shape than they were opened with.
        let size = Size::from_fn(|axis| header.size[order[axis]]);
        let Some(reshaped) = program.sampling(question, Some(size)).ok().filter(|_| size != header.size) else {
            continue;
        };
        let (mut other, _) = explain(&reshaped, question, output, false)?;
        if other.status == Status::Explained && other.causes[0].id == "axis-order" {
            other.notes.push(format!("The output is laid out as {size}, not {}, and is indexed so here.", header.size));
            return Ok(other);
        }
    }
    Ok(diagnosis)
}

/// The corners, where address modes show, and others from all over.
fn probes(size: Size) -> Vec<TexelIndex> {
    let mut random = fastrand::Rng::with_seed(0);
    if size.count() <= PROBES {
        let mut all: Vec<_> = (0..size.count()).map(|i| size.texel_at(i)).collect();
        random.shuffle(&mut all);
        return all;
    }
    let corners = (0..8).map(|bits| TexelIndex::from_fn(|axis| (bits >> axis as usize & 1) * (size[axis] - 1)));
    (0..PROBES).map(|_| size.texel_at(random.usize(..size.count()))).chain(corners).collect()
}

/// Also counts the samples that the first fit gives only within the slack.
fn explain(stated: &Stated, question: &Question, output: &Volume, tries_pairs: bool) -> Result<(Diagnosis, usize)> {
    let grid = stated.output.as_ref().ok_or_else(|| Error::Internal { cause: "an output has no grid".into() })?;
    // Any small value is cast to 0, but an output of nothing else has another cause.
    let is_blank = output.bytes().par_chunks(1 << 16).all(|bytes| bytes.iter().all(|&byte| byte == 0));
    let rounding = if is_blank { Rounding::Relative(0.0, 0.0) } else { Rounding::of(output.header()) };
    let (written, probes) = (Written { volume: output, grid, rounding }, probes(grid.size));
    let observe = |indices: &[TexelIndex]| indices.iter().map(|&index| written.observation(index)).collect::<Vec<_>>();
    let probed = observe(&probes);
    let first = Search::new(stated, question, &probed);
    let is_wrong = |index: &TexelIndex| {
        first.as_stated.as_ref().is_none_or(|trial| !written.is_given_at(*index, trial, first.plain_reading, false))
    };
    let mut chosen: Vec<_> = probes.iter().copied().filter(is_wrong).take(SEARCHED).collect();
    add(&mut chosen, probes.iter().copied().take(SEARCHED));
    // Each cause that is listed has been checked on every sample, which takes a while in a large output.
    let most_causes = if grid.size.count() > 1 << 21 { 2 } else { 4 };
    let mut proven: Vec<(Program, Reading, usize)> = Vec::new();
    for round in 1.. {
        let observations = observe(&chosen);
        let mut search = Search::new(stated, question, &observations);
        search.tries_pairs = tries_pairs;
        let mut found = search.find();
        found.fits.truncate(most_causes);
        let known = |proven: &[(Program, Reading, usize)], fit: &Fit| {
            proven.iter().find(|it| (it.0, it.1) == (fit.trial.program, fit.reading)).map(|it| it.2)
        };
        let mut misses = Vec::new();
        for fit in &found.fits {
            if known(&proven, fit).is_none() && misses.is_empty() {
                let outcome = check(fit, written, &probes)?;
                proven.extend(outcome.misses.is_empty().then_some((fit.trial.program, fit.reading, outcome.rounded)));
                misses = outcome.misses;
            }
        }
        let count = chosen.len();
        // The newest come first, since they end most trials soonest.
        misses.retain(|miss| !chosen.contains(miss));
        chosen.splice(0..0, misses);
        if chosen.len() == count || round == MOST_ROUNDS {
            found.fits.retain(|fit| known(&proven, fit).is_some());
            let rounded = found.fits.first().and_then(|fit| known(&proven, fit)).unwrap_or(0);
            found.fits.iter_mut().take(1).for_each(|fit| fit.is_rounded = rounded > 0);
            let mut diagnosis = search.answer(&found)?;
            diagnosis.notes.extend(note_on_weights(&search, &found, written, &probes));
            return Ok((diagnosis, rounded));
        }
    }
    unreachable!("the last round returns")
}

fn add(chosen: &mut Vec<TexelIndex>, more: impl Iterator<Item = TexelIndex>) {
    for index in more {
        if !chosen.contains(&index) {
            chosen.push(index);
        }
    }
}

/// The probes refute most wrong causes before anything is uploaded.
fn check(fit: &Fit, written: Written, probes: &[TexelIndex]) -> Result<Outcome> {
    let excuses = fit.excused > 0;
    let is_missed = |index: &TexelIndex| !written.is_given_at(*index, &fit.trial, fit.reading, excuses);
    let misses: Vec<_> = probes.iter().copied().filter(is_missed).take(4).collect();
    if !misses.is_empty() {
        return Ok(Outcome { misses, rounded: 0 });
    }
    Ok(Scan::new(&fit.trial, written.grid)?.compare(written, fit.reading, excuses))
}

/// An output that was blended in full precision differs everywhere, by very little.
fn note_on_weights(search: &Search, found: &Found, written: Written, probes: &[TexelIndex]) -> Option<String> {
    let trial = search.as_stated.as_ref().filter(|_| found.status() == Status::Unexplained)?;
    let units = crate::texture::coordinate_units(trial.descriptor.is_normalized(), trial.descriptor.size);
    let slack = PerAxis::from_fn(|axis: Axis| written.grid.slack[axis].signum() * (3.0 / 256.0 / units[axis]) as f32);
    let is_within = |index: &TexelIndex, slack| {
        let observation = written.observation(*index);
        super::sample::Sample::new(&trial.descriptor, observation.request(), observation.got, slack, f64::INFINITY)
            .is_given_by(trial, search.plain_reading)
    };
    let wrong: Vec<_> = probes.iter().filter(|index| !is_within(index, written.grid.slack)).collect();
    let close = wrong.iter().filter(|index| is_within(index, slack)).count();
    (close >= 8 && close * 10 >= wrong.len() * 9).then(|| {
        "The differences are as small as the error of the filter's 8-bit weights, as if this output had been blended \
         in full precision and not by a texture."
            .into()
    })
}
