mod meaning;
mod sizes;

use super::*;
use crate::formats::testing::counting;
use crate::grid::Grid;
use crate::texture::{AddressMode, Filter};
use crate::volume::{Axis, DataType, Header, PerAxis, Scalar, Size, World};
use crate::{Dataset, Error};

fn options(method: Method, grid: Grid) -> ResampleOptions {
    ResampleOptions { method, grid, ..Default::default() }
}

fn sized(x: usize, y: usize, z: usize) -> Grid {
    Grid::Size { size: Size::new(x, y, z), align: None }
}

/// Samples at `first`, `first + step` and so on along x.
fn along_x(first: f64, step: f64, count: usize) -> Grid {
    Grid::Matrix {
        rows: [[step, 0.0, 0.0, first], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]],
        size: Some(Size::new(count, 1, 1)),
    }
}

fn row<T: Scalar>(values: &[T]) -> Volume {
    Volume::from_values(Size::new(values.len(), 1, 1), 1, values).unwrap()
}

fn numbers(volume: &Volume) -> Vec<f64> {
    crate::formats::testing::values(volume).unwrap()
}

fn run(volume: &Volume, options: &ResampleOptions) -> Vec<f64> {
    numbers(&resample(&Backend::cpu(), volume, options).unwrap())
}

/// As text, in which NaN equals itself.
fn shown(volume: &Volume, options: &ResampleOptions) -> String {
    format!("{:?}", run(volume, options))
}

fn noise(size: Size, channels: usize, dtype: DataType, has_holes: bool) -> Volume {
    let mut rng = fastrand::Rng::with_seed(7);
    let value = |_| if has_holes && rng.u8(..) < 4 { f64::NAN } else { rng.f64() * 100.0 };
    let values: Vec<f64> = (0..size.count() * channels).map(value).collect();
    let mut bytes = vec![0; values.len() * dtype.bytes()];
    dtype.encode(&values, &mut bytes);
    Volume::from_bytes(Header { channels, ..Header::new(size, dtype) }, &bytes).unwrap()
}

/// Every method on every kind of grid, address mode and value.
fn variety() -> Vec<(Volume, ResampleOptions)> {
    let size = Size::new(41, 37, 33);
    let volumes = [
        noise(size, 1, DataType::F32, true),
        noise(size, 3, DataType::U8, false),
        noise(size, 6, DataType::I16, false),
        noise(size, 1, DataType::F64, false),
        noise(size, 2, DataType::F16, true),
    ];
    let beyond = [[1.7, 0.0, 0.0, -30.2], [0.0, -1.3, 0.0, 50.0], [0.0, 0.0, 1.9, -9.6]];
    let turn = Grid::Rotate { about: World::new(1.0, 2.0, 3.0), degrees: 35.0, size: Some(Size::new(45, 30, 38)) };
    let mut all = Vec::new();
    for &method in Method::ALL {
        for grid in [sized(68, 21, 50), Grid::Matrix { rows: beyond, size: Some(Size::new(67, 50, 30)) }, turn.clone()]
        {
            for mode in (0..4).filter(|_| method != Method::Area || grid != turn) {
                let mut options = options(method, grid.clone());
                options.texture.address = PerAxis::from_fn(|axis| AddressMode::ALL[(mode + axis as usize) % 4]);
                options.texture.normalized = all.len() % 3 != 0;
                options.texture.filter = if all.len() % 5 == 4 { Filter::Point } else { Filter::Linear };
                options.texture.border = [0.25, 1.0, 0.0, 0.5];
                options.skip_missing = method != Method::Texture && all.len() % 3 == 1;
                all.push((volumes[all.len() % volumes.len()].clone(), options));
            }
        }
    }
    all
}

