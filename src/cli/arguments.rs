//! The command line's grammar. Everything is parsed to plain values here.

use std::path::PathBuf;

use clap::Args;

pub(super) use crate::options::{BackendArgument, Input, TextureArguments};

use super::fetches::{FetchArguments, Parts};
use crate::options::KindArguments;
use crate::present::parse;

use crate::{Align, Axis, CoordinateMap, Example, GotAs, Grid, Method, OutputType, PerAxis, Size};

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(super) struct FileOrExample {
    /// The volume
    pub file: Option<PathBuf>,
    /// A built-in example, with its settings as the defaults: regrid, channels, axis-order, pitched or dither
    #[arg(long, value_name = "NAME")]
    pub example: Option<Example>,
}

#[derive(Args)]
pub(super) struct Info {
    #[command(flatten)]
    pub volume: FileOrExample,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also upload it under the texture options, sum up the array on the device, and exit 1 if the copy went wrong
    #[arg(long)]
    pub uploaded: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub texture: TextureArguments,
}

#[derive(Args)]
pub(super) struct Sample {
    #[command(flatten)]
    pub volume: FileOrExample,
    /// A coordinate, a cube's direction, or tex1Dfetch's index; repeat it for more
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Parts::parse, allow_hyphen_values = true, required_unless_present_any = ["points", "example"])]
    pub at: Vec<Parts>,
    /// Coordinates as an [n, axes] f32 array, or a .npz of arrays named points, index, layer, lod, dx and dy
    #[arg(long, value_name = "P.npy", conflicts_with = "at")]
    pub points: Option<PathBuf>,
    /// Pass each coordinate's parts to tex3D in this order
    #[arg(long, value_name = "zyx", value_parser = parse::permutation)]
    at_order: Option<PerAxis<Axis>>,
    /// Then multiply them by this
    #[arg(long, value_name = "F[,F,F]", value_parser = parse::per_axis, allow_hyphen_values = true)]
    at_scale: Option<PerAxis<f64>>,
    /// Then add this
    #[arg(long, value_name = "D[,D,D]", value_parser = parse::per_axis, allow_hyphen_values = true)]
    at_offset: Option<PerAxis<f64>>,
    /// Add this to the layer, or to the index of tex1Dfetch
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    index_offset: Option<i32>,
    /// Write the results as an [n, channels] array
    #[arg(short, long, value_name = "OUT.npy")]
    pub output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Show each step: coordinate, addressing, taps and result
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub texture: TextureArguments,
    #[command(flatten)]
    pub kind: KindArguments,
    #[command(flatten)]
    pub fetch: FetchArguments,
}

impl Sample {
    pub fn coordinate_map(&self) -> CoordinateMap {
        let usual = CoordinateMap::default();
        CoordinateMap {
            order: self.at_order.unwrap_or(usual.order),
            scale: self.at_scale.unwrap_or(usual.scale),
            offset: self.at_offset.unwrap_or(usual.offset),
            index_offset: self.index_offset.unwrap_or(0),
        }
    }
}

#[derive(Args)]
pub(super) struct Diagnose {
    #[command(flatten)]
    pub volume: FileOrExample,
    /// A coordinate that your kernel fetched at; repeat it, each with its --got
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Parts::parse, allow_hyphen_values = true)]
    pub at: Vec<Parts>,
    /// What it printed there, with every digit
    #[arg(long, value_name = "V[,V...]", allow_hyphen_values = true)]
    pub got: Vec<String>,
    /// Lines of its output, such as tex2D(1.5, 2.5) = 30, or rows of bare values; - is standard input
    #[arg(long, value_name = "FILE")]
    pub printed: Option<PathBuf>,
    /// What those lines are: fetches, or a block of the output [default: whichever accounts for them better]
    #[arg(long, value_name = "WHAT")]
    pub read_as: Option<crate::ReadAs>,
    /// What each number in a line is: x, y, z, layer, lod, index, got or skip [default: by its label or its place]
    #[arg(long, value_name = "skip,x,y,z,got", value_parser = parse::columns)]
    pub columns: Option<std::vec::Vec<crate::Column>>,
    /// The index in the output of a block's first value [default: it is looked for, or else 0,0,0]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse::index, conflicts_with = "at")]
    pub block_at: Option<crate::TexelIndex>,
    /// Lines to pass over, counted from 1
    #[arg(long, value_name = "3,7", value_parser = parse::numbers::<usize>)]
    pub leave_out: Option<std::vec::Vec<usize>>,
    /// Everything that your kernel wrote, one fetch for each sample of the grid
    #[arg(long, value_name = "MINE", conflicts_with_all = ["at", "got", "printed", "got_as", "read_as", "columns", "block_at", "leave_out"])]
    pub output: Option<PathBuf>,
    /// Its layout, if it has no header [default: the grid's size in the texture's type or f32]
    #[arg(long, value_name = "NX,NY,NZ:TYPE[xC]", requires = "output")]
    pub output_raw: Option<crate::RawLayout>,
    /// Its variable, if it is in a container [default: the only one, or that of --var]
    #[arg(long, value_name = "NAME", requires = "output")]
    pub output_var: Option<String>,
    /// How it printed them: float, int, low-byte or bits [default: each is tried]
    #[arg(long, value_name = "KIND")]
    pub got_as: Option<GotAs>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub texture: TextureArguments,
    #[command(flatten)]
    pub kind: KindArguments,
    #[command(flatten)]
    pub fetch: FetchArguments,
    #[command(flatten, next_help_heading = "Grid of an output or a block (with none, the texture's box)")]
    pub grid: GridArguments,
}

