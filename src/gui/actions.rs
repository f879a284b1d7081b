//! Carries out what the panels, menus and keys ask for.

use std::sync::Arc;

use super::app::{Action, App, Message};
use super::commands::Command;
use super::document::{Document, DocumentOrigin, Holder};
use super::loading::Purpose;
use super::panels::inspector::Tab;
use super::task::Task;
use super::workspace::Workspace;
use super::{command_line, dialogs};
use crate::Remedy;
use crate::dataset::permute_further;
use crate::error::Error;

impl App {
    pub fn apply(&mut self, context: &egui::Context, action: Action) {
        match action {
            Action::Run(command) => self.run(context, command),
            Action::Open(origin) => self.open(context, origin, &Default::default(), &Default::default()),
            Action::Load(origin) => self.load(context, origin, Purpose::Open),
            Action::CompareWith(second) => self.inspector.compare_with(context, second),
            Action::CancelLoad => self.loading = None,
            Action::Apply(fix) => self.mend(context, fix.0, fix.1),
            Action::Show(dialog) => self.dialog = Some(dialog),
            Action::Tell(message) => self.message = Some(message),
        }
    }

    fn mend(&mut self, context: &egui::Context, remedy: Remedy, mut origin: DocumentOrigin) {
        let Some(document) = self.document.clone() else { return };
        let before = self.settings.options_for(&document);
        if let Some(options) = remedy.descriptor {
            if options.pitch != before.pitch {
                (origin.options.copy.pitch, self.settings.options.pitch) = (options.pitch, None);
            }
            // A kind that was left to the file stays so.
            let crate::DescriptorOptions { kind, pitch, .. } = self.settings.options;
            let kind = if options.kind == before.kind { kind } else { options.kind };
            self.settings.set_options(&document, crate::DescriptorOptions { kind, pitch, ..options });
        }
        if let Some(texture) = remedy.texture {
            self.settings.set_options(&document, crate::DescriptorOptions { texture, ..self.settings.options });
        }
        if let Some(request) = remedy.request {
            self.settings.make(request);
            self.canvas.reveal_probe();
        }
        if let Some(at) = remedy.at {
            (self.settings.at, self.settings.is_pinned) = (at, true);
            self.canvas.reveal_probe();
        }
        origin.options.copy = remedy.copy.unwrap_or(origin.options.copy);
        origin.options.permute =
            remedy.permute.map(|further| permute_further(origin.options.permute, further)).or(origin.options.permute);
        if origin != document.origin {
            self.load(context, origin, Purpose::Open);
        }
    }

    pub fn receive_sought(&mut self) {
        if let (Some(Ok(Some(index))), Some(document)) = (Task::poll(&mut self.seeking), &self.document) {
            self.settings.pin_texel(document, index);
            self.canvas.reveal_probe();
        }
    }

    fn run(&mut self, context: &egui::Context, command: Command) {
        let origin = self.document.as_ref().map(|document| document.origin.clone()).unwrap_or_default();
        match command {
            Command::Open => self.dialog = Some(dialogs::open(&origin, self.memory.recent.clone())),
            Command::OpenRaw => self.dialog = Some(dialogs::raw(context, origin)),
            Command::RunProgram => self.dialog = Some(dialogs::run(None)),
            Command::PasteNumbers => {
                let own = if let Holder::Pasted(pasted) = origin.place { Some(pasted) } else { None };
                let (text, dtype) = own.map_or((String::new(), None), |own| (own.text, Some(own.dtype.0)));
                self.dialog = Some(dialogs::paste(text, dtype));
            }
            Command::OpenCapture => {
                self.load(context, DocumentOrigin::capture(None, Default::default()), Purpose::Afresh)
            }
            Command::OpenExample(example) => {
                let mut origin = DocumentOrigin { place: Holder::Example(example), ..DocumentOrigin::default() };
                origin.options.copy = example.scene().map(|scene| scene.copy).unwrap_or_default();
                self.load(context, origin, Purpose::Afresh);
            }
            Command::Inspect(tab) => self.inspector.tab = tab,
            Command::Palette => self.dialog = Some(dialogs::palette(self.memory.recent.clone())),
            Command::Keys => self.dialog = Some(dialogs::keys()),
            Command::Quit => context.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::ToggleTheme => context.set_theme(if context.theme() == egui::Theme::Dark {
                egui::Theme::Light
            } else {
                egui::Theme::Dark
            }),
            _ => {
                let Some(document) = self.document.clone() else { return };
                let needs_texels =
                    !matches!(command, Command::Reload | Command::Undo | Command::Redo | Command::SaveWorkspace);
                match document.blank().filter(|_| needs_texels) {
                    Some(reason) => self.message = Some(Message::done(format!("That needs a texture. {reason}"))),
                    None => self.run_on(context, command, &document),
                }
            }
        }
    }

