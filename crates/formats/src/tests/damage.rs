//! Every reader, on files that are cut short or have a header field changed.

use std::fs;

use tempfile::TempDir;

use super::allocator::{frugally, on_one_thread};
use super::*;

/// The last number is one digit, since no reader could tell if a longer one were cut.
const TEXTS: [&str; 5] = [
    "a\nb\n-1 0 0 0\n1 0.5 0 0\n2 0 1 0\n2 0 0 1\n8 8.0 0 0 0\n1 7\n1.5 2 3 4",
    "object 1 class gridpositions counts 2 1 2\norigin 1 2 3\ndelta 1 0 0\ndelta 0 1 0\ndelta 0 0 1\n\
     object 2 class array type float rank 0 items 4 data follows\n1.5 2 3 4",
    "# vtk DataFile Version 3.0\na\nASCII\nDATASET RECTILINEAR_GRID\nDIMENSIONS 2 2 1\nX_COORDINATES 2 float\n0 2\n\
     POINT_DATA 4\nSCALARS a float 1\nLOOKUP_TABLE default\n1.5 2 3 4",
    "NRRD0004\ntype: float\ndimension: 2\nsizes: 2 2\nencoding: text\n\n1.5 2 3 4",
    "NDims = 2\nDimSize = 2 2\nElementType = MET_FLOAT\nBinaryData = False\nElementDataFile = LOCAL\n1.5 2 3 4",
];
const FIXTURES: [&[u8]; 3] = [
    include_bytes!("../../tests/fixtures/hdf5/old.h5"),
    include_bytes!("../../tests/fixtures/netcdf/classic.nc"),
    include_bytes!("../../tests/fixtures/netcdf/grouped.nc"),
];

/// Folders, each with the path that opens the volume in it: what every writer writes, and what none does.
fn samples(random: &mut Rng) -> Vec<(TempDir, PathBuf)> {
    let mut samples = Vec::new();
    for (writer, name) in names() {
        let (folder, source) = (tempfile::tempdir().unwrap(), testing::counting(random_header(random, writer).0));
        let path = writer.write(&source, &folder.path().join(name), false).unwrap().pop().unwrap();
        samples.push((folder, path));
    }
    let listed = TEXTS.map(str::as_bytes).into_iter().chain(FIXTURES).map(<[u8]>::to_vec);
    for content in listed.chain(dicom::tests::samples()).chain(npz::tests::samples()).chain(picture::tests::samples()) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(format!("sample {}", samples.len()));
        fs::write(&path, content).unwrap();
        samples.push((folder, path));
    }
    samples
}

fn values(path: &Path) -> Result<Vec<f64>> {
    let (_, Opened { source, .. }) = open(path, &Hints::default())?;
    // A sparse array may be large, with its chunks absent.
    if source.header().total_bytes() > 1 << 20 { Ok(Vec::new()) } else { testing::values(&*source) }
}

fn blames_the_caller(error: &Error) -> bool {
    matches!(error.cause(), Error::Invalid { .. })
}

#[test]
fn every_reader_has_a_sample() {
    let sampled: BTreeSet<_> = samples(&mut Rng::with_seed(0)).iter().filter_map(|(_, path)| format_of(path)).collect();
    let readers = READERS.iter().map(|reader| reader.name).filter(|&name| cfg!(feature = "zarr") || name != "zarr");
    assert_eq!(sampled, readers.collect());
}

#[test]
fn a_cut_is_an_error_unless_it_loses_no_value() {
    let mut random = Rng::with_seed(0);
    for (folder, path) in samples(&mut random) {
        let (files, expected) = (files_under(folder.path()), values(&path).unwrap());
        for round in 0..60 {
            let file = random.choice(&files).unwrap();
            let whole = fs::read(file).unwrap();
            let length = if round < 12 { whole.len().saturating_sub(round + 1) } else { random.usize(..whole.len()) };
            fs::write(file, &whole[..length]).unwrap();
            match values(&path) {
                Ok(found) => assert!(found == expected, "{file:?} cut to {length} was misread"),
                Err(error) => assert!(!blames_the_caller(&error), "{file:?} cut to {length}: {error}"),
            }
            fs::write(file, whole).unwrap();
        }
    }
}

/// Cuts the file, or changes its header as a binary or a textual number might go wrong.
fn damage(random: &mut Rng, bytes: &mut Vec<u8>) {
    let at = random.usize(..bytes.len().min(800));
    match random.u8(..5) {
        0 => bytes.truncate(random.usize(..bytes.len())),
        1 => bytes[at] = random.u8(..),
        2 => bytes[at] ^= 1 << random.u8(..8),
        3 => {
            let value = random.choice([0, 0x7F, 0x80, 0xFF]).unwrap();
            bytes[at & !3..].iter_mut().take(4 << random.u8(..2)).for_each(|byte| *byte = value);
        }
        _ => {
            let digit = at + bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
            let number = random.choice(["0", "-1", "999999999", "18446744073709551615", "1e308", "nan"]).unwrap();
            bytes.splice(digit..=digit, number.bytes());
        }
    }
}

fn open_damaged_files(seed: u64) {
    let mut random = Rng::with_seed(seed);
    for (folder, path) in samples(&mut random) {
        let (files, mut refusals) = (files_under(folder.path()), 0);
        for round in 0..100 {
            let file = random.choice(&files).unwrap();
            let whole = fs::read(file).unwrap();
            let mut damaged = whole.clone();
            damage(&mut random, &mut damaged);
            fs::write(file, damaged).unwrap();
            let context = format!("{file:?} in round {round} of seed {seed}");
            if let Err(error) = frugally(&context, || values(&path)) {
                assert!(!blames_the_caller(&error), "{context}: {error}");
                refusals += 1;
            }
            fs::write(file, whole).unwrap();
        }
        assert!(refusals > 0, "no damage to {path:?} was noticed");
    }
}

#[test]
fn damage_causes_no_panic_and_no_huge_allocation() {
    on_one_thread(|| open_damaged_files(0));
}

#[test]
#[ignore = "takes minutes"]
fn neither_does_much_more_damage() {
    on_one_thread(|| (1..20).for_each(open_damaged_files));
}
