//! The middle of the window: the views, and the bars and the strip around them.

mod bars;
mod camera;
mod captions;
mod capture;
mod fetch_marks;
mod fetch_table;
mod graph;
mod legend;
mod navigator;
mod numbers;
mod overlay;
mod plane_view;
mod profile;
mod refinement;
mod render;
mod render_bricks;
mod slicing;
mod source;
mod thumbnails;
mod volume_view;
mod wireframe;

use egui::{Panel, Rect, Ui, UiBuilder, vec2};
use fetch_marks::Mark;
use fetch_table::FetchTable;
use graph::Graph;
pub(super) use navigator::Cameras;
use navigator::{Arrangement, Motion, Navigator, Role};
use numbers::Numbers;
use plane_view::PlaneView;
use profile::Profile;
pub(super) use render::Picture;
#[cfg(test)]
pub(super) use render::StandIn;
use thumbnails::{Series, Thumbnails};
use volume_view::VolumeView;

use super::app::Desk;
use super::commands::Command;
use super::document::Document;
use super::identity::RequestKey;
use super::settings::{Layout, Settings};
use super::sizes::Divider;
use super::theme::{colours, panel_frame};
use crate::inspect::Sheet;
use crate::present::picture::{Pane, View};
use crate::{Axis, Cut, Lookup, Plane, Probe, RayMode, Request, TextureKind};

#[derive(Default)]
pub(super) struct Canvas {
    navigator: Navigator,
    main: PlaneView,
    /// The small ones, or the other two of four.
    others: [PlaneView; 2],
    volume: VolumeView,
    graph: Graph,
    /// Those of the layers, and those of the levels.
    thumbnails: [Thumbnails; 2],
    profile: Profile,
    numbers: Numbers,
    fetches: FetchTable,
    /// A capture's sampled fetches, in this frame.
    marks: Vec<Mark>,
    /// The leading view as it was last drawn, with its points for each texel.
    leading: Option<(Sheet, f64)>,

    /// The fetch under the pointer.
    pub hover: Option<Request>,
}

impl Canvas {
    pub fn fit(&mut self) {
        self.navigator.cameras.clear();
    }

    pub fn cameras(&mut self) -> &mut Cameras {
        &mut self.navigator.cameras
    }

    pub fn chosen_fetch(&self) -> usize {
        self.fetches.last
    }

    pub fn choose_fetch(&mut self, number: usize) {
        self.fetches.last = number;
    }

    pub fn reveal_probe(&mut self) {
        self.navigator.motions.push(Motion::Reveal);
    }

    /// Carries out the commands that are about the view and the probe, and ignores the rest.
    pub fn steer(&mut self, command: Command, document: &Document, settings: &mut Settings) {
        let descriptor = settings.descriptor(document);
        match command {
            // A comparison has no texture, and so no second sampler, rays or fetched numbers.
            Command::Arrange(_) | Command::Show(View::Samplers) | Command::ToggleNumbers
                if document.rival.is_some() => {}
            Command::Arrange(layout) if !settings.offered_layouts(document).contains(&layout) => {}
            Command::Cut(_) if descriptor.kind != TextureKind::ThreeD => {}
            Command::StepLod(amount) if descriptor.levels > 1 => {
                let lod = slicing::lod(&descriptor, &settings.request(document)) + amount as f32 / 256.0;
                settings.lookup = Lookup::Lod(lod.min((descriptor.levels - 1) as f32).max(0.0));
            }
            Command::Step(1, _) if descriptor.kind.coordinates() == 1 => {}
            Command::Unpin => settings.is_pinned = false,
            Command::Step(side, amount) => self.step(settings, document, side, f64::from(amount) / 256.0),
            Command::Show(view) => settings.show(view),
            Command::Cut(plane) => {
                settings.plane = plane;
                settings.layout = if settings.layout == Layout::Volume { Layout::Slice } else { settings.layout };
            }
            Command::Arrange(layout) => settings.layout = layout,
            Command::Turn(side, degrees) => {
                let layout = if settings.layout == Layout::Oblique { Layout::Oblique } else { Layout::Volume };
                if matches!(settings.layout, Layout::Oblique | Layout::Volume | Layout::Four) {
                    settings.turn(layout, [0, 1].map(|own| if own == side { f64::from(degrees) } else { 0.0 }));
                }
            }
            Command::Fit => self.fit(),
            Command::Reveal => self.reveal_probe(),
            Command::ToggleRays => {
                settings.ray_mode =
                    if settings.ray_mode == RayMode::Shaded { RayMode::Maximum } else { RayMode::Shaded };
            }
            Command::Zoom(is_closer) => self.navigator.motions.push(Motion::Zoom(if is_closer { 2.0 } else { 0.5 })),
            Command::ZoomProfile(is_closer) => self.profile.zoom(if is_closer { 0.25 } else { 4.0 }),

            Command::ToggleMaximised => settings.is_maximised ^= true,
            Command::ToggleNumbers => {
                (settings.shows_numbers, settings.is_maximised) =
                    (!settings.shows_numbers || settings.is_maximised, false);
            }
            Command::ToggleHex => settings.is_hex ^= true,
            Command::KeepProbe => settings
                .keep(document, &self.hover.filter(|_| !settings.is_pinned).unwrap_or(settings.request(document))),
            Command::NextKept => {
                settings.visit_next_kept(document);
                self.reveal_probe();
            }
            _ => {}
        }
    }

