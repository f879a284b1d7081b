use std::sync::atomic::AtomicUsize;

use super::*;
use crate::Error;
use crate::backend::Backend;
use crate::cpu::Model;
use crate::grid::Lattice;
use crate::inspect::{Cut, Plane, Sampled, Slice, Texture, Viewport};
use crate::texture::{AddressMode, DescriptorOptions, Filter, Lookup, Request, TextureOptions};
use crate::volume::Coordinate;

const GO_ON: Heed = &|| Ok(());

/// Noise, with a few NaN or fill values.
fn noise(size: Size, dtype: DataType, channels: usize) -> Volume {
    let mut header = Header { channels, ..Header::new(size, dtype) };
    if dtype == DataType::I16 {
        (header.scale, header.offset, header.fill) = (0.25, -3.0, Some(7.0));
    }
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(3), vec![0; header.frame_bytes()]);
    let value = |_| if dtype.is_float() && rng.u8(..40) == 0 { f64::NAN } else { 255.0 * rng.f64() };
    dtype.encode(&(0..size.count() * channels).map(value).collect::<Vec<_>>(), &mut bytes);
    Volume::from_bytes(header, &bytes).unwrap()
}

fn every_sampler() -> impl Iterator<Item = TextureOptions> {
    let mixed = PerAxis::new(AddressMode::Border, AddressMode::Mirror, AddressMode::Wrap);
    let modes = AddressMode::ALL.iter().map(|&mode| PerAxis::splat(mode)).chain([mixed]);
    modes.flat_map(|address| {
        let filters = Filter::ALL.iter().flat_map(|&filter| [(filter, false), (filter, true)]);
        let border = [0.5, 0.25, 1.0, 0.0];
        filters.map(move |(filter, normalized)| TextureOptions {
            address,
            filter,
            normalized,
            border,
            ..Default::default()
        })
    })
}

/// From well beyond the volume to a small part of a texel, and between slices.
fn viewports(size: Size) -> Vec<Viewport> {
    let oblique = Cut::Oblique { degrees: [20.0, 35.0, 10.0], proportions: PerAxis::splat(1.0) };
    let mut all = Vec::new();
    for &plane in Plane::ALL {
        let [across, down, through] = plane.axes().map(|axis| size[axis] as f64);
        let wide = Viewport {
            corner: [-1.3 * across, -0.7 * down],
            step: [across * 3.1 / 23.0, down * 2.3 / 11.0],
            pixels: [23, 11],
            ..Viewport::whole(size, plane, 1.3)
        };
        let close = Viewport { corner: [across - 2.0, 1.0], step: [0.13, -0.21], depth: through - 0.2, ..wide };
        all.extend([wide, close, Viewport { depth: -1.7, ..wide }, Viewport { cut: oblique, ..wide }]);
    }
    all.push(Viewport { cut: Cut::Mosaic { columns: 2 }, ..all[0] });
    all
}

fn wild_points(size: Size, normalized: bool) -> Vec<Request> {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut part = |axis: Axis| match rng.u8(..24) {
        special @ ..4 => [f32::NAN, f32::INFINITY, -3e9, 0.5][usize::from(special)],
        _ => (rng.f32() * 1.6 - 0.3) * if normalized { 1.0 } else { size[axis] as f32 },
    };
    (0..70).map(|_| Coordinate::from_fn(&mut part).into()).collect()
}

#[test]
fn bricks_give_the_bits_of_the_whole_texture_under_every_sampler() {
    let rows = Size::new(usize::MAX, 1, 1);
    let cases = [
        (Size::new(530, 70, 5), DataType::F32, 1, rows, 1 << 20, None),
        (Size::new(5, 520, 9), DataType::U8, 3, Size::new(4, 100, 4), 1 << 24, Some(true)),
        (Size::new(19, 6, 70), DataType::I16, 2, Size::new(usize::MAX, usize::MAX, 1), 0, None),
        (Size::new(1, 3, 2), DataType::F16, 5, rows, 4096, None),
    ];
    for (size, dtype, channels, grain, budget, srgb) in cases {
        let volume = noise(size, dtype, channels);
        let bricks = Bricks::new(Arc::new(volume.clone()), 0, grain, budget).unwrap();
        for (number, texture) in every_sampler().enumerate() {
            let options = DescriptorOptions { srgb: srgb.filter(|_| number % 3 == 0), ..texture.into() };
            let whole = Texture::create(&Backend::cpu(), &volume.clone().into(), &options).unwrap();
            let bricked = BrickedTexture::new(&bricks, size, &options, GO_ON).unwrap();
            for viewport in viewports(size) {
                let bits = |texture: &dyn Sampled| {
                    let slice = Slice::empty(size, viewport).unwrap().with_fetches(texture, Lookup::Plain).unwrap();
                    slice.texture.values.iter().map(|value| value.to_bits()).collect::<Vec<_>>()
                };
                assert!(bits(&bricked) == bits(&whole), "{size} {texture:?} {viewport:?}");
            }
            let requests = wild_points(size, texture.normalized);
            assert_eq!(bricked.fetch_each(&requests).unwrap(), whole.fetch_each(&requests).unwrap(), "{texture:?}");
            for request in &requests[..8] {
                let [found, wanted] = [&bricked as &dyn Sampled, &whole]
                    .map(|it| format!("{:?}", (it.probe_request(request).unwrap(), it.ideal(*request, 0).unwrap())));
                assert_eq!(found, wanted);
            }
        }
        for viewport in viewports(size) {
            let empty = || Slice::empty(size, viewport).unwrap();
            let inside = |slice: Slice| {
                let pixels = slice.host.values.chunks(slice.host.channels).enumerate();
                format!("{:?}", pixels.filter(|(i, _)| slice.is_inside(i % 23, i / 23)).collect::<Vec<_>>())
            };
            assert_eq!(inside(empty().with_bricks(&bricks, size, GO_ON).unwrap()), inside(empty().with_host(&volume)));
        }
        assert!(lock(&bricks.cache).bytes() <= budget.max(1024));
    }
}

