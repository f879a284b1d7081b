//! Where each view looks, and how the pointer and the keys move it.

use std::collections::BTreeMap;

use egui::emath::GuiRounding;
use egui::{PointerButton, Rect, Response, Sense, Ui, vec2};

use super::camera::{Camera, ScreenProjection};
use crate::gui::app::Desk;
use crate::gui::settings::{Layout, Settings};
use crate::inspect::Sheet;
use crate::present::picture::{self, Pane};
use crate::{Axis, Cut, PerAxis, Plane, Request, Viewport};

/// A move of the cameras that waits for the panes' sizes to be known.
#[derive(Clone, Copy)]
pub(super) enum Motion {
    Reveal,
    Zoom(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It has titles and rulers.
    Main,
    /// One of four.
    Quarter,
    /// In the strip.
    Small,
}

/// What to draw, and where.
#[derive(Clone, Copy)]
pub(super) struct Arrangement<'a> {
    pub place: Rect,
    pub role: Role,
    /// Any but [`Layout::Four`] and [`Layout::Graph`].
    pub layout: Layout,
    pub plane: Plane,
    pub panes: &'a [Pane],
}

/// A view as it stands in this frame.
pub(super) struct Vantage<'a> {
    pub arrangement: Arrangement<'a>,
    pub sheet: Sheet,
    /// One for each pane. They differ only in their place.
    pub projections: Vec<ScreenProjection>,
    pub viewport: Viewport,
    /// The probe, on the sheet.
    pub crosshair: [f64; 3],
    pub pointer: Option<Pointer>,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub pane: usize,
    pub place: [f64; 2],
    pub pins: bool,
}

/// By a view's name. One that has none fits its pane.
pub(in crate::gui) type Cameras = BTreeMap<String, Camera>;

#[derive(Default)]
pub(super) struct Navigator {
    pub cameras: Cameras,
    /// They apply to every view of a frame.
    pub motions: Vec<Motion>,
    /// A box of texels that a slice fits in place of the texture's own.
    pub extent: Option<[PerAxis<f64>; 2]>,
}

impl Arrangement<'_> {
    fn name(&self) -> String {
        match (self.layout, self.role) {
            (Layout::Volume, Role::Main) => "3d".into(),
            (Layout::Volume, _) => "four 3d".into(),
            (layout, Role::Main) => format!("{layout} {}", self.plane),
            (_, Role::Quarter) => format!("four {}", self.plane),
            (_, Role::Small) => format!("small {}", self.plane),
        }
    }

    /// What a screen reader hears.
    fn label(&self, pane: Pane) -> String {
        match self.layout {
            Layout::Volume => format!("{pane:?} in 3D"),
            Layout::Oblique | Layout::Mosaic => format!("{pane:?} {} {}", self.layout, self.plane),
            Layout::Cross => format!("{pane:?} cross"),
            _ => format!("{pane:?} {}", self.plane),
        }
    }

    /// Side by side, or one above the other where that shows a wide slice much larger. `shape` is its width over its height.
    fn pane_places(&self, shape: f32, pixels_per_point: f32) -> Vec<Rect> {
        let margin = match (self.role, self.layout) {
            (Role::Main, Layout::Slice) => vec2(38.0, 40.0),
            (Role::Main, _) => vec2(8.0, 40.0),
            _ => vec2(0.0, 0.0),
        };
        let (whole, count) = (self.place.size(), self.panes.len() as f32);
        let height_shown = |share: egui::Vec2| ((share.x - margin.x) / shape).min(share.y - margin.y);
        let [beside, above] = [vec2(whole.x / count, whole.y), vec2(whole.x, whole.y / count)];
        let is_stacked = matches!(self.layout, Layout::Slice | Layout::Cross)
            && height_shown(above) > if self.layout == Layout::Cross { 1.0 } else { 1.25 } * height_shown(beside);
        let (share, stride) = if is_stacked { (above, vec2(0.0, above.y)) } else { (beside, vec2(beside.x, 0.0)) };
        let size = (share - margin).max(vec2(8.0, 8.0)).round_to_pixels(pixels_per_point);
        let corner = |i: usize| (self.place.min + margin + stride * i as f32).round_to_pixels(pixels_per_point);
        (0..self.panes.len()).map(|i| Rect::from_min_size(corner(i), size)).collect()
    }

    /// The sheet, and the height of one of its units over the width, which is negative if it is flipped.
    fn sheet(&self, desk: &Desk, pane: Rect) -> (Sheet, f64) {
        let (size, settings, [across, down, through]) = (desk.size(), &desk.settings, self.plane.axes());
        let proportions =
            if settings.true_proportions { picture::proportions(desk.document.header()) } else { PerAxis::splat(1.0) };
        let aspect = proportions[down] / proportions[across];
        match self.layout {
            Layout::Volume => (Sheet::new(size, Plane::Xy, orbiting(settings.orbit, proportions)), 1.0),
            Layout::Oblique => {
                let degrees = [settings.tilt[1], settings.tilt[0], 0.0];
                (Sheet::new(size, self.plane, Cut::Oblique { degrees, proportions }), 1.0)
            }
            Layout::Mosaic => {
                let shape = f64::from(pane.aspect_ratio()) * size[down] as f64 * aspect / size[across] as f64;
                let columns = ((size[through] as f64 * shape).sqrt().round() as usize).clamp(1, size[through]);
                (Sheet::new(size, self.plane, Cut::Mosaic { columns }), aspect)
            }
            Layout::Cross => (Sheet::new(size, Plane::Xy, Cut::Cross), 1.0),
            Layout::Slice | Layout::Four | Layout::Graph => {
                let is_flipped = settings.is_flipped(desk.document, self.plane);
                (Sheet::new(size, self.plane, Cut::Straight), if is_flipped { -aspect } else { aspect })
            }
        }
    }
}

