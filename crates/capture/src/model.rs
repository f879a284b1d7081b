//! What a capture holds: facts about one run, in CUDA's own numbers. Judging them is left to the reader, so that a
//! later release can say more about an old capture.
//!
//! These types are the stored format. A new field needs a default, and none may be renamed or change its meaning.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One run of a program. Records name each other by their places in these lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    pub command: Vec<String>,
    pub devices: Vec<String>,
    pub arrays: Vec<Array>,
    pub textures: Vec<Texture>,
    pub copies: Vec<Transfer>,
    pub failures: Vec<Failure>,
    pub instructions: Vec<Instruction>,
    pub launches: Vec<Launch>,
    /// Each is a texture's levels end to end, with no padding. A packed format's are its blocks.
    pub contents: Vec<Vec<u8>>,
    pub gaps: Vec<Gap>,
    /// `None` if the recorder was killed, or is still at work.
    pub ending: Option<Ending>,
}

/// A line of the program's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Place {
    /// Without the folders, as in `regrid.cu:58`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file.rsplit(['/', '\\']).next().unwrap_or_default(), self.line)
    }
}

/// `CUDA_ARRAY3D_DESCRIPTOR`. Ordinary memory has one too, with a height only if it is pitched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// A `CUarray_format`.
    pub format: u32,
    pub channels: u32,
    /// In texels, with 0 for an axis that it lacks.
    pub extent: [u64; 3],
    pub flags: u32,
    /// 0 unless it is mipmapped.
    pub levels: u32,
}

/// `CUDA_TEXTURE_DESC`, with each float as its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampling {
    pub address: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    pub anisotropy: u32,
    pub mip_filter: u32,
    /// The bias, and the least and the largest clamp.
    pub lod: [u32; 3],
    pub border: [u32; 4],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Array {
    pub shape: Shape,
    pub place: Option<Place>,
    /// Whether something but the recorded copies may have written it: a surface, a graph or another API.
    pub has_other_writers: bool,
}

/// What a texture reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    /// `level` is that of a mipmapped array, if the texture reads that one alone.
    Array {
        array: Option<usize>,
        level: u32,
    },
    /// `available` counts the bytes to the end of the allocation.
    Linear {
        address: u64,
        available: Option<u64>,
    },
    Pitched {
        address: u64,
        available: Option<u64>,
        pitch: u64,
    },
}

/// A texture object. One that is made again just as it was has one record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    /// Processes are numbered from 0, as they start to use CUDA.
    pub process: usize,
    pub handle: u64,
    pub memory: Memory,
    pub shape: Shape,
    pub sampling: Sampling,
    /// Whether a resource view changes what it reads.
    pub has_view: bool,
    pub is_from_runtime: bool,
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    Host,
    Device,
    Array,
    /// The parameters name both an array and a pointer, or neither, or an array that does not exist.
    Unclear,
}

/// How it is known that memory is laid out in some way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// `cudaMallocPitch` or `cudaMalloc3D` said so.
    Allocated,
    /// An earlier copy wrote it so.
    Written,
    /// The allocation, or the data in it, ends just where that layout does.
    Size,
    /// The values run on smoothly only in that layout.
    Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub pitch: u64,
    pub slice_height: Option<u64>,
    pub evidence: Evidence,
}

/// A copy into an array, any 3D copy, or a 2D copy that has failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Transfer {
    pub call: String,
    pub place: Option<Place>,
    /// When it was first made. Copies and launches share one clock, which only gives their order.
    pub time: u64,
    /// How often it was made again.
    pub repeats: u64,
    /// CUDA's error, or 0.
    pub error: u32,
    pub from: Side,
    pub to: Side,
    /// The address or the handle of the source, and of the destination.
    pub ends: [u64; 2],
    pub array: Option<usize>,
    pub level: u32,
    /// In the destination, as bytes, rows and slices. So is the extent.
    pub offset: [u64; 3],
    pub extent: [u64; 3],
    /// The source's, as are the pitch and the slice height.
    #[serde(default)]
    pub from_offset: [u64; 3],
    pub pitch: u64,
    pub slice_height: u64,
    /// The pitch and the slice height of a destination that is no array.
    pub to_layout: [u64; 2],
    /// The runtime's `cudaMemcpyKind`.
    pub direction: Option<u32>,
    /// What the source really has, where that is known.
    pub held: Option<Layout>,
    /// The bytes from the source's first to the end of its allocation, where that is known.
    pub available: Option<u64>,
    /// A hash of the start of a source on the host.
    pub fingerprint: Option<u64>,
}

