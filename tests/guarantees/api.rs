//! The library's public API. It is pinned by compiling: what is listed here may be added to, but never changed.

#![allow(clippy::type_complexity, reason = "types are spelled out in order to pin them")]

use std::fmt::{Debug, Display};
use std::path::PathBuf;
use std::str::FromStr;

use texelscope::*;

macro_rules! items {
    ($($item:path: $type:ty;)+) => { $(const _: $type = $item;)+ };
}

macro_rules! fields {
    ($($owner:ty { $($field:ident: $type:ty),+ })+) => {
        $(const _: fn(&$owner) = |value| { $(let _: &$type = &value.$field;)+ };)+
    };
}

macro_rules! traits {
    ($($($type:ty),+: [$($bounds:tt)+];)+) => {
        $(const _: () = {
            const fn has<T: $($bounds)+ + Send + Sync>() {}
            $(has::<$type>();)+
        };)+
    };
}

items! {
    diagnose: fn(&Volume, &Question) -> Result<Diagnosis>;
    resample: fn(&Backend, &Volume, &ResampleOptions) -> Result<Volume>;
    verify: fn(&Backend, u64, u64, &Progress) -> Result<Verification>;
    DUMP_HEADER: &str;
    Axis::ALL: [Axis; 3];
    Limits::HOPPER: Limits;
    Volume::from_values: fn(Size, usize, &[u16]) -> Result<Volume>;
    Volume::values: fn(&Volume) -> Option<&[f32]>;
    PerAxis::splat: fn(f64) -> PerAxis<f64>;
    PerAxis::new: fn(Axis, Axis, Axis) -> PerAxis<Axis>;
    Size::new: fn(usize, usize, usize) -> Size;
    TexelIndex::new: fn(usize, usize, usize) -> TexelIndex;
    Coordinate::new: fn(f32, f32, f32) -> Coordinate;
    Coordinate::to_array: fn(Coordinate) -> [f32; 3];
    World::new: fn(f64, f64, f64) -> World;
    Dataset::from: fn(Volume) -> Dataset;
    Error::from: fn(std::io::Error) -> Error;
    BackendChoice::Auto: BackendChoice;
    BackendChoice::Cpu: BackendChoice;
    BackendChoice::Cuda: fn(Vec<usize>) -> BackendChoice;
    OutputType::Same: OutputType;
    OutputType::Fetched: OutputType;
    OutputType::Physical: fn(DataType) -> OutputType;
    Axis::name: fn(Axis) -> &'static str;
    Backend::cpu: fn() -> Backend;
    Backend::new: fn(&BackendChoice) -> Result<Backend>;
    Backend::devices: fn() -> Result<Vec<DeviceInfo>>;
    Backend::name: fn(&Backend) -> &'static str;
    Backend::device: fn(&Backend) -> Option<&DeviceInfo>;
    Backend::limits: fn(&Backend) -> Limits;
    Combination::of: fn(Combination, &Dataset, &Dataset, Option<usize>) -> Result<Dataset>;
    Combination::of_volumes: fn(Combination, &Volume, &Volume) -> Result<Volume>;
    Comparison::of: fn(&Dataset, &Dataset, Option<usize>) -> Result<Comparison>;
    Comparison::of_volumes: fn(&Volume, &Volume) -> Result<Comparison>;
    Comparison::is_within: fn(&Comparison, f64) -> bool;
    CoordinateMap::apply: fn(&CoordinateMap, Coordinate) -> Coordinate;
    CopyLayout::byte_offset: fn(&CopyLayout, TexelIndex) -> usize;
    CopyLayout::c_index: fn(&CopyLayout, TexelIndex) -> Option<[usize; 3]>;
    CopyOptions::resolve: fn(&CopyOptions, &Header) -> Result<CopyLayout>;
    CopyOptions::apply: fn(&CopyOptions, &Volume) -> Result<Volume>;
    DataType::bytes: fn(DataType) -> usize;
    DataType::is_float: fn(DataType) -> bool;
    Dataset::texture_options: fn(&Dataset) -> Option<TextureOptions>;
    Dataset::open: fn(PathBuf, &OpenOptions) -> Result<Dataset>;
    Dataset::header: fn(&Dataset) -> &Header;
    Dataset::host_header: fn(&Dataset) -> &Header;
    Dataset::format: fn(&Dataset) -> &'static str;
    Dataset::notes: fn(&Dataset) -> &[String];
    Dataset::variables: fn(&Dataset) -> &[String];
    Dataset::variable: fn(&Dataset) -> Option<&str>;
    Dataset::read_frame: fn(&Dataset, usize) -> Result<Volume>;
    Dataset::statistics: fn(&Dataset, usize) -> Result<Statistics>;
    Dataset::findings: fn(&Dataset) -> Vec<Finding>;
    DeviceInfo::is_measured: fn(&DeviceInfo) -> bool;
    Error::cause: fn(&Error) -> &Error;
    Example::title: fn(Example) -> &'static str;
    Example::guidance: fn(Example) -> &'static str;
    Example::scene: fn(Example) -> Result<Scene>;
    Export::plan: fn(&Backend, &Dataset, &ResampleOptions, PathBuf) -> Result<Export>;
    Export::header: fn(&Export) -> &Header;
    Export::notes: fn(&Export) -> &[String];
    Export::memory: fn(&Export) -> u64;
    Export::write: fn(Export, bool, &Progress) -> Result<Written>;
    Finding::of_settings: fn(&Header, &CopyOptions, &TextureOptions) -> Vec<Finding>;
    Geometry::from_steps: fn(Option<World>, PerAxis<World>, Option<Space>) -> Geometry;
    Geometry::set_coordinates: fn(&mut Geometry, Axis, Vec<f64>);
    Geometry::set_unit: fn(&mut Geometry, &str);
    Geometry::spacing: fn(&Geometry) -> Option<PerAxis<f64>>;
    Geometry::world_at: fn(&Geometry, PerAxis<f64>) -> World;
    Header::new: fn(Size, DataType) -> Header;
    Header::physical: fn(&Header, f64) -> f64;
    Header::frame_bytes: fn(&Header) -> usize;
    HostOrder::permutation: fn(HostOrder) -> PerAxis<Axis>;
    Limits::allow: fn(&Limits, Size) -> bool;
    Observation::new: fn(Coordinate, &str) -> Result<Observation>;
    Observation::got: fn(&Observation) -> Vec<&str>;
    Plane::axes: fn(Plane) -> [Axis; 3];
    Progress::fraction: fn(&Progress) -> f64;
    Progress::cancel: fn(&Progress);
    RawLayout::new: fn(Size, DataType, usize) -> RawLayout;
    Sampler::effective_address: fn(&Sampler, Axis) -> AddressMode;
    Setup::fetched_type: fn(&Setup) -> DataType;
    Setup::fetched_value: fn(&Setup, u32) -> f64;
    Size::count: fn(Size) -> usize;
    Slice::read: fn(&Backend, &Dataset, usize, &TextureOptions, Viewport) -> Result<(Slice, Vec<String>)>;
    Slice::is_inside: fn(&Slice, usize, usize) -> bool;
    Texture::read_back: fn(&Texture, &Volume) -> Result<Readback>;
    Texture::new: fn(&Backend, &Volume, &TextureOptions) -> Result<Texture>;
    Texture::with_options: fn(&Texture, &TextureOptions) -> Result<Texture>;
    Texture::setup: fn(&Texture) -> &Setup;
    Texture::notes: fn(&Texture) -> Vec<String>;
    Texture::fetch: fn(&Texture, &[Coordinate]) -> Result<Vec<u32>>;
    Texture::probe: fn(&Texture, Coordinate) -> Result<Probe>;
    Texture::program: fn(&Texture, Coordinate, Language, &str) -> String;
    TextureOptions::resolve: fn(&TextureOptions, &Header) -> Result<Setup>;
    Transcript::read: fn(PathBuf) -> Result<Transcript>;
    Transcript::parse: fn(&str) -> Result<Transcript>;
    Verdict::copy_worked: fn(Verdict) -> bool;
    Verdict::message: fn(Verdict) -> &'static str;
    Viewport::whole: fn(Size, Plane, f64) -> Viewport;
    Volume::permuted: fn(&Volume, PerAxis<Axis>) -> Result<Volume>;
    Volume::from_bytes: fn(Header, &[u8]) -> Result<Volume>;
    Volume::header: fn(&Volume) -> &Header;
    Volume::bytes: fn(&Volume) -> &[u8];
    Volume::stored: fn(&Volume, TexelIndex) -> Option<Vec<f64>>;
}

