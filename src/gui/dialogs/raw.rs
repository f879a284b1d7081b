//! Finding the layout of a file that has no header, with a live preview.

use std::path::{Path, PathBuf};

use egui::{TextureHandle, Ui, vec2};

use super::path_field::{Browse, PathField};
use super::{Answer, Dialog, buttons};
use crate::error::Result;
use crate::formats::{layout_from_name, layouts_that_fit};
use crate::gui::app::Action;
use crate::gui::document::{DocumentOrigin, thumbnail};
use crate::gui::widgets::{self, Choice, hint, row, segmented};
use crate::gui::worker::{Question, Worker};
use crate::present::parse;
use crate::present::text::sentence;
use crate::{DataType, Endian, RawLayout};

struct Raw {
    path: PathField,
    layout: String,
    endian: Endian,
    skip: String,
    /// The path and the skip that `fitting` is for, with the file's length.
    measured: Option<(PathBuf, u64, u64)>,
    fitting: Vec<RawLayout>,
    /// A's layout, if the file is to be compared with A.
    first: Option<RawLayout>,
    worker: Worker,
    preview: Question<DocumentOrigin, Result<TextureHandle>>,
}

pub(in crate::gui) fn raw(context: &egui::Context, origin: DocumentOrigin) -> Box<dyn Dialog> {
    dialog(context, origin, None)
}

/// For B, where A has the layout `first`.
pub(in crate::gui) fn raw_second(context: &egui::Context, origin: DocumentOrigin, first: RawLayout) -> Box<dyn Dialog> {
    dialog(context, origin, Some(first))
}

fn dialog(context: &egui::Context, origin: DocumentOrigin, first: Option<RawLayout>) -> Box<dyn Dialog> {
    Box::new(Raw {
        first,
        path: PathField::new(origin.path().unwrap_or(Path::new("")), origin.path().is_none()),
        layout: origin.options.raw.map(|layout| layout.to_string()).unwrap_or_default(),
        endian: origin.options.endian.unwrap_or_default(),
        skip: origin.options.skip.map(|skip| skip.to_string()).unwrap_or_default(),
        measured: None,
        fitting: Vec::new(),
        worker: Worker::new(context),
        preview: Question::default(),
    })
}

impl Raw {
    fn skip(&self) -> Result<Option<u64>> {
        Some(self.skip.trim()).filter(|text| !text.is_empty()).map(parse::number).transpose()
    }

    fn origin(&self) -> Result<DocumentOrigin> {
        let mut origin = DocumentOrigin::file(self.path.path());
        (origin.options.raw, origin.options.endian, origin.options.skip) =
            (Some(self.layout.parse()?), Some(self.endian), self.skip()?);
        Ok(origin)
    }

    /// Lists the layouts that fit, and starts from the one in the file's name or else the likeliest.
    fn measure(&mut self) -> u64 {
        let (path, skip) = (self.path.path(), self.skip().ok().flatten().unwrap_or(0));
        if let Some((_, _, length)) =
            self.measured.as_ref().filter(|(measured, skipped, _)| (measured, *skipped) == (&path, skip))
        {
            return *length;
        }
        let length = std::fs::metadata(&path).ok().filter(|found| found.is_file()).map_or(0, |found| found.len());
        self.fitting = layouts_that_fit(length.saturating_sub(skip));
        if let Some(first) = self.first {
            let types = [first.dtype, DataType::F32, DataType::U8, DataType::U16, DataType::F64];
            let alike =
                types.map(|dtype| [first.channels, 1].map(|channels| RawLayout::new(first.size, dtype, channels)));
            for &layout in alike.as_flattened().iter().rev().filter(|it| it.bytes() == length.saturating_sub(skip)) {
                self.fitting.retain(|&other| other != layout);
                self.fitting.insert(0, layout);
            }
        }
        let guess = layout_from_name(&path).or(self.fitting.first().map(|&layout| (layout, self.endian)));
        if let Some((layout, endian)) = guess.filter(|_| self.layout.is_empty()) {
            (self.layout, self.endian) = (layout.to_string(), endian);
        }
        self.measured = Some((path, skip, length));
        length
    }

    fn fields(&mut self, ui: &mut Ui, length: u64) {
        row(ui, "Layout", 70.0, |ui| {
            widgets::text_field(ui, "Layout", &mut self.layout, "64,64,64:u8 or 5,4,2:f32x4", ui.available_width())
        });
        let orders = Endian::ALL.iter().map(|&endian| Choice::new(endian, format!("{endian:?}"), ""));
        row(ui, "Byte order", 70.0, |ui| segmented(ui, "Byte order", &mut self.endian, orders));
        row(ui, "Skip", 70.0, |ui| {
            widgets::text_field(ui, "Bytes to skip", &mut self.skip, "0 bytes", ui.available_width())
        });
        ui.add_space(4.0);
        if let Some(first) = self.first {
            row(ui, "As A is", 70.0, |ui| self.offer(ui, first));
        }
        hint(
            ui,
            if self.fitting.is_empty() {
                format!("No usual layout fits its {length} bytes.")
            } else {
                format!("These fit its {length} bytes:")
            },
        );
        ui.horizontal_wrapped(|ui| {
            for layout in self.fitting.clone() {
                self.offer(ui, layout);
            }
        });
    }

    fn offer(&mut self, ui: &mut Ui, layout: RawLayout) {
        let button = egui::Button::new(egui::RichText::new(layout.to_string()).monospace());
        if ui.add(button.selected(self.layout.parse().ok() == Some(layout))).clicked() {
            self.layout = layout.to_string();
        }
    }
}

impl Dialog for Raw {
    fn title(&self) -> &str {
        if self.first.is_some() { "Compare with a file that has no header" } else { "Open a file with no header" }
    }

    fn width(&self) -> f32 {
        640.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        self.path.show(ui, "Path", &[Browse::File]);
        let length = self.measure();
        let (origin, context) = (self.origin(), ui.ctx().clone());
        let preview = origin.as_ref().ok().and_then(|origin| {
            self.preview.ask_current(&self.worker, origin, move |_, origin| {
                let dataset = origin.open()?;
                Ok(widgets::load_picture(&context, &thumbnail(&dataset, 0, dataset.header().size.z / 2, 512)?))
            })
        });
        let picture = preview.and_then(|preview| preview.as_ref().ok()).cloned();
        let error = origin
            .as_ref()
            .err()
            .or(preview.and_then(|preview| preview.as_ref().err()))
            .map(|error| sentence(&error.cause().to_string()));
        ui.add_space(4.0);
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(vec2(366.0, 260.0), egui::Layout::top_down(egui::Align::Min), |ui| {
                self.fields(ui, length)
            });
            ui.add_space(6.0);
            widgets::fitted_picture(ui, picture.as_ref(), vec2(260.0, 260.0));
        });
        if let Some(error) = error.filter(|_| !self.layout.is_empty()) {
            widgets::warning(ui, &error);
        }
        let is_entered =
            ui.input(|input| input.key_pressed(egui::Key::Enter)) && ui.memory(|memory| memory.focused().is_none());
        let answer = match buttons(ui, if self.first.is_some() { "Use as B" } else { "Open" }, picture.is_some()) {
            Answer::None if is_entered && picture.is_some() => Answer::Accept,
            answer => answer,
        };
        let action = if self.first.is_some() { Action::CompareWith } else { Action::Load };
        actions.extend(origin.ok().filter(|_| answer == Answer::Accept).map(action));
        answer != Answer::None
    }

    #[cfg(test)]
    fn is_idle(&self) -> bool {
        self.worker.is_idle()
    }
}
