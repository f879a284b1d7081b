//! A diagnosis under the window's settings: its verdict, and each cause with its buttons.

use std::sync::Arc;

use egui::{Label, RichText, Ui};

use crate::error::Result;
use crate::gui::app::{Action, Desk};
use crate::gui::document::Document;
use crate::gui::inquiry::Premise;
use crate::gui::room;
use crate::gui::task::Task;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, hint};
use crate::gui::workbench::upload_bytes;
use crate::present::diagnosis;
use crate::{Cause, CopyOptions, Diagnosis, Evidence, Question, Remedy, Status, TextureData};

struct Answer {
    question: Question,
    diagnosis: Diagnosis,
}

/// A diagnosis stays while its causes are previewed, so it remembers the settings that it was made under.
#[derive(Default)]
pub(super) struct Causes {
    pub premise: Option<Premise>,
    searching: Option<Task<Answer>>,
    answer: Option<Result<Answer>>,
}

/// The host's data, and the settings as a question with nothing observed yet.
fn stated(document: &Document, premise: &Premise) -> Result<(TextureData, Question)> {
    let held = document.whole("a diagnosis")?;
    // The search makes the texels again, and a transposed copy.
    let [_, converted] = upload_bytes(&premise.settings.descriptor(document), &held.data);
    room::require("a diagnosis", converted + held.host.bytes().len())?;
    let descriptor = premise.settings.options_for(document);
    let (mut copy, host) = (document.copy_under(&descriptor), held.host.header());
    let data = if copy.with_defaults(host) == CopyOptions::default().with_defaults(host) {
        held.data.clone()
    } else if held.data.levels().len() > 1 {
        // Levels are made from the array, so its copy is behind them.
        copy = CopyOptions::default();
        held.data.clone()
    } else {
        held.host.clone().into()
    };
    let (permute, like) = (document.origin.options.permute, premise.settings.request(document));
    let like = crate::Request { at: Default::default(), ..like };
    Ok((data, Question { copy, permute, texture: descriptor.texture, descriptor, like, ..Default::default() }))
}

impl Causes {
    /// `search` may complete the question.
    pub fn start(
        &mut self,
        context: &egui::Context,
        document: &Arc<Document>,
        premise: Premise,
        search: impl FnOnce(&TextureData, &mut Question) -> Result<Diagnosis> + Send + 'static,
    ) {
        let document = document.clone();
        self.premise = Some(premise.clone());
        self.searching = Some(Task::spawn(context, move |progress| {
            let document = match document.origin == premise.origin {
                true => document,
                false => Arc::new(Document::load(premise.origin.clone(), progress, drop)?),
            };
            let (host, mut question) = stated(&document, &premise)?;
            Ok(Answer { diagnosis: search(&host, &mut question)?, question })
        }));
    }

    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        self.answer.as_ref()?.as_ref().ok().map(|answer| &answer.diagnosis)
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.searching.is_none()
    }

    pub fn receive(&mut self) {
        self.answer = Task::poll(&mut self.searching).or(self.answer.take());
    }

    pub fn show_verdict(&self, ui: &mut Ui) {
        match &self.answer {
            _ if self.searching.is_some() => drop(hint(ui, "Searching…")),
            Some(Ok(answer)) => show_verdict(ui, &answer.diagnosis),
            Some(Err(error)) => widgets::error(ui, error),
            None => {}
        }
    }

    /// The likeliest cause, or else all that follows it.
    pub fn show_causes(&self, ui: &mut Ui, desk: &mut Desk, is_first: bool) {
        let (Some(Ok(Answer { question, diagnosis })), Some(premise), None) =
            (&self.answer, &self.premise, &self.searching)
        else {
            return;
        };
        let is_lead = diagnosis.status != Status::Explained;
        for (number, cause) in (1..).zip(&diagnosis.causes).filter(|(number, _)| (*number == 1) == is_first) {
            let tint = if is_lead { colours(ui).faint } else { colours(ui).warning };
            let chosen = widgets::card(ui, tint, |ui| show_cause(ui, number, cause, question, is_lead));
            desk.actions.extend(chosen.map(|remedy| Action::Apply(Box::new((remedy, premise.origin.clone())))));
        }
        if is_first {
            return;
        }
        diagnosis::next_step(diagnosis).map(|step| hint(ui, step));
        let mut findings = diagnosis.findings.clone();
        // The lines may have named another kind than the one on show.
        for remedy in findings.iter_mut().filter_map(|finding| finding.remedy.as_mut()) {
            remedy.descriptor.get_or_insert(question.descriptor);
        }
        super::findings::show_all(ui, desk, &findings);
    }
}

fn show_verdict(ui: &mut Ui, diagnosis: &Diagnosis) {
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(diagnosis::headline(diagnosis)).color(colours(ui).strong)).wrap());
    if let Some((evidence, why)) = diagnosis::evidence(diagnosis) {
        let (filled, colour) = match evidence {
            Evidence::Strong => (3, colours(ui).texture),
            Evidence::Fair => (2, colours(ui).warning),
            _ => (1, colours(ui).warning),
        };
        ui.horizontal(|ui| {
            let (place, _) = ui.allocate_exact_size(egui::vec2(40.0, 14.0), egui::Sense::hover());
            for bar in 0..3u8 {
                let corner = place.left_center() + egui::vec2(14.0 * f32::from(bar), -3.0);
                let fill = if bar < filled { colour } else { colours(ui).hover };
                ui.painter().rect_filled(egui::Rect::from_min_size(corner, egui::vec2(12.0, 6.0)), 2, fill);
            }
            ui.label(RichText::new(format!("Evidence: {evidence}")).font(bold(12.0)).color(colour));
        });
        hint(ui, why);
    }
    diagnosis.notes.iter().for_each(|note| drop(hint(ui, note)));
}

/// Returns the settings that a button asks for.
fn show_cause(ui: &mut Ui, number: usize, cause: &Cause, question: &Question, is_lead: bool) -> Option<Remedy> {
    let (title, colour) = match is_lead {
        true => (format!("Lead {number}: {}", cause.message), colours(ui).text),
        false => (format!("{number}. {}", cause.message), colours(ui).warning),
    };
    ui.add(Label::new(RichText::new(title).size(12.0).color(colour)).wrap());
    if !is_lead {
        ui.add(Label::new(RichText::new(&cause.remedy).size(12.0)).wrap());
    }
    let buttons = |ui: &mut Ui| {
        let preview = ui
            .button("Preview")
            .on_hover_text("Show the settings under which your values appear")
            .accessible_name(format!("Preview cause {number}"));
        let cure =
            if is_lead { ui.button(&cause.cure.label) } else { widgets::primary_button(ui, true, &cause.cure.label) };
        (preview.clicked(), cure.clicked())
    };
    match ui.horizontal_wrapped(buttons).inner {
        (true, _) => {
            let preview = &cause.preview;
            let copy = CopyOptions { pitch: preview.descriptor.pitch.or(preview.copy.pitch), ..preview.copy };
            Some(Remedy {
                descriptor: Some(preview.descriptor),
                request: preview.requests.first().copied(),
                copy: Some(copy).filter(|&copy| copy != question.copy),
                permute: preview.permute,
                ..Remedy::default()
            })
        }
        // The copy goes back to that of the premise, in case a preview has changed it.
        (_, true) => Some(Remedy { copy: None, ..cause.cure.clone() }),
        _ => None,
    }
}
