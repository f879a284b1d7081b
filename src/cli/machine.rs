//! `texelscope devices`, `verify` and `bench`: the commands about this machine, rather than about a file.

use std::io::Write;
use std::process::ExitCode;

use serde_json::json;

use super::arguments::{Bench, Devices, Verify};
use super::terminal;
use crate::backend::MEASURED_ON;
use crate::formats::Output;
use crate::inspect::bench::{self, Measure, Timing};
use crate::present::json;
use crate::present::numbers::{byte_size, rounded};
use crate::{Backend, DeviceInfo, Limits, TopicVerification, Verification, Window};

pub(super) fn devices(arguments: Devices) -> anyhow::Result<()> {
    let cards = Backend::devices();
    let (instructions, threads) = (crate::cpu::instruction_set(), rayon::current_num_threads());
    if arguments.json {
        let card = |card: &DeviceInfo| {
            json!({
                "ordinal": card.ordinal,
                "name": card.name,
                "compute_capability": [card.compute_capability.0, card.compute_capability.1],
                "memory": card.memory,
                "limits": [card.limits.usual.to_array(), card.limits.alternate.to_array()],
                "measured": card.is_measured(),
            })
        };
        return Ok(terminal::print_json(&json!({
            "cpu": {"instructions": instructions, "threads": threads},
            "cuda": cards.iter().flatten().map(card).collect::<Vec<_>>(),
            "cuda_error": cards.as_ref().err().map(ToString::to_string),
        }))?);
    }
    let textures = |limits: Limits| format!("        textures up to {}, or {}", limits.usual, limits.alternate);
    for card in cards.iter().flatten() {
        let (major, minor) = card.compute_capability;
        terminal::print(format!(
            "cuda:{}  {}, compute {major}.{minor}, {}",
            card.ordinal,
            card.name,
            byte_size(card.memory)
        ))?;
        terminal::print(textures(card.limits))?;
        if !card.is_measured() {
            terminal::print("        not a Hopper card: `texelscope verify` says whether the model holds for it")?;
        }
    }
    if let Err(error) = &cards {
        terminal::print(format!("cuda    none: {error}"))?;
    }
    terminal::print(format!("cpu     {instructions}, {threads} threads. {MEASURED_ON}."))?;
    Ok(terminal::print(textures(Limits::HOPPER))?)
}

pub(super) fn verify(arguments: Verify) -> anyhow::Result<ExitCode> {
    let backend = Backend::new(&arguments.backend.choice)?;
    let found =
        terminal::with_progress(|progress| crate::verify(&backend, arguments.samples, arguments.seed, progress))?;
    report(&arguments, &backend, &found)
}

fn report(arguments: &Verify, backend: &Backend, found: &Verification) -> anyhow::Result<ExitCode> {
    let Verification { samples, setups, differences, .. } = found;
    let mut printed =
        terminal::print(format!("{backend}: {differences} differences in {samples} samples from {setups} set-ups"));
    for TopicVerification { topic, samples, setups, differences, .. } in &found.topics {
        let line = format!("  {topic:11}{differences} differences in {samples} samples from {setups} set-ups");
        printed = printed.and_then(|()| terminal::print(line));
    }
    let of_topics = || found.topics.iter().find_map(|topic| topic.first.as_deref()).map(json::topic_difference);
    let Some(mut case) = found.first.as_ref().map(json::difference).or_else(of_topics) else {
        terminal::tell("note", format!("{MEASURED_ON}; on another generation, this run is the evidence"));
        return terminal::status(printed, true);
    };
    case["device"] =
        json!(backend.device().map(|card| json!({"name": card.name, "compute_capability": card.compute_capability})));
    case["texelscope"] = json!(env!("CARGO_PKG_VERSION"));
    let fresh = || {
        (1..)
            .map(|number| std::path::PathBuf::from(format!("texelscope-case-{number}.json")))
            .find(|path| !path.exists())
    };
    let path = arguments.output.clone().or_else(fresh).unwrap_or_default();
    match Output::write_file(&path, arguments.force, |sink| Ok(writeln!(sink, "{case:#}")?)) {
        Ok(()) => {
            let plea = format!("{MEASURED_ON}. The first case is in {}; please send it in.", path.display());
            printed = printed.and_then(|()| terminal::print(plea));
        }
        Err(error) => terminal::tell("error", format!("{error}. The first case is:\n{case}")),
    }
    terminal::status(printed, false)
}

