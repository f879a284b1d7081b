//! `texelscope diagnose`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use super::arguments::{Diagnose, GridArguments};
use super::fetches::Fetches;
use super::texture_input::TextureInput;
use super::{Subject, resample, terminal};
use crate::diagnose::{Printout, kind_by_shape};
use crate::error::{Error, Result};
use crate::grid::Target;
use crate::present::{diagnosis, json};
use crate::{
    CopyOptions, DataType, Dataset, Diagnosis, Grid, Header, LineOptions, Observation, OpenOptions, Question,
    RawLayout, ReadAs, Status, TextureKind, TextureStorage, Transcript, Volume, diagnose_output, diagnose_texture,
};

pub(super) fn run(arguments: Diagnose) -> anyhow::Result<ExitCode> {
    let answer = answer(&arguments)?;
    let correction = match answer.read_as {
        Some(ReadAs::Block) => "To correct that, use --read-as fetches, --block-at or --size.",
        _ => "To correct that, use --columns, --leave-out or --read-as block.",
    };
    let printed = match arguments.json {
        true => terminal::print_json(&json::diagnosis(&answer)),
        false => terminal::print(diagnosis::text(&answer, correction)),
    };
    terminal::status(printed, answer.status != Status::Unexplained)
}

fn answer(arguments: &Diagnose) -> Result<Diagnosis> {
    let subject = Subject::new(&arguments.volume)?;
    let printed = printed(arguments, &subject)?;
    // The search makes the copy itself. Coordinates are given for the array, and only a grid depends on them.
    let mut open = subject.open_options(&arguments.input);
    let (mut copy, permute) = (std::mem::take(&mut open.copy), open.permute);
    if arguments.grid.axis.is_empty() && arguments.grid.like.is_none() && arguments.grid.spacing.is_none() {
        open.coordinates.clear();
    }
    let mut input = TextureInput::open_as(&subject, open, arguments.input.frame, &arguments.texture, &arguments.kind)?;
    if copy.pitch.is_some() && arguments.kind.storage == Some(TextureStorage::Pitched) {
        (input.options.pitch, copy) = (copy.pitch, copy.for_pitched_memory(input.dataset.header()));
    }
    let array = copy.with_defaults(input.dataset.header()).header(input.dataset.header());
    let output_kind = input.stated_kind().unwrap_or(match (arguments.fetch.layer, array.size.y) {
        (Some(_), 1) => TextureKind::OneDLayered,
        (Some(_), _) => TextureKind::TwoDLayered,
        (None, _) => kind_by_shape(&array),
    });
    let observations = observations(arguments, &mut input)?;
    let printout = printed.map(|printed| read_lines(arguments, &mut input, &array, printed)).transpose()?;
    if observations.is_empty() && printout.as_ref().is_none_or(|printout| printout.fetches().is_none()) {
        input.assume_kind(Some(output_kind));
    }
    // Levels and blocks would not follow another copy of the first level's values.
    let usual = CopyOptions::default().with_defaults(input.dataset.header());
    input.is_volume |= copy.with_defaults(input.dataset.header()) != usual && input.dataset.texture.is_some();
    input.tell_notes();
    let output = arguments.output.as_deref().map(|path| open_output(arguments, path, &array)).transpose()?;
    let (descriptor, got_as) = (input.options, arguments.got_as);
    let (grid, like) =
        (grid(arguments, output.as_ref())?, arguments.fetch.like(input.stated_kind().unwrap_or_default(), None)?);
    let question =
        Question { copy, texture: descriptor.texture, descriptor, observations, got_as, permute, grid, like };
    let host = input.read()?;
    let answer = match (output, printout) {
        (Some(output), _) => return diagnose_output(&host, &question, &output),
        // A line's fault is not the texture's.
        (_, Some(printout)) => printout.diagnose(&host, &question, Some(output_kind))?,
        _ => diagnose_texture(&host, &question).map_err(|error| input.dataset.blame(error))?,
    };
    if question.grid != Grid::Same && answer.output_size.is_none() {
        terminal::tell("note", "a grid applies to an output or a block, and not to fetches");
    }
    let is_skipped =
        |line: &&crate::PrintedLine| line.observations.is_empty() && line.text.contains(|it: char| it.is_ascii_digit());
    if let Some(first) = answer.lines.iter().find(is_skipped) {
        let (count, first) = (answer.lines.iter().filter(is_skipped).count(), first.number);
        terminal::tell(
            "note",
            format!("lines without a coordinate and a value were passed over: {count}, from line {first}"),
        );
    }
    Ok(answer)
}

