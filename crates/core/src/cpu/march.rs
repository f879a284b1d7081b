//! Marches rays through the model of the texture unit, with the arithmetic of kernels/march.cu in the same order.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::Model;
use crate::grid::{Hit, Lattice, Rays, TransferTexture};
use crate::texture::{Request, Setup};
use crate::volume::{Coordinate, Volume};

/// The light on a surface that is seen edge on, and where there is no surface.
const AMBIENT: f32 = 0.3;
const UNSHADED: f32 = 0.75;
/// A gradient this weak is half taken for no surface.
const FLAT: f32 = 0.004;
/// A sample with less weight is not worth the six fetches of a gradient.
const FAINT: f32 = 1.0 / 256.0;
/// A ray stops when less light than this gets through.
const OPAQUE: f32 = 1.0 / 128.0;

/// Neighbouring rays advance together by a few steps, which fills the lanes and keeps their texels in cache.
const BUNDLE: [usize; 2] = [32, 4];
const STEPS_AT_ONCE: u32 = 24;

#[derive(Clone, Copy)]
struct Sample {
    values: [f32; 3],
    /// The highest place in the range of any channel, or NaN if all are missing.
    level: f32,
}

struct Ray {
    origin: [f32; 3],
    entry: f32,
    /// The samples that are still to be taken.
    left: std::ops::Range<u32>,
    hit: Hit,
    clear: f32,
    strongest: f32,
    faint: f32,
}

fn within_range(level: f32) -> f32 {
    if level > 0.0 { level.min(1.0) } else { 0.0 }
}

/// What `tex1D` returns from a transfer function at each of the positions that the hardware tells apart, 256 to an entry.
#[derive(Default)]
struct Matter(Vec<[f32; 4]>);

impl Matter {
    fn new(transfer: &TransferTexture) -> Self {
        let positions = 0..=256 * (transfer.descriptor.size.x - 1);
        let points: Vec<_> = positions.map(|i| Coordinate::new(0.5 + i as f32 / 256.0, 0.0, 0.0)).collect();
        let (model, mut all) = (Model::new(&transfer.descriptor, &transfer.texels[..]), vec![[0f32; 4]; points.len()]);
        super::fetch_like(&model, &Request::default(), &Lattice::Points(&points), bytemuck::cast_slice_mut(&mut all));
        Self(all)
    }

    /// A picture is marched in many bands and from many sides, so the last table is kept.
    fn shared(transfer: &TransferTexture) -> Arc<Self> {
        static LAST: Mutex<Option<(Volume, Arc<Matter>)>> = Mutex::new(None);
        let ([texels], last) = (&transfer.texels, || LAST.lock().unwrap_or_else(PoisonError::into_inner));
        let kept = last().clone().filter(|(made_from, _)| made_from.bytes() == texels.bytes());
        let matter = kept.map_or_else(|| Arc::new(Self::new(transfer)), |(_, matter)| matter);
        *last() = Some((texels.clone(), matter.clone()));
        matter
    }

    /// The colour and the density at a place in the range.
    #[inline]
    fn at(&self, rays: &Rays, level: f32) -> [f32; 4] {
        if rays.entries == 0 {
            return [0.0, 0.0, 0.0, level * level * level];
        }
        let coordinate = level * (rays.entries - 1) as f32 + 0.5;
        // The nearest 256th, as `Addressing::land` has it.
        self.0[(((coordinate * 512.0) as i32 + 1) >> 1) as usize - 128]
    }
}

impl Ray {
    fn new(rays: &Rays, column: usize, row: usize) -> Self {
        let (column, row) = (column as f32, (rays.first_row as usize + row) as f32);
        let origin = [0, 1, 2].map(|axis| rays.origin[axis] + column * rays.across[axis] + row * rays.down[axis]);
        let (mut entry, mut exit) = (-1e9f32, 1e9f32);
        for ((start, step), length) in origin.into_iter().zip(rays.step).zip(rays.size) {
            if step != 0.0 {
                let (a, b) = ((0.0 - start) / step, (length - start) / step);
                (entry, exit) = (entry.max(a.min(b)), exit.min(a.max(b)));
            } else if !(0.0..length).contains(&start) {
                exit = -1e9;
            }
        }
        let count = if exit > entry { ((exit - entry + 0.5) as u32).min(1 << 20) } else { 0 };
        let (mut hit, mut strongest) = (Hit::default(), 0.0);
        if rays.is_shaded == 0 && count > 0 {
            (hit.light, hit.opacity, hit.steps, strongest) = (1.0, 1.0, entry + 0.5, f32::NAN);
            hit.values[..rays.channels as usize].fill(f32::NAN);
        }
        Self { origin, entry, left: 0..count, hit, clear: 1.0, strongest, faint: 0.0 }
    }

