//! The files that were opened last.

use egui::{Button, RichText, Ui};

use crate::gui::app::Action;
use crate::gui::document::DocumentOrigin;

/// Returns whether one was chosen.
pub(in crate::gui) fn list(ui: &mut Ui, recent: &[DocumentOrigin], actions: &mut Vec<Action>) -> bool {
    let is_clicked = |origin: &&DocumentOrigin| {
        let folder = origin.path().and_then(|path| path.parent()).unwrap_or("".as_ref());
        let last = folder.file_name().unwrap_or_default().to_string_lossy();
        let button = Button::new(origin.title()).right_text(RichText::new(last).small().weak()).truncate();
        let button =
            ui.add_sized([ui.available_width(), 22.0], button).accessible_name(format!("Reopen {}", origin.title()));
        button.on_hover_text(folder.display().to_string()).clicked()
    };
    let chosen: Vec<_> = recent.iter().filter(is_clicked).cloned().map(Action::Open).collect();
    let is_chosen = !chosen.is_empty();
    actions.extend(chosen);
    is_chosen
}
