//! Grids that depend on what the axes measure.

use super::*;
use crate::cases::listing;
use crate::volume::{Attribute, Attributes, EarthGrid};

const LON: (&str, &str, &[f64]) = ("lon", "degrees_east", &[0.0, 10.0, 20.0]);
const LAT: (&str, &str, &[f64]) = ("lat", "degrees_north", &[10.0, 0.0]);
const LEVEL: (&str, &str, &[f64]) = ("level", "hPa", &[1000.0, 850.0, 500.0]);
const TIME: (&str, &str, &[f64]) = ("time", "hours since 2020-01-01", &[0.0, 6.0, 12.0]);

fn like(source: &Header, other: Header) -> crate::Result<Target> {
    Target::new(source, &Grid::Like(Box::new(other)))
}

fn coordinates(target: &Target, axis: Axis) -> &[f64] {
    target.geometry.axes[axis].coordinates.as_deref().unwrap()
}

#[test]
fn like_pairs_axes_by_meaning_and_converts_their_units() {
    let other =
        listing(&[("X", "degrees_E", &[5.0]), ("plev", "Pa", &[92500.0, 50000.0]), ("latitude", "", &[2.5, 5.0])]);
    let target = like(&listing(&[LAT, LON, LEVEL]), other.clone()).unwrap();
    assert_eq!(target.order.to_array(), [Axis::Y, Axis::Z, Axis::X]);
    assert_eq!(Axis::ALL.map(|axis| texels(&target, axis)), [&[1.0][..], &[1.0, 2.5], &[1.25, 1.0]]);
    assert_eq!(target.geometry, other.geometry);

    let heights = listing(&[LON, LAT, ("height", "km", &[-0.015])]);
    assert_eq!(texels(&like(&listing(&[LON, LAT, ("depth", "m", &[10.0, 20.0])]), heights).unwrap(), Axis::Z), [1.0]);
    let huge = listing(&[("x", "Mm", &[0.5])]);
    assert_eq!(texels(&like(&listing(&[("x", "km", &[0.0, 1000.0])]), huge).unwrap(), Axis::X), [1.0]);
}

#[test]
fn like_leaves_alone_times_and_what_the_target_lacks() {
    let other_times = ("time", "days since 1990-01-01", &[0.0, 31.0][..]);
    let cases = [
        (LEVEL, None),
        (LEVEL, Some(other_times)),
        (TIME, Some(other_times)),
        (LEVEL, Some(("height", "m", &[2.0][..]))),
    ];
    for (own, theirs) in cases {
        let other = listing(&[("lon", "", &[5.0, 15.0][..]), LAT].into_iter().chain(theirs).collect::<Vec<_>>());
        let target = like(&listing(&[LON, LAT, own]), other).unwrap();
        assert_eq!((texels(&target, Axis::X), texels(&target, Axis::Z)), (&[1.0, 2.0][..], &[0.5, 1.5, 2.5][..]));
        assert_eq!((coordinates(&target, Axis::Z), target.geometry.axes.z.name.as_deref()), (own.2, Some(own.0)));
    }
    let one_level = like(&listing(&[LON, LAT, ("level", "hPa", &[850.0])]), listing(&[LON, LAT, LEVEL])).unwrap();
    assert_eq!(coordinates(&one_level, Axis::Z), [850.0]);
    assert!(one_level.notes[0].contains("level (pressure in hPa) in the file of `Grid::Like` is not used"));
}

