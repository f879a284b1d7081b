//! A field that is a linear function of world position is still that function after `--like`, whatever the order, the
//! directions and the units of either grid, and whatever the three formats.

use std::path::Path;

use fastrand::Rng;
use texelscope::{
    Axis, Backend, DataType, Dataset, Export, Geometry, Grid, Header, PerAxis, Progress, ResampleOptions, Size, Space,
    Volume, World,
};

/// Each with its size in the world's own unit.
const LENGTHS: [(&str, f64); 5] = [("mm", 1.0), ("um", 1e-3), ("m", 1e3), ("cm", 10.0), ("angstrom", 1e-7)];
const PRESSURES: [(&str, f64); 3] = [("hPa", 1.0), ("Pa", 0.01), ("kPa", 10.0)];
const NAMES: [&[&str]; 3] = [&["lon", "longitude", "LON"], &["lat", "Latitude"], &["level", "plev", "isobaricInhPa"]];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Millimetres in RAS.
    Patient,
    /// Millimetres.
    Plain,
    /// Degrees and hectopascals.
    Earth,
}

impl Kind {
    fn formats(self) -> &'static [&'static str] {
        match self {
            Self::Patient => &["nii", "nii.gz", "nrrd", "mha", "nc"],
            Self::Plain if cfg!(feature = "zarr") => &["nrrd", "nc", "zarr", "mrc"],
            Self::Plain => &["nrrd", "nc", "mrc"],
            Self::Earth => &["nc"],
        }
    }
}

fn field([x, y, z]: [f64; 3]) -> f64 {
    3.0 * x - 5.0 * y + 7.0 * z
}

fn signs(space: Option<Space>) -> [f64; 3] {
    match space {
        Some(Space::Lps) => [-1.0, -1.0, 1.0],
        Some(Space::Las) => [-1.0, 1.0, 1.0],
        _ => [1.0; 3],
    }
}

const CENTRE: [f64; 3] = [3.0, -20.0, 50.0];

/// A grid that reaches `reach` from the centre each way, and the world position of each of its texels.
fn grid(random: &mut Rng, kind: Kind, format: &str, reach: f64) -> (Header, Vec<[f64; 3]>) {
    let mut components = [0, 1, 2];
    if !["zarr", "mrc"].contains(&format) {
        random.shuffle(&mut components);
    }
    let size = Size::from_fn(|_| random.usize(3..7));
    let space = (kind == Kind::Patient).then(|| [Space::Ras, Space::Lps, Space::Las][random.usize(..3)]);
    let (is_listed, signs) = (format == "nc" && (kind == Kind::Earth || random.bool()), signs(space));
    let turn = if matches!(format, "nc" | "zarr" | "mrc") || random.bool() { 0.0 } else { random.f64() - 0.5 };
    let shared_unit = LENGTHS[random.usize(..LENGTHS.len())];
    let offsets = Axis::ALL.map(|axis| {
        let (length, is_uneven) = (size[axis], is_listed && random.bool());
        let sign = if format != "mrc" && random.bool() { -reach } else { reach };
        let share = |i: usize| (i as f64 / (length - 1) as f64).powf(if is_uneven { 1.6 } else { 1.0 });
        (0..length).map(|i| sign * (2.0 * share(i) - 1.0)).collect::<Vec<_>>()
    });
    let position = |index: [usize; 3]| {
        let mut own = [0.0; 3];
        (0..3).for_each(|axis| own[components[axis]] = offsets[axis][index[axis]]);
        let (sine, cosine) = f64::sin_cos(turn);
        [CENTRE[0] + cosine * own[0] - sine * own[1], CENTRE[1] + sine * own[0] + cosine * own[1], CENTRE[2] + own[2]]
    };
    let mut header = Header::new(size, DataType::F32);
    if is_listed {
        let whole_turn = 360.0 * f64::from(random.u8(..2));
        for (axis, component) in Axis::ALL.into_iter().zip(components) {
            let (name, (unit, length)) = match (kind, component) {
                (Kind::Earth, 2) => (random.choice(NAMES[2]).unwrap(), PRESSURES[random.usize(..3)]),
                (Kind::Earth, _) => {
                    (random.choice(NAMES[component]).unwrap(), (["degrees_east", "degrees_north"][component], 1.0))
                }
                _ => (&["x", "y", "z"][component], LENGTHS[random.usize(..LENGTHS.len())]),
            };
            let centres =
                offsets[axis as usize].iter().map(|offset| (CENTRE[component] + offset) * signs[component] / length);
            let wound = |at: f64| if unit == "degrees_east" && at < 0.0 { at + whole_turn } else { at };
            header.geometry.set_coordinates(axis, centres.map(wound).collect());
            (header.geometry.axes[axis].name, header.geometry.axes[axis].unit) =
                (Some(name.to_string()), Some(unit.into()));
        }
        header.geometry.space = space;
    } else {
        let stored = |index| {
            World::from([0, 1, 2].map(|component| position(index)[component] * signs[component] / shared_unit.1))
        };
        let first = stored([0; 3]);
        let steps = PerAxis::from_fn(|axis| {
            let next = stored(Axis::ALL.map(|own| usize::from(own == axis)));
            World::from_fn(|component| next[component] - first[component])
        });
        header.geometry = Geometry::from_steps(Some(first), steps, space);
        header.geometry.set_unit(shared_unit.0);
    }
    let places = (0..size.count()).map(|i| position([i % size.x, i / size.x % size.y, i / size.x / size.y])).collect();
    (header, places)
}

