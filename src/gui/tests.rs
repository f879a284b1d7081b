//! Drives the whole window, with no display, on the CPU back end.

mod bricks;
mod capturing;
mod diagnosing;
mod explaining;
mod faults;
mod first_sight;
mod kinds;
mod seeing;
mod working;

use std::path::{Path, PathBuf};

use egui::accesskit::Role;
use egui::{Key, Modifiers, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::App;
use super::preferences::Memory;
use crate::formats::Writer;
use crate::formats::testing::counting;
use crate::present::picture::View;
use crate::{BackendChoice, DataType, Dataset, Geometry, Header, Launch, PerAxis, Probe, Size, Space, Volume, World};

struct Window {
    harness: Harness<'static, Option<App>>,
    folder: tempfile::TempDir,
}

impl Window {
    fn launch(launch: Launch) -> Self {
        Self::launch_with(launch, Memory::default(), vec2(1280.0, 860.0), 1.0)
    }

    fn launch_with(mut launch: Launch, memory: Memory, size: egui::Vec2, scale: f32) -> Self {
        launch.given.backend.choice = BackendChoice::Cpu;
        let mut launch = Some((launch, memory));
        // Fonts arrive with the next frame, so the first only creates the app.
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| match launch.take() {
            Some((launch, memory)) => *app = Some(App::new(ui.ctx(), launch, memory)),
            None => {
                app.iter_mut().for_each(|app| app.show(ui));
                for command in ui.output(|output| output.commands.clone()) {
                    if let egui::OutputCommand::CopyText(text) = command {
                        ui.data_mut(|data| data.insert_temp(egui::Id::unique("clipboard"), text));
                    }
                }
            }
        };
        let harness = Harness::builder()
            .with_size(size)
            .with_pixels_per_point(scale)
            .with_max_steps(100_000)
            .build_ui_state(show, None);
        let mut window = Self { harness, folder: tempfile::tempdir().unwrap() };
        window.settle();
        window
    }

    /// Opens a volume through a file, by typing its path.
    fn on(name: &str, source: &dyn crate::volume::Source) -> Self {
        let mut window = Self::launch(Launch::default());
        let path = window.save(name, source);
        window.open(&path);
        window
    }

    fn save(&self, name: &str, source: &dyn crate::volume::Source) -> PathBuf {
        let path = self.folder.path().join(name);
        Writer::for_path(&path).unwrap().write(source, &path, true).unwrap();
        path
    }

    fn open(&mut self, path: &Path) {
        self.press(Modifiers::COMMAND, Key::O);
        self.enter("Path", path.to_str().unwrap());
    }

    fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    /// Runs frames until the workers have had nothing to do for a few in a row.
    fn settle(&mut self) {
        let mut quiet = 0;
        while quiet < 3 {
            let was_idle = self.app().is_idle();
            let busy = self.app().worker.wait();
            self.harness.step();
            // On a crowded machine, a question can be asked and answered before the frame ends.
            quiet = if was_idle && self.app().is_idle() && self.app().worker.wait() == busy { quiet + 1 } else { 0 };
            std::thread::sleep(std::time::Duration::from_millis(if quiet == 0 { 5 } else { 0 }));
        }
    }

    /// Opens the folds first, if it is not in sight.
    fn click(&mut self, label: &str) {
        if self.harness.query_all_by_role_and_label(Role::Button, label).next().is_none() {
            self.harness.query_all_by_label_contains("Unfold: ").for_each(|fold| fold.click_accesskit());
            self.settle();
        }
        self.harness.get_all_by_role_and_label(Role::Button, label).last().unwrap().click_accesskit();
        self.settle();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn type_in(&mut self, field: &str, text: &str) {
        let is_field = |node: &egui_kittest::kittest::AccessKitNode| {
            matches!(node.role(), Role::TextInput | Role::MultilineTextInput) && node.label().as_deref() == Some(field)
        };
        self.harness.get_by(is_field).focus();
        self.harness.step();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Paste(text.to_owned()));
        self.settle();
    }

    fn enter(&mut self, field: &str, text: &str) {
        self.type_in(field, text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn copied(&self) -> String {
        self.harness.ctx.data(|data| data.get_temp(egui::Id::unique("clipboard"))).unwrap()
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn probe(&self) -> &Probe {
        self.app().inspector.probe.latest().unwrap()
    }

    fn value_at(&mut self, at: &str) -> f64 {
        self.enter("Probe x", at);
        self.probe().value[0]
    }

    fn header(&self) -> &Header {
        self.app().document.as_ref().unwrap().header()
    }
}

/// 5 x 4 x 2, holding 100 times the sum of the indices, with oblique geometry.
fn ramp() -> Volume {
    let values: Vec<f32> = (0..40).map(|i| (100 * (i % 5 + i / 5 % 4 + i / 20)) as f32).collect();
    let steps = PerAxis::new(World::new(2.0, 0.0, 0.0), World::new(0.0, 3.0, 4.0), World::new(0.0, -4.0, 3.0));
    let mut geometry = Geometry::from_steps(Some(World::new(10.0, 20.0, 30.0)), steps, Some(Space::Ras));
    geometry.set_unit("mm");
    Volume::from_bytes(
        Header { geometry, ..Header::new(Size::new(5, 4, 2), DataType::F32) },
        bytemuck::cast_slice(&values),
    )
    .unwrap()
}

#[test]
fn the_first_run_shows_a_blend_and_says_who_answered() {
    let window = Window::launch(Launch::default());
    let probe = window.probe();
    assert!(probe.host.as_ref().unwrap().stored[0] != probe.value[0] && probe.taps.iter().all(|tap| tap.is_live));
    assert!(window.shows("CPU model") && window.shows("Hopper"));
}

#[test]
fn each_toggle_changes_the_fetch() {
    let mut window = Window::on("ramp.nii.gz", &ramp());
    assert_eq!(window.value_at("2.3, 1.75, 0.5"), 305.078125);
    assert!(window.shows("host 300") && window.shows("a[0][1][2]") && window.shows("1 + 205/256"));
    assert!(window.shows("World 13.6, 23.75, 35 mm RAS"));
    window.click("Format: f16");
    assert_eq!(window.probe().value, [305.0]);
    window.click("Channels: 4");
    assert_eq!(window.probe().value, [305.0, 0.0, 0.0, 0.0]);
    window.click("Filter: Point");
    assert_eq!(window.probe().value[0], 300.0);

    window.click("Address: wrap");
    assert_eq!(window.value_at("6.5, 0.5, 0.5"), 400.0);
    assert!(window.shows("silently turns"));
    window.click("Coordinates: Normalized");
    assert_eq!((window.probe().at.x, window.probe().value[0]), (1.3, 100.0));
    assert!(!window.shows("silently turns"));
    window.click("Address x: mirror");
    assert_eq!(window.probe().value[0], 300.0);
    window.click("Address x: border");
    window.enter("Border colour", "-7");
    assert_eq!(window.probe().value[0], -7.0);
}

#[test]
fn a_refusal_is_explained_and_can_be_undone() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.click("Format: u16");
    assert_eq!(window.value_at("1.5, 0.5, 0.5") as f32, 100.0 / 65535.0);
    window.click("Read as: Element");
    assert!(window.shows("cudaErrorInvalidFilterSetting") && !window.shows("0.0015259"));
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(!window.shows("cudaErrorInvalidFilterSetting") && window.shows("0.0015259"));
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.click("Filter: Point");
    assert_eq!(window.probe().bits, [100]);
}

#[test]
fn the_pointer_previews_a_click_pins_and_keys_step() {
    let mut window = Window::on("ramp.npy", &ramp());
    let pane = window.harness.get_by_label("Texture xy").rect();
    let texel = window.app().canvas.scale() as f32;
    window.harness.hover_at(pane.center() + vec2(texel, -0.5 * texel));
    window.settle();
    assert_eq!((window.probe().at.to_array(), window.app().settings.is_pinned), ([3.5, 1.5, 1.5], false));
    window.harness.get_by_label("Host xy").click();
    window.harness.hover_at(pane.min + vec2(9.0, 9.0));
    window.settle();
    assert_eq!(window.probe().at.to_array(), [2.5, 2.0, 1.5]);
    window.press(Modifiers::NONE, Key::ArrowLeft);
    window.press(Modifiers::SHIFT, Key::ArrowDown);
    window.press(Modifiers::NONE, Key::PageDown);
    assert_eq!(window.probe().at.to_array(), [1.5, 2.0 + 1.0 / 256.0, 0.5]);
    window.click("Plane: YZ");
    window.enter("Slice index", "-2.25");
    assert!(window.probe().at.x == -1.75 && window.probe().host.is_none());
    window.press(Modifiers::NONE, Key::M);
    assert_eq!(window.probe().value, [800.0]);
}

#[test]
fn the_export_has_the_samplers_values_and_the_right_geometry() {
    let mut window = Window::on("ramp.nii.gz", &ramp());
    window.click("Address: border");
    window.click("Export…");
    assert!(window.shows("10 x 8 x 4, f32: 1.25 KiB"));
    window.click("Export");
    let path = window.folder.path().join("ramp-resampled.nii.gz");
    let exported = Dataset::open(&path, &Default::default()).unwrap().read_frame(0).unwrap();
    let origin = exported.header().geometry.origin.unwrap().to_vector();
    assert!(origin.abs_diff_eq(glam::DVec3::new(9.5, 20.25, 28.25), 1e-5) && window.shows("Wrote "));
    assert_eq!(exported.values::<f32>().unwrap()[10 * 8 + 10 + 9] as f64, window.value_at("4.75, 0.75, 0.75"));

    window.click("Export…");
    window.click("Grid: Spacing");
    window.type_in("Output spacing", "0");
    assert!(window.shows("spacing of 0 makes no grid"));
    window.type_in("Output spacing", "3");
    assert!(window.shows("8-bit weights cost up to"));
    window.click("Method: Nearest");
    window.click("Replace");
    assert_eq!(Dataset::open(&path, &Default::default()).unwrap().header().size, Size::new(3, 7, 3));
}

#[test]
fn the_view_is_saved_as_it_is_shown() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.enter("Slice index", "0");
    window.press(Modifiers::COMMAND, Key::K);
    window.enter("Find a command", "show host");
    assert_eq!(window.app().settings.view, View::Host);
    let texel = window.app().canvas.scale();
    window.press(Modifiers::COMMAND, Key::P);
    window.click("Save");
    let picture = image::open(window.folder.path().join("ramp-view.png")).unwrap().into_rgba8();
    // Texel (2, 3, 0) holds 500, in a range of 0 to 800.
    assert_eq!(
        picture.get_pixel(picture.width() / 2, picture.height() / 2 + texel as u32 * 3 / 2).0,
        [159, 159, 159, 255]
    );
    assert_eq!(picture.get_pixel(0, 0).0[3], 0);
}

#[test]
fn a_bad_file_is_named_and_the_old_volume_stays() {
    let mut window = Window::on("ramp.npy", &ramp());
    let cut = window.folder.path().join("cut.npy");
    std::fs::write(&cut, &std::fs::read(window.folder.path().join("ramp.npy")).unwrap()[..150]).unwrap();
    window.open(&cut);
    assert!(window.shows("cut.npy: the data is cut short"));
    assert_eq!(window.value_at("1.5, 0.5, 0.5"), 100.0);
}

#[test]
fn a_dropped_file_with_no_header_asks_for_its_layout() {
    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|error| error.to_string())
        }
    }

    let mut window = Window::launch(Launch::default());
    let path = window.folder.path().join("mystery.bin");
    std::fs::write(&path, (0..4096).map(|i| (i % 251) as u8).collect::<Vec<_>>()).unwrap();
    window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
    window.settle();
    assert!(window.shows("16,16,16:u8"));
    window.type_in("Layout", "64,64,2:u8");
    assert!(window.shows("4096"));
    window.type_in("Layout", "32,32,2:u16");
    window.click("Byte order: Big");
    window.click("Open");
    assert_eq!((window.header().size, window.header().dtype), (Size::new(32, 32, 2), DataType::U16));
    window.value_at("1.5, 0.5, 0.5");
    assert_eq!(window.probe().physical, [f64::from(0x0203)]);
}

