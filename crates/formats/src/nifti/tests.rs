use std::fs;

use super::header::*;
use super::write::lost;
use crate::error::Error;
use crate::testing::{notes_for, read, read_bytes, round_trip, written};
use crate::volume::{DataType, Geometry, Header, PerAxis, Regridding, Size, Space, World};
use crate::{Endian, Hints};

/// Two texels of i16, 1 and 2, after whatever `change` makes of the header.
fn file(version: Version, endian: Endian, change: impl Fn(&mut Record)) -> Vec<u8> {
    let mut record = Record::blank(version);
    record.fields.endian = endian;
    record.fields.put(0, &[version.first_value() as i32 - 4]);
    record.put(VOX_OFFSET, &[0.0]);
    record.put(DIM, &[3.0, 2.0, 1.0, 1.0]);
    record.put(DATATYPE, &[4.0]);
    record.put(BITPIX, &[16.0]);
    record.put(PIXDIM, &[-1.0, 2.0, 3.0, 4.0]);
    change(&mut record);
    [record.fields.bytes, if endian == Endian::Big { vec![0, 1, 0, 2] } else { vec![1, 0, 2, 0] }].concat()
}

fn assert_at(geometry: &Geometry, expected: [f64; 3]) {
    let found = geometry.world_at(PerAxis::splat(1.0)).to_vector();
    assert!(found.abs_diff_eq(expected.into(), 1e-4), "{found}");
}

#[test]
fn types_channels_and_frames_survive_a_round_trip() {
    for &dtype in DataType::ALL.iter().filter(|&&dtype| dtype != DataType::F16) {
        for (channels, frames, name) in [(1, 1, "a.nii"), (3, 2, "a.nii.gz"), (2, 1, "a.nii"), (1, 3, "a.nii")] {
            round_trip(Header { channels, frames, ..Header::new(Size::new(5, 4, 3), dtype) }, name);
        }
    }
    round_trip(Header::new(Size::new(40_000, 1, 2), DataType::U8), "wide.nii");
}

#[test]
fn geometry_is_written_in_ras_and_a_known_unit() {
    let mut header = Header { frames: 2, scale: 0.5, offset: -3.0, ..Header::new(Size::new(2, 2, 2), DataType::I16) };
    let steps = PerAxis::new(World::new(0.0, 2.0, 0.0), World::new(3.0, 0.0, 0.0), World::new(0.0, 0.0, 4.0));
    header.geometry = Geometry::from_steps(Some(World::new(1.0, 2.0, 3.0)), steps, Some(Space::Lps));
    header.geometry.set_unit("cm");
    (header.time.spacing, header.time.coordinates) = (Some(2.0), Some(vec![5.0, 7.0]));
    header.time.unit = Some("ms".into());
    assert!(lost(&header).is_empty());
    let found = round_trip(header.clone(), "a.nii");
    assert_at(&found.geometry, [-40.0, -40.0, 70.0]);
    assert_eq!((found.scale, found.offset, found.time), (0.5, -3.0, header.time));
}

#[test]
fn the_sform_is_preferred_to_the_qform() {
    for (version, endian) in [(Version::One, Endian::Big), (Version::Two, Endian::Big), (Version::Two, Endian::Little)]
    {
        let geometry = |codes: [f64; 2]| {
            let content = file(version, endian, |record| {
                record.put(FORM_CODES, &codes);
                record.put(QUATERN, &[0.0, 0.0, 0.5f64.sqrt(), 10.0, 20.0, 30.0]);
                record.put(SROW, &[1.0, 0.5, 0.0, 7.0, 0.0, 1.0, 0.0, 8.0, 0.0, 0.0, 1.0, 9.0]);
            });
            let (header, values) = read_bytes(&content).unwrap();
            assert_eq!(values, [1.0, 2.0]);
            header.geometry
        };
        assert_at(&geometry([1.0, 2.0]), [8.5, 9.0, 10.0]);
        assert_at(&geometry([1.0, 0.0]), [7.0, 22.0, 26.0]);
        let bare = geometry([0.0, 0.0]);
        assert_eq!((bare.spacing(), bare.origin, bare.space), (Some(PerAxis::new(2.0, 3.0, 4.0)), None, None));
    }
}

