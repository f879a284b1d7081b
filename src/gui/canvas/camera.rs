//! Between the screen and a plane's texels.

use egui::{Pos2, Rect, pos2};

use crate::Viewport;
use crate::inspect::Sheet;

/// Pairs are across, then down.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(in crate::gui) struct Camera {
    /// The texel coordinate at the middle of the pane.
    pub centre: [f64; 2],
    /// Points for each texel across.
    pub scale: f64,
}

impl Camera {
    /// Shows a rectangle in a share of the pane. In the rest, the address mode can be seen.
    pub fn fitting([corner, [width, height]]: [[f64; 2]; 2], aspect: f64, place: Rect, share: f64) -> Self {
        let scale = (f64::from(place.width()) / width).min(f64::from(place.height()) / (height * aspect.abs()));
        Self { centre: [corner[0] + width / 2.0, corner[1] + height / 2.0], scale: scale * share }.within_limits()
    }

    /// Long before these limits, f32 coordinates have run out or the volume is a dot.
    pub fn within_limits(&self) -> Self {
        Self { centre: self.centre.map(|centre| centre.clamp(-1e9, 1e9)), scale: self.scale.clamp(1e-6, 1e12) }
    }

    /// Keeps the texel coordinate `fixed` where it is on the screen.
    pub fn zoom(&mut self, factor: f64, fixed: [f64; 2]) {
        let scale = Self { scale: self.scale * factor, ..*self }.within_limits().scale;
        self.centre = [0, 1].map(|side| fixed[side] + (self.centre[side] - fixed[side]) * self.scale / scale);
        self.scale = scale;
    }
}

/// A camera looking into one rectangle of the screen.
#[derive(Clone, Copy)]
pub(super) struct ScreenProjection {
    pub place: Rect,
    centre: [f64; 2],
    /// Points for each texel.
    pub scale: [f64; 2],
    /// 1 where texels count right or down, and -1 where they count up.
    pub signs: [f64; 2],
}

impl ScreenProjection {
    /// `aspect` is a texel's height over its width, and is negative if the picture is flipped.
    pub fn new(camera: Camera, aspect: f64, place: Rect) -> Self {
        Self {
            place,
            centre: camera.centre,
            scale: [camera.scale, camera.scale * aspect.abs()],
            signs: [1.0, aspect.signum()],
        }
    }

    /// The same view, in the texels of a level that has `scale` of them for each of these.
    pub fn in_level(&self, scale: [f64; 2]) -> Self {
        let [centre, points] = [self.centre, self.scale];
        Self {
            centre: [0, 1].map(|side| centre[side] * scale[side]),
            scale: [0, 1].map(|side| points[side] / scale[side]),
            ..*self
        }
    }

    pub fn screen(&self, side: usize, texels: f64) -> f32 {
        self.place.center()[side]
            + ((texels - self.centre[side]) * self.scale[side] * self.signs[side]).clamp(-1e6, 1e6) as f32
    }

    pub fn point(&self, [across, down]: [f64; 2]) -> Pos2 {
        pos2(self.screen(0, across), self.screen(1, down))
    }

    pub fn rect(&self, corner: [f64; 2], size: [f64; 2]) -> Rect {
        Rect::from_two_pos(self.point(corner), self.point([corner[0] + size[0], corner[1] + size[1]]))
    }

    pub fn texels(&self, point: Pos2) -> [f64; 2] {
        [0, 1].map(|side| {
            self.centre[side] + f64::from(point[side] - self.place.center()[side]) / self.scale[side] * self.signs[side]
        })
    }

    /// The indices of the texels that are at least partly in view.
    pub fn visible(&self, side: usize) -> std::ops::Range<i64> {
        let [low, high] = self.span(side);
        low.floor() as i64..high.ceil() as i64
    }

    /// The least and the greatest texel coordinate in view.
    pub fn span(&self, side: usize) -> [f64; 2] {
        let [first, last] = [self.place.min, self.place.max].map(|corner| self.texels(corner)[side]);
        [first.min(last), first.max(last)]
    }

    /// One sample for each pixel of the screen.
    pub fn viewport(&self, sheet: &Sheet, depth: f64, pixels_per_point: f32) -> Viewport {
        let pixels = [0, 1].map(|side| ((self.place.size()[side] * pixels_per_point).round() as usize).max(1));
        Viewport {
            plane: sheet.plane,
            cut: sheet.cut,
            depth,
            corner: self.texels(self.place.min),
            step: [0, 1].map(|side| self.signs[side] / (self.scale[side] * f64::from(pixels_per_point))),
            pixels,
        }
    }
}
