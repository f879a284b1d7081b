//! The window's state and layout.

use std::sync::Arc;

use egui::{CentralPanel, Panel, Ui};

use super::canvas::Canvas;
use super::commands::{self, Command};
use super::dialogs::{self, Dialog};
use super::document::{Document, Origin, Place};
use super::history::History;
use super::loading::Loading;
use super::panels::{self, inspector::Inspector};
use super::settings::Settings;
use super::task::Task;
use super::theme::{self, colours, panel_frame};
use super::worker::{Scene, Worker};
use crate::{Launch, Remedy, TexelIndex};

/// What a panel asks for, beyond editing the settings.
#[allow(clippy::large_enum_variant, reason = "a frame makes at most a few")]
pub(super) enum Action {
    Run(Command),
    Load(Origin),
    CancelLoad,
    /// Its permutation is relative to the given origin's.
    Apply(Box<(Remedy, Origin)>),
    Show(Box<dyn Dialog>),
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

pub(super) struct App {
    pub document: Option<Arc<Document>>,
    pub settings: Settings,
    pub history: History<(Origin, Settings)>,
    pub worker: Worker,
    pub loading: Option<Loading>,
    pub canvas: Canvas,
    pub inspector: Inspector,
    pub dialog: Option<Box<dyn Dialog>>,
    pub message: Option<Message>,
    pub seeking: Option<Task<Option<TexelIndex>>>,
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
            inspector: Inspector::default(),
            dialog: None,
            message: None,
            seeking: None,
        };
        let place = launch.example.map(Place::Example).or(launch.file.map(Place::File)).unwrap_or_default();
        app.load(context, Origin { place, options: launch.open, frame: launch.frame });
        app
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.receive_document(&context);
        self.receive_sought();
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
                self.inspector.probe.ask(desk, self.canvas.hover);
                Panel::bottom("status").frame(panel_frame(ui, 10, 3)).show(ui, |ui| {
                    panels::status::show(
                        ui,
                        desk,
                        &self.inspector.probe,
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
                side(Panel::right("probe"), probe_width, ui).show(ui, |ui| self.inspector.show(ui, desk));
                CentralPanel::default().frame(canvas_frame).show(ui, |ui| match self.inspector.comparison() {
                    Some(stage) => stage.show(ui, desk),
                    None => self.canvas.show(ui, desk, self.inspector.probe.current(desk)),
                });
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

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.loading.is_none()
            && self.seeking.is_none()
            && self.inspector.is_idle()
            && self.worker.is_idle()
            && self.dialog.as_ref().is_none_or(|dialog| dialog.is_idle())
    }
}
