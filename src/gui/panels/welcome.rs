//! The ways to bring in data of one's own, shown until there is some.

use egui::{Button, RichText, Ui};

use crate::gui::app::Action;
use crate::gui::commands::Command;
use crate::gui::theme::colours;
use crate::gui::widgets::hint;

pub(in crate::gui) fn show(ui: &mut Ui, actions: &mut Vec<Action>) {
    let ways = [
        (Command::RunProgram, "Run a program…", "See every texture and fetch of your CUDA program."),
        (Command::Open, "Open a file…", "A volume, an image or a capture. Or drop it here."),
        (Command::PasteNumbers, "Paste numbers…", "A few rows of values become a small array."),
    ];
    ui.columns(ways.len(), |columns| {
        for (ui, (command, label, purpose)) in columns.iter_mut().zip(ways) {
            ui.horizontal(|ui| {
                let button = Button::new(RichText::new(label).color(egui::Color32::WHITE)).fill(colours(ui).accent);
                if ui.add_sized([124.0, 30.0], button).clicked() {
                    actions.push(Action::Run(command));
                }
                hint(ui, purpose);
            });
        }
    });
}
