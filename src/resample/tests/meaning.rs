//! Values and notes on grids whose axes mean something.

use super::*;
use crate::volume::{Geometry, Space};
use texelscope_core::cases::listing;

fn filled(header: Header, value: impl Fn(World) -> f64) -> Volume {
    let at = |place| header.geometry.world_at(header.size.texel_at(place).to_array().map(|i| i as f64).into());
    let values: Vec<f64> = (0..header.size.count()).map(|place| value(at(place))).collect();
    Volume::from_bytes(header, bytemuck::cast_slice(&values)).unwrap()
}

fn with_values(header: Header, values: &[f64]) -> Volume {
    Volume::from_bytes(header, bytemuck::cast_slice(values)).unwrap()
}

fn at(name: &str, centres: &[f64]) -> Grid {
    Grid::Axes(vec![(name.into(), centres.to_vec())])
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9),
        "{found:?}"
    );
}

/// The notes of an export to a file of this name, and what it then holds.
fn export(volume: &Volume, options: &ResampleOptions, name: &str) -> crate::Result<(String, Volume)> {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::plan(&Backend::cpu(), &volume.clone().into(), options, folder.path().join(name))?;
    let notes = [export.notes().to_vec(), export.write(true, &Progress::default())?.notes].concat().join("\n");
    Ok((notes, Dataset::open(folder.path().join(name), &Default::default())?.read_frame(0)?))
}

#[test]
fn area_follows_the_cell_bounds() {
    let mut header = listing(&[("depth", "m", &[5.0, 15.0, 35.0, 75.0, 200.0, 650.0])]);
    let sides = [0.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1000.0];
    header.geometry.axes.x.bounds = Some(sides.windows(2).map(|pair| [pair[0], pair[1]]).collect());
    let column = with_values(header, &[20.0, 19.0, 17.0, 12.0, 8.0, 4.0]);
    let halves = resample(&Backend::cpu(), &column, &options(Method::Area, at("depth", &[250.0, 750.0]))).unwrap();
    assert_close(&numbers(&halves), &[7.8, 4.0]);
    assert_eq!(halves.header().geometry.axes.x.bounds, Some(vec![[0.0, 500.0], [500.0, 1000.0]]));
    assert_close(&run(&column, &options(Method::Area, sized(1, 1, 1))), &[5.9]);
    // Half of each of these cells lies beyond the column, and has no weight.
    assert_close(&run(&column, &options(Method::Area, at("depth", &[0.0, 1000.0]))), &[7.8, 4.0]);
}

#[test]
fn a_longitude_may_repeat_its_first_meridian_or_be_split_by_sorting() {
    let circle = with_values(listing(&[("lon", "", &[-180.0, -90.0, 0.0, 90.0, 180.0])]), &[8.0, 4.0, 0.0, 2.0, 8.0]);
    assert_close(&run(&circle, &options(Method::Area, at("lon", &[0.0, 180.0]))), &[1.5, 5.5]);
    for method in [Method::Linear, Method::Texture] {
        assert_close(&run(&circle, &options(method, at("lon", &[135.0, 225.0, -405.0]))), &[5.0, 6.0, 2.0]);
    }
    let distinct = with_values(listing(&[("lon", "", &[-180.0, -90.0, 0.0, 90.0])]), &[8.0, 4.0, 0.0, 2.0]);
    let cubic = options(Method::Cubic, at("lon", &[170.0, 190.0]));
    assert_eq!(run(&circle, &cubic), run(&distinct, &cubic));

    let region = with_values(listing(&[("lon", "", &[0.0, 10.0, 340.0, 350.0])]), &[0.0, 10.0, -20.0, -10.0]);
    assert_close(&run(&region, &options(Method::Linear, at("lon", &[-15.0, 355.0, 5.0]))), &[-15.0, -5.0, 5.0]);
    let (notes, _) = export(&region, &options(Method::Linear, at("lon", &[5.0, 100.0])), "a.nc").unwrap();
    assert!(notes.contains("50.0% of the samples lie outside"), "{notes}");
}

