//! Turns an input into files, since readers take paths and some volumes are several files.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use texelscope::fuzzing::NEXT_FILE;

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("texelscope-fuzz-{}", std::process::id())).join("files"));

pub fn single(content: &[u8]) -> PathBuf {
    let path = FOLDER.join("input");
    fs::write(&path, content).or_else(|_| fs::create_dir_all(&*FOLDER).and(fs::write(&path, content))).unwrap();
    path
}

/// Gives the path to open. An input is one file, or a path followed by files that each begin with `NEXT_FILE` and a
/// line that names them.
pub fn unpack(data: &[u8]) -> Option<PathBuf> {
    fs::remove_dir_all(&*FOLDER).ok();
    fs::create_dir_all(&*FOLDER).unwrap();
    let starts: Vec<usize> = (0..data.len()).filter(|&at| data[at] == 0 && data[at..].starts_with(NEXT_FILE)).collect();
    let Some(&first) = starts.first() else { return Some(single(data)) };
    for (&start, &end) in starts.iter().zip(starts[1..].iter().chain([&data.len()])) {
        let mut parts = data.get(start + NEXT_FILE.len()..end)?.splitn(2, |&byte| byte == b'\n');
        let path = inside(parts.next()?)?;
        fs::create_dir_all(path.parent()?).ok()?;
        fs::write(path, parts.next()?).ok()?;
    }
    inside(&data[..first])
}

/// `None` for a name that could lead out of the folder.
fn inside(name: &[u8]) -> Option<PathBuf> {
    let name = Path::new(str::from_utf8(name).ok()?);
    name.components().all(|part| matches!(part, Component::Normal(_))).then(|| FOLDER.join(name))
}
