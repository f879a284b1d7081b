//! `texelscope run`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use super::{report, signals, terminal};
use crate::capture::{Recorder, RunOptions};
use crate::present::text::printable;
use crate::{Launch, Window};

#[derive(clap::Args)]
pub(super) struct Run {
    /// Keep the capture in this file, which will hold the program's data. An earlier capture is replaced
    #[arg(short, long, value_name = "CAPTURE")]
    output: Option<PathBuf>,
    /// Replace the output even if it is not a capture
    #[arg(long, requires = "output")]
    force: bool,
    /// If the program succeeds, exit with 1 if it has a mistake, and with 2 if it could not be watched
    #[arg(long)]
    check: bool,
    /// Open the capture in the window afterwards
    #[arg(long)]
    open: bool,
    /// Record only kernels whose names contain this, in which * stands for anything
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// Record only the first N launches of each kernel, each with its own content
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    launches: Option<u64>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

pub(super) fn run(arguments: Run, window: impl FnOnce() -> anyhow::Result<Window>) -> anyhow::Result<ExitCode> {
    let Run { output, force, check, open, kernel, launches, words } = arguments;
    let window = open.then(window).transpose()?;
    // The window needs a file for as long as it is open.
    let folder = (open && output.is_none()).then(tempfile::tempdir).transpose()?;
    let more = match &output {
        Some(path) => format!("`texelscope report {} --all` shows every one.", path.display()),
        None => "Keep the capture with -o, and `texelscope report --all` shows every one.".into(),
    };
    let output = output.or(folder.as_ref().map(|folder| folder.path().join("run.capture")));
    let mut program = Command::new(&words[0]);
    program.args(&words[1..]);
    let options = RunOptions { output, replace: force, kernel: kernel.clone(), launches };
    let mut recorder = Recorder::start(program, &options)?;
    let path = recorder.path().to_owned();
    if recorder.obstacle.is_some() {
        terminal::tell("note", "NVIDIA's CUPTI was not found, so the program runs unwatched");
    }
    // A second Ctrl+C must not cost the capture.
    let (status, capture) = signals::passing_on(recorder.program.id(), || {
        recorder.program.wait().map(|status| {
            signals::pass_on_to_nobody();
            (status, recorder.finish(status))
        })
    })?;

    let mut verdict = 2;
    match capture {
        Ok(capture) => {
            writeln!(std::io::stderr(), "\n{}", printable(&terminal::worded(report::text(&capture, false, &more))))
                .ok();
            if let Some(pattern) = kernel.filter(|_| capture.sites.is_empty() && capture.was_watched()) {
                terminal::tell("note", format!("no kernel whose name has {pattern:?} made a fetch. Check --kernel"));
            }
            verdict = report::status(&capture);
            drop(capture);
            let opened = window.map(|window| (window.open)(Launch { file: Some(path), ..Launch::default() }));
            opened.and_then(Result::err).into_iter().for_each(|error| terminal::tell("error", error));
        }
        Err(error) => terminal::tell("error", error),
    }
    drop(folder);
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        signals::die_of(signal);
    }
    Ok(if check && status.success() { verdict } else { status.code().unwrap_or(1) as u8 }.into())
}
