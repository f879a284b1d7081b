//! What the host holds of a texture, and the texels that it becomes.

use rayon::prelude::*;

use super::descriptor::Descriptor;
use super::kind::TextureKind;
use super::packing::Packing;
use super::upload::{Changes, upload};
use crate::error::{Error, Result};
use crate::volume::{Buffer, Header, Size, Volume};

/// The host's side of a texture: its levels, and what its file says about them. Clones share the values.
#[derive(Clone, Debug)]
pub struct TextureData {
    /// Never empty.
    levels: Vec<Volume>,
    /// The same levels as they are packed.
    packed: Option<(Packing, Vec<Volume>)>,
    #[doc(hidden)]
    pub declared_kind: Option<TextureKind>,
    #[doc(hidden)]
    pub is_declared_srgb: bool,
}

impl From<Volume> for TextureData {
    fn from(volume: Volume) -> Self {
        Self { levels: vec![volume], packed: None, declared_kind: None, is_declared_srgb: false }
    }
}

impl TextureData {
    /// Levels of blocks, each row by row and then slice by slice. `size` is the first level's, in texels.
    pub fn packed(packing: Packing, kind: TextureKind, size: Size, levels: &[impl AsRef<[u8]>]) -> Result<Self> {
        let (mut stored, mut unpacked) = (Vec::new(), Vec::new());
        for (level, bytes) in levels.iter().enumerate() {
            let size = kind.level_size(size, level);
            stored.push(Volume::from_bytes(packing.stored_header(size), bytes.as_ref())?);
            unpacked.push(packing.unpack(&stored[level], size)?);
        }
        Ok(Self { declared_kind: Some(kind), ..Self::from_levels(unpacked)?.packed_as(packing, stored) })
    }

    /// A chain of mipmap levels, the largest first.
    pub fn from_levels(levels: Vec<Volume>) -> Result<Self> {
        let first = levels.first().ok_or_else(|| Error::invalid("the texture has no levels", "Give at least one"))?;
        let texel = |level: &Volume| format!("{} {}", level.header().channels, level.header().dtype);
        if let Some(odd) = levels.iter().position(|level| texel(level) != texel(first)) {
            let cause = format!("level {odd} has texels of {}, and level 0 of {}", texel(&levels[odd]), texel(first));
            return Err(Error::invalid(cause, "Save every level with the same type and channels"));
        }
        Ok(Self { levels, packed: None, declared_kind: None, is_declared_srgb: false })
    }

    /// `stored` has each level's [`Packing::stored_header`].
    #[doc(hidden)]
    pub fn packed_as(self, packing: Packing, stored: Vec<Volume>) -> Self {
        Self { packed: Some((packing, stored)), ..self }
    }

    /// Replaces the levels after the first with the first level of each of `mips`. The result is packed only if all
    /// are, and alike.
    #[doc(hidden)]
    pub fn with_mips(&self, mips: &[Self]) -> Result<Self> {
        let (Self { declared_kind, is_declared_srgb, .. }, all) = (self, || [self].into_iter().chain(mips));
        let stored =
            |it: &Self| it.packed.as_ref().filter(|_| it.packing() == self.packing()).map(|it| it.1[0].clone());
        Ok(Self {
            packed: self.packing().zip(all().map(stored).collect()),
            declared_kind: *declared_kind,
            is_declared_srgb: *is_declared_srgb,
            ..Self::from_levels(all().map(|it| it.levels[0].clone()).collect())?
        })
    }

    /// The whole chain from the first level, each texel the mean of the stored values that it covers in the level
    /// before. The result is no longer packed.
    pub fn with_box_mips(&self, kind: TextureKind) -> Result<Self> {
        let (size, mut mips) = (self.header().size, Vec::new());
        for level in 1..kind.full_chain(size) {
            mips.push(shrink(mips.last().unwrap_or(&self.levels[0]), kind.level_size(size, level))?);
        }
        self.with_mips(&mips.into_iter().map(Self::from).collect::<Vec<_>>())
    }

    /// The values of each level. Packed ones are unpacked.
    pub fn levels(&self) -> &[Volume] {
        &self.levels
    }

