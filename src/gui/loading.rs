//! Loading a volume, and deciding which settings outlast the change.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use egui::TextureHandle;

use super::app::{App, Message};
use super::document::{Document, DocumentOrigin, Holder, Holding};
use super::history::History;
use super::panels::inspector::Tab;
use super::position::chosen_fetch;
use super::settings::Settings;
use super::task::Task;
use super::watch::Watch;
use super::workspace::Workspace;
use super::{dialogs, widgets};
use crate::error::Error;
use crate::options::{KindArguments, TextureArguments};
use crate::present::colour::{ColourMap, Shown};
use crate::present::picture::View;
use crate::{AddressMode, Coordinate, DescriptorOptions, PerAxis, TextureKind, TextureOptions, TextureStorage};

/// Why a volume is being loaded.
pub(super) enum Purpose {
    /// Another file, or another part of the same.
    Open,
    /// As if it were another file, even if it is the same.
    Afresh,
    /// The file has changed.
    Reload,
    /// With the workspace's own file.
    Restore(Box<Workspace>, PathBuf),
}

/// A volume on its way in. The old one stays usable until it arrives.
pub(super) struct Loading {
    pub origin: DocumentOrigin,
    pub task: Option<Task<Document>>,
    previews: mpsc::Receiver<image::RgbaImage>,
    pub preview: Option<TextureHandle>,
    purpose: Purpose,
}

/// Only a plain 3D array can be read in bricks.
fn holding_for(options: &DescriptorOptions, usual: Holding) -> Holding {
    let is_plain = options.kind.is_none_or(|kind| kind == TextureKind::ThreeD)
        && options.storage.is_none_or(|storage| storage == TextureStorage::Array);
    if is_plain { usual } else { Holding::Whole }
}

impl App {
    /// A volume or a workspace. `given` and `kind` override a workspace's options.
    pub fn open(
        &mut self,
        context: &egui::Context,
        origin: DocumentOrigin,
        given: &TextureArguments,
        kind: &KindArguments,
    ) {
        match origin.path().map_or(Ok(None), Workspace::read) {
            Ok(None) if origin.path().is_some_and(crate::capture::is_capture) => self.load(
                context,
                DocumentOrigin::capture(origin.path().map(Into::into), Default::default()),
                Purpose::Afresh,
            ),
            Ok(None) => {
                let levels = origin.levels.under(kind, kind.kind);
                let holding = holding_for(&kind.options(Default::default()), origin.holding);
                self.load(context, DocumentOrigin { levels, holding, ..origin }, Purpose::Open)
            }
            Ok(Some(_)) if origin.options != Default::default() || origin.frame != 0 => {
                self.message = Some(Message::failed("A workspace has input options of its own. Open it without any"));
            }
            Ok(Some(mut workspace)) => {
                let saved = workspace.settings.options;
                workspace.settings.options = kind.over(given.over(Some(saved.texture)), Some(saved));
                let kind_in_force = workspace.stated_kind();
                workspace.origin.levels = workspace.origin.levels.under(kind, kind_in_force);
                workspace.origin.holding = holding_for(&workspace.settings.options, workspace.origin.holding);
                self.load(
                    context,
                    workspace.origin.clone(),
                    Purpose::Restore(Box::new(workspace), origin.path().map(Into::into).unwrap_or_default()),
                );
            }
            Err(error) => self.message = Some(Message::failed(error)),
        }
    }

    pub fn load(&mut self, context: &egui::Context, origin: DocumentOrigin, purpose: Purpose) {
        let ((sender, previews), wanted) = (mpsc::channel(), origin.clone());
        let differs_only_in_copy = |old: &Arc<Document>| {
            old.held.is_some() && old.origin != origin && old.origin.uncopied() == origin.uncopied()
        };
        let reusable = self.document.clone().filter(differs_only_in_copy);
        let is_kept = |old: &Arc<Document>| matches!(purpose, Purpose::Open) && old.origin.shares_run_with(&origin);
        let same_run = self.document.clone().filter(is_kept);
        let task = Task::spawn(context, move |progress| match (wanted.place.clone(), reusable) {
            (Holder::Capture(recorded), _) => Document::of_capture(wanted, recorded, same_run.as_deref()),
            (_, Some(old)) => old.recopied(wanted),
            (_, None) => Document::load(wanted, progress, |preview| drop(sender.send(preview))),
        });
        self.loading = Some(Loading { origin, task: Some(task), previews, preview: None, purpose });
    }

    /// Takes what more is known of a volume that is read in bricks. A range that the user has not set follows it.
    pub fn receive_survey(&mut self, context: &egui::Context) {
        let Some(old) = self.document.clone().filter(|document| document.is_being_surveyed()) else { return };
        context.request_repaint_after(std::time::Duration::from_millis(250));
        let Some(new) = old.resurveyed() else { return };
        let follow = |settings: &mut Settings| {
            let palette = &mut settings.palette;
            if palette.range == old.histogram.automatic_range(palette.is_log) {
                palette.range = new.histogram.automatic_range(palette.is_log);
            }
        };
        follow(&mut self.settings);
        self.history
            .states_mut()
            .filter(|(origin, _)| *origin == new.origin)
            .for_each(|(_, settings)| follow(settings));
        self.document = Some(Arc::new(new));
    }

