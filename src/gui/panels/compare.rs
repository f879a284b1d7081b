//! The open volume, A, against a second one, B.

use std::sync::Arc;

use egui::Ui;

use super::causes::Causes;
use crate::error::{Error, Result};
use crate::formats::Inputs;
use crate::gui::app::{Action, Desk};
use crate::gui::canvas::Canvas;
use crate::gui::dialogs;
use crate::gui::dialogs::path_field::{Browse, Event, PathField};
use crate::gui::document::{Document, DocumentOrigin, Holder};
use crate::gui::inquiry::{ComparisonInquiry, ComparisonView, Premise};
use crate::gui::room;
use crate::gui::settings::Settings;
use crate::gui::task::Task;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::gui::worker::{SceneKey, TextureScene};
use crate::lock::lock;
use crate::present::numbers::{self, computed, list, rounded};
use crate::present::picture::View;
use crate::present::{summary, text};
use crate::{
    Backend, Combination, Comparison, DataType, Grid, HostTexel, Method, OutputType, RawLayout, ResampleOptions,
    Volume, diagnose_output,
};

/// The two volumes on a canvas of their own, since they need not have the open volume's size.
pub(in crate::gui) struct Stage {
    pub document: Arc<Document>,
    pub settings: Settings,
    pub canvas: Canvas,
    comparison: Comparison,
}

impl Stage {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        (self.settings.palette, self.settings.true_proportions) =
            (desk.settings.palette, desk.settings.true_proportions);
        let staged = &mut Desk {
            document: &self.document,
            settings: &mut self.settings,
            worker: desk.worker,
            actions: desk.actions,
        };
        self.canvas.show(ui, staged, None);
    }
}

pub(super) struct ComparePanel {
    path: PathField,
    /// Where B is from, even while it cannot be opened.
    origin: Option<DocumentOrigin>,
    /// B, as its host holds it.
    second: Option<Volume>,
    second_inputs: Inputs,
    /// Whether A is resampled to B's size through the texture.
    is_resampled: bool,
    /// What `stage` is for, or is being made for.
    staged: Option<(SceneKey, bool)>,
    pub stage: Option<Stage>,
    /// From a workspace, until the stage has taken it up.
    resumed: Option<ComparisonInquiry>,
    causes: Causes,
    error: Option<Error>,
    opening: Option<Task<(Volume, Inputs)>>,
    comparing: Option<Task<(Document, Comparison)>>,
    combining: Option<Task<(Document, Combination)>>,
}

impl Default for ComparePanel {
    fn default() -> Self {
        let path = PathField::new("".as_ref(), false);
        Self {
            path,
            origin: None,
            second: None,
            second_inputs: Inputs::default(),
            is_resampled: false,
            staged: None,
            stage: None,
            resumed: None,
            causes: Causes::default(),
            error: None,
            opening: None,
            comparing: None,
            combining: None,
        }
    }
}

/// The frame applies only to a file that has several.
fn open_second(origin: &DocumentOrigin) -> Result<(Volume, Inputs)> {
    if let Holder::Example(example) = origin.place
        && let Some(second) = example.scene()?.second
    {
        return Ok((second, Inputs::default()));
    }
    let dataset = origin.open()?;
    room::require("holding it for a comparison", dataset.header().frame_bytes())
        .map_err(|error| dataset.blame(error))?;
    Ok((dataset.read_frame(if dataset.header().frames > 1 { origin.frame } else { 0 })?, dataset.inputs))
}

/// A file with no header starts from A's byte order.
fn raw_dialog(context: &egui::Context, second: &DocumentOrigin, first: &Document) -> Action {
    let (mut second, header) = (second.clone(), first.host_header());
    second.options.endian = second.options.endian.or(first.origin.options.endian);
    Action::Show(dialogs::raw_second(context, second, RawLayout::new(header.size, header.dtype, header.channels)))
}

