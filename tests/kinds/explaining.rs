//! Findings, `diagnose` and generated programs for the kinds beyond a plain volume.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use texelscope::TextureKind::{self, *};
use texelscope::{
    AddressMode, Api, Backend, DescriptorOptions, Filter, Finding, Language, Lookup, Observation, Packing, PerAxis,
    Question, ReadMode, Request, Size, Status, Texture, TextureData, TextureStorage, Transcript, Volume, diagnose,
    diagnose_texture,
};

type Change = fn(&mut DescriptorOptions);

/// Bytes in no order, so that no mistake mimics another.
fn noise(size: Size, channels: usize) -> Volume {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u8> = (0..size.count() * channels).map(|_| random.u8(..)).collect();
    Volume::from_values(size, channels, &values).unwrap()
}

fn data(kind: TextureKind, has_levels: bool) -> TextureData {
    let size = match kind {
        OneD => [16, 1, 1],
        OneDLayered => [16, 1, 3],
        TwoD => [32, 8, 1],
        Cube => [4, 4, 6],
        CubeLayered => [4, 4, 12],
        _ => [8, 4, 3],
    };
    let first = TextureData::from(noise(size.into(), 2));
    if has_levels { first.with_box_mips(kind).unwrap() } else { first }
}

fn options(kind: TextureKind, change: Change) -> DescriptorOptions {
    let mut options = DescriptorOptions::from(texelscope::TextureOptions::default());
    options.kind = Some(kind);
    change(&mut options);
    options
}

fn findings(data: &TextureData, options: &DescriptorOptions, request: &Request) -> Vec<Finding> {
    Texture::create(&Backend::cpu(), data, options).unwrap().probe_request(request).unwrap().findings
}

fn short_pitch(it: &mut DescriptorOptions) {
    (it.storage, it.pitch) = (Some(TextureStorage::Pitched), Some(32));
}

#[test]
fn each_surprise_is_found_and_its_remedy_ends_it() {
    let (flat, edge) = (Request::at([0.3, 0.4]), Request::at([1.0, 0.95, 0.2]));
    let cases: &[(&str, TextureKind, bool, Change, Request)] = &[
        ("only-level-0", TwoD, true, |it| it.lod_range = Some([0.0, 0.0]), flat.lod(2.0)),
        ("lod-clamps-crossed", TwoD, true, |it| it.lod_range = Some([2.0, 1.0]), flat),
        ("mipmaps-are-normalized", TwoD, true, |_| {}, flat),
        ("texel-coordinates-when-normalized", TwoD, true, |_| {}, Request::at([20.5, 6.5]).lod(1.0)),
        ("call-has-no-lod", TwoD, true, |it| it.lod_bias = 2.0, flat),
        ("lod-clamped", TwoD, false, |_| {}, flat.lod(2.0)),
        ("mip-filter-ignored", TwoD, false, |it| it.mip_filter = Some(Filter::Linear), flat),
        ("gradient-lod", TwoD, true, |_| {}, flat.grad([0.125, 0.0], [0.125, 0.0])),
        ("gradient-vanishes", ThreeD, true, |_| {}, Request::at([1e8, 0.5, 0.5]).grad([0.5, 0.0, 0.0], [0.0; 3])),
        ("negative-layer", TwoDLayered, false, |_| {}, flat.layer(-1)),
        ("layer-out-of-range", OneDLayered, false, |_| {}, flat.layer(3)),
        ("tex1d-blends-with-border", OneD, false, |it| it.texture.address.y = AddressMode::Border, flat),
        ("cube-edge-wraps", Cube, false, |it| it.texture.address = PerAxis::splat(AddressMode::Wrap), edge),
        ("cube-seam", CubeLayered, false, |_| {}, edge),
        ("cube-corner", Cube, false, |it| it.seamless = true, Request::at([1.0, 0.95, 0.9])),
        ("cube-face-tie", Cube, false, |_| {}, Request::at([1.0, 1.0, 0.0])),
        ("cube-direction-undefined", Cube, false, |_| {}, Request::default()),
        ("srgb-first-of-two", TwoD, false, |it| it.srgb = Some(true), flat),
        ("srgb-table", TwoD, false, |it| it.srgb = Some(true), Request::at([3.3, 2.9])),
        ("srgb-ignored", ThreeD, false, |it| (it.srgb, it.texture.format) = (Some(true), "f32".parse().ok()), flat),
        ("pitch-overlaps-rows", TwoD, false, short_pitch, flat),
        ("index-out-of-range", OneD, false, |it| it.storage = Some(TextureStorage::Linear), Request::index(16)),
        ("gather-order", TwoD, false, |_| {}, flat.gather(1)),
        ("gather-missing-component", TwoD, false, |_| {}, flat.gather(2)),
        (
            "integers-blended",
            TwoD,
            false,
            |it| (it.api, it.texture.read) = (Api::Driver, Some(ReadMode::Element)),
            flat,
        ),
        ("half-texel", TwoDLayered, false, |_| {}, Request::at([2.0, 1.0]).layer(2)),
        ("wrap-needs-normalized", TwoD, false, |it| it.texture.address.y = AddressMode::Wrap, flat),
    ];
    for (id, kind, has_levels, change, request) in cases {
        let (data, mut options, mut request) = (data(*kind, *has_levels), options(*kind, *change), *request);
        let all = findings(&data, &options, &request);
        let found = all.iter().find(|finding| finding.id == *id).unwrap_or_else(|| panic!("{id} is not in {all:#?}"));
        let Some(remedy) = &found.remedy else { continue };
        options = remedy.descriptor.unwrap_or(options);
        options.texture = remedy.texture.unwrap_or(options.texture);
        request = remedy.request.unwrap_or(request);
        request.at = remedy.at.unwrap_or(request.at);
        assert!(findings(&data, &options, &request).iter().all(|finding| finding.id != *id), "{id} remains");
    }
}