    fn next_steps(&self) -> impl ExactSizeIterator<Item = f32> + use<> {
        let (entry, end) = (self.entry, self.left.end.min(self.left.start + STEPS_AT_ONCE));
        (self.left.start..end).map(move |k| entry + (k as i32 as f32 + 0.5))
    }

    #[inline]
    fn at(&self, rays: &Rays, steps: f32) -> [f32; 3] {
        let ([x, y, z], step) = (self.origin, rays.step);
        [x + steps * step[0], y + steps * step[1], z + steps * step[2]]
    }

    #[inline]
    fn keep_maximum(&mut self, rays: &Rays, sample: Sample, steps: f32) {
        for (held, value) in self.hit.values.iter_mut().zip(sample.values).take(rays.channels as usize) {
            let is_no_better = if rays.gain < 0.0 { value >= *held } else { value <= *held };
            if !is_no_better && !value.is_nan() {
                *held = value;
            }
        }
        if sample.level > self.strongest || (self.strongest.is_nan() && !sample.level.is_nan()) {
            (self.strongest, self.hit.steps) = (sample.level, steps);
        }
    }

    /// Returns the sample's weight if it has yet to be shaded.
    #[inline]
    fn absorb(&mut self, rays: &Rays, matter: &Matter, sample: Sample, steps: f32) -> Option<f32> {
        let [red, green, blue, density] = matter.at(rays, within_range(sample.level));
        let weight = (density * rays.absorption).min(1.0) * self.clear;
        if weight <= 0.0 || self.clear < OPAQUE || sample.level.is_nan() {
            return None;
        }
        for (sum, part) in self.hit.colour.iter_mut().zip([red, green, blue]) {
            *sum += weight * part;
        }
        for (sum, value) in self.hit.values.iter_mut().zip(sample.values).filter(|(_, value)| !value.is_nan()) {
            *sum += weight * value;
        }
        if weight <= FAINT {
            self.faint += weight;
        }
        if weight > self.strongest {
            (self.strongest, self.hit.steps) = (weight, steps);
        }
        self.hit.opacity += weight;
        self.clear -= weight;
        (weight > FAINT).then_some(weight)
    }

    fn finish(&self, rays: &Rays) -> Hit {
        let Hit { values, colour, light, opacity, .. } = self.hit;
        if rays.is_shaded == 0 || opacity == 0.0 {
            return self.hit;
        }
        let [values, colour] = [values, colour].map(|sums| sums.map(|sum| sum / opacity));
        Hit { values, colour, light: (light + self.faint * UNSHADED) / opacity, ..self.hit }
    }
}

/// From the levels a texel before and after a sample on each axis.
fn shade(rays: &Rays, level: impl Fn(usize) -> f32) -> f32 {
    let rise = |axis: usize| within_range(level(2 * axis + 1)) - within_range(level(2 * axis));
    let (x, y, z) = (rise(0) * rays.density[0], rise(1) * rays.density[1], rise(2) * rays.density[2]);
    let facing = x * rays.lamp[0] + y * rays.lamp[1] + z * rays.lamp[2];
    ((1.0 - AMBIENT) * facing.abs() + (UNSHADED - AMBIENT) * FLAT) / ((x * x + y * y + z * z).sqrt() + FLAT) + AMBIENT
}

/// Fetches that are collected, and then made together.
struct Batch<'a> {
    texels: &'a Volume,
    setup: &'a Setup,
    rays: &'a Rays,
    matter: &'a Matter,
    points: Vec<Coordinate>,
    bits: Vec<u32>,
}

