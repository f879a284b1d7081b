//! The commands, flags and JSON fields that scripts rely on. More may be added, but none of these may go.

use serde_json::Value;

use crate::folder::*;

const INPUT: &str = "--var --frame --select --axes --raw --endian --skip --permute --extent --pitch --slice-height \
    --reinterpret --allow-overrun --declared --source-spacing --source-axis";
const TEXTURE: &str = "--format --channels --normalized --no-normalized --address --filter --read --border --backend";
const KINDS: &str = "--kind --storage --mip --make-mips --mip-filter --lod-bias --lod-range --srgb --no-srgb \
    --seamless --gather-flag --anisotropy --api --layer --lod --dx --dy --gather";
const WRITING: &str = "-o --output --force";

const COMMANDS: &[(&str, &[&str])] = &[
    ("", &["--example --version", INPUT, TEXTURE]),
    ("info", &["--example --json --uploaded", INPUT, TEXTURE]),
    (
        "sample",
        &["--example --at --points --at-order --at-scale --at-offset --json --explain", WRITING, INPUT, TEXTURE],
    ),
    ("sample", &[KINDS]),
    ("slice", &[KINDS, "--cross"]),
    ("diagnose", &["--example --at --got --printed --got-as --json", INPUT, TEXTURE]),
    ("diagnose", &["--read-as --columns --block-at --leave-out --output --output-raw --output-var"]),
    ("diagnose", &["--size --scale --align --spacing --rotate --matrix --like --axis"]),
    ("slice", &["--plane --index --view --zoom --margin --map --range --show", WRITING, INPUT, TEXTURE]),
    ("slice", &["--oblique --mosaic --true-proportions --corner --step --pixels --log"]),
    ("slice", &["--second-filter --second-address --project --opacity"]),
    ("resample", &["--method --dtype --skip-missing --nan-outside --memory", WRITING, INPUT, TEXTURE]),
    ("resample", &["--vars --fill --json --straighten --pyramid"]),
    ("resample", &["--size --scale --align --spacing --rotate --matrix --like --axis"]),
    ("compare", &["--tolerance --sum --difference --force --json --var-b", INPUT]),
    ("code", &["--for --at", INPUT, TEXTURE]),
    ("verify", &["--samples --seed --backend", WRITING]),
    ("bench", &["--side --window --sparse --json --backend"]),
    ("run", &["--check --open --kernel --launches", WRITING]),
    ("report", &["--example --json --check --all"]),
    ("devices", &["--json"]),
    ("completions", &["--help"]),
];

#[test]
fn every_command_keeps_its_flags() {
    let folder = Folder::new();
    for (command, groups) in COMMANDS {
        let help = folder.stdout(&format!("{command} --help"));
        assert!(help.contains(&format!("Usage: texelscope{} {command}", std::env::consts::EXE_SUFFIX)), "{help}");
        // A flag that is only mentioned in another's description does not count.
        let definitions = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let flags: Vec<&str> = definitions.flat_map(|line| line.trim().split([',', ' ']).take(3)).collect();
        for flag in groups.iter().flat_map(|group| group.split_whitespace()) {
            assert!(flags.contains(&flag), "texelscope {command} has lost {flag}");
        }
    }
}

#[test]
fn every_shell_completes_the_commands_and_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = folder.stdout(&format!("completions {shell}"));
        assert!(
            script.contains("resample") && script.contains("slice-height") && !script.contains('\u{fffd}'),
            "{shell}"
        );
    }
}

/// Each line is an object's place, then its fields as `name:kind`, where the kind is the first letter of a JSON type,
/// and 0 stands for null.
#[track_caller]
fn assert_fields(answer: &Value, lines: &[&str]) {
    for line in lines {
        let (place, fields) = line.split_once(' ').unwrap();
        for (name, kind) in fields.split_whitespace().map(|field| field.split_once(':').unwrap()) {
            let found = answer.pointer(&format!("{}/{name}", place.trim_end_matches('/'))).map(|value| match value {
                Value::Null => "0",
                Value::Bool(_) => "b",
                Value::Number(_) => "n",
                Value::String(_) => "s",
                Value::Array(_) => "a",
                Value::Object(_) => "o",
            });
            assert_eq!(found, Some(kind), "{name} at {place} in {answer:#}");
        }
    }
}

#[test]
fn info_keeps_its_fields() {
    let folder = Folder::new();
    folder.stdout("resample in.npy --source-spacing 2 -o in.nc");
    let totals = "count:n not_finite:n sum:n min:n max:n";
    assert_fields(
        &folder.json("info in.nc --uploaded"),
        &[
            "/ format:s variable:s variables:a size:a channels:n frames:n dtype:s scale:n offset:n fill:0 spacing:a",
            "/ min:n max:n sum:n missing:n origin:a directions:a space:0 units:0 axes:a coordinates:a value_unit:0 notes:a",
            "/uploaded backend:s verdict:s message:s",
            &format!("/uploaded/host {totals}"),
            &format!("/uploaded/device {totals}"),
        ],
    );
}

#[test]
fn resample_keeps_its_fields() {
    let folder = Folder::new();
    folder.stdout("resample in.npy --source-spacing 2 -o in.nc");
    let answer = folder.json("resample in.nc --vars data --spacing 7 --fill -1 -o out.nc");
    assert_fields(
        &answer,
        &["/ paths:a variables:a copied:a size:a channels:n frames:n dtype:s bytes:n method:s notes:a"],
    );
    assert_eq!((&answer["paths"][0], &answer["variables"][0]), (&"out.nc".into(), &"data".into()));
    assert!(answer["notes"][0].as_str().unwrap().contains("aliases"), "{answer}");
}

#[test]
fn sample_keeps_its_fields() {
    assert_fields(
        &Folder::new().json("sample in.npy --at 1,1,1 --address wrap --explain"),
        &[
            "/ backend:s device:0",
            "/samples/0 at:a ideal:a",
            "/samples/0/host index:a stored:a physical:a",
            "/samples/0/texture value:a bits:a physical:a",
            "/samples/0/findings/0 id:s severity:s message:s fix:s",
            "/samples/0/steps model_bits:0",
            "/samples/0/steps/axes/2 address:s texels:n indices:a fraction:n",
            "/samples/0/steps/taps/7 index:a weight:n live:b value:a",
        ],
    );
}

#[test]
fn diagnose_keeps_its_fields() {
    assert_fields(
        &Folder::new().json("diagnose --example dither"),
        &[
            "/ status:s next:0 findings:a",
            "/causes/0 id:s message:s remedy:s reproduce:a got_as:s at_next:0",
            "/observations/0 at:a got:a expected:a",
            "/ evidence:s chance:n read_as:s lines:a output_size:0 notes:a",
            "/lines/0 line:n text:s observations:a",
        ],
    );
}

#[test]
fn compare_keeps_its_fields() {
    let folder = Folder::new();
    folder.stdout("resample in.npy --rotate 0,0,1:90 -o turned.npy");
    assert_fields(
        &folder.json("compare in.npy turned.npy"),
        &[
            "/ within_tolerance:b tolerance:n samples:n differing:n unmatched:n largest:n rms:n",
            "/worst index:a channel:n frame:n a:n b:n",
        ],
    );
}

#[test]
fn devices_and_bench_keep_their_fields() {
    let folder = Folder::new();
    assert_fields(&folder.json("devices"), &["/ cuda:a cuda_error:s", "/cpu instructions:s threads:n"]);
    assert_fields(&folder.json("bench --side 8"), &["/ device:0 threads:n side:n seconds:o"]);
}
