//! A capture's findings, most serious first, and the facts of the chosen site.

use egui::{Label, RichText, Sense, Ui};

use crate::Severity;
use crate::capture::{Site, Verdict, counted};
use crate::gui::app::Desk;
use crate::gui::outcome::{self, Outcome};
use crate::gui::recorded::{Focus, Visit};
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, heading, hint};
use crate::gui::wording::worded;
use crate::present::numbers::{list, rounded};
use crate::present::{report, text};

/// Beyond these, only the chosen site's are listed.
const MOST_FINDINGS: usize = 60;

#[derive(Default)]
pub(super) struct ReportPanel {
    outcome: Outcome,
    /// The one whose finding was last brought into view.
    followed: Option<Focus>,
}

impl ReportPanel {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, visit: &Visit) {
        let capture = visit.capture();
        let mistakes = capture.mistakes() as u64;
        let headline = match mistakes {
            _ if !capture.was_watched() && capture.recording.launches.is_empty() => "Nothing was recorded".into(),
            0 => "No mistakes".into(),
            _ => report::count(mistakes, "mistake", "mistakes"),
        };
        ui.add_space(4.0);
        ui.label(RichText::new(headline).font(bold(15.0)).color(colours(ui).strong));
        ui.add(
            Label::new(
                RichText::new(text::one_line(&capture.recording.command.join(" "))).monospace().size(11.0).weak(),
            )
            .truncate(),
        );
        for (number, verdict) in capture.findings.iter().enumerate() {
            let is_chosen = visit.focus.finding == Some(number);
            if is_chosen || number < MOST_FINDINGS || visit.site().is_some_and(|site| site.findings.contains(&number)) {
                ui.push_id(number, |ui| self.finding(ui, desk, visit, number, verdict));
            }
        }
        if capture.findings.len() > MOST_FINDINGS {
            hint(ui, format!("There are {} findings in all. Choose a site to see its own.", capture.findings.len()));
        }
        visit.site().into_iter().for_each(|site| facts(ui, visit, site));
        if !capture.sites.is_empty() {
            heading(ui, "Replay");
            let replay = report::replay(capture).replace("\n    ", " ");
            if capture.replay.differences > 0 { widgets::warning(ui, &replay) } else { drop(hint(ui, replay)) }
        }
    }

    /// Only the chosen one shows its fix. A click chooses another.
    fn finding(&mut self, ui: &mut Ui, desk: &mut Desk, visit: &Visit, number: usize, verdict: &Verdict) {
        let (colours, finding, is_chosen) = (colours(ui), &verdict.finding, visit.focus.finding == Some(number));
        let is_mistake = finding.severity == Severity::Mistake;
        let (tint, ink) = if is_mistake { (colours.warning, colours.warning) } else { (colours.faint, colours.text) };
        let place = Some(report::location(&verdict.places, &verdict.subject)).filter(|place| !place.is_empty());
        let title = format!("{}{}", place.unwrap_or("The run".into()), if is_mistake { "" } else { "  (note)" });
        // What the capture lacks has no site to go to, so its fix is always shown.
        let is_whole = is_chosen || verdict.is_gap();
        let card = ui.scope(|ui| {
            ui.style_mut().interaction.selectable_labels = is_whole;
            widgets::card(ui, tint.gamma_multiply(if is_chosen { 1.0 } else { 0.5 }), |ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                ui.add(Label::new(RichText::new(&title).font(bold(12.0)).color(ink)).truncate());
                let message = RichText::new(worded(&finding.message)).size(12.0);
                if !is_whole {
                    return drop(ui.add(Label::new(message).truncate()));
                }
                ui.add(Label::new(message.color(colours.strong)).wrap());
                if !finding.fix.is_empty() {
                    ui.add(Label::new(RichText::new(worded(&finding.fix)).size(12.0)).wrap());
                }
                if is_chosen {
                    self.mending(ui, desk, visit, verdict);
                }
            });
        });
        if is_chosen {
            if self.followed.replace(visit.focus) != Some(visit.focus) {
                ui.scroll_to_rect_animation(
                    card.response.rect.expand(30.0),
                    None,
                    egui::style::ScrollAnimation::none(),
                );
            }
            ui.painter().rect_stroke(card.response.rect, 5, egui::Stroke::new(1.0, tint), egui::StrokeKind::Inside);
        } else if !is_whole {
            let response = ui.interact(card.response.rect, ui.scope_id().with("choose"), Sense::click());
            response.widget_info(|| {
                egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, format!("Finding at {title}"))
            });
            if response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                let is_here = visit.focus.site.is_some_and(|site| verdict.sites.contains(&site));
                let here = Focus { finding: Some(number), is_mended: false, ..visit.focus };
                desk.focus_on(if is_here { here } else { visit.run.of_finding(number) });
            }
        }
    }

    fn mending(&mut self, ui: &mut Ui, desk: &mut Desk, visit: &Visit, verdict: &Verdict) {
        let Some(mending) = &verdict.mending else { return };
        ui.add_space(2.0);
        if !visit.focus.is_mended {
            let button = widgets::primary_button(ui, true, &format!("Try it: {}", mending.label));
            if button.on_hover_text("Show what these same fetches would then return").clicked() {
                // The fix has the numbers of the first site.
                desk.focus_on(Focus { site: verdict.sites.first().copied(), is_mended: true, ..visit.focus });
            }
            return;
        }
        match self.outcome.results(desk, visit) {
            Some(results) => {
                let was = outcome::range(visit, visit.fetches.iter().map(|kept| kept.fetch.result));
                let then = outcome::range(visit, results.iter().copied());
                widgets::table(ui, &format!("recorded  {was}"));
                ui.label(RichText::new(format!("with it   {then}")).monospace().size(11.5).color(colours(ui).texture));
                hint(ui, outcome::changes(visit, results));
            }
            None if visit.site().is_some_and(|site| site.replay.fetches == 0) => {
                hint(ui, "These fetches cannot be made again, for lack of their content or their rules.");
            }
            None => {}
        }
        if ui.button("Back to the recording").clicked() {
            desk.focus_on(Focus { is_mended: false, ..visit.focus });
        }
    }
}

