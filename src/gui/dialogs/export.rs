//! Exporting the resampled volume: what it will be, a preview, progress and cancel.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{RichText, TextureHandle, Ui, vec2};

use super::export_form::{Form, NAME_WIDTH, usual_extension};
use super::path_field::{Browse, Event, PathField, beside};
use super::{Answer, Dialog, buttons_with};
use crate::formats::Container;
use crate::gui::app::{Action, Message};
use crate::gui::command_line;
use crate::gui::document::Document;
use crate::gui::settings::Settings;
use crate::gui::task::Task;
use crate::gui::theme::colours;
use crate::gui::widgets::{self, hint, row};
use crate::gui::worker::{Question, Worker};
use crate::options::Words;
use crate::present::numbers::{byte_size, rounded};
use crate::present::picture::Pane;
use crate::present::summary;
use crate::present::text::sentence;
use crate::resample::resample_frame;
use crate::volume::listing;
use crate::{
    Backend, BackendChoice, DataType, Error, Export, Method, OpenOptions, OutputType, Plane, ResampleOptions, Result,
    Slice, TextureOptions, Viewport, Volume,
};

/// What is fixed while the dialog is open.
#[derive(Clone)]
struct Subject {
    document: Arc<Document>,
    settings: Settings,
    /// Whether its file's arrays are the levels of an image, rather than variables.
    is_pyramid: bool,
}

impl Subject {
    fn options(&self, form: &Form) -> Result<ResampleOptions> {
        form.options(self.settings.options.texture, self.document.origin.frame)
    }

    /// Whether the output could take every variable of the file.
    fn could_take_all(&self, path: &Path) -> bool {
        let Document { origin, dataset, .. } = &*self.document;
        let is_container = ["netcdf", "zarr", "hdf5"].contains(&dataset.format()) && origin.path().is_some();
        is_container && !self.is_pyramid && origin.options.leaves_as_it_is() && Container::for_path(path).is_some()
    }

    /// How `resample` would be told to open the file.
    fn open_options(&self, form: &Form, path: &Path) -> OpenOptions {
        let Document { origin, dataset, .. } = &*self.document;
        match (self.could_take_all(path), form.all_variables && !form.has_pyramid_in(path)) {
            (true, true) => OpenOptions::default(),
            (true, false) => OpenOptions { variable: dataset.variable().map(str::to_owned), ..OpenOptions::default() },
            _ => origin.options.clone(),
        }
    }

    fn plan(&self, backend: &Backend, form: &Form, path: &Path) -> Result<Export> {
        let (options, open) = (self.options(form)?, self.open_options(form, path));
        let file = self.document.origin.path().filter(|_| self.could_take_all(path) && !form.has_pyramid_in(path));
        let export = match file.map(|file| Export::plan_whole(backend, (file, &open), &options, path)).transpose()? {
            Some(Some(export)) => export,
            Some(None) if form.all_variables && self.document.dataset.variables().len() > 1 => {
                let cause = "this file or this grid takes one variable at a time";
                return Err(Error::invalid(cause, "Turn off All variables"));
            }
            _ => Export::plan(backend, &self.document.all_frames()?, &options, path)?,
        };
        let export = if form.has_pyramid_in(path) { export.with_pyramid(options.method)? } else { export };
        export.sparing(&[form.inputs()?, self.document.inputs().0].concat())
    }

    fn command(&self, form: &Form, path: &Path) -> Result<Words> {
        let options = self.options(form)?;
        let open = self.open_options(form, path);
        let mut words = command_line::begin_with("resample", &self.document, &open, options.frame)?;
        form.add_words(&mut words)?;
        if options.method == Method::Texture {
            command_line::add_texture(&mut words, &self.document, &options.texture);
        } else {
            let TextureOptions { address, border, .. } = options.texture;
            words.texture(&TextureOptions { address, border, ..Default::default() }, &Default::default());
        }
        words
            .flag("pyramid", form.has_pyramid_in(path))
            .backend(&self.settings.backend)
            .value("output", command_line::path_word(path)?);
        Ok(words)
    }

    /// The middle slice of the output, and how far the texture unit strays from exact trilinear on it.
    fn preview(&self, context: &egui::Context, form: &Form) -> Result<(TextureHandle, Option<String>)> {
        let volume = &self.document.whole("a preview")?.volume;
        let options =
            ResampleOptions { dtype: OutputType::Physical(DataType::F64), frame: None, ..self.options(form)? };
        let target = options.target(self.document.header())?.middle_slice(1024);
        let sample = |options: &ResampleOptions| {
            resample_frame(&Backend::cpu(), Arc::new(volume.clone()), options, Some(target.clone()))
                .map(|(slice, _)| slice)
        };
        let slice =
            Slice::empty(target.size, Viewport::whole(target.size, Plane::Xy, 0.0))?.with_host(&sample(&options)?);
        let picture = widgets::load_picture(context, &Pane::Host.paint(&slice, self.settings.palette));

        let mut blended = ResampleOptions { skip_missing: false, no_longitude_wrap: true, ..options };
        let sampler = blended.texture.with_defaults(self.document.header()).sampler;
        blended.texture.address = crate::PerAxis::from_fn(|axis| sampler.effective_address(axis));
        (blended.texture.filter, blended.texture.read, blended.texture.channels, blended.texture.border) =
            (crate::Filter::Linear, None, None, [f64::NAN; 4]);
        blended.texture.format = Some(DataType::F32);
        let [by_texture, exact] =
            [Method::Texture, Method::Linear].map(|method| sample(&ResampleOptions { method, ..blended.clone() }));
        Ok((
            picture,
            by_texture.ok().zip(exact.ok()).and_then(|(a, b)| describe_error(&a, &b, self.document.histogram.extent)),
        ))
    }
}

