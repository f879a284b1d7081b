//! Names what no reader opens but people do try, and says how to get at its data.

use super::Input;
use super::common::archive::{self, Archive};
use super::common::paths::{check_links, visible_entries};
use crate::{Error, Result};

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

#[cfg(test)]
mod tests {
    use crate::formats::testing::{gzip, read_bytes, zip};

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
        assert!(refusal(b"\0GRIB is only a word here").contains("--raw"));
    }

    #[test]
    fn another_zip_archive_is_named() {
        let archive = zip(false, &[("scan/1.txt", b"1")]);
        assert!(refusal(&archive).contains("Unzip it"));
        assert!(refusal(&archive[..archive.len() - 30]).contains("cut short"));
    }
}
