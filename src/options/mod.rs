//! The input and texture options: parsed for the commands, and spelled out again for the window.

pub(crate) mod flags;
mod kind;
mod words;

use clap::Args;
pub(crate) use kind::KindArguments;
pub(crate) use words::Words;

use crate::formats::parse_texel_type;
use crate::present::parse;
use crate::{
    AddressMode, Axis, AxisOrder, BackendChoice, CopyOptions, DataType, Endian, Filter, HostOrder, OpenOptions,
    PerAxis, RawLayout, ReadMode, Size, TextureOptions,
};

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct Input {
    /// The variable, dataset, array or series in a container
    #[arg(long, value_name = "NAME")]
    var: Option<String>,
    /// The index on the time axis [default: 0; resample keeps every frame]
    #[arg(long, value_name = "N")]
    pub frame: Option<usize>,
    /// The channels to take
    #[arg(long, value_name = "0,2,5", value_parser = parse::numbers::<usize>)]
    select: Option<std::vec::Vec<usize>>,
    /// What a bare array's dimensions are, slowest first
    #[arg(long, value_name = "tzyxc")]
    axes: Option<AxisOrder>,
    /// The layout of a headerless file, binary or text, such as 32,32,32:u8
    #[arg(long, value_name = "NX,NY,NZ:TYPE[xC]")]
    raw: Option<RawLayout>,
    /// Its byte order: little or big [default: little]
    #[arg(long, value_name = "ORDER")]
    endian: Option<Endian>,
    /// The bytes before its first value
    #[arg(long, value_name = "BYTES")]
    skip: Option<u64>,
    /// Transpose: with yzx, the new x is the old y, the new y the old z, the new z the old x
    #[arg(long, value_name = "yzx", value_parser = parse::permutation)]
    permute: Option<PerAxis<Axis>>,
    /// Upload as a cudaMemcpy3D of this many texels would [default: the volume's size]
    #[arg(long, value_name = "NX,NY,NZ", value_parser = parse::size)]
    extent: Option<Size>,
    /// The copy's bytes from one row to the next [default: one row of the extent]
    #[arg(long, value_name = "BYTES")]
    pitch: Option<usize>,
    /// The copy's rows from one slice to the next [default: the extent's height]
    #[arg(long, value_name = "ROWS")]
    slice_height: Option<usize>,
    /// Take the same bytes as texels of this type, such as u8x4
    #[arg(long, value_name = "TYPE[xC]", value_parser = parse_texel_type)]
    reinterpret: Option<(DataType, usize)>,
    /// Let the copy read past the end of the volume, and find zeros there
    #[arg(long)]
    allow_overrun: bool,
    /// What your program calls the host array's indices, such as xyz for a[x][y][z] [default: zyx]
    #[arg(long, value_name = "ORDER")]
    declared: Option<HostOrder>,
    /// Spacing for a file that has none
    #[arg(long, value_name = "S[,S,S]", value_parser = parse::per_axis, allow_hyphen_values = true)]
    source_spacing: Option<PerAxis<f64>>,
    /// Coordinates for a file that has none, written like --axis
    #[arg(long, value_name = "NAME=VALUES", value_parser = parse::axis)]
    source_axis: Vec<parse::AxisValues>,
}

impl Input {
    pub fn options(&self) -> OpenOptions {
        self.options_over(CopyOptions::default())
    }

    /// Takes from `copy` whatever the command line does not say.
    pub fn options_over(&self, copy: CopyOptions) -> OpenOptions {
        OpenOptions {
            copy: CopyOptions {
                extent: self.extent.or(copy.extent),
                pitch: self.pitch.or(copy.pitch),
                slice_height: self.slice_height.or(copy.slice_height),
                reinterpret: self.reinterpret.or(copy.reinterpret),
                allow_overrun: self.allow_overrun || copy.allow_overrun,
                declared: self.declared.unwrap_or(copy.declared),
                non_exhaustive: (),
            },
            variable: self.var.clone(),
            axes: self.axes.clone(),
            raw: self.raw,
            endian: self.endian,
            skip: self.skip,
            select: self.select.clone(),
            permute: self.permute,
            spacing: self.source_spacing,
            coordinates: self.source_axis.iter().map(parse::AxisValues::pair).collect(),
            coordinate_files: self.source_axis.iter().filter_map(|axis| axis.file.clone()).collect(),
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Texture")]
pub(crate) struct TextureArguments {
    /// The texel type: u8, i8, u16, i16, u32, i32, f16 or f32 [default: the stored type, or f32 where that will not do]
    #[arg(long, value_name = "TYPE")]
    format: Option<DataType>,
    /// 1, 2 or 4 [default: the fewest that hold the data]
    #[arg(long, value_name = "N")]
    channels: Option<usize>,
    /// Coordinates run from 0 to 1, not from 0 to the size
    #[arg(long)]
    normalized: bool,
    /// Coordinates are in texels, whatever an earlier option, an example or a dump says
    #[arg(long, overrides_with = "normalized")]
    no_normalized: bool,
    /// wrap, clamp, mirror or border; one, or three for x,y,z [default: clamp]
    #[arg(long, value_name = "MODE[,MODE,MODE]", value_parser = parse::address)]
    pub address: Option<PerAxis<AddressMode>>,
    /// point or linear [default: linear]
    #[arg(long)]
    filter: Option<Filter>,
    /// element or normalized-float [default: element, but normalized-float to filter 8- and 16-bit integers]
    #[arg(long, value_name = "MODE")]
    read: Option<ReadMode>,
    /// CUDA's borderColor: one value or four [default: 0]
    #[arg(long, value_name = "V[,V,V,V]", value_parser = parse::border, allow_hyphen_values = true)]
    border: Option<[f64; 4]>,
    #[command(flatten)]
    pub backend: BackendArgument,
}

impl TextureArguments {
    /// Takes from `base`, an example's or a dump's settings, whatever the command line does not say.
    pub fn over(&self, base: Option<TextureOptions>) -> TextureOptions {
        let base = base.unwrap_or_default();
        TextureOptions {
            format: self.format.or(base.format),
            channels: self.channels.or(base.channels),
            normalized: self.normalized || (base.normalized && !self.no_normalized),
            read: self.read.or(base.read),
            border: self.border.unwrap_or(base.border),
            address: self.address.unwrap_or(base.address),
            filter: self.filter.unwrap_or(base.filter),
            non_exhaustive: (),
        }
    }

    /// Whether any option is given that only a texture has.
    pub fn is_about_texture(&self) -> bool {
        self.format.is_some()
            || self.channels.is_some()
            || self.normalized
            || self.filter.is_some()
            || self.read.is_some()
    }
}

#[derive(Args, Clone, Debug, Default)]
pub(crate) struct BackendArgument {
    /// auto, cpu, cuda or cuda:N; resample also takes a list such as cuda:0,cuda:1
    #[arg(long = "backend", value_name = "BACKEND", default_value = "auto")]
    pub choice: BackendChoice,
}
