//! The window. Panels edit plain settings and return actions; workers do whatever could take longer than a frame.

mod actions;
mod app;
mod bench;
mod bench_bricks;
mod bricked;
mod canvas;
mod command_line;
mod commands;
mod dialogs;
mod document;
mod history;
mod identity;
mod inquiry;
mod levels;
mod loading;
mod orientation;
mod origin;
mod outcome;
mod panels;
mod pasted;
mod position;
mod preferences;
mod recorded;
mod room;
mod settings;
mod showpiece;
mod sizes;
mod stored;
mod survey;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod watch;
mod widgets;
mod wording;
mod workbench;
mod worker;
mod workspace;

use app::App;
pub(crate) use bench::bench;
pub(crate) use bench_bricks::bench as bench_bricks;
use preferences::Memory;

use crate::{Backend, BackendChoice, Launch};

const LEAST_SIZE: egui::Vec2 = egui::vec2(1024.0, 640.0);

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

pub(crate) fn run(launch: Launch) -> anyhow::Result<()> {
    // A card that was asked for by name must be there. Otherwise the window need not wait for one.
    if let BackendChoice::Cuda(_) = launch.given.backend.choice {
        Backend::new(&launch.given.backend.choice)?;
    }
    let memory = Memory::of_user();
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("texelscope")
        .with_inner_size(egui::Vec2::from(memory.look.window_size).clamp(LEAST_SIZE, egui::Vec2::splat(8192.0)))
        .with_min_inner_size(LEAST_SIZE)
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default());
    // Dithering would change the pixels of a picture that is meant to be exact.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let create = |creation: &eframe::CreationContext| {
        Ok(Box::new(App::new(&creation.egui_ctx, launch, memory)) as Box<dyn eframe::App>)
    };
    eframe::run_native("Texelscope", options, Box::new(create)).map_err(|error| {
        let cause = match error {
            eframe::Error::WinitEventLoop(_) => "there is no display to open it on".to_owned(),
            error => error.to_string(),
        };
        anyhow::anyhow!(
            "the window cannot open: {cause}. It needs a desktop with OpenGL; the commands in --help do not"
        )
    })
}
