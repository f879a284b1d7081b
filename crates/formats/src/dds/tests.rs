use super::*;
use crate::Hints;
use crate::testing::{counting, read, read_bytes, round_trip};

/// The places of the header's words.
mod word {
    pub const FLAGS: usize = 2;
    pub const HEIGHT: usize = 3;
    pub const PITCH: usize = 5;
    pub const LEVELS: usize = 7;
    pub const FORMAT_FLAGS: usize = 20;
    pub const FOUR_CC: usize = 21;
    pub const BITS: usize = 22;
    pub const MASKS: usize = 23;
    pub const DXGI_FORMAT: usize = 32;
    pub const LAYERS: usize = 35;
}

const HAS_PITCH: u32 = 0x8;
const HAS_FOUR_CC: u32 = 0x4;
const IS_LUMINANCE: u32 = 0x2_0000;
const DX10: u32 = u32::from_le_bytes(*b"DX10");

fn file(fields: &[(usize, u32)], data: &[u8]) -> Vec<u8> {
    let mut words = [0; 37];
    words[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0, 1, 2]);
    fields.iter().for_each(|&(at, value)| words[at] = value);
    let length = if words[word::FOUR_CC] == DX10 { words.len() } else { word::DXGI_FORMAT };
    [words.map(u32::to_le_bytes)[..length].as_flattened(), data].concat()
}

fn dx10(format: u32, fields: &[(usize, u32)], data: &[u8]) -> Vec<u8> {
    file(
        &[&[(word::FORMAT_FLAGS, HAS_FOUR_CC), (word::FOUR_CC, DX10), (word::DXGI_FORMAT, format)], fields].concat(),
        data,
    )
}

#[test]
fn every_type_that_fits_survives_a_round_trip() {
    for &dtype in DataType::ALL.iter().filter(|dtype| dtype.bytes() < 8) {
        for (channels, depth) in [(1, 1), (2, 3), (3, 2), (4, 2)] {
            let header = Header { channels, ..Header::new(Size::new(3, 2, depth), dtype) };
            if losses(&header).unwrap().is_empty() {
                round_trip(header, "a.dds");
            }
        }
    }
}

#[test]
fn three_words_gain_a_fourth_and_frames_are_refused() {
    let header = Header { channels: 3, ..Header::new(Size::new(2, 1, 1), DataType::U16) };
    assert_eq!(losses(&header).unwrap().len(), 1);
    assert!(losses(&Header { frames: 2, ..header.clone() }).is_err());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dds");
    WRITER.write(&counting(header), &path, false).unwrap();
    assert_eq!(read(&path, &Hints::default()).unwrap().1, [0, 1, 2, 0, 3, 4, 5, 0].map(f64::from));
}

#[test]
fn every_listed_format_is_understood() {
    for number in [1..=18, 23..=43, 48..=65, 67..=67, 70..=88, 90..=99, 115..=115, 191..=191].into_iter().flatten() {
        assert!(read_bytes(&dx10(number, &[], &[0; 32])).is_ok(), "{number}");
    }
    assert!(matches!(read_bytes(&dx10(103, &[], &[0; 8])), Err(Error::Unsupported { .. })));
}

#[test]
fn layers_are_slices_and_their_mip_levels_are_skipped() {
    let bytes = dx10(61, &[(word::LAYERS, 2), (word::LEVELS, 2)], &[1, 2, 99, 3, 4, 99]);
    assert_eq!(read_bytes(&bytes).unwrap().1, [1.0, 2.0, 3.0, 4.0]);
    for length in 8..bytes.len() - 1 {
        assert!(matches!(read_bytes(&bytes[..length]), Err(Error::Truncated { .. })), "{length}");
    }
}

#[test]
fn a_pitch_counts_only_if_the_length_agrees() {
    let grey = [(word::FORMAT_FLAGS, IS_LUMINANCE), (word::BITS, 8), (word::MASKS, 0xFF)];
    let fields = [&grey[..], &[(word::FLAGS, HAS_PITCH), (word::PITCH, 4), (word::HEIGHT, 2)]].concat();
    assert_eq!(read_bytes(&file(&fields, &[1, 2, 0, 0, 3, 4, 0, 0])).unwrap().1, [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(read_bytes(&file(&fields, &[1, 2, 3, 4])).unwrap().1, [1.0, 2.0, 3.0, 4.0]);
}
