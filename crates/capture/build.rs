//! Compiles the library that is injected into a watched program, so that the executable can carry it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=inject");
    println!("cargo::rerun-if-changed=src/wire.rs");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("inject.so");
    // CUDA's driver runs on glibc, and the library passes every argument as a 64-bit word.
    let target = ["OS", "ENV", "POINTER_WIDTH"].map(|part| variable(&format!("CARGO_CFG_TARGET_{part}")));
    if target != ["linux", "gnu", "64"] {
        return std::fs::write(library, []).expect("OUT_DIR should be writable");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["inject/lib.rs", "--crate-name=texelscope_inject", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=s", "-Clto", "-Cpanic=abort", "-Cstrip=symbols", "--target", &variable("TARGET")]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let status = rustc.arg("-o").arg(library).status().expect("rustc should run");
    assert!(status.success(), "the injected library does not compile");
}
