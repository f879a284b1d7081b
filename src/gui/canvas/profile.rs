//! Values along a line through the probe: the host's steps, the texture's curve and the ideal one.

use egui::{Align2, FontId, Pos2, Rect, Sense, Stroke, Ui, pos2, vec2};

use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::document::Document;
use crate::gui::identity::RequestKey;
use crate::gui::position::host_texel;
use crate::gui::theme::{bold, colours};
use crate::gui::worker::{Question, SceneKey};
use crate::present::numbers::rounded;
use crate::{Request, Texture};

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
    texture: Option<&Texture>,
    requests: &[Request],
    channel: usize,
) -> Result<Curves> {
    let fetched = texture.map(|texture| texture.fetch_each(requests)).transpose()?;
    let values = |(i, request): (usize, &Request)| {
        let host = host_texel(document, descriptor, request).and_then(|host| host.physical.get(channel).copied());
        let both = texture.zip(fetched.as_ref()).filter(|_| channel < descriptor.result_channels(request.lookup));
        let [ideal, fetched] = both.map_or([f64::NAN; 2], |(texture, bits)| {
            let is_modelled = crate::cpu::check_modelled(descriptor, request.lookup).is_ok();
            [
                if is_modelled { texture.ideal(*request, channel) } else { f64::NAN },
                texture.physical_of(request.lookup, bits[i][channel]),
            ]
        });
        [host.unwrap_or(f64::NAN), ideal, fetched]
    };
    Ok(requests.iter().enumerate().map(values).collect())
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
        let plot = Rect::from_min_max(place.min + vec2(8.0, 26.0), place.max - vec2(8.0, 18.0));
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
        let (middle, count) = (desk.position()[axis], (plot.width() as usize).max(2));
        let point = |i: usize| {
            desk.settings.moved(desk.document, axis, middle + reach * (2.0 * i as f64 / (count - 1) as f64 - 1.0))
        };
        let (requests, scene): (Vec<Request>, _) = ((0..count).map(point).collect(), desk.scene());
        let key = (
            scene.key(),
            requests.iter().map(|&request| request.into()).collect(),
            desk.settings.palette.shown.channels().start,
        );
        let answer = self.question.ask(desk.worker, &key, move |workbench, key| {
            workbench.with_texture(&scene, |texture| {
                sample(&scene.document, texture.descriptor(), Some(texture), &requests, key.2)
            })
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
        painter.vline(plot.center().x, plot.y_range(), Stroke::new(1.0, colours.axis(axis).gamma_multiply(0.5)));
        label(plot.left_bottom() + vec2(0.0, 3.0), Align2::LEFT_TOP, rounded(middle - reach, 5));
        label(plot.right_bottom() + vec2(0.0, 3.0), Align2::RIGHT_TOP, rounded(middle + reach, 5));
        let Some((asked, Ok(curves))) = answer else { return };

        // Close up, the host's step would flatten the stairs that the zoom is for.
        let scaled_to =
            curves.iter().flat_map(|values| &values[usize::from(self.reach < 0.5)..]).filter(|value| value.is_finite());
        let Some((least, most)) = scaled_to.clone().copied().reduce(f64::min).zip(scaled_to.copied().reduce(f64::max))
        else {
            return;
        };
        let height =
            |value: f64| if most > least { ((value - least) / (most - least)).clamp(-1.0, 2.0) as f32 } else { 0.5 };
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
        if asked.0 == key.0 && place.width() > 230.0 {
            label(
                plot.center_bottom() + vec2(0.0, 3.0),
                Align2::CENTER_TOP,
                format!("values {} to {}", rounded(least, 5), rounded(most, 5)),
            );
        }
    }
}
