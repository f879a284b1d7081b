//! Values along a line through the probe: the host's steps, the texture's curve and the ideal one.

use egui::{Align2, FontId, Pos2, Rect, Sense, Stroke, Ui, pos2, vec2};

use super::overlay::round_step;
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::document::Document;
use crate::gui::identity::RequestKey;
use crate::gui::position::{host_texel, in_texels};
use crate::gui::theme::{bold, colours};
use crate::gui::worker::{Question, SceneKey};
use crate::inspect::Sampled;
use crate::present::numbers::rounded;
use crate::{PerAxis, Request};

/// Host, ideal and texture, in the order that they are drawn.
pub(super) type Curves = Vec<[f64; 3]>;

/// A scene, the fetches, and a channel.
type Line = (SceneKey, Vec<RequestKey>, usize);

pub(super) struct Profile {
    /// How many texels are shown to each side of the probe.
    reach: f64,
    question: Question<Line, Result<Curves>>,
}

impl Default for Profile {
    fn default() -> Self {
        Self { reach: 5.0, question: Question::default() }
    }
}

/// With no texture, only the host has values.
pub(super) fn sample(
    document: &Document,
    descriptor: &crate::Descriptor,
    texture: Option<&dyn Sampled>,
    requests: &[Request],
    channel: usize,
) -> Result<Curves> {
    let fetched = texture.map(|texture| texture.fetch_each(requests)).transpose()?;
    let values = |(i, request): (usize, &Request)| {
        let host = match document.bricked.as_ref().filter(|_| document.held.is_none()) {
            Some(bricked) => bricked.levels[0].host_texel(in_texels(descriptor, request))?,
            None => host_texel(document, descriptor, request),
        };
        let host = host.and_then(|host| host.physical.get(channel).copied()).unwrap_or(f64::NAN);
        let both = texture.zip(fetched.as_ref()).filter(|_| channel < descriptor.result_channels(request.lookup));
        let Some((texture, bits)) = both else { return Ok([host, f64::NAN, f64::NAN]) };
        let is_modelled = crate::cpu::check_modelled(descriptor, request.lookup).is_ok();
        let ideal = if is_modelled { texture.ideal(*request, channel)? } else { f64::NAN };
        Ok([host, ideal, texture.units().physical_of(request.lookup, bits[i][channel])])
    };
    requests.iter().enumerate().map(values).collect()
}

impl Profile {
    pub fn zoom(&mut self, factor: f64) {
        self.reach = (self.reach * factor).clamp(0.004, 1e5);
    }

