//! Carries out what the panels, menus and keys ask for.

use std::sync::Arc;

use super::app::{Action, App, Message};
use super::commands::Command;
use super::dialogs;
use super::document::{Document, Origin, Place};
use super::panels::inspector::Tab;
use super::task::Task;
use crate::Remedy;
use crate::dataset::permute_further;

impl App {
    pub fn apply(&mut self, context: &egui::Context, action: Action) {
        match action {
            Action::Run(command) => self.run(context, command),
            Action::Load(origin) => self.load(context, origin),
            Action::CancelLoad => self.loading = None,
            Action::Apply(fix) => self.mend(context, fix.0, fix.1),
            Action::Show(dialog) => self.dialog = Some(dialog),
            Action::Tell(message) => self.message = Some(message),
        }
    }

    fn mend(&mut self, context: &egui::Context, remedy: Remedy, mut origin: Origin) {
        let Some(document) = self.document.clone() else { return };
        if let Some(texture) = remedy.texture {
            if texture.normalized != self.settings.texture.normalized {
                self.settings.set_normalized(document.header().size, texture.normalized);
            }
            self.settings.texture = texture;
        }
        if let Some(at) = remedy.at {
            (self.settings.at, self.settings.is_pinned) = (at, true);
            self.canvas.reveal_probe();
        }
        origin.options.copy = remedy.copy.unwrap_or(origin.options.copy);
        origin.options.permute =
            remedy.permute.map(|further| permute_further(origin.options.permute, further)).or(origin.options.permute);
        if origin != document.origin {
            self.load(context, origin);
        }
    }

    pub fn receive_sought(&mut self) {
        if let (Some(Ok(Some(index))), Some(document)) = (Task::poll(&mut self.seeking), &self.document) {
            self.settings.pin_texel(document.header().size, index);
            self.canvas.reveal_probe();
        }
    }

    fn run(&mut self, context: &egui::Context, command: Command) {
        let origin = self.document.as_ref().map(|document| document.origin.clone()).unwrap_or_default();
        match command {
            Command::Open => self.dialog = Some(dialogs::open(&origin)),
            Command::OpenRaw => self.dialog = Some(dialogs::raw(context, origin)),
            Command::OpenExample(example) => {
                let mut origin = Origin { place: Place::Example(example), ..Origin::default() };
                origin.options.copy = example.scene().map(|scene| scene.copy).unwrap_or_default();
                self.load(context, origin);
                // Opening the same example again starts it afresh.
                self.loading.iter_mut().for_each(|loading| loading.starts_afresh = true);
            }
            Command::Inspect(tab) => self.inspector.tab = tab,
            Command::Palette => self.dialog = Some(dialogs::palette()),
            Command::Keys => self.dialog = Some(dialogs::keys()),
            Command::Quit => context.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::ToggleTheme => context.set_theme(if context.theme() == egui::Theme::Dark {
                egui::Theme::Light
            } else {
                egui::Theme::Dark
            }),
            _ => {
                if let Some(document) = self.document.clone() {
                    self.run_on(context, command, &document);
                }
            }
        }
    }

    fn run_on(&mut self, context: &egui::Context, command: Command, document: &Arc<Document>) {
        match command {
            Command::Reload => self.load(context, document.origin.clone()),
            Command::Export => self.dialog = Some(dialogs::export(context, document, &self.settings, None)),
            Command::SavePicture => {
                let pictures = self.inspector.comparison().map_or(&self.canvas, |stage| &stage.canvas).pictures();
                self.dialog = pictures.map(|pictures| dialogs::picture(&document.origin, pictures));
            }
            Command::Undo | Command::Redo => {
                let present = (document.origin.clone(), self.settings.clone());
                let restored = if command == Command::Undo { self.history.undo(&present) } else { self.history.redo() };
                let Some((origin, settings)) = restored else { return };
                self.settings = settings;
                if origin != document.origin {
                    self.load(context, origin);
                }
            }
            Command::CopyProbe => {
                if let Some(probe) = self.inspector.probe.latest() {
                    context.copy_text(crate::present::explain::text(probe, true));
                    self.message = Some(Message::done("The probe is on the clipboard.".into()));
                }
            }
            Command::AutoRange => self.settings.palette.range = document.histogram.usual_range,
            Command::GoTo => {
                self.inspector.tab = Tab::Probe;
                self.inspector.probe.focus();
            }
            Command::GoToLeast | Command::GoToGreatest => {
                let (volume, end) =
                    (document.volume.clone(), document.histogram.extent[usize::from(command == Command::GoToGreatest)]);
                self.seeking = Some(Task::spawn(context, move |_| Ok(volume.find_physical(end))));
            }
            _ => match self.inspector.comparison() {
                Some(stage) => stage.canvas.steer(command, &stage.document, &mut stage.settings),
                None => self.canvas.steer(command, document, &mut self.settings),
            },
        }
    }
}
