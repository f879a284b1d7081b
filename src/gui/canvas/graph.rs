//! A 1D texture: its values against x, above a band of their colours for each pane.

use egui::{Align2, Color32, FontId, Painter, PointerButton, Pos2, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::camera::{Camera, ScreenProjection};
use super::captions;
use super::navigator::{self, Motion, Navigator};
use super::overlay::{self, round_step};
use super::profile::{self, Curves};
use super::render::{DrawnPane, Order, Picture, render};
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::identity::RequestKey;
use crate::gui::position::place_of;
use crate::gui::settings::Layout;
use crate::gui::theme::{Colours, bold, colours};
use crate::gui::widgets::paint_picture;
use crate::gui::worker::{Question, SceneKey};
use crate::present::colour::Shown;
use crate::present::numbers::rounded;
use crate::present::picture::{Pane, SecondSampler};
use crate::{Axis, PerAxis, Plane, Probe, Request, Viewport};

const BAND_HEIGHT: f32 = 20.0;
const VALUES_WIDTH: f32 = 62.0;

#[derive(Clone, PartialEq)]
struct Line {
    scene: SceneKey,
    second: Option<SecondSampler>,
    /// The place of the first sample, and the step to the next, in texels.
    along: [f64; 2],
    requests: Vec<RequestKey>,
    shown: Shown,
}

/// For each channel that is shown, the curves of the first sampler and of the second.
type Plotted = Vec<[Curves; 2]>;

#[derive(Default)]
pub(super) struct Graph {
    curves: Question<Line, Plotted>,
    bands: Question<Order, Result<Vec<DrawnPane>>>,
}

/// Between values and heights on the screen.
struct Plot<'a> {
    painter: &'a Painter,
    projection: ScreenProjection,
    range: [f64; 2],
    colours: &'a Colours,
}

fn pane_value(pane: Pane, [first, second]: &[Curves; 2], i: usize) -> f64 {
    match pane {
        Pane::Host => first[i][0],
        Pane::Texture => first[i][2],
        Pane::Difference => first[i][2] - first[i][0],
        Pane::Second => second.get(i).map_or(f64::NAN, |values| values[2]),
    }
}

/// Of what is in view, with a little room.
fn value_range(plotted: &Plotted, panes: &[Pane]) -> [f64; 2] {
    let of_channel = |curves| {
        panes.iter().flat_map(move |&pane| {
            let curves: &[Curves; 2] = curves;
            (0..curves[0].len()).map(move |i| pane_value(pane, curves, i))
        })
    };
    let finite = plotted.iter().flat_map(of_channel).filter(|value| value.is_finite());
    let [least, most] =
        finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0]);
    let room = if most > least { most * 0.08 - least * 0.08 } else { (most.abs() * 0.1).max(0.5) };
    [(least - room).max(f64::MIN / 2.0), (most + room).min(f64::MAX / 2.0)]
}