    /// Moves the probe across, down or through the picture, by texels.
    fn step(&mut self, settings: &mut Settings, document: &Document, side: usize, amount: f64) {
        let (size, is_oblique) = (document.header().size, settings.layout == Layout::Oblique);
        let sheet = self
            .leading
            .filter(|_| is_oblique)
            .map_or(Sheet::new(size, settings.plane, Cut::Straight), |(sheet, _)| sheet);
        let is_flipped = side == 1
            && matches!(settings.layout, Layout::Slice | Layout::Four)
            && settings.is_flipped(document, settings.plane);
        let amount = if is_flipped { -amount } else { amount };
        let (direction, position) = (sheet.directions().col(side).normalize(), settings.position(document));
        for axis in Axis::ALL.into_iter().filter(|&axis| direction[axis as usize] != 0.0) {
            settings.move_to(document, axis, position[axis] + amount * direction[axis as usize]);
        }
        if side < 2 {
            settings.is_pinned = true;
            self.reveal_probe();
        }
    }

    /// Points for each texel in the leading view.
    pub fn scale(&self) -> f64 {
        self.leading.map_or(0.0, |(_, scale)| scale)
    }

    /// Those of the leading view.
    pub fn pictures(&self, settings: &Settings) -> Vec<Picture> {
        match settings.layout {
            Layout::Volume => self.volume.pictures(settings.view_in_force().panes().len()),
            Layout::Graph => self.graph.pictures(),
            _ => self.main.pictures(),
        }
    }

    #[cfg(test)]
    pub fn profile(&self) -> Vec<[f64; 3]> {
        self.profile.curves()
    }

    #[cfg(test)]
    pub fn graph(&self) -> Vec<[f64; 3]> {
        self.graph.curves()
    }

    pub fn numbers_as_text(&self) -> Option<String> {
        self.numbers.text()
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, probe: Option<&Probe>) {
        if !self.show_capture(ui, desk) {
            return;
        }
        let visit = desk.document.visit.as_ref().filter(|visit| !visit.fetches.is_empty());
        Panel::top("toolbar").frame(panel_frame(ui, 8, 6)).show(ui, |ui| bars::toolbar(ui, desk));
        let (layout, shows_numbers) = (desk.settings.layout, desk.settings.shows_numbers);
        let (is_volume, series) = (desk.descriptor().kind == TextureKind::ThreeD, Series::of(&desk.descriptor()));
        let reserve = |ui: &mut Ui, name: &'static str, height: f32| {
            let panel = Panel::bottom(name).resizable(false).exact_size(height).frame(egui::Frame::NONE);
            panel.show(ui, |ui| ui.allocate_space(ui.available_size()).1).inner
        };
        let (room, chosen) = (ui.available_height(), Divider::Strip.size(ui.ctx()));
        let limits = 90.0..=(room - 260.0).max(90.0);
        let quarter = chosen.map_or((room * 0.25).min(260.0), |size| size.clamp(*limits.start(), *limits.end()));
        let height = match layout {
            _ if desk.settings.is_maximised => 0.0,
            _ if shows_numbers => quarter.max(150.0),
            _ if visit.is_some() => quarter.max(110.0),
            Layout::Four => 0.0,
            _ if is_volume => quarter,
            Layout::Graph => series.len() as f32 * thumbnails::HEIGHT,
            _ => (series.len() as f32 * thumbnails::HEIGHT).max(if chosen.is_some() {
                quarter
            } else {
                (quarter * 0.6).max(110.0)
            }),
        };
        let strip = (height > 0.0).then(|| reserve(ui, "strip", height));
        if is_volume && !series.is_empty() && !desk.settings.is_maximised {
            let place = reserve(ui, "levels", thumbnails::HEIGHT);
            self.show_thumbnails(ui, desk, place, &series);
        }
        Panel::bottom("slicing").frame(panel_frame(ui, 10, 5)).show(ui, |ui| slicing::show(ui, desk));
        let legend = Panel::bottom("legend").resizable(false).show_separator_line(false);
        legend.frame(panel_frame(ui, 10, 3).fill(colours(ui).canvas)).show(ui, |ui| {
            // A difference has a scale of its own, which only its picture knows.
            let is_difference = desk.settings.view_in_force() == View::Difference;
            let own = self.pictures(desk.settings).first().filter(|_| is_difference).map(|picture| picture.palette);
            legend::show(ui, desk.document, own.unwrap_or(desk.settings.palette));
        });

