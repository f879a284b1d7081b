//! Drivers that are too old or that fail, played by small libraries.
#![cfg(target_os = "linux")]

use std::process::Command;

const DRIVER: &str =
    "#[no_mangle] pub extern \"C\" fn cuDriverGetVersion(version: &mut i32) -> i32 { *version = 10020; 0 }";

/// Its card computes nothing, and the function that `FAILING` names gives a code that no version of CUDA has.
const FAILING_DRIVER: &str = r#"
fn result(name: &str) -> u32 { if std::env::var("FAILING").unwrap() == name { 4646 } else { 0 } }
#[no_mangle] pub extern "C" fn cuGetErrorName(_: u32, name: &mut *const u8) -> u32 { *name = b"CUDA_ERROR_NEW\0".as_ptr(); 0 }
macro_rules! giving { ($($name:ident $value:expr,)*) => {$(
    #[no_mangle] pub extern "C" fn $name(out: &mut i32) -> u32 { *out = $value; result(stringify!($name)) }
)*}}
giving!(cuDriverGetVersion 13000, cuDeviceGetCount 1, cuDeviceGetAttribute 4096,);
macro_rules! plain { ($($name:ident)*) => {$(
    #[no_mangle] pub extern "C" fn $name() -> u32 { result(stringify!($name)) }
)*}}
"#;
const CALLS: &str = "cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxSetCurrent cuDeviceGetName cuDeviceTotalMem_v2 \
    cuModuleLoadData cuModuleGetFunction cuStreamCreate cuArray3DCreate_v2 cuMemcpy3DAsync_v2 cuStreamSynchronize \
    cuTexObjectCreate cuMemAllocAsync cuMemcpyHtoDAsync_v2 cuLaunchKernel cuMemcpyDtoHAsync_v2";

fn build(driver: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cuda.rs"), driver).unwrap();
    let built = Command::new("rustc").args(["--crate-type=cdylib", "cuda.rs"]).current_dir(&folder).status();
    assert!(built.unwrap().success());
    folder
}

#[test]
fn a_code_from_a_later_driver_is_reported_by_name_and_number() {
    let folder = build(&format!("{FAILING_DRIVER} plain!({CALLS});"));
    let calls = CALLS.split(' ').chain(["cuDriverGetVersion", "cuDeviceGetCount", "cuDeviceGetAttribute"]);
    for (call, backend, status) in calls.map(|call| (call, "cuda", 2)).chain([("cuDevicePrimaryCtxRetain", "auto", 0)])
    {
        let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
        command.args(["sample", "--example", "pitched", "--backend", backend]);
        let output = command.env("LD_LIBRARY_PATH", folder.path()).env("FAILING", call).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && said.contains("(CUDA_ERROR_NEW, error 4646)"),
            "{call}: {said}"
        );
    }
}

#[test]
fn an_old_driver_is_named_and_auto_takes_the_cpu() {
    let folder = build(DRIVER);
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
