//! A capture that is damaged gets an error, and one that is merely absurd gets a report.

use std::fs;

use texelscope::capture::{Capture, Recording};
use texelscope_capture::fuzzing;

use super::*;

#[test]
fn damage_is_named() {
    let (folder, sound) = (tempfile::tempdir().unwrap(), fs::read(fixture("driver")).unwrap());
    let changed = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    let huge = [3u64 << 30, !(3 << 30)].map(u64::to_le_bytes);
    for (bytes, said) in [
        (Vec::new(), "this is not a capture"),
        (b"NRRD0004\ntype: float\ndimension: 3\n".to_vec(), "this is not a capture"),
        (sound[..20].to_vec(), "cut short"),
        (sound[..sound.len() - 1].to_vec(), "cut short"),
        (changed(16, &[2]), "a capture of version 2 is not supported"),
        (changed(24, huge.as_flattened()), "more than any capture may hold"),
        (changed(44, &[255; 4]), "has an impossible length"),
        (changed(60, b"!"), "fails its checksum"),
    ] {
        fs::write(folder.path().join("a"), bytes).unwrap();
        let Output { status, stdout, stderr } = report(&folder.path().join("a"), &[]);
        assert!(status.code() == Some(2) && stdout.is_empty() && text(&stderr).contains(said), "{}", text(&stderr));
    }
    assert!(text(&report(folder.path(), &[]).stderr).contains("not an ordinary file"));
    for (at, byte) in sound.iter().enumerate() {
        assert!(Recording::from_bytes(&changed(at, &[byte ^ 4])).is_err(), "byte {at}");
    }
}

/// With `TEXELSCOPE_FUZZ_SEEDS`, it also leaves the fuzzer its seeds.
#[test]
fn damage_behind_the_checksums_never_panics() {
    let extremes =
        ["0", "1", "2", "3", "5", "255", "65537", "4294967295", "18446744073709551615", "1e300", "-1e300", "null"];
    let (mut random, mut opened) = (fastrand::Rng::with_seed(1), 0);
    let rounds = std::env::var("TEXELSCOPE_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    for name in ["version1", "driver", "no-ptx"] {
        let file = fs::read(fixture(name)).unwrap();
        let sound = fuzzing::unpacked(&file);
        assert_eq!(fuzzing::recording(&sound), Recording::from_bytes(&file).ok());
        if let Some(folder) = std::env::var_os("TEXELSCOPE_FUZZ_SEEDS").map(|seeds| Path::new(&seeds).join("capture")) {
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), &sound)).unwrap();
            fs::write(folder.join(name).with_extension("capture"), &file).unwrap();
        }
        let is_number = |&at: &usize| sound[at].is_ascii_digit() && b":[,".contains(&sound[at - 1]);
        let numbers: Vec<usize> = (1..sound.len()).filter(is_number).collect();
        for _ in 0..rounds {
            let (mut bytes, mut places) = (sound.clone(), [0; 3].map(|_| numbers[random.usize(..numbers.len())]));
            places.sort_unstable_by(|a, b| b.cmp(a));
            for at in places.into_iter().take(random.usize(1..=3)) {
                let length = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
                bytes.splice(at..at + length, extremes[random.usize(..extremes.len())].bytes());
            }
            if let Some(capture) = fuzzing::recording(&bytes).map(Capture::new) {
                assert!(!capture.text().is_empty() && capture.json(false).is_object());
                opened += 1;
            }
        }
    }
    assert!(opened > rounds);
}
