//! The window. Panels edit plain settings and return actions; workers do whatever could take longer than a frame.

mod actions;
mod app;
mod canvas;
mod commands;
mod dialogs;
mod document;
mod history;
mod loading;
mod panels;
mod settings;
mod showpiece;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;
mod worker;

use app::App;

use crate::{Backend, BackendChoice, Launch};

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

pub(crate) fn run(launch: Launch) -> anyhow::Result<()> {
    // A card that was asked for by name must be there. Otherwise the window need not wait for one.
    if let BackendChoice::Cuda(_) = launch.backend {
        Backend::new(&launch.backend)?;
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("texelscope")
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([960.0, 640.0])
        .with_icon(showpiece::icon());
    // Dithering would change the pixels of a picture that is meant to be exact.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let create =
        |creation: &eframe::CreationContext| Ok(Box::new(App::new(&creation.egui_ctx, launch)) as Box<dyn eframe::App>);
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