/// A call that failed, other than a [`Transfer`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Failure {
    pub call: String,
    pub place: Option<Place>,
    pub error: u32,
    /// The array that was asked for, or the memory that a texture was to read.
    pub shape: Option<Shape>,
    pub memory: Option<Memory>,
    pub sampling: Option<Sampling>,
}

/// What an instruction takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Form {
    /// As PTX spells it: `1d`, `2d`, `3d`, `a1d`, `a2d`, `cube` or `acube`.
    pub geometry: String,
    pub variant: Variant,
    /// `f32`, `f16`, `f16x2`, `u32` or `s32`.
    pub result: String,
    pub has_integer_coordinates: bool,
    /// An offset or a depth to compare with, which only hand-written PTX has.
    pub has_more_operands: bool,
    /// A bit for each component of the result that the code is known to use.
    pub used: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    #[default]
    Plain,
    Lod,
    Grad,
    Gather(u8),
}

/// One fetch instruction, as one kernel reaches it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    pub kernel: String,
    /// Its own line, and then each that it was inlined at. It is empty without line information.
    pub places: Vec<Place>,
    pub form: Form,
    /// A line of the same source that fills the copied array as `a[x][y][z]`, while this fetch is at (x, y, z).
    pub reversed_at: Option<Place>,
}

/// One launch, or several of one kernel whose fetches were counted together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub process: usize,
    pub kernel: String,
    /// Among this kernel's launches, from 1.
    pub first: u64,
    pub count: u64,
    /// That of the last. So are the grid and the block, which a graph has none of.
    pub time: u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The error that it ended with, or 0.
    pub error: u32,
    pub sights: Vec<Sight>,
    pub tallies: Vec<Tally>,
}

/// A texture as a launch saw it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    pub texture: usize,
    /// `None` if it could not be read, or there was no room for it.
    pub content: Option<usize>,
    /// If not, the content may have changed before it was read.
    pub is_certain: bool,
    pub is_destroyed: bool,
    /// Whether its array or its memory had been freed.
    pub is_freed: bool,
    /// What pitched memory really has, where that is known.
    pub held: Option<Layout>,
}

/// The fetches that one instruction made with one handle in a [`Launch`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub instruction: usize,
    /// At most `u32::MAX`. `None` stands for all those that there was no room to tell apart, which have only a count.
    pub handle: Option<u64>,
    /// Among the launch's sights. `None` if no texture has had this handle.
    pub sight: Option<usize>,
    pub count: u64,
    /// `None` if the texture's size is not known.
    pub outside: Option<u64>,
    pub not_finite: u64,
    /// The least and the greatest finite x, y, z and layer.
    pub ranges: [Option<[f64; 2]>; 4],
    /// Every fetch was as likely to be kept as any other.
    #[serde(skip)]
    pub sample: Vec<Fetch>,
    /// One that fell outside and one that was not finite, if the sample has none.
    #[serde(skip)]
    pub oddities: Vec<Fetch>,
}

/// One fetch, with its arguments and its result as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Fetch {
    /// x, y and z in 11, 11 and 10 bits.
    pub packed_thread: u32,
    /// x, and then y and z in 16 bits each.
    pub packed_block: [u32; 2],
    pub at: [u32; 3],
    pub layer: u32,
    pub result: [u32; 4],
    /// The LOD, or three parts of each gradient.
    pub detail: [u32; 6],
}

impl Fetch {
    /// `threadIdx`.
    pub fn thread(&self) -> [u32; 3] {
        [self.packed_thread & 0x7ff, self.packed_thread >> 11 & 0x7ff, self.packed_thread >> 22]
    }

    /// `blockIdx`.
    pub fn block(&self) -> [u32; 3] {
        [self.packed_block[0], self.packed_block[1] & 0xffff, self.packed_block[1] >> 16]
    }
}

/// Something that was not recorded, and how to get it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Gap {
    pub id: String,
    pub message: String,
    pub fix: String,
}

/// How the program ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Status(i32),
    Signal(i32),
}

/// The range that holds both.
pub fn joined(a: Option<[f64; 2]>, b: Option<[f64; 2]>) -> Option<[f64; 2]> {
    a.zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]).or(a).or(b)
}
