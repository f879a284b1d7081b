//! Everything that the user sets, as plain data. Undo keeps copies of it.

use super::document::Document;
use super::identity::{LookupKey, OptionsKey};
use crate::named::named_enum;
use crate::present::colour::{Palette, Shown};
use crate::present::picture::{SecondSampler, View};
use crate::present::transfer::{Preset, Transfer};
use crate::{
    BackendChoice, Coordinate, Descriptor, DescriptorOptions, Filter, Lookup, PerAxis, Plane, RayMode, RayOptions,
    TextureKind, TextureStorage,
};

named_enum! {
    /// What fills the canvas.
    #[derive(Default)]
    Layout, "a layout" {
        #[default]
        Slice = "slice",
        /// The three planes and the 3D view.
        Four = "four",
        Oblique = "oblique",
        Mosaic = "mosaic",
        Volume = "3d",
        /// A cube, unfolded.
        Cross = "cross",
        /// A 1D texture.
        Graph = "graph",
    }
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    /// The pitch is here only if it is a dump's. As on the command line, the user's own is the copy's.
    pub options: DescriptorOptions,
    pub second: SecondSampler,
    pub backend: BackendChoice,
    pub layout: Layout,
    pub view: View,
    pub plane: Plane,
    /// Whether the leading view has the canvas to itself.
    pub is_maximised: bool,
    /// Whether the table of numbers takes the small views' place.
    pub shows_numbers: bool,
    pub is_hex: bool,
    /// The probe's coordinate, through which all slices pass.
    pub at: Coordinate,
    pub layer: i32,
    /// What `tex1Dfetch` takes in the coordinate's place.
    pub index: i32,
    /// The call that the probe and every pixel make. It is never an index.
    pub lookup: Lookup,
    /// Whether the readout stays there while the pointer moves.
    pub is_pinned: bool,
    /// Earlier probes, in texels, so that they outlast a change of coordinates.
    pub kept: Vec<PerAxis<f64>>,
    pub palette: Palette,
    /// Whether texels are drawn as long as their spacing says, and a body upright.
    pub true_proportions: bool,
    /// The oblique plane's degrees, from drags across and down.
    pub tilt: [f64; 2],
    /// The 3D view's degrees around z, and above the xy plane.
    pub orbit: [f64; 2],
    pub ray_mode: RayMode,
    pub opacity: f64,
    pub transfer: Transfer,
    pub shows_planes: bool,
}

