//! What a capture adds to the canvas: the source line, and its fetches on every view.

use egui::{Align2, Panel, Stroke, Ui, pos2, vec2};

use super::camera::ScreenProjection;
use super::fetch_marks::Look;
use super::navigator::Vantage;
use super::overlay::VALUES_FROM;
use super::{Canvas, fetch_marks, source};
use crate::gui::app::Desk;
use crate::gui::settings::Layout;
use crate::gui::theme::{DARK, bold, panel_frame};
use crate::gui::wording::worded;
use crate::{Axis, Cut, TextureKind};

impl Canvas {
    /// Comes before the views, and returns whether there is a texture for them to show.
    pub(super) fn show_capture(&mut self, ui: &mut Ui, desk: &mut Desk) -> bool {
        /// Fetches that reach further than so many of the texture's lengths would leave too little of it to see.
        const FURTHEST: f64 = 3.0;
        let (document, descriptor) = (desk.document, desk.descriptor());
        self.marks = self.fetches.marks(desk);
        let [least, most] = fetch_marks::extent(&self.marks, &descriptor);
        let is_near =
            Axis::ALL.into_iter().all(|axis| most[axis] - least[axis] <= FURTHEST * descriptor.size[axis] as f64);
        self.navigator.extent = (!self.marks.is_empty() && (is_near || self.fetches.fits_all)).then_some([least, most]);
        let Some(visit) = &document.visit else { return true };
        if visit.site().is_some() || !visit.places().is_empty() {
            let has_room = ui.available_height() > 700.0;
            Panel::top("source").frame(panel_frame(ui, 10, 6)).show(ui, |ui| source::show(ui, visit, has_room));
        }
        let Some(reason) = document.blank() else { return true };
        (self.hover, self.leading) = (None, None);
        let (above, below) = ui.available_rect_before_wrap().split_top_bottom_at_fraction(0.4);
        let mut words = ui.new_child(egui::UiBuilder::new().max_rect(above.shrink(20.0)));
        words.centered_and_justified(|ui| ui.label(worded(reason)));
        if !visit.fetches.is_empty() {
            self.fetches.show(ui, desk, visit, below);
        }
        false
    }

    pub(super) fn mark_view(&mut self, ui: &Ui, desk: &mut Desk, vantage: &Vantage) {
        let (Vantage { sheet, viewport, arrangement, .. }, kind) = (vantage, desk.descriptor().kind);
        for (pane, projection) in vantage.projections.iter().enumerate() {
            let nearest = fetch_marks::draw(ui, projection.place, &self.marks, self.fetches.style, |mark| {
                let [across, down, depth] = sheet.place_of(mark.place);
                let is_on_slice = match arrangement.layout {
                    Layout::Volume | Layout::Mosaic => true,
                    Layout::Cross => (depth / 6.0).floor() == (viewport.depth / 6.0).floor(),
                    _ => (depth - viewport.depth).abs() <= 0.5,
                };
                let has_values =
                    sheet.cut == Cut::Straight && projection.scale.iter().all(|&scale| scale > VALUES_FROM);
                let is_on_value = has_values && [across, down].iter().all(|at| (at.rem_euclid(1.0) - 0.5).abs() < 0.08);
                let look = match is_on_slice {
                    true if is_on_value => Look::Ring,
                    true => Look::Dot,
                    // A volume's other slices show through faintly, but another layer is another picture.
                    false => (kind == TextureKind::ThreeD).then_some(Look::Faint)?,
                };
                Some((projection.point([across, down]), look))
            });
            let [corner, lengths] = sheet.bounds();
            let whole = projection.rect(corner, lengths);
            if !self.marks.is_empty() && whole.size().max_elem() < 24.0 {
                let (painter, ink) = (ui.painter_at(projection.place), DARK.texture);
                painter.circle_stroke(whole.center(), 14.0, Stroke::new(1.5, ink));
                painter.text(whole.center() + vec2(12.0, -12.0), Align2::LEFT_BOTTOM, "the texture", bold(11.0), ink);
            }
            let is_clicked = vantage.pointer.is_some_and(|pointer| pointer.pane == pane && pointer.pins);
            nearest.filter(|_| is_clicked).into_iter().for_each(|number| self.fetches.choose(desk, number));
        }
    }

    /// They lie along the foot of the plot.
    pub(super) fn mark_graph(&mut self, ui: &Ui, desk: &mut Desk, projection: &ScreenProjection) {
        let (plot, layer) = (projection.place, desk.position().z);
        let nearest = fetch_marks::draw(ui, plot, &self.marks, self.fetches.style, |mark| {
            (mark.place.z == layer).then(|| (pos2(projection.screen(0, mark.place.x), plot.bottom() - 5.0), Look::Dot))
        });
        let is_clicked = ui.input(|input| input.pointer.primary_clicked());
        nearest.filter(|_| is_clicked).into_iter().for_each(|number| self.fetches.choose(desk, number));
    }
}
