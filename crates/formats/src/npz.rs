//! NumPy's `.npz` files: zip archives of `.npy` arrays.

use super::common::archive::{self, Archive, Member};
use super::common::data_files::Data;
use super::npy::{self, Preamble, Table};
use super::{Hints, Input, Opened, Reader, choose_variable};
use crate::error::{Error, Result};

pub(super) const READER: Reader = Reader { name: "numpy", recognises, open };

/// The first member tells, even when the list of members at the end has been cut off.
fn recognises(input: &Input) -> bool {
    let first_name = || {
        let length = u16::from_le_bytes(*input.head.get(26..)?.first_chunk()?);
        input.head.get(30..30 + usize::from(length))
    };
    let lists_an_array = || Archive::open(input).is_ok_and(|all| all.names("").any(|name| is_array(name.as_bytes())));
    archive::is_zip(input) && (first_name().is_some_and(is_array) || lists_an_array())
}

fn is_array(name: &[u8]) -> bool {
    name.to_ascii_lowercase().ends_with(b".npy")
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let (mut arrays, mut refused) = (Vec::new(), Vec::new());
    for member in members(input)? {
        match Preamble::read(&mut member.stream()) {
            Ok(preamble) => arrays.push((member, preamble)),
            Err(error @ Error::Unsupported { .. }) => refused.push((member.name, error)),
            Err(error) => return Err(error),
        }
    }
    let wanted = hints.variable.as_deref().map(|name| name.strip_suffix(".npy").unwrap_or(name));
    let is_needed = |name: &str| wanted.map_or(arrays.is_empty(), |wanted| wanted == name);
    if let Some(index) = refused.iter().position(|(name, _)| is_needed(name)) {
        return Err(refused.swap_remove(index).1);
    }
    let all_names = arrays.iter().map(|(member, _)| &member.name).chain(refused.iter().map(|(name, _)| name));
    let mut others: Vec<String> = all_names.cloned().collect();
    // Lone numbers and lists, such as a spacing or an axis, do not compete with a volume.
    if arrays.iter().any(|(_, preamble)| preamble.shape.len() > 1) {
        arrays.retain(|(member, preamble)| preamble.shape.len() > 1 || wanted == Some(&member.name));
    }
    let variables: Vec<String> = arrays.iter().map(|(member, _)| member.name.clone()).collect();
    let (member, preamble) = arrays.swap_remove(choose_variable(&variables, wanted)?);
    let name = member.name.clone();
    let mut opened = preamble.open(Data::new(member.unchecked()), hints)?;
    others.retain(|name| !variables.contains(name));
    if !others.is_empty() {
        opened.notes.push(format!("arrays that are not volumes are passed over: {}", others.join(", ")));
    }
    Ok(Opened { variables, variable: Some(name), ..opened })
}

/// The arrays of an archive that have these names, or the one array of a `.npy` file, which has none.
pub fn read_tables(path: &std::path::Path, names: &[&str]) -> Result<Vec<(Option<String>, Table)>> {
    let input = Input::open(path)?;
    if !archive::is_zip(&input) {
        return Ok(vec![(None, npy::table(&input)?)]);
    }
    let read = |member: Member| {
        let (name, preamble) = (member.name.clone(), Preamble::read(&mut member.stream())?);
        Ok((Some(name), preamble.table(Data::new(member.unchecked()))?))
    };
    members(&input)?.into_iter().filter(|member| names.contains(&member.name.as_str())).map(read).collect()
}

/// In the order in which they were saved, and named without their ending.
fn members(input: &Input) -> Result<Vec<Member>> {
    let (archive, mut members) = (Archive::open(input)?, Vec::new());
    for name in archive.names("").filter(|name| is_array(name.as_bytes())) {
        members.extend(archive.member(name)?);
    }
    members.iter_mut().for_each(|member| member.name.truncate(member.name.len() - ".npy".len()));
    members.sort_by_key(Member::start);
    Ok(members)
}

#[cfg(test)]
pub(super) mod tests {
    use std::io::{self, Write};

    use zip::CompressionMethod;

    use super::*;
    use crate::npy::tests::file;
    use crate::testing::{read, read_bytes};

    fn archive(method: CompressionMethod, members: &[(&str, &str, &str, &[u8])]) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, descr, shape, values) in members {
            writer.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
            writer.write_all(&file(1, descr, "False", shape, values)).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    pub fn samples() -> [Vec<u8>; 2] {
        let methods = [CompressionMethod::Stored, CompressionMethod::Deflated];
        methods.map(|method| archive(method, &[("a.npy", "'|u1'", "(2, 1, 2)", &[5, 6, 7, 8])]))
    }

    pub fn terabytes() -> Vec<u8> {
        archive(CompressionMethod::Deflated, &[("a.npy", "'<f4'", "(9999, 9999, 9999)", &[0; 4])])
    }

    #[test]
    fn the_only_volume_is_opened_among_other_things() {
        for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
            let members: [(_, _, _, &[u8]); 4] = [
                ("readme.txt", "", "", &[]),
                ("title.npy", "'<U1'", "()", &[65, 0, 0, 0]),
                ("spacing.npy", "'|u1'", "(3,)", &[1, 1, 2]),
                ("ct.npy", "'|u1'", "(2, 1, 2)", &[5, 6, 7, 8]),
            ];
            assert_eq!(read_bytes(&archive(method, &members)).unwrap().1, [5.0, 6.0, 7.0, 8.0]);
        }
    }

    #[test]
    fn several_volumes_need_a_name() {
        let members: [(_, _, _, &[u8]); 2] = [("a.npy", "'|u1'", "(1, 1)", &[1]), ("é.npy", "'|u1'", "(1, 1)", &[2])];
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&archive(CompressionMethod::Deflated, &members)).unwrap();
        let open =
            |name: Option<&str>| read(file.path(), &Hints { variable: name.map(Into::into), ..Hints::default() });
        assert!(matches!(open(None), Err(Error::Choice { choices, .. }) if choices == ["a", "é"]));
        assert_eq!(open(Some("é")).unwrap().1, [2.0]);
    }

    #[test]
    fn damage_is_reported() {
        let short = archive(CompressionMethod::Stored, &[("a.npy", "'|u1'", "(2, 2)", &[1, 2, 3])]);
        assert!(matches!(read_bytes(&short), Err(Error::Truncated { .. })));
        assert!(read_bytes(&short[..short.len() - 30]).unwrap_err().to_string().contains("cut short"));

        let mut wrong = archive(CompressionMethod::Deflated, &[("a.npy", "'|u1'", "(1, 1)", &[1])]);
        let listing = wrong.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        wrong[14] ^= 1;
        wrong[listing + 16] ^= 1;
        assert!(read_bytes(&wrong).unwrap_err().to_string().contains("checksum"));
    }
}
