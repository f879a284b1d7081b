//! The five examples, and the tabs that explain a wrong number.

use super::*;
use crate::{AddressMode, Example, Filter, Finding, Severity};

fn example(example: Example) -> Window {
    let mut window = Window::launch(Launch::default());
    window.click(example.title());
    assert!(window.shows(&example.guidance()[..40]));
    window
}

impl Window {
    fn mistakes(&self) -> Vec<Finding> {
        let (app, document) = (self.app(), self.app().document.as_ref().unwrap());
        let mut all =
            Finding::of_settings(document.host_header(), &document.origin.options.copy, &app.settings.options.texture);
        all.extend(app.inspector.probe.latest().iter().flat_map(|probe| probe.findings.clone()));
        all.retain(|finding| finding.severity == Severity::Mistake);
        all
    }

    /// Clicks the first mistake's button until none is left, and counts the clicks.
    fn mend_all(&mut self) -> usize {
        let mut clicks = 0;
        while let Some(mistake) = self.mistakes().into_iter().next() {
            self.click(&mistake.remedy.unwrap().label);
            clicks += 1;
            assert!(clicks < 6, "{}", mistake.id);
        }
        clicks
    }
}

#[test]
fn the_regridding_is_mended_in_three_clicks_and_undone_in_three() {
    let mut window = example(Example::Regrid);
    assert!(window.shows("cudaErrorInvalidPitchValue"));
    assert_eq!(window.mend_all(), 3);
    // 3.75 east is 1.25 texels along, as is 86.25 north, and level 6.5 is halfway.
    assert!((window.probe().value[0] - 300.0).abs() < 1.0);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.probe().value, [800.0]);
    (0..2).for_each(|_| window.press(Modifiers::COMMAND, Key::Z));
    assert!(window.shows("cudaErrorInvalidPitchValue"));
}

#[test]
fn three_channels_are_padded_and_z_gets_its_border() {
    let mut window = example(Example::Channels);
    assert_eq!(window.mend_all(), 2);
    assert_eq!(
        (window.probe().value.clone(), window.app().settings.options.texture.address.z),
        (vec![0.0; 4], AddressMode::Border)
    );
}

#[test]
fn the_transposed_array_shows_both_spellings() {
    let mut window = example(Example::AxisOrder);
    assert_eq!(window.probe().value, [30_020_010.0]);
    window.click("Tab: Upload");
    assert!(window.shows(&format!("10.5, 20.5, 30.5  a[30][20][10]  {}", 4 * ((30 * 128 + 20) * 128 + 10))));
    assert_eq!(window.mend_all(), 1);
    assert_eq!(window.probe().value, [10_020_030.0]);
}

#[test]
fn a_wrong_pitch_shows_in_the_sums_and_two_volumes_add() {
    let mut window = example(Example::Pitched);
    window.click("Tab: Upload");
    assert!(window.probe().value != [123.0] && !window.shows("8532  8532"));
    window.enter("Pitch", "32");
    assert!(
        window.probe().value == [123.0] && window.shows("8532  8532") && window.shows(crate::Verdict::Same.message())
    );

    window.click("Tab: Compare");
    assert!(window.shows("70 of 72 samples") && window.shows("largest error  235"));
    window.click("Jump to the worst");
    assert!(window.shows("(5, 3, 2)"));
    window.click("Export A + B…");
    let path = window.folder.path().join("sum.npy");
    window.enter("Output file", path.to_str().unwrap());
    let sum = Dataset::open(path, &Default::default()).unwrap();
    assert_eq!(sum.statistics(0).unwrap().sum, 8532.0 + 108.0);
}

#[test]
fn the_dither_matrix_is_diagnosed_and_cured() {
    let mut window = example(Example::Dither);
    assert!(window.shows("CU_TRSF_READ_AS_INTEGER"));
    let (scene, mut question) = (Example::Dither.scene().unwrap(), crate::Question::default());
    (question.texture, question.observations) =
        (scene.texture, crate::Transcript::parse(&scene.printed.unwrap()).unwrap().observations);
    window.click(&crate::diagnose(&scene.volume, &question).unwrap().causes[0].cure.label);
    assert_eq!(window.probe().bits, [3]);
}

#[test]
fn pasted_values_are_diagnosed_and_the_cause_previewed() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.press(Modifiers::COMMAND, Key::D);
    window.type_in(
        "Printed values",
        "tex3D(2.3, 1.75, 0.5) = 300.000\ntex3D(0.9, 3.2, 1.1) = 400.000\ntex3D(4.1, 0.6, 0.8) = 400.000",
    );
    window.click("Find the cause");
    window.click("Preview cause 1");
    assert_eq!((window.app().settings.options.texture.filter, window.probe().value[0]), (Filter::Point, 300.0));
}

#[test]
fn a_kernels_output_is_compared_with_the_resampled_volume() {
    let mut window = Window::on("ramp.npy", &ramp());
    let grid = crate::Grid::Size { size: Size::new(7, 4, 2), align: None };
    let options = crate::ResampleOptions { grid, method: crate::Method::Texture, ..Default::default() };
    let path = window.save("output.npy", &crate::resample(&crate::Backend::cpu(), &ramp(), &options).unwrap());
    window.click("Tab: Compare");
    window.enter("Second volume", path.to_str().unwrap());
    assert!(window.shows(" 0 of 56 samples"));
    window.click("Filter: Point");
    assert!(window.shows("32 of 56 samples"));
}

#[test]
fn the_code_for_the_probe_is_copied() {
    let mut window = Window::on("ramp.npy", &ramp());
    window.value_at("2.3, 1.75, 0.5");
    window.click("Tab: Code");
    window.click("Language: CuPy");
    window.harness.get_by_label("Copy the code").click_accesskit();
    window.harness.step();
    let commands = &window.harness.output().platform_output.commands;
    assert!(
        matches!(&commands[..], [egui::OutputCommand::CopyText(code)] if code.contains("import cupy") && code.contains("0x43988A00"))
    );
}

#[test]
fn a_dump_opens_with_its_sampler() {
    let path = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/dump")).unwrap();
    let path = path
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().is_some_and(|extension| extension == "nrrd"))
        .unwrap();
    let mut window = Window::launch(Launch::default());
    window.open(&path);
    assert_eq!(
        Some(window.app().settings.options.texture),
        Dataset::open(path, &Default::default()).unwrap().texture_options()
    );
}
