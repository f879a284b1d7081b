//! Comparing, adding and subtracting two volumes.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use texelscope::{Combination, Comparison, DataType, Dataset, Header, Scalar, Size, TexelIndex, Volume};

fn row<T: Scalar>(values: &[T]) -> Volume {
    Volume::from_values(Size::new(values.len(), 1, 1), 1, values).unwrap()
}

fn compare<A: Scalar, B: Scalar>(a: &[A], b: &[B]) -> Comparison {
    Comparison::of_volumes(&row(a), &row(b)).unwrap()
}

#[test]
fn errors_are_counted_and_the_first_worst_is_found() {
    let found = compare(&[1u8, 2, 3, 4], &[1.0f32, 5.0, 0.0, 4.0]);
    assert_eq!((found.samples, found.differing, found.unmatched, found.largest), (4, 2, 0, 3.0));
    assert!((found.rms - 4.5f64.sqrt()).abs() < 1e-15);
    assert_eq!(found.worst.map(|worst| (worst.index.x, worst.a, worst.b)), Some((1, 2.0, 5.0)));
    assert!(found.is_within(3.0) && !found.is_within(2.999));
}

#[test]
fn nan_and_infinity_equal_only_themselves() {
    let odd = [f32::NAN, f32::INFINITY, 0.0, 1.0];
    let same = compare(&odd, &[-f64::NAN, f64::INFINITY, -0.0, 1.0]);
    assert_eq!((same.differing, same.largest, same.rms, same.worst), (0, 0.0, 0.0, None));
    let found = compare(&odd, &[7.0, f32::NEG_INFINITY, f32::NAN, 3.0]);
    assert_eq!((found.differing, found.unmatched, found.largest, found.rms), (4, 3, f64::INFINITY, 2.0));
    assert!(!found.is_within(f64::MAX));
}

#[test]
fn extremes_are_exact() {
    assert_eq!(compare(&[u64::MAX], &[u64::MAX - 1]).largest, 1.0);
    assert_eq!(compare(&[i64::MAX], &[1u64 << 63]).largest, 1.0);
    assert_eq!(compare(&[(1i64 << 60) + 3], &[2f64.powi(60)]).largest, 3.0);
    assert_eq!(compare(&[i64::MIN + 1], &[i64::MIN + 1]).differing, 0);
    assert_eq!([1e300, 1e-300].map(|error| compare(&[error, -error], &[0u8, 0]).rms), [1e300, 1e-300]);
    let difference = Combination::Difference.of_volumes(&row(&[u64::MAX - 5]), &row(&[u64::MAX])).unwrap();
    assert_eq!(difference.values::<f64>().unwrap(), [-5.0]);
}

#[test]
fn values_are_physical_and_integers_do_not_wrap() {
    let mut header = Header::new(Size::new(2, 1, 1), DataType::U8);
    (header.scale, header.offset, header.fill) = (0.5, 10.0, Some(255.0));
    let scaled = Volume::from_bytes(header, &[4, 255]).unwrap();
    assert_eq!(Comparison::of_volumes(&scaled, &row(&[12.0, f32::NAN])).unwrap().differing, 0);
    let sum = Combination::Sum.of_volumes(&scaled, &scaled).unwrap();
    assert_eq!((format!("{:?}", sum.values::<f64>().unwrap()), sum.header().scale), ("[24.0, NaN]".into(), 1.0));
    let (a, b) = (row(&[200u8, 1]), row(&[100u8, 2]));
    assert_eq!(Combination::Sum.of_volumes(&a, &b).unwrap().values::<f32>().unwrap(), [300.0, 3.0]);
    assert_eq!(Combination::Difference.of_volumes(&a, &b).unwrap().values::<f32>().unwrap(), [100.0, -1.0]);
}

#[test]
fn places_are_right_beyond_the_first_slab() {
    let (size, index) = (Size::new(301, 200, 37), TexelIndex::new(17, 199, 36));
    let (mut values, place) = (vec![1u8; size.count() * 2], ((index.z * size.y + index.y) * size.x + index.x) * 2 + 1);
    let a = Volume::from_values(size, 2, &values).unwrap();
    (values[3], values[place]) = (4, 5);
    let b = Volume::from_values(size, 2, &values).unwrap();
    let found = Comparison::of_volumes(&a, &b).unwrap();
    assert_eq!((found.differing, found.worst.map(|worst| (worst.index, worst.channel))), (2, Some((index, 1))));
    assert!((found.rms * (values.len() as f64).sqrt() - 5.0).abs() < 1e-12);
    assert_eq!(Combination::Difference.of_volumes(&a, &b).unwrap().stored(index).unwrap(), [0.0, -4.0]);
}

