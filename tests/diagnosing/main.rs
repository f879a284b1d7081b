//! How far `diagnose` can be trusted: with printed lines, with whole outputs, and over many seeded programs.

mod lines;
mod outputs;
mod seeded;

use std::path::Path;
use std::process::Command;

use texelscope::{Diagnosis, Size, Volume};

fn noise(size: [usize; 3]) -> Volume {
    let (mut random, size) = (fastrand::Rng::with_seed(1), Size::from(size));
    Volume::from_values(size, 1, &(0..size.count()).map(|_| 100.0 * random.f32()).collect::<Vec<_>>()).unwrap()
}

fn ids(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.causes.iter().map(|cause| &*cause.id).collect()
}

/// The exit status, then standard output and standard error together.
fn run(folder: &Path, line: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    let output = command.args(line.split_whitespace()).current_dir(folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
