//! Tells from values alone where their rows really end. Most data is smooth along a row and jumps at its end, so a
//! wrong pitch or a wrong order of axes leaves seams that the right one does not.

use texelscope_core::volume::DataType;

/// With fewer texels, noise is too often smooth by chance.
const FEWEST_TEXELS: usize = 24;
/// About as many are looked at, from the first rows of the first slices.
const MOST_TEXELS: usize = 1 << 14;
/// A bend that is only rounding.
const SLIGHT: f64 = 1e-3;

/// One way to read some bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub size: [usize; 3],
    /// The bytes from one texel to the next, on each axis.
    pub steps: [usize; 3],
}

impl Reading {
    pub fn pitched(size: [usize; 3], texel: usize, pitch: usize, slice_height: usize) -> Self {
        Self { size, steps: [texel, pitch, pitch.saturating_mul(slice_height)] }
    }

    pub fn tight(size: [usize; 3], texel: usize) -> Self {
        Self::pitched(size, texel, size[0] * texel, size[1])
    }

    /// One past its last byte.
    pub fn end(&self) -> usize {
        let reach =
            |axis: usize| self.size[axis].saturating_sub(usize::from(axis > 0)).saturating_mul(self.steps[axis]);
        reach(0).saturating_add(reach(1)).saturating_add(reach(2))
    }

