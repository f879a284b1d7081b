//! Making a small array from pasted numbers, with a live preview.

use egui::{TextEdit, TextStyle, TextureHandle, Ui, vec2};

use super::{Answer, Dialog, buttons};
use crate::error::Result;
use crate::gui::app::Action;
use crate::gui::document::{DocumentOrigin, Holder, thumbnail};
use crate::gui::pasted::Pasted;
use crate::gui::stored::Text;
use crate::gui::widgets::{self, Choice, hint, row, segmented};
use crate::present::summary;
use crate::{DataType, Dataset, Setup};

struct Paste {
    pasted: Pasted,
    wants_focus: bool,
    /// The shape and the first slice, until the numbers change.
    preview: Option<Result<(String, TextureHandle)>>,
}

pub(in crate::gui) fn paste(text: String, dtype: Option<DataType>) -> Box<dyn Dialog> {
    Box::new(Paste {
        pasted: Pasted { text, dtype: Text(dtype.unwrap_or(DataType::F32)) },
        wants_focus: true,
        preview: None,
    })
}

impl Dialog for Paste {
    fn title(&self) -> &str {
        "Paste numbers"
    }

    fn width(&self) -> f32 {
        620.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        hint(
            ui,
            "A row on each line, and an empty line between slices. A C initializer or a printed NumPy array works too.",
        );
        let preview = self.preview.get_or_insert_with(|| {
            let volume = self.pasted.volume()?;
            let (shape, picture) = (summary::shape(volume.header()), thumbnail(&Dataset::from(volume), 0, 0, 256)?);
            Ok((shape, widgets::load_picture(ui.ctx(), &picture)))
        });
        let mut is_changed = false;
        ui.horizontal_top(|ui| {
            egui::ScrollArea::vertical().max_height(180.0).min_scrolled_height(180.0).show(ui, |ui| {
                let field = TextEdit::multiline(&mut self.pasted.text).font(TextStyle::Monospace);
                let field = field.hint_text(" 1  9  3 11\n13  5 15  7\n 4 12  2 10\n16  8 14  6");
                let field = ui.add_sized([430.0, 180.0], field).accessible_name("Numbers to paste");
                if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) {
                    field.request_focus();
                }
                is_changed = field.changed();
            });
            widgets::fitted_picture(ui, preview.as_ref().ok().map(|(_, picture)| picture), vec2(180.0, 180.0));
        });
        let types = Setup::FORMATS.map(|dtype| Choice::new(Text(dtype), dtype, ""));
        is_changed |= row(ui, "Stored as", 70.0, |ui| segmented(ui, "Stored as", &mut self.pasted.dtype, types));
        match preview {
            Ok((shape, _)) => drop(hint(ui, format!("{shape}, with x along each row."))),
            Err(_) if self.pasted.text.trim().is_empty() => {}
            Err(error) => widgets::error(ui, error),
        }
        let answer = buttons(ui, "Open", preview.is_ok());
        if is_changed {
            self.preview = None;
            ui.ctx().request_repaint();
        } else if answer == Answer::Accept {
            actions.push(Action::Load(DocumentOrigin {
                place: Holder::Pasted(self.pasted.clone()),
                ..Default::default()
            }));
        }
        answer != Answer::None
    }
}
