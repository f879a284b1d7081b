//! The report on real runs of the programs in `tests/programs`.

use std::collections::BTreeSet;

use texelscope::capture::{Capture, EXAMPLE_SOURCE, Mending, Site};

use super::*;

/// The severity, the id and the line that each comment in `mistakes.cu` asks for.
fn marks() -> BTreeSet<(String, String, u64)> {
    let source = std::fs::read_to_string(in_repository("tests/programs/mistakes.cu")).unwrap();
    let mark = |(line, text): (u64, &str)| {
        let (severity, id) = text.split_once(";  // ")?.1.split_once(": ")?;
        Some((severity.into(), id.into(), line))
    };
    (1..).zip(source.lines()).filter_map(mark).collect()
}

fn found(name: &str) -> BTreeSet<(String, String, u64)> {
    let one = |it: &Value| {
        (it["severity"].as_str().unwrap().into(), it["id"].as_str().unwrap().into(), it["line"].as_u64().unwrap())
    };
    items(&json(&fixture(name)), "findings").map(one).collect()
}

#[test]
fn every_mistake_is_told_at_its_line_and_no_other_is() {
    let (marks, found) = (marks(), found("mistakes"));
    assert!(marks.len() > 45);
    assert_eq!(marks.difference(&found).next(), None);
    assert_eq!(found.difference(&marks).find(|(severity, ..)| severity == "mistake"), None);
}

#[test]
fn the_mended_twins_are_told_none_of_it() {
    let mut found = found("mended");
    // Once its first copy works, that twin does copy one array to two places.
    found.retain(|(_, id, _)| id != "copy-repeats-source");
    assert_eq!(found.iter().find(|found| found.0 == "mistake" || marks().contains(found)), None);
    assert_eq!(
        ["mended", "mistakes"].map(|name| report(&fixture(name), &["--check"]).status.code()),
        [Some(0), Some(1)]
    );
    assert!(report(&fixture("mistakes"), &[]).status.success());
}

#[test]
fn a_report_is_a_screenful_in_the_users_numbers() {
    let (short, whole) = (report(&fixture("mistakes"), &[]).stdout, report(&fixture("mistakes"), &["--all"]).stdout);
    assert!(text(&short).lines().count() <= 24 && text(&short).contains("more findings are not shown. Add --all"));
    for said in [
        "mistake: mistakes.cu:10, degrees: all 320 fetches are clamped. y runs from 81.25 to 90, but the texture is normalized.",
        "the source's slice height is 2 rows, below the extent's height of 4",
        "the host's array is a[5][4][2], and the same bytes are read as a[2][4][5]",
        "0.00392157 arrives as 998277249, whose low byte is 129",
        "48 of the 64 fetches read texels that were never filled",
    ] {
        assert!(text(&whole).contains(said), "{said}");
    }
    assert!(text(&whole).rfind("\nmistake: ") < text(&whole).find("\nnote: "));
}

#[test]
fn correct_programs_replay_in_every_bit_and_have_no_mistake() {
    for (name, count) in
        [("kinds", 1632), ("kinds-debug", 1632), ("cupy", 4080), ("graph", 2560), ("child", 512), ("rdc", 256)]
    {
        let report = json(&fixture(name));
        let (replay, kept) =
            (&report["replay"], items(&report, "sites").map(|site| site["sampled"].as_u64().unwrap()).sum::<u64>());
        assert_eq!(
            (fetches(&report), &report["mistakes"], &replay["differences"]),
            (count, &0.into(), &0.into()),
            "{name}"
        );
        assert!(replay["fetches"] == kept && kept > count / 2, "{name}");
    }
}

#[test]
fn a_debug_build_has_the_same_sites() {
    let sites = |name: &str| {
        let site =
            |it: &Value| ["kernel", "line", "call", "fetches", "outside", "texture"].map(|key| it[key].to_string());
        items(&json(&fixture(name)), "sites").map(site).collect::<BTreeSet<_>>()
    };
    let lineless = |name| sites(name).into_iter().filter(|site| site[0] != "\"second_caller\"").collect::<Vec<_>>();
    assert_eq!(lineless("kinds"), lineless("kinds-debug"));
    assert_eq!(sites("kinds").iter().map(|site| &site[2]).collect::<BTreeSet<_>>().len(), 11);
}