#[test]
fn bricks_of_a_volume_longer_than_any_texture_follow_the_model() {
    for size in [Size::new(40_000, 2, 2), Size::new(2, 17_000, 2), Size::new(1, 2, 33_000)] {
        let volume = noise(size, DataType::F32, 1);
        assert!(Texture::new(&Backend::cpu(), &volume, &Default::default()).is_err());
        let bricks = Bricks::new(Arc::new(volume.clone()), 0, size, 1 << 24).unwrap();
        for (number, texture) in every_sampler().enumerate() {
            let bricked = BrickedTexture::new(&bricks, size, &texture.into(), GO_ON).unwrap();
            let model = Model::new(bricked.descriptor(), std::slice::from_ref(&volume));
            let points: Vec<_> = wild_points(size, texture.normalized).iter().map(|request| request.at).collect();
            let line = |axis: Axis| -> Vec<f32> {
                // Once, there are more than one patch can hold.
                let count = if size[axis] < 3 {
                    2
                } else if number == 7 {
                    20_001
                } else {
                    40
                };
                let unit = if texture.normalized { 1.0 } else { size[axis] as f32 };
                (0..count).map(|i| (i as f32 / count as f32 * 1.4 - 0.2) * unit).collect()
            };
            for lattice in [Lattice::Points(&points), Lattice::Separable(PerAxis::from_fn(line))] {
                let wanted = texels_of(lattice.size()).map(|index| model.steps(&lattice.point(index).into()).result[0]);
                let found = bricked.fetch_lattice(&Request::default(), &lattice).unwrap();
                assert!(wanted.eq(found), "{size} {texture:?}");
            }
        }
    }
}

/// Zeros, in a volume that no memory holds. It counts the bytes that are read, and its last slice is damaged.
struct Vast(Header, AtomicUsize);

impl Source for Vast {
    fn header(&self) -> &Header {
        &self.0
    }

    fn read_slices(&self, _: usize, _: std::ops::Range<usize>, _: &mut [u8]) -> Result<()> {
        unreachable!("no slice is read whole")
    }

    fn read_block(&self, _: usize, block: &Block, out: &mut [u8]) -> Result<()> {
        self.1.fetch_add(out.len(), Ordering::Relaxed);
        out.fill(0);
        if block.z.end == self.0.size.z { Err(Error::damaged("a bad slice")) } else { Ok(()) }
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn bricks_read_only_what_a_picture_needs_once_and_pass_on_a_failure() {
    let size = Size::new(4096, 1 << 20, 1 << 20);
    let source = Arc::new(Vast(Header::new(size, DataType::U8), AtomicUsize::new(0)));
    let bricks = Bricks::new(source.clone(), 0, Size::new(usize::MAX, 1, 1), 1 << 24).unwrap();
    let draw = |filter, depth, heed: Heed| {
        let options = TextureOptions { filter, ..Default::default() }.into();
        let viewport = Viewport { step: [128.0, 32768.0], pixels: [32, 32], ..Viewport::whole(size, Plane::Xy, depth) };
        let texture = BrickedTexture::new(&bricks, size, &options, heed)?;
        Slice::empty(size, viewport)?.with_fetches(&texture, Lookup::Plain).map(|_| source.1.swap(0, Ordering::Relaxed))
    };
    assert_eq!(draw(Filter::Linear, 9.0, GO_ON).unwrap(), 2 * 32 * 4096);
    assert_eq!(draw(Filter::Point, 9.0, GO_ON).unwrap(), 0);
    assert!(matches!(draw(Filter::Point, 10.0, &|| Err(Error::Cancelled)), Err(Error::Cancelled)));
    assert!(matches!(draw(Filter::Point, 2e6, GO_ON), Err(Error::Damaged { .. })));
    let texture = BrickedTexture::new(&bricks, size, &Default::default(), GO_ON).unwrap();
    assert!(matches!(texture.ideal(Request::at([1.0, 1.0, 2e6]), 0), Err(Error::Damaged { .. })));
}
