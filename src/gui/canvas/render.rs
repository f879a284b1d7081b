//! What the worker makes for a view of a plane.

use std::sync::Arc;

use egui::TextureHandle;
use image::RgbaImage;

use crate::gui::widgets::load_picture;
use crate::gui::worker::{Scene, SceneKey, Workbench};
use crate::present::colour::Palette;
use crate::present::picture::Pane;
use crate::{Error, Result, Slice, Texture, Viewport};

#[derive(Clone, PartialEq)]
pub(super) struct Request {
    pub scene: SceneKey,
    pub viewport: Viewport,
    /// The texel centres in view, when the zoom leaves room to write their values.
    pub centres: Option<Viewport>,
    pub palette: Palette,
    pub panes: Vec<Pane>,
}

pub(super) struct Picture {
    pub pixels: Arc<RgbaImage>,
    pub handle: TextureHandle,
    pub palette: Palette,
}

pub(super) struct Rendering {
    /// One for each pane.
    pub pictures: Vec<Picture>,
    pub centres: Option<Slice>,
    /// Why there is no texture, if there is none. The host is shown all the same.
    pub failure: Option<Error>,
}

pub(super) fn render(
    context: &egui::Context,
    workbench: &mut Workbench,
    scene: &Scene,
    request: &Request,
) -> Result<Rendering> {
    let slices = |texture: Option<&Texture>| -> Result<(Slice, Option<Slice>)> {
        let slice = |viewport| match &scene.document.rival {
            Some(rival) => Ok(Slice::of_pair(&scene.document.volume, rival, viewport)),
            None => Slice::of(&scene.document.volume, texture, viewport),
        };
        Ok((slice(request.viewport)?, request.centres.map(slice).transpose()?))
    };
    let sampled = if scene.document.rival.is_some() {
        slices(None)
    } else {
        workbench.with_texture(scene, |texture| slices(Some(texture)))
    };
    let ((slice, centres), failure) = match sampled {
        Ok(slices) => (slices, None),
        Err(error) => (slices(None)?, Some(error)),
    };
    let picture = |pane: &Pane| {
        let palette = pane.palette(&slice, request.palette);
        let pixels = pane.paint(&slice, palette);
        Picture { handle: load_picture(context, &pixels), pixels: Arc::new(pixels), palette }
    };
    Ok(Rendering { pictures: request.panes.iter().map(picture).collect(), centres, failure })
}
