//! JPEG's colours, which turn up in TIFF and DICOM.

pub fn ycbcr_to_rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|chroma| (luma + chroma + 0.5) as u8)
}