/// An alignment alone is for the output's own size.
fn grid(arguments: &Diagnose, output: Option<&Volume>) -> Result<Grid> {
    let GridArguments { size, scale, align, rotate, matrix, .. } = &arguments.grid;
    let needs_size = scale.is_none() && (align.is_some() || rotate.is_some() || matrix.is_some());
    let size = size.or(output.filter(|_| needs_size).map(|output| output.header().size));
    Ok(resample::grid(&GridArguments { size, ..arguments.grid.clone() })?.0)
}

/// A file with no header has the one layout that its length and the grid allow, unless it is given one.
fn open_output(arguments: &Diagnose, path: &Path, array: &Header) -> Result<Volume> {
    let (input, variable) = (arguments.input.options(), arguments.output_var.clone());
    let own = OpenOptions { variable, raw: arguments.output_raw, ..Default::default() };
    let plain = Dataset::open(path, &own);
    let dataset = match plain.as_ref().map_err(Error::cause) {
        Err(Error::Choice { .. }) if own.variable.is_none() && input.variable.is_some() => {
            Dataset::open(path, &OpenOptions { variable: input.variable, ..own })?
        }
        Err(Error::Unrecognised { .. }) => {
            let size = Target::new(array, &grid(arguments, None).unwrap_or_default())?.size;
            let (length, channels) = (std::fs::metadata(path)?.len(), array.channels);
            let layouts = [array.dtype, DataType::F32].map(|dtype| RawLayout::new(size, dtype, channels));
            let fits = |it: &RawLayout| it.bytes() == length;
            let raw = layouts.into_iter().find(fits).ok_or_else(|| {
                let cause = format!("it has no header, and its {length} bytes are not {}", layouts[0]);
                Error::invalid(cause, "Give its layout with --output-raw NX,NY,NZ:TYPE").in_file(path)
            })?;
            terminal::tell(
                "note",
                format!("the output has no header, and is read as {raw}; --output-raw changes that"),
            );
            Dataset::open(path, &OpenOptions { raw: Some(raw), ..own })?
        }
        // A bare array's last axis may be its channels, as the texture's is.
        Ok(dataset) if dataset.header().channels < array.channels && (input.axes.is_some() || array.size.z == 1) => {
            let axes = input.axes.or("yxc".parse().ok()).filter(|_| dataset.header().size.z > 1);
            Dataset::open(path, &OpenOptions { axes, ..own }).or(plain)?
        }
        _ => plain?,
    };
    terminal::note_all(dataset.notes().iter().map(|note| format!("the output: {note}")));
    dataset.read_frame(arguments.input.frame.filter(|_| dataset.header().frames > 1).unwrap_or(0))
}

/// The kernel's output, and the file that it is from.
type Printed<'a> = (String, Option<&'a Path>);

