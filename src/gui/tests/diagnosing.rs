//! The Diagnose and Compare tabs.

use super::kinds::numbered;
use super::*;
use crate::TextureKind;

/// The folder has to outlive the window.
fn open(volume: &Volume, options: &str) -> (Window, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("texture.npy");
    Writer::for_path(&path).unwrap().write(volume, &path, true).unwrap();
    (Window::with_options(path, options), folder)
}

impl Window {
    fn diagnose(&mut self, printed: &str) {
        self.click("Tab: Diagnose");
        self.type_in("Printed values", printed);
        self.click("Find the cause");
    }
}

#[test]
fn a_cause_of_any_kind_is_previewed_and_taken_back() {
    // The stated options, the call, its value under the mistake, a word of the cause, and its value as stated.
    let cases = [
        ([8, 8, 1], "", "tex2D(3.25, 2.75)", 19.75, "half a texel", 25.25),
        ([8, 8, 1], "--make-mips", "tex2DLod(0.0625, 0.0625, 2)", 0.0, "Only level 0", 16.5),
        ([8, 8, 3], "--kind 2d-layered", "tex2DLayered(1.5, 1.5, 0)", 211.0, "reads the last layer", 11.0),
        ([8, 1, 1], "", "tex1D(7.5)", 3.5, "addressMode[1] is border", 7.0),
        ([8, 1, 1], "--storage linear", "tex1Dfetch(3)", 4.0, "The index is one higher", 3.0),
        ([16, 4, 1], "--storage pitched", "tex2D(9.5, 2.5)", 19.0, "the rows overlap", 29.0),
        ([4, 4, 6], "--kind cube", "texCubemap(-1, 0.25, 0.25)", 12.0 - 1.0, "other sign on x", 112.0),
    ];
    for (size, options, call, got, cause, as_stated) in cases {
        let (mut window, _folder) = open(&numbered(size[0], size[1], size[2]), options);
        window.diagnose(&format!("{call} = {got:.6}"));
        assert!(window.shows(cause), "{call}");
        window.click("Preview cause 1");
        assert_eq!(window.probe().value, [got], "{call}");
        window.click("Use the stated settings");
        window.diagnose(&format!("{call} = {as_stated:.6}"));
        assert!(window.shows("as stated gives"), "{call}");
    }
}

#[test]
fn a_named_call_chooses_the_kind_and_its_surprise_has_a_button() {
    let (mut window, _folder) = open(&numbered(4, 4, 3), "");
    window.diagnose("tex2DLayered(1.5, 1.5, -1) = 211");
    assert!(window.shows("as stated gives") && window.shows("Layer -1 is taken as unsigned"));
    window.click("Use layer 0");
    assert_eq!((window.probe().descriptor.kind, window.probe().value[0]), (TextureKind::TwoDLayered, 11.0));
}

#[test]
fn each_line_shows_how_it_was_read_and_can_be_read_otherwise() {
    let (mut window, _folder) = open(&numbered(4, 4, 1), "");
    window.diagnose("10 11 12 13");
    assert!(window.shows("samples (0, 1, 0) to (3, 1, 0)") && window.shows("Evidence: strong"));
    window.diagnose("Run 1\na=21 b=2.5 c=1.5\na=77.7 b=0.5 c=0.5");
    assert!(window.shows("name the columns"));
    window.harness.get_by_label("Correct the reading").click_accesskit();
    window.settle();
    window.enter("Columns", "got, y, x");
    assert!(
        window.shows("tex2D(1.5, 2.5) = 21") && window.shows("passed over: Run 1") && !window.shows("as stated gives")
    );
    window.tick("Use line 3");
    assert!(window.shows("left out: a=77.7") && window.shows("as stated gives"));
}

/// A, and as B the output of a kernel that reads one texel to the right, with no header.
fn compared_with_raw() -> (Window, tempfile::TempDir) {
    let (mut window, folder) = open(&numbered(5, 4, 3), "");
    let values = numbered(5, 4, 3)
        .values::<f32>()
        .unwrap()
        .iter()
        .map(|&it| it + f32::from(it % 10.0 < 4.0))
        .collect::<Vec<_>>();
    let path = folder.path().join("mine.bin");
    std::fs::write(&path, bytemuck::cast_slice(&values)).unwrap();
    window.click("Tab: Compare");
    window.enter("Second volume", path.to_str().unwrap());
    assert!(window.shows("As A is") && window.shows("5,4,3:f32"));
    window.click("Use as B");
    (window, folder)
}

#[test]
fn a_raw_file_is_compared_as_a_minus_b_and_diagnosed() {
    let (mut window, _folder) = compared_with_raw();
    assert!(window.shows("48 of 60 samples") && window.shows("A - B  -1"));
    let stage = window.harness.state_mut().as_mut().unwrap().inspector.comparison().unwrap();
    let picture = stage.canvas.pictures(&stage.settings)[0].to_image();
    let least = crate::present::colour::ColourMap::Diverging.table()[0];
    assert_eq!(picture.get_pixel(picture.width() / 2, picture.height() / 2).0, least);
    window.click("Diagnose B as my output");
    assert!(window.shows("all 60 samples") && window.shows("On x, the fetch is one texel higher"));
}

#[test]
fn a_workspace_keeps_a_comparison_and_a_diagnosis_under_the_settings_that_were_stated() {
    let (mut window, folder) = compared_with_raw();
    window.click("Diagnose B as my output");
    window.diagnose("tex3D(2.3, 1.75, 0.5) = 12.0000\ntex3D(0.9, 3.2, 1.1) = 130.000\ntex3D(4.1, 0.6, 0.8) = 4.00000");
    window.click("Preview cause 1");
    let path = folder.path().join("work.texelscope");
    window.press(Modifiers::COMMAND, Key::S);
    window.enter("Save as", path.to_str().unwrap());

    let mut window = Window::with_options(path.clone(), "");
    assert_eq!(window.app().settings.options.texture.filter, crate::Filter::Point);
    assert!(window.shows("The filter is point, not linear"));
    window.click("Tab: Compare");
    assert!(window.shows("48 of 60 samples") && window.shows("On x, the fetch is one texel higher"));

    std::fs::remove_file(folder.path().join("mine.bin")).unwrap();
    let mut window = Window::with_options(path, "");
    window.click("Tab: Compare");
    assert!(window.shows("mine.bin") && window.header().size == Size::new(5, 4, 3));
}
