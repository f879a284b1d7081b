//! How values become colours. The histogram is the range's control.

use egui::{Rect, Sense, Stroke, StrokeKind, Ui, pos2, vec2};

use super::{NAME_WIDTH, transfer};
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, gradient, heading, row, segmented};
use crate::present::colour::{ColourMap, Palette, Scale, Shown};
use crate::present::histogram::Histogram;
use crate::present::numbers::rounded;
use crate::present::parse;
use crate::present::transfer::Transfer;

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let header = desk.document.header();
    let channels = desk.channels();
    let shows_transfer = desk.settings.shows_rays() && desk.settings.ray_mode == crate::RayMode::Shaded;
    let (palette, curve) = (&mut desk.settings.palette, &mut desk.settings.transfer);
    heading(ui, "Display");
    if channels > 1 {
        let each = (0..channels).map(|channel| Choice::new(Shown::Channel(channel), channel, ""));
        let all = Choice::new(Shown::Rgb, "RGB", "The first three channels as red, green and blue");
        row(ui, "Show", NAME_WIDTH, |ui| segmented(ui, "Show", &mut palette.shown, each.chain([all])));
    } else {
        palette.shown = Shown::Channel(0);
    }
    ui.add_enabled_ui(palette.shown != Shown::Rgb, |ui| {
        row(ui, "Colours", NAME_WIDTH, |ui| swatches(ui, &mut palette.map))
    });
    if shows_transfer {
        transfer::presets(ui, desk.document.is_like_ct(), curve);
    }
    histogram(ui, &desk.document.histogram, palette, shows_transfer.then_some(curve));
    ui.horizontal(|ui| {
        let width = (ui.available_width() - 102.0) / 2.0;
        for (end, name) in ["Range from", "Range to"].into_iter().enumerate() {
            let typed = widgets::value_field(
                ui,
                name,
                rounded(palette.range[end], if palette.range[end].abs() < 0.01 { 3 } else { 5 }),
                width,
                parse::finite_number,
            );
            palette.range[end] = typed.unwrap_or(palette.range[end]);
        }
        for (label, command, is_on) in
            [("Auto", Command::AutoRange, false), ("Log", Command::ToggleLog, palette.is_log)]
        {
            if ui.add(egui::Button::new(label).selected(is_on)).on_hover_text(command.tip(ui.ctx())).clicked() {
                desk.actions.push(Action::Run(command));
            }
        }
    });
    super::bricks::progress(ui, desk.document);
    if shows_transfer {
        transfer::fields(ui, *palette, curve);
    }
    if header.geometry.is_known() {
        let label = if header.geometry.space.is_some() { "True proportions, upright" } else { "True proportions" };
        ui.checkbox(&mut desk.settings.true_proportions, label).on_hover_text(Command::ToggleProportions.tip(ui.ctx()));
    }
}

fn swatches(ui: &mut Ui, current: &mut ColourMap) {
    ui.spacing_mut().item_spacing.x = 3.0;
    let width = (ui.available_width() + 3.0) / ColourMap::ALL.len() as f32 - 3.0;
    for &map in ColourMap::ALL {
        let button = ui.add_sized([width.floor(), 22.0], egui::Button::new("").selected(map == *current));
        let share = if map == ColourMap::Labels { 5.0 / 255.0 } else { 1.0 };
        gradient(ui.painter(), button.rect.shrink(3.0), map, |fraction| fraction * share);
        if button.accessible_name(format!("Colours: {map}")).on_hover_text(map.name()).clicked() {
            *current = map;
        }
    }
}

fn histogram(ui: &mut Ui, histogram: &Histogram, palette: &mut Palette, transfer: Option<&mut Transfer>) {
    const BINS: usize = 58;
    let colours = colours(ui);
    let (_, place) = ui.allocate_space(vec2(ui.available_width(), if transfer.is_some() { 124.0 } else { 66.0 }));
    let (bars, strip) = place.split_top_bottom_at_y(place.bottom() - if transfer.is_some() { 13.0 } else { 9.0 });
    // Under a transfer function's curve, only the strip moves the range.
    let response = ui
        .interact(if transfer.is_some() { strip } else { place }, ui.scope_id().with("histogram"), Sense::DRAG)
        .on_hover_cursor(egui::CursorIcon::ResizeHorizontal)
        .on_hover_text("Drag either end of the range. Counts are on a log scale.");
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, "Histogram"));
    // Far outliers would squeeze everything else into one bin.
    let ([least, most], [low, high]) = (histogram.extent, histogram.automatic_range(palette.is_log));
    let least = if palette.is_log && low > 0.0 { least.max(low / 4.0) } else { least.max(low - (high - low)) };
    let most = most.min(high + (high - low));
    let axis = Scale::new([least, if most > least { most } else { least + 1.0 }], palette.is_log);
    let x_of = |value: f64| place.left() + place.width() * axis.fraction(value).clamp(0.0, 1.0) as f32;
    if let Some((pointer, start)) = response.interact_pointer_pos().zip(ui.input(|input| input.pointer.press_origin()))
    {
        let nearer = usize::from((start.x - x_of(palette.range[1])).abs() < (start.x - x_of(palette.range[0])).abs());
        let end = ui.data_mut(|data| *data.get_temp_mut_or(response.id, nearer));
        palette.range[end] = axis.value(f64::from(((pointer.x - place.left()) / place.width()).clamp(0.0, 1.0)));
    } else {
        ui.data_mut(|data| data.remove::<usize>(response.id));
    }

    let (painter, has_curve) = (ui.painter(), transfer.is_some());
    painter.rect_filled(bars, 3, colours.canvas);
    let counts = histogram.counts(axis, BINS);
    let tallest = (counts.iter().copied().max().unwrap_or(1) as f32).ln_1p().max(1.0);
    let [from, to] = palette.range.map(x_of);
    for (bin, &count) in counts.iter().enumerate() {
        let (left, height) = (
            bars.left() + bars.width() * bin as f32 / BINS as f32,
            (bars.height() - 4.0) * (count as f32).ln_1p() / tallest,
        );
        let bar = Rect::from_min_max(
            pos2(left, bars.bottom() - height),
            pos2(left + bars.width() / BINS as f32 - 1.0, bars.bottom()),
        );
        let is_within = (from.min(to)..=from.max(to)).contains(&bar.center().x);
        painter.rect_filled(
            bar,
            0,
            colours.faint.gamma_multiply(if has_curve {
                0.45
            } else if is_within {
                0.8
            } else {
                0.3
            }),
        );
    }
    let map = if palette.shown == Shown::Rgb { ColourMap::Gray } else { palette.map };
    gradient(painter, strip, map, |fraction| {
        let value = axis.value(fraction.into());
        (if map == ColourMap::Labels { (value.round() + 0.5) / 255.0 } else { palette.scale().fraction(value) }) as f32
    });
    for x in [from, to].map(|x| x.clamp(place.left() + 3.0, place.right() - 3.0)) {
        painter.vline(x, if has_curve { strip } else { place }.y_range(), Stroke::new(1.0, colours.strong));
        let handle = Rect::from_center_size(pos2(x, strip.center().y - 1.0), vec2(6.0, 11.0));
        painter.rect(handle, 2, colours.strong, Stroke::new(1.0, colours.canvas), StrokeKind::Outside);
    }
    if let Some(curve) = transfer {
        transfer::curve(ui, bars, axis, *palette, curve);
    }
}
