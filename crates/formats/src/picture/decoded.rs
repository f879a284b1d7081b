//! BMP, JPEG and Radiance HDR, which `image` decodes whole.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use image::codecs::bmp::BmpDecoder;
use image::codecs::hdr::HdrDecoder;
use image::codecs::jpeg::JpegDecoder;
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, ImageError, ImageResult};

use crate::bytes::{Bytes, Window};
use crate::common::jpeg::{START_OF_SCAN, frame_header, segments};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::reader::Opened;
use crate::volume::{Buffer, DataType, Header, Size, Source};

pub const RESAVE: &str = "Save it as PNG or TIFF";

pub fn explain(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) => error.into(),
        ImageError::Unsupported(error) => Error::unsupported(format!("this kind of picture ({error})"), RESAVE),
        error => Error::damaged(error.to_string().trim_end_matches('.')),
    }
}

pub fn replaced() -> Error {
    Error::changed("the picture was replaced while it was open", "Open it again")
}

pub fn header_of((width, height): (u32, u32), pixel: ColorType) -> Result<Header> {
    let dtype = match pixel.bytes_per_pixel() / pixel.channel_count() {
        1 => DataType::U8,
        2 => DataType::U16,
        _ => DataType::F32,
    };
    let size = Size::new(width as usize, height as usize, 1);
    let header = Header { channels: pixel.channel_count().into(), ..Header::new(size, dtype) };
    header.check_read().map(|()| header)
}

struct Picture<D> {
    header: Header,
    file: Arc<dyn Bytes>,
    start: fn(BufReader<Window>) -> ImageResult<D>,
    /// Its size and its pixel as the decoder gives them, which may be a grey three times over.
    form: ((u32, u32), ColorType),
}

impl<D: ImageDecoder> Picture<D> {
    fn open(input: &Input, start: fn(BufReader<Window>) -> ImageResult<D>) -> Result<(Self, D)> {
        let file = input.bytes()?;
        let decoder = start(Window::over(&file, 0..file.length()?)).map_err(explain)?;
        let form = (decoder.dimensions(), decoder.color_type());
        let header = header_of(form.0, form.1)?;
        limits::check_piece(header.total_bytes(), file.length()?)?;
        Ok((Self { header, file, start, form }, decoder))
    }
}

impl<D: ImageDecoder> Source for Picture<D> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, _frame: usize, _slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let decoder = (self.start)(Window::over(&self.file, 0..self.file.length()?)).map_err(explain)?;
        if (decoder.dimensions(), decoder.color_type()) != self.form {
            return Err(replaced());
        }
        let repeats = usize::from(self.form.1.channel_count()) / self.header.channels;
        if repeats == 1 {
            return decoder.read_image(out).map_err(explain);
        }
        let mut pixels = Buffer::zeroed(out.len() * repeats)?;
        decoder.read_image(&mut pixels).map_err(explain)?;
        out.iter_mut().zip(pixels.iter().step_by(repeats)).for_each(|(out, grey)| *out = *grey);
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.file.verify()
    }
}

pub fn open_bmp(input: &Input) -> Result<Opened> {
    let (mut picture, decoder) = Picture::open(input, BmpDecoder::new)?;
    let mut notes = Vec::new();
    match decoder.get_palette() {
        // It is the only way that BMP has to store grey.
        Some(colours) if colours.iter().all(|&[red, green, blue]| red == green && red == blue) => {
            picture.header.channels = 1;
        }
        Some(_) => notes.push("the palette is applied, so the values are its colours".into()),
        // The oldest header has other fields there, and no such pixels.
        None if input.head[14] > 12 && input.head.get(28) == Some(&16) => {
            notes.push("each channel of its 16-bit pixels is stretched to 8 bits".into());
        }
        None => {}
    }
    Ok(Opened { notes, ..Opened::new(picture) })
}

pub fn open_jpeg(input: &Input) -> Result<Opened> {
    let mut stream = Vec::new();
    input.binary_reader()?.read_to_end(&mut stream)?;
    let is_frame = |marker: u8| matches!(marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF | 0xF7);
    let frame = segments(&stream).find(|&(marker, _)| is_frame(marker));
    let frame = frame.and_then(|(marker, body)| Some((marker, frame_header(body)?)));
    if frame.is_some_and(|(marker, (_, bits))| marker > 0xC2 || bits != 8) {
        return Err(Error::unsupported("JPEG that is lossless, arithmetic or of more than 8 bits", RESAVE));
    }
    // The decoder would make up the rows that are missing.
    let scans = segments(&stream).find(|&(marker, _)| marker == START_OF_SCAN);
    if !scans.is_some_and(|(_, rest)| rest.windows(2).any(|marker| marker == [0xFF, 0xD9])) {
        return Err(Error::incomplete("the JPEG is cut short", "Copy or download the file again"));
    }
    let (picture, mut decoder) = Picture::open(input, JpegDecoder::new)?;
    let mut notes = Vec::new();
    if matches!(frame, Some((_, ([.., 4], _)))) {
        notes.push("its CMYK is converted to RGB".into());
    }
    if decoder.orientation().is_ok_and(|orientation| orientation != Orientation::NoTransforms) {
        notes.push("its Exif data says to turn or mirror it; the rows are kept as stored".into());
    }
    Ok(Opened { notes, ..Opened::new(picture) })
}

pub fn open_hdr(input: &Input) -> Result<Opened> {
    // The strict reader knows only one of the two signatures.
    let (picture, decoder) = Picture::open(input, HdrDecoder::new_nonstrict)?;
    let metadata = decoder.metadata();
    let is_exposed = metadata.exposure.is_some_and(|exposure| exposure != 1.0) || metadata.color_correction.is_some();
    let note =
        is_exposed.then(|| "its exposure and colour correction are not undone; the values are kept as stored".into());
    Ok(Opened { notes: note.into_iter().collect(), ..Opened::new(picture) })
}
