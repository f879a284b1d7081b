use std::fs;

use super::*;
use crate::parse_texel_type;
use crate::testing::{self, round_trip};
use crate::volume::{Header, Size};

fn hints(layout: &str) -> Hints {
    Hints { raw: Some(layout.parse().unwrap()), ..Hints::default() }
}

/// The values and the notes, or the error's message.
fn read(name: &str, content: &[u8], hints: &Hints) -> Result<(Vec<f64>, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    let read = crate::open(&path, hints)
        .and_then(|(_, opened)| Ok((testing::values(&*opened.source)?, opened.notes.join("\n"))));
    read.map_err(|error| error.to_string())
}

#[test]
fn layouts_parse_in_many_spellings() {
    for text in ["5,4,2:f32x4", " 5 x 4 X 2 : Float32 x 4 ", "5 4 2:float4", "5×4×2:single×4"] {
        assert_eq!(text.parse::<RawLayout>().unwrap().to_string(), "5,4,2:f32x4");
    }
    assert_eq!("5,4:unsigned short".parse::<RawLayout>().unwrap().to_string(), "5,4,1:u16");
    assert_eq!(parse_texel_type("int8_t").unwrap(), (DataType::I8, 1));
    for text in ["5,4,2", "5,,2:u8", "0,4,2:u8", "1,2,3,4:u8", "5,4,2:f4", "5,4,2:u8x0", "5,4,2:u82", "-5,4,2:u8"] {
        assert!(text.parse::<RawLayout>().is_err(), "{text}");
    }
}

#[test]
fn names_give_layouts() {
    let named = |name| layout_from_name(Path::new(name)).map(|(layout, endian)| format!("{layout} {endian}"));
    assert_eq!(named("fuel_64x64x64_uint8.raw").unwrap(), "64,64,64:u8 little");
    assert_eq!(named("img_Float32_rampXYZ_6x5x4_msb.raw").unwrap(), "6,5,4:f32 big");
    assert_eq!(named("box256x256x99-1x1x2.u16be.gz").unwrap(), "256,256,99:u16 big");
    assert_eq!(named("a_4x3x2_unsigned_short.raw").unwrap(), "4,3,2:u16 little");
    assert_eq!(named("Bucky_uint8.raw"), None);

    let (values, notes) = read("a_2x1x1_int16_msb.raw", &[1, 0, 255, 255], &Hints::default()).unwrap();
    assert!(values == [256.0, -1.0] && notes.contains("name"));
    assert_eq!(read("a_2x1x1.raw", &[1, 2], &Hints::default()).unwrap().0, [1.0, 2.0]);
    assert!(read("a_2x1x1_int16.raw", &[0; 5], &Hints::default()).unwrap_err().contains("takes 4 bytes"));
}

#[test]
fn the_likeliest_layouts_come_first() {
    let first = |length| layouts_that_fit(length)[0].to_string();
    assert_eq!([first(32768), first(4_000_000)], ["32,32,32:u8", "100,100,100:f32"]);
    assert!(layouts_that_fit(512 * 512 * 113 * 2).iter().any(|layout| layout.to_string() == "512,512,113:u16"));
    for length in [0, 1, 480, 1 << 33, u64::MAX] {
        let layouts = layouts_that_fit(length);
        assert!(layouts.len() <= 12 && layouts.iter().all(|layout| layout.bytes() == length));
    }
}

#[test]
fn a_wrong_length_is_never_silent() {
    assert!(read("a", &[0; 8], &hints("2,2,2:f32")).unwrap_err().contains("2,2,2:u8"));
    assert!(read("a", &[0; 11], &hints("2,2,2:u8")).unwrap_err().contains("`OpenOptions::skip` = 3"));
    let skipping = Hints { skip: Some(1), endian: Some(Endian::Big), ..hints("1,1,1:u16") };
    let (values, notes) = read("a", &[9, 1, 2, 9, 9], &skipping).unwrap();
    assert!(values == [258.0] && notes.contains("2 bytes after"));
    assert!(read("a", &[0; 8], &Hints { skip: Some(u64::MAX), ..skipping }).is_err());
    assert!(read("a", &[0; 512], &Hints::default()).unwrap_err().contains("8,8,8:u8"));
}

#[test]
fn text_is_read_as_numbers() {
    let text = "\u{feff}# µ\r\n1, 2.5;\r\n// more\r\n[-3D1\t4]".as_bytes();
    assert_eq!(read("a", text, &hints("2,2,1:f32")).unwrap().0, [1.0, 2.5, -30.0, 4.0]);
    assert!(read("a", text, &hints("3,1,1:f32")).unwrap_err().contains("the text has 4"));
    assert!(read("a", text, &hints("2,2,1:i16")).unwrap_err().contains("\"2.5\""));
    // Both of these have the length of binary values too.
    assert_eq!(read("a", b"1 2 3 4\n", &hints("2,2,1:u16")).unwrap().0, [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(read("a", b"012", &hints("3,1,1:u8")).unwrap().0, [48.0, 49.0, 50.0]);
    assert!(read("a", b"heading\n1 2 3 4\n", &hints("2,2,1:f32")).unwrap_err().contains("heading"));
}

#[test]
fn gzip_is_removed() {
    assert_eq!(read("a", &testing::gzip(&[1, 2, 3]), &hints("3,1,1:u8")).unwrap().0, [1.0, 2.0, 3.0]);
}

#[test]
fn values_may_begin_like_gzip_by_chance() {
    // The second passes for gzip as far as its first block.
    for content in
        [vec![0x1F, 0x8B, 8, 7], [&[0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 0, 0][..], &[7; 9000]].concat()]
    {
        let expected: Vec<f64> = content.iter().copied().map(f64::from).collect();
        assert_eq!(read("a", &content, &hints(&format!("{},1,1:u8", content.len()))).unwrap().0, expected);
    }
}

#[test]
fn the_description_brings_back_the_layout_and_the_geometry() {
    for &dtype in DataType::ALL {
        let mut header = Header { channels: 2, frames: 3, ..Header::new(Size::new(5, 4, 3), dtype) };
        header.geometry.axes.y.spacing = Some(0.25);
        for name in ["a é.raw", "LIST a.raw.gz"] {
            assert_eq!(round_trip(header.clone(), name), header);
        }
    }
}
