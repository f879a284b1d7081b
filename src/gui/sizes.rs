//! The sizes that the user has dragged the panels to.

use std::ops::RangeInclusive;

use egui::{Context, CursorIcon, Id, Rect, Sense, Stroke, Ui, vec2};

use super::theme::colours;

/// In points. `None` suits the window's size. It is part of the preferences' format.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(super) struct Sizes {
    controls: Option<f32>,
    inspector: Option<f32>,
    code: Option<f32>,
    strip: Option<f32>,
}

impl Sizes {
    pub fn of(context: &Context) -> Self {
        context.data(|data| data.get_temp(Id::unique("sizes"))).unwrap_or_default()
    }

    pub fn apply(self, context: &Context) {
        context.data_mut(|data| data.insert_temp(Id::unique("sizes"), self));
    }

    fn of_panel(&mut self, divider: Divider) -> &mut Option<f32> {
        match divider {
            Divider::Controls => &mut self.controls,
            Divider::Inspector => &mut self.inspector,
            Divider::Code => &mut self.code,
            Divider::Strip => &mut self.strip,
        }
    }
}

/// A panel's edge towards the pictures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Divider {
    Controls,
    Inspector,
    /// The inspector's while it shows code, which needs more room.
    Code,
    Strip,
}

impl Divider {
    pub fn size(self, context: &Context) -> Option<f32> {
        *Sizes::of(context).of_panel(self)
    }

    /// It comes after both its neighbours, so that it lies on top of them.
    pub fn show(self, ui: &Ui, panel: Rect, limits: RangeInclusive<f32>) {
        let (edge, outward) = match self {
            Self::Controls => (panel.with_min_x(panel.right()), vec2(1.0, 0.0)),
            Self::Inspector | Self::Code => (panel.with_max_x(panel.left()), vec2(-1.0, 0.0)),
            Self::Strip => (panel.with_max_y(panel.top()), vec2(0.0, -1.0)),
        };
        let cursor = if self == Self::Strip { CursorIcon::ResizeVertical } else { CursorIcon::ResizeHorizontal };
        let grip = edge.expand2(outward.abs() * 3.0);
        let response =
            ui.interact(grip, Id::unique(("divider", self as u8)), Sense::CLICK | Sense::DRAG).on_hover_cursor(cursor);
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::accesskit::Role::Splitter, true, format!("Resize {self:?}"))
        });
        if response.hovered() || response.dragged() {
            ui.painter().line_segment([edge.min, edge.max], Stroke::new(2.0, colours(ui).accent));
        }
        let mut sizes = Sizes::of(ui.ctx());
        *sizes.of_panel(self) = match response.interact_pointer_pos() {
            _ if response.double_clicked() => None,
            Some(pointer) if response.dragged() => {
                let size = panel.size().dot(outward.abs()) + (pointer - edge.center()).dot(outward);
                Some(size.round().clamp(*limits.start(), *limits.end()))
            }
            _ => return,
        };
        sizes.apply(ui.ctx());
        ui.ctx().request_repaint();
    }
}

/// The widths of the two columns, each with its limits.
pub(super) struct Columns {
    pub left: (f32, RangeInclusive<f32>),
    pub right: (f32, RangeInclusive<f32>),
    pub right_divider: Divider,
    /// In a narrow window, code takes the pictures' place.
    pub has_canvas: bool,
}

impl Columns {
    pub fn new(context: &Context, width: f32, shows_code: bool) -> Self {
        const CANVAS: f32 = 420.0;
        let fitted = |divider: Divider, usual: f32, least: f32, most: f32| {
            (divider.size(context).unwrap_or(usual).min(most).max(least), least..=most.max(least))
        };
        let left = fitted(Divider::Controls, (width * 0.19).clamp(256.0, 290.0), 240.0, width - CANVAS - 320.0);
        let room = width - left.0 - CANVAS;
        let (right_divider, usual) =
            if shows_code { (Divider::Code, 900.0) } else { (Divider::Inspector, (width * 0.28).clamp(330.0, 420.0)) };
        let has_canvas = !shows_code || room >= 700.0;
        let right = if has_canvas { fitted(right_divider, usual, 320.0, room) } else { (room + CANVAS, 0.0..=0.0) };
        Self { left, right, right_divider, has_canvas }
    }
}
