//! Says that a volume is read in bricks, and how much of it has been seen.

use egui::{Button, Ui};

use crate::gui::app::{Action, Desk};
use crate::gui::document::{Document, DocumentOrigin, Holding};
use crate::gui::widgets::{self, hint};
use crate::inspect::findings::too_large;
use crate::present::numbers::byte_size;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let (document, scene) = (desk.document, desk.scene());
    let Some(bricked) = scene.bricked() else { return };
    if let Some(mut finding) = too_large(bricked.header().size) {
        finding.message = format!("No single 3D texture could hold this. {}", finding.message);
        finding.fix = "The model shows what one would return.".into();
        super::findings::show_all(ui, desk, &[finding]);
    }
    if document.held.is_some() {
        return;
    }
    let size = byte_size(bricked.header().frame_bytes() as u64);
    let pyramid = match bricked.levels.len() {
        1 => String::new(),
        count => format!(" Overviews come from its pyramid of {count} levels."),
    };
    hint(ui, format!("Its {size} are read in bricks, as the views need them.{pyramid}"));
    let button = ui.add(Button::new("Load it whole").small());
    if button.on_hover_text("For a card, other kinds of texture, levels, and the other tabs").clicked() {
        desk.actions.push(Action::Load(DocumentOrigin { holding: Holding::Whole, ..document.origin.clone() }));
    }
}

/// Goes with the histogram.
pub(super) fn progress(ui: &mut Ui, document: &Document) {
    let Some(surveyed) = document.surveyed.as_ref().filter(|surveyed| surveyed.fraction < 1.0) else { return };
    let percent = (100.0 * surveyed.fraction).floor();
    hint(ui, format!("Partial statistics: {percent}% read so far."));
    surveyed.failure.iter().for_each(|error| widgets::error(ui, error));
}