fn facts(ui: &mut Ui, visit: &Visit, site: &Site) {
    heading(ui, "This site, over every launch");
    let range = |(name, range): (&str, &Option<[f64; 2]>)| {
        range.map(|[least, most]| [name.to_owned(), format!("{} to {}", rounded(least, 7), rounded(most, 7))])
    };
    let counts = [("fetches", Some(site.fetches)), ("outside", site.outside), ("not finite", Some(site.not_finite))];
    let counts = counts.into_iter().filter_map(|(name, count)| Some([name.to_owned(), counted(count?)]));
    let rows: Vec<_> = counts.chain(["x", "y", "z", "layer"].into_iter().zip(&site.ranges).filter_map(range)).collect();
    widgets::table(ui, &text::table(&rows).join("\n"));
    site.texture
        .map(|texture| hint(ui, format!("Texture {}: {}.", texture + 1, report::texture(visit.capture(), texture))));
}

/// Above the probe, while it makes one of the sampled fetches.
pub(super) fn thread(ui: &mut Ui, visit: &Visit, number: usize) {
    let fetch = visit.fetches[number].fetch;
    let [thread, block] = [fetch.thread(), fetch.block()].map(|index| list(&index, |part| part.to_string()));
    let line = format!("Thread ({thread}) of block ({block}) got {} from the card.", visit.spell(fetch.result));
    let more = if visit.focus.is_mended { " This is its fetch with the fix." } else { "" };
    widgets::card(ui, colours(ui).accent, |ui| {
        ui.add(Label::new(RichText::new(line + more).size(12.0).color(colours(ui).strong)).wrap())
    });
}
