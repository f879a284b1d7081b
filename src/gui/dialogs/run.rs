//! Running a program under `texelscope run`.

use std::io::Read;
use std::path::Path;

use egui::Ui;

use super::Dialog;
use crate::gui::app::Action;
use crate::gui::widgets::{self, hint};

const COMMAND: &str = "texelscope run -- ./my_program";

struct Run {
    source: Option<String>,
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

/// `opened` is a program, or its source, that the user has tried to open.
pub(in crate::gui) fn run(opened: Option<&Path>) -> Box<dyn Dialog> {
    Box::new(Run { source: opened.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()) })
}

impl Dialog for Run {
    fn title(&self) -> &str {
        "Run a program"
    }

    fn show(&mut self, ui: &mut Ui, _: &mut Vec<Action>) -> bool {
        if let Some(name) = &self.source {
            ui.label(format!("{name} is a program, not a volume. To see its textures, run it."));
        }
        hint(ui, "Build it as usual, with -lineinfo for source lines. This then records every texture and fetch:");
        widgets::table(ui, COMMAND);
        ui.horizontal(|ui| {
            if widgets::primary_button(ui, true, "Copy the command").clicked() {
                ui.ctx().copy_text(COMMAND.into());
            }
            ui.button("Close").clicked()
        })
        .inner
    }
}
