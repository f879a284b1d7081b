//! The injected library and the recorder, against `mock.c`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use tempfile::TempDir;
use texelscope_capture::table;

use super::*;

struct Mock(TempDir);

impl Mock {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let offsets = [
            ("TALLIES", table::TALLIES),
            ("MUTED", table::MUTED),
            ("SAMPLES", table::SAMPLES),
            ("BYTES", table::BYTES),
        ];
        let mut library = Command::new("cc");
        library.args(["-w", "-g", "-shared", "-fPIC", "-Wl,-soname,libmock.so", "-o", "libmock.so"]);
        library
            .args(offsets.map(|(name, at)| format!("-D{name}={at}")))
            .arg(in_repository("tests/run/mock.c"))
            .arg("-ldl");
        let mut program = Command::new("cc");
        program.args(["libmock.so", "-Wl,-rpath,$ORIGIN", "-o", "program"]);
        assert!([library, program].iter_mut().all(|command| command.current_dir(&folder).status().unwrap().success()));
        fs::create_dir(folder.path().join("tmp")).unwrap();
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = texelscope();
        command.arg("run").args(shlex::split(line).unwrap()).current_dir(&self.0).env("TMPDIR", self.path("tmp"));
        command.env("TEXELSCOPE_CUPTI", self.path("libmock.so"));
        command
    }

    /// Its output and its report.
    fn run(&self, line: &str) -> (Output, Value) {
        let output = self.command(&format!("-o out {line}")).output().unwrap();
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0);
        (output, json(&self.path("out")))
    }

    /// It has made its launch, and waits for its input to end.
    fn hanging(&self) -> Child {
        let mut command = self.command("-o out -- ./program hang");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }
}