pub(super) fn bench(arguments: Bench, window: impl FnOnce() -> anyhow::Result<Window>) -> anyhow::Result<()> {
    let backend = Backend::new(&arguments.backend.choice)?;
    terminal::tell("backend", &backend);
    let (side, mut seconds) = (usize::from(arguments.side), serde_json::Map::new());
    let mut report = |Timing { id, what, seconds: time, amount, unit }| {
        let line = format!(
            "{id:27}{:>9} ms {:>9} G {unit}/s  {what}",
            rounded(time * 1e3, 4),
            rounded(amount as f64 / time / 1e9, 3)
        );
        if !arguments.json {
            terminal::print(line).ok();
        }
        seconds.insert(id, json!(time));
    };
    if arguments.window {
        (window()?.bench)(&arguments.backend.choice, 2 * side, &mut report)?;
    } else {
        if let Some(device) = backend.engines()[0].device() {
            bench::on_gpu(device, 2 * side, &mut report)?;
        }
        bench::on_cpu(side, &mut report)?;
        crate::inspect::bench_kinds::on_cpu(side, &mut report)?;
        crate::diagnose::bench::on_cpu(side, &mut report)?;
    }
    if arguments.json {
        let device = backend.device().map(|card| &card.name);
        terminal::print_json(
            &json!({"device": device, "threads": rayon::current_num_threads(), "side": side, "seconds": seconds}),
        )?;
    }
    Ok(())
}

pub(super) fn bench_bricks(window: Window, gibibytes: usize, is_json: bool) -> anyhow::Result<ExitCode> {
    let (mut measures, mut has_passed) = (serde_json::Map::new(), true);
    (window.bench_bricks)(gibibytes, &mut |Measure { id, what, value, unit, limit }| {
        let is_met = limit.is_none_or(|limit| value <= limit);
        has_passed &= is_met;
        let verdict = limit.map(|limit| format!("{} {}", if is_met { "within" } else { "MISSES" }, rounded(limit, 4)));
        if !is_json {
            terminal::print(format!(
                "{id:15}{:>7} {unit}  {:14}{what}",
                rounded(value, 4),
                verdict.unwrap_or_default()
            ))
            .ok();
        }
        measures.insert(id, json!({"value": value, "unit": unit, "limit": limit}));
    })?;
    let all = json!({"threads": rayon::current_num_threads(), "gibibytes": gibibytes, "measures": measures});
    terminal::status(if is_json { terminal::print_json(&all) } else { Ok(()) }, has_passed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::arguments::BackendArgument;
    use crate::inspect::verify::compare;

    #[test]
    fn a_difference_fails_the_check_and_leaves_a_small_case() {
        let found = compare(1, 0, Limits::HOPPER, &Default::default(), |case, lattice, out| {
            crate::cpu::fetch(&case.texels, &case.setup, lattice, out);
            out[0] ^= 1;
            Ok(())
        });
        let found = found.unwrap();
        assert_eq!(found.differences, 2);

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("case.json");
        let backend = BackendArgument { choice: Default::default() };
        let arguments = Verify { samples: 1, seed: 0, output: Some(path.clone()), force: false, backend };
        assert_eq!(report(&arguments, &Backend::cpu(), &found).unwrap(), ExitCode::FAILURE);
        let text = std::fs::read_to_string(path).unwrap();
        let case: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert!(text.len() < 4000 && case["gpu"] != case["model"] && case["at"].is_array(), "{text}");
    }
}
