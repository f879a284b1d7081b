//! A path that can be typed or browsed for. Without a desktop portal the system's dialog never shows, so typing must work.

use std::path::{Path, PathBuf};

use egui::Ui;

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
    browsing: Option<Task<Option<PathBuf>>>,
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
        Self { text: path.display().to_string(), wants_focus, browsing: None }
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
        if let Some(Ok(Some(picked))) = Task::poll(&mut self.browsing) {
            (self.text, event) = (picked.display().to_string(), Event::Picked);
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
                if ui
                    .add_enabled(self.browsing.is_none(), button)
                    .on_hover_text("Needs a desktop portal or zenity on Linux")
                    .clicked()
                {
                    let start = self.path();
                    self.browsing = Some(Task::spawn(ui.ctx(), move |_| Ok(ask_system(browse, &start))));
                }
            }
        });
        event
    }
}

fn ask_system(browse: Browse, start: &Path) -> Option<PathBuf> {
    let folder = start.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let dialog = rfd::FileDialog::new().set_directory(std::path::absolute(folder).ok()?);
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
