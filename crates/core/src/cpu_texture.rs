//! The model, for a program that wants nothing else.

use crate::cpu::{self, Model};
use crate::error::Result;
use crate::grid::Lattice;
use crate::texture::{Descriptor, DescriptorOptions, Limits, Request, TextureData, TextureKind};
use crate::volume::{Coordinate, Volume};

/// A texture of any kind, whose fetches give the bits that the GPU's would. Clones share the texels.
#[derive(Clone, Debug)]
pub struct CpuTexture {
    descriptor: Descriptor,
    /// Each level, as the filter sees it.
    texels: Vec<Volume>,
}

impl CpuTexture {
    /// Converts the data to texels. A set-up that CUDA refuses is refused.
    pub fn new(data: &TextureData, options: &DescriptorOptions) -> Result<Self> {
        let descriptor = options.resolve(data)?;
        // The descriptor has checked the size of the other kinds.
        if descriptor.kind == TextureKind::ThreeD {
            Limits::HOPPER.check(descriptor.size)?;
        }
        Ok(Self { descriptor, texels: data.upload(&descriptor)?.texels })
    }

    /// The options, with every default filled in.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// The bits of all four components of one fetch. [`Setup::fetched_value`](crate::Setup::fetched_value) reads them.
    pub fn fetch(&self, request: &Request) -> Result<[u32; 4]> {
        Ok(self.model_for(request)?.steps(request).result)
    }

    /// The fetch `like`, moved to each point, with SIMD and on every core. Each point has
    /// [`Descriptor::result_channels`] values.
    pub fn fetch_like(&self, like: &Request, points: &[Coordinate]) -> Result<Vec<u32>> {
        let model = self.model_for(like)?;
        let mut bits = vec![0; points.len() * self.descriptor.result_channels(like.lookup)];
        if !bits.is_empty() {
            cpu::fetch_like(&model, like, &Lattice::Points(points), &mut bits);
        }
        Ok(bits)
    }

    fn model_for(&self, request: &Request) -> Result<Model<'_>> {
        self.descriptor.check_request(request)?;
        cpu::check_modelled(&self.descriptor, request.lookup)?;
        Ok(Model::new(&self.descriptor, &self.texels[..]))
    }
}
