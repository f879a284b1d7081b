//! The bits that a CUDA texture fetch returns, computed on the CPU. It needs no GPU, no toolkit and no files.
//!
//! The model has been measured against Hopper cards (H100, H200) and no other generation. The `texelscope` crate adds
//! files, CUDA and resampling, on these same types.
//!
//! ```
//! use texelscope_core::{CpuTexture, DescriptorOptions, Request, Size, Volume};
//!
//! let squares = [1.0f32, 4.0, 9.0, 16.0, 25.0, 36.0, 49.0, 64.0];
//! let volume = Volume::from_values(Size::new(2, 2, 2), 1, &squares)?;
//! let texture = CpuTexture::new(&volume.into(), &DescriptorOptions::default())?;
//!
//! // Exact interpolation would give 18.8067, but the hardware's weights have eight bits.
//! let [bits, ..] = texture.fetch(&Request::at([0.66, 0.941, 0.918]))?;
//! assert_eq!(f32::from_bits(bits), 18.902344);
//! # Ok::<(), texelscope_core::Error>(())
//! ```
//!
//! Options start from `default()`, and choose any other kind of texture.
//!
//! ```
//! use texelscope_core::{CpuTexture, DescriptorOptions, Filter, Request, Size, TextureData, TextureKind, Volume};
//!
//! let image = Volume::from_values(Size::new(2, 2, 1), 1, &[0.0f32, 4.0, 8.0, 20.0])?;
//! let mut options = DescriptorOptions::default();
//! options.kind = Some(TextureKind::TwoD);
//! options.mip_filter = Some(Filter::Linear);
//! let texture = CpuTexture::new(&TextureData::from(image).with_box_mips(TextureKind::TwoD)?, &options)?;
//!
//! let lod = Request::default().lod(0.5);
//! let points = [Request::at([0.25, 0.25]).at, Request::at([0.75, 0.75]).at];
//! assert_eq!(texture.fetch_like(&lod, &points)?, [4f32, 14.0].map(f32::to_bits));
//! assert!(texture.fetch(&lod.layer(1)).is_err());
//! # Ok::<(), texelscope_core::Error>(())
//! ```

// What is hidden serves the other crates of Texelscope, and any release may change it.
#[doc(hidden)]
pub mod cases;
#[doc(hidden)]
pub mod cpu;
mod cpu_texture;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod grid;
#[doc(hidden)]
pub mod named;
#[doc(hidden)]
pub mod setting;
#[doc(hidden)]
pub mod texture;
#[doc(hidden)]
pub mod topics;
#[doc(hidden)]
pub mod volume;

pub use cpu_texture::CpuTexture;
#[doc(inline)]
pub use error::{Error, Result};
#[doc(inline)]
pub use texture::{
    AddressMode, Api, Descriptor, DescriptorOptions, Filter, Lookup, Packing, ReadMode, Request, Sampler, Setup,
    TextureData, TextureKind, TextureOptions, TextureStorage,
};
#[doc(inline)]
pub use volume::{
    Axis, AxisInfo, Coordinate, DataType, Geometry, Header, PerAxis, Scalar, Size, Space, TexelIndex, Volume, World,
};
