//! What is going on: the status bar, errors, and the screen that shows while there is no volume.

use egui::{Align, Label, Layout, ProgressBar, RichText, Ui};

use super::probe::ProbePanel;
use crate::gui::app::{Action, Desk, Message};
use crate::gui::canvas::Canvas;
use crate::gui::document::DocumentOrigin;
use crate::gui::loading::Loading;
use crate::gui::theme::colours;
use crate::gui::widgets;
use crate::present::numbers::{self, computed, list, rounded};

pub(in crate::gui) fn show(
    ui: &mut Ui,
    desk: &mut Desk,
    probe: &ProbePanel,
    canvas: &Canvas,
    loading: Option<&Loading>,
    message: Option<&Message>,
) {
    let colours = colours(ui);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 18.0;
        let mut mono = |text: String, colour| ui.label(RichText::new(text).monospace().size(11.5).color(colour));
        if let Some(probe) = probe.current(desk).filter(|_| desk.document.blank().is_none()) {
            let host = probe.host.as_ref();
            mono(
                host.map_or("outside the volume".into(), |host| format!("texel {}", numbers::index(host.index))),
                colours.faint,
            );
            host.map(|host| {
                mono(format!("host {}", list(&host.physical[..host.physical.len().min(4)], computed)), colours.host)
            });
            mono(format!("texture {}", list(&probe.physical, computed)), colours.texture);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if canvas.scale() > 0.0 {
                ui.label(RichText::new(format!("{} points per texel", rounded(canvas.scale(), 3))).small().weak());
            }
            if let Some(loading) = loading {
                progress(ui, loading, desk.actions);
            } else if let Some(message) = message.filter(|message| !message.is_error) {
                ui.add(Label::new(RichText::new(&message.text).small().color(colours.strong)).truncate());
            }
        });
    });
}

fn progress(ui: &mut Ui, loading: &Loading, actions: &mut Vec<Action>) {
    let fraction = loading.task.as_ref().map_or(1.0, |task| task.progress.fraction());
    ui.add(ProgressBar::new(fraction as f32).desired_width(220.0).desired_height(6.0)).accessible_name("Loading");
    if ui.small_button("Cancel").clicked() {
        actions.push(Action::CancelLoad);
    }
}

pub(in crate::gui) fn error(ui: &mut Ui, message: &Message, place: &mut Option<Message>) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if ui.button("Dismiss").clicked() {
                *place = None;
            }
            ui.vertical(|ui| widgets::warning(ui, &format!("{}.", message.text)));
        });
    });
}

pub(in crate::gui) fn waiting(
    ui: &mut Ui,
    loading: Option<&Loading>,
    recent: &[DocumentOrigin],
    actions: &mut Vec<Action>,
) {
    ui.vertical_centered(|ui| {
        let room = ui.available_size() - egui::vec2(80.0, 140.0);
        ui.add_space(20.0);
        let Some(loading) = loading else {
            ui.add_space(room.y / 3.0);
            ui.allocate_ui(egui::vec2(room.x.min(1000.0), 40.0), |ui| super::welcome::show(ui, actions));
            ui.add_space(12.0);
            ui.allocate_ui(egui::vec2(380.0, 0.0), |ui| super::recent::list(ui, recent, actions));
            return;
        };
        widgets::fitted_picture(ui, loading.preview.as_ref(), room);
        let shown = if loading.preview.is_some() { "; this is its first slice" } else { "" };
        ui.label(format!("Loading {}{shown}", loading.origin.title()));
        progress(ui, loading, actions);
    });
}
