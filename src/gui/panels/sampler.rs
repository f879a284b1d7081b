//! The texture's options, and what CUDA makes of them.

use egui::{RichText, Ui};

use super::{NAME_WIDTH, mipmaps};
use crate::gui::app::Desk;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::present::code::channel_kind;
use crate::present::numbers::{computed, list};
use crate::present::parse;
use crate::{
    AddressMode, Api, Axis, DataType, Descriptor, DescriptorOptions, Filter, PerAxis, ReadMode, Setup, Severity,
    TextureKind, TextureStorage,
};

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let (descriptor, mut options) = (desk.descriptor(), desk.settings.options);
    let (setup, packing) = (descriptor.setup, desk.document.specimen().packing());
    let format = descriptor.packing.map_or(setup.format.to_string(), |packing| packing.to_string());
    let read = if setup.sampler.read == ReadMode::NormalizedFloat { ", read as float" } else { "" };
    let summary = format!("{format}{}{read}", if descriptor.srgb { ", sRGB" } else { "" });
    widgets::fold(ui, "Format", &summary, false, |ui| texels(ui, &descriptor, packing, &mut options));
    if descriptor.packing.is_none() {
        channels(ui, setup.channels, &mut options.texture.channels);
    }
    sampler(ui, &descriptor, &mut options);
    mipmaps::fields(ui, &descriptor, &mut options);
    rarely_set(ui, &descriptor, &mut options);
    desk.settings.set_options(desk.document, options);
    verdict(ui, desk);
}

fn texels(ui: &mut Ui, descriptor: &Descriptor, packing: Option<crate::Packing>, all: &mut DescriptorOptions) {
    let (setup, options, is_packed) = (descriptor.setup, &mut all.texture, descriptor.packing.is_some());
    let format = |&format: &DataType| {
        Choice::new(Some(format), format, format_tip(format)).implied(format == setup.format && !is_packed)
    };
    let (floats, integers): (Vec<_>, Vec<_>) = Setup::FORMATS.into_iter().partition(|format| format.is_float());
    row(ui, "Format", NAME_WIDTH, |ui| {
        let auto = match packing {
            Some(packing) => Choice::new(None, packing, "The file's own bytes, which the hardware unpacks"),
            None => Choice::new(None, "auto", "The stored type, or f32 where that would not give physical values"),
        };
        segmented(ui, "Format", &mut options.format, [auto].into_iter().chain(floats.iter().map(format)));
    });
    row(ui, "", NAME_WIDTH, |ui| segmented(ui, "Format", &mut options.format, integers.iter().map(format)));
    row(ui, "Read as", NAME_WIDTH, |ui| {
        let read = |mode, label, tip| Choice::new(Some(mode), label, tip).implied(mode == setup.sampler.read);
        let modes = [
            Choice::new(None, "auto", "The element type, but normalized float to filter 8- and 16-bit integers"),
            read(ReadMode::Element, "Element", "cudaReadModeElementType; in the driver API, CU_TRSF_READ_AS_INTEGER"),
            read(ReadMode::NormalizedFloat, "Float 0..1", "cudaReadModeNormalizedFloat"),
        ];
        segmented(ui, "Read as", &mut options.read, modes);
    });
    // It is ignored for any other texel, but stays in sight while it is set.
    if setup.format == DataType::U8 || descriptor.srgb {
        let mut is_srgb = descriptor.srgb;
        if flag(ui, &mut is_srgb, "sRGB", "Decode each texel from sRGB before it is filtered") {
            all.srgb = Some(is_srgb);
        }
    }
}

fn channels(ui: &mut Ui, in_force: usize, channels: &mut Option<usize>) {
    let count = |count| Choice::new(Some(count), count, "cudaChannelFormatDesc; CUDA has no texel of 3");
    let choices =
        [Choice::new(None, "auto", "The fewest that hold the data").come_to(in_force), count(1), count(2), count(4)];
    row(ui, "Channels", NAME_WIDTH, |ui| segmented(ui, "Channels", channels, choices));
}

/// Returns whether it was changed.
fn flag(ui: &mut Ui, is_set: &mut bool, label: &str, tip: &str) -> bool {
    row(ui, "", NAME_WIDTH, |ui| ui.checkbox(is_set, label).on_hover_text(tip).changed())
}

