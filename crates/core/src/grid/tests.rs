mod meaning;

use super::*;
use crate::volume::{Axis, DataType, Geometry, Space};

fn oblique(size: Size) -> Header {
    let steps = PerAxis::new(World::new(2.0, 0.0, 0.0), World::new(0.0, 0.6, 0.8), World::new(0.0, -2.4, 1.8));
    Header {
        geometry: Geometry::from_steps(Some(World::new(10.0, 20.0, 30.0)), steps, Some(Space::Ras)),
        ..Header::new(size, DataType::F32)
    }
}

fn globe() -> Header {
    let mut header = Header::new(Size::new(4, 3, 3), DataType::F32);
    let axes = [
        ("lon", vec![0.0, 90.0, 180.0, 270.0]),
        ("lat", vec![90.0, 0.0, -90.0]),
        ("level", vec![1000.0, 900.0, 500.0]),
    ];
    for (axis, (name, values)) in Axis::ALL.into_iter().zip(axes) {
        header.geometry.set_coordinates(axis, values);
        header.geometry.axes[axis].name = Some(name.into());
    }
    header
}

fn texels(target: &Target, axis: Axis) -> &[f64] {
    let Mapping::Separable(axes) = &target.mapping else { panic!("not separable") };
    &axes[axis].texels
}

/// The source index that an output index reads.
fn source_index(target: &Target, index: [usize; 3]) -> PerAxis<f64> {
    PerAxis::from_fn(|axis| target.mapping.texels()(axis, index) - 0.5)
}

#[test]
fn a_resize_keeps_the_edges_or_the_corners() {
    let source = Header::new(Size::new(2, 5, 1), DataType::U8);
    let resized = |align| Target::new(&source, &Grid::Size { size: Size::new(4, 3, 1), align }).unwrap();
    assert_eq!(texels(&resized(None), Axis::X), [0.25, 0.75, 1.25, 1.75]);
    assert_eq!(texels(&resized(Some(Align::Corners)), Axis::Y), [0.5, 2.5, 4.5]);
    let scaled = Target::new(&source, &Grid::Scale { factors: PerAxis::new(0.1, 0.5, 2.0), align: None }).unwrap();
    assert_eq!(scaled.size, Size::new(1, 3, 2));
}

#[test]
fn every_output_sample_lies_where_it_was_read() {
    let source = oblique(Size::new(6, 7, 8));
    let mut other = oblique(Size::new(4, 4, 4));
    other.geometry.origin = Some(World::new(11.0, 19.0, 33.0));
    other.geometry.directions = None;
    let grids = [
        Grid::Size { size: Size::new(9, 4, 5), align: None },
        Grid::Size { size: Size::new(9, 4, 5), align: Some(Align::Corners) },
        Grid::Spacing(PerAxis::new(0.7, 1.3, 1.0)),
        Grid::Matrix { rows: [[0.5, 0.1, 0.0, 1.0], [0.0, 1.0, 0.2, 0.0], [0.3, 0.0, -1.0, 7.0]], size: None },
        Grid::Like(Box::new(other)),
    ];
    for grid in grids {
        let target = Target::new(&source, &grid).unwrap();
        for index in [[0, 0, 0], [3, 1, 2]] {
            let written = target.geometry.world_at(index.map(|i| i as f64).into()).to_vector();
            assert!(
                written.abs_diff_eq(source.geometry.world_at(source_index(&target, index)).to_vector(), 1e-9),
                "{grid:?}"
            );
        }
    }
}

#[test]
fn a_spacing_is_exact_and_starts_at_the_same_corner() {
    let target = Target::new(&oblique(Size::new(5, 4, 3)), &Grid::Spacing(PerAxis::splat(0.8))).unwrap();
    assert_eq!((target.size, target.geometry.spacing()), (Size::new(13, 5, 11), Some(PerAxis::splat(0.8))));
    assert_eq!(texels(&target, Axis::X)[0], 0.2);
}

#[test]
fn a_quarter_turn_about_z_takes_x_to_y() {
    let grid = Grid::Rotate { about: World::new(0.0, 0.0, 1.0), degrees: 90.0, size: None };
    let target = Target::new(&Header::new(Size::new(3, 3, 1), DataType::U8), &grid).unwrap();
    assert_eq!(source_index(&target, [1, 2, 0]), PerAxis::new(2.0, 1.0, 0.0));
}

#[test]
fn like_converts_space_and_unit() {
    let mut source = oblique(Size::new(4, 4, 4));
    source.geometry.set_unit("mm");
    let other = Header { geometry: source.geometry.in_space(Space::Lps).in_unit("cm").unwrap(), ..source.clone() };
    assert_eq!(texels(&Target::new(&source, &Grid::Like(Box::new(other))).unwrap(), Axis::Y), [0.5, 1.5, 2.5, 3.5]);
}

#[test]
fn world_axes_may_descend_be_uneven_or_go_round() {
    let axes = [("lon", vec![-45.0, 315.0]), ("y", vec![45.0]), ("LEVEL", vec![950.0, 600.0])];
    let target =
        Target::new(&globe(), &Grid::Axes(axes.map(|(name, values)| (name.to_owned(), values)).into())).unwrap();
    assert_eq!(Axis::ALL.map(|axis| texels(&target, axis)), [&[0.0, 4.0][..], &[1.0], &[1.0, 2.25]]);
    assert_eq!(target.geometry.axes.z.coordinates, Some(vec![950.0, 600.0]));
}

#[test]
fn a_latitude_keeps_its_poles() {
    let target = Target::new(&globe(), &Grid::Size { size: Size::new(4, 5, 3), align: None }).unwrap();
    assert_eq!(target.geometry.axes.y.coordinates, Some(vec![90.0, 45.0, 0.0, -45.0, -90.0]));
    assert_eq!(target.geometry.axes.z, globe().geometry.axes.z);
}

#[test]
fn impossible_grids_are_errors() {
    let bare = Header::new(Size::new(4, 4, 4), DataType::U8);
    let grids = [
        Grid::Size { size: Size::new(0, 1, 1), align: None },
        Grid::Scale { factors: PerAxis::splat(f64::NAN), align: None },
        Grid::Scale { factors: PerAxis::splat(1e300), align: None },
        Grid::Spacing(PerAxis::splat(1.0)),
        Grid::Rotate { about: World::default(), degrees: 1.0, size: None },
        Grid::Matrix { rows: [[1e300; 4]; 3], size: None },
        Grid::Like(Box::new(globe())),
        Grid::Axes(vec![("w".into(), vec![1.0])]),
    ];
    for grid in grids {
        assert!(matches!(Target::new(&bare, &grid), Err(crate::Error::Invalid { .. })), "{grid:?}");
    }
}

#[test]
fn a_preview_meets_every_phase_of_the_grid() {
    let source = Header::new(Size::new(2000, 1, 1), crate::DataType::F32);
    let grid = Grid::Scale { factors: PerAxis::new(1.5, 1.0, 1.0), align: None };
    let target = Target::new(&source, &grid).unwrap();
    assert_eq!(Target::foreseen_size(&source, &grid), Some(target.size));
    let Mapping::Separable(axes) = target.middle_slice(1024).mapping else { panic!("it is separable") };
    let phases: std::collections::HashSet<_> = axes.x.texels.iter().map(|at| (at * 3.0).round() as i64 % 3).collect();
    assert_eq!(phases.len(), 3);
}
