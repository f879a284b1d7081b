//! Dialogs. One shows at a time, over the window.

mod export;
mod export_form;
mod folder;
mod help;
mod open;
mod paste;
pub(super) mod path_field;
mod raw;
mod run;
mod save;

use egui::{Align, Layout, Ui};
pub(super) use export::export;
pub(super) use help::{keys, palette};
pub(super) use open::{open, variable};
pub(super) use paste::paste;
pub(super) use raw::{raw, raw_second};
pub(super) use run::{is_program, run};
pub(super) use save::{picture, workspace};

use super::app::Action;
use super::theme::colours;
use super::widgets;

pub(super) trait Dialog {
    fn title(&self) -> &str;

    fn width(&self) -> f32 {
        520.0
    }

    /// Returns whether it has finished.
    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool;

    /// Whether Escape, or a click beside it, must leave it open.
    fn is_busy(&self) -> bool {
        false
    }

    #[cfg(test)]
    fn is_idle(&self) -> bool {
        !self.is_busy()
    }
}

pub(super) fn show(context: &egui::Context, place: &mut Option<Box<dyn Dialog>>, actions: &mut Vec<Action>) {
    let Some(dialog) = place else { return };
    let id = egui::Id::unique(("dialog", dialog.title()));
    // Hanging from the top, it stays still when its height changes.
    let area = egui::Modal::default_area(id)
        .anchor(egui::Align2::CENTER_TOP, [0.0, (context.content_rect().height() - 640.0).clamp(16.0, 110.0)]);
    let frame = egui::Frame::window(&context.global_style()).inner_margin(18);
    let shown = egui::Modal::new(id).area(area).frame(frame).show(context, |ui| {
        ui.set_width(dialog.width());
        ui.label(egui::RichText::new(dialog.title()).heading().color(colours(ui).strong));
        ui.add_space(8.0);
        let room = context.content_rect().bottom() - ui.cursor().top() - 30.0;
        egui::ScrollArea::vertical()
            .max_height(room)
            .min_scrolled_height(room)
            .show(ui, |ui| dialog.show(ui, actions))
            .inner
    });
    if shown.inner || (shown.should_close() && !dialog.is_busy()) {
        *place = None;
    }
}

#[derive(PartialEq)]
enum Answer {
    None,
    Accept,
    Cancel,
}

/// The buttons at a dialog's foot.
fn buttons(ui: &mut Ui, accept: &str, can_accept: bool) -> Answer {
    buttons_with(ui, accept, can_accept, |_| {})
}

/// The same, with more at the left.
fn buttons_with(ui: &mut Ui, accept: &str, can_accept: bool, more: impl FnOnce(&mut Ui)) -> Answer {
    ui.add_space(10.0);
    let add = |ui: &mut Ui| match (
        widgets::primary_button(ui, can_accept, accept).clicked(),
        ui.button("Cancel").clicked(),
    ) {
        (true, _) => Answer::Accept,
        (_, true) => Answer::Cancel,
        _ => Answer::None,
    };
    ui.horizontal(|ui| {
        more(ui);
        ui.with_layout(Layout::right_to_left(Align::Center), add).inner
    })
    .inner
}
