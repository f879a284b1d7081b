//! A program that makes the probe's fetch, ready to copy.

use egui::Ui;

use crate::error::Result;
use crate::gui::app::{Action, Desk, Message};
use crate::gui::identity::RequestKey;
use crate::gui::widgets::{self, Choice, heading, hint, segmented};
use crate::gui::worker::{Question, SceneKey};
use crate::{DUMP_HEADER, Language};

pub(super) struct CodePanel {
    /// `None` for the header that dumps a texture.
    language: Option<Language>,
    program: Question<(SceneKey, RequestKey, Option<Language>), Result<String>>,
}

impl Default for CodePanel {
    fn default() -> Self {
        Self { language: Some(Language::Cuda), program: Question::default() }
    }
}

impl CodePanel {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        heading(ui, "Code");
        let choices = [
            (Some(Language::Cuda), "CUDA C++"),
            (Some(Language::Cupy), "CuPy"),
            (Some(Language::Rust), "Rust"),
            (None, "Dump header"),
        ];
        let choices = choices.map(|(language, name)| Choice::new(language, name, ""));
        let row = egui::vec2(ui.available_width().min(380.0), 22.0);
        ui.allocate_ui(row, |ui| segmented(ui, "Language", &mut self.language, choices));
        let purpose = match self.language {
            Some(_) => "A whole program that makes this texture, fetches at the probe, and checks the bits.",
            None => {
                "Include this in your own program. texelscope_dump(texture, \"path\") then saves a file that opens here with your sampler."
            }
        };
        hint(ui, purpose);
        let (scene, request, language) = (desk.scene(), desk.request(), self.language);
        let key = (scene.key(), request.into(), language);
        let program = self.program.ask_current(desk.worker, &key, move |workbench, _| match language {
            Some(language) => {
                scene.document.whole("a program that makes this texture")?;
                workbench.with_texture(&scene, |texture| {
                    texture.program_for(&request, language, &scene.document.origin.title())
                })
            }
            None => Ok(DUMP_HEADER.to_owned()),
        });
        match program {
            Some(Ok(text)) => {
                if widgets::primary_button(ui, true, "Copy the code").clicked() {
                    ui.ctx().copy_text(text.clone());
                    desk.actions.push(Action::Tell(Message::done("The code is on the clipboard.".into())));
                }
                let extension = match language {
                    Some(Language::Cupy) => "py",
                    Some(Language::Rust) => "rs",
                    _ => "cpp",
                };
                let page = egui::Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(5).inner_margin(8);
                let scrolled = egui::ScrollArea::vertical().id_salt(language).auto_shrink(false);
                page.show(ui, |ui| {
                    scrolled.show(ui, |ui| ui.add(egui::Label::new(widgets::code(ui, text, extension)).wrap()))
                });
            }
            Some(Err(error)) => widgets::error(ui, error),
            None => {}
        }
    }
}
