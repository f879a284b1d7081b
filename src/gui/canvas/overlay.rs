//! What is drawn over a picture: the grid, values, taps, rulers and the probe.

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, StrokeKind, pos2, vec2};

use super::camera::ScreenProjection;
use crate::cpu::LevelSteps;
use crate::gui::orientation;
use crate::gui::theme::{Colours, DARK, bold};
use crate::present::colour::Palette;
use crate::present::numbers::rounded;
use crate::present::picture::Pane;
use crate::texture::coordinate_units;
use crate::{Axis, Header, Plane, Probe, Size, Slice};

/// From these many points for each texel, the grid, then values, then indices appear.
const GRID_FROM: f64 = 16.0;
pub(super) const VALUES_FROM: f64 = 40.0;
const INDICES_FROM: f64 = 76.0;

pub(super) struct Overlay<'a> {
    pub painter: &'a Painter,
    pub projection: ScreenProjection,
    pub plane: Plane,
    pub size: Size,
    pub colours: &'a Colours,
}

impl Overlay<'_> {
    fn axis(&self, side: usize) -> Axis {
        self.plane.axes()[side]
    }

    fn fade_in(&self, from: f64) -> f32 {
        ((self.projection.scale[0].min(self.projection.scale[1]) - from) / (from * 0.2)).clamp(0.0, 1.0) as f32
    }

    fn bounds(&self) -> Rect {
        self.projection.rect([0.0; 2], [0, 1].map(|side| self.size[self.axis(side)] as f64))
    }

    /// Dims what lies beyond the texels, or all of it if the slice itself does.
    pub fn dim_outside(&self, is_beyond: bool) {
        let (all, veil) = (self.projection.place, self.colours.veil);
        let within = self.bounds().intersect(all);
        if is_beyond || !within.is_positive() {
            self.painter.rect_filled(all, 0, veil);
            return;
        }
        let (band, mut mesh) = (Rect::from_x_y_ranges(all.x_range(), within.y_range()), egui::Mesh::default());
        let parts = [
            all.with_max_y(within.top()),
            all.with_min_y(within.bottom()),
            band.with_max_x(within.left()),
            band.with_min_x(within.right()),
        ];
        parts.into_iter().for_each(|part| mesh.add_colored_rect(part, veil));
        self.painter.add(mesh);
    }

    /// Anatomical letters at the four edges, or else the two axes' names where each of them ends.
    pub fn directions(&self, header: &Header) {
        let place = self.projection.place.shrink(3.0);
        for side in 0..2 {
            let (axis, mut edges) = (
                self.axis(side),
                [[Align2::LEFT_CENTER, Align2::RIGHT_CENTER], [Align2::CENTER_TOP, Align2::CENTER_BOTTOM]][side],
            );
            if self.projection.signs[side] < 0.0 {
                edges.reverse();
            }
            let name: String = header.geometry.axes[axis].label(axis).chars().take(16).collect();
            let tags = match orientation::letters(header, axis) {
                Some(letters) => edges.into_iter().zip(letters.map(String::from)).collect(),
                None if side == 0 => vec![(Align2::RIGHT_TOP, format!("{name} →"))],
                None => vec![(Align2::LEFT_BOTTOM, format!("{name} ↓"))],
            };
            for (edge, text) in tags {
                let text = self.painter.layout_no_wrap(text, bold(11.0), self.colours.axis(axis));
                let tag = edge.align_size_within_rect(text.size() + vec2(8.0, 2.0), place);
                self.painter.rect_filled(tag, 3, self.colours.panel.gamma_multiply(0.9));
                self.painter.galley(tag.min + vec2(4.0, 1.0), text, Color32::PLACEHOLDER);
            }
        }
    }

    pub fn grid(&self) {
        let (bounds, opacity) = (self.bounds(), self.fade_in(GRID_FROM));
        let stroke = Stroke::new(1.0, Color32::from_gray(128).gamma_multiply(0.35 * opacity));
        for side in (0..2).filter(|_| opacity > 0.0) {
            for edge in
                self.projection.visible(side).filter(|edge| (1..self.size[self.axis(side)] as i64).contains(edge))
            {
                let at = self.projection.screen(side, edge as f64);
                let ends = if side == 0 {
                    [pos2(at, bounds.top()), pos2(at, bounds.bottom())]
                } else {
                    [pos2(bounds.left(), at), pos2(bounds.right(), at)]
                };
                self.painter.line_segment(ends, stroke);
            }
        }
        self.painter.rect_stroke(
            bounds,
            0,
            Stroke::new(1.0, Color32::from_gray(190).gamma_multiply(0.7)),
            StrokeKind::Outside,
        );
    }

    /// Writes each texel's value in it. For the texture, that is the fetch at its centre.
    pub fn values(&self, pane: Pane, centres: &Slice, palette: Palette, is_beyond: bool) {
        let crate::Viewport { pixels: [columns, rows], corner, step, .. } = centres.viewport;
        let corner = [0, 1].map(|side| (corner[side] / step[side]).round());
        let (room, channels) =
            (self.projection.scale[0].min(self.projection.scale[1]) as f32, palette.shown.channels());
        let font = FontId::monospace((room / 5.5).clamp(9.0, 14.0));
        let digits = ((room / (font.size * 0.62)) as usize).saturating_sub(4).clamp(3, 8);
        for (column, row) in (0..columns * rows)
            .map(|i| (i % columns, i / columns))
            .filter(|&(column, row)| pane.has_value(centres, column, row))
        {
            let value = |channel| pane.value(centres, row * columns + column, channel);
            let [r, g, b, _] = palette.painter()(value).map(u32::from);
            let index = [corner[0] + column as f64, corner[1] + row as f64];
            let is_dimmed =
                is_beyond || (0..2).any(|side| !(0.0..self.size[self.axis(side)] as f64).contains(&index[side]));
            let ink = match 30 * r + 59 * g + 11 * b {
                _ if is_dimmed => DARK.text,
                14001.. => Color32::BLACK,
                _ => Color32::WHITE,
            };
            let cell = self.projection.rect(index, [1.0; 2]);
            let text = channels.clone().map(|channel| in_cell(value(channel), digits)).collect::<Vec<_>>().join("\n");
            self.painter.text(
                cell.center(),
                Align2::CENTER_CENTER,
                text,
                font.clone(),
                ink.gamma_multiply(0.9 * self.fade_in(VALUES_FROM)),
            );
            // Four ticks point at the centre, where the value is written.
            let tick = Stroke::new(1.0, ink.gamma_multiply(0.45 * self.fade_in(INDICES_FROM)));
            let reach = cell.size().min_elem() / 2.0;
            for direction in [egui::Vec2::X, -egui::Vec2::X, egui::Vec2::Y, -egui::Vec2::Y] {
                let from = (reach - 5.0).min(52.0);
                self.painter.line_segment([from, from + 5.0].map(|far| cell.center() + direction * far), tick);
            }
            // The host has indices, and the texture has coordinates.
            let name = if pane.is_fetched() {
                format!("{}, {}", index[0] + 0.5, index[1] + 0.5)
            } else {
                format!("{}, {}", index[0], index[1])
            };
            let faint = ink.gamma_multiply(0.5 * self.fade_in(INDICES_FROM));
            self.painter.text(
                cell.left_bottom() + vec2(4.0, -3.0),
                Align2::LEFT_BOTTOM,
                name,
                FontId::monospace(9.0),
                faint,
            );
        }
    }

    /// Outlines the texels of one level that the probe blends, each with its weight over both layers.
    /// On the host they are where it holds them. On the texture, a wrapped or mirrored one is where it appears.
    pub fn taps(&self, probe: &Probe, level: &LevelSteps, colour: Color32, is_fetched: bool) {
        let [across, down] = [self.axis(0), self.axis(1)];
        for (right, below) in
            [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().filter(|_| self.fade_in(GRID_FROM / 2.0) > 0.0)
        {
            let is_here =
                |corner: usize| (corner >> across as usize & 1, corner >> down as usize & 1) == (right, below);
            let taps = probe.taps.iter().filter(|tap| tap.is_live && tap.level == level.level && is_here(tap.corner));
            let Some(weight) = taps.map(|tap| tap.weight).reduce(|a, b| a + b) else { continue };
            let place = |axis: Axis, side: usize| {
                let held = level.landings[axis].indices[side]
                    .map_or(level.landings[axis].lower() + side as i64, |index| index as i64);
                let texels =
                    f64::from(probe.at[axis]) * coordinate_units(probe.descriptor.is_normalized(), self.size)[axis];
                let is_elsewhere = is_fetched
                    && (held as f64 + 0.5 - texels).abs() > 1.01
                    && level.addressing[axis].mode.is_periodic();
                let reach = if level.addressing[axis].filter == crate::Filter::Linear { 0.5 } else { 0.0 };
                if is_elsewhere { (texels - reach).floor() + side as f64 } else { held as f64 }
            };
            let cell = self.projection.rect([place(across, right), place(down, below)], [1.0; 2]);
            let is_finer = level.level == probe.steps.finer.level;
            tap(
                self.painter,
                cell,
                (self.fade_in(VALUES_FROM) > 0.0).then_some(weight),
                is_finer,
                [colour, self.colours.panel],
            );
        }
    }

    /// Each line has the colour of the axis whose slice it is, and leaves the probe itself clear.
    pub fn crosshair(&self, texels: [f64; 2], is_pinned: bool, has_lines: bool) {
        let (at, place) = (self.projection.point(texels), self.projection.place);
        let strength = (if is_pinned { 1.0 } else { 0.8 }) * (1.0 - 0.5 * self.fade_in(VALUES_FROM));
        for side in (0..2).filter(|_| has_lines) {
            let along = 1 - side;
            for ends in [[place.min[along], at[along] - 14.0], [at[along] + 14.0, place.max[along]]] {
                let line = ends.map(|end| if side == 0 { pos2(at.x, end) } else { pos2(end, at.y) });
                if ends[0] < ends[1] {
                    // A dark edge keeps a bright line in sight on any picture, in either theme.
                    self.painter.line_segment(line, Stroke::new(3.0, Color32::BLACK.gamma_multiply(0.3 * strength)));
                    self.painter
                        .line_segment(line, Stroke::new(1.0, DARK.axis(self.axis(side)).gamma_multiply(strength)));
                }
            }
        }
        if is_pinned || !has_lines {
            // Among written values, a ring leaves the one at a texel's centre legible.
            let is_among_values = has_lines && self.fade_in(VALUES_FROM) > 0.0;
            let (radius, fill) = if is_among_values { (14.0, Color32::TRANSPARENT) } else { (2.0, Color32::WHITE) };
            self.painter.circle(at, radius, fill, Stroke::new(1.0, Color32::WHITE));
            self.painter.circle_stroke(at, radius + 1.0, Stroke::new(1.0, Color32::BLACK));
        }
    }

    /// Draws along the top and left of the pane: indices, or the arguments of the call if `normalized` is given.
    pub fn rulers(&self, painter: &Painter, normalized: Option<bool>) {
        let place = self.projection.place;
        for side in 0..2 {
            let length = self.size[self.axis(side)] as f64;
            let (unit, shift) = match normalized {
                Some(normalized) => (coordinate_units(normalized, self.size)[self.axis(side)], 0.0),
                None => (1.0, 0.5),
            };
            let step = round_step(if side == 0 { 56.0 } else { 36.0 } / (self.projection.scale[side] * unit));
            let step = if normalized.is_none() { step.max(1.0) } else { step };
            let [first, last] = self.projection.span(side).map(|end| (end - shift) / unit / step);
            for value in (first.ceil() as i64..=last.floor() as i64).take(200).map(|tick| tick as f64 * step) {
                let at = self.projection.screen(side, value * unit + shift);
                if (normalized.is_none() && !(0.0..length).contains(&value))
                    || at < place.min[side] + 6.0
                    || at > place.max[side] - 10.0
                {
                    continue;
                }
                let (foot, outward, anchor) = if side == 0 {
                    (pos2(at, place.top()), vec2(0.0, -3.0), Align2::CENTER_BOTTOM)
                } else {
                    (pos2(place.left(), at), vec2(-3.0, 0.0), Align2::RIGHT_CENTER)
                };
                painter.line_segment([foot, foot + outward], Stroke::new(1.0, self.colours.axis(self.axis(side))));
                painter.text(
                    foot + outward * 1.5,
                    anchor,
                    rounded(value, 9),
                    FontId::monospace(9.5),
                    self.colours.faint,
                );
            }
        }
    }
}

/// A tap's outline and weight. The coarser level's weight is in another corner, since their cells can share one.
pub(super) fn tap(painter: &Painter, cell: Rect, weight: Option<i32>, is_finer: bool, [colour, ink]: [Color32; 2]) {
    painter.rect_stroke(cell, 0, Stroke::new(1.5, colour), StrokeKind::Middle);
    let Some(weight) = weight else { return };
    let text = painter.layout_no_wrap(format!("{weight}/256"), FontId::monospace(9.0), ink);
    let corner = if is_finer { Align2::LEFT_TOP } else { Align2::RIGHT_BOTTOM };
    let tag = corner.align_size_within_rect(text.size() + vec2(4.0, 0.0), cell);
    painter.rect_filled(tag, 0, colour);
    painter.galley(tag.min + vec2(2.0, 0.0), text, ink);
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade).find(|&step| step >= least).unwrap_or(10.0 * decade)
}

/// Whole numbers stay whole where they fit.
fn in_cell(value: f64, digits: usize) -> String {
    let plain = rounded(value, if value.fract() == 0.0 { digits + 3 } else { digits });
    if plain.len() <= digits + 3 { plain } else { format!("{value:.*e}", digits.saturating_sub(3)) }
}