#[test]
fn a_pair_opens_by_either_half() {
    for magic in [b"ni1\0", &[0; 4]] {
        let folder = tempfile::tempdir().unwrap();
        let (header, image) = (folder.path().join("a é.HDR"), folder.path().join("a é.IMG"));
        let content = file(Version::One, Endian::Big, |record| record.fields.put(344, magic));
        fs::write(&header, &content[..200]).unwrap();
        assert!(read(&header, &Hints::default()).unwrap_err().to_string().contains("cut short"));
        fs::write(&header, &content[..348]).unwrap();
        assert!(read(&header, &Hints::default()).unwrap_err().to_string().contains("missing"));
        fs::write(&image, &content[352..]).unwrap();
        for path in [header, image] {
            assert_eq!(read(&path, &Hints::default()).unwrap().1, [1.0, 2.0]);
        }
    }
}

#[test]
fn faults_are_named() {
    let with =
        |field, values: &[f64]| read_bytes(&file(Version::Two, Endian::Little, |record| record.put(field, values)));
    assert!(matches!(with(DIM, &[3.0, 3.0]), Err(Error::Truncated { .. })));
    assert!(matches!(with(DIM, &[9.0]), Err(Error::Damaged { .. })));
    assert!(matches!(with(DIM, &[3.0, -2.0]), Err(Error::Damaged { .. })));
    assert!(matches!(with(DATATYPE, &[1536.0]), Err(Error::Unsupported { .. })));
    assert!(with(DIM, &[7.0, 1e18, 1e18, 1e18, 1e18, 1e18, 1e18, 1e18]).is_err());
    assert_eq!(with(SCL, &[f64::NAN, 5.0]).unwrap().0.offset, 0.0);
}

#[test]
fn both_halves_of_a_pair_are_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, header, image] = ["a.nii", "a.hdr", "a.img"].map(|name| folder.path().join(name));
    let source = crate::testing::counting(Header::new(Size::new(2, 1, 1), DataType::U8));
    super::WRITER.write(&source, &whole, false).unwrap();
    let mut bytes = std::fs::read(whole).unwrap();
    bytes[344..348].copy_from_slice(b"ni1\0");
    std::fs::write(&header, &bytes[..348]).unwrap();
    bytes[..348].fill(0);
    std::fs::write(&image, bytes).unwrap();
    for (opened, other) in [(&header, &image), (&image, &header)] {
        assert!(crate::open(opened, &Default::default()).unwrap().1.companions.contains(other));
    }
}

fn rewritten(header: &Header) -> Record {
    Record::parse(&written(header, "a.nii")).unwrap()
}

/// In MNI space, with a qform that leads to the scanner's, 100 mm further along x.
fn normalised() -> Header {
    let content = file(Version::One, Endian::Little, |record| {
        record.put(PIXDIM, &[1.0, 2.0, 3.0, 4.0]);
        record.put(FORM_CODES, &[1.0, 4.0]);
        record.put(QUATERN, &[0.0, 0.0, 0.0, 107.0, 8.0, 9.0]);
        record.put(SROW, &[2.0, 0.0, 0.0, 7.0, 0.0, 3.0, 0.0, 8.0, 0.0, 0.0, 4.0, 9.0]);
        record.put(INTENT_CODE, &[3.0]);
        record.put(INTENT_PARAMETERS, &[12.0]);
        record.put_text(INTENT_NAME, "faces > houses");
        record.put_text(DESCRIP, "SPM{T}");
    });
    read_bytes(&content).unwrap().0
}

