//! What a newcomer meets: the first screen, a scan, the folds, the panels' edges, the transfer function and Escape.

use egui::accesskit::Role;
use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use super::{Window, ramp};
use crate::present::transfer::{Preset, Transfer};
use crate::{DataType, Example, Geometry, Header, Launch, PerAxis, Size, Space, Volume, World};

/// A cube of bone in air, with slices three times as far apart as its rows.
fn scan() -> Volume {
    let size = Size::new(12, 12, 6);
    let is_bone =
        |i| size.texel_at(i).to_array().iter().zip(size.to_array()).all(|(at, all)| (2..all - 2).contains(at));
    let values: Vec<i16> = (0..size.count()).map(|i| if is_bone(i) { 1000 } else { -921 }).collect();
    let steps = PerAxis::new(World::new(1.0, 0.0, 0.0), World::new(0.0, 1.0, 0.0), World::new(0.0, 0.0, 3.0));
    let mut geometry = Geometry::from_steps(Some(World::default()), steps, Some(Space::Ras));
    geometry.set_unit("mm");
    Volume::from_bytes(Header { geometry, ..Header::new(size, DataType::I16) }, bytemuck::cast_slice(&values)).unwrap()
}

impl Window {
    /// The text that is painted, whether a screen reader hears it or not, each with its middle.
    fn painted(&self, wanted: &str) -> Vec<egui::Pos2> {
        let place = |shape: &egui::epaint::ClippedShape| match &shape.shape {
            egui::Shape::Text(text) if text.galley.text() == wanted => Some(text.visual_bounding_rect().center()),
            _ => None,
        };
        self.harness.output().shapes.iter().filter_map(place).collect()
    }
}

#[test]
fn a_scan_opens_upright_in_true_proportions_and_an_array_does_not() {
    let mut window = Window::on("scan.nii", &scan());
    window.click("Plane: XZ");
    let (step, pane) = (window.app().pictures()[0].viewport.step, window.place_of("Texture xz"));
    assert!((step[0] / step[1] + 3.0).abs() < 1e-9);
    let [superior, inferior, right] =
        ["S", "I", "R"].map(|letter| window.painted(letter).into_iter().find(|&at| pane.contains(at)).unwrap());
    assert!(superior.y < inferior.y && right.x > pane.center().x);
    window.click_at(pane.center() - vec2(0.0, 3.0 * window.app().canvas.scale() as f32));
    assert_eq!(window.probe().at.z, 4.0);
    window.press(Modifiers::NONE, Key::ArrowUp);
    assert_eq!(window.probe().at.z, 5.0);

    let path = window.save("scan.npy", &scan());
    window.open(&path);
    assert!(!window.app().settings.true_proportions && window.painted("S").is_empty());
    assert!(!window.painted("x →").is_empty());
}

#[test]
fn the_large_numbers_share_a_unit_and_only_returned_values_stand_under_the_call() {
    let mut window = Window::on("scan.nii", &scan());
    window.value_at("0.5, 0.5, 0.5");
    let beside = |text| window.painted(text).into_iter().filter(|at| at.x > 900.0).collect::<Vec<_>>();
    assert!(matches!(beside("-921")[..], [host, texture] if host.y == texture.y) && beside("-0.028107548").len() == 1);
    assert!(window.shows("tex3D returns") && window.shows("× 32767"));
    window.click("Numbers");
    assert!(window.shows("SCALED x 0.5, y 0.5: -921") && !window.shows("TEX3D"));
    window.click("Fetches: Returned");
    assert!(window.shows("TEX3D x 0.5, y 0.5: -0.028107548"));
}

#[test]
fn the_first_screen_takes_pasted_numbers_and_a_workspace_keeps_them() {
    let mut window = Window::launch(Launch::default());
    assert!(window.shows("Run a program…") && window.shows("Open a file…"));
    window.click("Paste numbers…");
    window.type_in("Numbers to paste", "1 9 3\n13 5");
    assert!(window.shows("Row 2 has 2 values"));
    window.type_in("Numbers to paste", "{{1, 9, 3}, {13, 5, 15}};");
    window.click("Stored as: u8");
    window.click("Open");
    window.value_at("2, 1.5");
    assert_eq!((window.probe().call().as_str(), window.probe().physical[0]), ("tex2D", 10.0));
    let path = window.folder.path().join("numbers.texelscope");
    window.press(Modifiers::COMMAND, Key::S);
    window.enter("Save as", path.to_str().unwrap());
    let mut reopened = Window::launch(Launch { file: Some(path), ..Launch::default() });
    assert_eq!(reopened.probe().physical, [10.0]);

    reopened.harness.event(egui::Event::Paste("4 5 6 7".into()));
    reopened.settle();
    reopened.click("Open");
    assert_eq!(reopened.header().size, Size::new(4, 1, 1));
}

#[test]
fn source_code_points_to_run() {
    let mut window = Window::launch(Launch::default());
    let path = window.folder.path().join("kernel.CU");
    std::fs::write(&path, "__global__ void kernel() {}\n".repeat(9)).unwrap();
    window.open(&path);
    assert!(window.shows("texelscope run") && !window.shows("Byte order"));
}

