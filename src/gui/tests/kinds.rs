//! Textures other than one plain 3D array.

use std::path::PathBuf;

use egui::accesskit::Role;
use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::gui::settings::Layout;
use crate::options::Words;
use crate::present::picture::side_by_side;
use crate::{Launch, Size, TextureKind, Volume};

/// Each texel holds x + 10 y + 100 z.
pub(super) fn numbered(x: usize, y: usize, z: usize) -> Volume {
    let size = Size::new(x, y, z);
    let value =
        |i| size.texel_at(i).to_array().iter().zip([1, 10, 100]).map(|(index, unit)| (index * unit) as f32).sum();
    Volume::from_values(size, 1, &(0..size.count()).map(value).collect::<Vec<f32>>()).unwrap()
}

/// A square DDS of a DXGI format.
fn dds(format: u32, side: u32, levels: u32, data: &[u8]) -> Vec<u8> {
    let mut words = [0; 37];
    words[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x2_1007, side, side, 0, 0, levels]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    words[32..36].copy_from_slice(&[format, 3, 0, 1]);
    [words.map(u32::to_le_bytes).as_flattened(), data].concat()
}

/// BC1 under sRGB, 4 x 4, whose three levels are red, green and blue.
fn three_colours() -> Vec<u8> {
    let block = |colour: u16| [&colour.to_le_bytes()[..], &[0; 6]].concat();
    dds(72, 4, 3, &[0xF800, 0x07E0, 0x001F].map(block).concat())
}

impl Window {
    pub(super) fn with_options(file: PathBuf, options: &str) -> Self {
        let (input, given, kind) = Words(options.split_whitespace().map(String::from).collect()).parse().unwrap();
        Self::launch(Launch {
            file: Some(file),
            open: input.options(),
            texture: given.over(None),
            given,
            kind,
            ..Launch::default()
        })
    }

    pub(super) fn tick(&mut self, label: &str) {
        self.harness.get_by_role_and_label(Role::CheckBox, label).click_accesskit();
        self.settle();
    }

    fn call(&self) -> (String, Vec<f64>) {
        (self.probe().call(), self.probe().value.clone())
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        std::fs::write(self.folder.path().join(name), bytes).unwrap();
        self.folder.path().join(name)
    }

    pub(super) fn assert_the_command_draws_the_view(&mut self) {
        self.press(Modifiers::COMMAND, Key::L);
        let output = self.folder.path().join("command.png");
        self.run_copied(&output);
        let shown = side_by_side(&self.app().pictures().iter().map(|picture| picture.to_image()).collect::<Vec<_>>());
        assert!(image::open(&output).unwrap().into_rgba8() == shown, "{}", self.copied());
    }

    pub(super) fn assert_a_workspace_keeps_it(&mut self, stem: &str) {
        self.press(Modifiers::COMMAND, Key::S);
        self.click("Save");
        let reopened = Self::with_options(self.folder.path().join(format!("{stem}.texelscope")), "");
        assert_eq!((&reopened.app().settings, reopened.call()), (&self.app().settings, self.call()));
    }
}

#[test]
fn a_flat_image_is_2d_and_has_no_z() {
    let mut window = Window::on("image.npy", &numbered(4, 4, 1));
    assert_eq!(window.value_at("1.75, 2.5"), 21.25);
    assert!(window.shows("tex2D(1.75, 2.5)") && window.shows("a[0][2][1]"));
    for absent in ["Probe z", "Address z", "Slice index", "Plane: ", "Layout: ", "LOD", "Seamless"] {
        assert!(!window.shows(absent), "{absent}");
    }
    window.press(Modifiers::NONE, Key::X);
    window.press(Modifiers::NONE, Key::V);
    window.assert_the_command_draws_the_view();

    window.click("Call: gather");
    assert_eq!(window.call(), ("tex2Dgather".into(), vec![31.0, 32.0, 22.0, 21.0]));
    window.assert_the_command_draws_the_view();
    window.click("Kind: 3D");
    assert_eq!(window.call(), ("tex3D".into(), vec![21.25]));
    assert!(window.shows("Probe z") && window.shows("Slice index"));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.probe().call(), "tex2Dgather");
}

