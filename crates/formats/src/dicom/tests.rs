mod meaning;

use std::collections::BTreeMap;
use std::io::Read;

use dicom_core::Tag;
use dicom_dictionary_std::tags::*;

use crate::error::{Error, Result};
use crate::testing::{keep_as_seed, read_bytes, values};
use crate::volume::{DataType, PerAxis, Space, World};
use crate::{Hints, Opened};

/// A data set in implicit little-endian encoding.
#[derive(Clone, Default)]
struct Set(BTreeMap<Tag, Vec<u8>>);

fn element(Tag(group, number): Tag, length: u32, value: &[u8]) -> Vec<u8> {
    [&group.to_le_bytes()[..], &number.to_le_bytes(), &length.to_le_bytes(), value].concat()
}

fn item(value: &[u8]) -> Vec<u8> {
    element(Tag(0xFFFE, 0xE000), value.len() as u32, value)
}

impl Set {
    fn with(mut self, tag: Tag, value: impl AsRef<[u8]>) -> Self {
        self.0.insert(tag, value.as_ref().to_vec());
        self
    }

    fn word(self, tag: Tag, value: u16) -> Self {
        self.with(tag, value.to_le_bytes())
    }

    fn items(self, tag: Tag, items: &[Set]) -> Self {
        self.with(tag, items.iter().flat_map(|set| item(&set.bare())).collect::<Vec<_>>())
    }

    /// Without the preamble and the meta group.
    fn bare(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(&tag, value)| element(tag, value.len() as u32, value)).collect()
    }
}

fn meta(syntax: &str) -> Vec<u8> {
    let uid = format!("1.2.840.10008.1.2{syntax}");
    [&[0; 128][..], b"DICM\x02\0\x10\0UI", &[uid.len() as u8, 0], uid.as_bytes()].concat()
}