    /// A change that comes during a load waits for it, and so is never missed.
    pub fn reload_if_changed(&mut self, context: &egui::Context) {
        if let (None, Some(watch), Some(document)) = (&self.loading, &self.watch, &self.document)
            && watch.take_change(context)
        {
            self.load(context, document.origin.clone(), Purpose::Reload);
        }
    }

    pub fn receive_document(&mut self, context: &egui::Context) {
        let Some(loading) = &mut self.loading else { return };
        let is_same_file = self.document.as_ref().is_some_and(|document| document.origin.place == loading.origin.place);
        if let Some(preview) = loading.previews.try_recv().ok().filter(|_| !is_same_file) {
            loading.preview = Some(widgets::load_picture(context, &preview));
        }
        let Some((result, Loading { origin, purpose, .. })) =
            Task::poll(&mut loading.task).and_then(|result| Some((result, self.loading.take()?)))
        else {
            return context.request_repaint_after(std::time::Duration::from_millis(50));
        };
        match result {
            Ok(document) => self.arrive(context, Arc::new(document), purpose),
            Err(error) => match error.cause() {
                Error::Cancelled => {}
                // Most likely it is half written, and the rest will bring another change.
                cause if matches!(purpose, Purpose::Reload) => {
                    let text = format!(
                        "{} has changed and cannot be read now, so this is its last good state: {cause}",
                        origin.title()
                    );
                    self.message = Some(Message::failed(text));
                }
                Error::Choice { choices, .. } => self.dialog = Some(dialogs::variable(origin, choices.clone())),
                Error::Unrecognised { .. } if origin.path().is_some_and(dialogs::is_program) => {
                    self.dialog = Some(dialogs::run(origin.path()));
                }
                Error::Unrecognised { .. } if origin.path().is_some_and(|path| path.is_file()) => {
                    self.dialog = Some(dialogs::raw(context, origin));
                }
                _ => self.message = Some(Message::failed(error)),
            },
        }
    }

    pub fn arrive(&mut self, context: &egui::Context, new: Arc<Document>, purpose: Purpose) {
        let (old, is_reload) = (self.document.replace(new.clone()), matches!(purpose, Purpose::Reload));
        self.message = is_reload.then(|| Message::done(format!("Reloaded {}.", new.origin.title())));
        // A folder that has been replaced needs a new watch.
        if old.as_ref().is_none_or(|old| old.origin.path() != new.origin.path())
            || new.origin.path().is_some_and(|path| path.is_dir())
        {
            let watch = new.origin.path().map(|path| Watch::new(context, path)).transpose();
            let unwatched =
                |error| Message::done(format!("Changes to the file will go unnoticed ({error}). Ctrl+R reloads it."));
            self.message = watch.as_ref().err().map(unwatched).or(self.message.take());
            self.watch = watch.ok().flatten();
        }
        match (old, purpose) {
            (_, Purpose::Restore(workspace, file)) => {
                self.settings = Settings { backend: self.settings.backend.clone(), ..workspace.settings_for(&new) };
                self.settings.options.pitch = new.dumped().and_then(|dumped| dumped.pitch);
                *self.canvas.cameras() = workspace.cameras;
                self.inspector.resume(context, &new, workspace.inquiry);
                self.history = History::new((new.origin.clone(), self.settings.clone()));
                self.memory.add_recent(&DocumentOrigin::file(&file));
                self.workspace = Some(file);
            }
            (Some(old), Purpose::Reload) if new.visit.is_some() => self.refocus(&old, &new),
            (Some(old), Purpose::Reload) => self.refresh(&old, &new),
            (Some(old), Purpose::Open) if old.origin.place == new.origin.place => self.adjust(&old, &new),
            (Some(old), Purpose::Open) if old.origin.shares_run_with(&new.origin) => self.refocus(&old, &new),
            (old, _) => self.start(context, old.as_deref(), &new),
        }
        context.send_viewport_cmd(egui::ViewportCommand::Title(format!("{} - Texelscope", new.origin.title())));
    }

    /// The view and the probe stay. What the user has not set follows the file.
    fn refresh(&mut self, old: &Document, new: &Document) {
        self.settings.hold_place((self.settings.descriptor(old), self.settings.request(old)), new);
        let palette = &mut self.settings.palette;
        if palette.range == old.histogram.automatic_range(palette.is_log) {
            palette.range = new.histogram.automatic_range(palette.is_log);
        }
        if old.header().channels != new.header().channels {
            self.settings.palette.shown = Shown::usual(new.header().channels);
        }
        if let Some(dumped) = new.dumped().filter(|_| old.dumped() == Some(self.settings.options)) {
            self.settings.set_options(new, dumped);
        }
        self.history.amend((new.origin.clone(), self.settings.clone()));
    }

