//! The layouts, the table, the profile, the two samplers and the colours.

use egui::accesskit::Role;
use egui::{Key, Modifiers, PointerButton, vec2};
use egui_kittest::kittest::Queryable;

use super::{Window, ramp};
use crate::gui::settings::Layout;
use crate::present::colour::{ColourMap, SPECIALS};
use crate::{Cut, PerAxis, Plane, Size, Volume};

impl Window {
    /// The colour at a place in the volume, in one of the leading view's panes.
    pub(super) fn colour_at(&self, pane: usize, texels: [f64; 3]) -> [u8; 4] {
        let picture = &self.app().pictures()[pane];
        let viewport = picture.viewport;
        let place =
            crate::inspect::Sheet::new(self.header().size, viewport.plane, viewport.cut).place_of(texels.into());
        let [x, y] = [0, 1].map(|side| ((place[side] - viewport.corner[side]) / viewport.step[side]) as u32);
        picture.to_image().get_pixel(x, y).0
    }

    pub(super) fn click_at(&mut self, place: egui::Pos2) {
        [egui::Event::PointerMoved(place), button(place, true), button(place, false)]
            .into_iter()
            .for_each(|event| self.harness.event(event));
        self.settle();
        assert!(self.app().settings.is_pinned);
    }

    pub(super) fn drag(&mut self, from: egui::Pos2, to: egui::Pos2) {
        for event in
            [egui::Event::PointerMoved(from), button(from, true), egui::Event::PointerMoved(to), button(to, false)]
        {
            self.harness.event(event);
            self.settle();
        }
    }

    /// Zooms the 3D views out, since an unoptimised build marches slowly and most rays then miss.
    pub(super) fn shrink_3d(&mut self) {
        let size = self.header().size;
        let camera =
            serde_json::json!({"centre": [size.x as f64 / 2.0, size.y as f64 / 2.0], "scale": 48.0 / size.x as f64});
        let cameras = serde_json::from_value(serde_json::json!({"3d": camera, "four 3d": camera})).unwrap();
        *self.harness.state_mut().as_mut().unwrap().canvas.cameras() = cameras;
    }

    pub(super) fn place_of(&self, label: &str) -> egui::Rect {
        self.harness.get_by_label(label).rect()
    }
}

fn button(pos: egui::Pos2, pressed: bool) -> egui::Event {
    egui::Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

/// The gray of a value of the ramp.
fn gray(value: f64) -> [u8; 4] {
    let level = (value / 800.0 * 255.0).round() as u8;
    [level, level, level, 255]
}

#[test]
fn four_views_share_the_crosshair_and_each_can_be_maximised() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.shrink_3d();
    window.click("Layout: Four");
    let (side, texel) = (window.place_of("Texture xz"), window.app().canvas.scale() as f32);
    window.click_at(window.place_of("Texture xy").center() + vec2(-texel, 1.5 * texel));
    assert_eq!(window.probe().at.to_array(), [1.5, 3.5, 1.5]);
    window.click_at(side.center());
    assert_eq!((window.probe().at.to_array(), window.probe().value[0]), ([2.5, 3.5, 1.0], 550.0));
    assert_eq!(window.colour_at(0, [0.2, 0.2, 1.0]), gray(50.0));

    window.click("Enlarge yz");
    assert!(window.place_of("Texture yz").width() > 1.7 * side.width() && !window.shows("Texture xy"));
    assert_eq!(window.colour_at(0, [2.5, 3.5, 1.5]), gray(600.0));
    window.click("Maximise");
    window.click("Enlarge 3d");
    assert_eq!(window.app().settings.layout, Layout::Volume);
}