#[test]
fn both_worlds_the_intent_and_the_description_are_kept_or_listed() {
    let mut header = normalised();
    header.geometry.origin = Some(World::new(6.5, 8.0, 9.0));
    let record = rewritten(&header);
    assert_eq!((record.get(FORM_CODES), record.get(QUATERN)), ([1.0, 4.0], [0.0, 0.0, 0.0, 106.5, 8.0, 9.0]));
    assert_eq!((record.get(INTENT_CODE), record.get(INTENT_PARAMETERS)), ([3.0], [12.0, 0.0, 0.0]));
    assert_eq!([INTENT_NAME, DESCRIP].map(|text| record.text(text).unwrap()), ["faces > houses", "SPM{T}"]);
    assert_eq!(notes_for(&header, "a.nii"), "");
    assert_eq!(
        notes_for(&header, "a.nrrd"),
        "NRRD cannot hold the space code (MNI 152), the second position that the qform gives or the intent \
         (t statistic)"
    );
}

#[test]
fn a_space_code_comes_with_a_grid_and_goes_with_a_turn() {
    let template = normalised();
    let mut header = Header { geometry: template.geometry.clone(), ..Header::new(template.size, DataType::U8) };
    header.metadata = header.metadata.after(Regridding::Like(&template.metadata), &mut Vec::new());
    assert_eq!((rewritten(&header).get(FORM_CODES), rewritten(&header).get(INTENT_CODE)), ([1.0, 4.0], [0.0]));
    header.metadata = header.metadata.after(Regridding::Turned, &mut Vec::new());
    assert_eq!(rewritten(&header).get(FORM_CODES), [1.0, 2.0]);
    assert!(notes_for(&header, "a.nii").contains("lacks the source's space code (MNI 152)"));
}

#[test]
fn a_file_with_no_position_gains_none() {
    let (header, _) = read_bytes(&file(Version::One, Endian::Little, |_| {})).unwrap();
    assert_eq!((rewritten(&header).get(FORM_CODES), rewritten(&header).get(PIXDIM)), ([0.0; 2], [1.0, 2.0, 3.0, 4.0]));
}

#[test]
fn sheared_axes_get_no_qform() {
    let mut header = Header::new(Size::new(2, 2, 2), DataType::U8);
    let steps = PerAxis::new(World::new(1.0, 0.0, 0.0), World::new(0.0, 0.8, 0.6), World::new(0.0, 0.0, 2.0));
    header.geometry = Geometry::from_steps(None, steps, Some(Space::Ras));
    assert_eq!(rewritten(&header).get(FORM_CODES), [0.0, 1.0]);
    assert!(notes_for(&header, "a.nii").contains("only the sform"));
    assert_at(&round_trip(header, "a.nii").geometry, [1.0, 0.8, 2.6]);
}

#[test]
fn an_origin_that_f32_would_move_visibly_is_written_in_version_two() {
    let origin = World::new(0.0, 5_000_000.23, 0.0);
    for (spacing, is_two, note) in [(0.05, true, "NIfTI-2"), (30.0, false, "moves by 0.23"), (1e3, false, "")] {
        let mut header = Header::new(Size::new(2, 2, 2), DataType::U8);
        header.geometry.origin = Some(origin);
        crate::volume::Axis::ALL.into_iter().for_each(|axis| header.geometry.axes[axis].spacing = Some(spacing));
        let notes = notes_for(&header, "a.nii");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{notes}");
        assert_eq!(round_trip(header, "a.nii").geometry.origin == Some(origin), is_two);
    }
}

#[test]
fn megametres_are_not_millimetres() {
    let mut header = Header::new(Size::new(2, 2, 2), DataType::U8);
    header.geometry.set_unit("Mm");
    assert_eq!((rewritten(&header).get(PIXDIM), rewritten(&header).get(XYZT_UNITS)), ([1.0, 1e6], [1.0]));
}