/// Floats are compared by their bits, because a NaN coordinate or border must equal itself.
impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Settings {
    /// It names every field, so that a new one cannot be left out.
    fn identity(&self) -> impl PartialEq {
        let Self {
            options,
            layer,
            index,
            lookup,
            second,
            backend,
            layout,
            view,
            plane,
            is_maximised,
            shows_numbers,
            is_hex,
            at,
            is_pinned,
            kept,
            palette,
            true_proportions,
            tilt,
            orbit,
            ray_mode,
            opacity,
            transfer,
            shows_planes,
        } = self;
        let mut palette = *palette;
        let floats = [&std::mem::take(&mut palette.range)[..], tilt, orbit, &[*opacity]].concat();
        let kept = kept.iter().flat_map(|point| point.to_array());
        let bits: Vec<u64> = floats.into_iter().chain(kept).map(f64::to_bits).collect();
        let switches = [is_maximised, shows_numbers, is_hex, is_pinned, true_proportions, shows_planes];
        (
            (OptionsKey::from(*options), LookupKey::from(*lookup), layer, index),
            palette,
            second,
            backend,
            layout,
            view,
            plane,
            (ray_mode, transfer),
            switches,
            at.to_array().map(f32::to_bits),
            bits,
        )
    }

    pub fn new(options: DescriptorOptions, backend: BackendChoice) -> Self {
        Self {
            options,
            second: SecondSampler::default(),
            backend,
            layout: Layout::default(),
            view: View::default(),
            plane: Plane::default(),
            is_maximised: false,
            shows_numbers: false,
            is_hex: false,
            at: Coordinate::default(),
            layer: 0,
            index: 0,
            lookup: Lookup::Plain,
            is_pinned: false,
            kept: Vec::new(),
            palette: Palette::gray(Shown::Channel(0), [0.0, 1.0]),
            true_proportions: false,
            tilt: [30.0, 20.0],
            orbit: [25.0, 25.0],
            ray_mode: RayMode::default(),
            opacity: RayOptions::default().opacity,
            transfer: Transfer::default(),
            shows_planes: true,
        }
    }

    /// The options, with the kind and the pitch that the document gives.
    pub fn options_for(&self, document: &Document) -> DescriptorOptions {
        if document.held.is_none() {
            // Bricks are of a plain 3D array only.
            let (kind, DescriptorOptions { texture, srgb, anisotropy, api, .. }) =
                (Some(TextureKind::ThreeD), self.options);
            return DescriptorOptions { kind, texture, srgb, anisotropy, api, ..Default::default() };
        }
        let DescriptorOptions { kind, storage, pitch, .. } = self.options;
        let pitch = document.origin.options.copy.pitch.or(pitch);
        DescriptorOptions {
            kind: kind.or(storage.and_then(TextureStorage::only_kind)).or(Some(document.usual_kind())),
            pitch: pitch.filter(|_| storage == Some(TextureStorage::Pitched)),
            ..self.options
        }
    }

    /// With every default filled in, even if CUDA refuses it.
    pub fn descriptor(&self, document: &Document) -> Descriptor {
        document.descriptor(&self.options_for(document))
    }

    /// Whether the texture options say all about it, as rays need.
    pub fn is_volume(&self, document: &Document) -> bool {
        let descriptor = self.descriptor(document);
        (descriptor.kind, descriptor.storage, descriptor.packing) == (TextureKind::ThreeD, TextureStorage::Array, None)
            && descriptor.srgb_channels() == 0
            && descriptor.anisotropy <= 1
    }

    /// The first is the usual one.
    pub fn offered_layouts(&self, document: &Document) -> &'static [Layout] {
        use Layout::*;
        match self.descriptor(document).kind {
            _ if self.is_volume(document) => &[Slice, Four, Oblique, Mosaic, Volume],
            TextureKind::ThreeD => &[Slice, Oblique, Mosaic],
            TextureKind::TwoDLayered => &[Slice, Mosaic],
            kind if kind.is_cube() => &[Cross, Slice, Mosaic],
            kind if kind.coordinates() == 1 => &[Graph],
            _ => &[Slice],
        }
    }

    /// The table's rows and columns are coordinates, which a direction and an index are not.
    pub fn offers_numbers(&self, document: &Document) -> bool {
        let descriptor = self.descriptor(document);
        document.rival.is_none() && !descriptor.kind.is_cube() && descriptor.storage != TextureStorage::Linear
    }

    /// Gives up a layout, a plane or a call that this kind does not have.
    pub fn conform(&mut self, document: &Document) {
        let (descriptor, layouts) = (self.descriptor(document), self.offered_layouts(document));
        if !layouts.contains(&self.layout) {
            self.layout = layouts[0];
        }
        if descriptor.kind != TextureKind::ThreeD {
            self.plane = Plane::Xy;
        }
        let is_gather = matches!(self.lookup, Lookup::Gather(_));
        if descriptor.storage == TextureStorage::Linear || (is_gather && descriptor.kind != TextureKind::TwoD) {
            self.lookup = Lookup::Plain;
        }
        self.shows_numbers &= self.offers_numbers(document);
    }

    /// A ray needs a sampler, and each of four views has one pane.
    pub fn offered_views(&self) -> &'static [View] {
        match self.layout {
            Layout::Volume => &[View::Texture, View::Samplers],
            Layout::Four if !self.is_maximised => &[View::Host, View::Texture, View::Difference],
            _ => View::ALL,
        }
    }

    /// Whether a straight slice has its second axis running up the screen.
    pub fn is_flipped(&self, document: &Document, plane: Plane) -> bool {
        self.true_proportions && super::orientation::runs_up(document.header(), plane.axes()[1])
    }

    pub fn shows_rays(&self) -> bool {
        self.layout == Layout::Volume || (self.layout == Layout::Four && !self.is_maximised)
    }

    pub fn view_in_force(&self) -> View {
        if self.offered_views().contains(&self.view) { self.view } else { View::Texture }
    }

    /// Two samplers start out different, since alike they would show nothing.
    pub fn show(&mut self, view: View) {
        self.view = view;
        if view == View::Samplers && self.second == SecondSampler::default() {
            self.second.filter =
                Some(if self.options.texture.filter == Filter::Linear { Filter::Point } else { Filter::Linear });
        }
    }

    /// By degrees across and down, so that what is nearest follows the pointer.
    pub fn turn(&mut self, layout: Layout, [across, down]: [f64; 2]) {
        let tidy = |degrees: f64| (((degrees + 180.0).rem_euclid(360.0) - 180.0) * 100.0).round() / 100.0;
        if layout == Layout::Oblique {
            self.tilt = [self.tilt[0] + across, self.tilt[1] + down].map(tidy);
        } else {
            self.orbit = [tidy(self.orbit[0] - across), tidy((self.orbit[1] + down).clamp(-90.0, 90.0))];
        }
    }

    /// Looks at the middle of another volume, and keeps the sampler.
    pub fn start_on(&mut self, document: &Document) {
        let header = document.header();
        let (descriptor, mut middle) =
            (self.descriptor(document), PerAxis::from_fn(|axis| (header.size[axis] / 2) as f64 + 0.5));
        if descriptor.kind != TextureKind::ThreeD {
            // The first layer, and of a cube the face in the middle of the cross.
            middle.z = if descriptor.kind.is_cube() { 4.5 } else { 0.5 };
        }
        if descriptor.kind.is_cube() {
            self.layout = Layout::Cross;
        }
        self.lookup = if descriptor.levels > 1 { Lookup::Lod(0.0) } else { Lookup::Plain };
        self.conform(document);
        self.go_to(self.request_at(document, middle));
        (self.is_pinned, self.kept) = (false, Vec::new());
        self.true_proportions = super::orientation::has_lengths(header);
        if let Some([_, high @ ("A" | "P")]) = super::orientation::letters(header, crate::Axis::Y) {
            // A body faces the viewer.
            self.orbit = [if high == "A" { -145.0 } else { 35.0 }, 15.0];
        }
        self.transfer = Transfer::Preset(if document.is_like_ct() { Preset::Bone } else { Preset::Ramp });
        (self.palette.shown, self.palette.range) =
            (Shown::usual(header.channels), document.histogram.automatic_range(self.palette.is_log));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_equals_itself_and_no_number() {
        let plain = Settings::new(Default::default(), BackendChoice::Auto);
        let changes: [fn(&mut Settings); 5] = [
            |settings| settings.lookup = Lookup::Lod(f32::NAN),
            |settings| settings.options.lod_range = Some([0.0, f32::NAN]),
            |settings| settings.at.x = f32::NAN,
            |settings| settings.options.texture.border[3] = f64::NAN,
            |settings| settings.kept.push(PerAxis::splat(f64::NAN)),
        ];
        for change in changes {
            let mut changed = plain.clone();
            change(&mut changed);
            assert!(changed == changed.clone() && changed != plain);
        }
    }
}
