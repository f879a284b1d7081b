//! A slice, an oblique plane or a mosaic in one or two linked panes: asks for its pictures, and draws them.

use egui::Ui;

use super::camera::ScreenProjection;
use super::captions::{self, explain_in_place};
use super::navigator::{Role, Vantage};
use super::overlay::{Overlay, VALUES_FROM};
use super::render::{DrawnPane, Order, Picture, render};
use super::render_bricks;
use super::wireframe::Wireframe;
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::theme::colours;
use crate::gui::worker::{Question, TextureScene, Worker};
use crate::inspect::{finer_level, level_scale};
use crate::present::picture::Pane;
use crate::{Cut, Probe, Request, Viewport};

type Panes = Result<Vec<DrawnPane>>;

#[derive(Default)]
pub(super) struct PlaneView {
    question: Question<Order, Panes>,
    /// The host's nearest slice, which stands in for one that is beyond the volume.
    nearest: Question<Order, Panes>,
}

impl PlaneView {
    pub fn pictures(&self) -> Vec<Picture> {
        let panes = self.question.latest().and_then(|(_, panes)| panes.as_ref().ok());
        panes.into_iter().flatten().map(|pane| pane.picture.clone()).collect()
    }

    /// Returns the fetch under the pointer. `number` differs among the planes on show.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        vantage: &Vantage,
        probe: Option<&Probe>,
        number: usize,
    ) -> Option<Request> {
        let Vantage { arrangement, sheet, viewport, crosshair, .. } = vantage;
        let (scene, is_straight) = (desk.scene(), sheet.cut == Cut::Straight);
        let worker = if scene.bricked().is_some() { desk.worker.reader(number) } else { desk.worker };
        let has_values = is_straight && arrangement.role != Role::Small;
        // Texels are outlined and written in the level that is read.
        let (descriptor, [across, down, _]) = (scene.descriptor(), sheet.plane.axes());
        let size = descriptor.level_size(finer_level(&descriptor, scene.lookup));
        let scale = [across, down].map(|axis| level_scale(size, sheet.size)[axis]);
        let in_level = vantage.projections[0].in_level(scale);
        let request = Order {
            scene: scene.key(),
            viewport: *viewport,
            centres: (has_values && in_level.scale.iter().all(|&scale| scale > VALUES_FROM))
                .then(|| centres(&in_level, scale, viewport)),
            palette: desk.settings.palette,
            panes: arrangement.panes.to_vec(),
            second: desk.settings.second,
        };
        let length = sheet.size[sheet.plane.axes()[2]] as f64;
        let is_beyond = is_straight && !(0.0..length).contains(&viewport.depth);
        let nearest = (is_beyond && arrangement.panes.iter().any(|pane| !pane.is_fetched())).then(|| {
            let viewport = Viewport { depth: viewport.depth.clamp(0.5, length - 0.5), ..*viewport };
            let order = Order { viewport, centres: None, panes: vec![Pane::Host], ..request.clone() };
            ask(&mut self.nearest, ui, worker, &scene, &order)
        });
        let nearest = nearest.flatten().and_then(|(_, panes)| panes.as_ref().ok()?.first());
        let answer = ask(&mut self.question, ui, worker, &scene, &request);
        let is_alike = |asked: &Viewport| {
            asked.plane == viewport.plane && std::mem::discriminant(&asked.cut) == std::mem::discriminant(&viewport.cut)
        };
        let answer = answer
            .and_then(|(asked, panes)| Some((asked, panes.as_ref().ok()?)))
            .filter(|(asked, _)| is_alike(&asked.viewport));
        // Numbers, unlike pictures, are never shown under other settings than their own.
        let is_current = answer.is_some_and(|(asked, _)| {
            (&asked.scene, asked.viewport.depth, &asked.panes, asked.second)
                == (&request.scene, viewport.depth, &request.panes, request.second)
        });

        for (i, (&pane, &projection)) in arrangement.panes.iter().zip(&vantage.projections).enumerate() {
            let (painter, colours) = (ui.painter_at(projection.place), colours(ui));
            let overlay = Overlay {
                painter: &painter,
                projection: projection.in_level(scale),
                plane: sheet.plane,
                size,
                colours,
            };
            let wireframe = Wireframe { painter: &painter, projection, sheet, colours };
            // The last picture stays until the next is ready, in its own place under the new camera.
            let drawn = answer
                .and_then(|(asked, panes)| panes.get(asked.panes.iter().position(|&own| own == pane).unwrap_or(i)));
            drawn.iter().for_each(|drawn| drawn.picture.paint(&painter, &projection));
            let current = drawn.filter(|_| is_current);
            nearest.iter().filter(|_| !pane.is_fetched()).for_each(|drawn| drawn.picture.paint(&painter, &projection));
            match sheet.cut {
                Cut::Straight if pane.is_fetched() || is_beyond => overlay.dim_outside(is_beyond),
                Cut::Oblique { .. } if pane.is_fetched() => wireframe.dim_outside(viewport.depth),
                _ => {}
            }
            match sheet.cut {
                Cut::Straight => overlay.grid(),
                Cut::Mosaic { .. } => wireframe.mosaic(*crosshair),
                Cut::Cross => wireframe.cross(),
                _ => wireframe.oblique(viewport.depth, arrangement.panes.len() == i + 1),
            }
            if let Some((centres, drawn)) = current.and_then(|drawn| Some((drawn.centres.as_ref()?, drawn))) {
                overlay.values(pane, centres, drawn.picture.palette, is_beyond);
            }
            let shows_taps = pane == Pane::Host || (pane == Pane::Texture && !arrangement.panes.contains(&Pane::Host));
            if let Some(probe) = probe.filter(|probe| probe.is_modelled && shows_taps) {
                if descriptor.kind.is_cube() {
                    wireframe.cube_taps(probe, is_straight.then_some(viewport.depth));
                } else if has_values {
                    // The coarser level's come first, and fainter, so that the finer's lie on top.
                    for (level, strength) in probe.steps.levels().zip([1.0, 0.55]).collect::<Vec<_>>().into_iter().rev()
                    {
                        let size = descriptor.level_size(level.level);
                        let projection =
                            projection.in_level([across, down].map(|axis| level_scale(size, sheet.size)[axis]));
                        let colour = colours.texture.gamma_multiply(strength);
                        Overlay { projection, size, ..overlay }.taps(probe, level, colour, pane.is_fetched());
                    }
                }
            }
            wireframe
                .kept_probes(&desk.settings.kept, (!matches!(sheet.cut, Cut::Mosaic { .. })).then_some(viewport.depth));
            overlay.crosshair([crosshair[0] * scale[0], crosshair[1] * scale[1]], desk.settings.is_pinned, is_straight);
            if is_straight && !descriptor.kind.is_cube() {
                overlay.directions(desk.document.header());
            }
            if arrangement.role == Role::Main {
                if is_straight {
                    overlay.rulers(ui.painter(), (pane != Pane::Host).then_some(descriptor.is_normalized()));
                }
                captions::title(ui, desk, vantage, i);
            }
            let stand_in = nearest.filter(|_| !pane.is_fetched()).or(drawn).and_then(|drawn| drawn.picture.stand_in);
            stand_in.into_iter().for_each(|stand_in| captions::stand_in(ui, projection.place, stand_in));
            let failure = current.and_then(|drawn| drawn.failure.as_ref()).map(captions::describe_failure);
            let notice = failure.or((is_beyond && !pane.is_fetched())
                .then(|| "This slice is beyond the volume. Here is the nearest.".into()));
            notice
                .filter(|_| arrangement.role != Role::Small)
                .into_iter()
                .for_each(|text| explain_in_place(ui, projection.place, text));
        }
        vantage.point_at(desk, viewport.depth)
    }
}

fn ask<'a>(
    question: &'a mut Question<Order, Panes>,
    ui: &Ui,
    worker: &Worker,
    scene: &TextureScene,
    order: &Order,
) -> Option<&'a (Order, Panes)> {
    let (context, scene) = (ui.ctx().clone(), scene.clone());
    question.ask_at_length(worker, order, move |workbench, order, errand| match scene.bricked() {
        Some(bricked) => render_bricks::render(&context, (&scene, bricked), order, errand),
        None => Some(render(&context, workbench, &scene, order)),
    })
}

/// One pixel for each texel in view, of a level that has `scale` of them for each of level 0.
fn centres(projection: &ScreenProjection, scale: [f64; 2], viewport: &Viewport) -> Viewport {
    let visible = [0, 1].map(|side| projection.visible(side));
    let pixels = visible.clone().map(|range| (range.end - range.start).max(1) as usize);
    let corner = [0, 1].map(|side| visible[side].start as f64 / scale[side]);
    Viewport { corner, step: scale.map(f64::recip), pixels, ..*viewport }
}
