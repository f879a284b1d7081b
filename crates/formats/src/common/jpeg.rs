//! JPEG's markers and colours, which turn up in TIFF and DICOM too.

pub const START_OF_SCAN: u8 = 0xDA;

/// The markers of a JPEG stream up to its first scan, each with everything that follows its length field.
pub fn segments(data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = data.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let padding = rest.iter().take_while(|&&byte| byte == 0xFF).count().checked_sub(1)?;
        let (&[_, marker, high, low], body) = rest[padding..].split_first_chunk()?;
        let length = usize::from(u16::from_be_bytes([high, low])).checked_sub(2)?;
        rest = if marker == START_OF_SCAN { &[] } else { body.get(length..)? };
        Some((marker, body))
    })
}

/// Columns, rows and samples, and the bits in a sample.
pub fn frame_header(body: &[u8]) -> Option<([usize; 3], usize)> {
    let [precision, rows_high, rows_low, high, low, samples] = body.first_chunk()?.map(usize::from);
    (precision > 0).then_some(([high << 8 | low, rows_high << 8 | rows_low, samples], precision))
}

pub fn ycbcr_to_rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|chroma| (luma + chroma + 0.5) as u8)
}
