//! The probes that have been kept, each with what the call returns there under the present sampler.

use egui::{Button, RichText, Ui};

use crate::error::Result;
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::identity::RequestKey;
use crate::gui::theme::colours;
use crate::gui::widgets::heading;
use crate::gui::worker::{Question, SceneKey};
use crate::present::numbers::{computed, list, single};
use crate::{Lookup, Request};

/// A scene, and the fetches.
type Points = (SceneKey, Vec<RequestKey>);

#[derive(Default)]
pub(super) struct KeptProbes {
    question: Question<Points, Result<Vec<String>>>,
}

impl KeptProbes {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let points: Vec<Request> =
            desk.settings.kept.iter().map(|&place| desk.settings.request_at(desk.document, place)).collect();
        if points.is_empty() {
            return;
        }
        let (scene, asked) = (desk.scene(), points.clone());
        let key = (scene.key(), points.iter().map(|&request| request.into()).collect());
        let values = self.question.ask_current(desk.worker, &key, move |workbench, _| {
            workbench.with_sampled(&scene, |texture| {
                asked.iter().map(|request| Ok(list(&texture.probe_request(request)?.physical, computed))).collect()
            })
        });
        heading(ui, "Kept probes");
        let mut removed = None;
        for (index, &request) in points.iter().enumerate() {
            let value = values.and_then(|values| values.as_ref().ok()).map_or("", |values| &values[index]);
            let (number, at) =
                (index + 1, list(&request.at.to_array()[..desk.descriptor().kind.coordinates()], single));
            let place = match (request.lookup, request.layer) {
                (Lookup::Index(index), _) => index.to_string(),
                (_, Some(layer)) => format!("{at} in {layer}"),
                _ => at,
            };
            ui.horizontal(|ui| {
                let mut text = egui::text::LayoutJob::default();
                for (part, colour) in
                    [(format!("{number}  {place}  "), colours(ui).text), (value.to_owned(), colours(ui).texture)]
                {
                    RichText::new(part).monospace().size(11.0).color(colour).append_to(
                        &mut text,
                        ui.style(),
                        Default::default(),
                        egui::Align::Center,
                    );
                }
                let button =
                    ui.add_sized([ui.available_width() - 30.0, 22.0], Button::new(text).right_text("").truncate());
                if button
                    .accessible_name(format!("Kept probe {number} at {place}: {value}"))
                    .on_hover_text(format!("{place}: {value}"))
                    .clicked()
                {
                    desk.settings.pin(request);
                    desk.actions.push(Action::Run(Command::Reveal));
                }
                if ui.button("×").accessible_name(format!("Forget probe {number}")).on_hover_text("Forget it").clicked()
                {
                    removed = Some(index);
                }
            });
        }
        removed.map(|index| desk.settings.kept.remove(index));
    }
}
