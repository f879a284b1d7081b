//! `texelscope resample`.

use super::arguments::{GridArguments, Resample};
use super::opening::{open, with_backend};
use super::terminal;
use crate::formats::Inputs;
use crate::inspect::findings;
use crate::present::numbers::byte_size;
use crate::present::summary;
use crate::{Backend, BackendChoice, Dataset, Error, Export, Grid, Method, ResampleOptions};

pub(super) fn run(arguments: Resample) -> anyhow::Result<()> {
    let mut dataset = open(&arguments.file, &arguments.input)?;
    dataset.inputs.0.extend(arguments.grid.axis.iter().filter_map(|axis| axis.file.clone()));
    let texture = &arguments.texture;
    let grid = grid(arguments.grid, &mut dataset.inputs)?;
    // A dump's settings count as given, except that with no grid it is converted like any other file.
    let is_about_texture = texture.is_about_texture() || (dataset.texture_options().is_some() && grid != Grid::Same);
    let method = arguments.method.unwrap_or(if is_about_texture { Method::Texture } else { Method::Linear });
    if method != Method::Texture && texture.is_about_texture() {
        terminal::tell(
            "note",
            format!("--format, --channels, --normalized, --filter and --read do not apply to --method {method}"),
        );
    }
    let options = ResampleOptions {
        grid,
        method,
        texture: texture.over(dataset.texture_options().filter(|_| method == Method::Texture)),
        dtype: arguments.dtype,
        frame: arguments.input.frame,
        skip_missing: arguments.skip_missing,
        missing_outside: arguments.nan_outside,
        no_longitude_wrap: texture.address.is_some(),
        memory: arguments.memory,
    };
    // A conversion samples nothing, so it need not wait for a card to start.
    let is_conversion = options.grid == Grid::Same && method != Method::Texture;
    let backend = match texture.backend.choice {
        BackendChoice::Auto if is_conversion => Backend::cpu(),
        _ => with_backend(&texture.backend, || Ok(()))?.0,
    };
    let export = Export::plan(&backend, &dataset, &options, &arguments.output)?;
    terminal::note_all(export.notes());
    if let (Method::Texture, Ok(setup)) = (method, options.texture.resolve(dataset.header())) {
        terminal::note_all(findings::of_setup(&setup).iter().map(|finding| &finding.message));
    }
    let how = match export.bricks() {
        0 => "converted".to_owned(),
        1 => format!("by the {method} method"),
        bricks => format!("by the {method} method in {bricks} bricks"),
    };
    let what = format!("{} ({}), {how}", summary::shape(export.header()), byte_size(export.header().total_bytes()));
    let written = terminal::with_progress(|progress| export.write(arguments.force, progress))?;
    terminal::note_all(&written.notes);
    let paths: Vec<_> =
        written.paths.iter().map(|path| path.strip_prefix(".").unwrap_or(path).display().to_string()).collect();
    Ok(terminal::print(format!("wrote {}: {what}", paths.join(" and ")))?)
}

fn grid(arguments: GridArguments, inputs: &mut Inputs) -> crate::Result<Grid> {
    let GridArguments { size, align, .. } = arguments;
    Ok(match arguments {
        GridArguments { rotate: Some(Grid::Rotate { about, degrees, .. }), .. } => {
            Grid::Rotate { about, degrees, size }
        }
        GridArguments { matrix: Some(rows), .. } => Grid::Matrix { rows, size },
        GridArguments { size: Some(size), .. } => Grid::Size { size, align },
        GridArguments { scale: Some(factors), .. } => Grid::Scale { factors, align },
        GridArguments { spacing: Some(spacing), .. } => Grid::Spacing(spacing),
        GridArguments { like: Some(path), .. } => {
            let like = Dataset::open_for_grid(&path)?;
            inputs.0.extend_from_slice(&like.inputs.0);
            Grid::Like(Box::new(like.header().clone()))
        }
        GridArguments { axis, .. } if !axis.is_empty() => Grid::Axes(axis.iter().map(|axis| axis.pair()).collect()),
        _ if align.is_some() => return Err(Error::invalid("--align has no grid to align", "Add --size or --scale")),
        _ => Grid::Same,
    })
}