/// Where a file says that its texels lie, by its names, units and space.
fn positions(header: &Header, kind: Kind) -> Vec<[f64; 3]> {
    let (Header { geometry, size, .. }, mut all) = (header, Vec::new());
    for i in 0..size.count() {
        let at = geometry.world_at([i % size.x, i / size.x % size.y, i / size.x / size.y].map(|i| i as f64).into());
        let mut position = [f64::NAN; 3];
        for axis in Axis::ALL {
            let (name, unit) = (
                geometry.axes[axis].name.as_deref().unwrap_or(axis.name()),
                geometry.axes[axis].unit.as_deref().unwrap(),
            );
            let component = (0..3).find(|&own| NAMES[own].contains(&name) || name == ["x", "y", "z"][own]).unwrap();
            let length = LENGTHS.iter().chain(&PRESSURES).find(|own| own.0 == unit).map_or(1.0, |own| own.1);
            let is_wound = kind == Kind::Earth && component == 0 && at[axis] > 180.0;
            position[component] =
                (at[axis] - if is_wound { 360.0 } else { 0.0 }) * length * signs(geometry.space)[component];
        }
        all.push(position);
    }
    all
}

/// Returns the notes.
fn export(dataset: &Dataset, grid: Grid, path: &Path) -> String {
    let mut options = ResampleOptions::default();
    options.grid = grid;
    let export = Export::plan(&Backend::cpu(), dataset, &options, path).unwrap();
    let notes = export.notes().join("\n");
    export.write(true, &Progress::default()).unwrap();
    notes
}

#[test]
fn a_linear_field_survives_any_order_direction_unit_and_format() {
    let folder = tempfile::tempdir().unwrap();
    let (mut compared, rounds) = (0, 600);
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let kind = [Kind::Patient, Kind::Plain, Kind::Earth][seed as usize % 3];
        let formats = [(); 3].map(|()| *random.choice(kind.formats()).unwrap());
        let paths = [0, 1, 2].map(|i| folder.path().join(format!("{i}.{}", formats[i])));
        // The target stays within the source however either is turned.
        let [(source, _), (target, wanted)] = [(0, 10.0), (1, 4.0)].map(|(i, reach)| {
            let (header, places) = grid(&mut random, kind, formats[i], reach);
            let values: Vec<f32> = places.iter().map(|&at| field(at) as f32).collect();
            export(&Volume::from_bytes(header, bytemuck::cast_slice(&values)).unwrap().into(), Grid::Same, &paths[i]);
            (Dataset::open(&paths[i], &Default::default()).unwrap(), places)
        });
        let notes = export(&source, Grid::Like(Box::new(target.header().clone())), &paths[2]);
        assert!(!notes.contains("outside"), "seed {seed}, {formats:?}: {notes}");
        let output = Dataset::open(&paths[2], &Default::default()).unwrap().read_frame(0).unwrap();
        let check = |places: &[[f64; 3]]| {
            assert_eq!(places.len(), output.header().size.count());
            for (&found, &at) in output.values::<f32>().unwrap().iter().zip(places) {
                assert!(
                    (f64::from(found) - field(at)).abs() < 2e-3,
                    "seed {seed}, {formats:?}: {found} at {at:?}\n{notes}"
                );
            }
        };
        // The values are those at the target's texels, and the output says so unless it says that it cannot.
        check(&wanted);
        if !["uneven", "oblique", "mirrored"].iter().any(|loss| notes.contains(loss)) {
            check(&positions(output.header(), kind));
            compared += 1;
        }
    }
    assert!(compared > rounds * 3 / 4, "{compared}");
}
