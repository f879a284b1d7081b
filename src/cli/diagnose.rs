//! `texelscope diagnose`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use super::arguments::Diagnose;
use super::{Subject, terminal};
use crate::error::Error;
use crate::present::{diagnosis, json};
use crate::{Observation, Question, Status, Transcript, diagnose};

pub(super) fn run(arguments: Diagnose) -> anyhow::Result<ExitCode> {
    let subject = Subject::new(&arguments.volume)?;
    let observations = observations(&arguments, &subject)?;
    let (dataset, copy) = subject.open_host(&arguments.input)?;
    terminal::note_all(dataset.notes());
    let permute = arguments.input.options().permute;
    let texture = arguments.texture.over(subject.texture(&dataset));
    let question = Question { copy, texture, observations, got_as: arguments.got_as, permute };
    let host = dataset.read_frame(arguments.input.frame.unwrap_or(0))?;
    let answer = diagnose(&host, &question).map_err(|error| dataset.blame(error))?;
    let printed = match arguments.json {
        true => terminal::print_json(&json::diagnosis(&question, &answer)),
        false => terminal::print(diagnosis::text(&question, &answer)),
    };
    terminal::status(printed, answer.status != Status::Unexplained)
}

fn observations(arguments: &Diagnose, subject: &Subject) -> crate::error::Result<Vec<Observation>> {
    let Diagnose { at, got, .. } = arguments;
    if at.len() != got.len() {
        let cause = format!("there are {} of --at and {} of --got", at.len(), got.len());
        return Err(Error::invalid(cause, "Follow each --at X,Y,Z with --got and the value printed for it"));
    }
    let mut all =
        at.iter().zip(got).map(|(&at, got)| Observation::new(at, got)).collect::<crate::error::Result<Vec<_>>>()?;
    let transcript = match (arguments.printed.as_deref(), subject.scene().and_then(|scene| scene.printed.as_ref())) {
        (Some(path), _) if path == Path::new("-") => {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes)?;
            Transcript::from_bytes(&bytes)?
        }
        (Some(path), _) => Transcript::read(path)?,
        (None, Some(text)) if all.is_empty() => Transcript::parse(text)?,
        (None, _) if all.is_empty() => {
            return Err(Error::invalid("there is nothing to explain", "Give --at and --got, or --printed FILE"));
        }
        (None, _) => Transcript::default(),
    };
    if let Some(first) = transcript.skipped.first() {
        let count = transcript.skipped.len();
        terminal::tell(
            "note",
            format!("lines without a coordinate and a value were passed over: {count}, from line {first}"),
        );
    }
    all.extend(transcript.observations);
    Ok(all)
}