fn describe_error(by_texture: &Volume, exact: &Volume, [least, most]: [f64; 2]) -> Option<String> {
    let gaps = by_texture.values::<f64>()?.iter().zip(exact.values::<f64>()?).map(|(a, b)| (a - b).abs());
    let largest = gaps.filter(|gap| gap.is_finite()).reduce(f64::max)?;
    if largest == 0.0 {
        return Some("The texture's 8-bit weights cost nothing on the previewed slice.".into());
    }
    let share = if most > least { 100.0 * largest / (most - least) } else { 0.0 };
    Some(format!(
        "On the previewed slice, the texture's 8-bit weights cost up to {} ({}% of the range).",
        rounded(largest, 3),
        rounded(share, 2)
    ))
}

/// A line about the output, and what will change or be lost.
type Estimate = (String, Vec<String>);

struct ExportDialog {
    subject: Subject,
    /// Whether the volume was computed here, so that no command could open it.
    is_derived: bool,
    form: Form,
    path: PathField,
    like: PathField,
    worker: Worker,
    estimate: Question<(Form, PathBuf), Result<Estimate>>,
    preview: Question<Form, Result<(TextureHandle, Option<String>)>>,
    running: Option<Task<String>>,
    /// Why the last try failed, and at which path.
    failure: Option<(PathBuf, Error)>,
}

/// With `made_as`, the document is a result of that name, and the dialog starts by saving it as it is.
pub(in crate::gui) fn export(
    context: &egui::Context,
    document: &Arc<Document>,
    settings: &Settings,
    made_as: Option<&str>,
) -> Box<dyn Dialog> {
    let (source, form) = (document.origin.path(), Form::new(document.header()));
    let ending = format!("-{}.{}", made_as.unwrap_or("resampled"), usual_extension(source, document.header()));
    let is_pyramid = document.dataset.format() == "zarr"
        && source.is_some_and(|path| matches!(crate::formats::catalogue(path), Ok(None)));
    Box::new(ExportDialog {
        subject: Subject { document: document.clone(), settings: settings.clone(), is_pyramid },
        is_derived: made_as.is_some(),
        form: if made_as.is_some() { form.unchanged() } else { form },
        path: PathField::new(&beside(source, &ending), true),
        like: PathField::new("".as_ref(), false),
        worker: Worker::new(context),
        estimate: Question::with_patience(std::time::Duration::from_millis(4)),
        preview: Question::default(),
        running: None,
        failure: None,
    })
}