#[test]
fn frames_and_channels_can_be_chosen() {
    let header = Header { frames: 3, channels: 6, ..Header::new(Size::new(2, 2, 2), DataType::F32) };
    let mut window = Window::on("movie.nrrd", &counting(header));
    window.value_at("0.5, 0.5, 0.5");
    assert_eq!(window.probe().value, [0.0, 1.0, 2.0, 3.0]);
    window.enter("Channels to take", "5, 1");
    assert_eq!(window.probe().value, [5.0, 1.0]);
    window.harness.get_by_role_and_label(Role::Slider, "Frame").set_value_accesskit(1.0);
    window.settle();
    assert_eq!(window.probe().value, [53.0, 49.0]);
}

#[test]
fn a_container_asks_which_volume() {
    use std::io::Write;
    let mut window = Window::launch(Launch::default());
    let path = window.folder.path().join("two.npz");
    let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    for (name, value) in [("first.npy", 1u8), ("second.npy", 2)] {
        archive
            .start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )
            .unwrap();
        archive.write_all(&[crate::formats::npy_preamble(DataType::U8, &[2, 2, 2]), vec![value; 8]].concat()).unwrap();
    }
    archive.finish().unwrap();
    window.open(&path);
    window.click("second");
    assert_eq!(window.probe().physical, [2.0]);
    window.harness.get_by_role_and_label(Role::ComboBox, "Variable").click();
    window.settle();
    window.harness.get_by_label("first").click();
    window.settle();
    assert_eq!(window.probe().physical, [1.0]);
}
