//! The five built-in examples, with the numbers that an H200 gave, and `diagnose` through the real executable.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use texelscope::{
    AddressMode, Backend, Coordinate, Dataset, Example, Filter, Finding, PerAxis, Probe, Question, Scene, Severity,
    Size, TexelIndex, Texture, Transcript, Volume, diagnose,
};

const POINT_BYTES: [u8; 16] = [129, 129, 193, 129, 161, 193, 225, 129, 145, 161, 177, 193, 209, 225, 241, 129];
const LINEAR_BYTES: [u8; 16] = [137, 241, 137, 153, 145, 225, 145, 177, 137, 241, 137, 153, 201, 185, 201, 217];

fn array(scene: &Scene) -> Volume {
    scene.copy.apply(&scene.volume).unwrap()
}

fn texture(scene: &Scene) -> Texture {
    Texture::new(&Backend::cpu(), &array(scene), &scene.texture).unwrap()
}

fn probe(scene: &Scene) -> Probe {
    texture(scene).probe(scene.at).unwrap()
}

fn first_mistake(scene: &Scene) -> Option<Finding> {
    let is_mistake = |finding: &Finding| finding.severity == Severity::Mistake;
    let settings = Finding::of_settings(scene.volume.header(), &scene.copy, &scene.texture);
    settings.into_iter().find(is_mistake).or_else(|| probe(scene).findings.into_iter().find(is_mistake))
}

/// Applies the first mistake's remedy, as a click does, and returns its message.
fn mend(scene: &mut Scene, id: &str) -> String {
    let finding = first_mistake(scene).expect(id);
    assert_eq!(finding.id, id);
    let remedy = finding.remedy.unwrap();
    if let Some(order) = remedy.permute {
        scene.volume = scene.volume.permuted(order).unwrap();
    }
    scene.copy = remedy.copy.unwrap_or(scene.copy);
    scene.texture = remedy.texture.unwrap_or(scene.texture);
    scene.at = remedy.at.unwrap_or(scene.at);
    finding.message
}

/// The exit status, and the JSON if there is any.
fn run(folder: &Path, line: &str) -> (i32, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    let output = command.current_dir(folder).args(line.split_whitespace()).arg("--json").output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

fn corners() -> Vec<Coordinate> {
    (0..16u8).map(|n| Coordinate::new(f32::from(n % 4) / 4.0, f32::from(n / 4) / 4.0, 0.0)).collect()
}

#[test]
fn the_regridding_is_refused_then_clamped_then_right() {
    let mut scene = Example::Regrid.scene().unwrap();
    assert!(mend(&mut scene, "copy-slice-height-too-small").contains("cudaErrorInvalidPitchValue"));

    let place = |n: u16| {
        let (i, j, k) = (f32::from(n % 10), f32::from(n / 10 % 8), f32::from(n / 80));
        Coordinate::new(1.25 * i, 90.0 - 1.25 * j, 1.0 + k * 11.0 / 3.0)
    };
    let outputs = texture(&scene).fetch(&(0..320).map(place).collect::<Vec<_>>()).unwrap();
    let expected: Vec<u32> = (0..320).map(|n| if n % 10 == 0 { 600f32 } else { 800f32 }.to_bits()).collect();
    assert_eq!(outputs, expected);

    mend(&mut scene, "copy-scrambles-axes");
    assert_eq!((scene.volume.header().size, probe(&scene).value[0]), (Size::new(5, 4, 2), 800.0));
    mend(&mut scene, "world-coordinates");
    // The indices are 1.25, 1.25 and 0.5.
    assert_eq!((first_mistake(&scene), probe(&scene).value[0]), (None, 300.0));
}

#[test]
fn three_channels_become_four_and_z_gets_its_border() {
    let mut scene = Example::Channels.scene().unwrap();
    assert!(mend(&mut scene, "no-such-channel-count").contains("cudaErrorInvalidValue"));
    assert_eq!(probe(&scene).value, [0.5, 0.75, 1.0, 0.0]);
    mend(&mut scene, "wrap-needs-normalized");
    assert_eq!(scene.texture.address, PerAxis::splat(AddressMode::Border));
    assert_eq!((first_mistake(&scene), probe(&scene).value), (None, vec![0.0; 4]));
}

#[test]
fn an_array_indexed_by_x_first_reads_as_z_y_x() {
    let mut scene = Example::AxisOrder.scene().unwrap();
    let (layout, texel) = (scene.copy.resolve(scene.volume.header()).unwrap(), TexelIndex::new(10, 20, 30));
    assert_eq!((layout.c_index(texel), layout.byte_offset(texel)), (Some([30, 20, 10]), 1_976_360));
    assert_eq!(probe(&scene).value, [30_020_010.0]);
    assert!(mend(&mut scene, "host-axis-order").contains("a[x][y][z] is read by tex3D(t, z, y, x)"));
    assert_eq!((first_mistake(&scene), probe(&scene).value), (None, vec![10_020_030.0]));
}

#[test]
fn pitched_memory_sums_as_the_host_does_once_the_pitch_is_right() {
    let mut scene = Example::Pitched.scene().unwrap();
    let sum = |volume: Volume| Dataset::from(volume).statistics(0).unwrap().sum;
    assert_eq!(sum(scene.volume.clone()), 8532.0);
    assert!(sum(array(&scene)) < 8532.0);
    mend(&mut scene, "copy-shears-rows");
    assert_eq!((first_mistake(&scene), sum(array(&scene)), probe(&scene).value[0]), (None, 8532.0, 123.0));
    assert_eq!(sum(scene.copy.apply(scene.second.as_ref().unwrap()).unwrap()), 108.0);
}

#[test]
fn the_dither_matrix_gives_the_measured_bytes_until_it_is_cured() {
    let mut scene = Example::Dither.scene().unwrap();
    let low_bytes =
        |scene: &Scene| texture(scene).fetch(&corners()).unwrap().iter().map(|&bits| bits as u8).collect::<Vec<_>>();
    assert_eq!(low_bytes(&scene), POINT_BYTES);
    let mut linear = scene.clone();
    linear.texture.filter = Filter::Linear;
    assert_eq!(low_bytes(&linear), LINEAR_BYTES);

    let mut question = Question::default();
    question.texture = scene.texture;
    question.observations = Transcript::parse(scene.printed.as_ref().unwrap()).unwrap().observations;
    let cause = diagnose(&scene.volume, &question).unwrap().causes.remove(0);
    assert_eq!(cause.id, "missing-read-as-integer");
    scene.texture = cause.cure.texture.unwrap();
    assert_eq!(low_bytes(&scene), (1..=16).collect::<Vec<u8>>());
}

#[test]
fn the_matrix_its_settings_and_the_bytes_name_the_missing_flag_first() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("matrix.raw"), (1..=16).collect::<Vec<u8>>()).unwrap();
    let settings = [
        ("--filter point", POINT_BYTES),
        ("--filter point --read element --got-as low-byte", POINT_BYTES),
        ("--filter linear", LINEAR_BYTES),
        ("--filter linear --read element", LINEAR_BYTES),
    ];
    for (options, bytes) in settings {
        let samples: String =
            corners().iter().zip(bytes).map(|(at, got)| format!(" --at {},{},0 --got {got}", at.x, at.y)).collect();
        let line = format!("diagnose matrix.raw --raw 4,4,1:u8 --normalized --address wrap {options}{samples}");
        let (status, answer) = run(folder.path(), &line);
        assert_eq!((status, &answer["causes"][0]["id"]), (0, &json!("missing-read-as-integer")), "{options}");
    }
}

