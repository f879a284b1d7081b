//! Makes the kept fetches again on the CPU model: as they were, to test the model, and as a fix would change them.

use std::collections::BTreeMap;

use super::{Capture, Sampled, Site};
use crate::backend::Backend;
use crate::cpu;
use crate::error::{Error, Result};
use crate::inspect::Texture;
use crate::texture::{Descriptor, DescriptorOptions, Request, TextureKind, TextureStorage};
use crate::volume::{Axis, Header, PerAxis, Size, Volume};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Replay {
    pub fetches: u64,
    pub differences: u64,
    /// Kept fetches whose content is not known for sure, or whose rules the model lacks.
    pub skipped: u64,
    pub first_difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub site: usize,
    pub request: Request,
    pub card: [u32; 4],
    pub model: [u32; 4],
}

impl Replay {
    fn add(&mut self, more: Self) {
        self.fetches += more.fetches;
        self.differences += more.differences;
        self.skipped += more.skipped;
        self.first_difference = self.first_difference.or(more.first_difference);
    }
}

/// A finding's fix, as a change to a site's texture and fetches. The default changes nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Mending {
    /// A few words for a button.
    pub label: String,
    pub options: Option<DescriptorOptions>,
    /// Coordinate a becomes `scale[a] * at[from[a]] + shift[a]`.
    pub from: [usize; 3],
    pub scale: [f64; 3],
    pub shift: [f64; 3],
    pub least_layer: Option<i32>,
    /// The content is really an array with these of the texture's axes, fastest first.
    pub host_order: Option<[usize; 3]>,
}

impl Default for Mending {
    fn default() -> Self {
        let (from, scale, shift) = ([0, 1, 2], [1.0; 3], [0.0; 3]);
        Self { label: String::new(), options: None, from, scale, shift, least_layer: None, host_order: None }
    }
}

impl Mending {
    pub(super) fn named(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn request(&self, request: &Request) -> Request {
        let at = request.at.to_array();
        let moved = |axis: usize| (self.scale[axis] * f64::from(at[self.from[axis]]) + self.shift[axis]) as f32;
        let layer = request.layer.map(|layer| layer.max(self.least_layer.unwrap_or(i32::MIN)));
        Request { at: [0, 1, 2].map(moved).into(), layer, ..*request }
    }

    pub fn texture(&self, texture: &Texture) -> Result<Texture> {
        let options = self.options.unwrap_or(*texture.options());
        let Some(order) = self.host_order else { return texture.with_descriptor(&options) };
        let (header, size) = (texture.volume().header(), texture.volume().header().size.to_array());
        let host = Header { size: Size::from(order.map(|axis| size[axis])), ..header.clone() };
        let back = PerAxis::from_fn(|axis| Axis::ALL[order.iter().position(|&it| it == axis as usize).unwrap_or(0)]);
        let transposed = Volume::from_bytes(host, texture.volume().bytes())?.permuted(back)?;
        Texture::create(&Backend::cpu(), &transposed.into(), &options)
    }
}

/// A kept fetch, and what the model makes of it.
#[derive(Clone, Copy, Debug)]
pub struct Replayed<'a> {
    pub sampled: Sampled<'a>,
    /// After the fix.
    pub request: Request,
    /// `None` if its launch's content was not kept.
    pub result: Option<[u32; 4]>,
}

impl Site {
    /// Whether its call is one for this texture. `tex1D` reads an image's first row, and is often given a single row.
    pub(super) fn suits(&self, descriptor: &Descriptor) -> bool {
        let is_row = self.form.kind() == Some(TextureKind::OneD) && descriptor.kind == TextureKind::TwoD;
        (self.form.kind() == Some(descriptor.kind) || is_row && descriptor.size.y == 1)
            && self.form.is_indexed() == (descriptor.storage == TextureStorage::Linear)
    }

    /// Whether the model has the rules for its instruction.
    pub(super) fn is_plain(&self) -> bool {
        let form = &self.form;
        !form.has_more_operands && !form.result.starts_with("f16") && form.has_integer_coordinates == form.is_indexed()
    }
}

fn results(texture: &Texture, site: &Site, requests: &[Request]) -> Result<Vec<[u32; 4]>> {
    if !site.is_plain() || !site.suits(texture.descriptor()) {
        return Err(Error::unsupported(
            format!("this {} on this texture", site.call()),
            "The model has no rules for it",
        ));
    }
    requests.first().map_or(Ok(()), |request| cpu::check_modelled(texture.descriptor(), request.lookup))?;
    texture.fetch_each(requests)
}

impl Capture {
    /// What a site's kept fetches return under a fix, in the order of [`Self::sample`].
    pub fn replay<'a>(&'a self, site: &'a Site, mending: &Mending) -> Result<Vec<Replayed<'a>>> {
        let replayed =
            |sampled: Sampled<'a>| Replayed { sampled, request: mending.request(&sampled.request), result: None };
        let mut all: Vec<Replayed> = self.sample(site).map(replayed).collect();
        let source = |it: &Replayed| it.sampled.sight.and_then(|sight| Some((sight.texture, sight.content?)));
        for alike in all.chunk_by_mut(|a, b| source(a) == source(b)) {
            if let Some((texture, content)) = source(&alike[0]) {
                let requests: Vec<Request> = alike.iter().map(|it| it.request).collect();
                let results = results(&mending.texture(&self.texture(texture, content)?)?, site, &requests)?;
                alike.iter_mut().zip(results).for_each(|(it, result)| it.result = Some(result));
            }
        }
        Ok(all)
    }

    pub(super) fn replay_all(&mut self) {
        // Each content is loaded once. The last two parts of a key are the site, and any launch of uncertain content.
        let mut groups = BTreeMap::<_, Vec<(Request, [u32; 4])>>::new();
        for (number, site) in self.sites.iter().enumerate() {
            for Sampled { launch, sight, fetch, request, .. } in self.sample(site) {
                let source = sight.and_then(|sight| Some((sight.texture, sight.content?)));
                let doubt = sight.filter(|sight| !sight.is_certain).map(|_| launch);
                groups.entry((source, number, doubt)).or_default().push((request, fetch.result));
            }
        }
        for ((source, site, doubt), fetches) in groups {
            let replay = source
                .and_then(|(texture, content)| self.compare(site, &self.texture(texture, content).ok()?, &fetches));
            // Where the content may have changed, a difference says nothing about the model.
            let replay = replay.filter(|replay| doubt.is_none() || replay.differences == 0);
            let replay = replay.unwrap_or(Replay { skipped: fetches.len() as u64, ..Replay::default() });
            self.sites[site].replay.add(replay);
            self.replay.add(replay);
        }
    }

    fn compare(&self, site: usize, texture: &Texture, fetches: &[(Request, [u32; 4])]) -> Option<Replay> {
        let requests: Vec<Request> = fetches.iter().map(|(request, _)| *request).collect();
        let mut replay = Replay { fetches: fetches.len() as u64, ..Replay::default() };
        for (&(request, card), model) in fetches.iter().zip(results(texture, &self.sites[site], &requests).ok()?) {
            let channels = texture.descriptor().result_channels(request.lookup);
            if card[..channels] != model[..channels] {
                replay.add(Replay {
                    differences: 1,
                    first_difference: Some(Difference { site, request, card, model }),
                    ..Replay::default()
                });
            }
        }
        Some(replay)
    }
}
