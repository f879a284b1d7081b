//! Fat binaries, in which nvcc keeps machine code and PTX. NVIDIA does not document them, so a load of one that has
//! been rebuilt here must be allowed to fail.

use std::io::Read;

use texelscope_core::error::{Error, Result};

use crate::ptx::MOST_BYTES;

pub const WRAPPER_MAGIC: u32 = 0x4662_43b1;
pub const MAGIC: u32 = 0xba55_ed50;
const HEADER: usize = 16;
const ENTRY_HEADER: usize = 64;
const PTX: u64 = 1;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
/// Code for `sm_90a` and its like runs on that one architecture.
const SPECIFIC: u64 = 0x10_0000;

/// A little-endian number, in which bytes that are lacking count as 0.
pub(crate) fn number(bytes: &[u8], at: usize, length: usize) -> u64 {
    bytes.iter().skip(at).take(length).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn damaged(what: &str) -> Error {
    Error::inconsistent(format!("its fat binary {what}"), "Build it again")
}

/// PTX from a fat binary.
pub struct Entry {
    /// It holds the options for the assembler too.
    header: Vec<u8>,
    pub text: Vec<u8>,
}

/// The PTX that a card of this architecture would compile, such as 90. `read` gives the bytes at an offset, or fewer.
pub fn ptx_of(mut read: impl FnMut(u64, usize) -> Vec<u8>, architecture: u32) -> Result<Option<Entry>> {
    let header = read(0, HEADER);
    if number(&header, 0, 4) != u64::from(MAGIC) {
        return Err(damaged("has no header"));
    }
    let (mut at, mut best) = (number(&header, 6, 2), None::<(u64, Vec<u8>)>);
    let end = at.saturating_add(number(&header, 8, 8));
    while at < end {
        let entry = read(at, ENTRY_HEADER);
        let (length, target) = (number(&entry, 4, 4), number(&entry, 28, 4));
        let next = at.saturating_add(length).saturating_add(number(&entry, 8, 8));
        if entry.len() < ENTRY_HEADER || !(ENTRY_HEADER as u64..1 << 20).contains(&length) || next > end {
            return Err(damaged("has an entry of an impossible size"));
        }
        let least = if number(&entry, 40, 8) & SPECIFIC == 0 { 0 } else { architecture.into() };
        let is_better = best.as_ref().is_none_or(|(_, best)| number(best, 28, 4) < target);
        if number(&entry, 0, 2) == PTX && (least..=architecture.into()).contains(&target) && is_better {
            best = Some((at, entry));
        }
        at = next;
    }
    let Some((at, entry)) = best else { return Ok(None) };
    let (flags, length) = (number(&entry, 40, 8), number(&entry, 4, 4));
    let [stored, unpacked] = match flags & (LZ4 | ZSTD) {
        0 => [number(&entry, 8, 8); 2],
        _ => [number(&entry, 16, 4), number(&entry, 56, 8)],
    };
    if stored.max(unpacked) > MOST_BYTES as u64 {
        return Err(crate::ptx::too_large());
    }
    let (header, stored) = (read(at, length as usize), read(at + length, stored as usize));
    let mut text = Vec::new();
    if flags & ZSTD != 0 {
        let decoder =
            ruzstd::decoding::StreamingDecoder::new(&stored[..]).map_err(|_| damaged("cannot be unpacked"))?;
        decoder.take(unpacked).read_to_end(&mut text).map_err(|_| damaged("cannot be unpacked"))?;
    } else if flags & LZ4 != 0 {
        let most = (unpacked as usize).min(255 * stored.len());
        text = lz4_flex::block::decompress(&stored, most).map_err(|_| damaged("cannot be unpacked"))?;
    } else {
        text = stored;
    }
    if text.len() as u64 != unpacked || header.len() as u64 != length {
        return Err(damaged("is cut short"));
    }
    text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
    Ok(Some(Entry { header, text }))
}

fn around(entry: &[u8]) -> Vec<u8> {
    [&MAGIC.to_le_bytes()[..], &[1, 0, HEADER as u8, 0], &(entry.len() as u64).to_le_bytes(), entry].concat()
}

impl Entry {
    /// The same header with one more option for the assembler. Byte 20 says where their offset and length stand.
    pub fn limiting_registers(&self, most: u64) -> Self {
        let (mut header, at) = (self.header.clone(), number(&self.header, 20, 4) as usize);
        let old = header.iter().skip(number(&header, at, 4) as usize).take(number(&header, at + 4, 4) as usize);
        let old = String::from_utf8_lossy(&old.copied().collect::<Vec<_>>()).into_owned();
        if at >= ENTRY_HEADER && at + 8 <= header.len() && !old.contains("maxrregcount") {
            let (start, options) = (header.len(), format!("{old} -maxrregcount={most} "));
            header[at..at + 8].copy_from_slice(&(start as u64 | (options.len() as u64) << 32).to_le_bytes());
            header.extend(options.as_bytes());
            let length = (header.len() + 1).next_multiple_of(8);
            header.resize(length, 0);
            header[4..8].copy_from_slice(&(length as u32).to_le_bytes());
        }
        Self { header, text: Vec::new() }
    }

    /// A fat binary that has only this entry, with other text.
    pub fn rebuilt(&self, text: &[u8]) -> Vec<u8> {
        let (mut entry, padded) = (self.header.clone(), (text.len() + 1).next_multiple_of(8));
        let flags = number(&entry, 40, 8) & !(LZ4 | ZSTD);
        entry[8..16].copy_from_slice(&(padded as u64).to_le_bytes());
        entry[16..20].fill(0);
        entry[40..48].copy_from_slice(&flags.to_le_bytes());
        entry[56..64].fill(0);
        entry.extend(text);
        entry.resize(self.header.len() + padded, 0);
        around(&entry)
    }
}

/// The first entry of a linked program, labelled for a card that no longer exists. Finding no machine code that fits,
/// the driver links the program's parts afresh.
pub fn disowned(mut read: impl FnMut(u64, usize) -> Vec<u8>) -> Option<Vec<u8>> {
    let header = read(HEADER as u64, ENTRY_HEADER);
    let length = number(&header, 4, 4).checked_add(number(&header, 8, 8)).filter(|&it| it <= MOST_BYTES as u64)?;
    let mut entry = read(HEADER as u64, length as usize);
    entry.get_mut(28..32)?.copy_from_slice(&30u32.to_le_bytes());
    Some(around(&entry))
}

/// For a fat binary that is all in memory.
pub fn reader(bytes: &[u8]) -> impl Fn(u64, usize) -> Vec<u8> {
    move |at, length| bytes.get(at as usize..).map_or(Vec::new(), |rest| rest[..length.min(rest.len())].to_vec())
}
