//! The parsers, each for any bytes at all. The fuzzer and the tests that damage files both come in here.

use crate::file::{self, Record};
use crate::{Recording, image, ptx};

/// Checksums would stop nearly every change to a file. So this also takes what its records unpack to, with this
/// between them.
pub const NEXT_RECORD: &[u8] = b"\0next record\0";

/// The records of a sound capture in that form.
pub fn unpacked(capture: &[u8]) -> Vec<u8> {
    let (mut rest, mut records) = (&capture[file::HEADER as usize..], Vec::new());
    while let Some(head) = rest.split_off(..16) {
        let [packed, length] = [0, 4].map(|at| image::number(head, at, 4) as usize);
        records.extend(rest.split_off(..packed).and_then(|block| lz4_flex::block::decompress(block, length).ok()));
    }
    records.join(NEXT_RECORD)
}

pub fn recording(mut data: &[u8]) -> Option<Recording> {
    if data.starts_with(file::MAGIC) {
        return Recording::from_bytes(data).ok();
    }
    let mut recording = Recording::default();
    while !data.is_empty() {
        let length = data.windows(NEXT_RECORD.len()).position(|it| it == NEXT_RECORD).unwrap_or(data.len());
        let (text, tail) = data[..length].split_at(data[..length].iter().position(|&byte| byte == b'\n')?);
        recording.add(serde_json::from_slice::<Record>(text).ok()?, tail[1..].to_vec())?;
        data = data.get(length + NEXT_RECORD.len()..).unwrap_or_default();
    }
    Some(recording)
}

/// A zero byte separates the units of a program.
pub fn ptx(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let units: Vec<&str> = text.split('\0').collect();
    let Ok(rewritten) = ptx::rewrite(&units, true) else { return };
    assert!(rewritten.kernels.iter().flat_map(|kernel| &kernel.sites).all(|&site| site < rewritten.sites.len()));
    for (unit, text) in units.iter().zip(&rewritten.texts).filter_map(|(unit, text)| Some((unit, text.as_ref()?))) {
        let mut letters = text.bytes();
        assert!(unit.bytes().all(|letter| letters.any(|it| it == letter)), "text may only be added");
    }
}

pub fn fat_binary(data: &[u8]) {
    image::disowned(image::reader(data));
    if let Ok(Some(entry)) = image::ptx_of(image::reader(data), 90) {
        let rebuilt = entry.limiting_registers(64).rebuilt(&entry.text);
        // Only a header that has grown past the limit is not read back.
        if let Ok(again) = image::ptx_of(image::reader(&rebuilt), 90) {
            assert!(again.is_some_and(|again| again.text == entry.text));
        }
    }
}
