//! OpenEXR, through the crate that `image` uses for it. `image` itself takes only RGB, and only as f32.

use std::ops::Range;
use std::sync::Arc;

use ::exr::meta::attribute::LevelMode;
use ::exr::meta::{BlockDescription, MetaData};
use ::exr::prelude::{FlatSamples, ReadChannels, ReadLayers, SampleType, read};

use super::decoded::{RESAVE, replaced};
use crate::bytes::{Bytes, Window};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::reader::{Hints, Opened};
use crate::volume::{DataType, Header, Size, Source};

fn explain(error: ::exr::error::Error) -> Error {
    match error {
        ::exr::error::Error::Io(error) => error.into(),
        ::exr::error::Error::NotSupported(what) => Error::unsupported(format!("this kind of OpenEXR ({what})"), RESAVE),
        error => Error::damaged(error),
    }
}

struct Exr {
    header: Header,
    file: Arc<dyn Bytes>,
    /// For each of our channels, its place in the file, which sorts them by name.
    order: Vec<usize>,
}

pub fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let file = input.bytes()?;
    let parts = MetaData::read_from_buffered(Window::over(&file, 0..file.length()?), false).map_err(explain)?.headers;
    let part =
        parts.iter().find(|part| !part.deep).ok_or_else(|| Error::unsupported("deep OpenEXR", "Flatten it first"))?;
    let channels = &part.channels.list;
    if channels.iter().any(|channel| channel.sampling.0 != 1 || channel.sampling.1 != 1) {
        return Err(Error::unsupported("OpenEXR with subsampled channels", "Save it as RGB"));
    }
    let has = |kind| channels.iter().any(|channel| channel.sample_type == kind);
    let dtype = match [SampleType::F16, SampleType::F32, SampleType::U32].map(has) {
        [true, false, false] => DataType::F16,
        [_, _, false] => DataType::F32,
        [false, false, true] => DataType::U32,
        _ => DataType::F64,
    };
    let size = Size::new(part.layer_size.0, part.layer_size.1, 1);
    let header = Header { channels: channels.len(), ..Header::new(size, dtype) };
    header.check_read()?;
    limits::check_piece(header.total_bytes(), file.length()?)?;

    let names: Vec<String> = channels.iter().map(|channel| channel.name.to_string()).collect();
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&index| {
        let (layer, own) = names[index].rsplit_once('.').unwrap_or(("", &names[index]));
        (layer, ["R", "G", "B", "X", "Y", "A"].iter().position(|&usual| usual == own).unwrap_or(usize::MAX))
    });
    let names = order.iter().map(|&index| &*names[index]).collect::<Vec<_>>().join(", ");
    let notes = [
        (!["R, G, B", "R, G, B, A", "Y", "Y, A"].contains(&&*names)).then(|| format!("the channels are {names}")),
        (parts.len() > 1).then(|| format!("only the first flat one of its {} parts is read", parts.len())),
        matches!(part.blocks, BlockDescription::Tiles(tiles) if tiles.level_mode != LevelMode::Singular)
            .then(|| "only the largest of its levels is read".into()),
        (part.data_window() != part.shared_attributes.display_window)
            .then(|| "its data window is read, which differs from its display window".into()),
    ];
    Ok(Opened { notes: notes.into_iter().flatten().collect(), ..Opened::new(Exr { header, file, order }) })
}

impl Source for Exr {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_slices(&self, _frame: usize, _slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        let Header { size, channels, dtype, .. } = self.header;
        let reader =
            read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer().all_attributes();
        let layer = reader
            .non_parallel()
            .from_buffered(Window::over(&self.file, 0..self.file.length()?))
            .map_err(explain)?
            .layer_data;
        if (layer.size.0, layer.size.1, layer.channel_data.list.len()) != (size.x, size.y, channels) {
            return Err(replaced());
        }
        for (channel, &index) in self.order.iter().enumerate() {
            let places = out.chunks_exact_mut(dtype.bytes()).skip(channel).step_by(channels);
            match &layer.channel_data.list[index].sample_data {
                FlatSamples::F16(values) => store(values, DataType::F16, dtype, places),
                FlatSamples::F32(values) => store(values, DataType::F32, dtype, places),
                FlatSamples::U32(values) => store(values, DataType::U32, dtype, places),
            }
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.file.verify()
    }
}

/// Values that keep their type keep their bits, a NaN's too.
fn store<'a, T: bytemuck::Pod + Into<f64>>(
    values: &[T],
    own: DataType,
    dtype: DataType,
    places: impl Iterator<Item = &'a mut [u8]>,
) {
    for (place, &value) in places.zip(values) {
        match own == dtype {
            true => place.copy_from_slice(bytemuck::bytes_of(&value)),
            false => dtype.encode(&[value.into()], place),
        }
    }
}
