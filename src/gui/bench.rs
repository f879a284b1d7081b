//! Times the window, with no display: what a changed setting costs until every view has its new picture.

use std::sync::Arc;
use std::time::Instant;

use egui::{Rect, vec2};

use super::App;
use super::document::{Document, DocumentOrigin};
use super::levels::Levels;
use super::loading::Purpose;
use super::preferences::Memory;
use super::settings::{Layout, Settings};
use crate::error::Result;
use crate::inspect::bench::{Report, Timing};
use crate::present::picture::View;
use crate::{
    AddressMode, Backend, BackendChoice, Filter, Grid, Launch, Lookup, PerAxis, Plane, RayMode, ResampleOptions, Size,
    TextureKind, Volume,
};

/// The window, drawn to nowhere.
pub(super) struct Unseen {
    pub context: egui::Context,
    pub app: App,
    size: egui::Vec2,
}

impl Unseen {
    pub fn new(backend: &BackendChoice, size: egui::Vec2) -> Self {
        let (context, mut launch) = (egui::Context::default(), Launch::default());
        launch.given.backend.choice = backend.clone();
        Self { app: App::new(&context, launch, Memory::default()), context, size }
    }

    pub fn open(&mut self, volume: Volume) -> Result<()> {
        self.show(Document::derived(&DocumentOrigin::default(), &Default::default(), volume)?);
        Ok(())
    }

    fn show(&mut self, document: Document) {
        self.app.loading = None;
        self.app.arrive(&self.context, Arc::new(document), Purpose::Afresh);
        self.settle();
    }

    /// Lays the window out once, and waits for what that asks of the worker. Returns whether it had to.
    fn frame(&mut self) -> bool {
        let busy = self.app.worker.wait();
        self.lay_out(Vec::new());
        self.app.worker.wait() != busy
    }

    pub fn lay_out(&mut self, events: Vec<egui::Event>) {
        let screen_rect = Some(Rect::from_min_size(egui::Pos2::ZERO, self.size));
        let input = egui::RawInput { screen_rect, events, max_texture_side: Some(8192), ..Default::default() };
        self.context.run_ui(input, |ui| self.app.show(ui)).textures_delta.clear();
    }

    pub fn settle(&mut self) {
        while self.frame() | self.frame() {}
    }

    /// Over changes that are each given their number, the median seconds of the worker alone, and with the window's layout.
    pub fn time(&mut self, count: usize, until_settled: bool, change: impl Fn(&mut Settings, usize)) -> [f64; 2] {
        let seconds = |number| {
            let (busy, start) = (self.app.worker.wait(), Instant::now());
            change(&mut self.app.settings, number);
            while self.frame() && until_settled {}
            [self.app.worker.wait() - busy, start.elapsed()].map(|time| time.as_secs_f64())
        };
        let mut all: Vec<[f64; 2]> = (0..count).map(seconds).collect();
        [0, 1].map(|kind| all.select_nth_unstable_by(count / 2, |a, b| a[kind].total_cmp(&b[kind])).1[kind])
    }
}

