//! The words on and above a pane.

use egui::{Align2, Color32, FontId, Painter, Rect, Ui, vec2};

use super::navigator::Vantage;
use super::render::StandIn;
use crate::error::Error;
use crate::gui::app::Desk;
use crate::gui::settings::Layout;
use crate::gui::theme::{bold, colours};
use crate::inspect::finer_level;
use crate::present::picture::Pane;
use crate::present::text::sentence;
use crate::{Axis, Descriptor, Lookup};

/// A pane's name, what it shows, and its colour.
pub(super) fn words(ui: &Ui, desk: &Desk, panes: &[Pane], pane: usize) -> (&'static str, String, Color32) {
    let (colours, descriptor, lookup) = (colours(ui), desk.descriptor(), desk.request().lookup);
    let is_comparison = desk.document.rival.is_some();
    match panes[pane] {
        Pane::Host if is_comparison => ("A", "the first volume".into(), colours.host),
        Pane::Texture if is_comparison => ("B", "the second volume".into(), colours.texture),
        Pane::Difference if is_comparison => ("DIFFERENCE", "A - B".into(), colours.strong),
        Pane::Host if descriptor.levels > 1 => {
            let level = finer_level(&descriptor, lookup);
            ("HOST", format!("level {level}, {}", level_size(&descriptor, level)), colours.host)
        }
        Pane::Host => ("HOST", "stored texels, by index".into(), colours.host),
        Pane::Texture if panes.contains(&Pane::Second) => ("FIRST", describe_sampler(&descriptor), colours.texture),
        Pane::Texture if matches!(lookup, Lookup::Gather(_)) => {
            ("TEXTURE", "the texels of tex2Dgather as channels".into(), colours.texture)
        }
        Pane::Texture if descriptor.srgb_channels() > 0 => {
            ("TEXTURE", format!("{}, decoded from sRGB", descriptor.call(lookup)), colours.texture)
        }
        Pane::Texture => ("TEXTURE", format!("one {} for each pixel", descriptor.call(lookup)), colours.texture),
        Pane::Second => {
            ("SECOND", describe_sampler(&desk.scene().under(desk.settings.second).descriptor()), colours.second)
        }
        Pane::Difference => ("DIFFERENCE", "texture less host".into(), colours.strong),
    }
}

/// Without the axes that the kind lacks.
pub(super) fn level_size(descriptor: &Descriptor, level: usize) -> String {
    let count = if descriptor.kind.is_cube() { 2 } else { descriptor.kind.coordinates() };
    descriptor.level_size(level).to_array().map(|length| length.to_string())[..count].join(" x ") + " texels"
}

pub(super) fn title(ui: &Ui, desk: &Desk, vantage: &Vantage, pane: usize) {
    let (colours, painter, place) = (colours(ui), ui.painter(), vantage.projections[pane].place);
    let (name, mut detail, colour) = words(ui, desk, vantage.arrangement.panes, pane);
    if vantage.arrangement.layout == Layout::Volume {
        detail = detail.replace("one ", "one ray of ");
    }
    let rise = if vantage.arrangement.layout == Layout::Slice { 26.0 } else { 16.0 };
    let named = painter.text(place.left_top() - vec2(0.0, rise), Align2::LEFT_CENTER, name, bold(11.0), colour);
    let detail = painter.layout_no_wrap(detail, FontId::proportional(11.5), colours.faint);
    if named.width() + 8.0 + detail.size().x < place.width() {
        painter.galley(named.right_center() + vec2(8.0, -detail.size().y / 2.0), detail, colours.faint);
    }
}

/// The modes that are really in force.
fn describe_sampler(descriptor: &Descriptor) -> String {
    let (sampler, count) =
        (descriptor.setup.sampler, if descriptor.kind == crate::TextureKind::ThreeD { 3 } else { 2 });
    let modes = Axis::ALL.map(|axis| sampler.effective_address(axis).name());
    let is_uniform = modes[..count].iter().all(|mode| *mode == modes[0]);
    format!("{}, {}", sampler.filter, modes[..if is_uniform { 1 } else { count }].join(" "))
}

/// A refusal has its reason and its remedy in the readout.
pub(super) fn describe_failure(error: &Error) -> String {
    match error {
        Error::Refused { name, .. } => format!("No texture: {name}"),
        error => crate::gui::wording::worded(&sentence(&error.to_string())),
    }
}

pub(super) fn explain_in_place(ui: &Ui, place: Rect, text: String) {
    let text =
        ui.painter().layout(text, FontId::proportional(13.0), colours(ui).warning, (place.width() - 48.0).min(360.0));
    let around = Align2::CENTER_BOTTOM.align_size_within_rect(text.size(), place.shrink2(vec2(0.0, 38.0)));
    ui.painter().rect_filled(around.expand(10.0), 6, colours(ui).panel);
    ui.painter().galley(around.min, text, Color32::PLACEHOLDER);
}

/// Says, in a picture's bottom right corner, that it is not of the volume's own texels.
pub(super) fn stand_in(ui: &Ui, place: Rect, stand_in: StandIn) {
    let (short, rest) = match stand_in {
        StandIn::Level(level, size) => {
            (format!("pyramid level {level}"), format!(", {size}; zoom in for exact values"))
        }
        StandIn::Preview => ("reading…".into(), " meanwhile, a coarse preview".into()),
        StandIn::Coarse(size, 1.0) => ("coarse".into(), format!(": {size} samples")),
        StandIn::Coarse(size, read) => {
            (format!("coarse, partial: {}%", (100.0 * read).floor()), format!(" of {size} samples"))
        }
    };
    let (full, painter) = (format!("{short}{rest}"), ui.painter_at(place));
    let layout = |text| painter.layout_no_wrap(text, FontId::proportional(11.0), colours(ui).warning);
    let text =
        Some(layout(full.clone())).filter(|text| text.size().x + 60.0 < place.width()).unwrap_or_else(|| layout(short));
    let around = Align2::RIGHT_BOTTOM.align_size_within_rect(text.size(), place.shrink(8.0));
    painter.rect_filled(around.expand2(vec2(5.0, 2.0)), 4, colours(ui).panel);
    painter.galley(around.min, text, Color32::PLACEHOLDER);
    let id = ui.scope_id().with(("stand-in", place.left() as i32, place.top() as i32));
    ui.interact(around, id, egui::Sense::hover())
        .widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, &full));
}

pub(super) fn footnote(painter: &Painter, place: Rect, text: &str, colour: Color32) {
    painter.text(place.right_bottom() - vec2(8.0, 6.0), Align2::RIGHT_BOTTOM, text, FontId::proportional(11.0), colour);
}
