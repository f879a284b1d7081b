use std::fs;
use std::io::Write;

use crate::Hints;
use crate::testing::{gzip, notes_for, notes_on, read, read_bytes, round_trip, written};
use crate::volume::{DataType, Geometry, Header, PerAxis, Size, Space, World};

fn attached(fields: &str, data: &[u8]) -> crate::error::Result<(Header, Vec<f64>)> {
    read_bytes(&[format!("NRRD0005\n{fields}\n\n").as_bytes(), data].concat())
}

fn bytes_with(fields: &str) -> Header {
    attached(&format!("type: uchar\nencoding: raw\n{fields}"), &[0; 720]).unwrap().0
}

#[test]
fn a_whole_header_survives_a_round_trip() {
    for (dtype, _) in super::TYPES {
        let mut header = Header { channels: 5, frames: 2, ..Header::new(Size::new(4, 3, 2), dtype) };
        let steps = PerAxis::new(World::new(0.0, -2.0, 0.0), World::new(3.0, 0.0, 4.0), World::new(0.0, 0.0, 1e-9));
        header.geometry = Geometry::from_steps(Some(World::new(10.0, 0.1, -3.0)), steps, Some(Space::Las));
        header.geometry.set_unit("um");
        header.geometry.axes.y.name = Some("row number".into());
        (header.time.spacing, header.time.coordinates) = (Some(2.0), Some(vec![5.0, 3.0]));
        (header.value_name, header.value_unit) = (Some("density".into()), Some("kg m-3".into()));
        for name in ["a.nrrd", "a.nrrd.gz", " a é.nhdr"] {
            assert_eq!(round_trip(header.clone(), name), header);
        }
    }
}

#[test]
fn names_cannot_break_the_header() {
    let mut header = Header::new(Size::new(2, 2, 2), DataType::U8);
    header.value_name = Some("a\n\nsizes: 1".into());
    header.geometry.axes.x.name = Some("\" \"\\".into());
    round_trip(header, "a.nrrd");
}

#[test]
fn every_encoding_gives_the_same_values() {
    let mut bzip = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip.write_all(&[1, 2, 255, 254]).unwrap();
    for (encoding, data) in [
        ("raw\nline skip: 1\nbyte skip: 2", b"title\n..\x01\x02\xFF\xFE".to_vec()),
        ("raw\nbyteskip: -1", vec![9, 9, 9, 1, 2, 255, 254]),
        ("ASCII", b"258,\r\n\r\n-2".to_vec()),
        ("hex", b"01 0\n2fFFe\n".to_vec()),
        ("gz\nbyte skip: 1", gzip(&[9, 1, 2, 255, 254])),
        ("gzip\nbyte skip: -1", gzip(&[9, 1, 2, 255, 254])),
        ("bzip2", bzip.finish().unwrap()),
    ] {
        let fields = format!(
            "# a: b\nType:  signed  short\r\nkey:=a: b\ndimension: 1\nsizes: 2\nendian: BIG\nencoding: {encoding}"
        );
        assert_eq!(attached(&fields, &data).unwrap().1, [258.0, -2.0], "{encoding}");
        assert!(attached(&fields, &data[..3]).is_err(), "{encoding}");
    }
}

#[test]
fn kinds_and_directions_name_the_axes() {
    for (fields, expected) in [
        ("sizes: 3 5 6\nkinds: RGB-color space space", ([5, 6, 1], 3, 1)),
        ("sizes: 5 6 2 3\nkinds: domain domain domain 3-vector", ([5, 6, 2], 3, 1)),
        ("sizes: 2 3 4 5\nkinds: time space space space", ([3, 4, 5], 1, 2)),
        ("sizes: 2 3 4\nkinds: space space time", ([2, 3, 4], 1, 1)),
        ("sizes: 6 3 4 5\nspace directions: none (1, 0, 0) (0,1,0) (0,0,1)", ([3, 4, 5], 6, 1)),
        ("sizes: 2 3 4 5\nspace directions: (1,0,0,0) (0,1,0,0) (0,0,1,0) (0,0,0,2)", ([2, 3, 4], 1, 5)),
        ("sizes: 3 4 5 6", ([4, 5, 6], 3, 1)),
        ("sizes: 6 5 4 3", ([6, 5, 4], 1, 3)),
    ] {
        let header = bytes_with(fields);
        assert_eq!((header.size.to_array(), header.channels, header.frames), expected, "{fields}");
    }
}

#[test]
fn axis_limits_place_cells_and_nodes() {
    let fields = "sizes: 4 5 2\naxis mins: 0 0 10\naxis maxs: 8 8 nan\nspacings: nan NaN -1\ncenters: cell node ???";
    let geometry = bytes_with(fields).geometry;
    assert_eq!(geometry.world_at(PerAxis::splat(1.0)), World::new(3.0, 2.0, 8.5));
}

