//! The probe's call, and a field for each of its arguments.

use egui::{RichText, Ui};

use crate::error::{Error, Result};
use crate::gui::app::Desk;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, row, segmented};
use crate::present::numbers::{list, single};
use crate::present::parse;
use crate::texture::padded;
use crate::{Axis, Coordinate, Descriptor, Lookup, Request, TextureKind, TextureStorage};

const NAME_WIDTH: f32 = 34.0;

/// `shown` is the fetch that the numbers below belong to.
pub(super) fn show(ui: &mut Ui, desk: &mut Desk, shown: &Request, takes_focus: bool) {
    let descriptor = desk.descriptor();
    let first = if matches!(shown.lookup, Lookup::Index(_)) { "Probe index" } else { "Probe x" };
    if takes_focus {
        ui.memory_mut(|memory| memory.request_focus(egui::Id::unique(first)));
    }
    if let Lookup::Index(index) = shown.lookup {
        if let Some(typed) =
            row(ui, "index", NAME_WIDTH, |ui| widgets::value_field(ui, first, index.to_string(), 120.0, parse::number))
        {
            desk.settings.pin(Request::index(typed));
        }
        return;
    }
    coordinates(ui, desk, &descriptor, shown);
    calls(ui, desk, &descriptor);
    let count = descriptor.kind.coordinates();
    match &mut desk.settings.lookup {
        Lookup::Lod(lod) => {
            let typed = row(ui, "level", NAME_WIDTH, |ui| {
                widgets::value_field(ui, "Probe LOD", single(*lod), 120.0, parse::number)
            });
            *lod = typed.unwrap_or(*lod);
        }
        Lookup::Grad(dx, dy) => {
            for (name, gradient) in [("dPdx", dx), ("dPdy", dy)] {
                let shown = list(&gradient.to_array()[..count], single);
                let typed = row(ui, name, NAME_WIDTH, |ui| {
                    widgets::value_field(ui, name, shown, ui.available_width(), |text| vector(text, count))
                });
                *gradient = typed.unwrap_or(*gradient);
            }
        }
        Lookup::Gather(component) => {
            let components = (0..4).map(|own| Choice::new(own, own, "The channel whose four texels are returned"));
            row(ui, "comp", NAME_WIDTH, |ui| segmented(ui, "Component", component, components));
        }
        _ => {}
    }
}

fn vector(text: &str, count: usize) -> Result<Coordinate> {
    let parts: Vec<f32> = parse::numbers(text)?;
    let cause = || format!("this call takes {count} of them, not {}", parts.len());
    (parts.len() == count)
        .then(|| padded(&parts))
        .ok_or_else(|| Error::invalid(cause(), "Give one number for each axis"))
}

fn coordinates(ui: &mut Ui, desk: &mut Desk, descriptor: &Descriptor, shown: &Request) {
    let count = descriptor.kind.coordinates();
    let room = ui.available_width() - if shown.layer.is_some() { 84.0 } else { 0.0 };
    let width = (room / count as f32 - 19.0).min(160.0);
    ui.horizontal(|ui| {
        for &axis in &Axis::ALL[..count] {
            ui.label(RichText::new(axis.name()).monospace().color(colours(ui).axis(axis)));
            // All of them may be pasted into any one field.
            let parse = |text: &str| {
                let mut moved = desk.settings.at;
                let all = if count == 3 { parse::coordinate(text) } else { vector(text, count) };
                all.or_else(|_| parse::number(text).map(|typed| moved[axis] = typed).map(|()| moved))
            };
            if let Some(typed) =
                widgets::value_field(ui, &format!("Probe {axis}"), single(shown.at[axis]), width, parse)
            {
                (desk.settings.at, desk.settings.is_pinned) = (typed, true);
            }
        }
        if let Some(layer) = shown.layer {
            ui.label(RichText::new("layer").size(12.5));
            if let Some(typed) = widgets::value_field(
                ui,
                "Probe layer",
                layer.to_string(),
                ui.available_width().min(80.0),
                parse::number,
            ) {
                (desk.settings.layer, desk.settings.is_pinned) = (typed, true);
            }
        }
    });
}

/// Those that can read this texture differently from the plain one, if there are any.
fn calls(ui: &mut Ui, desk: &mut Desk, descriptor: &Descriptor) {
    let (current, has_levels) = (desk.settings.lookup, descriptor.storage == TextureStorage::Mipmapped);
    // Gradients start at one texel for each pixel.
    let texel = |axis: Axis| {
        let is_taken = (axis as usize) < descriptor.kind.coordinates();
        Coordinate::from_fn(|own| {
            if own == axis && is_taken { desk.settings.unit(desk.document, axis).recip() as f32 } else { 0.0 }
        })
    };
    let all = [
        ("plain", Lookup::Plain, true),
        ("Lod", Lookup::Lod(0.0), has_levels),
        ("Grad", Lookup::Grad(texel(Axis::X), texel(Axis::Y)), has_levels),
        ("gather", Lookup::Gather(0), descriptor.kind == TextureKind::TwoD),
    ];
    let kind_of = |lookup: &Lookup| std::mem::discriminant(lookup);
    let offered: Vec<_> =
        all.into_iter().filter(|(_, own, applies)| *applies || kind_of(own) == kind_of(&current)).collect();
    let choices = offered.iter().map(|(name, own, _)| Choice::new(kind_of(own), name, descriptor.call(*own)));
    let mut chosen = kind_of(&current);
    if offered.len() > 1
        && row(ui, "Call", NAME_WIDTH, |ui| segmented(ui, "Call", &mut chosen, choices))
        && chosen != kind_of(&current)
    {
        desk.settings.lookup =
            offered.iter().map(|(_, own, _)| *own).find(|own| kind_of(own) == chosen).unwrap_or(current);
    }
}
