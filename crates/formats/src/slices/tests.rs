use ::png::{BitDepth, ColorType, Encoder};

use super::*;
use crate::testing::{counting, read, read_bytes, round_trip, values};
use crate::volume::Size;

fn png(width: u32, height: u32, depth: BitDepth, palette: &[u8], data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(palette);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, row) in files {
        std::fs::write(folder.path().join(name), png(row.len() as u32, 1, BitDepth::Eight, &[], row)).unwrap();
    }
    folder
}

#[test]
fn slices_are_in_natural_order() {
    let folder = folder_of(&[("s10.png", &[3]), ("S2.PNG", &[2]), ("s01.png", &[1]), ("._s1.png", &[9, 9])]);
    std::fs::write(folder.path().join("notes.txt"), "text").unwrap();
    let (_, opened) = crate::open(folder.path(), &Hints::default()).unwrap();
    assert_eq!(values(&*opened.source).unwrap(), [1.0, 2.0, 3.0]);
    assert!(opened.notes[0].contains("missing"));
}

#[test]
fn a_slice_that_does_not_fit_is_named() {
    let folder = folder_of(&[("1.png", &[1]), ("2.png", &[2, 2])]);
    let message = || read(folder.path(), &Hints::default()).unwrap_err().to_string();
    assert!(message().contains("2.png: this slice has 2 x 1 x 1"));
    std::fs::write(folder.path().join("2.png"), "").unwrap();
    assert!(message().contains("2.png"));
}

#[cfg(unix)]
#[test]
fn a_slice_that_is_a_dead_link_is_an_error() {
    let dicom = &crate::dicom::tests::samples()[0];
    let source = counting(Header::new(Size::new(2, 2, 1), DataType::U8));
    for extension in ["png", "tif", "dcm", "17"] {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [1, 2].map(|number| folder.path().join(format!("{number}.{extension}")));
        match Writer::for_path(&first) {
            Ok(writer) => drop(writer.write(&source, &first, false).unwrap()),
            Err(_) => std::fs::write(&first, dicom).unwrap(),
        }
        std::os::unix::fs::symlink("unfetched", folder.path().join("README.md")).unwrap();
        read(folder.path(), &Hints::default()).unwrap();
        std::os::unix::fs::symlink("unfetched", second).unwrap();
        for _ in 0..2 {
            let said = read(folder.path(), &Hints::default()).unwrap_err().to_string();
            assert!(said.contains(&format!("2.{extension}: this is a link to unfetched")), "{said}");
            std::fs::remove_file(&first).ok();
        }
    }
}

#[test]
fn bits_are_unpacked_and_palettes_applied() {
    let read = |bytes: Vec<u8>| read_bytes(&bytes).unwrap().1;
    assert_eq!(read(png(3, 2, BitDepth::Two, &[], &[0b0001_1000, 0b1110_0100])), [0, 1, 2, 3, 2, 1].map(f64::from));
    assert_eq!(read(png(2, 1, BitDepth::Eight, &[0, 0, 0, 255, 0, 0], &[1, 0])), [255, 0, 0, 0, 0, 0].map(f64::from));
    assert_eq!(read(png(2, 1, BitDepth::Eight, &[7, 7, 7, 90, 90, 90], &[1, 0])), [90.0, 7.0]);
    let bytes = png(2, 1, BitDepth::Eight, &[], &[1, 0]);
    assert!(read_bytes(&bytes[..bytes.len() - 22]).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn one_slice_is_one_file() {
    for channels in 1..=4 {
        for dtype in [DataType::U8, DataType::U16] {
            round_trip(Header { channels, ..Header::new(Size::new(5, 3, 1), dtype) }, "a.png");
        }
    }
}

#[test]
fn a_volume_is_a_folder_that_replaces_only_its_like() {
    let folder = tempfile::tempdir().unwrap();
    let (name, written) = (folder.path().join("out.png"), folder.path().join("out"));
    let source = counting(Header::new(Size::new(3, 2, 12), DataType::U16));
    assert_eq!(WRITER.write(&source, &name, false).unwrap(), std::slice::from_ref(&written));
    assert!(written.join("0011.png").exists());
    assert_eq!(read(&written, &Hints::default()).unwrap().1, values(&source).unwrap());
    WRITER.write(&source, &name, true).unwrap();
    std::fs::write(written.join("thesis.tex"), "").unwrap();
    assert!(WRITER.write(&source, &name, true).is_err());
}

#[test]
fn tiff_pages_are_slices_and_tiff_stacks_are_frames() {
    for (depth, expected) in [(1, (2, 1)), (3, (3, 2))] {
        let folder = tempfile::tempdir().unwrap();
        let source = counting(Header::new(Size::new(2, 2, depth), DataType::F32));
        for name in ["1.tif", "2.tif"] {
            tiff::WRITER.write(&source, &folder.path().join(name), false).unwrap();
        }
        let (header, read) = read(folder.path(), &Hints::default()).unwrap();
        assert_eq!(((header.size.z, header.frames), read), (expected, values(&source).unwrap().repeat(2)));
    }
}