        let refusal = desk.scene().refusal();
        if let Some(error) = &refusal {
            Panel::top("refusal").frame(panel_frame(ui, 10, 6)).show(ui, |ui| bars::refusal(ui, error));
        }
        let is_refused = refusal.is_some();
        let panes = if is_refused && layout != Layout::Volume { vec![Pane::Host] } else { panes(ui, desk.settings) };
        let (plane, place) = (desk.settings.plane, ui.available_rect_before_wrap());
        let lone = match panes[..] {
            _ if is_refused => [Pane::Host],
            [Pane::Texture, Pane::Second] => [Pane::Texture],
            _ => [panes[panes.len() - 1]],
        };
        let before = self.hover.take();
        if layout == Layout::Graph {
            let (projection, hover) = self.graph.show(ui, desk, &mut self.navigator, place, &panes, probe);
            self.mark_graph(ui, desk, &projection);
            let scale = projection.scale[0];
            (self.leading, self.hover) = (Some((Sheet::new(desk.size(), plane, Cut::Straight), scale)), hover);
        } else if layout == Layout::Four && !desk.settings.is_maximised {
            self.show_four(ui, desk, place.shrink(2.0), &lone, probe);
        } else {
            let place = Rect::from_min_max(place.min, place.max - vec2(8.0, 4.0));
            let layout = if layout == Layout::Four { Layout::Slice } else { layout };
            self.show_view(
                ui,
                desk,
                Arrangement { place, role: Role::Main, layout, plane, panes: &panes },
                None,
                probe,
            );
        }
        match strip {
            Some(strip) if shows_numbers => self.numbers.show(ui, desk, strip),
            Some(strip) if let Some(visit) = visit => self.fetches.show(ui, desk, visit, strip),
            Some(strip) if is_volume => self.show_strip(ui, desk, strip, &lone),
            Some(strip) => {
                let has_profile = layout != Layout::Graph && desk.document.rival.is_none();
                let share = if series.is_empty() {
                    0.0
                } else if has_profile {
                    2.0 / 3.0
                } else {
                    1.0
                };
                let (left, right) = strip.split_left_right_at_fraction(share);
                self.show_thumbnails(ui, desk, left, &series);
                if has_profile {
                    self.profile.show(ui, desk, right);
                }
            }
            None => {}
        }
        if let Some(strip) = strip.filter(|_| shows_numbers || visit.is_some() || layout != Layout::Graph) {
            Divider::Strip.show(ui, strip, limits);
        }
        self.navigator.motions.clear();
        // The readout was drawn before the pointer's place was known.
        if before.map(RequestKey::from) != self.hover.map(RequestKey::from) {
            ui.ctx().request_repaint();
        }
    }

    /// `other` is the index of a plane's view that does not lead.
    fn show_view(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        arrangement: Arrangement,
        other: Option<usize>,
        probe: Option<&Probe>,
    ) {
        let (vantage, is_3d) = (self.navigator.look(ui, desk, arrangement), arrangement.layout == Layout::Volume);
        if other.is_none() && (arrangement.role == Role::Main || !is_3d) {
            self.leading = Some((vantage.sheet, vantage.projections[0].scale[0]));
        }
        let hover = match other {
            _ if is_3d => self.volume.show(ui, desk, &vantage),
            Some(index) => self.others[index].show(ui, desk, &vantage, probe, 1 + index),
            None => self.main.show(ui, desk, &vantage, probe, 0),
        };
        self.hover = self.hover.or(hover);
        self.mark_view(ui, desk, &vantage);
        if arrangement.role != Role::Main {
            enlarge_button(ui, desk, arrangement);
        }
    }

    fn show_four(&mut self, ui: &mut Ui, desk: &mut Desk, place: Rect, panes: &[Pane], probe: Option<&Probe>) {
        let quarter = |i: usize| {
            Rect::from_min_size(
                place.min + vec2((i % 2) as f32, (i / 2) as f32) * place.size() / 2.0,
                place.size() / 2.0,
            )
            .shrink(2.0)
        };
        let (leading, mut others) = (desk.settings.plane, 0..);
        // Above each other, XY and XZ share their x.
        for (i, plane) in [(0, Plane::Xy), (2, Plane::Xz), (1, Plane::Yz)] {
            let arrangement =
                Arrangement { place: quarter(i), role: Role::Quarter, layout: Layout::Slice, plane, panes };
            self.show_view(ui, desk, arrangement, if plane == leading { None } else { others.next() }, probe);
        }
        let arrangement = Arrangement {
            place: quarter(3),
            role: Role::Quarter,
            layout: Layout::Volume,
            plane: leading,
            panes: &[Pane::Texture],
        };
        self.show_view(ui, desk, arrangement, None, None);
    }

    fn show_thumbnails(&mut self, ui: &mut Ui, desk: &mut Desk, place: Rect, all: &[Series]) {
        let size = vec2(place.width(), place.height() / all.len() as f32);
        for (row, &series) in all.iter().enumerate() {
            let place = Rect::from_min_size(place.min + vec2(0.0, row as f32 * size.y), size);
            self.thumbnails[series as usize].show(ui, desk, place, series);
        }
    }

    fn show_strip(&mut self, ui: &mut Ui, desk: &mut Desk, strip: Rect, panes: &[Pane]) {
        let width = strip.width() / 3.0;
        let third =
            |i: usize| Rect::from_min_size(strip.min + vec2(i as f32 * width, 0.0), vec2(width, strip.height()));
        let leading = desk.settings.plane;
        for (i, &plane) in Plane::ALL.iter().filter(|&&plane| plane != leading).enumerate() {
            let arrangement =
                Arrangement { place: third(i).shrink(4.0), role: Role::Small, layout: Layout::Slice, plane, panes };
            self.show_view(ui, desk, arrangement, Some(i), None);
        }
        if desk.document.rival.is_none() {
            self.profile.show(ui, desk, third(2));
        }
    }
}

