//! Parallel rays through a texture. `cpu/march.rs` and kernels/march.cu do the same f32 arithmetic on these numbers.

use crate::error::{Error, Result};
use crate::texture::{Descriptor, DescriptorOptions, TextureKind};
use crate::volume::{Size, Volume};

/// A transfer function as the 1D texture that rays read it from: four f32, texel coordinates, linear and clamped.
pub struct TransferTexture {
    pub descriptor: Descriptor,
    pub texels: [Volume; 1],
}

impl TransferTexture {
    const MOST_ENTRIES: usize = 4096;

    /// Each entry is red, green, blue and a density.
    pub fn new(entries: &[[f32; 4]]) -> Result<Self> {
        let parts = entries.as_flattened();
        if entries.len() > Self::MOST_ENTRIES || !parts.iter().all(|part| (0.0..=1.0).contains(part)) {
            let fix = format!("Give at most {} entries, whose parts run from 0 to 1", Self::MOST_ENTRIES);
            return Err(Error::invalid("the transfer function is unusable", fix));
        }
        let texels = Volume::from_values(Size::new(entries.len(), 1, 1), 4, parts)?;
        let options = DescriptorOptions { kind: Some(TextureKind::OneD), ..Default::default() };
        Ok(Self { descriptor: options.resolve_levels(texels.header(), 1, None)?, texels: [texels] })
    }
}

/// `struct Rays` of kernels/march.cu. Places and moves are in texels.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Rays {
    /// A point on the ray of pixel (0, 0), and the moves to the next pixel.
    pub origin: [f32; 3],
    pub across: [f32; 3],
    pub down: [f32; 3],
    /// From one sample of a ray to the next.
    pub step: [f32; 3],
    pub size: [f32; 3],
    /// What turns texels into the arguments of `tex3D`.
    pub to_coordinate: [f32; 3],
    /// Texels for each unit of length, which turn differences into a gradient.
    pub density: [f32; 3],
    /// Towards the lamp, of length 1.
    pub lamp: [f32; 3],
    /// A fetched value's place in the range is value x gain + bias.
    pub gain: f32,
    pub bias: f32,
    /// The share of the light that a sample at the top of the range stops.
    pub absorption: f32,
    pub width: u32,
    pub first_row: u32,
    pub rows: u32,
    pub first_channel: u32,
    /// From 1 to 3, and all within the texture's.
    pub channels: u32,
    /// 0 for f32 results, 1 for u32 and 2 for i32.
    pub result_type: u32,
    /// 0 finds each ray's maximum.
    pub is_shaded: u32,
    /// Those of the transfer function, or 0 if a density is the cube of the place in the range.
    pub entries: u32,
}

/// What one ray found. `struct Hit` of kernels/march.cu.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Hit {
    /// In the units of the fetch.
    pub values: [f32; 3],
    /// From the transfer function, if there is one.
    pub colour: [f32; 3],
    pub light: f32,
    /// 0 if the ray saw nothing.
    pub opacity: f32,
    /// The steps from the ray's origin to the sample that counted most.
    pub steps: f32,
}