#[test]
fn counts_and_ranges_are_exact_and_the_sample_covers_the_grid() {
    // 4096 x 4100 threads read a square of 4096.
    let capture = Capture::open(fixture("grid")).unwrap();
    let site = &capture.sites[0];
    assert_eq!((site.fetches, site.outside, site.not_finite), (4096 * 4100, Some(4096 * 4), 0));
    assert_eq!(site.ranges, [Some([0.5, 4095.5]), Some([0.5, 4099.5]), None, None]);
    let mut cells = [0; 16];
    for sampled in capture.sample(site) {
        let ([block, row, _], [thread, ..]) = (sampled.fetch.block(), sampled.fetch.thread());
        assert_eq!(sampled.request.at.to_array(), [(block * 256 + thread) as f32 + 0.5, row as f32 + 0.5, 0.0]);
        cells[(row / 1025 * 4 + block / 4) as usize] += i32::from(sampled.weight > 0.0);
    }
    // Each expects 64, with a deviation of 8.
    assert!(cells.iter().sum::<i32>() == 1024 && cells.iter().all(|count| (36..=92).contains(count)), "{cells:?}");
    assert!(capture.sample(site).any(|sampled| sampled.request.at.y > 4096.0));
}

#[test]
fn each_launch_has_the_content_that_it_saw() {
    let capture = Capture::open(fixture("kinds")).unwrap();
    let site = capture.sites.iter().find(|site| site.tallies.len() == 3).unwrap();
    let corner = |(launch, _): (usize, _)| {
        let sight = capture.recording.launches[launch].sights[0];
        capture.data(sight.texture, sight.content.unwrap()).unwrap().levels()[0].values::<f32>().unwrap()[63]
    };
    assert!(capture.tallies(site).map(corner).eq([50.0, 51.0, 52.0]));
}

fn results(capture: &Capture, site: &Site, mending: &Mending) -> Vec<(u32, [u32; 3], [u32; 3])> {
    let all = capture.replay(site, mending).unwrap().into_iter();
    all.map(|it| (it.result.unwrap()[0], it.sampled.fetch.block(), it.sampled.fetch.thread())).collect()
}

#[test]
fn a_fix_gives_what_the_mended_program_got_from_the_card() {
    let [wrong, right] = ["mistakes", "mended"].map(|name| Capture::open(fixture(name)).unwrap());
    for (id, kernel) in [
        ("half-texel", "whole"),
        ("divided-by-n-minus-1", "corners"),
        ("address-unset", "unset_axis"),
        ("coordinates-reversed", "reversed"),
        ("host-axis-order", "cube_as_written"),
        ("copy-scrambles-axes", "centres"),
        ("result-type", "dither"),
        ("wrap-needs-normalized", "tiles"),
        ("point-on-texel-edge", "edges"),
        ("texel-coordinates-when-normalized", "texels"),
        ("normalized-coordinates-when-texel", "fractions"),
        ("edge-blends-with-opposite", "zeroed"),
        ("edge-fades-to-border", "fading"),
        ("only-level-0", "levels"),
    ] {
        let is_it =
            |it: &&texelscope::capture::Verdict| it.finding.id == id && wrong.sites[it.sites[0]].kernel == kernel;
        let verdict = wrong.findings.iter().find(is_it).expect(id);
        let (site, twin) =
            (&wrong.sites[verdict.sites[0]], right.sites.iter().find(|site| site.kernel == kernel).unwrap());
        let wanted: Vec<_> =
            right.sample(twin).map(|it| (it.fetch.result[0], it.fetch.block(), it.fetch.thread())).collect();
        assert_eq!(results(&wrong, site, verdict.mending.as_ref().expect(id)), wanted, "{id}");
        assert_ne!(results(&wrong, site, &Mending::default()), wanted, "{id}");
    }
}

#[test]
fn the_driver_api_is_told_of_its_own_flag() {
    let report = json(&fixture("driver"));
    assert_eq!((fetches(&report), &report["textures"][0]["api"]), (8, &"driver".into()));
    assert!(report["sites"][1]["findings"][0]["fix"].as_str().unwrap().contains("CU_TRSF_READ_AS_INTEGER"));
}

#[test]
fn what_was_not_recorded_is_said() {
    let bare = json(&fixture("no-ptx"));
    assert_eq!((ids(&bare), items(&bare, "copies").count()), (vec!["fetches-not-recorded"], 1));
    assert!(bare["launches"][0]["textures"][0]["content"].is_number());
    assert!(bare["findings"][0]["fix"].as_str().unwrap().contains("-arch=sm_90"));
    let fault = json(&fixture("fault"));
    assert_eq!((ids(&fault)[0], fetches(&fault)), ("kernel-failed", 256));
    assert!(text(&report(&fixture("cupy"), &[]).stdout).contains("-lineinfo"));
}

#[test]
fn the_example_is_a_recording_of_its_source() {
    let output = texelscope().args(["report", "--example", "capture", "--json", "--check"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        ids(&report)[..3],
        ["copy-pitch-too-small", "texel-coordinates-when-normalized", "divided-by-n-minus-1"]
    );
    assert_eq!((output.status.code(), &report["replay"]["differences"]), (Some(1), &0.into()));
    for finding in items(&report, "findings") {
        let line = EXAMPLE_SOURCE.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(line.contains("tex2D") || line.contains("cudaMemcpy2DToArray(spare"), "{line}");
    }
}