/// A turntable about z, with z up.
pub(super) fn orbiting([around, above]: [f64; 2], proportions: PerAxis<f64>) -> Cut {
    Cut::Oblique { degrees: [-90.0 - above, 0.0, around], proportions }
}

impl Navigator {
    pub fn look<'a>(&mut self, ui: &mut Ui, desk: &mut Desk, arrangement: Arrangement<'a>) -> Vantage<'a> {
        let (sheet, aspect) = arrangement.sheet(desk, arrangement.place);
        let [width, height] = sheet.bounds()[1];
        let (name, places) = (
            arrangement.name(),
            arrangement.pane_places((width / height / aspect.abs()) as f32, ui.pixels_per_point()),
        );
        let unturned = arrangement.sheet(desk, places[0]).0;
        let margin = match arrangement.layout {
            Layout::Slice if arrangement.role == Role::Main => 0.82,
            Layout::Slice => 0.88,
            Layout::Mosaic | Layout::Cross => 0.97,
            _ => 1.05,
        };
        let [across, down, _] = arrangement.plane.axes();
        let (bounds, margin) = match self.extent.filter(|_| arrangement.layout == Layout::Slice) {
            Some([least, most]) => {
                ([[least[across], least[down]], [across, down].map(|it| most[it] - least[it])], 0.92)
            }
            None => (unturned.bounds(), margin),
        };
        let fitted = Camera::fitting(bounds, aspect, places[0], margin);
        let (mut camera, mut pointer) = (self.cameras.get(&name).map_or(fitted, Camera::within_limits), None);
        for (pane, (&place, &kind)) in places.iter().zip(arrangement.panes).enumerate() {
            let response = ui.interact(place, ui.scope_id().with((&name, pane)), Sense::CLICK | Sense::DRAG);
            response
                .widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, arrangement.label(kind)));
            let place = steer(ui, desk.settings, &response, &mut camera, aspect, arrangement.layout);
            let pins = response.clicked() || response.dragged_by(PointerButton::Secondary);
            pointer = pointer.or(place.map(|place| Pointer { pane, place, pins }));
        }

        let (sheet, mut position) = (arrangement.sheet(desk, places[0]).0, desk.position());
        if desk.scene().refusal().is_some() {
            // With no texture, there is nothing to see beyond the host.
            let through = arrangement.plane.axes()[2];
            position[through] = position[through].clamp(0.5, desk.size()[through] as f64 - 0.5);
        }
        let (crosshair, before) = (sheet.place_of(position), unturned.place_of(position));
        let probe = [crosshair[0], crosshair[1]];
        if camera != fitted && arrangement.layout == Layout::Oblique {
            // Close up, the plane turns about the probe rather than swinging it out of sight.
            camera.centre = [0, 1].map(|side| camera.centre[side] + (crosshair[side] - before[side]));
        }
        for &motion in &self.motions {
            let projection = ScreenProjection::new(camera, aspect, places[0]);
            match motion {
                Motion::Reveal if projection.place.shrink(8.0).contains(projection.point(probe)) => {}
                Motion::Reveal if arrangement.role == Role::Small && camera == fitted => {}
                Motion::Reveal => camera.centre = probe,
                Motion::Zoom(_) if arrangement.role == Role::Small => {}
                Motion::Zoom(factor) => {
                    camera.zoom(factor, probe);
                    camera.centre = probe;
                }
            }
        }
        if camera != fitted {
            self.cameras.insert(name, camera);
        }

        let depth = match arrangement.layout {
            Layout::Volume | Layout::Mosaic => desk.size()[sheet.plane.axes()[2]] as f64 / 2.0,
            // Any of its faces names a cube, and the picture need not change from one to the next.
            Layout::Cross => 6.0 * (crosshair[2] / 6.0).floor() + 0.5,
            _ => crosshair[2],
        };
        let projections: Vec<_> =
            places.into_iter().map(|place| ScreenProjection::new(camera, aspect, place)).collect();
        let viewport = projections[0].viewport(&sheet, depth, ui.pixels_per_point());
        Vantage { arrangement, sheet, projections, viewport, crosshair, pointer }
    }
}

