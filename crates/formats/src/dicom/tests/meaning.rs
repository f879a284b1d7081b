//! The order of frames, the places of slices, and what stored values stand for.

use super::*;
use crate::testing::notes_on;
use crate::volume::Quantity;

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// One file with a frame of one pixel for each value.
fn frames(values: &[u16]) -> Set {
    image(values).word(COLUMNS, 1).with(NUMBER_OF_FRAMES, values.len().to_string())
}

fn physical(set: &Set) -> String {
    let (header, values) = read_bytes(&set.bare()).unwrap();
    format!("{:?}", values.into_iter().map(|value| header.physical(value)).collect::<Vec<_>>())
}

#[test]
fn frames_follow_each_of_the_standards_fields_and_not_the_file_names() {
    for (tag, steps) in [
        (TEMPORAL_POSITION_IDENTIFIER, ["9", "10"]),
        (ECHO_NUMBERS, ["1", "2"]),
        (TRIGGER_TIME, ["0.25", "0.5"]),
        (ACQUISITION_NUMBER, ["9", "10"]),
        (ACQUISITION_TIME, ["095959.5", "100000"]),
        (ACQUISITION_DATE_TIME, ["20200101235959", "20200102000001"]),
        (ECHO_TIME, ["8", "12"]),
        (INVERSION_TIME, ["90", "400"]),
        (CONTENT_TIME, ["120001", "120002"]),
    ] {
        let at = |z: u16, frame: u16| {
            slice(z.into(), 10 * frame + z).with(INSTANCE_NUMBER, z.to_string()).with(tag, steps[frame as usize])
        };
        let (opened, values) = open_folder(&[at(0, 0), at(0, 1), at(1, 1), at(1, 0)], None).unwrap();
        assert_eq!(values, [0.0, 1.0, 10.0, 11.0], "{tag}");
        assert!(!opened.notes.concat().contains("may be wrong"), "{tag}");
    }
}

#[test]
fn frames_that_nothing_orders_get_a_note() {
    let of = |uid, value| slice(0.0, value).with(SOP_INSTANCE_UID, uid);
    let (opened, values) = open_folder(&[of("1.10", 2), of("1.9", 1)], None).unwrap();
    assert_eq!(values, [1.0, 2.0]);
    assert!(opened.notes.concat().contains("the order of some images"));
}

