//! The bars below the pictures, which choose the slice or the layer, and the level.

use egui::{Align, Layout, RichText, Ui, vec2};

use super::bars::command_button;
use crate::cpu::LevelChoice;
use crate::gui::app::Desk;
use crate::gui::commands::Command;
use crate::gui::theme::colours;
use crate::gui::widgets;
use crate::present::numbers::{rounded, single};
use crate::present::parse;
use crate::{Descriptor, Lookup, Request, TextureKind};

const NAME_WIDTH: f32 = 46.0;
const FIELD_WIDTH: f32 = 64.0;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let descriptor = desk.descriptor();
    let rows = [
        (descriptor.kind == TextureKind::ThreeD, depth as fn(&mut Ui, &mut Desk, f32)),
        (descriptor.kind.is_layered(), layer),
        (descriptor.levels > 1, level),
    ];
    let mut rows: Vec<_> = rows.into_iter().filter(|(applies, _)| *applies).map(|(_, row)| row).collect();
    if rows.is_empty() {
        rows.push(|_, _, _| {});
    }
    let has_numbers = desk.settings.offers_numbers(desk.document);
    let buttons = if has_numbers { 156.0 } else { 82.0 };
    let slider_width = (ui.available_width() - NAME_WIDTH - FIELD_WIDTH - 12.0 - buttons).max(40.0);
    for (number, row) in rows.into_iter().enumerate() {
        ui.horizontal(|ui| {
            row(ui, desk, slider_width);
            if number > 0 {
                return;
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let (is_maximised, shows_numbers) = (desk.settings.is_maximised, desk.settings.shows_numbers);
                command_button(ui, desk, "Maximise", Command::ToggleMaximised, is_maximised);
                if has_numbers {
                    command_button(ui, desk, "Numbers", Command::ToggleNumbers, shows_numbers && !is_maximised);
                }
            });
        });
    }
}

fn depth(ui: &mut Ui, desk: &mut Desk, width: f32) {
    let axis = desk.settings.plane.axes()[2];
    let (length, before) = (desk.size()[axis] as f64, desk.position()[axis] - 0.5);
    let name = RichText::new(format!("{axis} index")).color(colours(ui).axis(axis));
    let index = widgets::row(ui, name, NAME_WIDTH, |ui| {
        let typed = widgets::value_field(ui, "Slice index", rounded(before, 7), FIELD_WIDTH, parse::finite_number);
        slider(ui, typed.unwrap_or(before), length, width)
    });
    if index != before {
        desk.settings.move_to(desk.document, axis, index + 0.5);
    }
}

/// The field takes any layer, as a kernel could give it. The slider shows the one that is read.
fn layer(ui: &mut Ui, desk: &mut Desk, width: f32) {
    let (last, layer) = (desk.descriptor().layers().max(1) as u32 - 1, &mut desk.settings.layer);
    widgets::row(ui, "Layer", NAME_WIDTH, |ui| {
        *layer =
            widgets::value_field(ui, "Layer index", layer.to_string(), FIELD_WIDTH, parse::number).unwrap_or(*layer);
        let mut read = (*layer as u32).min(last);
        ui.spacing_mut().slider_width = width;
        if ui.add(egui::Slider::new(&mut read, 0..=last).show_value(false)).accessible_name("Layer").changed() {
            *layer = read as i32;
        }
    });
}

/// The LOD that a fetch asks for. A call that has none stands at level 0.
pub(super) fn lod(descriptor: &Descriptor, request: &Request) -> f32 {
    match request.lookup {
        Lookup::Lod(lod) => lod,
        Lookup::Grad(..) => LevelChoice::new(descriptor, request).asked as f32 / 256.0,
        _ => 0.0,
    }
}

fn level(ui: &mut Ui, desk: &mut Desk, width: f32) {
    let descriptor = desk.descriptor();
    let (last, before) = ((descriptor.levels - 1) as f32, lod(&descriptor, &desk.request()));
    let has_lod = matches!(desk.settings.lookup, Lookup::Lod(_) | Lookup::Grad(..));
    let chosen = widgets::row(ui, "LOD", NAME_WIDTH, |ui| {
        let shown = if has_lod { single(before) } else { "none".into() };
        let typed = widgets::value_field(ui, "Level of detail", shown, FIELD_WIDTH, parse::number);
        let mut dragged = before.max(0.0).min(last);
        ui.spacing_mut().slider_width = width;
        let slider = ui.add(egui::Slider::new(&mut dragged, 0.0..=last).show_value(false).smart_aim(false));
        let slider = slider.accessible_name("LOD").on_hover_text("Hold Shift to move in 256ths of a level");
        let steps = if ui.input(|input| input.modifiers.shift || !input.pointer.any_down()) { 256.0 } else { 16.0 };
        typed.or(slider.changed().then(|| (dragged * steps).round() / steps))
    });
    if let Some(lod) = chosen {
        desk.settings.lookup = Lookup::Lod(lod);
    }
}

/// It stops at texel centres unless Shift is held, and reaches beyond both ends.
fn slider(ui: &mut Ui, index: f64, length: f64, width: f32) -> f64 {
    let beyond = (length / 8.0).ceil().max(2.0);
    ui.spacing_mut().slider_width = width.max(40.0);
    let mut dragged = index.clamp(-beyond, length - 1.0 + beyond);
    let slider =
        ui.add(egui::Slider::new(&mut dragged, -beyond..=length - 1.0 + beyond).show_value(false).smart_aim(false));
    // Marks where the volume begins and ends.
    let rail = slider.rect.shrink2(vec2(slider.rect.height() / 2.5, 0.0));
    for end in [-0.5, length - 0.5] {
        let x = rail.left() + rail.width() * ((end + beyond) / (length - 1.0 + 2.0 * beyond)) as f32;
        ui.painter().vline(x, rail.center().y - 6.0..=rail.center().y + 6.0, egui::Stroke::new(1.0, colours(ui).faint));
    }
    if !slider.accessible_name("Slice").on_hover_text("Hold Shift to go between texels").changed() {
        return index;
    }
    let is_fine = ui.input(|input| input.modifiers.shift || !input.pointer.any_down());
    if is_fine { (dragged * 256.0).round() / 256.0 } else { dragged.round() }
}
