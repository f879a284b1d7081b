//! A folder to work in, and the real executable run inside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use texelscope::{Backend, Dataset, Export, Progress, Size, Volume, Written};

pub const EXECUTABLE: &str = env!("CARGO_BIN_EXE_texelscope");

/// One name for each way of writing.
pub fn output_names() -> impl Iterator<Item = String> {
    let endings = "nii nii.gz nrrd nhdr raw raw.gz mha mhd mrc mrc.gz nc tif ome.tif vti zarr npy png dds ktx2";
    endings.split(' ').map(|ending| format!("out.{ending}"))
}

pub fn can_be_read(name: &str) -> bool {
    cfg!(feature = "zarr") || !name.ends_with(".zarr")
}

/// Bytes that do not compress.
pub fn noise(size: Size) -> Volume {
    let mut values = vec![0u8; size.count()];
    fastrand::Rng::with_seed(1).fill(&mut values);
    Volume::from_values(size, 1, &values).unwrap()
}

pub fn export(dataset: &Dataset, path: &Path) -> texelscope::Result<Written> {
    Export::plan(&Backend::cpu(), dataset, &Default::default(), path)?.write(true, &Progress::default())
}

/// Asserts that a command failed as commands should, and gives its message.
#[track_caller]
pub fn refusal(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    let is_proper = status.code() == Some(2) && stdout.is_empty() && !message.contains("panicked");
    assert!(is_proper, "{command:?} gave {status}: {message}");
    message
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// It holds `in.npy`: 64 x 64 x 4 bytes of noise.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.save(noise(Size::new(64, 64, 4)), "in.npy");
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Gives the path that opens it.
    pub fn save(&self, volume: Volume, name: &str) -> PathBuf {
        export(&volume.into(), &self.path(name)).unwrap().paths.pop().unwrap()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        // Hiding any card makes every machine behave alike.
        command.current_dir(self.root()).env("CUDA_VISIBLE_DEVICES", "").env_remove("RUST_BACKTRACE");
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(EXECUTABLE);
        command.args(line.split_whitespace());
        command
    }

    /// The same under limits that a shell sets first.
    #[cfg(unix)]
    pub fn limited(&self, limits: &str, line: &str) -> Command {
        let mut command = self.program("sh");
        command.args(["-c", &format!("{limits} && exec \"$0\" {line}"), EXECUTABLE]);
        command
    }

    #[track_caller]
    pub fn stdout(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(matches!(status.code(), Some(0 | 1)), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{line} --json"))).unwrap()
    }

    pub fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        entries_under(self.root()).into_iter().map(|path| (path.clone(), fs::read(path).ok())).collect()
    }
}

/// Files and folders, hidden ones too.
pub fn entries_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| [entries_under(&path), vec![path]].concat()).collect()
}

/// Every Rust file of the three packages, by its path as the root package names it, such as `formats/npy/mod.rs`.
pub fn source_files() -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for folder in ["src", "crates/core/src", "crates/formats/src"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        for path in entries_under(&root).into_iter().filter(|path| path.is_file()) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            let name = match (folder, name.as_str()) {
                ("crates/core/src", "lib.rs") => "core.rs".into(),
                ("crates/formats/src", "lib.rs") => "formats/mod.rs".into(),
                ("crates/formats/src", "encoding.rs" | "lock.rs" | "number.rs" | "panics.rs") => name,
                ("crates/formats/src", _) => format!("formats/{name}"),
                _ => name,
            };
            assert!(files.insert(name, fs::read_to_string(&path).unwrap()).is_none(), "{path:?} has a namesake");
        }
    }
    files
}
