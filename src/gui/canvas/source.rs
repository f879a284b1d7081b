//! The line of the program that is in question.

use egui::{Label, RichText, Ui};

use crate::gui::recorded::Visit;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets;
use crate::present::report;
use crate::present::text::one_line;

/// `has_room` adds the lines around it.
pub(super) fn show(ui: &mut Ui, visit: &Visit, has_room: bool) {
    let (colours, places) = (colours(ui), visit.places());
    let subject = visit.verdict().map(|verdict| &verdict.subject).or(visit.site().map(|site| &site.kernel));
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.spacing_mut().interact_size.y = 16.0;
    ui.horizontal(|ui| {
        let title = report::location(places, subject.map_or("", |subject| subject));
        ui.add(Label::new(RichText::new(title).font(bold(12.0)).color(colours.strong)).truncate());
        let remark = match (places.first(), &visit.excerpt) {
            (None, _) => "Build with -lineinfo and -g for source lines.".into(),
            (Some(place), None) => format!("{} is not at hand. Put it beside the capture.", one_line(&place.file)),
            (_, Some(excerpt)) if excerpt.is_newer => "The file is newer than the capture.".into(),
            _ => String::new(),
        };
        ui.add(Label::new(RichText::new(remark).small().weak()).truncate());
    });
    let Some((place, excerpt)) = places.first().zip(visit.excerpt.as_ref()) else { return };
    let lines = || excerpt.lines.iter().filter(|(number, _)| has_room || *number == place.line as usize);
    let indent = |text: &str| text.len() - text.trim_start_matches(' ').len();
    let shared = lines().filter(|(_, text)| !text.trim().is_empty()).map(|(_, text)| indent(text)).min().unwrap_or(0);
    for (number, text) in lines() {
        let is_it = *number == place.line as usize;
        let fill = if is_it { colours.panel.lerp_to_gamma(colours.accent, 0.22) } else { colours.panel };
        egui::Frame::new().fill(fill).corner_radius(3).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.multiply_opacity(if is_it { 1.0 } else { 0.7 });
            ui.horizontal(|ui| {
                ui.label(RichText::new(format!("{number:4}")).monospace().size(11.5).weak());
                let code = Label::new(widgets::code(
                    ui,
                    text.get(shared..).unwrap_or(""),
                    if place.file.ends_with(".py") { "py" } else { "cpp" },
                ));
                ui.add(if is_it { code.wrap() } else { code.truncate() });
            });
        });
    }
}
