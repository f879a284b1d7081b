//! The window's state and layout.

use std::sync::Arc;

use egui::{CentralPanel, Panel, Ui, UiBuilder};

use super::canvas::{Canvas, Picture};
use super::commands::{self, Command};
use super::dialogs::{self, Dialog};
use super::document::{Document, DocumentOrigin, Holder};
use super::history::History;
use super::loading::Loading;
use super::panels::{
    self,
    inspector::{Inspector, Tab},
};
use super::preferences::Memory;
use super::settings::Settings;
use super::sizes::{Columns, Divider};
use super::task::Task;
use super::theme::{self, colours, panel_frame};
use super::watch::Watch;
use super::worker::{TextureScene, Worker};
use crate::options::{KindArguments, TextureArguments};
use crate::{Backend, Descriptor, Launch, PerAxis, Remedy, Request, TexelIndex};

/// What a panel asks for, beyond editing the settings.
#[allow(clippy::large_enum_variant, reason = "a frame makes at most a few")]
pub(super) enum Action {
    Run(Command),
    /// A volume or a workspace that the user has named.
    Open(DocumentOrigin),
    /// The open file under other options.
    Load(DocumentOrigin),
    CancelLoad,
    /// B, for the Compare tab.
    CompareWith(DocumentOrigin),
    /// Its permutation is relative to the given origin's.
    Apply(Box<(Remedy, DocumentOrigin)>),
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
        Self { text: super::wording::worded(&text), is_error: false }
    }

    pub fn failed(error: impl ToString) -> Self {
        Self { text: super::wording::worded(&error.to_string()), is_error: true }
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
    pub fn scene(&self) -> TextureScene {
        self.settings.scene(self.document)
    }

    pub fn descriptor(&self) -> Descriptor {
        self.settings.descriptor(self.document)
    }

    /// The probe's fetch.
    pub fn request(&self) -> Request {
        self.settings.request(self.document)
    }

    /// The probe's place.
    pub fn position(&self) -> PerAxis<f64> {
        self.settings.position(self.document)
    }

    /// Goes to another part of the open capture.
    pub fn focus_on(&mut self, focus: super::recorded::Focus) {
        self.actions.push(Action::Load(DocumentOrigin::capture(self.document.origin.path().map(Into::into), focus)));
    }

    pub fn size(&self) -> crate::Size {
        self.document.header().size
    }

    /// How many channels there are to show, in the volume or the texture. A refused texture may ask for any number.
    pub fn channels(&self) -> usize {
        self.descriptor().result_channels(self.settings.lookup).max(self.document.header().channels).min(4)
    }
}

pub(super) struct App {
    pub document: Option<Arc<Document>>,
    pub settings: Settings,
    pub history: History<(DocumentOrigin, Settings)>,
    pub worker: Worker,
    pub loading: Option<Loading>,
    pub canvas: Canvas,
    pub inspector: Inspector,
    pub dialog: Option<Box<dyn Dialog>>,
    pub message: Option<Message>,
    pub seeking: Option<Task<Option<TexelIndex>>>,
    pub memory: Memory,
    pub watch: Option<Watch>,
    /// The workspace that the document came from.
    pub workspace: Option<std::path::PathBuf>,
    /// The command line's options, which override the first document's own.
    pub given: (TextureArguments, KindArguments),
    /// Whether a control had the keyboard at the end of the last frame. Escape takes it away before we see the key.
    had_focus: bool,
}

