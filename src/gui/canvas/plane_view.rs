//! A slice, an oblique plane or a mosaic in one or two linked panes: asks for its pictures, and draws them.

use egui::Ui;

use super::camera::ScreenProjection;
use super::captions::{self, explain_in_place};
use super::navigator::{Role, Vantage};
use super::overlay::{Overlay, VALUES_FROM};
use super::render::{DrawnPane, Picture, Request, render};
use super::wireframe::Wireframe;
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::theme::colours;
use crate::gui::worker::Question;
use crate::present::picture::Pane;
use crate::{Coordinate, Cut, Probe, Viewport};

#[derive(Default)]
pub(super) struct PlaneView {
    question: Question<Request, Result<Vec<DrawnPane>>>,
}

impl PlaneView {
    pub fn pictures(&self) -> Vec<Picture> {
        let panes = self.question.latest().and_then(|(_, panes)| panes.as_ref().ok());
        panes.into_iter().flatten().map(|pane| pane.picture.clone()).collect()
    }

    /// Returns the coordinate under the pointer.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        vantage: &Vantage,
        probe: Option<&Probe>,
    ) -> Option<Coordinate> {
        let Vantage { arrangement, sheet, viewport, crosshair, .. } = vantage;
        let (scene, context, is_straight) = (desk.scene(), ui.ctx().clone(), sheet.cut == Cut::Straight);
        let has_values = is_straight && arrangement.role != Role::Small;
        let request = Request {
            scene: scene.key(),
            viewport: *viewport,
            centres: (has_values && vantage.projections[0].scale.iter().all(|&scale| scale > VALUES_FROM))
                .then(|| centres(&vantage.projections[0], viewport)),
            palette: desk.settings.palette,
            panes: arrangement.panes.to_vec(),
            second: desk.settings.second,
        };
        let answer = self
            .question
            .ask(desk.worker, &request, move |workbench, request| render(&context, workbench, &scene, request));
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
            let overlay = Overlay { painter: &painter, projection, plane: sheet.plane, size: sheet.size, colours };
            let wireframe = Wireframe { painter: &painter, projection, sheet, colours };
            // The last picture stays until the next is ready, in its own place under the new camera.
            let drawn = answer
                .and_then(|(asked, panes)| panes.get(asked.panes.iter().position(|&own| own == pane).unwrap_or(i)));
            drawn.iter().for_each(|drawn| drawn.picture.paint(&painter, &projection));
            let current = drawn.filter(|_| is_current);
            match sheet.cut {
                Cut::Straight => overlay.grid(),
                Cut::Mosaic { .. } => wireframe.mosaic(*crosshair),
                _ => wireframe.oblique(viewport.depth, arrangement.panes.len() == i + 1),
            }
            if let Some((centres, drawn)) = current.and_then(|drawn| Some((drawn.centres.as_ref()?, drawn))) {
                overlay.values(pane, centres, drawn.picture.palette);
            }
            let shows_taps = pane == Pane::Host || (pane == Pane::Texture && !arrangement.panes.contains(&Pane::Host));
            if let Some(probe) = probe.filter(|_| has_values && shows_taps) {
                overlay.taps(probe, colours.texture, pane.is_fetched());
            }
            wireframe
                .kept_probes(&desk.settings.kept, (!matches!(sheet.cut, Cut::Mosaic { .. })).then_some(viewport.depth));
            overlay.crosshair([crosshair[0], crosshair[1]], desk.settings.is_pinned, is_straight);
            if arrangement.role == Role::Main {
                if is_straight {
                    overlay.rulers(ui.painter(), (pane != Pane::Host).then_some(desk.settings.texture.normalized));
                }
                captions::title(ui, desk, vantage, i);
            }
            let length = sheet.size[sheet.plane.axes()[2]] as f64;
            let is_beyond = is_straight && !pane.is_fetched() && !(0.0..length).contains(&viewport.depth);
            let failure = current.and_then(|drawn| drawn.failure.as_ref()).map(captions::describe_failure);
            let notice = failure.or(is_beyond.then(|| "This slice is beyond the volume.".into()));
            notice
                .filter(|_| arrangement.role != Role::Small)
                .into_iter()
                .for_each(|text| explain_in_place(ui, projection.place, text));
        }
        vantage.point_at(desk.settings, viewport.depth)
    }
}

/// One pixel for each texel in view.
fn centres(projection: &ScreenProjection, viewport: &Viewport) -> Viewport {
    let visible = [0, 1].map(|side| projection.visible(side));
    let pixels = visible.clone().map(|range| (range.end - range.start).max(1) as usize);
    Viewport { corner: visible.map(|range| range.start as f64), step: [1.0; 2], pixels, ..*viewport }
}
