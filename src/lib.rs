//! Open volumes, see what CUDA's `tex3D` returns for them, and resample them: on a GPU, or bit for bit without one.
//!
//! The CPU's model of the texture unit has been measured against Hopper cards (H100, H200) and no other generation.
//!
//! # Sampling
//!
//! ```
//! use texelscope::{Backend, BackendChoice, Coordinate, Size, Texture, TextureOptions, Volume};
//!
//! let squares = [1.0f32, 4.0, 9.0, 16.0, 25.0, 36.0, 49.0, 64.0];
//! let volume = Volume::from_values(Size::new(2, 2, 2), 1, &squares)?;
//! let backend = Backend::new(&BackendChoice::Auto)?;
//! let texture = Texture::new(&backend, &volume, &TextureOptions::default())?;
//!
//! let probe = texture.probe(Coordinate::new(0.66, 0.941, 0.918))?;
//! assert_eq!(probe.value[0] as f32, 18.902344);
//! assert!((probe.ideal[0] - 18.8067).abs() < 1e-4);
//! # Ok::<(), texelscope::Error>(())
//! ```
//!
//! # Other kinds of texture
//!
//! ```
//! use texelscope::{Backend, DescriptorOptions, Filter, Request, Size, Texture, TextureData, TextureKind, Volume};
//!
//! let image = Volume::from_values(Size::new(2, 2, 1), 1, &[0.0f32, 4.0, 8.0, 20.0])?;
//! let data = TextureData::from(image).with_box_mips(TextureKind::TwoD)?;
//! let mut options = DescriptorOptions::default();
//! options.kind = Some(TextureKind::TwoD);
//! options.mip_filter = Some(Filter::Linear);
//! let texture = Texture::create(&Backend::cpu(), &data, &options)?;
//!
//! let probe = texture.probe_request(&Request::at([0.25, 0.25]).lod(0.5))?;
//! assert_eq!((probe.call().as_str(), probe.value[0]), ("tex2DLod", 4.0));
//! # Ok::<(), texelscope::Error>(())
//! ```
//!
//! # Resampling a file
//!
//! Options start from `default()`, so that new ones can be added without breaking your code.
//!
//! ```no_run
//! use texelscope::{Backend, Dataset, Export, Grid, Method, OpenOptions, PerAxis, Progress, ResampleOptions};
//!
//! let scan = Dataset::open("scan.nii.gz", &OpenOptions::default())?;
//! let mut options = ResampleOptions::default();
//! options.grid = Grid::Spacing(PerAxis::splat(1.0));
//! options.method = Method::Cubic;
//! Export::plan(&Backend::cpu(), &scan, &options, "even.nrrd")?.write(false, &Progress::default())?;
//! # Ok::<(), texelscope::Error>(())
//! ```

// Some of what the window needs lives in the layers below it.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

mod backend;
#[doc(hidden)]
pub mod bindings;
#[doc(hidden)]
pub mod capture;
mod cli;
mod cuda;
mod dataset;
mod diagnose;
mod examples;
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "gui")]
mod gui;
mod inspect;
mod options;
mod present;
mod resample;

use texelscope_core::{cpu, error, grid, named, setting, texture, volume};
use texelscope_formats::{self as formats, encoding, lock, number, panics};

pub use backend::{Backend, BackendChoice};
pub use cuda::DeviceInfo;
pub use dataset::{Dataset, OpenOptions};
pub use diagnose::{
    Cause, Column, CoordinateMap, Diagnosis, Evidence, GotAs, LineOptions, Observation, Preview, PrintedLine, Question,
    ReadAs, Status, Transcript, diagnose, diagnose_output, diagnose_printed, diagnose_texture,
};
#[doc(inline)]
pub use error::{Error, Result};
pub use examples::{Example, Scene};
#[doc(inline)]
pub use formats::{AxisOrder, Endian, RawLayout};
#[doc(inline)]
pub use grid::{Align, Grid};
pub use inspect::{
    Combination, Comparison, Cut, Finding, HostTexel, Layer, Plane, Probe, Projection, RayMode, RayOptions, Readback,
    Remedy, Severity, Slice, Texture, TopicVerification, Totals, Verdict, Verification, Viewport, WorstSample, verify,
};
pub use present::code::{DUMP_HEADER, Language};
pub use resample::{Export, Method, OutputType, ResampleOptions, Written, resample};
#[doc(inline)]
pub use texture::{
    AddressMode, Api, CopyLayout, CopyOptions, Descriptor, DescriptorOptions, Filter, HostOrder, Limits, Lookup,
    Packing, ReadMode, Request, Sampler, Setup, TextureData, TextureKind, TextureOptions, TextureStorage,
};
#[doc(inline)]
pub use volume::{
    Axis, AxisInfo, Coordinate, DataType, Geometry, Header, PerAxis, Progress, Scalar, Size, Space, Statistics,
    TexelIndex, Volume, World,
};

/// What the command line asks the window to start with.
#[derive(Clone, Debug, Default)]
struct Launch {
    file: Option<std::path::PathBuf>,
    /// In place of a file. `open.copy` and `texture` then start from its settings.
    example: Option<Example>,
    /// Whether the built-in capture takes its place.
    is_example_capture: bool,
    open: OpenOptions,
    frame: usize,
    texture: TextureOptions,
    /// The texture options as they were given, which also override a workspace's.
    given: options::TextureArguments,
    /// The same for the kind and the levels.
    kind: options::KindArguments,
}

/// What the commands can ask of the window, which they know no other way.
#[derive(Clone, Copy)]
struct Window {
    open: fn(Launch) -> anyhow::Result<()>,
    /// On a cube with the given side.
    bench: fn(&BackendChoice, usize, inspect::bench::Report) -> Result<()>,
    /// On sparse volumes of so many GiB.
    bench_bricks: fn(usize, &mut dyn FnMut(inspect::bench::Measure)) -> Result<()>,
}

#[cfg(feature = "gui")]
const WINDOW: Option<Window> = Some(Window { open: gui::run, bench: gui::bench, bench_bricks: gui::bench_bricks });
#[cfg(not(feature = "gui"))]
const WINDOW: Option<Window> = None;

/// The `texelscope` executable. It is not part of the library's API.
#[doc(hidden)]
pub fn executable() -> std::process::ExitCode {
    executable_with(std::env::args_os())
}

/// The same for the Python package's command, whose process has the interpreter's arguments too.
#[doc(hidden)]
pub fn executable_with(words: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    cli::signals::watch();
    cli::run(words, WINDOW)
}

/// Lets the window's tests run the commands that it copies.
#[cfg(all(test, feature = "gui"))]
fn run_command(words: Vec<String>) -> std::process::ExitCode {
    cli::run(words.into_iter().map(Into::into), None)
}
