//! Lays out the window, and carries out what its parts ask for.

use std::sync::{Arc, mpsc};

use egui::{CentralPanel, Panel, TextureHandle, Ui};

use super::canvas::Canvas;
use super::commands::{self, Command};
use super::dialogs::{self, Dialog};
use super::document::{Document, Origin};
use super::history::History;
use super::panels::{self, probe::ProbePanel};
use super::settings::Settings;
use super::task::Task;
use super::theme::{self, colours, panel_frame};
use super::widgets;
use super::worker::{Scene, Worker};
use crate::present::colour::ColourMap;
use crate::present::numbers::sentence;
use crate::{AddressMode, Coordinate, Error, Launch, PerAxis, TexelIndex, TextureOptions};

/// What a panel asks for, beyond editing the settings.
pub(super) enum Action {
    Run(Command),
    Load(Origin),
    CancelLoad,
    Tell(Message),
}

#[derive(Clone)]
pub(super) struct Message {
    pub text: String,
    pub is_error: bool,
}

impl Message {
    pub fn done(text: String) -> Self {
        Self { text, is_error: false }
    }
}

/// What every panel works with.
pub(super) struct Desk<'a> {
    pub document: &'a Arc<Document>,
    pub settings: &'a mut Settings,
    pub worker: &'a Worker,
    pub actions: &'a mut Vec<Action>,
}

impl Desk<'_> {
    pub fn scene(&self) -> Scene {
        Scene {
            document: self.document.clone(),
            options: self.settings.texture,
            backend: self.settings.backend.clone(),
        }
    }

    pub fn size(&self) -> crate::Size {
        self.document.header().size
    }
}

/// A volume on its way in. The old one stays usable until it arrives.
pub(super) struct Loading {
    pub origin: Origin,
    pub task: Option<Task<Document>>,
    previews: mpsc::Receiver<image::RgbaImage>,
    pub preview: Option<TextureHandle>,
}

pub(super) struct App {
    pub document: Option<Arc<Document>>,
    pub settings: Settings,
    history: History<(Origin, Settings)>,
    pub worker: Worker,
    pub loading: Option<Loading>,
    pub canvas: Canvas,
    pub probe: ProbePanel,
    pub dialog: Option<Box<dyn Dialog>>,
    pub message: Option<Message>,
    seeking: Option<Task<Option<TexelIndex>>>,
}

impl App {
    pub fn new(context: &egui::Context, launch: Launch) -> Self {
        theme::install(context);
        let settings = Settings::new(launch.texture, launch.backend);
        let mut app = Self {
            document: None,
            history: History::new((Origin::default(), settings.clone())),
            settings,
            worker: Worker::new(context),
            loading: None,
            canvas: Canvas::default(),
            probe: ProbePanel::default(),
            dialog: None,
            message: None,
            seeking: None,
        };
        app.load(context, Origin { path: launch.file, options: launch.open, frame: launch.frame });
        app
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.receive(&context);
        let mut actions = self.input_actions(&context);
        let (backend, title) = (self.worker.backend(), self.document.as_ref().map(|document| document.origin.title()));
        Panel::top("top").frame(panel_frame(ui, 8, 6)).show(ui, |ui| {
            panels::top::show(ui, title.as_deref(), backend.as_ref(), &mut self.settings.backend, &mut actions);
        });
        if let Some(message) = self.message.clone().filter(|message| message.is_error) {
            Panel::top("error")
                .frame(panel_frame(ui, 8, 6))
                .show(ui, |ui| panels::status::error(ui, &message, &mut self.message));
        }
        let canvas_frame = egui::Frame::new().fill(colours(ui).canvas);
        let takes_over = self.loading.as_ref().filter(|loading| loading.preview.is_some() || self.document.is_none());
        match (&self.document, takes_over) {
            (Some(document), None) => {
                let desk =
                    &mut Desk { document, settings: &mut self.settings, worker: &self.worker, actions: &mut actions };
                Panel::bottom("status").frame(panel_frame(ui, 10, 3)).show(ui, |ui| {
                    panels::status::show(
                        ui,
                        desk,
                        &self.probe,
                        &self.canvas,
                        self.loading.as_ref(),
                        self.message.as_ref(),
                    );
                });
                let side = |panel: Panel, width: f32, ui: &Ui| {
                    panel.resizable(false).exact_size(width).frame(panel_frame(ui, 12, 2))
                };
                let probe_width = (ui.available_width() * 0.28).clamp(330.0, 400.0);
                side(Panel::left("controls"), (ui.available_width() * 0.19).clamp(256.0, 274.0), ui)
                    .show(ui, |ui| panels::controls(ui, desk));
                side(Panel::right("probe"), probe_width, ui)
                    .show(ui, |ui| self.probe.show(ui, desk, self.canvas.hover));
                CentralPanel::default()
                    .frame(canvas_frame)
                    .show(ui, |ui| self.canvas.show(ui, desk, self.probe.current(desk)));
            }
            (_, loading) => {
                CentralPanel::default()
                    .frame(canvas_frame)
                    .show(ui, |ui| panels::status::waiting(ui, loading, &mut actions));
            }
        }
        dialogs::show(&context, &mut self.dialog, &mut actions);
        for action in actions {
            self.apply(&context, action);
            context.request_repaint();
        }
        let is_between_gestures = !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused();
        if let (Some(state), true) = (self.state(), is_between_gestures && self.loading.is_none()) {
            self.history.record(&state);
        }
    }

