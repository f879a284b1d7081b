//! A capture's launches, sites and textures. What is chosen here drives every other pane.

use egui::{Align2, Color32, FontId, Sense, Ui, vec2};

use crate::Severity;
use crate::capture::{Capture, counted};
use crate::gui::app::Desk;
use crate::gui::recorded::{Event, Visit};
use crate::gui::theme::{bold, colours};
use crate::present::report;
use crate::present::text::one_line;

const ROW_HEIGHT: f32 = 20.0;

/// What stands at a row's left and right, and its tooltip.
fn words(capture: &Capture, event: Event) -> [String; 3] {
    match event {
        Event::Heading(name) => [name.into(), String::new(), String::new()],
        Event::Launch(number) => {
            let launch = &capture.recording.launches[number];
            let last = launch.first.saturating_add(launch.count.saturating_sub(1));
            let which = if last > launch.first { format!("{} to {last}", launch.first) } else { last.to_string() };
            let (kernel, [grid, block]) = (one_line(&launch.kernel), [launch.grid, launch.block]);
            let tip = format!("{kernel}, launch {which}\ngrid {grid:?}, block {block:?}");
            [kernel, if last > 1 { format!("#{which}") } else { String::new() }, tip]
        }
        Event::Site(launch, number) => {
            let site = &capture.sites[number];
            let own = capture.tallies(site).filter(|(own, _)| *own == launch);
            let count = own.fold(0, |sum, (_, tally)| tally.count.saturating_add(sum));
            let place =
                site.places.first().map_or(format!("site {}", number + 1), |place| one_line(&place.to_string()));
            let tip = format!(
                "{}\n{}",
                report::location(&site.places, &site.kernel),
                report::count(count, "fetch", "fetches")
            );
            [format!("{place}  {}", site.call()), counted(count), tip]
        }
        Event::Texture(number) => {
            let about = report::texture(capture, number);
            [format!("{}  {about}", number + 1), String::new(), about]
        }
    }
}

pub(super) fn show(ui: &mut Ui, desk: &mut Desk, visit: &Visit) {
    let (events, focus) = (&visit.run.events, visit.focus);
    let is_chosen = |event: Event| match event {
        Event::Site(launch, site) => (Some(launch), Some(site)) == (focus.launch, focus.site),
        Event::Texture(texture) => focus.site.is_none() && focus.finding.is_none() && focus.texture == Some(texture),
        _ => false,
    };
    let most = ui.available_height() * if visit.shown.is_ok() { 0.42 } else { 1.0 };
    let mut list = egui::ScrollArea::vertical().id_salt("events").max_height(most);
    // A choice that was made elsewhere is brought into view.
    let id = egui::Id::unique("followed focus");
    if ui.data_mut(|data| data.get_temp_mut_or_default::<Option<_>>(id).replace(focus)) != Some(focus) {
        let row = events.iter().position(|&event| is_chosen(event)).filter(|_| !ui.ui_contains_pointer());
        if let Some(row) = row {
            list = list.vertical_scroll_offset((row as f32 * ROW_HEIGHT - most / 2.0).max(0.0));
        }
    }
    ui.add_space(4.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        list.show_rows(ui, ROW_HEIGHT, events.len(), |ui, rows| {
            for &event in &events[rows] {
                if row(ui, visit, event, is_chosen(event)) {
                    desk.focus_on(visit.run.of_event(event));
                }
            }
        });
    });
    ui.separator();
}

/// Returns whether it was clicked.
fn row(ui: &mut Ui, visit: &Visit, event: Event, is_chosen: bool) -> bool {
    let (capture, colours) = (visit.capture(), colours(ui));
    let ([left, right, tip], is_heading) = (words(capture, event), matches!(event, Event::Heading(_)));
    let sense = if is_heading { Sense::hover() } else { Sense::click() };
    let (place, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), sense);
    let is_wrong = match event {
        Event::Site(_, site) => {
            capture.sites[site].findings.iter().any(|&it| capture.findings[it].finding.severity == Severity::Mistake)
        }
        Event::Launch(launch) => capture.recording.launches[launch].error != 0,
        _ => false,
    };
    let (indent, font, ink, kind) = match event {
        Event::Heading(_) => (0.0, bold(10.5), colours.faint, ""),
        Event::Launch(_) => (4.0, bold(12.0), colours.strong, "Launch"),
        Event::Site(..) => (18.0, FontId::proportional(12.0), colours.text, "Site"),
        Event::Texture(texture) if visit.focus.texture == Some(texture) => {
            (4.0, FontId::proportional(12.0), colours.texture, "Texture")
        }
        Event::Texture(_) => (4.0, FontId::proportional(12.0), colours.text, "Texture"),
    };
    let painter = ui.painter_at(place);
    if is_chosen || (!is_heading && (response.hovered() || response.has_focus())) {
        painter.rect_filled(place, 4, if is_chosen { colours.accent } else { colours.hover });
    }
    let [ink, faint] = if is_chosen { [Color32::WHITE; 2] } else { [ink, colours.faint] };
    let mut end = painter
        .text(place.right_center() - vec2(4.0, 0.0), Align2::RIGHT_CENTER, right, FontId::monospace(10.5), faint)
        .left();
    if is_wrong {
        let is_site = matches!(event, Event::Site(..));
        end -= if is_site { 0.0 } else { 12.0 };
        let colour = if is_chosen { crate::gui::theme::DARK.warning } else { colours.warning };
        painter.circle_filled(
            egui::pos2(if is_site { place.left() + 9.0 } else { end + 4.0 }, place.center().y),
            3.5,
            colour,
        );
    }
    let mut text = egui::text::LayoutJob::simple_singleline(left.clone(), font, ink);
    text.wrap = egui::text::TextWrapping::truncate_at_width(end - place.left() - indent - 6.0);
    let text = painter.layout_job(text);
    painter.galley(place.left_center() + vec2(indent, -text.size().y / 2.0), text, ink);
    if is_heading {
        return false;
    }
    let name = format!("{kind} {left}{}", if is_wrong { ", with a mistake" } else { "" });
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
    response.on_hover_text(tip).clicked()
}
