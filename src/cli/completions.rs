//! `texelscope completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::arguments::Arguments;
use super::terminal;

#[derive(Args)]
pub(super) struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

pub(super) fn run(arguments: Completions) -> anyhow::Result<()> {
    // The generator panics if it cannot write, as it cannot to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Arguments::command(), "texelscope", &mut script);
    Ok(terminal::print_verbatim(&String::from_utf8_lossy(&script))?)
}
