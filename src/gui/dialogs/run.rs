//! Running a program under the recorder, as `texelscope run` does.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use egui::{Label, RichText, Ui};

use super::path_field::{Browse, PathField, beside};
use super::{Answer, Dialog, buttons_with};
use crate::Progress;
use crate::capture::{Recorder, RunOptions};
use crate::error::{Error, Result};
use crate::gui::app::{Action, Message};
use crate::gui::commands;
use crate::gui::document::DocumentOrigin;
use crate::gui::task::Task;
use crate::gui::widgets::{self, hint, row};
use crate::options::Words;
use crate::present::text::printable;

struct Run {
    /// The name of a source file that the user has tried to open.
    source: Option<String>,
    program: PathField,
    arguments: String,
    /// Where the capture is kept. Left empty, it is named after the program.
    output: String,
    running: Option<Task<Ended>>,
    /// What the program prints, on both streams.
    printed: Option<Arc<tempfile::NamedTempFile>>,
    ended: Option<Result<Ended>>,
}

struct Ended {
    capture: PathBuf,
    /// `None` if all went well.
    trouble: Option<String>,
}

fn has_extension(path: &Path, all: &[&str]) -> bool {
    path.extension().is_some_and(|own| all.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn is_source(path: &Path) -> bool {
    has_extension(path, &["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hpp", "ptx"])
}

/// Whether a file is a program or its source, and so no raw volume.
pub(in crate::gui) fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let is_elf =
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"\x7fELF";
    is_elf || is_source(path) || has_extension(path, &["py"])
}

/// With its arguments.
fn program_for(opened: Option<&Path>) -> (PathBuf, String) {
    // A bare name would be looked for on the PATH.
    let whole = opened.and_then(|path| std::path::absolute(path).ok());
    match whole.as_deref() {
        Some(path) if is_source(path) => (path.with_extension(""), String::new()),
        Some(path) if has_extension(path, &["py"]) => {
            ("python3".into(), Words(vec![path.display().to_string()]).command_line().unwrap_or_default())
        }
        program => (program.unwrap_or(Path::new("")).to_owned(), String::new()),
    }
}

/// `opened` is a program, or its source, that the user has tried to open.
pub(in crate::gui) fn run(opened: Option<&Path>) -> Box<dyn Dialog> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (program, arguments) = program_for(opened);
    Box::new(Run {
        source: opened.filter(|path| is_source(path)).map(name),
        program: PathField::new(&program, true),
        arguments,
        output: String::new(),
        running: None,
        printed: None,
        ended: None,
    })
}

/// Cancelling ends the program, and keeps what was recorded.
fn record(mut program: Command, output: PathBuf, printed: &std::fs::File, progress: &Progress) -> Result<Ended> {
    program.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed.try_clone()?);
    let mut recorder = Recorder::start(program, &RunOptions { output: Some(output), ..Default::default() })?;
    let status = loop {
        if progress.check().is_err() {
            recorder.program.kill().ok();
        }
        match recorder.program.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    };
    let (capture, obstacle) = (recorder.path().to_owned(), recorder.obstacle.take());
    recorder.finish(status)?;
    let failure = (!status.success()).then(|| match progress.check() {
        Ok(()) => format!("The program ended with {status}."),
        Err(_) => "The program was stopped.".into(),
    });
    Ok(Ended {
        capture,
        trouble: [failure, obstacle].into_iter().flatten().reduce(|all, more| format!("{all} {more}")),
    })
}

/// The end of what has been printed.
fn tail(printed: &tempfile::NamedTempFile) -> std::io::Result<String> {
    const LONGEST: u64 = 4000;
    let (mut file, mut bytes) = (printed.reopen()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST)))?;
    file.take(LONGEST).read_to_end(&mut bytes)?;
    Ok(printable(&String::from_utf8_lossy(&bytes)).to_string())
}

impl Run {
    fn usual_output(&self) -> PathBuf {
        beside(self.program.path().file_name().map(Path::new), ".capture")
    }

    /// The program with its arguments, and the capture's path.
    fn words(&self) -> Result<(Vec<String>, PathBuf)> {
        let unclosed = || Error::invalid("a quote in the arguments is not closed", "Write them as for a shell");
        let arguments = shlex::split(&self.arguments).ok_or_else(unclosed)?;
        let typed = Some(self.output.trim()).filter(|text| !text.is_empty());
        let output = typed.map_or(self.usual_output(), |text| PathField::new(text.as_ref(), false).path());
        Ok(([self.program.path().display().to_string()].into_iter().chain(arguments).collect(), output))
    }

    fn start(&mut self, context: &egui::Context) -> Result<()> {
        let ((words, output), printed) = (self.words()?, Arc::new(tempfile::NamedTempFile::new()?));
        let mut program = Command::new(&words[0]);
        program.args(&words[1..]);
        self.printed = Some(printed.clone());
        self.running = Some(Task::spawn(context, move |progress| record(program, output, printed.as_file(), progress)));
        Ok(())
    }

