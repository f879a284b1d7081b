//! `texelscope diagnose`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use super::arguments::Diagnose;
use super::fetches::Fetches;
use super::texture_input::TextureInput;
use super::{Subject, terminal};
use crate::error::{Error, Result};
use crate::present::{diagnosis, json};
use crate::{CopyOptions, Observation, Question, Status, TextureKind, TextureStorage, Transcript, diagnose_texture};

pub(super) fn run(arguments: Diagnose) -> anyhow::Result<ExitCode> {
    let subject = Subject::new(&arguments.volume)?;
    let printed = printed(&arguments, &subject)?;
    // The search makes the copy itself. Coordinates are given for the array, and no fetch depends on them.
    let mut open = subject.open_options(&arguments.input);
    let (mut copy, permute) = (std::mem::take(&mut open.copy), open.permute);
    open.coordinates.clear();
    let mut input = TextureInput::open_as(&subject, open, arguments.input.frame, &arguments.texture, &arguments.kind)?;
    if let Some(pitch) = copy.pitch.take_if(|_| arguments.kind.storage == Some(TextureStorage::Pitched)) {
        // A copy refuses a pitch that is shorter than the row, but a texture does not.
        let row = copy.with_defaults(input.dataset.header()).row_bytes();
        (input.options.pitch, copy.pitch) = (Some(pitch), (pitch > row).then_some(pitch));
    }
    let observations = observations(&arguments, &mut input, printed)?;
    // Levels and blocks would not follow another copy of the first level's values.
    let usual = CopyOptions::default().with_defaults(input.dataset.header());
    input.is_volume |= copy.with_defaults(input.dataset.header()) != usual && input.dataset.texture.is_some();
    input.tell_notes();
    let (descriptor, got_as) = (input.options, arguments.got_as);
    let question = Question { copy, texture: descriptor.texture, descriptor, observations, got_as, permute };
    let answer = diagnose_texture(&input.read()?, &question).map_err(|error| input.dataset.blame(error))?;
    let printed = match arguments.json {
        true => terminal::print_json(&json::diagnosis(&question, &answer)),
        false => terminal::print(diagnosis::text(&question, &answer)),
    };
    terminal::status(printed, answer.status != Status::Unexplained)
}

/// The kernel's output, and the file that it is from.
type Printed<'a> = Option<(String, Option<&'a Path>)>;

fn printed<'a>(arguments: &'a Diagnose, subject: &Subject) -> Result<Printed<'a>> {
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
        (None, Some(text)) if at.is_empty() => Ok(Some((text.to_string(), None))),
        (None, _) if at.is_empty() => {
            Err(Error::invalid("there is nothing to explain", "Give --at and --got, or --printed FILE"))
        }
        (None, _) => Ok(None),
    }
}

/// Also settles the texture's kind.
fn observations(arguments: &Diagnose, input: &mut TextureInput, printed: Printed) -> Result<Vec<Observation>> {
    let (fetches, fetch) = (Fetches::at(&arguments.at)?, &arguments.fetch);
    let mut all = Vec::new();
    if !arguments.at.is_empty() {
        input.choose_kind(fetch, &fetches)?;
        let requests = fetches.requests_in(fetch, input.stated_kind().unwrap_or_default(), input.options.storage)?;
        let observe = |(request, got): (_, &String)| Observation::of_request(request, got);
        all = requests.into_iter().zip(&arguments.got).map(observe).collect::<Result<_>>()?;
    }
    let Some((text, path)) = printed else { return Ok(all) };
    // Bare lines have x, y and z unless an option, a dump or a cube says otherwise.
    let is_stated = !all.is_empty() || arguments.kind.is_given() || fetch.is_given() || input.options.kind.is_some();
    let kind = input.stated_kind().filter(|kind| is_stated || kind.is_cube()).unwrap_or_default();
    let transcript = Transcript::parse_like(&text, kind, &fetch.like(kind, input.options.storage)?);
    let transcript = transcript.map_err(|error| match path {
        Some(path) => error.in_file(path),
        None => error,
    })?;
    if let Some(first) = transcript.skipped.first() {
        let count = transcript.skipped.len();
        terminal::tell(
            "note",
            format!("lines without a coordinate and a value were passed over: {count}, from line {first}"),
        );
    }
    match transcript.observations.iter().find_map(|observation| observation.kind) {
        _ if !all.is_empty() => {}
        None if kind == TextureKind::ThreeD
            && transcript.observations.iter().all(|it| it.request() == it.at.into()) =>
        {
            input.choose_kind(fetch, &fetches)?;
        }
        called => input.assume_kind(called),
    }
    all.extend(transcript.observations);
    Ok(all)
}