#[test]
fn a_gaussian_grids_last_rows_reach_the_poles() {
    let rows = with_values(listing(&[("lat", "", &[-87.0, -83.0, 83.0, 87.0])]), &[0.0, 0.0, 0.0, 1.0]);
    let cap = (1.0 - 85f64.to_radians().sin()) / 2.0;
    assert_close(&run(&rows, &options(Method::Area, sized(1, 1, 1))), &[cap]);
}

#[test]
fn samples_outside_are_counted_and_a_grid_that_misses_is_an_error() {
    let cube = |origin: f64, turn: f64| {
        let steps = PerAxis::new(World::new(1.0, turn, 0.0), World::new(0.0, 1.0, 0.0), World::new(0.0, 0.0, 1.0));
        let geometry = Geometry::from_steps(Some(World::new(origin, 0.0, 0.0)), steps, None);
        Header { geometry, ..Header::new(Size::new(4, 4, 4), DataType::F64) }
    };
    let source = filled(cube(0.0, 0.0), |at| at.x);
    for turn in [0.0, 0.01] {
        let like =
            |origin| export(&source, &options(Method::Linear, Grid::Like(Box::new(cube(origin, turn)))), "a.nrrd");
        assert_eq!(like(0.0).unwrap().0, "");
        assert!(like(3.0).unwrap().0.starts_with("75.0% of the samples lie outside the source, and repeat its edge"));
        assert!(like(4.0).unwrap_err().to_string().contains("do not overlap"));
    }
}

#[test]
fn ties_do_not_depend_on_a_headers_rounding() {
    let picked = |spacing: f64| {
        let mut header = Header::new(Size::new(45, 1, 1), DataType::F64);
        header.geometry.axes.x.spacing = Some(spacing);
        run(
            &with_values(header, &(0..45).map(f64::from).collect::<Vec<_>>()),
            &options(Method::Nearest, Grid::Isotropic(1.0)),
        )
    };
    for exact in [0.3, 0.7, 0.1] {
        assert_eq!(picked(exact), picked(f64::from(exact as f32)));
    }
    assert_eq!(picked(0.3)[..3], [1.0, 5.0, 8.0]);
}

#[test]
fn aliasing_float_labels_and_blended_times_get_a_note() {
    let notes = |volume: &Volume, method, grid| export(volume, &options(method, grid), "a.nc").unwrap().0;
    let labels = row(&(0..96).map(|i| (i / 12) as f32).collect::<Vec<_>>());
    assert!(notes(&labels, Method::Linear, sized(100, 1, 1)).contains("look like labels"));
    let measured = row(&(0..96).map(|i| (i / 12) as f32 + 0.5).collect::<Vec<_>>());
    assert!(notes(&measured, Method::Linear, sized(32, 1, 1)).contains("up to 3.0 texels apart"));
    assert_eq!(
        [notes(&measured, Method::Area, sized(32, 1, 1)), notes(&measured, Method::Linear, sized(48, 1, 1))],
        ["", ""]
    );
    let series = with_values(listing(&[("time", "s", &[0.0, 1.0])]), &[0.5, 1.5]);
    assert!(notes(&series, Method::Linear, sized(3, 1, 1)).contains("time (time in s) is resampled too"));
    assert_eq!(notes(&series, Method::Linear, at("time", &[0.5])), "");
}

/// Slices 2 and 5 mm apart, under a gantry tilt of 20 degrees.
pub(super) fn tilted(field: impl Fn(World) -> f64) -> Volume {
    let (sine, cosine) = 20f64.to_radians().sin_cos();
    let steps = PerAxis::new(World::new(1.0, 0.0, 0.0), World::new(0.0, cosine, -sine), World::new(0.0, 0.0, 1.0));
    let mut geometry = Geometry::from_steps(Some(World::new(-20.0, -20.0, -12.0)), steps, Some(Space::Lps));
    geometry.set_unit("mm");
    let distances = vec![0.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 19.0, 24.0, 29.0, 34.0];
    (geometry.axes.z.spacing, geometry.axes.z.distances) = (None, Some(distances));
    filled(Header { geometry, ..Header::new(Size::new(41, 40, 12), DataType::F64) }, field)
}