#[test]
fn sample_gives_the_users_values_under_the_options_of_each_cause() {
    let folder = tempfile::tempdir().unwrap();
    let values: Vec<u8> = (0..210).flat_map(|i| (i as f32 * 1.7).sin().to_le_bytes()).collect();
    std::fs::write(folder.path().join("v.raw"), values).unwrap();
    let (stated, at) = (
        "v.raw --raw 7,6,5:f32 --permute yxz --normalized --address wrap",
        ["0.31,0.2,0.13", "0.83,0.55,0.4", "-0.02,0.9,0.61"],
    );
    let sample = |more: &str| -> Vec<Value> {
        let (_, answer) =
            run(folder.path(), &format!("sample {stated} {more} --backend cpu --at {}", at.join(" --at ")));
        answer["samples"].as_array().expect(more).iter().map(|sample| sample["texture"]["value"][0].clone()).collect()
    };
    let planted = [
        "--no-normalized",
        "--address mirror",
        "--permute zyx",
        "--at-order zxy --filter point",
        "--pitch 32 --allow-overrun",
        "--reinterpret i16",
    ];
    for mistake in planted {
        let got = sample(mistake);
        let samples: String = at.iter().zip(&got).map(|(at, got)| format!(" --at {at} --got {got}")).collect();
        let (status, answer) = run(folder.path(), &format!("diagnose {stated}{samples}"));
        assert_eq!((status, &answer["status"]), (0, &json!("explained")), "{mistake}");
        for cause in answer["causes"].as_array().unwrap() {
            let options: Vec<_> = cause["reproduce"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
            assert_eq!(sample(&options.join(" ")), got, "{mistake}: {cause}");
        }
    }
    std::fs::write(folder.path().join("out.txt"), "tex3D(0.3, 0.2, 0.1) = 71.23456\ntex3D(0.5, 0.2, 0.1) = 3.54321\n")
        .unwrap();
    let (status, answer) = run(folder.path(), &format!("diagnose {stated} --printed out.txt"));
    assert_eq!((status, &answer["status"]), (1, &json!("unexplained")));
    assert_eq!(run(folder.path(), &format!("diagnose {stated} --at 0,0,0")).0, 2);
}

#[test]
fn commands_take_an_example_in_place_of_a_file() {
    let run = |line| run(Path::new("."), line);
    assert_eq!(run("info --example pitched").1["size"], json!([6, 4, 3]));
    assert_eq!(run("sample --example regrid --backend cpu").0, 2);
    let sample = &run("sample --example regrid --slice-height 4 --backend cpu").1["samples"][0];
    assert_eq!(
        (&sample["texture"]["value"], &sample["findings"][0]["id"]),
        (&json!([800]), &json!("copy-scrambles-axes"))
    );
    assert_eq!(run("diagnose --example dither").1["causes"][0]["id"], "missing-read-as-integer");
}
