//! A path that can be typed or browsed for. Without a desktop portal the system's dialog never shows, so we have a list of our own.

use std::path::{Path, PathBuf};

use egui::Ui;

use super::folder::Folder;
use crate::gui::task::Task;
use crate::gui::widgets;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::gui) enum Browse {
    File,
    Folder,
    Save,
}

pub(in crate::gui) struct PathField {
    pub text: String,
    wants_focus: bool,
    browsing: Option<Task<(Browse, Option<PathBuf>)>>,
    /// The system does not say whether its chooser was cancelled or never showed, so this follows either.
    own_chooser: Option<(Browse, Folder)>,
}

/// What happened to the field in this frame.
#[derive(PartialEq)]
pub(in crate::gui) enum Event {
    None,
    Entered,
    Picked,
}

impl PathField {
    pub fn new(path: &Path, wants_focus: bool) -> Self {
        Self { text: path.display().to_string(), wants_focus, browsing: None, own_chooser: None }
    }

    /// Takes the quotes that file managers add, and `~` for the home folder.
    pub fn path(&self) -> PathBuf {
        let text = self.text.trim().trim_matches(['"', '\'']);
        let path = Path::new(text.strip_prefix("file://").unwrap_or(text));
        path.strip_prefix("~")
            .ok()
            .zip(std::env::home_dir())
            .map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
    }

    pub fn show(&mut self, ui: &mut Ui, name: &str, browsers: &[Browse]) -> Event {
        let mut event = Event::None;
        match Task::poll(&mut self.browsing).and_then(Result::ok) {
            Some((_, Some(picked))) => (self.text, event) = (picked.display().to_string(), Event::Picked),
            Some((browse, None)) => self.own_chooser = Some((browse, Folder::read(&nearest_folder(&self.path())))),
            None => {}
        }
        ui.horizontal(|ui| {
            let field = widgets::text_field(
                ui,
                name,
                &mut self.text,
                "Type a path",
                ui.available_width() - 76.0 * browsers.len() as f32,
            );
            // A new dialog is first laid out unseen, and cannot take the keyboard then.
            if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) {
                field.request_focus();
                widgets::select_all(ui, &field, &self.text);
            }
            if widgets::was_entered(ui, &field) {
                event = Event::Entered;
            }
            for &browse in browsers {
                let button = egui::Button::new(if browse == Browse::Folder { "Folder…" } else { "Browse…" })
                    .min_size(egui::vec2(70.0, 22.0));
                if ui.add_enabled(self.browsing.is_none(), button).clicked() {
                    let start = self.path();
                    self.own_chooser = None;
                    self.browsing = Some(Task::spawn(ui.ctx(), move |_| Ok((browse, ask_system(browse, &start)))));
                }
            }
        });
        if self.choose(ui) { Event::Picked } else { event }
    }

    pub fn is_choosing(&self) -> bool {
        self.own_chooser.is_some()
    }

    /// Returns whether something was picked.
    fn choose(&mut self, ui: &mut Ui) -> bool {
        let Some((browse, folder)) = &mut self.own_chooser else { return false };
        widgets::hint(
            ui,
            "The system's file chooser gave nothing; on Linux it needs a desktop portal or zenity. You can choose here.",
        );
        let mut picked = folder.show(ui);
        if let Some(inner) = picked.take_if(|path| path.is_dir()) {
            *folder = Folder::read(&inner);
        }
        let name = Path::new(&self.text).file_name().filter(|_| *browse == Browse::Save).unwrap_or_default();
        let is_closed = ui.horizontal(|ui| {
            if *browse != Browse::File && ui.button("Use this folder").clicked() {
                picked = Some(folder.path.join(name));
            }
            ui.button("Hide the list").clicked()
        });
        self.own_chooser.take_if(|_| is_closed.inner || picked.is_some());
        picked.map(|path| self.text = path.display().to_string()).is_some()
    }
}

fn nearest_folder(start: &Path) -> PathBuf {
    let folder = start.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

fn ask_system(browse: Browse, start: &Path) -> Option<PathBuf> {
    // A test must not open a dialog on the desktop that it runs under.
    if cfg!(test) {
        return None;
    }
    let dialog = rfd::FileDialog::new().set_directory(nearest_folder(start));
    match browse {
        Browse::File => dialog.pick_file(),
        Browse::Folder => dialog.pick_folder(),
        Browse::Save => dialog.set_file_name(start.file_name().unwrap_or_default().to_string_lossy()).save_file(),
    }
}

/// A name for something made from `source`, beside it.
pub(super) fn beside(source: Option<&Path>, ending: &str) -> PathBuf {
    let source = source.unwrap_or(Path::new("volume"));
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(&name))
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    source.with_file_name(format!("{stem}{ending}"))
}
