//! Where a picture's pixels lie.

use super::{Cut, Sheet};
use crate::grid::{Samples, Target};
use crate::named::named_enum;
use crate::volume::{Axis, Buffer, PerAxis, Size};
use crate::{Error, Result};

named_enum! {
    /// Which two axes a slice shows. The first runs to the right, and the second runs down.
    #[derive(Default)]
    #[allow(missing_docs)]
    Plane, "a plane" {
        #[default]
        Xy = "xy",
        Xz = "xz",
        Yz = "yz",
    }
}

impl Plane {
    /// The axes that run across, down and through the picture.
    pub fn axes(self) -> [Axis; 3] {
        match self {
            Self::Xy => [Axis::X, Axis::Y, Axis::Z],
            Self::Xz => [Axis::X, Axis::Z, Axis::Y],
            Self::Yz => [Axis::Y, Axis::Z, Axis::X],
        }
    }
}

/// A rectangle of pixels on a plane. Distances are in texels, with centres at i + 0.5. Pairs are across, then down.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// The plane.
    pub plane: Plane,
    /// Whether it is turned, or laid out as a mosaic.
    pub cut: Cut,
    /// Where it cuts the third axis. It may be between texels, or beyond the volume.
    pub depth: f64,
    /// The top left corner of the first pixel.
    pub corner: [f64; 2],
    /// The size of a pixel.
    pub step: [f64; 2],
    /// The number of pixels.
    pub pixels: [usize; 2],
}

impl Viewport {
    /// The whole slice with a given index, at one pixel for each texel.
    pub fn whole(size: Size, plane: Plane, index: f64) -> Self {
        let [across, down, _] = plane.axes();
        Self {
            plane,
            cut: Cut::Straight,
            depth: index + 0.5,
            corner: [0.0; 2],
            step: [1.0; 2],
            pixels: [size[across], size[down]],
        }
    }

    /// All of the volume under another cut, at one pixel for each texel.
    pub fn of_cut(size: Size, plane: Plane, cut: Cut, index: f64) -> Self {
        let [corner, lengths] = Sheet::new(size, plane, cut).bounds();
        Self { cut, corner, pixels: lengths.map(|length| length as usize), ..Self::whole(size, plane, index) }
    }

    /// Refuses a viewport that cannot be sampled.
    pub(super) fn sheet(&self, size: Size) -> Result<Sheet> {
        const MOST_PIXELS: usize = 1 << 30;
        let [width, height] = self.pixels;
        if !(1..=MOST_PIXELS).contains(&width.saturating_mul(height)) {
            let fix = format!("A picture takes 1 to {MOST_PIXELS} pixels: zoom less");
            return Err(Error::invalid(format!("the picture would be {width} x {height} pixels"), fix));
        }
        let sheet = Sheet::new(size, self.plane, self.cut);
        let numbers = self.corner.into_iter().chain(self.step).chain([self.depth]);
        if !numbers.chain(sheet.directions().inverse().to_cols_array()).all(f64::is_finite) {
            return Err(Error::invalid(
                "the picture has no place in the volume",
                "Give finite positions, steps and angles",
            ));
        }
        Ok(sheet)
    }

    /// Refuses a picture, of a size that a caller chose, that the free memory would not hold.
    pub(super) fn check_room(&self, size: Size, bytes_for_pixel: usize) -> Result<()> {
        self.sheet(size)?;
        let [width, height] = self.pixels;
        let bytes = (width * height).saturating_mul(bytes_for_pixel);
        Buffer::check_room(bytes).map_err(|_| {
            let cause =
                format!("a picture of {width} x {height} pixels needs {} MiB of memory", bytes.div_ceil(1 << 20));
            Error::invalid(cause, "That much is not free: zoom less")
        })
    }

    /// The place of a pixel's centre in the volume.
    #[inline]
    pub(crate) fn pixel(&self, sheet: &Sheet, column: usize, row: usize) -> Option<PerAxis<f64>> {
        let centre = |side: usize, i: usize| self.corner[side] + (i as f64 + 0.5) * self.step[side];
        sheet.in_volume([centre(0, column), centre(1, row), self.depth])
    }

    /// Under a straight cut, the texel coordinate of each pixel's centre on one axis.
    fn centres(&self, axis: Axis) -> Vec<f64> {
        match self.plane.axes().iter().position(|&own| own == axis) {
            Some(side @ (0 | 1)) => {
                (0..self.pixels[side]).map(|i| self.corner[side] + (i as f64 + 0.5) * self.step[side]).collect()
            }
            _ => vec![self.depth],
        }
    }

    pub(super) fn target(&self, size: Size) -> Result<Target> {
        let target = Target::of_samples(PerAxis::from_fn(|axis| Samples::at(size[axis], self.centres(axis))));
        target.check_reach().map(|()| target)
    }

    /// The texel that each pixel lies in, on one axis of a level that has `scale` texels for each of the viewport's.
    pub(super) fn indices(&self, size: Size, scale: f64, axis: Axis) -> Vec<Option<usize>> {
        let index = |at: f64| (0.0..size[axis] as f64).contains(&at).then_some(at as usize);
        self.centres(axis).into_iter().map(|at| index(at * scale)).collect()
    }
}
