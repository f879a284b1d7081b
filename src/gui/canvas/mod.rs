//! The middle of the window: the large view, the slice's position, and the strip of small views.

mod camera;
mod overlay;
mod plane_view;
mod profile;
mod render;

use std::sync::Arc;

use egui::{Align, Layout, Panel, Rect, RichText, Ui, UiBuilder, vec2};
use plane_view::{Arrangement, Motion, PlaneView};
use profile::Profile;

use super::app::{Action, Desk};
use super::commands::Command;
use super::document::Document;
use super::settings::Settings;
use super::theme::{colours, panel_frame};
use super::widgets::{self, Choice, segmented};
use crate::present::numbers::rounded;
use crate::present::parse;
use crate::present::picture::{Pane, View};
use crate::{Coordinate, Plane, Probe};

#[derive(Default)]
pub(super) struct Canvas {
    main: PlaneView,
    others: [PlaneView; 2],
    profile: Profile,
    /// The coordinate under the pointer.
    pub hover: Option<Coordinate>,
}

impl Canvas {
    pub fn fit(&mut self) {
        self.others.iter_mut().chain([&mut self.main]).for_each(PlaneView::fit);
    }

    pub fn reveal_probe(&mut self) {
        self.main.motions.push(Motion::Reveal);
    }

    /// Carries out the commands that are about the view and the probe, and ignores the rest.
    pub fn steer(&mut self, command: Command, document: &Document, settings: &mut Settings) {
        match command {
            Command::Unpin => settings.is_pinned = false,
            Command::Step(side, amount) => {
                let (size, axis) = (document.header().size, settings.plane.axes()[side]);
                settings.move_to(size, axis, settings.position(size)[axis] + f64::from(amount) / 256.0);
                if side < 2 {
                    settings.is_pinned = true;
                    self.reveal_probe();
                }
            }
            Command::Show(view) => settings.view = view,
            Command::Cut(plane) => settings.plane = plane,
            Command::Fit => self.fit(),
            Command::Zoom(is_closer) => self.main.motions.push(Motion::Zoom(if is_closer { 2.0 } else { 0.5 })),
            Command::ToggleProportions => settings.true_proportions ^= true,
            _ => {}
        }
    }

    /// Points for each texel in the large view.
    pub fn scale(&self) -> f64 {
        self.main.scale
    }

    pub fn pictures(&self) -> Option<Vec<Arc<image::RgbaImage>>> {
        self.main.pictures()
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, probe: Option<&Probe>) {
        Panel::top("toolbar").frame(panel_frame(ui, 8, 6)).show(ui, |ui| toolbar(ui, desk));
        let strip = Panel::bottom("strip")
            .resizable(false)
            .exact_size((ui.available_height() * 0.25).min(260.0))
            .frame(egui::Frame::NONE);
        let strip = strip.show(ui, |ui| ui.allocate_space(ui.available_size()).1).inner;
        Panel::bottom("depth").frame(panel_frame(ui, 10, 5)).show(ui, |ui| depth(ui, desk));

        // Holding Space swaps the host and the texture in place, which shows small differences best.
        let is_flipped =
            ui.input(|input| input.key_down(egui::Key::Space)) && ui.memory(|memory| memory.focused().is_none());
        let flip = |&pane: &Pane| match pane {
            Pane::Host if is_flipped => Pane::Texture,
            Pane::Texture if is_flipped => Pane::Host,
            pane => pane,
        };
        let (panes, plane): (Vec<Pane>, _) =
            (desk.settings.view.panes().iter().map(flip).collect(), desk.settings.plane);
        let place = ui.available_rect_before_wrap();
        let place = Rect::from_min_max(place.min, place.max - vec2(8.0, 8.0));
        let mut hover = self.main.show(ui, desk, Arrangement { place, plane, panes: &panes, is_main: true }, probe);

        let is_refused = desk.document.layout().and(desk.settings.texture.resolve(desk.document.header())).is_err();
        let small_panes = if is_refused { &[Pane::Host] } else { &panes[panes.len() - 1..] };
        let third = |i: usize| {
            Rect::from_min_size(
                strip.min + vec2(i as f32 * strip.width() / 3.0, 0.0),
                vec2(strip.width() / 3.0, strip.height()),
            )
        };
        for (i, (view, &other)) in
            self.others.iter_mut().zip(Plane::ALL.iter().filter(|&&other| other != plane)).enumerate()
        {
            let arrangement =
                Arrangement { place: third(i).shrink(4.0), plane: other, panes: small_panes, is_main: false };
            hover = hover.or(view.show(ui, desk, arrangement, None));
            let mut corner = ui.new_child(UiBuilder::new().max_rect(third(i).shrink(8.0)));
            let button = corner.small_button(other.name().to_uppercase()).accessible_name(format!("Enlarge {other}"));
            if button.on_hover_text(Command::Cut(other).tip(ui.ctx())).clicked() {
                desk.actions.push(Action::Run(Command::Cut(other)));
            }
        }
        if desk.document.rival.is_none() {
            self.profile.show(ui, desk, third(2));
        }
        // The readout was drawn before the pointer's place was known.
        if std::mem::replace(&mut self.hover, hover).map(|at| at.to_array().map(f32::to_bits))
            != hover.map(|at| at.to_array().map(f32::to_bits))
        {
            ui.ctx().request_repaint();
        }
    }
}

