//! The volume that the window opens on, made from a formula.

use crate::error::Result;
use crate::{Size, Volume};

/// Two bright arms that wind out from a core, and turn with depth. Coordinates run from -1 to 1.
fn spiral(x: f32, y: f32, z: f32) -> f32 {
    let (radius, angle) = (x.hypot(y), y.atan2(x));
    let arms = (0.5 + 0.5 * (2.0 * angle - 7.0 * radius + 2.5 * z).cos()).powi(2);
    let core = (-16.0 * radius * radius - 2.0 * z * z).exp();
    let disc = (-0.75 * radius * radius - 0.9 * z * z).exp();
    (core + (1.0 - core) * disc * (0.06 + 0.84 * arms)).clamp(0.0, 1.0)
}

fn centred(index: usize, length: usize) -> f32 {
    (2 * index + 1) as f32 / length as f32 - 1.0
}

/// It is small enough that its texels show, and bright enough at its edges that the address mode does.
pub(super) fn volume() -> Result<Volume> {
    let size = Size::new(24, 32, 20);
    let texel = |i: usize| {
        let [x, y, z] = crate::Axis::ALL.map(|axis| centred(size.texel_at(i)[axis], size[axis]));
        (spiral(x * 0.9, y * 1.2, z) * 1000.0).round() / 10.0
    };
    Volume::from_values(size, 1, &(0..size.count()).map(texel).collect::<Vec<f32>>())
}
