//! Findings, each with the button that mends it.

use egui::{Label, RichText, Ui};

use crate::gui::app::{Action, Desk};
use crate::gui::theme::colours;
use crate::gui::widgets::{self, hint};
use crate::gui::wording::worded;
use crate::{Finding, Severity};

/// What can be told without a fetch.
pub(super) fn of_settings(desk: &Desk) -> Vec<Finding> {
    let mut findings = of_copy(desk);
    if desk.scene().layout().is_ok() {
        findings.extend(of_texture(desk));
    }
    findings
}

pub(super) fn of_copy(desk: &Desk) -> Vec<Finding> {
    crate::inspect::findings::of_copy(&desk.document.copy_under(&desk.scene().options), desk.document.host_header())
}

/// The same for the texture's own settings.
pub(super) fn of_texture(desk: &Desk) -> Vec<Finding> {
    Finding::of_texture(desk.document.specimen(), &desk.scene().options)
}

pub(super) fn show_all(ui: &mut Ui, desk: &mut Desk, findings: &[Finding]) {
    let warning = colours(ui).warning;
    for finding in findings {
        let label = finding.remedy.as_ref().map(|remedy| remedy.label.as_str());
        let (message, fix) = (worded(&finding.message), worded(&finding.fix));
        let is_applied = match finding.severity {
            Severity::Mistake => widgets::card(ui, warning, |ui| {
                ui.add(Label::new(RichText::new(&message).size(12.0).color(warning)).wrap());
                ui.add(Label::new(RichText::new(&fix).size(12.0)).wrap());
                label.is_some_and(|label| widgets::primary_button(ui, true, label).clicked())
            }),
            Severity::Note => {
                hint(ui, &message).on_hover_text(&fix);
                label.is_some_and(|label| ui.small_button(label).on_hover_text(&fix).clicked())
            }
        };
        if let Some(remedy) = finding.remedy.clone().filter(|_| is_applied) {
            desk.actions.push(Action::Apply(Box::new((remedy, desk.document.origin.clone()))));
        }
    }
}