#[test]
fn a_made_chain_keeps_the_probes_place_and_blends_its_levels() {
    let mut window = Window::on("image.npy", &numbered(4, 4, 1));
    window.value_at("1, 3");
    window.click("Levels: made");
    assert_eq!((window.probe().at.to_array(), window.probe().value[0]), ([0.25, 0.75, 0.0], 25.5));
    window.click("Level 2");
    assert_eq!(window.call(), ("tex2DLod".into(), vec![16.5]));
    assert_eq!(window.probe().host.as_ref().unwrap().stored, [16.5]);
    window.click("Mipmap filter: Linear");
    window.enter("Level of detail", "1.25");
    assert_eq!(window.probe().value, [0.75 * 25.5 + 0.25 * 16.5]);
    assert!(window.shows("192/256 of level 1, 64/256 of level 2"));
    window.assert_the_command_draws_the_view();
    window.click("Numbers");
    assert!(window.shows("HOST x 1, y 0: 7.5") && window.shows("TEX2D x 0.25, y 0.75: 23.25"));
    window.assert_a_workspace_keeps_it("image");

    window.enter("Greatest LOD", "0");
    assert_eq!(window.probe().value, [25.5]);
    window.click("Clamps: all");
    window.click("Call: Grad");
    window.enter("dPdx", "4, 0");
    assert_eq!(window.call(), ("tex2DGrad".into(), vec![16.5]));
    window.assert_the_command_draws_the_view();
    window.click("Levels: one");
    assert_eq!((window.probe().at.to_array(), window.probe().value[0]), ([1.0, 3.0, 0.0], 25.5));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!((window.probe().at.to_array(), window.probe().value[0]), ([0.25, 0.75, 0.0], 16.5));
}

#[test]
fn levels_come_from_files_and_a_wrong_one_is_explained() {
    let mut window = Window::on("image.npy", &numbered(4, 4, 1));
    let level = |value: f32, side| Volume::from_values(Size::new(side, side, 1), 1, &vec![value; side * side]).unwrap();
    let [right, wrong] = [("half.npy", 2), ("odd.npy", 3)].map(|(name, side)| window.save(name, &level(-5.0, side)));
    window.click("Levels: from files");
    window.enter("Next level's file", wrong.to_str().unwrap());
    assert!(window.shows("level 1 of this 2d texture is 2 x 2 x 1, not 3 x 3 x 1"));
    window.click("Remove level 1");
    window.enter("Next level's file", right.to_str().unwrap());
    window.press(Modifiers::NONE, Key::Period);
    assert_eq!(window.call(), ("tex2DLod".into(), vec![-5.0]));
    window.assert_the_command_draws_the_view();
    window.assert_a_workspace_keeps_it("image");
    window.save("half.npy", &level(9.0, 2));
    window.press(Modifiers::COMMAND, Key::R);
    assert_eq!(window.probe().value, [9.0]);
}

#[test]
fn layers_are_chosen_and_minus_one_is_the_last() {
    let mut window = Window::on("stack.npy", &numbered(4, 2, 3));
    window.value_at("1.5, 0.5, 1.5");
    window.click("Kind: 2D");
    assert_eq!(window.call(), ("tex2DLayered".into(), vec![101.0]));
    window.click("Layer 0");
    assert_eq!(window.probe().value, [1.0]);
    window.enter("Probe layer", "-1");
    assert!(
        window.probe().value == [201.0] && window.shows("tex2DLayered(1.5, 0.5, -1)") && window.shows("2, of 0 to 2")
    );
    window.assert_the_command_draws_the_view();
    window.assert_a_workspace_keeps_it("stack");
    window.press(Modifiers::NONE, Key::PageDown);
    assert_eq!(window.probe().value, [101.0]);
}

#[test]
fn a_cube_unfolds_and_its_edge_follows_the_seamless_flag() {
    let mut window = Window::on("cube.npy", &numbered(2, 2, 6));
    window.click("Kind: Cube");
    assert_eq!(window.app().settings.layout, Layout::Cross);
    // The +x face is the third of the middle row, and the cross is centred on the edge that it shares with +z.
    let (middle, texel) =
        (window.harness.get_by_label("Texture cross").rect().center(), window.app().canvas.scale() as f32);
    window.harness.hover_at(middle + vec2(0.5 * texel, 0.5 * texel));
    window.settle();
    assert_eq!((window.probe().at.to_array(), window.call()), ([1.0, -0.5, 0.5], ("texCubemap".into(), vec![10.0])));

    // On that edge, +z has 411 and +x has 10. The far edge of +z has 410.
    assert_eq!(window.value_at("1, -0.5, 1"), 411.0);
    window.click("Coordinates: Normalized");
    window.click("Address: wrap");
    assert_eq!(window.probe().value, [410.5]);
    window.tick("Seamless");
    assert!(window.probe().value == [210.5] && window.shows("4 (+z)") && !window.shows("Address: "));
    window.assert_the_command_draws_the_view();
    window.assert_a_workspace_keeps_it("cube");
    window.click("Kind: 2D");
    assert_eq!((window.probe().call(), window.probe().request.layer), ("tex2DLayered".into(), Some(4)));
}

