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
