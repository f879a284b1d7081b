//! How a picture's surface lies in the volume.

use glam::{DAffine3, DMat3, DVec3};

use super::Plane;
use crate::volume::{Axis, PerAxis, Size};

/// What becomes of a [`Viewport`](super::Viewport)'s plane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Cut {
    /// It stays square to the axes.
    #[default]
    Straight,
    /// It turns about the volume's centre. Distances on it are in texels of the axis that ran across.
    Oblique {
        /// Right-handed turns about the axes that ran across, down and through, in that order.
        degrees: [f64; 3],
        /// The relative length of a texel along each axis.
        proportions: PerAxis<f64>,
    },
    /// Every slice lies side by side, in rows, with small gaps between them.
    Mosaic {
        /// The slices in each row.
        columns: usize,
    },
    /// A cube is unfolded about its +z face, so that faces meet along their real edges. The depth says which cube.
    Cross,
}

/// The column and row of +x, -x, +y, -y, +z and -z in a [`Cut::Cross`].
const CROSS: [[f64; 2]; 6] = [[2.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 2.0], [1.0, 1.0], [3.0, 1.0]];

/// A cut through a volume of known size. Places on it are across, down and through; places in the volume are in texels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheet {
    pub size: Size,
    pub plane: Plane,
    pub cut: Cut,
    /// The volume's lengths across, down and through.
    lengths: DVec3,
    to_volume: DAffine3,
}

impl Sheet {
    pub fn new(size: Size, plane: Plane, cut: Cut) -> Self {
        let [across, down, through] = plane.axes().map(|axis| DVec3::AXES[axis as usize]);
        let square = DMat3::from_cols(across, down, through);
        let lengths = DVec3::from(plane.axes().map(|axis| size[axis] as f64));
        let turned = match cut {
            Cut::Oblique { degrees, proportions } => {
                let [x, y, z] = degrees.map(f64::to_radians);
                let turn = DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
                // A quarter turn must land on texel centres exactly.
                let turn = DMat3::from_cols_array(&turn.to_cols_array().map(|f| if f.abs() < 1e-15 { 0.0 } else { f }));
                let unit = proportions[plane.axes()[0]];
                DMat3::from_diagonal(unit / DVec3::from(proportions.to_array())) * square * turn
            }
            Cut::Straight | Cut::Mosaic { .. } | Cut::Cross => square,
        };
        let to_volume = DAffine3::from_mat3_translation(turned, (square * lengths - turned * lengths) / 2.0);
        Self { size, plane, cut, lengths, to_volume }
    }

    /// A mosaic's columns, and the distance from one slice's corner to the next.
    fn tiling(&self) -> Option<(f64, [f64; 2])> {
        let Cut::Mosaic { columns } = self.cut else { return None };
        let stride = |length: f64| length + (length / 32.0).ceil();
        Some((columns.max(1) as f64, [stride(self.lengths.x), stride(self.lengths.y)]))
    }

    /// `None` between a mosaic's slices, and beside a cross.
    #[inline]
    pub fn in_volume(&self, place: [f64; 3]) -> Option<PerAxis<f64>> {
        let mut place = DVec3::from(place);
        if self.cut == Cut::Cross {
            let tile = (place / self.lengths).floor();
            let face = CROSS.iter().position(|&own| own == [tile.x, tile.y])?;
            let slice = 6.0 * (place.z / 6.0).floor() + face as f64;
            place = (place - tile * self.lengths).with_z(slice + 0.5);
        }
        if let Some((columns, strides)) = self.tiling() {
            let [column, row] = [0, 1].map(|side| (place[side] / strides[side]).floor());
            place = DVec3::new(place.x - column * strides[0], place.y - row * strides[1], row * columns + column + 0.5);
            if !((0.0..columns).contains(&column) && row >= 0.0 && place.cmplt(self.lengths).all()) {
                return None;
            }
        }
        Some(self.to_volume.transform_point3(place).to_array().into())
    }

    /// In a mosaic, the place is on the nearest slice.
    pub fn place_of(&self, texels: PerAxis<f64>) -> [f64; 3] {
        let place = self.to_volume.inverse().transform_point3(texels.to_array().into());
        if self.cut == Cut::Cross {
            let [column, row] = CROSS[(place.z.floor() as i64).rem_euclid(6) as usize];
            return [place.x + column * self.lengths.x, place.y + row * self.lengths.y, place.z];
        }
        let Some((columns, strides)) = self.tiling() else { return place.to_array() };
        let slice = place.z.floor().clamp(0.0, self.lengths.z - 1.0);
        [place.x + slice % columns * strides[0], place.y + (slice / columns).floor() * strides[1], place.z]
    }

