//! The 3D view: rays marched through the same texture and sampler, with the slice planes drawn in.

use std::sync::Arc;

use egui::{Color32, Ui};

use super::captions::{self, explain_in_place};
use super::navigator::{Role, Vantage};
use super::overlay::Overlay;
use super::refinement::Refinement;
use super::render::{Picture, StandIn};
use super::wireframe::Wireframe;
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::survey::Coarse;
use crate::gui::theme::DARK;
use crate::gui::worker::{Question, SceneKey, TextureScene};
use crate::present::colour::Palette;
use crate::present::picture::{Pane, ray_options};
use crate::{RayOptions, Texture, Viewport};

/// The last part tells a bricked volume's coarse copies apart.
type Request = (SceneKey, Viewport, RayOptions, Palette, Option<StandIn>);

/// For each pane, a picture and the number of turns that have gone into it.
#[derive(Default)]
pub(super) struct VolumeView {
    questions: [Question<(Request, usize), Result<Refinement>>; 2],
}

impl VolumeView {
    /// Those of its first panes. The others may be left from another view.
    pub fn pictures(&self, panes: usize) -> Vec<Picture> {
        let refinements = self.questions.iter().take(panes).filter_map(|question| question.latest()?.1.as_ref().ok());
        refinements.map(|refinement| refinement.picture.clone()).collect()
    }

    /// Returns the fetch at what shows under the pointer.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, vantage: &Vantage) -> Option<crate::Request> {
        let (Vantage { arrangement, sheet, viewport, crosshair, .. }, mut depth) = (vantage, None);

        for (i, (question, &projection)) in self.questions.iter_mut().zip(&vantage.projections).enumerate() {
            let (settings, mut scene) = (&*desk.settings, desk.scene());
            if arrangement.panes[i] == Pane::Second {
                scene = scene.under(settings.second);
            }
            let options = ray_options(settings.ray_mode, settings.opacity, settings.palette, Some(&settings.transfer));
            let coarse = scene.bricked().map(|bricked| bricked.survey.latest().coarse.clone());
            let stand_in = coarse.as_ref().map(|coarse| StandIn::Coarse(coarse.volume.header().size, coarse.fraction));
            let request = (scene.key(), *viewport, options, settings.palette, stand_in);
            let answer = ask(question, ui.ctx(), desk, (scene, coarse), &request);

            // The picture is black in both themes, so what is drawn on it takes the dark theme's colours.
            let painter = ui.painter_at(projection.place);
            painter.rect_filled(projection.place, 0, Color32::BLACK);
            let refinement = answer.and_then(|(_, refinement)| refinement.as_ref().ok());
            refinement.iter().for_each(|refinement| refinement.picture.paint(&painter, &projection));
            let wireframe = Wireframe { painter: &painter, projection, sheet, colours: &DARK };
            wireframe.edges();
            if settings.shows_planes {
                wireframe.slice_planes(desk.position());
            }
            wireframe.directions(desk.document.header());
            wireframe.kept_probes(&settings.kept, None);
            let overlay =
                Overlay { painter: &painter, projection, plane: sheet.plane, size: sheet.size, colours: &DARK };
            overlay.crosshair([crosshair[0], crosshair[1]], settings.is_pinned, false);
            if arrangement.role == Role::Main {
                captions::title(ui, desk, vantage, i);
            }
            let stand_in = refinement.and_then(|refinement| refinement.picture.stand_in);
            stand_in.into_iter().for_each(|stand_in| captions::stand_in(ui, projection.place, stand_in));
            match answer.filter(|((asked, _), _)| *asked == request).map(|(_, refinement)| refinement) {
                Some(Err(error)) => explain_in_place(ui, projection.place, captions::describe_failure(error)),
                Some(Ok(refinement)) => {
                    let pointer = vantage.pointer.filter(|pointer| pointer.pane == i);
                    depth = depth.or(pointer.and_then(|pointer| depth_at(refinement, pointer.place)));
                    if !refinement.is_finished() && stand_in.is_none() {
                        captions::footnote(&painter, projection.place, "refining…", DARK.faint);
                    }
                }
                None => {}
            }
        }
        vantage.point_at(desk, depth?)
    }
}

/// Asks for a first picture, or for another turn on an unfinished one.
fn ask<'a>(
    question: &'a mut Question<(Request, usize), Result<Refinement>>,
    context: &egui::Context,
    desk: &Desk,
    (scene, coarse): (TextureScene, Option<Arc<Coarse>>),
    request: &Request,
) -> Option<&'a ((Request, usize), Result<Refinement>)> {
    let (turn, earlier) = match question.poll().filter(|((asked, _), _)| asked == request) {
        Some(((_, turn), Ok(earlier))) => (turn + usize::from(!earlier.is_finished()), Some(earlier.clone())),
        Some(((_, turn), Err(_))) => (*turn, None),
        None => (0, None),
    };
    let context = context.clone();
    question.ask(
        desk.worker,
        &(request.clone(), turn),
        move |workbench, ((_, viewport, options, palette, stand_in), _)| {
            let size = scene.document.header().size;
            let advance = |texture: &Texture| {
                Refinement::advance(&context, (texture, size), *viewport, (options, *palette), earlier.as_ref())
            };
            let mut refinement = match &coarse {
                Some(coarse) => advance(&workbench.coarse_texture(&scene, coarse)?),
                None => workbench.with_texture(&scene, advance),
            }?;
            refinement.picture.stand_in = *stand_in;
            Ok(refinement)
        },
    )
}

fn depth_at(refinement: &Refinement, place: [f64; 2]) -> Option<f64> {
    let Viewport { corner, step, pixels, .. } = refinement.picture.viewport;
    let [column, row] = [0, 1].map(|side| (((place[side] - corner[side]) / step[side]) as usize).min(pixels[side] - 1));
    Some(f64::from(refinement.depths[row * pixels[0] + column])).filter(|depth| depth.is_finite())
}
