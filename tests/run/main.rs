//! `run` and `report`, without a GPU: on captures that were recorded on an H100, and against a mock driver.

mod damage;
mod recorded;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod watching;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// `benches/check_run.py` records them.
fn fixture(name: &str) -> PathBuf {
    in_repository(&format!("tests/fixtures/capture/{name}.capture"))
}

fn texelscope() -> Command {
    Command::new(env!("CARGO_BIN_EXE_texelscope"))
}

fn report(capture: &Path, flags: &[&str]) -> Output {
    texelscope().arg("report").arg(capture).args(flags).output().unwrap()
}

fn json(capture: &Path) -> Value {
    serde_json::from_slice(&report(capture, &["--json"]).stdout).unwrap()
}

fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().unwrap().iter()
}

fn fetches(report: &Value) -> u64 {
    items(report, "sites").map(|site| site["fetches"].as_u64().unwrap()).sum()
}

fn ids(report: &Value) -> Vec<&str> {
    items(report, "findings").map(|finding| finding["id"].as_str().unwrap()).collect()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}
