//! Names what no reader opens but people do try, and says how to get at its data.

use super::Input;
use super::common::archive::{self, Archive};
use super::common::paths::{check_links, visible_entries};
use crate::encoding::is_garbled;
use crate::error::{Error, Result};
use crate::volume::{Axis, Header};

pub(super) fn refuse(input: &Input) -> Result<()> {
    if input.is_folder() {
        let entries = visible_entries(&input.path)?;
        return check_links(&entries, &entries);
    }
    if archive::is_zip(input) {
        Archive::open(input)?;
        let feature = "a zip archive with no Zarr store or NumPy array in it";
        return Err(Error::unsupported(feature, "Unzip it, and open what it holds"));
    }
    // The edition is the eighth byte in both. A bulletin's header or a record mark may come before the message.
    match input.head.windows(8).find(|start| matches!(start, [b'G', b'R', b'I', b'B', _, _, _, 1 | 2])) {
        Some(start) => Err(Error::unsupported(
            format!("GRIB {}", start[7]),
            "Convert it to NetCDF first, as with `cdo -f nc4 copy in.grib out.nc`",
        )),
        None => Ok(()),
    }
}

/// Headers and lists of numbers are read by position, which text in UTF-16 defeats.
pub(super) fn wide_text(input: &Input) -> Option<Error> {
    let (encoding, _) = encoding_rs::Encoding::for_bom(&input.head)?;
    let is_text = input.head_text().chars().take(32).all(|letter| letter.is_ascii_graphic() || letter.is_whitespace());
    (encoding != encoding_rs::UTF_8 && is_text)
        .then(|| Error::unsupported("a volume's text in UTF-16", "Save it as UTF-8"))
}

/// A note on the names and units that could not be decoded.
pub(super) fn garbled_text(header: &Header) -> Option<String> {
    let axes = Axis::ALL.iter().map(|&axis| &header.geometry.axes[axis]).chain([&header.time]);
    let texts = axes.flat_map(|axis| [&axis.name, &axis.unit]).chain([&header.value_name, &header.value_unit]);
    let garbled = texts.flatten().find(|text| is_garbled(text))?;
    let taken = if garbled == "\u{fffd}m" { " and is taken as \u{b5}m" } else { "" };
    Some(format!("\"{garbled}\" has a letter that is not UTF-8{taken}; save the header as UTF-8"))
}

#[cfg(test)]
mod tests {
    use crate::testing::{gzip, notes_on, read_bytes, zip};

    fn refusal(content: &[u8]) -> String {
        read_bytes(content).unwrap_err().to_string()
    }

    #[test]
    fn grib_is_named_with_a_way_to_convert_it() {
        for edition in [1, 2] {
            let message = [b"GRIB\0\0\x70", &[edition][..], &[0; 100], b"7777"].concat();
            let bulletin = [b"\x01\r\r\n123\r\r\nHTXA50 ECMF 291200\r\r\n", &message[..]].concat();
            for said in [&message, &bulletin, &gzip(&message)].map(|content| refusal(content)) {
                assert!(said.starts_with(&format!("GRIB {edition} is")) && said.contains("cdo -f nc4"), "{said}");
            }
        }
        assert!(refusal(b"\0GRIB is only a word here").contains("OpenOptions::raw"));
    }

    #[test]
    fn text_in_another_encoding_is_named() {
        let header =
            "NRRD0004\ntype: uchar\ndimension: 1\nsizes: 1\nspacings: 2\nunits: \"\u{b5}m\"\nencoding: text\n\n7";
        let wide: Vec<u8> = format!("\u{feff}{header}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(refusal(&wide).contains("UTF-16"));
        let latin: Vec<u8> = header.chars().map(|letter| letter as u8).collect();
        assert!(notes_on(&latin)[0].contains("not UTF-8") && notes_on(header.as_bytes()).is_empty());
        let geometry = read_bytes(&latin).unwrap().0.geometry;
        let metric = crate::common::losses::in_length_unit(&geometry, "mm").unwrap();
        assert_eq!(metric.axes.x.spacing, Some(0.002));
    }

    #[test]
    fn another_zip_archive_is_named() {
        let archive = zip(false, &[("scan/1.txt", b"1")]);
        assert!(refusal(&archive).contains("Unzip it"));
        assert!(refusal(&archive[..archive.len() - 30]).contains("cut short"));
    }
}
