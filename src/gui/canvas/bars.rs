//! The rows of controls above the pictures.

use egui::{Align, Button, Layout as Flow, RichText, Ui, vec2};

use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::settings::Layout;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, segmented};
use crate::present::numbers::rounded;
use crate::present::parse;
use crate::present::picture::View;
use crate::{AddressMode, Filter, Plane, RayMode};

/// With less room, the toolbar takes two rows.
const ONE_ROW_FROM: f32 = 720.0;

pub(super) fn toolbar(ui: &mut Ui, desk: &mut Desk) {
    let count = desk.settings.offered_layouts(desk.document).len();
    let is_volume = desk.descriptor().kind == crate::TextureKind::ThreeD;
    let has_room = ui.available_width()
        >= ONE_ROW_FROM - 50.0 * (5 - count + usize::from(count == 1)) as f32 - if is_volume { 0.0 } else { 90.0 };
    ui.horizontal(|ui| {
        if desk.document.rival.is_none() && count > 1 {
            ui.allocate_ui(vec2(50.0 * count as f32, 22.0), |ui| layouts(ui, desk));
            ui.add_space(4.0);
        }
        if has_room {
            ui.allocate_ui(vec2(310.0, 22.0), |ui| views(ui, desk));
            ui.add_space(4.0);
        }
        let context = ui.ctx().clone();
        let planes = Plane::ALL
            .iter()
            .map(|&plane| Choice::new(plane, plane.name().to_uppercase(), Command::Cut(plane).tip(&context)));
        if is_volume {
            ui.add_enabled_ui(desk.settings.layout != Layout::Volume, |ui| {
                ui.allocate_ui(vec2(90.0, 22.0), |ui| segmented(ui, "Plane", &mut desk.settings.plane, planes));
            });
        }
        ui.with_layout(Flow::right_to_left(Align::Center), |ui| command_button(ui, desk, "Fit", Command::Fit, false));
    });
    if !has_room {
        views(ui, desk);
    }
    match desk.settings.layout {
        Layout::Oblique => drop(ui.horizontal(|ui| tilt(ui, desk))),
        Layout::Volume | Layout::Four => drop(ui.horizontal(|ui| rays(ui, desk))),
        Layout::Slice | Layout::Mosaic | Layout::Cross | Layout::Graph => {}
    }
    if desk.settings.view_in_force() == View::Samplers {
        second_sampler(ui, desk);
    }
}

pub(super) fn command_button(ui: &mut Ui, desk: &mut Desk, label: &str, command: Command, is_on: bool) {
    if ui.add(Button::new(label).selected(is_on)).on_hover_text(command.tip(ui.ctx())).clicked() {
        desk.actions.push(Action::Run(command));
    }
}

fn layouts(ui: &mut Ui, desk: &mut Desk) {
    let is_cube = desk.descriptor().kind.is_cube();
    let name = |layout| match layout {
        Layout::Volume => "3D".to_owned(),
        Layout::Slice if is_cube => "Face".to_owned(),
        layout => format!("{layout:?}"),
    };
    let choices: Vec<_> = desk
        .settings
        .offered_layouts(desk.document)
        .iter()
        .map(|&layout| Choice::new(layout, name(layout), Command::Arrange(layout).tip(ui.ctx())))
        .collect();
    segmented(ui, "Layout", &mut desk.settings.layout, choices);
}

fn views(ui: &mut Ui, desk: &mut Desk) {
    let (context, is_comparison) = (ui.ctx().clone(), desk.document.rival.is_some());
    let name = |view| match view {
        View::Host if is_comparison => "A".to_owned(),
        View::Texture if is_comparison => "B".to_owned(),
        view => format!("{view:?}"),
    };
    let offered: Vec<View> = desk
        .settings
        .offered_views()
        .iter()
        .copied()
        .filter(|&view| !is_comparison || view != View::Samplers)
        .collect();
    let mut view = desk.settings.view_in_force();
    let choices = offered.iter().map(|&view| Choice::new(view, name(view), Command::Show(view).tip(&context)));
    if segmented(ui, "View", &mut view, choices) {
        desk.settings.show(view);
    }
}

