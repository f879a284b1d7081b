//! A capture's sampled fetches as a table, from which a fetch or a thread is chosen.

use egui::{Align, Align2, Color32, FontId, Layout, Rect, RichText, Sense, Ui, UiBuilder, vec2};

use super::fetch_marks::{Mark, Style};
use crate::Lookup;
use crate::capture::counted;
use crate::error::{Error, Result};
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::outcome::{self, Outcome};
use crate::gui::panels::inspector::Tab;
use crate::gui::position::chosen_fetch;
use crate::gui::recorded::{Kept, Visit};
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, Choice, hint, segmented};
use crate::present::numbers::{list, single};
use crate::present::parse;

const ROW_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub(super) struct FetchTable {
    pub style: Style,
    /// Whether the view fits every fetch, however far out.
    pub fits_all: bool,
    /// The one that was chosen last.
    pub last: usize,
    /// `blockIdx` and `threadIdx`, as typed.
    wanted: [String; 2],
    outcome: Outcome,
    /// The row that was last brought into view.
    followed: Option<usize>,
}

/// Parts that are left out are 0. An empty field takes any.
fn index(text: &str) -> Result<Option<[u32; 3]>> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let parts: Vec<u32> = parse::numbers(text)?;
    let whole = (parts.len() <= 3).then(|| [0, 1, 2].map(|axis| parts.get(axis).copied().unwrap_or(0)));
    whole.map(Some).ok_or_else(|| Error::invalid("an index has three parts", "Write it as in 3, 1"))
}

/// The arguments after the texture.
fn arguments(visit: &Visit, kept: &Kept) -> String {
    let count = visit.site().and_then(|site| site.form.kind()).map_or(3, |kind| kind.coordinates());
    let at = list(&kept.request.at.to_array()[..count], single);
    let at = kept.request.layer.map_or(at.clone(), |layer| format!("{at}, {layer}"));
    match kept.request.lookup {
        Lookup::Index(index) => index.to_string(),
        Lookup::Lod(lod) => format!("{at}, {}", single(lod)),
        _ => at,
    }
}

impl FetchTable {
    /// Those of the threads that are asked for.
    fn listed(&self, visit: &Visit) -> Result<Vec<usize>> {
        let (block, thread) = (index(&self.wanted[0])?, index(&self.wanted[1])?);
        let is_wanted = |kept: &Kept| {
            block.is_none_or(|block| block == kept.fetch.block()) && thread.is_none_or(|it| it == kept.fetch.thread())
        };
        Ok((0..visit.fetches.len()).filter(|&number| is_wanted(&visit.fetches[number])).collect())
    }

    /// The same, but for those whose coordinates are not finite, which have no place.
    pub fn marks(&self, desk: &Desk) -> Vec<Mark> {
        let (Some(visit), descriptor) = (&desk.document.visit, desk.descriptor()) else { return Vec::new() };
        let all =
            self.listed(visit).unwrap_or_default().into_iter().map(|number| (number, &visit.fetches[number].request));
        let finite = all.filter(|(_, request)| request.at.to_array().iter().all(|part| part.is_finite()));
        finite.map(|(number, request)| Mark::new(number, &descriptor, request)).collect()
    }

