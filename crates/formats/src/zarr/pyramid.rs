//! Makes the coarser levels of an image, a slice at a time.

use rayon::prelude::*;

use crate::error::Result;
use crate::volume::{Buffer, Header, Size};

/// An axis of this length or less stays as it is, so a thin stack keeps its slices.
const SHORT: usize = 64;

/// What a texel is made of the up to eight that it covers in the level before.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reduction {
    /// Leaves out NaN.
    Mean,
    /// Invents no value, as labels need.
    First,
}

/// The size of the level after one, if there is one.
pub(super) fn halved(size: Size) -> Option<Size> {
    let next = Size::from_fn(|axis| if size[axis] > SHORT { size[axis].div_ceil(2) } else { size[axis] });
    (next != size).then_some(next)
}

/// One slice of the level of `size`, from the two slices of the level before that it covers. One may be empty.
pub(super) fn reduce(slices: &[&[u8]], from: &Header, size: Size, reduction: Reduction) -> Result<Buffer> {
    let (across, down) = (from.size.x.div_ceil(size.x), from.size.y.div_ceil(size.y));
    let (channels, texel) = (from.channels, from.texel_bytes());
    let mut slice = Buffer::zeroed(size.x * size.y * texel)?;
    slice.par_chunks_exact_mut(size.x * texel).enumerate().for_each(|(y, out)| {
        let rows = slices.iter().flat_map(|slice| slice.chunks_exact(from.row_bytes()).skip(y * down).take(down));
        if reduction == Reduction::First {
            let firsts = rows.take(1).flat_map(|row| row.chunks_exact(texel).step_by(across));
            return out.chunks_exact_mut(texel).zip(firsts).for_each(|(out, first)| out.copy_from_slice(first));
        }
        let (mut values, mut sums) = (vec![0.0; from.size.x * channels], vec![(0.0, 0.0); size.x * channels]);
        for row in rows {
            from.dtype.decode(row, &mut values);
            for (sums, covered) in sums.chunks_exact_mut(channels).zip(values.chunks(across * channels)) {
                for texel in covered.chunks_exact(channels) {
                    for ((sum, count), value) in sums.iter_mut().zip(texel).filter(|(_, value)| !value.is_nan()) {
                        // An eighth of each is exact, and their sum cannot overflow.
                        (*sum, *count) = (*sum + value / 8.0, *count + 0.125);
                    }
                }
            }
        }
        from.dtype.encode(&sums.iter().map(|(sum, count)| sum / count).collect::<Vec<f64>>(), out);
    });
    Ok(slice)
}

#[cfg(all(test, feature = "zarr"))]
mod tests {
    use super::*;
    use crate::volume::{DataType, Geometry, PerAxis, TexelIndex, Volume, World};
    use crate::{Hints, Writer};

    #[test]
    fn a_pyramid_halves_long_axes_and_keeps_each_level_in_its_place() {
        let (size, folder) = (Size::new(131, 3, 67), tempfile::tempdir().unwrap());
        let steps = PerAxis::new(World::new(2.0, 0.0, 0.0), World::new(0.0, 3.0, 0.0), World::new(0.0, 0.0, 5.0));
        let geometry = Geometry::from_steps(Some(World::new(10.0, 20.0, 30.0)), steps, None);
        let value = |TexelIndex { x, y, z }| [if x == 1 { f32::NAN } else { (x + 1000 * z) as f32 }, y as f32];
        let values: Vec<f32> = (0..size.count()).flat_map(|i| value(size.texel_at(i))).collect();
        let header = Header { channels: 2, geometry, ..Header::new(size, DataType::F32) };
        let volume = Volume::from_bytes(header, bytemuck::cast_slice(&values)).unwrap();
        for (is_labels, inner, first, origin) in
            [(false, 4504.5, 500.0, [13.0, 20.0, 32.5]), (true, 4004.0, 0.0, [10.0, 20.0, 30.0])]
        {
            let path = folder.path().join("image.zarr");
            Writer::for_path(&path).unwrap().with_pyramid(is_labels).unwrap().write(&volume, &path, true).unwrap();
            let levels = crate::stored_levels(&path, Some("0"), None).unwrap();
            let sizes: Vec<_> = levels.iter().map(|level| level.size).collect();
            assert_eq!(sizes, [size, Size::new(66, 3, 34), Size::new(33, 3, 34)]);
            assert_eq!(levels[0].chunk, Some(Size::new(128, 3, 64)));
            let read = |level: usize| {
                let hints = Hints { variable: Some(levels[level].variable.clone()), ..Default::default() };
                Volume::read(&*crate::open(&path, &hints).unwrap().1.source, 0).unwrap()
            };
            let at = |x, y, z| read(1).stored(TexelIndex::new(x, y, z)).unwrap();
            assert_eq!(read(0).bytes(), volume.bytes());
            assert_eq!([at(2, 1, 2), at(0, 0, 0), at(65, 2, 33)], [[inner, 1.0], [first, 0.0], [66130.0, 2.0]]);
            let geometry = read(2).header().geometry.clone();
            assert_eq!((geometry.origin, geometry.spacing()), (Some(origin.into()), Some([8.0, 3.0, 10.0].into())));
        }
    }
}
