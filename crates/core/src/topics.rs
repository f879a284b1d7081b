//! Random textures and fetches for each topic beyond plain 3D, aimed at the edges of its rules.

use fastrand::Rng;

use crate::cases::{self, SPECIALS, jitter, pick};
use crate::error::Result;
use crate::named::named_enum;
use crate::texture::{
    Api, Descriptor, DescriptorOptions, Filter, Lookup, Packing, ReadMode, Request, TextureData, TextureKind,
    TextureOptions, TextureStorage,
};
use crate::volume::{Axis, Coordinate, DataType, Header, Size, Volume};

named_enum! {
    /// A group of the hardware's rules.
    Topic, "a topic" {
        Plain = "plain",
        Fetch = "fetch",
        Layered = "layered",
        Gather = "gather",
        Mipmapped = "mipmapped",
        Srgb = "srgb",
        Integer = "integer",
        Cubemap = "cubemap",
        Compressed = "compressed",
        Rgb10a2 = "rgb10a2",
        Gradient = "gradient",
    }
}

pub struct TopicCase {
    pub data: TextureData,
    pub options: DescriptorOptions,
    pub descriptor: Descriptor,
    /// Which function is called. Its arguments are drawn for each fetch.
    lookup: Lookup,
    rng: Rng,
}

impl TopicCase {
    pub fn new(topic: Topic, seed: u64) -> Result<Self> {
        let mut rng = Rng::with_seed(seed);
        loop {
            let (options, lookup) = random_options(topic, &mut rng);
            let data = random_data(topic, &options, &mut rng)?;
            let Ok(descriptor) = options.resolve(&data) else { continue };
            let fits = descriptor.kind != TextureKind::ThreeD || crate::texture::Limits::HOPPER.allow(descriptor.size);
            if fits && descriptor.check_request(&Request { lookup, ..Default::default() }).is_ok() {
                return Ok(Self { data, options, descriptor, lookup, rng });
            }
        }
    }

    pub fn request(&mut self) -> Request {
        let (descriptor, rng) = (&self.descriptor, &mut self.rng);
        let size = descriptor.level_size(if rng.bool() { 0 } else { rng.usize(..descriptor.levels) });
        let at = match descriptor.kind.is_cube() {
            true => direction(rng, size.x),
            false => Coordinate::from_fn(|axis| {
                let unit = if descriptor.is_normalized() { size[axis] as f64 } else { 1.0 };
                cases::coordinate(rng, size[axis], unit)
            }),
        };
        let lookup = match self.lookup {
            Lookup::Lod(_) => Lookup::Lod(level(rng, descriptor.levels)),
            Lookup::Grad(..) => {
                let texels = 2f32.powf(rng.f32() * (descriptor.levels + 2) as f32 - 2.0);
                let [dx, dy] =
                    [(); 2].map(|()| Coordinate::from_fn(|axis| gradient(rng, texels, descriptor.size[axis])));
                Lookup::Grad(dx, dy)
            }
            Lookup::Gather(_) => Lookup::Gather(rng.usize(..4)),
            Lookup::Index(_) => Lookup::Index(index(rng, size.x)),
            Lookup::Plain => Lookup::Plain,
        };
        Request {
            at,
            layer: descriptor.kind.is_layered().then(|| index(rng, descriptor.layers())),
            lookup,
            non_exhaustive: (),
        }
    }
}

fn index(rng: &mut Rng, length: usize) -> i32 {
    let last = length as i32 - 1;
    match rng.u32(..8) {
        0 => pick(rng, &[-1, last, last + 1, i32::MIN, i32::MAX, 65536]),
        1 => rng.i32(..),
        _ => rng.i32(0..=last),
    }
}