#[test]
fn a_row_is_a_graph_and_linear_memory_takes_an_index() {
    let mut window = Window::on("row.npy", &numbered(8, 1, 1));
    assert_eq!((window.value_at("2.75"), window.app().settings.layout), (2.25, Layout::Graph));
    let curves = window.app().canvas.graph();
    let [host, _, texture] = curves[curves.len() / 2];
    assert!(host == 4.0 && (texture - 3.5).abs() < 0.02 && curves[0][0].is_nan() && curves[0][2] == 0.0);
    window.click("Address y: border");
    assert_eq!(window.call(), ("tex1D".into(), vec![1.125]));
    window.assert_the_command_draws_the_view();

    window.click("Storage: linear");
    assert!(window.call() == ("tex1Dfetch".into(), vec![2.0]) && !window.shows("Address: "));
    window.press(Modifiers::NONE, Key::ArrowRight);
    assert!(window.shows("tex1Dfetch(3)"));
    window.assert_the_command_draws_the_view();
    window.enter("Probe index", "16777217");
    assert!(window.probe().value == [0.0] && window.shows("tex1Dfetch(16777217)"));
    window.assert_a_workspace_keeps_it("row");
}

#[test]
fn a_pitch_is_refused_by_name_or_lets_rows_overlap() {
    let mut window = Window::on("image.npy", &numbered(16, 2, 1));
    window.click("Storage: pitched");
    assert_eq!(window.value_at("0.5, 1.5"), 10.0);
    window.enter("Pitch in bytes", "40");
    assert!(
        window.shows("cudaErrorInvalidValue")
            && window.shows("Pad each row to 64 bytes")
            && !window.shows("texture 10")
    );
    window.enter("Pitch in bytes", "32");
    assert_eq!(window.probe().value, [8.0]);
    window.assert_the_command_draws_the_view();
    window.click("Storage: array");
    assert_eq!(window.probe().value, [10.0]);
}

#[test]
fn a_dds_opens_as_it_declares_and_follows_its_file() {
    let mut window = Window::launch(Launch::default());
    let path = window.write("colours.dds", &three_colours());
    window.open(&path);
    assert_eq!(window.call(), ("tex2DLod".into(), vec![1.0, 0.0, 0.0, 1.0]));
    assert!(window.shows("unpacked from bc1") && window.probe().descriptor.srgb);
    window.click("Mipmap filter: Linear");
    window.enter("Probe LOD", "1.5");
    assert_eq!(window.probe().value, [0.0, 0.5, 0.5, 1.0]);
    window.click("View: Samplers");
    window.assert_the_command_draws_the_view();
    window.click("Read as: Element");
    assert!(window.shows("cudaErrorInvalidNormSetting"));
    window.click("API: Driver");
    assert_eq!(window.probe().value, [0.0, 0.5, 0.5, 1.0]);

    window.write("colours.dds", &dds(41, 1, 1, &7f32.to_le_bytes()));
    window.wait_for(|window| window.probe().value == [7.0]);
}

#[test]
fn the_command_line_chooses_the_kind_and_the_levels() {
    let first = Window::launch(Launch::default());
    let window =
        Window::with_options(first.save("stack.npy", &numbered(2, 2, 3)), "--kind 2d-layered --make-mips --lod-bias 1");
    assert_eq!(window.call(), ("tex2DLayeredLod".into(), vec![5.5]));
    let refused = Window::with_options(first.folder.path().join("stack.npy"), "--kind cube");
    assert!(refused.shows("cudaErrorInvalidValue") && refused.shows("a cube has 6 faces, not 3"));
}

#[test]
fn a_workspace_that_names_no_call_is_still_of_a_plain_volume() {
    let first = Window::launch(Launch::default());
    let fixture = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/workspace/version1.texelscope"));
    let mut stored: serde_json::Value = serde_json::from_slice(&fixture.unwrap()).unwrap();
    (stored["options"], stored["probe"]["at"]) = (serde_json::json!([]), serde_json::json!(["1.5", "2.5", "0.5"]));
    let files = [first.save("image.npy", &numbered(4, 4, 1)), first.write("colours.dds", &three_colours())];
    for (file, values) in files.into_iter().zip([&[21.0][..], &[255.0, 0.0, 0.0, 255.0]]) {
        stored["source"] = serde_json::json!({ "file": { "relative": null, "absolute": file } });
        let window = Window::with_options(first.write("old.texelscope", stored.to_string().as_bytes()), "");
        let probe = window.probe();
        assert!(probe.descriptor.is_plain_volume() && probe.descriptor.kind == TextureKind::ThreeD);
        assert_eq!((&probe.physical[..], window.app().settings.layout), (values, Layout::Oblique));
    }
}

