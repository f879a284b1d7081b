//! Commands, undo, reloading, workspaces, preferences, and use without a pointer.

use std::path::Path;
use std::process::ExitCode;

use egui::accesskit::{Action, Role};
use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use super::{Window, ramp};
use crate::gui::commands::TABLE;
use crate::gui::preferences::Memory;
use crate::gui::settings::Layout;
use crate::present::colour::{ColourMap, Shown};
use crate::present::picture::{View, side_by_side};
use crate::{AddressMode, Filter, Launch, PerAxis, Plane, RayMode, Size, Volume};

impl Window {
    fn command(&mut self, name: &str) {
        self.press(Modifiers::COMMAND, Key::K);
        self.enter("Find a command", name);
    }

    /// Runs the copied command, with another output.
    pub(super) fn run_copied(&self, output: &Path) {
        let mut words = shlex::split(&self.copied()).unwrap();
        *words.last_mut().unwrap() = output.to_str().unwrap().into();
        words.push("--force".into());
        assert_eq!(crate::run_command(words), ExitCode::SUCCESS, "{}", self.copied());
    }

    /// The system tells of a change in its own time. The limit only turns a hang into a failure.
    pub(super) fn wait_for(&mut self, is_so: impl Fn(&Self) -> bool) {
        for _ in 0..3000 {
            self.settle();
            if is_so(self) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("it never happened");
    }

    pub(super) fn remembering(preferences: &Path, launch: Launch) -> Self {
        Self::launch_with(launch, Memory::at(preferences.to_owned()), vec2(1100.0, 720.0), 1.0)
    }
}

#[test]
fn the_menus_the_palette_and_the_key_list_agree_and_no_key_is_taken_twice() {
    let mut window = Window::launch(Launch::default());
    for (i, entry) in TABLE.iter().enumerate() {
        assert!(entry.menu.is_some() || entry.shortcut.is_some());
        assert!(
            TABLE[..i]
                .iter()
                .all(|other| other.label != entry.label
                    && (entry.shortcut.is_none() || other.shortcut != entry.shortcut))
        );
    }
    window.command("mosaic");
    assert_eq!(window.app().settings.layout, Layout::Mosaic);
    window.click("Layout");
    window.harness.get_by_label_contains("Oblique plane").click();
    window.settle();
    assert_eq!(window.app().settings.layout, Layout::Oblique);
    window.press(Modifiers::NONE, Key::F1);
    assert!(TABLE.iter().filter(|entry| entry.shortcut.is_some()).all(|entry| window.shows(entry.label)));
}

#[test]
fn every_setting_is_undone_and_redone() {
    let mut window = Window::on("ramp.nrrd", &ramp());
    let mut states = vec![window.app().settings.clone()];
    let keys = [Key::Num5, Key::X, Key::G, Key::N, Key::H, Key::L, Key::P, Key::K, Key::R, Key::ArrowLeft, Key::W];
    for key in keys {
        window.press(Modifiers::NONE, key);
        states.push(window.app().settings.clone());
    }
    for label in ["Second address: border", "Colours: turbo", "Address y: mirror", "Format: f16"] {
        window.click(label);
        states.push(window.app().settings.clone());
    }
    assert!(states.windows(2).all(|pair| pair[0] != pair[1]));
    for state in states.iter().rev().skip(1) {
        window.press(Modifiers::COMMAND, Key::Z);
        assert_eq!(window.app().settings, *state);
    }
    for state in &states[1..] {
        window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
        assert_eq!(window.app().settings, *state);
    }
}

#[test]
fn a_changed_file_is_reloaded_and_the_view_stays() {
    let mut window = Window::on("out.npy", &ramp());
    window.value_at("1.5, 0.5, 0.5");
    window.press(Modifiers::NONE, Key::Escape);
    window.press(Modifiers::NONE, Key::Equals);
    let (path, viewport) = (window.folder.path().join("out.npy"), window.app().pictures()[0].viewport);
    let larger = window.save("larger.npy", &Volume::from_values(Size::new(9, 9, 9), 1, &[7.0f32; 729]).unwrap());
    let bytes = std::fs::read(larger).unwrap();

    std::fs::write(&path, &bytes[..900]).unwrap();
    window.wait_for(|window| window.shows("last good state"));
    assert!(window.probe().value == [100.0] && window.app().dialog.is_none());
    std::fs::write(&path, &bytes).unwrap();
    window.wait_for(|window| window.probe().value == [7.0]);
    assert_eq!((window.probe().at.to_array(), window.app().pictures()[0].viewport), ([1.5, 0.5, 0.5], viewport));
    assert!(window.header().size == Size::new(9, 9, 9) && !window.shows("last good state"));

    std::fs::remove_file(&path).unwrap();
    window.wait_for(|window| window.shows("no such file"));
    assert_eq!(window.probe().value, [7.0]);
    window.save("out.npy", &ramp());
    window.wait_for(|window| window.probe().value == [100.0]);
}

#[test]
fn a_workspace_brings_everything_back_after_its_folder_has_moved() {
    let mut window = Window::on("ramp é.npy", &ramp());
    for label in ["Coordinates: Normalized", "Address x: wrap", "View: Samplers", "Layout: Oblique", "Keep", "Log"] {
        window.click(label);
    }
    window.press(Modifiers::NONE, Key::Equals);
    window.value_at("0.3, inf, 0.1");
    window.press(Modifiers::COMMAND, Key::S);
    window.click("Save");
    let (saved, viewport) = (window.app().settings.clone(), window.app().pictures()[0].viewport);

    let moved = tempfile::tempdir().unwrap();
    for (old, new) in [("ramp é.npy", "ramp é.npy"), ("ramp é.texelscope", "any name")] {
        std::fs::rename(window.folder.path().join(old), moved.path().join(new)).unwrap();
    }
    let mut reopened = Window::launch(Launch { file: Some(moved.path().join("any name")), ..Launch::default() });
    assert_eq!((&reopened.app().settings, reopened.app().pictures()[0].viewport), (&saved, viewport));
    assert_eq!(reopened.probe().bits, window.probe().bits);

    let text = std::fs::read_to_string(moved.path().join("any name")).unwrap();
    let faults = [
        (text.replace("workspace\": 1", "workspace\": 2"), "Use a later Texelscope"),
        (text[..text.len() / 2].to_owned(), "JSON cannot be read"),
        (text.replace("wrap", "warp"), "options cannot be read"),
        (text.replace("ramp é", "gone"), "is not there"),
    ];
    for (text, message) in faults {
        std::fs::write(moved.path().join("bad.texelscope"), text).unwrap();
        reopened.open(&moved.path().join("bad.texelscope"));
        assert!(reopened.shows(message) && reopened.app().settings == saved, "{message}");
    }
}

#[test]
fn a_workspace_of_version_1_opens_whole() {
    let file = Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/workspace/version1.texelscope"));
    let mut window = Window::launch(Launch { file, ..Launch::default() });
    let settings = &window.app().settings;
    let view =
        (settings.layout, settings.view, settings.plane, settings.ray_mode, settings.opacity, settings.shows_planes);
    assert_eq!(view, (Layout::Oblique, View::Samplers, Plane::Xz, RayMode::Maximum, 0.25, false));
    assert!(
        settings.is_maximised
            && settings.shows_numbers
            && settings.is_hex
            && settings.true_proportions
            && settings.is_pinned
    );
    assert_eq!(
        (settings.tilt, settings.orbit, &settings.kept[..]),
        ([10.0, -5.0], [70.0, 15.0], &[PerAxis::new(0.5, 1.5, 1.0)][..])
    );
    let palette = settings.palette;
    assert_eq!(
        (palette.map, palette.shown, palette.range, palette.is_log),
        (ColourMap::Turbo, Shown::Channel(0), [48.0, 120.0], true)
    );
    assert_eq!((settings.second.filter, settings.second.address), (Some(Filter::Linear), Some(AddressMode::Border)));
    // The bytes are the letters from a, and x wraps from 1.125 to the first of them.
    assert_eq!((window.probe().at.to_array(), window.probe().bits[0]), ([1.125, 0.5, 0.75], u32::from(b'q')));
    assert_eq!(window.harness.state_mut().as_mut().unwrap().canvas.cameras()["oblique xz"].scale, 40.0);
}

#[test]
fn the_theme_the_size_and_recent_files_are_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let (preferences, raw) = (folder.path().join("new/preferences.json"), folder.path().join("bytes"));
    std::fs::write(&raw, (0..64).collect::<Vec<u8>>()).unwrap();
    let mut launch = Launch { file: Some(raw), ..Launch::default() };
    launch.open.raw = Some("8,4,2:u8".parse().unwrap());
    Window::remembering(&preferences, launch).press(Modifiers::NONE, Key::T);