#[test]
fn data_may_be_spread_over_files() {
    let folder = tempfile::tempdir().unwrap();
    for number in 1..=3 {
        fs::write(folder.path().join(format!("s é{number:02}.gz")), gzip(&[number, 10 * number])).unwrap();
    }
    let open = |files: &str| {
        let path = folder.path().join("a.nhdr");
        let text = format!("\u{feff}NRRD0004\ntype: uint8\nsizes: 2 1 3\nencoding: gzip\ndata file: {files}");
        fs::write(&path, text.replace('\n', "\r\n")).unwrap();
        read(&path, &Hints::default()).map(|(_, values)| values)
    };
    for files in ["s é%02d.gz 3 1 -1", "s é%02d.gz 3 1 -1 1", "LIST\ns é03.gz\ns é02.gz\n./s é01.gz\n"] {
        assert_eq!(open(files).unwrap(), [3.0, 30.0, 2.0, 20.0, 1.0, 10.0], "{files}");
    }
    // Each is near a file that the header does not name. Only Linux is sure to tell the last two from it.
    let others: &[&str] = if cfg!(target_os = "linux") { &["S é01.GZ", ".\\s é01.gz"] } else { &[] };
    for name in ["s é01", "\"s é01.gz\""].iter().chain(others) {
        let error = open(&format!("LIST\ns é03.gz\ns é02.gz\n{name}\n")).unwrap_err().to_string();
        assert!(error.contains("s é01.gz is there"), "{error}");
    }
    for files in ["s é%02d.gz 1 2 1", "s é%02d.gz 1 4 1", "s é%02d.gz 1 3 0", "LIST", "s é01.gz"] {
        assert!(open(files).is_err(), "{files}");
    }
}

#[test]
fn nonsense_is_refused() {
    for fields in [
        "sizes: 2 0",
        "sizes: 2 x",
        "dimension: 3\nsizes: 2 2",
        "sizes: 2\nspacings: 1 1",
        "sizes: 2\nsizes: 3",
        "sizes: 1e18 1e18",
    ] {
        assert!(attached(&format!("type: uchar\nencoding: raw\n{fields}"), &[0; 8]).is_err(), "{fields}");
    }
}

#[test]
fn decimal_commas_in_a_vector_get_a_note() {
    let notes = |fields| notes_on(format!("NRRD0005\ntype: uchar\nencoding: raw\nsizes: 1\n{fields}\n\n7").as_bytes());
    assert!(notes("space: LPS\nspace directions: (0,5,0,0)")[0].starts_with("(0,5,0,0) has more than 3 parts"));
    assert!(notes("space dimension: 2\nspace origin: (1,5,2)")[0].starts_with("(1,5,2) has more than 2 parts"));
    assert!(notes("space: RAST\nspace directions: (0.5,0,0,0)").is_empty());
}

fn text_of(header: &Header) -> String {
    String::from_utf8(written(header, "a.nhdr")).unwrap()
}

fn diffusion() -> Header {
    bytes_with(
        "sizes: 3 2 2 2\nkinds: list space space space\nspace: RAS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\n\
         measurement frame: (0,1,0) (1,0,0) (0,0,1)\nmodality:=DWMRI\nDWMRI_gradient_0000:=0 0 0\n\
         DWMRI_gradient_0001:=1 0 0\nDWMRI_gradient_0002:=0 1 0\nsite:room:=a:=b",
    )
}

#[test]
fn keys_kinds_and_the_measurement_frame_are_kept_or_listed() {
    let mut header = diffusion();
    let text = text_of(&header);
    for line in ["NRRD0005", "kinds: list domain domain domain", "DWMRI_gradient_0002:=0 1 0", "site:room:=a:=b"] {
        assert!(text.lines().any(|own| own == line), "{line} in {text}");
    }
    assert!(text.contains("measurement frame: (0,1,0) (1,0,0) (0,0,1)\n"), "{text}");
    header.geometry = header.geometry.in_space(Space::Lps);
    assert!(text_of(&header).contains("measurement frame: (0,-1,0) (-1,0,0) (0,0,1)\n"));
    assert_eq!(notes_for(&header, "a.nrrd"), "");
    assert!(notes_for(&header, "a.nii").contains("the measurement frame of the vectors or the key-value pairs (modal"));
    assert!(notes_for(&header, "a.mha").contains("some key-value pairs (site:room)"));
    assert_eq!(round_trip(header.clone(), "a.mha").metadata.keys.pairs, header.metadata.keys.pairs[..4]);
}

#[test]
fn gradients_follow_their_channels_but_not_a_turn() {
    let mut header = Header { channels: 2, ..diffusion() };
    header.metadata.select(&[2, 0], 3);
    assert!(text_of(&header).contains("DWMRI_gradient_0000:=0 1 0\nDWMRI_gradient_0001:=0 0 0\n"));
    assert!(!text_of(&header).contains("0002"));
    header.metadata = header.metadata.after(crate::volume::Regridding::Turned, &mut Vec::new());
    assert!(!text_of(&header).contains("DWMRI") && text_of(&header).contains("site:room"));
    assert!(notes_for(&header, "a.nrrd").contains("keys for the directions before the turn"));
}

#[test]
fn a_tensor_is_one_only_with_all_its_channels() {
    let mut header = bytes_with("sizes: 6 2 2 2\nkinds: 3D-symmetric-matrix space space space");
    assert!(text_of(&header).contains("kinds: 3D-symmetric-matrix "));
    assert!(notes_for(&header, "a.nii").contains("the kind of the channels (3D-symmetric-matrix)"));
    header.channels = 3;
    header.metadata.select(&[0, 3, 5], 6);
    assert!(text_of(&header).contains("kinds: vector "));
}

#[test]
fn a_list_of_images_is_a_series_and_itks_flat_image_is_in_lps() {
    assert!(bytes_with("sizes: 2 2 2\nkinds: space space list").geometry.axes.z.is_series());
    let flat = bytes_with("sizes: 2 2\nspace dimension: 2\nspace directions: (1,0) (0,1)\nspace origin: (3,4)");
    assert_eq!(round_trip(flat, "a.nii").geometry.origin, Some(World::new(-3.0, -4.0, 0.0)));
}