#[test]
fn dimension_indices_order_the_frames_of_one_file() {
    let group = |(z, step): (u32, u32)| {
        let place = Set::default().with(IMAGE_POSITION_PATIENT, format!("0\\0\\{z}"));
        let content = Set::default().with(DIMENSION_INDEX_VALUES, [z, step].map(u32::to_le_bytes).concat());
        Set::default().items(PLANE_POSITION_SEQUENCE, &[place]).items(FRAME_CONTENT_SEQUENCE, &[content])
    };
    let groups = [(1, 2), (1, 1), (2, 1), (2, 2)].map(group);
    let set = frames(&[3, 1, 2, 4]).items(PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, &groups);
    assert_eq!(read_bytes(&set.bare()).unwrap().1, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_gates_of_a_spect_are_frames_and_its_views_are_a_series() {
    let gated = frames(&[1, 4, 2, 5, 3, 6])
        .with(SPACING_BETWEEN_SLICES, "4")
        .with(SLICE_VECTOR, words(&[1, 1, 2, 2, 3, 3]))
        .with(TIME_SLOT_VECTOR, words(&[1, 2, 1, 2, 1, 2]));
    let (header, values) = read_bytes(&gated.bare()).unwrap();
    assert_eq!((header.size.z, header.frames, values), (3, 2, (1..=6).map(f64::from).collect()));
    assert_eq!(header.geometry.world_at(PerAxis::new(0.0, 0.0, 2.0)), World::new(0.0, 0.0, 8.0));
    assert!(!header.geometry.axes.z.is_series());

    let (header, _) = read_bytes(&frames(&[1, 2]).with(ANGULAR_VIEW_VECTOR, words(&[1, 2])).bare()).unwrap();
    assert_eq!((header.size.z, header.geometry.axes.z.quantity()), (2, Some(Quantity::Index)));
}

#[test]
fn each_slice_of_a_tilted_uneven_series_has_its_own_position() {
    let tilted = |z| slice(z, 0).with(IMAGE_ORIENTATION_PATIENT, "1\\0\\0\\0\\0.8\\0.6");
    let (opened, _) = open_folder(&[tilted(10.0), tilted(11.0), tilted(16.0)], None).unwrap();
    let header = opened.source.header();
    assert_eq!(header.geometry.axes.z.distances, Some(vec![0.0, 1.0, 6.0]));
    let place = header.geometry.world_at(PerAxis::new(0.0, 5.0, 1.0)).to_vector();
    assert!(place.abs_diff_eq([0.0, 8.0, 17.0].into(), 1e-9), "{place}");
    assert!(crate::testing::notes_for(header, "a.nrrd").contains("moves a slice by up to 2 mm"));
}

#[test]
fn a_whole_range_of_padding_is_missing_whichever_end_is_the_value() {
    for [value, limit] in [[-2048i16, -1900], [-1900, -2048]] {
        let set = image(&[-2049i16, -2048, -1950, -1900, -1899].map(|value| value as u16))
            .word(PIXEL_REPRESENTATION, 1)
            .word(PIXEL_PADDING_VALUE, value as u16)
            .word(PIXEL_PADDING_RANGE_LIMIT, limit as u16);
        assert_eq!(physical(&set), "[-2049.0, NaN, NaN, NaN, -1899.0]");
        assert_eq!(read_bytes(&set.bare()).unwrap().0.dtype, DataType::I16);
    }
    let padded = |z, slope| slice(z, 3).word(PIXEL_PADDING_VALUE, 0).with(RESCALE_SLOPE, slope);
    let sets = [padded(0.0, "1").word(PIXEL_PADDING_RANGE_LIMIT, 5), padded(1.0, "2")];
    assert_eq!(format!("{:?}", open_folder(&sets, None).unwrap().1), "[NaN, 6.0]");
}

#[test]
fn a_real_world_mapping_gives_the_values_unless_a_rescale_does() {
    let piece = |first, last| {
        Set::default()
            .word(REAL_WORLD_VALUE_FIRST_VALUE_MAPPED, first)
            .word(REAL_WORLD_VALUE_LAST_VALUE_MAPPED, last)
            .items(MEASUREMENT_UNITS_CODE_SEQUENCE, &[Set::default().with(CODE_VALUE, "ms")])
    };
    let line = piece(0, 9)
        .with(REAL_WORLD_VALUE_SLOPE, 0.5f64.to_le_bytes())
        .with(REAL_WORLD_VALUE_INTERCEPT, 1f64.to_le_bytes());
    let table = piece(10, 11).with(REAL_WORLD_VALUE_LUT_DATA, [7.0, 70.0].map(f64::to_le_bytes).concat());
    let mapped = |pieces: &[Set]| image(&[4, 11, 12]).items(REAL_WORLD_VALUE_MAPPING_SEQUENCE, pieces);
    let linear = mapped(std::slice::from_ref(&line));
    let (header, _) = read_bytes(&linear.bare()).unwrap();
    assert_eq!((header.dtype, header.scale, header.value_unit.as_deref()), (DataType::U16, 0.5, Some("ms")));
    assert_eq!(physical(&linear), "[3.0, NaN, NaN]");
    assert_eq!(physical(&mapped(&[line, table])), "[3.0, 70.0, NaN]");

    let rescaled = linear.with(RESCALE_SLOPE, "2");
    assert_eq!(physical(&rescaled), "[8.0, 22.0, 24.0]");
    assert!(notes_on(&rescaled.bare()).concat().contains("is not applied"));
}
