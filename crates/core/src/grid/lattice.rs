//! The f32 coordinates that a back end fetches at. Both back ends get the same bits.

use glam::DAffine3;

use crate::volume::{Axis, Block, Coordinate, PerAxis, Size, TexelIndex};

/// An affine map over a block of output indices.
#[derive(Clone, Debug)]
pub struct AffineBlock {
    /// One row for each axis: the factors of output x, y and z, then the constant.
    pub rows: [[f64; 4]; 3],
    pub block: Block,
}

impl AffineBlock {
    pub fn new(map: DAffine3, block: Block) -> Self {
        let columns = map.to_cols_array_2d();
        Self { rows: [0, 1, 2].map(|axis| columns.map(|column| column[axis])), block }
    }

    /// The value at a whole output index. The kernels add in this order, and fuse nothing.
    #[inline(always)]
    pub fn at(&self, axis: usize, [x, y, z]: [f64; 3]) -> f64 {
        let row = &self.rows[axis];
        (row[0] * x + row[1] * y) + (row[2] * z + row[3])
    }

    /// The output index of a sample of the block.
    #[inline(always)]
    pub fn index(&self, x: usize, y: usize, z: usize) -> [f64; 3] {
        [self.block.x.start + x, self.block.y.start + y, self.block.z.start + z].map(|index| index as i64 as f64)
    }

    /// How far along in memory the texels lie that are needed two slices later. `scale` turns the map's values into texels.
    pub fn lookahead(&self, source: Size, scale: [f64; 3]) -> isize {
        let [x, y, z] = [0, 1, 2].map(|axis| (2.0 * self.rows[axis][2] * scale[axis]).round());
        ((z * source.y as f64 + y) * source.x as f64 + x) as i32 as isize
    }

    /// The least and greatest value in the block. Rounding keeps order, so they are at its corners.
    pub fn extremes(&self, axis: Axis) -> [f64; 2] {
        self.extremes_of(|corner| self.at(axis as usize, corner))
    }

    /// The same for any function of the output index that keeps order.
    pub fn extremes_of(&self, value: impl Fn([f64; 3]) -> f64) -> [f64; 2] {
        let last = self.block.size().to_array().map(|length| length - 1);
        let corners =
            (0..8).map(|bits| self.index((bits & 1) * last[0], (bits >> 1 & 1) * last[1], (bits >> 2) * last[2]));
        let values = corners.map(value);
        values.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], value| [least.min(value), most.max(value)])
    }
}

/// Samples in order, with x fastest.
#[derive(Clone, Debug)]
pub enum Lattice<'a> {
    Points(&'a [Coordinate]),
    /// Every combination of the coordinates on each axis.
    Separable(PerAxis<Vec<f32>>),
    /// Computed in f64, and rounded once.
    Affine(AffineBlock),
}

impl Lattice<'_> {
    pub fn size(&self) -> Size {
        match self {
            Self::Points(points) => Size::new(points.len(), 1, 1),
            Self::Separable(axes) => Size::from_fn(|axis| axes[axis].len()),
            Self::Affine(map) => map.block.size(),
        }
    }

    #[inline]
    pub fn point(&self, TexelIndex { x, y, z }: TexelIndex) -> Coordinate {
        match self {
            Self::Points(points) => points[x],
            Self::Separable(axes) => Coordinate::new(axes.x[x], axes.y[y], axes.z[z]),
            Self::Affine(map) => Coordinate::from_fn(|axis| map.at(axis as usize, map.index(x, y, z)) as f32),
        }
    }

    /// Writes one axis's coordinates for consecutive samples of a row.
    #[inline(always)]
    pub fn fill_row(&self, axis: Axis, [x, y, z]: [usize; 3], run: &mut [f32]) {
        if let Self::Affine(map) = self {
            let [first, y, z] = map.index(x, y, z);
            run.iter_mut()
                .zip(0..)
                .for_each(|(out, i)| *out = map.at(axis as usize, [first + f64::from(i), y, z]) as f32);
        } else if let Self::Points(points) = self {
            let parts: &[[f32; 3]] = bytemuck::cast_slice(&points[x..]);
            run.iter_mut().zip(parts).for_each(|(out, point)| *out = point[axis as usize]);
        } else {
            run.iter_mut().zip(x..).for_each(|(out, x)| *out = self.point(TexelIndex::new(x, y, z))[axis]);
        }
    }
}
