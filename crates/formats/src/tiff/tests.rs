use super::directory::{Field, encode_directory, encode_signature, tag};
use super::write::{Plan, losses};
use crate::Hints;
use crate::error::Error;
use crate::testing::{counting, notes_on, read, read_bytes, round_trip, values, zlib};
use crate::volume::{Axis, DataType, Header, Size, World};

/// A page of one strip. Its own fields replace the defaults, which describe one row of 8-bit grey.
struct TestPage(Vec<(u16, u64)>, Vec<u8>);

fn row(values: &[u8]) -> TestPage {
    TestPage(Vec::new(), values.to_vec())
}

fn file(description: &str, pages: &[TestPage]) -> Vec<u8> {
    let mut bytes = encode_signature(false).to_vec();
    for (index, TestPage(own, data)) in pages.iter().enumerate() {
        let (offset, length) = (bytes.len() as u64, data.len() as u64);
        let encode = |start: u64| {
            let mut numbers = vec![(tag::WIDTH, length), (tag::HEIGHT, 1), (tag::BITS, 8)];
            numbers.retain(|(tag, _)| own.iter().all(|(other, _)| other != tag));
            numbers.extend(own.iter().copied().chain([(tag::STRIP_OFFSETS, start), (tag::STRIP_LENGTHS, length)]));
            let mut fields: Vec<_> = numbers.into_iter().map(|(tag, value)| Field::long(tag, value)).collect();
            fields.extend((index == 0).then(|| Field::text(tag::DESCRIPTION, description)));
            encode_directory(fields, false, offset, |_| if index + 1 < pages.len() { start + length } else { 0 })
        };
        bytes.extend(encode(offset + encode(0).len() as u64));
        bytes.extend(data);
    }
    bytes
}

fn numbered_pages(description: &str, count: u8) -> Vec<u8> {
    file(description, &(0..count).map(|page| row(&[page])).collect::<Vec<_>>())
}

fn page_values(fields: &[(u16, u64)], data: &[u8]) -> Vec<f64> {
    read_bytes(&file("", &[TestPage(fields.to_vec(), data.to_vec())])).unwrap().1
}

