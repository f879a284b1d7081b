//! What the uploaded array holds, beside what the host holds.

use rayon::prelude::*;

use super::Texture;
use crate::Result;
use crate::backend::LoadedTexels;
use crate::cpu::blend;
use crate::cuda::Tally;
use crate::named::named_enum;
use crate::texture::{Filter, ReadMode, Setup, upload};
use crate::volume::Volume;

const TEXELS_AT_ONCE: usize = 4096;

/// A summary of values in the texels' units: physical ones for a float format, and stored ones for an integer format.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// All values, without the channels that only pad a texel.
    pub count: u64,
    /// How many are NaN or infinite.
    pub not_finite: u64,
    /// The sum of the finite ones, in f64. Its last digits depend on the order of adding.
    pub sum: f64,
    /// The least and greatest finite one.
    pub range: Option<[f64; 2]>,
}

impl From<Tally> for Totals {
    fn from(Tally { count, finite, sum, least, greatest, .. }: Tally) -> Self {
        Self { count, not_finite: count - finite, sum, range: (finite > 0).then_some([least, greatest]) }
    }
}

named_enum! {
    /// Whether a copy worked. It comes from checksums, since equal totals would hide values that changed places.
    #[non_exhaustive]
    Verdict, "a verdict" {
        /// Every value is the host's, and in its place.
        Same = "same",
        /// The copy worked, but the texel type or the channel count does not hold all of the host's data.
        Converted = "converted",
        /// The values are the host's, in other places.
        Rearranged = "rearranged",
        /// The values are not the host's.
        Different = "different",
    }
}

impl Verdict {
    /// Whether the array holds the texels that it was meant to.
    pub fn copy_worked(self) -> bool {
        matches!(self, Self::Same | Self::Converted)
    }

    /// What it means, and what to check.
    pub fn message(self) -> &'static str {
        match self {
            Self::Same => "The copy worked: the array holds every value of the host's, each in its place.",
            Self::Converted => {
                "The copy worked, but the texel type or channel count does not hold all of the host's data."
            }
            Self::Rearranged => {
                "The array holds the host's values in other places. Check the extent and the axis order."
            }
            Self::Different => {
                "The array does not hold the host's values. Check the pitch, the slice height, the extent and the type."
            }
        }
    }
}

/// The host's totals beside the array's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Readback {
    /// Of the host's volume.
    pub host: Totals,
    /// Of the uploaded array.
    pub device: Totals,
    /// Whether a card reduced the array. Otherwise the CPU did, from the texels that a card would be given.
    pub is_from_gpu: bool,
    /// Whether the copy worked.
    pub verdict: Verdict,
}

impl Texture {
    /// Reduces the uploaded array where it lies, and judges it against `host`: the volume before any copy parameters.
    pub fn read_back(&self, host: &Volume) -> Result<Readback> {
        let mut setup = *self.setup();
        (setup.sampler.normalized, setup.sampler.filter, setup.sampler.read) =
            (false, Filter::Point, ReadMode::Element);
        // A texture's size, and the channels that are not padding.
        let shape = |volume: &Volume| (volume.header().size, volume.header().channels.min(setup.channels));
        let (size, channels) = shape(self.volume());
        let found = match self.loaded_volume("reading back the array")? {
            LoadedTexels::Cpu(levels) => tally_texels(&levels[0], &setup, channels),
            LoadedTexels::Cuda(array) => array.reduce(&setup, size, channels)?,
        };
        let (meant, changes) = upload(host, &setup, 0)?;
        let meant = tally_texels(&meant, &setup, shape(host).1);
        let verdict = match (found.count, found.value_hash) == (meant.count, meant.value_hash) {
            false => Verdict::Different,
            true if found.place_hash != meant.place_hash || shape(host) != (size, channels) => Verdict::Rearranged,
            true if changes.count > 0 || host.header().channels > channels => Verdict::Converted,
            true => Verdict::Same,
        };
        let host = tally_host(host, setup.format.is_float()).into();
        Ok(Readback { host, device: found.into(), is_from_gpu: self.is_on_gpu(), verdict })
    }
}

/// `part` is given its first texel's number. Merging in order makes the sum the same on any number of cores.
fn tally_in_parts(volume: &Volume, part: impl Fn(usize, &[u8]) -> Tally + Sync) -> Tally {
    let parts = volume.bytes().par_chunks(TEXELS_AT_ONCE * volume.header().texel_bytes()).enumerate();
    let tallies: Vec<Tally> = parts.map(|(i, bytes)| part(i * TEXELS_AT_ONCE, bytes)).collect();
    tallies.into_iter().fold(Tally::EMPTY, Tally::merge)
}

fn tally_host(volume: &Volume, is_physical: bool) -> Tally {
    let header = volume.header();
    tally_in_parts(volume, |_, bytes| {
        let (mut tally, mut values) = (Tally::EMPTY, vec![0.0; bytes.len() / header.dtype.bytes()]);
        header.dtype.decode(bytes, &mut values);
        values.into_iter().for_each(|value| tally.add_value(if is_physical { header.physical(value) } else { value }));
        tally
    })
}

