//! The recordings, and the options for kinds, through the executable.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::{Value, json};
use texelscope::{Backend, Dataset, Export, Progress, Size, TextureKind, Volume};

use crate::recorded::{self, Array, Recording};

/// Standard output, or standard error after a refusal.
fn run(folder: &Path, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    let output = command.args(line.split_whitespace()).args(["--backend", "cpu"]).current_dir(folder).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{line}: {output:?}"),
    }
}

/// The format's numbers in DXGI and in Vulkan.
fn format_numbers(name: &str) -> [u32; 2] {
    let plain = [[71, 133], [74, 135], [77, 137], [80, 139], [83, 141], [95, 143], [98, 145]];
    match name[2..3].parse::<usize>() {
        Ok(number) => plain[number - 1].map(|format| format + u32::from(name.contains('_'))),
        Err(_) => [24, 64],
    }
}

fn dds(recording: &Recording, format: u32) -> Vec<u8> {
    let (kind, [x, y, z]) = (recording.kind(), recording.size().to_array().map(|length| length as u32));
    let (is_volume, mut words) = (kind == TextureKind::ThreeD, [0; 37]);
    words[..8].copy_from_slice(&[0x2053_4444, 124, 0x2_1007, y, x, 0, z, recording.levels.len() as u32]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    words[32..36].copy_from_slice(&match kind {
        _ if kind.is_cube() => [format, 3, 4, z / 6],
        _ => [format, kind.coordinates() as u32 + 1, 0, if is_volume { 1 } else { z }],
    });
    let (parts, mut file) = (if is_volume { 1 } else { z as usize }, bytemuck::cast_slice(&words).to_vec());
    for part in 0..parts {
        for level in &recording.levels {
            file.extend(level.bytes.chunks(level.bytes.len() / parts).nth(part).unwrap());
        }
    }
    file
}

fn ktx2(recording: &Recording, format: u32) -> Vec<u8> {
    let (kind, [x, y, z]) = (recording.kind(), recording.size().to_array().map(|length| length as u32));
    let (faces, count) = (if kind.is_cube() { 6 } else { 1 }, recording.levels.len());
    let [height, depth, layers] =
        [(kind.coordinates() > 1, y), (kind == TextureKind::ThreeD, z), (kind.is_layered(), z / faces)]
            .map(|(has_it, length)| if has_it { length } else { 0 });
    let mut file = b"\xABKTX 20\xBB\r\n\x1A\n".to_vec();
    file.extend(bytemuck::cast_slice(&[format, 1, x, height, depth, layers, faces, count as u32]));
    file.resize(80, 0);
    let mut offset = 80 + 24 * count;
    for level in &recording.levels {
        file.extend([offset, level.bytes.len(), level.bytes.len()].iter().flat_map(|&it| (it as u64).to_le_bytes()));
        offset += level.bytes.len();
    }
    file.extend(recording.levels.iter().flat_map(|level| &level.bytes));
    file
}

/// Writes the levels, and gives each way of naming them. A packed file declares its own kind.
fn inputs(folder: &Path, recording: &Recording) -> Vec<String> {
    let kind = recording.kind();
    let Some(name) = recording.setting("format").as_str() else {
        let name = |(number, level): (usize, &Array)| {
            std::fs::write(folder.join(format!("{number}.npy")), &level.file).unwrap();
            format!("{number}.npy")
        };
        let names: Vec<_> = recording.levels.iter().enumerate().map(name).collect();
        return vec![format!("{} --axes zyxc --kind {kind}", names.join(" --mip "))];
    };
    let [dxgi, vulkan] = format_numbers(name);
    std::fs::write(folder.join("t.dds"), dds(recording, dxgi)).unwrap();
    std::fs::write(folder.join("t.ktx2"), ktx2(recording, vulkan)).unwrap();
    // A DDS cannot tell an array of one layer from no array.
    vec![if kind.is_layered() { format!("t.dds --kind {kind}") } else { "t.dds".into() }, "t.ktx2".into()]
}

fn check(recording: &Recording) {
    let folder = tempfile::tempdir().unwrap();
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path().join("p.npz")).unwrap());
    for (name, array) in &recording.arguments {
        archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&array.file).unwrap();
    }
    archive.finish().unwrap();
    let [bias, least, most, anisotropy, component] =
        ["bias", "min_level", "max_level", "anisotropy", "component"].map(|name| recording.number(name));
    let mut options = format!(
        "--points p.npz -o out.npy --force --api driver --storage {} --address {} --filter {} --read {} --border {} \
         --mip-filter {} --lod-bias {bias} --lod-range {least},{most} --anisotropy {anisotropy}",
        recording.storage(),
        recording.address().join(","),
        recording.filter("linear"),
        recording.read_mode(),
        recording.border().map(|part| part.to_string()).join(","),
        recording.filter("mip_linear"),
    );
    let is_declared = |flag: &str| recording.setting("format").as_str().is_some_and(|name| name.ends_with(flag));
    for flag in ["normalized", "srgb", "seamless", "gather_flag"] {
        options.extend((recording.flag(flag) && !is_declared(flag)).then(|| format!(" --{}", flag.replace('_', "-"))));
    }
    options.extend((recording.call() == "tex2Dgather").then(|| format!(" --gather {component}")));
    for input in inputs(folder.path(), recording) {
        let outcome = run(folder.path(), &format!("sample {input} {options}"));
        if !recording.is_exact() {
            assert!(outcome.unwrap_err().contains("not modelled"));
            continue;
        }
        assert_eq!(outcome, Ok(String::new()), "{input} {options}");
        let fetched = Array::read(&folder.path().join("out.npy")).rows::<u32>();
        let recorded: Vec<_> = recording.results.iter().map(|all| &all[..fetched[0].len()]).collect();
        assert!(fetched == recorded, "{input} in {}", recording.entry);
    }
}