#[test]
fn dragging_turns_the_oblique_plane_through_the_probe() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.5, 2, 1");
    window.click("Layout: Oblique");
    window.click("Square");
    let middle = window.place_of("Texture oblique xy").center();
    window.drag(middle, middle + vec2(112.5, 0.0));
    assert_eq!((window.app().settings.tilt, window.probe().at.to_array()), ([45.0, 0.0], [2.5, 2.0, 1.0]));
    // At 45 degrees, what the ramp gains along x it loses along z.
    for x in [2.1, 2.5, 2.9] {
        assert!(window.colour_at(1, [x, 2.0, 3.5 - x])[0].abs_diff(gray(400.0)[0]) <= 1);
    }
    assert_eq!((window.colour_at(0, [3.2, 0.5, 0.3]), window.colour_at(0, [3.9, 0.5, -0.4])[3]), (gray(300.0), 0));
    window.press(Modifiers::NONE, Key::PageUp);
    assert!(
        (window.probe().at.x - 2.5 - 0.5f32.sqrt()).abs() + (window.probe().at.z - 1.0 - 0.5f32.sqrt()).abs() < 1e-5
    );
    window.press(Modifiers::ALT, Key::ArrowDown);
    assert_eq!(window.app().settings.tilt, [45.0, 5.0]);
}

#[test]
fn the_mosaic_shows_every_slice_and_a_click_goes_to_one() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.click("Plane: YZ");
    window.click("Layout: Mosaic");
    for x in 0..5 {
        assert_eq!(window.colour_at(0, [f64::from(x) + 0.5, 1.5, 1.5]), gray(f64::from(100 * x + 200)));
    }
    let (pane, viewport) = (window.place_of("Host mosaic yz"), window.app().pictures()[0].viewport);
    assert!(matches!(viewport.cut, Cut::Mosaic { .. }) && viewport.plane == Plane::Yz);
    window.click_at(pane.min + [0, 1].map(|side| ((0.5 - viewport.corner[side]) / viewport.step[side]) as f32).into());
    assert_eq!((window.probe().at.x, window.probe().host.as_ref().unwrap().stored[0]), (0.5, 0.0));
}

#[test]
fn true_proportions_follow_the_spacing_and_zoom_has_no_cap() {
    let mut window = Window::on("ramp.nrrd", &ramp());
    let step = window.app().pictures()[0].viewport.step;
    assert!((step[0] / step[1] + 2.5).abs() < 1e-9);
    let before = window.app().canvas.scale();
    (0..22).for_each(|_| window.harness.key_press(Key::Equals));
    window.settle();
    assert_eq!(window.app().canvas.scale(), before * f64::from(1 << 22));
}

#[test]
fn the_table_shows_both_sides_and_copies_them() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.25, 1.5, 0.5");
    window.click("Numbers");
    assert!(window.shows("HOST x 3, y 2: 500") && window.shows("TEX3D x 3.25, y 2.5: 475"));
    window.click("Copy the table");
    let copied = window.copied();
    let rows: Vec<Vec<&str>> = copied.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows[0][..4], ["host y\\x", "1", "2", "3"]);
    assert_eq!(rows[rows.len() / 2], ["1", "200", "300", "400", "", "1.5", "175", "275", "375"]);
    window.click("Numbers: Hex");
    assert!(window.shows("HOST x 2, y 1: 0x43960000") && window.shows("TEX3D x 2.25, y 1.5: 0x43898000"));
    window.harness.get_by_label_contains("HOST x 3, y 2").click();
    window.settle();
    assert_eq!(window.probe().value, [475.0]);
}

#[test]
fn the_profile_shows_the_stairs_close_up() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.25, 1.5, 0.5");
    window.press(Modifiers::NONE, Key::Escape);
    (0..4).for_each(|_| window.press(Modifiers::NONE, Key::CloseBracket));
    let curves = window.app().canvas.profile();
    let mut stairs: Vec<f64> = curves.iter().map(|[_, _, texture]| *texture).collect();
    stairs.dedup();
    assert!(stairs.len() == 11 && stairs.windows(2).all(|pair| pair[1] - pair[0] == 100.0 / 256.0), "{stairs:?}");
    assert!(curves.windows(2).all(|pair| pair[0][0] == 300.0 && pair[1][1] > pair[0][1]));
}

