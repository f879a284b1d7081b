//! The right column: the ways to ask why.

use std::sync::Arc;

use egui::Ui;

use super::code::CodePanel;
use super::compare::{ComparePanel, Stage};
use super::diagnose::DiagnosePanel;
use super::examples;
use super::probe::ProbePanel;
use super::report::{self, ReportPanel};
use super::upload::UploadPanel;
use crate::gui::app::Desk;
use crate::gui::document::{Document, DocumentOrigin};
use crate::gui::inquiry::{Inquiry, Premise, PrintedInquiry};
use crate::gui::position::chosen_fetch;
use crate::gui::settings::Settings;
use crate::gui::widgets::{Choice, scrolled, segmented};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::gui) enum Tab {
    /// Only a capture has one.
    Report,
    #[default]
    Probe,
    Diagnose,
    Upload,
    Compare,
    Code,
}

#[derive(Default)]
pub(in crate::gui) struct Inspector {
    pub tab: Tab,
    pub probe: ProbePanel,
    diagnose: DiagnosePanel,
    upload: UploadPanel,
    compare: ComparePanel,
    code: CodePanel,
    report: ReportPanel,
}

impl Inspector {
    /// Forgets what belonged to the last volume, and takes what an example brings.
    pub fn start_on(
        &mut self,
        context: &egui::Context,
        document: &Arc<Document>,
        settings: &Settings,
        scene: Option<crate::Scene>,
    ) {
        (self.tab, self.diagnose, self.compare) = Default::default();
        let Some(scene) = scene else { return };
        scene.second.into_iter().for_each(|second| self.compare.take_example(&document.origin, second));
        if let Some(printed) = scene.printed {
            let premise = Some(Premise { origin: document.origin.clone(), settings: settings.clone() });
            let inquiry = PrintedInquiry { printed, premise, ..Default::default() };
            (self.tab, self.diagnose) = (Tab::Diagnose, DiagnosePanel::resumed(context, document, inquiry));
        }
    }

    /// What a workspace keeps.
    pub fn inquiry(&self) -> Inquiry {
        Inquiry { tab: self.tab, diagnosis: self.diagnose.inquiry(), comparison: self.compare.inquiry() }
    }

    pub fn resume(&mut self, context: &egui::Context, document: &Arc<Document>, inquiry: Inquiry) {
        (self.tab, self.diagnose) = (inquiry.tab, DiagnosePanel::resumed(context, document, inquiry.diagnosis));
        self.compare = inquiry.comparison.map(|it| ComparePanel::resumed(context, document, it)).unwrap_or_default();
    }

    pub fn compare_with(&mut self, context: &egui::Context, second: DocumentOrigin) {
        self.tab = Tab::Compare;
        self.compare.open(context, second);
    }

    /// What takes the canvas's place while two volumes are compared.
    pub fn comparison(&mut self) -> Option<&mut Stage> {
        self.compare.stage.as_mut().filter(|_| self.tab == Tab::Compare)
    }

    /// `last_fetch` is the one of a capture's that was last chosen.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, last_fetch: usize) {
        let document = desk.document;
        let is_offered = |tab| if tab == Tab::Report { document.visit.is_some() } else { document.blank().is_none() };
        if !is_offered(self.tab) {
            self.tab = if document.visit.is_some() { Tab::Report } else { Tab::Probe };
        }
        let tabs = [
            (Tab::Report, "The program's mistakes, by source line"),
            (Tab::Probe, "One fetch, step by step"),
            (Tab::Diagnose, "Find the mistake behind the values that your kernel printed"),
            (Tab::Upload, "The copy into the array"),
            (Tab::Compare, "This volume against another"),
            (Tab::Code, "A program that makes this fetch"),
        ];
        ui.add_space(4.0);
        // The column widens for code, and the tabs stay under the pointer.
        let width = crate::gui::sizes::Columns::new(ui.ctx(), ui.ctx().content_rect().width(), false).right.0 - 24.0;
        ui.horizontal(|ui| {
            ui.add_space((ui.available_width() - width).max(0.0));
            let tabs = tabs.into_iter().filter(|(tab, _)| is_offered(*tab));
            segmented(ui, "Tab", &mut self.tab, tabs.map(|(tab, tip)| Choice::new(tab, format!("{tab:?}"), tip)));
        });
        examples::guidance(ui, desk);
        let tab = self.tab as u8;
        match self.tab {
            Tab::Report => scrolled(ui, tab, |ui| document.visit.iter().for_each(|it| self.report.show(ui, desk, it))),
            Tab::Probe => {
                let chosen = chosen_fetch(document, desk.settings, last_fetch).filter(|_| desk.settings.is_pinned);
                document.visit.iter().zip(chosen).for_each(|(visit, number)| report::thread(ui, visit, number));
                self.probe.show(ui, desk);
            }
            Tab::Diagnose => scrolled(ui, tab, |ui| self.diagnose.show(ui, desk)),
            Tab::Upload => scrolled(ui, tab, |ui| self.upload.show(ui, desk)),
            Tab::Compare => scrolled(ui, tab, |ui| self.compare.show(ui, desk)),
            Tab::Code => self.code.show(ui, desk),
        }
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        (self.tab != Tab::Diagnose || self.diagnose.causes.is_idle())
            && (self.tab != Tab::Compare || self.compare.is_idle())
    }
}
