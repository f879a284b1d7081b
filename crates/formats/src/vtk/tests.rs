use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::testing::{self, read_bytes, zlib};
use crate::volume::Space;

const LEGACY: &str =
    "# vtk DataFile Version 3.0\n\nBINARY\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 1\nPOINT_DATA 2\n";

fn image(file: &str, pieces: &str, appended: &[u8]) -> Vec<u8> {
    let grid = r#"Origin="1 2 3" Spacing="2 1 1" Direction="0 -1 0 1 0 0 0 0 1""#;
    [format!(r#"<VTKFile type="ImageData" {file}><ImageData {grid}>{pieces}</ImageData>"#).as_bytes(), appended]
        .concat()
}

fn piece(extent: &str, format: &str, text: &str) -> String {
    let array = format!(r#"<DataArray type="UInt8" Name="a" format="{format}" offset="0">{text}</DataArray>"#);
    format!(r#"<Piece Extent="{extent} 0 0 0 0"><PointData>{array}</PointData></Piece>"#)
}

#[test]
fn every_type_is_written_and_read() {
    for (_, dtype) in xml::TYPES {
        let header =
            Header { channels: 3, value_name: Some("<\"é&".into()), ..Header::new(Size::new(41, 40, 30), dtype) };
        assert_eq!(testing::round_trip(header, "a.vti").value_name.as_deref(), Some("<\"é&"));
    }
}

#[test]
fn a_medical_image_is_written_as_lps_in_millimetres() {
    let steps = PerAxis::new(World::new(0.0, 2.0, 0.0), World::new(1.0, 0.0, 0.0), World::new(0.0, 0.0, 3.0));
    let mut geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Ras));
    geometry.set_unit("cm");
    let header = Header { geometry, ..Header::new(Size::new(2, 2, 2), DataType::U8) };
    assert!(write::losses(&Header { frames: 2, ..header.clone() }).is_err());
    let found = testing::round_trip(header, "a.vti").geometry;
    assert_eq!((found.world_at(PerAxis::splat(1.0)), found.space), (World::new(-20.0, -40.0, 60.0), Some(Space::Lps)));
}

#[test]
fn pieces_are_joined_and_placed_by_their_extent() {
    let first = piece("3 4", "ascii", "<InformationKey><Value>9</Value></InformationKey> 1 2");
    let (header, values) = read_bytes(&image("", &(piece("4 6", "ascii", "2 3 4") + &first), b"</VTKFile>")).unwrap();
    assert_eq!((header.geometry.origin, values), (Some(World::new(1.0, 8.0, 3.0)), vec![1.0, 2.0, 3.0, 4.0]));
    let apart = image("", &(piece("6 7", "ascii", "3 4") + &first), b"</VTKFile>");
    assert!(read_bytes(&apart).unwrap_err().to_string().contains("hole"));
}

#[test]
fn base64_may_be_joined_restarted_or_wrapped() {
    let (count, values) = (BASE64_STANDARD.encode([0, 0, 0, 4]), BASE64_STANDARD.encode([5, 6, 7, 8]));
    for text in
        [BASE64_STANDARD.encode([0, 0, 0, 4, 5, 6, 7, 8]), format!("{count}{values}"), format!("{count}\r\n {values}")]
    {
        let file = image(r#"byte_order="BigEndian""#, &piece("0 3", "binary", &text), b"</VTKFile>");
        assert_eq!(read_bytes(&file).unwrap().1, [5.0, 6.0, 7.0, 8.0], "{text}");
    }
}

#[test]
fn appended_blocks_are_decoded_and_a_cut_is_reported() {
    for (name, compress) in [("ZLib", zlib as fn(&[u8]) -> Vec<u8>), ("LZ4", lz4_flex::block::compress)] {
        let (first, last) = (compress(b"<_>"), compress(b"\0"));
        let table = [2, 3, 1, first.len() as u32, last.len() as u32].map(u32::to_le_bytes);
        let appended = [br#"<AppendedData encoding="raw"> _"#, table.as_flattened(), &first, &last].concat();
        let file = image(&format!(r#"compressor="vtk{name}DataCompressor""#), &piece("0 3", "appended", ""), &appended);
        assert_eq!(read_bytes(&file).unwrap().1, [60.0, 95.0, 62.0, 0.0]);
        for length in 9..file.len() {
            let error = read_bytes(&file[..length]).unwrap_err().to_string();
            assert!(error.contains("cut short"), "{length}: {error}");
        }
    }
}

#[test]
fn legacy_binary_values_may_look_like_whitespace() {
    for table in ["", "LOOKUP_TABLE default\n"] {
        let file = format!("{LEGACY}SCALARS a%20b short\n{table}\n\n  ");
        let (header, values) = read_bytes(file.as_bytes()).unwrap();
        assert_eq!((header.value_name.as_deref(), values), (Some("a b"), vec![2570.0, 8224.0]));
        assert!(matches!(read_bytes(&file.as_bytes()[..file.len() - 1]), Err(Error::Truncated { .. })));
    }
}

#[test]
fn legacy_cells_lie_between_the_listed_points() {
    let file = "\u{feff}# vtk DataFile Version 2.0\r\ntitle\r\nascii\r\ndataset rectilinear_grid\r\ndimensions 4 1 1\r\n\
        x_coordinates 4 float\r\n0 2 4 1.0D+01\r\ncell_data 3\r\nfield f 1\r\nheat 1 3 double\r\n1 2\r\n3\r\n";
    let (header, values) = read_bytes(file.as_bytes()).unwrap();
    assert_eq!((header.geometry.axes.x.coordinates, values), (Some(vec![1.0, 3.0, 7.0]), vec![1.0, 2.0, 3.0]));
    assert!(read_bytes(format!("{file}4\r\n").as_bytes()).is_err());
}

#[test]
fn legacy_colours_in_text_are_bytes() {
    let file = LEGACY.replace("BINARY", "ASCII") + "COLOR_SCALARS c 2\n0 1 0.2 0.501961";
    let (header, values) = read_bytes(file.as_bytes()).unwrap();
    assert_eq!((header.dtype, values), (DataType::U8, vec![0.0, 255.0, 51.0, 128.0]));
}

#[test]
fn meshes_are_refused_by_name() {
    for file in [&LEGACY.replace("STRUCTURED_POINTS", "POLYDATA"), r#"<VTKFile type="POLYDATA"></VTKFile>"#] {
        assert!(read_bytes(file.as_bytes()).unwrap_err().to_string().contains("POLYDATA is not supported"));
    }
}

#[test]
fn hidden_points_and_cells_are_missing_but_other_ghosts_are_not() {
    for (data, points, name, mask, expected) in [
        ("PointData", 3, "vtkGhostType", "0 2 1", "[5.0, NaN, 7.0]"),
        ("CellData", 4, "vtkGhostType", "32 2 1", "[NaN, 6.0, 7.0]"),
        ("PointData", 3, "vtkValidPointMask", "1 1 0", "[5.0, 6.0, NaN]"),
        ("PointData", 3, "vtkGhostType", "1 0 0", "[5.0, 6.0, 7.0]"),
    ] {
        let array = |name, text| format!(r#"<DataArray type="UInt8" Name="{name}" format="ascii">{text}</DataArray>"#);
        let arrays = array("a", "5 6 7") + &array(name, mask);
        let piece = format!(r#"<Piece Extent="1 {points} 0 0 0 0"><{data}>{arrays}</{data}></Piece>"#);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, image("", &piece, b"</VTKFile>")).unwrap();
        let hints = Hints { variable: Some("a".into()), ..Hints::default() };
        let (header, values) = testing::read(file.path(), &hints).unwrap();
        assert_eq!((format!("{values:?}"), header.dtype.is_float()), (expected.into(), expected.contains("NaN")));
    }
}

#[test]
fn an_image_is_taken_to_be_in_lps_as_itk_takes_it() {
    let (header, _) = read_bytes(&image("", &piece("0 1", "ascii", "1 2"), b"</VTKFile>")).unwrap();
    assert_eq!(header.geometry.space, None);
    for (name, origin) in [("a.nii", [-1.0, -2.0, 3.0]), ("a.mha", [1.0, 2.0, 3.0]), ("a.vti", [1.0, 2.0, 3.0])] {
        assert_eq!(testing::round_trip(header.clone(), name).geometry.origin, Some(origin.into()), "{name}");
    }
}