/// Holding Space swaps the two in place, which shows small differences best.
fn panes(ui: &Ui, settings: &Settings) -> Vec<Pane> {
    let is_flipped =
        ui.input(|input| input.key_down(egui::Key::Space)) && ui.memory(|memory| memory.focused().is_none());
    let mut panes = settings.view_in_force().panes().to_vec();
    match &mut panes[..] {
        _ if !is_flipped => {}
        [first, second] => std::mem::swap(first, second),
        [only @ Pane::Host] => *only = Pane::Texture,
        [only @ Pane::Texture] if settings.layout != Layout::Volume => *only = Pane::Host,
        _ => {}
    }
    panes
}

fn enlarge_button(ui: &mut Ui, desk: &mut Desk, Arrangement { place, role, layout, plane, .. }: Arrangement) {
    let name = if layout == Layout::Volume { layout.name() } else { plane.name() };
    let mut corner = ui.new_child(UiBuilder::new().max_rect(place.shrink(4.0)).id_salt(name));
    let button = corner.small_button(name.to_uppercase()).accessible_name(format!("Enlarge {name}"));
    if button.on_hover_text("Enlarge this view").clicked() {
        let settings = &mut *desk.settings;
        match (role, layout) {
            // Leaving the maximised view then brings all four back.
            (Role::Quarter, Layout::Slice) => (settings.plane, settings.is_maximised) = (plane, true),
            _ => (settings.plane, settings.layout) = (plane, layout),
        }
    }
}
