//! The whole volume seen through a viewport, by marching a ray for each pixel through the texture.

use std::ops::Range;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::{Cut, Layer, PIXELS_PER_TASK, Texture, Viewport, fetched_to_physical, level_scale};
use crate::grid::{Hit, Rays, TransferTexture};
use crate::named::named_enum;
use crate::volume::{Axis, Size};
use crate::{Error, Result};

named_enum! {
    /// What a ray makes of its samples.
    #[derive(Default)]
    #[non_exhaustive]
    RayMode, "a kind of projection" {
        /// The value nearest the top of the range, or farthest beyond it.
        Maximum = "maximum",
        /// Values stop more light the higher they are in the range, and a lamp lights their gradient.
        #[default]
        Shaded = "shaded",
    }
}

/// How rays are marched.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayOptions {
    /// What each makes of its samples.
    pub mode: RayMode,
    /// One to three of the texture's channels.
    pub channels: Range<usize>,
    /// The physical values that are clear, and that are most opaque. They may be in either order.
    pub range: [f64; 2],
    /// From 0, a thin haze, to 1, a solid.
    pub opacity: f64,
    /// The transfer function of shaded rays: red, green, blue and density, each from 0 to 1, at even steps from one end
    /// of the range to the other. It is read through a linear 1D texture. With none, the density is the cube of a
    /// value's place in the range.
    pub transfer: Vec<[f32; 4]>,
}

impl Default for RayOptions {
    fn default() -> Self {
        Self { mode: RayMode::default(), channels: 0..1, range: [0.0, 1.0], opacity: 0.7, transfer: Vec::new() }
    }
}

/// What the ray of each pixel found, row by row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projection {
    /// The maximum, or the mean weighted by the light that each sample stops. It is as precise as an f32.
    pub values: Layer,
    /// The same mean of the transfer function's colours. It is empty if none was used.
    pub colours: Vec<[f32; 3]>,
    /// From 0 to 1.
    pub light: Vec<f32>,
    /// From 0, where the ray saw nothing, to 1.
    pub opacity: Vec<f32>,
    /// The [`Viewport::depth`] of the sample that counted most.
    pub depth: Vec<f32>,
}

impl Texture {
    /// Looks through the volume at right angles to a viewport, from the side of lesser depth. Both back ends give the same bits.
    pub fn project(&self, viewport: &Viewport, options: &RayOptions) -> Result<Projection> {
        // A hit is held beside the parts that it is taken apart into.
        viewport.check_room(self.descriptor().size, 2 * size_of::<Hit>())?;
        self.project_rows(self.descriptor().size, viewport, options, 0..viewport.pixels[1])
    }

    /// The texture is stretched over a volume of size `whole`, in which the viewport lies.
    pub(crate) fn project_rows(
        &self,
        whole: Size,
        viewport: &Viewport,
        options: &RayOptions,
        rows: Range<usize>,
    ) -> Result<Projection> {
        let (rays, step) = self.rays(whole, viewport, options, &rows)?;
        let mut hits = vec![Hit::default(); viewport.pixels[0] * rows.len()];
        let transfer = (rays.entries > 0).then(|| TransferTexture::new(&options.transfer)).transpose()?;
        self.loaded_volume("a projection")?.march(self.setup(), &rays, transfer.as_ref(), &mut hits)?;
        let ([scale, offset], channels) =
            (fetched_to_physical(self.descriptor(), self.volume().header()), rays.channels as usize);
        let mut values = vec![0.0; hits.len() * channels];
        values.par_chunks_exact_mut(channels).zip(&hits).with_min_len(PIXELS_PER_TASK).for_each(|(out, hit)| {
            out.iter_mut().zip(hit.values).for_each(|(out, value)| *out = f64::from(value) * scale + offset);
        });
        let each =
            |part: &(dyn Fn(&Hit) -> f32 + Sync)| hits.par_iter().with_min_len(PIXELS_PER_TASK).map(part).collect();
        Ok(Projection {
            values: Layer { channels, values },
            colours: transfer.map_or(Vec::new(), |_| hits.iter().map(|hit| hit.colour).collect()),
            light: each(&|hit| hit.light),
            opacity: each(&|hit| hit.opacity),
            depth: each(&|hit| (viewport.depth + f64::from(hit.steps) * step) as f32),
        })
    }