    fn run_on(&mut self, context: &egui::Context, command: Command, document: &Arc<Document>) {
        match command {
            Command::Reload => self.load(context, document.origin.clone(), Purpose::Reload),
            Command::Export => self.dialog = Some(dialogs::export(context, document, &self.settings, None)),
            Command::SavePicture => {
                let pictures = match self.inspector.comparison() {
                    Some(stage) => stage.canvas.pictures(&stage.settings),
                    None => self.pictures(),
                };
                self.dialog = dialogs::picture(document, pictures);
            }
            Command::SaveWorkspace => {
                let (origin, settings, cameras) =
                    (document.origin.clone(), self.settings.clone(), self.canvas.cameras().clone());
                self.dialog = Some(dialogs::workspace(
                    document,
                    Workspace { origin, settings, cameras, is_of_volume: false, inquiry: self.inspector.inquiry() },
                    self.workspace.as_deref(),
                ));
            }
            Command::CopyForShell => {
                let words = match self.inspector.comparison() {
                    Some(_) => Err(Error::invalid("no command draws a comparison", "Show the volume's own slices")),
                    None => command_line::of_view(document, &self.settings, &self.pictures()),
                };
                self.apply(context, command_line::copy(context, words));
            }
            Command::CopyNumbers if !self.settings.offers_numbers(document) => {
                self.message = Some(Message::done("Cubes and linear memory have no table of numbers.".into()));
            }
            Command::CopyNumbers => match self
                .canvas
                .numbers_as_text()
                .filter(|_| self.settings.shows_numbers && !self.settings.is_maximised)
            {
                Some(text) => {
                    context.copy_text(text);
                    self.message = Some(Message::done("The table is on the clipboard.".into()));
                }
                None => {
                    (self.settings.shows_numbers, self.settings.is_maximised) = (true, false);
                    self.message = Some(Message::done("Here is the table. Its button copies it.".into()));
                }
            },
            Command::ToggleLog => {
                let is_automatic =
                    self.settings.palette.range == document.histogram.automatic_range(self.settings.palette.is_log);
                self.settings.palette.is_log ^= true;
                if is_automatic {
                    self.run_on(context, Command::AutoRange, document);
                }
            }
            Command::Undo | Command::Redo => {
                let present = (document.origin.clone(), self.settings.clone());
                let restored = if command == Command::Undo { self.history.undo(&present) } else { self.history.redo() };
                let Some((origin, settings)) = restored else { return };
                self.settings = settings;
                if origin != document.origin {
                    self.load(context, origin, Purpose::Open);
                }
            }
            Command::CopyProbe => {
                if let (Some(probe), Ok(layout)) = (
                    self.inspector.probe.latest(),
                    document.copy_under(&self.settings.options_for(document)).resolve(document.host_header()),
                ) {
                    context.copy_text(super::wording::worded(&crate::present::explain::text(probe, &layout, true)));
                    self.message = Some(Message::done("The probe is on the clipboard.".into()));
                }
            }
            Command::AutoRange => {
                self.settings.palette.range = document.histogram.automatic_range(self.settings.palette.is_log)
            }
            Command::GoTo => {
                self.inspector.tab = Tab::Probe;
                self.inspector.probe.focus();
            }
            Command::GoToLeast | Command::GoToGreatest => {
                let (end, surveyed) = (usize::from(command == Command::GoToGreatest), document.surveyed.as_ref());
                if let Some(partial) = surveyed.filter(|surveyed| surveyed.fraction < 1.0) {
                    let (word, percent) = (["least", "greatest"][end], (100.0 * partial.fraction).floor());
                    self.message =
                        Some(Message::done(format!("This is the {word} in the {percent}% that has been read.")));
                }
                let (known, value) = (surveyed.and_then(|it| it.extremes[end]), document.histogram.extent[end]);
                let volume = document.held.as_ref().map(|held| held.volume.clone());
                self.seeking =
                    Some(Task::spawn(context, move |_| Ok(volume.map_or(known, |it| it.find_physical(value)))));
            }
            Command::ToggleProportions => self.settings.true_proportions ^= true,
            _ => match self.inspector.comparison() {
                Some(stage) => stage.canvas.steer(command, &stage.document, &mut stage.settings),
                None => self.canvas.steer(command, document, &mut self.settings),
            },
        }
    }
}