/// A LOD, a bias or a clamp.
fn level(rng: &mut Rng, levels: usize) -> f32 {
    let edge = rng.i32(-512..512 * (levels as i32 + 1)) as f32 / 512.0;
    match rng.u32(..16) {
        0 => pick(rng, &SPECIALS),
        1 => rng.f32() * 80.0 - 40.0,
        2..=4 => jitter(rng, (edge * 2.0).round() / 2.0),
        _ => jitter(rng, edge),
    }
}

fn gradient(rng: &mut Rng, texels: f32, length: usize) -> f32 {
    let usual = (rng.f32() * 2.0 - 1.0) * texels / length as f32;
    match rng.u32(..64) {
        0 => pick(rng, &SPECIALS),
        1 => f32::from_bits(rng.u32(..)),
        2..=11 => 0.0,
        12..=23 => jitter(rng, f32::from_bits(usual.to_bits() & !0x3FFF)),
        24..=31 => usual / (1 << rng.u32(..12)) as f32,
        _ => usual,
    }
}

fn direction(rng: &mut Rng, side: usize) -> Coordinate {
    let (major, n) = (pick(rng, &Axis::ALL), side as i64);
    let length =
        if rng.bool() { 1.0 } else { (1.0 + rng.f32()) * 2f32.powi(pick(rng, &[0, 0, 9, -20, 125, 126, -126])) };
    Coordinate::from_fn(|axis| {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let part = match rng.u32(..64) {
            0 => return pick(rng, &SPECIALS),
            1 => return f32::from_bits(rng.u32(..)),
            _ if axis == major => return sign * length,
            // Edges and corners, then just inside them, then the edges between two weights.
            2..=9 => 1.0,
            10..=25 => 1.0 - rng.f32() / side as f32,
            26..=45 => rng.i64(0..=256 * n) as f32 / (256 * n) as f32,
            _ => rng.f32(),
        };
        jitter(rng, sign * part * length)
    })
}

/// CUDA may refuse them.
fn random_options(topic: Topic, rng: &mut Rng) -> (DescriptorOptions, Lookup) {
    use TextureKind::*;
    use TextureStorage::*;
    let (any_storage, arrays) = (&[Array, Array, Mipmapped, Mipmapped, Pitched, Linear], &[Array, Mipmapped]);
    let (kinds, storages): (&[_], &[_]) = match topic {
        Topic::Plain => (&[OneD, TwoD, TwoD], &[Array, Pitched]),
        Topic::Fetch => (&[OneD], &[Linear]),
        Topic::Layered => (&[OneDLayered, TwoDLayered], &[Array]),
        Topic::Gather => (&[TwoD], &[Array, Array, Pitched, Mipmapped]),
        Topic::Mipmapped => (&[OneD, TwoD, ThreeD, OneDLayered, TwoDLayered], &[Mipmapped]),
        Topic::Gradient => (&[OneD, TwoD, TwoD, ThreeD, ThreeD, OneDLayered, TwoDLayered], &[Mipmapped]),
        Topic::Cubemap => (&[Cube, CubeLayered], arrays),
        Topic::Srgb | Topic::Integer | Topic::Compressed | Topic::Rgb10a2 => (TextureKind::ALL, any_storage),
    };
    let (kind, storage, setup) = (pick(rng, kinds), pick(rng, storages), cases::random_setup(rng));
    let lookup = match (topic, storage) {
        (_, Linear) => Lookup::Index(0),
        (Topic::Gather, _) => Lookup::Gather(0),
        (Topic::Gradient, _) => Lookup::Grad(Coordinate::default(), Coordinate::default()),
        _ if kind == TwoD && topic != Topic::Plain && rng.u32(..5) == 0 => Lookup::Gather(0),
        (_, Mipmapped) if rng.u32(..8) != 0 => Lookup::Lod(0.0),
        _ => Lookup::Plain,
    };
    let (format, read) = match topic {
        Topic::Srgb => (Some(DataType::U8), ReadMode::NormalizedFloat),
        Topic::Integer => (Some(pick(rng, &crate::texture::Setup::FORMATS[..6])), ReadMode::Element),
        Topic::Compressed | Topic::Rgb10a2 => (None, setup.sampler.read),
        _ => (Some(setup.format), setup.sampler.read),
    };
    let texture = TextureOptions {
        format,
        channels: Some(setup.channels),
        normalized: setup.sampler.normalized,
        address: setup.sampler.address,
        filter: setup.sampler.filter,
        read: Some(read),
        border: setup.sampler.border.map(f64::from),
        non_exhaustive: (),
    };
    let options = DescriptorOptions {
        texture,
        kind: Some(kind),
        storage: Some(storage),
        pitch: (storage == Pitched && rng.u32(..4) == 0).then(|| 32 * rng.usize(..12)),
        mip_filter: Some(pick(rng, &[Filter::Point, Filter::Linear, Filter::Linear])),
        lod_bias: if rng.bool() { 0.0 } else { level(rng, 4) - 2.0 },
        lod_range: (rng.u32(..3) == 0).then(|| [level(rng, 1), level(rng, 8)]),
        srgb: Some(topic == Topic::Srgb || rng.u32(..if topic == Topic::Compressed { 3 } else { 12 }) == 0),
        seamless: kind.is_cube() && rng.bool(),
        gather_flag: kind == TwoD && arrays.contains(&storage) && rng.u32(..3) == 0,
        anisotropy: 0,
        api: Api::Driver,
        non_exhaustive: (),
    };
    (options, lookup)
}