    /// Also returns the depth of one step.
    fn rays(&self, whole: Size, viewport: &Viewport, options: &RayOptions, rows: &Range<usize>) -> Result<(Rays, f64)> {
        let (setup, size) = (self.setup(), self.volume().header().size);
        let (sheet, stretch) = (viewport.sheet(whole)?, level_scale(size, whole));
        let origin = viewport.pixel(&sheet, 0, 0).filter(|_| !matches!(viewport.cut, Cut::Mosaic { .. }));
        let origin = origin.ok_or_else(|| Error::invalid("a mosaic cannot be projected", "Use a plane"))?;
        let channels = options.channels.start..options.channels.end.min(setup.channels);
        if !(1..=3).contains(&channels.len()) {
            let fix = format!("Choose one to three of its {}", setup.channels);
            return Err(Error::invalid("the texture does not have those channels", fix));
        }
        let [low, high] = options.range;
        if !(low.is_finite() && high.is_finite() && (0.0..=1.0).contains(&options.opacity)) {
            return Err(Error::invalid(
                "the range or the opacity is unusable",
                "Give finite ends, and an opacity from 0 to 1",
            ));
        }

        let (lengths, [x, y, z]) = (
            DVec3::from(size.to_array().map(|length| length as f64)),
            sheet.directions().to_cols_array_2d().map(DVec3::from),
        );
        let in_texture = |direction: DVec3| direction * DVec3::from(stretch.to_array());
        let directions = DMat3::from_cols(in_texture(x), in_texture(y), in_texture(z));
        // A small volume gets several samples in each texel. An odd number of them includes its centre.
        let samples_per_texel = ((96.0 / lengths.max_element()) as u32 | 1) as f64;
        let step = 1.0 / (directions.z_axis.length() * samples_per_texel);
        let density = lengths / sheet.sides();
        let lamp = (directions * DVec3::new(0.3, 0.4, 1.0) / density).normalize();
        let [scale, offset] = fetched_to_physical(self.descriptor(), self.volume().header());
        // A range of no width has its one value in the middle.
        let (low, width) = if high == low { (low - 0.5, 1.0) } else { (low, high - low) };
        let single = |vector: DVec3| vector.as_vec3().to_array();
        let rays = Rays {
            origin: Axis::ALL.map(|axis| (origin[axis] * stretch[axis]) as f32),
            across: single(directions.x_axis * viewport.step[0]),
            down: single(directions.y_axis * viewport.step[1]),
            step: single(directions.z_axis * step),
            size: single(lengths),
            to_coordinate: single(if setup.sampler.normalized { lengths.recip() } else { DVec3::ONE }),
            density: single(density / density.max_element()),
            lamp: single(lamp),
            gain: (scale / width) as f32,
            bias: ((offset - low) / width) as f32,
            absorption: (2048f64.powf(options.opacity) * step / sheet.sides().max_element()) as f32,
            width: viewport.pixels[0] as u32,
            first_row: rows.start as u32,
            rows: rows.len() as u32,
            first_channel: channels.start as u32,
            channels: channels.len() as u32,
            result_type: setup.result_code(),
            is_shaded: u32::from(options.mode == RayMode::Shaded),
            entries: if options.mode == RayMode::Shaded { options.transfer.len() as u32 } else { 0 },
        };
        Ok((rays, step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DataType;
    use crate::backend::{Backend, BackendChoice};
    use crate::inspect::Plane;
    use crate::texture::{AddressMode, Filter, Setup, TextureOptions};
    use crate::volume::{PerAxis, Volume};

    fn project(values: &[f32], size: Size, options: &RayOptions) -> Projection {
        let volume = Volume::from_values(size, 1, values).unwrap();
        let texture = Texture::new(&Backend::cpu(), &volume, &Default::default()).unwrap();
        texture.project(&Viewport::whole(size, Plane::Xy, 0.0), options).unwrap()
    }

    #[test]
    fn the_maximum_is_the_greatest_texel_and_passes_over_nan() {
        let values = [1.0, f32::NAN, f32::NAN, 7.0, 2.0, f32::NAN, 3.0, 5.0, f32::NAN, 0.0, 4.0, f32::NAN];
        let options = RayOptions { mode: RayMode::Maximum, range: [0.0, 7.0], ..Default::default() };
        let seen = project(&values, Size::new(3, 1, 4), &options);
        assert_eq!(seen.values.values[..2], [7.0, 5.0]);
        assert!(seen.values.values[2].is_nan() && (seen.depth[0] - 1.5).abs() + (seen.depth[1] - 2.5).abs() < 1e-4);
        let least = project(&values, Size::new(3, 1, 4), &RayOptions { range: [7.0, 0.0], ..options });
        assert_eq!(least.values.values[..2], [0.0, 2.0]);
    }

    #[test]
    fn a_uniform_haze_stops_light_as_beers_law_says() {
        let seen = project(&[0.5; 256], Size::new(1, 1, 256), &RayOptions { opacity: 0.0, ..Default::default() });
        assert!((seen.opacity[0] - (1.0 - (-0.125f32).exp())).abs() < 1e-3, "{seen:?}");
        assert!((seen.values.values[0] - 0.5).abs() < 1e-6 && (seen.light[0] - 0.75).abs() < 1e-5);
    }

    #[test]
    fn a_solid_hides_what_is_behind_it() {
        let values: Vec<f32> = (0..256).map(|z| [0.0, 1.0, 0.0, 9.0][z / 64]).collect();
        let seen = project(&values, Size::new(1, 1, 256), &RayOptions { opacity: 1.0, ..Default::default() });
        assert_eq!((seen.values.values[0], seen.opacity[0], seen.depth[0]), (1.0, 1.0, 64.5));
        assert!(seen.light[0] > 0.9);
    }

    #[test]
    fn a_transfer_function_can_hide_the_greatest_values_and_colours_the_rest() {
        let values: Vec<f32> = (0..256).map(|z| [f32::NAN, 1.0, 1.0, 0.5][z / 64]).collect();
        let transfer = vec![[1.0, 0.0, 0.0, 1.0], [0.25, 0.5, 1.0, 1.0], [1.0, 1.0, 1.0, 0.0]];
        let options = RayOptions { opacity: 1.0, transfer, ..Default::default() };
        let seen = project(&values, Size::new(1, 1, 256), &options);
        assert_eq!((seen.colours[0], seen.values.values[0], seen.depth[0]), ([0.25, 0.5, 1.0], 0.5, 192.5));

        let volume = Volume::from_values(Size::new(1, 1, 1), 1, &[0.0f32]).unwrap();
        let texture = Texture::new(&Backend::cpu(), &volume, &Default::default()).unwrap();
        let (viewport, transfer) = (Viewport::whole(Size::new(1, 1, 1), Plane::Xy, 0.0), vec![[f32::NAN; 4]]);
        let refusal = texture.project(&viewport, &RayOptions { transfer, ..options }).unwrap_err();
        assert!(refusal.to_string().contains("transfer function"));
    }

    #[test]
    #[ignore = "needs a Hopper GPU"]
    fn the_gpu_projects_as_the_cpu_does() {
        compare_with_the_card(|_, _| {});
    }

    #[test]
    #[ignore = "needs a Hopper GPU"]
    fn the_gpu_projects_as_the_cpu_does_through_a_transfer_function() {
        compare_with_the_card(|rng, options| {
            let count = [1, 2, 5, 256, 1000][rng.usize(..5)];
            let entry = |_| [rng.f32(), rng.f32(), rng.f32(), if rng.bool() { 0.0 } else { rng.f32().powi(3) }];
            (options.mode, options.transfer) = (RayMode::Shaded, (0..count).map(entry).collect());
        });
    }

    fn compare_with_the_card(change: impl Fn(&mut fastrand::Rng, &mut RayOptions)) {
        let (card, mut rng) = (Backend::new(&BackendChoice::Cuda(vec![0])).unwrap(), fastrand::Rng::with_seed(6));
        for case in 0..128 {
            let (size, channels) = (Size::from_fn(|_| rng.usize(1..40)), [1, 2, 4][case % 3]);
            let value = |_| if rng.u8(..) == 0 { f32::NAN } else { rng.f32().powi(4) * 120.0 };
            let values: Vec<f32> = (0..size.count() * channels).map(value).collect();
            let format = Setup::FORMATS[case % 8];
            let values: Vec<f32> = values.iter().map(|&v| if format.is_float() { v } else { v.max(0.0) }).collect();
            let is_point = rng.bool() || matches!(format, DataType::U32 | DataType::I32);
            let texture = TextureOptions {
                format: Some(format),
                filter: if is_point { Filter::Point } else { Filter::Linear },
                normalized: rng.bool(),
                address: PerAxis::from_fn(|_| AddressMode::ALL[rng.usize(..4)]),
                ..Default::default()
            };
            let degrees = [0; 3].map(|_| if rng.bool() { 0.0 } else { rng.f64() * 360.0 });
            let cut = Cut::Oblique { degrees, proportions: PerAxis::from_fn(|_| 0.5 + rng.f64()) };
            let viewport =
                Viewport { cut, corner: [-9.0; 2], pixels: [53, 47], ..Viewport::whole(size, Plane::Xz, 3.0) };
            let first = rng.usize(..channels);
            let mut options = RayOptions {
                mode: RayMode::ALL[rng.usize(..2)],
                channels: first..first + rng.usize(1..=3),
                range: if rng.u8(..4) == 0 { [100.0, 5.0] } else { [5.0, 100.0] },
                opacity: rng.f64(),
                transfer: Vec::new(),
            };
            change(&mut rng, &mut options);

            let volume = Volume::from_values(size, channels, &values).unwrap();
            let seen = [&card, &Backend::cpu()].map(|backend| {
                format!("{:?}", Texture::new(backend, &volume, &texture).unwrap().project(&viewport, &options).unwrap())
            });
            assert!(seen[0] == seen[1], "case {case}: {texture:?} {options:?}");
        }
    }
}
