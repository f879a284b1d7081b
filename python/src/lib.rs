//! `texelscope._native`: hands Python's objects to `texelscope::bindings`. `python/texelscope` is what users call.

mod buffers;
mod dlpack;
mod errors;
mod reading;
mod resampling;
mod textures;
mod threads;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs a command line, and returns its exit status.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    let status = py.detach(|| texelscope::executable_with(words));
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::reading::Reader;
    #[pymodule_export]
    use super::resampling::{Resampling, plan_regridding};
    #[pymodule_export]
    use super::textures::Texture;

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
