//! The readout: the host's value, the texture's, and the steps between them.

use std::time::Duration;

use egui::{Align, FontId, Label, Layout, RichText, Ui};

use super::kept::KeptProbes;
use super::{arguments, findings};
use crate::error::Result;
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::identity::RequestKey;
use crate::gui::position::{host_texel, place_of};
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, heading, hint};
use crate::gui::worker::{Question, SceneKey};
use crate::present::explain::{self, Step};
use crate::present::numbers;
use crate::present::picture::{SecondSampler, View};
use crate::present::summary;
use crate::present::text::{sentence, table};
use crate::{Probe, Request, Severity};

/// A probe, what the upload changed, and the physical values under the second sampler.
type Answer = Result<(Probe, Vec<String>, Option<Vec<f64>>)>;

pub(in crate::gui) struct ProbePanel {
    question: Question<(SceneKey, Option<SecondSampler>, RequestKey), Answer>,
    kept: KeptProbes,
    wants_focus: bool,
}

impl Default for ProbePanel {
    fn default() -> Self {
        Self {
            question: Question::with_patience(Duration::from_millis(4)),
            kept: KeptProbes::default(),
            wants_focus: false,
        }
    }
}

impl ProbePanel {
    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    pub fn latest(&self) -> Option<&Probe> {
        self.question.latest()?.1.as_ref().ok().map(|(probe, ..)| probe)
    }

    /// The last answer, unless it was for other settings.
    fn answer(&self, desk: &Desk) -> Option<&Answer> {
        self.question
            .latest()
            .filter(|((scene, second, _), _)| (scene, *second) == (&desk.scene().key(), second_sampler(desk)))
            .map(|(_, answer)| answer)
    }

    pub fn current(&self, desk: &Desk) -> Option<&Probe> {
        self.answer(desk).and(self.latest())
    }

    /// The canvas and the status bar need the probe too, so it is asked for whichever tab shows.
    pub fn ask(&mut self, desk: &Desk, hover: Option<Request>) {
        let own = desk.request();
        // The pointer's is from the last frame, whose call may have been another.
        let is_alike = |it: &Request| {
            it.layer.is_some() == own.layer.is_some()
                && std::mem::discriminant(&it.lookup) == std::mem::discriminant(&own.lookup)
        };
        let mut wanted = hover.filter(|hover| !desk.settings.is_pinned && is_alike(hover)).unwrap_or(own);
        if !matches!(own.lookup, crate::Lookup::Index(_)) {
            wanted.lookup = own.lookup;
        }
        let (scene, second) = (desk.scene(), second_sampler(desk));
        self.question.ask(desk.worker, &(scene.key(), second, wanted.into()), move |workbench, _| {
            let (probe, notes) =
                workbench.with_sampled(&scene, |texture| Ok((texture.probe_request(&wanted)?, texture.notes())))?;
            let other = second
                .and_then(|second| workbench.with_sampled(&scene.under(second), |it| it.probe_request(&wanted)).ok());
            Ok((probe, notes, other.map(|probe| probe.physical)))
        });
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        // The fields show the coordinate that the numbers below belong to.
        let (descriptor, request) =
            (desk.descriptor(), self.current(desk).map_or(desk.request(), |probe| probe.request));
        title(ui, desk);
        arguments::show(ui, desk, &request, std::mem::take(&mut self.wants_focus));
        let world = summary::world_position(desk.document.header(), place_of(&descriptor, &request));
        world.map(|world| hint(ui, format!("World {world}")));
        ui.add_space(4.0);

        let call =
            RichText::new(explain::call(&descriptor, &request)).monospace().size(11.5).color(colours(ui).texture);
        ui.add(Label::new(call).truncate());
        let host = self
            .current(desk)
            .map_or_else(|| host_texel(desk.document, &descriptor, &request), |probe| probe.host.clone());
        super::values::show(ui, desk, host.as_ref(), self.current(desk));
        if let Some(Ok((.., Some(second)))) = self.answer(desk) {
            widgets::card(ui, colours(ui).second.gamma_multiply(0.75), |ui| {
                ui.label(RichText::new("SECOND SAMPLER").font(bold(10.5)).color(colours(ui).second));
                ui.add(
                    Label::new(
                        RichText::new(format!("= {}", numbers::list(second, numbers::computed)))
                            .monospace()
                            .size(14.0)
                            .color(colours(ui).second),
                    )
                    .wrap(),
                );
            });
        }
        widgets::scrolled(ui, 0, |ui| {
            self.kept.show(ui, desk);
            self.explain(ui, desk);
        });
    }