#[test]
fn the_3d_view_refines_to_the_librarys_picture_and_a_click_finds_the_bright_texel() {
    let mut values = vec![0.0f32; 12 * 12 * 12];
    values[(7 * 12 + 6) * 12 + 5] = 1.0;
    let volume = Volume::from_values(Size::new(12, 12, 12), 1, &values).unwrap();
    let mut window = Window::on("spot.npy", &volume);
    window.click("Filter: Point");
    window.enter("Range to", "1");
    window.shrink_3d();
    window.click("Layout: 3D");
    window.click("Rays: Maximum");
    let pane = window.place_of("Texture in 3D");
    window.drag(pane.center(), pane.center() + vec2(-50.0, 25.0));
    assert_eq!((window.app().settings.orbit, window.colour_at(0, [5.5, 6.5, 7.5])), ([45.0, 35.0], [255; 4]));

    window.click("Rays: Shaded");
    let (picture, settings) = (window.app().pictures().remove(0), &window.app().settings);
    let texture = crate::Texture::new(&crate::Backend::cpu(), &volume, &settings.options.texture).unwrap();
    let rays = crate::present::picture::ray_options(settings.ray_mode, 0.7, settings.palette, Some(&settings.transfer));
    let whole = texture.project(&picture.viewport, &rays).unwrap();
    assert!(
        picture.pixels.as_raw() == crate::present::picture::paint_projection(&whole, settings.palette).as_flattened()
    );
    let brightest = (0..whole.opacity.len()).max_by(|&a, &b| whole.opacity[a].total_cmp(&whole.opacity[b])).unwrap();
    let width = picture.viewport.pixels[0];
    window.click_at(pane.min + vec2((brightest % width) as f32 + 0.5, (brightest / width) as f32 + 0.5));
    let at = window.probe().at;
    assert!(glam::Vec3::from(at.to_array()).distance(glam::vec3(5.5, 6.5, 7.5)) < 1.0, "{at:?}");
}

#[test]
fn two_samplers_stand_side_by_side() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.25, 1.5, 0.5");
    window.click("View: Samplers");
    assert!(window.probe().value == [275.0] && window.shows("= 300"));
    assert_eq!(window.colour_at(1, [2.25, 1.5, 0.5]), gray(300.0));
    window.click("Second address: wrap");
    assert!(window.shows("wrap acts as clamp"));
    assert_eq!(window.app().settings.second.filter, None);
    window.click("Second filter: point");
    window.click("Normalize");
    assert_eq!([0, 1].map(|pane| window.colour_at(pane, [-0.3, 0.2, 0.5])), [gray(0.0), gray(400.0)]);
}

#[test]
fn the_histogram_sets_the_range_and_what_is_not_finite_is_marked_and_counted() {
    let values = [0.0, 1.0, 10.0, 100.0, f32::NAN, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    let mut window = Window::on("odd.npy", &Volume::from_values(Size::new(4, 2, 1), 1, &values).unwrap());
    assert!(["2 NaN", "1 +inf", "1 -inf", "Colour bar from 0 to 100"].iter().all(|text| window.shows(text)));
    assert_eq!([1.5, 2.5, 3.5].map(|x| window.colour_at(0, [x, 1.5, 0.5])), SPECIALS.map(|(_, colour)| colour));
    let histogram = window.place_of("Histogram");
    window.drag(histogram.right_center() - vec2(2.0, 0.0), histogram.center());
    assert_eq!((window.app().settings.palette.range, window.colour_at(0, [2.5, 0.5, 0.5])[0]), ([0.0, 50.0], 51));
    window.click("Auto");
    window.click("Log");
    assert!(window.shows("Colour bar from 1 to 100") && window.colour_at(0, [2.5, 0.5, 0.5])[0].abs_diff(128) <= 1);
    window.click("Colours: labels");
    assert_eq!(window.colour_at(0, [2.5, 0.5, 0.5]), ColourMap::Labels.table()[10]);
}

#[test]
fn kept_probes_follow_the_sampler_and_can_be_visited() {
    let mut window = Window::on("ramp.npy", &ramp());
    for at in ["2.25, 1.5, 0.5", "4, 3, 1"] {
        window.value_at(at);
        window.click("Keep");
    }
    window.click("Coordinates: Normalized");
    assert!(
        window.shows("Kept probe 1 at 0.45, 0.375, 0.25: 275") && window.shows("Kept probe 2 at 0.8, 0.75, 0.5: 650")
    );
    window.press(Modifiers::NONE, Key::J);
    assert_eq!(window.probe().value, [275.0]);
    window.harness.get_by_role_and_label(Role::Button, "Forget probe 1").click_accesskit();
    window.settle();
    assert_eq!(window.app().settings.kept, [PerAxis::new(4.0, 3.0, 1.0)]);
}
