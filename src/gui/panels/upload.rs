//! The copy into the array: its parameters, where each texel comes from, and whether it worked.

use egui::{RichText, Ui};

use super::findings;
use crate::error::Result;
use crate::formats::parse_texel_type;
use crate::gui::app::{Action, Desk};
use crate::gui::room;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::gui::workbench::upload_bytes;
use crate::gui::worker::{Question, SceneKey};
use crate::present::numbers::{self, computed, list, single};
use crate::present::{parse, summary, text};
use crate::{CopyLayout, CopyOptions, HostOrder, HostTexel, PerAxis, Readback, TexelIndex, Volume};

const NAME_WIDTH: f32 = 80.0;

#[derive(Default)]
pub(super) struct UploadPanel {
    readback: Question<SceneKey, Result<Readback>>,
}

impl UploadPanel {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        heading(ui, "cudaMemcpy3D");
        let held = match desk.document.whole("a copy into an array") {
            Ok(held) => held.clone(),
            Err(error) => return widgets::error(ui, &error),
        };
        let (mut origin, volume) = (desk.document.origin.clone(), held.volume.clone());
        parameters(ui, desk, &mut origin.options.copy);
        let of_copy = findings::of_copy(desk);
        findings::show_all(ui, desk, &of_copy);
        if origin != desk.document.origin {
            desk.actions.push(Action::Load(origin));
        }
        let Ok(layout) = desk.scene().layout() else { return };

        heading(ui, "Did it arrive?");
        let (scene, is_volume) = (desk.scene(), desk.settings.is_volume(desk.document));
        if !is_volume {
            hint(ui, "This sums level 0, copied into a plain 3D array.");
        }
        match self.readback.ask_current(desk.worker, &scene.key(), move |workbench, _| {
            let is_copied = scene.document.origin.options.copy != CopyOptions::default();
            let [_, converted] = upload_bytes(&scene.descriptor(), &held.data);
            room::require("reading the array back", converted + if is_copied { held.volume.bytes().len() } else { 0 })?;
            let intended = scene.document.copy_under(&scene.options).intended(&held.host)?;
            if is_volume {
                return workbench.with_texture(&scene, |texture| texture.read_back(&intended));
            }
            // The copy is the same for any kind, and only a plain array is read back.
            let crate::TextureOptions { format, channels, .. } = scene.options.texture;
            let options = crate::TextureOptions { format, channels, ..Default::default() };
            crate::Texture::new(&workbench.backend(&scene.backend)?, &held.volume, &options)?.read_back(&intended)
        }) {
            Some(Ok(readback)) => {
                widgets::table(ui, &summary::readback(readback));
                if readback.verdict.copy_worked() {
                    drop(hint(ui, readback.verdict.message()))
                } else {
                    widgets::warning(ui, readback.verdict.message())
                }
            }
            Some(Err(error)) => widgets::error(ui, error),
            None => drop(hint(ui, "Summing…")),
        }
        heading(ui, "Where each texel comes from");
        texels(ui, desk, &layout, &volume);
    }
}

fn parameters(ui: &mut Ui, desk: &Desk, copy: &mut CopyOptions) {
    /// An empty field is the default.
    fn field<T>(
        ui: &mut Ui,
        name: &str,
        tip: &str,
        shown: String,
        value: &mut Option<T>,
        parse: impl Fn(&str) -> Result<T>,
    ) {
        let parse = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(&parse).transpose();
        row(ui, name, NAME_WIDTH, |ui| {
            if let Some(typed) = widgets::value_field(ui, name, shown, 120.0, parse) {
                *value = typed;
            }
            hint(ui, tip);
        });
    }
    let layout = copy.with_defaults(desk.document.host_header());
    let orders = HostOrder::ALL
        .iter()
        .map(|&order| Choice::new(order, order, format!("The host array is {}", order.declaration())));
    row(ui, "Declared as", NAME_WIDTH, |ui| segmented(ui, "Declared as", &mut copy.declared, orders));
    let extent = list(&copy.extent.unwrap_or(layout.size).to_array(), |length| length.to_string());
    field(ui, "Extent", "texels in x, y, z", extent, &mut copy.extent, parse::size);
    field(ui, "Pitch", "bytes from row to row", layout.pitch.to_string(), &mut copy.pitch, parse::number);
    field(
        ui,
        "Slice height",
        "rows, as in ysize",
        layout.slice_height.to_string(),
        &mut copy.slice_height,
        parse::number,
    );
    let texel =
        if layout.channels > 1 { format!("{}x{}", layout.dtype, layout.channels) } else { layout.dtype.to_string() };
    field(ui, "Texel type", "the bytes are taken as", texel, &mut copy.reinterpret, parse_texel_type);
    if ui.add_enabled(*copy != CopyOptions::default(), egui::Button::new("Copy the whole host array")).clicked() {
        *copy = CopyOptions::default();
    }
}

/// The texels in the array's order, from just before the probe's. A click moves the probe.
fn texels(ui: &mut Ui, desk: &mut Desk, layout: &CopyLayout, volume: &Volume) {
    const ROWS: usize = 14;
    let size = layout.size;
    let probed = HostTexel::in_texels(volume, desk.position()).map(|host| host.index);
    let count = desk.descriptor().kind.coordinates();
    let middle = probed.map_or(0, |index| (index.z * size.y + index.y) * size.x + index.x);
    let first = middle.saturating_sub(ROWS / 2).min(size.count().saturating_sub(ROWS));
    let indices: Vec<_> = (first..size.count()).take(ROWS).map(|i| size.texel_at(i)).collect();
    let describe = |&index: &TexelIndex| {
        let centre = desk.settings.request_at(desk.document, PerAxis::from_fn(|axis| index[axis] as f64 + 0.5));
        [
            match centre.lookup {
                crate::Lookup::Index(index) => index.to_string(),
                _ => list(&centre.at.to_array()[..count], |at| {
                    if single(at).len() > 6 { numbers::rounded(at.into(), 4) } else { single(at) }
                }),
            },
            numbers::c_element(layout, index).unwrap_or("none".into()),
            layout.byte_offset(index).to_string(),
            list(&volume.stored(index).unwrap_or_default(), computed),
        ]
    };
    let rows: Vec<_> = [["fetch at", "in C", "byte", "value"].map(String::from)]
        .into_iter()
        .chain(indices.iter().map(describe))
        .collect();
    ui.spacing_mut().item_spacing.y = 1.0;
    for (line, index) in text::table(&rows).into_iter().zip([None].into_iter().chain(indices.into_iter().map(Some))) {
        let colour = if index.is_none() {
            colours(ui).faint
        } else if index == probed {
            colours(ui).texture
        } else {
            colours(ui).text
        };
        let label =
            egui::Label::new(RichText::new(line).monospace().size(11.5).color(colour)).truncate().selectable(false);
        if let (true, Some(index)) = (ui.add(label.sense(egui::Sense::CLICK)).clicked(), index) {
            desk.settings.pin_texel(desk.document, index);
        }
    }
}
