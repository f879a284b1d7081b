//! Saving one small file: the view as a PNG, or the workspace.

use std::path::Path;
use std::sync::Arc;

use egui::Ui;

use super::path_field::{Browse, Event, PathField, beside};
use super::{Answer, Dialog, buttons};
use crate::error::Result;
use crate::gui::app::{Action, Message};
use crate::gui::canvas::Picture;
use crate::gui::document::Document;
use crate::gui::task::Task;
use crate::gui::widgets::{self, hint};
use crate::gui::workspace::{EXTENSION, Workspace};
use crate::present::picture::{save_png, side_by_side};

/// Writes to a path, and is told whether it may replace a file there.
type Write = Arc<dyn Fn(&Path, bool) -> Result<()> + Send + Sync>;

struct Save {
    title: &'static str,
    content: String,
    path: PathField,
    write: Write,
    saving: Option<Task<()>>,
    error: Option<String>,
}

fn save(title: &'static str, content: String, document: &Document, path: &Path, write: Write) -> Box<dyn Dialog> {
    let inputs = document.inputs();
    let write = Arc::new(move |path: &Path, replace| inputs.check(path).and_then(|()| write(path, replace)));
    Box::new(Save { title, content, path: PathField::new(path, true), write, saving: None, error: None })
}

pub(in crate::gui) fn picture(document: &Document, panes: Vec<Picture>) -> Option<Box<dyn Dialog>> {
    let [width, height] = panes.first()?.viewport.pixels;
    let content = format!("{} x {height} pixels, as on the screen but without the overlays.", width * panes.len());
    let write = move |path: &Path, replace| {
        save_png(&side_by_side(&panes.iter().map(Picture::to_image).collect::<Vec<_>>()), path, replace)
    };
    Some(save("Save the view", content, document, &beside(document.origin.path(), "-view.png"), Arc::new(write)))
}

/// `last` is the workspace that was opened, if one was.
pub(in crate::gui) fn workspace(document: &Document, workspace: Workspace, last: Option<&Path>) -> Box<dyn Dialog> {
    let path = last.map_or_else(|| beside(workspace.origin.path(), &format!(".{EXTENSION}")), Path::to_owned);
    let content = "The volume's path and options, the sampler, the view and the probes. Open it like a volume.".into();
    save("Save the workspace", content, document, &path, Arc::new(move |path, replace| workspace.write(path, replace)))
}

impl Drop for Save {
    /// The window may be closing, which must not cut a file off half written.
    fn drop(&mut self) {
        self.saving.take().into_iter().for_each(Task::stop);
    }
}

impl Dialog for Save {
    fn title(&self) -> &str {
        self.title
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        let (event, path) = (self.path.show(ui, "Save as", &[Browse::Save]), self.path.path());
        hint(ui, &self.content);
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
            let write = self.write.clone();
            self.saving = Some(Task::spawn(ui.ctx(), move |_| write(&path, exists)));
        }
        answer == Answer::Cancel
    }

    fn is_busy(&self) -> bool {
        self.saving.is_some()
    }
}
