//! Times `tex2D` beside `tex3D` on as many texels, and views of a large mipmapped image.

use glam::{DAffine3, DVec3};

use super::Texture;
use super::bench::{Report, median_seconds, random_cube, samples};
use crate::backend::Backend;
use crate::error::Result;
use crate::grid::{AffineBlock, Lattice};
use crate::texture::{DescriptorOptions, Filter, Request, TextureData, TextureKind};
use crate::volume::{Block, Coordinate, DataType, Header, PerAxis, Size, Volume};

fn seconds(texture: &Texture, like: &Request, lattice: &Lattice) -> Result<f64> {
    let mut out = vec![0; lattice.size().count() * texture.setup().channels];
    median_seconds(|| texture.fetch_into(like, lattice, &mut out))
}

/// `counts` samples, spread evenly over a box of `extent`.
fn even(extent: [f32; 3], counts: Size) -> Lattice<'static> {
    Lattice::Separable(PerAxis::from_fn(|axis| {
        (0..counts[axis]).map(|i| (i as f32 + 0.4) * extent[axis as usize] / counts[axis] as f32).collect()
    }))
}

/// At the standard side of 256, the image is 4096 x 4096 and a view is 1024 x 1024.
pub(crate) fn on_cpu(side: usize, report: Report) -> Result<()> {
    let (backend, mut rng) = (Backend::cpu(), fastrand::Rng::with_seed(3));
    let (width, view) = ((side * side * side).isqrt(), Size::new(4 * side, 4 * side, 1));
    let (image, cube) = (Size::new(width, width, 1), Size::new(side, side, side));
    for (call, kind, size) in [("tex3D", TextureKind::ThreeD, cube), ("tex2D", TextureKind::TwoD, image)] {
        let options = DescriptorOptions { kind: Some(kind), ..Default::default() };
        let texture = Texture::create(&backend, &random_cube(size, |_| false)?.into(), &options)?;
        let extent = size.to_array().map(|length| length as f32);
        let points: Vec<_> =
            (0..view.count()).map(|_| Coordinate::from_fn(|axis| rng.f32() * size[axis] as f32)).collect();
        let (centre, half) = (DVec3::from(extent.map(f64::from)) / 2.0, size.to_array().map(|n| n as f64 / -2.0));
        let about = if kind == TextureKind::TwoD { DVec3::Z } else { DVec3::ONE.normalize() };
        let turn = DAffine3::from_translation(centre)
            * DAffine3::from_axis_angle(about, 30f64.to_radians())
            * DAffine3::from_translation(half.into());
        let jobs = [
            ("random", "at random points", Lattice::Points(&points)),
            ("turned", "once for each texel, turned", Lattice::Affine(AffineBlock::new(turn, Block::whole(size)))),
            ("shifted", "once for each texel, between centres", even(extent, size)),
        ];
        for (job, what, lattice) in jobs {
            report(samples(
                format!("cpu/fetch/{call}-{job}"),
                what,
                lattice.size(),
                seconds(&texture, &Request::default(), &lattice)?,
            ));
        }
    }

    for (name, dtype, srgb) in [
        ("u8", DataType::U8, false),
        ("srgb", DataType::U8, true),
        ("f16", DataType::F16, false),
        ("f32", DataType::F32, false),
    ] {
        let header = Header { channels: 4, ..Header::new(image, dtype) };
        let (mut row, mut bytes) = (vec![0.0; 4 * width], vec![0; header.frame_bytes()]);
        for out in bytes.chunks_exact_mut(header.row_bytes()) {
            row.fill_with(|| 255.0 * rng.f64());
            dtype.encode(&row, out);
        }
        let data = TextureData::from(Volume::from_bytes(header, &bytes)?).with_box_mips(TextureKind::TwoD)?;
        let (kind, mip_filter) = (Some(TextureKind::TwoD), Some(Filter::Linear));
        let options = DescriptorOptions { kind, mip_filter, srgb: Some(srgb), ..Default::default() };
        let (texture, lattice) = (Texture::create(&backend, &data, &options)?, even([1.0; 3], view));
        let jobs = [
            ("fitted", "four channels, between the two levels that fit the view", 1.5),
            ("one-level", "the same from level 0", 0.0),
            ("two-levels", "the same between levels 0 and 1", 0.5),
        ];
        for (job, what, lod) in jobs {
            report(samples(
                format!("cpu/view/{name}-{job}"),
                what,
                view,
                seconds(&texture, &Request::default().lod(lod), &lattice)?,
            ));
        }
    }
    Ok(())
}