/// An axial image of one row of 16-bit values, at the origin.
fn image(row: &[u16]) -> Set {
    let set =
        Set::default().with(MODALITY, "CT").word(ROWS, 1).word(COLUMNS, row.len() as u16).word(BITS_ALLOCATED, 16);
    set.with(PIXEL_SPACING, "2\\0.5")
        .with(IMAGE_POSITION_PATIENT, "0\\0\\0")
        .with(IMAGE_ORIENTATION_PATIENT, "1\\0\\0\\0\\1\\0")
        .with(PIXEL_DATA, row.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

fn slice(z: f64, value: u16) -> Set {
    image(&[value]).with(IMAGE_POSITION_PATIENT, format!("0\\0\\{z}"))
}

fn compressed(mut set: Set, syntax: &str, fragments: &[&[u8]]) -> Vec<u8> {
    set.0.remove(&PIXEL_DATA);
    let items: Vec<u8> = [&[][..]].iter().chain(fragments).flat_map(|fragment| item(fragment)).collect();
    [meta(syntax), set.bare(), element(PIXEL_DATA, u32::MAX, &items), element(Tag(0xFFFE, 0xE0DD), 0, &[])].concat()
}

/// These hold 24 x 16 values of 12 bits, and were written by imagecodecs.
const LOSSLESS: [(&str, &[u8]); 3] = [
    (".4.70", include_bytes!("../../tests/fixtures/dicom/lossless.jpg")),
    (".4.80", include_bytes!("../../tests/fixtures/dicom/lossless.jls")),
    (".4.90", include_bytes!("../../tests/fixtures/dicom/lossless.j2k")),
];

/// A plain file, and one in JPEG-LS.
pub fn samples() -> [Vec<u8>; 2] {
    let (syntax, stream) = LOSSLESS[1];
    [[meta(""), image(&[1, 2]).bare()].concat(), compressed(image(&[0; 24]).word(ROWS, 16), syntax, &[stream])]
}

pub fn terabytes() -> Vec<u8> {
    let set = image(&[0]).word(ROWS, 65535).word(COLUMNS, 65535).with(NUMBER_OF_FRAMES, "500");
    compressed(set, ".5", &[&[0u8; 64][..]; 500])
}

fn open_folder(sets: &[Set], variable: Option<&str>) -> Result<(Opened, Vec<f64>)> {
    let folder = tempfile::tempdir()?;
    std::fs::create_dir(folder.path().join("study é"))?;
    std::fs::write(folder.path().join("README"), "text")?;
    for (index, set) in sets.iter().enumerate() {
        std::fs::write(folder.path().join(format!("study é/{index}")), [meta(""), set.bare()].concat())?;
    }
    let hints = Hints { variable: variable.map(str::to_owned), ..Hints::default() };
    keep_as_seed(folder.path());
    let (_, opened) = crate::open(folder.path(), &hints)?;
    let values = values(&*opened.source)?;
    Ok((opened, values))
}

#[test]
fn every_image_in_a_folder_is_an_input() {
    let (opened, _) = open_folder(&[slice(0.0, 1), slice(1.0, 2)], None).unwrap();
    assert!(opened.companions.iter().map(|path| path.file_name().unwrap()).eq(["0", "1"]));
}

#[test]
fn slices_ascend_along_the_normal() {
    let sagittal = |x, value| {
        image(&[value])
            .with(IMAGE_ORIENTATION_PATIENT, "0\\1\\0\\0\\0\\-1")
            .with(IMAGE_POSITION_PATIENT, format!("{x}\\5\\6"))
    };
    let (opened, values) = open_folder(&[sagittal(3, 2), sagittal(0, 3), sagittal(6, 1)], None).unwrap();
    let geometry = &opened.source.header().geometry;
    assert_eq!((values, geometry.space), (vec![1.0, 2.0, 3.0], Some(Space::Lps)));
    assert_eq!(geometry.world_at(PerAxis::new(1.0, 1.0, 2.0)), World::new(0.0, 5.5, 4.0));
}

#[test]
fn tilt_and_uneven_gaps_keep_slices_in_their_places() {
    let tilted = |z| slice(z, 0).with(IMAGE_ORIENTATION_PATIENT, "1\\0\\0\\0\\0.8\\0.6");
    let (opened, _) = open_folder(&[tilted(0.0), tilted(5.0)], None).unwrap();
    let place = opened.source.header().geometry.world_at(PerAxis::new(0.0, 5.0, 1.0));
    assert!(place.to_vector().abs_diff_eq([0.0, 8.0, 11.0].into(), 1e-12));
    assert!(opened.notes.concat().contains("36.9 degrees"));
    let (opened, _) = open_folder(&[slice(0.0, 0), slice(1.0, 0), slice(5.0, 0)], None).unwrap();
    let z = &opened.source.header().geometry.axes.z;
    assert_eq!((z.spacing, z.coordinates.clone()), (None, Some(vec![0.0, 1.0, 5.0])));
}

#[test]
fn several_series_need_a_choice() {
    let of = |number, value| slice(0.0, value).with(SERIES_NUMBER, number).with(SERIES_DESCRIPTION, "T1 axial");
    let sets = [of("10", 1), of("2", 2)];
    let error = open_folder(&sets, None).err().unwrap();
    assert!(matches!(error, Error::Choice { choices, .. } if choices == ["2_T1_axial", "10_T1_axial"]));
    assert_eq!(open_folder(&sets, Some("10_T1_axial")).unwrap().1, [1.0]);
}

#[test]
fn repeated_positions_are_frames() {
    let at = |z, number: u16| slice(z, number).with(INSTANCE_NUMBER, number.to_string());
    let sets = [at(1.0, 4), at(0.0, 3), at(0.0, 1), at(1.0, 2)];
    let (opened, values) = open_folder(&sets, None).unwrap();
    assert_eq!((opened.source.header().frames, values), (2, vec![1.0, 2.0, 3.0, 4.0]));
    assert!(open_folder(&sets[1..], None).err().unwrap().to_string().contains("others only 1"));
}

#[test]
fn slices_with_their_own_scales_give_physical_values() {
    let sets = [slice(0.0, 4).with(RESCALE_SLOPE, "0.5"), slice(1.0, 4).with(RESCALE_INTERCEPT, "-10")];
    let (opened, values) = open_folder(&sets, None).unwrap();
    assert_eq!((opened.source.header().dtype, values), (DataType::F32, vec![2.0, -6.0]));
}

#[test]
fn functional_groups_and_dose_offsets_place_frames() {
    let frames = image(&[1, 2]).word(COLUMNS, 1).with(NUMBER_OF_FRAMES, "2");
    let group = |tag, set| Set::default().items(tag, &[set]);
    let at = |z| group(PLANE_POSITION_SEQUENCE, Set::default().with(IMAGE_POSITION_PATIENT, format!("0\\0\\{z}")));
    let slope = group(PIXEL_VALUE_TRANSFORMATION_SEQUENCE, Set::default().with(RESCALE_SLOPE, "0.25"));
    let enhanced = frames.clone().items(PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, &[at(0), at(-3)]);
    let dose = frames.with(GRID_FRAME_OFFSET_VECTOR, "0\\-3").with(DOSE_GRID_SCALING, "0.25");
    for set in [enhanced.items(SHARED_FUNCTIONAL_GROUPS_SEQUENCE, &[slope]), dose] {
        let (header, values) = read_bytes(&set.bare()).unwrap();
        assert_eq!((header.scale, values), (0.25, vec![1.0, 2.0]));
        assert_eq!(header.geometry.world_at(PerAxis::new(0.0, 0.0, 1.0)), World::new(0.0, 0.0, -3.0));
    }
}

#[test]
fn only_the_stored_bits_count() {
    let twelve = image(&[0x0FFF, 0xA001]).word(BITS_STORED, 12).word(HIGH_BIT, 11);
    assert_eq!(read_bytes(&twelve.bare()).unwrap().1, [4095.0, 1.0]);
    assert_eq!(read_bytes(&twelve.word(PIXEL_REPRESENTATION, 1).bare()).unwrap().1, [-1.0, 1.0]);
    let bits = image(&[0b110_001]).word(BITS_ALLOCATED, 1).word(COLUMNS, 3).with(NUMBER_OF_FRAMES, "2");
    assert_eq!(read_bytes(&bits.bare()).unwrap().1, [1, 0, 0, 0, 1, 1].map(f64::from));
}

#[test]
fn run_lengths_and_deflate_are_undone() {
    let mut rle = [2u32, 64, 66].map(u32::to_le_bytes).concat();
    rle.resize(64, 0);
    rle.extend([0xFE, 1, 2, 5, 6, 7]);
    assert_eq!(read_bytes(&compressed(image(&[0; 3]), ".5", &[&rle])).unwrap().1, [261.0, 262.0, 263.0]);
    assert!(read_bytes(&compressed(image(&[0; 3]), ".5", &[&rle[..68]])).is_err());
    let mut deflated = meta(".1.99");
    flate2::read::DeflateEncoder::new(&image(&[8, 9]).bare()[..], Default::default())
        .read_to_end(&mut deflated)
        .unwrap();
    assert_eq!(read_bytes(&deflated).unwrap().1, [8.0, 9.0]);
    assert!(read_bytes(&compressed(image(&[0]), ".4.110", &[&rle])).unwrap_err().to_string().contains("JPEG XL"));
}

#[test]
fn the_lossless_jpeg_family_is_exact() {
    let value = |i: u32| if i % 24 < 9 { 100 + i / 96 } else { i * i * 7 % 4096 };
    let expected: Vec<f64> = (0..24 * 16).map(|i| value(i).into()).collect();
    for (syntax, stream) in LOSSLESS {
        let set = image(&[0; 24]).word(ROWS, 16).with(NUMBER_OF_FRAMES, "2");
        let fragments = [&stream[..100], &stream[100..], stream];
        assert_eq!(read_bytes(&compressed(set.clone(), syntax, &fragments)).unwrap().1, expected.repeat(2), "{syntax}");
        assert!(read_bytes(&compressed(set.word(ROWS, 17), syntax, &fragments)).is_err(), "{syntax}");
    }
}

#[test]
fn no_cut_goes_unnoticed() {
    let bytes = [meta(""), image(&[1, 2]).bare()].concat();
    assert!((132..bytes.len()).all(|length| read_bytes(&bytes[..length]).is_err()));
    assert!(matches!(read_bytes(&bytes[..bytes.len() - 1]), Err(Error::Truncated { .. })));
}
