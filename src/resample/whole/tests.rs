use std::path::{Path, PathBuf};

use crate::formats::cf::{Catalogue, Content};
use crate::formats::testing;
use crate::{Backend, Dataset, Export, Grid, Method, OpenOptions, Progress, ResampleOptions, Result};
use texelscope_core::cases::listing;

const FILES: [&str; 2] = ["weather3.nc", "weather4.nc"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/netcdf").join(name)
}

fn regrid(input: &Path, names: &[&str], options: &ResampleOptions, output: &Path) -> Result<(Catalogue, String)> {
    let names: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
    let export = Export::plan_variables(&Backend::cpu(), input, &names, options, output)?;
    let notes = [export.notes().to_vec(), export.write(true, &Progress::default())?.notes].concat().join("\n");
    Ok((crate::formats::catalogue(output)?.unwrap(), notes))
}

fn on(grid: Grid) -> ResampleOptions {
    ResampleOptions { grid, ..Default::default() }
}

fn physical(file: &Catalogue, name: &str) -> Vec<f64> {
    let variable = file.get(name).unwrap_or_else(|| panic!("no {name}"));
    let header = variable.packed_header(&crate::formats::Layout(Vec::new())).unwrap();
    testing::values(&variable.open_plain().unwrap())
        .unwrap()
        .into_iter()
        .map(|stored| header.physical(stored))
        .collect()
}

/// Checks a variable against the fixture's formula, at the coordinates that the file gives it.
#[track_caller]
fn assert_field(file: &Catalogue, name: &str) {
    let mut expected = vec![if name == "swapped" { 100.0 } else { 0.0 }];
    for key in file.get(name).unwrap().keys() {
        let factor =
            [("ti", 1.0), ("le", 0.1), ("la", 2.0), ("lo", 0.5)].iter().find(|own| key.starts_with(own.0)).unwrap().1;
        expected =
            expected.iter().flat_map(|sum| physical(file, &key).into_iter().map(move |at| sum + factor * at)).collect();
    }
    assert_eq!(physical(file, name), expected, "{name}");
}

fn names(file: &Catalogue) -> String {
    let mut names: Vec<&str> = file.variables.iter().map(|variable| variable.name.as_str()).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn every_variable_follows_the_grid_and_the_rest_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let grid = Grid::Like(Box::new(listing(&[
        ("latitude", "degrees_north", &[5.0, 15.0]),
        ("longitude", "", &[4.0, 12.0, 20.0]),
    ])));
    let endings = if cfg!(feature = "zarr") { &["nc", "zarr"][..] } else { &["nc"] };
    for (input, ending) in FILES.into_iter().flat_map(|input| endings.iter().map(move |ending| (input, ending))) {
        let old = crate::formats::catalogue(&fixture(input)).unwrap().unwrap();
        let output = folder.path().join(format!("out.{ending}"));
        let (new, notes) = regrid(&fixture(input), &[], &on(grid.clone()), &output).unwrap();
        assert_eq!(names(&new), "height land latitude latitude_bnds level longitude name rain swapped t time");
        assert_field(&new, "t");
        assert_field(&new, "swapped");
        assert_eq!(new.get("swapped").unwrap().keys(), ["time", "longitude", "latitude"]);
        assert_eq!(physical(&new, "land"), [0.0, 0.0, 3.0, 0.0, 0.0, 3.0]);
        assert_eq!(physical(&new, "latitude_bnds"), [0.0, 10.0, 10.0, 20.0]);
        for name in ["time", "level", "rain", "height"] {
            assert_eq!(physical(&new, name), physical(&old, name));
            assert_eq!(new.get(name).unwrap().stored_type().unwrap(), old.get(name).unwrap().stored_type().unwrap());
        }
        match &new.get("name").unwrap().content {
            Content::Letters(read) => assert_eq!(read().unwrap(), b"OsloBern"),
            Content::Texts(read) => assert_eq!(read().unwrap().concat(), "OsloBern"),
            _ => panic!("the names are not text"),
        }
        let t = new.get("t").unwrap();
        assert_eq!(
            (t.stored_type().unwrap(), t.attributes.numbers("scale_factor")),
            (crate::DataType::I16, vec![0.25])
        );
        assert_eq!((t.attributes.text("units"), t.attributes.get("actual_range")), (Some("K"), None));
        assert_eq!(t.chunking.as_ref().and_then(|own| own.level), (input == "weather4.nc").then_some(5));
        assert_eq!(new.get("longitude").unwrap().attributes.text("long_name"), Some("Longitude"));
        assert_eq!(new.groups[0].1.names().collect::<Vec<_>>(), ["title"]);
        assert!(
            notes.contains("(actual_range, geospatial_lat_resolution)") && notes.contains("land holds flags"),
            "{notes}"
        );
        if *ending == "nc" {
            assert_eq!((new.kind, &new.unlimited), (old.kind, &old.unlimited));
        }
        // The output is an input like any other.
        let again = folder.path().join("again.nc");
        assert_field(&regrid(&output, &[], &on(Grid::Axes(vec![("lon".into(), vec![8.0])])), &again).unwrap().0, "t");
    }
}

