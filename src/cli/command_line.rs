//! The whole command line: each command with its arguments, or else those of the window.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::arguments::{Bench, Devices, Diagnose, Info, Input, Resample, Sample, TextureArguments, Verify};
use crate::Example;

/// Inspect and resample CUDA 3D textures, with the GPU's exact bits on any machine (measured on Hopper only).
///
/// With no command, it opens the window: on FILE, or on a built-in volume.
#[derive(Parser)]
#[command(name = "texelscope", version, args_conflicts_with_subcommands = true, args_override_self = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The volume, capture or workspace to open in the window
    pub file: Option<PathBuf>,
    /// Open a built-in example: capture, regrid, channels, axis-order, pitched or dither
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    pub example: Option<BuiltIn>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub texture: TextureArguments,
    #[command(flatten)]
    pub kind: crate::options::KindArguments,
}

/// What the window can open without a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BuiltIn {
    Capture,
    Scene(Example),
}

impl std::str::FromStr for BuiltIn {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name.trim().eq_ignore_ascii_case("capture") {
            return Ok(Self::Capture);
        }
        name.parse().map(Self::Scene).map_err(|error| format!("{error}, capture"))
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run a CUDA program as it is, record its textures and fetches, and report its mistakes
    Run(super::run::Run),
    /// Report the mistakes in a capture
    Report(super::report::Report),
    /// Describe a volume: its size, type, geometry and range
    Info(Info),
    /// Show what tex2D, tex3D or any other fetch returns at some coordinates, beside the host's values
    Sample(Box<Sample>),
    /// Find the set-up that gives the values that your kernel printed, or its whole output
    Diagnose(Box<Diagnose>),
    /// Write a slice, a mosaic or a 3D view as a PNG
    Slice(Box<super::slice::Slice>),
    /// Resample a volume onto another grid, or convert it
    Resample(Box<Resample>),
    /// Compare two volumes value by value, or add or subtract them
    Compare(super::compare::Compare),
    /// Write a program that makes one fetch, or the header that saves your own texture
    Code(super::code::Code),
    /// Compare this machine's GPU with the CPU model, bit for bit
    Verify(Verify),
    /// Time this machine's GPU and CPU
    Bench(Bench),
    /// List the back ends and their limits
    Devices(Devices),
    /// Print a script that completes commands and options in a shell
    Completions(super::completions::Completions),
}