impl ExportDialog {
    fn show_form(&mut self, ui: &mut Ui) -> Event {
        let (subject, context) = (self.subject.clone(), ui.ctx().clone());
        let answer = self.preview.ask(&self.worker, &self.form, move |_, form| subject.preview(&context, form));
        let is_current = answer.is_some_and(|(form, _)| *form == self.form);
        let (picture, cost) = answer.and_then(|(_, preview)| preview.as_ref().ok()).cloned().unzip();
        let header = self.subject.document.dataset.header();
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(vec2(500.0, 250.0), egui::Layout::top_down(egui::Align::Min), |ui| {
                self.form.show_grid(ui, header, &mut self.like);
                ui.add_space(8.0);
                self.form.show_method(ui);
                row(ui, "", NAME_WIDTH, |ui| hint(ui, cost.flatten().filter(|_| is_current).unwrap_or_default()));
                self.form.show_output(ui, header);
            });
            ui.add_space(8.0);
            match self.subject.document.held {
                Some(_) => widgets::fitted_picture(ui, picture.as_ref(), vec2(240.0, 240.0)),
                None => drop(ui.vertical(|ui| {
                    hint(ui, "No preview: in bricks, one slice of the output could take a pass over the whole file.")
                })),
            }
        });
        ui.add_space(6.0);
        let event = row(ui, "Save as", NAME_WIDTH, |ui| self.path.show(ui, "Output file", &[Browse::Save]));
        if Container::for_path(&self.path.path()) == Some(Container::Zarr) {
            row(ui, "", NAME_WIDTH, |ui| {
                ui.checkbox(&mut self.form.pyramid, "Pyramid");
                hint(ui, "One OME-Zarr image with coarser levels, for quick overviews");
            });
        }
        if self.subject.could_take_all(&self.path.path()) && !self.form.has_pyramid_in(&self.path.path()) {
            let names = self.subject.document.dataset.variables();
            row(ui, "", NAME_WIDTH, |ui| {
                ui.checkbox(&mut self.form.all_variables, "All variables")
                    .on_hover_text("The whole file on the new grid, with its coordinates and attributes");
                hint(ui, listing(names.iter().map(String::as_str)).unwrap_or_default());
            });
        }
        event
    }

    /// Returns whether the export can start.
    fn show_estimate(&mut self, ui: &mut Ui) -> bool {
        let subject = self.subject.clone();
        let estimate =
            self.estimate.ask_current(&self.worker, &(self.form.clone(), self.path.path()), move |_, (form, path)| {
                let export = subject.plan(&Backend::cpu(), form, path)?;
                let memory = byte_size(export.memory());
                Ok((
                    format!(
                        "{}: {} of values, made in about {memory} of memory",
                        summary::contents(&export),
                        byte_size(export.bytes())
                    ),
                    export.notes().to_vec(),
                ))
            });
        ui.add_space(6.0);
        match estimate {
            Some(Ok((line, notes))) => {
                ui.label(RichText::new(line).color(colours(ui).strong));
                notes.iter().for_each(|note| drop(hint(ui, sentence(note))));
            }
            Some(Err(error)) => widgets::error(ui, error.cause()),
            None => drop(ui.label("…")),
        }
        estimate.is_some_and(Result::is_ok)
    }

    fn start(&mut self, context: &egui::Context, replace: bool) {
        let (subject, form, path) = (self.subject.clone(), self.form.clone(), self.path.path());
        self.failure = None;
        self.running = Some(Task::spawn(context, move |progress| {
            let write = |backend: &Backend| subject.plan(backend, &form, &path)?.write(replace, progress);
            let mut backend = Backend::new(&subject.settings.backend)?;
            let written = match write(&backend) {
                Err(error @ Error::Cuda { .. }) if subject.settings.backend == BackendChoice::Auto => {
                    backend = Backend::cpu();
                    let mut written = write(&backend)?;
                    written.notes.push(format!("the card failed: {error}"));
                    written
                }
                written => written?,
            };
            let notes: String = written.notes.iter().map(|note| format!(" {}", sentence(note))).collect();
            Ok(format!("Wrote {} on {}.{notes}", path.display(), backend.device().map_or("the CPU", |card| &card.name)))
        }));
    }
}

impl Dialog for ExportDialog {
    fn title(&self) -> &str {
        "Export the resampled volume"
    }

    fn width(&self) -> f32 {
        756.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        match Task::poll(&mut self.running) {
            Some(Ok(text)) => {
                actions.push(Action::Tell(Message::done(text)));
                return true;
            }
            Some(Err(error)) => self.failure = Some((self.path.path(), error)),
            None => {}
        }
        let event = ui.add_enabled_ui(self.running.is_none(), |ui| self.show_form(ui)).inner;
        let is_ready = self.show_estimate(ui);
        let failure = self.failure.as_ref().filter(|(path, _)| *path == self.path.path()).map(|(_, error)| error);
        match failure.map(Error::cause) {
            Some(Error::Exists) => widgets::warning(ui, "A file that this export writes already exists."),
            Some(error) => widgets::error(ui, error),
            None => {}
        }
        if let Some(task) = &self.running {
            ui.add_space(10.0);
            ui.horizontal(|ui| {
                let bar = egui::ProgressBar::new(task.progress.fraction() as f32)
                    .show_percentage()
                    .desired_width(ui.available_width() - 70.0);
                ui.add(bar).accessible_name("Exporting");
                if ui.button("Cancel").clicked() {
                    task.progress.cancel();
                }
            });
            ui.ctx().request_repaint_after(std::time::Duration::from_millis(50));
            return false;
        }
        // Replacing a file takes a click on a button that says so.
        let exists = self.path.path().exists() || matches!(failure.map(Error::cause), Some(Error::Exists));
        let copy = |ui: &mut Ui| {
            let button = ui.add_enabled(is_ready && !self.is_derived, egui::Button::new("Copy as command"));
            if button.on_hover_text("The same export, for a shell").clicked() {
                actions.push(command_line::copy(ui.ctx(), self.subject.command(&self.form, &self.path.path())));
            }
        };
        let answer = buttons_with(ui, if exists { "Replace" } else { "Export" }, is_ready, copy);
        if answer == Answer::Accept || (event == Event::Entered && !exists) {
            self.start(ui.ctx(), exists);
        }
        answer == Answer::Cancel
    }

    fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    #[cfg(test)]
    fn is_idle(&self) -> bool {
        !self.is_busy() && self.worker.is_idle()
    }
}

impl Drop for ExportDialog {
    fn drop(&mut self) {
        self.running.take().into_iter().for_each(Task::stop);
    }
}
