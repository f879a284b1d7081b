//! From a direction to a place on one of a cube's faces, and from one face to the next.

use super::level::flushed;
use super::tables::RECIPROCAL;
use crate::volume::Coordinate;

/// For +x, -x, +y, -y, +z and -z: the axis and the sign of the face's u, of its v, and of its centre.
const FACES: [[(usize, i8); 3]; 6] = [
    [(2, -1), (1, -1), (0, 1)],
    [(2, 1), (1, -1), (0, -1)],
    [(0, 1), (2, 1), (1, 1)],
    [(0, 1), (2, -1), (1, -1)],
    [(0, 1), (1, -1), (2, 1)],
    [(0, -1), (1, -1), (2, -1)],
];

/// Where a direction meets the cube.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FacePoint {
    pub face: usize,
    /// Normalized coordinates, which can have more bits than an f32.
    pub uv: [f64; 2],
}

impl FacePoint {
    pub fn of(direction: Coordinate) -> Self {
        let parts = direction.to_array();
        let factor = reciprocal(parts.into_iter().map(f32::abs).fold(f32::NAN, f32::max));
        let scaled = parts.map(|part| part * factor);
        let rank = |axis: usize| if scaled[axis].is_nan() { -1.0 } else { flushed(scaled[axis]).abs().min(2.0) };
        // The last of equals wins, so ties go to z and then y.
        let axis = (0..3).max_by(|&a, &b| rank(a).total_cmp(&rank(b))).unwrap_or(2);
        let face = 2 * axis + usize::from(flushed(scaled[axis]) < 0.0);
        let uv = [0, 1].map(|side| {
            let (axis, sign) = FACES[face][side];
            // No later step keeps 30 bits, and cutting here makes the sum exact.
            let one = f64::from(1 << 30);
            ((f64::from(sign) * flushed(scaled[axis]).clamp(-1.0, 1.0) * one).floor() / one + 1.0) / 2.0
        });
        Self { face, uv }
    }

    /// A direction that points at it. Beyond 0..1, that is at another face.
    pub fn direction(self) -> Coordinate {
        let mut direction = [0.0; 3];
        for ((axis, sign), part) in FACES[self.face].into_iter().zip([self.uv[0], self.uv[1], 1.0]) {
            direction[axis] = (f64::from(sign) * (2.0 * part - 1.0)) as f32;
        }
        direction.into()
    }

    pub fn face_name(self) -> &'static str {
        ["+x", "-x", "+y", "-y", "+z", "-z"][self.face]
    }
}

/// `rcp.approx.ftz.f32` of a magnitude: a quadratic from a table, whose squarer drops its low partial products.
fn reciprocal(value: f32) -> f32 {
    if !value.is_normal() {
        return if value.is_subnormal() { f32::INFINITY } else { value.recip() };
    }
    let bits = i64::from(value.to_bits());
    let ([constant, slope, curvature], t) = (RECIPROCAL[(bits >> 16 & 127) as usize].map(i64::from), bits & 0xFFFF);
    // Bit i meets itself once, and each lower bit twice. Whatever lands below bit 17 is dropped before the sum.
    let row = |i: i64| (t >> i & 1) * ((1 << (2 * i) >> 17) + ((t & ((1 << i) - 1)) << (i + 1) >> 17));
    let square: i64 = (0..16).map(row).sum();
    let mantissa = ((constant << 13) + 2023 - slope * t + curvature * square) >> 15;
    let result = mantissa as f64 * f64::from_bits(((1023 + 103 - (bits >> 23)) as u64) << 52);
    if result < f64::from(f32::MIN_POSITIVE) { 0.0 } else { result as f32 }
}

/// The face, x and y of a texel that is on `face` or one step off it. `None` past a corner, where there is no texel.
pub(super) fn across_seam(face: usize, index: [i64; 2], side: usize) -> Option<[usize; 3]> {
    let n = side as i64;
    let off = match index.map(|i| !(0..n).contains(&i)) {
        [false, false] => return Some([face, index[0] as usize, index[1] as usize]),
        [true, true] => return None,
        [is_off_in_x, _] => usize::from(!is_off_in_x),
    };
    // The texel's centre, in half texels from the cube's, once it is folded over the edge.
    let mut centre = [0; 3];
    let [u, v] = index.map(|i| (2 * i + 1 - n).clamp(-n, n));
    for ((axis, sign), part) in FACES[face].into_iter().zip([u, v, n - 1]) {
        centre[axis] = i64::from(sign) * part;
    }
    let axis = FACES[face][off].0;
    let next = 2 * axis + usize::from(centre[axis] < 0);
    let [x, y] = [0, 1].map(|side| {
        let (axis, sign) = FACES[next][side];
        ((i64::from(sign) * centre[axis] + n - 1) >> 1).clamp(0, n - 1) as usize
    });
    Some([next, x, y])
}
