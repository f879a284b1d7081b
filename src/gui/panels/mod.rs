//! The panels around the canvas: what you set on the left, and why you got it on the right.

mod arguments;
mod bricks;
mod causes;
mod code;
pub(super) mod compare;
mod diagnose;
mod display;
mod events;
mod examples;
mod findings;
pub(super) mod inspector;
mod kept;
mod kind;
mod mipmaps;
pub(super) mod probe;
pub(super) mod recent;
mod report;
mod sampler;
pub(super) mod status;
pub(super) mod top;
mod transfer;
mod upload;
pub(super) mod values;
mod volume;
pub(super) mod welcome;

use super::app::Desk;

/// The width of the names in the left column.
const NAME_WIDTH: f32 = 54.0;

pub(super) fn controls(ui: &mut egui::Ui, desk: &mut Desk) {
    let document = desk.document;
    document.visit.iter().for_each(|visit| events::show(ui, desk, visit));
    if document.blank().is_some() {
        return;
    }
    super::widgets::scrolled(ui, 0, |ui| {
        // The list has said what a capture's texture is.
        if document.visit.is_none() {
            volume::show(ui, desk);
        }
        bricks::show(ui, desk);
        kind::show(ui, desk);
        sampler::show(ui, desk);
        display::show(ui, desk);
        examples::list(ui, desk);
        ui.add_space(8.0);
    });
}
