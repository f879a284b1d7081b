//! One PNG file as a volume of depth 1.

use std::io::BufReader;
use std::ops::Range;
use std::sync::Arc;

use ::png::{BitDepth, ColorType, Decoder, DecodingError, Limits, Transformations, Unit};

use crate::bytes::{Bytes, DEFLATE_RATIO, Window};
use crate::error::{Error, Result};
use crate::setting::VARIABLE;
use crate::volume::{DataType, Header, Size, Source};
use crate::{Endian, Hints, Input, Opened, choose_variable};

pub fn is_png(head: &[u8]) -> bool {
    head.starts_with(b"\x89PNG\r\n\x1a\n")
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) => error.into(),
        error => Error::damaged(error.to_string().trim_end_matches('.')),
    }
}

/// A palette is applied by default, because optimizers give each slice a palette of its own.
enum Palette {
    Ignored,
    /// The grey that each index stands for, in a palette of nothing but greys.
    Greys(Vec<u8>),
    Colours,
}

fn start(file: &Arc<dyn Bytes>, palette: &Palette) -> Result<::png::Reader<BufReader<Window>>> {
    let mut decoder = Decoder::new_with_limits(Window::over(file, 0..file.length()?), Limits { bytes: 1 << 30 });
    if matches!(palette, Palette::Colours) {
        decoder.set_transformations(Transformations::EXPAND);
    }
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(explain)
}

struct Png {
    header: Header,
    file: Arc<dyn Bytes>,
    palette: Palette,
    /// Its size and its pixel as the decoder gives them.
    form: ((u32, u32), (ColorType, BitDepth)),
}

pub fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let file = input.bytes()?;
    let reader = start(&file, &Palette::Ignored)?;
    let info = reader.info();
    let dtype = if info.bit_depth as u8 == 16 { DataType::U16 } else { DataType::U8 };
    let mut header = Header::new(Size::new(info.width as usize, info.height as usize, 1), dtype);
    header.channels = info.color_type.samples();
    let most = file.length()?.saturating_mul(DEFLATE_RATIO);
    if header.total_bytes() / 8 > most {
        return Err(Error::damaged(format!("it is too short to hold {} pixels", header.size)));
    }
    // 72 and 96 dots per inch are what programs write when they know nothing.
    let is_measured = |per_metre: u32| per_metre > 0 && ![2834, 2835, 3779, 3780].contains(&per_metre);
    if let Some(density) = info.pixel_dims.filter(|d| d.unit == Unit::Meter && is_measured(d.xppu) && d.yppu > 0) {
        for (axis, per_metre) in
            [(&mut header.geometry.axes.x, density.xppu), (&mut header.geometry.axes.y, density.yppu)]
        {
            (axis.spacing, axis.unit) = (Some(1e3 / f64::from(per_metre)), Some("mm".into()));
        }
    }
    let mut notes = Vec::new();
    if info.is_animated() {
        notes.push("only the first picture of the animation is read".into());
    }
    let (mut variables, mut variable, mut palette) = (Vec::new(), None, Palette::Ignored);
    if info.color_type == ColorType::Indexed {
        variables = vec!["colours".to_owned(), "indices".to_owned()];
        let index = choose_variable(&variables, hints.variable.as_deref().or(Some("colours")))?;
        variable = Some(variables[index].clone());
        if index == 0 {
            notes.push(format!(
                "the palette is applied; {VARIABLE} = indices gives the stored numbers, as for a label map"
            ));
            let colours = info.palette.as_deref().unwrap_or_default().as_chunks().0;
            let greys = colours.iter().map(|&[red, green, blue]| (red == green && red == blue).then_some(red));
            (palette, header.channels) = match greys.collect() {
                _ if info.trns.is_some() => (Palette::Colours, 4),
                Some(greys) => (Palette::Greys(greys), 1),
                None => (Palette::Colours, 3),
            };
        }
    }
    let pixel = match palette {
        Palette::Colours => start(&file, &palette)?.output_color_type(),
        _ => reader.output_color_type(),
    };
    let form = (info.size(), pixel);
    Ok(Opened { notes, variables, variable, ..Opened::new(Png { header, file, palette, form }) })
}

impl Source for Png {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, _frame: usize, _slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let mut reader = start(&self.file, &self.palette)?;
        // The header is parsed afresh for each read.
        if (reader.info().size(), reader.output_color_type()) != self.form {
            return Err(Error::changed("the picture was replaced while it was open", "Open it again"));
        }
        let frame = reader.next_frame(out).map_err(explain)?;
        let (bits, width) = (frame.bit_depth as usize, self.header.size.x);
        if bits < 8 {
            // From the end, so that no packed byte is overwritten before it is read.
            for index in (0..out.len()).rev() {
                let bit = index / width * frame.line_size * 8 + index % width * bits;
                out[index] = out[bit / 8] << (bit % 8) >> (8 - bits);
            }
        }
        if let Palette::Greys(greys) = &self.palette {
            out.iter_mut().for_each(|value| *value = greys.get(usize::from(*value)).copied().unwrap_or(0));
        }
        Endian::Big.convert(out, self.header.dtype.bytes());
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.file.verify()
    }
}