    /// Returns whether Enter was pressed in one.
    fn fields(&mut self, ui: &mut Ui) -> bool {
        const NAME_WIDTH: f32 = 70.0;
        let event = row(ui, "Program", NAME_WIDTH, |ui| {
            ui.vertical(|ui| self.program.show(ui, "Program", &[Browse::File])).inner
        });
        let usual = if self.program.text.trim().is_empty() {
            "named after the program".into()
        } else {
            self.usual_output().display().to_string()
        };
        let fields = [
            ("Arguments", &mut self.arguments, "as for a shell, but with nothing expanded"),
            ("Capture", &mut self.output, &usual),
        ]
        .map(|(name, text, example)| {
            row(ui, name, NAME_WIDTH, |ui| widgets::text_field(ui, name, text, example, ui.available_width()))
        });
        let folder = std::env::current_dir().unwrap_or_default();
        hint(ui, format!("It runs in {}. The capture holds its data, and replaces an earlier one.", folder.display()));
        event == super::path_field::Event::Entered || fields.iter().any(|field| widgets::was_entered(ui, field))
    }

    fn command(&self) -> String {
        let (words, output) = self
            .words()
            .ok()
            .filter(|_| !self.program.text.trim().is_empty())
            .unwrap_or((vec!["./my_program".into()], "my.capture".into()));
        let mut all = Words(vec!["texelscope".into(), "run".into()]);
        all.value("output", output.display()).0.extend(["--".into()].into_iter().chain(words));
        all.command_line().unwrap_or_default()
    }
}

impl Drop for Run {
    /// The window may be closing, which must not leave the program running or its capture unfinished.
    fn drop(&mut self) {
        self.running.take().into_iter().for_each(Task::stop);
    }
}

impl Dialog for Run {
    fn title(&self) -> &str {
        "Run a program"
    }

    fn width(&self) -> f32 {
        600.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        self.ended = Task::poll(&mut self.running).or(self.ended.take());
        if let Some(Ok(Ended { capture, trouble: None })) = &self.ended {
            actions.push(Action::Open(DocumentOrigin::file(capture)));
            return true;
        }
        if let Some(name) = &self.source {
            ui.label(format!(
                "{name} is source code, not a volume. Build it, and run the program to see its textures."
            ));
        }
        hint(
            ui,
            "Every texture, copy and fetch of a CUDA program is recorded, with no change to it. Build it with -lineinfo for source lines.",
        );
        let is_entered = ui.add_enabled_ui(self.running.is_none(), |ui| self.fields(ui)).inner;
        let command = self.command();
        ui.horizontal(|ui| {
            if ui.small_button("Copy").on_hover_text("The same from a terminal").clicked() {
                ui.ctx().copy_text(command.clone());
                actions.push(Action::Tell(Message::done("The command is on the clipboard.".into())));
            }
            ui.add(Label::new(RichText::new(&command).monospace().size(11.5)).truncate());
        });
        if let Some(text) = self.printed.as_ref().and_then(|file| tail(file).ok()).filter(|text| !text.is_empty()) {
            let page = egui::Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(5).inner_margin(8);
            let scrolled =
                egui::ScrollArea::vertical().max_height(150.0).auto_shrink([false, true]).stick_to_bottom(true);
            page.show(ui, |ui| {
                scrolled.show(ui, |ui| ui.add(Label::new(RichText::new(text.trim_end()).monospace().size(11.0)).wrap()))
            });
        }
        if let Some(task) = &self.running {
            ui.ctx().request_repaint_after(Duration::from_millis(200));
            if ui.horizontal(|ui| (ui.label("Running…"), ui.button("Stop").clicked()).1).inner {
                task.progress.cancel();
            }
            return false;
        }
        match &self.ended {
            Some(Ok(ended)) => ended.trouble.iter().for_each(|trouble| widgets::warning(ui, trouble)),
            Some(Err(error)) => widgets::error(ui, error),
            None => {}
        }
        let (before, can_run) = (actions.len(), !self.program.text.trim().is_empty());
        let answer = buttons_with(ui, "Run", can_run, |ui| match &self.ended {
            Some(Ok(ended)) if ui.button("Open what was recorded").clicked() => {
                actions.push(Action::Open(DocumentOrigin::file(&ended.capture)));
            }
            None if ui.button("See an example").clicked() => actions.push(Action::Run(commands::Command::OpenCapture)),
            _ => {}
        });
        if answer == Answer::Accept || (is_entered && can_run) {
            self.ended = self.start(ui.ctx()).err().map(Err);
        }
        answer == Answer::Cancel || actions.len() > before
    }

    fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_the_current_folder_is_offered_by_its_whole_path() {
        let whole = std::env::current_dir().unwrap().join("regrid");
        for opened in ["regrid.cu", "regrid"] {
            assert_eq!(program_for(Some(Path::new(opened))), (whole.clone(), String::new()));
        }
    }
}