/// Equal to the bit, but for the payloads of NaN outside the texture method, and rounding under the cubic one.
fn assert_same(a: &Volume, b: &Volume, options: &ResampleOptions, may_round: bool) {
    let step = if matches!(a.header().dtype, DataType::F32 | DataType::F64) { 1e-3 } else { 1.0 };
    let tolerance = if may_round && options.method == Method::Cubic { step } else { 0.0 };
    let is_close = |(a, b): (&f64, f64)| (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    assert!(numbers(a).iter().zip(numbers(b)).all(is_close), "{:?} {options:?}", a.header().dtype);
    assert!(options.method != Method::Texture || a.bytes() == b.bytes(), "{options:?}");
}

fn check_bricks(backend: &Backend) {
    for (volume, options) in variety() {
        let whole = resample(&Backend::cpu(), &volume, &options).unwrap();
        assert_same(&whole, &resample(backend, &volume, &options).unwrap(), &options, backend.engines().len() > 1);
        let small = ResampleOptions { memory: Some(60_000), ..options };
        let bricks = Plan::new(backend, Arc::new(volume.clone()), &small, None, Purpose::Memory).unwrap().bricks();
        assert!(bricks > 2 || small.method == Method::Cubic, "{bricks} bricks for {small:?}");
        assert_same(&whole, &resample(backend, &volume, &small).unwrap(), &small, true);
    }
}

#[test]
fn bricks_do_not_change_the_result() {
    check_bricks(&Backend::cpu());
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_equals_the_cpu_whole_in_bricks_and_as_two_cards() {
    check_bricks(&Backend::new(&"cuda".parse().unwrap()).unwrap());
    check_bricks(&Backend::new(&"cuda:0,cuda:0".parse().unwrap()).unwrap());
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_prefilters_lines_that_outgrow_its_shared_memory() {
    let gpu = Backend::new(&"cuda".parse().unwrap()).unwrap();
    for (axis, length) in Axis::ALL.into_iter().flat_map(|axis| [264, 265, 552, 553, 2000].map(|length| (axis, length)))
    {
        for dtype in [DataType::F32, DataType::F64] {
            let volume = noise(Size::from_fn(|own| if own == axis { length } else { 3 }), 1, dtype, false);
            let options = options(Method::Cubic, Grid::Scale { factors: PerAxis::splat(1.5), align: None });
            let results = [&gpu, &Backend::cpu()].map(|backend| resample(backend, &volume, &options).unwrap());
            assert_same(&results[0], &results[1], &options, false);
        }
    }
}

#[test]
fn the_last_texel_keeps_its_whole_share() {
    let linear = |grid| options(Method::Linear, grid);
    assert_eq!(
        shown(&row(&[1.0, f32::NAN, 0.1]), &linear(along_x(2.0, 1.5, 2))),
        format!("{:?}", [f64::from(0.1f32); 2])
    );
    // The shear takes it off the separable path.
    let rows = [[1.0, 0.0, 0.0, 2.0], [0.001, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    assert_eq!(run(&row(&[1.0, f32::INFINITY, 3.0]), &linear(Grid::Matrix { rows, size: None })), [3.0; 3]);
    let volume = noise(Size::new(9, 8, 7), 1, DataType::F32, true);
    let turn = Grid::Rotate { about: World::new(1.0, 1.0, 1.0), degrees: 30.0, size: None };
    for grid in [sized(20, 19, 18), turn] {
        let mapping = Target::new(volume.header(), &grid).unwrap().mapping;
        let (kernel, address) = (crate::grid::Kernel::Linear, PerAxis::splat(AddressMode::Clamp));
        let footprint = Footprint::new(volume.header(), &mapping, kernel, address, DataType::F32).unwrap();
        let block = crate::volume::Block::whole(Target::new(volume.header(), &grid).unwrap().size);
        assert_eq!(footprint.span(&block), gather::Span::whole(volume.header().size));
    }
}

#[test]
fn cubic_bricks_agree_around_missing_values() {
    let volume = noise(Size::new(8, 8, 400), 1, DataType::F32, true);
    let whole = options(Method::Cubic, sized(11, 11, 531));
    let small = ResampleOptions { memory: Some(1), ..whole.clone() };
    let long = noise(Size::new(2, 2, 3000), 1, DataType::F32, true);
    let long_options = ResampleOptions { grid: sized(3, 3, 4001), ..small.clone() };
    assert!(
        Plan::new(&Backend::cpu(), Arc::new(long.clone()), &long_options, None, Purpose::Memory).unwrap().bricks() > 2
    );
    for (volume, small) in [(volume, small), (long, long_options)] {
        let results = [None, small.memory]
            .map(|memory| resample(&Backend::cpu(), &volume, &ResampleOptions { memory, ..small.clone() }).unwrap());
        assert_same(&results[0], &results[1], &whole, true);
    }
}

#[test]
fn a_file_is_read_in_boxes_and_every_frame_is_kept() {
    let header = Header { frames: 3, channels: 2, ..Header::new(Size::new(30, 20, 25), DataType::U16) };
    let source: Arc<dyn Source> = Arc::new(counting(header));
    let turn = options(Method::Linear, Grid::Rotate { about: World::new(1.0, 1.0, 0.0), degrees: 20.0, size: None });
    let small = ResampleOptions { memory: Some(40_000), ..turn.clone() };
    let plan = Plan::new(&Backend::cpu(), source.clone(), &small, None, Purpose::Memory).unwrap();
    let (streamed, _) = plan.run(&Progress::default(), crate::formats::testing::values).unwrap();
    let frames: Vec<f64> = (0..3).flat_map(|frame| run(&Volume::read(&*source, frame).unwrap(), &turn)).collect();
    assert!(plan.bricks() > 4 && streamed == frames);
}

#[test]
fn large_slices_come_in_deep_slabs_as_far_as_memory_allows() {
    let volume = noise(Size::new(9, 8, 7), 1, DataType::F64, false);
    // Each slice is over half of a usual slab.
    let stretch = options(Method::Nearest, sized(1025, 1024, 12));
    let stream = |memory: u64| {
        let options = ResampleOptions { memory: Some(memory), ..stretch.clone() };
        let plan = Plan::new(&Backend::cpu(), Arc::new(volume.clone()), &options, None, Purpose::Memory).unwrap();
        let (mut depths, mut bytes) = (Vec::new(), Vec::new());
        let keep = |slab: &mut [u8]| {
            depths.push(slab.len() / plan.header().slice_bytes());
            bytes.extend_from_slice(slab);
            Ok(())
        };
        plan.run(&Progress::default(), |source| crate::volume::for_each_slab(source, 0..1, keep)).unwrap();
        assert!(plan.memory() <= memory);
        (depths, bytes)
    };
    let (tight, roomy) = (stream(64 << 20), stream(1 << 30));
    assert_eq!((tight.0, roomy.0), (vec![1; 12], vec![3; 4]));
    assert!(tight.1 == roomy.1);
}

#[test]
fn an_axis_may_be_longer_than_a_texture() {
    let ramp: Vec<f32> = (0..40_000).map(|i| i as f32).collect();
    let doubled = run(&row(&ramp), &options(Method::Texture, sized(80_000, 1, 1)));
    assert!((1..79_999).all(|j| doubled[j] == j as f64 / 2.0 - 0.25));
}

#[test]
fn each_address_mode_does_what_it_says() {
    let expected = [
        (AddressMode::Wrap, [3.0, 2.5, 1.5, 3.0, 2.5, 1.5]),
        (AddressMode::Clamp, [1.0, 1.0, 1.5, 3.0, 4.0, 4.0]),
        (AddressMode::Mirror, [1.5, 1.0, 1.5, 3.0, 4.0, 3.0]),
        (AddressMode::Border, [9.0, 5.0, 1.5, 3.0, 6.5, 9.0]),
    ];
    for (mode, values) in expected {
        let mut options = options(Method::Linear, along_x(-1.5, 1.0, 6));
        (options.texture.address.x, options.texture.border) = (mode, [9.0; 4]);
        assert_eq!(run(&row(&[1f32, 2.0, 4.0]), &options), values, "{mode}");
    }
}

#[test]
fn nearest_keeps_all_64_bits() {
    let labels = [u64::MAX - 1, (1 << 53) + 1];
    let doubled = resample(&Backend::cpu(), &row(&labels), &options(Method::Nearest, sized(4, 1, 1))).unwrap();
    assert_eq!(doubled.values::<u64>().unwrap(), [labels[0], labels[0], labels[1], labels[1]]);
}

#[test]
fn cubic_passes_through_the_texels_and_follows_a_parabola() {
    let parabola: Vec<f64> = (0..80).map(|i| f64::from(i * i)).collect();
    let found = run(&row(&parabola), &options(Method::Cubic, along_x(38.0, 0.25, 9)));
    assert!(
        found.iter().zip(0..).all(|(value, j)| (value - (38.0 + 0.25 * f64::from(j)).powi(2)).abs() < 1e-9),
        "{found:?}"
    );
}

#[test]
fn a_missing_value_reaches_only_the_samples_beside_it() {
    let mut values = [5f32; 40];
    values[20] = f32::NAN;
    for method in [Method::Linear, Method::Cubic] {
        let mut options = options(method, along_x(0.0, 0.5, 79));
        let missing = |options: &ResampleOptions| {
            let found = run(&row(&values), options);
            assert!(found.iter().all(|value| value.is_nan() || (value - 5.0).abs() < 1e-5), "{found:?}");
            (0..79).filter(|&j| found[j].is_nan()).collect::<Vec<_>>()
        };
        assert_eq!(missing(&options), [39, 40, 41]);
        options.skip_missing = true;
        assert_eq!(missing(&options), [40]);
    }
}

#[test]
fn samples_outside_can_be_missing() {
    let options = ResampleOptions { missing_outside: true, ..options(Method::Linear, along_x(-1.0, 1.0, 4)) };
    assert_eq!(shown(&row(&[1f32, 2.0]), &options), "[NaN, 1.0, 2.0, NaN]");
    let error = resample(&Backend::cpu(), &row(&[1u8, 2]), &options).unwrap_err();
    assert!(error.to_string().contains("`ResampleOptions::dtype` = f32"), "{error}");
}

#[test]
fn area_conserves_the_mean() {
    let volume = noise(Size::new(17, 13, 11), 1, DataType::F64, false);
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    for grid in [sized(5, 4, 3), sized(40, 1, 12)] {
        assert!((mean(run(&volume, &options(Method::Area, grid))) - mean(numbers(&volume))).abs() < 1e-11);
    }
}

fn with_axis(values: &[f32], axis_name: &str, coordinates: &[f64]) -> Volume {
    let mut header = row(values).header().clone();
    header.geometry.set_coordinates(Axis::X, coordinates.to_vec());
    header.geometry.axes.x.name = Some(axis_name.into());
    Volume::from_bytes(header, bytemuck::cast_slice(values)).unwrap()
}

#[test]
fn area_weighs_latitudes_by_their_area() {
    let bands = with_axis(&[4.0, 0.0, 0.0], "lat", &[60.0, 0.0, -60.0]);
    let grid = Grid::Size { size: Size::new(1, 1, 1), align: Some(crate::Align::Edges) };
    assert!((run(&bands, &options(Method::Area, grid))[0] - 1.0).abs() < 1e-6);
}

#[test]
fn a_full_longitude_wraps_unless_told_not_to() {
    let circle = with_axis(&[0.0, 1.0, 2.0, 4.0], "longitude", &[0.0, 90.0, 180.0, 270.0]);
    let mut options = options(Method::Linear, Grid::Axes(vec![("x".into(), vec![-90.0, 315.0])]));
    assert_eq!(run(&circle, &options), [4.0, 2.0]);
    options.no_longitude_wrap = true;
    assert_eq!(run(&circle, &options)[1], 4.0);
}

fn packed(values: &[i16], fill: f64) -> Volume {
    let header = Header { scale: 0.5, offset: 100.0, fill: Some(fill), ..row(values).header().clone() };
    Volume::from_bytes(header, bytemuck::cast_slice(values)).unwrap()
}

#[test]
fn packed_integers_keep_their_scale_and_never_land_on_the_fill() {
    for method in [Method::Linear, Method::Texture] {
        let mut options = options(method, along_x(0.0, 0.5, 5));
        assert_eq!(run(&packed(&[-2, 2, 0], 0.0), &options), [-2.0, 1.0, 2.0, 0.0, 0.0]);
        options.dtype = OutputType::Physical(DataType::F32);
        assert_eq!(shown(&packed(&[-2, 2, 0], 0.0), &options), "[99.0, 100.0, 101.0, NaN, NaN]");
    }
}

#[test]
fn the_fetched_type_is_the_fetch_itself() {
    let options = ResampleOptions { dtype: OutputType::Fetched, ..options(Method::Texture, Grid::Same) };
    assert_eq!(run(&row(&[51u8, 255]), &options), [f64::from(0.2f32), 1.0]);
}

#[test]
fn an_export_says_what_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let export = |volume: Volume, options: &ResampleOptions| {
        let export = Export::plan(&Backend::cpu(), &volume.into(), options, folder.path().join("out.npy")).unwrap();
        [export.notes().to_vec(), export.write(true, &Progress::default()).unwrap().notes].concat().join("\n")
    };
    assert!(export(packed(&[1, 2], 0.0), &Default::default()).contains("physical values are written as f32"));
    let to_bytes = ResampleOptions { dtype: OutputType::Physical(DataType::U8), ..Default::default() };
    assert!(export(row(&[1i16, 300, -4]), &to_bytes).contains("changed 2 values"));
    let labels: Vec<u8> = (0..100).map(|i| i / 10).collect();
    assert!(export(row(&labels), &options(Method::Linear, sized(30, 1, 1))).contains("look like labels"));
    assert_eq!(
        export(noise(Size::new(9, 9, 9), 1, DataType::U8, false), &options(Method::Linear, sized(30, 9, 5))),
        ""
    );
}

#[test]
fn a_cancelled_export_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.nii.gz");
    std::fs::write(&path, "old").unwrap();
    let progress = Progress::default();
    progress.cancel();
    let export = Export::plan(
        &Backend::cpu(),
        &Dataset::from(row(&[1f32, 2.0])),
        &options(Method::Linear, sized(9, 9, 9)),
        &path,
    )
    .unwrap();
    assert!(matches!(export.write(true, &progress), Err(Error::Cancelled)));
    assert_eq!(
        (std::fs::read(&path).unwrap(), std::fs::read_dir(folder.path()).unwrap().count()),
        (b"old".to_vec(), 1)
    );
}