pub(crate) fn bench(backend: &BackendChoice, side: usize, report: Report) -> Result<()> {
    let (mut window, size) = (Unseen::new(backend, vec2(1440.0, 900.0)), Size::new(side, side, side));
    let enlarge = ResampleOptions { grid: Grid::Size { size, align: None }, ..Default::default() };
    window.open(crate::resample(&Backend::cpu(), &super::showpiece::volume()?, &enlarge)?)?;
    let mut time =
        |window: &mut Unseen, id: String, what, (count, until_settled), change: &dyn Fn(&mut Settings, usize)| {
            window.settle();
            let [seconds, with_layout] = window.time(count, until_settled, change);
            let amount =
                window.app.pictures().iter().map(|picture| picture.viewport.pixels.iter().product::<usize>()).sum();
            report(Timing { id: format!("window/{id}"), what, seconds, amount, unit: "pixels" });
            report(Timing {
                id: format!("window/{id}+ui"),
                what: "with the controls laid out",
                seconds: with_layout,
                amount,
                unit: "pixels",
            });
        };
    let toggle_filter =
        |settings: &mut Settings, number: usize| settings.options.texture.filter = Filter::ALL[number % 2];
    let cycle_address = |settings: &mut Settings, number: usize| {
        settings.options.texture.address = PerAxis::splat(AddressMode::ALL[number % 4])
    };
    let step_slice = |settings: &mut Settings, number: usize| {
        settings.at[settings.plane.axes()[2]] = (number * 37 % side) as f32 + 0.3;
    };
    for view in [View::Split, View::Texture] {
        (window.app.settings.view, window.app.settings.plane) = (view, Plane::Xy);
        time(&mut window, format!("{view}/filter"), "another filter", (42, false), &toggle_filter);
        time(&mut window, format!("{view}/address"), "another address mode", (41, false), &cycle_address);
        for &plane in Plane::ALL {
            window.app.settings.plane = plane;
            time(&mut window, format!("{view}/{plane}"), "another slice", (41, false), &step_slice);
        }
    }
    window.app.settings.layout = Layout::Oblique;
    time(&mut window, "oblique".into(), "another angle", (41, false), &|settings, _| {
        settings.turn(Layout::Oblique, [1.3, 0.7])
    });
    window.app.settings.layout = Layout::Volume;
    let orbit = |settings: &mut Settings, _| settings.turn(Layout::Volume, [17.0, 0.0]);
    for &mode in RayMode::ALL {
        window.app.settings.ray_mode = mode;
        time(&mut window, format!("3d/{mode}"), "another angle: its first picture", (21, false), &orbit);
        time(&mut window, format!("3d/{mode}/all"), "the same until it is finished", (3, true), &orbit);
    }

    let step_level = |settings: &mut Settings, number: usize| settings.lookup = Lookup::Lod((number % 7) as f32 + 0.5);
    for (name, dtype) in [("u8", crate::DataType::U8), ("f32", crate::DataType::F32)] {
        // With a kind of its own, the window's first picture is already of the texture that is timed.
        let mut window = Unseen::new(backend, vec2(1440.0, 900.0));
        let (options, kind) = (&mut window.app.settings.options, Some(TextureKind::TwoD));
        (options.kind, options.mip_filter) = (kind, Some(Filter::Linear));
        window.show(mipmapped_image((side * side * side).isqrt(), dtype)?);
        for view in [View::Split, View::Texture] {
            (window.app.settings.view, window.app.settings.lookup) = (view, Lookup::Lod(2.5));
            let id = |change: &str| format!("mipmapped-{name}/{view}/{change}");
            time(
                &mut window,
                id("filter"),
                "another filter, on an image with four channels",
                (42, false),
                &toggle_filter,
            );
            time(&mut window, id("address"), "another address mode", (41, false), &cycle_address);
            time(&mut window, id("level"), "another two levels", (42, false), &step_level);
        }
    }
    Ok(())
}

/// Four channels of noise, with every level.
fn mipmapped_image(side: usize, dtype: crate::DataType) -> Result<Document> {
    let header = crate::Header { channels: 4, ..crate::Header::new(Size::new(side, side, 1), dtype) };
    let (mut rng, mut row, mut bytes) =
        (fastrand::Rng::with_seed(5), vec![0.0; 4 * side], vec![0; header.frame_bytes()]);
    for out in bytes.chunks_exact_mut(header.row_bytes()) {
        row.fill_with(|| 255.0 * rng.f64());
        dtype.encode(&row, out);
    }
    let image =
        Document::derived(&DocumentOrigin::default(), &Default::default(), Volume::from_bytes(header, &bytes)?)?;
    image.recopied(DocumentOrigin { levels: Levels::Made(Some(TextureKind::TwoD)), ..Default::default() })
}