fields! {
    AxisInfo { name: Option<String>, unit: Option<String>, spacing: Option<f64>, coordinates: Option<Vec<f64>> }
    Cause {
        id: String, message: String, remedy: String, reproduce: Vec<String>, preview: Preview, cure: Remedy,
        at_next: Vec<f64>
    }
    Comparison { samples: u64, differing: u64, unmatched: u64, largest: f64, rms: f64, worst: Option<WorstSample> }
    CoordinateMap { order: PerAxis<Axis>, scale: PerAxis<f64>, offset: PerAxis<f64> }
    CopyLayout { size: Size, pitch: usize, slice_height: usize, dtype: DataType, channels: usize }
    CopyOptions {
        extent: Option<Size>, pitch: Option<usize>, slice_height: Option<usize>,
        reinterpret: Option<(DataType, usize)>, allow_overrun: bool, declared: HostOrder
    }
    DeviceInfo { ordinal: usize, name: String, compute_capability: (i32, i32), memory: u64, limits: Limits }
    Diagnosis {
        status: Status, causes: Vec<Cause>, next: Option<Coordinate>, expected: Vec<Vec<f64>>,
        findings: Vec<Finding>
    }
    Finding { id: &'static str, severity: Severity, message: String, fix: String, remedy: Option<Remedy> }
    Geometry {
        axes: PerAxis<AxisInfo>, origin: Option<World>, directions: Option<PerAxis<World>>, space: Option<Space>
    }
    Header {
        size: Size, channels: usize, frames: usize, dtype: DataType, scale: f64, offset: f64, fill: Option<f64>,
        value_name: Option<String>, value_unit: Option<String>, geometry: Geometry, time: AxisInfo
    }
    HostTexel { index: TexelIndex, stored: Vec<f64>, physical: Vec<f64> }
    Layer { channels: usize, values: Vec<f64> }
    Limits { usual: Size, alternate: Size }
    Observation { at: Coordinate }
    OpenOptions {
        variable: Option<String>, axes: Option<AxisOrder>, raw: Option<RawLayout>, endian: Option<Endian>,
        skip: Option<u64>, select: Option<Vec<usize>>, permute: Option<PerAxis<Axis>>, copy: CopyOptions,
        spacing: Option<PerAxis<f64>>, coordinates: Vec<(String, Vec<f64>)>
    }
    PerAxis<bool> { x: bool, y: bool, z: bool }
    Preview {
        permute: Option<PerAxis<Axis>>, copy: CopyOptions, texture: TextureOptions, coordinates: CoordinateMap,
        at: Vec<Coordinate>, got_as: Option<GotAs>
    }
    Probe {
        at: Coordinate, host: Option<HostTexel>, bits: Vec<u32>, value: Vec<f64>, physical: Vec<f64>,
        ideal: Vec<f64>, model_bits: Option<Vec<u32>>, findings: Vec<Finding>
    }
    Question {
        copy: CopyOptions, texture: TextureOptions, observations: Vec<Observation>, got_as: Option<GotAs>,
        permute: Option<PerAxis<Axis>>
    }
    RawLayout { size: Size, dtype: DataType, channels: usize }
    Readback { host: Totals, device: Totals, is_from_gpu: bool, verdict: Verdict }
    Remedy {
        label: String, texture: Option<TextureOptions>, at: Option<Coordinate>, copy: Option<CopyOptions>,
        permute: Option<PerAxis<Axis>>
    }
    ResampleOptions {
        grid: Grid, method: Method, texture: TextureOptions, dtype: OutputType, frame: Option<usize>,
        skip_missing: bool, missing_outside: bool, no_longitude_wrap: bool, memory: Option<u64>
    }
    Sampler { normalized: bool, address: PerAxis<AddressMode>, filter: Filter, read: ReadMode, border: [f32; 4] }
    Scene {
        volume: Volume, second: Option<Volume>, copy: CopyOptions, texture: TextureOptions, at: Coordinate,
        printed: Option<String>
    }
    Setup { format: DataType, channels: usize, sampler: Sampler }
    Slice { viewport: Viewport, host: Layer, texture: Layer }
    Statistics { stored: Option<[f64; 2]>, sum: f64, physical: Option<[f64; 2]>, missing: u64 }
    TextureOptions {
        format: Option<DataType>, channels: Option<usize>, normalized: bool, address: PerAxis<AddressMode>,
        filter: Filter, read: Option<ReadMode>, border: [f64; 4]
    }
    Totals { count: u64, not_finite: u64, sum: f64, range: Option<[f64; 2]> }
    Transcript { observations: Vec<Observation>, skipped: Vec<usize> }
    Verification { samples: u64, setups: u64, differences: u64 }
    Viewport { plane: Plane, depth: f64, corner: [f64; 2], step: [f64; 2], pixels: [usize; 2] }
    WorstSample { index: TexelIndex, channel: usize, frame: usize, a: f64, b: f64 }
    Written { paths: Vec<PathBuf>, notes: Vec<String> }
}

traits! {
    Axis: [Copy + Debug + Eq];
    AxisInfo, Geometry, Grid, Layer, OpenOptions, Question, Remedy, ResampleOptions, Transcript:
        [Clone + Debug + Default + PartialEq];
    AxisOrder: [Clone + Debug + Eq];
    Backend, Dataset, Probe, Scene, Volume, Written: [Clone + Debug];
    BackendChoice: [Clone + Debug + Default + Eq];
    Cause, DeviceInfo, Diagnosis, Finding, Header, HostTexel, Observation, Preview, Slice: [Clone + Debug + PartialEq];
    Comparison, CopyLayout, Limits, RawLayout, Readback, Sampler, Setup, Statistics, Totals, Viewport, WorstSample:
        [Copy + Debug + PartialEq];
    Coordinate, CoordinateMap, CopyOptions, Size, TexelIndex, TextureOptions, World:
        [Copy + Debug + Default + PartialEq];
    OutputType: [Copy + Debug + Default + Eq];
    Progress, Verification: [Clone + Debug + Default];
    Texture: [Clone];
    AxisOrder, BackendChoice, OutputType, RawLayout: [FromStr];
    Axis, Backend, OutputType, RawLayout, Size: [Display];
    Error: [std::error::Error + 'static];
}

const _: fn(Size, PerAxis<f64>, World, Header) -> [Grid; 8] = |size, factors, about, header| {
    [
        Grid::Same,
        Grid::Size { size, align: None::<Align> },
        Grid::Scale { factors, align: None::<Align> },
        Grid::Spacing(factors),
        Grid::Rotate { about, degrees: 0f64, size: Some(size) },
        Grid::Matrix { rows: [[0f64; 4]; 3], size: Some(size) },
        Grid::Like(Box::new(header)),
        Grid::Axes(vec![(String::new(), vec![0f64])]),
    ]
};

const _: fn(&Backend, PerAxis<f64>, ResampleOptions) -> Result<Export> = |backend, spacing, mut options| {
    let _ = [Grid::Zoom { factor: 0f64, align: None::<Align> }, Grid::Isotropic(0f64), Grid::Straight(Some(spacing))];
    options.fill = Some(0f64);
    Export::plan_variables(backend, "in.nc", &[String::new()], &options, "out.nc")
};

const _: fn(Error) -> bool = |error| {
    use Error::*;
    matches!(error, File { path: _, error: _ } | Io(_) | Damaged { cause: _ } | Truncated { needed: _, found: _ })
        || matches!(error, Unsupported { feature: _, fix: _ } | Unrecognised { fix: _ } | Exists | Cancelled)
        || matches!(error, Choice { cause: _, choices: _ } | Invalid { cause: _, fix: _ } | OutOfMemory { bytes: _ })
        || matches!(error, Refused { name: _, cause: _, fix: _ } | Cuda { cause: _, fix: _ })
};

const _: fn(Error) -> bool = |error| {
    use Error::*;
    matches!(error, Incomplete { cause: _, fix: _ } | Inconsistent { cause: _, fix: _ } | Changed { cause: _, fix: _ })
        || matches!(error, NoVolume { cause: _, fix: _ } | NoRoom { cause: _, fix: _ } | Internal { cause: _ })
};

/// These are also the words of the command line and of JSON.
#[test]
fn named_values_keep_their_spelling() {
    macro_rules! spelled {
        ($($type:ident { $($variant:ident = $name:literal),+ })+) => {$($(
            assert_eq!(($type::$variant.name(), $type::$variant.to_string()), ($name, $name.to_owned()));
            assert!($name.parse::<$type>().unwrap() == $type::$variant && $type::ALL.contains(&$type::$variant));
        )+)+};
    }
    spelled! {
        AddressMode { Wrap = "wrap", Clamp = "clamp", Mirror = "mirror", Border = "border" }
        Align { Edges = "edges", Corners = "corners" }
        Combination { Sum = "sum", Difference = "difference" }
        DataType {
            U8 = "u8", I8 = "i8", U16 = "u16", I16 = "i16", U32 = "u32", I32 = "i32", U64 = "u64", I64 = "i64",
            F16 = "f16", F32 = "f32", F64 = "f64"
        }
        Endian { Little = "little", Big = "big" }
        Example {
            Regrid = "regrid", Channels = "channels", AxisOrder = "axis-order", Pitched = "pitched", Dither = "dither"
        }
        Filter { Point = "point", Linear = "linear" }
        GotAs { Float = "float", Int = "int", LowByte = "low-byte", Bits = "bits" }
        HostOrder { Zyx = "zyx", Zxy = "zxy", Yzx = "yzx", Yxz = "yxz", Xzy = "xzy", Xyz = "xyz" }
        Language { Cuda = "cuda", Cupy = "cupy", Rust = "rust" }
        Method { Texture = "texture", Nearest = "nearest", Linear = "linear", Cubic = "cubic", Area = "area" }
        Plane { Xy = "xy", Xz = "xz", Yz = "yz" }
        RayMode { Maximum = "maximum", Shaded = "shaded" }
        ReadMode { Element = "element", NormalizedFloat = "normalized-float" }
        Severity { Mistake = "mistake", Note = "note" }
        Space { Ras = "RAS", Lps = "LPS", Las = "LAS" }
        Status { AsStated = "as-stated", Explained = "explained", Unexplained = "unexplained" }
        Verdict { Same = "same", Converted = "converted", Rearranged = "rearranged", Different = "different" }
    }
}

items! {
    Texture::project: fn(&Texture, &Viewport, &RayOptions) -> Result<Projection>;
    Viewport::of_cut: fn(Size, Plane, Cut, f64) -> Viewport;
    RayOptions::default: fn() -> RayOptions;
}

fields! {
    Viewport { cut: Cut }
    RayOptions { mode: RayMode, channels: std::ops::Range<usize>, range: [f64; 2], opacity: f64 }
    Projection { values: Layer, light: Vec<f32>, opacity: Vec<f32>, depth: Vec<f32> }
}

const _: [Cut; 3] = [
    Cut::Straight,
    Cut::Oblique { degrees: [0.0; 3], proportions: PerAxis::new(1.0, 1.0, 1.0) },
    Cut::Mosaic { columns: 1 },
];

items! {
    Texture::create: fn(&Backend, &TextureData, &DescriptorOptions) -> Result<Texture>;
    Texture::with_descriptor: fn(&Texture, &DescriptorOptions) -> Result<Texture>;
    Texture::descriptor: fn(&Texture) -> &Descriptor;
    Texture::fetch_like: fn(&Texture, &Request, &[Coordinate]) -> Result<Vec<u32>>;
    Texture::fetch_each: fn(&Texture, &[Request]) -> Result<Vec<[u32; 4]>>;
    Texture::probe_request: fn(&Texture, &Request) -> Result<Probe>;
    TextureData::from_levels: fn(Vec<Volume>) -> Result<TextureData>;
    TextureData::with_box_mips: fn(&TextureData, TextureKind) -> Result<TextureData>;
    DescriptorOptions::resolve: fn(&DescriptorOptions, &TextureData) -> Result<Descriptor>;
    Dataset::read_texture: fn(&Dataset, usize) -> Result<TextureData>;
    Slice::of_texture: fn(&Texture, Viewport, Lookup) -> Result<Slice>;
    Request::at: fn([f32; 2]) -> Request;
}

fields! {
    Request { at: Coordinate, layer: Option<i32>, lookup: Lookup }
    Descriptor { kind: TextureKind, storage: TextureStorage, levels: usize, packing: Option<Packing>, api: Api }
    Verification { topics: Vec<TopicVerification> }
}
