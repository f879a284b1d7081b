//! Compression that several formats use.

use std::io::{self, Write};

/// Level 3 is close to the default in size on volumes, and several times as fast.
pub const LEVEL: u32 = 3;

pub fn zlib(block: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(LEVEL));
    encoder.write_all(block)?;
    encoder.finish()
}
