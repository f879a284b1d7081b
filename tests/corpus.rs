//! The real executable on real files, against what each format's reference reader found in them.
//!
//! `TEXELSCOPE_CORPUS` names a folder whose `expected.json` lists the files. Run with `--ignored`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

struct Entry {
    path: PathBuf,
    expected: Value,
}

/// Checks every entry before failing, so that one fault does not hide the others.
fn check_all(check: impl Fn(&Entry) -> Result<(), String>) {
    let folder =
        PathBuf::from(std::env::var_os("TEXELSCOPE_CORPUS").expect("set TEXELSCOPE_CORPUS to the corpus's folder"));
    let all: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(all.len() >= 68, "the corpus lists only {} volumes", all.len());
    let failure = |expected: Value| {
        let entry = Entry { path: folder.join(expected["path"].as_str().unwrap()), expected };
        check(&entry).err().map(|fault| format!("{}: {fault}", entry.expected["path"]))
    };
    let failures: Vec<String> = all.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} volumes failed:\n{}", failures.len(), failures.join("\n"));
}

impl Entry {
    fn size(&self) -> [u64; 3] {
        serde_json::from_value(self.expected["size"].clone()).unwrap()
    }

    fn run(&self, command: &str, arguments: &[&str]) -> Result<String, String> {
        let mut process = Command::new(env!("CARGO_BIN_EXE_texelscope"));
        process.arg(command).arg(&self.path).args(arguments);
        if let Some(variable) = self.expected["variable"].as_str() {
            process.args(["--var", variable]);
        }
        if self.expected["format"] == "raw" {
            let [x, y, z] = self.size();
            process.args(["--raw", &format!("{x},{y},{z}:{}", self.expected["dtype"].as_str().unwrap())]);
        }
        let output = process.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    fn json(&self, command: &str, arguments: &[&str]) -> Result<Value, String> {
        serde_json::from_str(&self.run(command, &[arguments, &["--json"]].concat())?).map_err(|error| error.to_string())
    }
}

/// Numbers may differ by a share of the expected one.
fn agrees(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected, found.as_f64().zip(expected.as_f64())) {
        (_, _, Some((found, expected))) => (found - expected).abs() <= tolerance * expected.abs(),
        (Value::Array(found), Value::Array(expected), _) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| agrees(a, b, tolerance))
        }
        _ => found == expected,
    }
}

fn compare(what: &str, found: &Value, expected: &Value, tolerance: f64) -> Result<(), String> {
    agrees(found, expected, tolerance).then_some(()).ok_or_else(|| format!("{what} is {found}, not {expected}"))
}

#[test]
#[ignore = "needs the corpus, in the folder that TEXELSCOPE_CORPUS names"]
fn info_agrees_with_the_reference_readers() {
    check_all(|entry| {
        let (found, expected) = (entry.json("info", &[])?, &entry.expected);
        let exact = ["format", "size", "channels", "frames", "dtype", "scale", "offset", "fill", "min", "max"];
        // The spacing is listed to 7 digits, and a sum of floats depends on their order.
        let is_float = expected["dtype"].as_str().unwrap().starts_with('f');
        let close = [("spacing", 1e-6), ("sum", if is_float { 1e-9 } else { 0.0 })];
        let mut fields = exact.map(|field| (field, 0.0)).into_iter().chain(close);
        fields.try_for_each(|(field, tolerance)| compare(field, &found[field], &expected[field], tolerance))
    });
}

#[test]
#[ignore = "needs the corpus, in the folder that TEXELSCOPE_CORPUS names"]
fn probes_agree_with_the_reference_readers() {
    check_all(|entry| {
        let probes: Vec<(u32, u32, u32, usize, Value)> =
            serde_json::from_value(entry.expected["probes"].clone()).unwrap();
        assert!(!probes.is_empty());
        let places: Vec<String> = probes.iter().map(|(x, y, z, ..)| format!("--at={x}.5,{y}.5,{z}.5")).collect();
        let options = ["--backend", "cpu", "--filter", "point"];
        let found = entry.json("sample", &places.iter().map(String::as_str).chain(options).collect::<Vec<_>>())?;
        probes.iter().enumerate().try_for_each(|(number, (x, y, z, channel, stored))| {
            let host = &found["samples"][number]["host"];
            compare("a probe's index", &host["index"], &json!([x, y, z]), 0.0)?;
            compare(&format!("channel {channel} at {x},{y},{z}"), &host["stored"][channel], stored, 0.0)
        })
    });
}

/// With little memory, a rotation reads the file in boxes that are partial along every axis.
#[test]
#[ignore = "needs the corpus, in the folder that TEXELSCOPE_CORPUS names"]
fn small_bricks_change_no_value() {
    check_all(|entry| {
        let folder = tempfile::tempdir().unwrap();
        let rotate = |name: &str, more: &[&str]| {
            let path = folder.path().join(name);
            let options = ["--backend", "cpu", "--method", "nearest", "-o", path.to_str().unwrap()];
            // One texel is one unit, so that a thin or uneven grid turns like any other.
            let turn =
                |by| entry.run("resample", &[&options, more, &["--source-spacing", "1", "--rotate", by]].concat());
            let report = turn("1,2,3:25")
                .or_else(|error| if error.contains("mix time") { turn("0,0,1:25") } else { Err(error) })?;
            Ok::<_, String>((std::fs::read(path).unwrap(), report))
        };
        let bits: u64 = entry.expected["dtype"].as_str().unwrap()[1..].parse().unwrap();
        let texels: u64 = entry.size().iter().product();
        let bytes = texels * entry.expected["channels"].as_u64().unwrap() * bits / 8;
        let (whole, _) = rotate("whole.npy", &[])?;
        let (pieced, report) = rotate("pieced.npy", &["--memory", &(bytes / 2).to_string()])?;
        // The smallest brick holds a few texels.
        match (report.contains(" bricks") || texels <= 8, pieced == whole) {
            (false, _) => Err(format!("it was not cut into bricks: {report}")),
            (_, false) => Err("the bricks give other values".into()),
            _ => Ok(()),
        }
    });
}