    fn state(&self) -> Option<(Origin, Settings)> {
        Some((self.document.as_ref()?.origin.clone(), self.settings.clone()))
    }

    fn input_actions(&self, context: &egui::Context) -> Vec<Action> {
        let dropped = context.input(|input| input.raw.dropped_files.first().map(|file| Origin::file(file.path())));
        let keys = if self.dialog.is_none() { commands::pressed(context) } else { Vec::new() };
        keys.into_iter().map(Action::Run).chain(dropped.map(Action::Load)).collect()
    }

    fn load(&mut self, context: &egui::Context, origin: Origin) {
        let ((sender, previews), wanted) = (mpsc::channel(), origin.clone());
        let task = Task::spawn(context, move |progress| {
            Document::load(wanted, progress, |preview| drop(sender.send(preview)))
        });
        self.loading = Some(Loading { origin, task: Some(task), previews, preview: None });
    }

    /// Takes in whatever other threads have finished.
    fn receive(&mut self, context: &egui::Context) {
        if let (Some(Ok(Some(index))), Some(document)) = (Task::poll(&mut self.seeking), &self.document) {
            let centre = PerAxis::from_fn(|axis| index[axis] as f64 + 0.5);
            (self.settings.at, self.settings.is_pinned) =
                (self.settings.coordinate(document.header().size, centre), true);
            self.canvas.reveal_probe();
        }
        let Some(loading) = &mut self.loading else { return };
        let is_same_file = self.document.as_ref().is_some_and(|document| document.origin.path == loading.origin.path);
        if let Some(preview) = loading.previews.try_recv().ok().filter(|_| !is_same_file) {
            loading.preview = Some(widgets::load_picture(context, &preview));
        }
        let Some(result) = Task::poll(&mut loading.task) else {
            return context.request_repaint_after(std::time::Duration::from_millis(50));
        };
        let origin = loading.origin.clone();
        self.loading = None;
        match result {
            Ok(document) => self.arrive(context, document),
            Err(error) => match error.cause() {
                Error::Cancelled => {}
                Error::Choice { choices, .. } => self.dialog = Some(dialogs::variable(origin, choices.clone())),
                Error::Unrecognised { .. } if origin.path.as_ref().is_some_and(|path| path.is_file()) => {
                    self.dialog = Some(dialogs::raw(context, origin));
                }
                _ => self.message = Some(Message { text: error.to_string(), is_error: true }),
            },
        }
    }