fn compare(
    scene: &TextureScene,
    second: &Volume,
    inputs: &Inputs,
    is_resampled: bool,
) -> Result<(Document, Comparison)> {
    let first = &scene.document;
    first.layout()?;
    let held = first.whole("a comparison")?;
    let (a, b) = if is_resampled {
        let grid = Grid::Size { size: second.header().size, align: Some(crate::Align::Edges) };
        // B may hold the fetch's own result, or physical values. For float texels they are the same.
        let dtype =
            OutputType::Physical(if second.header().dtype.is_float() { second.header().dtype } else { DataType::F64 });
        let width = if second.header().dtype.is_float() { second.header().dtype.bytes() } else { 8 };
        room::require("a comparison", second.header().size.count() * first.header().channels * width)?;
        let options = ResampleOptions {
            grid,
            dtype,
            method: Method::Texture,
            texture: scene.options.texture,
            ..Default::default()
        };
        (crate::resample(&Backend::new(&scene.backend)?, &held.volume, &options)?, second.clone())
    } else if (second.header().size, second.header().dtype) == (held.host.header().size, held.host.header().dtype) {
        // A host array like A's goes through the same copy.
        let is_copied = first.origin.options.copy != Default::default();
        room::require("a comparison", if is_copied { held.volume.bytes().len() } else { 0 })?;
        (held.volume.clone(), first.origin.options.copy.apply(second)?)
    } else {
        (held.volume.clone(), second.clone())
    };
    let comparison = Comparison::of_volumes(&a, &b)?;
    Ok((Document { rival: Some(b), ..Document::derived(&first.origin, inputs, a)? }, comparison))
}

impl ComparePanel {
    pub fn take_example(&mut self, example: &DocumentOrigin, second: Volume) {
        (self.origin, self.second) =
            (Some(DocumentOrigin { place: example.place.clone(), ..Default::default() }), Some(second));
    }

    pub fn open(&mut self, context: &egui::Context, second: DocumentOrigin) {
        let (path, origin) = (PathField::new(second.path().unwrap_or("".as_ref()), false), Some(second.clone()));
        *self = Self {
            path,
            origin,
            opening: Some(Task::spawn(context, move |_| open_second(&second))),
            ..Self::default()
        };
    }

    pub fn resumed(context: &egui::Context, document: &Document, inquiry: ComparisonInquiry) -> Self {
        let mut panel = Self::default();
        panel.open(context, inquiry.second.clone());
        // B must not be saved over, even before this tab is shown.
        lock(&document.compared).0.extend(inquiry.second.path().map(Into::into));
        Self { resumed: Some(inquiry), ..panel }
    }

    pub fn inquiry(&self) -> Option<ComparisonInquiry> {
        self.resumed.clone().or(self.second.as_ref().and(self.origin.clone()).map(|second| ComparisonInquiry {
            second,
            is_resampled: self.is_resampled,
            view: self.stage.as_ref().map(|stage| ComparisonView::of(&stage.settings)),
            premise: self.causes.premise.clone(),
        }))
    }

