//! The texture's options, and what CUDA makes of them.

use egui::{RichText, Ui};

use super::NAME_WIDTH;
use crate::gui::app::Desk;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, heading, row, segmented};
use crate::present::code::channel_kind;
use crate::present::numbers::{computed, list};
use crate::present::parse;
use crate::{AddressMode, Axis, DataType, Filter, Finding, PerAxis, ReadMode, Setup, Severity};

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let (header, size) = (desk.document.header(), desk.size());
    let setup = desk.settings.texture.with_defaults(header);
    let options = &mut desk.settings.texture;

    heading(ui, "Texels");
    let format =
        |&format: &DataType| Choice::new(Some(format), format, format_tip(format)).implied(format == setup.format);
    let (floats, integers): (Vec<_>, Vec<_>) = Setup::FORMATS.into_iter().partition(|format| format.is_float());
    row(ui, "Format", NAME_WIDTH, |ui| {
        let auto = Choice::new(None, "auto", "The stored type, or f32 where that would not give physical values");
        segmented(ui, "Format", &mut options.format, [auto].into_iter().chain(floats.iter().map(format)));
    });
    row(ui, "", NAME_WIDTH, |ui| segmented(ui, "Format", &mut options.format, integers.iter().map(format)));
    row(ui, "Channels", NAME_WIDTH, |ui| {
        let count = |count| {
            Choice::new(Some(count), count, "cudaChannelFormatDesc; CUDA has no texel of 3")
                .implied(count == setup.channels)
        };
        segmented(
            ui,
            "Channels",
            &mut options.channels,
            [Choice::new(None, "auto", "The fewest that hold the data"), count(1), count(2), count(4)],
        );
    });

    heading(ui, "Sampler");
    let mut normalized = options.normalized;
    row(ui, "Coords", NAME_WIDTH, |ui| {
        let texel = Choice::new(false, "Texel", "normalizedCoords = 0: from 0 to the size, with centres at i + 0.5");
        segmented(
            ui,
            "Coordinates",
            &mut normalized,
            [texel, Choice::new(true, "Normalized", "normalizedCoords = 1: from 0 to 1")],
        );
    });
    row(ui, "Filter", NAME_WIDTH, |ui| {
        let filters = [
            Choice::new(Filter::Point, "Point", "cudaFilterModePoint"),
            Choice::new(Filter::Linear, "Linear", "cudaFilterModeLinear"),
        ];
        segmented(ui, "Filter", &mut options.filter, filters);
    });
    row(ui, "Read as", NAME_WIDTH, |ui| {
        let read = |mode, label, tip| Choice::new(Some(mode), label, tip).implied(mode == setup.sampler.read);
        let modes = [
            Choice::new(None, "auto", "The element type, but normalized float to filter 8- and 16-bit integers"),
            read(ReadMode::Element, "Element", "cudaReadModeElementType; in the driver API, CU_TRSF_READ_AS_INTEGER"),
            read(ReadMode::NormalizedFloat, "Float 0..1", "cudaReadModeNormalizedFloat"),
        ];
        segmented(ui, "Read as", &mut options.read, modes);
    });
    address(ui, &mut options.address);
    row(ui, "Border", NAME_WIDTH, |ui| {
        let is_uniform = options.border.iter().all(|colour| colour.to_bits() == options.border[0].to_bits());
        let shown = list(&options.border[..if is_uniform { 1 } else { 4 }], computed);
        options.border = widgets::value_field(ui, "Border colour", shown, ui.available_width(), parse::border)
            .unwrap_or(options.border);
    });
    if normalized != options.normalized {
        desk.settings.set_normalized(size, normalized);
    }
    verdict(ui, desk);
}

fn format_tip(format: DataType) -> String {
    format!("cudaChannelFormatKind{}, {} bits", channel_kind(format), 8 * format.bytes())
}

fn address(ui: &mut Ui, address: &mut PerAxis<AddressMode>) {
    let modes =
        || AddressMode::ALL.iter().map(|&mode| Choice::new(Some(mode), mode, format!("cudaAddressMode{mode:?}")));
    ui.add_space(3.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let mut common = Some(address.x).filter(|&mode| *address == PerAxis::splat(mode));
        if row(ui, "Address", NAME_WIDTH, |ui| segmented(ui, "Address", &mut common, modes())) {
            *address = common.map_or(*address, PerAxis::splat);
        }
        ui.add_space(2.0);
        // The rows for single axes are quieter than the one for all.
        ui.visuals_mut().selection.bg_fill = colours(ui).control.lerp_to_gamma(colours(ui).accent, 0.3);
        ui.visuals_mut().selection.stroke.color = colours(ui).strong;
        for axis in Axis::ALL {
            let mut mode = Some(address[axis]);
            let name = RichText::new(format!("   {axis}")).color(colours(ui).axis(axis));
            row(ui, name, NAME_WIDTH, |ui| segmented(ui, &format!("Address {axis}"), &mut mode, modes()));
            address[axis] = mode.unwrap_or_default();
        }
    });
    ui.add_space(3.0);
}

/// Explains, beside the controls, a combination that CUDA refuses or silently changes.
fn verdict(ui: &mut Ui, desk: &Desk) {
    for finding in Finding::of_settings(desk.document.header(), &Default::default(), &desk.settings.texture) {
        if finding.severity == Severity::Mistake {
            widgets::warning(ui, &finding.message);
        }
    }
}
