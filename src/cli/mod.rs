//! The commands.

mod arguments;
mod code;
mod command_line;
mod compare;
mod completions;
mod diagnose;
mod fetches;
mod info;
mod machine;
mod opening;
mod report;
mod resample;
mod run;
mod sample;
pub(crate) mod signals;
mod slice;
mod subject;
mod terminal;
mod texture_input;
mod uploaded;

use std::path::Path;
use std::process::ExitCode;

use arguments::{FileOrExample, Input};
use clap::{CommandFactory, Parser};
use command_line::{Arguments, BuiltIn, Command};
use subject::Subject;

use crate::{Launch, Window};

/// Runs a command line. With no command, it opens the window.
pub(crate) fn run(words: impl IntoIterator<Item = std::ffi::OsString>, window: Option<Window>) -> ExitCode {
    let window = || {
        window.ok_or_else(|| {
            anyhow::anyhow!("this build has no window. Use another command, or build with the gui feature")
        })
    };
    let Arguments { command, file, example, input, texture, kind } = Arguments::parse_from(words);
    let is_example_capture = example == Some(BuiltIn::Capture);
    let example = if let Some(BuiltIn::Scene(example)) = example { Some(example) } else { None };
    terminal::hush_decoder_panics();

    let succeed = |result: anyhow::Result<()>| result.map(|()| ExitCode::SUCCESS);
    let result = match command {
        Some(Command::Run(arguments)) => run::run(arguments, window),
        Some(Command::Report(arguments)) => report::run(arguments),
        Some(Command::Info(arguments)) => info::run(arguments),
        Some(Command::Sample(arguments)) => succeed(sample::run(*arguments)),
        Some(Command::Diagnose(arguments)) => diagnose::run(*arguments),
        Some(Command::Slice(arguments)) => succeed(slice::run(*arguments)),
        Some(Command::Resample(arguments)) => succeed(resample::run(*arguments)),
        Some(Command::Compare(arguments)) => compare::run(arguments),
        Some(Command::Code(arguments)) => succeed(code::run(arguments)),
        Some(Command::Verify(arguments)) => machine::verify(arguments),
        Some(Command::Bench(arguments::Bench { sparse: Some(gibibytes), json, .. })) => {
            window().and_then(|window| machine::bench_bricks(window, gibibytes.into(), json))
        }
        Some(Command::Bench(arguments)) => succeed(machine::bench(arguments, window)),
        Some(Command::Devices(arguments)) => succeed(machine::devices(arguments)),
        Some(Command::Completions(arguments)) => succeed(completions::run(arguments, Arguments::command())),
        None => succeed(
            launch(FileOrExample { file, example }, &input, &texture)
                .and_then(|launch| (window()?.open)(Launch { kind, is_example_capture, ..launch })),
        ),
    };
    result.unwrap_or_else(|error| {
        if terminal::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        terminal::tell("error", error);
        ExitCode::from(2)
    })
}

fn launch(volume: FileOrExample, input: &Input, texture: &arguments::TextureArguments) -> anyhow::Result<Launch> {
    check_file(volume.file.as_deref())?;
    let subject = Subject::new(&volume)?;
    // The window reports a file that cannot be read.
    let dump = volume.file.as_deref().and_then(|file| crate::dataset::dump::Dump::read(file).ok()?);
    Ok(Launch {
        file: volume.file,
        example: volume.example,
        open: subject.open_options(input),
        frame: input.frame.unwrap_or(0),
        texture: texture.over(subject.scene().map(|scene| scene.texture).or(dump.map(|dump| dump.options))),
        given: texture.clone(),
        ..Launch::default()
    })
}

/// A mistyped command looks like a file, and deserves a word rather than a window.
fn check_file(file: Option<&Path>) -> anyhow::Result<()> {
    match file.filter(|file| !file.exists()) {
        Some(file) => {
            anyhow::bail!("{}: there is no such file or command. Check the path, or see --help", file.display())
        }
        None => Ok(()),
    }
}
