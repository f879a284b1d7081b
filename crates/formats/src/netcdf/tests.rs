use super::*;
use crate::testing;
use crate::volume::{Axis, DataType, Geometry, Header, PerAxis, Size, Space, World};

const CLASSIC: &[u8] = include_bytes!("../../tests/fixtures/netcdf/classic.nc");
const GROUPED: &[u8] = include_bytes!("../../tests/fixtures/netcdf/grouped.nc");

#[test]
fn both_generations_give_the_one_variable_that_is_data() {
    for file in [CLASSIC, GROUPED] {
        let (header, values) = testing::read_bytes(file).unwrap();
        assert_eq!(values, (0..90).map(f64::from).collect::<Vec<_>>());
        assert_eq!((header.size, header.frames, header.dtype), (Size::new(5, 3, 3), 2, DataType::U8));
        assert_eq!((header.scale, header.offset, header.fill), (0.5, 3.0, Some(255.0)));
        assert_eq!(header.geometry.world_at(PerAxis::splat(2.0)), World::new(2.0, 57.0, 10.0));
        assert_eq!(header.time.unit.as_deref(), Some("hours since 2000-01-01 (360_day calendar)"));
        assert_eq!(testing::round_trip(header.clone(), "copy.nc"), header);
    }
}

#[test]
fn a_cut_file_says_so() {
    for file in [CLASSIC, GROUPED] {
        for length in [30, 200, file.len() - 10] {
            let error = testing::read_bytes(&file[..length]).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{length}: {error}");
        }
    }
}

/// Two records of four bytes, behind a global attribute of `history` letters.
fn with_history(history: u32, records: u32) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
    let [t, x, h, v] = b"txhv".map(|letter| u32::from(letter) << 24);
    let mut file = [&b"CDF\x01"[..], &words(&[records, 10, 2, 1, t, 0, 1, x, 4, 12, 1, 1, h, 2, history])].concat();
    file.resize(file.len() + history as usize, b'a');
    file.extend(words(&[11, 1, 1, v, 2, 0, 1, 0, 0, 1, 4]));
    file.extend(words(&[file.len() as u32 + 4, 0x0102_0304, 0x0506_0708]));
    file
}

#[test]
fn a_header_may_have_any_size() {
    for history in (65_400..65_500).step_by(4).chain([72_000, 3_000_000]) {
        for records in [2, u32::MAX] {
            let values = testing::read_bytes(&with_history(history, records)).unwrap().1;
            assert_eq!(values, (1..=8).map(f64::from).collect::<Vec<_>>(), "{history}");
        }
    }
    let cut = testing::read_bytes(&with_history(300_000, 2)[..200_000]);
    assert!(cut.unwrap_err().to_string().contains("cut short"));
}

#[test]
fn every_type_is_written_with_its_fill() {
    for &dtype in DataType::ALL.iter().filter(|&&dtype| dtype != DataType::F16) {
        let header = Header { channels: 3, frames: 5, fill: Some(7.0), ..Header::new(Size::new(3, 1, 3), dtype) };
        let found = testing::round_trip(header, "a.nc");
        assert_eq!((found.fill, found.geometry.is_known()), (Some(7.0), false));
    }
}

#[test]
fn even_axes_are_written_as_coordinates_under_legal_names() {
    let steps = PerAxis::new(World::new(-2.0, 0.0, 0.0), World::new(0.0, 0.5, 0.0), World::new(0.0, 0.0, 3.0));
    let mut geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Ras));
    Axis::ALL.iter().for_each(|&axis| geometry.axes[axis].name = Some("1 a/b".into()));
    let header =
        Header { geometry, value_name: Some("1 a/b".into()), ..Header::new(Size::new(4, 3, 2), DataType::I16) };
    assert!(losses(&header).unwrap().is_empty());
    let found = testing::round_trip(header.clone(), "a.nc").geometry;
    assert_eq!((found.index_to_world(), found.space), (header.geometry.index_to_world(), Some(Space::Ras)));
}
