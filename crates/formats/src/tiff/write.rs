//! Writes an uncompressed hyperstack in ImageJ's own arrangement: one directory, all the values, the other directories.

use std::io::Write;

use super::directory::{Field, encode_directory, encode_signature, tag};
use super::{imagej, imagej_records, ome};
use crate::common::losses;
use crate::common::times::time_line;
use crate::error::{Error, Result};
use crate::volume::{Axis, DataType, Geometry, Header, Source, for_each_slab, scatter};
use crate::{Endian, Output};

/// ImageJ reads the parts of a fraction as signed.
const LARGEST_PART: f64 = i32::MAX as f64;

fn is_upright(geometry: &Geometry) -> bool {
    let is_upright = |axis| geometry.direction(axis).to_vector().abs_diff_eq(glam::DVec3::AXES[axis as usize], 1e-9);
    Axis::ALL.into_iter().all(is_upright)
}

pub fn losses(header: &Header) -> Result<Vec<String>> {
    if header.size.x.max(header.size.y) > i32::MAX as usize {
        return Err(Error::invalid(format!("{} is too wide for a TIFF page", header.size), "Write NRRD or .npy"));
    }
    let geometry = &header.geometry;
    let [x, y] = [Axis::X, Axis::Y].map(|axis| {
        let spacing = geometry.axes[axis].mean_spacing();
        resolution(spacing).is_none().then(|| format!("the spacing of {axis}, {spacing:e}, as a fraction"))
    });
    let (start, step) = if header.frames > 1 { time_line(&header.time) } else { (None, None) };
    let others = [
        x,
        y,
        (!is_upright(geometry)).then(|| {
            format!(
                "turned or mirrored axes; the spacing is written, but not the origin{}",
                losses::shear_remedy(header)
            )
        }),
        losses::space(header),
        losses::uneven_times(header),
        start.is_some_and(|start| start != 0.0).then(|| "the time of the first frame".into()),
        step.is_some_and(|step| step < 0.0)
            .then(|| "times that run backwards; the size of their step is written".into()),
        losses::value_unit(header),
    ];
    Ok(losses::of_even_grid(header, others))
}

/// Pixels per unit as a fraction: the last convergent of its continued fraction whose parts fit.
fn resolution(spacing: f64) -> Option<[u32; 2]> {
    let (mut before, mut best, mut rest) = ([1.0, 0.0], [0.0, 1.0], spacing);
    let error = |[pixels, length]: [f64; 2]| (length / pixels / spacing - 1.0).abs();
    while error(best) > 1e-15 {
        let next = [0, 1].map(|part| rest.floor() * best[part] + before[part]);
        if !next.iter().all(|&part| part <= LARGEST_PART) {
            break;
        }
        (before, best, rest) = (best, next, 1.0 / rest.fract());
    }
    (error(best) < 1e-6).then_some(best.map(|part| part as u32))
}

/// The directories of a file.
pub struct Plan<'a> {
    header: &'a Header,
    /// 3 for RGB. Otherwise 1, and each channel has its own page.
    samples: usize,
    /// The fields that only the first page has.
    about: Vec<Field>,
    pub is_big_tiff: bool,
}

impl<'a> Plan<'a> {
    pub fn new(header: &'a Header, is_ome: bool) -> Result<Self> {
        let is_rgb = (header.channels, header.dtype) == (3, DataType::U8) && header.metadata.channels.is_empty();
        let samples = if is_rgb { 3 } else { 1 };
        let origin = header.geometry.origin.filter(|_| is_upright(&header.geometry));
        let description = match is_ome {
            true => ome::describe(header, samples, origin)?,
            false => imagej::describe(header, header.channels / samples, origin),
        };
        let mut about = if is_ome { Vec::new() } else { imagej_records::fields(header) };
        about.push(Field::text(tag::DESCRIPTION, &description));
        let mut plan = Self { header, samples, about, is_big_tiff: false };
        let directories = plan.directory(0, 0, 0, |_| 0).len() as u64 + plan.pages() * 256;
        plan.is_big_tiff = header.total_bytes() + directories > u32::MAX.into();
        Ok(plan)
    }

