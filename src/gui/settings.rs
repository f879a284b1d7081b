//! Everything that the user sets, as plain data. Undo keeps copies of it.

use super::document::Document;
use crate::named::named_enum;
use crate::present::colour::{Palette, Shown};
use crate::present::picture::{SecondSampler, View};
use crate::texture::coordinate_units;
use crate::{
    Axis, BackendChoice, Coordinate, Filter, PerAxis, Plane, RayMode, RayOptions, Size, TexelIndex, TextureOptions,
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
    }
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub texture: TextureOptions,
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
    /// Whether the readout stays there while the pointer moves.
    pub is_pinned: bool,
    /// Earlier probes, in texels, so that they outlast a change of coordinates.
    pub kept: Vec<PerAxis<f64>>,
    pub palette: Palette,
    /// Whether texels are drawn as long as their spacing says.
    pub true_proportions: bool,
    /// The oblique plane's degrees, from drags across and down.
    pub tilt: [f64; 2],
    /// The 3D view's degrees around z, and above the xy plane.
    pub orbit: [f64; 2],
    pub ray_mode: RayMode,
    pub opacity: f64,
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
            texture,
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
            shows_planes,
        } = self;
        let (mut texture, mut palette) = (*texture, *palette);
        let (border, range) = (std::mem::take(&mut texture.border), std::mem::take(&mut palette.range));
        let floats = [&border[..], &range, tilt, orbit, &[*opacity]].concat();
        let kept = kept.iter().flat_map(|point| point.to_array());
        let bits: Vec<u64> = floats.into_iter().chain(kept).map(f64::to_bits).collect();
        let switches = [is_maximised, shows_numbers, is_hex, is_pinned, true_proportions, shows_planes];
        (
            texture,
            palette,
            second,
            backend,
            layout,
            view,
            plane,
            ray_mode,
            switches,
            at.to_array().map(f32::to_bits),
            bits,
        )
    }

    pub fn new(texture: TextureOptions, backend: BackendChoice) -> Self {
        Self {
            texture,
            second: SecondSampler::default(),
            backend,
            layout: Layout::default(),
            view: View::default(),
            plane: Plane::default(),
            is_maximised: false,
            shows_numbers: false,
            is_hex: false,
            at: Coordinate::default(),
            is_pinned: false,
            kept: Vec::new(),
            palette: Palette::gray(Shown::Channel(0), [0.0, 1.0]),
            true_proportions: false,
            tilt: [30.0, 20.0],
            orbit: [25.0, 25.0],
            ray_mode: RayMode::default(),
            opacity: RayOptions::default().opacity,
            shows_planes: true,
        }
    }

    /// A ray needs a sampler, and each of four views has one pane.
    pub fn offered_views(&self) -> &'static [View] {
        match self.layout {
            Layout::Volume => &[View::Texture, View::Samplers],
            Layout::Four if !self.is_maximised => &[View::Host, View::Texture, View::Difference],
            _ => View::ALL,
        }
    }

    pub fn view_in_force(&self) -> View {
        if self.offered_views().contains(&self.view) { self.view } else { View::Texture }
    }

    /// Two samplers start out different, since alike they would show nothing.
    pub fn show(&mut self, view: View) {
        self.view = view;
        if view == View::Samplers && self.second == SecondSampler::default() {
            self.second.filter =
                Some(if self.texture.filter == Filter::Linear { Filter::Point } else { Filter::Linear });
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

    pub fn keep(&mut self, size: Size, at: Coordinate) {
        let texels = self.texels(size, at);
        if !self.kept.contains(&texels) {
            self.kept.push(texels);
        }
    }

    pub fn visit_next_kept(&mut self, size: Size) {
        let next =
            self.kept.iter().position(|&texels| self.coordinate(size, texels) == self.at).map_or(0, |index| index + 1);
        if let Some(&texels) = self.kept.get(next).or(self.kept.first()) {
            (self.at, self.is_pinned) = (self.coordinate(size, texels), true);
        }
    }

    /// Looks at the middle of another volume, and keeps the sampler.
    pub fn start_on(&mut self, document: &Document) {
        let header = document.header();
        self.at = self.coordinate(header.size, PerAxis::from_fn(|axis| (header.size[axis] / 2) as f64 + 0.5));
        (self.is_pinned, self.kept) = (false, Vec::new());
        (self.palette.shown, self.palette.range) =
            (Shown::usual(header.channels), document.histogram.automatic_range(self.palette.is_log));
    }

    /// The texels in one unit of a coordinate.
    pub fn unit(&self, size: Size, axis: Axis) -> f64 {
        coordinate_units(self.texture.normalized, size)[axis]
    }

    /// The arguments of `tex3D` for a place given in texels.
    pub fn coordinate(&self, size: Size, texels: PerAxis<f64>) -> Coordinate {
        Coordinate::from_fn(|axis| (texels[axis] / self.unit(size, axis)) as f32)
    }

    /// The place of a coordinate in texels, brought near enough to be drawn.
    pub fn texels(&self, size: Size, at: Coordinate) -> PerAxis<f64> {
        PerAxis::from_fn(|axis| {
            let texels = f64::from(at[axis]) * self.unit(size, axis);
            // A normalized centre or edge is only nearly one, as an f32.
            let half = (texels * 2.0).round() / 2.0;
            let is_on_half = (half / self.unit(size, axis)) as f32 == at[axis];
            if texels.is_nan() { 0.0 } else { (if is_on_half { half } else { texels }).clamp(-1e8, 1e8) }
        })
    }

    pub fn position(&self, size: Size) -> PerAxis<f64> {
        self.texels(size, self.at)
    }

    /// Moves the probe on one axis, leaving the bits of the others alone.
    pub fn move_to(&mut self, size: Size, axis: Axis, texels: f64) {
        self.at[axis] = (texels / self.unit(size, axis)) as f32;
    }

    pub fn pin_texel(&mut self, size: Size, index: TexelIndex) {
        (self.at, self.is_pinned) = (self.coordinate(size, PerAxis::from_fn(|axis| index[axis] as f64 + 0.5)), true);
    }

    /// The probe stays in its place, and gets the coordinate that this now takes.
    pub fn set_normalized(&mut self, size: Size, normalized: bool) {
        let position = self.position(size);
        self.texture.normalized = normalized;
        self.at = self.coordinate(size, position);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_equals_itself_and_no_number() {
        let plain = Settings::new(TextureOptions::default(), BackendChoice::Auto);
        let changes: [fn(&mut Settings); 3] = [
            |settings| settings.at.x = f32::NAN,
            |settings| settings.texture.border[3] = f64::NAN,
            |settings| settings.kept.push(PerAxis::splat(f64::NAN)),
        ];
        for change in changes {
            let mut changed = plain.clone();
            change(&mut changed);
            assert!(changed == changed.clone() && changed != plain);
        }
    }
}
