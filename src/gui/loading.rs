//! Loading a volume, and deciding which settings outlast the change.

use std::sync::{Arc, mpsc};

use egui::TextureHandle;

use super::app::{App, Message};
use super::document::{Document, Origin, Place};
use super::history::History;
use super::settings::Settings;
use super::task::Task;
use super::{dialogs, widgets};
use crate::present::colour::{ColourMap, Shown};
use crate::{AddressMode, Coordinate, Error, PerAxis, TextureOptions};

/// A volume on its way in. The old one stays usable until it arrives.
pub(super) struct Loading {
    pub origin: Origin,
    pub task: Option<Task<Document>>,
    previews: mpsc::Receiver<image::RgbaImage>,
    pub preview: Option<TextureHandle>,
    /// Whether it is treated as another file even if it is the same.
    pub starts_afresh: bool,
}

impl App {
    pub fn load(&mut self, context: &egui::Context, origin: Origin) {
        let ((sender, previews), wanted) = (mpsc::channel(), origin.clone());
        let differs_only_in_copy =
            |old: &Arc<Document>| old.origin != origin && old.origin.uncopied() == origin.uncopied();
        let reusable = self.document.clone().filter(differs_only_in_copy);
        let task = Task::spawn(context, move |progress| match reusable {
            Some(old) => old.recopied(wanted),
            None => Document::load(wanted, progress, |preview| drop(sender.send(preview))),
        });
        self.loading = Some(Loading { origin, task: Some(task), previews, preview: None, starts_afresh: false });
    }

    pub fn receive_document(&mut self, context: &egui::Context) {
        let Some(loading) = &mut self.loading else { return };
        let is_same_file = self.document.as_ref().is_some_and(|document| document.origin.place == loading.origin.place);
        if let Some(preview) = loading.previews.try_recv().ok().filter(|_| !is_same_file) {
            loading.preview = Some(widgets::load_picture(context, &preview));
        }
        let Some(result) = Task::poll(&mut loading.task) else {
            return context.request_repaint_after(std::time::Duration::from_millis(50));
        };
        let (origin, starts_afresh) = (loading.origin.clone(), loading.starts_afresh);
        self.loading = None;
        match result {
            Ok(document) => self.arrive(context, Arc::new(document), starts_afresh),
            Err(error) => match error.cause() {
                Error::Cancelled => {}
                Error::Choice { choices, .. } => self.dialog = Some(dialogs::variable(origin, choices.clone())),
                Error::Unrecognised { .. } if origin.path().is_some_and(|path| path.is_file()) => {
                    self.dialog = Some(dialogs::raw(context, origin));
                }
                _ => self.message = Some(Message { text: error.to_string(), is_error: true }),
            },
        }
    }

    fn arrive(&mut self, context: &egui::Context, new: Arc<Document>, starts_afresh: bool) {
        match self.document.replace(new.clone()) {
            Some(old) if old.origin.place == new.origin.place && !starts_afresh => self.adjust(&old, &new),
            old => self.start(context, old.as_deref(), &new),
        }
        context.send_viewport_cmd(egui::ViewportCommand::Title(format!("{} - Texelscope", new.origin.title())));
        self.message = None;
    }

    /// Another frame, variable or copy of the same file keeps all that still makes sense.
    fn adjust(&mut self, old: &Document, new: &Document) {
        let (before, after) = (old.header(), new.header());
        let is_other_data =
            old.dataset.variable() != new.dataset.variable() || old.origin.options.raw != new.origin.options.raw;
        if is_other_data && before.size != after.size {
            self.settings.start_on(new);
        } else if is_other_data || before.dtype != after.dtype {
            self.settings.palette.range = new.histogram.usual_range;
        }
        if before.channels != after.channels {
            self.settings.palette.shown = Shown::usual(after.channels);
        }
        if before.size != after.size {
            self.canvas.fit();
        }
    }

    /// With no old document, the texture options are those of the command line, and stay.
    fn start(&mut self, context: &egui::Context, old: Option<&Document>, new: &Arc<Document>) {
        let scene = if let Place::Example(example) = new.origin.place { example.scene().ok() } else { None };
        if let Some(old) = old {
            if old.origin.path().is_none() {
                self.settings = Settings::new(TextureOptions::default(), self.settings.backend.clone());
            }
            // These three suited the last volume's type, and could silently spoil this one's values.
            let kept = TextureOptions { format: None, channels: None, read: None, ..self.settings.texture };
            self.settings.texture =
                scene.as_ref().map(|scene| scene.texture).or(new.dataset.texture_options()).unwrap_or(kept);
        }
        let settings = &mut self.settings;
        settings.start_on(new);
        if let Some(scene) = &scene {
            (settings.at, settings.is_pinned, settings.palette.map) = (scene.at, true, ColourMap::Viridis);
        } else if new.origin.place == Place::Showpiece && settings.texture == TextureOptions::default() {
            // This shows at first sight that a texture blends, and goes on beyond its edges.
            (settings.texture.normalized, settings.texture.address) = (true, PerAxis::splat(AddressMode::Mirror));
            (settings.at, settings.is_pinned, settings.palette.map) =
                (Coordinate::new(0.62, 0.41, 0.54), true, ColourMap::Magma);
        }
        self.canvas.fit();
        self.inspector.start_on(context, new, &self.settings, scene);
        self.history = History::new((new.origin.clone(), self.settings.clone()));
    }
}
