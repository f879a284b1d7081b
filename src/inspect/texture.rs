//! A volume, uploaded, with a sampler.

use std::sync::Arc;

use super::Probe;
use crate::Result;
use crate::backend::{Backend, LoadedTexels};
use crate::grid::Lattice;
use crate::texture::{Changes, ReadMode, Setup, TextureOptions, upload};
use crate::volume::{Coordinate, Volume};

/// A 3D texture on a back end. Clones share the upload.
#[derive(Clone)]
pub struct Texture {
    backend: Backend,
    volume: Volume,
    setup: Setup,
    /// The host's copy of what was uploaded.
    texels: Volume,
    loaded: Arc<LoadedTexels>,
    changes: Changes,
}

impl Texture {
    /// Converts the volume to texels and uploads them. A set-up that CUDA's runtime refuses is refused.
    pub fn new(backend: &Backend, volume: &Volume, options: &TextureOptions) -> Result<Self> {
        let setup = options.resolve(volume.header())?;
        backend.limits().check(volume.header().size)?;
        let (texels, changes) = upload(volume, &setup, 0)?;
        let loaded = Arc::new(backend.engines()[0].load_texels(&texels)?);
        Ok(Self { backend: backend.clone(), volume: volume.clone(), setup, texels, loaded, changes })
    }

    /// The same volume under other options. It uploads again only if the texel type or channel count changes.
    pub fn with_options(&self, options: &TextureOptions) -> Result<Self> {
        let setup = options.resolve(self.volume.header())?;
        if (setup.format, setup.channels) == (self.setup.format, self.setup.channels) {
            return Ok(Self { setup, ..self.clone() });
        }
        Self::new(&self.backend, &self.volume, options)
    }

    /// The texel type, channel count and sampler, with the defaults filled in.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// How the texels differ from the volume.
    pub fn notes(&self) -> Vec<String> {
        let (has, holds) = (self.volume.header().channels, self.setup.channels);
        let dropped = (has > holds).then(|| format!("the texture holds the first {holds} of {has} channels"));
        self.changes.describe(&format!("uploading as {}", self.setup.format)).into_iter().chain(dropped).collect()
    }

    /// The bits that `tex3D` returns at each point, one `u32` for each channel. [`Setup::fetched_value`] reads them.
    pub fn fetch(&self, points: &[Coordinate]) -> Result<Vec<u32>> {
        self.fetch_lattice(&Lattice::Points(points))
    }

    /// One fetch, beside the host's value and the ideal one.
    pub fn probe(&self, at: Coordinate) -> Result<Probe> {
        Ok(self.explain(at, self.fetch(&[at])?))
    }

    /// The same for bits that have already been fetched.
    pub(crate) fn explain(&self, at: Coordinate, bits: Vec<u32>) -> Probe {
        Probe::new(self, at, bits)
    }

    pub(crate) fn fetch_lattice(&self, lattice: &Lattice) -> Result<Vec<u32>> {
        let mut bits = vec![0; lattice.size().count() * self.setup.channels];
        self.loaded.fetch(&self.setup, lattice, &mut bits)?;
        Ok(bits)
    }

    /// The physical value of a fetch's result.
    #[inline]
    pub(crate) fn physical(&self, bits: u32) -> f64 {
        self.texel_to_physical(self.setup.in_texel_units(bits))
    }

    #[inline]
    pub(super) fn texel_to_physical(&self, value: f64) -> f64 {
        if self.setup.format.is_float() { value } else { self.volume.header().physical(value) }
    }

    /// The scale and offset from a fetch's result to its physical value.
    pub(super) fn fetched_to_physical(&self) -> [f64; 2] {
        let (header, is_normalized) = (self.volume.header(), self.setup.sampler.read == ReadMode::NormalizedFloat);
        let full_scale = if is_normalized { f64::from(self.setup.full_scale()) } else { 1.0 };
        if self.setup.format.is_float() { [1.0, 0.0] } else { [full_scale * header.scale, header.offset] }
    }

    pub(crate) fn volume(&self) -> &Volume {
        &self.volume
    }

    pub(super) fn loaded(&self) -> &LoadedTexels {
        &self.loaded
    }

    pub(crate) fn texels(&self) -> &Volume {
        &self.texels
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        self.backend.device().is_some()
    }
}