    /// Of the first channel. `None` if there is too little to judge.
    pub fn roughness(&self, bytes: &[u8], dtype: DataType) -> Option<Roughness> {
        let width = self.size[0].clamp(1, MOST_TEXELS / 4);
        let height = self.size[1].clamp(1, (MOST_TEXELS / width / self.size[2].clamp(1, 4)).max(4));
        let depth = self.size[2].clamp(1, (MOST_TEXELS / width / height).max(4));
        let mut values = Vec::new();
        for row in 0..height * depth {
            let start = (row % height)
                .saturating_mul(self.steps[1])
                .saturating_add((row / height).saturating_mul(self.steps[2]));
            let Some(row) = bytes.get(start..start.saturating_add(width * self.steps[0])) else { break };
            let mut channels = vec![0.0; row.len() / dtype.bytes()];
            dtype.decode(row, &mut channels);
            values.extend(channels.into_iter().step_by(self.steps[0] / dtype.bytes()));
        }
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let spread = values.iter().map(|value| (value - mean).abs()).sum::<f64>() / values.len() as f64;
        if values.len() < FEWEST_TEXELS || !spread.is_normal() {
            return None;
        }
        let mut roughness = Roughness { bends: [0.0; 3], repeats: false, has_rows: width > 2 };
        for (axis, (step, length)) in [(1, width), (width, height), (width * height, depth)].into_iter().enumerate() {
            let starts = |reach: usize| {
                (0..values.len().saturating_sub(reach * step)).filter(move |at| at / step % length + reach < length)
            };
            let bend = |at: usize| (values[at] - 2.0 * values[at + step] + values[at + 2 * step]).abs();
            roughness.bends[axis] = starts(2).map(bend).sum::<f64>() / starts(2).count().max(1) as f64 / spread;
            roughness.repeats |= starts(1).next().is_some() && starts(1).all(|at| values[at] == values[at + step]);
        }
        Some(roughness)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Roughness {
    /// The mean second difference on each axis, over the spread of the values.
    bends: [f64; 3],
    /// Whether the values stay the same along some axis, as a pattern such as `i % 17` does under the right pitch.
    pub repeats: bool,
    /// A row of two texels cannot bend.
    has_rows: bool,
}

impl Roughness {
    pub fn total(&self) -> f64 {
        self.bends.iter().sum()
    }

    /// Whether this reading is free of seams that `given` has along `axis`, and much smoother as a whole.
    pub fn beats(&self, given: &Self, axis: usize) -> bool {
        // A wave in the order of memory is smooth along x in any layout, and by chance along y in some.
        let ratio = if axis == 0 && self.has_rows { 8.0 } else { 100.0 };
        !self.repeats
            && given.bends[axis] > (4.0 * self.bends[axis]).max(SLIGHT)
            && given.total() > ratio * self.total()
    }
}

/// What the values of an array that was copied without gaps say about the host's array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misreading {
    /// The host's axes are these of the array, fastest first.
    Order([usize; 3]),
    /// The host's rows are this many texels apart.
    Rows(usize),
    /// Its slices are this many rows apart.
    Slices(usize),
}

/// Whether the bytes start again after so many texels, as `i % 17` does. Such a pattern has seams in any layout.
pub fn is_periodic(bytes: &[u8], texel: usize) -> bool {
    let bytes = &bytes[..bytes.len().min(MOST_TEXELS * texel)];
    let first_change = bytes.chunks(texel).position(|it| *it != bytes[..texel.min(bytes.len())]).unwrap_or(MOST_TEXELS);
    let mut periods = 1..(bytes.len() / texel).saturating_sub(first_change + 2);
    periods.any(|period| bytes.starts_with(&bytes[period * texel..]))
}

pub fn misreading(bytes: &[u8], dtype: DataType, texel: usize, size: [usize; 3]) -> Option<Misreading> {
    let ([width, height, depth], given) = (size, Reading::tight(size, texel).roughness(bytes, dtype)?);
    if given.bends[0].max(given.bends[1]) < SLIGHT {
        return None;
    }
    let long = |size: [usize; 3]| size.into_iter().filter(|&length| length > 1).collect::<Vec<_>>();
    let orders = [[1, 0, 2], [2, 1, 0], [0, 2, 1], [1, 2, 0], [2, 0, 1]].into_iter().filter_map(|order| {
        let other = order.map(|axis| size[axis]);
        let is_new = long(other) != long(size) && other[0] > 1;
        is_new.then(|| (Misreading::Order(order), Reading::tight(other, texel), usize::from(other[0] == width)))
    });
    // Padding is shorter than what it pads.
    let padded = |length: usize| {
        let rounded = [64, 128, 256].map(|unit| length.next_multiple_of(unit));
        (length + 1..=length + 32).chain(rounded).filter(move |&padded| padded < 2 * length && length > 3)
    };
    let rows = padded(width).filter(|_| height > 2);
    let rows = rows.map(|pitch| (Misreading::Rows(pitch), Reading::pitched(size, texel, pitch * texel, height), 0));
    let slices = padded(height).filter(|_| depth > 1 && height > 2);
    let slices = slices.map(|rows| (Misreading::Slices(rows), Reading::pitched(size, texel, width * texel, rows), 1));
    let mut best = None::<(f64, Misreading)>;
    for (misreading, reading, axis) in orders.chain(rows).chain(slices) {
        // Unless the last axis is seen twice, any padding explains what is left.
        let is_seen = reading.steps[if reading.size[2] > 1 { 2 } else { 1 }] + 2 * reading.steps[1] <= bytes.len();
        let Some(roughness) = reading.roughness(bytes, dtype).filter(|_| is_seen) else { continue };
        if roughness.repeats && !given.repeats {
            return None;
        }
        if roughness.beats(&given, axis) && best.is_none_or(|(least, _)| roughness.total() < least) {
            best = Some((roughness.total(), misreading));
        }
    }
    best.map(|(_, misreading)| misreading).filter(|_| !is_periodic(bytes, texel))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(size: [usize; 3], value: impl FnMut(usize) -> f32) -> Option<Misreading> {
        let values: Vec<f32> = (0..size.iter().product()).map(value).collect();
        misreading(bytemuck::cast_slice(&values), DataType::F32, 4, size)
    }

    #[test]
    fn seams_give_away_the_hosts_layout() {
        let declared_backwards = |i: usize| 100.0 * (i / 8 + i / 2 % 4 + i % 2) as f32;
        assert_eq!(judge([5, 4, 2], declared_backwards), Some(Misreading::Order([2, 1, 0])));
        assert_eq!(judge([24, 10, 1], |i| (i / 10 + 50 * (i % 10)) as f32), Some(Misreading::Order([1, 0, 2])));
        let padded = |i: usize| if i % 23 < 20 { (i % 23 + 100 * (i / 23)) as f32 } else { 0.0 };
        assert_eq!(judge([20, 12, 1], padded), Some(Misreading::Rows(23)));
        let spaced = |i: usize| if i / 8 % 10 < 8 { (i % 8 + 10 * (i / 8 % 10) + 100 * (i / 80)) as f32 } else { -1.0 };
        assert_eq!(judge([8, 8, 6], spaced), Some(Misreading::Slices(10)));
    }

    #[test]
    fn the_patterns_of_test_programs_are_not_taken_for_seams() {
        let (lengths, mut taken) = ([2, 4, 5, 10, 16, 30], Vec::new());
        for (width, height, depth) in
            lengths.into_iter().flat_map(|a| lengths.map(|b| [(a, b, 1), (a, b, 3), (a, 6, b)])).flatten()
        {
            let mut random = fastrand::Rng::with_seed(1);
            let noise: Vec<f32> = (0..width * height * depth).map(|_| random.f32()).collect();
            for pattern in 0..12 {
                let value = |i: usize| {
                    let (x, y, z) = (i % width, i / width % height, i / width / height);
                    match pattern {
                        0 => noise[i],
                        1 => (i as f32 * 0.1).sin(),
                        2 => (x as f32 * 0.3).sin() * (y as f32 * 0.2).cos() + z as f32,
                        3 => i as f32,
                        4 => (i % 17) as f32,
                        5 => (i % 256) as f32,
                        6 => (i * 37 % 101) as f32,
                        7 => (x + 10 * y + 100 * z) as f32,
                        8 => ((x + y + z) % 2) as f32,
                        9 => ((x * 7 + y * 13 + z) % 256) as f32,
                        10 => (x ^ y ^ z) as f32,
                        _ => (x * y + z * z) as f32,
                    }
                };
                taken.extend(judge([width, height, depth], value).map(|it| (pattern, [width, height, depth], it)));
            }
        }
        assert_eq!(taken, []);
    }
}