impl App {
    pub fn new(context: &egui::Context, launch: Launch, memory: Memory) -> Self {
        theme::install(context);
        memory.look.apply(context);
        let settings = Settings::new(launch.kind.options(launch.texture), launch.given.backend.choice.clone());
        let mut app = Self {
            document: None,
            history: History::new((DocumentOrigin::default(), settings.clone())),
            settings,
            worker: Worker::new(context),
            loading: None,
            canvas: Canvas::default(),
            inspector: Inspector::default(),
            dialog: None,
            message: None,
            seeking: None,
            memory,
            watch: None,
            workspace: None,
            had_focus: false,
            given: (launch.given.clone(), launch.kind.clone()),
        };
        let place = launch.example.map(Holder::Example).or(launch.file.map(Holder::File)).unwrap_or_default();
        let place = if launch.is_example_capture { Holder::Capture(Default::default()) } else { place };
        let origin = DocumentOrigin { place, options: launch.open, frame: launch.frame, ..Default::default() };
        app.open(context, origin, &launch.given, &launch.kind);
        app
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        self.receive_document(&context);
        self.receive_survey(&context);
        self.receive_sought();
        self.reload_if_changed(&context);
        self.memory.follow(&context);
        self.report_faults();
        let mut actions = self.input_actions(&context);
        let (backend, title) = (self.answering(), self.document.as_ref().map(|document| document.origin.title()));
        Panel::top("top").frame(panel_frame(ui, 8, 6)).show(ui, |ui| {
            panels::top::show(
                ui,
                title.as_deref(),
                backend.as_ref(),
                &mut self.settings.backend,
                &self.memory.recent,
                &mut actions,
            );
        });
        if let Some(message) = self.message.clone().filter(|message| message.is_error) {
            Panel::top("error")
                .frame(panel_frame(ui, 8, 6))
                .show(ui, |ui| panels::status::error(ui, &message, &mut self.message));
        }

        let takes_over = self.loading.as_ref().filter(|loading| loading.preview.is_some() || self.document.is_none());
        match (&self.document, takes_over) {
            (Some(document), None) => self.show_document(ui, &document.clone(), &mut actions),
            (_, loading) => {
                CentralPanel::default()
                    .frame(canvas_frame(ui))
                    .show(ui, |ui| panels::status::waiting(ui, loading, &self.memory.recent, &mut actions));
            }
        }
        dialogs::show(&context, &mut self.dialog, &mut actions);
        for action in actions {
            self.apply(&context, action);
            context.request_repaint();
        }
        // During a load, the settings may already be those of the document to come.
        if let (Some(document), None) = (&self.document, &self.loading) {
            self.settings.conform(document);
        }
        self.had_focus = context.memory(|memory| memory.focused().is_some());
        let is_between_gestures = !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused();
        if let (Some(state), true) = (self.state(), is_between_gestures && self.loading.is_none()) {
            self.history.record(&state);
        }
    }

    /// The readouts come after the canvas, so that its pictures are being made while they are laid out.
    fn show_document(&mut self, ui: &mut Ui, document: &Arc<Document>, actions: &mut Vec<Action>) {
        let desk = &mut Desk { document, settings: &mut self.settings, worker: &self.worker, actions };
        let reserve = |ui: &mut Ui, panel: Panel, size: f32, frame| {
            let place = panel
                .resizable(false)
                .exact_size(size)
                .frame(frame)
                .show(ui, |ui| ui.allocate_space(ui.available_size()).1);
            (UiBuilder::new().max_rect(place.inner), place.response.rect)
        };
        let side_frame = panel_frame(ui, 12, 2);
        let columns = Columns::new(ui.ctx(), ui.available_width(), self.inspector.tab == Tab::Code);
        let (status, _) = reserve(ui, Panel::bottom("status"), 29.0, panel_frame(ui, 10, 3));
        if document.origin.place == Holder::Showpiece {
            Panel::top("welcome").frame(panel_frame(ui, 12, 8)).show(ui, |ui| panels::welcome::show(ui, desk.actions));
        }
        let left = Panel::left("controls").resizable(false).exact_size(columns.left.0);
        let left = left.frame(side_frame).show(ui, |ui| panels::controls(ui, desk)).response.rect;
        let (right, right_place) = reserve(ui, Panel::right("probe"), columns.right.0, side_frame);
        self.inspector.probe.ask(desk, self.canvas.hover);
        if columns.has_canvas {
            CentralPanel::default().frame(canvas_frame(ui)).show(ui, |ui| match self.inspector.comparison() {
                Some(stage) => stage.show(ui, desk),
                None => self.canvas.show(ui, desk, self.inspector.probe.current(desk)),
            });
        }
        let drawn = (desk.settings.clone(), self.inspector.tab);
        let mut column = ui.new_child(right.id_salt("probe"));
        column.set_clip_rect(column.max_rect().expand2(egui::vec2(11.0, 2.0)));
        self.inspector.show(&mut column, desk, self.canvas.chosen_fetch());
        Divider::Controls.show(ui, left, columns.left.1);
        if columns.has_canvas {
            columns.right_divider.show(ui, right_place, columns.right.1);
        }
        let (probe, loading) = (&self.inspector.probe, self.loading.as_ref());
        panels::status::show(
            &mut ui.new_child(status.id_salt("status")),
            desk,
            probe,
            &self.canvas,
            loading,
            self.message.as_ref(),
        );
        if (&drawn.0, drawn.1) != (desk.settings, self.inspector.tab) {
            ui.ctx().request_repaint();
        }
    }

