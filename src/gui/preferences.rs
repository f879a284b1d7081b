//! What the window remembers between runs. [`Preferences`] is a file's format, and so a promise.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::document::DocumentOrigin;
use super::sizes::Sizes;
use super::stored::Kind;
use crate::error::{Error, Result};
use crate::options::Words;

const KIND: Kind = Kind { key: "texelscope_preferences", version: 1 };
const MOST_RECENT: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Preferences {
    #[serde(flatten)]
    look: Look,
    /// The latest first.
    recent: Vec<Recent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Look {
    pub light_theme: bool,
    /// In the system's points.
    pub window_size: [f32; 2],
    pub zoom: f32,
    pub panels: Sizes,
}

impl Default for Look {
    fn default() -> Self {
        Self { light_theme: false, window_size: [1440.0, 900.0], zoom: 1.0, panels: Sizes::default() }
    }
}

impl Look {
    fn of(context: &egui::Context) -> Self {
        let (zoom, light_theme) = (context.zoom_factor(), context.theme() == egui::Theme::Light);
        Self {
            light_theme,
            window_size: (context.viewport_rect().size() * zoom).round().into(),
            zoom,
            panels: Sizes::of(context),
        }
    }

    pub fn apply(&self, context: &egui::Context) {
        context.set_theme(if self.light_theme { egui::Theme::Light } else { egui::Theme::Dark });
        context.set_zoom_factor(self.zoom.clamp(0.5, 4.0));
        self.panels.apply(context);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Recent {
    path: PathBuf,
    /// Input options, as on the command line, so that a raw file opens without questions.
    options: Vec<String>,
}

impl Preferences {
    fn recent(&self) -> Vec<DocumentOrigin> {
        let origin = |recent: &Recent| {
            let (input, ..) = Words(recent.options.clone()).parse().ok()?;
            Some(DocumentOrigin { options: input.options(), ..DocumentOrigin::file(&recent.path) })
        };
        self.recent.iter().filter_map(origin).collect()
    }
}

/// The preferences, and the file that keeps them. With no file, they last until the window closes.
#[derive(Default)]
pub(super) struct Memory {
    preferences: Preferences,
    /// This window's, as last saved. Another window may have put its own in the file since.
    pub look: Look,
    pub recent: Vec<DocumentOrigin>,
    path: Option<PathBuf>,
    /// A look that has yet to be saved, and since when.
    changed: Option<(Look, f64)>,
    /// Why the file was given up, until the user has been told.
    pub failure: Option<Error>,
}

impl Memory {
    pub fn of_user() -> Self {
        let folder = etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir());
        folder.map_or_else(Self::default, |folder| Self::at(folder.join("texelscope").join("preferences.json")))
    }

    pub fn at(path: PathBuf) -> Self {
        let mut memory = Self::default();
        memory.path = Some(path);
        memory.update(|_| {});
        memory.look = memory.preferences.look;
        memory
    }

    pub fn add_recent(&mut self, origin: &DocumentOrigin) {
        let Some(path) =
            origin.path().and_then(|path| std::path::absolute(path).ok()).filter(|path| path.to_str().is_some())
        else {
            return;
        };
        let options = Words::default().input(&origin.uncopied().options, None).0.clone();
        self.update(|preferences| {
            preferences.recent.retain(|recent| recent.path != path);
            preferences.recent.insert(0, Recent { path: path.clone(), options: options.clone() });
            preferences.recent.truncate(MOST_RECENT);
        });
    }

    /// Saves the look once it has held still, or when the window closes.
    pub fn follow(&mut self, context: &egui::Context) {
        const STILL_SECONDS: f64 = 0.4;
        let (look, now) = (Look::of(context), context.input(|input| input.time));
        let since = self.changed.filter(|(held, _)| *held == look).map_or(now, |(_, since)| since);
        self.changed = (look != self.look).then_some((look, since));
        match self.changed {
            Some(_) if now - since >= STILL_SECONDS => self.flush(),
            Some(_) => context.request_repaint_after(std::time::Duration::from_secs_f64(STILL_SECONDS)),
            None => {}
        }
    }

    fn flush(&mut self) {
        if let Some((look, _)) = self.changed.take() {
            self.look = look;
            self.update(|preferences| preferences.look = look);
        }
    }

    /// Starts from the file, which another window may have changed. One that cannot be read is never written over.
    fn update(&mut self, change: impl Fn(&mut Preferences)) {
        let update_file = |path: &PathBuf| -> Result<Preferences> {
            let before = match std::fs::read(path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => self.preferences.clone(),
                read => KIND.parse(&read?)?,
            };
            let mut after = before.clone();
            change(&mut after);
            if after != before {
                path.parent().map(std::fs::create_dir_all).transpose()?;
                KIND.write(&after, path, true)?;
            }
            Ok(after)
        };
        match self.path.as_ref().map(|path| update_file(path).map_err(|error| error.in_file(path))) {
            Some(Ok(preferences)) => self.preferences = preferences,
            failed => {
                (self.path, self.failure) = (None, failed.and_then(Result::err).or(self.failure.take()));
                change(&mut self.preferences);
            }
        }
        self.recent = self.preferences.recent();
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.flush();
    }
}