fn ome(pixels: &str, inside: &str) -> String {
    format!(r#"<OME><Image ID="Image:0"><Pixels SizeX="1" SizeY="1" {pixels}>{inside}</Pixels></Image></OME>"#)
}

#[test]
fn every_type_and_shape_survives_a_round_trip() {
    for &dtype in DataType::ALL {
        for (channels, frames) in [(1, 1), (3, 2), (5, 1)] {
            round_trip(Header { channels, frames, ..Header::new(Size::new(5, 3, 3), dtype) }, "a.tif");
        }
    }
}

#[test]
fn spacing_units_and_origin_survive_in_both_descriptions() {
    let mut header = Header { channels: 2, frames: 2, ..Header::new(Size::new(4, 3, 2), DataType::U16) };
    for (axis, spacing) in Axis::ALL.into_iter().zip([0.325, 0.25, 2.0]) {
        header.geometry.axes[axis].spacing = Some(spacing);
    }
    header.geometry.set_unit("um");
    header.geometry.origin = Some(World::new(0.65, -1.0, 8.0));
    (header.time.spacing, header.time.unit) = (Some(1.5), Some("ms".into()));
    assert!(losses(&header).unwrap().is_empty());
    assert_eq!(round_trip(header.clone(), "a.tiff"), header);
    assert_eq!(round_trip(header.clone(), "a.ome.tif"), header);
    header.geometry.set_unit("\u{c5}\nslices=9");
    assert_eq!(round_trip(header.clone(), "a.tif"), header);
}

#[test]
fn big_tiff_is_written_when_offsets_outgrow_32_bits() {
    let is_big = |z| Plan::new(&Header::new(Size::new(1024, 1024, z), DataType::U8), false).unwrap().is_big_tiff;
    assert_eq!((is_big(4000), is_big(4096)), (false, true));
    let header = Header::new(Size::new(3, 3, 3), DataType::U8);
    let (source, mut bytes) = (counting(header.clone()), Vec::new());
    let mut plan = Plan::new(&header, false).unwrap();
    plan.is_big_tiff = true;
    plan.write(&source, &mut bytes).unwrap();
    assert_eq!(read_bytes(&bytes).unwrap().1, values(&source).unwrap());
}

#[test]
fn imagej_planes_follow_a_single_directory() {
    let description = "ImageJ=1.54\r\nimages=4\r\nchannels=2\r\nslices=2\r\ncf=0\r\nc0=-10\r\nc1=2";
    let bytes = [file(description, &[row(&[0, 1])]), vec![2, 3, 4, 5, 6, 7]].concat();
    let (header, values) = read_bytes(&bytes).unwrap();
    assert_eq!((header.size.z, header.channels, header.scale, header.offset), (2, 2, 2.0, -10.0));
    assert_eq!(values, [0, 2, 1, 3, 4, 6, 5, 7].map(f64::from));
    assert!(matches!(read_bytes(&bytes[..bytes.len() - 1]), Err(Error::Truncated { .. })));
}

#[test]
fn every_ome_dimension_order_is_followed() {
    for order in ["ZCT", "ZTC", "CZT", "CTZ", "TZC", "TCZ"] {
        let xml = ome(&format!(r#"DimensionOrder="XY{order}" SizeZ="2" SizeC="2" SizeT="2""#), "<TiffData/>");
        let stride = |letter| 1 << order.find(letter).unwrap();
        let expected = (0..8).map(|i| f64::from(i % 2 * stride('C') + i / 2 % 2 * stride('Z') + i / 4 * stride('T')));
        assert_eq!(read_bytes(&numbered_pages(&xml, 8)).unwrap().1, expected.collect::<Vec<_>>(), "{order}");
    }
}

#[test]
fn ome_planes_may_lie_in_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let run = |z, name| format!(r#"<TiffData FirstZ="{z}" IFD="0"><UUID FileName="{name}">urn:{z}</UUID></TiffData>"#);
    let xml = ome(r#"DimensionOrder="XYZCT" SizeZ="2""#, &(run(1, "a.tif") + &run(0, "b.tif")));
    std::fs::write(folder.path().join("a.tif"), file(&xml, &[row(&[7])])).unwrap();
    let open = || read(&folder.path().join("a.tif"), &Hints::default());
    assert!(open().unwrap_err().to_string().contains("b.tif"));
    std::fs::write(folder.path().join("b.tif"), file(&xml, &[row(&[9])])).unwrap();
    assert_eq!(open().unwrap().1, [9.0, 7.0]);

    let notes = || crate::open(folder.path(), &Hints::default()).unwrap().1.notes;
    assert!(notes().is_empty());
    std::fs::write(folder.path().join("c.tif"), file("", &[row(&[5])])).unwrap();
    assert_eq!(notes(), ["files outside the OME image of a.tif are passed over: 1, such as c.tif"]);
}

#[test]
fn a_shaped_description_names_the_dimensions() {
    let (header, values) = read_bytes(&numbered_pages(r#"{"shape": [2, 3, 1, 1], "axes": "CZYX"}"#, 6)).unwrap();
    assert_eq!((header.channels, values), (2, [0, 3, 1, 4, 2, 5].map(f64::from).to_vec()));
    assert_eq!(read_bytes(&numbered_pages(r#"{"shape": [2, 3, 1, 1]}"#, 6)).unwrap().0.frames, 2);
    assert_eq!(read_bytes(&numbered_pages(r#"{"shape": [1, 1]}"#, 6)).unwrap().0.size.z, 6);
}

#[test]
fn previews_are_passed_over_but_other_sizes_need_a_choice() {
    let thumbnail = TestPage(vec![(tag::SUBFILE_TYPE, 1)], vec![9; 4]);
    let pages = [thumbnail, row(&[1; 4]), row(&[9]), row(&[2; 4])];
    assert_eq!(read_bytes(&file("", &pages)).unwrap().1, [1, 1, 1, 1, 2, 2, 2, 2].map(f64::from));
    assert!(matches!(read_bytes(&file("", &[row(&[1; 4]), row(&[1; 3])])), Err(Error::Choice { .. })));
}

#[test]
fn samples_are_kept_as_stored() {
    assert_eq!(page_values(&[(tag::PHOTOMETRIC, 0)], &[0, 200]), [0.0, 200.0]);
    assert_eq!(page_values(&[(tag::PHOTOMETRIC, 3)], &[0, 200]), [0.0, 200.0]);
    assert_eq!(page_values(&[(tag::BITS, 12), (tag::WIDTH, 2)], &[0xAB, 0xC1, 0x23]), [2748.0, 291.0]);
    assert_eq!(page_values(&[(tag::BITS, 1), (tag::WIDTH, 3)], &[0b1010_0000]), [1.0, 0.0, 1.0]);
}

/// One row of 8-bit samples, with further fields.
fn one_page(samples: u64, data: &[u8], mut fields: Vec<Field>) -> Vec<u8> {
    let length = data.len() as u64;
    let shape = [(tag::WIDTH, length / samples), (tag::HEIGHT, 1), (tag::BITS, 8), (tag::SAMPLES, samples)];
    let numbers = shape.into_iter().chain([(tag::STRIP_OFFSETS, 200), (tag::STRIP_LENGTHS, length)]);
    fields.extend(numbers.map(|(tag, value)| Field::long(tag, value)));
    let mut bytes = [encode_signature(false), &encode_directory(fields, false, 8, |_| 0)].concat();
    bytes.resize(200, 0);
    [&bytes, data].concat()
}

#[test]
fn colours_that_are_not_grey_or_rgb_get_a_note() {
    let pixel = |kind, subsampling: &[u16]| {
        let fields = vec![Field::long(tag::PHOTOMETRIC, kind), Field::shorts(tag::CHROMA_SUBSAMPLING, subsampling)];
        one_page(3, &[1, 2, 253], fields)
    };
    for (kind, word) in [(5, "CMYK"), (6, "YCbCr"), (8, "wraps"), (9, "L*a*b*"), (32803, "mosaic"), (77, "neither")] {
        assert!(notes_on(&pixel(kind, &[1, 1]))[0].contains(word), "{kind}");
        assert_eq!(read_bytes(&pixel(kind, &[1, 1])).unwrap().1, [1.0, 2.0, 253.0]);
    }
    assert!(notes_on(&pixel(2, &[1, 1])).is_empty());
    for subsampling in [&[2, 1][..], &[]] {
        assert!(read_bytes(&pixel(6, subsampling)).unwrap_err().to_string().contains("subsampled YCbCr"));
    }
    let mixed = file("", &[row(&[1]), TestPage(vec![(tag::PHOTOMETRIC, 0)], vec![2])]);
    assert_eq!(notes_on(&mixed), ["on some pages, 0 is white in this file; the values are kept as stored"]);
}

#[test]
fn compression_predictors_and_tile_padding_are_undone() {
    assert_eq!(page_values(&[(tag::COMPRESSION, 32773), (tag::WIDTH, 4)], &[0xFE, 5, 0, 6]), [5.0, 5.0, 5.0, 6.0]);
    let words = [(tag::COMPRESSION, 8), (tag::WIDTH, 2), (tag::BITS, 16), (tag::PREDICTOR, 2)];
    assert_eq!(page_values(&words, &zlib(&[0, 1, 0xFF, 0xFF])), [256.0, 255.0]);
    let halves =
        [(tag::COMPRESSION, 8), (tag::WIDTH, 2), (tag::BITS, 16), (tag::PREDICTOR, 3), (tag::SAMPLE_FORMAT, 3)];
    assert_eq!(page_values(&halves, &zlib(&[0x3C, 4, 0xC0, 0])), [1.0, 2.0]);
    let tile = [(tag::WIDTH, 2), (tag::HEIGHT, 2), (tag::TILE_WIDTH, 3), (tag::TILE_HEIGHT, 3)];
    assert_eq!(page_values(&tile, &[1, 2, 0, 3, 4, 0, 0, 0, 0]), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn lzw_fax_and_jpeg_are_decoded() {
    let lzw = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(&[7, 7, 7, 9]).unwrap();
    assert_eq!(page_values(&[(tag::COMPRESSION, 5), (tag::WIDTH, 4)], &lzw), [7.0, 7.0, 7.0, 9.0]);

    let mut fax = fax::encoder::Encoder::new(fax::VecWriter::new());
    fax.encode_line([fax::Color::White, fax::Color::Black, fax::Color::Black].into_iter(), 3).unwrap();
    let fax = fax.finish().unwrap().finish();
    assert_eq!(page_values(&[(tag::COMPRESSION, 4), (tag::WIDTH, 3), (tag::BITS, 1)], &fax), [0.0, 1.0, 1.0]);

    let mut jpeg = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut jpeg, 100);
    encoder.encode(&[200; 2], 2, 1, image::ExtendedColorType::L8).unwrap();
    assert_eq!(page_values(&[(tag::COMPRESSION, 7), (tag::WIDTH, 2)], &jpeg), [200.0; 2]);
}

#[test]
fn an_empty_tile_is_zeros_even_between_its_neighbours() {
    let numbers = [(tag::WIDTH, 2), (tag::HEIGHT, 3), (tag::BITS, 8), (tag::TILE_WIDTH, 2), (tag::TILE_HEIGHT, 1)];
    let mut fields = Vec::from(numbers.map(|(tag, value)| Field::long(tag, value)));
    fields.extend([Field::shorts(tag::TILE_OFFSETS, &[200, 202, 202]), Field::shorts(tag::TILE_LENGTHS, &[2, 0, 2])]);
    let mut bytes = [encode_signature(false), &encode_directory(fields, false, 8, |_| 0)].concat();
    bytes.resize(200, 0);
    bytes.extend([1, 2, 3, 4, 9, 9]);
    assert_eq!(read_bytes(&bytes).unwrap().1, [1, 2, 0, 0, 3, 4].map(f64::from));
}

#[test]
fn every_cut_is_reported() {
    let bytes = numbered_pages("", 3);
    for length in 4..bytes.len() {
        assert!(matches!(read_bytes(&bytes[..length]), Err(Error::Truncated { .. })), "{length}");
    }
}

#[test]
fn an_ome_metadata_file_is_an_input_but_makes_no_set() {
    let folder = tempfile::tempdir().unwrap();
    let place = |name: &str| folder.path().join(name);
    for (name, value) in [("1", 7), ("2", 9)] {
        let xml = format!(r#"<OME><BinaryOnly MetadataFile="{name}.ome"/></OME>"#);
        std::fs::write(place(&format!("{name}.tif")), file(&xml, &[row(&[value])])).unwrap();
        std::fs::write(place(&format!("{name}.ome")), ome("", "<TiffData/>")).unwrap();
    }
    let inputs = |path: &std::path::Path| crate::open(path, &Hints::default()).unwrap().1.companions;
    assert_eq!(inputs(&place("1.tif")), [place("1.ome")]);
    assert!(["1.ome", "2.ome"].iter().all(|name| inputs(folder.path()).contains(&place(name))));
    assert_eq!(read(folder.path(), &Hints::default()).unwrap().1, [7.0, 9.0]);
}

#[test]
fn each_file_of_a_folder_has_its_own_no_data_value_and_notes() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, fill, photometric| {
        let fields = vec![Field::text(tag::GDAL_NO_DATA, fill), Field::long(tag::PHOTOMETRIC, photometric)];
        std::fs::write(folder.path().join(name), one_page(1, &[7, 9], fields)).unwrap();
    };
    write("1.tif", "9", 1);
    write("2.tif", "9.0", 1);
    let (header, values) = read(folder.path(), &Hints::default()).unwrap();
    assert_eq!((header.dtype, header.fill, values), (DataType::U8, Some(9.0), vec![7.0, 9.0, 7.0, 9.0]));

    write("2.tif", "7", 0);
    write("3.tif", "", 0);
    let (header, values) = read(folder.path(), &Hints::default()).unwrap();
    assert_eq!((header.dtype, header.fill), (DataType::F32, None));
    assert_eq!(format!("{values:?}"), "[7.0, NaN, NaN, 9.0, 7.0, 9.0]");
    let notes = crate::open(folder.path(), &Hints::default()).unwrap().1.notes;
    assert!(matches!(&notes[..], [white, fill] if white.starts_with("2.tif: 0 is white") && fill.contains("no-data")));
}

#[test]
fn a_later_page_with_another_no_data_value_gets_a_note() {
    // A little-endian number whose low byte is a digit reads as that text.
    let page = |digit: u8| TestPage(vec![(tag::GDAL_NO_DATA, digit.into())], vec![7, 9]);
    assert!(notes_on(&file("", &[page(b'9'), page(b'9'), row(&[7, 9])])).is_empty());
    assert!(notes_on(&file("", &[page(b'9'), page(b'7')]))[0].ends_with("a later page's is 7"));
}

#[test]
fn an_empty_strip_holds_the_no_data_value() {
    for (format, bits, text, expected) in
        [(2, 16, "-9999", "[-9999.0, 0.0]"), (3, 32, "nan", "[NaN, 0.0]"), (1, 8, "-1", "[0.0, 0.0]")]
    {
        let shape = [(tag::WIDTH, 1), (tag::HEIGHT, 2), (tag::ROWS_PER_STRIP, 1)];
        let numbers = shape.into_iter().chain([(tag::BITS, bits), (tag::SAMPLE_FORMAT, format)]);
        let mut fields: Vec<_> = numbers.map(|(tag, value)| Field::long(tag, value)).collect();
        fields.extend([
            Field::shorts(tag::STRIP_OFFSETS, &[0, 200]),
            Field::shorts(tag::STRIP_LENGTHS, &[0, bits as u16 / 8]),
            Field::text(tag::GDAL_NO_DATA, text),
        ]);
        let mut bytes = [encode_signature(false), &encode_directory(fields, false, 8, |_| 0)].concat();
        bytes.resize(204, 0);
        assert_eq!(format!("{:?}", read_bytes(&bytes).unwrap().1), expected);
    }
}

#[test]
fn a_note_names_each_type_that_imagej_misreads() {
    use DataType::*;
    for &dtype in DataType::ALL {
        let notes = crate::testing::notes_for(&Header::new(Size::new(2, 2, 2), dtype), "a.tif");
        assert_eq!(notes.contains("ImageJ"), ![U8, U16, I16, F32].contains(&dtype), "{dtype}");
    }
}