#[test]
fn axes_that_cannot_be_compared_are_refused_by_name() {
    let (map, pair): (_, &[f64]) = (listing(&[LON, LAT, LEVEL]), &[0.0, 1.0]);
    let on_earth = |mut header: Header, earth| {
        header.geometry.earth = Some(earth);
        header
    };
    let zone = |meridian| {
        let listed = [
            ("grid_mapping_name", Attribute::text("transverse_mercator")),
            ("meridian", Attribute::numbers(DataType::F64, &[meridian])),
        ];
        let mapping = Attributes(listed.map(|(name, value)| (name.to_owned(), value)).into());
        on_earth(listing(&[("x", "m", pair), ("y", "m", pair)]), EarthGrid::Projected(mapping))
    };
    let cases = [
        (listing(&[("x", "m", pair), ("y", "m", pair)]), &map, ["x (length in m)", "lon (longitude"]),
        (listing(&[("x", "", pair), ("y", "", pair)]), &map, ["x (no unit)", "lon (longitude"]),
        (listing(&[("rlon", "degrees", pair), ("rlat", "degrees", pair)]), &map, ["rlon (angle", "lon (longitude"]),
        (listing(&[LON, LAT, ("depth", "m", pair)]), &map, ["depth (length in m)", "level (pressure in hPa)"]),
        (
            on_earth(listing(&[("i", "1", pair), ("j", "1", pair)]), EarthGrid::Curvilinear),
            &map,
            ["curvilinear", "lat (latitude"],
        ),
        (zone(9.0), &map, ["transverse_mercator", "lat (latitude"]),
        (zone(9.0), &zone(15.0), ["this file's projected grid", "with the projected grid"]),
    ];
    for (source, other, words) in cases {
        let error = like(&source, other.clone()).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
        assert!(like(other, source).is_err(), "{error}");
    }
    assert_eq!(texels(&like(&zone(9.0), zone(9.0)).unwrap(), Axis::X), [0.5, 1.5]);
}

#[test]
fn one_number_is_for_the_axes_in_space() {
    let size = |axes: &[_], grid| Target::new(&listing(axes), &grid).unwrap().size.to_array();
    let doubled = || Grid::Zoom { factor: 2.0, align: None };
    assert_eq!(size(&[LON, LAT], doubled()), [6, 4, 1]);
    assert_eq!(size(&[TIME, LON, LAT], doubled()), [3, 6, 4]);
    assert_eq!(size(&[LON, LAT, ("member", "", &[1.0, 2.0])], doubled()), [6, 4, 2]);
    assert_eq!(size(&[LON, LAT, ("wavelength", "nm", &[400.0, 500.0])], doubled()), [6, 4, 2]);
    assert_eq!(size(&[LON, LAT, TIME], Grid::Isotropic(5.0)), [6, 4, 3]);
    assert_eq!(size(&[LEVEL, LAT, LON], Grid::Isotropic(5.0)), [3, 4, 6]);
    assert_eq!(size(&[("x", "km", &[0.0, 1.0]), ("z", "m", &[0.0, 1000.0])], Grid::Isotropic(0.5)), [4, 4, 1]);
    assert_eq!(size(&[LON, LAT, TIME], Grid::Scale { factors: PerAxis::splat(2.0), align: None }), [6, 4, 6]);
    let turn = |about: [f64; 3]| {
        Target::new(&listing(&[LON, LAT, TIME]), &Grid::Rotate { about: about.into(), degrees: 30.0, size: None })
    };
    assert!(turn([0.0, 0.0, 1.0]).is_ok() && turn([1.0, 0.0, 0.0]).unwrap_err().to_string().contains("time"));
}

#[test]
fn latitudes_stay_within_the_poles() {
    let spaced = Target::new(&globe(), &Grid::Isotropic(60.0)).unwrap();
    assert_eq!(coordinates(&spaced, Axis::Y), [90.0, 30.0, -30.0, -90.0]);
    let resized = Target::new(&globe(), &Grid::Size { size: Size::new(4, 4, 3), align: Some(Align::Edges) }).unwrap();
    assert_eq!(coordinates(&resized, Axis::Y), [67.5, 22.5, -22.5, -67.5]);
    let beyond = Target::new(&globe(), &Grid::Axes(vec![("lat".into(), vec![91.0])]));
    assert!(beyond.unwrap_err().to_string().contains("beyond a pole"));
}

#[test]
fn a_spacing_goes_once_round_a_circle() {
    let circle = listing(&[("lon", "", &[-180.0, -90.0, 0.0, 90.0, 180.0])]);
    assert_eq!(coordinates(&Target::new(&circle, &Grid::Isotropic(120.0)).unwrap(), Axis::X), [-165.0, -45.0, 75.0]);
}

#[test]
fn an_axis_is_found_by_any_of_its_names() {
    let geometry =
        listing(&[("pressure_level", "hPa", &[1.0]), ("latitude", "", &[1.0]), ("x", "degrees_east", &[1.0])]).geometry;
    let found = ["lev", "plev", "LAT", "lon", "x", "y"].map(|name| geometry.find_axis(name).unwrap());
    assert_eq!(found, [Axis::X, Axis::X, Axis::Y, Axis::Z, Axis::Z, Axis::Y]);
}