    /// The move through the volume for one unit across, down and through.
    pub fn directions(&self) -> DMat3 {
        self.to_volume.matrix3
    }

    /// The volume's sides, in the units of the sheet.
    pub fn sides(&self) -> DVec3 {
        let inverse = self.directions().inverse();
        Axis::ALL.map(|axis| inverse.col(axis as usize).length() * self.size[axis] as f64).into()
    }

    /// The corner and size of a rectangle that holds all of the volume, however an oblique sheet is turned.
    pub fn bounds(&self) -> [[f64; 2]; 2] {
        let lengths = [self.lengths.x, self.lengths.y];
        match (self.cut, self.tiling()) {
            (_, Some((columns, strides))) => {
                let counts = [columns.min(self.lengths.z), (self.lengths.z / columns).ceil()];
                [[0.0; 2], [0, 1].map(|side| (counts[side] - 1.0) * strides[side] + lengths[side])]
            }
            (Cut::Oblique { .. }, _) => {
                let diagonal = self.sides().length().ceil();
                [lengths.map(|length| ((length - diagonal) / 2.0).floor()), [diagonal + 1.0; 2]]
            }
            (Cut::Cross, _) => [[0.0; 2], [4.0 * lengths[0], 3.0 * lengths[1]]],
            _ => [[0.0; 2], lengths],
        }
    }

    /// The volume's twelve edges, each with the axis that it runs along. Those from the origin come first on each axis.
    pub fn edges(&self) -> impl Iterator<Item = (Axis, [PerAxis<f64>; 2])> {
        let size = self.size;
        let corner = move |bits: usize| PerAxis::from_fn(|axis| ((bits >> axis as usize & 1) * size[axis]) as f64);
        Axis::ALL.into_iter().flat_map(move |axis| {
            let bit = 1 << axis as usize;
            (0..8).filter(move |bits| bits & bit == 0).map(move |bits| (axis, [corner(bits), corner(bits | bit)]))
        })
    }

    /// The corners of the polygon in which the sheet meets the volume at a depth, in order.
    pub fn section(&self, depth: f64) -> Vec<PerAxis<f64>> {
        let crossing = |(_, ends): (Axis, [PerAxis<f64>; 2])| {
            let [from, to] = ends.map(|end| DVec3::from(self.place_of(end)));
            let share = (depth - from.z) / (to.z - from.z);
            (0.0..=1.0).contains(&share).then(|| from.lerp(to, share))
        };
        let mut corners: Vec<DVec3> = self.edges().filter_map(crossing).collect();
        let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
        let angle = |corner: &DVec3| (*corner - middle).truncate().to_angle();
        corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        corners.dedup_by(|a, b| a.abs_diff_eq(*b, 1e-9));
        corners.into_iter().filter_map(|corner| self.in_volume(corner.to_array())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size::new(4, 6, 8);

    #[test]
    fn a_quarter_turn_shows_another_plane_in_true_proportions() {
        let cut = Cut::Oblique { degrees: [90.0, 0.0, 0.0], proportions: PerAxis::new(1.0, 1.0, 2.0) };
        let sheet = Sheet::new(SIZE, Plane::Xy, cut);
        assert_eq!(sheet.in_volume([2.0, 3.0, 4.0]), Some(PerAxis::new(2.0, 3.0, 4.0)));
        assert_eq!(sheet.in_volume([2.5, 5.0, 4.0]), Some(PerAxis::new(2.5, 3.0, 5.0)));
        assert_eq!(sheet.place_of(PerAxis::new(2.5, 1.0, 5.0)), [2.5, 5.0, 6.0]);
        assert_eq!((sheet.sides().to_array(), sheet.section(4.0).len()), ([4.0, 6.0, 16.0], 4));
    }

    #[test]
    fn a_mosaic_has_every_slice_once() {
        let sheet = Sheet::new(SIZE, Plane::Xz, Cut::Mosaic { columns: 4 });
        assert_eq!(sheet.bounds(), [[0.0; 2], [19.0, 17.0]]);
        assert_eq!(sheet.in_volume([6.5, 11.5, 0.0]), Some(PerAxis::new(1.5, 5.5, 2.5)));
        assert_eq!(sheet.place_of(PerAxis::new(1.5, 5.5, 2.5)), [6.5, 11.5, 5.5]);
        for gap in [[4.5, 1.0], [11.0, 11.0], [21.0, 1.0], [-1.5, 11.0], [1.0, -2.0]] {
            assert_eq!(sheet.in_volume([gap[0], gap[1], 0.0]), None, "{gap:?}");
        }
    }
}