    #[cfg(test)]
    pub fn curves(&self) -> Curves {
        self.question.latest().and_then(|(_, curves)| curves.as_ref().ok()).cloned().unwrap_or_default()
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, place: Rect) {
        let (colours, axis, descriptor) = (colours(ui), desk.settings.plane.axes()[0], desk.descriptor());
        // As many of a coarse level's texels as of level 0's.
        let level = descriptor.level_size(crate::inspect::finer_level(&descriptor, desk.settings.lookup));
        let reach = self.reach * descriptor.size[axis] as f64 / level[axis] as f64;
        let plot = Rect::from_min_max(place.min + vec2(44.0, 26.0), place.max - vec2(10.0, 20.0));
        let response = ui.interact(place, ui.scope_id().with("profile"), Sense::hover());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, format!("Profile along {axis}"))
        });
        if response
            .on_hover_text("Scroll, or press [ and ], to zoom. Close up, the texture climbs in 256 steps from one texel to the next.")
            .hovered()
        {
            self.zoom((f64::from(ui.input(|input| input.smooth_scroll_delta().y)) / -150.0).exp());
}
        let (mut through, count) = (desk.settings.clone(), (plot.width() as usize).max(2));
        if desk.scene().refusal().is_some() {
            // With no texture, there is nothing to see beyond the host.
            let inside = PerAxis::from_fn(|axis| desk.position()[axis].clamp(0.5, desk.size()[axis] as f64 - 0.5));
            through.go_to(through.request_at(desk.document, inside));
        }
        let middle = through.position(desk.document)[axis];
        let point =
            |i: usize| through.moved(desk.document, axis, middle + reach * (2.0 * i as f64 / (count - 1) as f64 - 1.0));
        let (requests, scene): (Vec<Request>, _) = ((0..count).map(point).collect(), desk.scene());
        let key = (
            scene.key(),
            requests.iter().map(|&request| request.into()).collect(),
            desk.settings.palette.shown.channels().start,
        );
        let answer = self.question.ask(desk.worker, &key, move |workbench, key| {
            let sample =
                |texture: Option<&dyn Sampled>| sample(&scene.document, &descriptor, texture, &requests, key.2);
            workbench.with_sampled(&scene, |texture| sample(Some(texture))).or_else(|_| sample(None))
        });

        let painter = ui.painter_at(place);
        let label = |at, anchor, text: String| painter.text(at, anchor, text, FontId::monospace(9.5), colours.faint);
        painter.text(
            place.min + vec2(8.0, 12.0),
            Align2::LEFT_CENTER,
            if descriptor.kind.is_cube() { "ACROSS".into() } else { format!("ALONG {}", axis.name().to_uppercase()) },
            bold(10.5),
            colours.faint,
        );
        let inks = [("host", colours.host, 1.2), ("ideal", colours.faint, 1.0), ("texture", colours.texture, 1.5)];
        inks.iter().rev().filter(|_| place.width() > 190.0).fold(place.right() - 8.0, |right, (name, colour, _)| {
            painter
                .text(pos2(right, place.top() + 12.0), Align2::RIGHT_CENTER, name, FontId::proportional(10.5), *colour)
                .left()
                - 8.0
        });
        painter.rect_filled(plot, 0, colours.panel);
        // In the call's own units, but in texels on a cube's face.
        let unit = if descriptor.kind.is_cube() { 1.0 } else { desk.settings.unit(desk.document, axis) };
        let ends = [middle - reach, middle + reach].map(|end| end / unit);
        let letters = ticks(ends, 4.0).map(|tick| rounded(tick, 8).len()).max().unwrap_or(1);
        for tick in ticks(ends, plot.width() / (22.0 + 6.0 * letters as f32)) {
            let x = plot.left() + plot.width() * ((tick - ends[0]) / (ends[1] - ends[0])) as f32;
            painter.vline(x, plot.bottom()..=plot.bottom() + 3.0, Stroke::new(1.0, colours.axis(axis)));
            label(pos2(x, plot.bottom() + 4.0), Align2::CENTER_TOP, rounded(tick, 8));
        }
        painter.line(vec![plot.left_top(), plot.left_bottom(), plot.right_bottom()], Stroke::new(1.0, colours.faint));
        let Some((asked, Ok(curves))) = answer else { return };

        // Close up, the host's step would flatten the stairs that the zoom is for.
        let scaled_to =
            curves.iter().flat_map(|values| &values[usize::from(self.reach < 0.5)..]).filter(|value| value.is_finite());
        let Some((least, most)) = scaled_to.clone().copied().reduce(f64::min).zip(scaled_to.copied().reduce(f64::max))
        else {
            return;
        };
        let room = if most > least { most * 0.06 - least * 0.06 } else { (most.abs() * 0.1).max(0.5) };
        let (least, most) = (least - room, most + room);
        let height = |value: f64| ((value - least) / (most - least)).clamp(-1.0, 2.0) as f32;
        for tick in ticks([least, most], (plot.height() / 16.0).max(3.0)) {
            let (y, text) = (plot.bottom() - plot.height() * height(tick), rounded(tick, 7));
            painter.hline(plot.x_range(), y, Stroke::new(1.0, colours.line));
            // One too long for the margin goes within the plot. An old curve may linger, but not its numbers.
            let (x, anchor) = if text.len() > 6 { (3.0, Align2::LEFT_CENTER) } else { (-4.0, Align2::RIGHT_CENTER) };
            if asked.0 == key.0 {
                label(pos2(plot.left() + x, y), anchor, text);
            }
        }
        painter.vline(plot.center().x, plot.y_range(), Stroke::new(1.0, colours.axis(axis)));
        for (curve, (_, colour, width)) in inks.into_iter().enumerate() {
            let x = |i: usize| plot.left() + plot.width() * i as f32 / (curves.len() - 1) as f32;
            let line: Vec<Option<Pos2>> = (0..curves.len())
                .map(|i| {
                    curves[i][curve]
                        .is_finite()
                        .then(|| pos2(x(i), plot.bottom() - plot.height() * height(curves[i][curve])))
                })
                .collect();
            for unbroken in line.split(Option::is_none) {
                painter
                    .with_clip_rect(plot.expand(2.0))
                    .line(unbroken.iter().flatten().copied().collect(), Stroke::new(width, colour));
            }
        }
    }
}

/// Round values between two, about `most` of them at most.
fn ticks([low, high]: [f64; 2], most: f32) -> impl Iterator<Item = f64> {
    let step = round_step((high - low) / f64::from(most));
    (0..40).map(move |i| ((low / step).ceil() + f64::from(i)) * step + 0.0).take_while(move |&tick| tick <= high)
}
