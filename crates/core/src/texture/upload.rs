//! From stored values to texels.

use rayon::prelude::*;

use super::Setup;
use crate::error::Result;
use crate::volume::{Buffer, Header, Volume};

/// How a conversion changed values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Changes {
    pub count: u64,
    /// Not finite if a value overflowed, or if NaN became a number.
    pub largest: f64,
}

impl Changes {
    #[inline]
    pub fn record(&mut self, before: f64, after: f64) {
        if before != after && !(before.is_nan() && after.is_nan()) {
            let change = (before - after).abs();
            *self = self.merge(Self { count: 1, largest: if change.is_nan() { f64::INFINITY } else { change } });
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self { count: self.count + other.count, largest: self.largest.max(other.largest) }
    }

    /// A sentence about it, if anything changed.
    pub fn describe(self, action: &str) -> Option<String> {
        let values = if self.count == 1 { "value" } else { "values" };
        let size = match self.largest {
            largest if largest.is_finite() => format!(", by at most {largest:.3e}"),
            _ => ", some of them to or from NaN or infinity".to_owned(),
        };
        (self.count > 0).then(|| format!("{action} changed {} {values}{size}", self.count))
    }
}

/// Describes the texels. Float formats hold physical values; integer formats hold stored ones, with their scale.
pub fn texel_header(source: &Header, setup: &Setup) -> Header {
    let header = Header { dtype: setup.format, channels: setup.channels, ..source.clone() };
    if setup.format.is_float() { Header { scale: 1.0, offset: 0.0, fill: None, ..header } } else { header }
}

/// The texels that CUDA would be given. They share the volume's memory if nothing has to change.
pub fn upload(volume: &Volume, setup: &Setup, first_channel: usize) -> Result<(Volume, Changes)> {
    let (source, header) = (volume.header(), texel_header(volume.header(), setup));
    if uploads_unchanged(source, setup) {
        return Ok((volume.clone(), Changes::default()));
    }
    let mut texels = Buffer::zeroed(header.frame_bytes())?;
    let pieces =
        volume.bytes().par_chunks(4096 * source.texel_bytes()).zip(texels.par_chunks_mut(4096 * header.texel_bytes()));
    let changes = pieces
        .map(|(stored, texels)| convert_texels(source, setup, first_channel, stored, texels))
        .reduce(Changes::default, Changes::merge);
    Ok((Volume::from_buffer(header, texels)?, changes))
}

/// Whether the texels are the source's very bytes.
pub fn uploads_unchanged(source: &Header, setup: &Setup) -> bool {
    keeps_bits(source, setup) && source.channels == setup.channels
}

fn keeps_bits(source: &Header, setup: &Setup) -> bool {
    source.dtype == setup.format && (source.stores_physical() || !setup.format.is_float())
}

/// Converts a run of texels, taking channels from `first_channel` on. Channels that the source lacks become 0.
pub fn convert_texels(
    source: &Header,
    setup: &Setup,
    first_channel: usize,
    stored: &[u8],
    texels: &mut [u8],
) -> Changes {
    let (kept, width) = (setup.channels.min(source.channels - first_channel), setup.format.bytes());
    let mut changes = Changes::default();
    if keeps_bits(source, setup) {
        // Copying bytes keeps NaN payloads, which the point filter returns.
        if source.channels == setup.channels {
            texels.copy_from_slice(stored);
            return changes;
        }
        for (from, to) in stored.chunks_exact(source.texel_bytes()).zip(texels.chunks_exact_mut(setup.channels * width))
        {
            to[..kept * width].copy_from_slice(&from[first_channel * width..][..kept * width]);
            to[kept * width..].fill(0);
        }
        return changes;
    }
    let mut values = vec![0.0; stored.len() / source.dtype.bytes()];
    source.dtype.decode(stored, &mut values);
    let mut wanted = vec![0.0; texels.len() / width];
    for (from, to) in values.chunks_exact(source.channels).zip(wanted.chunks_exact_mut(setup.channels)) {
        for (from, to) in from[first_channel..].iter().zip(to) {
            *to = if setup.format.is_float() { source.physical(*from) } else { *from };
        }
    }
    setup.format.encode(&wanted, texels);
    values.resize(wanted.len(), 0.0);
    setup.format.decode(texels, &mut values);
    wanted.iter().zip(&values).for_each(|(&before, &after)| changes.record(before, after));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::texture::TextureOptions;
    use crate::volume::{DataType, Size};

    fn uploaded(volume: &Volume, format: Option<DataType>) -> (Volume, Changes) {
        let setup = TextureOptions { format, ..Default::default() }.resolve(volume.header()).unwrap();
        upload(volume, &setup, 0).unwrap()
    }

    #[test]
    fn floats_hold_physical_values_and_integers_hold_stored_ones() {
        let header =
            Header { scale: 0.5, offset: 10.0, fill: Some(-1.0), ..Header::new(Size::new(3, 1, 1), DataType::I16) };
        let volume = Volume::from_bytes(header, bytemuck::cast_slice(&[4i16, -1, 300])).unwrap();
        let (floats, changes) = uploaded(&volume, None);
        assert_eq!(format!("{:?}", floats.values::<f32>().unwrap()), "[12.0, NaN, 160.0]");
        assert_eq!(changes.count, 0);
        let (bytes, changes) = uploaded(&volume, Some(DataType::U8));
        assert_eq!((bytes.bytes(), changes), (&[4, 0, 255][..], Changes { count: 2, largest: 45.0 }));
    }

    #[test]
    fn three_channels_gain_a_fourth_of_zeros() {
        let volume = Volume::from_values(Size::new(2, 1, 1), 3, &[1u8, 2, 3, 4, 5, 6]).unwrap();
        assert_eq!(uploaded(&volume, None).0.bytes(), [1, 2, 3, 0, 4, 5, 6, 0]);
    }
}
