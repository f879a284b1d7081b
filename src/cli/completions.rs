//! `texelscope completions`.

use clap::Args;
use clap_complete::Shell;

use super::terminal;

#[derive(Args)]
pub(super) struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

pub(super) fn run(arguments: Completions, mut program: clap::Command) -> anyhow::Result<()> {
    // The generator panics if it cannot write, as it cannot to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "texelscope", &mut script);
    Ok(terminal::print_verbatim(&String::from_utf8_lossy(&script))?)
}