    fn diagnose(&mut self, context: &egui::Context, document: &Arc<Document>, premise: Premise) {
        let Some(second) = self.second.clone() else { return };
        self.causes.start(context, document, premise, move |host, question| diagnose_output(host, question, &second));
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if let Err(error) = self.receive(ui.ctx(), desk) {
            self.error = Some(error);
        }
        heading(ui, "A second volume, B");
        if let Err(error) = desk.document.whole("a comparison") {
            self.stage = None;
            return widgets::error(ui, &error);
        }
        if self.path.show(ui, "Second volume", &[Browse::File]) != Event::None {
            let second = DocumentOrigin { frame: desk.document.origin.frame, ..DocumentOrigin::file(self.path.path()) };
            self.open(ui.ctx(), second);
        }
        let is_unread = self.error.as_ref().is_some_and(|error| matches!(error.cause(), Error::Unrecognised { .. }));
        let raw = self.origin.as_ref().filter(|origin| origin.options.raw.is_some() || is_unread);
        if let Some(origin) = raw.filter(|_| ui.button("B's layout…").clicked()) {
            desk.actions.push(raw_dialog(ui.ctx(), origin, desk.document));
        }
        match &self.second {
            None if self.origin.is_some() => {}
            None => drop(hint(ui, "Type its path and press Enter. It could be your own kernel's output.")),
            Some(second) => {
                hint(ui, summary::shape(second.header()));
                let choices = [
                    Choice::new(false, "A as it is", "The array's own values"),
                    Choice::new(true, "A resampled", "What tex3D returns on B's grid, under the sampler on the left"),
                ];
                row(ui, "Against", 54.0, |ui| segmented(ui, "Against", &mut self.is_resampled, choices));
                let (scene, second, is_resampled) = (desk.scene(), second.clone(), self.is_resampled);
                let wanted = (scene.key(), is_resampled);
                if self.staged.replace(wanted.clone()) != Some(wanted) {
                    self.error = None;
                    lock(&desk.document.compared).clone_from(&self.second_inputs);
                    let inputs = desk.document.inputs();
                    self.comparing =
                        Some(Task::spawn(ui.ctx(), move |_| compare(&scene, &second, &inputs, is_resampled)));
                }
            }
        }
        match (&self.error, &mut self.stage) {
            _ if self.comparing.is_some() || self.opening.is_some() => drop(hint(ui, "Working…")),
            _ if is_unread => widgets::warning(ui, "B has no header, so it needs a layout."),
            (Some(error), _) => widgets::error(ui, error),
            (None, Some(stage)) => self.combining = results(ui, stage).or(self.combining.take()),
            (None, None) => {}
        }
        let differs = self.stage.as_ref().is_none_or(|stage| stage.comparison.differing > 0);
        if self.second.is_some() && (differs && self.comparing.is_none() || self.causes.premise.is_some()) {
            self.show_causes(ui, desk);
        }
    }

    fn show_causes(&mut self, ui: &mut Ui, desk: &mut Desk) {
        heading(ui, "Why they differ");
        if self.causes.premise.is_none() {
            hint(
                ui,
                "If B is what your kernel wrote from this texture, set the options on the left to what you meant.",
            );
        }
        if widgets::primary_button(ui, true, "Diagnose B as my output").clicked() {
            let premise = Premise { origin: desk.document.origin.clone(), settings: desk.settings.clone() };
            self.diagnose(ui.ctx(), desk.document, premise);
        }
        self.causes.show_verdict(ui);
        self.causes.show_causes(ui, desk, true);
        self.causes.show_causes(ui, desk, false);
    }

    /// A container is taken to hold A's variable, and a file with no header is asked about.
    fn try_otherwise(&mut self, context: &egui::Context, desk: &mut Desk, error: Error) -> Result<()> {
        let (Some(mut origin), first) = (self.origin.clone(), &desk.document.origin.options) else { return Err(error) };
        match error.cause() {
            Error::Choice { .. }
                if origin.options == Default::default() && desk.document.dataset.variable().is_some() =>
            {
                origin.options.variable = desk.document.dataset.variable().map(Into::into);
                (origin.options.select, origin.options.permute) = (first.select.clone(), first.permute);
                self.open(context, origin);
                return Ok(());
            }
            Error::Unrecognised { .. } if origin.path().is_some_and(|path| path.is_file()) => {
                desk.actions.push(raw_dialog(context, &origin, desk.document));
            }
            _ => {}
        }
        Err(error)
    }