#[test]
fn sample_gives_every_recorded_result() {
    recorded::all().par_iter().for_each(check);
}

/// Each texel holds its own number.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, size) in [("row", [8, 1, 1]), ("image", [16, 4, 1]), ("six", [2, 2, 6])] {
        let values: Vec<f32> = (0..size.iter().product()).map(|i: usize| i as f32).collect();
        let dataset: Dataset = Volume::from_values(Size::from(size), 1, &values).unwrap().into();
        let export =
            Export::plan(&Backend::cpu(), &dataset, &Default::default(), folder.path().join(format!("{name}.npy")));
        export.unwrap().write(false, &Progress::default()).unwrap();
    }
    folder
}

#[test]
fn each_call_is_named_and_explains_its_own_steps() {
    let folder = folder();
    let cases = [
        ("row.npy --at 2.5 --address clamp,border,clamp", "tex1D(2.5)", 1.0, "0, always"),
        ("row.npy --storage linear --at 3", "tex1Dfetch(3)", 3.0, "out of range reads 0"),
        ("image.npy --at 1.5,1.5", "tex2D(1.5, 1.5)", 17.0, "split along x, then y"),
        ("image.npy --at 1,1 --gather 0", "tex2Dgather(1, 1, 0)", 16.0, "in this order"),
        ("image.npy --at 0.5,1.5 --storage pitched --pitch 32", "tex2D(0.5, 1.5)", 8.0, "inside"),
        ("image.npy --at 0,0 --make-mips --lod 1", "tex2DLod(0, 0, 1)", 8.5, "256/256 of level 1"),
        ("image.npy --at 0,0 --make-mips --lod 1 --lod-range 0,0", "tex2DLod(0, 0, 1)", 0.0, "clamps, 0 to 0"),
        (
            "image.npy --at 0,0 --make-mips --dx 0.125,0 --dy 0,0",
            "tex2DGrad(0, 0, {0.125, 0}, {0, 0})",
            8.5,
            "gradients",
        ),
        ("six.npy --at 0.5,0.5 --layer -1", "tex2DLayered(0.5, 0.5, -1)", 20.0, "5, of 0 to 5"),
        ("six.npy --kind cube --at 0,-3,0", "texCubemap(0, -3, 0)", 13.5, "3 (-y)"),
    ];
    for (line, call, value, step) in cases {
        let text = run(folder.path(), &format!("sample {line} --explain")).unwrap();
        assert!(text.starts_with(call) && text.contains(step), "{text}");
        let all: Value = run(folder.path(), &format!("sample {line} --json --explain")).unwrap().parse().unwrap();
        let sample = &all["samples"][0];
        assert_eq!(
            [&sample["texture"]["value"][0], &sample["ideal"][0]].map(Value::as_f64),
            [Some(value); 2],
            "{line}"
        );
        assert_eq!(sample["call"], json!(call.split('(').next()));
    }
}

#[test]
fn what_cuda_refuses_is_refused_by_name() {
    let folder = folder();
    let cases = [
        ("image.npy --at 0,0 --seamless", "cudaErrorInvalidValue"),
        ("image.npy --at 0,0 --seamless --api driver", "CUDA_ERROR_INVALID_VALUE"),
        ("image.npy --at 0,0 --channels 3", "cudaErrorInvalidChannelDescriptor"),
        ("image.npy --at 0,0 --format u8 --read element", "cudaErrorInvalidFilterSetting"),
        ("image.npy --at 0,0 --storage pitched --pitch 16", "multiple of 32 bytes"),
        ("image.npy --at 0,0,1 --kind cube", "square"),
        ("six.npy --at 0,0,0 --gather-flag", "gather flag"),
        ("image.npy --at 0,0 --mip row.npy", "level 1 of this 2d texture is 8 x 2 x 1"),
        ("image.npy --at 0,0 --kind 2d --layer 1", "no layers"),
        ("image.npy --at 0,0 --gather 4", "no component 4"),
        ("image.npy --at 0,0 --dx 1 --dy 1", "2 values are needed in a gradient"),
        ("row.npy --at 1.5 --storage linear", "whole number"),
        ("six.npy --kind cube --at 1,0,0 --dx 0,0,0 --dy 0,0,0", "not modelled"),
    ];
    for (line, expected) in cases {
        let message = run(folder.path(), &format!("sample {line}")).unwrap_err();
        assert!(message.contains(expected), "{line}: {message}");
    }
}

#[test]
fn a_slice_shows_a_layer_a_face_or_a_level() {
    let folder = folder();
    let cases = [
        ("six.npy --kind 2d-layered --layer 2 --view texture", "from 8 to 11"),
        ("six.npy --kind cube --mosaic 3 --view difference", "from 0 to 0"),
        ("row.npy --storage linear --view difference", "from 0 to 0"),
        ("image.npy --kind 2d --make-mips --lod 4 --view texture", "from 31.5 to 31.5"),
        // The host's side is the level that is read.
        ("image.npy --kind 2d --make-mips --lod 4 --view difference", "from 0 to 0"),
    ];
    for (line, expected) in cases {
        let said = run(folder.path(), &format!("slice {line} -o out.png --force")).unwrap();
        assert!(said.contains(expected), "{line}: {said}");
    }
}
