//! From the values that the user's kernel printed to the mistakes that give them.

use std::sync::Arc;

use egui::{Label, RichText, TextEdit, TextStyle, Ui};

use crate::error::Result;
use crate::gui::app::{Action, Desk};
use crate::gui::document::{Document, DocumentOrigin};
use crate::gui::settings::Settings;
use crate::gui::task::Task;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::present::diagnosis;
use crate::{Cause, CopyOptions, Diagnosis, GotAs, Question, Remedy, TextureData, TextureKind, Transcript};

/// A diagnosis stays while its causes are previewed, so it remembers the settings that it was made under.
pub(super) struct Answer {
    origin: DocumentOrigin,
    question: Question,
    diagnosis: Diagnosis,
    skipped_lines: usize,
}

#[derive(Default)]
pub(super) struct DiagnosePanel {
    pub printed: String,
    got_as: Option<GotAs>,
    pub searching: Option<Task<Answer>>,
    answer: Option<Result<Answer>>,
}

impl DiagnosePanel {
    pub fn start(&mut self, context: &egui::Context, document: &Arc<Document>, settings: &Settings) {
        let (document, printed, settings, got_as) =
            (document.clone(), self.printed.clone(), settings.clone(), self.got_as);
        self.answer = None;
        self.searching = Some(Task::spawn(context, move |_| {
            let (host, mut question) = stated(&document, &settings);
            let (kind, like) = (settings.descriptor(&document).kind, settings.request(&document));
            let is_chosen = settings.options.kind.is_some();
            let (kind, transcript) = match Transcript::parse_like(&printed, kind, &like) {
                Err(error) if is_chosen => return Err(error),
                Err(error) => (TextureKind::ThreeD, Transcript::parse(&printed).map_err(|_| error)?),
                Ok(transcript) => (kind, transcript),
            };
            let called = transcript.observations.iter().find_map(|observation| observation.kind);
            question.descriptor.kind = called.filter(|_| !is_chosen).or(Some(kind));
            (question.observations, question.got_as) = (transcript.observations, got_as);
            Ok(Answer {
                diagnosis: crate::diagnose_texture(&host, &question)?,
                origin: document.origin.clone(),
                question,
                skipped_lines: transcript.skipped.len(),
            })
        }));
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.answer = Task::poll(&mut self.searching).or(self.answer.take());
        heading(ui, "What your kernel printed");
        hint(
            ui,
            "Set the options on the left to what you meant. Then paste coordinates and results, one fetch to a line.",
        );
        let field = TextEdit::multiline(&mut self.printed)
            .font(TextStyle::Monospace)
            .hint_text("tex3D(2.5, 1.5, 0.5) = 305.078");
        let edit = |ui: &mut Ui| {
            ui.add(field.desired_rows(5).desired_width(f32::INFINITY)).accessible_name("Printed values").changed()
        };
        if egui::ScrollArea::vertical().id_salt("printed").max_height(96.0).show(ui, edit).inner {
            (self.answer, self.searching) = (None, None);
        }
        let ways = GotAs::ALL.iter().map(|&way| Choice::new(Some(way), way, ""));
        row(ui, "Printed as", 64.0, |ui| {
            segmented(
                ui,
                "Printed as",
                &mut self.got_as,
                [Choice::new(None, "any", "Each is tried")].into_iter().chain(ways),
            )
        });
        if widgets::primary_button(ui, !self.printed.trim().is_empty(), "Find the cause").clicked() {
            self.start(ui.ctx(), desk.document, desk.settings);
        }
        match &self.answer {
            Some(Ok(answer)) => show_answer(ui, desk, answer),
            Some(Err(error)) => widgets::error(ui, error),
            None => self.searching.iter().for_each(|_| drop(hint(ui, "Searching…"))),
        }
    }
}

/// The host's data, and the settings on the left as a question with nothing observed yet.
fn stated(document: &Document, settings: &Settings) -> (TextureData, Question) {
    let descriptor = settings.options_for(document);
    let (mut copy, host) = (document.copy_under(&descriptor), document.host.header());
    let data = if copy.with_defaults(host) == CopyOptions::default().with_defaults(host) {
        document.data.clone()
    } else if document.data.levels().len() > 1 {
        // Levels are made from the array, so its copy is behind them.
        copy = CopyOptions::default();
        document.data.clone()
    } else {
        document.host.clone().into()
    };
    let permute = document.origin.options.permute;
    (data, Question { copy, permute, texture: descriptor.texture, descriptor, ..Default::default() })
}

fn show_answer(ui: &mut Ui, desk: &mut Desk, answer: &Answer) {
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(diagnosis::headline(&answer.diagnosis)).color(colours(ui).strong)).wrap());
    if answer.skipped_lines > 0 {
        hint(ui, format!("{} lines without a coordinate and a value were passed over.", answer.skipped_lines));
    }
    for (number, cause) in (1..).zip(&answer.diagnosis.causes) {
        let chosen = widgets::card(ui, colours(ui).warning, |ui| show_cause(ui, number, cause, &answer.question));
        desk.actions.extend(chosen.map(|remedy| Action::Apply(Box::new((remedy, answer.origin.clone())))));
    }
    diagnosis::next_step(&answer.diagnosis).map(|step| hint(ui, step));
    let mut findings = answer.diagnosis.findings.clone();
    // The lines may have named another kind than the one on show.
    for remedy in findings.iter_mut().filter_map(|finding| finding.remedy.as_mut()) {
        remedy.descriptor.get_or_insert(answer.question.descriptor);
    }
    super::findings::show_all(ui, desk, &findings);
}

/// Returns the settings that a button asks for.
fn show_cause(ui: &mut Ui, number: usize, cause: &Cause, question: &Question) -> Option<Remedy> {
    ui.add(
        Label::new(RichText::new(format!("{number}. {}", cause.message)).size(12.0).color(colours(ui).warning)).wrap(),
    );
    ui.add(Label::new(RichText::new(&cause.remedy).size(12.0)).wrap());
    let buttons = |ui: &mut Ui| {
        let preview = ui
            .button("Preview")
            .on_hover_text("Show the settings under which your values appear")
            .accessible_name(format!("Preview cause {number}"));
        (preview.clicked(), widgets::primary_button(ui, true, &cause.cure.label).clicked())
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
        // The copy goes back to that of the answer's origin, in case a preview has changed it.
        (_, true) => Some(Remedy { copy: None, ..cause.cure.clone() }),
        _ => None,
    }
}
