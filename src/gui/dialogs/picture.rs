//! Saving the large view as a PNG.

use std::sync::Arc;

use egui::Ui;
use image::RgbaImage;

use super::path_field::{Browse, Event, PathField, beside};
use super::{Answer, Dialog, buttons};
use crate::gui::app::{Action, Message};
use crate::gui::document::Origin;
use crate::gui::task::Task;
use crate::gui::widgets::{self, hint};
use crate::present::picture::{save_png, side_by_side};

struct Picture {
    path: PathField,
    panes: Vec<Arc<RgbaImage>>,
    saving: Option<Task<()>>,
    error: Option<String>,
}

pub(in crate::gui) fn picture(origin: &Origin, panes: Vec<Arc<RgbaImage>>) -> Box<dyn Dialog> {
    Box::new(Picture {
        path: PathField::new(&beside(origin.path(), "-view.png"), true),
        panes,
        saving: None,
        error: None,
    })
}

impl Dialog for Picture {
    fn title(&self) -> &str {
        "Save the view"
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        let event = self.path.show(ui, "Picture", &[Browse::Save]);
        let (path, width) = (self.path.path(), self.panes.iter().map(|pane| pane.width()).sum::<u32>());
        hint(
            ui,
            format!(
                "{width} x {} pixels, as on the screen but without the overlays.",
                self.panes.first().map_or(0, |pane| pane.height())
            ),
        );
        match Task::poll(&mut self.saving) {
            Some(Ok(())) => {
                actions.push(Action::Tell(Message::done(format!("Wrote {}", path.display()))));
                return true;
            }
            Some(Err(error)) => self.error = Some(format!("{error}.")),
            None => {}
        }
        self.error.iter().for_each(|error| widgets::warning(ui, error));
        // Replacing a file takes a click on a button that says so.
        let exists = path.exists();
        let answer = buttons(ui, if exists { "Replace" } else { "Save" }, self.saving.is_none());
        if answer == Answer::Accept || (event == Event::Entered && !exists) {
            let panes = self.panes.clone();
            let save = move |_: &_| {
                save_png(&side_by_side(&panes.iter().map(|pane| (**pane).clone()).collect::<Vec<_>>()), &path, exists)
            };
            self.saving = Some(Task::spawn(ui.ctx(), save));
        }
        answer == Answer::Cancel
    }

    fn is_busy(&self) -> bool {
        self.saving.is_some()
    }
}
