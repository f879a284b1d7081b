//! Finds NVIDIA's CUPTI, through which a program is watched.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// It names the library or its folder, and then no other is looked for.
pub const VARIABLE: &str = "TEXELSCOPE_CUPTI";
pub const INSTALL: &str = "Install it with `pip install nvidia-cuda-cupti` (for CUDA 12, nvidia-cuda-cupti-cu12) or with \
                           the CUDA toolkit, or set TEXELSCOPE_CUPTI to the path of libcupti.so.";

pub struct Search {
    /// The likeliest first.
    pub found: Vec<PathBuf>,
    /// The places that were looked under.
    pub places: Vec<PathBuf>,
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|it| !it.as_os_str().is_empty()).collect()
}

/// The latest version first.
fn entries(folder: &Path, start: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        all.filter(|it| it.file_name().to_string_lossy().starts_with(start)).map(|it| it.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// Where a toolkit, a conda or Python environment, or a system keeps it.
fn folders_under(place: &Path) -> Vec<PathBuf> {
    let machine = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let mut folders: Vec<_> = ["", "lib64", "lib", "extras/CUPTI/lib64", &machine].map(|it| place.join(it)).into();
    let pythons = entries(&place.join("lib"), "python");
    let packages = pythons.iter().flat_map(|python| [python.join("site-packages"), python.join("dist-packages")]);
    for vendor in packages.chain([place.into()]).map(|packages| packages.join("nvidia")) {
        folders.extend(entries(&vendor, "cu").into_iter().map(|package| package.join("lib")));
    }
    folders
}

/// The folders above those that hold a program, as it is named and with its links followed.
fn homes_of(program: &Path) -> Vec<PathBuf> {
    let has_folder = program.components().count() > 1;
    let named =
        if has_folder { vec![program.into()] } else { paths_in("PATH").iter().map(|it| it.join(program)).collect() };
    let named = named.into_iter().filter(|path: &PathBuf| path.is_file());
    let paths = named.flat_map(|path| [std::path::absolute(&path).ok(), path.canonicalize().ok()]).flatten();
    paths.filter_map(|path| Some(path.parent().filter(|folder| folder.ends_with("bin"))?.parent()?.into())).collect()
}

/// `program` is the one that will be run. Its own environment comes first, since its packages may need their own CUPTI.
pub fn search(program: &OsStr) -> Search {
    let mut all = paths_in(VARIABLE);
    if all.is_empty() {
        all = homes_of(program.as_ref());
        let variables = ["LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"];
        all.extend(variables.into_iter().flat_map(paths_in).chain(homes_of("nvcc".as_ref())));
        all.extend(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
        all.extend(entries("/usr/local".as_ref(), "cuda-").into_iter().chain(paths_in("PYTHONPATH")));
        all.extend(["python3", "pip"].iter().flat_map(|name| homes_of(name.as_ref())));
        all.extend(
            env::home_dir().map(|home| home.join(".local")).into_iter().chain(["/usr/local".into(), "/usr".into()]),
        );
    }
    let (mut found, mut places) = (Vec::new(), Vec::new());
    for place in all {
        let libraries = folders_under(&place).into_iter().flat_map(|folder| entries(&folder, "libcupti.so"));
        for library in libraries.chain([place.clone()]).filter_map(|path| path.canonicalize().ok()) {
            found.extend((library.is_file() && !found.contains(&library)).then_some(library));
        }
        places.extend((!places.contains(&place)).then_some(place));
    }
    Search { found, places }
}
