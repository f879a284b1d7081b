use std::fs;

use crate::Hints;
use crate::testing::{read, read_bytes, round_trip, zlib};
use crate::volume::{DataType, Geometry, Header, PerAxis, Size, Space, World};

fn attached(fields: &str, data: &[u8]) -> crate::error::Result<(Header, Vec<f64>)> {
    let text = format!("\u{feff}# a comment\nndims=2\nElementType = MET_SHORT\n{fields}\nElementDataFile = Local\n");
    read_bytes(&[text.replace('\n', "\r\n").as_bytes(), data].concat())
}

#[test]
fn values_survive_a_round_trip() {
    for (_, dtype) in super::TYPES {
        round_trip(Header::new(Size::new(5, 4, 1), dtype), "a.mha");
        round_trip(Header { channels: 3, frames: 2, ..Header::new(Size::new(5, 4, 3), dtype) }, "LIST é.mhd");
    }
}

#[test]
fn geometry_is_written_in_lps_and_millimetres() {
    let mut header = Header { frames: 2, ..Header::new(Size::new(2, 2, 2), DataType::U8) };
    let steps = PerAxis::new(World::new(0.0, 2.0, 0.0), World::new(0.0, 0.0, 3.0), World::new(4.0, 0.0, 0.0));
    header.geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Ras));
    header.geometry.set_unit("cm");
    (header.time.spacing, header.time.coordinates) = (Some(2.0), Some(vec![5.0, 3.0]));
    let found = round_trip(header.clone(), "a.mha");
    assert_eq!(found.geometry, header.geometry.in_space(Space::Lps).in_unit("mm").unwrap());
    assert_eq!(found.time, header.time);
}

#[test]
fn each_row_of_the_matrix_is_an_axis() {
    let fields = "DimSize = 2 1\nOrientation = 0 1 -1 0\nPosition = 1.0D+01 20\nElementSize = 2 3 # mm";
    let geometry = attached(fields, &[0; 4]).unwrap().0.geometry;
    assert_eq!(geometry.world_at(PerAxis::new(1.0, 1.0, 0.0)), World::new(7.0, 22.0, 0.0));
}

#[test]
fn every_packing_gives_the_same_values() {
    for (packing, data) in [
        ("", vec![1, 2, 255, 254]),
        ("HeaderSize = -1", vec![9, 9, 1, 2, 255, 254]),
        ("BinaryData = False", b"258 -2".to_vec()),
        ("CompressedData = true", zlib(&[1, 2, 255, 254])),
    ] {
        let fields = format!("DimSize = 2 1\nElementByteOrderMSB = True\n{packing}");
        assert_eq!(attached(&fields, &data).unwrap().1, [258.0, -2.0], "{packing}");
        assert!(attached(&fields, &data[..3]).unwrap_err().to_string().contains("cut short"), "{packing}");
    }
}

#[test]
fn data_may_be_in_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.raw"), [0, 1, 10, 2, 20]).unwrap();
    for number in 1..=2 {
        fs::write(path(&format!("s é.{number:03}")), [0, number, 10 * number]).unwrap();
    }
    let open = |files: &str, name: &str| {
        let fields = "NDims = 3\nDimSize = 2 1 2\nElementType = MET_UCHAR\nHeaderSize = 1\nElementDataFile =";
        fs::write(path("a.mhd"), format!("{fields} {files}")).unwrap();
        read(&path(name), &Hints::default()).map(|(_, values)| values)
    };
    for files in ["a.raw", "s é.%03d 1 2 1", "s é.%03d", "LIST 2D\ns é.001\ns é.002\n\n"] {
        assert_eq!(open(files, "a.mhd").unwrap(), [1.0, 10.0, 2.0, 20.0], "{files}");
    }
    assert_eq!(open("a.raw", "a.raw").unwrap(), [1.0, 10.0, 2.0, 20.0]);
    assert!(open("s é.001", "a.raw").is_err());
    for files in ["gone.raw", "LIST\na.raw", "s é.%03d 1 1 1", "s é.001"] {
        assert!(open(files, "a.mhd").is_err(), "{files}");
    }
}

#[test]
fn nonsense_is_refused() {
    for fields in ["", "DimSize = 2", "DimSize = 1 1 2", "DimSize = 1 0", "DimSize = 1 1\nElementSpacing = 1,5 1,5"] {
        assert!(attached(fields, &[0; 8]).is_err(), "{fields}");
    }
}

#[test]
fn lengths_are_millimetres_unless_the_header_says_otherwise() {
    for (line, unit) in [("", "mm"), ("DistanceUnits = ?", "mm"), ("DistanceUnits = cm", "cm")] {
        let (header, _) = attached(&format!("DimSize = 1 1\n{line}"), &[0; 2]).unwrap();
        assert_eq!(header.geometry.axes.x.unit.as_deref(), Some(unit));
    }
}
