//! A capture's sampled fetches, drawn on the texture as points or as a density.

use std::collections::HashMap;

use egui::{Align2, Color32, FontId, Mesh, Pos2, Rect, Ui, vec2};

use crate::capture::counted;
use crate::gui::theme::{DARK, colours};
use crate::{Axis, Descriptor, PerAxis};

/// How near to a point a click takes it, and the side of a density's cell, in points.
const REACH: f32 = 7.0;
const CELL: f32 = 30.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Style {
    #[default]
    Points,
    Density,
    Hidden,
}

/// How a mark is drawn as a point.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Dot,
    /// It is on another slice.
    Faint,
    /// A dot would hide the value that is written there.
    Ring,
}

/// A fetch at its place in the texture.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    /// Among the visit's.
    pub number: usize,
    pub place: PerAxis<f64>,
    pub is_outside: bool,
}

impl Mark {
    pub fn new(number: usize, descriptor: &Descriptor, request: &crate::Request) -> Self {
        let place = crate::gui::position::place_of(descriptor, request);
        let is_within = |axis: Axis| (0.0..=descriptor.size[axis] as f64).contains(&place[axis]);
        Self { number, place, is_outside: !Axis::ALL.into_iter().all(is_within) }
    }
}

/// The box that holds the texture and the marks.
pub(super) fn extent(marks: &[Mark], descriptor: &Descriptor) -> [PerAxis<f64>; 2] {
    let along = |axis: Axis| marks.iter().map(move |mark| mark.place[axis]);
    [
        PerAxis::from_fn(|axis| along(axis).fold(0.0, f64::min)),
        PerAxis::from_fn(|axis| along(axis).fold(descriptor.size[axis] as f64, f64::max)),
    ]
}

/// Where the line from the rim's middle to a point beyond it crosses the rim.
fn towards(rim: Rect, beyond: Pos2) -> Pos2 {
    let offset = beyond - rim.center();
    rim.center() + offset / (offset.abs() / (rim.size() / 2.0)).max_elem()
}

/// `locate` gives a mark's point on the screen and its look, or `None` if it has no place here.
/// Returns the fetch nearest to the pointer, if one is within reach.
pub(super) fn draw(
    ui: &Ui,
    pane: Rect,
    marks: &[Mark],
    style: Style,
    locate: impl Fn(&Mark) -> Option<(Pos2, Look)>,
) -> Option<usize> {
    let (painter, pointer) =
        (ui.painter_at(pane), ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(pane)));
    let (mut mesh, mut cells, mut beyond) = (Mesh::default(), HashMap::<_, u32>::new(), 0);
    let mut rings = HashMap::new();
    let (mut nearest, rim) = (None::<(f32, usize)>, pane.shrink(3.0));
    for mark in marks.iter().filter(|_| style != Style::Hidden && rim.is_positive()) {
        let Some((at, look)) = locate(mark) else { continue };
        // One that is outside and out of view is held at the rim, in its own direction, so that it is not missed.
        let is_held = !pane.contains(at);
        if is_held && !mark.is_outside {
            continue;
        }
        let (at, ink) =
            (if is_held { towards(rim, at) } else { at }, if mark.is_outside { DARK.warning } else { Color32::WHITE });
        beyond += u64::from(is_held);
        if style == Style::Density && !is_held {
            let cell = ((at - pane.min) / CELL).floor();
            *cells.entry((cell.x as u16, cell.y as u16, mark.is_outside)).or_default() += 1;
        } else if look == Look::Ring && !is_held {
            rings.insert((at.x as i32, at.y as i32), (at, ink));
        } else if look != Look::Faint {
            mesh.add_colored_rect(
                Rect::from_center_size(at.floor() + vec2(0.5, 0.5), vec2(5.0, 5.0)),
                Color32::from_black_alpha(170),
            );
            mesh.add_colored_rect(Rect::from_center_size(at.floor() + vec2(0.5, 0.5), vec2(3.0, 3.0)), ink);
        } else {
            mesh.add_colored_rect(Rect::from_center_size(at.round(), vec2(2.0, 2.0)), ink.gamma_multiply(0.35));
        }
        let distance = pointer.map_or(REACH, |pointer| pointer.distance(at));
        if distance < nearest.map_or(REACH, |(least, _)| least) && look != Look::Faint {
            nearest = Some((distance, mark.number));
        }
    }
    let most = cells.values().copied().max().unwrap_or(1);
    if style == Style::Density {
        painter.rect_filled(pane, 0, Color32::from_black_alpha(150));
    }
    for (&(column, row, is_outside), &count) in &cells {
        let cell = Rect::from_min_size(pane.min + CELL * vec2(column.into(), row.into()), vec2(CELL - 1.0, CELL - 1.0));
        let ink = if is_outside { DARK.warning } else { Color32::WHITE };
        mesh.add_colored_rect(cell, ink.gamma_multiply(0.12 + 0.78 * count as f32 / most as f32));
    }
    painter.add(mesh);
    for (at, ink) in rings.into_values() {
        painter.circle_stroke(at, 18.0, egui::Stroke::new(3.0, Color32::from_black_alpha(110)));
        painter.circle_stroke(at, 18.5, egui::Stroke::new(1.5, ink));
    }
    let remarks = [
        (beyond > 0).then(|| format!("{} beyond this view, held at its edge", counted(beyond))),
        (!cells.is_empty()).then(|| format!("the brightest cell has {most}")),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join("; ");
    if !remarks.is_empty() && pane.width() > 260.0 {
        let text = painter.layout(
            remarks,
            FontId::proportional(11.0),
            if beyond > 0 { colours(ui).warning } else { colours(ui).text },
            pane.width() - 90.0,
        );
        let tag = Align2::RIGHT_BOTTOM.align_size_within_rect(text.size() + vec2(10.0, 4.0), pane.shrink(10.0));
        painter.rect_filled(tag, 3, colours(ui).panel);
        painter.galley(tag.min + vec2(5.0, 2.0), text, Color32::PLACEHOLDER);
    }
    nearest.map(|(_, number)| number)
}