#[test]
fn a_sound_fetch_from_any_kind_has_no_mistake_and_no_word_of_an_axis_that_it_lacks() {
    for &kind in TextureKind::ALL {
        let mut request = if kind.is_cube() { Request::at([1.0, 0.2, 0.1]) } else { Request::at([2.5, 1.5, 1.5]) };
        request.layer = kind.is_layered().then_some(1);
        let mut options = options(kind, |_| {});
        options.texture.address.z = if kind == ThreeD { AddressMode::Clamp } else { AddressMode::Wrap };
        let ids: Vec<_> = findings(&data(kind, false), &options, &request).iter().map(|finding| finding.id).collect();
        assert!(ids.iter().all(|id| ["normalized-float-read", "eight-bit-weights"].contains(id)), "{kind}: {ids:?}");
    }
}

#[test]
fn a_refusal_comes_with_its_remedy() {
    let data = data(TwoD, false);
    let misaligned: Change = |it| (it.storage, it.pitch) = (Some(TextureStorage::Pitched), Some(72));
    for (id, change) in [("pitch-misaligned", misaligned), ("flag-not-allowed", |it| it.seamless = true)] {
        let [finding] = &Finding::of_texture(&data, &options(TwoD, change))[..] else { panic!("{id}") };
        assert!(finding.id == id && finding.message.contains("cudaErrorInvalidValue"), "{finding:?}");
        assert_eq!(Finding::of_texture(&data, &finding.remedy.as_ref().unwrap().descriptor.unwrap()), []);
    }
}