    /// Another frame, variable or copy of the same file keeps all that still makes sense.
    fn adjust(&mut self, old: &Document, new: &Document) {
        let (before, after) = (old.header(), new.header());
        let is_other_data =
            old.dataset.variable() != new.dataset.variable() || old.origin.options.raw != new.origin.options.raw;
        // Undo has already brought back the settings that belong to this origin.
        if self.history.present().0 != new.origin {
            self.settings.hold_place((self.settings.descriptor(old), self.settings.request(old)), new);
            if is_other_data && before.size != after.size {
                self.settings.options.kind =
                    self.settings.options.kind.filter(|_| new.origin.levels != Default::default());
                self.settings.start_on(new);
            } else if is_other_data || before.dtype != after.dtype {
                self.settings.palette.range = new.histogram.automatic_range(self.settings.palette.is_log);
            }
            if before.channels != after.channels {
                self.settings.palette.shown = Shown::usual(after.channels);
            }
        }
        if before.size != after.size {
            self.canvas.fit();
        }
        if is_other_data {
            self.memory.add_recent(&new.origin);
        }
    }

    /// Another part of a capture, or the same part of a new recording, brings its own settings.
    fn refocus(&mut self, old: &Document, new: &Document) {
        let part = |it: &Document| it.visit.as_ref().map(|visit| (visit.focus.launch, visit.focus.site));
        let kept = chosen_fetch(old, &self.settings, self.canvas.chosen_fetch()).filter(|_| part(old) == part(new));
        // Undo has already brought back the settings that belong to this origin, but a new recording has none yet.
        if self.history.present().0 != new.origin || old.origin == new.origin {
            self.settings.options = new.dumped().unwrap_or_default();
            let texture = |it: &Document| it.visit.as_ref().map(|visit| (visit.focus.texture, visit.shown.is_ok()));
            let has_no_fetch = new.visit.as_ref().is_some_and(|visit| visit.fetches.is_empty());
            if has_no_fetch || texture(old) != texture(new) || old.header() != new.header() {
                self.settings.start_on(new);
            } else if self.settings.palette.range == old.histogram.automatic_range(self.settings.palette.is_log) {
                self.settings.palette.range = new.histogram.automatic_range(self.settings.palette.is_log);
            }
            self.visit_fetch(new, kept);
        }
        if old.origin != new.origin {
            self.canvas.fit();
        }
    }

    /// Puts the probe on a sampled fetch, by default one from the middle of the launch.
    fn visit_fetch(&mut self, document: &Document, number: Option<usize>) {
        let fetches = document.visit.as_ref().map_or(&[][..], |visit| &visit.fetches);
        let number = number.filter(|&number| number < fetches.len()).unwrap_or(fetches.len() / 2);
        self.canvas.choose_fetch(number);
        fetches.get(number).into_iter().for_each(|kept| self.settings.make(kept.request));
    }

    /// With no old document, the texture options are those of the command line, and stay.
    fn start(&mut self, context: &egui::Context, old: Option<&Document>, new: &Arc<Document>) {
        let scene = if let Holder::Example(example) = new.origin.place { example.scene().ok() } else { None };
        if let Some(old) = old {
            if matches!(old.origin.place, Holder::Showpiece | Holder::Example(_) | Holder::Capture(_))
                || scene.is_some()
            {
                self.settings = Settings::new(Default::default(), self.settings.backend.clone());
            }
            // These three suited the last volume's type, and could silently spoil this one's values.
            let kept = TextureOptions { format: None, channels: None, read: None, ..self.settings.options.texture };
            // So did the kind and its fields.
            self.settings.options =
                scene.as_ref().map(|scene| scene.texture.into()).or(new.dumped()).unwrap_or(kept.into());
        } else if let Some(dumped) = new.dumped() {
            let (texture, kind) = &self.given;
            self.settings.options = kind.over(texture.over(Some(dumped.texture)), Some(dumped));
        }
        let settings = &mut self.settings;
        settings.start_on(new);
        if let Some(scene) = &scene {
            (settings.at, settings.is_pinned, settings.palette.map) = (scene.at, true, ColourMap::Viridis);
        } else if new.origin.place == Holder::Showpiece
            && settings.options == Default::default()
            && settings.is_volume(new)
        {
            // This shows at first sight that a texture blends, and goes on beyond its edges.
            (settings.options.texture.normalized, settings.options.texture.address) =
                (true, PerAxis::splat(AddressMode::Mirror));
            (settings.at, settings.is_pinned, settings.palette.map) =
                (Coordinate::new(0.62, 0.41, 0.54), true, ColourMap::Magma);
        }
        if new.visit.is_some() {
            (settings.view, settings.palette.map) = (View::Texture, ColourMap::Viridis);
            self.visit_fetch(new, None);
        }
        self.canvas.fit();
        self.inspector.start_on(context, new, &self.settings, scene);
        if new.visit.is_some() {
            self.inspector.tab = Tab::Report;
        }
        self.history = History::new((new.origin.clone(), self.settings.clone()));
        self.memory.add_recent(&new.origin);
        self.workspace = None;
    }
}