#[derive(Args)]
pub(super) struct Resample {
    /// The volume
    pub file: PathBuf,
    /// The file to write; its extension gives the format
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
    /// texture, nearest, linear, cubic or area [default: linear, but texture with an option that only a texture has]
    #[arg(long)]
    pub method: Option<Method>,
    /// same, fetched, or a type such as f32
    #[arg(long, value_name = "TYPE", default_value = "same")]
    pub dtype: OutputType,
    /// Leave missing values out of the blend, and scale the other weights up to 1
    #[arg(long)]
    pub skip_missing: bool,
    /// Write NaN, or the fill, for samples outside the source
    #[arg(long)]
    pub nan_outside: bool,
    /// The physical value to write for missing samples [default: NaN, or the source's fill]
    #[arg(long, value_name = "VALUE", value_parser = parse::number::<f64>, allow_hyphen_values = true)]
    pub fill: Option<f64>,
    /// These variables, into one NetCDF or Zarr output [default: all of them, unless --var names one]
    #[arg(long, value_name = "A,B", value_parser = parse::names, conflicts_with = "var")]
    pub vars: Option<std::vec::Vec<String>>,
    /// Give an OME-Zarr output coarser levels, for overviews
    #[arg(long, conflicts_with = "vars")]
    pub pyramid: bool,
    /// Print what was written, and the notes, as JSON
    #[arg(long)]
    pub json: bool,
    /// The host memory to work within, such as 512M [default: half of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse::bytes)]
    pub memory: Option<u64>,
    #[command(flatten, next_help_heading = "Grid (with none, the file is converted)")]
    pub grid: GridArguments,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub texture: TextureArguments,
}

#[derive(Args, Clone)]
pub(super) struct GridArguments {
    /// This many samples in the same box; --rotate and --matrix also take it
    #[arg(long, value_name = "NX,NY,NZ", value_parser = parse::size, conflicts_with_all = ["scale", "spacing", "like", "axis"])]
    pub size: Option<Size>,
    /// This many times as many samples in the same box; one number is for the axes in space
    #[arg(long, value_name = "F[,F,F]", value_parser = parse::amounts, allow_hyphen_values = true, group = "grid")]
    pub scale: Option<parse::Amounts>,
    /// What --size and --scale keep: edges, or corners for the end texels' centres [default: edges; corners on a latitude]
    #[arg(long, conflicts_with_all = ["spacing", "rotate", "matrix", "like", "axis"])]
    pub align: Option<Align>,
    /// Exactly this spacing, from the same first corner; one number is for the axes in space
    #[arg(long, value_name = "S[,S,S]", value_parser = parse::amounts, allow_hyphen_values = true, group = "grid")]
    pub spacing: Option<parse::Amounts>,
    /// An even grid along the world's axes, around a tilted or sheared volume; it also takes --spacing
    #[arg(long, conflicts_with_all = ["size", "scale", "align", "rotate", "matrix", "like", "axis"])]
    pub straighten: bool,
    /// Turn the content about the volume's centre, right-handed
    #[arg(long, value_name = "AX,AY,AZ:DEGREES", value_parser = |text: &str| parse::rotation(text, None), allow_hyphen_values = true, group = "grid")]
    pub rotate: Option<Grid>,
    /// 12 numbers, row by row, that take an output index to a source index
    #[arg(long, value_name = "M,...", value_parser = parse::matrix, allow_hyphen_values = true, group = "grid")]
    pub matrix: Option<[[f64; 4]; 3]>,
    /// Another file's grid, through both files' world coordinates; axes that it lacks stay as they are
    #[arg(long, value_name = "FILE", group = "grid")]
    pub like: Option<PathBuf>,
    /// World coordinates on an axis: NAME=START:STOP:STEP, NAME=V1,V2,... or NAME=@FILE; repeat it for other axes
    #[arg(long, value_name = "NAME=VALUES", value_parser = parse::axis, group = "grid")]
    pub axis: Vec<parse::AxisValues>,
}

#[derive(Args)]
pub(super) struct Verify {
    /// The least number of samples to compare
    #[arg(long, value_name = "N", default_value = "100000000")]
    pub samples: u64,
    /// Chooses the random set-ups
    #[arg(long, value_name = "N", default_value = "0")]
    pub seed: u64,
    /// Where to write the first differing case, if there is one [default: a new texelscope-case-N.json]
    #[arg(short, long, value_name = "CASE.json")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub backend: BackendArgument,
}

#[derive(Args)]
pub(super) struct Bench {
    /// The side of the CPU's cube; the GPU's is twice as long
    #[arg(long, value_name = "N", default_value = "256", value_parser = clap::value_parser!(u16).range(8..=512))]
    pub side: u16,
    /// Time the window instead, on the GPU's cube, without showing it
    #[arg(long)]
    pub window: bool,
    /// Time the window on sparse volumes of so many GiB, made in the temporary folder, and fail if it misses a target
    #[arg(long, value_name = "GIB", requires = "window", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub sparse: Option<u8>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub backend: BackendArgument,
}

#[derive(Args)]
pub(super) struct Devices {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
