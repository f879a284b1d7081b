//! What is uploaded and how it is sampled. Set-ups are checked here, once, above both back ends.

mod copy;
mod limits;
mod options;
mod sampler;
pub(crate) mod spelling;
mod upload;

pub(crate) use copy::CopyFault;
pub use copy::{CopyLayout, CopyOptions, HostOrder};
pub use limits::Limits;
pub use options::{Setup, TextureOptions};
pub(crate) use sampler::coordinate_units;
pub use sampler::{AddressMode, Filter, ReadMode, Sampler};
pub(crate) use upload::{Changes, convert_texels, texel_header, upload};
