//! Between world coordinates and texels, on one axis that may be uneven, descending or circular.

use crate::volume::{Axis, Header};
use crate::{Error, Result};

pub(crate) struct WorldAxis {
    /// Texel centres, times `sign` so that they ascend. A full circle has the first again at its end.
    centres: Vec<f64>,
    sign: f64,
    length: usize,
    /// The distance between centres, where there is only one.
    lone_step: f64,
    is_longitude: bool,
    is_latitude: bool,
}

impl WorldAxis {
    /// Fails unless the axis has coordinates that are in order.
    pub fn new(header: &Header, axis: Axis) -> Result<Self> {
        let (geometry, length) = (&header.geometry, header.size[axis]);
        let info = &geometry.axes[axis];
        let mut centres = match (&info.coordinates, info.spacing) {
            (Some(listed), _) => listed.clone(),
            (None, Some(spacing)) if geometry.runs_along(axis) => {
                let (origin, step) =
                    (geometry.origin.unwrap_or_default()[axis], spacing.copysign(geometry.direction(axis)[axis]));
                (0..length).map(|i| origin + i as f64 * step).collect()
            }
            (None, Some(_)) => {
                let cause = format!("the volume's {axis} axis does not run along the world's");
                return Err(Error::invalid(cause, "Use --spacing, --like or --matrix"));
            }
            (None, None) => {
                let cause = format!("the file gives no coordinates for {axis}");
                return Err(Error::invalid(cause, "Give them with --source-axis or --source-spacing"));
            }
        };
        let is_longitude = info.is_longitude();
        if is_longitude {
            // A region may cross the meridian at which the numbers start again.
            for i in 1..length {
                let jump = centres[i] - centres[i - 1];
                centres[i] -= if jump.abs() > 180.0 { 360.0 * (jump / 360.0).round() } else { 0.0 };
            }
        }
        let sign = if centres[length - 1] < centres[0] { -1.0 } else { 1.0 };
        centres.iter_mut().for_each(|centre| *centre *= sign);
        if !centres.is_sorted_by(|a, b| a < b) {
            let cause = format!("the coordinates of {axis} neither rise nor fall all the way");
            return Err(Error::invalid(cause, "Use --size or --scale, or give other coordinates with --source-axis"));
        }
        let widest = centres.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        let seam = centres[0] + 360.0 - centres[length - 1];
        if is_longitude && seam > widest * 0.01 && seam < widest * 1.01 {
            centres.push(centres[0] + 360.0);
        }
        Ok(Self {
            centres,
            sign,
            length,
            lone_step: info.mean_spacing(),
            is_longitude,
            is_latitude: info.is_latitude(),
        })
    }

    /// Whether it is a longitude that goes all the way round.
    pub fn is_circle(&self) -> bool {
        self.centres.len() > self.length
    }

    /// The texel coordinate of a world coordinate. Longitudes that differ by whole turns are the same place.
    pub fn texels_at(&self, world: f64) -> f64 {
        let (first, last) = (self.centres[0], self.centres[self.centres.len() - 1]);
        let mut value = world * self.sign;
        let mut turns = 0.0;
        if self.is_longitude && !(first..=last).contains(&value) {
            turns = ((value - (first + last) / 2.0) / 360.0).round();
            value -= 360.0 * turns;
        }
        let index = match self.centres.len() {
            1 => (value - first) / self.lone_step,
            count => {
                let low = self.centres.partition_point(|&centre| centre <= value).clamp(1, count - 1) - 1;
                low as f64 + (value - self.centres[low]) / (self.centres[low + 1] - self.centres[low])
            }
        };
        // Counting the turns keeps neighbours in the output together across the seam.
        index + 0.5 + if self.is_circle() { turns * self.length as f64 } else { 0.0 }
    }

    /// The world coordinate of a texel coordinate, continued in a straight line past the ends.
    pub fn world_at(&self, texels: f64) -> f64 {
        let turns = if self.is_circle() { ((texels - 0.5) / self.length as f64).floor() } else { 0.0 };
        let index = texels - 0.5 - turns * self.length as f64;
        let ascending = match self.centres.len() {
            1 => self.centres[0] + index * self.lone_step,
            count => {
                let low = (index.floor().max(0.0) as usize).min(count - 2);
                self.centres[low] + (index - low as f64) * (self.centres[low + 1] - self.centres[low])
            }
        };
        (ascending + 360.0 * turns) * self.sign
    }

    /// Grows in step with the length, or on a latitude axis the area, that lies before a texel coordinate.
    pub fn measure(&self, texels: f64) -> f64 {
        let world = self.world_at(texels) * self.sign;
        if self.is_latitude { world.clamp(-90.0, 90.0).to_radians().sin() } else { world }
    }
}
