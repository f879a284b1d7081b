//! `texelscope sample`.

use std::io::Write;
use std::path::Path;

use super::arguments::Sample;
use super::fetches::Fetches;
use super::opening::with_backend;
use super::texture_input::TextureInput;
use super::{Subject, terminal};
use crate::formats::{Inputs, Output, npy_preamble};
use crate::inspect::findings;
use crate::present::{explain, json};
use crate::{DataType, Endian, Error, Lookup, Severity, Texture};

pub(super) fn run(arguments: Sample) -> anyhow::Result<()> {
    let subject = Subject::new(&arguments.volume)?;
    let mut input = TextureInput::open(&subject, &arguments.input, &arguments.texture, &arguments.kind)?;
    if let Some(output) = &arguments.output {
        input.spare(output)?;
        Inputs(arguments.points.iter().cloned().collect()).check(output)?;
    }
    let fetches = match (&arguments.points, subject.scene()) {
        (Some(path), _) => Fetches::read(path)?,
        (None, Some(scene)) if arguments.at.is_empty() => {
            Fetches::of_points(3, scene.at.to_array().map(f64::from).into())
        }
        (None, _) => Fetches::at(&arguments.at)?,
    };
    input.choose_kind(&arguments.fetch, &fetches)?;
    input.tell_notes();
    let (dataset, copy) = (&input.dataset, input.open.copy);
    let of_copy = findings::of_copy(&copy, dataset.host_header());
    let (backend, data) = with_backend(&arguments.texture.backend, || input.read())?;
    let texture = Texture::create(&backend, &data, &input.options).map_err(|error| dataset.blame(error))?;
    terminal::note_all(texture.notes());
    let (descriptor, setup, map) = (texture.descriptor(), texture.setup(), arguments.coordinate_map());
    let mut requests = fetches.requests(&arguments.fetch, descriptor)?;
    if map.index_offset != 0 && !descriptor.kind.is_layered() && descriptor.storage != crate::TextureStorage::Linear {
        return Err(Error::invalid("this fetch has no layer or index to add to", "Leave --index-offset out").into());
    }
    let moves = crate::CoordinateMap { index_offset: 0, ..map } != Default::default();
    if moves && matches!(requests.first().map(|it| it.lookup), Some(Lookup::Index(_))) {
        return Err(Error::invalid("tex1Dfetch has no coordinate to reorder, scale or shift", "Give its index").into());
    }
    requests.iter_mut().for_each(|request| *request = map.apply_to(*request));
    let channels = descriptor.result_channels(arguments.fetch.lookup(descriptor)?);
    let bits = texture.fetch_packed(&requests)?;

    if let Some(path) = &arguments.output {
        write_results(path, arguments.force, setup.fetched_type(), [requests.len(), channels], &bits)?;
        let mut of_setup = findings::of_descriptor(descriptor, &input.options);
        of_setup.retain(|finding| descriptor.is_plain_volume() || finding.severity == Severity::Mistake);
        terminal::note_all(of_copy.iter().chain(&of_setup).map(|finding| &finding.message));
    }
    let probes = requests.iter().zip(bits.chunks_exact(channels)).map(|(&request, bits)| {
        let mut probe = texture.explain(request, bits.to_vec());
        probe.findings.splice(..0, dataset.findings().into_iter().chain(of_copy.iter().cloned()));
        probe
    });
    if arguments.json {
        let samples = probes.map(|probe| json::probe(&probe, arguments.explain));
        let device = backend.device().map(|device| &device.name);
        terminal::print_json_with_list(
            &serde_json::json!({"backend": backend.name(), "device": device}),
            "samples",
            samples,
        )?;
    } else if arguments.output.is_none() || arguments.explain {
        let layout = copy.resolve(dataset.host_header())?;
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
