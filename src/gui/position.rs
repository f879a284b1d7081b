//! Between a fetch's arguments and its place. A place is in the texels of level 0, with z counting layers and faces.

use super::document::Document;
use super::identity::RequestKey;
use super::settings::Settings;
use crate::cpu::FacePoint;
use crate::inspect::{finer_level, level_scale, request_at};
use crate::texture::coordinate_units;
use crate::{
    Axis, Coordinate, Descriptor, DescriptorOptions, HostTexel, Lookup, PerAxis, Request, TexelIndex, TextureKind,
    TextureStorage,
};

/// Leaves out what the call does not take, so that one fetch has one spelling.
fn trimmed(descriptor: &Descriptor, request: Request) -> Request {
    let count = if descriptor.storage == TextureStorage::Linear { 0 } else { descriptor.kind.coordinates() };
    Request {
        at: Coordinate::from_fn(|axis| if (axis as usize) < count { request.at[axis] } else { 0.0 }),
        layer: request.layer.filter(|_| descriptor.kind.is_layered()),
        ..request
    }
}

/// The place of a fetch, brought near enough to be drawn.
pub(super) fn place_of(descriptor: &Descriptor, request: &Request) -> PerAxis<f64> {
    let (size, layers) = (descriptor.size, descriptor.layers().max(1));
    let layer = (request.layer.unwrap_or(0) as u32 as usize).min(layers - 1);
    if let Lookup::Index(index) = request.lookup {
        return PerAxis::new(f64::from(index) + 0.5, 0.5, 0.5);
    }
    if descriptor.kind.is_cube() {
        let FacePoint { face, uv: [u, v] } = FacePoint::of(request.at);
        return PerAxis::new(u * size.x as f64, v * size.y as f64, (6 * layer + face) as f64 + 0.5);
    }
    let units = coordinate_units(descriptor.is_normalized(), size);
    PerAxis::from_fn(|axis| {
        let (at, unit) = (request.at[axis], units[axis]);
        let texels = f64::from(at) * unit;
        // A normalized centre or edge is only nearly one, as an f32.
        let half = (texels * 2.0).round() / 2.0;
        match axis {
            Axis::Y if descriptor.kind.coordinates() == 1 => 0.5,
            Axis::Z if descriptor.kind != TextureKind::ThreeD => layer as f64 + 0.5,
            _ if texels.is_nan() => 0.0,
            _ => (if (half / unit) as f32 == at { half } else { texels }).clamp(-1e8, 1e8),
        }
    })
}

/// The texel that a fetch lies in, in the finer level that it reads. It never waits for a brick to be read.
pub(super) fn host_texel(document: &Document, descriptor: &Descriptor, request: &Request) -> Option<HostTexel> {
    let Some(held) = &document.held else {
        return document.bricked.as_ref()?.levels[0].cached_host_texel(in_texels(descriptor, request));
    };
    let level = &held.data.levels()[finer_level(descriptor, request.lookup)];
    if descriptor.kind == TextureKind::ThreeD {
        return HostTexel::at(level, request.at, descriptor.is_normalized());
    }
    let (place, scale) = (place_of(descriptor, request), level_scale(level.header().size, descriptor.size));
    HostTexel::in_texels(level, PerAxis::from_fn(|axis| place[axis] * scale[axis]))
}

/// The place of a fetch from a plain volume, with nothing rounded.
pub(super) fn in_texels(descriptor: &Descriptor, request: &Request) -> PerAxis<f64> {
    let units = coordinate_units(descriptor.is_normalized(), descriptor.size);
    PerAxis::from_fn(|axis| f64::from(request.at[axis]) * units[axis])
}

/// Which of a capture's sampled fetches the probe makes, if any. Among equal ones it is `last`.
pub(super) fn chosen_fetch(document: &Document, settings: &Settings, last: usize) -> Option<usize> {
    let (fetches, descriptor) = (&document.visit.as_ref()?.fetches, settings.descriptor(document));
    let probed = RequestKey::from(settings.request(document));
    let is_probed =
        |&number: &usize| fetches.get(number).is_some_and(|it| probed == trimmed(&descriptor, it.request).into());
    [last].into_iter().chain(0..fetches.len()).find(is_probed)
}

