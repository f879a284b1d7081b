//! The CPU back end against results recorded on a real H200.

use std::path::{Path, PathBuf};

use serde_json::Value;
use texelscope::{
    Backend, Coordinate, Dataset, Filter, OpenOptions, PerAxis, ReadMode, Texture, TextureOptions, Volume,
};

/// `TEXELSCOPE_CAPTURES` names a folder with other recordings in the same form.
fn folder() -> PathBuf {
    std::env::var_os("TEXELSCOPE_CAPTURES")
        .map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captures"), PathBuf::from)
}

fn array(entry: &Value, part: &str, axes: &str) -> Volume {
    let mut options = OpenOptions::default();
    options.variable = Some(format!("{}_{part}", entry["name"].as_str().unwrap()));
    options.axes = Some(axes.parse().unwrap());
    Dataset::open(folder().join("captures.npz"), &options).unwrap().read_frame(0).unwrap()
}

#[allow(clippy::field_reassign_with_default, reason = "options are set as the documentation sets them")]
fn texture(backend: &Backend, entry: &Value) -> Texture {
    let volume = array(entry, "volume", "zyxc");
    let mut options = TextureOptions::default();
    options.format = Some(volume.header().dtype);
    options.normalized = entry["normalized"] == true;
    options.address = PerAxis::from_fn(|axis| entry["address"][axis as usize].as_str().unwrap().parse().unwrap());
    options.filter = if entry["linear"] == true { Filter::Linear } else { Filter::Point };
    options.read = Some(if entry["element"] == true { ReadMode::Element } else { ReadMode::NormalizedFloat });
    options.border = [0, 1, 2, 3].map(|channel| entry["border"][channel].as_f64().unwrap());
    Texture::new(backend, &volume, &options).unwrap()
}

fn check_every_capture(backend: &Backend) {
    let entries: Vec<Value> = serde_json::from_slice(&std::fs::read(folder().join("captures.json")).unwrap()).unwrap();
    assert!(!entries.is_empty());
    for entry in &entries {
        let (points, recorded) = (array(entry, "points", "xc"), array(entry, "result", "xc"));
        let points: Vec<Coordinate> =
            points.values::<f32>().unwrap().as_chunks().0.iter().map(|&point| point.into()).collect();
        let (fetched, channels) = (texture(backend, entry).fetch(&points).unwrap(), recorded.header().channels);
        let recorded = recorded.values::<u32>().unwrap();
        assert_eq!(fetched.len(), recorded.len());
        for (i, (fetched, recorded)) in fetched.iter().zip(recorded).enumerate() {
            assert_eq!(fetched, recorded, "at {:?} in {entry}", points[i / channels]);
        }
    }
}

#[test]
fn the_cpu_gives_every_recorded_result() {
    check_every_capture(&Backend::cpu());
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_gives_every_recorded_result() {
    check_every_capture(&Backend::new(&"cuda".parse().unwrap()).unwrap());
}