/// Holds volumes of 3 x 2 x 1: `a`, `b` with one other value, and `series`, whose two frames are those.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, dtype, sizes, values) in [
        ("a", "float", "3 2 1", "1 2 3 4 5 6"),
        ("b", "int16", "3 2 1", "1 2 3 4 7 6"),
        ("series", "uint8", "3 2 1 2\nkinds: domain domain domain time", "1 2 3 4 5 6 1 2 3 4 7 6"),
        ("turned", "float", "2 3 1", "1 2 3 4 5 6"),
        ("short", "float", "2 1 1", "1 2"),
        ("long", "uint64", "2 1 1", "1 18446744073709551615"),
    ] {
        let text = format!("NRRD0004\ntype: {dtype}\nsizes: {sizes}\nencoding: text\n\n{values}\n");
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    std::fs::write(folder.path().join("bare"), [1, 2, 3, 4, 5, 6]).unwrap();
    std::fs::write(folder.path().join("cut"), "NRRD00").unwrap();
    folder
}

fn command(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_texelscope"));
    let output = command.current_dir(folder).arg("compare").args(arguments.split(' ')).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (output.status.code().unwrap(), out, errors)
}

#[test]
fn the_exit_status_tells_a_difference_from_an_error() {
    let folder = folder();
    for (arguments, status, text) in [
        ("a a", 0, "equal"),
        ("a b", 1, "texel (1, 1, 0): A is 5, B is 7"),
        ("a b --tolerance 2", 0, "within"),
        ("short long", 1, "B is 18446744073709551615"),
        ("a bare --raw 3,2,1:u8", 0, "A: --raw does not apply"),
        ("a cut --raw 3,2,1:u8", 1, "B is read by --raw"),
        ("series b --frame 1", 0, "equal"),
        ("a series --frame 1", 1, "frame 1"),
        ("series b", 2, "--frame"),
        ("a b --frame 1", 2, "no frame 1"),
        ("a short", 2, "--size 3,2,1"),
        ("a turned", 2, "--permute"),
        ("a b --tolerance -1", 2, "from 0 up"),
        ("a b --tolerance nan", 2, "from 0 up"),
        ("a b --sum x.npy --difference x.npy", 2, "one file"),
    ] {
        let found = command(folder.path(), arguments);
        assert!(found.0 == status && (found.1.contains(text) || found.2.contains(text)), "{arguments}: {found:?}");
    }
}

#[test]
fn json_and_exports() {
    let folder = folder();
    let (status, out, _) = command(folder.path(), "a b --json --sum sum.nii --difference less.npy");
    let expected = json!({
        "within_tolerance": false, "tolerance": 0, "samples": 6, "differing": 1, "unmatched": 0, "largest": 2,
        "rms": 2.0 * (1.0f64 / 6.0).sqrt(), "worst": {"index": [1, 1, 0], "channel": 0, "frame": 0, "a": 5, "b": 7},
    });
    assert_eq!((status, out.parse::<Value>().unwrap()), (1, expected));
    let read = |name, frame| {
        let volume = Dataset::open(folder.path().join(name), &Default::default()).unwrap().read_frame(frame).unwrap();
        volume.values::<f32>().unwrap().to_vec()
    };
    assert_eq!(read("sum.nii", 0), [2.0, 4.0, 6.0, 8.0, 12.0, 12.0]);
    assert_eq!(read("less.npy", 0), [0.0, 0.0, 0.0, 0.0, -2.0, 0.0]);
    assert_eq!(command(folder.path(), "a a --sum new.npy --difference less.npy").0, 2);
    assert!(!folder.path().join("new.npy").exists());
    assert_eq!(command(folder.path(), "series series --sum sum.nii --force").0, 0);
    assert_eq!(read("sum.nii", 1), [2.0, 4.0, 6.0, 8.0, 14.0, 12.0]);
}
