use super::*;
use crate::Endian;
use crate::common::fields::Fields;
use crate::error::Error;
use crate::testing::{counting, notes_for, notes_on, read_bytes, round_trip, written};
use crate::volume::{Geometry, Header, PerAxis, Size, World};

/// Two columns in a cell of 10 x 20 x 30 angstroms that is sampled 10 times along each edge.
fn file(endian: Endian, mode: i32, values: &[u8], change: impl Fn(&mut Fields)) -> Vec<u8> {
    let mut fields = Fields { endian, ..Fields::blank(HEADER_BYTES) };
    fields.put(at::SIZE, &[2, 1, 1, mode]);
    fields.put(at::SAMPLING, &[10; 3]);
    fields.put(at::CELL_LENGTHS, &[10f32, 20.0, 30.0, 90.0, 90.0, 90.0]);
    fields.put(at::EDGES, &[1, 2, 3]);
    fields.put(at::SIGNATURE, b"MAP ");
    change(&mut fields);
    [&fields.bytes, values].concat()
}

fn lost(header: &Header) -> crate::error::Result<Vec<String>> {
    write::lost(header, Audience::Microscopy)
}

fn assert_at(geometry: &Geometry, expected: World) {
    let found = geometry.world_at(PerAxis::splat(1.0)).to_vector();
    assert!(found.abs_diff_eq(expected.to_vector(), 1e-4), "{found}");
}

#[test]
fn types_and_frames_survive_a_round_trip() {
    for dtype in [I8, I16, U16, F16, F32] {
        round_trip(Header::new(Size::new(5, 4, 3), dtype), "a.mrc");
        round_trip(Header { frames: 2, ..Header::new(Size::new(5, 4, 3), dtype) }, "a.map.gz");
    }
}

#[test]
fn a_skewed_and_permuted_cell_is_read_and_written() {
    let content = file(Endian::Little, 0, &[0; 2], |fields| {
        fields.put(at::CELL_ANGLES, &[90f32, 90.0, 120.0]);
        fields.put(at::EDGES, &[2, 3, 1]);
        fields.put(at::START, &[-2, 0, 4]);
    });
    let (header, _) = read_bytes(&content).unwrap();
    let expected = World::new(6.0, -(3f64.sqrt()), 3.0);
    assert_at(&header.geometry, expected);
    assert!(lost(&header).unwrap().is_empty());
    assert_at(&round_trip(header, "a.ccp4").geometry, expected);
}

#[test]
fn lengths_are_written_in_angstroms_and_losses_are_named() {
    let mut header = Header::new(Size::new(2, 2, 2), F32);
    header.geometry.origin = Some(World::new(0.25, 0.0, -1.0));
    header.geometry.set_unit("nm");
    for name in ["a.mrc", "a.ccp4"] {
        assert_at(&round_trip(header.clone(), name).geometry, World::new(12.5, 10.0, 0.0));
    }
    header.geometry.set_coordinates(crate::volume::Axis::X, vec![1.0, 0.0]);
    assert!(lost(&header).unwrap()[0].contains("mirrored"));
    assert!(lost(&Header { channels: 2, ..header }).is_err());
}

#[test]
fn the_header_has_the_statistics_of_the_values() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.mrc");
    WRITER.write(&counting(Header::new(Size::new(7, 1, 1), I16)), &path, false).unwrap();
    let fields = Fields::of(&std::fs::read(path).unwrap(), HEADER_BYTES, Endian::Little).unwrap();
    assert_eq!((fields.array(at::MIN_MAX_MEAN), fields.get(at::DEVIATION)), ([0f32, 6.0, 3.0], 2f32));
}

#[test]
fn old_and_odd_files_are_read() {
    let values = |content: Vec<u8>| read_bytes(&content).unwrap().1;
    assert_eq!(values(file(Endian::Big, 1, &[1, 2, 255, 254], |_| {})), [258.0, -2.0]);
    assert_eq!(values(file(Endian::Big, 0, &[1, 255], |fields| fields.put(at::SIGNATURE, &[0]))), [1.0, -1.0]);
    assert_eq!(values(file(Endian::Little, 0, &[9, 1, 2], |fields| fields.put(at::EXTENSION_BYTES, &[1]))), [1.0, 2.0]);
    for (flags, last) in [(0, 255.0), (1, -1.0)] {
        let imod = file(Endian::Little, 0, &[1, 255], |fields| fields.put(at::IMOD, &[1_146_047_817, flags]));
        assert_eq!(values(imod), [1.0, last]);
    }
}

#[test]
fn faults_are_named() {
    let whole = file(Endian::Little, 2, &[0; 8], |_| {});
    for length in [500, whole.len() - 1] {
        assert!(matches!(read_bytes(&whole[..length]), Err(Error::Truncated { .. })));
    }
    assert!(matches!(read_bytes(&file(Endian::Little, 101, &[0], |_| {})), Err(Error::Unsupported { .. })));
    for (offset, value) in [(at::SIZE, -1), (at::EXTENSION_BYTES, -1), (at::SPACE_GROUP, 401)] {
        let content = file(Endian::Little, 0, &[0; 2], |fields| fields.put(offset, &[value]));
        assert!(matches!(read_bytes(&content), Err(Error::Damaged { .. })));
    }
}