fn sampler(ui: &mut Ui, descriptor: &Descriptor, all: &mut DescriptorOptions) {
    let (options, is_indexed) = (&mut all.texture, descriptor.storage == TextureStorage::Linear);
    heading(ui, "Sampler");
    if !is_indexed && !descriptor.seamless {
        row(ui, "Coords", NAME_WIDTH, |ui| {
            let texel =
                Choice::new(false, "Texel", "normalizedCoords = 0: from 0 to the size, with centres at i + 0.5");
            segmented(
                ui,
                "Coordinates",
                &mut options.normalized,
                [texel, Choice::new(true, "Normalized", "normalizedCoords = 1: from 0 to 1")],
            );
        });
        if descriptor.kind.is_cube() {
            hint(ui, "A direction needs neither, but wrap and mirror need Normalized.");
        } else if descriptor.is_normalized() && !options.normalized {
            hint(ui, "With mipmaps, they run from 0 to 1 anyway.");
        }
    }
    // tex1Dfetch ignores the filter, but CUDA still checks it against the read mode.
    if !is_indexed || options.read.is_some() {
        row(ui, "Filter", NAME_WIDTH, |ui| {
            let filters = [
                Choice::new(Filter::Point, "Point", "cudaFilterModePoint"),
                Choice::new(Filter::Linear, "Linear", "cudaFilterModeLinear"),
            ];
            segmented(ui, "Filter", &mut options.filter, filters);
        });
    }
    if descriptor.kind.is_cube() || all.seamless {
        flag(ui, &mut all.seamless, "Seamless", "seamlessCubemap: taps beyond an edge come from the next face");
    }
    if is_indexed || descriptor.seamless {
        return;
    }
    address(ui, descriptor.kind, &mut options.address);
    if !options.address.to_array().contains(&AddressMode::Border) && options.border == [0.0; 4] {
        return;
    }
    row(ui, "Border", NAME_WIDTH, |ui| {
        let is_uniform = options.border.iter().all(|colour| colour.to_bits() == options.border[0].to_bits());
        let shown = list(&options.border[..if is_uniform { 1 } else { 4 }], computed);
        options.border = widgets::value_field(ui, "Border colour", shown, ui.available_width(), parse::border)
            .unwrap_or(options.border);
    });
}

fn rarely_set(ui: &mut Ui, descriptor: &Descriptor, options: &mut DescriptorOptions) {
    let is_set = options.api != Api::default() || options.gather_flag || options.anisotropy != 0;
    widgets::fold(ui, "More fields", &format!("{} API", options.api), is_set, |ui| {
        let apis = [
            Choice::new(Api::Runtime, "Runtime", "The rules of cudaCreateTextureObject"),
            Choice::new(Api::Driver, "Driver", "The rules of cuTexObjectCreate, which also blends integers"),
        ];
        row(ui, "API", NAME_WIDTH, |ui| segmented(ui, "API", &mut options.api, apis));
        if descriptor.storage == TextureStorage::Mipmapped || options.anisotropy != 0 {
            row(ui, "Aniso.", NAME_WIDTH, |ui| {
                let typed = widgets::value_field(ui, "Anisotropy", options.anisotropy.to_string(), 48.0, parse::number);
                options.anisotropy = typed.unwrap_or(options.anisotropy);
                hint(ui, "above 1 needs a GPU").on_hover_text("maxAnisotropy");
            });
        }
        if (descriptor.kind == TextureKind::TwoD && descriptor.storage.only_kind().is_none()) || options.gather_flag {
            flag(ui, &mut options.gather_flag, "Gather flag", "cudaArrayTextureGather");
        }
    });
}

fn format_tip(format: DataType) -> String {
    format!("cudaChannelFormatKind{}, {} bits", channel_kind(format), 8 * format.bytes())
}

fn address(ui: &mut Ui, kind: TextureKind, address: &mut PerAxis<AddressMode>) {
    // tex1D has a y, which is 0, and its mode is in force.
    let axes = match kind {
        TextureKind::ThreeD => &Axis::ALL[..],
        TextureKind::OneDLayered => &[],
        _ => &Axis::ALL[..2],
    };
    let modes =
        || AddressMode::ALL.iter().map(|&mode| Choice::new(Some(mode), mode, format!("cudaAddressMode{mode:?}")));
    let mut common = Some(address.x).filter(|&mode| axes.iter().all(|&axis| address[axis] == mode));
    if row(ui, "Address", NAME_WIDTH, |ui| segmented(ui, "Address", &mut common, modes())) {
        *address = common.map_or(*address, PerAxis::splat);
    }
    if axes.is_empty() {
        return;
    }
    let summary = if common.is_some() { "the same".into() } else { list(axes, |axis| address[axis].to_string()) };
    widgets::fold(ui, "Each axis", &summary, common.is_none(), |ui| {
        for &axis in axes {
            let mut mode = Some(address[axis]);
            let name = RichText::new(format!("     {axis}")).color(colours(ui).axis(axis));
            row(ui, name, NAME_WIDTH, |ui| segmented(ui, &format!("Address {axis}"), &mut mode, modes()));
            address[axis] = mode.unwrap_or_default();
        }
    });
}

/// Explains, beside the controls, a combination that CUDA refuses or silently changes.
fn verdict(ui: &mut Ui, desk: &Desk) {
    for finding in super::findings::of_texture(desk) {
        let is_said_above =
            finding.id == crate::inspect::findings::SIZE_ABOVE_LIMIT && desk.scene().bricked().is_some();
        if finding.severity == Severity::Mistake && !is_said_above {
            widgets::warning(ui, &finding.message);
        }
    }
}
