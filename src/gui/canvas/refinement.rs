//! A 3D picture that is made in short turns, so that the worker stays free for other questions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Color32;

use super::render::Picture;
use crate::error::Result;
use crate::present::colour::Palette;
use crate::present::picture::paint_projection;
use crate::{RayOptions, Size, Texture, Viewport};

/// The CPU first marches one ray for so many pixels each way, and then more. A card does them all at once.
const STRIDES: [usize; 3] = [9, 3, 1];
const TURN: Duration = Duration::from_millis(50);
const BAND_ROWS: usize = 16;

#[derive(Clone)]
pub(super) struct Refinement {
    pub picture: Picture,
    /// For each pixel, the depth of what it shows, or NaN.
    pub depths: Arc<Vec<f32>>,
    /// The stride's index and the row to go on with.
    next: Option<(usize, usize)>,
}

impl Refinement {
    pub fn is_finished(&self) -> bool {
        self.next.is_none()
    }

    /// Goes on from `earlier`, which was for the same picture. A first turn always covers all of it.
    /// The texture is stretched over a volume of size `whole`.
    pub fn advance(
        context: &egui::Context,
        (texture, whole): (&Texture, Size),
        viewport: Viewport,
        (options, palette): (&RayOptions, Palette),
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let ([width, height], started) = (viewport.pixels, Instant::now());
        let (mut pixels, mut depths, mut next) = match earlier {
            Some(earlier) if earlier.is_finished() => return Ok(earlier.clone()),
            Some(earlier) => {
                (bytemuck::cast_slice(earlier.picture.pixels.as_raw()).to_vec(), earlier.depths.to_vec(), earlier.next)
            }
            None => {
                let first = if texture.is_on_gpu() { STRIDES.len() - 1 } else { 0 };
                (bytemuck::zeroed_vec::<Color32>(width * height), vec![0.0; width * height], Some((first, 0)))
            }
        };
        let mut is_covered = earlier.is_some();
        while let Some((pass, row)) = next.filter(|_| !is_covered || started.elapsed() < TURN) {
            let stride = STRIDES[pass];
            let coarse = Viewport {
                step: viewport.step.map(|step| step * stride as f64),
                pixels: viewport.pixels.map(|length| length.div_ceil(stride)),
                ..viewport
            };
            let end = if is_covered { (row + BAND_ROWS).min(coarse.pixels[1]) } else { coarse.pixels[1] };
            let seen = texture.project_rows(whole, &coarse, options, row..end)?;
            let colours = paint_projection(&seen, palette);
            for y in row * stride..(end * stride).min(height) {
                let line = pixels[y * width..][..width]
                    .chunks_mut(stride)
                    .zip(depths[y * width..][..width].chunks_mut(stride));
                for (ray, (pixels, depths)) in ((y / stride - row) * coarse.pixels[0]..).zip(line) {
                    pixels.fill(bytemuck::cast(colours[ray]));
                    depths.fill(if seen.opacity[ray] > 0.02 { seen.depth[ray] } else { f32::NAN });
                }
            }
            next = if end < coarse.pixels[1] {
                Some((pass, end))
            } else {
                (pass + 1 < STRIDES.len()).then_some((pass + 1, 0))
            };
            is_covered = true;
        }
        Ok(Self { picture: Picture::new(context, pixels, viewport, palette), depths: Arc::new(depths), next })
    }
}
