//! What the worker makes for a view of a plane.

use std::sync::Arc;

use egui::{Color32, ColorImage, Painter, TextureHandle, TextureOptions};

use super::camera::ScreenProjection;
use crate::error::{Error, Result};
use crate::gui::widgets::paint_picture;
use crate::gui::worker::{SceneKey, TextureScene, Workbench};
use crate::inspect::finer_level;
use crate::present::colour::Palette;
use crate::present::picture::{Pane, SecondSampler};
use crate::{Size, Slice, Viewport};

#[derive(Clone, PartialEq)]
pub(super) struct Order {
    pub scene: SceneKey,
    pub viewport: Viewport,
    /// The texel centres in view, when the zoom leaves room to write their values.
    pub centres: Option<Viewport>,
    pub palette: Palette,
    pub panes: Vec<Pane>,
    pub second: SecondSampler,
}

/// What a picture shows in the place of a bricked volume's own texels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::gui) enum StandIn {
    /// Of its file's pyramid.
    Level(usize, Size),
    /// The coarse copy, until the slice has been read.
    Preview,
    /// The coarse copy, with the share of it that has been read.
    Coarse(Size, f64),
}

/// A pane's pixels, on their way to the screen.
#[derive(Clone)]
pub(in crate::gui) struct Picture {
    pub pixels: Arc<ColorImage>,
    pub viewport: Viewport,
    pub palette: Palette,
    pub stand_in: Option<StandIn>,
    pub(super) handle: TextureHandle,
}

impl Picture {
    pub fn new(context: &egui::Context, pixels: Vec<Color32>, viewport: Viewport, palette: Palette) -> Self {
        let pixels = Arc::new(ColorImage::new(viewport.pixels, pixels));
        Self {
            handle: context.load_texture("picture", pixels.clone(), TextureOptions::NEAREST),
            pixels,
            viewport,
            palette,
            stand_in: None,
        }
    }

    pub(super) fn paint(&self, painter: &Painter, projection: &ScreenProjection) {
        let Viewport { corner, step, pixels, .. } = self.viewport;
        paint_picture(
            painter,
            &self.handle,
            projection.rect(corner, [0, 1].map(|side| step[side] * pixels[side] as f64)),
        );
    }

    pub fn to_image(&self) -> image::RgbaImage {
        let mut image = image::RgbaImage::new(self.viewport.pixels[0] as u32, self.viewport.pixels[1] as u32);
        image.copy_from_slice(self.pixels.as_raw());
        image
    }
}

pub(super) struct DrawnPane {
    pub picture: Picture,
    pub centres: Option<Slice>,
    /// Why there is no texture, if there is none.
    pub failure: Option<Error>,
}

pub(super) fn render(
    context: &egui::Context,
    workbench: &mut Workbench,
    scene: &TextureScene,
    request: &Order,
) -> Result<Vec<DrawnPane>> {
    let document = &scene.document;
    let (second, descriptor) = (scene.under(request.second), scene.descriptor());
    let level = &document.whole("this picture")?.data.levels()[finer_level(&descriptor, scene.lookup)];
    draw_panes(context, request, |pane, viewport, failure| {
        let unfetched = || -> Result<Slice> {
            let empty = Slice::empty(document.header().size, viewport)?;
            Ok(if pane.is_fetched() { empty } else { empty.with_level(level, descriptor.size) })
        };
        match (&document.rival, pane) {
            (_, Pane::Host) => unfetched(),
            // A difference is the second layer less the first, and this one is A - B.
            (Some(rival), Pane::Difference) => Ok(unfetched()?.with_host(rival).with_rival(level)),
            (Some(rival), _) => Ok(unfetched()?.with_rival(rival)),
            (None, _) => workbench
                .with_texture(if pane == Pane::Second { &second } else { scene }, |texture| {
                    unfetched()?.with_fetches(texture, scene.lookup)
                })
                .or_else(|error| {
                    *failure = Some(error);
                    unfetched()
                }),
        }
    })
}

/// `slice` gives a pane's values, and may note why it lacks some.
pub(super) fn draw_panes(
    context: &egui::Context,
    request: &Order,
    mut slice: impl FnMut(Pane, Viewport, &mut Option<Error>) -> Result<Slice>,
) -> Result<Vec<DrawnPane>> {
    let draw = |&pane: &Pane| {
        let mut failure = None;
        let mut slice = |viewport| slice(pane, viewport, &mut failure);
        let (slice, centres) = (slice(request.viewport)?, request.centres.map(slice).transpose()?);
        let ([width, height], palette) = (request.viewport.pixels, pane.palette(&slice, request.palette));
        let mut pixels: Vec<Color32> = bytemuck::zeroed_vec(width * height);
        pane.paint_into(&slice, palette, bytemuck::cast_slice_mut(&mut pixels));
        Ok(DrawnPane { picture: Picture::new(context, pixels, request.viewport, palette), centres, failure })
    };
    request.panes.iter().map(draw).collect()
}
