//! `texelscope resample`.

use std::path::PathBuf;

use super::arguments::{GridArguments, Resample};
use super::opening::{open, with_backend};
use super::terminal;
use crate::formats::{Container, Inputs};
use crate::inspect::findings;
use crate::present::{json, summary};
use crate::{Backend, BackendChoice, Dataset, Error, Export, Grid, Method, ResampleOptions, Result};

pub(super) fn run(arguments: Resample) -> anyhow::Result<()> {
    let (export, method, mut notes) = plan(&arguments)?;
    let (summary, mut report) = (summary::export(&export, method), json::export(&export, method));
    let written = terminal::with_progress(|progress| export.write(arguments.force, progress))?;
    notes.tell(written.notes);
    let paths: Vec<_> =
        written.paths.iter().map(|path| path.strip_prefix(".").unwrap_or(path).display().to_string()).collect();
    if !arguments.json {
        return Ok(terminal::print(format!("wrote {}: {summary}", paths.join(" and ")))?);
    }
    (report["paths"], report["notes"]) = (paths.into(), notes.0.into());
    Ok(terminal::print_json(&report)?)
}

/// Those that have been told, for `--json` to repeat.
#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    fn tell(&mut self, notes: impl IntoIterator<Item = String>) {
        let first = self.0.len();
        self.0.extend(notes);
        terminal::note_all(&self.0[first..]);
    }
}

fn plan(arguments: &Resample) -> Result<(Export, Method, Notes)> {
    let Resample { file, output, vars, texture, .. } = arguments;
    let (open_options, mut notes) = (arguments.input.options(), Notes::default());
    let (grid, others) = grid(&arguments.grid)?;
    Inputs(others.clone()).check(output)?;
    let mut backend = None;
    let mut prepare = |dump: Option<crate::TextureOptions>| {
        // A dump's settings count as given, except that with no grid it is converted like any other file.
        let is_about_texture = texture.is_about_texture() || (dump.is_some() && grid != Grid::Same);
        let method = arguments.method.unwrap_or(if is_about_texture { Method::Texture } else { Method::Linear });
        let options = ResampleOptions {
            grid: grid.clone(),
            method,
            texture: texture.over(dump.filter(|_| method == Method::Texture)),
            dtype: arguments.dtype,
            frame: arguments.input.frame,
            skip_missing: arguments.skip_missing,
            missing_outside: arguments.nan_outside,
            fill: arguments.fill,
            no_longitude_wrap: texture.address.is_some(),
            memory: arguments.memory,
        };
        let started = match (backend.take(), &texture.backend.choice) {
            (Some(started), _) => started,
            // Both back ends give these methods the same bits, so the plan decides between them.
            (None, BackendChoice::Auto) if method != Method::Texture => Backend::cpu(),
            _ => with_backend(&texture.backend, || Ok(()))?.0,
        };
        Ok::<_, Error>((backend.insert(started).clone(), options))
    };

    let mut planned = None;
    if let Some(names) = vars {
        if !open_options.leaves_as_it_is() {
            return Err(Error::invalid(
                "--vars takes the variables as the file has them",
                "Leave out the other input options, or use --var",
            ));
        }
        let (backend, options) = prepare(None)?;
        planned = Some((Export::plan_variables(&backend, file, names, &options, output)?, options.method));
    } else if Container::for_path(output).is_some() && !arguments.pyramid {
        let (backend, options) = prepare(None)?;
        planned = Export::plan_whole(&backend, (file, &open_options), &options, output)?
            .map(|export| (export, options.method));
    }
    let (export, method) = match planned {
        Some(planned) => planned,
        None => {
            let dataset = open(file, &arguments.input)?;
            notes.0.extend_from_slice(dataset.notes());
            notes.tell(
                left_behind(&dataset)
                    .filter(|_| open_options.variable.is_none() && Container::for_path(output).is_some()),
            );
            let (backend, options) = prepare(dataset.texture_options())?;
            let export = Export::plan(&backend, &dataset, &options, output)?;
            if let (Method::Texture, Ok(setup)) = (options.method, options.texture.resolve(dataset.header())) {
                notes.tell(findings::of_setup(&setup).into_iter().map(|finding| finding.message));
            }
            (export, options.method)
        }
    };
    if method != Method::Texture && texture.is_about_texture() {
        notes.tell([format!(
            "--format, --channels, --normalized, --filter and --read do not apply to --method {method}"
        )]);
    }
    let mut export = export.sparing(&others)?;
    if arguments.pyramid {
        export = export.with_pyramid(method)?;
    }
    if texture.backend.choice == BackendChoice::Auto && method != Method::Texture && grid != Grid::Same {
        terminal::tell("backend", export.move_to_quicker(arguments.memory)?);
    }
    notes.tell(export.notes().iter().cloned());
    Ok((export, method, notes))
}

/// For an output that would have taken every variable, had the options allowed it.
fn left_behind(dataset: &Dataset) -> Option<String> {
    let chosen = dataset.variable().filter(|_| dataset.variables().len() > 1 && dataset.format() != "zarr")?;
    Some(format!("only {chosen} is written, of {} variables", dataset.variables().len()))
}

/// The grid, and the files that it comes from.
pub(super) fn grid(arguments: &GridArguments) -> Result<(Grid, Vec<PathBuf>)> {
    let &GridArguments { size, align, .. } = arguments;
    let mut files: Vec<PathBuf> = arguments.axis.iter().filter_map(|axis| axis.file.clone()).collect();
    let grid = match *arguments {
        GridArguments { rotate: Some(Grid::Rotate { about, degrees, .. }), .. } => {
            Grid::Rotate { about, degrees, size }
        }
        GridArguments { matrix: Some(rows), .. } => Grid::Matrix { rows, size },
        GridArguments { straighten: true, spacing, .. } => Grid::Straight(spacing.map(|spacing| spacing.per_axis())),
        GridArguments { size: Some(size), .. } => Grid::Size { size, align },
        GridArguments { scale: Some(factors), .. } => factors.as_scale(align),
        GridArguments { spacing: Some(spacing), .. } => spacing.as_spacing(),
        GridArguments { like: Some(ref path), .. } => {
            let like = Dataset::open_for_grid(path)?;
            files.extend_from_slice(&like.inputs.0);
            Grid::Like(Box::new(like.header().clone()))
        }
        GridArguments { ref axis, .. } if !axis.is_empty() => Grid::Axes(axis.iter().map(|axis| axis.pair()).collect()),
        _ if align.is_some() => return Err(Error::invalid("--align has no grid to align", "Add --size or --scale")),
        _ => Grid::Same,
    };
    Ok((grid, files))
}
