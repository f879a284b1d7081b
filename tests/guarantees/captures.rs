//! A capture of version 1 opens whole. Its fixture was recorded on an H100, and is never edited.

use serde_json::{Value, json};
use texelscope::capture::Capture;

use crate::folder::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/capture/version1.capture");

fn fields(entry: &Value, names: &str) -> Value {
    names.split(' ').map(|name| entry.get(name).unwrap_or_else(|| panic!("there is no {name}")).clone()).collect()
}

#[test]
fn a_capture_of_version_1_keeps_every_fact_and_field() {
    let folder = Folder::new();
    std::fs::copy(FIXTURE, folder.path("old")).unwrap();
    let report = folder.json("report old --all");
    let lists = ["arrays", "textures", "copies", "failures", "launches", "sites"];
    assert_eq!(lists.map(|list| report[list].as_array().unwrap().len()), [7, 6, 16, 3, 6, 6]);
    for (entry, names, values) in [
        (&report, "status devices", json!([0, ["NVIDIA H100 80GB HBM3"]])),
        (&report["replay"], "fetches differences", json!([648, 0])),
        (&report["arrays"][0], "kind size format channels levels line", json!(["3d", [5, 4, 2], "f32", 1, 1, 52])),
        (
            &report["textures"][0],
            "handle storage normalized address filter read api",
            json!([1, "array", true, ["clamp", "clamp", "clamp"], "linear", "element", "runtime"]),
        ),
        (&report["textures"][2], "storage pitch size", json!(["linear", null, [6, 1, 1]])),
        (
            &report["copies"][1],
            "call error from to extent pitch slice_height line",
            json!(["cudaMemcpy3D", 12, "host", "array", [20, 4, 2], 20, 2, 20]),
        ),
        (&report["failures"][0], "call error line", json!(["cudaCreateTextureObject", 26, 281])),
        (&report["launches"][0], "kernel first count grid block", json!(["degrees", 1, 1, [8, 4, 1], [10, 1, 1]])),
        (
            &report["sites"][0],
            "kernel file line call fetches outside not_finite sampled",
            json!(["degrees", "/src/tests/programs/mistakes.cu", 10, "tex3D", 320, 320, 0, 320]),
        ),
        (&report["sites"][0]["range"], "x y z", json!([[0, 11.25], [81.25, 90], [1, 12]])),
        (
            &report["sites"][0]["sample"][319],
            "block thread at result",
            json!([[7, 3, 0], [9, 0, 0], [11.25, 81.25, 12], [135, 0, 0, 0]]),
        ),
        (&report["sites"][0]["findings"][0], "id severity line", json!(["coordinates-not-normalized", "mistake", 10])),
    ] {
        assert_eq!(fields(entry, names), values);
    }
    // Each of these rests on some other part of what was stored.
    for id in [
        "cannot-filter-integers",
        "cannot-normalize",
        "coordinates-not-normalized",
        "copy-not-zeroed",
        "copy-slice-height-too-small",
        "index-out-of-range",
        "negative-layer",
        "only-level-0",
        "pitch-misaligned",
        "pitch-shears-rows",
        "texture-destroyed",
    ] {
        assert!(report["findings"].as_array().unwrap().iter().any(|finding| finding["id"] == id), "{id}");
    }

    let capture = Capture::open(FIXTURE).unwrap();
    let sight = capture.recording.launches[0].sights[0];
    let data = capture.data(sight.texture, sight.content.unwrap()).unwrap();
    let ramp = (0..40).map(|i| (1 + i % 5 + 10 * (i / 5 % 4) + 100 * (i / 20)) as f32);
    assert!(data.levels()[0].values::<f32>().unwrap().iter().copied().eq(ramp));
}