fn random_data(topic: Topic, options: &DescriptorOptions, rng: &mut Rng) -> Result<TextureData> {
    let (kind, most) = (options.kind.unwrap_or_default(), pick(rng, &[3, 12, 12, 40]));
    let mut size = Size::from_fn(|_| rng.usize(1..=most));
    if !kind.is_cube() && rng.u32(..4) == 0 {
        // The lengths at which a normalized coordinate gains a bit.
        let lengths = [2301, 8192, 8193, 16384, 16385, 32768, 65536, 65537, rng.usize(41..32768)];
        size = Size::from_fn(|_| rng.usize(1..=3));
        size[pick(rng, &Axis::ALL[..kind.coordinates()])] = pick(rng, &lengths);
    }
    let layers = if kind.is_layered() { rng.usize(1..=4) } else { 1 };
    size = match kind {
        TextureKind::ThreeD => size,
        _ if kind.is_cube() => Size::new(size.x, size.x, 6 * layers),
        _ => Size::new(size.x, if kind.coordinates() == 1 { 1 } else { size.y }, layers),
    };
    let count = match options.storage {
        Some(TextureStorage::Mipmapped) if rng.u32(..4) == 0 => rng.usize(1..=kind.full_chain(size)),
        Some(TextureStorage::Mipmapped) => kind.full_chain(size),
        _ => 1,
    };
    let sizes = (0..count).map(|level| kind.level_size(size, level));
    if let Some(format) = options.texture.format {
        let (channels, mut next) = (options.texture.channels.unwrap_or(1), cases::texel_maker(rng, format));
        let level = |size| cases::filled(Header { channels, ..Header::new(size, format) }, &mut next);
        return TextureData::from_levels(sizes.map(level).collect::<Result<Vec<Volume>>>()?);
    }
    let blocks: Vec<_> = Packing::ALL.iter().copied().filter(|packing| packing.has_blocks()).collect();
    let packing = if topic == Topic::Rgb10a2 { Packing::Rgb10a2 } else { pick(rng, &blocks) };
    // Uniform bytes seldom give equal or extreme endpoints, or BC7's later modes.
    let mut byte = || if rng.u32(..4) == 0 { pick(rng, &[0, 16, 32, 64, 127, 128, 129, 255]) } else { rng.u8(..) };
    let level = |size| (0..packing.stored_header(size).frame_bytes()).map(|_| byte()).collect::<Vec<u8>>();
    TextureData::packed(packing, kind, size, &sizes.map(level).collect::<Vec<_>>())
}