impl Plot<'_> {
    fn y(&self, value: f64) -> f32 {
        let (place, [low, high]) = (self.projection.place, self.range);
        place.bottom() - place.height() * ((value - low) / (high - low)).clamp(-1.0, 2.0) as f32
    }

    fn curve(&self, [start, step]: [f64; 2], values: impl Iterator<Item = f64>, stroke: Stroke) {
        let point = |(i, value): (usize, f64)| {
            value.is_finite().then(|| pos2(self.projection.screen(0, start + i as f64 * step), self.y(value)))
        };
        let line: Vec<Option<Pos2>> = values.enumerate().map(point).collect();
        for unbroken in line.split(Option::is_none) {
            self.painter.line(unbroken.iter().flatten().copied().collect(), stroke);
        }
    }

    /// `outside` paints the numbers.
    fn value_axis(&self, outside: &Painter) {
        let (place, [low, high]) = (self.projection.place, self.range);
        let step = round_step((high - low) * 44.0 / f64::from(place.height()));
        for value in (0..64).map(|i| ((low / step).ceil() + f64::from(i)) * step).take_while(|&value| value <= high) {
            self.painter.hline(place.x_range(), self.y(value), Stroke::new(1.0, self.colours.line));
            let at = pos2(place.left() - 6.0, self.y(value));
            outside.text(at, Align2::RIGHT_CENTER, rounded(value + 0.0, 6), FontId::monospace(9.5), self.colours.faint);
        }
    }

    /// In the call's own units, of which each has `unit` texels.
    fn coordinate_axis(&self, outside: &Painter, unit: f64, least_step: f64) {
        let place = self.projection.place;
        let step = round_step(72.0 / (self.projection.scale[0] * unit)).max(least_step);
        let [first, last] = [place.min, place.max].map(|corner| self.projection.texels(corner)[0] / unit / step);
        for value in (first.ceil() as i64..=last.floor() as i64).take(200).map(|tick| tick as f64 * step) {
            // An index names a whole texel, so it stands at the centre.
            let x = self.projection.screen(0, value * unit + least_step / 2.0);
            outside.vline(x, place.bottom()..=place.bottom() + 3.0, Stroke::new(1.0, self.colours.axis(Axis::X)));
            outside.text(
                pos2(x, place.bottom() + 4.0),
                Align2::CENTER_TOP,
                rounded(value, 10),
                FontId::monospace(9.5),
                self.colours.faint,
            );
        }
    }

    fn taps(&self, probe: &Probe) {
        let place = self.projection.place;
        for (level, is_finer) in probe.steps.levels().zip([true, false]) {
            let width = probe.descriptor.size.x as f64 / probe.descriptor.level_size(level.level).x as f64;
            let live = || probe.taps.iter().filter(|tap| tap.is_live && tap.level == level.level);
            let mut texels: Vec<_> = live().filter_map(|tap| Some(tap.index?.x)).collect();
            texels.sort_unstable();
            texels.dedup();
            for x in texels {
                let [left, right] = [x, x + 1].map(|edge| self.projection.screen(0, edge as f64 * width));
                let cell = Rect::from_x_y_ranges(left..=right, place.y_range());
                let weight =
                    live().filter(|tap| tap.index.is_some_and(|index| index.x == x)).map(|tap| tap.weight).sum();
                let colour = self.colours.texture.gamma_multiply(if is_finer { 1.0 } else { 0.55 });
                self.painter.rect_filled(cell, 0, colour.gamma_multiply(0.08));
                if cell.width() > 34.0 {
                    let (top, bottom) = (cell.with_max_y(cell.top() + 12.0), cell.with_min_y(cell.bottom() - 12.0));
                    overlay::tap(
                        self.painter,
                        if is_finer { top } else { bottom }.shrink2(vec2(1.0, 0.0)),
                        Some(weight),
                        is_finer,
                        [colour, self.colours.panel],
                    );
                }
            }
        }
    }
}

impl Graph {
    pub fn pictures(&self) -> Vec<Picture> {
        let panes = self.bands.latest().and_then(|(_, panes)| panes.as_ref().ok());
        panes.into_iter().flatten().map(|pane| pane.picture.clone()).collect()
    }

    #[cfg(test)]
    pub fn curves(&self) -> Curves {
        self.curves.latest().map(|(_, plotted)| plotted[0][0].clone()).unwrap_or_default()
    }

