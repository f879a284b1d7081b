//! PGM and PPM. `image` parses the header only, because it would stretch the values to the range of their type.

use std::io::Seek;

use image::ImageDecoder;
use image::codecs::pnm::{PnmDecoder, SampleEncoding};

use super::decoded::{explain, header_of};
use crate::array::Layout;
use crate::bytes::{Endian, Window};
use crate::common::data_files::Position;
use crate::error::Result;
use crate::input::Input;
use crate::reader::{Hints, Opened};

pub fn recognises(input: &Input) -> bool {
    matches!(input.head[..], [b'P', b'2' | b'3' | b'5' | b'6', gap, ..] if gap.is_ascii_whitespace())
}

pub fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let file = input.bytes()?;
    let length = file.length()?;
    let decoder = PnmDecoder::new(Window::over(&file, 0..length)).map_err(explain)?;
    let header = header_of(decoder.dimensions(), decoder.color_type())?;
    let (mut reader, stated) = decoder.into_inner();
    let (mut start, most) = (reader.stream_position()?, stated.maximal_sample());
    let notes =
        (![255, 65535].contains(&most)).then(|| format!("white is {most} in this file; the values are kept as stored"));
    let (data, endian) = match stated.subtype().sample_encoding() {
        SampleEncoding::Ascii => {
            (Position::of(input, start)?.parsed(header.dtype, header.total_bytes())?, Endian::Little)
        }
        SampleEncoding::Binary => {
            // One byte ends the header. Where Windows wrote two, the file is one byte too long.
            let ends_in_two = input.head.get(start as usize - 1..=start as usize) == Some(b"\r\n");
            start += u64::from(ends_in_two && length - start - 1 == header.total_bytes());
            (Position::of(input, start)?.plain()?, Endian::Big)
        }
    };
    let layout = Layout::interleaved(&header);
    data.open(header, layout, endian, notes.into_iter().collect())
}