#[test]
fn a_fetch_is_recorded_with_its_line_texture_and_content() {
    let (output, report) = Mock::new().run("-- ./program plain 3");
    assert!(output.status.success() && text(&output.stdout) == "5\n");
    assert!(text(&output.stderr).contains("agrees with the Mock card in every bit of the 12 sampled fetches"));
    let site = &report["sites"][0];
    let facts = ["kernel", "file", "line", "call", "fetches", "range"].map(|key| site[key].to_string());
    assert_eq!(facts, [r#""blur""#, r#""/src/blur.cu""#, "12", r#""tex1D""#, "12", r#"{"x":[0.5,3.5]}"#]);
    assert!(items(&report, "launches").map(|launch| &launch["textures"][0]["content"]).eq(&[0, 1, 2].map(Value::from)));
    assert_eq!(report["copies"][0]["count"], 3);
    assert!(report["textures"][0]["file"].as_str().unwrap().ends_with("mock.c"));
}

#[test]
fn large_pitched_memory_is_kept_without_its_padding() {
    let mock = Mock::new();
    assert!(mock.command("-o out ./program pitched").output().unwrap().status.success());
    let recording = texelscope::capture::Recording::open(&mock.path("out")).unwrap();
    assert_eq!(recording.contents[0].len(), 3000 * 3000 * 4);
    for (y, row) in recording.contents[0].chunks(3000 * 4).enumerate() {
        let ends = [0, 2999].map(|x| bytemuck::pod_read_unaligned::<f32>(&row[4 * x..][..4]));
        assert_eq!(ends, [0, 2999].map(|x| (3008 * y + x) as f32));
    }
}

#[test]
fn a_difference_from_the_model_is_reported() {
    let (output, report) = Mock::new().run("./program other-card");
    assert_eq!(report["replay"]["differences"], 4);
    assert!(text(&output.stderr).contains("The CPU model differs from the Mock card in 4 of the 4"));
}

#[test]
fn the_program_keeps_its_input_output_and_status() {
    let mock = Mock::new();
    let status = |line: &str| mock.run(line).0.status;
    let codes = [
        "./program status",
        "--check ./program status",
        "./program unfilled",
        "--check ./program unfilled",
        "--check ./program plain",
    ];
    assert_eq!(codes.map(|line| status(line).code().unwrap()), [7, 7, 0, 1, 0]);
    let (output, report) = mock.run("./program crash");
    assert_eq!((output.status.signal(), fetches(&report), &report["signal"]), (Some(11), 4, &11.into()));

    let mut command = mock.command("sh -c 'cat; echo \"$@\"; grep SigBlk /proc/self/status' sh -o --check");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(text(&output.stdout), "typed\n-o --check\nSigBlk:\t0000000000000000\n");
    assert!(text(&output.stderr).contains("no process was seen"));
    assert_eq!(fs::read_dir(mock.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_signal_goes_to_the_program_and_the_capture_is_completed() {
    let mock = Mock::new();
    let mut child = mock.hanging();
    let _input = child.stdin.take();
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    let report = json(&mock.path("out"));
    assert_eq!((fetches(&report), ids(&report)), (4, vec!["program-killed"]));
}

#[test]
fn if_the_recorder_is_killed_the_capture_opens_and_the_program_runs_on() {
    let mock = Mock::new();
    let mut child = mock.hanging();
    child.kill().and_then(|()| child.wait()).unwrap();
    let mut rest = String::new();
    child.stdout.unwrap().read_to_string(&mut rest).unwrap();
    let report = json(&mock.path("out"));
    assert_eq!((&*rest, fetches(&report), ids(&report)), ("still here\n", 4, vec!["capture-unfinished"]));
}

#[test]
fn children_are_watched_too() {
    let (_, report) = Mock::new().run("sh -c './program plain & ./program plain 2; wait'");
    assert_eq!((fetches(&report), items(&report, "textures").count()), (12, 2));
}

#[test]
fn many_launches_are_counted_exactly_in_few_records() {
    let mock = Mock::new();
    let (_, report) = mock.run("./program plain 5000");
    assert_eq!((fetches(&report), &report["replay"]["differences"]), (20000, &0.into()));
    assert!(items(&report, "launches").count() < 300 && fs::metadata(mock.path("out")).unwrap().len() < 200_000);
}

#[test]
fn launches_and_kernels_can_be_chosen() {
    let mock = Mock::new();
    let (_, report) = mock.run("--launches 2 ./program plain 5");
    assert_eq!(
        (fetches(&report), &report["findings"][0]["message"]),
        (8, &"Only 2 of the 5 launches of blur were recorded, as asked.".into())
    );
    assert_eq!(
        ["lu", "'b*r'", "sharpen"].map(|pattern| fetches(&mock.run(&format!("--kernel {pattern} ./program plain")).1)),
        [4, 4, 0]
    );
}

#[test]
fn what_cannot_be_recorded_is_said_and_the_program_still_runs() {
    let mock = Mock::new();
    for (way, id, said, textures) in [
        ("no-ptx", "fetches-not-recorded", "it has no PTX", 1),
        ("refusing", "fetches-not-recorded", "did not take the rewritten code (error 218)", 1),
        ("stuck", "launches-lost", "the last launch of blur", 1),
        ("profiled", "cupti-failed", "a profiler is already using it", 0),
    ] {
        let (output, report) = mock.run(&format!("./program {way}"));
        assert!(
            output.status.success() && text(&output.stdout) == "5\n" && text(&output.stderr).contains(said),
            "{way}"
        );
        assert_eq!((ids(&report), items(&report, "textures").count()), (vec![id], textures));
        assert_eq!(report["launches"][0]["textures"][0]["content"].is_number(), textures > 0, "{way}");
    }
}

#[test]
fn a_missing_cupti_is_named_with_where_it_was_sought_and_one_from_pypi_is_found() {
    let mock = Mock::new();
    let output = mock.command("--check ./program plain").env("TEXELSCOPE_CUPTI", mock.path("tmp")).output().unwrap();
    let said = text(&output.stderr);
    assert!(
        said.contains(&format!("no libcupti.so is under {}.", mock.path("tmp").display()))
            && said.contains("pip install"),
        "{said}"
    );
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), "5\n"));

    let package = mock.path("env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib");
    fs::create_dir_all(&package).unwrap();
    std::os::unix::fs::symlink(mock.path("libmock.so"), package.join("libcupti.so.12")).unwrap();
    let mut command = mock.command("--check ./program plain");
    let output = command
        .env_remove("TEXELSCOPE_CUPTI")
        .env_remove("LD_LIBRARY_PATH")
        .env("VIRTUAL_ENV", mock.path("env"))
        .output()
        .unwrap();
    assert!(output.status.success() && text(&output.stderr).contains("4 fetches at 1 site"));
}

#[test]
fn nothing_is_lost_to_a_slip_in_the_command() {
    let mock = Mock::new();
    mock.run("./program plain");
    fs::write(mock.path("notes"), "mine").unwrap();
    let files = || {
        fs::read_dir(&mock.0)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .map(|path| (fs::read(&path).ok(), path))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = files();
    for (line, said) in [
        ("-o notes ./program plain", "replace it with --force"),
        ("-o program ./program plain", "already exists"),
        ("-o out ./absent", "./absent cannot be started"),
        ("-o out program plain", "Write it as ./program"),
        ("-o nowhere/out ./program plain", "there is no folder nowhere"),
        ("-o tmp ./program plain", "not an ordinary file"),
    ] {
        let Output { status, stdout, stderr } = mock.command(line).output().unwrap();
        assert!(
            status.code() == Some(2) && stdout.is_empty() && text(&stderr).contains(said),
            "{line}: {}",
            text(&stderr)
        );
        assert!(files() == before, "{line}");
    }
}
