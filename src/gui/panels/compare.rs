//! The open volume, A, against a second one, B.

use std::sync::Arc;

use egui::Ui;

use crate::error::{Error, Result};
use crate::formats::Inputs;
use crate::gui::app::{Action, Desk};
use crate::gui::canvas::Canvas;
use crate::gui::dialogs;
use crate::gui::dialogs::path_field::{Browse, Event, PathField};
use crate::gui::document::{Document, DocumentOrigin};
use crate::gui::settings::Settings;
use crate::gui::task::Task;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::gui::worker::{SceneKey, TextureScene};
use crate::lock::lock;
use crate::present::numbers::{self, computed, list, rounded};
use crate::present::picture::View;
use crate::present::{summary, text};
use crate::{
    Backend, Combination, Comparison, DataType, Dataset, Grid, HostTexel, Method, OutputType, ResampleOptions, Volume,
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
    /// B, as its host holds it.
    pub second: Option<Volume>,
    second_inputs: Inputs,
    /// Whether A is resampled to B's size through the texture.
    is_resampled: bool,
    /// What `stage` is for, or is being made for.
    staged: Option<(SceneKey, bool)>,
    pub stage: Option<Stage>,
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
            second: None,
            second_inputs: Inputs::default(),
            is_resampled: false,
            staged: None,
            stage: None,
            error: None,
            opening: None,
            comparing: None,
            combining: None,
        }
    }
}

/// A file with no header is taken to be laid out like A's, and a container to hold A's variable.
fn open_second(path: &std::path::Path, first: &DocumentOrigin) -> Result<(Volume, Inputs)> {
    let plain = Dataset::open(path, &Default::default());
    let dataset = match plain.as_ref().map_err(Error::cause) {
        Err(Error::Unrecognised { .. } | Error::Choice { .. }) => Dataset::open(path, &first.uncopied().options),
        _ => plain,
    }?;
    Ok((dataset.read_frame(if dataset.header().frames > 1 { first.frame } else { 0 })?, dataset.inputs))
}

fn compare(
    scene: &TextureScene,
    second: &Volume,
    inputs: &Inputs,
    is_resampled: bool,
) -> Result<(Document, Comparison)> {
    let first = &scene.document;
    first.layout()?;
    let (a, b) = if is_resampled {
        let grid = Grid::Size { size: second.header().size, align: Some(crate::Align::Edges) };
        // B may hold the fetch's own result, or physical values. For float texels they are the same.
        let dtype =
            OutputType::Physical(if second.header().dtype.is_float() { second.header().dtype } else { DataType::F64 });
        let options = ResampleOptions {
            grid,
            dtype,
            method: Method::Texture,
            texture: scene.options.texture,
            ..Default::default()
        };
        (crate::resample(&Backend::new(&scene.backend)?, &first.volume, &options)?, second.clone())
    } else if (second.header().size, second.header().dtype) == (first.host.header().size, first.host.header().dtype) {
        // A host array like A's goes through the same copy.
        (first.volume.clone(), first.origin.options.copy.apply(second)?)
    } else {
        (first.volume.clone(), second.clone())
    };
    let comparison = Comparison::of_volumes(&a, &b)?;
    Ok((Document { rival: Some(b), ..Document::derived(&first.origin, inputs, a)? }, comparison))
}

impl ComparePanel {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if let Err(error) = self.receive(ui.ctx(), desk) {
            self.error = Some(error);
        }
        heading(ui, "A second volume, B");
        if self.path.show(ui, "Second volume", &[Browse::File]) != Event::None {
            let (path, first) = (self.path.path(), desk.document.origin.clone());
            (self.second, self.stage, self.error, self.comparing) = (None, None, None, None);
            self.opening = Some(Task::spawn(ui.ctx(), move |_| open_second(&path, &first)));
        }
        match &self.second {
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
            (Some(error), _) => widgets::error(ui, error),
            (None, Some(stage)) => self.combining = results(ui, stage).or(self.combining.take()),
            (None, None) => {}
        }
    }

    fn receive(&mut self, context: &egui::Context, desk: &mut Desk) -> Result<()> {
        if let Some((second, inputs)) = Task::poll(&mut self.opening).transpose()? {
            self.is_resampled = ![desk.size(), desk.document.host.header().size].contains(&second.header().size);
            (self.second, self.second_inputs, self.staged) = (Some(second), inputs, None);
        }
        if let Some(compared) = Task::poll(&mut self.comparing) {
            let old = self.stage.take();
            let (document, comparison) = compared?;
            let fresh = || {
                let mut settings = Settings::new(Default::default(), crate::BackendChoice::Cpu);
                settings.start_on(&document);
                (Settings { view: View::Difference, ..settings }, Canvas::default())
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
        self.opening.is_none() && self.comparing.is_none() && self.combining.is_none()
    }
}

/// Returns the task that makes A + B or A - B, if one was asked for.
fn results(ui: &mut Ui, stage: &mut Stage) -> Option<Task<(Document, Combination)>> {
    let (comparison, document) = (stage.comparison, stage.document.clone());
    let rival = document.rival.clone()?;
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
    let texels = HostTexel::at(&document.volume, at, false).zip(HostTexel::at(&rival, at, false));
    heading(ui, "At the probe");
    let cells = texels.map_or_else(
        || ["outside", "", ""].map(String::from),
        |(a, b)| [numbers::index(a.index), list(&a.physical, computed), list(&b.physical, computed)],
    );
    table(
        ui,
        &["texel", "A", "B"].into_iter().zip(cells).map(|(name, cell)| [name.to_owned(), cell]).collect::<Vec<_>>(),
    );
    ui.add_space(6.0);
    let buttons = [(Combination::Sum, "Export A + B…"), (Combination::Difference, "Export A - B…")];
    let (combination, _) =
        ui.horizontal(|ui| buttons.into_iter().filter(|(_, label)| ui.button(*label).clicked()).last()).inner?;
    Some(Task::spawn(ui.ctx(), move |_| {
        Ok((
            Document::derived(
                &document.origin,
                &document.dataset.inputs,
                combination.of_volumes(&document.volume, &rival)?,
            )?,
            combination,
        ))
    }))
}