    /// How it is packed, if it is.
    pub fn packing(&self) -> Option<Packing> {
        self.packed.as_ref().map(|(packing, _)| *packing)
    }

    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        self.levels[0].header()
    }

    /// `descriptor` was resolved for this data.
    #[doc(hidden)]
    pub fn upload(&self, descriptor: &Descriptor) -> Result<Upload> {
        let mut changes = Changes::default();
        let stored = match self.packed.as_ref().filter(|_| descriptor.packing.is_some()) {
            Some((_, stored)) => stored[..descriptor.levels].to_vec(),
            None => {
                let convert = |level| upload(level, &descriptor.setup, 0);
                let converted = self.levels[..descriptor.levels].iter().map(convert).collect::<Result<Vec<_>>>()?;
                changes = converted.iter().fold(changes, |all, (_, more)| all.merge(*more));
                converted.into_iter().map(|(level, _)| level).collect()
            }
        };
        let as_filtered = |(level, stored): (usize, &Volume)| {
            let stored = match descriptor.pitch {
                Some(pitch) if pitch < stored.header().row_bytes() => overlap_rows(stored, pitch)?,
                _ => stored.clone(),
            };
            descriptor.packing.map_or(Ok(stored.clone()), |it| it.unpack(&stored, descriptor.level_size(level)))
        };
        Ok(Upload { texels: stored.iter().enumerate().map(as_filtered).collect::<Result<_>>()?, stored, changes })
    }
}

/// A texture's levels once they have left the host.
#[derive(Clone)]
pub struct Upload {
    /// What is copied to a card.
    pub stored: Vec<Volume>,
    /// What the filter sees.
    pub texels: Vec<Volume>,
    pub changes: Changes,
}

/// CUDA accepts a pitch that is shorter than the row, and row y still starts at byte `y * pitch`.
fn overlap_rows(image: &Volume, pitch: usize) -> Result<Volume> {
    let mut bytes = Buffer::zeroed(image.bytes().len())?;
    for (y, row) in bytes.chunks_exact_mut(image.header().row_bytes()).enumerate() {
        row.copy_from_slice(&image.bytes()[y * pitch..][..row.len()]);
    }
    Volume::from_buffer(image.header().clone(), bytes)
}

/// The texels of an axis of `from` that texel `i` of `to` covers, each with its share.
fn covered(i: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f64)> {
    let (start, end) = (i * from, (i + 1) * from);
    let share = move |j: usize| (end.min((j + 1) * to) - start.max(j * to)) as f64 / from as f64;
    (start / to..end.div_ceil(to)).map(move |j| (j, share(j)))
}

fn shrink(level: &Volume, size: Size) -> Result<Volume> {
    let from = level.header();
    let (channels, fill) = (from.channels, from.fill);
    let header = Header { channels, fill, scale: from.scale, offset: from.offset, ..Header::new(size, from.dtype) };
    let mut bytes = Buffer::zeroed(header.frame_bytes())?;
    bytes.par_chunks_exact_mut(header.row_bytes()).enumerate().for_each(|(row, out)| {
        let (mut values, mut means) = (vec![0.0; from.size.x * channels], vec![0.0; size.x * channels]);
        for (z, deep) in covered(row / size.y, from.size.z, size.z) {
            for (y, high) in covered(row % size.y, from.size.y, size.y) {
                from.dtype.decode(&level.bytes()[(z * from.size.y + y) * from.row_bytes()..], &mut values);
                // A fill is not a number to average, so it spreads as NaN does.
                values.iter_mut().filter(|value| Some(**value) == fill).for_each(|value| *value = f64::NAN);
                for (i, means) in means.chunks_exact_mut(channels).enumerate() {
                    for (x, wide) in covered(i, from.size.x, size.x) {
                        let pairs = means.iter_mut().zip(&values[x * channels..]);
                        pairs.for_each(|(mean, value)| *mean += deep * high * wide * value);
                    }
                }
            }
        }
        means.iter_mut().filter(|mean| mean.is_nan()).for_each(|mean| *mean = fill.unwrap_or(f64::NAN));
        from.dtype.encode(&means, out);
    });
    Volume::from_buffer(header, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn box_mips_weigh_odd_sizes_by_area_and_keep_layers_apart() {
        let values = [10f32, 20.0, 30.0, 40.0, 50.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        let rows = TextureData::from(Volume::from_values(Size::new(5, 1, 2), 1, &values).unwrap());
        let chain = rows.with_box_mips(TextureKind::OneDLayered).unwrap();
        let levels: Vec<_> = chain.levels().iter().map(|level| level.values::<f32>().unwrap()).collect();
        assert_eq!(levels[1..], [&[18.0, 42.0, 1.0, 1.0][..], &[30.0, 1.0]]);
    }
}