    fn arrive(&mut self, context: &egui::Context, document: Document) {
        let old = self.document.take();
        let same_file = old.as_ref().filter(|old| old.origin.path == document.origin.path);
        match same_file {
            Some(old)
                if (old.header().size, old.header().channels)
                    == (document.header().size, document.header().channels) =>
            {
                if old.dataset.variable() != document.dataset.variable() {
                    self.settings.palette.range = document.histogram.usual_range;
                }
            }
            _ => {
                if old.is_some() && same_file.is_none() {
                    // These suited the last volume's type, and could silently spoil this one's values.
                    self.settings.texture =
                        TextureOptions { format: None, channels: None, read: None, ..self.settings.texture };
                }
                if old.is_some_and(|old| old.origin.path.is_none()) && self.settings.texture == showpiece_options() {
                    self.settings = Settings::new(TextureOptions::default(), self.settings.backend.clone());
                }
                self.settings.start_on(&document);
                if document.origin.path.is_none() && self.settings.texture == TextureOptions::default() {
                    (self.settings.texture, self.settings.palette.map) = (showpiece_options(), ColourMap::Magma);
                    (self.settings.at, self.settings.is_pinned) = (Coordinate::new(0.62, 0.41, 0.54), true);
                }
                self.canvas.fit();
                self.history = History::new((document.origin.clone(), self.settings.clone()));
            }
        }
        context.send_viewport_cmd(egui::ViewportCommand::Title(format!("{} - Texelscope", document.origin.title())));
        (self.document, self.message) = (Some(Arc::new(document)), None);
    }

    fn apply(&mut self, context: &egui::Context, action: Action) {
        match action {
            Action::Run(command) => self.run(context, command),
            Action::Load(origin) => self.load(context, origin),
            Action::CancelLoad => self.loading = None,
            Action::Tell(message) => self.message = Some(message),
        }
    }

    fn run(&mut self, context: &egui::Context, command: Command) {
        let origin = self.document.as_ref().map(|document| document.origin.clone()).unwrap_or_default();
        match command {
            Command::Open => self.dialog = Some(dialogs::open(&origin)),
            Command::OpenRaw => self.dialog = Some(dialogs::raw(context, origin)),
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
        let (settings, size) = (&mut self.settings, document.header().size);
        match command {
            Command::Reload => self.load(context, document.origin.clone()),
            Command::Export => self.dialog = Some(dialogs::export(context, document, settings)),
            Command::SavePicture => {
                self.dialog = self.canvas.pictures().map(|pictures| dialogs::picture(&document.origin, pictures))
            }
            Command::Undo | Command::Redo => {
                let present = (document.origin.clone(), settings.clone());
                let restored = if command == Command::Undo { self.history.undo(&present) } else { self.history.redo() };
                if let Some((origin, restored)) = restored {
                    *settings = restored;
                    if origin != document.origin {
                        self.load(context, origin);
                    }
                }
            }
            Command::CopyProbe => {
                if let Some(probe) = self.probe.latest() {
                    context.copy_text(crate::present::explain::text(probe, true));
                    self.message = Some(Message::done(sentence("the probe is on the clipboard")));
                }
            }
            Command::GoTo => self.probe.focus(),
            Command::GoToLeast | Command::GoToGreatest => {
                let (volume, end) =
                    (document.volume.clone(), document.histogram.extent[usize::from(command == Command::GoToGreatest)]);
                self.seeking = Some(Task::spawn(context, move |_| Ok(volume.find_physical(end))));
            }
            Command::Unpin => settings.is_pinned = false,
            Command::Step(side, amount) => {
                let axis = settings.plane.axes()[side];
                settings.move_to(size, axis, settings.position(size)[axis] + f64::from(amount) / 256.0);
                settings.is_pinned |= side < 2;
                if side < 2 {
                    self.canvas.reveal_probe();
                }
            }
            Command::Show(view) => settings.view = view,
            Command::Cut(plane) => settings.plane = plane,
            Command::Fit => self.canvas.fit(),
            Command::Zoom(is_closer) => self.canvas.zoom_at_probe(if is_closer { 2.0 } else { 0.5 }),
            Command::AutoRange => settings.palette.range = document.histogram.usual_range,
            Command::ToggleProportions => settings.true_proportions ^= true,
            Command::Open
            | Command::OpenRaw
            | Command::Palette
            | Command::Keys
            | Command::Quit
            | Command::ToggleTheme => {}
        }
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.loading.is_none()
            && self.seeking.is_none()
            && self.worker.is_idle()
            && self.dialog.as_ref().is_none_or(|dialog| dialog.is_idle())
    }
}

/// Shows at first sight that a texture goes on beyond its edges.
fn showpiece_options() -> TextureOptions {
    TextureOptions { normalized: true, address: PerAxis::splat(AddressMode::Mirror), ..Default::default() }
}
