use super::*;
use crate::testing::{notes_for, read_bytes, round_trip, written};
use crate::volume::Size;

pub(crate) fn file(version: u8, descr: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let fields = format!("{{'shape': {shape}, \"descr\": {descr}, 'fortran_order': {fortran}}}\n");
    let length = (fields.len() as u32).to_le_bytes();
    [MAGIC, &[version, 0], &length[..if version == 1 { 2 } else { 4 }], fields.as_bytes(), values].concat()
}

#[test]
fn every_type_and_shape_survives_a_round_trip() {
    for &dtype in DataType::ALL {
        round_trip(Header::new(Size::new(5, 4, 1), dtype), "a.npy");
    }
    for (channels, frames) in [(3, 1), (1, 2), (7, 2)] {
        round_trip(Header { channels, frames, ..Header::new(Size::new(5, 4, 3), DataType::I16) }, "a.NPY.gz");
    }
    assert_eq!(preamble(DataType::U8, &[3]).len() % 64, 0);
}

#[test]
fn fortran_order_makes_the_first_index_x() {
    let values: Vec<u8> = (0..6u16).flat_map(u16::to_be_bytes).collect();
    for version in 1..=3 {
        let (header, read) = read_bytes(&file(version, "'>u2'", "True", "(3L, 2L, 1L)", &values)).unwrap();
        assert_eq!((header.size, read), (Size::new(3, 2, 1), vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0]));
    }
}

#[test]
fn records_and_complex_numbers_become_channels() {
    for (descr, channels, dtype) in [
        ("'|b1'", 1, DataType::U8),
        ("'<c8'", 2, DataType::F32),
        ("[('r', '|u1'), ('gb', '|u1', (2,))]", 3, DataType::U8),
    ] {
        let (header, _) = read_bytes(&file(1, descr, "False", "(1, 1, 2)", &[0; 16])).unwrap();
        assert_eq!((header.size.x, header.channels, header.dtype), (2, channels, dtype));
    }
    for descr in ["'|O'", "'<f16'", "'<M8[s]'", "[('a', '<f4'), ('b', '<i4')]", "[]"] {
        let read = read_bytes(&file(1, descr, "False", "(1,)", &[0; 16]));
        assert!(matches!(read, Err(Error::Unsupported { .. })), "{descr}");
    }
}

#[test]
fn a_cut_or_a_false_shape_is_an_error() {
    let whole = file(1, "'<i2'", "False", "(2, 2)", &[0; 8]);
    for length in MAGIC.len()..whole.len() {
        assert!(read_bytes(&whole[..length]).unwrap_err().to_string().contains("cut short"));
    }
    for shape in ["(0, 2)", "(-1, 2)", "(4294967296, 4294967296, 4294967296)", "((((((((((("] {
        assert!(read_bytes(&file(1, "'<i2'", "False", shape, &[0; 8])).is_err());
    }
}

#[test]
fn a_shape_that_would_be_guessed_wrongly_is_reported() {
    let header = Header { channels: 7, ..Header::new(Size::new(5, 4, 3), DataType::U8) };
    assert!(lost(&header)[0].ends_with(&format!("{} = zyxc", crate::setting::AXES)));
    assert!(lost(&Header { channels: 3, ..header }).is_empty());
}

#[test]
fn an_array_in_fortran_order_is_written_with_its_own_shape() {
    let values: Vec<u8> = (0..60).collect();
    for shape in ["(6, 10)", "(5, 4, 3)", "(6, 10, 1)", "(3, 5, 2, 2)", "(5, 2, 3, 2)", "(1, 5, 6, 2)"] {
        let bytes = written(&read_bytes(&file(1, "'|u1'", "True", shape, &values)).unwrap().0, "a.npy");
        let text = String::from_utf8_lossy(&bytes);
        assert!(text.contains(&format!("'fortran_order': True, 'shape': {shape}")), "{shape}: {text}");
        assert!(bytes.ends_with(&values));
    }
}

#[test]
fn complex_numbers_stay_complex_in_either_order() {
    for (descr, order, shape) in [("'<c8'", "True", "(3, 2)"), ("'<c16'", "False", "(2, 1, 1, 2)")] {
        let (header, _) = read_bytes(&file(1, descr, order, shape, &[0; 64])).unwrap();
        let text = String::from_utf8_lossy(&written(&header, "a.npy")).into_owned();
        assert!(text.contains(&format!("{descr}, 'fortran_order': {order}, 'shape': {shape}")), "{text}");
        for name in ["a.npy", "a.nii", "a.nrrd"] {
            assert!(round_trip(header.clone(), name).is_complex() && notes_for(&header, name).is_empty(), "{name}");
        }
        for (dtype, name) in [(header.dtype, "a.mha"), (DataType::I16, "a.nii")] {
            assert!(notes_for(&Header { dtype, ..header.clone() }, name).contains("channels (complex)"), "{name}");
        }
    }
    let pairs = file(1, "[('u', '<f4'), ('v', '<f4')]", "False", "(2,)", &[0; 16]);
    assert!(!read_bytes(&pairs).unwrap().0.is_complex());
}

#[test]
fn a_short_last_axis_may_be_channels() {
    let folder = tempfile::tempdir().unwrap();
    let open = |shape: &str, fortran: &str, axes: Option<&str>| {
        let fields = format!("{{'descr': '|u1', 'fortran_order': {fortran}, 'shape': ({shape})}}");
        let path = folder.path().join("a.npy");
        std::fs::write(&path, [MAGIC, &[1, 0, fields.len() as u8, 0], fields.as_bytes(), &[0; 90]].concat()).unwrap();
        let hints = Hints { axes: axes.map(|axes| axes.parse().unwrap()), ..Hints::default() };
        crate::open(&path, &hints).unwrap().1
    };
    for (fortran, axes) in [("False", "yxc"), ("True", "cxy")] {
        assert!(
            open("5, 6, 3", fortran, None)
                .notes
                .concat()
                .contains(&format!("3 channels, add `OpenOptions::axes` = {axes}"))
        );
        let image = open("5, 6, 3", fortran, Some(axes));
        assert_eq!((image.source.header().size.to_array(), image.source.header().channels), ([6, 5, 1], 3));
        for notes in [image.notes, open("3, 6, 5", fortran, None).notes] {
            assert!(!notes.concat().contains("an image"));
        }
    }
}