    /// Returns the plot's projection, and the fetch under the pointer.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        desk: &mut Desk,
        navigator: &mut Navigator,
        place: Rect,
        panes: &[Pane],
        probe: Option<&Probe>,
    ) -> (ScreenProjection, Option<Request>) {
        let below = 26.0 + panes.len() as f32 * (BAND_HEIGHT + 3.0);
        let corner = (place.min + vec2(VALUES_WIDTH, 32.0)).round();
        let area = Rect::from_min_size(corner, (place.max - vec2(12.0, below) - corner).max(vec2(8.0, 8.0)).round());
        let (projection, hover) = look(ui, desk, navigator, area);
        let (colours, painter, descriptor) = (colours(ui), ui.painter_at(area), desk.descriptor());
        let [left, right] = [0.0, descriptor.size.x as f64].map(|end| projection.screen(0, end));
        painter.rect_filled(Rect::from_x_y_ranges(left..=right, area.y_range()), 0, colours.panel);

        let (line, answer) = self.ask_curves(desk, &projection, panes);
        let range = answer.map_or([0.0, 1.0], |(_, plotted)| value_range(plotted, panes));
        let plot = Plot { painter: &painter, projection, range, colours };
        let is_indexed = matches!(desk.request().lookup, crate::Lookup::Index(_));
        plot.value_axis(ui.painter());
        plot.coordinate_axis(ui.painter(), desk.settings.unit(desk.document, Axis::X), f64::from(u8::from(is_indexed)));
        probe.iter().filter(|probe| probe.is_modelled).for_each(|probe| plot.taps(probe));
        let mut title = area.left_top() - vec2(0.0, 16.0);
        for (i, &pane) in panes.iter().enumerate() {
            let (name, detail, colour) = captions::words(ui, desk, panes, i);
            let named = ui.painter().text(title, Align2::LEFT_CENTER, name, bold(11.0), colour);
            let font = FontId::proportional(11.5);
            title = ui
                .painter_at(place)
                .text(named.right_center() + vec2(8.0, 0.0), Align2::LEFT_CENTER, detail, font, colours.faint)
                .right_center()
                + vec2(18.0, 0.0);
            for (asked, plotted) in answer.into_iter() {
                for (curves, axis) in plotted.iter().zip(Axis::ALL) {
                    // Red, green and blue have their own colours, and the host's are then the fainter.
                    let own = colours.axis(axis).gamma_multiply(if matches!(pane, Pane::Host | Pane::Second) {
                        0.45
                    } else {
                        1.0
                    });
                    let stroke = Stroke::new(
                        if pane == Pane::Host { 1.2 } else { 1.8 },
                        if line.shown == Shown::Rgb { own } else { colour },
                    );
                    plot.curve(asked.along, (0..curves[0].len()).map(|i| pane_value(pane, curves, i)), stroke);
                }
            }
        }
        let at = probe.map_or(desk.position(), |probe| place_of(&descriptor, &probe.request));
        let x = projection.screen(0, at.x);
        painter.vline(
            x,
            area.y_range(),
            Stroke::new(1.0, colours.axis(Axis::X).gamma_multiply(if desk.settings.is_pinned { 1.0 } else { 0.8 })),
        );
        let values = probe.filter(|_| panes.contains(&Pane::Texture)).map_or(&[][..], |probe| &probe.physical);
        for &value in line.shown.channels().filter_map(|channel| values.get(channel)).filter(|value| value.is_finite())
        {
            painter.circle(pos2(x, plot.y(value)), 3.0, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
        }
        for (kept, number) in desk.settings.kept.iter().zip(1..).filter(|(kept, _)| kept.z == at.z) {
            painter.text(
                pos2(projection.screen(0, kept.x), area.bottom()),
                Align2::CENTER_BOTTOM,
                number,
                bold(10.5),
                colours.strong,
            );
        }
        self.show_bands(ui, desk, &projection, panes);
        (projection, hover)
    }

    fn ask_curves(
        &mut self,
        desk: &Desk,
        projection: &ScreenProjection,
        panes: &[Pane],
    ) -> (Line, Option<&(Line, Plotted)>) {
        let (scene, step) = (desk.scene(), projection.scale[0].recip());
        let start = projection.texels(projection.place.min)[0] + step / 2.0;
        let request = |i: usize| desk.settings.moved(desk.document, Axis::X, start + i as f64 * step);
        let requests: Vec<_> = (0..projection.place.width() as usize).map(request).collect();
        let line = Line {
            scene: scene.key(),
            second: panes.contains(&Pane::Second).then_some(desk.settings.second),
            along: [start, step],
            requests: requests.iter().map(|&request| request.into()).collect(),
            shown: desk.settings.palette.shown,
        };
        let answer = self.curves.ask(desk.worker, &line, move |workbench, line| {
            let scenes = [Some(scene.clone()), line.second.map(|second| scene.under(second))];
            let of_channel = |channel| {
                scenes.each_ref().map(|scene| {
                    let Some(scene) = scene else { return Curves::new() };
                    let sample = |texture: Option<&dyn crate::inspect::Sampled>| {
                        profile::sample(&scene.document, &scene.descriptor(), texture, &requests, channel)
                    };
                    // The bands say why there is no texture.
                    workbench
                        .with_sampled(scene, |texture| sample(Some(texture)))
                        .or_else(|_| sample(None))
                        .unwrap_or_default()
                })
            };
            line.shown.channels().map(of_channel).collect()
        });
        (line, answer)
    }

    fn show_bands(&mut self, ui: &Ui, desk: &Desk, projection: &ScreenProjection, panes: &[Pane]) {
        let (area, scene, context) = (projection.place, desk.scene(), ui.ctx().clone());
        let pixels =
            [area.width(), BAND_HEIGHT].map(|points| (points * ui.pixels_per_point()).round().max(1.0) as usize);
        let viewport = Viewport {
            corner: [projection.texels(area.min)[0], 0.0],
            step: [f64::from(area.width()) / projection.scale[0] / pixels[0] as f64, 1.0 / pixels[1] as f64],
            pixels,
            ..Viewport::whole(desk.size(), Plane::Xy, desk.position().z - 0.5)
        };
        let (palette, second) = (desk.settings.palette, desk.settings.second);
        let order = Order { scene: scene.key(), viewport, centres: None, palette, panes: panes.to_vec(), second };
        let answer =
            self.bands.ask(desk.worker, &order, move |workbench, order| render(&context, workbench, &scene, order));
        let Some((asked, Ok(drawn))) = answer else { return };
        for (i, drawn) in drawn.iter().enumerate().take(panes.len()) {
            let top = area.bottom() + 22.0 + i as f32 * (BAND_HEIGHT + 3.0);
            let band = Rect::from_x_y_ranges(area.x_range(), top..=top + BAND_HEIGHT);
            let Viewport { corner, step, pixels, .. } = asked.viewport;
            let [left, right] = [0, pixels[0]].map(|pixel| projection.screen(0, corner[0] + pixel as f64 * step[0]));
            paint_picture(
                &ui.painter_at(band),
                &drawn.picture.handle,
                Rect::from_x_y_ranges(left..=right, band.y_range()),
            );
            let (name, _, colour) = captions::words(ui, desk, panes, i);
            let name = if panes[i] == Pane::Difference { "DIFF." } else { name };
            ui.painter().text(band.left_center() - vec2(6.0, 0.0), Align2::RIGHT_CENTER, name, bold(9.5), colour);
        }
        if let Some(error) =
            drawn.iter().find_map(|drawn| drawn.failure.as_ref()).filter(|_| asked.scene == order.scene)
        {
            captions::explain_in_place(ui, area, captions::describe_failure(error));
        }
    }
}

