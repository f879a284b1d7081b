//! One plane in one or two linked panes: asks for its pictures, draws them, and takes the pointer.

use std::sync::Arc;

use egui::emath::GuiRounding;
use egui::{Align2, Color32, FontId, Rect, Response, Sense, Ui, pos2, vec2};

use super::camera::{Camera, Projection};
use super::overlay::{Overlay, VALUES_FROM};
use super::render::{Picture, Rendering, Request, render};
use crate::gui::app::Desk;
use crate::gui::panels::display::gradient;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::paint_picture;
use crate::gui::worker::Question;
use crate::present::numbers::{rounded, sentence};
use crate::present::picture::Pane;
use crate::{Coordinate, Plane, Probe, Result, Viewport};

/// A move of the camera that waits for the pane's size to be known.
#[derive(Clone, Copy)]
pub(super) enum Motion {
    Reveal,
    Zoom(f64),
}

#[derive(Default)]
pub(super) struct PlaneView {
    /// For each plane. `None` fits the slice to the pane.
    cameras: [Option<Camera>; 3],
    pub motions: Vec<Motion>,
    /// Points for each texel, as last drawn.
    pub scale: f64,
    question: Question<Request, Result<Rendering>>,
}

/// What to draw, and where.
pub(super) struct Arrangement<'a> {
    pub place: Rect,
    pub plane: Plane,
    pub panes: &'a [Pane],
    /// The large view has titles and rulers.
    pub is_main: bool,
}

impl PlaneView {
    pub fn fit(&mut self) {
        self.cameras = [None; 3];
    }

    pub fn pictures(&self) -> Option<Vec<Arc<image::RgbaImage>>> {
        Some(self.question.latest()?.1.as_ref().ok()?.pictures.iter().map(|picture| picture.pixels.clone()).collect())
    }