#[test]
fn each_planted_mistake_is_the_first_cause() {
    let flat = [[0.31, 0.42], [0.77, 0.18], [0.12, 0.83]].map(Request::at);
    let texels = [[3.3, 2.4], [6.7, 1.2], [1.2, 3.1]].map(Request::at);
    let (lods, layers) = (flat.map(|it| it.lod(1.3)), texels.map(|it| it.layer(2)));
    let edges = [[1.0, 0.95, 0.2], [-0.9, 0.1, -1.0], [0.3, 1.0, 0.85]].map(Request::at);
    let (none, same): (Change, fn(Request) -> Request) = (|_| {}, |it| it);
    let cases = [
        ("only-level-0", TwoD, lods, none, (|it| it.lod_range = Some([0.0; 2])) as Change, same),
        ("mip-filter", TwoD, lods, |it| it.mip_filter = Some(Filter::Linear), |it| it.mip_filter = None, same),
        ("lod-bias", TwoD, lods, none, |it| it.lod_bias = 1.0, same),
        ("srgb", TwoD, texels, none, |it| it.srgb = Some(true), same),
        ("pitch", TwoD, texels, |it| it.storage = Some(TextureStorage::Pitched), short_pitch, same),
        ("tex1d-blends-with-border", OneD, texels, none, |it| it.texture.address.y = AddressMode::Border, same),
        ("seamless", Cube, edges, |it| it.seamless = true, |it| it.seamless = false, same),
        ("cube-edge-wraps", Cube, edges, none, |it| it.texture.address = PerAxis::splat(AddressMode::Wrap), same),
        ("flipped-axis", Cube, edges, none, none, |it| Request::at([it.at.x, it.at.y, -it.at.z])),
        ("layer-ignored", TwoDLayered, layers, none, none, |it| it.layer(0)),
        ("layer-off-by-one", TwoDLayered, texels.map(|it| it.layer(0)), none, none, |it| it.layer(-1)),
        ("gather-component", TwoD, texels.map(|it| it.gather(1)), none, none, |it| it.gather(0)),
        ("half-texel", TwoD, texels, none, none, |it| Request::at([it.at.x - 0.5, it.at.y - 0.5])),
        ("axis-order", TwoD, texels, none, none, |it| Request::at([it.at.y, it.at.x])),
        ("filter", TwoDLayered, layers, none, |it| (it.texture.filter, it.texture.read) = (Filter::Point, None), same),
    ];
    for (id, kind, requests, stated, real, slip) in cases {
        let (data, stated) = (data(kind, matches!(requests[0].lookup, Lookup::Lod(_))), options(kind, stated));
        let print = |options: &DescriptorOptions, request: &Request| {
            let values =
                Texture::create(&Backend::cpu(), &data, options).unwrap().probe_request(request).unwrap().value;
            values.iter().map(|&value| format!("{:.8e}", value as f32)).collect::<Vec<_>>().join(",")
        };
        let mut question = Question::default();
        (question.descriptor, question.texture) = (stated, stated.texture);
        question.observations = requests.map(|it| Observation::of_request(it, &print(&stated, &it)).unwrap()).into();
        assert_eq!(diagnose_texture(&data, &question).unwrap().status, Status::AsStated, "{id}");

        let mut options = stated;
        real(&mut options);
        let printed = requests.map(|it| print(&options, &slip(it)));
        question.observations =
            requests.iter().zip(&printed).map(|(it, got)| Observation::of_request(*it, got).unwrap()).collect();
        let causes = diagnose_texture(&data, &question).unwrap().causes;
        assert_eq!(causes.first().map(|cause| &*cause.id), Some(id), "{causes:#?}");
        let preview = &causes[0].preview;
        assert!(preview.requests.iter().zip(&printed).all(|(it, got)| print(&preview.descriptor, it) == *got), "{id}");
    }
}