/// The wheel zooms at the pointer, and a drag turns what can be turned and otherwise pans. Returns the pointer's place.
pub(super) fn steer(
    ui: &Ui,
    settings: &mut Settings,
    response: &Response,
    camera: &mut Camera,
    aspect: f64,
    layout: Layout,
) -> Option<[f64; 2]> {
    const DEGREES_PER_POINT: f64 = 0.4;
    let (projection, drag) = (ScreenProjection::new(*camera, aspect, response.rect), response.drag_delta());
    let turns = matches!(layout, Layout::Oblique | Layout::Volume) && !ui.input(|input| input.modifiers.shift);
    if turns && response.dragged_by(PointerButton::Primary) {
        settings.turn(layout, [0, 1].map(|side| f64::from(drag[side]) * DEGREES_PER_POINT));
        return None;
    }
    if !response.dragged_by(PointerButton::Secondary) {
        camera.centre = [0, 1]
            .map(|side| camera.centre[side] - f64::from(drag[side]) * projection.signs[side] / projection.scale[side]);
    }
    let place = projection.texels(response.interact_pointer_pos().or(response.hover_pos())?);
    let factor =
        ui.input(|input| f64::from(input.zoom_delta()) * (f64::from(input.smooth_scroll_delta().y) / 200.0).exp());
    if factor != 1.0 {
        camera.zoom(factor, place);
    }
    Some(place)
}

impl Vantage<'_> {
    /// The fetch under the pointer at a depth. A click pins the probe there.
    pub fn point_at(&self, desk: &mut Desk, depth: f64) -> Option<Request> {
        let Pointer { place: [across, down], pins, .. } = self.pointer?;
        let (place, [_, _, through]) = (self.sheet.in_volume([across, down, depth])?, self.sheet.plane.axes());
        let [across, down] = self.projections[0].scale;
        let mut request = tidy_request(desk, place, across.max(down));
        match self.sheet.cut {
            _ if desk.descriptor().kind.is_cube() => {}
            Cut::Straight => request.at[through] = desk.request().at[through],
            Cut::Mosaic { .. } => request.at[through] = desk.settings.request_at(desk.document, place).at[through],
            _ => {}
        }
        if !matches!(self.sheet.cut, Cut::Mosaic { .. }) {
            request.layer = desk.request().layer;
        }
        if pins {
            desk.settings.pin(request);
        }
        Some(request)
    }
}

/// The fetch at a place, with as many decimals as one point of the screen can tell apart, or a tenth of a texel.
pub(super) fn tidy_request(desk: &Desk, place: PerAxis<f64>, points_per_texel: f64) -> Request {
    let (mut request, is_cube) = (desk.settings.request_at(desk.document, place), desk.descriptor().kind.is_cube());
    for axis in Axis::ALL {
        let unit = desk.settings.unit(desk.document, if is_cube { Axis::X } else { axis });
        let decimals = 10f64.powf((points_per_texel.max(10.0) * unit).log10().ceil());
        request.at[axis] = ((f64::from(request.at[axis]) * decimals).round() / decimals) as f32;
    }
    request
}