    /// Returns the coordinate under the pointer.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        arrangement: Arrangement,
        probe: Option<&Probe>,
    ) -> Option<Coordinate> {
        let Arrangement { place, plane, panes, is_main } = arrangement;
        let ([across, down, through], size, pixels_per_point) = (plane.axes(), desk.size(), ui.pixels_per_point());
        let spacing = |axis| desk.document.header().geometry.axes[axis].mean_spacing();
        let aspect =
            if desk.settings.true_proportions { (spacing(down) / spacing(across)).clamp(1e-3, 1e3) } else { 1.0 };
        let margin = if is_main { vec2(38.0, 40.0) } else { vec2(0.0, 0.0) };
        let pane_size = (vec2(place.width() / panes.len() as f32, place.height()) - margin)
            .max(vec2(8.0, 8.0))
            .round_to_pixels(pixels_per_point);
        let pane_place = |i: usize| {
            let corner = place.min + margin + vec2(i as f32 * place.width() / panes.len() as f32, 0.0);
            Rect::from_min_size(corner.round_to_pixels(pixels_per_point), pane_size)
        };

        let fitted = Camera::fitting([size[across], size[down]], aspect, pane_place(0));
        let mut camera = self.cameras[plane as usize].unwrap_or(fitted);
        let mut hover = None;
        for (i, pane) in panes.iter().enumerate() {
            let response =
                ui.interact(pane_place(i), ui.scope_id().with((is_main, plane, i)), Sense::CLICK | Sense::DRAG);
            response.widget_info(|| {
                egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, format!("{pane:?} {plane}"))
            });
            hover = hover.or(steer(ui, desk, &response, &mut camera, aspect, plane));
        }
        let mut position = desk.settings.position(size);
        if desk.document.layout().is_err() {
            // With no array, there is nothing to see beyond the host.
            position[through] = position[through].clamp(0.5, size[through] as f64 - 0.5);
        }
        let crosshair = [position[across], position[down]];
        for motion in self.motions.drain(..) {
            let projection = Projection::new(camera, aspect, pane_place(0));
            match motion {
                Motion::Reveal if projection.place.shrink(8.0).contains(projection.point(crosshair)) => {}
                Motion::Reveal => camera.centre = crosshair,
                Motion::Zoom(factor) => {
                    camera.zoom(factor, crosshair);
                    camera.centre = crosshair;
                }
            }
        }
        if camera != fitted {
            self.cameras[plane as usize] = Some(camera);
        }
        self.scale = camera.scale;

        let projection = Projection::new(camera, aspect, pane_place(0));
        let (scene, context) = (desk.scene(), ui.ctx().clone());
        let request = Request {
            scene: scene.key(),
            viewport: projection.viewport(plane, position[through], pixels_per_point),
            centres: (is_main && projection.scale.iter().all(|&scale| scale > VALUES_FROM))
                .then(|| centres(&projection, plane, position[through])),
            palette: desk.settings.palette,
            panes: panes.to_vec(),
        };
        let answer = self
            .question
            .ask(desk.worker, &request, move |workbench, request| render(&context, workbench, &scene, request));
        let answer = answer
            .and_then(|(asked, rendering)| Some((asked, rendering.as_ref().ok()?)))
            .filter(|(asked, _)| asked.viewport.plane == plane);

        for (i, &pane) in panes.iter().enumerate() {
            let (projection, colours) = (Projection::new(camera, aspect, pane_place(i)), colours(ui));
            let painter = ui.painter_at(projection.place);
            let overlay = Overlay { painter: &painter, projection, plane, size, colours };
            // The last picture stays until the next is ready, in its own place under the new camera.
            let picture = answer.and_then(|(asked, rendering)| {
                rendering.pictures.get(asked.panes.iter().position(|&own| own == pane).unwrap_or(i))
            });
            if let Some(((asked, _), picture)) = answer.zip(picture) {
                let Viewport { corner, step, pixels, .. } = asked.viewport;
                paint_picture(
                    &painter,
                    &picture.handle,
                    projection.rect(corner, [0, 1].map(|side| step[side] * pixels[side] as f64)),
                );
            }
            overlay.grid();
            // Numbers, unlike pictures, are never shown under other settings than their own.
            let is_current = |asked: &Request| {
                (&asked.scene, asked.viewport.depth, &asked.panes)
                    == (&request.scene, request.viewport.depth, &request.panes)
            };
            let current = answer.filter(|(asked, _)| is_current(asked)).map(|(_, rendering)| rendering);
            if let Some((centres, picture)) = current.and_then(|rendering| rendering.centres.as_ref()).zip(picture) {
                overlay.values(pane, centres, picture.palette);
            }
            if let Some(probe) = probe.filter(|_| is_main && pane == Pane::Host) {
                overlay.taps(probe, colours.texture);
            }
            overlay.crosshair(crosshair, desk.settings.is_pinned);
            if is_main {
                overlay.rulers(ui.painter(), (pane != Pane::Host).then_some(desk.settings.texture.normalized));
                title(ui, pane, desk.document.rival.is_some(), projection.place, picture.filter(|_| current.is_some()));
                let is_beyond = pane != Pane::Texture && !(0.0..size[through] as f64).contains(&position[through]);
                let failure = current.and_then(|rendering| rendering.failure.as_ref()).filter(|_| pane != Pane::Host);
                let notice =
                    failure.map(describe_failure).or(is_beyond.then(|| "This slice is beyond the volume.".into()));
                notice.into_iter().for_each(|text| explain_in_place(ui, projection.place, text));
            }
        }
        hover
    }
}

