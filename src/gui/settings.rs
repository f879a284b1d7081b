//! Everything that the user sets, as plain data. Undo keeps copies of it.

use super::document::Document;
use crate::present::colour::{ColourMap, Palette, Shown};
use crate::present::picture::View;
use crate::{Axis, BackendChoice, Coordinate, PerAxis, Plane, Size, TexelIndex, TextureOptions};

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub texture: TextureOptions,
    pub backend: BackendChoice,
    pub view: View,
    pub plane: Plane,
    /// The probe's coordinate, through which all slices pass.
    pub at: Coordinate,
    /// Whether the readout stays there while the pointer moves.
    pub is_pinned: bool,
    pub palette: Palette,
    /// Whether texels are drawn as long as their spacing says.
    pub true_proportions: bool,
}

/// Compared as text, because a NaN coordinate or border must equal itself.
impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        format!("{self:?}") == format!("{other:?}")
    }
}

impl Settings {
    pub fn new(texture: TextureOptions, backend: BackendChoice) -> Self {
        let palette = Palette { map: ColourMap::Gray, shown: Shown::Channel(0), range: [0.0, 1.0] };
        let (view, plane, at) = Default::default();
        Self { texture, backend, view, plane, at, is_pinned: false, palette, true_proportions: false }
    }

    /// Looks at the middle of another volume, and keeps the sampler.
    pub fn start_on(&mut self, document: &Document) {
        let header = document.header();
        self.at = self.coordinate(header.size, PerAxis::from_fn(|axis| (header.size[axis] / 2) as f64 + 0.5));
        self.is_pinned = false;
        (self.palette.shown, self.palette.range) = (Shown::usual(header.channels), document.histogram.usual_range);
    }

    fn unit(&self, size: Size, axis: Axis) -> f64 {
        if self.texture.normalized { size[axis] as f64 } else { 1.0 }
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