impl Batch<'_> {
    fn add(&mut self, places: impl Iterator<Item = [f32; 3]>) {
        let [x, y, z] = self.rays.to_coordinate;
        self.points.extend(places.map(|at| Coordinate::new(at[0] * x, at[1] * y, at[2] * z)));
    }

    fn fetch(&mut self) {
        self.bits.resize(self.points.len() * self.setup.channels, 0);
        if !self.points.is_empty() {
            super::fetch(self.texels, self.setup, &Lattice::Points(&self.points), &mut self.bits);
        }
        self.points.clear();
    }

    #[inline(always)]
    fn sample(&self, index: usize) -> Sample {
        let (rays, mut sample) = (self.rays, Sample { values: [0.0; 3], level: f32::NAN });
        let bits = &self.bits[index * self.setup.channels + rays.first_channel as usize..][..rays.channels as usize];
        for (value, &bits) in sample.values.iter_mut().zip(bits) {
            *value = match rays.result_type {
                0 => f32::from_bits(bits),
                1 => bits as f32,
                _ => bits as i32 as f32,
            };
            sample.level = sample.level.max(*value * rays.gain + rays.bias);
        }
        sample
    }

    fn march(&mut self, bundle: &mut [Ray]) {
        let (rays, mut unshaded) = (self.rays, Vec::new());
        while bundle.iter().any(|ray| !ray.left.is_empty()) {
            bundle.iter().for_each(|ray| self.add(ray.next_steps().map(|steps| ray.at(rays, steps))));
            self.fetch();
            let mut index = 0;
            for (number, ray) in bundle.iter_mut().enumerate() {
                for steps in ray.next_steps() {
                    if rays.is_shaded == 0 {
                        ray.keep_maximum(rays, self.sample(index), steps);
                    } else if let Some(weight) = ray.absorb(rays, self.matter, self.sample(index), steps) {
                        unshaded.push((number, weight, ray.at(rays, steps)));
                    }
                    index += 1;
                }
                ray.left.start = if ray.clear < OPAQUE { ray.left.end } else { ray.left.start + STEPS_AT_ONCE };
            }
            for &(_, _, [x, y, z]) in &unshaded {
                self.add(
                    [
                        [x - 1.0, y, z],
                        [x + 1.0, y, z],
                        [x, y - 1.0, z],
                        [x, y + 1.0, z],
                        [x, y, z - 1.0],
                        [x, y, z + 1.0],
                    ]
                    .into_iter(),
                );
            }
            self.fetch();
            for (index, (number, weight, _)) in unshaded.drain(..).enumerate() {
                bundle[number].hit.light += weight * shade(rays, |side| self.sample(6 * index + side).level);
            }
        }
    }
}

pub fn march(texels: &Volume, setup: &Setup, rays: &Rays, transfer: Option<&TransferTexture>, out: &mut [Hit]) {
    let (width, matter) = (rays.width as usize, &*transfer.map(Matter::shared).unwrap_or_default());
    out.par_chunks_mut(width * BUNDLE[1]).enumerate().for_each(|(band, out)| {
        let (mut batch, rows) =
            (Batch { texels, setup, rays, matter, points: Vec::new(), bits: Vec::new() }, out.len() / width);
        for left in (0..width).step_by(BUNDLE[0]) {
            let pixels = (left..width.min(left + BUNDLE[0])).flat_map(|column| (0..rows).map(move |row| (column, row)));
            let mut bundle: Vec<_> =
                pixels.clone().map(|(column, row)| Ray::new(rays, column, band * BUNDLE[1] + row)).collect();
            batch.march(&mut bundle);
            pixels.zip(&bundle).for_each(|((column, row), ray)| out[row * width + column] = ray.finish(rays));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_matter_holds_what_the_model_fetches_at_any_level() {
        let mut rng = fastrand::Rng::with_seed(3);
        for count in [1, 2, 7, 256] {
            let transfer =
                TransferTexture::new(&Vec::from_iter((0..count).map(|_| [0; 4].map(|_| rng.f32())))).unwrap();
            let (matter, rays) = (Matter::shared(&transfer), Rays { entries: count, ..bytemuck::Zeroable::zeroed() });
            let model = Model::new(&transfer.descriptor, &transfer.texels[..]);
            for level in (0..=1024).map(|i| i as f32 / 1024.0).chain((0..2000).map(|_| rng.f32())) {
                let fetched = model.steps(&Request::at([level * (count - 1) as f32 + 0.5])).result;
                assert_eq!(matter.at(&rays, level).map(f32::to_bits), fetched, "{level} of {count}");
            }
        }
    }
}