/// The wheel zooms at the pointer, a drag pans, and a click pins the probe.
fn steer(
    ui: &Ui,
    desk: &mut Desk,
    response: &Response,
    camera: &mut Camera,
    aspect: f64,
    plane: Plane,
) -> Option<Coordinate> {
    let projection = Projection::new(*camera, aspect, response.rect);
    let is_moving_probe = response.dragged_by(egui::PointerButton::Secondary);
    if !is_moving_probe {
        camera.centre =
            [0, 1].map(|side| camera.centre[side] - f64::from(response.drag_delta()[side]) / projection.scale[side]);
    }
    let texels = projection.texels(response.interact_pointer_pos().or(response.hover_pos())?);
    let factor =
        ui.input(|input| f64::from(input.zoom_delta()) * (f64::from(input.smooth_scroll_delta().y) / 200.0).exp());
    if factor != 1.0 {
        camera.zoom(factor, texels);
    }
    let (size, mut at) = (desk.size(), desk.settings.at);
    for (side, axis) in plane.axes().into_iter().take(2).enumerate() {
        // As many decimals as one point of the screen can tell apart.
        let unit = if desk.settings.texture.normalized { size[axis] as f64 } else { 1.0 };
        let decimals = 10f64.powf((projection.scale[side] * unit).log10().ceil().max(1.0));
        at[axis] = ((texels[side] / unit * decimals).round() / decimals) as f32;
    }
    if response.clicked() || is_moving_probe {
        (desk.settings.at, desk.settings.is_pinned) = (at, true);
    }
    Some(at)
}

fn centres(projection: &Projection, plane: Plane, depth: f64) -> Viewport {
    let visible = [0, 1].map(|side| projection.visible(side));
    let pixels = visible.clone().map(|range| (range.end - range.start).max(1) as usize);
    Viewport { plane, depth, corner: visible.map(|range| range.start as f64), step: [1.0; 2], pixels }
}

fn title(ui: &Ui, pane: Pane, is_comparison: bool, place: Rect, picture: Option<&Picture>) {
    let (colours, painter) = (colours(ui), ui.painter());
    let (name, detail, colour) = match pane {
        Pane::Host if is_comparison => ("A", "the first volume", colours.host),
        Pane::Texture if is_comparison => ("B", "the second volume", colours.texture),
        Pane::Difference if is_comparison => ("DIFFERENCE", "B less A", colours.strong),
        Pane::Host => ("HOST", "stored texels, by index", colours.host),
        Pane::Texture => ("TEXTURE", "one tex3D for each pixel", colours.texture),
        Pane::Difference => ("DIFFERENCE", "texture less host", colours.strong),
    };
    let named = painter.text(place.left_top() - vec2(0.0, 26.0), Align2::LEFT_CENTER, name, bold(11.0), colour);
    if named.width() + 150.0 < place.width() {
        painter.text(
            named.right_center() + vec2(8.0, 0.0),
            Align2::LEFT_CENTER,
            detail,
            FontId::proportional(11.5),
            colours.faint,
        );
    }
    if let Some(Picture { palette, .. }) = picture.filter(|_| pane == Pane::Difference) {
        let end =
            |at, anchor, value| painter.text(at, anchor, rounded(value, 3), FontId::monospace(10.5), colours.text);
        let high = end(pos2(place.right() - 8.0, named.center().y), Align2::RIGHT_CENTER, palette.range[1]);
        let bar = Rect::from_min_size(high.left_center() - vec2(106.0, 4.0), vec2(100.0, 8.0));
        gradient(painter, bar, palette.map, |fraction| fraction);
        end(bar.left_center() - vec2(6.0, 0.0), Align2::RIGHT_CENTER, palette.range[0]);
    }
}

/// A refusal has its reason and its remedy in the readout.
fn describe_failure(error: &crate::Error) -> String {
    match error {
        crate::Error::Refused { name, .. } => format!("No texture: {name}"),
        error => sentence(&error.to_string()),
    }
}

fn explain_in_place(ui: &Ui, place: Rect, text: String) {
    let text =
        ui.painter().layout(text, FontId::proportional(13.0), colours(ui).warning, (place.width() - 48.0).min(360.0));
    let around = Rect::from_center_size(place.center(), text.size());
    ui.painter().rect_filled(around.expand(10.0), 6, colours(ui).panel);
    ui.painter().galley(around.min, text, Color32::PLACEHOLDER);
}