fn printed<'a>(arguments: &'a Diagnose, subject: &Subject) -> Result<Option<Printed<'a>>> {
    let Diagnose { at, got, .. } = arguments;
    if at.len() != got.len() {
        let cause = format!("there are {} of --at and {} of --got", at.len(), got.len());
        return Err(Error::invalid(cause, "Follow each --at X,Y,Z with --got and the value printed for it"));
    }
    match (arguments.printed.as_deref(), subject.scene().and_then(|scene| scene.printed.as_ref())) {
        (Some(path), _) if path == Path::new("-") => {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes)?;
            Ok(Some((Transcript::text(&bytes)?, None)))
        }
        (Some(path), _) => {
            let text = std::fs::read(path).map_err(Error::from).and_then(|bytes| Transcript::text(&bytes));
            Ok(Some((text.map_err(|error| error.in_file(path))?, Some(path))))
        }
        _ if arguments.output.is_some() => Ok(None),
        (None, Some(text)) if at.is_empty() => Ok(Some((text.to_string(), None))),
        (None, _) if at.is_empty() => {
            Err(Error::invalid("there is nothing to explain", "Give --at and --got, --printed FILE or --output FILE"))
        }
        (None, _) if line_options(arguments) != LineOptions::default() => {
            Err(Error::invalid("--read-as, --columns and --leave-out are about printed lines", "Give --printed FILE"))
        }
        (None, _) => Ok(None),
    }
}

/// Those of --at, which also settle the texture's kind.
fn observations(arguments: &Diagnose, input: &mut TextureInput) -> Result<Vec<Observation>> {
    if arguments.at.is_empty() {
        return Ok(Vec::new());
    }
    let (fetches, fetch) = (Fetches::at(&arguments.at)?, &arguments.fetch);
    input.choose_kind(fetch, &fetches)?;
    let requests = fetches.requests_in(fetch, input.stated_kind().unwrap_or_default(), input.options.storage)?;
    requests.into_iter().zip(&arguments.got).map(|(request, got)| Observation::of_request(request, got)).collect()
}

fn line_options(arguments: &Diagnose) -> LineOptions {
    LineOptions {
        read_as: arguments.read_as,
        columns: arguments.columns.clone().unwrap_or_default(),
        block_at: arguments.block_at,
        leave_out: arguments.leave_out.clone().unwrap_or_default(),
    }
}

/// Without --at, the lines settle the kind.
fn read_lines(
    arguments: &Diagnose,
    input: &mut TextureInput,
    array: &Header,
    (text, path): Printed,
) -> Result<Printout> {
    let (fetch, has_own) = (&arguments.fetch, !arguments.at.is_empty());
    // Bare lines have x, y and z unless an option, a dump or a cube says otherwise, or they have too few numbers.
    let is_stated = has_own || arguments.kind.is_given() || fetch.is_given() || input.options.kind.is_some();
    let kinds = match input.stated_kind() {
        Some(kind) if is_stated || kind.is_cube() => vec![kind],
        None if fetch.layer.is_some() => {
            vec![if array.size.y > 1 { TextureKind::TwoDLayered } else { TextureKind::OneDLayered }]
        }
        None if fetch.width().is_some_and(|width| width < 3) => vec![kind_by_shape(array)],
        own => vec![TextureKind::ThreeD, own.unwrap_or(kind_by_shape(array))],
    };
    let (like, channels) = (fetch.like(kinds[0], input.options.storage)?, array.channels.next_power_of_two());
    let mut options = line_options(arguments);
    options.read_as = options.read_as.or(has_own.then_some(ReadAs::Fetches));
    if has_own && options.read_as == Some(ReadAs::Block) {
        return Err(Error::invalid("--at gives fetches, which do not go with a block", "Leave one of them out"));
    }
    let printout = Printout::parse(&text, &kinds, &like, channels, &options).map_err(|error| match path {
        Some(path) => error.in_file(path),
        None => error,
    })?;
    match printout.fetches().filter(|_| !has_own) {
        Some((TextureKind::ThreeD, all)) if all.iter().all(|it| it.request() == it.at.into()) => {
            input.choose_kind(fetch, &Fetches::at(&[])?)?;
        }
        Some((kind, _)) => input.assume_kind(Some(kind)),
        None => {}
    }
    Ok(printout)
}
