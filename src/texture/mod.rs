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
pub(crate) mod spelling;
mod upload;

pub(crate) use copy::CopyFault;
pub use copy::{CopyLayout, CopyOptions, HostOrder};
pub use data::TextureData;
pub(crate) use data::Upload;
pub use descriptor::{Descriptor, DescriptorOptions};
pub use kind::{Api, TextureKind, TextureStorage};
pub use limits::Limits;
pub use options::{Setup, TextureOptions};
pub use packing::Packing;
pub(crate) use request::padded;
pub use request::{Lookup, Request};
pub(crate) use sampler::coordinate_units;
pub use sampler::{AddressMode, Filter, ReadMode, Sampler};
pub(crate) use upload::{Changes, convert_texels, texel_header, upload};
