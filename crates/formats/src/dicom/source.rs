//! A stack of images as a [`Source`].

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::arrange;
use super::image::Image;
use super::values::Padding;
use crate::bytes::Bytes;
use crate::error::Result;
use crate::panics::without_panic;
use crate::volume::{Buffer, Convert, DataType, Header, Size, Source, with_type};

pub struct SeriesSource {
    header: Header,
    images: Vec<Image>,
    /// The index of the image for each slice and frame.
    slices: Vec<Vec<usize>>,
    /// Whether the Real World Value Mapping gives the physical values.
    is_mapped: bool,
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
        // A rescale is what viewers apply, so a mapping counts only where there is none.
        let is_mapped = images.iter().all(|image| {
            (image.scale, image.offset) == (1.0, 0.0) && image.mapping.as_ref().is_some_and(|own| !own.is_empty())
        });
        notes.extend(review_mappings(&images, is_mapped));
        let mapping = first.mapping.as_ref().filter(|_| is_mapped);
        let line = |image: &Image| match &image.mapping {
            Some(mapping) if is_mapped => mapping.line(),
            _ => Some((image.scale, image.offset)),
        };
        let fill = |image: &Image| image.instance.padding.map(|padding| padding.fill);
        let meaning = |image: &Image| (line(image), fill(image).map(f64::to_bits));
        let shared = line(first).filter(|_| images.iter().all(|image| meaning(image) == meaning(first)));
        let is_partial = is_mapped && images.iter().flat_map(|image| &image.mapping).any(|own| !own.is_total);
        // The values that have no meaning need one fill that has none in any image.
        let is_unmapped =
            |value: &f64| images.iter().flat_map(|image| &image.mapping).all(|own| own.apply(*value).is_nan());
        let spare = if format.dtype.is_float() { [f64::NAN; 2] } else { first.instance.pixels.range() };
        let fill = fill(first).or(spare.into_iter().rev().filter(|_| is_partial).find(is_unmapped));
        let shared = shared.filter(|_| !is_partial || fill.is_some());
        if let Some(line) = shared {
            ((header.scale, header.offset), header.fill) = (line, fill);
        } else {
            header.dtype = if format.dtype.bytes() <= 2 { DataType::F32 } else { DataType::F64 };
            let cause = match line(first) {
                Some(_) => "the images differ in scale or padding",
                None => "the images are not on one linear scale",
            };
            notes.push(format!("{cause}, so their physical values are given, as {}", header.dtype));
        }
        if let Some(mapping) = mapping {
            header.value_unit = mapping.unit.clone();
        }
        Ok(Self { header, images, slices, is_mapped, is_rescaled: shared.is_none() })
    }

    fn read_image(&self, image: &Image, bytes: &dyn Bytes, out: &mut [u8]) -> Result<()> {
        let (pixels, padding) = (&image.instance.pixels, image.instance.padding);
        let mapping = image.mapping.as_ref().filter(|_| self.is_mapped);
        let physical = |stored: f64| match mapping {
            _ if padding.is_some_and(|padding| padding.holds(stored)) => f64::NAN,
            Some(mapping) => mapping.apply(stored),
            None => stored * image.scale + image.offset,
        };
        let dtype = pixels.format.dtype;
        if !self.is_rescaled {
            pixels.read(bytes, image.index, out)?;
            let has_several = padding.is_some_and(Padding::is_range) || mapping.is_some_and(|own| !own.is_total);
            if let Some(fill) = self.header.fill.filter(|_| has_several) {
                with_type!(dtype, T => {
                    let values = bytemuck::cast_slice_mut::<_, T>(out).iter_mut();
                    values.filter(|value| physical(value.widen()).is_nan()).for_each(|value| *value = T::nearest(fill));
                });
            }
            return Ok(());
        }
        let mut stored = Buffer::zeroed(pixels.format.values() * dtype.bytes())?;
        pixels.read(bytes, image.index, &mut stored)?;
        let mut values = vec![0.0; pixels.format.columns * pixels.format.samples];
        let rows = stored.chunks_exact(values.len() * dtype.bytes());
        for (row, out) in rows.zip(out.chunks_exact_mut(self.header.row_bytes())) {
            dtype.decode(row, &mut values);
            values.iter_mut().for_each(|value| *value = physical(*value));
            self.header.dtype.encode(&values, out);
        }
        Ok(())
    }
}

/// Says what a Real World Value Mapping would give that the values do not.
fn review_mappings(images: &[Image], is_mapped: bool) -> Option<String> {
    images.iter().find_map(|image| {
        let mapping = image.mapping.as_ref()?;
        let name = format!("the real-world value mapping {:?}", mapping.label);
        // The rescale is written as a decimal, and so has fewer digits.
        let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-5 * a.abs();
        let repeats = mapping.line().is_some_and(|line| is_near(line.0, image.scale) && is_near(line.1, image.offset));
        match is_mapped {
            true if mapping.has_others => Some(format!("{name} is applied, and the file's others are not")),
            false if !repeats || mapping.has_others => Some(format!("{name} is not applied; only the rescale is")),
            _ => None,
        }
    })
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
            let read = of_one_file
                .par_iter_mut()
                .try_for_each(|(image, out)| without_panic(|| self.read_image(image, &*bytes, out)));
            read.and_then(|()| bytes.verify()).map_err(|error| error.in_file(&pixels.path))
        })
    }

    /// Each file was checked as it was read.
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}
