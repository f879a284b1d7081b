//! Single pictures, each a volume of depth 1 whose first row is the top one.

mod decoded;
mod exr;
mod pnm;
#[cfg(test)]
pub(super) mod tests;

use super::reader::Reader;

pub(super) const PNM_READER: Reader = Reader { name: "pnm", recognises: pnm::recognises, open: pnm::open };

pub(super) const BMP_READER: Reader = Reader {
    name: "bmp",
    // Two letters say little, so the length of the second header must be a known one too.
    recognises: |input| {
        input.head.starts_with(b"BM")
            && matches!(input.head.get(14..18), Some([12 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0]))
    },
    open: |input, _| decoded::open_bmp(input),
};

pub(super) const JPEG_READER: Reader = Reader {
    name: "jpeg",
    recognises: |input| matches!(input.head[..], [0xFF, 0xD8, 0xFF, 0xC0..=0xFE, ..]),
    open: |input, _| decoded::open_jpeg(input),
};

pub(super) const HDR_READER: Reader = Reader {
    name: "hdr",
    recognises: |input| input.head.starts_with(b"#?RADIANCE") || input.head.starts_with(b"#?RGBE"),
    open: |input, _| decoded::open_hdr(input),
};

pub(super) const EXR_READER: Reader =
    Reader { name: "exr", recognises: |input| input.head.starts_with(b"v/1\x01"), open: exr::open };