fn rewritten(header: &Header, name: &str) -> Fields {
    Fields::of(&written(header, name), HEADER_BYTES, Endian::Little).unwrap()
}

/// Part of a cell in P 21 21 21, with one operator and one label.
fn crystal() -> Header {
    let content = file(Endian::Little, 0, &[format!("{:80}", "X,Y,Z").as_bytes(), &[0; 2]].concat(), |fields| {
        fields.put(at::START, &[4, 5, -6]);
        fields.put(at::SPACE_GROUP, &[19, 80]);
        fields.put(at::LABEL_COUNT, &[1]);
        fields.put(at::LABELS, b"2Fo-Fc");
    });
    read_bytes(&content).unwrap().0
}

#[test]
fn a_crystal_keeps_its_cell_on_any_grid_that_divides_it() {
    let mut header = crystal();
    for (spacing, sampling, start) in [(1.0, 10, 4), (0.5, 20, 8)] {
        header.geometry.axes.x.spacing = Some(spacing);
        let fields = rewritten(&header, "a.ccp4");
        assert_eq!(fields.array::<f32, 6>(at::CELL_LENGTHS), [10f32, 20.0, 30.0, 90.0, 90.0, 90.0]);
        assert_eq!(fields.array::<i32, 6>(at::START), [start, 5, -6, sampling, 10, 10]);
        assert_eq!((fields.array(at::SPACE_GROUP), fields.array(at::ORIGIN)), ([19, 80], [0f32; 3]));
        assert_eq!(fields.text(at::LABELS, 80).as_deref(), Some("2Fo-Fc"));
        assert!(written(&header, "a.ccp4")[HEADER_BYTES..].starts_with(b"X,Y,Z "));
        assert_eq!(notes_for(&header, "a.ccp4"), "");
    }
    assert!(notes_for(&header, "a.nrrd").contains("the crystal's cell and space group (19)"));
    header.geometry.axes.x.spacing = Some(4.0);
    assert_eq!(rewritten(&header, "a.ccp4").array::<i32, 2>(at::SPACE_GROUP), [1, 0]);
    assert!(notes_for(&header, "a.ccp4").contains("does not divide the cell"));
}

#[test]
fn an_origin_between_start_indices_gets_the_nearest_and_a_note() {
    let mut header = Header::new(Size::new(2, 2, 2), F32);
    header.geometry.origin = Some(World::new(39.75, 50.0, -60.0));
    let fields = rewritten(&header, "a.ccp4");
    assert_eq!((fields.array(at::START), fields.array(at::ORIGIN)), ([40, 50, -60], [39.75f32, 50.0, -60.0]));
    assert!(notes_for(&header, "a.ccp4").contains("off by 0.25 angstrom"));
    assert_eq!(notes_on(&written(&header, "a.ccp4")), [""; 0]);
    assert_eq!(rewritten(&header, "a.mrc").array::<i32, 3>(at::START), [0; 3]);
}

#[test]
fn only_an_old_imod_origin_has_the_other_sign() {
    for (stamp, flags, version, x) in
        [(1_146_047_817, 0, 0, -5.0), (1_146_047_817, 4, 0, 5.0), (1_146_047_817, 0, 20140, 5.0), (0, 0, 0, 5.0)]
    {
        let content = file(Endian::Little, 1, &[0; 4], |fields| {
            fields.put(at::IMOD, &[stamp, flags]);
            fields.put(at::VERSION, &[version]);
            fields.put(at::ORIGIN, &[5f32, 0.0, 0.0]);
        });
        assert_eq!(read_bytes(&content).unwrap().0.geometry.origin.unwrap().x, x);
    }
}

#[test]
fn a_stack_of_images_stays_one() {
    let sections = |space_group: i32, steps: i32| {
        file(Endian::Little, 0, &[0; 6], |fields| {
            fields.put(at::SIZE, &[2, 1, 3]);
            fields.put(at::SAMPLING, &[2, 1, steps]);
            fields.put(at::SPACE_GROUP, &[space_group]);
        })
    };
    let (header, _) = read_bytes(&sections(0, 1)).unwrap();
    assert!(header.geometry.axes.z.is_series());
    let fields = rewritten(&header, "a.mrc");
    assert_eq!((fields.get(at::SPACE_GROUP), fields.array(at::SAMPLING)), (0, [2, 1, 1]));
    assert!(notes_for(&header, "a.nii").contains("z counts separate images"));
    for (space_group, notes) in [(0, 1), (1, 0)] {
        assert!(!read_bytes(&sections(space_group, 3)).unwrap().0.geometry.axes.z.is_series());
        assert_eq!(notes_on(&sections(space_group, 3)).len(), notes);
    }
}
