//! Host data, uploaded, with a sampler.

use std::sync::Arc;

use super::{Probe, Sampled};
use crate::backend::{Backend, LoadedTexels};
use crate::cpu::Model;
use crate::error::{Error, Result};
use crate::grid::Lattice;
use crate::texture::{
    Descriptor, DescriptorOptions, Packing, ReadMode, Request, Setup, TextureData, TextureOptions, TextureStorage,
    Upload,
};
use crate::volume::{Coordinate, DataType, Header, Volume};

/// A texture of any kind on a back end. Clones share the upload.
#[derive(Clone)]
pub struct Texture {
    backend: Backend,
    data: TextureData,
    options: DescriptorOptions,
    descriptor: Descriptor,
    /// The host's copy of what was uploaded.
    upload: Upload,
    loaded: Arc<LoadedTexels>,
}

impl Texture {
    /// Converts the volume to texels and uploads them as a 3D array. A set-up that CUDA's runtime refuses is refused.
    pub fn new(backend: &Backend, volume: &Volume, options: &TextureOptions) -> Result<Self> {
        Self::create(backend, &volume.clone().into(), &(*options).into())
    }

    /// The same for any kind, storage and format.
    pub fn create(backend: &Backend, data: &TextureData, options: &DescriptorOptions) -> Result<Self> {
        let descriptor = options.resolve(data)?;
        backend.engines()[0].check_size(&descriptor)?;
        let upload = data.upload(&descriptor)?;
        let loaded = Arc::new(backend.engines()[0].load(&descriptor, &upload)?);
        Ok(Self { backend: backend.clone(), data: data.clone(), options: *options, descriptor, upload, loaded })
    }

    /// The same data under other options. It uploads again only if the texel type or channel count changes.
    pub fn with_options(&self, options: &TextureOptions) -> Result<Self> {
        self.with_descriptor(&DescriptorOptions { texture: *options, ..self.options })
    }

    /// The same for any option. A new sampler, flag or range of levels needs no new upload.
    pub fn with_descriptor(&self, options: &DescriptorOptions) -> Result<Self> {
        let descriptor = options.resolve(&self.data)?;
        if descriptor.shares_memory_with(&self.descriptor) {
            return Ok(Self { descriptor, options: *options, ..self.clone() });
        }
        Self::create(&self.backend, &self.data, options)
    }

    /// The texel type, channel count and sampler, with the defaults filled in.
    pub fn setup(&self) -> &Setup {
        &self.descriptor.setup
    }

    /// That and all the rest.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// How the texels differ from the volume.
    pub fn notes(&self) -> Vec<String> {
        let (dropped, count) = (self.units().dropped_channels(), self.data.levels().len());
        let unused = (count > self.descriptor.levels)
            .then(|| format!("{} storage holds the first of {count} levels", self.descriptor.storage));
        let changed = self.upload.changes.describe(&format!("uploading as {}", self.setup().format));
        changed.into_iter().chain(dropped).chain(unused).collect()
    }

    /// The bits that the plain fetch, such as `tex3D`, returns at each point, one `u32` for each channel.
    /// [`Setup::fetched_value`] reads them.
    pub fn fetch(&self, points: &[Coordinate]) -> Result<Vec<u32>> {
        self.fetch_like(&Request::default(), points)
    }

    /// The same for the fetch `like`, moved to each point. A gather has four values for each. This is the quick way.
    pub fn fetch_like(&self, like: &Request, points: &[Coordinate]) -> Result<Vec<u32>> {
        self.fetch_lattice(like, &Lattice::Points(points))
    }

    /// The bits of all four components, for fetches that may differ in every argument.
    pub fn fetch_each(&self, requests: &[Request]) -> Result<Vec<[u32; 4]>> {
        let mut bits = vec![[0; 4]; requests.len()];
        self.loaded.fetch_each(&self.descriptor, requests, &mut bits)?;
        Ok(bits)
    }

    /// The bits of the components that these fetches have, end to end. All or none must be gathers.
    pub(crate) fn fetch_packed(&self, requests: &[Request]) -> Result<Vec<u32>> {
        let Some(like) = requests.first() else { return Ok(Vec::new()) };
        if requests.iter().all(|it| (it.layer, it.lookup) == (like.layer, like.lookup)) {
            return self.fetch_like(like, &requests.iter().map(|request| request.at).collect::<Vec<_>>());
        }
        let channels = self.descriptor.result_channels(like.lookup);
        Ok(self.fetch_each(requests)?.iter().flat_map(|bits| &bits[..channels]).copied().collect())
    }

