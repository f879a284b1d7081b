//! Times this machine on four standard jobs: a cube of random f32 doubled (A, C) or turned (B, D).

use std::sync::Arc;
use std::time::Instant;

use glam::{DAffine3, DMat3, DVec3};

use crate::Result;
use crate::backend::Backend;
use crate::cuda::{Brick, Device, Resource};
use crate::grid::{Grid, Kernel, Lattice, Mapping, Target};
use crate::resample::{Footprint, Method, ResampleOptions, resample};
use crate::texture::{AddressMode, TextureOptions};
use crate::volume::{Block, Buffer, Coordinate, DataType, Header, PerAxis, Size, Volume, World};

pub(crate) struct Timing {
    /// Such as "gpu/A/texture". Scripts look timings up by it.
    pub id: String,
    pub what: &'static str,
    pub seconds: f64,
    /// How many samples were made, or for a transfer how many bytes moved.
    pub amount: usize,
    pub unit: &'static str,
}

/// A figure that may have a target.
pub(crate) struct Measure {
    pub id: String,
    pub what: &'static str,
    pub value: f64,
    pub unit: &'static str,
    /// The most that it may be.
    pub limit: Option<f64>,
}

pub(crate) type Report<'a> = &'a mut dyn FnMut(Timing);

pub(crate) fn samples(id: String, what: &'static str, size: Size, seconds: f64) -> Timing {
    Timing { id, what, seconds, amount: size.count(), unit: "samples" }
}

pub(crate) fn random_cube(size: Size, is_missing: impl Fn(usize) -> bool) -> Result<Volume> {
    let (mut rng, header) = (fastrand::Rng::with_seed(1), Header::new(size, DataType::F32));
    let mut values = Buffer::zeroed(header.frame_bytes())?;
    for (i, value) in bytemuck::cast_slice_mut::<_, f32>(&mut values).iter_mut().enumerate() {
        *value = if is_missing(i) { f32::NAN } else { rng.f32() };
    }
    Volume::from_buffer(header, values)
}

fn doubled() -> Grid {
    Grid::Scale { factors: PerAxis::splat(2.0), align: None }
}

fn turned() -> Grid {
    Grid::Rotate { about: World::new(1.0, 1.0, 1.0), degrees: 30.0, size: None }
}

/// The same turn, shrunk into the middle of a cube of 16, whose texels never leave the first-level cache.
fn turned_in_cache(size: Size) -> Grid {
    let turn = DMat3::from_axis_angle(DVec3::ONE.normalize(), -30f64.to_radians()) * (8.0 / size.x as f64);
    let corner = DVec3::splat(7.5) - turn * DVec3::splat(size.x as f64 / 2.0);
    Grid::Matrix { rows: [0, 1, 2].map(|axis| turn.row(axis).extend(corner[axis]).to_array()), size: Some(size) }
}

