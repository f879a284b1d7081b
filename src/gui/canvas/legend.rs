//! The colour bar, with its numbers, its unit, and a count of what is not finite.

use egui::{Align, Align2, Color32, FontId, Layout, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};

use super::overlay::round_step;
use crate::gui::document::Document;
use crate::gui::theme::colours;
use crate::gui::widgets::gradient;
use crate::present::colour::{ColourMap, Palette, Rgba, SPECIALS, Shown};
use crate::present::numbers::rounded;

pub(super) fn show(ui: &mut Ui, document: &Document, palette: Palette) {
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 24.0), Layout::right_to_left(Align::Center), |ui| {
        for (&(name, colour), count) in
            SPECIALS.iter().zip(document.histogram.specials).rev().filter(|(_, count)| *count > 0)
        {
            ui.label(RichText::new(format!("{count} {name}")).monospace().size(11.0)).on_hover_text(
                if document.surveyed.as_ref().is_some_and(|it| it.fraction < 1.0) {
                    "In the part that has been read"
                } else {
                    "In the whole volume"
                },
            );
            let (swatch, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
            ui.painter().rect_filled(swatch, 2, ink(colour));
        }
        let header = document.header();
        let words: Vec<_> =
            [&header.value_name, &header.value_unit].into_iter().flatten().map(String::as_str).collect();
        if !words.is_empty() {
            let short: String = words.join(", ").chars().take((ui.available_width() / 20.0) as usize).collect();
            ui.label(RichText::new(short).small()).on_hover_text(words.join(", "));
        }
        ui.add_space(if words.is_empty() { 0.0 } else { 6.0 });
        let (place, bar) = ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::hover());
        let [low, high] = palette.range.map(|end| rounded(end, 4));
        bar.widget_info(|| {
            egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, format!("Colour bar from {low} to {high}"))
        });
        match (palette.shown, palette.map) {
            (Shown::Channel(_), ColourMap::Labels) => labels(ui, place, palette),
            (Shown::Rgb, _) => scale(ui, place, Palette { map: ColourMap::Gray, ..palette }),
            _ => scale(ui, place, palette),
        }
    });
}

fn ink([r, g, b, _]: Rgba) -> Color32 {
    Color32::from_rgb(r, g, b)
}

/// Round values within the range: steps of 1, 2 or 5, or on a log scale powers of ten.
fn ticks(palette: Palette, most: f32) -> Vec<f64> {
    let [low, high] = [palette.range[0].min(palette.range[1]), palette.range[0].max(palette.range[1])];
    if palette.is_log {
        let top = low.abs().max(high.abs()).log10().floor().clamp(-400.0, 400.0) as i32;
        let powers = (top - 40..=top).rev().flat_map(|power| [10f64.powi(power), -(10f64.powi(power))]);
        return [0.0].into_iter().chain(powers).filter(|value| (low..=high).contains(value)).collect();
    }
    let step = round_step((high - low) / f64::from(most));
    (0..=most as usize).map(|i| ((low / step).ceil() + i as f64) * step).filter(|&value| value <= high).collect()
}

fn scale(ui: &Ui, place: Rect, palette: Palette) {
    let (painter, colours, bar) =
        (ui.painter(), colours(ui), Rect::from_min_size(place.min + vec2(0.0, 1.0), vec2(place.width(), 9.0)));
    gradient(painter, bar, palette.map, |fraction| fraction);
    let mut taken: Vec<Rect> = Vec::new();
    let ends = [(palette.range[0], 0.0, Align2::LEFT_TOP), (palette.range[1], 1.0, Align2::RIGHT_TOP)];
    let inner = ticks(palette, place.width() / 64.0)
        .into_iter()
        .map(|value| (value, palette.scale().fraction(value) as f32, Align2::CENTER_TOP));
    for (value, fraction, anchor) in ends.into_iter().chain(inner) {
        let x = bar.left() + bar.width() * fraction;
        let text = painter.layout_no_wrap(rounded(value + 0.0, 4), FontId::monospace(10.0), colours.text);
        let room = anchor.anchor_size(pos2(x, bar.bottom() + 2.0), text.size());
        if !taken.iter().any(|other| other.expand(8.0).intersects(room)) {
            painter.vline(x, bar.bottom()..=bar.bottom() + 2.0, Stroke::new(1.0, colours.faint));
            painter.galley(room.min, text, colours.text);
            taken.push(room);
        }
    }
}

/// As many of the range's whole numbers as fit.
fn labels(ui: &Ui, place: Rect, palette: Palette) {
    let [low, high] = [palette.range[0].min(palette.range[1]).ceil(), palette.range[0].max(palette.range[1])];
    let width = 10.0 + 6.5 * rounded(high.abs().max(low.abs()).round(), 12).len() as f32;
    let count = ((high - low + 1.0) as usize).min((place.width() / width) as usize);
    for i in 0..count {
        let (label, cell) =
            (low + i as f64, Rect::from_min_size(place.min + vec2(i as f32 * width, 1.0), vec2(width - 2.0, 9.0)));
        ui.painter().rect_filled(cell, 0, ink(palette.painter()(|_| label)));
        ui.painter().text(
            cell.center_bottom() + vec2(0.0, 2.0),
            Align2::CENTER_TOP,
            rounded(label + 0.0, 12),
            FontId::monospace(10.0),
            colours(ui).text,
        );
    }
}
