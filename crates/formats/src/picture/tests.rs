use std::io::Cursor;

use ::exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage, f16};
use image::{DynamicImage, GrayImage, ImageFormat, Rgb32FImage, RgbImage};

use crate::testing::{gzip, notes_on, read_bytes};
use crate::volume::{DataType, Size};

fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// One pixel.
fn exr(channels: Vec<(&str, FlatSamples)>) -> Vec<u8> {
    let channels = channels.into_iter().map(|(name, values)| AnyChannel::new(name, values)).collect();
    let mut bytes = Cursor::new(Vec::new());
    Image::from_channels((1, 1), AnyChannels::sort(channels)).write().non_parallel().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

fn halves(value: f32) -> FlatSamples {
    FlatSamples::F16(vec![f16::from_f32(value)])
}

/// A PPM, a BMP, a JPEG, an HDR and an EXR.
pub fn samples() -> [Vec<u8>; 5] {
    [
        b"P6\n# made here\n1 2\n255\n\x01\x02\x03\x04\x05\x06".to_vec(),
        encoded(RgbImage::from_raw(1, 2, vec![1, 2, 3, 4, 5, 6]).unwrap(), ImageFormat::Bmp),
        encoded(GrayImage::from_pixel(2, 1, [128].into()), ImageFormat::Jpeg),
        encoded(Rgb32FImage::from_raw(1, 1, vec![1024.0, 512.0, 8.0]).unwrap(), ImageFormat::Hdr),
        exr(vec![("A", halves(0.5)), ("B", halves(-3.0)), ("G", halves(2.0)), ("R", halves(65504.0))]),
    ]
}

#[test]
fn each_format_gives_its_values_from_the_top_row_down() {
    let expected: [(_, _, &[f64]); 5] = [
        ([1, 2, 3], DataType::U8, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ([1, 2, 3], DataType::U8, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ([2, 1, 1], DataType::U8, &[128.0; 2]),
        ([1, 1, 3], DataType::F32, &[1024.0, 512.0, 8.0]),
        ([1, 1, 4], DataType::F16, &[65504.0, 2.0, -3.0, 0.5]),
    ];
    for (file, ([x, y, channels], dtype, values)) in samples().into_iter().zip(expected) {
        for file in [gzip(&file), file] {
            let (header, found) = read_bytes(&file).unwrap();
            assert_eq!((header.size, header.channels, header.dtype), (Size::new(x, y, 1), channels, dtype));
            assert_eq!((&found[..], notes_on(&file)), (values, vec![]));
        }
    }
}

#[test]
fn a_pgm_is_not_stretched_to_its_type() {
    let binary = b"P5 2 1 1023\n\x03\xFF\0\x0A";
    for file in [&binary[..], b"P5\r\n2 1\r\n1023\r\n\x03\xFF\0\x0A", b"P2\r\n# a\r\n2 1\r\n1023\r\n1023\r\n 10\r\n"] {
        let (header, values) = read_bytes(file).unwrap();
        assert_eq!((header.dtype, values), (DataType::U16, vec![1023.0, 10.0]));
        assert_eq!(notes_on(file), ["white is 1023 in this file; the values are kept as stored"]);
    }
    assert_eq!(read_bytes(b"P5 2 1 255\r\n\r").unwrap().1, [10.0, 13.0]);
}

#[test]
fn a_grey_bmp_has_one_channel() {
    let file = encoded(GrayImage::from_raw(3, 1, vec![0, 7, 255]).unwrap(), ImageFormat::Bmp);
    assert_eq!(read_bytes(&file).unwrap().1, [0.0, 7.0, 255.0]);
}

#[test]
fn an_exr_of_any_channels_loses_no_digit() {
    let depth = || ("Z", FlatSamples::F32(vec![0.1]));
    let (header, values) = read_bytes(&exr(vec![depth()])).unwrap();
    assert_eq!((header.dtype, values), (DataType::F32, vec![f64::from(0.1f32)]));
    let mixed = exr(vec![depth(), ("id", FlatSamples::U32(vec![u32::MAX])), ("R", halves(1.5))]);
    assert_eq!(read_bytes(&mixed).unwrap().1, [1.5, f64::from(0.1f32), f64::from(u32::MAX)]);
    assert_eq!(notes_on(&mixed), ["the channels are R, Z, id"]);
}

#[test]
fn a_jpeg_that_would_be_misread_is_refused() {
    let [_, _, jpeg, ..] = samples();
    assert!(read_bytes(&jpeg[..jpeg.len() - 3]).unwrap_err().to_string().contains("cut short"));
    let lossless = include_bytes!("../../tests/fixtures/dicom/lossless.jpg");
    assert!(read_bytes(lossless).unwrap_err().to_string().contains("lossless"));
}