    fn explain(&self, ui: &mut Ui, desk: &mut Desk) {
        match self.answer(desk) {
            Some(Ok((probe, notes, _))) => explanation(ui, desk, probe, notes),
            Some(Err(error)) => match findings::of_settings(desk) {
                refusals if refusals.iter().any(|finding| finding.severity == Severity::Mistake) => {
                    findings::show_all(ui, desk, &refusals)
                }
                _ => widgets::error(ui, error),
            },
            None => drop(hint(ui, "Sampling…")),
        }
    }
}

fn second_sampler(desk: &Desk) -> Option<SecondSampler> {
    (desk.settings.view_in_force() == View::Samplers).then_some(desk.settings.second)
}

fn title(ui: &mut Ui, desk: &mut Desk) {
    ui.horizontal(|ui| {
        ui.vertical(|ui| heading(ui, if desk.settings.is_pinned { "Probe, pinned" } else { "Probe, at the pointer" }));
        ui.with_layout(Layout::right_to_left(Align::Max), |ui| {
            let unpin = desk.settings.is_pinned.then_some((Command::Unpin, "Unpin"));
            for (command, label) in
                [(Command::CopyProbe, "Copy"), (Command::KeepProbe, "Keep")].into_iter().chain(unpin)
            {
                if ui.small_button(label).on_hover_text(command.tip(ui.ctx())).clicked() {
                    desk.actions.push(Action::Run(command));
                }
            }
        });
    });
}

fn explanation(ui: &mut Ui, desk: &mut Desk, probe: &Probe, notes: &[String]) {
    let provenance = explain::provenance(probe);
    if probe.model_bits.as_ref().is_some_and(|model| *model != probe.bits) {
        widgets::warning(ui, &provenance);
    } else {
        hint(ui, provenance);
    }
    for note in notes {
        hint(ui, sentence(note));
    }
    let of_copy = findings::of_copy(desk);
    let all = desk.document.dataset.findings().into_iter().chain(of_copy).chain(probe.findings.iter().cloned());
    let (mistakes, quiet): (Vec<_>, Vec<_>) = all.partition(|finding| finding.severity == Severity::Mistake);
    findings::show_all(ui, desk, &mistakes);
    let shown = desk.settings.palette.shown.channels();
    let channels = match probe.request.lookup {
        crate::Lookup::Gather(_) => 0..4,
        _ => shown.start.min(probe.bits.len() - 1)..shown.end.min(probe.bits.len()),
    };
    for (number, step) in (1..).zip(explain::steps(probe, channels)) {
        show_step(ui, number, &step);
    }
    ui.add_space(6.0);
    findings::show_all(ui, desk, &quiet);
}

fn show_step(ui: &mut Ui, number: usize, step: &Step) {
    let colours = colours(ui);
    ui.add_space(5.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.label(RichText::new(format!("{number}  {}", step.title)).font(bold(12.5)).color(colours.strong));
        hint(ui, &step.rule);
        ui.add_space(2.0);
        // A monospace face keeps the columns in fixed slots without a grid, which would need a frame to settle.
        let room = (ui.available_width() / (0.61 * 11.5)) as usize;
        for (row, line) in step.rows.iter().zip(table(&step.rows)) {
            // No digit may be cut off, so a last cell that does not fit gets lines of its own.
            let last = row.as_ref().last().filter(|_| line.chars().count() > room);
            let line = last
                .and_then(|last| Some(format!("{}\n  {last}", line.strip_suffix(last)?.trim_end())))
                .unwrap_or(line);
            let format = |colour| egui::TextFormat::simple(FontId::monospace(11.5), colour);
            let (name, rest) = line.split_at(usize::from(row.axis.is_some()));
            let mut text = egui::text::LayoutJob::default();
            text.append(name, 0.0, format(row.axis.map_or(colours.text, |axis| colours.axis(axis))));
            text.append(rest, 0.0, format(if row.is_faint { colours.faint } else { colours.text }));
            ui.add(Label::new(text).wrap());
        }
    });
}