/// What kernels/reduce.cu computes.
fn tally_texels(texels: &Volume, setup: &Setup, channels: usize) -> Tally {
    tally_in_parts(texels, |first, bytes| {
        let mut tally = Tally::EMPTY;
        for (i, texel) in bytes.chunks_exact(texels.header().texel_bytes()).enumerate() {
            for (channel, value) in texel.chunks_exact(setup.format.bytes()).take(channels).enumerate() {
                let raw = match *value {
                    [byte] => byte.into(),
                    [first, second] => u16::from_ne_bytes([first, second]).into(),
                    _ => bytemuck::pod_read_unaligned(value),
                };
                let bits = blend::read_point(setup, raw);
                tally.add_value(setup.fetched_value(bits));
                tally.add_bits(bits, (first + i) * channels + channel);
            }
        }
        tally
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, BackendChoice, DataType, Header, Size, TextureOptions};

    fn read_back(uploaded: &Volume, host: &Volume, format: Option<DataType>) -> Readback {
        let options = TextureOptions { format, ..Default::default() };
        Texture::new(&Backend::cpu(), uploaded, &options).unwrap().read_back(host).unwrap()
    }

    fn row(values: &[f32]) -> Volume {
        Volume::from_values(Size::new(values.len(), 1, 1), 1, values).unwrap()
    }

    #[test]
    fn totals_leave_out_padding_and_what_is_not_finite() {
        let volume =
            Volume::from_values(Size::new(2, 1, 1), 3, &[1.0, 2.0, f32::NAN, 4.0, f32::INFINITY, 6.5]).unwrap();
        let totals = Totals { count: 6, not_finite: 2, sum: 13.5, range: Some([1.0, 6.5]) };
        let expected = Readback { host: totals, device: totals, is_from_gpu: false, verdict: Verdict::Same };
        assert_eq!(read_back(&volume, &volume, None), expected);
    }

    #[test]
    fn totals_are_in_the_units_of_the_texels() {
        let header = Header { scale: 0.5, offset: 10.0, ..Header::new(Size::new(2, 1, 1), DataType::I16) };
        let volume = Volume::from_bytes(header, bytemuck::cast_slice(&[-4i16, 300])).unwrap();
        for (format, sum) in [(DataType::F32, 168.0), (DataType::I16, 296.0)] {
            let found = read_back(&volume, &volume, Some(format));
            assert_eq!((found.host.sum, found.device.sum, found.verdict), (sum, sum, Verdict::Same));
        }
    }

    #[test]
    fn the_verdict_sees_what_totals_hide() {
        let host = row(&[1.0, 2.0, 5.0, 300.0]);
        let verdict = |uploaded: Volume| read_back(&uploaded, &host, None).verdict;
        assert_eq!(verdict(row(&[1.0, 5.0, 2.0, 300.0])), Verdict::Rearranged);
        assert_eq!(
            verdict(Volume::from_values(Size::new(2, 2, 1), 1, host.values::<f32>().unwrap()).unwrap()),
            Verdict::Rearranged
        );
        assert_eq!(verdict(row(&[1.0, 3.0, 4.0, 300.0])), Verdict::Different);
        assert_eq!(verdict(row(&[1.0, 2.0, 5.0, 300.0, 0.0])), Verdict::Different);
        let narrowed = read_back(&host, &host, Some(DataType::U8));
        assert_eq!((narrowed.verdict, narrowed.host.sum, narrowed.device.sum), (Verdict::Converted, 308.0, 263.0));
    }

    #[test]
    #[ignore = "needs a Hopper GPU"]
    fn a_gpu_reduces_as_the_cpu_does() {
        let card = Backend::new(&BackendChoice::Cuda(vec![0])).unwrap();
        let mut random = fastrand::Rng::with_seed(5);
        let sizes = [Size::new(1, 1, 1), Size::new(37, 5, 3), Size::new(131, 67, 71), Size::new(2, 1, 32768)];
        for format in Setup::FORMATS {
            for (size, channels) in sizes.into_iter().flat_map(|size| (1..=4).map(move |channels| (size, channels))) {
                let header = Header { channels, ..Header::new(size, format) };
                let mut bytes = vec![0; header.frame_bytes()];
                random.fill(&mut bytes);
                let volume = Volume::from_bytes(header, &bytes).unwrap();
                let options = TextureOptions {
                    format: Some(format),
                    filter: Filter::Point,
                    normalized: true,
                    ..Default::default()
                };
                let Readback { host, device, is_from_gpu, verdict } =
                    Texture::new(&card, &volume, &options).unwrap().read_back(&volume).unwrap();
                let case = format!("{size}, {channels} of {format}");
                assert_eq!((is_from_gpu, verdict), (true, Verdict::Same), "{case}");
                assert_eq!(Totals { sum: host.sum, ..device }, host, "{case}");
                let largest = host.range.map_or(0.0, |[least, greatest]| greatest.max(-least));
                let slack = if format.is_float() { largest * 1e-9 } else { 0.0 };
                assert!((device.sum - host.sum).abs() <= slack, "{case}: {} and {}", device.sum, host.sum);
            }
        }
        let texture = Texture::new(&card, &row(&[2.0, 1.0]), &Default::default()).unwrap();
        assert_eq!(texture.read_back(&row(&[1.0, 2.0])).unwrap().verdict, Verdict::Rearranged);
    }
}
