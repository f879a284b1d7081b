use std::path::Path;

use crate::error::{Error, Result};
use crate::volume::{DataType, Header, PerAxis, Size};
use crate::{Hints, testing};

const OLD: &[u8] = include_bytes!("../../tests/fixtures/hdf5/old.h5");

fn read(file: &str, variable: Option<&str>, axes: Option<&str>) -> Result<(Header, Vec<f64>)> {
    let hints =
        Hints { variable: variable.map(Into::into), axes: axes.map(str::parse).transpose()?, ..Hints::default() };
    testing::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hdf5").join(file), &hints)
}

fn count_to(end: u8) -> Vec<f64> {
    (0..end).map(f64::from).collect()
}

#[test]
fn every_filter_and_chunk_index_gives_the_values() {
    for name in ["/group/deflated", "lzf", "growable", "unlimited"] {
        let (header, values) = read("new.h5", Some(name), None).unwrap();
        assert_eq!((header.size, values), (Size::new(5, 4, 3), count_to(60)), "{name}");
    }
}

#[test]
fn a_chunk_larger_than_a_slab_is_streamed() {
    let (header, values) = read("large.h5", None, None).unwrap();
    assert_eq!((header.size, values), (Size::new(5, 4, 3), count_to(60)));
}

#[test]
fn absent_chunks_hold_the_fill_which_is_still_data() {
    let (header, values) = read("new.h5", Some("sparse"), None).unwrap();
    assert_eq!((header.fill, values), (None, [count_to(20), vec![-7.0; 40]].concat()));
}

#[test]
fn the_fields_of_a_record_are_channels() {
    let (header, values) = read("new.h5", Some("complex"), None).unwrap();
    assert_eq!((header.channels, header.dtype, values), (2, DataType::F32, count_to(120)));
}

#[test]
fn several_datasets_are_listed_once_despite_a_cycle() {
    let Err(Error::Choice { choices, .. }) = read("new.h5", None, None) else { panic!("there was no choice") };
    assert_eq!(choices.len(), 6, "{choices:?}");
}

#[test]
fn a_user_block_is_skipped_and_attributes_are_kept() {
    let (header, values) = testing::read_bytes(OLD).unwrap();
    assert_eq!((header.frames, header.dtype, header.scale, values), (2, DataType::F16, 0.25, count_to(120)));
    assert_eq!(header.geometry.spacing(), Some(PerAxis::new(0.5, 2.0, 3.0)));
}

#[test]
fn the_axes_can_be_named() {
    let (header, values) = read("old.h5", None, Some("czyx")).unwrap();
    assert_eq!((header.channels, &values[..4]), (2, &[0.0, 60.0, 1.0, 61.0][..]));
}

#[test]
fn a_cut_file_says_so() {
    for length in [530, 700, OLD.len() - 1] {
        let error = testing::read_bytes(&OLD[..length]).unwrap_err().to_string();
        assert!(error.contains("cut short"), "{length}: {error}");
    }
}
