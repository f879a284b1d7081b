//! Sound files around a fuzzed part, so that no change to the part is lost to a length that disagrees with it.

/// One frame of the size that the JPEG-LS stream states.
pub fn dicom_around(stream: &[u8]) -> Vec<u8> {
    let element = |group: u16, number: u16, length: usize, value: &[u8]| {
        [&group.to_le_bytes()[..], &number.to_le_bytes(), &(length as u32).to_le_bytes(), value].concat()
    };
    let word = |number, value: [u8; 2]| element(0x28, number, 2, &value);
    let frame = stream.windows(9).find(|frame| frame.starts_with(&[0xFF, 0xF7])).unwrap_or(&[1; 9]);
    [
        b"DICM\x02\0\x10\0UI\x16\x001.2.840.10008.1.2.4.80".to_vec(),
        word(0x10, [frame[6], frame[5]]),
        word(0x11, [frame[8], frame[7]]),
        word(0x100, [if frame[4] > 8 { 16 } else { 8 }, 0]),
        element(0x7FE0, 0x10, u32::MAX as usize, &[]),
        element(0xFFFE, 0xE000, 0, &[]),
        element(0xFFFE, 0xE000, stream.len(), stream),
        element(0xFFFE, 0xE0DD, 0, &[]),
    ]
    .concat()
}

/// Eight pages of one pixel. The first has the description.
pub fn tiff_around(description: &[u8]) -> Vec<u8> {
    const PAGES: u32 = 8;
    const PAGE_BYTES: u32 = 2 + 6 * 12 + 4;
    let start = |page| 8 + page * PAGE_BYTES;
    let mut file = b"II*\0\x08\0\0\0".to_vec();
    for page in 0..PAGES {
        let text = [270, 2, if page == 0 { description.len() as u32 } else { 0 }, start(PAGES)];
        let long = |tag, value| [tag, 4, 1, value];
        file.extend(6u16.to_le_bytes());
        for [tag, kind, count, value] in [long(256, 1), long(257, 1), long(258, 8), text, long(273, 1), long(279, 1)] {
            file.extend([kind << 16 | tag, count, value].map(u32::to_le_bytes).as_flattened());
        }
        file.extend(u32::to_le_bytes(if page + 1 < PAGES { start(page + 1) } else { 0 }));
    }
    [&file, description].concat()
}
