//! Names and units from a file cannot break the headers, XML, JSON, code or terminal that they are written into.

use std::fs;

use texelscope::{Axis, Backend, Coordinate, DataType, Dataset, Header, Language, Size, Texture, Volume};

use crate::folder::*;

const HOSTILE: &[&str] = &[
    "a\n\nsizes: 1 1 1\nDimSize = 1 1 1\nslices=9\nerror: forged\r",
    "\"'/><Piece a=\"&amp;]]><!--",
    "a:=b\\\" \"c\\",
    "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\u{7f}\u{8}\u{85}",
    "\u{202e}gnp.exe\u{2028}\u{2066}\u{fffe}\u{ffff}\u{feff}\u{1f600}",
    "*/ ??/\n#error\n\"\"\" @title@ %n {0} $(false) \\",
    "nul\0nul",
    "../..",
    " ",
];

/// Every piece of text that a header can hold is `text`.
fn volume(text: &str) -> Volume {
    let (mut header, text) = (Header::new(Size::new(4, 3, 2), DataType::U16), Some(text.to_owned()));
    (header.value_name, header.value_unit) = (text.clone(), text.clone());
    (header.time.name, header.time.unit, header.time.spacing) = (text.clone(), text.clone(), Some(2.0));
    for axis in Axis::ALL {
        let info = &mut header.geometry.axes[axis];
        (info.name, info.unit, info.spacing) = (text.clone(), text.clone(), Some(0.5));
    }
    Volume::from_bytes(header, &(0..48).collect::<Vec<u8>>()).unwrap()
}

#[track_caller]
fn assert_inert(shown: &str) {
    let is_active =
        |letter: char| letter != '\n' && (letter.is_control() || "\u{202e}\u{2028}\u{2066}".contains(letter));
    assert!(!shown.contains(is_active) && !shown.contains("\nerror: forged"), "{shown:?}");
}

#[test]
fn no_name_or_unit_changes_what_a_written_file_means() {
    for (text, name) in HOSTILE.iter().flat_map(|text| output_names().map(move |name| (text, name))) {
        if !can_be_read(&name) {
            continue;
        }
        let folder = Folder::new();
        let [hostile, plain] = [text, "plain"].map(|text| {
            let read = Dataset::open(folder.save(volume(text), &name), &Default::default());
            let read =
                read.and_then(|dataset| dataset.read_frame(0)).unwrap_or_else(|error| panic!("{text:?}: {error}"));
            (read.header().size, read.header().geometry.spacing(), read.bytes().to_vec())
        });
        assert_eq!(hostile, plain, "{text:?} in {name}");
    }
}

#[test]
fn a_description_that_is_carried_over_stays_on_its_own_line() {
    let folder = Folder::new();
    for text in HOSTILE {
        let path = folder.save(volume("plain"), "a.nii");
        let mut bytes = fs::read(&path).unwrap();
        bytes[148..][..text.len()].copy_from_slice(text.as_bytes());
        fs::write(&path, bytes).unwrap();
        for name in ["b.nrrd", "b.mha", "b.npy"] {
            let output = folder.command(&format!("resample a.nii -o {name} --force")).output().unwrap();
            assert_inert(&String::from_utf8(output.stderr).unwrap());
            let read = Dataset::open(path.with_file_name(name), &Default::default()).unwrap().read_frame(0).unwrap();
            assert_eq!(read.bytes(), volume("plain").bytes(), "{text:?} in {name}");
        }
    }
}

#[test]
fn written_headers_keep_their_lines_and_their_xml() {
    let folder = Folder::new();
    let written =
        |text, name| String::from_utf8_lossy(&fs::read(folder.save(volume(text), name)).unwrap()).into_owned();
    let keys = |text: String| text.lines().map(|line| line.split(": ").next().unwrap().to_owned()).collect::<Vec<_>>();
    let elements = |text: String| {
        let xml = &text[text.find("<?xml").unwrap()..text.find("</OME>").or(text.find("<AppendedData")).unwrap()];
        assert!(!xml.contains(|letter: char| letter != '\n' && letter.is_control() || letter == '\u{ffff}'), "{xml}");
        let mut reader = quick_xml::Reader::from_str(xml);
        let events = std::iter::repeat_with(|| reader.read_event().unwrap());
        let shapes = events.map_while(|event| match event {
            quick_xml::events::Event::Eof => None,
            quick_xml::events::Event::Start(tag) | quick_xml::events::Event::Empty(tag) => {
                Some(tag.attributes().map(Result::unwrap).count())
            }
            _ => Some(0),
        });
        shapes.collect::<Vec<_>>()
    };
    for text in HOSTILE.iter().filter(|text| !text.trim().is_empty()) {
        let header = written(text, "a.nhdr");
        assert!(!header.contains(":="), "{header}");
        assert_eq!(keys(header), keys(written("plain", "a.nhdr")));
        for name in ["a.vti", "a.ome.tif"] {
            assert_eq!(elements(written(text, name)), elements(written("plain", name)), "{text:?} in {name}");
        }
    }
}

#[test]
fn the_terminal_gets_no_commands_and_json_gets_the_text_unchanged() {
    let folder = Folder::new();
    for text in HOSTILE.iter().filter(|text| !text.trim().is_empty()) {
        // NetCDF keeps any unit as it is.
        folder.save(volume(text), "a.nc");
        let json = folder.stdout("info a.nc --json");
        assert_inert(&json);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["value_unit"], *text);
        for line in
            ["info a.nc", "sample a.nc --at 1,1,1 --explain", "resample a.nc -o b.vti --force", "info a.nc --var b"]
        {
            let output = folder.command(line).output().unwrap();
            assert_inert(&String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
        }
        let absent = folder.command("info").arg(text.replace('\0', "") + ".npy").output().unwrap();
        assert_inert(&String::from_utf8(absent.stderr).unwrap());
    }
}

#[test]
fn generated_code_differs_only_inside_one_comment() {
    for &language in Language::ALL {
        let program = |text| {
            let texture = Texture::new(&Backend::cpu(), &volume(text), &Default::default()).unwrap();
            texture.program(Coordinate::new(1.0, 1.0, 1.0), language, text)
        };
        let plain = program("plain");
        for hostile in HOSTILE.iter().map(|text| program(text)) {
            assert_inert(&hostile);
            assert_eq!(hostile.lines().count(), plain.lines().count());
            let changed: Vec<_> = hostile.lines().zip(plain.lines()).filter(|(own, usual)| own != usual).collect();
            let comment = if language == Language::Cupy { "# " } else { "//" };
            assert!(
                matches!(changed[..], [(line, _)] if line.starts_with(comment) && line.ends_with('.')),
                "{changed:?}"
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_add_to_the_header_that_refers_to_it() {
    let folder = Folder::new();
    for name in ["a\nbyte skip: 1.nhdr", "a%d 1 2 1.mhd", "a\r.raw"] {
        assert!(export(&volume("").into(), &folder.path(name)).unwrap_err().to_string().contains("cannot refer"));
    }
    for name in ["LIST 2.nhdr", "local.mhd", " #a:=b.nhdr", "a = b: c.mhd", "\"a\".raw"] {
        let read = Dataset::open(folder.save(volume(""), name), &Default::default()).and_then(|all| all.read_frame(0));
        assert_eq!(read.unwrap_or_else(|error| panic!("{name}: {error}")).bytes(), volume("").bytes());
    }
}
