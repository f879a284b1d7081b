//! What is uploaded and how it is sampled. Set-ups are checked here, once, above both back ends.

mod blocks;
mod copy;
mod data;
mod descriptor;
mod kind;
mod limits;
mod options;
mod packing;
mod request;
mod rules;
mod sampler;
pub mod spelling;
mod upload;

pub use copy::CopyFault;
pub use copy::{CopyLayout, CopyOptions, HostOrder};
pub use data::TextureData;
pub use data::Upload;
pub use descriptor::{Descriptor, DescriptorOptions};
pub use kind::{Api, TextureKind, TextureStorage};
pub use limits::Limits;
pub use options::{Setup, TextureOptions};
pub use packing::Packing;
pub use request::padded;
pub use request::{Lookup, Request};
pub use sampler::coordinate_units;
pub use sampler::{AddressMode, Filter, ReadMode, Sampler};
pub use upload::{Changes, convert_texels, texel_header, upload, uploads_unchanged};
