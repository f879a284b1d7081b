//! The texture that the settings describe, and what a worker keeps of it between questions.

use std::sync::Arc;

use super::bricked::Bricked;
use super::document::Document;
use super::identity::{LookupKey, OptionsKey};
use super::room;
use super::settings::Settings;
use super::survey::Coarse;
use crate::error::{Error, Result};
use crate::inspect::{BrickedTexture, Sampled};
use crate::present::numbers::byte_size;
use crate::present::picture::SecondSampler;
use crate::{
    Backend, BackendChoice, CopyLayout, Descriptor, DescriptorOptions, Lookup, Texture, TextureData, TextureKind,
    TextureStorage,
};

/// Everything that decides what a fetch returns.
#[derive(Clone)]
pub(super) struct TextureScene {
    pub document: Arc<Document>,
    pub options: DescriptorOptions,
    pub lookup: Lookup,
    pub backend: BackendChoice,
}

/// A scene's identity, which keeps no volume alive and in which a NaN border equals itself.
#[derive(Clone, PartialEq)]
pub(super) struct SceneKey(u64, OptionsKey, LookupKey, BackendChoice);

impl Settings {
    pub fn scene(&self, document: &Arc<Document>) -> TextureScene {
        let (options, backend) = (self.options_for(document), self.backend.clone());
        TextureScene { document: document.clone(), options, lookup: self.lookup, backend }
    }
}

impl TextureScene {
    /// The bricks that its fetches read, if no texture is made for them.
    pub fn bricked(&self) -> Option<&Arc<Bricked>> {
        self.document.bricked.as_ref().filter(|_| {
            let Descriptor { kind, storage, packing, .. } = self.descriptor();
            (kind, storage, packing) == (TextureKind::ThreeD, TextureStorage::Array, None)
                && self.document.rival.is_none()
                && self.layout().is_ok()
        })
    }

    pub fn key(&self) -> SceneKey {
        SceneKey(self.document.id, self.options.into(), self.lookup.into(), self.backend.clone())
    }

    /// With every default filled in, even if CUDA refuses it.
    pub fn descriptor(&self) -> Descriptor {
        self.document.descriptor(&self.options)
    }

    /// Fails if CUDA refuses the copy.
    pub fn layout(&self) -> Result<CopyLayout> {
        self.document.copy_under(&self.options).resolve(self.document.host_header())
    }

    /// Why CUDA makes no texture of it, if it does not.
    pub fn refusal(&self) -> Option<Error> {
        self.layout().and(self.options.resolve(self.document.specimen())).err()
    }

    /// The same memory under the second sampler.
    pub fn under(&self, second: SecondSampler) -> Self {
        let mut texture = second.options(&self.options.texture, self.document.header());
        // Naming a format would unpack the blocks.
        texture.format = texture.format.filter(|_| self.descriptor().packing.is_none());
        Self { options: DescriptorOptions { texture, ..self.options }, ..self.clone() }
    }
}

/// What the worker keeps between questions.
#[derive(Default)]
pub(super) struct Workbench {
    backend: Option<(BackendChoice, Backend)>,
    /// The last upload, and its document.
    texture: Option<(u64, Texture)>,
    /// The CPU, if that upload was too large for the card.
    stand_in: Option<Backend>,
    /// The last coarse copy that rays went through.
    coarse: Option<(Arc<Coarse>, Texture)>,
    pub card_failure: Option<Error>,
}

impl Workbench {
    pub fn backend(&mut self, choice: &BackendChoice) -> Result<Backend> {
        if let Some((_, backend)) = self.backend.as_ref().filter(|(chosen, _)| chosen == choice) {
            return Ok(backend.clone());
        }
        *self = Self::default();
        Ok(self.backend.insert((choice.clone(), Backend::new(choice)?)).1.clone())
    }

    pub fn answering(&self) -> Option<Backend> {
        self.stand_in.clone().or_else(|| Some(self.backend.as_ref()?.1.clone()))
    }

    fn texture(&mut self, scene: &TextureScene) -> Result<Texture> {
        let data = &scene.document.whole("a texture of it")?.data;
        let mut backend = self.backend(&scene.backend)?;
        scene.layout()?;
        let descriptor = scene.options.resolve(data)?;
        // Another upload goes first, for the card may not hold both.
        self.texture.take_if(|(id, old)| *id != scene.document.id || !descriptor.shares_memory_with(old.descriptor()));
        if let Some((_, texture)) = &self.texture {
            return texture.with_descriptor(&scene.options);
        }
        let [on_card, on_host] = upload_bytes(&descriptor, data);
        room::require(&format!("uploading it as {}", descriptor.setup.format), on_host)?;
        let free = backend.engines()[0].free_memory()?.filter(|&free| free < on_card && descriptor.packing.is_none());
        self.stand_in = free.filter(|_| scene.backend == BackendChoice::Auto).map(|free| {
            let [needed, free] = [on_card, free].map(|bytes| byte_size(bytes as u64));
            Backend::cpu_as(&format!("the texture takes {needed}, and the card has {free} free"))
        });
        backend = self.stand_in.clone().unwrap_or(backend);
        Ok(self.texture.insert((scene.document.id, Texture::create(&backend, data, &scene.options)?)).1.clone())
    }

    /// For work that bricks can do as well as a whole texture.
    pub fn with_sampled<T>(&mut self, scene: &TextureScene, work: impl Fn(&dyn Sampled) -> Result<T>) -> Result<T> {
        let Some(bricked) = scene.bricked() else { return self.with_texture(scene, |texture| work(texture)) };
        // The last volume's upload would keep all of that in memory.
        self.texture.take_if(|(document, _)| *document != scene.document.id);
        work(&BrickedTexture::new(&bricked.levels[0], bricked.header().size, &scene.options, &|| Ok(()))?)
    }

    /// Of a bricked volume's coarse copy, under the scene's sampler.
    pub fn coarse_texture(&mut self, scene: &TextureScene, coarse: &Arc<Coarse>) -> Result<Texture> {
        let texture = match self.coarse.take().filter(|(own, _)| Arc::ptr_eq(own, coarse)) {
            Some((_, texture)) => texture.with_descriptor(&scene.options)?,
            None => Texture::create(&Backend::cpu(), &coarse.volume.clone().into(), &scene.options)?,
        };
        Ok(self.coarse.insert((coarse.clone(), texture)).1.clone())
    }

    /// If the card fails and nobody asked for it by name, the CPU carries on.
    pub fn with_texture<T>(&mut self, scene: &TextureScene, work: impl Fn(&Texture) -> Result<T>) -> Result<T> {
        match self.texture(scene).and_then(|texture| work(&texture)) {
            Err(error @ Error::Cuda { .. }) if scene.backend == BackendChoice::Auto => {
                let backend = Some((BackendChoice::Auto, Backend::cpu_because(&error)));
                *self = Self { backend, card_failure: Some(error), ..Self::default() };
                work(&self.texture(scene)?)
            }
            result => result,
        }
    }
}

/// About what the texels take, and how much of that the host must find for their conversion.
pub(super) fn upload_bytes(descriptor: &Descriptor, data: &TextureData) -> [usize; 2] {
    let (setup, host) = (&descriptor.setup, data.header());
    let texels: usize = (0..descriptor.levels).map(|level| descriptor.level_size(level).count()).sum();
    let bytes = texels.saturating_mul(setup.channels * setup.format.bytes());
    let is_shared = crate::texture::uploads_unchanged(host, setup) && descriptor.packing.is_none();
    [bytes, if is_shared { 0 } else { bytes }]
}