    fn answering(&self) -> Option<Backend> {
        let is_bricked = |document: &&Arc<Document>| self.settings.scene(document).bricked().is_some();
        let for_bricks =
            self.document.as_ref().filter(is_bricked).map(|_| Backend::cpu_as("the volume is read in bricks"));
        for_bricks.or_else(|| self.worker.backend())
    }

    /// Those that come from no action of the user's. They wait for a load, whose end clears the message.
    fn report_faults(&mut self) {
        if self.loading.is_some() {
            return;
        }
        if let Some(error) = self.worker.take_card_failure() {
            self.message =
                Some(Message::failed(format!("The card has failed, so the CPU model answers from now on. {error}")));
        } else if self.worker.take_panic() {
            let text =
                "A fault in Texelscope left a view out of date. Change a setting to try again, and please report this";
            self.message = Some(Message::failed(text.to_owned()));
        } else if let Some(error) =
            self.memory.failure.take_if(|_| self.message.as_ref().is_none_or(|message| !message.is_error))
        {
            self.message = Some(Message::failed(format!("Preferences will not be remembered. {error}")));
        }
    }

    /// Those of the open volume's leading view.
    pub fn pictures(&self) -> Vec<Picture> {
        self.canvas.pictures(&self.settings)
    }

    fn state(&self) -> Option<(DocumentOrigin, Settings)> {
        Some((self.document.as_ref()?.origin.clone(), self.settings.clone()))
    }

    fn input_actions(&self, context: &egui::Context) -> Vec<Action> {
        let dropped =
            context.input(|input| input.raw.dropped_files.first().map(|file| DocumentOrigin::file(file.path())));
        let keys = if self.dialog.is_none() { commands::pressed(context, self.had_focus) } else { Vec::new() };
        let is_free = self.dialog.is_none() && !context.text_edit_focused();
        let pasted = context.input_mut(|input| {
            let at = input.events.iter().position(|event| is_free && matches!(event, egui::Event::Paste(_)))?;
            if let egui::Event::Paste(text) = input.events.remove(at) { Some(dialogs::paste(text, None)) } else { None }
        });
        keys.into_iter().map(Action::Run).chain(dropped.map(Action::Open)).chain(pasted.map(Action::Show)).collect()
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.loading.is_none()
            && self.seeking.is_none()
            && self.document.as_ref().is_none_or(|document| !document.is_being_surveyed())
            && self.inspector.is_idle()
            && self.worker.is_idle()
            && self.dialog.as_ref().is_none_or(|dialog| dialog.is_idle())
    }
}

fn canvas_frame(ui: &Ui) -> egui::Frame {
    egui::Frame::new().fill(colours(ui).canvas)
}
