//! `texelscope report`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::terminal;
use crate::capture::Capture;
use crate::present::report;

#[derive(clap::Args)]
pub(super) struct Report {
    /// What `texelscope run -o` wrote
    #[arg(required_unless_present = "example")]
    capture: Option<PathBuf>,
    /// A built-in capture, in place of a file
    #[arg(long, value_name = "NAME", conflicts_with = "capture", value_parser = ["capture"], ignore_case = true)]
    example: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there is a mistake, and with 2 if the program could not be watched
    #[arg(long)]
    check: bool,
    /// Show every finding and every site, and in JSON every sampled fetch
    #[arg(long)]
    all: bool,
}

/// A screenful. `more` says how to see the rest.
pub(super) fn text(capture: &Capture, is_whole: bool, more: &str) -> String {
    match report::text(capture, is_whole) {
        (text, 0) => text,
        (text, hidden) => format!(
            "{text}\n{} not shown. {more}",
            report::count(hidden as u64, "more finding is", "more findings are")
        ),
    }
}

/// A run that could not be watched must not pass a check.
pub(super) fn status(capture: &Capture) -> u8 {
    match capture.mistakes() {
        0 => 2 * u8::from(capture.recording.gaps.iter().any(|gap| gap.id.starts_with("cupti-"))),
        _ => 1,
    }
}

pub(super) fn run(arguments: Report) -> anyhow::Result<ExitCode> {
    let capture = arguments.capture.map_or_else(Capture::example, Capture::open)?;
    let printed = match arguments.json {
        true => terminal::print_json(&capture.json(arguments.all)),
        false => terminal::print(text(&capture, arguments.all, "Add --all to see every one.")),
    };
    terminal::status(printed, true)?;
    Ok(if arguments.check { status(&capture) } else { 0 }.into())
}