impl Settings {
    /// The probe's fetch.
    pub fn request(&self, document: &Document) -> Request {
        let descriptor = self.descriptor(document);
        let lookup = if descriptor.storage == TextureStorage::Linear { Lookup::Index(self.index) } else { self.lookup };
        trimmed(&descriptor, Request { at: self.at, layer: Some(self.layer), lookup, ..Default::default() })
    }

    /// The same call at another place.
    pub fn request_at(&self, document: &Document, place: PerAxis<f64>) -> Request {
        let descriptor = self.descriptor(document);
        trimmed(&descriptor, request_at(&descriptor, place, self.lookup))
    }

    /// The texels in one unit of a coordinate.
    pub fn unit(&self, document: &Document, axis: Axis) -> f64 {
        coordinate_units(self.descriptor(document).is_normalized(), document.header().size)[axis]
    }

    pub fn position(&self, document: &Document) -> PerAxis<f64> {
        place_of(&self.descriptor(document), &self.request(document))
    }

    /// Moves the probe to where another fetch is.
    pub fn go_to(&mut self, request: Request) {
        (self.at, self.layer) = (request.at, request.layer.unwrap_or(0));
        self.index = if let Lookup::Index(index) = request.lookup { index } else { 0 };
    }

    pub fn pin(&mut self, request: Request) {
        self.go_to(request);
        self.is_pinned = true;
    }

    /// Takes the fetch's call as well as its place.
    pub fn make(&mut self, request: Request) {
        self.pin(request);
        self.lookup = if let Lookup::Index(_) = request.lookup { Lookup::Plain } else { request.lookup };
    }

    pub fn pin_texel(&mut self, document: &Document, index: TexelIndex) {
        self.pin(self.request_at(document, PerAxis::from_fn(|axis| index[axis] as f64 + 0.5)));
    }

    /// The probe's fetch, moved on one axis. Unless it is a direction, the bits of the others stay.
    pub fn moved(&self, document: &Document, axis: Axis, texels: f64) -> Request {
        let (descriptor, mut request) = (self.descriptor(document), self.request(document));
        let (mut place, is_layer) =
            (place_of(&descriptor, &request), axis == Axis::Z && descriptor.kind != TextureKind::ThreeD);
        place[axis] = if is_layer { texels.clamp(0.5, descriptor.size.z as f64 - 0.5) } else { texels };
        let there = self.request_at(document, place);
        request.at[axis] = there.at[axis];
        Request {
            at: if descriptor.kind.is_cube() { there.at } else { request.at },
            layer: if is_layer { there.layer } else { request.layer },
            ..there
        }
    }

    pub fn move_to(&mut self, document: &Document, axis: Axis, texels: f64) {
        self.go_to(self.moved(document, axis, texels));
    }

    /// If the arguments that were given under `before` now mean another place, the probe gets those of its own.
    pub fn hold_place(&mut self, before: (Descriptor, Request), document: &Document) {
        let meaning = |it: &Descriptor| (it.kind, it.is_normalized(), it.storage == TextureStorage::Linear);
        let after = self.descriptor(document);
        self.conform(document);
        if meaning(&before.0) != meaning(&after) {
            let mut place = place_of(&before.0, &before.1);
            if after.kind != TextureKind::ThreeD {
                place.z = place.z.clamp(0.5, after.size.z as f64 - 0.5);
            }
            self.go_to(self.request_at(document, place));
        }
    }

    /// The probe stays in its place.
    pub fn set_options(&mut self, document: &Document, options: DescriptorOptions) {
        let before = (self.descriptor(document), self.request(document));
        self.options = options;
        self.hold_place(before, document);
    }

    pub fn keep(&mut self, document: &Document, request: &Request) {
        let place = place_of(&self.descriptor(document), request);
        if !self.kept.contains(&place) {
            self.kept.push(place);
        }
    }

    pub fn visit_next_kept(&mut self, document: &Document) {
        let (descriptor, here) = (self.descriptor(document), self.position(document));
        let is_here = |&place: &PerAxis<f64>| place_of(&descriptor, &self.request_at(document, place)) == here;
        let next = self.kept.iter().position(is_here).map_or(0, |index| index + 1);
        if let Some(&place) = self.kept.get(next).or(self.kept.first()) {
            self.pin(self.request_at(document, place));
        }
    }
}
