//! A folder's entries to choose from, for where the system has no file chooser.

use std::path::{Path, PathBuf};

use egui::{Button, RichText, Ui};

use crate::error::{Error, Result};
use crate::gui::widgets::{self, hint};

pub(super) struct Folder {
    pub path: PathBuf,
    /// Whether each is a file, and its name. Folders come first.
    entries: Result<Vec<(bool, std::ffi::OsString)>>,
}

impl Folder {
    pub fn read(path: &Path) -> Self {
        let list = |all: std::fs::ReadDir| {
            let is_visible = |entry: &std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
            let mut entries: Vec<_> =
                all.flatten().filter(is_visible).map(|entry| (!entry.path().is_dir(), entry.file_name())).collect();
            entries.sort_by_cached_key(|(is_file, name)| (*is_file, name.to_ascii_lowercase()));
            entries
        };
        Self {
            path: path.to_owned(),
            entries: std::fs::read_dir(path).map(list).map_err(|error| Error::from(error).in_file(path)),
        }
    }

    /// Returns the file or folder that was clicked.
    pub fn show(&self, ui: &mut Ui) -> Option<PathBuf> {
        let up = |ui: &mut Ui| {
            let is_clicked = ui.add_enabled(self.path.parent().is_some(), Button::new("Up")).clicked();
            ui.add(egui::Label::new(RichText::new(self.path.display().to_string()).monospace()).truncate());
            self.path.parent().filter(|_| is_clicked).map(Path::to_owned)
        };
        let mut clicked = ui.horizontal(up).inner;
        match &self.entries {
            Ok(entries) if entries.is_empty() => drop(hint(ui, "This folder is empty.")),
            Ok(entries) => {
                let list =
                    egui::ScrollArea::vertical().id_salt(&self.path).max_height(160.0).min_scrolled_height(160.0);
                list.show_rows(ui, 22.0, entries.len(), |ui, rows| {
                    for (is_file, name) in &entries[rows] {
                        let label = format!("{}{}", name.to_string_lossy(), if *is_file { "" } else { "/" });
                        let button = Button::selectable(false, &label).right_text("").truncate();
                        if ui.add_sized([ui.available_width(), 22.0], button).accessible_name(&label).clicked() {
                            clicked = Some(self.path.join(name));
                        }
                    }
                });
            }
            Err(error) => widgets::error(ui, error),
        }
        clicked
    }
}
