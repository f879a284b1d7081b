//! The real executable, as a script would use it.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use texelscope::{Dataset, Size, Volume};

/// A folder to work in, which holds `ramp.npy`: 5 x 4 x 2, and 100 times the sum of the indices.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let ramp: Vec<f32> = (0..40).map(|i| (100 * (i % 5 + i / 5 % 4 + i / 20)) as f32).collect();
        folder.npy("ramp.npy", "(2, 4, 5)", "False", &ramp);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn npy(&self, name: &str, shape: &str, is_fortran: &str, values: &[f32]) {
        let header =
            format!("{:117}\n", format!("{{'descr': '<f4', 'fortran_order': {is_fortran}, 'shape': {shape}}}"));
        let values: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        std::fs::write(self.path(name), [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &values].concat()).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
        // Hiding any card and display makes every machine behave alike.
        command
            .current_dir(self.0.path())
            .env("CUDA_VISIBLE_DEVICES", "")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command.args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Standard output, then standard error.
    fn ok(&self, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.run(line);
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{line}: {stderr}");
        (stdout, stderr)
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(line).0).unwrap()
    }

    fn volume(&self, name: &str) -> Volume {
        Dataset::open(self.path(name), &Default::default()).unwrap().read_frame(0).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = std::fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn info_has_every_field_and_null_for_the_unknown() {
    let info = Folder::new().json("info ramp.npy --json");
    let expected = json!({"format": "numpy", "size": [5, 4, 2], "channels": 1, "frames": 1, "dtype": "f32", "scale": 1, "offset": 0,
        "fill": null, "spacing": null, "min": 0, "max": 800, "sum": 16000, "origin": null, "directions": null, "space": null,
        "units": null, "axes": null});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(info.get(field), Some(value), "{field}");
    }
}

#[test]
fn sample_gives_host_texture_and_ideal() {
    let answer = Folder::new()
        .json("sample ramp.npy --at 2.25,1.75,0.5 --at -1.5,0.5,0.5 --address border --border -inf --json");
    let expected = json!({"at": [2.25, 1.75, 0.5], "host": {"index": [2, 1, 0], "stored": [300], "physical": [300]},
        "texture": {"value": [300], "bits": ["0x43960000"], "physical": [300]}, "ideal": [300], "findings": []});
    assert_eq!(answer["backend"], "cpu");
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(answer["samples"][0].get(field), Some(value), "{field}");
    }
    assert_eq!(
        (&answer["samples"][1]["host"], &answer["samples"][1]["texture"]["value"]),
        (&Value::Null, &json!(["-Infinity"]))
    );
}

#[test]
fn explain_shows_the_steps_and_who_answered() {
    let (text, notes) = Folder::new().ok("sample ramp.npy --at 2.3,1.75,0.5 --explain");
    for part in ["a[0][1][2]", "1 + 205/256", "(2, 1, 0)  154/256", "0x43988A00", "Hopper"] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert!(notes.contains("backend: cpu"), "{notes}");
}

#[test]
fn points_come_in_either_order_and_leave_as_an_array() {
    let folder = Folder::new();
    folder.npy("rows.npy", "(2, 3)", "False", &[1.5, 0.5, 0.5, 4.5, 3.5, 1.5]);
    folder.npy("columns.npy", "(2, 3)", "True", &[1.5, 4.5, 0.5, 3.5, 0.5, 1.5]);
    for name in ["rows", "columns"] {
        folder.ok(&format!(
            "sample ramp.npy --points {name}.npy --format i16 --filter point --channels 2 -o out.npy --force"
        ));
        assert_eq!(folder.volume("out.npy").values::<i32>().unwrap(), [100, 0, 800, 0]);
    }
}

#[test]
fn slice_writes_the_host_beside_the_texture() {
    let folder = Folder::new();
    folder.ok("slice ramp.npy --plane xz --index 0 --zoom 2 --range 0,255 -o both.png");
    let picture = image::open(folder.path("both.png")).unwrap().into_luma8();
    assert_eq!(picture.dimensions(), (20, 4));
    assert_eq!([&picture.as_raw()[..4], &picture.as_raw()[10..14]], [[0, 0, 100, 100], [0, 25, 75, 125]]);
}

#[test]
fn the_method_is_texture_only_with_a_texture_option() {
    let folder = Folder::new();
    let second_value = |options: &str| {
        folder.ok(&format!("resample ramp.npy --size 7,4,2 {options} -o out.npy --force"));
        folder.volume("out.npy").values::<f32>().unwrap()[1]
    };
    assert!((second_value("") - 400.0 / 7.0).abs() < 1e-4);
    assert_eq!([second_value("--filter linear"), second_value("--method nearest")], [100.0 * 146.0 / 256.0, 100.0]);
}