    fn receive(&mut self, context: &egui::Context, desk: &mut Desk) -> Result<()> {
        self.causes.receive();
        if let Some(opened) = Task::poll(&mut self.opening) {
            let (second, inputs) = match opened {
                Ok(opened) => opened,
                Err(error) => return self.try_otherwise(context, desk, error),
            };
            self.is_resampled = ![desk.size(), desk.document.host_header().size].contains(&second.header().size);
            (self.second, self.second_inputs, self.staged) = (Some(second), inputs, None);
            if let Some(resumed) = self.resumed.clone() {
                self.is_resampled = resumed.is_resampled;
                resumed.premise.into_iter().for_each(|premise| self.diagnose(context, desk.document, premise));
            }
        }
        if let Some(compared) = Task::poll(&mut self.comparing) {
            let (old, view) = (self.stage.take(), self.resumed.take().and_then(|resumed| resumed.view));
            let (document, comparison) = compared?;
            let fresh = || {
                let mut settings = Settings::new(Default::default(), crate::BackendChoice::Cpu);
                settings.start_on(&document);
                settings.view = View::Difference;
                settings = view.into_iter().fold(settings, |settings, view| view.over(settings));
                settings.conform(&document);
                (settings, Canvas::default())
            };
            let (settings, canvas) = old
                .filter(|old| old.document.header().size == document.header().size)
                .map_or_else(fresh, |old| (old.settings, old.canvas));
            self.stage = Some(Stage { document: Arc::new(document), settings, canvas, comparison });
            context.request_repaint();
        }
        if let Some((document, combination)) = Task::poll(&mut self.combining).transpose()? {
            let mut settings = Settings::new(Default::default(), desk.settings.backend.clone());
            settings.start_on(&document);
            desk.actions.push(Action::Show(dialogs::export(
                context,
                &Arc::new(document),
                &settings,
                Some(combination.name()),
            )));
        }
        Ok(())
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.opening.is_none() && self.comparing.is_none() && self.combining.is_none() && self.causes.is_idle()
    }
}

/// Returns the task that makes A + B or A - B, if one was asked for.
fn results(ui: &mut Ui, stage: &mut Stage) -> Option<Task<(Document, Combination)>> {
    let (comparison, document) = (stage.comparison, stage.document.clone());
    let (first, rival) = (document.held.as_ref()?.volume.clone(), document.rival.clone()?);
    let table = |ui: &mut Ui, rows: &[[String; 2]]| widgets::table(ui, &text::table(rows).join("\n"));
    heading(ui, "A against B");
    let figures = [
        ("differing", format!("{} of {} samples", comparison.differing, comparison.samples)),
        ("largest error", computed(comparison.largest)),
        ("RMS error", rounded(comparison.rms, 7)),
    ];
    table(ui, &figures.map(|(name, figure)| [name.to_owned(), figure]));
    if let Some(worst) = comparison.worst.filter(|_| ui.button("Jump to the worst").clicked()) {
        stage.settings.pin_texel(&document, worst.index);
        stage.canvas.reveal_probe();
    }
    let at = stage.canvas.hover.filter(|_| !stage.settings.is_pinned).map_or(stage.settings.at, |hover| hover.at);
    let texels = HostTexel::at(&first, at, false).zip(HostTexel::at(&rival, at, false));
    heading(ui, "At the probe");
    let cells = texels.map_or_else(
        || ["outside", "", "", ""].map(String::from),
        |(a, b)| {
            let difference: Vec<_> = a.physical.iter().zip(&b.physical).map(|(a, b)| a - b).collect();
            let [a_text, b_text, difference] = [&a.physical, &b.physical, &difference].map(|it| list(it, computed));
            [numbers::index(a.index), a_text, b_text, difference]
        },
    );
    table(
        ui,
        &["texel", "A", "B", "A - B"]
            .into_iter()
            .zip(cells)
            .map(|(name, cell)| [name.to_owned(), cell])
            .collect::<Vec<_>>(),
    );
    ui.add_space(6.0);
    let buttons = [(Combination::Sum, "Export A + B…"), (Combination::Difference, "Export A - B…")];
    let (combination, _) =
        ui.horizontal(|ui| buttons.into_iter().filter(|(_, label)| ui.button(*label).clicked()).last()).inner?;
    Some(Task::spawn(ui.ctx(), move |_| {
        room::require("the result", first.bytes().len().max(rival.bytes().len()))?;
        Ok((
            Document::derived(&document.origin, &document.dataset.inputs, combination.of_volumes(&first, &rival)?)?,
            combination,
        ))
    }))
}