#[test]
fn a_line_is_read_by_the_call_that_it_names() {
    let (at, cube) = (Request::at([1.5, -2.0]), Request::at([1.0, 0.5, 0.25]));
    let named = [
        ("tex1D(1.5) = 7", OneD, Request::at([1.5])),
        ("[3] tex1Dfetch<int>(t, 16777217) -> 7, expected 8", OneD, Request::index(16_777_217)),
        ("tex2D(1.5,-2) = 7", TwoD, at),
        ("tex2D(1,5; -2) = 7", TwoD, at),
        ("thread (1,2): tex2D<float>(tex0, x=1.5f, y=-2) = 7", TwoD, at),
        ("tex2DLayered(1.5, -2, 4294967295) = 7", TwoDLayered, at.layer(-1)),
        ("x=1.5 y=-2 layer=2 got=7", TwoDLayered, at.layer(2)),
        ("tex2D x=1.5 y=-2 got=7", TwoD, at),
        ("tex2Dgather(1.5, -2, 3) = 7", TwoD, at.gather(3)),
        ("tex2DLayeredLod(1.5, -2, 1, 0.5) = 7", TwoDLayered, at.layer(1).lod(0.5)),
        ("tex2DGrad(1.5, -2, make_float2(1, 2), (3, 4)) = 7", TwoD, at.grad([1.0, 2.0], [3.0, 4.0])),
        ("tex3DLod(1, 0.5, 0.25, 2) = 7", ThreeD, cube.lod(2.0)),
        ("texCubemapLayered(1, 0.5, 0.25, 1) = 7", CubeLayered, cube.layer(1)),
    ];
    for (line, kind, request) in named {
        let all = Transcript::parse(line).unwrap_or_else(|error| panic!("{line}: {error}")).observations;
        assert_eq!((all[0].kind, all[0].request(), all[0].got()), (Some(kind), request, vec!["7"]), "{line}");
    }
    let bare = ["1.5 -2 1 7", "(1.5, -2, 1) = 7", "layer,y,x,got\n1,-2,1.5,7", "id 4: x=1.5 y=-2 layer=1 v=7"];
    for text in bare {
        let all = Transcript::parse_like(text, TwoDLayered, &Request::default()).unwrap().observations;
        assert_eq!((all[0].request(), all[0].got()), (at.layer(1), vec!["7"]), "{text}");
    }
    let unclear = [
        "tex2D(1, 2, 3) = 7",
        "tex2DLayered(1, 2) = 7",
        "tex2DLayered(1, 2, 0.5) = 7",
        "tex2D(y=1, x=2) = 7",
        "tex2D(1, 2) = ?",
        "tex2D(1, 2) lod=1 = 7",
        "tex2DLod x=1 y=2 got=7",
        "(1, 2, 3) = 7",
        "x=1 y=2 z=3 got=7",
        "tex3D(1, 2, 3) = 7",
    ];
    for line in unclear {
        let error = Transcript::parse_like(&format!("1 2 7\n{line}"), TwoD, &Request::default());
        assert!(error.is_err_and(|error| error.to_string().starts_with("line 2: ")), "{line}");
    }
}

#[test]
fn a_layer_is_never_taken_for_a_z() {
    let values: Vec<f32> = (0..48u8).map(f32::from).collect();
    let host = Volume::from_values(Size::new(4, 4, 3), 1, &values).unwrap();
    let ask = |text: &str| {
        let mut question = Question::default();
        question.observations = Transcript::parse(text)?.observations;
        diagnose(&host, &question)
    };
    assert_eq!(ask("tex2DLayered(1.5, 1.5, 2) = 37").unwrap().status, Status::AsStated);
    let last = ask("tex2DLayered(1.5, 1.5, -1) = 37").unwrap();
    assert_eq!((last.status, last.findings[0].id), (Status::AsStated, "negative-layer"));
    for mixed in ["tex1DLayered(1.5, 2) = 37", "tex3D(1.5, 1.5, 2) = 29", "1.5 1.5 2 29"] {
        assert!(ask(&format!("tex2DLayered(1.5, 1.5, 2) = 37\n{mixed}")).is_err(), "{mixed}");
    }
}