#[test]
fn chosen_variables_bring_only_what_they_need() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.nc");
    for input in FILES.map(fixture) {
        let (new, _) = regrid(&input, &["swapped", "rain"], &on(Grid::Same), &output).unwrap();
        assert_eq!(names(&new), "height lat lat_bnds lon name rain swapped time");
        let unknown = regrid(&input, &["t", "T"], &on(Grid::Same), &output).err().unwrap().to_string();
        assert!(unknown.contains("no volume named \"T\"") && unknown.contains("swapped"), "{unknown}");
        let turned = Grid::Rotate { about: [0.0, 0.0, 1.0].into(), degrees: 9.0, size: None };
        assert!(
            regrid(&input, &[], &on(turned), &output).err().unwrap().to_string().contains("one variable at a time")
        );
    }
}

#[test]
fn time_changes_only_when_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.nc");
    for input in FILES.map(fixture) {
        let (new, _) = regrid(&input, &[], &on(Grid::Isotropic(5.0)), &output).unwrap();
        assert_eq!(
            (new.get("t").unwrap().shape(), new.get("swapped").unwrap().shape()),
            (vec![3, 3, 8, 10], vec![3, 10, 8])
        );

        let axes = vec![("time".into(), vec![3.0, 9.0]), ("lon".into(), vec![5.0])];
        let (new, notes) = regrid(&input, &["t", "swapped"], &on(Grid::Axes(axes)), &output).unwrap();
        assert_eq!(physical(&new, "time"), [3.0, 9.0]);
        assert!(notes.contains("t is written with its dimensions in the order level, lat, time, lon"), "{notes}");
        assert_field(&new, "t");

        let (new, _) = regrid(&input, &[], &ResampleOptions { frame: Some(1), ..on(Grid::Same) }, &output).unwrap();
        assert_eq!((physical(&new, "time"), physical(&new, "rain")), (vec![6.0], vec![3.0, 4.0]));
        assert_field(&new, "t");
    }
}

#[test]
fn samples_outside_are_missing_in_every_type() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.nc");
    let options = ResampleOptions {
        missing_outside: true,
        method: Method::Nearest,
        ..on(Grid::Axes(vec![("lon".into(), vec![40.0, 90.0])]))
    };
    for fill in [None, Some(0.0)] {
        let (new, _) = regrid(&fixture(FILES[0]), &[], &ResampleOptions { fill, ..options.clone() }, &output).unwrap();
        let first_row = |name| format!("{:?}", &physical(&new, name)[..2]);
        let missing = fill.unwrap_or(f64::NAN);
        assert_eq!([first_row("t"), first_row("land")], [180.0, 3.0].map(|inside| format!("{:?}", [inside, missing])));
    }
}

#[test]
fn a_file_of_coordinates_or_of_several_ranks_is_a_grid() {
    let folder = tempfile::tempdir().unwrap();
    let (map, output) = (folder.path().join("map.nc"), folder.path().join("out.nc"));
    regrid(&fixture(FILES[1]), &["lat", "lon"], &on(Grid::Same), &map).unwrap();
    assert_eq!(names(&crate::formats::catalogue(&map).unwrap().unwrap()), "lat lat_bnds lon");
    let size = |path: &Path| Dataset::open_for_grid(path).unwrap().header().size.to_array();
    assert_eq!([size(&map), size(&fixture(FILES[0]))], [[5, 4, 1], [5, 4, 3]]);

    // A flat variable gains no dimension, even as a volume on its own.
    let land =
        Dataset::open(fixture(FILES[0]), &OpenOptions { variable: Some("land".into()), ..Default::default() }).unwrap();
    Export::plan(&Backend::cpu(), &land, &on(Grid::Same), &output).unwrap().write(false, &Progress::default()).unwrap();
    let new = crate::formats::catalogue(&output).unwrap().unwrap();
    assert_eq!(
        (names(&new).as_str(), new.get("land").unwrap().keys()),
        ("land lat lat_bnds lon", vec!["lat".into(), "lon".into()])
    );
    assert_eq!(new.get("land").unwrap().attributes.numbers("flag_values"), [0.0, 3.0]);
}
