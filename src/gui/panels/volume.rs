//! What the volume is, and which part of its file is open.

use egui::{RichText, Ui};

use super::NAME_WIDTH;
use crate::Axis;
use crate::gui::app::{Action, Desk};
use crate::gui::theme::colours;
use crate::gui::widgets::{self, heading, hint, row};
use crate::present::numbers::{byte_size, list, rounded};
use crate::present::text::sentence;
use crate::present::{parse, summary};

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let (document, header) = (desk.document, desk.document.dataset.header());
    heading(ui, "Data");
    let channels = if header.channels > 1 { format!(" x{}", header.channels) } else { String::new() };
    let details = Axis::ALL
        .into_iter()
        .filter_map(|axis| Some(format!("\n{axis}: {}", summary::axis(&header.geometry.axes[axis])?)));
    ui.label(
        RichText::new(format!("{}  {}{channels}", header.size, header.dtype))
            .monospace()
            .size(13.0)
            .color(colours(ui).strong),
    )
    .on_hover_text(format!(
        "{}, {}{}",
        document.dataset.format(),
        byte_size(header.total_bytes()),
        details.collect::<String>()
    ));
    let at_least = if document.surveyed.as_ref().is_some_and(|it| it.fraction < 1.0) { "At least " } else { "" };
    let facts = [
        header.geometry.spacing().map(|spacing| format!("Spacing {}", summary::lengths(&header.geometry, spacing, 4))),
        summary::scaling(header).map(|scaling| format!("Physical: {scaling}")),
        (document.statistics.missing > 0)
            .then(|| format!("{at_least}{} values are missing or infinite", document.statistics.missing)),
    ];
    for fact in facts.into_iter().flatten().chain(
        document
            .dataset
            .notes()
            .iter()
            .filter(|note| !document.dataset.is_about_volume_only(note))
            .map(|note| sentence(note)),
    ) {
        hint(ui, fact);
    }

    if document.layout().is_ok() && (document.header().size, document.header().dtype) != (header.size, header.dtype) {
        hint(ui, format!("Copied into an array of {}", summary::shape(document.header())));
    }

    let mut origin = document.origin.clone();
    if document.dataset.variables().len() > 1 {
        row(ui, "Variable", NAME_WIDTH, |ui| {
            let current = document.dataset.variable().unwrap_or_default();
            let chooser =
                egui::ComboBox::from_id_salt("variable").width(ui.available_width()).truncate().selected_text(current);
            let listed = chooser.show_ui(ui, |ui| {
                for name in document.dataset.variables() {
                    if ui.selectable_label(name == current, name).clicked() {
                        (origin.options.variable, origin.options.select, origin.frame) = (Some(name.clone()), None, 0);
                    }
                }
            });
            listed.response.accessible_name("Variable");
        });
    }
    if header.frames > 1 {
        row(ui, "Frame", NAME_WIDTH, |ui| {
            ui.spacing_mut().slider_width = ui.available_width() - 46.0;
            ui.add(egui::Slider::new(&mut origin.frame, 0..=header.frames - 1)).accessible_name("Frame");
        });
        if let Some(time) = header
            .time
            .coordinate_at(origin.frame as f64)
            .or(header.time.spacing.map(|step| step * origin.frame as f64))
        {
            hint(ui, summary::with_unit(format!("At {}", rounded(time, 12)), &header.time.unit));
        }
    }
    if document.all_channels > 4 {
        let taken = origin.options.select.clone().unwrap_or_else(|| vec![0, 1, 2, 3]);
        let parse = |text: &str| {
            let channels: Vec<usize> = parse::numbers(text)?;
            let fits = channels.len() <= 4 && channels.iter().all(|&channel| channel < document.all_channels);
            let fix = format!("Give up to four, from 0 to {}", document.all_channels - 1);
            if fits { Ok(channels) } else { Err(crate::error::Error::invalid("those channels cannot be taken", fix)) }
        };
        let typed = row(ui, "Take", NAME_WIDTH, |ui| {
            widgets::value_field(ui, "Channels to take", list(&taken, |c| c.to_string()), ui.available_width(), parse)
        });
        origin.options.select = typed.or(origin.options.select);
        hint(ui, format!("A texture holds four of the {} channels.", document.all_channels));
    }
    if origin != document.origin {
        desk.actions.push(Action::Load(origin));
    }
}