    /// Opens one in the probe.
    pub fn choose(&mut self, desk: &mut Desk, number: usize) {
        self.last = number;
        if let Some(visit) = desk.document.visit.as_ref().filter(|visit| visit.shown.is_ok()) {
            desk.settings.make(visit.fetches[number].request);
            desk.actions.push(Action::Run(Command::Inspect(Tab::Probe)));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, visit: &Visit, place: Rect) {
        ui.painter().rect_filled(place, 0, colours(ui).panel);
        let mut ui = ui.new_child(UiBuilder::new().max_rect(place.shrink2(vec2(10.0, 4.0))).id_salt("fetches"));
        let is_searched = ui.horizontal(|ui| self.bar(ui, desk, visit)).inner;
        let listed = match self.listed(visit) {
            Ok(listed) if listed.is_empty() => {
                let (kept, all) = (counted(visit.fetches.len() as u64), counted(visit.count));
                return drop(hint(
                    &mut ui,
                    format!("No such thread is among the {kept} fetches that were kept of {all}."),
                ));
            }
            Ok(listed) => listed,
            Err(error) => return widgets::error(&mut ui, &error),
        };
        if is_searched && self.wanted.iter().any(|text| !text.trim().is_empty()) {
            self.choose(desk, listed[0]);
        }
        let chosen = chosen_fetch(desk.document, desk.settings, self.last).filter(|_| visit.shown.is_ok());
        let (results, colours) = (self.outcome.results(desk, visit), colours(&ui));
        let is_altered = outcome::is_altered(desk, visit);
        let shares: &[f32] = if is_altered { &[0.0, 0.1, 0.21, 0.62, 0.81, 1.0] } else { &[0.0, 0.1, 0.21, 0.76, 1.0] };
        let write = |ui: &Ui, row: Rect, cells: [(&str, Color32); 5], font: FontId| {
            for ((text, ink), edges) in cells.into_iter().zip(shares.windows(2)) {
                let [left, right] = [edges[0], edges[1]].map(|share| row.left() + 4.0 + share * (row.width() - 4.0));
                // A number that is cut short says so.
                let mut job = egui::text::LayoutJob::simple_singleline(text.into(), font.clone(), ink);
                job.wrap = egui::text::TextWrapping::truncate_at_width(right - left - 4.0);
                let text = ui.painter().layout_job(job);
                let corner = Align2::LEFT_CENTER.anchor_size(egui::pos2(left, row.center().y), text.size()).min;
                ui.painter().galley(corner, text, ink);
            }
        };
        let call = visit.site().map(|site| site.call()).unwrap_or_default();
        let call = if visit.focus.is_mended { format!("{call} at, with the fix") } else { format!("{call} at") };
        let then = if visit.focus.is_mended { "with the fix" } else { "as set now" };
        let (_, header) = ui.allocate_space(vec2(ui.available_width(), 14.0));
        write(&ui, header, ["block", "thread", &call, "recorded", then].map(|name| (name, colours.faint)), bold(10.5));

        ui.spacing_mut().item_spacing.y = 0.0;
        let mut rows = egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(ROW_HEIGHT);
        let row = chosen.and_then(|chosen| listed.binary_search(&chosen).ok());
        if let Some(row) = row.filter(|_| std::mem::replace(&mut self.followed, row) != row) {
            let above = (ui.available_height() / ROW_HEIGHT / 2.0).floor();
            rows = rows.vertical_scroll_offset((row as f32 - above).max(0.0) * ROW_HEIGHT);
        }
        let mut clicked = None;
        rows.show_rows(&mut ui, ROW_HEIGHT, listed.len(), |ui, rows| {
            for (row, &number) in rows.clone().zip(&listed[rows]) {
                let (kept, is_chosen) = (&visit.fetches[number], chosen == Some(number));
                let (place, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
                let spell = |index: [u32; 3]| {
                    let count = index.iter().rposition(|&part| part != 0).unwrap_or(0) + 1;
                    index[..count].iter().map(u32::to_string).collect::<Vec<_>>().join(",")
                };
                let [block, thread] = [kept.fetch.block(), kept.fetch.thread()].map(spell);
                let (at, recorded) = (arguments(visit, kept), visit.spell(kept.fetch.result));
                let now = results.map(|results| visit.spell(results[number])).unwrap_or_default();
                if is_chosen || response.hovered() || response.has_focus() {
                    let fill =
                        if is_chosen { colours.panel.lerp_to_gamma(colours.accent, 0.35) } else { colours.hover };
                    ui.painter().rect_filled(place, 3, fill);
                }
                let is_outside = visit.shown.is_ok() && Mark::new(number, &desk.descriptor(), &kept.request).is_outside;
                let inks = [
                    colours.text,
                    colours.text,
                    if is_outside { colours.warning } else { colours.text },
                    colours.strong,
                    colours.texture,
                ];
                let cells = [&block, &thread, &at, &recorded, &now];
                write(
                    ui,
                    place,
                    [0, 1, 2, 3, 4].map(|cell| (cells[cell].as_str(), inks[cell])),
                    FontId::monospace(11.0),
                );
                let name = format!(
                    "Block {block}, thread {thread}: ({at}) = {recorded}{}{now}",
                    if now.is_empty() { "" } else { ", then " }
                );
                response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
                clicked = clicked.or(response.on_hover_text(&name).clicked().then_some((row, number)));
            }
        });
        if let Some((row, number)) = clicked {
            self.followed = Some(row);
            self.choose(desk, number);
            desk.actions.push(Action::Run(Command::Reveal));
        }
    }

    /// Returns whether another thread was asked for.
    fn bar(&mut self, ui: &mut Ui, desk: &mut Desk, visit: &Visit) -> bool {
        if visit.shown.is_ok() {
            let styles = [
                Choice::new(Style::Points, "Points", "One for each sampled fetch, in orange outside the texture"),
                Choice::new(Style::Density, "Density", "How many fall in each cell of the screen, at any depth"),
                Choice::new(Style::Hidden, "Off", ""),
            ];
            ui.allocate_ui(vec2(140.0, 22.0), |ui| segmented(ui, "Fetches", &mut self.style, styles));
            let button = ui.add(egui::Button::new("Fit all").selected(self.fits_all));
            if button.on_hover_text("Zoom out as far as the fetches go").clicked() {
                self.fits_all ^= true;
                desk.actions.push(Action::Run(Command::Fit));
            }
        }
        let mut is_changed = false;
        for ((name, example), text) in
            [("Find a block", "blockIdx"), ("Find a thread", "threadIdx")].into_iter().zip(&mut self.wanted)
        {
            is_changed |= widgets::text_field(ui, name, text, example, 76.0).on_hover_text(name).changed();
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let kept = format!("{} kept of {}", counted(visit.fetches.len() as u64), counted(visit.count));
            let kept = if ui.available_width() < 130.0 { counted(visit.fetches.len() as u64) } else { kept };
            ui.add(egui::Label::new(RichText::new(kept).small().weak()).truncate());
        });
        is_changed
    }
}
