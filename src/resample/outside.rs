//! The samples that lie outside the source: how many they are, and marking them as missing.

use rayon::prelude::*;

use super::encode::Encoder;
use crate::Result;
use crate::grid::Mapping;
use crate::texture::AddressMode;
use crate::volume::{Axis, Block, PerAxis, Size};

pub(super) struct Outside {
    pub mapping: Mapping,
    pub source: Size,
    pub address: PerAxis<AddressMode>,
    /// So far past the edge, in texels, is still inside.
    pub slack: PerAxis<f64>,
}

impl Outside {
    /// The least and greatest texel coordinate that is inside.
    pub fn ends(&self, axis: Axis) -> [f64; 2] {
        match self.address[axis] {
            AddressMode::Wrap => [f64::NEG_INFINITY, f64::INFINITY],
            _ => [-self.slack[axis], self.source[axis] as f64 + self.slack[axis]],
        }
    }

    /// The share of one axis's samples that is inside, if the grid is separable.
    pub fn share_inside_along(&self, axis: Axis) -> Option<f64> {
        let (Mapping::Separable(axes), [least, most]) = (&self.mapping, self.ends(axis)) else { return None };
        let inside = axes[axis].texels.iter().filter(|at| (least..=most).contains(at)).count();
        Some(inside as f64 / axes[axis].texels.len() as f64)
    }

    /// The share of an output that is inside. A large oblique one is judged by some of its rows, unless none is inside.
    pub fn share_inside(&self, output: Size) -> f64 {
        const MOST_ROWS_EACH_WAY: usize = 128;
        const MOST_ROWS_SEARCHED: usize = 4096;
        if let [Some(x), Some(y), Some(z)] = Axis::ALL.map(|axis| self.share_inside_along(axis)) {
            return x * y * z;
        }
        let texels = self.mapping.texels();
        // Along a row each coordinate rises or falls, so the samples inside are one run.
        let inside_row = |y: usize, z: usize| {
            let (mut start, mut end) = (0, output.x);
            for axis in Axis::ALL {
                let ([least, most], at) = (self.ends(axis), |x| texels(axis, [x, y, z]));
                let rises = at(0) <= at(output.x - 1);
                start = start.max(first_failing(output.x, |x| if rises { at(x) < least } else { at(x) > most }));
                end = end.min(first_failing(output.x, |x| if rises { at(x) <= most } else { at(x) >= least }));
            }
            end.saturating_sub(start)
        };
        let share = |most: usize| {
            let spread =
                |length: usize| (0..length.min(most)).map(move |i| (2 * i + 1) * length / (2 * length.min(most)));
            let planes: Vec<usize> = spread(output.z).collect();
            let inside: usize =
                planes.par_iter().map(|&z| spread(output.y).map(|y| inside_row(y, z)).sum::<usize>()).sum();
            inside as f64 / (output.x * output.y.min(most) * planes.len()) as f64
        };
        Some(share(MOST_ROWS_EACH_WAY)).filter(|&share| share > 0.0).unwrap_or_else(|| share(MOST_ROWS_SEARCHED))
    }

    /// Overwrites those of a block's stored samples.
    pub fn blank(&self, block: &Block, encoder: &Encoder, out: &mut [u8]) -> Result<()> {
        let (size, width) = (block.size(), encoder.output.texel_bytes());
        let (texels, ends) = (self.mapping.texels(), PerAxis::from_fn(|axis| self.ends(axis)));
        out.par_chunks_exact_mut(size.x * width).enumerate().try_for_each(|(row, out)| {
            let is_outside = |x: usize| {
                let at = [block.x.start + x, block.y.start + row % size.y, block.z.start + row / size.y];
                Axis::ALL.into_iter().any(|axis| !(ends[axis][0]..=ends[axis][1]).contains(&texels(axis, at)))
            };
            let mut outside = out.chunks_exact_mut(width).enumerate().filter(|(x, _)| is_outside(*x)).peekable();
            // An output with no way to say "missing" is an error only if some sample is.
            if outside.peek().is_some() {
                let missing = encoder.texel_of(f64::NAN)?;
                outside.for_each(|(_, texel)| texel.copy_from_slice(&missing));
            }
            Ok(())
        })
    }
}

/// `partition_point` over `0..length`.
fn first_failing(length: usize, holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, length);
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if holds(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