fn tilt(ui: &mut Ui, desk: &mut Desk) {
    let [across, down, _] = desk.settings.plane.axes();
    for (side, axis) in [(1, across), (0, down)] {
        ui.label(RichText::new(format!("About {axis}")).color(colours(ui).axis(axis)));
        let shown = format!("{}°", rounded(desk.settings.tilt[side], 5));
        let degrees = |text: &str| parse::finite_number(text.trim().trim_end_matches('°'));
        let typed = widgets::value_field(ui, &format!("Degrees about {axis}"), shown, 64.0, degrees);
        desk.settings.tilt[side] = typed.unwrap_or(desk.settings.tilt[side]);
    }
    if ui.button("Square").on_hover_text("Turn the plane back to the axes").clicked() {
        desk.settings.tilt = [0.0; 2];
    }
    ui.add(egui::Label::new(RichText::new("Drag to turn, and with Shift to pan").small().weak()).truncate());
}

fn rays(ui: &mut Ui, desk: &mut Desk) {
    let modes = [
        Choice::new(RayMode::Maximum, "Maximum", "The greatest value along each ray"),
        Choice::new(RayMode::Shaded, "Shaded", "Colour and opacity come from the transfer function, on the histogram"),
    ];
    ui.allocate_ui(vec2(140.0, 22.0), |ui| segmented(ui, "Rays", &mut desk.settings.ray_mode, modes));
    ui.checkbox(&mut desk.settings.shows_planes, "Planes").on_hover_text("Draw the three slices through the probe");
    ui.add_space(10.0);
    ui.add_enabled_ui(desk.settings.ray_mode == RayMode::Shaded, |ui| {
        ui.label("Opacity");
        ui.spacing_mut().slider_width = ui.available_width().min(220.0);
        ui.add(egui::Slider::new(&mut desk.settings.opacity, 0.0..=1.0).show_value(false).max_decimals(2))
            .accessible_name("Opacity");
    });
}

fn second_sampler(ui: &mut Ui, desk: &mut Desk) {
    let second = &mut desk.settings.second;
    let had_address = second.address.is_some();
    ui.horizontal(|ui| {
        ui.label(RichText::new("Second").color(colours(ui).second));
        let width = ui.available_width().min(460.0) - 6.0;
        let filters =
            Filter::ALL.iter().map(|&filter| Choice::new(Some(filter), filter, format!("cudaFilterMode{filter:?}")));
        let filters = [Choice::new(None, "same", "The first sampler's filter")].into_iter().chain(filters);
        ui.allocate_ui(vec2(width * 0.37, 22.0), |ui| segmented(ui, "Second filter", &mut second.filter, filters));
        let modes =
            AddressMode::ALL.iter().map(|&mode| Choice::new(Some(mode), mode, format!("cudaAddressMode{mode:?}")));
        let modes = [Choice::new(None, "same", "The first sampler's address modes")].into_iter().chain(modes);
        ui.allocate_ui(vec2(width * 0.63, 22.0), |ui| segmented(ui, "Second address", &mut second.address, modes));
    });
    if second.address.is_some() && !had_address {
        // One difference at a time is what can be read, and the filter was only a starting point.
        second.filter = None;
    }
    if let Some(mode) = second.address.filter(|mode| mode.is_periodic() && !desk.settings.options.texture.normalized) {
        ui.horizontal(|ui| {
            ui.label(
                RichText::new(format!("With texel coordinates, {mode} acts as clamp."))
                    .size(12.0)
                    .color(colours(ui).warning),
            );
            if ui.button("Normalize").on_hover_text("Use normalized coordinates").clicked() {
                let mut options = desk.settings.options;
                options.texture.normalized = true;
                desk.settings.set_options(desk.document, options);
            }
        });
    }
}

/// The readout has the reason, and the button that mends it.
pub(super) fn refusal(ui: &mut Ui, error: &crate::Error) {
    let text = format!(
        "{}. Until that is mended, this is the host alone.",
        super::captions::describe_failure(error).trim_end_matches('.')
    );
    ui.add(egui::Label::new(RichText::new(text).size(12.0).color(colours(ui).warning)).wrap());
}
