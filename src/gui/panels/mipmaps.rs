//! Where the levels come from, and the fields of the descriptor that choose among them.

use std::path::PathBuf;

use egui::{Button, Ui};

use super::NAME_WIDTH;
use crate::gui::app::Desk;
use crate::gui::document::DocumentOrigin;
use crate::gui::levels::Levels;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::present::numbers::single;
use crate::present::parse;
use crate::{Descriptor, DescriptorOptions, Filter, TextureStorage};

pub(super) fn levels(ui: &mut Ui, desk: &Desk, options: &mut DescriptorOptions, origin: &mut DocumentOrigin) {
    if desk.descriptor().storage.only_kind().is_some() {
        return;
    }
    let own = match desk.document.held.as_ref().map_or(1, |held| held.stored.levels().len()) {
        1 => Choice::new(Levels::Own, "one", "Level 0 alone"),
        count => Choice::new(Levels::Own, format!("its {count}"), "The levels that the file holds"),
    };
    let choices = [
        own,
        Choice::new(Levels::Made(options.kind), "made", "The whole chain, by a box filter"),
        Choice::new(
            Levels::Files(origin.levels.files().to_vec()),
            "from files",
            "One file for each level after the first",
        ),
    ];
    if row(ui, "Levels", NAME_WIDTH, |ui| segmented(ui, "Levels", &mut origin.levels, choices)) {
        options.storage = None;
    }
    if let Levels::Files(files) = &mut origin.levels {
        self::files(ui, &desk.descriptor(), files);
    }
}

fn files(ui: &mut Ui, descriptor: &Descriptor, files: &mut Vec<PathBuf>) {
    let mut kept = files.len();
    for (index, file) in files.iter().enumerate() {
        row(ui, format!("   {}", index + 1), NAME_WIDTH, |ui| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let button = ui.add_sized([ui.available_width(), 22.0], Button::new(name).right_text("×").truncate());
            if button
                .accessible_name(format!("Remove level {}", index + 1))
                .on_hover_text("Remove it, and the levels after it")
                .clicked()
            {
                kept = index;
            }
        });
    }
    files.truncate(kept);
    let (next, id) = (files.len() + 1, egui::Id::unique("next level"));
    if next < descriptor.kind.full_chain(descriptor.size) {
        let mut path: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let example = format!("path, {}", descriptor.level_size(next));
        let field = row(ui, format!("   {next}"), NAME_WIDTH, |ui| {
            widgets::text_field(ui, "Next level's file", &mut path, &example, ui.available_width())
        });
        if widgets::was_entered(ui, &field) && !path.trim().is_empty() {
            files.push(std::mem::take(&mut path).trim().into());
        }
        ui.data_mut(|data| data.insert_temp(id, path));
    }
}

/// Other storage ignores them.
pub(super) fn fields(ui: &mut Ui, descriptor: &Descriptor, options: &mut DescriptorOptions) {
    if descriptor.storage != TextureStorage::Mipmapped {
        return;
    }
    heading(ui, "Mipmaps");
    let filter = |filter: Filter| {
        Choice::new(filter, format!("{filter:?}"), format!("mipmapFilterMode = cudaFilterMode{filter:?}"))
    };
    let mut chosen = descriptor.mip_filter;
    if row(ui, "Filter", NAME_WIDTH, |ui| {
        segmented(ui, "Mipmap filter", &mut chosen, [Filter::Point, Filter::Linear].map(filter))
    }) {
        options.mip_filter = Some(chosen);
    }
    row(ui, "Bias", NAME_WIDTH, |ui| {
        let typed = widgets::value_field(ui, "LOD bias", single(options.lod_bias), 68.0, parse::number);
        options.lod_bias = typed.unwrap_or(options.lod_bias);
        hint(ui, "mipmapLevelBias");
    });
    row(ui, "Clamps", NAME_WIDTH, |ui| {
        for (end, name) in ["Least LOD", "Greatest LOD"].into_iter().enumerate() {
            let mut range = descriptor.lod_range;
            if let Some(typed) = widgets::value_field(ui, name, single(range[end]), 48.0, parse::number) {
                range[end] = typed;
                options.lod_range = Some(range);
            }
        }
        let all = ui.add_sized([ui.available_width(), 22.0], Button::new("all").selected(options.lod_range.is_none()));
        if all
            .accessible_name("Clamps: all")
            .on_hover_text("minMipmapLevelClamp and maxMipmapLevelClamp. A zeroed descriptor has 0 and 0")
            .clicked()
        {
            options.lod_range = None;
        }
    });
}