/// Standard output, or standard error after a refusal.
fn run(folder: &Path, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    let output = command.args(line.split_whitespace()).args(["--backend", "cpu"]).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_options_of_a_cause_give_its_values() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("noise.raw"), noise(Size::new(16, 24, 1), 4).bytes()).unwrap();
    let json = |line: String| {
        run(folder.path(), &line).unwrap_or_else(|error| panic!("{line}: {error}")).parse::<Value>().unwrap()
    };
    for (id, stated, at, real) in [
        ("only-level-0", "--raw 16,24,1:u8x4 --make-mips --lod 2", "0.3,0.6", "--lod-range 0,0"),
        ("pitch", "--raw 16,24,1:u8x4 --storage pitched", "3.3,9.6", "--pitch 32"),
        ("seamless", "--raw 8,8,6:u8x4 --kind cube --seamless", "1,0.97,0.3", "--no-seamless"),
        ("layer-off-by-one", "--raw 8,8,6:u8x4 --layer 3", "1.2,3.4", "--layer 2"),
        ("off-by-one", "--raw 384,1,1:u8x4 --storage linear", "9", "--index-offset 1"),
    ] {
        let stated = format!("noise.raw {stated} --at {at} --json");
        let value = |more: &str| json(format!("sample {stated} {more}"))["samples"][0]["texture"]["value"].clone();
        let got = value(real).to_string().replace(['[', ']'], "");
        let cause = &json(format!("diagnose {stated} --got {got}"))["causes"][0];
        let words: Vec<_> = cause["reproduce"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        assert_eq!((cause["id"].as_str(), value(&words.join(" "))), (Some(id), value(real)));
    }
    std::fs::write(folder.path().join("out.txt"), "tex2D(0, 0.5) = 145\ntex2D(0.5, 0) = 193").unwrap();
    let answer = json("diagnose --example dither --printed out.txt --json".into());
    assert_eq!((&answer["observations"][0]["call"], &answer["status"]), (&"tex2D".into(), &"explained".into()));
}

#[test]
fn every_call_has_a_program_in_every_language_that_expects_the_models_bits() {
    let at = Request::at([0.3, 0.6, 0.2]);
    for &kind in TextureKind::ALL {
        let texture = Texture::create(&Backend::cpu(), &data(kind, true), &options(kind, |_| {})).unwrap();
        for request in [at, at.lod(1.0), at.grad([0.25; 3], [0.1; 3]), at.gather(1)] {
            for &language in Language::ALL {
                let (program, probe) = (texture.program_for(&request, language, ""), texture.probe_request(&request));
                assert_eq!(program.is_ok(), probe.is_ok(), "{kind} {request:?}");
                let (Ok(program), Ok(probe)) = (program, probe) else { continue };
                let bits: Vec<_> = probe.bits.iter().map(|bits| format!("0x{bits:08X}")).collect();
                assert!(program.contains(&bits.join(", ")) && program.contains(&probe.call()), "{program}");
                assert!(!program.contains('@') && !program.contains("\n%"), "{program}");
            }
        }
    }
}

#[test]
fn a_program_carries_the_blocks_that_its_fetch_reads() {
    let blocks: Vec<u8> = (0..16 * 16 * 8).map(|i| (i / 8) as u8).collect();
    let data = TextureData::packed(Packing::Bc1, TwoD, Size::new(64, 64, 1), &[blocks]).unwrap();
    let texture = Texture::create(&Backend::cpu(), &data, &DescriptorOptions::default()).unwrap();
    let program = texture.program_for(&Request::at([8.0, 5.5]), Language::Cuda, "").unwrap();
    assert_eq!(program.matches("    set(").count(), 2);
    assert!(["set(1, 1, 0, {0x11,", "set(2, 1, 0, {0x12,", "BlockCompressed1"].iter().all(|it| program.contains(it)));
}

#[test]
fn code_makes_a_ramp_of_any_kind() {
    for (options, call) in [
        ("--at 1.5", "tex1D<"),
        ("--storage linear", "tex1Dfetch<"),
        ("--storage pitched --pitch 64", "tex2D<"),
        ("--gather 0", "tex2Dgather<"),
        ("--layer 1", "tex2DLayered<"),
        ("--kind cube-layered --make-mips --lod 1", "texCubemapLayeredLod<"),
    ] {
        assert!(run(Path::new("."), &format!("code --for cuda {options}")).unwrap().contains(call), "{options}");
    }
    assert!(run(Path::new("."), "code --for cuda --kind 2d --anisotropy 4").unwrap_err().contains("not modelled"));
}