/// What the header writes of a 2D texture of f32, 4 x 4 with two levels, under a zeroed descriptor's clamps.
fn dump_of_two_levels() -> Vec<u8> {
    let keys = "dump_version 2;format f32;kind 2d;storage mipmapped;size 4 4 1;channels 1;levels 2;pitch 0;\
        gather false;mip_filter linear;lod_bits 0x00000000 0x00000000 0x00000000;partial_view false;normalized true;\
        address wrap wrap wrap;filter point;read element;border_bits 0x0 0x0 0x0 0x0;flags 0x00000002;anisotropy 0;\
        reinterpreted false";
    let keys: String = keys.split(';').map(|key| format!("texelscope_{}\n", key.replacen(' ', ":=", 1))).collect();
    let header = format!("NRRD0004\ntype: float\ndimension: 3\nsizes: 4 4 1\nendian: little\nencoding: raw\n{keys}\n");
    [header.as_bytes(), [1f32.to_le_bytes(); 16].as_flattened(), [5f32.to_le_bytes(); 4].as_flattened()].concat()
}

#[test]
fn a_dump_keeps_its_whole_descriptor_and_a_finding_mends_it() {
    let mut window = Window::launch(Launch::default());
    let path = window.write("mine.nrrd", &dump_of_two_levels());
    window.open(&path);
    window.enter("Probe LOD", "0.5");
    assert!(window.probe().value == [1.0] && window.shows("only level 0 of 2 is ever read"));
    window.click("Allow every level");
    assert_eq!(window.call(), ("tex2DLod".into(), vec![3.0]));
    window.assert_the_command_draws_the_view();

    let mut launched = Window::with_options(path, "--lod-range 0,1");
    launched.enter("Probe LOD", "0.25");
    assert_eq!(launched.probe().value, [2.0]);
}

#[test]
fn findings_mend_a_layer_and_a_pitch() {
    let mut window = Window::on("stack.npy", &numbered(4, 2, 3));
    window.click("Kind: 2D");
    window.value_at("1.5, 0.5");
    window.enter("Probe layer", "-1");
    window.click("Use layer 0");
    assert_eq!((window.probe().request.layer, window.probe().value[0]), (Some(0), 1.0));

    let mut window = Window::on("image.npy", &numbered(16, 2, 1));
    window.click("Storage: pitched");
    window.value_at("0.5, 1.5");
    for pitch in ["32", "40"] {
        window.enter("Pitch in bytes", pitch);
        let document = window.app().document.clone().unwrap();
        let findings = crate::Finding::of_texture(document.specimen(), &window.app().settings.options_for(&document));
        window.click(&findings[0].remedy.as_ref().unwrap().label);
        assert!(window.probe().value == [10.0] && window.probe().descriptor.pitch == Some(512), "{pitch}");
    }
}

#[test]
fn the_code_makes_the_probes_own_call_for_every_kind() {
    let cases = [
        (numbered(8, 1, 1), "--kind 1d", "tex1D<"),
        (numbered(8, 1, 1), "--storage linear", "tex1Dfetch<"),
        (numbered(8, 1, 3), "--kind 1d-layered", "tex1DLayered<"),
        (numbered(8, 4, 1), "--storage pitched", "tex2D<"),
        (numbered(4, 4, 1), "--make-mips", "tex2DLod<"),
        (numbered(4, 4, 3), "--kind 2d-layered", "tex2DLayered<"),
        (numbered(4, 4, 4), "--make-mips", "tex3DLod<"),
        (numbered(2, 2, 6), "--kind cube", "texCubemap<"),
        (numbered(2, 2, 12), "--kind cube-layered", "texCubemapLayered<"),
    ];
    let first = Window::launch(Launch::default());
    for (volume, options, call) in cases {
        let mut window = Window::with_options(first.save("texels.npy", &volume), options);
        window.click("Tab: Code");
        window.click("Copy the code");
        let (code, bits) = (window.copied(), format!("0x{:08X}", window.probe().bits[0]));
        assert!(code.contains(call) && code.contains(&bits), "{options}: {code}");
    }
}