fn toolbar(ui: &mut Ui, desk: &mut Desk) {
    let (context, is_comparison) = (ui.ctx().clone(), desk.document.rival.is_some());
    let view_name = |view| match view {
        View::Host if is_comparison => "A".to_owned(),
        View::Texture if is_comparison => "B".to_owned(),
        view => format!("{view:?}"),
    };
    ui.horizontal(|ui| {
        let spare = (ui.available_width() - 380.0).clamp(0.0, 110.0);
        let views = View::ALL.iter().map(|&view| Choice::new(view, view_name(view), Command::Show(view).tip(&context)));
        ui.allocate_ui(vec2(215.0 + spare * 0.7, 22.0), |ui| segmented(ui, "View", &mut desk.settings.view, views));
        ui.add_space(6.0);
        let planes = Plane::ALL
            .iter()
            .map(|&plane| Choice::new(plane, plane.name().to_uppercase(), Command::Cut(plane).tip(&context)));
        ui.allocate_ui(vec2(90.0 + spare * 0.3, 22.0), |ui| segmented(ui, "Plane", &mut desk.settings.plane, planes));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Fit").on_hover_text(Command::Fit.tip(&context)).clicked() {
                desk.actions.push(Action::Run(Command::Fit));
            }
            if desk.document.header().geometry.is_known() && ui.available_width() > 120.0 {
                let button = egui::Button::new("True proportions").selected(desk.settings.true_proportions);
                desk.settings.true_proportions ^=
                    ui.add(button).on_hover_text(Command::ToggleProportions.tip(&context)).clicked();
            }
        });
    });
}

/// The slice's position. The slider stops at texel centres unless Shift is held, and reaches beyond both ends.
fn depth(ui: &mut Ui, desk: &mut Desk) {
    let (axis, size) = (desk.settings.plane.axes()[2], desk.size());
    let (length, before) = (size[axis] as f64, desk.settings.position(size)[axis] - 0.5);
    let beyond = (length / 8.0).ceil().max(2.0);
    let mut index = before;
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("{axis} index")).color(colours(ui).axis(axis)));
        index = widgets::value_field(ui, "Slice index", rounded(index, 7), 76.0, parse::number::<f64>)
            .filter(|typed| typed.is_finite())
            .unwrap_or(index);
        ui.spacing_mut().slider_width = ui.available_width();
        let mut dragged = index.clamp(-beyond, length - 1.0 + beyond);
        let slider =
            ui.add(egui::Slider::new(&mut dragged, -beyond..=length - 1.0 + beyond).show_value(false).smart_aim(false));
        // Marks where the volume begins and ends.
        let rail = slider.rect.shrink2(vec2(slider.rect.height() / 2.5, 0.0));
        for end in [-0.5, length - 0.5] {
            let x = rail.left() + rail.width() * ((end + beyond) / (length - 1.0 + 2.0 * beyond)) as f32;
            ui.painter().vline(
                x,
                rail.center().y - 6.0..=rail.center().y + 6.0,
                egui::Stroke::new(1.0, colours(ui).faint),
            );
        }
        if slider.accessible_name("Slice").on_hover_text("Hold Shift to go between texels").changed() {
            let is_fine = ui.input(|input| input.modifiers.shift || !input.pointer.any_down());
            index = if is_fine { (dragged * 256.0).round() / 256.0 } else { dragged.round() };
        }
    });
    if index != before {
        desk.settings.move_to(size, axis, index + 0.5);
    }
}