/// Pans and zooms along x alone. Returns the fetch under the pointer too, which a click pins.
fn look(ui: &Ui, desk: &mut Desk, navigator: &mut Navigator, area: Rect) -> (ScreenProjection, Option<Request>) {
    let (name, length, probe) = (Layout::Graph.name(), desk.size().x as f64, desk.position());
    let [least, most] = navigator.extent.map_or([0.0, length], |ends| ends.map(|end| end.x));
    let scale = 0.82 * f64::from(area.width()) / (most - least);
    let fitted = Camera { centre: [least.midpoint(most), 0.5], scale }.within_limits();
    let mut camera = navigator.cameras.get(name).map_or(fitted, Camera::within_limits);
    let response = ui.interact(area, ui.scope_id().with(name), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, "Graph"));
    let pointer = navigator::steer(ui, desk.settings, &response, &mut camera, 1.0, Layout::Graph);
    for &motion in &navigator.motions {
        match motion {
            Motion::Reveal if area.x_range().contains(ScreenProjection::new(camera, 1.0, area).screen(0, probe.x)) => {
                continue;
            }
            Motion::Reveal => {}
            Motion::Zoom(factor) => camera.zoom(factor, [probe.x, 0.5]),
        }
        camera.centre[0] = probe.x;
    }
    camera.centre[1] = 0.5;
    if camera != fitted {
        navigator.cameras.insert(name.into(), camera);
    }
    let tidy = |[x, _]: [f64; 2]| navigator::tidy_request(desk, PerAxis { x, ..probe }, camera.scale);
    let hover = pointer.map(|place| Request { layer: desk.request().layer, ..tidy(place) });
    if let Some(request) = hover.filter(|_| response.clicked() || response.dragged_by(PointerButton::Secondary)) {
        desk.settings.pin(request);
    }
    (ScreenProjection::new(camera, 1.0, area), hover)
}