    fn page_bytes(&self) -> u64 {
        (self.header.slice_bytes() / self.header.channels * self.samples) as u64
    }

    fn pages(&self) -> u64 {
        self.header.total_bytes() / self.page_bytes()
    }

    fn directory(&self, page: u64, offset: u64, values: u64, next: impl FnOnce(u64) -> u64) -> Vec<u8> {
        let Header { size, dtype, geometry, .. } = self.header;
        let format = if dtype.is_float() { 3 } else { 1 + u16::from(dtype.is_signed_integer()) };
        let resolution =
            |tag, axis| Field::rational(tag, resolution(geometry.axes[axis].mean_spacing()).unwrap_or([1, 1]));
        let mut fields = vec![
            Field::long(tag::WIDTH, size.x as u64),
            Field::long(tag::HEIGHT, size.y as u64),
            Field::shorts(tag::BITS, &vec![8 * dtype.bytes() as u16; self.samples]),
            Field::shorts(tag::COMPRESSION, &[1]),
            Field::shorts(tag::PHOTOMETRIC, &[if self.samples == 3 { 2 } else { 1 }]),
            Field::long(tag::STRIP_OFFSETS, values + page * self.page_bytes()),
            Field::shorts(tag::SAMPLES, &[self.samples as u16]),
            Field::long(tag::ROWS_PER_STRIP, size.y as u64),
            Field::long(tag::STRIP_LENGTHS, self.page_bytes()),
            resolution(tag::X_RESOLUTION, Axis::X),
            resolution(tag::Y_RESOLUTION, Axis::Y),
            Field::shorts(tag::RESOLUTION_UNIT, &[1]),
            Field::shorts(tag::SAMPLE_FORMAT, &vec![format; self.samples]),
        ];
        fields.extend(self.about.iter().filter(|_| page == 0).cloned());
        encode_directory(
            fields,
            self.is_big_tiff,
            offset,
            |length| if page + 1 < self.pages() { next(length) } else { 0 },
        )
    }

    pub fn write(&self, source: &dyn Source, sink: &mut dyn Write) -> Result<()> {
        let header = self.header;
        let signature = encode_signature(self.is_big_tiff);
        let first = signature.len() as u64;
        let values = (first + self.directory(0, first, 0, |_| 0).len() as u64).next_multiple_of(16);
        let end = values + header.total_bytes();
        let mut offset = end.next_multiple_of(2);
        let mut start = [signature, &self.directory(0, first, values, |_| offset)].concat();
        start.resize(values as usize, 0);
        sink.write_all(&start)?;

        let (width, area) = (header.dtype.bytes(), header.size.x * header.size.y);
        let mut planes = Vec::new();
        for_each_slab(source, 0..header.frames, |slab| {
            Endian::Little.convert(slab, width);
            if header.channels == self.samples {
                return Ok(sink.write_all(slab)?);
            }
            planes.resize(header.slice_bytes(), 0);
            slab.chunks_exact(header.slice_bytes()).try_for_each(|slice| {
                scatter(slice, &[(area, 1), (header.channels, area)], width, &mut planes);
                Ok(sink.write_all(&planes)?)
            })
        })?;

        sink.write_all(&[0][..(offset - end) as usize])?;
        for page in 1..self.pages() {
            let directory = self.directory(page, offset, values, |length| offset + length);
            offset += directory.len() as u64;
            sink.write_all(&directory)?;
        }
        Ok(())
    }
}

pub fn write(source: &dyn Source, output: &Output, is_ome: bool) -> Result<()> {
    let plan = Plan::new(source.header(), is_ome)?;
    let mut sink = output.create()?;
    plan.write(source, &mut sink)?;
    sink.finish()
}
