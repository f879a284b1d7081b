//! The 3D view's transfer function, edited as a curve on the histogram.

use egui::{Color32, Id, Pos2, Rect, Sense, Stroke, Ui, pos2, vec2};

use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, hint, segmented};
use crate::present::colour::{Palette, Scale, Shown};
use crate::present::numbers::rounded;
use crate::present::parse;
use crate::present::transfer::{Knot, Preset, Transfer, between};

/// How near to a knot the pointer takes it, in points.
const REACH: f32 = 9.0;

/// The knot that the fields are of.
fn chosen(ui: &Ui, count: usize) -> usize {
    ui.data(|data| data.get_temp(Id::unique("chosen knot"))).unwrap_or(usize::MAX).min(count - 1)
}

fn choose(ui: &Ui, index: usize) {
    ui.data_mut(|data| data.insert_temp(Id::unique("chosen knot"), index));
}

fn ink([red, green, blue, _]: [f64; 4]) -> Color32 {
    let [red, green, blue] = [red, green, blue].map(|part| (part * 255.0).round() as u8);
    Color32::from_rgb(red, green, blue)
}

/// A knot cannot pass its neighbours, so the order holds.
fn move_knot(knots: &mut [Knot], index: usize, value: f64) {
    let least = index.checked_sub(1).map_or(f64::MIN, |before| knots[before].value);
    knots[index].value = value.clamp(least, knots.get(index + 1).map_or(f64::MAX, |after| after.value));
}

fn remove(knots: &mut Vec<Knot>, index: usize) {
    if knots.len() > 2 {
        knots.remove(index);
    }
}