pub(crate) fn median_seconds<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..7 {
        let start = Instant::now();
        // Freeing the result is not part of making it.
        let _result = work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// Jobs C and D, from a volume in memory to a fresh one. The standard side is 256.
pub(crate) fn on_cpu(side: usize, report: Report) -> Result<()> {
    let size = Size::new(side, side, side);
    let cube = random_cube(size, |_| false)?;
    // Runs of 13 put both kinds of value in most vectors, which is harder than one missing region.
    let holed = random_cube(size, |i| i / 13 % 2 == 0)?;
    let small = random_cube(Size::new(16, 16, 16), |_| false)?;
    let jobs = [
        ("C/texture", "doubled, the texture unit's bits", &cube, doubled(), Method::Texture),
        ("C/texture-nan", "the same with half the values NaN", &holed, doubled(), Method::Texture),
        ("C/linear", "doubled, linear", &cube, doubled(), Method::Linear),
        ("C/cubic", "doubled, cubic", &cube, doubled(), Method::Cubic),
        ("D/texture", "turned, the texture unit's bits", &cube, turned(), Method::Texture),
        ("D/texture-cached", "the same from texels in cache", &small, turned_in_cache(size), Method::Texture),
        ("D/linear", "turned, linear", &cube, turned(), Method::Linear),
    ];
    for (id, what, volume, grid, method) in jobs {
        let output = Target::new(volume.header(), &grid)?.size;
        let options = ResampleOptions { grid, method, ..Default::default() };
        report(samples(
            format!("cpu/{id}"),
            what,
            output,
            median_seconds(|| resample(&Backend::cpu(), volume, &options))?,
        ));
    }
    Ok(())
}

/// Jobs A and B, on data that is already on the card, then random access and transfers. The standard side is 512.
pub(crate) fn on_gpu(device: &Arc<Device>, side: usize, report: Report) -> Result<()> {
    let cube = random_cube(Size::new(side, side, side), |_| false)?;
    let (header, unfiltered) = (cube.header(), PerAxis::splat(false));
    let setup = TextureOptions::default().resolve(header)?;
    let (array, plain) = (Resource::upload(device, &cube)?, Brick::upload(device, header, cube.bytes(), unfiltered)?);

    for (job, grid) in [("A", doubled()), ("B", turned())] {
        let Target { size, mapping, .. } = Target::new(header, &grid)?;
        let mut time = |id, what, seconds| report(samples(format!("gpu/{job}/{id}"), what, size, seconds));
        let to_texels = match &mapping {
            Mapping::Affine(map) | Mapping::Warped(map, _) => DAffine3::from_translation(DVec3::splat(0.5)) * *map,
            Mapping::Separable(_) => {
                DAffine3::from_translation(DVec3::splat(0.25)) * DAffine3::from_scale(DVec3::splat(0.5))
            }
        };
        time(
            "texture",
            "the texture method",
            array.time_fetch(&setup, &mapping.lattice(header.size, false, &Block::whole(size)))?,
        );
        time(
            "plain-texture",
            "one tex3D a thread, at its best block shape",
            array.time_plain(&setup, to_texels, size.x)?,
        );
        time("plain-global", "the same from global memory", plain.time_plain(to_texels, size.x)?);
        for (id, what, kernel) in [
            ("linear", "the linear method", Kernel::Linear),
            ("cubic", "the cubic method, with its prefilter", Kernel::Cubic),
        ] {
            let footprint =
                Footprint::new(header, &mapping, kernel, PerAxis::splat(AddressMode::Clamp), DataType::F32)?;
            let span = footprint.span(&Block::whole(size));
            let padded = random_cube(span.size, |_| false)?;
            let brick = Brick::upload(device, padded.header(), padded.bytes(), unfiltered)?;
            time(id, what, brick.time_sample(&footprint.stencil(&Block::whole(size), &span), footprint.prefilter)?);
        }
        time(
            "floor",
            "reading the input and writing the output once",
            plain.time_floor(size.count() / header.size.count())?,
        );
    }

    let mut rng = fastrand::Rng::with_seed(2);
    let points: Vec<Coordinate> =
        (0..header.size.count() / 8).map(|_| Coordinate::from_fn(|_| rng.f32() * side as f32)).collect();
    let (lattice, count) = (Lattice::Points(&points), Size::new(points.len(), 1, 1));
    report(samples("gpu/random/texture".into(), "tex3D at random points", count, array.time_fetch(&setup, &lattice)?));
    report(samples(
        "gpu/random/plain-global".into(),
        "the same from global memory",
        count,
        plain.time_plain_points(&points)?,
    ));

    let mut host = Buffer::copy_of(cube.bytes())?;
    let transfer = |id: &str, what, seconds| Timing {
        id: format!("gpu/{id}"),
        what,
        seconds,
        amount: header.frame_bytes(),
        unit: "bytes",
    };
    report(transfer("upload", "host memory into a new 3D array", median_seconds(|| Resource::upload(device, &cube))?));
    report(transfer("download", "the card to host memory", median_seconds(|| plain.download(&mut host))?));
    Ok(())
}
