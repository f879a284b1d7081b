//! Metadata either reaches the output, or is listed in a note.

use super::*;
use crate::volume::{Attribute, Attributes, Channel, EarthGrid, Intent, Quantity};

fn notes(header: &Header, name: &str) -> Vec<String> {
    Writer::for_path(Path::new(name)).unwrap().notes(header).unwrap()
}

#[test]
fn a_header_without_metadata_gets_no_note() {
    for (_, name) in names() {
        assert_eq!(notes(&Header::new(Size::new(2, 2, 2), DataType::U16), &name), [""; 0], "{name}");
    }
}

#[test]
fn one_note_lists_all_that_a_writer_does_not_keep() {
    let texts = |names: &[&str]| Attributes(names.iter().map(|&name| (name.into(), Attribute::text("a"))).collect());
    let mut header = Header::new(Size::new(2, 1, 2), DataType::U16);
    header.metadata.attributes = texts(&["long_name", "comment"]);
    header.metadata.file_attributes = texts(&["comment", "title", "history", "source"]);
    header.time.attributes = texts(&["long_name", "axis"]);
    header.geometry.axes.y.bounds = Some(vec![[0.0, 1.0]]);
    header.geometry.earth = Some(EarthGrid::Projected(texts(&["grid_mapping_name"])));
    assert_eq!(notes(&header, "a.nc"), [""; 0]);
    header.geometry.axes.z.declared = Some(Quantity::Index);
    let expected = "NRRD cannot hold the grid mapping (a), the bounds of the cells (y), the mark that z counts \
                    separate images or the attributes (long_name, comment, title, history and 2 more)";
    assert_eq!(notes(&header, "a.nrrd"), [expected]);
}

#[test]
fn the_names_and_colours_of_channels_read_back_or_are_listed() {
    let channel = |name: &str, colour| Channel { name: Some(name.into()), colour: Some(colour), window: None };
    let mut header = Header { channels: 3, ..Header::new(Size::new(3, 2, 2), DataType::U8) };
    header.metadata.channels =
        vec![channel("DAPI", [0, 0, 255]), channel("<\u{3b1}&\">", [0, 200, 9]), channel("RFP", [255, 0, 0])];
    header.metadata.title = Some("cells".into());
    let parts = |header: &Header| {
        let (channels, title) = (header.metadata.channels.iter(), &header.metadata.title);
        let (names, colours): (Vec<_>, Vec<_>) = channels.map(|own| (own.name.clone(), own.colour)).unzip();
        [format!("{names:?}"), format!("{colours:?}"), format!("{title:?}")]
    };
    let mut kept = BTreeSet::new();
    for (writer, name) in names().filter(|(writer, _)| writer.notes(&header).is_ok()) {
        let folder = tempfile::tempdir().unwrap();
        let written = writer.write(&testing::counting(header.clone()), &folder.path().join(&name), false).unwrap();
        let found = parts(&testing::read(written.last().unwrap(), &Hints::default()).unwrap().0);
        let phrases = ["the names of the channels (DAPI", "the colours of the channels", "the image's name (cells)"];
        for ((found, given), phrase) in found.iter().zip(parts(&header)).zip(phrases) {
            assert_ne!(*found == given, notes(&header, &name).concat().contains(phrase), "{phrase} in {name}");
        }
        kept.extend((found[..2] == parts(&header)[..2]).then_some(name));
    }
    assert!(kept.contains("a é.tif") && kept.contains("a é.ome.tif"), "{kept:?}");
    assert_eq!(kept.contains("a é.zarr"), cfg!(feature = "zarr"));
}

#[test]
fn displacements_in_ras_point_the_same_way_for_itk_in_every_format() {
    let mut header = Header { channels: 3, ..Header::new(Size::new(2, 1, 1), DataType::F32) };
    header.geometry.space = Some(Space::Ras);
    header.metadata.intent = Some(Intent { code: Intent::DISPLACEMENT, ..Intent::default() });
    assert_eq!(testing::round_trip(header.clone(), "a.nii").metadata.intent, header.metadata.intent);
    for name in ["a.nrrd", "a.mha", "a.vti"] {
        let (_, values) = testing::read_bytes(&testing::written(&header, name)).unwrap();
        assert_eq!(values, [0.0, -1.0, 2.0, -3.0, -4.0, 5.0], "{name}");
        assert!(notes(&header, name).concat().contains("x and y are negated"), "{name}");
    }
    let text = String::from_utf8(testing::written(&header, "a.nhdr")).unwrap();
    assert!(text.contains("measurement frame: (-1,0,0) (0,-1,0) (0,0,1)\n"), "{text}");
    assert!(notes(&header, "a.npy").concat().contains("the intent (displacement in RAS)"));
}