#[test]
fn the_usual_settings_are_in_sight_and_the_rest_unfold() {
    let mut window = Window::on("ramp.npy", &ramp());
    let usual = ["Coordinates: Normalized", "Address: wrap", "Filter: Point", "Channels: 4"];
    assert!(usual.iter().all(|label| window.shows(label)));
    assert!(!["Address x", "Format: ", "Read as", "Storage", "Border colour"].iter().any(|label| window.shows(label)));
    window.click("Address: border");
    window.click("Unfold: Each axis");
    assert!(window.shows("Border colour") && window.shows("Address x") && !window.shows("Format: "));
    window.click("Fold: Each axis");
    window.press(Modifiers::COMMAND, Key::K);
    window.enter("Find a command", "example channels");
    assert!(window.shows("Address z"));
}

#[test]
fn panels_are_dragged_to_a_size_that_is_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let (preferences, edges) =
        (folder.path().join("preferences.json"), ["Resize Controls", "Resize Inspector", "Resize Strip"]);
    let mut window = Window::remembering(&preferences, Launch::default());
    let moves = [vec2(30.0, 0.0), vec2(-40.0, 0.0), vec2(0.0, -50.0)];
    for (edge, by) in edges.into_iter().zip(moves) {
        let from = window.place_of(edge).center();
        window.drag(from, from + by);
        assert!(window.place_of(edge).center().distance(from + by) <= 1.0, "{edge}");
    }
    let places = edges.map(|edge| window.place_of(edge));
    drop(window);
    let window = Window::remembering(&preferences, Launch::default());
    assert_eq!(edges.map(|edge| window.place_of(edge)), places);
}

#[test]
fn code_has_room_for_long_lines_in_the_smallest_window() {
    let mut window = Window::launch_with(Launch::default(), Default::default(), vec2(1024.0, 700.0), 1.0);
    let tab = window.place_of("Tab: Code");
    window.click("Tab: Code");
    let code = window.harness.get_by_label_contains("#include").rect();
    assert!(code.width() > 90.0 * 6.9 && code.right() <= 1024.0, "{code:?}");
    assert!(window.place_of("Tab: Code").center().distance(tab.center()) < 8.0);
}

#[test]
fn every_example_opens_on_a_picture_and_a_profile() {
    for &example in Example::ALL {
        let mut window = Window::launch(Launch::default());
        window.click(example.title());
        let pictures = window.app().pictures();
        let has_values = |picture: &crate::gui::canvas::Picture| picture.to_image().pixels().any(|pixel| pixel[3] > 0);
        assert!(!pictures.is_empty() && pictures.iter().all(has_values), "{example}");
        assert!(window.app().canvas.profile().iter().any(|[host, ..]| host.is_finite()), "{example}");
    }
}

#[test]
fn the_transfer_function_is_edited_on_the_histogram() {
    let mut window = Window::on("scan.nii", &scan());
    assert!(!window.shows("Transfer function"));
    window.shrink_3d();
    window.click("Layout: 3D");
    let middle = |window: &Window| window.colour_at(0, [6.0, 6.0, 3.0]);
    assert!(
        window.app().settings.transfer == Transfer::Preset(Preset::Bone) && middle(&window)[0] > middle(&window)[2]
    );

    window.click("Transfer: Ramp");
    let (plot, lit) = (window.place_of("Transfer function").shrink2(vec2(0.0, 6.0)), middle(&window));
    window.drag(plot.right_top() - vec2(4.0, 0.0), plot.right_bottom());
    assert_eq!((window.app().settings.transfer.to_string(), middle(&window)), ("-921:0,1000:0".into(), [0, 0, 0, 255]));
    window.drag(plot.center(), plot.center_top());
    window.enter("Point's value", "900");
    assert_eq!(window.app().settings.transfer.to_string(), "-921:0,900:1,1000:0");
    window.assert_the_command_draws_the_view();
    window.assert_a_workspace_keeps_it("scan");
    window.click("Remove the point");
    assert_eq!(middle(&window), [0, 0, 0, 255]);
    window.click("Transfer: Ramp");
    assert!(middle(&window) == lit && lit[0] > 40);
}

#[test]
fn escape_closes_a_menu_then_leaves_a_field_then_unpins() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.type_in("Probe x", "1.5");
    window.press(Modifiers::NONE, Key::Escape);
    window.harness.get_by_role_and_label(Role::Button, "File").click();
    window.settle();
    assert!(window.shows("Open as raw"));
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Open as raw") && window.app().settings.is_pinned);
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.app().settings.is_pinned);
}

#[test]
fn with_no_file_chooser_browse_says_so_and_lists_the_folder() {
    let mut window = Window::on("ramp.npy", &ramp());
    std::fs::create_dir(window.folder.path().join("scans")).unwrap();
    window.save("scans/scan.nii", &scan());
    window.press(Modifiers::COMMAND, Key::O);
    window.click("Browse…");
    window.wait_for(|window| window.shows("needs a desktop portal or zenity"));
    window.click("scans/");
    window.click("scan.nii");
    assert_eq!(window.header().size, Size::new(12, 12, 6));
}
