//! The two largest numbers in the window. They are in one unit, so that they can be compared at a glance.

use egui::{Color32, FontId, Label, RichText, Ui};

use crate::gui::app::Desk;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets;
use crate::present::numbers::{self, computed, exact, rounded};
use crate::present::summary;
use crate::{CopyOptions, DataType, HostTexel, Probe};

#[derive(Default)]
struct Side {
    source: String,
    values: Vec<String>,
    below: String,
}

/// Such as "× 32767", where a fetch's result is not the physical value.
pub(in crate::gui) fn scaling(desk: &Desk) -> Option<String> {
    let [scale, offset] = crate::inspect::fetched_to_physical(&desk.descriptor(), desk.document.header());
    let added = if offset == 0.0 {
        String::new()
    } else {
        format!(" {} {}", if offset < 0.0 { "−" } else { "+" }, rounded(offset.abs(), 7))
    };
    ([scale, offset] != [1.0, 0.0]).then(|| format!("× {}{added}", rounded(scale, 7)))
}

fn host_side(desk: &Desk, host: &HostTexel, probe: Option<&Probe>) -> Side {
    let header = desk.document.header();
    // While the copy is refused, the host stands in for the array.
    let layout = desk.scene().layout().unwrap_or_else(|_| CopyOptions::default().with_defaults(header));
    let level = crate::inspect::finer_level(&desk.descriptor(), desk.settings.lookup);
    let source = match probe.map_or(level, |probe| probe.steps.finer.level) {
        0 => numbers::c_element(&layout, host.index).unwrap_or_default(),
        level => format!("level {level}"),
    };
    let stored = numbers::stored(host);
    if header.stores_physical() {
        return Side { source, values: stored, below: format!("texel {}", numbers::index(host.index)) };
    }
    Side {
        source,
        values: host.physical.iter().map(|&value| as_single(value)).collect(),
        below: format!("stored {}", stored.join(", ")),
    }
}

/// With no more digits than a fetch has.
fn as_single(value: f64) -> String {
    if value.fract() == 0.0 { computed(value) } else { exact(value, DataType::F32) }
}

fn returned(probe: &Probe) -> Vec<String> {
    probe.value.iter().map(|&value| exact(value, probe.setup.fetched_type())).collect()
}

pub(super) fn show(ui: &mut Ui, desk: &Desk, host: Option<&HostTexel>, probe: Option<&Probe>) {
    let (colours, scaling, call) = (colours(ui), scaling(desk), desk.descriptor().call(desk.request().lookup));
    let word = |word: &str| Side { values: vec![word.into()], ..Side::default() };
    let texture = match (probe, &scaling) {
        (None, _) => word(if desk.scene().refusal().is_some() { "refused" } else { "" }),
        (Some(probe), None) => {
            Side { source: call.clone(), values: returned(probe), below: numbers::bits(probe.bits[0]) }
        }
        (Some(probe), Some(scaling)) => Side {
            source: String::new(),
            values: probe.physical.iter().map(|&value| as_single(value)).collect(),
            below: format!("result {scaling}"),
        },
    };
    let is_unread = probe.is_none() && desk.document.held.is_none();
    let host = host.map_or(word(if is_unread { "…" } else { "outside" }), |host| host_side(desk, host, probe));
    ui.columns(2, |columns| {
        let sides = [("HOST", colours.host, host), ("TEXTURE", colours.texture, texture)];
        for (ui, (name, colour, side)) in columns.iter_mut().zip(sides) {
            card(ui, name, colour, side, desk.channels());
        }
    });
    if scaling.is_some() {
        widgets::card(ui, colours.texture.gamma_multiply(0.4), |ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            let values = probe.map(returned).unwrap_or_default().join(", ");
            let name = RichText::new(format!("{call} returns")).size(12.0);
            let number = |size| RichText::new(&values).font(FontId::monospace(size)).color(colours.texture);
            if desk.channels() == 1 {
                ui.horizontal(|ui| (ui.label(name), ui.label(number(14.0))));
            } else {
                // Two lines are kept for them, so that nothing below jumps.
                ui.label(name);
                ui.vertical(|ui| (ui.set_min_height(32.0), ui.add(Label::new(number(12.0)).wrap())));
            }
        });
    }
    let unit = &desk.document.header().value_unit;
    if unit.is_some() {
        widgets::hint(ui, summary::with_unit("Both are in".into(), unit));
    }
    ui.add_space(2.0);
}

fn card(ui: &mut Ui, name: &str, colour: Color32, Side { source, values, below }: Side, lines: usize) {
    widgets::card(ui, colour.gamma_multiply(0.75), |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.spacing_mut().interact_size.y = 14.0;
        ui.horizontal(|ui| {
            ui.label(RichText::new(name).font(bold(10.5)).color(colour));
            ui.add(Label::new(RichText::new(source).monospace().size(11.0).weak()).truncate());
        });
        let largest: f32 = if lines > 1 { 17.0 } else { 24.0 };
        for line in 0..lines {
            let text = values.get(line).cloned().unwrap_or_default();
            let size = largest.min(ui.available_width() / (0.61 * text.len() as f32));
            let number = RichText::new(&text).font(FontId::monospace(size)).line_height(Some(largest * 1.3));
            ui.add(Label::new(number.color(colour)).extend());
        }
        ui.add(Label::new(RichText::new(below).monospace().size(11.0).weak()).truncate());
    });
}
