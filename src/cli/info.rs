//! `texelscope info`.

use std::process::ExitCode;

use super::arguments::Info;
use super::opening::open_subject;
use super::{Subject, terminal, uploaded};
use crate::present::numbers::{byte_size, computed, exact, list, rounded};
use crate::present::{json, summary, text};
use crate::{Axis, Dataset, Statistics, World};

pub(super) fn run(arguments: Info) -> anyhow::Result<ExitCode> {
    let subject = Subject::new(&arguments.volume)?;
    let dataset = open_subject(&subject, &arguments.input)?;
    let statistics = dataset.statistics(arguments.input.frame.unwrap_or(0))?;
    let readback = arguments.uploaded.then(|| uploaded::read_back(&subject, &arguments)).transpose()?;
    let printed = if arguments.json {
        let mut info = json::info(&dataset, &statistics);
        info["uploaded"] = readback.as_ref().map(uploaded::to_json).into();
        terminal::print_json(&info)
    } else {
        let upload =
            readback.map(|readback| format!("\n\n{}\n{}", summary::readback(&readback), readback.verdict.message()));
        terminal::print_data(&(describe(&dataset, &statistics) + &upload.unwrap_or_default()))
    };
    terminal::status(printed, readback.is_none_or(|readback| readback.verdict.copy_worked()))
}

fn describe(dataset: &Dataset, statistics: &Statistics) -> String {
    let (header, geometry) = (dataset.header(), &dataset.header().geometry);
    let vector = |point: World| format!("({})", list(&point.to_array(), |value| rounded(value, 7)));
    let physical = statistics.physical.filter(|_| !header.stores_physical() || header.value_unit.is_some());
    let fields = [
        ("format", Some(dataset.format().to_owned())),
        ("variable", dataset.variable().map(str::to_owned)),
        ("variables", (dataset.variables().len() > 1).then(|| dataset.variables().join(", "))),
        ("size", Some(format!("{} ({})", summary::shape(header), byte_size(header.total_bytes())))),
        ("stored", statistics.stored.map(|range| range.map(|end| exact(end, header.dtype)).join(" to "))),
        ("sum", Some(computed(statistics.sum))),
        ("scaling", summary::scaling(header)),
        ("physical", physical.map(|range| summary::with_unit(range.map(computed).join(" to "), &header.value_unit))),
        ("missing", (statistics.missing > 0).then(|| statistics.missing.to_string())),
        ("x", summary::axis(&geometry.axes[Axis::X])),
        ("y", summary::axis(&geometry.axes[Axis::Y])),
        ("z", summary::axis(&geometry.axes[Axis::Z])),
        ("time", summary::axis(&header.time)),
        ("origin", geometry.origin.map(vector)),
        ("directions", geometry.directions.map(|all| all.to_array().map(vector).join(" "))),
        ("space", geometry.space.map(|space| space.to_string())),
    ];
    text::fields(fields)
}
