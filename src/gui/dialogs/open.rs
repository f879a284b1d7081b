//! Choosing a file, and a volume within it.

use std::path::Path;

use egui::Ui;

use super::path_field::{Browse, Event, PathField};
use super::{Answer, Dialog, buttons};
use crate::gui::app::Action;
use crate::gui::document::DocumentOrigin;
use crate::gui::panels::recent;
use crate::gui::widgets::{self, hint};

struct Open {
    path: PathField,
    is_missing: bool,
    recent: Vec<DocumentOrigin>,
}

pub(in crate::gui) fn open(current: &DocumentOrigin, recent: Vec<DocumentOrigin>) -> Box<dyn Dialog> {
    Box::new(Open { path: PathField::new(current.path().unwrap_or(Path::new("")), true), is_missing: false, recent })
}

impl Dialog for Open {
    fn title(&self) -> &str {
        "Open a file"
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        let event = self.path.show(ui, "Path", &[Browse::File, Browse::Folder]);
        hint(
            ui,
            "NumPy, NIfTI, NRRD, DICOM, NetCDF, HDF5, Zarr, TIFF, MRC, MetaImage, VTK, DDS, KTX2, cube, DX, PNG, PGM, PPM, BMP, JPEG, HDR, EXR, a folder of slices, raw, a capture or a workspace. You can also drop a file on the window.",
        );
        if self.is_missing {
            widgets::warning(ui, "There is no such file or folder. Check the path.");
        }
        if self.path.is_choosing() {
            // There is not room for both lists in a small window.
            self.recent.clear();
        }
        if !self.recent.is_empty() {
            widgets::heading(ui, "Recent");
        }
        if recent::list(ui, &self.recent[..self.recent.len().min(8)], actions) {
            return true;
        }
        let answer = buttons(ui, "Open", !self.path.text.trim().is_empty());
        if event != Event::None || answer == Answer::Accept {
            self.is_missing = !self.path.path().exists();
            actions.extend((!self.is_missing).then(|| Action::Open(DocumentOrigin::file(self.path.path()))));
            return !self.is_missing;
        }
        answer == Answer::Cancel
    }
}

struct Variable {
    origin: DocumentOrigin,
    choices: Vec<String>,
}

pub(in crate::gui) fn variable(origin: DocumentOrigin, choices: Vec<String>) -> Box<dyn Dialog> {
    Box::new(Variable { origin, choices })
}

impl Dialog for Variable {
    fn title(&self) -> &str {
        "Choose a volume"
    }

    fn width(&self) -> f32 {
        380.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        hint(ui, format!("{} holds {} variables or series.", self.origin.title(), self.choices.len()));
        let list = |ui: &mut Ui, rows: std::ops::Range<usize>| {
            let is_clicked = |name: &&String| {
                ui.add_sized([ui.available_width(), 24.0], egui::Button::new(*name).right_text("").truncate())
                    .accessible_name(*name)
                    .clicked()
            };
            self.choices[rows].iter().filter(is_clicked).last().cloned()
        };
        let chosen = egui::ScrollArea::vertical().max_height(360.0).show_rows(ui, 24.0, self.choices.len(), list).inner;
        if chosen.is_some() {
            self.origin.options.variable = chosen;
            actions.push(Action::Load(self.origin.clone()));
            return true;
        }
        ui.add_space(8.0);
        ui.button("Cancel").clicked()
    }
}
