//! A stack of images as a [`Source`].

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::arrange;
use super::image::Image;
use crate::Result;
use crate::formats::bytes::Bytes;
use crate::volume::{Buffer, DataType, Header, Size, Source};

pub struct SeriesSource {
    header: Header,
    images: Vec<Image>,
    /// The index of the image for each slice and frame.
    slices: Vec<Vec<usize>>,
    /// Whether the images differ in scale, so that physical values must be handed out.
    is_rescaled: bool,
}

impl SeriesSource {
    pub fn new(images: Vec<Image>, notes: &mut Vec<String>) -> Result<Self> {
        for pixels in images.iter().map(|image| &image.instance.pixels) {
            pixels.check_syntax().map_err(|error| error.in_file(&pixels.path))?;
        }
        let slices = arrange::slices(&images, notes)?;
        let first_frame: Vec<&Image> = slices.iter().map(|slice| &images[slice[0]]).collect();
        let first = first_frame[0];
        notes.extend(first.instance.notes.iter().map(|&note| note.to_owned()));
        let format = first.instance.pixels.format;
        let mut header = Header {
            channels: format.samples,
            frames: slices[0].len(),
            value_unit: first.value_unit.clone(),
            geometry: arrange::geometry(&first_frame, notes),
            ..Header::new(Size::new(format.columns, format.rows, slices.len()), format.dtype)
        };
        let meaning = |image: &Image| (image.scale, image.offset, image.instance.fill.map(f64::to_bits));
        let is_rescaled = images.iter().any(|image| meaning(image) != meaning(first));
        if is_rescaled {
            header.dtype = if format.dtype.bytes() <= 2 { DataType::F32 } else { DataType::F64 };
            notes.push(format!(
                "the images differ in scale or padding, so their physical values are given, as {}",
                header.dtype
            ));
        } else {
            (header.scale, header.offset, header.fill) = (first.scale, first.offset, first.instance.fill);
        }
        Ok(Self { header, images, slices, is_rescaled })
    }

    fn read_image(&self, image: &Image, bytes: &dyn Bytes, out: &mut [u8]) -> Result<()> {
        let pixels = &image.instance.pixels;
        if !self.is_rescaled {
            return pixels.read(bytes, image.index, out);
        }
        let (dtype, count) = (pixels.format.dtype, pixels.format.values());
        let mut stored = Buffer::zeroed(count * dtype.bytes())?;
        pixels.read(bytes, image.index, &mut stored)?;
        let (scale, offset, fill) = (image.scale, image.offset, image.instance.fill);
        let own = Header { scale, offset, fill, ..Header::new(self.header.size, dtype) };
        let mut values = vec![0.0; pixels.format.columns * pixels.format.samples];
        let rows = stored.chunks_exact(values.len() * dtype.bytes());
        for (row, out) in rows.zip(out.chunks_exact_mut(self.header.row_bytes())) {
            dtype.decode(row, &mut values);
            values.iter_mut().for_each(|value| *value = own.physical(*value));
            self.header.dtype.encode(&values, out);
        }
        Ok(())
    }
}

impl Source for SeriesSource {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let images = self.slices[slices].iter().map(|slice| &self.images[slice[frame]]);
        let mut jobs: Vec<_> = images.zip(out.chunks_exact_mut(self.header.slice_bytes())).collect();
        jobs.par_chunk_by_mut(|a, b| Arc::ptr_eq(&a.0.instance, &b.0.instance)).try_for_each(|of_one_file| {
            let pixels = &of_one_file[0].0.instance.pixels;
            let bytes = pixels.bytes()?;
            let read = of_one_file.par_iter_mut().try_for_each(|(image, out)| self.read_image(image, &*bytes, out));
            read.map_err(|error| error.in_file(&pixels.path))
        })
    }
}
