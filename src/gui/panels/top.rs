//! The bar with the menus, the file's name and the back end.

use egui::{Align, Button, Layout, RichText, Ui};

use crate::backend::MEASURED_ON;
use crate::gui::app::Action;
use crate::gui::commands::{Command, Menu, TABLE};
use crate::gui::document::DocumentOrigin;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, Choice};
use crate::{Backend, BackendChoice};

pub(in crate::gui) fn show(
    ui: &mut Ui,
    title: Option<&str>,
    backend: Option<&Backend>,
    choice: &mut BackendChoice,
    recent: &[DocumentOrigin],
    actions: &mut Vec<Action>,
) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        for menu in Menu::ALL {
            ui.menu_button(format!("{menu:?}"), |ui| {
                for entry in TABLE.iter().filter(|entry| entry.menu == Some(menu)) {
                    if ui.add(Button::new(entry.label).shortcut_text(entry.shortcut_text(ui.ctx()))).clicked() {
                        actions.push(Action::Run(entry.command));
                    }
                    if entry.command == Command::Open && !recent.is_empty() {
                        ui.menu_button("Open recent", |ui| {
                            ui.set_width(340.0);
                            super::recent::list(ui, recent, actions);
                        });
                    }
                }
            });
        }
        ui.add_space(12.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if widgets::primary_button(ui, title.is_some(), "Export…")
                .on_hover_text(Command::Export.tip(ui.ctx()))
                .clicked()
            {
                actions.push(Action::Run(Command::Export));
            }
            backend_menu(ui, backend, choice);
            for (command, label) in [(Command::Palette, "Commands"), (Command::Open, "Open…")] {
                if ui.button(label).on_hover_text(command.tip(ui.ctx())).clicked() {
                    actions.push(Action::Run(command));
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(
                    egui::Label::new(
                        RichText::new(title.unwrap_or_default()).font(bold(13.0)).color(colours(ui).strong),
                    )
                    .truncate(),
                );
            });
        });
    });
}

fn backend_menu(ui: &mut Ui, backend: Option<&Backend>, choice: &mut BackendChoice) {
    let name = backend.map_or("No back end yet", |backend| backend.device().map_or("CPU model", |card| &card.name));
    ui.menu_button(RichText::new(name).color(colours(ui).texture), |ui| {
        ui.set_width(280.0);
        let card = if let BackendChoice::Cuda(_) = choice { choice.clone() } else { BackendChoice::Cuda(vec![0]) };
        let choices = [
            Choice::new(BackendChoice::Auto, "Auto", "CUDA if there is a card, else the CPU"),
            Choice::new(BackendChoice::Cpu, "CPU", "The texture unit in software"),
            Choice::new(card, "CUDA", "A real texture on a real card"),
        ];
        widgets::segmented(ui, "Back end", choice, choices);
        if let Some(backend) = backend {
            widgets::hint(ui, format!("Answering: {backend}."));
        }
        widgets::hint(ui, format!("{MEASURED_ON}."));
    });
}
