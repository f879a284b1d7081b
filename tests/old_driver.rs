//! A driver that is too old, played by a library that has nothing but its version.
#![cfg(target_os = "linux")]

use std::process::Command;

const DRIVER: &str =
    "#[no_mangle] pub extern \"C\" fn cuDriverGetVersion(version: &mut i32) -> i32 { *version = 10020; 0 }";

#[test]
fn an_old_driver_is_named_and_auto_takes_the_cpu() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cuda.rs"), DRIVER).unwrap();
    let built = Command::new("rustc").args(["--crate-type=cdylib", "cuda.rs"]).current_dir(&folder).status();
    assert!(built.unwrap().success());
    for (backend, status) in [("cuda", 2), ("auto", 0)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
        let output = command
            .args(["sample", "--example", "pitched", "--backend", backend])
            .env("LD_LIBRARY_PATH", folder.path());
        let output = output.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && said.contains("driver is too old: it runs CUDA 10.2"),
            "{said}"
        );
    }
}
