//! Metadata either reaches the output, or is listed in a note.

use super::*;
use crate::volume::{Attribute, Attributes, EarthGrid, Quantity};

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