#[test]
fn a_conversion_changes_no_value_in_any_of_the_plain_formats() {
    let folder = Folder::new();
    for name in ["a.nii", "a.nii.gz", "a.nrrd", "a.npy.gz", "a.raw", "a.raw.gz"] {
        folder.ok(&format!("resample ramp.npy -o {name}"));
        assert_eq!(folder.volume(name).bytes(), folder.volume("ramp.npy").bytes(), "{name}");
    }
}

#[test]
fn spacing_survives_a_resize_and_a_change_of_format() {
    let folder = Folder::new();
    folder.ok("resample ramp.npy --source-spacing 1,1,4 --spacing 0.5,1,2 -o fine.nii.gz");
    folder.ok("resample fine.nii.gz --scale 0.5,1,1 -o coarse.nrrd");
    let info = folder.json("info coarse.nrrd --json");
    assert_eq!((&info["size"], &info["spacing"]), (&json!([5, 4, 4]), &json!([1, 1, 2])));
    assert_eq!(folder.volume("coarse.nrrd").header().size, Size::new(5, 4, 4));
}

#[test]
fn errors_exit_with_2_name_the_cause_and_write_nothing() {
    let folder = Folder::new();
    std::fs::write(folder.path("noise.bin"), [7; 1000]).unwrap();
    let before = (folder.names(), std::fs::read(folder.path("ramp.npy")).unwrap());
    let cases = [
        ("info absent.npy", "absent.npy: there is no such file"),
        ("info noise.bin", "--raw"),
        ("info noise.bin --raw 20,20,20:u8", "noise.bin"),
        ("info ramp.npy --frame 1", "no frame 1"),
        ("sample ramp.npy --at 1,2", "3 values are needed"),
        ("sample ramp.npy --at 0,0,0 --channels 3", "cudaErrorInvalidValue"),
        ("sample ramp.npy --at 0,0,0 --format u8 --read element", "cudaErrorInvalidFilterSetting"),
        ("sample ramp.npy --at 0,0,0 --read normalized-float", "cudaErrorInvalidNormSetting"),
        ("sample ramp.npy --at 0,0,0 --backend cuda", "--backend cpu"),
        ("sample ramp.npy --points ramp.npy", "[n, 3]"),
        ("slice ramp.npy -o a.jpg", ".png"),
        ("slice ramp.npy --index 2 --view host -o a.png", "beyond the volume"),
        ("resample ramp.npy --scale 2 -o ramp.npy", "--force"),
        ("resample ramp.npy --scale 2 --size 1,1,1 -o a.npy", "cannot be used with"),
        ("resample ramp.npy --scale -1 -o a.npy", "above 0"),
        ("resample ramp.npy --spacing 1 -o a.npy", "--source-spacing"),
        ("resample ramp.npy --size 200000,200000,200000 -o a.npy", "disk"),
        ("resample ramp.npy -o a.unknown", ".nii.gz"),
        ("resample ramp.npy -o absent/a.npy", "no folder"),
        ("resample ramp.npy --scale 2 --address border --border nan --dtype u8 -o a.npy --force", "NaN"),
        ("verify", "NVIDIA card"),
        ("inof", "no such file or command"),
    ];
    for (line, cause) in cases {
        let output = folder.run(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(cause),
            "{line}: {message}"
        );
    }
    assert_eq!((folder.names(), std::fs::read(folder.path("ramp.npy")).unwrap()), before);
}

#[test]
fn what_does_not_apply_is_named() {
    let folder = Folder::new();
    let said = |line| String::from_utf8(folder.run(line).stderr).unwrap();
    assert!(folder.run("resample ramp.npy -o ramp.nrrd").status.success());
    assert!(said("sample ramp.npy --points ramp.nrrd").contains("ramp.nrrd: this is not a .npy file"));
    assert!(said("slice ramp.npy --project maximum --view host -o a.png").contains("--view host does not apply"));
    assert!(!said("slice ramp.npy --project maximum -o b.png").contains("does not apply"));
}

#[test]
fn devices_and_bench_work_with_no_card() {
    let folder = Folder::new();
    assert!(folder.ok("devices").0.contains("Hopper"));
    assert_eq!(folder.json("devices --json")["cuda"], json!([]));
    assert!(folder.json("bench --side 8 --json")["seconds"]["cpu/C/texture"].is_f64());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    folder.npy("many.npy", "(3000, 3)", "False", &[0.5; 9000]);
    let mut child = folder
        .command("sample ramp.npy --points many.npy")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_window_says_so() {
    let output = Folder::new().run("ramp.npy");
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("window"));
}
