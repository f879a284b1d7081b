//! `texelscope sample`.

use std::io::Write;
use std::path::Path;

use super::arguments::Sample;
use super::opening::with_backend;
use super::{Subject, terminal};
use crate::formats::{Inputs, Output, npy_preamble};
use crate::inspect::findings;
use crate::present::{explain, json};
use crate::{Coordinate, DataType, Dataset, Endian, Error, Texture};

pub(super) fn run(arguments: Sample) -> anyhow::Result<()> {
    let subject = Subject::new(&arguments.volume)?;
    let input = subject.open_options(&arguments.input);
    let dataset = subject.open(&input)?;
    let of_copy = findings::of_copy(&input.copy, dataset.host_header());
    let options = arguments.texture.over(subject.texture(&dataset));
    let setup = options.resolve(dataset.header()).map_err(|error| dataset.blame(error))?;
    if let Some(output) = &arguments.output {
        dataset.inputs.check(output)?;
        Inputs(arguments.points.iter().cloned().collect()).check(output)?;
    }
    let mut points = match (&arguments.points, subject.scene()) {
        (Some(path), _) => read_points(path)?,
        (None, Some(scene)) if arguments.at.is_empty() => vec![scene.at],
        (None, _) => arguments.at.clone(),
    };
    let map = arguments.coordinate_map();
    points.iter_mut().for_each(|at| *at = map.apply(*at));
    let (backend, volume) =
        with_backend(&arguments.texture.backend, || dataset.read_frame(arguments.input.frame.unwrap_or(0)))?;
    let texture = Texture::new(&backend, &volume, &options).map_err(|error| dataset.blame(error))?;
    terminal::note_all(texture.notes());
    let bits = texture.fetch(&points)?;

    if let Some(path) = &arguments.output {
        write_results(path, arguments.force, setup.fetched_type(), [points.len(), setup.channels], &bits)?;
        terminal::note_all(of_copy.iter().chain(&findings::of_setup(&setup)).map(|finding| &finding.message));
    }
    let probes = points.iter().zip(bits.chunks_exact(setup.channels)).map(|(&at, bits)| {
        let mut probe = texture.explain(at, bits.to_vec());
        probe.findings.splice(..0, dataset.findings().into_iter().chain(of_copy.iter().cloned()));
        probe
    });
    if arguments.json {
        let samples: serde_json::Value = probes.map(|probe| json::probe(&probe, arguments.explain)).collect();
        let device = backend.device().map(|device| &device.name);
        terminal::print_json(&serde_json::json!({"backend": backend.name(), "device": device, "samples": samples}))?;
    } else if arguments.output.is_none() || arguments.explain {
        let layout = input.copy.resolve(dataset.host_header())?;
        for (i, probe) in probes.enumerate() {
            terminal::print(format!(
                "{}{}",
                if i > 0 { "\n" } else { "" },
                explain::text(&probe, &layout, arguments.explain)
            ))?;
        }
    }
    Ok(())
}

fn read_points(path: &Path) -> crate::Result<Vec<Coordinate>> {
    let (shape, is_column_major) = crate::formats::npy_shape(path).map_err(|error| error.in_file(path))?;
    let count = match shape[..] {
        [0, 3] => return Ok(Vec::new()),
        [count, 3] => count,
        [3] => 1,
        _ => {
            let cause = format!("points are an [n, 3] array, and this one's shape is {shape:?}");
            return Err(Error::invalid(cause, "Save one row of x, y, z for each point").in_file(path));
        }
    };
    let array = Dataset::open(path, &Default::default())?.read_frame(0)?;
    let (dtype, mut values) = (array.header().dtype, vec![0.0; count * 3]);
    if array.header().channels > 1 {
        return Err(Error::invalid("points are plain numbers, not records", "Save them as float32").in_file(path));
    }
    if dtype != DataType::F32 {
        terminal::tell("note", format!("the points are {dtype}, and tex3D takes f32, so they are rounded to that"));
    }
    dtype.decode(array.bytes(), &mut values);
    let place = |point: usize, axis: usize| if is_column_major { axis * count + point } else { point * 3 + axis };
    Ok((0..count).map(|point| Coordinate::from_fn(|axis| values[place(point, axis as usize)] as f32)).collect())
}

fn write_results(path: &Path, replace: bool, dtype: DataType, shape: [usize; 2], bits: &[u32]) -> crate::Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        return Err(Error::invalid("samples are written as a NumPy array", "End the name with .npy").in_file(path));
    }
    let mut bytes = bytemuck::cast_slice(bits).to_vec();
    Endian::Little.convert(&mut bytes, 4);
    Output::write_file(path, replace, |sink| {
        Ok(sink.write_all(&npy_preamble(dtype, &shape)).and_then(|()| sink.write_all(&bytes))?)
    })
}
