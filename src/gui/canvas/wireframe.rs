//! Lines and marks that have a place in the volume, drawn under any cut.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};

use super::camera::{Camera, ScreenProjection};
use super::navigator::orbiting;
use super::overlay;
use crate::cpu::FacePoint;
use crate::gui::theme::{Colours, bold};
use crate::inspect::Sheet;
use crate::inspect::level_scale;
use crate::{Axis, Cut, PerAxis, Plane, Probe};

pub(super) struct Wireframe<'a> {
    pub painter: &'a Painter,
    pub projection: ScreenProjection,
    pub sheet: &'a Sheet,
    pub colours: &'a Colours,
}

impl Wireframe<'_> {
    fn point(&self, texels: PerAxis<f64>) -> Pos2 {
        let [across, down, _] = self.sheet.place_of(texels);
        self.projection.point([across, down])
    }

    /// Filled as a fan and outlined by segments, since a polygon seen edge on would grow spikes.
    fn polygon(&self, corners: Vec<PerAxis<f64>>, fill: Color32, line: Color32) {
        let (points, mut mesh): (Vec<_>, _) =
            (corners.into_iter().map(|corner| self.point(corner)).collect(), egui::Mesh::default());
        points.iter().for_each(|&point| mesh.colored_vertex(point, fill));
        (2..points.len() as u32).for_each(|i| mesh.add_triangle(0, i - 1, i));
        self.painter.add(Shape::mesh(mesh));
        for (&from, &to) in points.iter().zip(points.iter().cycle().skip(1)) {
            self.painter.line_segment([from, to], Stroke::new(1.0, line));
        }
    }

    /// The volume's box. The three edges from the origin have their axes' colours and names.
    pub fn edges(&self) {
        for (axis, [from, to]) in self.sheet.edges() {
            let (is_axis, ends) = (from == PerAxis::splat(0.0), [self.point(from), self.point(to)]);
            let colour = if is_axis { self.colours.axis(axis) } else { self.colours.faint.gamma_multiply(0.5) };
            self.painter.line_segment(ends, Stroke::new(1.0, colour));
            if is_axis && ends[0].distance(ends[1]) > 6.0 {
                let beyond = ends[1] + (ends[1] - ends[0]).normalized() * 8.0;
                self.painter.text(beyond, Align2::CENTER_CENTER, axis.name(), bold(11.0), colour);
            }
        }
    }

    /// Each has the colour of the axis that it cuts.
    pub fn slice_planes(&self, position: PerAxis<f64>) {
        for &plane in Plane::ALL {
            let (through, straight) = (plane.axes()[2], Sheet::new(self.sheet.size, plane, Cut::Straight));
            let colour = self.colours.axis(through);
            self.polygon(
                straight.section(position[through]),
                colour.gamma_multiply(0.035),
                colour.gamma_multiply(0.55),
            );
        }
    }

    /// Dims what lies beyond an oblique plane's outline, which is convex.
    pub fn dim_outside(&self, depth: f64) {
        let corners: Vec<Pos2> = self.sheet.section(depth).into_iter().map(|corner| self.point(corner)).collect();
        let (veil, mut mesh) = (self.colours.veil, egui::Mesh::default());
        if corners.len() < 3 {
            mesh.add_colored_rect(self.projection.place, veil);
        } else {
            let middle = corners.iter().fold(Pos2::ZERO, |sum, corner| sum + corner.to_vec2() / corners.len() as f32);
            let longest = corners.iter().map(|corner| corner.distance(middle)).fold(1.0, f32::max);
            let beyond = |corner: Pos2| middle + (corner - middle) * (2.0 + 1e5 / longest);
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let first = mesh.vertices.len() as u32;
                [from, to, beyond(to), beyond(from)].into_iter().for_each(|point| mesh.colored_vertex(point, veil));
                [1, 2].into_iter().for_each(|i| mesh.add_triangle(first, first + i, first + i + 1));
            }
        }
        self.painter.add(Shape::mesh(mesh));
    }

    /// Anatomical letters, each beyond the middle of its side of the box.
    pub fn directions(&self, header: &crate::Header) {
        let at = |axis: Axis, share: f64| {
            PerAxis::from_fn(|own| self.sheet.size[own] as f64 * if own == axis { share } else { 0.5 })
        };
        let middle = self.sheet.place_of(at(Axis::X, 0.5));
        for axis in Axis::ALL {
            let letters = crate::gui::orientation::letters(header, axis).into_iter().flatten();
            for (letter, texels) in letters.zip([-0.1, 1.1].map(|share| at(axis, share))) {
                let offset = glam::DVec3::from(self.sheet.place_of(texels)) - glam::DVec3::from(middle);
                // One that is behind the volume would seem to name its front.
                if offset.normalize().z < 0.4 {
                    let place = self.projection.place.shrink(10.0).clamp(self.point(texels));
                    self.painter.circle_filled(place, 8.0, Color32::from_black_alpha(170));
                    self.painter.text(place, Align2::CENTER_CENTER, letter, bold(11.0), self.colours.axis(axis));
                }
            }
        }
    }

    /// The outline of the plane within the volume, and if wanted a small box that shows how it lies.
    pub fn oblique(&self, depth: f64, has_key: bool) {
        self.polygon(self.sheet.section(depth), Color32::TRANSPARENT, Color32::from_gray(190).gamma_multiply(0.7));
        let Cut::Oblique { proportions, .. } = self.sheet.cut else { return };
        if has_key {
            let place =
                Rect::from_min_size(self.projection.place.right_bottom() - vec2(102.0, 102.0), vec2(96.0, 96.0));
            self.painter.rect_filled(place, 5, self.colours.panel.gamma_multiply(0.92));
            let sheet = Sheet::new(self.sheet.size, Plane::Xy, orbiting([25.0, 20.0], proportions));
            let projection = ScreenProjection::new(Camera::fitting(sheet.bounds(), 1.0, place, 0.82), 1.0, place);
            let key = Wireframe { projection, sheet: &sheet, ..*self };
            key.edges();
            key.polygon(self.sheet.section(depth), self.colours.texture.gamma_multiply(0.3), self.colours.texture);
        }
    }

    /// Outlines and names the faces.
    pub fn cross(&self) {
        for face in 0..6 {
            let tile = self.cell(
                PerAxis::new(0.0, 0.0, face as f64),
                [self.sheet.size.x, self.sheet.size.y].map(|side| side as f64),
            );
            self.painter.rect_stroke(
                tile,
                0,
                Stroke::new(1.0, Color32::from_gray(190).gamma_multiply(0.35)),
                StrokeKind::Middle,
            );
            let name = FacePoint { face, uv: [0.5; 2] }.face_name();
            let text = self.painter.layout_no_wrap(name.into(), FontId::monospace(10.5), Color32::WHITE);
            let tag = Rect::from_min_size(tile.min + vec2(3.0, 3.0), text.size() + vec2(6.0, 0.0));
            self.painter.rect_filled(tag, 2, Color32::from_black_alpha(150));
            self.painter.galley(tag.min + vec2(3.0, 0.0), text, Color32::WHITE);
        }
    }

    fn cell(&self, corner: PerAxis<f64>, size: [f64; 2]) -> Rect {
        let [left, top, _] = self.sheet.place_of(corner);
        self.projection.rect([left, top], size)
    }

    /// Each on its own face. With a `depth`, only that face is in view.
    pub fn cube_taps(&self, probe: &Probe, depth: Option<f64>) {
        for tap in probe.taps.iter().rev().filter(|tap| tap.is_live) {
            let Some(index) = tap.index.filter(|index| depth.is_none_or(|depth| depth as usize == index.z)) else {
                continue;
            };
            let scale = level_scale(probe.descriptor.level_size(tap.level), self.sheet.size);
            let cell = self
                .cell(PerAxis::from_fn(|axis| index[axis] as f64 / scale[axis]), [scale.x, scale.y].map(f64::recip));
            let is_finer = tap.level == probe.steps.finer.level;
            let colour = self.colours.texture.gamma_multiply(if is_finer { 1.0 } else { 0.55 });
            // Under clamp, two taps can be one texel.
            let alike = probe.taps.iter().filter(|other| (other.level, other.index) == (tap.level, tap.index));
            let weight = (f64::from(cell.width()) > overlay::VALUES_FROM).then(|| alike.map(|tap| tap.weight).sum());
            if cell.width() > 4.0 {
                overlay::tap(self.painter, cell, weight, is_finer, [colour, self.colours.panel]);
            }
        }
    }

    /// Numbers the slices where there is room, and frames the probe's.
    pub fn mosaic(&self, crosshair: [f64; 3]) {
        let (size, [across, down, through]) = (self.sheet.size, self.sheet.plane.axes());
        let tile = |slice: f64| {
            let [left, top, _] =
                self.sheet.place_of(PerAxis::from_fn(|axis| if axis == through { slice } else { 0.0 }));
            self.projection.rect([left, top], [size[across] as f64, size[down] as f64])
        };
        let has_room = tile(0.0).width() > 34.0 && tile(0.0).height() > 24.0;
        for slice in
            (0..size[through]).filter(|&slice| has_room && tile(slice as f64).intersects(self.projection.place))
        {
            let text = self.painter.layout_no_wrap(slice.to_string(), FontId::monospace(9.5), Color32::WHITE);
            let tag = Rect::from_min_size(tile(slice as f64).min, text.size() + vec2(4.0, 0.0));
            self.painter.rect_filled(tag, 0, Color32::from_black_alpha(150));
            self.painter.galley(tag.min + vec2(2.0, 0.0), text, Color32::WHITE);
        }
        if (0.0..size[through] as f64).contains(&crosshair[2]) {
            self.painter.rect_stroke(
                tile(crosshair[2]),
                0,
                Stroke::new(1.5, self.colours.axis(through)),
                StrokeKind::Outside,
            );
        }
    }

    /// With a depth, only those within half a texel of it, or in a cross those on the same cube.
    pub fn kept_probes(&self, kept: &[PerAxis<f64>], depth: Option<f64>) {
        let is_near = |texels: PerAxis<f64>| match (depth, self.sheet.cut) {
            (None, _) => true,
            (Some(depth), Cut::Cross) => (texels.z / 6.0).floor() == (depth / 6.0).floor(),
            (Some(depth), _) => (self.sheet.place_of(texels)[2] - depth).abs() <= 0.5,
        };
        for (number, &texels) in (1..).zip(kept).filter(|(_, texels)| is_near(**texels)) {
            let (at, tag) = (self.point(texels), self.point(texels) + vec2(10.0, -10.0));
            self.painter.circle(at, 2.5, Color32::WHITE, Stroke::new(1.0, Color32::BLACK));
            self.painter.circle(tag, 7.5, self.colours.accent, Stroke::new(1.0, Color32::WHITE));
            self.painter.text(tag, Align2::CENTER_CENTER, format!("{number}"), bold(9.5), Color32::WHITE);
        }
    }
}