    /// One plain fetch, beside the host's value and the ideal one.
    pub fn probe(&self, at: Coordinate) -> Result<Probe> {
        self.probe_request(&at.into())
    }

    /// The same for any fetch.
    pub fn probe_request(&self, request: &Request) -> Result<Probe> {
        Ok(self.explain(*request, self.fetch_like(request, &[request.at])?))
    }

    /// The same for bits that have already been fetched, as many as [`Descriptor::result_channels`].
    pub(crate) fn explain(&self, request: impl Into<Request>, bits: Vec<u32>) -> Probe {
        Probe::new(self, request.into(), bits)
    }

    pub(crate) fn fetch_lattice(&self, like: &Request, lattice: &Lattice) -> Result<Vec<u32>> {
        let mut bits = vec![0; lattice.size().count() * self.descriptor.result_channels(like.lookup)];
        self.fetch_into(like, lattice, &mut bits)?;
        Ok(bits)
    }

    /// The same into memory that a caller keeps from one picture to the next.
    pub(crate) fn fetch_into(&self, like: &Request, lattice: &Lattice, out: &mut [u32]) -> Result<()> {
        self.loaded.fetch_like(&self.descriptor, like, lattice, out)
    }

    /// Whether the card's array will hold the host's very bytes, so that [`Self::restored`] can get them back.
    pub(crate) fn is_restorable(backend: &Backend, data: &TextureData, options: &DescriptorOptions) -> bool {
        let (host, is_on_card) = (data.header(), backend.engines()[0].device().is_some());
        options.resolve(data).is_ok_and(|Descriptor { storage, packing, setup, .. }| {
            (storage, packing) == (TextureStorage::Array, None)
                && crate::texture::uploads_unchanged(host, &setup)
                && (is_on_card && data.levels().len() == 1 && host.stores_physical())
        })
    }

    /// The same, with the card's texels in place of the host's.
    pub(crate) fn restored(&self) -> Result<Self> {
        let LoadedTexels::Cuda(array) = &*self.loaded else { return Ok(self.clone()) };
        let data = TextureData::from(array.download(self.data.header())?);
        Ok(Self { upload: data.upload(&self.descriptor)?, data, ..self.clone() })
    }

    /// The host's level 0.
    pub(crate) fn volume(&self) -> &Volume {
        &self.data.levels()[0]
    }

    pub(crate) fn options(&self) -> &DescriptorOptions {
        &self.options
    }

    /// Each level as it is copied to a card.
    pub(crate) fn stored(&self) -> &[Volume] {
        &self.upload.stored
    }

    pub(crate) fn data(&self) -> &TextureData {
        &self.data
    }

    /// For work that only a plain 3D array can do. `what` names it.
    pub(super) fn loaded_volume(&self, what: &str) -> Result<&LoadedTexels> {
        match self.descriptor.is_plain_volume() {
            true => Ok(&self.loaded),
            false => Err(Error::unsupported(format!("{what} of this texture"), "Upload it as a plain 3D array")),
        }
    }

    /// Level 0, as the filter sees it.
    pub(crate) fn texels(&self) -> &Volume {
        &self.upload.texels[0]
    }

    pub(crate) fn model(&self) -> Model<'_> {
        Model::new(&self.descriptor, &self.upload.texels)
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        self.backend.device().is_some()
    }
}

/// The scale and offset from a fetch's result to its physical value. `host` describes level 0.
pub(crate) fn fetched_to_physical(descriptor: &Descriptor, host: &Header) -> [f64; 2] {
    let setup = &descriptor.setup;
    let is_normalized = setup.sampler.read == ReadMode::NormalizedFloat;
    let full_scale = if is_normalized { f64::from(setup.full_scale()) } else { 1.0 };
    match (descriptor.packing, host.dtype) {
        _ if setup.format.is_float() => [1.0, 0.0],
        (Some(Packing::Bc4 | Packing::Bc5), DataType::U8) => [255.0, 0.0],
        (Some(Packing::Bc4Signed | Packing::Bc5Signed), DataType::I8) => [127.0, 0.0],
        _ => [full_scale * host.scale, host.offset],
    }
}