    assert_eq!(Memory::at(preferences.clone()).look.window_size, [1100.0, 720.0]);
    let mut window = Window::remembering(&preferences, Launch::default());
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    window.command("reopen bytes");
    window.value_at("1.5, 1.5, 1.5");
    assert_eq!(window.probe().physical, [41.0]);
}

#[test]
fn preferences_of_version_1_are_read_and_unreadable_ones_are_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) =
        (folder.path().join("preferences.json"), include_str!("../../../tests/fixtures/workspace/preferences1.json"));
    std::fs::write(&path, text).unwrap();
    let memory = Memory::at(path.clone());
    assert_eq!((memory.look.light_theme, memory.look.window_size, memory.look.zoom), (true, [1200.0, 800.0], 1.5));
    assert_eq!((memory.recent[0].title(), memory.recent[0].options.variable.as_deref()), ("wind.nc".into(), Some("u")));
    for text in [text.replace("preferences\": 1", "preferences\": 9"), text[..40].to_owned()] {
        std::fs::write(&path, &text).unwrap();
        let mut window = Window::remembering(&path, Launch::default());
        window.press(Modifiers::NONE, Key::T);
        assert!(window.shows("Preferences will not be remembered"));
        drop(window);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_copied_command_draws_the_very_same_pixels() {
    let mut window = Window::on("it's $(a) ramp.nrrd", &ramp());
    let output = window.folder.path().join("view.png");
    window.shrink_3d();
    window.value_at("2.3, 1.75, 0.8");
    let steps: [&[&str]; 5] = [
        &["Coordinates: Normalized", "Address: mirror", "Colours: magma", "Format: u16"],
        &["View: Difference", "Plane: YZ"],
        &["View: Samplers", "Layout: Oblique", "Log"],
        &["View: Host", "Layout: Mosaic"],
        &["Layout: 3D", "Rays: Maximum"],
    ];
    for labels in steps {
        labels.iter().for_each(|label| window.click(label));
        window.press(Modifiers::COMMAND, Key::L);
        window.run_copied(&output);
        let shown: Vec<_> = window.app().pictures().iter().map(|picture| picture.to_image()).collect();
        assert!(image::open(&output).unwrap().into_rgba8() == side_by_side(&shown), "{}", window.copied());
    }
}

#[test]
fn a_copied_command_makes_the_very_same_export() {
    let mut window = Window::on("ramp.nrrd", &ramp());
    let [by_window, by_command] = ["ramp-resampled.nrrd", "other.nrrd"].map(|name| window.folder.path().join(name));
    window.click("Address: border");
    window.enter("Border colour", "-3");
    for labels in [["Grid: Scale", "Align: Corners"], ["Grid: Rotate", "Method: Cubic"]] {
        window.click("Export…");
        labels.iter().for_each(|label| window.click(label));
        window.click("Copy as command");
        window.run_copied(&by_command);
        window.click(if by_window.exists() { "Replace" } else { "Export" });
        assert!(std::fs::read(&by_window).unwrap() == std::fs::read(&by_command).unwrap(), "{}", window.copied());
    }
}

#[test]
fn the_export_takes_every_variable_or_only_the_one_shown() {
    let mut window = Window::launch(Launch::default());
    let [input, by_window, by_command] =
        ["w.nc", "w-resampled.nc", "other.nc"].map(|name| window.folder.path().join(name));
    std::fs::write(&input, include_bytes!("../../../tests/fixtures/netcdf/weather3.nc")).unwrap();
    window.open(&input);
    window.click("t");
    for expected in [&["t", "swapped", "land", "rain"][..], &["t"]] {
        window.click("Export…");
        if expected.len() == 1 {
            window.harness.get_by_label("All variables").click();
        }
        ["Method: Linear", "Copy as command"].iter().for_each(|label| window.click(label));
        window.run_copied(&by_command);
        window.click(if by_window.exists() { "Replace" } else { "Export" });
        assert!(std::fs::read(&by_window).unwrap() == std::fs::read(&by_command).unwrap(), "{}", window.copied());
        let written =
            crate::Dataset::open(&by_window, &crate::OpenOptions { variable: Some("t".into()), ..Default::default() })
                .unwrap();
        assert_eq!(written.header().size, Size::new(10, 8, 3), "{}", window.copied());
        assert_eq!(written.variables(), expected);
    }
}

#[test]
fn every_control_has_a_name_and_is_on_the_screen_when_small_and_at_4k() {
    for (size, scale) in [(vec2(1024.0, 700.0), 1.0), (vec2(1920.0, 1080.0), 2.0)] {
        let mut window = Window::launch_with(Launch::default(), Memory::default(), size, scale);
        let (pane, picture) = (window.harness.get_by_label("Texture xy").rect(), &window.app().pictures()[1]);
        let screen = window.harness.ctx.viewport_rect();
        assert!((picture.viewport.pixels[0] as f32 - pane.width() * scale).abs() < 1.0 && pane.width() > 160.0);
        let keys =
            if scale == 1.0 { &[Key::Num5, Key::O, Key::N, Key::Q, Key::G, Key::V, Key::K][..] } else { &[Key::N] };
        window.shrink_3d();
        for &key in keys {
            window.press(Modifiers::NONE, key);
            let takes_focus = |node: &egui_kittest::kittest::AccessKitNode| {
                node.data().supports_action(Action::Focus) && node.role() != Role::Label
            };
            for control in window.harness.query_all_by(takes_focus) {
                let (name, place) = (control.accesskit_node().label().unwrap_or_default(), control.rect());
                assert!(!name.is_empty(), "{control:?}");
                // The side columns scroll.
                let is_between_columns = place.left() > 256.0 && place.left() < screen.right() - 330.0;
                assert!(
                    place.right() <= screen.right() && (!is_between_columns || place.bottom() <= screen.bottom()),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn the_keyboard_alone_reaches_a_control_and_gives_the_keys_back() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.press(Modifiers::COMMAND, Key::G);
    window.harness.event(egui::Event::Text("2.25".into()));
    window.press(Modifiers::NONE, Key::Enter);
    assert_eq!(window.probe().value, [475.0]);
    let tabs = (0..200).position(|_| {
        window.harness.key_press(Key::Tab);
        window.harness.run_steps(2);
        window.harness.get_by_label("Filter: Point").is_focused()
    });
    assert!(tabs.is_some());
    window.press(Modifiers::NONE, Key::Enter);
    window.press(Modifiers::NONE, Key::Escape);
    window.press(Modifiers::NONE, Key::ArrowRight);
    assert_eq!(window.probe().value, [600.0]);
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.shrink_3d();
    for key in [Key::S, Key::Q, Key::N] {
        window.press(Modifiers::NONE, key);
        window.harness.run_steps(6);
        assert!(!window.harness.ctx.has_requested_repaint(), "{:?}", window.harness.ctx.repaint_causes());
    }
}
