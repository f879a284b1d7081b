//! The built-in examples: the list that offers them, and the guidance of the one that is open.

use egui::{Button, Label, RichText, Ui};

use crate::Example;
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::document::Holder;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, heading};

/// It gives way once the user has a file of their own open. The Help menu always has them.
pub(super) fn list(ui: &mut Ui, desk: &mut Desk) {
    if !matches!(desk.document.origin.place, Holder::Showpiece | Holder::Example(_)) {
        return;
    }
    heading(ui, "A real program");
    let button = Button::new(RichText::new("Its capture, with three mistakes").size(11.5)).right_text("");
    if ui.add_sized([ui.available_width(), 22.0], button).accessible_name("Open the built-in capture").clicked() {
        desk.actions.push(Action::Run(Command::OpenCapture));
    }
    heading(ui, "Five mistakes to try");
    ui.spacing_mut().item_spacing.y = 3.0;
    for &example in Example::ALL {
        let is_open = desk.document.origin.place == Holder::Example(example);
        let button = Button::new(RichText::new(example.title()).size(11.5)).right_text("").truncate().selected(is_open);
        if ui.add_sized([ui.available_width(), 22.0], button).accessible_name(example.title()).clicked() {
            desk.actions.push(Action::Run(Command::OpenExample(example)));
        }
    }
}

pub(super) fn guidance(ui: &mut Ui, desk: &Desk) {
    if let Holder::Example(example) = desk.document.origin.place {
        widgets::card(ui, colours(ui).accent, |ui| {
            ui.add(Label::new(RichText::new(example.guidance()).size(12.0).color(colours(ui).strong)).wrap())
        });
    }
}