/// Draws over the histogram's bars, which span `axis`.
pub(super) fn curve(ui: &mut Ui, bars: Rect, axis: Scale, palette: Palette, transfer: &mut Transfer) {
    let plot = bars.shrink2(vec2(0.0, 6.0));
    let value_at = |x: f32| axis.value(f64::from(((x - plot.left()) / plot.width()).clamp(0.0, 1.0)));
    let height = |opacity: f64| plot.bottom() - plot.height() * opacity as f32;
    let place = |knot: &Knot| {
        let x = plot.left() + plot.width() * axis.fraction(knot.value).clamp(0.0, 1.0) as f32;
        pos2(x.clamp(plot.left() + 4.0, plot.right() - 4.0), height(knot.opacity))
    };
    let before = transfer.knots(palette);
    let mut knots = before.clone();
    let nearest = |knots: &[Knot], pointer: Pos2| {
        let distances = knots.iter().map(|knot| place(knot).distance(pointer)).enumerate();
        distances.filter(|(_, far)| *far < REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let under = |pointer: Pos2| {
        let (value, share) = (value_at(pointer.x), f64::from((plot.bottom() - pointer.y) / plot.height()));
        // A pixel is worth no more digits than these.
        (rounded(value, 4).parse().unwrap_or(value), (share.clamp(0.0, 1.0) * 100.0).round() / 100.0)
    };

    let response = ui.interact(bars, ui.scope_id().with("transfer"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, "Transfer function"));
    let start = ui.input(|input| input.pointer.press_origin()).or(response.interact_pointer_pos());
    if let Some(start) = start.filter(|_| response.clicked() || response.drag_started_by(egui::PointerButton::Primary))
    {
        let index = nearest(&knots, start).unwrap_or_else(|| {
            let ((value, opacity), own) = (under(start), ink(between(&knots, palette, value_at(start.x))));
            let index = knots.partition_point(|knot| knot.value <= value);
            let has_colour = knots.iter().any(|knot| knot.colour.is_some());
            knots.insert(index, Knot { value, opacity, colour: has_colour.then_some([own.r(), own.g(), own.b()]) });
            index
        });
        choose(ui, index);
    }
    match response.interact_pointer_pos() {
        Some(pointer) if response.dragged_by(egui::PointerButton::Primary) => {
            let (index, (value, opacity)) = (chosen(ui, knots.len()), under(pointer));
            move_knot(&mut knots, index, value);
            knots[index].opacity = opacity;
        }
        Some(pointer) if response.secondary_clicked() => {
            nearest(&knots, pointer).into_iter().for_each(|index| remove(&mut knots, index));
        }
        _ => {}
    }

    let (painter, colours, mut mesh) = (ui.painter_at(bars.expand(2.0)), colours(ui), egui::Mesh::default());
    let mut line = Vec::new();
    for column in 0..plot.width() as usize {
        let x = plot.left() + column as f32;
        let matter = between(&knots, palette, value_at(x + 0.5));
        let strip = Rect::from_min_max(pos2(x, height(matter[3])), pos2(x + 1.0, plot.bottom()));
        mesh.add_colored_rect(strip, ink(matter).gamma_multiply(0.6));
        line.push(strip.center_top());
    }
    painter.add(mesh);
    painter.line(line, Stroke::new(1.5, colours.strong));
    let hovered = response.hover_pos().and_then(|pointer| nearest(&knots, pointer));
    for (index, knot) in knots.iter().enumerate() {
        let is_chosen = index == chosen(ui, knots.len());
        let radius = if is_chosen || hovered == Some(index) { 5.0 } else { 3.5 };
        let fill = ink(between(&knots[index..=index], palette, knot.value));
        painter.circle_stroke(place(knot), radius + 1.5, Stroke::new(1.5, colours.canvas));
        painter.circle(
            place(knot),
            radius,
            fill,
            Stroke::new(1.5, if is_chosen { colours.accent } else { colours.strong }),
        );
    }
    response.on_hover_cursor(if hovered.is_some() { egui::CursorIcon::Grab } else { egui::CursorIcon::Crosshair });
    if knots != before {
        *transfer = Transfer::Knots(knots);
    }
}

pub(super) fn presets(ui: &mut Ui, is_like_ct: bool, transfer: &mut Transfer) {
    let choice = |&preset: &Preset| {
        let tip = match preset {
            Preset::Ramp => "From clear to opaque across the range, in the colour map's colours",
            Preset::Surface => "Solid above the middle of the range",
            Preset::Shells => "Three surfaces, one within the other",
            Preset::Bone => "For CT: bone alone",
            Preset::Tissue => "For CT: bone, seen through skin and muscle",
        };
        Choice::new(Transfer::Preset(preset), format!("{preset:?}"), tip)
    };
    let offered = Preset::ALL.iter().filter(|preset| is_like_ct || !preset.is_for_ct());
    segmented(ui, "Transfer", transfer, offered.map(choice));
}

/// The chosen knot as numbers, which also serves those who have no pointer.
pub(super) fn fields(ui: &mut Ui, palette: Palette, transfer: &mut Transfer) {
    let before = transfer.knots(palette);
    let (mut knots, index) = (before.clone(), chosen(ui, before.len()));
    hint(ui, "The chosen point's value, opacity and colour:");
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let next = ui.button(format!("{} of {}", index + 1, knots.len())).accessible_name("Next point");
        if next.on_hover_text("Choose the next point").clicked() {
            choose(ui, (index + 1) % knots.len());
        }
        let (knot, width) = (knots[index], (ui.available_width() - 108.0).max(40.0));
        let value = widgets::value_field(ui, "Point's value", rounded(knot.value, 5), width, parse::finite_number);
        value.into_iter().for_each(|value| move_knot(&mut knots, index, value));
        let opacity = widgets::value_field(ui, "Point's opacity", rounded(knot.opacity, 3), 44.0, parse::finite_number);
        knots[index].opacity = opacity.unwrap_or(knot.opacity).clamp(0.0, 1.0);
        let own = ink(between(&[knot], palette, knot.value));
        let mut colour = [own.r(), own.g(), own.b()];
        ui.add_enabled_ui(palette.shown != Shown::Rgb, |ui| {
            if ui.color_edit_button_srgb(&mut colour).accessible_name("Point's colour").changed() {
                knots[index].colour = Some(colour);
            }
        });
        let button = ui.add_enabled(knots.len() > 2, egui::Button::new("×")).accessible_name("Remove the point");
        if button.on_hover_text("Remove the point").clicked() {
            remove(&mut knots, index);
        }
    });
    hint(ui, "On the curve, drag a point, click to add one, and right-click to remove it.");
    if knots != before {
        *transfer = Transfer::Knots(knots);
    }
}