#[test]
fn a_tilted_scan_is_sampled_at_each_slices_true_position() {
    let field = |at: World| 3.0 * at.x + 5.0 * at.y + 7.0 * at.z;
    let scan = tilted(field);
    let check = |source: &Volume, grid: Grid, least: usize| {
        let blanking =
            ResampleOptions { missing_outside: true, memory: Some(1 << 16), ..options(Method::Linear, grid) };
        // The border makes the outer half of the end texels missing too.
        let blanking = ResampleOptions {
            texture: crate::TextureOptions {
                address: PerAxis::splat(AddressMode::Border),
                border: [f64::NAN; 4],
                ..Default::default()
            },
            ..blanking
        };
        let output = resample(&Backend::cpu(), source, &blanking).unwrap();
        let pairs = numbers(&output).into_iter().zip(numbers(&filled(output.header().clone(), field)));
        let (found, expected): (Vec<f64>, Vec<f64>) = pairs.filter(|(found, _)| !found.is_nan()).unzip();
        assert!(found.len() >= least, "{}", found.len());
        assert_close(&found, &expected);
        output.header().clone()
    };
    let straight = check(&scan, Grid::Straight(None), 20_000);
    assert_eq!(straight.geometry.spacing(), Some(PerAxis::new(1.0, 1.0, 2.0)));
    assert!(Axis::ALL.iter().all(|&axis| straight.geometry.runs_along(axis)));
    check(&scan, Grid::Isotropic(1.5), 10_000);
    check(&scan, sized(20, 20, 30), 10_000);
    check(&filled(straight, field), Grid::Like(Box::new(scan.header().clone())), 17_000);
}

#[test]
fn a_chosen_value_stands_for_missing_and_keeps_the_integers() {
    let header = Header { offset: -1024.0, fill: Some(-2000.0), ..Header::new(Size::new(3, 1, 1), DataType::I16) };
    let scan = Volume::from_bytes(header, bytemuck::cast_slice(&[-2000i16, 1024, 1064])).unwrap();
    let written = |fill, dtype, name| {
        let (notes, volume) = export(&scan, &ResampleOptions { fill, dtype, ..Default::default() }, name)?;
        let physical: Vec<f64> = numbers(&volume).into_iter().map(|stored| volume.header().physical(stored)).collect();
        Ok::<_, Error>((volume.header().dtype, physical, notes))
    };
    let (same, shorts) = (OutputType::Same, OutputType::Physical(DataType::I16));
    assert_eq!(
        written(Some(-1000.0), same, "a.nii").unwrap(),
        (DataType::I16, vec![-1000.0, 0.0, 40.0], String::new())
    );
    assert_eq!(written(Some(-1000.0), same, "a.nc").unwrap().1, [-1000.0, 0.0, 40.0]);
    assert_eq!(written(Some(0.5), same, "a.nrrd").unwrap().1, [0.5, 0.0, 40.0]);
    let (dtype, values, notes) = written(None, shorts, "a.nii").unwrap();
    assert_eq!((dtype, values), (DataType::I16, vec![-3024.0, 0.0, 40.0]));
    assert!(notes.contains("written as -3024"));
    assert!(written(None, shorts, "a.nc").unwrap().1[0].is_nan());
    assert!(written(Some(0.5), shorts, "a.nii").unwrap_err().to_string().contains("cannot be stored in i16"));
    let blended = ResampleOptions { fill: Some(7.0), ..options(Method::Linear, along_x(0.0, 0.5, 5)) };
    assert_eq!(run(&row(&[f32::NAN, 2.0, 4.0]), &blended), [7.0, 7.0, 2.0, 3.0, 4.0]);
}
